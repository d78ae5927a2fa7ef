"""The median error's interval and paired comparison."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import watermelon as wm

interval = partial(wm.confidence_interval, "median_absolute_error")
compare = partial(wm.compare, "median_absolute_error")


def errors(n, seed=0):
    shared, *own = np.random.default_rng(seed).normal(size=(3, n))
    return np.zeros(n), shared + own[0], 0.8 * (shared + own[1])


def test_the_bounds_are_order_statistics_with_the_binomial_coverage():
    for n in [*range(7, 120), 1000, 10_001]:
        result = interval(np.zeros(n), np.arange(n, 0, -1))
        assert result.method == "woodruff"
        assert result.low + result.high == n + 1
        assert 0.93 < 1 - 2 * stats.binom.cdf(result.low - 1, n, 0.5) < 0.997
    result = interval(np.zeros(100), np.arange(1, 101))
    assert (result.low, result.high) == (41, 60)


def test_weights_and_clusters_against_woodruffs_formula():
    (y, a, _), rng = errors(600), np.random.default_rng(1)
    weights, cluster = rng.uniform(1, 3, 600), np.arange(600) % 40
    a *= 1 + cluster % 3
    shares = weights / weights.sum()
    order = np.abs(a).argsort()
    is_above = np.ones(600)
    is_above[order[: np.abs(shares[order].cumsum() - 0.5).argmin() + 1]] = 0
    sizes = np.bincount(cluster, shares)
    moves = np.bincount(cluster, shares * (is_above - 0.5)) / (1 - sizes)
    margin = stats.t.ppf(0.975, 1 / (sizes @ sizes) - 1) * np.sqrt(moves @ moves * 39 / 40)
    places = shares[order].cumsum().searchsorted([0.5 - margin, 0.5 + margin])
    result = interval(y, a, sample_weight=weights, cluster=cluster)
    assert [result.low, result.high] == list(np.abs(a)[order][places])


def test_a_difference_against_zou_and_donners_formula():
    y, a, b = errors(400)
    one, two, result = interval(y, a), interval(y, b), compare(y, a, b)
    r = np.corrcoef(np.abs(a) > one.estimate, np.abs(b) > two.estimate)[0, 1]
    r = (400 * r - 1) / 401
    down = one.estimate - one.low, two.high - two.estimate
    up = one.high - one.estimate, two.estimate - two.low
    below, above = (np.sqrt(p**2 + q**2 - 2 * r * p * q) for p, q in (down, up))
    assert result.estimate == one.estimate - two.estimate
    assert (result.low, result.high) == pytest.approx(
        (result.estimate - below, result.estimate + above)
    )


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_pvalue_agrees_with_the_interval_in_either_order(digits):
    for seed in range(40):
        y, a, b = np.round(errors(150, seed), digits)
        result, mirrored = compare(y, a, b), compare(y, b, a)
        assert (result.pvalue <= 0.05) == (not result.low <= 0 <= result.high)
        assert (mirrored.pvalue, -mirrored.high, -mirrored.low) == pytest.approx(
            (result.pvalue, result.low, result.high)
        )


def test_two_rows_that_tip_a_tied_median_make_no_winner():
    a, b = np.repeat([1, 2], [101, 99]), np.repeat([1, 2], [99, 101])
    result = compare(np.zeros(200), a, b)
    assert result.estimate == -1
    assert result.pvalue > 0.5


def test_clusters_that_are_split_evenly_count_as_no_more_than_their_rows():
    y, ordered = np.zeros(100), np.arange(1, 101)
    result = interval(y, ordered, cluster=ordered % 10)
    assert (result.low, result.high) == (39, 62)  # 50 -+ 5 t(9), rounded up


def test_five_rows_bound_nothing():
    y, a, b = errors(5)
    assert (interval(y, a).low, interval(y, a).high) == (0, np.inf)
    with pytest.raises(wm.InputError, match="too few rows"):
        compare(y, a, b).rows_needed(0.1)


def test_several_outputs_and_named_methods_are_resampled():
    y, a, b = errors(50)
    assert interval(np.c_[y, y], np.c_[a, b], n_resamples=50).method == "adjusted_bca"
    assert interval(y, a, method="percentile", n_resamples=50).method == "percentile"
