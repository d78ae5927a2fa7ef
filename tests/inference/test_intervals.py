import pickle
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import watermelon as wm
from watermelon.inference.intervals import Outputs
from watermelon.inference.intervals.calls import compare, confidence_interval, delong_test
from watermelon.measures.registry import MEASURES

HARD = [1, 1, 1, 0, 0, 0], [3, 5, 6, 1, 3, 4], [2, 3, 6, 1, 4, 5]


def scored(n, seed=0):
    rng = np.random.default_rng(seed)
    y, shared = rng.random(n) < 0.3, rng.normal(size=n)
    return y, *(shift * y + shared + rng.normal(size=n) / 2 for shift in (1.3, 1.1))


def ends(result):
    return result.low, result.high


def test_delong_by_hand():
    y, a, b = HARD
    interval, test = (
        confidence_interval("roc_auc", y, a, method="delong_logit"),
        delong_test(y, a, b),
    )
    assert (interval.estimate, interval.standard_error**2) == pytest.approx((5 / 6, 1 / 27))
    assert confidence_interval("roc_auc", y, a).standard_error ** 2 == pytest.approx(1 / 27)
    assert (test.statistic, test.pvalue) == pytest.approx((1.118034, 0.263552), abs=1e-6)
    assert test == compare("roc_auc", y, a, b, method="delong")
    assert "do not show that a and b differ in roc_auc" in test.conclusion
    margin = stats.norm.ppf(0.975) * 27**-0.5 / (5 / 36)
    assert ends(interval) == pytest.approx(stats.logistic.cdf([-margin, margin], -np.log(5)))
    loss = confidence_interval("rank_loss", y, a, method="delong_logit")
    assert ends(loss) == pytest.approx((1 - interval.high, 1 - interval.low))


def test_asah_as_in_proc(reference):
    data = reference("proc_asah.csv")
    y, wfns, s100b = data["outcome"], *np.array([data["wfns"], data["s100b"]], float)
    interval = partial(confidence_interval, "roc_auc", y, method="delong", pos_label="Poor")
    assert interval(wfns).estimate == pytest.approx(0.823678861788618, rel=1e-12)
    assert interval(wfns).standard_error ** 2 == pytest.approx(0.00146991470882363, rel=1e-12)
    assert ends(interval(s100b)) == pytest.approx((0.6301, 0.8326), abs=5e-5)
    test = delong_test(y, wfns, s100b, pos_label="Poor")
    assert test.statistic == pytest.approx(2.20898359144091, rel=1e-12)
    assert test.pvalue == pytest.approx(0.0271757822291882, rel=1e-11)


def test_delong_sums_by_cluster():
    y, a, b = scored(300)
    plain, ids = delong_test(y, a, b), np.arange(300)
    copies = delong_test(*(np.tile(x, 4) for x in (y, a, b)), cluster=np.tile(ids, 4))
    assert copies.statistic == pytest.approx(plain.statistic)
    assert delong_test(y, a, b, sample_weight=np.full(300, 1e90)).statistic == pytest.approx(
        plain.statistic
    )
    kept = ids % 3 > 0
    assert delong_test(y, a, b, sample_weight=kept).statistic == pytest.approx(
        delong_test(y[kept], a[kept], b[kept]).statistic
    )


def test_a_callable_that_fails_on_every_resample_is_reported():
    def of_different_rows(y, scores):
        if len(set(scores)) < len(scores):
            raise ValueError("a row is repeated")
        return 1.0

    with pytest.warns(wm.UndefinedMeasureWarning, match="50 of 50 resamples"):
        found = confidence_interval(of_different_rows, range(40), range(40), n_resamples=50, rng=0)
    assert found.conclusion.startswith("Nothing can be concluded")


def test_weighted_delong_agrees_with_the_bootstrap():
    y, a, _ = scored(3000)
    rng = np.random.default_rng(0)
    options = {"sample_weight": rng.exponential(size=3000), "cluster": np.argsort(a) // 5}
    delong = confidence_interval("roc_auc", y, a, method="delong", **options)
    bootstrap = confidence_interval("roc_auc", y, a, method="bca", rng=0, **options)
    assert delong.standard_error == pytest.approx(bootstrap.standard_error, rel=0.06)


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize(
    ("metric", "hits", "size"),
    [
        *[("accuracy", 17, 22), ("error_rate", 5, 22), ("f1_micro", 17, 22), ("recall", 7, 10)],
        *[("fnr", 3, 10), ("precision", 7, 9), ("specificity", 10, 12), ("fpr", 2, 12)],
        ("npv", 10, 13),
    ],
)
def test_proportions_match_scipy(metric, hits, size, method):
    y, predicted = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [7, 3, 2, 10], axis=1)
    found = confidence_interval(metric, y, predicted, method=method, confidence_level=0.9)
    assert ends(found) == pytest.approx(stats.binomtest(hits, size).proportion_ci(0.9, method))
    many = confidence_interval(metric, y.repeat(20), predicted.repeat(20))
    expected = stats.binomtest(20 * hits, 20 * size).proportion_ci(method="wilson")
    assert (many.method, ends(many)) == ("wilson", pytest.approx(expected))


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_bootstrap_matches_scipy_on_skewed_losses(method):
    errors = np.random.default_rng(0).exponential(size=400)
    found = confidence_interval("mae", 0 * errors, errors, method=method, n_resamples=40_000, rng=0)
    expected = stats.bootstrap((errors,), np.mean, method=method, n_resamples=40_000, rng=0)
    assert ends(found) == pytest.approx(expected.confidence_interval, abs=0.08 * errors.std() / 20)


def test_drawing_cells_agrees_with_resampling_rows():
    y, a, b = scored(20_000)
    call = partial(compare, "f1", y, a > 2, b > 2, method="bca", n_resamples=10_000, rng=0)
    cells, rows = call(), call(sample_weight=np.full(20_000, 2))
    assert ends(cells) == pytest.approx(ends(rows), abs=0.15 * rows.standard_error)


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_the_pvalue_is_where_the_interval_reaches_zero(method):
    y, a, b = scored(300)
    call = partial(compare, "average_precision", y, a, b, method=method, n_resamples=20_000, rng=1)
    result = call(confidence_level=1 - call().pvalue)
    assert min(map(abs, ends(result))) < 0.01 * result.standard_error


def test_a_callable_sees_the_same_resamples():
    y, a, _ = scored(80)
    rng = np.random.default_rng(0)
    options = {"sample_weight": rng.random(80), "cluster": rng.integers(40, size=80), "rng": 3}
    options["stratify"] = True
    call = partial(confidence_interval, y_true=y, y_score=a, n_resamples=60, method="bca")

    def unknown(y, s, sample_weight=None):
        return sk.average_precision_score(y, s, sample_weight=sample_weight)

    fast, slow = call("average_precision", **options), call(unknown, **options)
    assert ends(slow) == pytest.approx(ends(fast))


def test_the_accuracy_of_multilabel_rows_is_a_proportion():
    y, predicted = np.random.default_rng(0).random((2, 60, 2)) < 0.5
    right = (y == predicted).all(1)
    expected = confidence_interval("accuracy", np.ones(60, bool), right)
    assert confidence_interval("accuracy", y, predicted) == expected
    assert compare("accuracy", y, y, predicted, n_resamples=64, rng=0).significant


def test_multilabel_and_several_outputs():
    rng = np.random.default_rng(0)
    y = rng.random((60, 3)) < 0.5
    scores = y + rng.normal(size=y.shape)
    for metric, output in [("f1_macro", scores > 0.5), ("roc_auc", scores), ("mse", scores)]:
        found = confidence_interval(metric, y, output, n_resamples=100, rng=0)
        assert found.low < MEASURES[metric](y, output) < found.high


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *(("accuracy", {"method": m}) for m in (None, "exact", "bca", "percentile")),
        *(("roc_auc", {"method": m}) for m in (None, "delong", "bca")),
        *((m, {}) for m in ("f1", "mcc", "average_precision", "f1_macro", "roc_auc")),
        *((m, {"sample_weight": np.arange(1, 9) / 7}) for m in ("accuracy", "roc_auc", "kappa")),
        ("recall", {"cluster": [0, 0, 1, 1, 2, 2, 3, 3]}),
        (lambda y, predicted: (y == predicted).mean(), {}),
    ],
)
def test_a_perfect_result_still_has_doubt(metric, options):
    found = confidence_interval(metric, [0, 1] * 4, [0, 1] * 4, rng=0, **options)
    assert -1 < found.low < 0.75
    assert found.high == pytest.approx(1)


def test_eight_of_eight_has_the_exact_interval_even_when_resampled():
    for method in ("exact", "bca"):
        found = confidence_interval("accuracy", [1] * 8, [1] * 8, method=method)
        assert ends(found) == pytest.approx((0.631, 1), abs=5e-4)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "f1", "accuracy", "mse"])
def test_identical_models_give_p_of_one(metric):
    y, a, _ = scored(50)
    result = compare(metric, y, a > 0, a > 0, sample_weight=np.arange(50) / 7)
    assert (result.estimate, result.pvalue) == (0, 1)
    assert result.low == -result.high < 0


@pytest.mark.parametrize("n", [30, 100, 1000])
def test_a_plain_difference_is_found_however_skewed(n):
    y = np.ones(n, bool)
    found = compare("accuracy", y, np.arange(n) > 0, ~y, rng=0)
    assert found.pvalue < 0.005
    assert found.low > 0.5


def test_four_differences_of_one_sign_are_judged_as_by_students_test():
    zeros = np.zeros(4)
    for errors in np.array([[1, 2, 3, 8], [1, 2, 4, 6], [3, 4, 5, 6]]):
        expected = stats.ttest_1samp(errors, 0).pvalue
        found = compare("mae", zeros, errors, zeros, rng=0)
        assert found.significant == (expected < 0.05)


def test_a_difference_that_never_varies():
    y = np.arange(8) % 2
    assert compare("accuracy", y, y, 1 - y).pvalue == pytest.approx(
        wm.mcnemar_test(y, y, 1 - y, method="midp").pvalue
    )
    assert not delong_test([0, 1], [0, 1], [1, 0]).significant
    assert compare("mae", y, y + 0.1, y + 0.3).pvalue == pytest.approx(2**-8)


def test_undefined_resamples_are_counted():
    y, scores = np.arange(40) == 7, np.arange(40.0)
    with pytest.warns(wm.UndefinedMeasureWarning, match="stratify=True"):
        found = confidence_interval("average_precision", y, scores, method="bca", rng=0)
    assert found.n_undefined == pytest.approx(2000 * (39 / 40) ** 40, rel=0.1)
    assert f"of which {found.n_undefined} undefined, seed 0" in found.conclusion
    stratified = confidence_interval("average_precision", y, scores, method="bca", stratify=True)
    assert stratified.n_undefined == 0
    for metric in ("roc_auc", "average_precision", "f1", "recall"):
        with pytest.warns(wm.UndefinedMeasureWarning):
            assert np.isnan(ends(confidence_interval(metric, [0, 0, 0], [0, 0, 0]))).all()


@pytest.mark.kernel
def test_the_named_seed_repeats_a_result_at_any_thread_count(monkeypatch):
    y, a, _ = scored(20_000)
    names = np.arange(20_000) % 7000
    call = partial(confidence_interval, "average_precision", y, a, method="bca", n_resamples=300)
    first = call(cluster=names)
    monkeypatch.setenv("WATERMELON_NUM_THREADS", "3")
    assert call(cluster=[f"c{-name}" for name in names], rng=first.seed) == first
    assert ends(call(cluster=names, rng=first.seed + 1)) != ends(first)


@pytest.mark.parametrize("method", [None, "bca"])
def test_several_models_and_metrics_give_what_each_gives_alone(method):
    y, a, b = scored(500)
    labels = np.where(y, "fraud", "ok")
    flagged = np.where([a >= 0.5, b > 1], "fraud", "ok")
    models = {"A": Outputs(a, flagged[0]), "B": Outputs(b, flagged[1])}
    metrics = ["roc_auc", "average_precision", "recall", partial(wm.fbeta_score, beta=2)]
    options = {"method": method, "rng": 5}
    found = pickle.loads(
        pickle.dumps(confidence_interval(metrics, labels, models, pos_label="fraud", **options))
    )
    assert found["B", "roc_auc"] == confidence_interval("roc_auc", y, b, **options)
    assert found["A", "fbeta(beta=2)"] == confidence_interval(metrics[3], y, a >= 0.5, **options)
    assert found.compare("A", "B").pvalue == compare("roc_auc", y, a, b, **options).pvalue
    assert ends(found.compare("A", "B", "recall")) == ends(
        compare("recall", y, a >= 0.5, b > 1, **options)
    )
    assert list(found.to_frame()["method"][1:3]) == [
        method or "adjusted_wilson",
        method or "wilson",
    ]
    assert repr(found).endswith(", 2,000 resamples, seed 5" if method else "95% intervals")
    with pytest.raises(wm.InputError, match="no model 'C'"):
        found.compare("A", "C")


def test_users_reach_batches_by_axis_dict_and_list():
    y, a, b = scored(200)
    alone = confidence_interval("average_precision", y, b, rng=0)
    batch = confidence_interval("average_precision", y, np.column_stack([a, b]), axis=0, rng=0)
    assert (batch.low[1], batch.method, len(batch.to_frame())) == (alone.low, alone.method, 2)
    assert confidence_interval("average_precision", y, {"a": a, "b": b}, rng=0)["b"] == alone
    assert confidence_interval(["mse", "average_precision"], y, b, rng=0)[alone.metric] == alone


def test_memory_grows_with_rows_plus_resamples():
    y, a, _ = scored(20_000)
    tracemalloc.start()
    confidence_interval(
        "average_precision", y, a, method="bca", n_resamples=10_000, sample_weight=a * a
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 10_000 / 2


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("f1", {"method": "delong"}, "whole AUC"),
        (partial(wm.roc_auc_score, max_fpr=0.1), {"method": "delong"}, "whole AUC"),
        ("f1", {"method": "wilson"}, "for proportions"),
        ("accuracy", {"method": "exact", "cluster": [1, 1, 2, 2]}, "without weights or clusters"),
        ("f1", {"method": "bootstrap"}, "method must be one of"),
        ("f1", {"confidence_level": 95}, "confidence_level"),
        ("f1", {"n_resamples": 1}, "n_resamples"),
        ("f1", {"n_resamples": 10**13, "method": "bca"}, "of memory"),
        ("f1", {"cluster": [1, 2, 3]}, "cluster has 3 rows"),
        ("f1", {"cluster": [1, 2, None, 2]}, "cluster is missing at position 2"),
        ("f1", {"cluster": [1, 2, 2, np.nan]}, "cluster is missing at position 3"),
        ("f1", {"sample_weight": [1, -1, 1, 1]}, "negative at position 1"),
        ("f1", {"stratify": [0, 0, 1, 1]}, "True or False"),
        ("f1", {"cluster": pd.Series([1, 1, 2, 2], [3, 2, 1, 0])}, "different indexes"),
        (partial(wm.f1_score, average=None), {}, "one number"),
        ([], {}, "empty"),
        ("aucc", {}, "did you mean"),
    ],
)
def test_bad_options_are_named(metric, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        confidence_interval(metric, pd.Series([0, 1, 0, 1]), [0, 1, 1, 1], **options)


def test_bad_data_are_named():
    with pytest.raises(wm.InputError, match=r"model 'b'.*NaN or missing at position 1"):
        delong_test([0, 1], [0, 1], [0, np.nan])
    with pytest.raises(wm.InputError, match="pos_label"):
        confidence_interval("roc_auc", ["fraud", "ok"], [1, 0])
    with pytest.raises(wm.InputError, match="stratify needs one class label"):
        confidence_interval("mse", [0.5, 1.5], [1, 0], stratify=True)


def test_rows_are_never_paired_against_their_index():
    y, a, b = scored(50)
    backwards, table = pd.Series(abs(b))[::-1], pd.DataFrame({"a": a, "b": b})
    for call in (
        partial(confidence_interval, "roc_auc", y, {"A": table.a, "B": backwards}),
        partial(confidence_interval, "roc_auc", y, table, axis=0, sample_weight=backwards),
        partial(confidence_interval, "roc_auc", y, table, axis=-2, cluster=backwards),
        partial(confidence_interval, "roc_auc", pd.Series(y)[::-1], table, axis=-2),
        partial(compare, "roc_auc", y, table.a, backwards),
        partial(wm.confidence_band, "roc", y, table.a, cluster=backwards),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            call()


def test_a_callable_cannot_change_the_inputs():
    def meddling(y, scores, sample_weight):
        mean = np.average(scores[y], weights=sample_weight[y])
        scores.sort()
        sample_weight[:] = 1
        return mean

    (y, a, _), weights = scored(200), np.linspace(1, 2, 200)
    found = confidence_interval(meddling, y, a, sample_weight=weights, n_resamples=64, rng=0)
    assert found.low > 1
    assert (a == scored(200)[1]).all()
    assert weights[-1] == 2


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (wm.cost_curve, "one number"),
        (lambda y, s, sample_weight: 1j, "one number"),
        (lambda y, s: 0.5, "must take sample_weight"),
    ],
)
def test_a_callable_that_cannot_serve_is_named(metric, message):
    y, a, _ = scored(50)
    with pytest.raises((ValueError, TypeError), match=message):
        confidence_interval(metric, y, a, sample_weight=np.ones(50))


def test_a_level_beyond_the_resamples_brings_a_warning():
    y, a, _ = scored(200)
    for call in (
        partial(confidence_interval, "mse", method="bca"),
        partial(wm.confidence_band, "roc"),
    ):
        with pytest.warns(wm.UndefinedMeasureWarning, match="n_resamples=19_999"):
            call(y, a, confidence_level=0.9999)
        assert call(y, a, confidence_level=0.999).n_resamples == 2000


@pytest.mark.parametrize("weighted", [False, True])
def test_many_classes_have_the_resamples_of_a_callable(weighted):
    rng = np.random.default_rng(0)
    y, guess = rng.integers(30, size=(2, 2000))
    predicted, weights = np.where(y % 3, guess, y), rng.random(2000) if weighted else None
    options = {"sample_weight": weights, "n_resamples": 64, "rng": 0, "method": "bca"}
    for measure in (partial(wm.f1_score, average="macro"), wm.matthews_corrcoef):
        quick, slow = (
            confidence_interval(metric, y, predicted, **options)
            for metric in (measure, lambda *rows, of=measure, **weights: of(*rows, **weights))
        )
        assert ends(quick) == pytest.approx(ends(slow), rel=1e-9)


def test_memory_grows_with_the_classes_and_not_their_pairs(monkeypatch):
    monkeypatch.setenv("WATERMELON_NUM_THREADS", "1")
    y, predicted = np.random.default_rng(0).integers(1000, size=(2, 100_000))
    confidence_interval("f1_macro", y[:50], predicted[:50], n_resamples=64)  # imports
    tracemalloc.start()
    confidence_interval("f1_macro", y, predicted, n_resamples=64)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(y)


def test_tables_made_ahead_change_nothing(monkeypatch):
    y, a, _ = scored(40_000)
    call = partial(
        confidence_interval, "average_precision", y, a, method="bca", n_resamples=200, rng=0
    )
    usual = call()
    monkeypatch.setattr("watermelon.inference.intervals.resampling._UNITS_PER_TOUCH", 1 << 15)
    assert call() == usual


@pytest.mark.parametrize(
    "metric", [wm.f1_score, partial(wm.fbeta_score, beta=0.5), wm.cohen_kappa_score]
)
def test_finding_no_positive_allows_any_recall_that_would_find_none(metric):
    y = np.arange(2000) < 200
    recall = confidence_interval("recall", y, y & False).high
    population = np.arange(10**6)
    possible = metric(population < 10**5, population < 10**5 * recall)
    assert 0.9 * possible < confidence_interval(metric, y, y & False).high < 1.5 * possible
