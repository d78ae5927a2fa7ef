import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import model_selection as sk
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree import DecisionTreeClassifier as Tree

import watermelon as wm
from watermelon import (
    Bootstrap,
    CrossValidation,
    HoldOut,
    LeaveOneOut,
    assess,
    benchmark,
    bias_variance,
    decompose,
    fit_curve,
    train_validation_test_split,
    tune,
)
from watermelon.experiments.point632 import point632_plus

X, y = (part[::5] for part in load_breast_cancer(return_X_y=True))
X = X[:, :4]
PAIR = {"bayes": GaussianNB(), "tree": Tree(max_depth=2)}


@pytest.mark.parametrize("cv", [HoldOut(), CrossValidation(3), LeaveOneOut(), Bootstrap(5)])
def test_groups_stay_on_one_side(cv):
    groups = np.arange(len(y)) % 19
    splits = list(cv.split(X, y, groups))
    assert len(splits) == cv.get_n_splits(X, y, groups)
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_rare_classes_reach_both_sides_or_are_named():
    labels = np.arange(20) < 2
    for train, test in HoldOut(0.2, n_repeats=20, random_state=0).split(labels, labels):
        assert (len(test), labels[train].sum(), labels[test].sum()) == (4, 1, 1)
    with pytest.warns(UserWarning, match="class True"):
        list(CrossValidation(5).split(labels, labels))
    labels = np.arange(20) < 3
    parts = train_validation_test_split(labels, labels, rng=0)[3:]
    assert [(len(part), part.sum()) for part in parts] == [(12, 1), (4, 1), (4, 1)]


def test_the_bootstrap_leaves_out_one_in_e_and_never_nothing():
    assert all(len(test) for _, test in Bootstrap(random_state=0).split([1, 2, 3]))
    sizes = [len(test) for _, test in Bootstrap(random_state=0).split(np.zeros(2000))]
    assert np.mean(sizes) / 2000 == pytest.approx(1 / np.e, abs=0.003)


@pytest.mark.parametrize(("cv", "error"), [(CrossValidation(), 0.5), (LeaveOneOut(), 1)])
def test_exercise_2_2(cv, error):
    labels = np.arange(100) % 2
    result = assess(DummyClassifier(), labels[:, None], labels, cv=cv, metric="error_rate")
    assert result.estimate == error
    assert result.low < error


@pytest.mark.parametrize(
    ("data", "names"),
    [((X, y), ["accuracy", "f1", "roc_auc"]), (load_iris(return_X_y=True), ["roc_auc_ovr"])],
)
def test_scores_are_scikit_learns(data, names):
    cv, learner = CrossValidation(4, n_repeats=2, random_state=0), GaussianNB()
    ours = pickle.loads(pickle.dumps(assess(learner, *data, cv=cv, metric=names)))
    theirs = sk.cross_validate(learner, *data, cv=cv, scoring=names, return_train_score=True)
    assert not hasattr(learner, "classes_")
    for name in names:
        np.testing.assert_allclose(ours[name].scores, theirs[f"test_{name}"])
        np.testing.assert_allclose(ours[name].train_scores, theirs[f"train_{name}"])


@pytest.mark.parametrize("table", [np.array, pd.DataFrame, pl.DataFrame, sparse.coo_matrix])
def test_any_table_with_a_column_of_text_labels(table, tmp_path):
    cv, text, tree = CrossValidation(3, random_state=0), np.array(["a", "b"]), Tree(random_state=0)
    result = benchmark({"t": tree}, {"d": (table(X), text[y, None])}, cv=cv, cache=tmp_path)
    expected = text[sk.cross_val_predict(tree, X, y, cv=cv)]
    np.testing.assert_array_equal(result["t", "d"].predictions, expected)


def test_leave_one_out_pools():
    pooled = sk.cross_val_predict(GaussianNB(), X, y, cv=LeaveOneOut())
    result = assess(GaussianNB(), X, y, cv=LeaveOneOut(), metric="f1")
    assert result.estimate == pytest.approx(wm.f1_score(y, pooled))


def test_point632():
    assert point632_plus(0, 0.2, 0.5) == pytest.approx(0.148218, abs=1e-6)
    assert point632_plus(0.1, 0.9, 0.3) == pytest.approx(0.3)
    result = assess(GaussianNB(), X, y, cv=Bootstrap(10, random_state=0))
    assert result.no_information == pytest.approx(
        np.mean(y[:, None] == GaussianNB().fit(X, y).predict(X))
    )
    assert result.point632 == pytest.approx(0.368 * result.apparent + 0.632 * result.out_of_bag)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_one_seed_gives_one_result(backend):
    alone = assess(Tree(max_features=1), X, y, rng=3)
    with joblib.parallel_config(backend=backend):
        together = assess(Tree(max_features=1), X, y, rng=3, n_jobs=2)
    np.testing.assert_array_equal(alone.predictions, together.predictions)


def test_tuning_is_a_nested_search():
    cv, grid = CrossValidation(3, random_state=0), {"n_neighbors": [1, 5, 15]}
    search = sk.GridSearchCV(KNeighborsClassifier(), grid, cv=cv)
    result = tune(KNeighborsClassifier(), grid, X, y, cv=cv)
    assert result.best_params == search.fit(X, y).best_params_
    assert result.estimate == pytest.approx(sk.cross_val_score(search, X, y, cv=cv).mean())
    assert result.model.n_samples_fit_ == len(y)


def test_a_failed_fit_is_named_and_costs_nothing_else():
    learners = PAIR | {"bad": KNeighborsClassifier(60)}
    with pytest.warns(wm.UndefinedMeasureWarning, match="'bad' on 'half', split 0"):
        result = benchmark(learners, {"all": (X, y), "half": (X[::2], y[::2])}, cv=3, rng=0)
    with pytest.raises(wm.InputError, match="'bad' on 'half'"):
        result.rank()
    assert set(result.rank(learners=list(PAIR)).names) == set(PAIR)
    assert "failed" in repr(result)
    assert len(result.to_frame()) == 18


def test_fit_curves():
    curve = fit_curve(Tree(), X, y, parameter="max_depth", values=[1, None], rng=0)
    assert curve.train[1] == 0 < curve.train[0]
    assert len(curve.plot().lines) == 2
    assert fit_curve(GaussianNB(), X, y, sizes=[10, 1.0], rng=0).values == (10, 91)


def test_the_signed_decomposition():
    for no, yes in [(0, 1), ("b", "a")]:
        result = decompose([[yes], [yes], [yes], [no]], [no], loss="zero_one")
        assert (result.loss, result.bias, result.variance, result.noise) == (0.75, 1, -0.25, 0)
        assert "includes the noise" in repr(result)


@pytest.mark.parametrize("repeated", [False, True])
def test_the_terms_of_the_mean_in_closed_form(repeated):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10_000, 1))
    labels = 2 * x.T + rng.normal(size=(3, len(x)))
    test = {"y_test": labels[1:]} if repeated else {"y_test": labels[1], "truth": lambda x: 2 * x}
    result = bias_variance(
        DummyRegressor(), x, labels[0], x, **test, train_size=10, n_repeats=500, rng=0
    )
    assert (result.bias, result.variance, result.noise) == pytest.approx((4, 0.5, 1), abs=0.1)
    assert result.loss == pytest.approx(result.observed_loss, rel=0.03)


@pytest.mark.parametrize("has_pandas", [True, False])
@pytest.mark.parametrize("values", [[2, None], [1, 1.0], [1, "sqrt"], [1, 2]])
def test_a_curves_table_keeps_each_value_as_it_was_given(values, has_pandas, monkeypatch):
    monkeypatch.setattr("watermelon._base.frames.find_spec", lambda _: has_pandas)
    X, tree = np.random.default_rng(0).normal(size=(20, 3)), DecisionTreeClassifier()
    curve = wm.fit_curve(tree, X, X[:, 0] > 0, parameter="max_features", values=values, cv=2)
    assert repr(curve.to_frame()["max_features"].to_list()) == repr(values)
