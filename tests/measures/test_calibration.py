import numpy as np
import pytest
from scipy import stats
from sklearn import calibration, isotonic
from sklearn.metrics import brier_score_loss
from statsmodels.stats.proportion import proportion_confint

import watermelon as wm

R = np.random.default_rng(0)
P = R.beta(2, 4, 200_000).round(2)
Y = R.random(len(P)) < P**1.5


@pytest.mark.kernel
@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("n_bins", [1, 10, 150])
def test_the_curve_is_scikit_learns(strategy, n_bins):
    options = {"n_bins": n_bins, "strategy": strategy}
    np.testing.assert_allclose(
        tuple(wm.calibration_curve(Y, P, **options)), calibration.calibration_curve(Y, P, **options)
    )


def test_the_band_and_the_error():
    curve = wm.calibration_curve(Y, P, n_bins=2)
    expected = proportion_confint(curve.prob_true * curve.n_rows, curve.n_rows, method="wilson")
    np.testing.assert_allclose([curve.low, curve.high], expected, atol=1e-12)
    curve = wm.calibration_curve(Y[:300], P[:300], n_bins=10)
    assert curve.ece == pytest.approx(wm.expected_calibration_error(Y[:300], P[:300]))
    assert len(curve.plot(label="a").collections) == 1


@pytest.mark.parametrize("n", [20, 200])
def test_intervals_hold_their_level_where_events_are_rare(n):
    rows, rates = np.arange(n), np.geomspace(0.01 / n, 0.5, 2000)[:, None]
    curves = [wm.calibration_curve(rows < k, np.full(n, 0.5)) for k in range(n + 1)]
    tables = [wm.class_table(rows >= 0, rows < k, labels=[True]) for k in range(n + 1)]
    chances = stats.binom.pmf(np.arange(n + 1), n, rates)
    for bounds in [(c.low, c.high) for c in curves], [t["recall"][1:] for t in tables]:
        low, high = np.reshape(bounds, (-1, 2)).T
        assert (chances * ((low <= rates) & (rates <= high))).sum(1).min() > 0.93


def test_bins_of_equal_size_count_the_weights():
    y, p, weights = [0, 1, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.9], [3, 1, 1, 1, 0]
    curve = wm.calibration_curve(y, p, n_bins=2, strategy="quantile", sample_weight=weights)
    repeated = np.repeat(y, weights), np.repeat(p, weights)
    expected = calibration.calibration_curve(*repeated, n_bins=2, strategy="quantile")
    np.testing.assert_allclose(tuple(curve), expected)


def test_equal_weights_change_nothing():
    plain, weighted = (wm.calibration_curve(Y, P, sample_weight=w) for w in (None, 0 * P + 7))
    np.testing.assert_allclose(weighted.to_frame(), plain.to_frame())


@pytest.mark.parametrize("weights", [None, R.integers(3, size=2000)])
def test_the_decomposition_is_that_of_isotonic_regression(weights):
    y, p = Y[:2000], P[:2000]
    fitted = isotonic.IsotonicRegression(out_of_bounds="clip").fit(p, y, weights).predict(p)
    score, best, constant = (
        brier_score_loss(y, own, sample_weight=weights)
        for own in (p, fitted, 0 * p + np.average(y, weights=weights))
    )
    parts = wm.brier_decomposition(y, p, sample_weight=weights)
    assert list(vars(parts).values()) == pytest.approx(
        [score, score - best, constant - best, constant]
    )


def test_one_class_is_all_miscalibration():
    assert wm.brier_decomposition([0, 0], [0.5, 0.5]) == wm.BrierDecomposition(0.25, 0.25, 0, 0)


@pytest.mark.parametrize("function", [wm.calibration_curve, wm.brier_decomposition])
def test_scores_are_refused(function):
    with pytest.raises(wm.InputError, match="y_prob is not a probability"):
        function([0, 1], [0.5, 2])


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_narrow_floats_near_an_edge_fall_in_scikit_learns_bins(dtype):
    y, p = Y[:2000], P[:2000].round(1).astype(dtype)
    curve = wm.calibration_curve(y, p, n_bins=10)
    theirs = calibration.calibration_curve(y, p, n_bins=10, strategy="uniform")
    np.testing.assert_allclose(tuple(curve), theirs)
    for own in p, p.astype(float):
        assert wm.expected_calibration_error(y, own) == pytest.approx(curve.ece)
