"""The measures and tests of predicted labels, against scikit-learn and the fastest other way."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.metrics as sk
from statsmodels.stats.contingency_tables import cochrans_q, mcnemar

import watermelon as wm
from measuring import CONTAINERS, SIZES, against_scikit_learn, classes, same

pytestmark = pytest.mark.benchmark(max_time=0.1)

NAMES = np.array(["cat", "dog", "bird", "fish", "horse", "sheep", "cow", "frog", "deer", "ship"])
PHRASES = np.array([("青绿蜷缩浊响清晰凹陷" * 3)[: 8 + 2 * i] + str(i) for i in range(10)])
IDS = np.random.default_rng(1).choice(10**12, 50_000, replace=False)
MACRO = {"average": "macro"}
# name, what it is given, options
MEASURES = [
    ("accuracy_score", "two classes", {}),
    ("precision_score", "two classes", {}),
    ("recall_score", "two classes", {}),
    ("f1_score", "two classes", {}),
    ("fbeta_score", "two classes", {"beta": 2}),
    ("confusion_matrix", "two classes", {}),
    ("matthews_corrcoef", "two classes", {}),
    ("error_rate", "ten classes", {}),
    ("balanced_accuracy_score", "ten classes", {}),
    ("cohen_kappa_score", "ten classes", {}),
    ("cohen_kappa_score", "ten classes", {"weights": "quadratic"}),
    ("f1_score", "ten classes", MACRO),
    ("precision_recall_fscore_support", "ten classes", {}),
    ("accuracy_score", "multilabel", {}),
    ("f1_score", "multilabel", MACRO),
    ("f1_score", "multilabel", {"average": "samples", "zero_division": 0}),
    ("multilabel_confusion_matrix", "multilabel", {}),
]
# the number of classes, and what is made of their codes
SHAPES = {
    "sorted": (10, np.sort),
    "one of 100 classes in 99% of rows": (10**4, lambda codes: np.maximum(codes - 9900, 0)),
    "strided": (10, lambda codes: codes.repeat(2)[::2]),
    "floats": (10, lambda codes: codes * 1.0),
    "1,000 classes": (1000, np.asarray),
    "50,000 IDs": (50_000, IDS.take),
    "long Chinese names in pandas": (10, lambda codes: texts(PHRASES, codes)),
    "50,000 names in pandas": (50_000, lambda codes: texts(IDS.astype(str), codes)),
    "pandas categories": (10, lambda codes: pd.Series(pd.Categorical.from_codes(codes, NAMES))),
}


@pytest.fixture
def long_race(race, request):
    """A race whose baseline takes so long that it is timed once."""
    rounds = 1 if request.node.callspec.params["race"] == "baseline" else None
    return lambda *args, **options: race(*args, rounds=rounds, **options)


def data(kind, n):
    if kind == "ten classes":
        return classes(n)
    shape = (n, 5) if kind == "multilabel" else n
    return [(codes < 3).astype(int).reshape(shape) for codes in classes(np.prod(shape))]


def texts(names, codes):
    return pd.Series(names).take(codes).reset_index(drop=True)


def three_counts(y, p):
    tp, actual, flagged = np.count_nonzero(y & p), np.count_nonzero(y), np.count_nonzero(p)
    return [[len(y) - actual - flagged + tp, flagged - tp], [actual - tp, tp]]


def bincount(y, p, weights=None):
    k = max(y.max(), p.max()) + 1
    return np.bincount(y * k + p, weights, k * k).reshape(k, k)


def macro_f1(y, p):
    """The quickest way found with NumPy and pandas, for each kind of labels."""
    if y.dtype == "category":
        y, p = y.cat.codes.to_numpy(), p.cat.codes.to_numpy()
    elif isinstance(y, pd.Series):
        y, p = np.split(pd.concat([y, p]).factorize()[0], 2)
    elif y.max() > len(y):
        y, p = np.split(pd.factorize(np.concatenate([y, p]))[0], 2)
    y, p = y.astype(np.intp, copy=False), p.astype(np.intp, copy=False)
    if (k := max(y.max(), p.max()) + 1) <= 100:
        table = np.bincount(y * k + p, minlength=k * k).reshape(k, k)
        return np.mean(2 * table.diagonal() / (table.sum(0) + table.sum(1)))
    missed, hit = np.bincount(2 * y + (y == p), minlength=2 * k).reshape(k, 2).T
    return np.mean(2 * hit / (missed + hit + np.bincount(p, minlength=k)))


@pytest.mark.parametrize(("n", "size"), SIZES)
@pytest.mark.parametrize(("name", "kind", "options"), MEASURES)
def test_measure(race, long_race, name, kind, options, n, size):
    chosen = long_race if n > 100 else race
    against_scikit_learn(chosen, f"{kind}, {size} rows", name, data(kind, n), options)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", ["two classes", "text"])
def test_container(long_race, container, kind):
    arrays = data(kind, 10**6)
    if kind == "text":
        arrays = (np.array(["否", "是"])[column] for column in arrays)
    arrays = [CONTAINERS[container](column) for column in arrays]
    title = f"{kind}, 10^6 rows in {container}"
    against_scikit_learn(long_race, title, "accuracy_score", arrays, {})


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [("confusion_matrix", "1,000 classes", {}), ("f1_score", "50,000 IDs", MACRO)],
)
def test_many_classes(long_race, name, shape, options):
    k, made = SHAPES[shape]
    arrays = list(map(made, classes(10**6, k)))
    against_scikit_learn(long_race, f"{shape}, 10^6 rows", name, arrays, options)


@pytest.mark.parametrize("shape", SHAPES)
def test_shape(race, shape):
    k, made = SHAPES[shape]
    y, p = map(made, classes(10**6, k))
    ours, theirs = lambda: wm.f1_score(y, p, **MACRO), lambda: macro_f1(y, p)
    race(f"macro F1, 10^6 rows, {shape}", ours, theirs, against="`np.bincount`, `pd.factorize`")


@pytest.mark.parametrize("kind", ["int64", "int64, weighted", "NumPy text", "pandas text"])
def test_accuracy(race, kind):
    made = {"NumPy text": NAMES.take, "pandas text": lambda codes: texts(NAMES, codes)}
    y, p = map(made.get(kind, np.asarray), classes(10**6))
    w = np.random.default_rng(1).random(len(y)) if "weighted" in kind else None
    race(
        f"accuracy, 10^6 rows, {kind}",
        lambda: wm.accuracy_score(y, p, sample_weight=w),
        lambda: np.count_nonzero(y == p) / len(y) if w is None else (y == p) @ w / w.sum(),
        against="`==` and a sum, unchecked",
    )


def test_binary_matrix(race):
    y, p = (codes < 3 for codes in classes(10**6))
    ours, theirs = lambda: wm.confusion_matrix(y, p), lambda: three_counts(y, p)
    race("confusion matrix, 10^6 bools", ours, theirs, against="three `np.count_nonzero`")


def test_batched_matrix(race):
    y, p = (codes < 3 for codes in classes(10_000, 10, 1000))
    race(
        "confusion matrix, 1,000 models x 10^4 bools",
        lambda: wm.confusion_matrix(y, p, axis=1),
        lambda: [three_counts(y, model) for model in p],
        against="loop of those",
        target=5,
    )


@pytest.mark.parametrize(("k", "weighted"), [(10, False), (10, True), (1000, False)])
def test_multiclass_matrix(race, k, weighted):
    y, p = classes(10**6, k)
    w = np.random.default_rng(1).random(len(y)) if weighted else None
    race(
        f"confusion matrix, 10^6 int64, {k:,} classes" + ", weighted" * weighted,
        lambda: wm.confusion_matrix(y, p, sample_weight=w),
        lambda: bincount(y, p, w),
        against="`np.bincount`",
    )


def test_listed_matrix(race):
    y, p = classes(10**6, 50_000)
    race(
        "confusion matrix, 10^6 int64, 50,000 classes",
        lambda: wm.confusion_matrix(y, p),
        lambda: scipy.sparse.csr_array((np.ones_like(y), (y, p))),
        against="`scipy.sparse`",
        agree=lambda ours, theirs: same(
            [ours.tp, ours.tp + ours.fp], [theirs.diagonal(), theirs.sum(0)]
        ),
    )


def test_matrix_of_numpy_text(long_race):
    y, p = (NAMES[column] for column in classes(10**6))
    ours, theirs = lambda: wm.confusion_matrix(y, p), lambda: sk.confusion_matrix(y, p)
    name = "confusion matrix, 10^6 NumPy strings"
    long_race(name, ours, theirs, against="scikit-learn", target=20)


def test_matrix_of_pandas_text(race):
    y, p = (texts(NAMES, column) for column in classes(10**6))
    ours, theirs = lambda: wm.confusion_matrix(y, p), lambda: pd.crosstab(y, p)
    race("confusion matrix, 10^6 pandas strings", ours, theirs, against="`pd.crosstab`")


@pytest.mark.parametrize(("n", "size"), SIZES)
def test_cost(race, n, size):
    (y, p), costs = classes(n), np.random.default_rng(1).random((10, 10))
    race(
        f"`cost_sensitive_error`, ten classes, {size} rows",
        lambda: wm.cost_sensitive_error(y, p, cost_matrix=costs),
        lambda: costs.take(y * len(costs) + p).mean(),
        against="NumPy indexing, unchecked",
    )


@pytest.mark.parametrize("n_folds", [10, 1000])
def test_average_over_folds(race, n_folds):
    y, predictions = (codes < 3 for codes in classes(100, 10, n_folds))

    def with_numpy():
        (_, fp), (fn, tp) = np.array([bincount(y * 1, p) for p in predictions]).transpose(1, 2, 0)
        return np.mean(2 * tp / (2 * tp + fp + fn))

    race(
        f"`average_measure` of {n_folds:,} matrices, with their counting",
        lambda: wm.average_measure("f1", wm.confusion_matrix(y, predictions, axis=1), **MACRO),
        with_numpy,
        against="loop over `np.bincount`",
    )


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
