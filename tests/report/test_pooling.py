"""Rows that another column shows to be no examples, or no part of one test set."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import watermelon as wm
from watermelon.report.on_dask import evaluate_on_dask

RNG = np.random.default_rng(0)
SALES = pd.DataFrame({"store": [f"s{i}" for i in range(40)], "y": RNG.integers(20, 400, 40) * 1.0})
SALES["p"] = (SALES.y * RNG.normal(1, 0.1, 40)).round(1)
OPTIONS = {"label": "y", "predictions": ["p"], "confidence_level": None}


def with_row(*cells):
    return pd.concat([SALES, pd.DataFrame([cells], columns=SALES.columns)], ignore_index=True)


@pytest.fixture(params=["frame", "file", "Dask"])
def evaluate(request, tmp_path):
    def run(table, **options):
        if request.param == "Dask":
            return evaluate_on_dask(dd.from_pandas(table, 2), "local", **OPTIONS, **options)
        table.to_csv(path := tmp_path / "a.csv", index=False)
        return wm.evaluate(path if request.param == "file" else table, **OPTIONS, **options)

    return run


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (with_row("Grand Total", 9000, 9100), "sums up other rows"),
        (with_row("及格率", 0.8, 0.75)[::-1], "sums up other rows"),
        (with_row("s40", -9999, 100), "-9999 seems to stand for a missing value"),
        (SALES.assign(split=["train"] * 30 + ["test"] * 10), "'split' mixes 'test', 'train'"),
        (SALES.assign(model=["a", "b"] * 20), "'model' seems to name several models"),
        (SALES.assign(is_train=[1, 0] * 20), "'is_train' mixes"),
        (SALES.assign(sample=["train", "oot"] * 20), "'sample' mixes"),
        (SALES.assign(metric=["f1", "em"] * 20), "'metric' mixes"),
        (pd.DataFrame({"y": [0, 0, 1, 1], "p": [0, 1, 0, 1], "Freq": 9}), "'Freq' may count"),
    ],
)
def test_such_rows_stop_the_run(evaluate, table, message):
    with pytest.raises(wm.InputError, match=f"{message}.*keep_all=True"):
        evaluate(table)
    assert repr(evaluate(table, keep_all=True)).startswith(f"{len(table)} rows")


@pytest.mark.parametrize(
    "table",
    [
        SALES.assign(
            split=["test", "TEST"] * 20, dataset=["nq-dev", "squad-test"] * 20, model="a", n=1
        ),
        SALES.assign(model=["Golf"] * 25 + ["Polo"] * 15),
        SALES.assign(rating=["Good", "Average"] * 20),
        with_row("Total Wine", 999, 950),
    ],
)
def test_other_columns_that_tell_nothing(evaluate, table):
    assert repr(evaluate(table)).startswith(f"{len(table)} rows")


def test_stacked_predictions_stop_but_a_panel_does_not(evaluate):
    rows = SALES.rename(columns={"store": "store_id"})
    first, second = rows.assign(variable="a"), rows.assign(variable="b", p=rows.p + 7.5)[3:]
    with pytest.raises(wm.InputError, match="each 'store_id' is there once for each 'variable'"):
        evaluate(pd.concat([first, second], ignore_index=True))
    later = second.assign(y=second.y + 3)
    assert repr(evaluate(pd.concat([first, later], ignore_index=True))).startswith("77 rows")


def test_a_long_dask_frame_is_checked_by_its_counts():
    table = SALES.sample(20_001, replace=True, random_state=0, ignore_index=True).assign(id=0)
    table["split"] = np.where(table.index % 3, "train", "test")
    with pytest.raises(wm.InputError, match="'split' mixes 'test', 'train'"):
        evaluate_on_dask(dd.from_pandas(table, 2), "local", **OPTIONS)


def test_a_failed_judge_gives_no_mark():
    marks = {"mark": [*range(1, 11), 8, -1, 7, 7]}
    with pytest.raises(wm.InputError, match="-1 seems to stand for a missing value"):
        wm.evaluate(marks, values="mark", higher_is_better=True)


def test_a_named_split_needs_no_more():
    table = SALES.assign(split=["train"] * 30 + ["test"] * 10)
    assert repr(wm.evaluate(table, **OPTIONS, where={"split": "test"})).startswith("10 rows")
    assert "train" in repr(wm.evaluate(table, **OPTIONS, by="split"))


def test_a_markdown_table_in_a_cell_is_text(tmp_path):
    answers = ['It says "so":\n| s | b |\n|---|---|\n| 3 | 4 |\n', "plain"] * 10
    pd.DataFrame({"answer": answers, "s": [1, 0, 0, 0] * 5}).to_csv(path := tmp_path / "a.csv")
    result = wm.evaluate(path, values="s", higher_is_better=True)
    assert result.to_frame().estimate[0] == 0.25


def test_unrounded_ratios_are_no_subtotals():
    for rng in map(np.random.default_rng, range(80, 150)):
        n_words = rng.integers(3, 25, 200)
        rates = rng.binomial(n_words, rng.beta(1, 4, 200)) / n_words
        result = wm.evaluate({"wer": rates}, values="wer", confidence_level=None)
        assert result.to_frame().estimate[0] == pytest.approx(rates.mean())
