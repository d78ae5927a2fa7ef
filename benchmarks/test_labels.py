"""The measures and tests of predicted labels, against scikit-learn and the fastest other way."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk
from statsmodels.stats.contingency_tables import cochrans_q, mcnemar

import watermelon as wm

NAMES = np.array(["cat", "dog", "bird", "fish", "horse", "sheep", "cow", "frog", "deer", "ship"])
MEASURES = [
    ("accuracy_score", "two classes", {}),
    ("f1_score", "two classes", {}),
    ("confusion_matrix", "two classes", {}),
    ("matthews_corrcoef", "two classes", {}),
    ("accuracy_score", "ten classes", {}),
    ("balanced_accuracy_score", "ten classes", {}),
    ("cohen_kappa_score", "ten classes", {}),
    ("f1_score", "ten classes", {"average": "macro"}),
    ("precision_recall_fscore_support", "ten classes", {}),
    ("f1_score", "multilabel", {"average": "macro"}),
]
CONTAINERS = {
    "lists": np.ndarray.tolist,
    "pandas": pd.Series,
    "polars": pl.Series,
    "Arrow": pa.array,
}


def scored(n, *models):
    """30% positives, and scores that all differ."""
    r = np.random.default_rng(0)
    y = r.random(n) < 0.3
    return y, r.normal(size=(*models, n)) + y


def classes(n):
    r = np.random.default_rng(0)
    y = r.integers(10, size=n)
    return y, np.where(r.random(n) < 0.7, y, r.integers(10, size=n))


def data(kind, n):
    r = np.random.default_rng(0)
    shape = (n, 5) if kind == "multilabel" else n
    y = r.integers(10, size=n) if kind == "ten classes" else (r.random(shape) < 0.3).astype(int)
    return y, np.where(r.random(shape) < 0.7, y, r.permutation(y))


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
        target=20,
        agree=same,
    )


@pytest.mark.parametrize(("n", "size"), [(100, "100"), (10**6, "10^6")])
@pytest.mark.parametrize(("name", "kind", "options"), MEASURES)
def test_measure(race, name, kind, options, n, size):
    against_scikit_learn(race, f"{kind}, {size} rows", name, tuple(data(kind, n)), options)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", ["two classes", "text"])
def test_container(race, container, kind):
    arrays = data(kind, 10**6)
    if kind == "text":
        arrays = (np.array(["否", "是"])[column] for column in arrays)
    arrays = [CONTAINERS[container](column) for column in arrays]
    against_scikit_learn(race, f"{kind}, 10^6 rows in {container}", "accuracy_score", arrays, {})


def three_counts(y, p):
    tp, actual, flagged = np.count_nonzero(y & p), np.count_nonzero(y), np.count_nonzero(p)
    return [[len(y) - actual - flagged + tp, flagged - tp], [actual - tp, tp]]


def test_binary_matrix(race):
    y, s = scored(10**6)
    p = s > 0.5
    ours, theirs = lambda: wm.confusion_matrix(y, p), lambda: three_counts(y, p)
    race("confusion matrix, 10^6 bools", ours, theirs, against="three `np.count_nonzero`")


def test_batched_matrix(race):
    y, s = scored(10_000, 1000)
    p = s > 0.5
    race(
        "confusion matrix, 1,000 models x 10^4 bools",
        lambda: wm.confusion_matrix(y, p, axis=1),
        lambda: [three_counts(y, model) for model in p],
        against="loop of those",
        target=5,
    )


def test_multiclass_matrix(race):
    y, p = classes(10**6)

    def bincount():
        k = max(y.max(), p.max()) + 1
        return np.bincount(y * k + p, minlength=k * k).reshape(k, k)

    name = "confusion matrix, 10^6 int64, 10 classes"
    race(name, lambda: wm.confusion_matrix(y, p), bincount, against="`np.bincount`")


def test_matrix_of_numpy_text(race):
    y, p = (NAMES[column] for column in classes(10**6))
    ours, theirs = lambda: wm.confusion_matrix(y, p), lambda: sk.confusion_matrix(y, p)
    race("confusion matrix, 10^6 NumPy strings", ours, theirs, against="scikit-learn", target=20)


def test_matrix_of_pandas_text(race):
    y, p = (pd.Series(NAMES[column]) for column in classes(10**6))
    ours, theirs = lambda: wm.confusion_matrix(y, p), lambda: pd.crosstab(y, p)
    race("confusion matrix, 10^6 pandas strings", ours, theirs, against="`pd.crosstab`")


def labels(n, k, kind):
    rng = np.random.default_rng(0)
    truth = rng.random(n) < 0.3
    columns = [truth, *(truth ^ (rng.random(n) < 0.2) for _ in range(k))]
    if kind in ("NumPy text", "pandas text"):
        columns = [np.where(column, "fraud", "ok") for column in columns]
        return columns if kind == "NumPy text" else [pd.Series(column) for column in columns]
    return [column.astype(kind) for column in columns]


@pytest.mark.parametrize(
    ("n", "kind"),
    [(1000, "int64")]
    + [(10**6, kind) for kind in ("bool", "int64", "float64", "NumPy text", "pandas text")],
)
def test_mcnemar(race, n, kind):
    y, a, b = labels(n, 2, kind)

    def counted():
        right_a, right_b = np.asarray(a == y), np.asarray(b == y)
        only_a, only_b = np.count_nonzero(right_a > right_b), np.count_nonzero(right_b > right_a)
        return mcnemar([[0, only_a], [only_b, 0]]).pvalue

    race(
        f"mcnemar_test, {n:,} rows, {kind}",
        lambda: wm.mcnemar_test(y, a, b).pvalue,
        counted,
        against="np.count_nonzero and statsmodels",
    )


@pytest.mark.parametrize("n", [1000, 10**6])
def test_cochran(race, n):
    y, *guesses = labels(n, 5, "int64")
    race(
        f"cochran_q_test, {n:,} rows, 5 models",
        lambda: wm.cochran_q_test(y, *guesses).pvalue,
        lambda: cochrans_q(np.array([guess == y for guess in guesses]).T).pvalue,
        against="statsmodels",
    )
