"""Our own cost around fits, with a learner so quick that it shows."""

import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB

from watermelon import Bootstrap, CrossValidation, assess, bias_variance

X, y = load_breast_cancer(return_X_y=True)


def near(ours, theirs):
    assert ours == pytest.approx(theirs, abs=0.01)


def test_cross_validation(race):
    cv = CrossValidation(n_repeats=10, random_state=0)
    names = ["accuracy", "precision", "recall", "f1", "roc_auc"]

    def ours():
        return list(assess(GaussianNB(), X, y, cv=cv, metric=names).scores.values())

    def theirs():
        found = cross_validate(GaussianNB(), X, y, cv=cv, scoring=names, return_train_score=True)
        return [found[f"test_{name}"] for name in names]

    race("10x10 folds, five measures", ours, theirs, against="scikit-learn", target=8, rounds=5)


def test_point632_plus(race):
    peer = pytest.importorskip("mlxtend.evaluate").bootstrap_point632_score
    race(
        ".632+, 200 resamples",
        lambda: assess(GaussianNB(), X, y, cv=Bootstrap(random_state=0)).point632_plus,
        lambda: peer(GaussianNB(), X, y, n_splits=20, method=".632+", random_seed=0).mean(),
        against="mlxtend, from 20 resamples",
        target=30,
        agree=near,
        scale=10,
        rounds=1,
    )


def test_bias_variance(race):
    train, labels, test, answers = X[::2], y[::2], X[1::2], y[1::2]

    def bare():
        sets = np.random.default_rng(0).integers(len(train), size=(200, len(train)))
        return np.mean(
            [GaussianNB().fit(train[s], labels[s]).predict(test) != answers for s in sets]
        )

    def ours():
        return bias_variance(GaussianNB(), train, labels, test, answers, rng=0).loss

    race("bias_variance, 200 fits", ours, bare, against="the bare fits", target=1 / 1.2)


def test_two_jobs(race):
    def run(n_jobs):
        learner = GradientBoostingClassifier(n_estimators=50)
        return assess(learner, X, y, n_jobs=n_jobs, rng=0).scores

    race("n_jobs=2", lambda: run(2), lambda: run(1), against="n_jobs=1", target=1.7, rounds=3)


def test_memory_of_point632_plus(note):
    def peak(n_rows):
        rows = np.arange(n_rows) % len(y)
        table, labels = X[rows], y[rows]
        tracemalloc.start()
        assess(GaussianNB(), table, labels, cv=Bootstrap(random_state=0))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return f"{most / 1e6:.0f} MB on {n_rows:,} rows"

    note(f".632+, 200 resamples, peak memory: {peak(2_000)}, {peak(20_000)}")
