import io
import json
import subprocess
import sys

import pytest
import sklearn.metrics as sk
from rich.cells import cell_len

from evaluation_data import predictions
from watermelon import evaluate

DATA = predictions()
SCORES = "--label", "outcome", "--positive", "fraud", "--score", "good", "--score", "fair"


@pytest.fixture
def file(tmp_path):
    DATA.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.fixture
def parts(tmp_path):
    for i in range(3):
        DATA[i::3].to_parquet(tmp_path / f"{i}.parquet", index=False)
    return tmp_path / "*.parquet"


def test_the_options_are_those_of_the_function(command, file):
    options = "--weight w --by region --cluster customer --fn-cost 5 --seed 3 --resamples 99"
    more = "--confidence 0.9 --metric roc_auc --metric f1 --json"
    status, output, errors = command("evaluate", file, *SCORES, *options.split(), *more.split())
    expected = evaluate(
        DATA,
        label="outcome",
        pos_label="fraud",
        scores=["good", "fair"],
        weight="w",
        by="region",
        cluster="customer",
        costs={"fn": 5, "fp": 1},
        metrics=["roc_auc", "f1"],
        confidence_level=0.9,
        n_resamples=99,
        rng=3,
    )
    assert (status, output, errors) == (0, expected.to_json() + "\n", "")
    first = json.loads(output)["results"][0]
    assert first.keys() >= {"model", "segment", "metric", "estimate", "low", "high"}


def test_the_table_aligns_and_ends_in_the_verdict(command, file):
    status, output, _ = command("evaluate", file, *SCORES, "--by", "region", "--seed", 0)
    heading, measures, _, segments, verdict = output.split("\n\n")
    assert status == 0
    assert heading == f"600 rows, {DATA.y.sum()} positive (outcome = fraud); 95% intervals; seed 0"
    assert f"good   {sk.roc_auc_score(DATA.y, DATA.good):.4f} [" in measures
    assert "华东" in segments
    assert len(set(map(cell_len, segments.splitlines()[1:]))) == 1
    assert verdict.startswith("good is the best model.")


def test_several_files_are_written(command, file):
    paths = [file.with_name(f"out.{kind}") for kind in ("html", "csv", "json")]
    options = [word for path in paths for word in ("-o", path)]
    _, output, _ = command(
        "evaluate", file, "--label=animal", "--prediction=sharp", "--json", *options
    )
    page, table, summary = (path.read_text("utf-8-sig") for path in paths)
    assert page.startswith("<!DOCTYPE html>")
    assert table.startswith('"model","segment","metric","estimate","low","high"')
    assert summary == output


def test_messy_input_gives_the_clean_result(command, file, monkeypatch):
    options = "--label=price", "--prediction=near", "--by=region", "--seed=0", "--json"
    messy = "Results\r\n\r\n" + DATA.to_csv(index=False, sep=";", decimal=",")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(messy.encode("gbk"))))
    ours, clean = (json.loads(command("evaluate", source, *options)[1]) for source in ("-", file))
    assert "encoding gb18030; left out row 1" in ours["reading"].pop()
    assert ours == clean


def test_undefined_is_null_and_a_warning(command, file):
    status, output, errors = command("evaluate", file, *SCORES, "--by", "y", "--json")
    assert status == 0
    assert json.loads(output, parse_constant=pytest.fail)["results"][4]["estimate"] is None
    assert errors.startswith("watermelon: warning: The AUC is undefined in the segments 0 and 1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--label y", "by --score, --prediction"),
        ("--label y --score goood", "'good'"),
        ("--label outcome --score good", "name the positive one by --positive\n"),
        ("--label outcome --score good --positive yes", "positive class 'yes' is not among"),
        ("--label y --score region", "row 2, column 'region'"),
        ("--label y --score good --confidence 95", "--confidence must lie"),
        ("--label y --score good --metric f1", "--threshold or --fn-cost"),
        ("--label y --score good -o FILE", "it is the input"),
        ("--label y --score good -o report.pdf", "must end in"),
        ("--label y --score good --by region --scheduler local", "does not go with --by"),
        ("--label y --score good --fn-cost 0 --scheduler local", "does not go with --fn-cost"),
    ],
)
def test_an_error_is_one_line(command, file, options, cause):
    arguments = [file if word == "FILE" else word for word in options.split()]
    status, output, errors = command("evaluate", file, *arguments)
    assert (bool(status), output, errors.count("\n")) == (True, "", 1)
    assert cause in errors


def test_a_column_called_like_a_keyword_keeps_its_name(command, tmp_path):
    (path := tmp_path / "a.csv").write_text("y,p\nmy id=3,0.5\n{task},0.2\n", "utf-8")
    errors = command("evaluate", path, "--label", "y", "--score", "p")[2]
    assert "are 'my id=3', '{task}'; name the positive one by --positive" in errors


def test_estimates_load_no_heavy_library(file):
    arguments = "-X importtime -m watermelon evaluate --label y --score good --no-intervals"
    done = subprocess.run(
        [sys.executable, *arguments.split(), file], capture_output=True, text=True, check=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "polars" in loaded
    assert not loaded & {"scipy", "matplotlib", "sklearn", "pandas", "jinja2", "dask"}


def numbers(output):
    rows = json.loads(output)["results"]
    return {(row["model"], row["segment"], row["metric"]): row["estimate"] for row in rows}


@pytest.mark.parametrize(
    "options",
    [
        (*SCORES, "--weight", "w"),
        ("--label", "animal", "--prediction", "sharp"),
        ("--label", "price", "--prediction", "far", "--no-intervals"),
    ],
)
def test_parts_give_the_measures_of_the_whole(command, file, parts, options):
    status, output, _ = command("evaluate", parts, *options, "--scheduler", "local", "--json")
    assert status == 0
    whole = numbers(command("evaluate", file, *options, "--json")[1])
    assert numbers(output) == pytest.approx(whole, rel=1e-12)


def test_parts_on_a_cluster(command, file, parts):
    from distributed import LocalCluster

    page = file.with_suffix(".html")
    with LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(file.parent),
    ) as cluster:
        options = "--scheduler", cluster.scheduler_address, "-o", page
        status, output, _ = command("evaluate", parts, *SCORES, *options)
    auc_with_interval = command("evaluate", file, *SCORES)[1].splitlines()[3][:30]
    assert status == 0
    assert auc_with_interval in output
    assert "good is the best model" in page.read_text("utf-8")


def test_parts_need_a_scheduler(command, parts):
    assert "--scheduler local" in command("evaluate", parts, *SCORES)[2]
