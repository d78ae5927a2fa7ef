"""`evaluate` and its command, against what a user would write today."""

import json
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics as sk

from watermelon import evaluate

MODELS = ["a", "b", "c"]
SCRIPT = """
import json, sys, time
import numpy as np, pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

def measured(y, scores):
    return [f(y, s) for s in scores for f in (roc_auc_score, average_precision_score)]

data = pd.read_csv(sys.argv[1])
y, scores = data["y"].to_numpy(), [data[model].to_numpy() for model in "abc"]
estimates, rng, started = measured(y, scores), np.random.default_rng(0), time.perf_counter()
for _ in range(int(sys.argv[2])):
    rows = rng.integers(len(y), size=len(y))
    measured(y[rows], [s[rows] for s in scores])
print(json.dumps({"estimates": estimates, "loop": time.perf_counter() - started}))
"""
# The command, which then tells its peak memory. On Linux ru_maxrss would include the parent's.
COMMAND = """
import atexit, pathlib, re, sys
from watermelon.cli import main
if (status := pathlib.Path("/proc/self/status")).exists():
    peak = lambda: re.search(r"VmHWM:(.*)kB", status.read_text())[1]
    atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


def table(n, n_groups=10):
    r = np.random.default_rng(0)
    y = r.random(n) < 0.3
    scores = {model: r.normal(size=n) + y * (1 + i / 10) for i, model in enumerate(MODELS)}
    return pl.DataFrame({"y": y, **scores, "group": r.integers(n_groups, size=n)})


@pytest.fixture(scope="module")
def csv_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")

    def written(power):
        if not (path := folder / f"{power}.csv").exists():
            table(10**power).select(pl.col("y").cast(pl.Int8), *MODELS).write_csv(path)
        return path

    yield written
    for path in folder.iterdir():
        path.unlink()


def is_ours(request):
    return request.node.callspec.params["race"] != "baseline"


def python(*arguments):
    return subprocess.run(
        [sys.executable, "-c", *map(str, arguments)], capture_output=True, check=True
    )


def command(path, *options):
    scores = [f"--score={model}" for model in MODELS]
    return python(COMMAND, "evaluate", path, "--label=y", *scores, "--seed=0", "--json", *options)


def same_estimates(ours, theirs):
    estimates = [row["estimate"] for row in json.loads(ours.stdout)["results"]]
    np.testing.assert_allclose(estimates, json.loads(theirs.stdout)["estimates"], rtol=1e-9)


def by_segment(result):
    """The estimates as (groups, metrics)."""
    frame = result.to_frame().dropna(subset="segment")
    return frame["estimate"].to_numpy().reshape(frame["segment"].nunique(), -1)


@pytest.mark.parametrize("kind", ["polars", "pandas", "text"])
def test_auc_by_group(race, request, kind):
    pds = pytest.importorskip("polars_ds")
    data = table(10**6, 10**4)
    if kind == "text":
        data = data.with_columns(group="shop " + pl.col("group").cast(pl.String).str.zfill(4))
    theirs = data.with_columns(pl.col("y").cast(pl.UInt32))
    ours = data.to_pandas() if kind == "pandas" else data
    race(
        "AUC for each of 10^4 groups, 10^6 rows"
        + {"polars": "", "pandas": ", pandas", "text": ", named by text"}[kind],
        lambda: evaluate(
            ours, label="y", scores="a", by="group", metrics="roc_auc", confidence_level=None
        ),
        lambda: theirs.group_by("group").agg(pds.query_roc_auc("y", "a")).sort("group"),
        against="polars-ds",
        target=100,
        agree=lambda ours, theirs: np.testing.assert_allclose(
            by_segment(ours)[:, 0], theirs[:, 1], atol=1e-6
        ),
        rounds=None if is_ours(request) else 1,
    )


def test_classes_by_group(race):
    data = table(10**6, 100).with_columns(pl.col("a") > 0.5).to_pandas()
    measures = sk.accuracy_score, sk.precision_score, sk.recall_score, sk.f1_score
    race(
        "four measures of classes for each of 100 groups, 10^6 rows",
        lambda: evaluate(data, label="y", predictions="a", by="group", confidence_level=None),
        lambda: [[f(rows.y, rows.a) for f in measures] for _, rows in data.groupby("group")],
        against="pandas and scikit-learn",
        agree=lambda ours, theirs: np.testing.assert_allclose(by_segment(ours), theirs),
        rounds=3,
    )


def test_regression_by_group(race):
    data = table(10**6, 1000).to_pandas()

    def with_pandas():
        errors = data.a - data.b
        losses = pd.DataFrame({"mse": errors**2, "mae": errors.abs(), "a": data.a})
        groups = losses.groupby(data.group)
        mse, mae = groups.mse.mean(), groups.mae.mean()
        return np.column_stack([mse**0.5, mse, mae, 1 - mse / groups.a.var(ddof=0)])

    race(
        "four measures of regression for each of 1,000 groups, 10^6 rows",
        lambda: evaluate(data, label="a", predictions="b", by="group", confidence_level=None),
        with_pandas,
        against="pandas",
        agree=lambda ours, theirs: np.testing.assert_allclose(by_segment(ours), theirs),
        rounds=7,
    )


def test_command_for_estimates(race, csv_of):
    path = csv_of(6)
    race(
        "watermelon evaluate --no-intervals, CSV of 10^6 rows, 3 models, whole process",
        lambda: command(path, "--no-intervals"),
        lambda: python(SCRIPT, path, 0),
        against="pandas and scikit-learn script",
        target=3,
        agree=same_estimates,
        rounds=3,
    )


def test_command_for_the_report(race, request, csv_of, tmp_path):
    path, scale = csv_of(6), 1
    if not is_ours(request):  # only the loop grows with the resamples
        started = time.perf_counter()
        loop = json.loads(python(SCRIPT, path, 3).stdout)["loop"]
        whole = time.perf_counter() - started
        scale = (whole - loop + loop / 3 * 2000) / whole
    race(
        "watermelon evaluate -o report.html, the same, 2,000 resamples",
        lambda: command(path, "-o", tmp_path / "report.html"),
        lambda: python(SCRIPT, path, 3),
        against="that script with a bootstrap loop, scaled from 3 resamples",
        target=100,
        agree=same_estimates,
        scale=scale,
        rounds=1,
    )


@pytest.mark.parametrize("is_full", [False, True], ids=["estimates", "report"])
def test_ten_times_the_rows(note, csv_of, tmp_path, is_full):
    options = ["-o", tmp_path / "report.html"] if is_full else ["--no-intervals"]
    found = []
    for power in (6, 7):
        path, started = csv_of(power), time.perf_counter()
        done = command(path, *options)
        peak = f" and {int(done.stderr) / 1024:,.0f} MiB" if done.stderr else ""
        found.append(f"10^{power} rows take {time.perf_counter() - started:.3g} s{peak}")
        assert json.loads(done.stdout)["n_rows"] == 10**power
    note(f"watermelon evaluate, {'the report' if is_full else 'estimates'}: {'; '.join(found)}")
