"""The default methods, against published ones where they meet, and against the bootstrap."""

import tracemalloc
from functools import partial
from itertools import cycle

import numpy as np
import pytest
from scipy import optimize, sparse, special, stats

import watermelon as wm
from watermelon import compare, confidence_interval
from watermelon.measures.registry import MEASURES, as_measure


def scored(n, seed=0):
    rng = np.random.default_rng(seed)
    y, shared = rng.random(n) < 0.3, rng.normal(size=n)
    scores = (shift * y + 0.8 * shared + 0.6 * rng.normal(size=n) - 1 for shift in (1.3, 1.1))
    return y, *map(special.expit, scores)


def discordant(only_a, only_b, n):
    rows = np.arange(n)
    return np.ones(n, bool), (rows < only_a) | (rows >= only_a + only_b), rows >= only_a


def figures(result):
    return result.low, result.high, result.standard_error, getattr(result, "pvalue", 0)


WITH_SUMMARIES = [
    *("accuracy", "balanced_accuracy", "mcc", "kappa", "precision", "f1", "f1_macro", "brier"),
    *("log_loss", "ece", "roc_auc", "average_precision", "break_even_point", "ks", "rmse", "r2"),
    *("cost_curve_area", "positive_likelihood_ratio", "top_1_accuracy"),
    *("recall@fpr=0.1", "precision@recall=0.8", "precision@200", "lift@10%"),
    partial(wm.roc_auc_score, max_fpr=0.2),
    wm.Measure.mean_of(lambda y, p: abs(y - p) ** 3),
]


@pytest.mark.parametrize(("metric", "is_sampled"), list(zip(WITH_SUMMARIES, cycle([False, True]))))
def test_on_many_rows_the_default_agrees_with_the_bootstrap(metric, is_sampled):
    measure = as_measure(metric)

    def widths(seed):
        (y, *scores), rng = scored(4000, seed), np.random.default_rng(1)
        models = {i: s > 0.4 if measure.takes == "labels" else s for i, s in enumerate(scores)}
        options = {
            "sample_weight": rng.lognormal(0, 0.5, 4000),
            "cluster": scores[0].argsort() // 4,
        }
        call = partial(confidence_interval, metric, y, models, **options if is_sampled else {})
        ours, theirs = call(), call(method="percentile", n_resamples=640, rng=0)
        assert (ours[0].n_resamples, ours[0].seed) == (0, None)
        results = ours[0], ours.compare(0, 1), theirs[0], theirs.compare(0, 1)
        assert all(own.low < own.estimate < own.high for own in results[:2])
        return [own.high - own.low for own in results]

    # At a quantile, the bootstrap's own width is a tenth off from sample to sample.
    is_quantile = measure.definition.is_stepped
    ours, theirs = np.mean([widths(seed) for seed in range(4 if is_quantile else 1)], 0).reshape(
        2, 2
    )
    slack = 0.4 if measure.definition.is_biased and not is_quantile else 0.15
    assert ours == pytest.approx(theirs, rel=slack)


@pytest.mark.parametrize("name", sorted(MEASURES.keys() - {"gauc", "dcg", "ndcg"}))
def test_equal_weights_and_clusters_of_one_row_change_nothing(name):
    y, *scores = scored(150)
    a, b = (s > 0.4 if MEASURES[name].takes == "labels" else s for s in scores)
    y = None if name == "mean" else y + 1.0 if MEASURES[name].takes == "values" else y
    call = partial(confidence_interval, name, y, {"a": a, "b": b}, n_resamples=64, rng=0)
    alone, same = call(), call(sample_weight=np.ones(150), cluster=np.arange(150))
    assert figures(same["a"]) == pytest.approx(figures(alone["a"]), rel=1e-6)
    assert figures(same.compare("a", "b")) == pytest.approx(
        figures(alone.compare("a", "b")), rel=1e-6
    )
    assert (same["a"].method, same["a"].low <= same["a"].high) == (alone["a"].method, True)


def test_tango_on_published_data():
    """Airway responsiveness in 21 children, from Fagerland, Lydersen and Laake (2014)."""
    result = compare("accuracy", *discordant(1, 7, 21))
    assert (result.low, result.high) == pytest.approx((-0.517, -0.026), abs=5e-4)
    assert (result.method, result.pvalue) == ("tango", pytest.approx(0.0391, abs=5e-5))


@pytest.mark.parametrize(("only_a", "only_b"), [(0, 0), (1, 0), (2, 9), (30, 12), (200, 0)])
def test_tango_is_the_score_interval_of_the_constrained_likelihood(only_a, only_b):
    def score(difference):
        def misfit(b):
            cells = b + difference, b, 1 - 2 * b - difference
            return -special.xlogy([only_a, only_b, 200 - only_a - only_b], cells).sum()

        bounds = max(-difference, 0), (1 - difference) / 2
        b = optimize.minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-12}).x
        return (only_a - only_b - 200 * difference) / (
            200 * (2 * b + difference - difference**2)
        ) ** 0.5

    result = compare("accuracy", *discordant(only_a, only_b, 200))
    assert score(result.low) == pytest.approx(1.959964, rel=1e-4)
    assert result.high == 1 or score(result.high) == pytest.approx(-1.959964, rel=1e-4)


@pytest.mark.parametrize("n", [5, 12, 21, 36, 50, 100, 1000])
def test_a_proportion_is_covered_whatever_its_true_value(n):
    counts = np.arange(min(n, 60) + 1)
    each = [confidence_interval("accuracy", np.ones(n, bool), np.arange(n) < k) for k in counts]
    low, high = np.transpose([(own.low, own.high) for own in each])
    # Coverage is lowest just outside a bound.
    shares = np.concatenate([low - 1e-9, high + 1e-9])[:, None]
    shares = shares[(shares[:, 0] > 0) & (shares[:, 0] < min(0.5, 30 / n))]
    coverage = (stats.binom.pmf(counts, n, shares) * ((low <= shares) & (shares <= high))).sum(1)
    assert coverage.min() >= 0.93


def test_a_mean_of_symmetric_differences_gets_students_test():
    b = np.random.default_rng(0).normal(size=20)
    a = b + 0.4 + np.linspace(-1, 1, 20)
    ours, theirs = compare("mean", None, a, b), stats.ttest_rel(a, b)
    expected = *theirs.confidence_interval(), theirs.pvalue
    assert (ours.low, ours.high, ours.pvalue) == pytest.approx(expected, rel=1e-7)
    ours, theirs = (
        test(a, b, alternative="greater")
        for test in (partial(compare, "mean", None), stats.ttest_rel)
    )
    assert (ours.low, ours.high, ours.pvalue) == pytest.approx(
        (*theirs.confidence_interval(), theirs.pvalue)
    )
    assert compare("mean", None, a, b, alternative="less").pvalue == pytest.approx(
        1 - theirs.pvalue
    )


def test_clusters_of_a_mean_get_the_jackknife():
    rng = np.random.default_rng(0)
    values, weights, cluster = rng.normal(size=90), rng.random(90), np.arange(90) ** 2 // 1500
    left_out = np.array([np.average(values, weights=weights * (cluster != c)) for c in range(6)])
    result = confidence_interval("mean", None, values, sample_weight=weights, cluster=cluster)
    assert result.standard_error**2 == pytest.approx(
        5 / 6 * ((left_out - result.estimate) ** 2).sum()
    )


def guessed(rng, y, accuracy):
    return np.where(rng.random(len(y)) < accuracy, y, rng.permutation(y))


@pytest.mark.parametrize("n_classes", [5, 30])
def test_many_classes_have_nearly_the_jackknifes_variance_and_its_bias(n_classes):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(8 * n_classes) % n_classes)
    predicted = guessed(rng, y, 0.6)
    f1 = partial(wm.f1_score, average="macro")
    left_out = np.array([f1(np.delete(y, i), np.delete(predicted, i)) for i in range(len(y))])
    result = confidence_interval("f1_macro", y, predicted)
    assert 0.95 < result.standard_error / (left_out.std() * len(y) ** 0.5) < 1
    corrected = result.estimate - len(y) * (left_out.mean() - result.estimate)
    assert result.high > corrected + 1.5 * result.standard_error


def test_small_classes_hide_no_lead_in_a_measure_that_weighs_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(100, size=500)
    for metric in "mcc", "f1_weighted":
        assert compare(metric, y, guessed(rng, y, 0.8), guessed(rng, y, 0.65)).significant


def test_ks_allows_for_a_positive_below_a_threshold_that_all_passed():
    scores = np.r_[np.linspace(0, 1, 2000), np.linspace(0.9, 1.1, 20)]
    result = confidence_interval("ks", np.arange(2020) >= 2000, scores)
    assert result.estimate == pytest.approx(0.9, abs=1e-3)
    assert result.low < 0.9 - 3 / 20  # the rule of three


def test_one_outlier_widens_an_interval_about_as_one_error_does():
    marks = np.r_[0, 0.999, np.ones(48)]
    assert 0.75 < confidence_interval("mean", None, marks).low < 0.9


def test_the_auc_has_delongs_variance_even_of_nearly_the_same_ranking():
    y, a, b = scored(600)
    delong = confidence_interval("roc_auc", y, a, method="delong")
    assert confidence_interval("roc_auc", y, a).standard_error == pytest.approx(
        delong.standard_error
    )
    y, a, b = scored(50_000)
    b = a + (b - 0.4) / 20  # nearly the same ranking
    ours, theirs = compare("roc_auc", y, a, b), wm.delong_test(y, a, b)
    assert ours.statistic == pytest.approx(theirs.statistic, rel=0.02)


def test_a_pvalue_has_no_floor_and_a_bound_prints_as_one():
    y, a, _ = scored(3000)
    for metric in ("average_precision", lambda y, s: np.median(s[y])):
        assert compare(metric, y, a, a[::-1], n_resamples=100, rng=0).pvalue < 1e-12
    result = compare("average_precision", y, a, a[::-1], method="bca", n_resamples=199, rng=0)
    assert result.pvalue_is_bound
    assert "p < 0.01)" in result.conclusion
    with pytest.raises(TypeError, match="significant"):
        bool(result)


@pytest.mark.parametrize("case", ["rows", "clusters", "classes"])
def test_no_winner_is_named_on_a_few_rows_clusters_or_classes(case):
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(2, 400)) * [[1.25], [1]]
    if case == "rows":
        errors[0, :3] = 12
    arguments, cluster = ("mse", np.zeros(400), *errors), None
    if case == "clusters":
        cluster = np.maximum(np.arange(400) - 200, 0)
    elif case == "classes":
        y = np.maximum(np.arange(400) - 300, 0) // 2
        arguments = "f1_macro", y, y * (errors[0] < 0), y * (errors[1] < 0.5)
    result = compare(*arguments, cluster=cluster, confidence_level=0.7)
    assert result.pvalue < 0.3
    assert not result.significant
    assert case in result.warning
    assert result.conclusion.startswith("No winner")
    assert "too narrow" in confidence_interval(*arguments[:3], cluster=cluster).conclusion


def test_margins_agree_with_the_interval():
    y, a, b = scored(2000)
    call = partial(compare, "log_loss", y, b, a)
    worst = call().high
    assert call(margin=1.01 * worst).no_worse
    assert call(margin=1.01 * worst).equivalent
    assert not call(margin=0.99 * worst).no_worse
    assert call(margin=0.99 * worst, alternative="less").no_worse
    better = compare("log_loss", y, a, b, margin=worst / 2)
    assert (better.no_worse, better.equivalent) == (True, False)
    assert better.conclusion.endswith("a is no worse than b.")
    with pytest.raises(wm.InputError, match="pass margin="):
        _ = call().equivalent
    with pytest.raises(wm.InputError, match="higher_is_better="):
        _ = compare("mean", None, a, b, margin=1).no_worse
    assert compare("mean", None, a, b, margin=1, higher_is_better=True).no_worse


def test_a_warning_does_not_fail_a_model_that_is_far_within_the_margin():
    errors = np.random.default_rng(0).normal(size=500)
    changed = errors + 0.01 * (np.arange(500) < 3)
    result = compare("mse", 0 * errors, changed, errors, margin=0.02)
    assert (bool(result.warning), result.no_worse, result.equivalent) == (True, True, True)


def test_what_shows_no_variance_is_not_taken_for_certain():
    marks = np.random.default_rng(0).random(5)
    assert compare("mean", None, marks, marks - 0.1).pvalue > 0.03
    assert compare("roc_auc", *scored(100), cluster=np.zeros(100, int)).degenerate


def test_a_class_without_rows_does_not_widen_a_mean_over_classes():
    y = np.arange(300) % 3
    scores = np.eye(4)[y] * 2 + np.random.default_rng(0).normal(size=(300, 4))
    with pytest.warns(wm.UndefinedMeasureWarning):
        result = confidence_interval(
            partial(wm.roc_auc_score, multi_class="ovr", labels=range(4)), y, scores
        )
    assert figures(result) == pytest.approx(
        figures(confidence_interval("roc_auc_ovr", y, scores[:, :3]))
    )


def test_rows_needed_follow_the_usual_formula():
    _, a, b = scored(500)
    result = compare("mean", None, a, b)
    needed = ((1.959964 + 1.281552) * (a - b).std(ddof=1) / 0.01) ** 2
    assert result.rows_needed(-0.01, power=0.9) == np.ceil(needed)
    assert result.rows_needed(result.detectable_difference()) in (500, 501)
    by_cluster = compare("mean", None, a, b, cluster=np.arange(500) // 5 * 3)
    assert by_cluster.rows_needed(by_cluster.detectable_difference()) in (100, 101)


def test_within_takes_the_groups_as_the_sample():
    y, a, b = scored(600)
    query = np.arange(600) // 6 * 2
    with pytest.warns(wm.UndefinedMeasureWarning, match=r"in \d+ of 100 groups"):
        result = compare("roc_auc", y, a, b, within=query)
    first, second = (wm.by_group("roc_auc", y, scores, query).values for scores in (a, b))
    expected = compare("mean", None, first[~np.isnan(first)], second[~np.isnan(first)])
    assert (result.estimate, *figures(result)) == (expected.estimate, *figures(expected))
    assert (result.metric, result.higher_is_better) == ("roc_auc", True)
    query = np.arange(600) ** 2 // 20_000
    assert confidence_interval("gauc", y, a, within=query).estimate == pytest.approx(
        wm.by_group("gauc", y, a, query).mean()
    )
    with pytest.raises(wm.InputError, match="pass them as within="):
        confidence_interval("gauc", y, a)
    with pytest.raises(wm.InputError, match="takes no cluster="):
        compare("roc_auc", y, a, b, within=query, cluster=query)


def test_a_result_does_not_follow_later_changes_of_its_input():
    (y, a, b), weights = scored(300), np.linspace(1, 2, 300)
    models = {"a": a, "b": b}
    joint = confidence_interval(["mse", "roc_auc"], y, models, sample_weight=weights)
    before = joint.compare("a", "b"), joint.compare("a", "b", "roc_auc")
    a[:], y[:], weights[:] = 0, False, 7
    assert (joint.compare("a", "b"), joint.compare("a", "b", "roc_auc")) == before


def test_a_summary_too_wide_to_differentiate_gets_the_jackknife():
    rng = np.random.default_rng(0)
    truth, noise = (sparse.random_array((200, 80), density=0.05, rng=rng) > 0 for _ in range(2))
    call = partial(confidence_interval, "f1_micro", truth, truth + noise, rng=0)
    ours, theirs = call(), call(method="bca", n_resamples=128)
    assert (ours.n_resamples, ours.seed) == (0, 0)
    assert ours.standard_error == pytest.approx(theirs.standard_error, rel=0.25)
    y = rng.integers(1500, size=4000)
    tracemalloc.start()
    result = confidence_interval("f1_macro", y, np.where(y % 3, y, y[::-1]), rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(y)
    assert "classes" in result.warning


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "mse", "accuracy"])
@pytest.mark.parametrize("size", [100, 150, 500, 1000])
def test_nothing_jumps_as_rows_are_added(metric, size):
    def scaled_widths(n):
        """On n evenly spread rows of each class, with two models that are nearly independent."""
        y, places = np.arange(2 * n) < n, np.arange(n)
        shuffled = (places * 0.6180339887 % 1).argsort().argsort()
        noises = special.ndtri((np.tile([places, shuffled], 2) + 0.5) / n)
        a, b = noises + y > 0.5 if metric == "accuracy" else noises + y
        both = confidence_interval(metric, y, {"a": a, "b": b})
        return [(own.high - own.low) * n**0.5 for own in (both["a"], both.compare("a", "b"))]

    below, above = (
        np.mean([scaled_widths(size + side * step) for step in range(1, 7)], 0) for side in (-1, 1)
    )
    assert below == pytest.approx(above, rel=0.025)


@pytest.mark.parametrize("metric", ["precision@5", "lift@10%", "precision@recall=0.2"])
def test_a_perfect_top_of_the_ranking_leaves_doubt(metric):
    rng, y = np.random.default_rng(0), np.arange(200) < 60
    a, b = rng.normal(size=(2, 200)) + 9 * y
    interval, difference = confidence_interval(metric, y, a), compare(metric, y, a, b)
    assert interval.low < 0.95 * interval.estimate
    assert difference.low < -0.05 * interval.estimate < 0.05 * interval.estimate < difference.high


def test_a_recall_past_the_last_positive_may_need_every_row():
    rng, y = np.random.default_rng(0), np.arange(300) < 40
    interval = confidence_interval("precision@recall=0.99", y, rng.normal(size=300) + 4 * y)
    assert interval.low <= 40 / 300 < 0.5 < interval.estimate


def test_woodruffs_interval_of_a_recall_holds_the_order_statistics():
    """With countless positives, only the threshold is in doubt: a quantile of 400 negatives."""
    negatives = special.ndtri((np.arange(400) + 0.5) / 400)
    positives = special.ndtri((np.arange(200_000) + 0.5) / 200_000) + 1.5
    y, scores = np.arange(200_400) >= 400, np.append(negatives, positives)
    rates = 0.1 + np.array([-1, 1]) * 1.96 * (0.1 * 0.9 / 400) ** 0.5
    interval = confidence_interval("recall@fpr=0.1", y, scores)
    expected = special.ndtr(1.5 + special.ndtri(rates))
    assert (interval.low, interval.high) == pytest.approx(expected, abs=0.006)


def test_one_row_that_carries_a_small_sample_brings_a_warning():
    errors = np.append(np.linspace(-1, 1, 29), 20)
    assert "a few rows" in confidence_interval("mse", 0 * errors, errors).warning
    assert confidence_interval("mse", 0 * errors[:-1], errors[:-1]).warning is None


def test_a_bin_whose_gaps_cancel_gives_one_answer_in_any_order_of_rows():
    rng = np.random.default_rng(8)
    y, (a, b) = rng.random(200) < 0.3, rng.random((2, 200)).round(1)
    orders = np.arange(200), np.arange(200)[::-1], y.argsort(kind="stable")
    results = [wm.compare("ece", y[rows], a[rows], b[rows]) for rows in orders]
    first, *others = ((own.low, own.high, own.pvalue) for own in results)
    assert others == [pytest.approx(first)] * 2
    assert -0.2 < first[0] < first[1] < 0.2
