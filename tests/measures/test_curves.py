import pickle

import numpy as np
import pytest
import sklearn.metrics as sk
from hypothesis import given

import literal
import watermelon as wm
from literal import close, scored
from wmcore import ranking

CURVES = [wm.roc_curve, wm.precision_recall_curve, wm.cost_curve]


@pytest.mark.kernel
@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve"])
@given(case=scored())
def test_against_scikit_learn(name, case):
    y, s, w = case
    wide = s.astype(float)  # scikit-learn may count in the dtype of the scores
    for drop in (False, True):
        options = {"sample_weight": w, "drop_intermediate": drop}
        ours, theirs = (getattr(wm, name)(y, s, **options), getattr(sk, name)(y, wide, **options))
        for mine, other in zip(ours, theirs, strict=True):
            close(mine, other)
    area = sk.roc_auc_score if name == "roc_curve" else sk.average_precision_score
    close(ours.area, area(y, wide, sample_weight=w))


@pytest.mark.kernel
@given(scored())
def test_cost_curve_is_the_lowest_of_all_lines(case):
    y, s, w = case
    x, cost, thresholds = curve = wm.cost_curve(y, s, sample_weight=w)

    def lines(thresholds, x):
        tp, fp, fn, tn = literal.counts_at(y, s, thresholds, w)
        return np.outer(fp / (fp + tn), 1 - x) + np.outer(fn / (fn + tp), x)

    every, grid = [np.inf, *np.unique(s).tolist()], np.linspace(0, 1, 2001)
    assert (x[0], x[-1]) == (0, 1)
    assert (np.diff(x) > 0).all()
    close(cost, lines(every, x).min(0))
    close(np.interp(grid, x, cost), lines(every, grid).min(0))
    middles = (x[1:] + x[:-1]) / 2
    close(lines(thresholds.tolist(), middles).diagonal(), np.interp(middles, x, cost))
    assert curve.area == pytest.approx(np.trapezoid(lines(every, grid).min(0), grid), abs=1e-6)


@given(scored(most=12), scored(most=12))
def test_enclosing_against_a_grid(first, second):
    a, b = (wm.roc_curve(y, s) for y, s, _ in (first, second))
    grid = np.linspace(0, 1, 5003)[1:-1] + 1e-7
    above = np.interp(grid, a.fpr, a.tpr) >= np.interp(grid, b.fpr, b.tpr) - 1e-9
    assert a.encloses(b) == above.all()
    a, b = (wm.precision_recall_curve(y, s) for y, s, _ in (first, second))
    at = [[c.precision[c.recall >= recall][-1] for recall in grid[::10]] for c in (a, b)]
    assert a.encloses(b) == np.greater_equal(*at).all()


@pytest.mark.parametrize("curve", CURVES[:2])
def test_a_perfect_curve_encloses_others(curve):
    y = [0, 1, 0, 1]
    perfect, other = curve(y, y), curve(y, [1, 2, 3, 4])
    assert perfect.encloses(other)
    assert other.encloses(other)
    assert not other.encloses(perfect)


@pytest.mark.parametrize("curve", CURVES)
def test_a_batch_repeats_last_points(curve):
    y, s = [0, 1, 0, 1, 1], np.array([[1, 2, 3, 4, 5], [1, 1, 1, 2, 2]])
    batch = pickle.loads(pickle.dumps(curve(y, s.T, axis=0)))
    for model, scores in enumerate(s):
        alone = curve(y, scores)
        assert batch.area[model] == alone.area
        for ours, theirs in zip(batch, alone, strict=True):
            close(ours[model], np.pad(theirs, (0, ours.shape[1] - len(theirs)), "edge"))
    assert batch.to_frame()["model"].tolist() == [0] * len(batch[0][0]) + [1] * len(batch[0][0])
    assert f"{len(batch[0][0])} points, area={batch.area.round(4)}" in repr(batch)


@pytest.mark.parametrize("curve", CURVES)
def test_one_class_is_undefined(curve):
    with pytest.warns(wm.UndefinedMeasureWarning):
        assert np.isnan(curve([0, 0], [1, 2]).area)


def test_thresholds_keep_every_digit():
    s = [2**62, 2**62 + 1, 2**62 + 2]
    assert wm.precision_recall_curve([0, 1, 0], s).thresholds.tolist() == s
    assert list(map(int, wm.roc_curve([0, 1, 0], s).thresholds[1:])) == s[::-1]


def test_a_named_class_stands_against_the_rest():
    assert wm.roc_curve(list("abcb"), [1, 4, 2, 3], pos_label="b").area == 1


@pytest.mark.kernel
@pytest.mark.parametrize("n", [1, 600, 200_000])
def test_ranked_rows_fall_by_score(n):
    r = np.random.default_rng(n)
    y, s = r.random(n) < 0.5, r.normal(size=n).round(3)
    rows, (tp, fp, thresholds) = ranking.ranked_rows(s, y, None)
    assert np.array_equal(s[rows], np.repeat(thresholds[1:], np.diff(tp + fp).astype(int)))
    assert np.array_equal(np.sort(rows), np.arange(n))
