"""The resampling kernels, and every measure on them, against calls on the resampled rows."""

import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

import watermelon as wm
from watermelon.inference.intervals.design import read_design
from watermelon.inference.intervals.resampling import Resampler
from watermelon.inference.intervals.samples import Sample
from watermelon.measures.registry import MEASURES, as_measure
from wmcore.ranking import ranked_rows
from wmcore.resampling import (
    BATCH,
    add_influence,
    cell_sums,
    curve_cells,
    curve_sums,
    draw_counts,
    heights,
    held_rows,
    placements,
    power_sums,
    product_sums,
    run_sums,
    running_totals,
    step_runs,
)


def drawn(strata, n_batches=1, seed=0):
    counts = np.empty((n_batches, strata[-1], BATCH), np.uint8)
    draw_counts(counts, np.array(strata), np.random.PCG64(seed).random_raw(n_batches))
    return counts


def by_resample(counts):
    return counts.transpose(0, 2, 1).reshape(-1, counts.shape[1]).astype(np.int64)


@pytest.mark.kernel
@pytest.mark.parametrize("n", [2, 16, 17, 100, 5000])
def test_counts_are_multinomial(n):
    counts = by_resample(drawn([0, n], n_batches=max(10_000 // n, 16)))
    assert (counts.sum(1) == n).all()
    top = min(n, 6)
    chances = np.append(stats.binom.pmf(range(top), n, 1 / n), stats.binom.sf(top - 1, n, 1 / n))
    seen = np.bincount(counts.ravel().clip(max=top))
    assert stats.chisquare(seen, chances * seen.sum()).pvalue > 1e-4
    assert stats.chisquare(counts.sum(0)).pvalue > 1e-4
    half = counts[:, : n // 2].sum(1)
    assert half.var() == pytest.approx((n // 2) * (1 - (n // 2) / n), rel=0.15)


@pytest.mark.kernel
def test_resamples_are_independent_and_strata_keep_their_size():
    counts = by_resample(drawn([0, 1, 40, 20_000], n_batches=2))
    assert (np.add.reduceat(counts, [0, 1, 40], axis=1) == [1, 39, 19_960]).all()
    between = np.corrcoef(counts)[np.triu_indices(len(counts), 1)]
    assert stats.kstest(between * np.sqrt(20_000), "norm").pvalue > 1e-4


@pytest.mark.kernel
def test_a_key_gives_the_same_counts_on_every_machine():
    assert (drawn([0, 1000]).ravel().astype(int) * np.arange(64_000)).sum() == 2_053_799_872


@pytest.mark.kernel
@pytest.mark.parametrize("weighted", [False, True])
def test_sums_match_scikit_learn(weighted):
    rng = np.random.default_rng(1)
    y, units = rng.random(900) < 0.3, rng.integers(200, size=900, dtype=np.uint32)
    scores = np.where(rng.random(900) < 0.5, 0, (rng.normal(size=900) + y).round(2))
    weights = rng.random(900) if weighted else np.ones(900)
    counts, ranking = drawn([0, 200], 2), ranked_rows(scores, y, None)
    rows, borders = step_runs(*ranking, y)
    runs = units[rows], weights[rows] if weighted else None, borders
    each = by_resample(counts)[:, units] * weights
    literal = np.array([each[:, rows[a:b]].sum(1) for a, b in pairwise(borders)])
    np.testing.assert_allclose(run_sums(counts, *runs), literal)
    area, positives, negatives = curve_sums(counts, *runs, 0, 1)
    steps = curve_sums(counts, *runs, 1, 1)[0]
    for i in (0, 63, 127):
        auc = sk.roc_auc_score(y, scores, sample_weight=each[i])
        assert area[i] / positives[i] / negatives[i] == pytest.approx(auc)
        precision = sk.average_precision_score(y, scores, sample_weight=each[i])
        assert steps[i] / positives[i] == pytest.approx(precision)
    beats = ((scores > scores[:, None]) + (scores == scores[:, None]) / 2) * (y != y[:, None])
    found = placements(*ranking, y, weights if weighted else None, (-1, -2), (3, 4))
    np.testing.assert_allclose(found, (beats @ weights + 1 + y) * (3 + y))


@pytest.mark.kernel
def test_held_rows_repeat_as_numpy_does():
    counts = np.random.default_rng(0).choice(np.uint8([0, 1, 4, 5, 255]), (50, 3))
    for column in (counts[:, 0], counts[::-1, 1], counts[:0, 2], 0 * counts[:, 2]):
        assert held_rows(column).tolist() == np.arange(len(column)).repeat(column).tolist()


@pytest.mark.kernel
def test_curves_have_numpys_totals_and_heights():
    rng, grid = np.random.default_rng(0), np.linspace(0, 1, 11)
    used = np.flatnonzero((rng.random(60) < 0.7) & (np.arange(60) % 30 > 0))
    dense = np.zeros((60, 19))
    dense[used] = rng.integers(3, size=(len(used), 19))
    dense[:30, -1] = 0
    points = running_totals(dense[used], used, 30)
    np.testing.assert_array_equal(points, dense.T.reshape(19, 2, 30).cumsum(-1))
    rates, precisions = heights(points, grid, True), heights(points, grid, False)
    assert np.isnan([rates[-1], precisions[-1]]).all()
    for (tp, fp), rate, precision in zip(points[:-1], rates, precisions, strict=False):
        np.testing.assert_allclose(rate, np.interp(grid * fp[-1], fp, tp) / tp[-1])
        first = tp.searchsorted(np.maximum(grid * tp[-1] - 1e-9, 1e-9))
        np.testing.assert_allclose(precision, tp[first] / (tp + fp)[first])


@pytest.mark.kernel
@pytest.mark.parametrize("n", [101, 256, 777])
@pytest.mark.parametrize("dtype", ["u1", "u2", "u4"])
def test_influences_add_as_in_numpy(dtype, n):
    rng = np.random.default_rng(0)
    (amounts, weights), slopes = rng.random((2, n)), rng.normal(size=9)
    codes, units = rng.integers(9, size=n, dtype=dtype), rng.integers(5, size=n, dtype="u4")
    add_influence(by_unit := np.ones(5), units, slopes, codes, amounts, weights)
    np.testing.assert_allclose(by_unit, 1 + np.bincount(units, slopes[codes] * amounts * weights))
    add_influence(by_row := np.zeros(n), None, slopes, None, amounts, None)
    np.testing.assert_allclose(by_row, slopes[0] * amounts)
    expected = [((by_row / 3) ** power).sum() for power in (2, 3, 4)]
    np.testing.assert_allclose(power_sums(by_row, 3), expected)
    for x, w, values in (amounts, weights, amounts * weights), (None, weights, weights):
        np.testing.assert_allclose(product_sums(x, w), [values.sum(), values @ values])
        assert product_sums(w, x) == product_sums(x, w)


@pytest.mark.kernel
@pytest.mark.parametrize("n_knots", [0, 1, 9, 2000])
@pytest.mark.parametrize("shape", ["normal", "near 0", "near 1", "tied", "infinite", "huge"])
def test_cells_of_a_curve_and_their_sums(shape, n_knots):
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=5003), rng.random(5003) < 0.3, rng.integers(3, size=5003) / 2
    scores = {
        "normal": x,
        "near 0": np.exp(30 * x - 200),
        "near 1": 1 - np.exp(9 * x - 40),
        "tied": x.round(1),
        "infinite": np.where(abs(x) > 2, np.copysign(np.inf, x), x),
        "huge": np.tanh(x) * 1.7e308,
    }[shape]
    knots, cells = np.unique(scores[:n_knots]), np.empty(5003, np.uint16)
    curve_cells(scores, y, knots, cells)
    expected = (knots > scores[:, None]).sum(1) + (len(knots) + 1) * ~y
    np.testing.assert_array_equal(cells, expected)
    size = 2 * len(knots) + 2
    sums = [np.bincount(cells, own, size) for own in (x * weights, (x * weights) ** 2, weights > 0)]
    np.testing.assert_allclose(cell_sums(cells, size, x, weights), sums)
    wide = cell_sums(cells + np.uint32(1 << 16), size + (1 << 16), x, weights)
    np.testing.assert_allclose(wide[:, 1 << 16 :], sums)


def test_kernels_refuse_bad_arguments():
    counts, units, borders = drawn([0, 5]), np.arange(5, dtype=np.uint32), np.array([0, 2, 5])
    y = np.array([True, False, True])
    rows, points = ranked_rows(np.arange(3.0), y, None)
    for call in [
        lambda: draw_counts(counts, np.array([0, 6]), np.zeros(1, np.uint64)),
        lambda: draw_counts(counts, np.array([0, 5]), np.zeros(0, np.uint64)),
        lambda: draw_counts(counts[..., :8].copy(), np.array([0, 5]), np.zeros(1, np.uint64)),
        lambda: run_sums(counts, units + 1, None, borders),
        lambda: run_sums(counts, units, np.ones(4), borders),
        lambda: run_sums(counts, units, None, np.array([0, 4, 3])),
        lambda: curve_sums(counts, units, None, np.array([-1, 2, 5]), 0, 1),
        lambda: curve_sums(counts, units, None, borders, 7, 1),
        lambda: running_totals(np.ones((3, 4)), borders, 2),
        lambda: running_totals(np.ones((4, 4)), borders, 3),
        lambda: heights(np.ones((2, 1, 5)), np.ones(3), True),
        lambda: add_influence(np.zeros(0), units, np.ones(1), None, None, None),
        lambda: add_influence(np.zeros(6), None, np.ones(1), units, None, None),
        lambda: add_influence(np.zeros(5), None, np.ones(0), units, None, None),
        lambda: add_influence(np.zeros(5), units, np.ones(1), None, np.ones(4), None),
        lambda: product_sums(np.ones(5), np.ones(4)),
        lambda: curve_cells(np.ones(3), y, np.ones(1), np.empty(2, np.uint16)),
        lambda: cell_sums(np.zeros(5, np.uint16), 1, None, np.ones(4)),
        lambda: step_runs(rows + 1, points, y),
        lambda: step_runs(rows, points * 2, y),
        lambda: step_runs(rows, points * np.nan, y),
        lambda: placements(rows, points, y[:2], None),
        lambda: placements(rows, points, y, np.ones(2)),
    ]:
        with pytest.raises(ValueError, match=r"expected|there is no"):
            call()


def resampled(measure, y, output, design, counts):
    summariser = measure.definition.summariser
    sample = Sample(summariser, summariser.read(y, output, None, None), design)
    return Resampler(sample, design).measured([measure.definition], counts)[0]


def problem(measure, n_classes, rng, n=90):
    y = rng.integers(n_classes, size=n)
    if measure.takes == "labels":
        return y, np.where(rng.random(n) < 0.6, y, rng.integers(n_classes, size=n))
    if measure.takes == "values":
        return y + 1e3, y + 1e3 + rng.normal(size=n)
    odds = rng.integers(1, 9, (n, n_classes)) + 3 * np.eye(n_classes)[y]
    probabilities = odds / odds.sum(1, keepdims=True)
    return y, probabilities[:, 1] if n_classes == 2 else probabilities


BINARY = [
    *(name for name in MEASURES if not name.endswith(("ovr", "ovo", "mean", "dcg", "max_error"))),
    partial(wm.roc_auc_score, max_fpr=0.3),
    partial(wm.fbeta_score, beta=2, pos_label=0),
    partial(wm.average_precision_score, pos_label=0),
    partial(wm.cost_sensitive_error, fn_cost=5),
    partial(wm.log_loss, normalize=False),
    partial(wm.brier_score_loss, scale_by_half=False),
]
MULTICLASS = [
    *("accuracy", "mcc", "kappa", "balanced_accuracy", "f1_macro", "f1_macro_pr", "recall_micro"),
    *("precision_weighted", "roc_auc_ovr", "roc_auc_ovo", "average_precision", "brier", "log_loss"),
    partial(wm.f1_score, average="macro", labels=[2, 0]),
    partial(wm.roc_auc_score, multi_class="ovr", average="micro"),
    partial(wm.roc_auc_score, multi_class="ovr", average="weighted"),
    partial(wm.roc_auc_score, multi_class="ovo", average="weighted"),
    partial(wm.cohen_kappa_score, weights="quadratic"),
    partial(wm.balanced_accuracy_score, adjusted=True),
    partial(wm.cost_sensitive_error, cost_matrix=[[0, 1, 2], [3, 0, 4], [5, 6, 0]]),
]


@pytest.mark.parametrize("sampling", ["plain", "weights", "clusters", "everything"])
@pytest.mark.parametrize(
    ("metric", "n_classes"), [*((m, 2) for m in BINARY), *((m, 3) for m in MULTICLASS)]
)
def test_each_resample_has_the_value_of_its_rows(metric, n_classes, sampling):
    rng, measure = np.random.default_rng(2), as_measure(metric)
    y, output = problem(measure, n_classes, rng)
    weights = rng.integers(4, size=90) / 3 if sampling in ("weights", "everything") else None
    n_clusters = {"clusters": 15, "everything": 60}.get(sampling)
    cluster = n_clusters and rng.integers(n_clusters, size=90)
    design = read_design(90, weights, cluster, sampling == "everything", y).numbered
    counts = drawn(design.strata)
    found = resampled(measure, y, output, design, counts)
    for lane in (0, 17, 63):
        rows = np.arange(90).repeat(counts[0, design.units_of(np.arange(90)), lane])
        with warnings.catch_warnings(action="ignore"):
            own = None if weights is None else weights[rows]
            expected = measure(y[rows], output[rows], sample_weight=own)
        assert found[lane] == pytest.approx(expected, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize("multioutput", ["uniform_average", [1, 0, 3], "variance_weighted"])
def test_several_outputs_have_the_value_of_their_rows(multioutput):
    rng = np.random.default_rng(0)
    y, weights = rng.normal(size=(40, 3)) * [1, 5, 0], rng.random(40)
    predicted, design = y + rng.normal(size=y.shape), read_design(40, weights, None)
    counts = drawn(design.strata)
    rows = np.arange(40).repeat(counts[0, :, 5])
    for name in ["r2"] if multioutput == "variance_weighted" else ["r2", "mse", "rmse", "mae"]:
        measure = MEASURES[name].with_options(multioutput=multioutput)
        expected = measure(y[rows], predicted[rows], sample_weight=weights[rows])
        assert resampled(measure, y, predicted, design, counts)[5] == pytest.approx(expected)


@pytest.mark.kernel
def test_weights_do_not_drift_over_a_long_tie():
    positive = np.arange(400_000) % 2 == 0
    ranking = ranked_rows(np.zeros(len(positive)), positive, None)
    above = placements(*ranking, positive, np.full(len(positive), 0.1))
    np.testing.assert_allclose(above, 10_000, rtol=1e-13)
