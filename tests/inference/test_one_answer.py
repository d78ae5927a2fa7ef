"""The same question gets the same uncorrected p-value from every call."""

import dask.array as da
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import watermelon as wm
from watermelon import distributed


class Column(ClassifierMixin, BaseEstimator):
    """Its scores are a column of X, so that an experiment compares stored outputs."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, self.column]

    def predict(self, X):
        return X[:, self.column] > 0


def pvalues(metric, y, scores):
    a, b = outputs = scores > 0 if metric == "accuracy" else scores
    kind = "predictions" if metric == "accuracy" else "scores"
    table = {"y": y, "a": a, "b": b}
    report = wm.evaluate(table, label="y", metrics=[metric], **{kind: ["a", "b"]})
    one_split = [(np.arange(len(y)), len(y) + np.arange(len(y)))]
    X, learners = np.tile(scores, 2).T, {"a": Column(0), "b": Column(1)}
    experiment = wm.benchmark(learners, {"data": (X, np.tile(y, 2))}, cv=one_split, metric=metric)
    lazy = [da.from_array(column, chunks=len(y) // 3) for column in (y, *outputs)]
    same = {"sample_weight": np.full(len(y), 0.1), "cluster": np.arange(len(y))}
    return {
        "compare": wm.compare(metric, y, a, b).pvalue,
        "equal weights": wm.compare(metric, y, a, b, **same).pvalue,
        "dict of models": wm.confidence_interval(metric, y, {0: a, 1: b}).compare(0, 1).pvalue,
        "evaluate": report.compare("a", "b").uncorrected_pvalue,
        "benchmark": experiment.compare("a", "b").pvalue,
        "Dask": distributed.compare(metric, *lazy).pvalue,
    }


@pytest.mark.parametrize("n", [60, 400, 20_000])
@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_every_call_gives_one_pvalue(metric, n):
    rng, y = np.random.default_rng(n), np.arange(n) % 5 < 2
    scores = np.c_[[1 + 8 / n**0.5, 1]] * (y - 0.5) + rng.normal(size=(2, n))
    found = pvalues(metric, y, scores)
    expected = found["compare"]
    assert 0 < expected < 0.2
    if metric == "accuracy":
        a, b = scores > 0
        found["McNemar"] = wm.mcnemar_test(y, a, b).pvalue
        found["Cochran"] = wm.cochran_q_test(y, a, b).pvalue
        found["error rate"] = wm.compare("error_rate", y, a, b).pvalue
        found["mean of hits"] = wm.compare("mean", None, a == y, b == y).pvalue
    else:
        # The published test needs 100 rows of each class. A long curve is cut at 2,000 thresholds.
        published = wm.delong_test(y, *scores).pvalue
        assert published == wm.compare(metric, y, *scores, method="delong").pvalue
        if n == 60:
            assert published < expected
        else:
            assert published == pytest.approx(expected, rel=1e-6 if n == 400 else 1e-3)
    assert found == pytest.approx(dict.fromkeys(found, expected), rel=1e-6, abs=0)


def test_other_proportions_get_mcnemars_pvalue():
    rows, classes = np.arange(1000), np.arange(1000) % 300
    y, a, b = rows >= 0, (rows < 260) | (rows >= 300), rows >= 260
    as_classes = classes, *(np.where(right, classes, classes + 1) for right in (a, b))
    expected = pytest.approx(wm.mcnemar_test(y, a, b).pvalue, rel=1e-6, abs=0)
    assert wm.compare("error_rate", *as_classes).pvalue == expected
    assert wm.compare("recall", np.r_[y, ~y], np.r_[a, a], np.r_[b, y]).pvalue == expected


@pytest.mark.parametrize(("only_a", "only_b"), [(4, 0), (5, 0), (3, 3), (11, 3), (3, 10)])
def test_the_interval_agrees_with_the_pvalue(only_a, only_b):
    rows = np.arange(200)
    a, b = (rows < only_a) | (rows >= only_a + only_b), rows >= only_a
    result = wm.compare("accuracy", rows >= 0, a, b)
    assert result.significant == (result.low > 0 or result.high < 0)


@pytest.mark.parametrize("metric", ["f1_macro", "mcc", "kappa"])
@pytest.mark.parametrize("spelled", [lambda c: 2.0 * c - 1, lambda c: np.float32(c + 1), np.int8])
def test_the_type_of_the_labels_changes_nothing(metric, spelled):
    classes = np.random.default_rng(0).integers(3, size=(3, 100))
    ours, usual = wm.compare(metric, *spelled(classes)), wm.compare(metric, *classes)
    assert (ours.low, ours.pvalue) == pytest.approx((usual.low, usual.pvalue))


def test_the_order_of_the_models_changes_only_the_sign():
    rng = np.random.default_rng(0)
    for a, b in rng.integers(3, size=(100, 2, 8)) / 2:
        forth, back = wm.compare("mean", None, a, b.round()), wm.compare("mean", None, b.round(), a)
        assert (forth.pvalue, forth.low) == pytest.approx((back.pvalue, -back.high))


def test_a_model_that_never_predicts_a_common_class_is_beaten_in_macro_precision():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 5000, p=[0.5, 0.45, 0.05])
    good = np.where(rng.random(5000) < 0.97, y, (y + 1) % 3)
    with pytest.warns(UserWarning, match="precision"):
        result = wm.compare("precision_macro", y, good, good % 2)
    assert result.significant
    assert result.low > result.estimate - 0.1


def test_the_interval_allows_any_precision_of_a_class_that_is_never_predicted():
    y = np.arange(3000) % 3
    with pytest.warns(UserWarning, match="precision"):
        result = wm.confidence_interval("precision_macro", y, y % 2)
    assert result.high == pytest.approx(result.estimate + 1 / 3, abs=0.02)


def test_at_chosen_thresholds_the_interval_agrees_with_the_p_value():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = rng.random(500) < 0.2
        table = {"y": y, "a": 1.5 * y + rng.normal(size=500), "b": y + rng.normal(size=500)}
        gap = wm.evaluate(table, label="y", scores=["a", "b"], costs=(5, 1), rng=0).compare(
            "a", "b"
        )
        assert (gap.uncorrected_pvalue <= 0.05) == (not gap.low <= 0 <= gap.high)


def nearly_alike(seed, n, noise):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.3
    return y, *(1.5 * y + rng.normal(size=n) + noise * rng.normal(size=(2, n)))


@pytest.mark.parametrize("sampling", ["plain", "weighted", "clustered"])
def test_nearly_the_same_rankings_get_delongs_error(sampling):
    y, a, b = nearly_alike(0, 30_000, 1e-4)
    rng = np.random.default_rng(1)
    options = {
        "plain": {},
        "weighted": {"sample_weight": rng.integers(0, 4, len(y))},
        "clustered": {"cluster": rng.integers(0, 5000, len(y))},
    }[sampling]
    found, published = wm.compare("roc_auc", y, a, b, **options), wm.delong_test(y, a, b, **options)
    assert found.standard_error == pytest.approx(published.standard_error, rel=1e-3)


def test_a_tiny_sure_lead_is_found_by_every_call():
    y, a, b = nearly_alike(2, 30_000, 1e-4)
    found = pvalues("roc_auc", y, np.array([a + 5e-5 * y, b]))
    published = wm.delong_test(y, a + 5e-5 * y, b).pvalue
    assert published < 1e-6
    assert found == pytest.approx(dict.fromkeys(found, published), rel=1e-4, abs=0)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "roc_auc_ovo"])
def test_nearly_the_same_weighted_rankings_on_dask(metric):
    y, a, b = nearly_alike(3, 30_000, 1e-4)
    columns = y, *(np.c_[-own, own] if "ovo" in metric else own for own in (a, b))
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    *lazy, lazy_weights = (da.from_array(own, chunks=7000) for own in (*columns, weights))
    expected = wm.compare(metric, *columns, sample_weight=weights).standard_error
    found = distributed.compare(metric, *lazy, sample_weight=lazy_weights).standard_error
    assert found == pytest.approx(expected, rel=1e-6)


def test_nearly_the_same_precisions_get_the_error_of_the_rows_slopes():
    y, *scores = nearly_alike(4, 4000, 3e-4)
    slopes = []
    for row in range(len(y)):
        weights = 1 + 1e-3 * (np.arange(len(y)) == row)
        a, b = (wm.average_precision_score(y, own, sample_weight=weights) for own in scores)
        slopes.append((a - b) / 1e-3)
    found = wm.compare("average_precision", y, *scores).standard_error
    assert found == pytest.approx(np.std(slopes) * len(y) ** 0.5, rel=2e-3)


@pytest.mark.parametrize("metric", ["roc_auc_ovr", "roc_auc_ovo"])
def test_nearly_the_same_tables_of_two_classes_get_delongs_error(metric):
    y, a, b = nearly_alike(5, 30_000, 1e-4)
    found = wm.compare(metric, y, np.c_[-a, a], np.c_[-b, b]).standard_error
    assert found == pytest.approx(wm.delong_test(y, a, b).standard_error, rel=1e-3)


@pytest.mark.parametrize("metric", ["average_precision", "ks", "precision@recall=0.5"])
def test_a_few_swapped_rows_are_no_evidence(metric):
    results = [wm.compare(metric, *nearly_alike(seed, 5000, 1e-3)) for seed in range(150)]
    assert sum(result.significant for result in results) <= 7


def test_one_heavy_row_across_the_threshold_is_no_evidence():
    def differ(seed):
        rng = np.random.default_rng(seed)
        y, weights = rng.random(3000) < 0.1, rng.lognormal(0, 0.7, 3000)
        scores = 1.8 * y + rng.normal(size=3000) + 0.01 * rng.normal(size=(2, 3000))
        return wm.compare("ks", y, *scores, sample_weight=weights).significant

    assert sum(map(differ, range(150))) <= 7


def test_two_rows_across_the_break_even_point_are_no_evidence():
    y, a = np.arange(1000) >= 500, np.arange(1000.0)
    y[:100], y[-100:] = True, False
    b = a.copy()
    b[498:502] = b[498:502][::-1]
    result = wm.compare("break_even_point", y, a, b)
    assert result.estimate == pytest.approx(2 / 500)
    assert not result.significant


def test_scores_that_change_after_the_call_are_not_read():
    y, a, b = nearly_alike(3, 30_000, 1e-4)
    kept, spoilt = (wm.confidence_interval("roc_auc", y, {0: a, 1: own}) for own in (b.copy(), b))
    b[:] = b[::-1]
    right, cautious = kept.compare(0, 1), spoilt.compare(0, 1)
    assert cautious.estimate == right.estimate
    assert 1 < cautious.standard_error / right.standard_error < 5
