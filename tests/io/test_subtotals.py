"""Summaries of groups of rows, and other things that saved tables of results hold."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import watermelon as wm
from watermelon.io.subtotals import summaries_of_runs
from watermelon.report.on_dask import evaluate_on_dask

MODELS = {"label": "y", "predictions": ["p"]}


def shops(n_rows, statistic):
    rows = np.random.default_rng(0).lognormal(3, 1.5, (n_rows, 2)).round(2)
    rows = pd.DataFrame(rows, columns=["y", "p"]).assign(shop=np.arange(n_rows) // 10)
    return rows, rows.groupby("shop").agg(statistic).round(2).reset_index()


def accuracies(rng, n, k, decimals=3):
    return (rng.normal(0.7, 0.1, (n, 1)) + rng.normal(0, 0.02, (n, k))).round(decimals)


def results():
    scores = accuracies(np.random.default_rng(0), 10, 4)
    return pd.DataFrame(scores, [f"set {c}" for c in "abcdefghij"], list("wxyz"))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("statistic", "n_rows"), [("sum", 300), ("mean", 300), ("mean", 30_000)])
def test_unmarked_summaries_below_or_above_their_rows(statistic, n_rows, step):
    table = pd.concat(shops(n_rows, statistic)).sort_values("shop", kind="stable")[::step]
    table = table[["y", "p"]].reset_index(drop=True)
    with pytest.raises(ValueError, match="sums up other rows"):
        wm.evaluate(table, **MODELS)
    with pytest.raises(ValueError, match="sums up other rows"):
        evaluate_on_dask(dd.from_pandas(table, 3), "local", **MODELS)


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_summaries_that_share_a_cell_with_their_rows_in_any_order(statistic):
    rows, summaries = shops(300, statistic)
    with pytest.raises(ValueError, match=r"sums up other rows.*\(29 more"):
        wm.evaluate(pd.concat([rows, summaries]).sample(frac=1, random_state=0), **MODELS)
    assert repr(wm.evaluate(rows, **MODELS, confidence_level=None)).startswith("300 rows")


def test_means_of_groups_of_data_sets():
    a, b = results()[:4], results()[4:]
    table = pd.concat([a, a.mean().to_frame("STEM").T, b, b.mean().to_frame("Arts").T]).round(3)
    with pytest.raises(ValueError, match=r"'STEM' looks like a summary.*'Arts'"):
        wm.rank(table, higher_is_better=True)
    assert len(wm.rank(table, higher_is_better=True, ignore=["STEM", "Arts"]).datasets) == 10


def test_a_rounded_mean_in_the_last_row():
    rng = np.random.default_rng(0)
    tables = (accuracies(rng, 10, 5, 2) for _ in range(20))
    assert sum(summaries_of_runs(np.vstack([t, t.mean(0).round(2)]).T) == [10] for t in tables) > 14


def test_sorted_tables_and_time_series_are_data():
    rng = np.random.default_rng(0)
    for _ in range(20):
        walk = rng.normal(0, 0.3, (100, 1)).cumsum(0) + rng.normal(0, 0.2, (100, 2))
        for table in walk.round(1), accuracies(rng, 100, 2, 2), rng.poisson(4, (100, 2)):
            assert not summaries_of_runs(table.T)
            assert not summaries_of_runs(table[table[:, 0].argsort(kind="stable")].T)


def test_the_margins_of_a_pivot_are_ignored_by_their_one_name():
    table = results().assign(All=results().mean(axis=1))
    table.loc["All"] = table.mean()
    assert wm.rank(table, higher_is_better=True, ignore="All").scores.shape == (10, 4)


def test_unlike_statistics_or_directions_are_not_ranked_together():
    pivot = pd.concat(
        [results().add_prefix("mean "), (results() + 0.01).add_prefix("max ")], axis=1
    )
    with pytest.raises(ValueError, match="'mean w' and 'max w' measure different things"):
        wm.rank(pivot, higher_is_better=True)
    with pytest.raises(ValueError, match="'WER ↓' is marked as better when lower"):
        wm.rank(results().rename({"set a": "WER ↓"}), higher_is_better=True)


def test_gains_in_brackets_and_one_word_of_gbk(tmp_path):
    (results().astype(str) + " (+0.1)").T.rename_axis("方法").to_csv(tmp_path / "a", encoding="gbk")
    ranking = wm.rank(tmp_path / "a", higher_is_better=True)
    assert np.array_equal(ranking.scores, results()[list(ranking.names)])


def test_a_few_counts_that_are_predicted_too_high_stop_the_run():
    data = {"y": [0, 1, 2, 0, 0, 2, 1, 1, 2, 0], "p": [1, 1, 2, 0, 0, 3, 2, 0, 1, 0]}
    with pytest.raises(ValueError, match="classes or amounts"):
        wm.evaluate(data, **MODELS)


def test_a_column_that_a_wrong_encoding_hides(tmp_path):
    (tmp_path / "a").write_text("真實標籤,分數\n0,0.2\n1,0.7\n", encoding="big5")
    with pytest.raises(ValueError, match=r"no column.*took the encoding for.*encoding="):
        wm.evaluate(tmp_path / "a", label="真實標籤", scores="分數")


@pytest.mark.parametrize(
    ("statistic", "low", "high"), [("sum", 0, 1), ("mean", 0, 1), ("mean", 1, 5)]
)
def test_summaries_of_groups_of_marks(statistic, low, high):
    marks = np.random.default_rng(0).integers(low, high + 1, (300, 2))
    rows = pd.DataFrame(marks, np.arange(300) // 50, ["a", "b"])
    table = pd.concat([rows, rows.groupby(level=0).agg(statistic)]).sort_index(kind="stable")
    with pytest.raises(ValueError, match=r"sums up other rows.*\(5 more"):
        wm.evaluate(table, values=["a", "b"])
