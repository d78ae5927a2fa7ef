"""Intervals, tests and verdicts on splits. Their levels are in `benchmarks/simulations`."""

import gc
import pickle
import warnings
import weakref
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import watermelon as wm
from simulations.experiments import Erratic, MajorityStump, NearestMean, classes
from watermelon.experiments.fitting.splits import folds_per_repeat

X, y = classes(np.random.default_rng(0), 120, shifts=(1.2, 0.2, 0.2))
NUMBERED = np.column_stack([X, np.arange(len(y))])
TRIO = {name: NearestMean(place) for place, name in enumerate("abc")}
FITS = []


class Recorded(NearestMean):
    """Leaves its training rows, test rows and hits in `FITS`."""

    def fit(self, X, y):
        self.train = X[:, -1].astype(int)
        super().fit(X, y)

    def predict(self, X):
        said, test = super().predict(X), X[:, -1].astype(int)
        FITS.append(
            (set(self.train), set(test), dict(zip(test, 1.0 * (said == y[test]), strict=True)))
        )
        return said


def run(learners=TRIO, data=(X, y), **options):
    FITS.clear()
    return wm.benchmark(
        learners, {"d": data}, **{"cv": 3, "metric": "accuracy", "rng": 0} | options
    )


def test_the_test_is_the_conservative_z_with_one_fits_luck_on_one_side():
    result = run({"a": Recorded(0), "b": Recorded(1)}, (NUMBERED, y), cv=10)
    test, (of_a, of_b) = result.compare("a", "b"), (FITS[10:25], FITS[35:])
    trains = [train for train, _, _ in of_a]
    sixths = {frozenset(p & q) for p, q in combinations(trains, 2) if p & q}
    assert len(sixths) == 6
    assert sum(map(len, sixths)) == len(set().union(*sixths)) == 120

    def lead(half):
        """Of the first learner, in three-fold cross-validation on three sixths."""
        places = [(trains.index(set().union(*half) - fold), fold) for fold in half]
        return np.mean(
            [np.mean([of_a[i][2][r] - of_b[i][2][r] for r in fold]) for i, fold in places]
        )

    gaps = [lead(half) - lead(sixths - {*half}) for half in combinations(sixths, 3)]
    error = np.sqrt(np.square(gaps).sum() / (2 * len(gaps)))
    assert test.estimate == pytest.approx(result["a", "d"].estimate - result["b", "d"].estimate)
    leads = [
        np.mean([np.mean([a[2][r] - b[2][r] for r in own]) for own in sixths if own <= a[1]])
        for a, b in zip(of_a, of_b, strict=True)
    ]
    wider = np.sqrt(min(3 * np.var(leads, ddof=1), 2 * (test.estimate - np.mean(leads)) ** 2))
    assert np.mean(leads) > test.estimate > wider > error  # so only the upper bound moves
    assert test.pvalue == pytest.approx(2 * stats.norm.sf(test.estimate / error))
    assert test.low == pytest.approx(test.estimate - stats.norm.isf(0.025) * error)
    assert test.high == pytest.approx(test.estimate + stats.norm.isf(0.025) * wider)
    assert result.compare("b", "a").low == -test.high
    assert result.compare("b", "a").pvalue == test.pvalue
    assert "95% interval" in repr(result["a", "d"])
    assert len(FITS) == 50  # the run made them all


def test_equal_learners_that_make_all_or_nothing_choices_seldom_differ():
    def differ(seed):
        data = classes(np.random.default_rng(seed), 600, 0.25, (0.8, 0.8))
        stumps = {place: MajorityStump(place) for place in range(2)}
        return run(stumps, data, cv=10, metric="f1", rng=seed).compare(0, 1).significant

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert sum(map(differ, range(80))) <= 6


def test_without_intervals_only_the_splits_are_fitted():
    result = run({"a": Recorded(0), "b": Recorded(1)}, (NUMBERED, y), confidence_level=None)
    assert len(FITS) == 6
    assert np.isnan(result["a", "d"].low)
    assert repr(result["a", "d"]) == f"accuracy {result['a', 'd'].estimate:.4g} (splits: 3)"
    with pytest.raises(wm.InputError, match="only along with intervals"):
        result.compare("a", "b")


def test_a_scorer_gets_the_test_of_its_measure():
    def scorer(model, X, y):
        return np.mean(model.predict(X) == y)

    result = run(metric=["accuracy", scorer])
    assert result.compare("b", "c", metric="scorer").pvalue == pytest.approx(
        result.compare("b", "c").pvalue
    )


def test_rows_of_no_split_are_never_used():
    run({"a": Recorded(0)}, (NUMBERED, y), cv=list(TimeSeriesSplit(3).split(X[:80])))
    assert set().union(*(train | test for train, test, _ in FITS)) == set(range(80))


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize("cv", [12, wm.LeaveOneOut(), wm.Bootstrap(3), TimeSeriesSplit(11)])
def test_the_halves_keep_groups_apart(cv):
    groups = np.arange(len(y)) // 10
    cell = run({"a": Recorded(0)}, (NUMBERED, y, groups), cv=cv)["a", "d"]
    assert cell.low < cell.estimate <= cell.high
    for train, test, _ in FITS:
        assert train == test or not set(groups[list(train)]) & set(groups[list(test)])


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
@pytest.mark.parametrize("share", [0.05, 0.24, 0.26])
def test_one_hold_out_is_the_question_that_compare_answers(metric, share):
    X, y = classes(np.random.default_rng(0), 3000, share, (1.5, 0.1))
    result = run({"a": TRIO["a"], "b": TRIO["b"]}, (X, y), cv=wm.HoldOut(), metric=metric)
    a, b = result["a", "d"], result["b", "d"]
    truth = y[a.test_rows[0]]
    expected = wm.compare(metric, truth, *a.outputs, *b.outputs, rng=0)
    assert result.compare("a", "b").pvalue == expected.pvalue < 0.002
    assert a.low == pytest.approx(wm.confidence_interval(metric, truth, *a.outputs, rng=0).low)


def test_leave_one_out_ranks_rows_only_within_groups():
    each, ridge = wm.LeaveOneOut(), RidgeClassifier()
    for call in (
        lambda: wm.assess(ridge, X, y, cv=each, metric="roc_auc"),
        lambda: wm.tune(ridge, {"alpha": [1, 100]}, X, y, cv=each, outer_cv=3, metric="roc_auc"),
        lambda: run(cv=each, metric="average_precision"),
    ):
        with pytest.raises(wm.InputError, match="leave-one-out cannot estimate"):
            call()
    result = wm.assess(ridge, X, y, cv=each, metric="roc_auc", groups=np.arange(len(y)) % 4)
    assert folds_per_repeat(list(result.test_rows), len(y)) == 4
    assert result.estimate == result.scores.mean()


def test_the_verdict_names_a_winner_only_when_the_data_show_one():
    result = run()
    assert (result.best, result.contenders) == ("a", ("a",))
    assert run(metric="error_rate").best == "a"
    equals = result.select(learners=["b", "c"])
    assert (equals.best, set(equals.contenders)) == (None, {"b", "c"})
    sets = {seed: classes(np.random.default_rng(seed), 60, shifts=(2, 0, 0)) for seed in range(8)}
    assert wm.benchmark(TRIO, sets, cv=2, metric="accuracy", rng=0).best == "a"


def test_an_unknown_direction_crowns_nobody():
    result = run(metric=lambda y, said: np.mean(y == said))
    assert (result.best, result.contenders) == (None, ("a", "b", "c"))
    assert result.select().best is None
    assert result.select(higher_is_better=True).best == "a"


@pytest.mark.parametrize("cv", [wm.HoldOut(), 3])
def test_a_benchmark_of_a_lambda_is_pickled_with_its_test(cv):
    result = run(cv=cv, metric=lambda y, said: np.mean(y == said))
    restored = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    assert repr(restored.compare("a", "b")) == repr(result.compare("a", "b"))


def test_a_result_holds_neither_the_data_nor_the_learner():
    table, options = X.copy(), {"cv": 3, "metric": "accuracy", "rng": 0}
    alive, result = weakref.ref(table), run(data=(table, y))
    for own in (result, wm.assess(TRIO["a"], table, y, **options)):
        assert X[0].tobytes() not in (pickled := pickle.dumps(own))
        assert b"NearestMean" not in pickled
    del table
    gc.collect()
    assert alive() is None
    assert result.best == "a"


def test_the_halves_are_cached(tmp_path):
    first, again = (
        run({"a": Recorded(0)}, (NUMBERED, y), cv=2, cache=tmp_path)["a", "d"].low for _ in range(2)
    )
    assert (again, len(FITS)) == (first, 1)  # the cache's probe


def test_without_halves_the_corrected_t_test_stands_in():
    class Hungry(NearestMean):
        def fit(self, X, y):
            if len(np.unique(X, axis=0)) < 70:
                raise ValueError("too few rows")
            super().fit(X, y)

    result = run({"a": TRIO["a"], "b": Hungry(1)})
    scores = [result[name, "d"].scores for name in "ab"]
    expected = wm.corrected_t_test(*scores, n_train=80, n_test=40).pvalue
    with pytest.warns(UserWarning, match="too few rows") as caught:
        pvalue, _ = result.compare("a", "b").pvalue, result["b", "d"].low
    assert (pvalue, result.failures) == (pytest.approx(expected), ())
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "f1_weighted", "neg_log_loss"])
@pytest.mark.parametrize(
    "learner", [DecisionTreeClassifier(min_samples_leaf=25), KNeighborsClassifier(50)]
)
def test_a_learner_that_a_third_is_too_small_for_gets_each_row_thrice(learner, metric, monkeypatch):
    sizes, fit = [], type(learner).fit
    monkeypatch.setattr(type(learner), "fit", lambda *a: sizes.append(len(a[2])) or fit(*a))
    cell = run({"a": learner}, metric=metric)["a", "d"]
    assert sizes[4::2] == [3 * size for size in sizes[3::2]]
    assert (len(sizes), cell.low < cell.estimate < cell.high) == (33, True)


def test_a_measures_interval_does_not_depend_on_the_other_measures():
    data, ridge = classes(np.random.default_rng(0), 300, 0.06), {"a": RidgeClassifier(300)}
    alone, both = (run(ridge, data, metric=m) for m in ("roc_auc", ["roc_auc", "accuracy"]))
    assert alone["a", "d"].low == both["a", "d"].low


def test_repeats_of_the_same_rows_are_no_new_evidence():
    class Late(NearestMean):
        def predict(self, X):
            return X[:, 0] > 0 if self.is_early else super().predict(X)

        def learn(self, X, y):
            self.is_early = len(y) < 60
            super().learn(X, y)

    result = run({"b": Late(1), "c": Late(2)}, cv=wm.CrossValidation(5, n_repeats=6))
    test, leads = result.compare("b", "c"), result["b", "d"].scores - result["c", "d"].scores
    assert test.estimate / test.statistic == pytest.approx(np.sqrt(2 * leads.var(ddof=1) / 5))


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_wild_fits_on_a_third_do_not_drown_a_difference(metric):
    X = (rng := np.random.default_rng(0)).normal(size=(120, 38))
    data = X, X.sum(1) + rng.normal(size=120)
    result = run({"a": LinearRegression(), "b": Ridge(300)}, data, cv=10, metric=metric)
    cell = result["a", "d"]
    assert result.best == "a"
    assert cell.high - cell.low < 10 * cell.scores.std()


def test_the_halves_of_a_time_series_are_made_of_periods():
    result = run({"a": Recorded(0), "b": Recorded(1)}, (NUMBERED, y), cv=TimeSeriesSplit(3))
    periods = np.arange(120).reshape(6, 20)
    assert [fit[0] for fit in FITS[3:18]] == [{*a, *b} for a, b in combinations(periods, 2)]
    assert result.compare("a", "b").df == (5,)


@pytest.mark.parametrize("n_groups", [4, 5])
def test_fewer_groups_than_sixths_still_have_halves(n_groups):
    result = run(data=(X, y, np.arange(len(y)) % n_groups), cv=wm.LeaveOneOut())
    assert result.compare("a", "b").method == "adjusted conservative Z test"


def test_an_erratic_learners_noise_is_averaged_over_all_its_folds():
    data = classes(np.random.default_rng(0), 40_000)
    result = run({"a": NearestMean(0), "b": Erratic(0)}, data, cv=10)
    test, leads = result.compare("a", "b"), result["a", "d"].scores - result["b", "d"].scores
    assert test.estimate / test.statistic == pytest.approx(np.sqrt(2 * leads.var(ddof=1) / 10))


def test_a_learner_does_not_differ_from_itself():
    test = run({"a": NearestMean(0), "b": NearestMean(0)}).compare("a", "b")
    assert (test.estimate, test.pvalue) == (0, 1)


def test_a_result_has_no_truth_value():
    for test in (run().compare("a", "b"), wm.t_test([1, 2, 4], 0)):
        with pytest.raises(TypeError, match="significant"):
            bool(test)


def test_results_as_tables_and_flat_dicts():
    result = run({"a": TRIO["a"], "<b>": TRIO["b"]}, metric=["accuracy", "f1"])
    cell, flat = result["a", "d", "f1"], result.to_dict()
    assert (flat["a/d/f1/estimate"], flat["a/d/f1/low"], len(flat)) == (cell.estimate, cell.low, 13)
    assert cell.to_dict()["high"] == cell.high
    assert "<td>&lt;b&gt;</td><td>d</td><td>f1</td>" in result._repr_html_()
    assert f"<td>{cell.low:.4g}</td>" in result._repr_html_()
