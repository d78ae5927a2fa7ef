"""Footers that are no plain total or mean: per cent, marks, and pandas' `describe`."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import watermelon as wm
from watermelon.io.footers import block_past_ceiling, block_with_mean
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
def test_a_footer_of_items_is_refused(kind, footer, n_rows):
    rng = np.random.default_rng(n_rows)
    items = pd.DataFrame(rng.random((n_rows, 2)), columns=["a", "b"])
    items = items if kind == "overlap" else (items < 0.55) * 1.0
    table = pd.concat([items, pd.DataFrame(footer(items)).round(1)])[:: rng.choice([1, -1])]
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
        n_refused += bool(
            block_with_mean(columns, Whole.of(columns)) or block_past_ceiling(columns)
        )
    assert n_refused <= 3


@pytest.mark.parametrize("partial_credit", [lambda x: 0.5, lambda x: x.round(3)])
def test_scores_that_pile_up_at_0_and_1_are_data(partial_credit):
    rng = np.random.default_rng(0)
    for _ in range(100):
        x, kind = rng.random((2, rng.choice([6, 12, 20, 70, 300]), rng.integers(1, 5)))
        items = pd.DataFrame(np.where(kind < 0.7, x.round(), partial_credit(x))).add_prefix("m")
        result = wm.evaluate(items, values=list(items), confidence_level=None)
        assert sorted(result.to_frame().estimate) == pytest.approx(sorted(items.mean()))


def marks(rng, n_rows=300, n_models=10):
    return rng.normal(size=(n_rows, 1)) + rng.normal(0, 0.5, (n_rows, n_models))


def forecasts(series, *lags):
    return np.transpose([series, *(pd.Series(series).shift(lag).bfill() for lag in lags)])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: (marks(rng) > 0) * 1,
        lambda rng: (marks(rng, 1000, 6) + 4).round().clip(1, 5),
        lambda rng: (rng.random((60, 1)) < 0.04) * 1,
        lambda rng: rng.lognormal(12, 0.6, (100, 1)).round(-3) * [1, 1, 1.05],
        lambda rng: forecasts(rng.poisson(100 + 50 * np.sin(np.arange(365) / 2)), 1, 2, 3),
    ],
    ids=["right or wrong", "stars", "few successes", "proportional", "naive forecasts"],
)
def test_columns_that_move_together_are_data(draw):
    rng = np.random.default_rng(0)
    for _ in range(25):
        items = pd.DataFrame(draw(rng)).add_prefix("m")
        table = items.assign(region=rng.choice(list("abc"), len(items)))
        result = wm.evaluate(table, values=list(items), confidence_level=None)
        assert sorted(result.to_frame().estimate) == pytest.approx(sorted(items.mean()))


def test_a_running_total_with_a_naive_forecast_is_an_amount():
    y, p = forecasts(np.random.default_rng(0).poisson(50, 365).cumsum(), 1).T
    frame = wm.evaluate({"y": y, "p": p}, **AMOUNTS).to_frame()
    assert frame.estimate[0] == pytest.approx(np.sqrt(np.mean((y - p) ** 2)))
