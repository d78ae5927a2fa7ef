"""Learners on splits: `benchmark(...).compare`, its verdict, and the intervals of its estimates.

Each learner reads features of its own, so learners with equally good features are exactly equal.
"""

import copy
from functools import cache, partial

import numpy as np
from scipy.signal import lfilter
from sklearn.base import BaseEstimator
from sklearn.linear_model import Perceptron
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import watermelon as wm
from simulations import Family, at_least, at_most

WIDTH = 5
ON_FOLDS = {"false positives": at_most(0.075)}


class Learner:
    def __init__(self, place):
        self.columns = slice(WIDTH * place, WIDTH * (place + 1))

    def __sklearn_clone__(self):
        return copy.copy(self)  # a deep copy would take longer than the fit

    def fit(self, X, y):
        self.learn(X[:, self.columns], y)

    def decision_function(self, X):
        return self.margins(X[:, self.columns])

    def predict(self, X):
        return self.decision_function(X) > 0


class NearestMean(Learner):
    """Owes as much to the few rows of a rare class as to all the others."""

    def learn(self, X, y):
        low, high = (rows @ X / max(rows.sum(), 1) for rows in (y == 0, y == 1))
        self.weights, self.offset = high - low, (high @ high - low @ low) / 2

    def margins(self, X):
        return X @ self.weights - self.offset


class Erratic(NearestMean):
    """Like a perceptron, it is swayed by one training row, however many there are."""

    def learn(self, X, y):
        super().learn(X, y)
        self.weights += 0.3 * X[int(abs(X.sum()) * 1e6) % len(X)]


class NearestNeighbour(Learner):
    def learn(self, X, y):
        self.rows, self.signs = X, 2 * y - 1

    def margins(self, X):
        return self.signs[((self.rows**2).sum(1) - 2 * X @ self.rows.T).argmin(1)]


class Stump(Learner):
    def learn(self, X, y):
        order = X.argsort(0)
        best = np.unravel_index((1 - 2 * y[order]).cumsum(0).argmax(), X.shape)
        self.column, self.cut = best[1], X[order[best], best[1]]

    def margins(self, X):
        return X[:, self.column] - self.cut


class LargeLeaves(Learner):
    """A stump with at least 20 rows in a leaf. On fewer than 40 rows, it is constant."""

    def learn(self, X, y):
        order = X[:, 0].argsort()
        gains = (1 - 2 * y[order]).cumsum()[19:-20]
        self.cut = X[order[19 + gains.argmax()], 0] if len(gains) else np.inf

    def margins(self, X):
        return np.sign(X[:, 0] - self.cut)


class MajorityStump(Learner):
    """Splits by Gini impurity. A few rows decide whether a rare class wins either leaf."""

    def learn(self, X, y):
        order, sizes = X.argsort(0), np.arange(1, len(y))[:, None]
        low = y[order].cumsum(0)[:-1] / sizes
        high = (y.sum() - low * sizes) / sizes[::-1]
        best = np.unravel_index((low**2 * sizes + high**2 * sizes[::-1]).argmax(), low.shape)
        self.column, self.cut = best[1], X[order[best], best[1]]
        self.shares = np.array([low[best], high[best]])

    def margins(self, X):
        return np.where(X[:, self.column] > self.cut, *self.shares[::-1]) - 0.5


class ShallowTree(Learner):
    def learn(self, X, y):
        self.tree = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)

    def margins(self, X):
        return self.tree.predict(X) - 0.5


class Fickle(NearestMean):
    """Keeps all features or only one, by a statistic that is noise however many rows there are."""

    def learn(self, X, y):
        super().learn(X, y)
        if (X[:, 0] - X[:, 1]).sum() > 0:
            self.weights[1:], self.offset = 0, self.weights[0] * X[:, 0].mean()


class LeastSquares(Learner):
    def learn(self, X, y):
        self.weights = np.linalg.solve(X.T @ X + np.eye(WIDTH), X.T @ y)

    def predict(self, X):
        return X[:, self.columns] @ self.weights


class OneFeature(BaseEstimator):
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.cut_ = X[:, self.column].mean()
        return self

    def predict(self, X):
        return X[:, self.column] > self.cut_


def classes(rng, n_rows, share=0.5, shifts=(0.6, 0.6)):
    y = rng.random(n_rows) < share
    return rng.normal(size=(n_rows, WIDTH * len(shifts))) + np.outer(y, np.repeat(shifts, WIDTH)), y


def patients(rng, n_rows, n_groups):
    X, y = classes(rng, n_rows)
    groups = np.arange(n_rows) % n_groups
    return X + 0.7 * rng.normal(size=(n_groups, X.shape[1]))[groups], y, groups


def drifting(rng, n_rows):
    """The features share a slow random walk, so rows that are close in time are alike."""
    X, y = classes(rng, n_rows)
    return X + rng.normal(size=X.shape).cumsum(0) / n_rows**0.5, y


def changing(rng, n_rows):
    """What each feature is worth wanders slowly, so the better learner changes with time."""
    X = rng.normal(size=(n_rows, 2 * WIDTH))
    worth = lfilter([0.2], [1, -0.98], rng.normal(size=(2, 2 * n_rows)))[:, n_rows:]
    return X, (X * (1 + 0.4 * worth.T.repeat(WIDTH, 1))).sum(1)


def values(rng, n_rows):
    X = rng.normal(size=(n_rows, 2 * WIDTH))
    return X, X.sum(1) / 3 + rng.standard_t(5, n_rows)


def run(rng, draw, kinds, cv, metric, level=0.95):
    learners = {place: kind(place) for place, kind in enumerate(kinds)}
    options = {"cv": cv, "metric": metric, "confidence_level": level, "rng": rng}
    return wm.benchmark(learners, {"": draw(rng)}, **options)


def corrected_t(result):
    a, b = result[0, ""], result[1, ""]
    sizes = {"n_train": a.n_train.mean(), "n_test": a.n_test.mean()}
    return wm.corrected_t_test(a.scores, b.scores, **sizes).pvalue


@cache
def expected(draw, kind, cv, metric):
    rng = np.random.default_rng(0)
    runs = (run(rng, draw, [kind], cv, metric, None) for _ in range(150))
    return np.nanmean([result[0, ""].estimate for result in runs])


def equal(name, kind, draw, cv, metric="accuracy", trials=150, quick=0, coverage=0.93):
    def trial(rng):
        result = run(rng, draw, [kind] * 2, cv, metric)
        test, first = result.compare(0, 1), result[0, ""]
        return {
            "false positives": test.significant,
            "coverage": first.low <= expected(draw, kind, cv, metric) <= first.high,
            "width": test.high - test.low,
        } | ({} if cv is EACH else {"those of the corrected t": corrected_t(result) < 0.05})

    return Family(name, trial, trials, ON_FOLDS | {"coverage": at_least(coverage)}, quick)


def unequal(name, kinds, draw, cv, power, metric="accuracy", alpha=0.05, trials=100, quick=0):
    """The first learner is the better. `power` is the least share of trials that must show it."""

    def trial(rng):
        result = run(rng, draw, kinds, cv, metric)
        return {
            "power": result.compare(0, 1).pvalue < alpha,
            "that of the corrected t": corrected_t(result) < alpha,
        }

    return Family(name, trial, trials, {"power": at_least(power)}, quick)


def verdict(rng, lead):
    draw = partial(classes, n_rows=300, shifts=(0.6 + lead, 0.6, 0.6, 0.6))
    result = run(rng, draw, [NearestMean] * 4, FOLDS, "accuracy")
    if lead:
        return {"power": result.best == 0, "false positives": 0 not in result.contenders}
    return {"false positives": len(result.contenders) < 4}


def bayes_against_perceptron(share, rng):
    y = rng.random(50_000) < share
    data = {"": (rng.normal(size=(len(y), WIDTH)) + 0.7 * y[:, None], y)}
    result = wm.benchmark({0: GaussianNB(), 1: Perceptron()}, data, rng=rng)
    test = result.compare(0, 1)
    return {
        "lead": test.estimate,
        "power at 0.05": test.significant,
        "power": test.pvalue < 0.001,
        "that of the corrected t": corrected_t(result) < 0.001,
    }


def tuned(rng):
    """Every setting is as good as a coin, however well the winner validated."""
    data = classes(rng, 100, shifts=(0,))
    result = wm.tune(OneFeature(), {"column": range(WIDTH)}, *data, metric="accuracy", rng=rng)
    return {"coverage": result.low <= 0.5 <= result.high, "width": result.high - result.low}


def rows(n_rows, share=0.5, shifts=(0.6, 0.6)):
    return partial(classes, n_rows=n_rows, share=share, shifts=shifts)


FOLDS, REPEATED = wm.CrossValidation(), wm.CrossValidation(n_repeats=10)
FIVE_BY_TWO, EACH = wm.CrossValidation(2, n_repeats=5), wm.LeaveOneOut()
HOLD_OUTS = wm.HoldOut(n_repeats=5)
AHEAD, STRONG = (0.95, 0.6), (0.8, 0.8)
FAMILIES = [
    equal("10 folds", NearestMean, rows(100), FOLDS),
    equal("10 folds, 2% positive", NearestMean, rows(1000, 0.02), FOLDS, quick=10),
    equal("10 x 10 folds, 10% positive", NearestMean, rows(500, 0.1), REPEATED, trials=100),
    equal("10 x 10 folds, 1-NN", NearestNeighbour, rows(100), REPEATED, trials=100),
    equal("5 x 2 folds, 1-NN", NearestNeighbour, rows(100), FIVE_BY_TWO, trials=100),
    unequal("10 folds, a lead", [NearestMean] * 2, rows(300, shifts=AHEAD), FOLDS, 0.6, quick=5),
    unequal(
        "10 folds, an erratic loser, 24% positive, at 0.001",
        [NearestMean, Erratic],
        rows(5000, 0.24, (0.8, 0.6)),
        FOLDS,
        0.6,
        alpha=0.001,
        trials=50,
    ),
    Family(
        "naive Bayes against a perceptron, 24% positive, at 0.001",
        partial(bayes_against_perceptron, 0.24),
        100,
        {"power at 0.05": at_least(0.95), "power": at_least(0.65)},
    ),
    # These were added after the method was fixed.
    equal("3 folds, erratic", Erratic, rows(2000), wm.CrossValidation(3), trials=100),
    equal("5 folds, stumps, F1", Stump, rows(200, 0.3), wm.CrossValidation(5), "f1", 600),
    equal("10 folds, AUC, 5% positive", NearestMean, rows(500, 0.05), FOLDS, "roc_auc", 100),
    equal("10 folds, 98% right", NearestMean, rows(200, shifts=(1.9, 1.9)), FOLDS, trials=100),
    equal("10 folds, MAE", LeastSquares, partial(values, n_rows=60), FOLDS, "mae", 100),
    equal(
        "5 hold-outs, MCC", NearestMean, rows(300, 0.15), ShuffleSplit(5, test_size=0.2), "mcc", 100
    ),
    equal("20 bootstraps, 1-NN", NearestNeighbour, rows(80), wm.Bootstrap(20), trials=100),
    equal("leave-one-out, F1", NearestMean, rows(60, 0.3), EACH, "f1", 100),
    equal("6 groups", NearestMean, partial(patients, n_rows=300, n_groups=6), EACH, trials=100),
    equal("time series", NearestMean, rows(300), TimeSeriesSplit(), trials=100),
    unequal("AUC, a lead", [NearestMean] * 2, rows(400, 0.1, (1.15, 0.6)), FOLDS, 0.45, "roc_auc"),
    equal("10 folds, stumps", Stump, rows(300), FOLDS, trials=300),
    equal("2 folds, erratic, AUC", Erratic, rows(600, 0.2), wm.CrossValidation(2), "roc_auc"),
    equal("3 small hold-outs", NearestMean, rows(1000), wm.HoldOut(0.05, n_repeats=3)),
    equal("time series with drift", NearestMean, partial(drifting, n_rows=400), TimeSeriesSplit()),
    equal(
        "30 groups", NearestMean, partial(patients, n_rows=300, n_groups=30), wm.CrossValidation(5)
    ),
    equal("4 groups", NearestMean, partial(patients, n_rows=200, n_groups=4), EACH),
    equal(
        "4 folds, 1-NN, F1, 8% positive",
        NearestNeighbour,
        rows(150, 0.08),
        wm.CrossValidation(4),
        "f1",
    ),
    equal(
        "4 x 5 folds, stumps, MCC", Stump, rows(600, 0.4), wm.CrossValidation(5, n_repeats=4), "mcc"
    ),
    equal("10 folds, erratic", Erratic, rows(4000), FOLDS),
    equal("10 folds, erratic, 1% positive", Erratic, rows(4000, 0.01), FOLDS),
    equal("10 x 10 folds, erratic, AUC", Erratic, rows(3000, 0.1), REPEATED, "roc_auc", 100),
    equal("10 folds, large leaves", LargeLeaves, rows(100), FOLDS),
    equal("10 x 10 folds, large leaves", LargeLeaves, rows(110), REPEATED, trials=100),
    equal(
        "a changing world", LeastSquares, partial(changing, n_rows=600), TimeSeriesSplit(), "mae"
    ),
    equal(
        "10 folds, majority stumps, F1", MajorityStump, rows(600, 0.25, STRONG), FOLDS, "f1", 300
    ),
    unequal(
        "majority stumps, a lead",
        [MajorityStump] * 2,
        rows(600, 0.25, (1.5, 0.6)),
        FOLDS,
        0.8,
        "f1",
    ),
    equal(
        "5 folds, majority stumps, MCC",
        MajorityStump,
        rows(3000, 0.28, STRONG),
        wm.CrossValidation(5),
        "mcc",
    ),
    equal("10 x 10 folds, majority stumps", MajorityStump, rows(400, 0.3), REPEATED, "recall"),
    equal("leave-one-out, majority stumps", MajorityStump, rows(120, 0.25, STRONG), EACH, "f1"),
    # No method is known for their intervals: often no fit on these rows takes the other way.
    equal("10 folds, fickle", Fickle, rows(2000), FOLDS, coverage=0.8),
    equal("5 hold-outs, fickle", Fickle, rows(800, 0.3), HOLD_OUTS, "roc_auc", coverage=0.9),
    # These had no part in setting the allowance for one fit's luck.
    equal("10 folds, shallow trees, F1", ShallowTree, rows(1500, 0.12, STRONG), FOLDS, "f1"),
    equal("5 hold-outs, shallow trees", ShallowTree, rows(500, 0.15), HOLD_OUTS, "recall"),
    equal("20 bootstraps, majority stumps", MajorityStump, rows(900, 0.3), wm.Bootstrap(20), "f1"),
    equal(
        "20 folds, majority stumps", MajorityStump, rows(800, 0.3), wm.CrossValidation(20), "mcc"
    ),
    Family("four equal learners", partial(verdict, lead=0), 80, ON_FOLDS),
    Family("the best of four", partial(verdict, lead=0.5), 40, {"power": at_least(0.7)}),
    Family("tune", tuned, 60),
]
