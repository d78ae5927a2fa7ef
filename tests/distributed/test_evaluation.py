import json
import socket

import dask
import dask.dataframe as dd
import pytest

import watermelon as wm
from watermelon.measures.registry import MEASURES
from watermelon.report.on_dask import evaluate_on_dask


def evaluate_parts(data, scheduler=None, **options):
    frame = evaluate_on_dask(data, scheduler, **options).to_frame()
    return list(frame[["model", "metric", "estimate", "low", "high"]].itertuples(index=False))


def assert_as_in_memory(rows, table, label="label", weight=None, pos_label=None):
    options = {"sample_weight": table.get(weight), "pos_label": pos_label}
    for model, metric, *numbers in rows:
        known = wm.confidence_interval(metric, table[label], table[model], **options)
        assert numbers == pytest.approx([known.estimate, known.low, known.high], rel=1e-9)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_many_models_and_measures_share_their_readings(table, weight):
    reads = []

    def read(start):
        reads.append(start)
        return table[start : start + 2000]

    rows = evaluate_parts(
        dd.from_map(read, [0, 2000, 4000], meta=table[:0]),
        label="label",
        scores=["score", "other"],
        predictions=["flag"],
        weight=weight,
        metrics=["roc_auc", "average_precision", "rank_loss", "f1", "specificity", "mcc"],
    )
    assert [row.model for row in rows] == ["score"] * 3 + ["other"] * 3 + ["flag"] * 3
    assert sorted(reads) == sorted([0, 2000, 4000] * 4)
    assert_as_in_memory(rows, table, weight=weight)


def test_the_verdict_is_that_in_memory(table, frame):
    options = {"label": "label", "scores": ["score", "other"], "baseline": "other", "margin": 0.01}
    ours, expected = evaluate_on_dask(frame, None, **options), wm.evaluate(table, **options)
    assert (ours.best, ours.passed) == (expected.best, expected.passed)
    pvalues = (list(result.comparisons()["pvalue"]) for result in (ours, expected))
    assert next(pvalues) == pytest.approx(next(pvalues), rel=1e-6)


def test_default_measures_of_parquet_files(table, parquet):
    rows = evaluate_parts(parquet, label="amount", predictions=["score"], scheduler="local")
    assert [row.metric for row in rows] == ["rmse", "mse", "mae", "r2"]
    assert_as_in_memory(rows, table, "amount")


def test_on_a_scheduler_by_its_address(table, parquet, cluster):
    rows = evaluate_parts(
        parquet,
        label="label",
        scores=["score"],
        predictions=["flag"],
        pos_label="FALSE",
        scheduler=cluster.scheduler_address,
    )
    assert [row.metric for row in rows][:3] == ["roc_auc", "average_precision", "accuracy"]
    assert_as_in_memory(rows, table, pos_label=False)
    assert any(prefix.startswith("shuffle") for prefix in cluster.scheduler.task_prefixes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": ["scroe"]}, "no column 'scroe'; did you mean 'score'"),
        ({}, "name a model"),
        ({"scores": ["score"], "metrics": ["f1"]}, "f1 applies to no model"),
        ({"scores": ["score"], "predictions": ["flag"], "metrics": ["f1"]}, "applies to 'score'"),
        (
            {"scores": ["score"], "weight": "other"},
            "partition \\d, row .*'other'.* is a negative weight",
        ),
        ({"predictions": ["score"]}, "pass them as scores="),
    ],
)
def test_errors_name_the_column(parquet, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate_parts(parquet, label="label", **options)


def test_files_that_are_missing_or_not_parquet(tmp_path):
    (tmp_path / "text.parquet").write_text("label,score\n")
    for name in ("none*.parquet", "none.parquet", "text.parquet"):
        with pytest.raises(ValueError, match="Parquet"):
            evaluate_parts(str(tmp_path / name), label="label", scores=["score"])


def test_every_measure_of_labels_gets_its_interval(table, frame):
    metrics = [name for name, measure in MEASURES.items() if measure.takes == "labels"]
    metrics.remove("cost_sensitive_error")
    rows = evaluate_parts(frame, label="label", predictions=["flag"], metrics=metrics)
    assert_as_in_memory(rows, table)


def test_the_command_on_a_cluster(command, table, parquet, cluster):
    options = ["--label", "label", "--score", "other", "--weight", "weight", "--json"]
    status, output, _ = command(
        "evaluate", parquet, *options, "--scheduler", cluster.scheduler_address
    )
    assert not status
    found = json.loads(output)["results"][0]
    row = [found[key] for key in ("model", "metric", "estimate", "low", "high")]
    assert row[:2] == ["other", "roc_auc"]
    assert_as_in_memory([row], table, weight="weight")


def test_a_scheduler_that_does_not_answer(parquet):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        ours.bind(("127.0.0.1", 0))  # held, so that the port is nobody else's, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ValueError, match="no Dask scheduler answers"):
            evaluate_parts(parquet, label="label", scores=["score"], scheduler=address)


def test_the_median_error_gives_the_verdict_in_memory(table, frame):
    options = {"label": "weight", "predictions": ["score", "other"]}
    options["metrics"] = ["median_absolute_error", "mae"]
    ours, expected = evaluate_on_dask(frame, None, **options), wm.evaluate(table, **options)
    for name in "low", "high":
        assert list(ours.to_frame()[name]) == pytest.approx(list(expected.to_frame()[name]))
    pvalues = [list(result.comparisons()["pvalue"]) for result in (ours, expected)]
    assert pvalues[0] == pytest.approx(pvalues[1])
