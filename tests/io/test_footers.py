"""Footers that are no plain total or mean: per cent, marks, and pandas' `describe`."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import watermelon as wm
from watermelon.io.footers import block_with_mean, rows_past_ceiling
from watermelon.io.totals import Whole
from watermelon.report.on_dask import evaluate_on_dask

AMOUNTS = {"label": "y", "predictions": "p", "confidence_level": None}
ITEMS = {"values": ["a", "b"], "confidence_level": None}


@pytest.mark.parametrize("n_rows", [20, 50, 500, 5000])
@pytest.mark.parametrize(
    ("kind", "footer"),
    [
        ("right or wrong", lambda items: [100 * items.mean()]),
        ("right or wrong", lambda items: [2.5 * items.sum()]),
        ("right or wrong", lambda items: [len(items) - items.sum(), 100 * items.mean()]),
        ("overlap", lambda items: [100 * items.mean()]),
    ],
)
def test_a_footer_of_items_is_refused_in_any_order(kind, footer, n_rows):
    rng = np.random.default_rng(n_rows)
    items = pd.DataFrame(rng.random((n_rows, 2)), columns=["a", "b"])
    items = items if kind == "overlap" else (items < 0.55) * 1.0
    table = pd.concat([items, pd.DataFrame(footer(items)).round(1)]).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="sums up other rows"):
        wm.evaluate(table, **ITEMS)
    assert wm.evaluate(items, **ITEMS).to_frame().estimate.max() == pytest.approx(max(items.mean()))


@pytest.mark.parametrize("n_rows", [30, 200, 1000, 30_000])
@pytest.mark.parametrize("step", [1, -1])
def test_the_rows_of_describe_are_refused(n_rows, step):
    rng = np.random.default_rng(n_rows)
    y = rng.uniform(0, 4 * n_rows, n_rows)  # so that the count looks like data
    rows = pd.DataFrame({"y": y, "p": y + rng.normal(0, 30, n_rows)}).round(1)
    table = pd.concat([rows, rows.describe().round(2)])[::step].reset_index(drop=True)
    with pytest.raises(ValueError, match="sums up other rows"):
        wm.evaluate(table, **AMOUNTS)
    with pytest.raises(ValueError, match="sums up other rows"):
        evaluate_on_dask(dd.from_pandas(table, 3), "local", **AMOUNTS)


def test_honest_tables_have_no_footer():
    rng, n_refused = np.random.default_rng(0), 0
    draws = [
        lambda n: rng.normal(5, 1, n),
        lambda n: rng.lognormal(0, 1.5, n),
        lambda n: rng.poisson(0.7, n),
        lambda n: rng.geometric(0.5, n),
        lambda n: rng.integers(1, 6, n),
    ]
    for trial in range(3000):
        y = draws[trial % len(draws)](n := int(rng.choice([6, 12, 30, 200])))
        noise = rng.normal(0, rng.choice([0, 0.1, 0.5]), (rng.integers(3), n))
        columns = np.array([y, *y + noise]).round(rng.integers(4))
        n_refused += bool(block_with_mean(columns, Whole.of(columns)) or rows_past_ceiling(columns))
    assert n_refused <= 3


@pytest.mark.parametrize("partial_credit", [lambda x: 0.5, lambda x: x.round(3)])
def test_scores_that_pile_up_at_0_and_1_are_data(partial_credit):
    rng = np.random.default_rng(0)
    for _ in range(100):
        x, kind = rng.random((2, rng.choice([6, 12, 20, 70, 300]), rng.integers(1, 5)))
        items = pd.DataFrame(np.where(kind < 0.7, x.round(), partial_credit(x))).add_prefix("m")
        result = wm.evaluate(items, values=list(items), confidence_level=None)
        assert sorted(result.to_frame().estimate) == pytest.approx(sorted(items.mean()))
