import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import literal
import watermelon as wm
from literal import close, scored


def counts(result):
    return result.tp, result.fp, result.fn, result.tn


@pytest.mark.kernel
@given(scored(), st.sampled_from([0, 1, 7, 49, 130]))
def test_against_literal_counts(case, n_thresholds):
    y, s, w = case
    pool = [*s.tolist(), -np.inf, np.inf, *np.linspace(-2, 2, 200)]
    chosen = np.random.default_rng(0).choice(pool, n_thresholds) if n_thresholds else None
    sweep = wm.threshold_sweep(y, s, thresholds=chosen, sample_weight=w)
    distinct = np.unique(s if w is None else s[w > 0])[::-1]
    assert np.array_equal(sweep.thresholds, chosen if n_thresholds else distinct)
    close(counts(sweep), literal.counts_at(y, s, sweep.thresholds.tolist(), w))
    assert sweep.tp.dtype == (np.int64 if w is None else np.float64)


@pytest.mark.kernel
def test_many_rows_and_models():
    r = np.random.default_rng(0)
    y, s, t = r.random(300_003) < 0.3, r.random((300_003, 2)).round(3), np.linspace(0, 1, 101)
    sweep = wm.threshold_sweep(y, s, thresholds=t, axis=0)
    assert np.array_equal(sweep.tp, (s[y, :, None] >= t).sum(0))
    assert np.array_equal(sweep.tn, (s[~y, :, None] < t).sum(0))


def test_measures_are_those_of_each_matrix():
    r = np.random.default_rng(1)
    y, s = r.random(200) < 0.4, r.random(200)
    sweep = pickle.loads(pickle.dumps(wm.threshold_sweep(y, s, thresholds=[0.6, 0.3])))
    matrices = [wm.confusion_matrix(y, s >= t) for t in (0.6, 0.3)]
    for name in ["precision", "fpr", "npv", "f1", "accuracy", "balanced_accuracy", "mcc", "kappa"]:
        close(getattr(sweep, name), [getattr(matrix, name) for matrix in matrices])
    close(sweep.to_frame()["f1"], sweep.f1)


def test_each_model_of_a_batch_has_its_own_thresholds():
    sweep = wm.threshold_sweep([0, 1, 1], [[1, 2, 3], [5, 5, 7]], axis=-1)
    assert sweep.thresholds.tolist() == [[3, 2, 1], [7, 5, 5]]
    assert sweep.tp.tolist() == [[1, 2, 2], [1, 2, 2]]
    assert sweep.best_fbeta().threshold.tolist() == [2, 5]


@given(scored(), st.sampled_from([0.5, 1, 2]), st.sampled_from([0.1, 0.5, 1]))
def test_operating_points_against_a_search(case, k, level):
    y, s, w = case
    w = None if w is None else np.ceil(w)
    sweep = wm.threshold_sweep(y, s, sample_weight=w)
    tp, fp, fn, tn = literal.counts_at(y, s, [np.inf, *s.tolist()], w)
    enough, few = tp / (tp + fn) >= level, fp / (fp + tn) <= level
    for point, best in [
        (sweep.best_fbeta(k), ((1 + k**2) * tp / ((1 + k**2) * tp + k**2 * fn + fp)).max()),
        (sweep.least_cost(fn_cost=k, fp_cost=3), ((k * fn + 3 * fp) / (tp + fp + fn + tn)).min()),
        (sweep.precision_at_recall(level), (tp[enough] / (tp + fp)[enough]).max()),
        (sweep.tpr_at_fpr(level), (tp / (tp + fn))[few].max()),
    ]:
        close(point.value, best)
        close(counts(point), np.ravel(literal.counts_at(y, s, [point.threshold], w)))


def test_operating_points_among_many_thresholds_and_models():
    r = np.random.default_rng(2)
    y = r.random(80_000) < 0.3
    sweep = wm.threshold_sweep(y, y * [[0.2], [3]] + r.normal(size=(2, len(y))), axis=1)
    for point, values in [
        (sweep.best_fbeta(), sweep.f1),
        (sweep.least_cost(), -sweep.error_rate),
        (sweep.tpr_at_fpr(0.7), sweep.tpr * (sweep.fpr <= 0.7)),
    ]:
        assert point.threshold.tolist() == sweep.thresholds[[0, 1], values.argmax(1)].tolist()


@pytest.mark.parametrize("top", [0.9, np.inf])
@pytest.mark.parametrize("thresholds", [None, [0.5]])
def test_flagging_nobody_can_win(top, thresholds):
    s = np.array([top, 0.8, 0.1])
    point = wm.threshold_sweep([0, 1, 0], s, thresholds=thresholds).least_cost(fp_cost=10)
    assert not (s >= point.threshold).any()
    assert (point.value, point.tp, point.fp) == (1 / 3, 0, 0)


def test_rounding_in_weights_does_not_move_an_operating_point():
    y = [1, 0, 1] + [0] * 9 + [1]
    sweep = wm.threshold_sweep(y, np.arange(13)[::-1], sample_weight=[0.1] * 13)
    close(sweep.tpr_at_fpr(0.1).value, 2 / 3)


def test_large_integers_meet_thresholds_exactly():
    sweep = wm.threshold_sweep([0, 1], [2**60, 2**60 + 1], thresholds=[2**60 + 1])
    assert (sweep.tp[0], sweep.fp[0]) == (1, 0)
    assert wm.threshold_sweep([0, 1], [2**53] * 2, thresholds=[2**53 + 1]).tp[0] == 0


def test_refusals():
    with pytest.raises(ValueError, match="thresholds is NaN or missing at position 1"):
        wm.threshold_sweep([0, 1], [1, 2], thresholds=[1, np.nan])
    with pytest.raises(ValueError, match="y_score is NaN or missing at position 0"):
        wm.threshold_sweep([0, 1], [np.nan, 2], thresholds=0.5)
    with pytest.raises(ValueError, match="reaches a recall"):
        wm.threshold_sweep([0, 1], [1, 2], thresholds=[3]).precision_at_recall(0.5)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("i8", -(2**62), 2**61),
        ("i8", -(2**63), -(2**63) + 9),
        ("i8", -(2**63), 2**63 - 1),
        (">i8", 2**60, 2**60 + 9),
        ("u8", 2**64 - 9, 2**64 - 1),
        ("u8", 0, 2**64 - 1),
    ],
)
def test_integers_that_no_float_holds(dtype, low, high):
    values = [low, low + 1, low + 1, (low + high) // 2, high - 1, high]
    y, s = [0, 1, 0, 1, 0, 1], np.array(values, dtype)
    sweep = wm.threshold_sweep(y, s)
    assert sweep.thresholds.tolist() == sorted(set(values), reverse=True)
    close(wm.roc_auc_score(y, s), literal.auc(y, s))
    for thresholds in (values, [low - 1, high + 1], [-np.inf, 0.5, float(high), np.inf]):
        sweep = wm.threshold_sweep(y, s, thresholds=thresholds)
        close([sweep.tp, sweep.fp], literal.counts_at(y, s, thresholds)[:2])
