"""Splitting, decomposing, and our own cost around fits, with a learner so quick that it shows."""

import itertools
import tracemalloc
from collections import deque
from functools import cache

import joblib
import numpy as np
import pytest
from scipy import stats
from sklearn import model_selection as sk
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB

import watermelon as wm

pytestmark = pytest.mark.benchmark(max_time=0.1, min_rounds=3)
X, y = load_breast_cancer(return_X_y=True)
FOLDS = wm.CrossValidation(5, random_state=0)
BARE = {"against": "the bare fits", "target": 1 / 1.2, "rounds": 3}
UNCHECKED = {"against": "joblib, which does not check the learner", "target": 0.5}
SMOOTHING = [1e-9, 1e-6, 1e-3]


def near(ours, theirs):
    assert ours == pytest.approx(theirs, abs=0.01)


def as_many(ours, theirs):
    """Each library draws rows of its own."""
    assert ours == pytest.approx(theirs, rel=0.25)


@cache
def to_split(rows, kind):
    rng = np.random.default_rng(0)
    labels = {"stratified": rng.integers(3, size=rows)}
    labels["text labels"] = np.array(["setosa", "versicolor", "virginica"])[labels["stratified"]]
    groups = rng.permutation(rows) // 5 if kind == "grouped" else None
    return rng.random((rows, 4)), labels.get(kind), groups


class Resampled:
    """NumPy's shortest bootstrap that gives each class its own draws, and rows in rising order."""

    def split(self, X, y, groups):
        rng, n = np.random.default_rng(0), len(X)
        if groups is not None:
            names, group_of = np.unique(groups, return_inverse=True)
        else:
            strata = [n] if y is None else [np.flatnonzero(y == label) for label in np.unique(y)]
        for _ in range(5):
            if groups is None:
                drawn = [rng.choice(own, n if y is None else len(own)) for own in strata]
                train = np.sort(np.concatenate(drawn))
            else:
                times = np.bincount(rng.choice(len(names), len(names)), minlength=len(names))
                train = np.arange(n).repeat(times[group_of])
            unseen = np.ones(n, bool)
            unseen[train] = False
            yield train, np.flatnonzero(unseen)


KINDS = ["plain", "stratified", "text labels", "grouped"]
ONCE, SHUFFLED = {"n_splits": 1, "test_size": 0.3}, {"n_splits": 10, "shuffle": True}
SPLITTERS = {
    "HoldOut": (
        wm.HoldOut(random_state=0),
        [sk.ShuffleSplit, *[sk.StratifiedShuffleSplit] * 2, sk.GroupShuffleSplit],
        ONCE | {"random_state": 0},
    ),
    "CrossValidation": (
        wm.CrossValidation(random_state=0),
        [sk.KFold, *[sk.StratifiedKFold] * 2, sk.GroupKFold],
        SHUFFLED | {"random_state": 0},
    ),
    "Bootstrap": (wm.Bootstrap(5, random_state=0), [Resampled] * 4, {}),
    "LeaveOneOut": (wm.LeaveOneOut(), [sk.LeaveOneOut, None, None, sk.LeaveOneGroupOut], {}),
}


@pytest.mark.parametrize("rows", [100, 10**6])
@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, kind) for name, s in SPLITTERS.items() for kind in KINDS if s[1][KINDS.index(kind)]],
)
def test_splitters(race, name, kind, rows):
    cv, peers, options = SPLITTERS[name]
    peer, data = peers[KINDS.index(kind)](**options), to_split(rows, kind)

    def trained(splitter):
        splits = itertools.islice(splitter.split(*data), 20)
        return len(deque(splits, 1)[0][0])

    race(
        f"{name}, {kind}, {rows:,} rows",
        lambda: trained(cv),
        lambda: trained(peer),
        against="NumPy" if name == "Bootstrap" else "scikit-learn",
        agree=as_many,
        rounds=3 if rows > 100 else None,
    )


@pytest.mark.parametrize("rows", [100, 10**6])
@pytest.mark.parametrize("kind", KINDS[:3])
def test_three_parts(race, kind, rows):
    table, labels, _ = to_split(rows, kind)
    target = table[:, 0].copy() if labels is None else labels

    def theirs():
        rest, _, others, _ = sk.train_test_split(table, target, test_size=0.2, stratify=labels)
        classes = None if labels is None else others
        return len(sk.train_test_split(rest, others, test_size=0.25, stratify=classes)[0])

    race(
        f"train_validation_test_split, {kind}, {rows:,} rows",
        lambda: len(wm.train_validation_test_split(table, target, rng=0)[0]),
        theirs,
        against="scikit-learn, twice",
        rounds=3 if rows > 100 else None,
    )


@pytest.mark.parametrize("shape", [(21, 100), (201, 10**5)])
@pytest.mark.parametrize("loss", ["squared", "zero_one"])
def test_decompose(race, loss, shape):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=shape[1])
    fits = np.where(rng.random(shape) < 0.8, rng.permutation(labels), rng.integers(3, size=shape))
    fits = fits + rng.random(shape) if loss == "squared" else fits

    def ours():
        found = wm.decompose(fits, labels, loss=loss)
        return found.bias, found.variance

    def theirs():
        if loss == "squared":
            mean = fits.mean(0, keepdims=True)
            return ((mean - labels) ** 2).mean(), fits.var(0, mean=mean).mean()
        votes = np.array([(fits == label).sum(0) for label in range(fits.max() + 1)])
        bias = (votes.argmax(0) != labels).mean()
        return bias, (fits != labels).mean() - bias

    race(f"decompose, {loss}, {shape[0]} fits of {shape[1]:,} rows", ours, theirs, against="NumPy")


def test_cross_validation(race):
    cv = wm.CrossValidation(n_repeats=10, random_state=0)
    names = ["accuracy", "precision", "recall", "f1", "roc_auc"]

    def ours():
        return list(wm.assess(GaussianNB(), X, y, cv=cv, metric=names).scores.values())

    def theirs():
        found = sk.cross_validate(GaussianNB(), X, y, cv=cv, scoring=names, return_train_score=True)
        return [found[f"test_{name}"] for name in names]

    race("10x10 folds, five measures", ours, theirs, against="scikit-learn", target=8, rounds=3)


def test_point632_plus(race):
    peer = pytest.importorskip("mlxtend.evaluate").bootstrap_point632_score
    race(
        ".632+, 200 resamples",
        lambda: wm.assess(GaussianNB(), X, y, cv=wm.Bootstrap(random_state=0)).point632_plus,
        lambda: peer(GaussianNB(), X, y, n_splits=20, method=".632+", random_seed=0).mean(),
        against="mlxtend, from 20 resamples",
        target=30,
        agree=near,
        scale=10,
        rounds=1,
    )


@cache
def to_fit(rows):
    return (X, y) if rows == len(y) else make_classification(rows, 10, random_state=0)


def searched(table, labels):
    search = sk.GridSearchCV(GaussianNB(), {"var_smoothing": SMOOTHING}, cv=FOLDS)
    search.fit(table, labels)
    return sk.cross_val_score(search, table, labels, cv=FOLDS).mean()


def each_scored(table, labels):
    learners = (GaussianNB(var_smoothing=value) for value in SMOOTHING)
    return [sk.cross_val_score(one, table, labels, cv=FOLDS).mean() for one in learners]


def benchmarked(table, labels, **options):
    learners = {value: GaussianNB(var_smoothing=value) for value in SMOOTHING}
    found = wm.benchmark(
        learners, {"data": (table, labels)}, cv=FOLDS, confidence_level=None, **options
    )
    return [found[value, "data"].estimate for value in SMOOTHING]


AROUND_FITS = {
    "assess": (
        lambda *data: wm.assess(GaussianNB(), *data, cv=FOLDS, confidence_level=None).scores,
        lambda *data: sk.cross_validate(GaussianNB(), *data, cv=FOLDS, return_train_score=True)[
            "test_score"
        ],
    ),
    "tune": (
        lambda *data: wm.tune(GaussianNB(), {"var_smoothing": SMOOTHING}, *data, cv=FOLDS).estimate,
        searched,
    ),
    "fit_curve": (
        lambda *data: (
            wm.fit_curve(
                GaussianNB(), *data, parameter="var_smoothing", values=SMOOTHING, cv=FOLDS
            ).validation_scores
        ),
        lambda *data: (
            1
            - sk.validation_curve(
                GaussianNB(), *data, param_name="var_smoothing", param_range=SMOOTHING, cv=FOLDS
            )[1]
        ),
    ),
    "benchmark": (benchmarked, each_scored),
}


@pytest.mark.parametrize("rows", [len(y), 50_000])
@pytest.mark.parametrize("name", AROUND_FITS)
def test_around_fits(race, name, rows):
    """On many rows nearly all the time is the learner's own. scikit-learn gives no interval."""
    (ours, theirs), data = AROUND_FITS[name], to_fit(rows)
    race(
        f"{name}, 5 folds of {rows:,} rows",
        lambda: ours(*data),
        lambda: theirs(*data),
        against="scikit-learn",
        target=2 if rows == len(y) else 1,
        rounds=3 if rows == len(y) else 1,
    )


def predicted(smoothing, table, labels, train, test):
    return GaussianNB(var_smoothing=smoothing).fit(table[train], labels[train]).predict(table[test])


@pytest.mark.parametrize("rows", [len(y), 50_000])
def test_our_share_of_a_benchmark(race, rows):
    table, labels = to_fit(rows)
    splits = list(FOLDS.split(table, labels))

    def bare():
        return [
            np.mean([np.mean(predicted(value, table, labels, *s) == labels[s[1]]) for s in splits])
            for value in SMOOTHING
        ]

    race(f"benchmark, 15 fits of {rows:,} rows", lambda: benchmarked(table, labels), bare, **BARE)


@pytest.mark.parametrize("rows", [len(y), 50_000])
def test_a_full_cache(race, tmp_path, rows):
    (table, labels), stored = to_fit(rows), joblib.Memory(tmp_path, verbose=0).cache(predicted)

    def theirs():
        splits = list(FOLDS.split(table, labels))
        return [
            np.mean([np.mean(stored(value, table, labels, *s) == labels[s[1]]) for s in splits])
            for value in SMOOTHING
        ]

    def ours():
        return benchmarked(table, labels, cache=tmp_path)

    ours(), theirs()
    race(f"benchmark from its cache, 15 fits of {rows:,} rows", ours, theirs, **UNCHECKED)


class Threshold:
    def __init__(self, column):
        self.column = column

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.column] > 0


@cache
def finished(n_learners, n_datasets, n_splits):
    tables = np.random.default_rng(0).normal(size=(n_datasets, 2000, n_learners))
    datasets = {str(i): (table, table.sum(1) > 0) for i, table in enumerate(tables)}
    learners = {str(column): Threshold(column) for column in range(n_learners)}
    return wm.benchmark(learners, datasets, cv=n_splits, metric="accuracy", rng=0)


def test_compare(race):
    learners = {value: GaussianNB(var_smoothing=value) for value in SMOOTHING[::2]}

    def ours():
        return wm.benchmark(learners, {"data": (X, y)}, rng=0).compare(*learners).estimate

    def theirs():
        """The conservative Z's ten halvings, with three folds in each half."""
        cv, twice = wm.CrossValidation(random_state=0), sk.KFold(3, shuffle=True)
        for pair in sk.ShuffleSplit(10, test_size=0.5).split(X):
            for half, learner in itertools.product(pair, learners.values()):
                sk.cross_val_score(learner, X[half], y[half], cv=twice)
        return np.subtract(*(sk.cross_val_score(m, X, y, cv=cv).mean() for m in learners.values()))

    race("benchmark and compare, 10 folds", ours, theirs, against="scikit-learn", rounds=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("size", [(3, 8), (10, 60)])
def test_rank(race, size):
    results = finished(*size, 2)

    def theirs():
        table = [[results[a, on].estimate for on in results.datasets] for a in results.learners]
        stats.friedmanchisquare(*table)
        stats.wilcoxon(*np.transpose(list(itertools.combinations(table, 2)), (1, 2, 0)))
        return np.sort(stats.rankdata(-np.round(table, 12), axis=0).mean(1))

    race(
        "Benchmark.rank, {} learners on {} data sets".format(*size),
        lambda: results.rank().mean_ranks,
        theirs,
        against="SciPy",
    )


@pytest.mark.parametrize(("rows", "n_fits"), [(len(y), 200), (50_000, 20)])
def test_bias_variance(race, rows, n_fits):
    train, test, labels, answers = (part[half::2] for part in to_fit(rows) for half in (0, 1))

    def bare():
        sets = np.random.default_rng(0).integers(len(train), size=(n_fits, len(train)))
        return np.mean(
            [GaussianNB().fit(train[s], labels[s]).predict(test) != answers for s in sets]
        )

    def ours():
        data = train, labels, test, answers
        return wm.bias_variance(GaussianNB(), *data, n_repeats=n_fits, rng=0).loss

    race(f"bias_variance, {n_fits} fits of {len(train):,} rows", ours, bare, **BARE)


@pytest.mark.parametrize("rows", [len(y), 50_000])
def test_the_price_of_an_interval(race, rows):
    def run(level):
        return wm.assess(GaussianNB(), *to_fit(rows), confidence_level=level, rng=0).scores

    name, without = f"assess, 10 folds of {rows:,} rows", "ours with confidence_level=None"
    race(name, lambda: run(0.95), lambda: run(None), against=without, target=0.4, rounds=3)


def test_two_jobs(race):
    def run(n_jobs):
        learner = GradientBoostingClassifier(n_estimators=50)
        return wm.assess(learner, X, y, n_jobs=n_jobs, rng=0).scores

    race("n_jobs=2", lambda: run(2), lambda: run(1), against="n_jobs=1", target=1.7, rounds=3)


def test_memory_of_point632_plus(note):
    def peak(n_rows):
        rows = np.arange(n_rows) % len(y)
        table, labels = X[rows], y[rows]
        tracemalloc.start()
        wm.assess(GaussianNB(), table, labels, cv=wm.Bootstrap(random_state=0))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return f"{most / 1e6:.0f} MB on {n_rows:,} rows"

    note(f".632+, 200 resamples, peak memory: {peak(2_000)}, {peak(20_000)}")
