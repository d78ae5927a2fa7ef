"""A small, valid call of every public function, and odd values to put in its arguments' places."""

import dataclasses
import inspect
import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB

import watermelon as wm

_rng = np.random.default_rng(0)
N = 24
Y = np.arange(N) % 2
A, B = (0.7 * _rng.random(N) + 0.3 * Y for _ in range(2))
P, Q = (A > 0.5).astype(int), (B > 0.5).astype(int)
W, GROUPS = _rng.random(N) + 0.5, np.arange(N) // 2
X, CODES = np.stack([A, B], 1), np.stack([Y, P, Q], 1)
CLASSES, CHANCES = np.arange(N) % 3, _rng.dirichlet(np.ones(3), N)
TABLE = _rng.random((6, 3))
SPACE, TRAIN = np.array([2, 2]), np.array([[0, 0], [1, 1]])
FEW = {"n_resamples": 400, "rng": 0}


class Call:
    def __init__(self, function, *args, **options):
        self.function, self.args, self.options = function, args, options
        self.name = function.__name__

    def __call__(self):
        return essence(self.function(*self.args, **self.options))

    def given(self):
        return dict(enumerate(self.args)) | self.options

    def places(self):
        """The given arguments, by number or name, and the options that were left out."""
        accepted = inspect.signature(self.function).parameters.values()
        return list(self.given() | {p.name: None for p in accepted if p.kind == p.KEYWORD_ONLY})

    def changed(self, place, value):
        if isinstance(place, str):
            return Call(self.function, *self.args, **self.options | {place: value})
        args = *self.args[:place], value, *self.args[place + 1 :]
        return Call(self.function, *args, **self.options)


def essence(result):
    """A result as plain values that compare equal, with NaN as text."""
    if isinstance(result, np.ndarray | np.generic) and not isinstance(result, np.longdouble):
        return essence(result.tolist())
    if isinstance(result, float) and math.isnan(result):
        return "NaN"
    if isinstance(result, Mapping):
        return essence(list(result.items()))
    if isinstance(result, list | tuple | Iterator):
        return [essence(item) for item in result]
    if hasattr(result, "to_frame"):
        return essence(result.to_frame().drop(columns="seconds", errors="ignore").to_numpy())
    if dataclasses.is_dataclass(result):
        return [essence(getattr(result, field.name)) for field in dataclasses.fields(result)]
    return result if isinstance(result, float | int | str | None) else repr(result)


def used(kind, use):
    """A class as one function: made with its options, then used on the other arguments."""

    def function(*args, **options):
        return use(kind(**options), *args)

    options = inspect.signature(kind).parameters.values()
    function.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in options])
    function.__name__ = kind.__name__
    return function


class NearestMean(BaseEstimator):
    """A learner that checks nothing, and so takes next to no time."""

    __sklearn_tags__ = GaussianNB().__sklearn_tags__

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_, values = np.unique(y), np.asarray(X, float)[:, self.column]
        self.means_ = np.array([values[np.asarray(y) == k].mean() for k in self.classes_])
        return self

    def predict(self, X):
        gaps = np.asarray(X, float)[:, self.column, None] - self.means_
        return self.classes_[np.abs(gaps).argmin(1)]


def always_no(X_train, y_train, X_test):
    return [0] * len(X_test)


def _split(splitter, X, y):
    return islice(splitter.split(X, y), 30)


def _accumulated(total, *batch):
    total.update(*batch)
    return total.compute()


_OF_LABELS = [
    *(wm.accuracy_score, wm.error_rate, wm.balanced_accuracy_score, wm.matthews_corrcoef),
    *(wm.cohen_kappa_score, wm.precision_score, wm.recall_score, wm.f1_score),
    *(wm.precision_recall_fscore_support, wm.confusion_matrix, wm.multilabel_confusion_matrix),
    *(wm.jaccard_score, wm.hamming_loss, wm.zero_one_loss, wm.class_likelihood_ratios),
    *(wm.classification_report, wm.class_table),
]
_OF_NUMBERS = [
    *(wm.roc_auc_score, wm.average_precision_score, wm.rank_loss, wm.break_even_point),
    *(wm.roc_curve, wm.precision_recall_curve, wm.cost_curve, wm.threshold_sweep),
    *(wm.mean_squared_error, wm.root_mean_squared_error, wm.mean_absolute_error, wm.r2_score),
    *(wm.brier_score_loss, wm.log_loss, wm.expected_calibration_error, wm.hinge_loss),
    *(wm.calibration_curve, wm.brier_decomposition, wm.ks_statistic),
    *(wm.det_curve, wm.gain_curve, wm.lift_curve, wm.explained_variance_score),
    *(wm.mean_absolute_percentage_error, wm.mean_pinball_loss, wm.median_absolute_error),
    *(wm.mean_squared_log_error, wm.root_mean_squared_log_error),
    *(wm.mean_poisson_deviance, wm.mean_tweedie_deviance),
]
CALLS = [
    Call(wm.HypothesisSpace, SPACE),
    *(Call(f, SPACE, 2) for f in (wm.count_dnf, wm.enumerate_dnf, wm.iter_unions, wm.union_counts)),
    Call(wm.dnf_census, SPACE),
    Call(wm.shortest_dnf, SPACE, 0b0110, time_limit=None),
    Call(wm.two_curves, A, B),
    Call(wm.version_space, CODES, Y),
    Call(
        used(wm.ConceptClassifier, lambda c, X, y: c.fit(X, y).predict(CODES)),
        CODES,
        Y,
        time_limit=None,
    ),
    Call(wm.off_training_error, always_no, SPACE, TRAIN, 0b0110),
    Call(wm.no_free_lunch, [always_no], SPACE, TRAIN),
    *(Call(f, Y, P, sample_weight=W) for f in _OF_LABELS),
    Call(wm.fbeta_score, CLASSES, Y, beta=2, average="macro", labels=np.arange(2)),
    Call(wm.cost_sensitive_error, Y, P, cost_matrix=np.array([[0, 1], [5, 0]])),
    Call(wm.average_measure, "f1", [wm.confusion_matrix(Y, p) for p in (P, Q)], average="macro"),
    *(Call(f, Y, A, sample_weight=W) for f in _OF_NUMBERS),
    Call(wm.roc_auc_score, Y, X, axis=0),
    Call(wm.roc_auc_score, CLASSES, CHANCES, multi_class="ovo"),
    Call(wm.threshold_sweep, Y, A, thresholds=B),
    *(Call(f, CLASSES, CHANCES) for f in (wm.log_loss, wm.top_k_accuracy_score)),
    *(Call(f, CODES, CHANCES, k=2) for f in (wm.dcg_score, wm.ndcg_score)),
    *(Call(f, np.sort(A), B) for f in (wm.auc, wm.max_error, wm.mean_gamma_deviance)),
    Call(wm.by_group, "auc", Y, A, GROUPS, sample_weight=W),
    Call(used(wm.Accumulator, _accumulated), Y, A, W, metrics=["auc", "brier"]),
    Call(wm.r2_score, X, X[::-1].copy(), multioutput=np.array([1.0, 2])),
    Call(wm.confidence_interval, "roc_auc", Y, A, cluster=GROUPS, rng=0),
    Call(wm.confidence_interval, "f1", Y, P, sample_weight=W, **FEW),
    Call(wm.confidence_interval, "r2", A, B, **FEW),
    Call(wm.compare, "average_precision", Y, A, B, **FEW),
    Call(wm.confidence_band, "roc", Y, A, **FEW),
    Call(wm.delong_test, Y, A, B),
    Call(wm.mcnemar_test, Y, P, Q),
    Call(wm.cochran_q_test, Y, P, Q, 1 - Q),
    Call(wm.binomial_test, 3, 20, 0.3),
    Call(wm.t_test, A, 0.5),
    Call(wm.paired_t_test, A, B),
    Call(wm.corrected_t_test, A, B, n_train=90, n_test=10),
    Call(wm.five_by_two_test, X[:5], X[5:10]),
    Call(wm.friedman_test, TABLE),
    Call(wm.nemenyi_test, TABLE, higher_is_better=True),
    Call(wm.rank, TABLE, higher_is_better=True),
    Call(used(wm.HoldOut, _split), X, Y, random_state=0),
    Call(used(wm.CrossValidation, _split), X, Y, n_splits=3, random_state=0),
    Call(used(wm.Bootstrap, _split), X, Y, n_repeats=2, random_state=0),
    Call(used(wm.LeaveOneOut, _split), X, Y),
    Call(wm.train_validation_test_split, X, Y, groups=GROUPS, rng=0),
    Call(wm.assess, NearestMean(), X, Y, cv=3, groups=GROUPS, rng=0),
    Call(wm.tune, NearestMean(), {"column": [0, 1]}, X, Y, cv=2, outer_cv=2, rng=0),
    Call(wm.benchmark, {"a": NearestMean()}, {"d": (X, Y)}, cv=2, rng=0),
    Call(wm.fit_curve, NearestMean(), X, Y, parameter="column", values=np.arange(2), cv=2, rng=0),
    Call(wm.bias_variance, NearestMean(), X, Y, n_repeats=3, rng=0),
    Call(wm.decompose, X.T, Y),
    Call(wm.evaluate, {"y": Y, "a": A}, label="y", scores="a", metrics="roc_auc", **FEW),
]

_Y, _S = _rng.random(300_000) < 0.3, _rng.random(300_000)
_CLASSES = _rng.integers(9, size=(2, 1_200_000))
# Large enough to be shared among threads.
LARGE_CALLS = [
    Call(wm.roc_auc_score, _Y, _S),
    Call(wm.roc_auc_score, _Y, _S, sample_weight=_S),
    Call(wm.break_even_point, _Y, _S),
    Call(wm.threshold_sweep, _Y, _S, thresholds=_S[:99]),
    Call(wm.confusion_matrix, *_CLASSES),
    Call(wm.r2_score, *_CLASSES),
    Call(wm.confidence_interval, "average_precision", _Y[:20_000], _S[:20_000], rng=0),
    Call(wm.confidence_interval, "roc_auc", _Y[:5_000], _S[:5_000], method="bca", **FEW),
    Call(wm.dnf_census, [3, 3, 3]),
    Call(wm.count_dnf, [3, 3, 3, 3], 3),
    Call(wm.version_space, _CLASSES.reshape(-1, 8), _Y),
]


def misaligned(array):
    raw = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    raw[...] = array
    return raw


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


# The same values, held in other ways.
LAYOUTS = {
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "backwards": lambda a: np.flip(np.flip(a).copy()),
    "by columns": np.asfortranarray,
    "read-only": read_only,
    "misaligned": misaligned,
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "a list": np.ndarray.tolist,
}
