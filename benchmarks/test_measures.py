"""The measures of scores and values, against scikit-learn, small and large."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk

import watermelon as wm

# name, what it is given, options
MEASURES = [
    ("roc_auc_score", "scores", {"max_fpr": 0.1}),
    ("average_precision_score", "scores", {}),
    ("roc_curve", "scores", {}),
    ("precision_recall_curve", "scores", {}),
    ("roc_auc_score", "class scores", {"multi_class": "ovo"}),
    ("mean_squared_error", "values", {}),
    ("mean_absolute_error", "values", {}),
    ("r2_score", "values", {}),
    ("brier_score_loss", "scores", {}),
    ("log_loss", "scores", {}),
]
AT_LEAST_TWICE = ("mean_", "r2", "brier", "log_loss")
CONTAINERS = {
    "lists": np.ndarray.tolist,
    "pandas": pd.Series,
    "polars": pl.Series,
    "Arrow": pa.array,
}


def data(kind, n):
    r = np.random.default_rng(0)
    if kind == "values":
        return r.normal(size=(2, n))
    if kind == "class scores":
        return np.arange(n) % 4, r.dirichlet(np.ones(4), n)
    y = (r.random(n) < 0.3).astype(int)
    return y, 1 / (1 + np.exp(r.normal(size=n) - y))


def same(ours, theirs):
    for mine, other in zip(*([x] if np.isscalar(x) else x for x in (ours, theirs)), strict=True):
        np.testing.assert_allclose(mine, other, rtol=1e-9, atol=1e-12)


def against_scikit_learn(race, title, name, arrays, options):
    ours, theirs = getattr(wm, name), getattr(sk, name)
    race(
        " ".join([f"`{name}`", *(f"{k}={v}" for k, v in options.items())]) + f", {title}",
        lambda: ours(*arrays, **options),
        lambda: theirs(*arrays, **options),
        against="scikit-learn",
        target=2 if name.startswith(AT_LEAST_TWICE) else 20,
        agree=same,
    )


@pytest.mark.parametrize(("n", "size"), [(100, "100"), (10**6, "10^6")])
@pytest.mark.parametrize(("name", "kind", "options"), MEASURES)
def test_measure(race, name, kind, options, n, size):
    against_scikit_learn(race, f"{kind}, {size} rows", name, tuple(data(kind, n)), options)


@pytest.mark.parametrize("container", CONTAINERS)
def test_container(race, container):
    arrays = [CONTAINERS[container](column) for column in data("scores", 10**6)]
    against_scikit_learn(race, f"scores, 10^6 rows in {container}", "roc_auc_score", arrays, {})
