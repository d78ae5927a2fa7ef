import numpy as np
import pytest
import sklearn.metrics as sk
from hypothesis import given
from hypothesis import strategies as st

import literal
import watermelon as wm
from literal import SHAPES, close, scored

INF = float("inf")
AREAS = [wm.roc_auc_score, wm.average_precision_score, wm.rank_loss, wm.break_even_point]


@pytest.mark.kernel
@given(scored(most=1500))
def test_against_the_literal_formulas(case):
    y, s, w = case
    close(wm.roc_auc_score(y, s, sample_weight=w), literal.auc(y, s, w))
    close(wm.rank_loss(y, s, sample_weight=w), 1 - literal.auc(y, s, w))
    close(wm.break_even_point(y, s, sample_weight=w), literal.break_even(y, s, w))


@given(scored(most=700), st.sampled_from([None, 1, 0.5, 0.1, 1 / 3]))
def test_against_scikit_learn(case, max_fpr):
    y, s, w = case
    options = {"sample_weight": w, "max_fpr": max_fpr}
    close(wm.roc_auc_score(y, s, **options), sk.roc_auc_score(y, s, **options))
    close(
        wm.average_precision_score(y, s, sample_weight=w),
        sk.average_precision_score(y, s.astype(float), sample_weight=w),
    )


@pytest.mark.kernel
@pytest.mark.parametrize("shape", SHAPES)
def test_many_rows_of_every_shape(shape):
    r = np.random.default_rng(1)
    n = 300_001
    y, s = r.random(n) < 0.3, SHAPES[shape](r, n)
    for w in (None, r.integers(1, 9, n)):
        fpr, tpr, thresholds = sk.roc_curve(y, s, sample_weight=w, drop_intermediate=False)
        curve = wm.roc_curve(y, s, sample_weight=w, drop_intermediate=False)
        assert np.array_equal(curve, (fpr, tpr, thresholds))
        close(wm.roc_auc_score(y, s, sample_weight=w), np.trapezoid(tpr, fpr))
        precision, recall, _ = pr = wm.precision_recall_curve(y, s, sample_weight=w)
        close(wm.average_precision_score(y, s, sample_weight=w), -np.diff(recall) @ precision[:-1])
        close(wm.break_even_point(y, s, sample_weight=w), pr.break_even_point)
        close(
            wm.roc_auc_score(y, s, sample_weight=w, max_fpr=0.3),
            sk.roc_auc_score(y, s, sample_weight=w, max_fpr=0.3),
        )


@pytest.mark.kernel
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("prevalence", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("tie_size", [1, 4, 12, 60, 200])
def test_pairs_are_counted_exactly_in_buckets_of_any_size(tie_size, prevalence, dtype):
    r, limits = np.random.default_rng(tie_size), np.finfo(dtype)
    extremes = np.array([0, limits.smallest_subnormal, limits.tiny, limits.max, INF], dtype)
    for n in (2, 9, 192, 193, 3000, 140_000):
        spread = r.normal(size=n // tie_size + 2).astype(dtype)
        neighbours = dtype(1) + np.arange(len(spread), dtype=dtype) * limits.eps
        for values in (spread, neighbours, np.concatenate([spread, extremes, -extremes])):
            y, s = r.random(n) < prevalence, r.choice(values, n)
            y[:2] = True, False
            negatives = np.sort(s[~y])
            twice = sum(negatives.searchsorted(s[y], side).sum() for side in ("left", "right"))
            assert wm.roc_auc_score(y, s) == pytest.approx(
                twice / 2 / y.sum() / len(negatives), 1e-15
            )


@pytest.mark.kernel
@pytest.mark.parametrize("bits", [0x7FF0000000000001, 0xFFF0000000000001, 0x7FFFFFFFFFFFFFFF])
@pytest.mark.parametrize("n", [10, 1000])
def test_every_kind_of_nan_is_refused(bits, n):
    s = np.arange(n, dtype=float)
    s.view(np.uint64)[5] = bits
    with pytest.raises(wm.InputError, match="NaN"):
        wm.roc_auc_score(np.arange(n) % 2, s)


@pytest.mark.kernel
def test_weighted_sums_are_the_same_bits_everywhere():
    r = np.random.default_rng(2)
    y, s, w = r.random(600_000) < 0.3, r.random(600_000).round(5), r.random(600_000)
    found = [measure(y, s, sample_weight=w).hex() for measure in AREAS]
    assert found == [
        "0x1.0074eb2906bc2p-1",
        "0x1.33e12d5b42e76p-2",
        "0x1.ff1629adf287cp-2",
        "0x1.342b8ecf4a82ap-2",
    ]
    assert [m(y, [s, s], sample_weight=w, axis=1)[1].hex() for m in AREAS] == found
    close(float.fromhex(found[0]), sk.roc_auc_score(y, s, sample_weight=w))


def test_equal_weights_do_not_drift_over_a_long_tie():
    r = np.random.default_rng(0)
    y, s = r.random(6_000_000) < 0.3, np.maximum(r.random(6_000_000), 0.5)
    weighted = wm.average_precision_score(y, s, sample_weight=np.full(len(y), 0.1))
    assert weighted == pytest.approx(wm.average_precision_score(y, s), abs=1e-13)


@pytest.mark.kernel
@pytest.mark.parametrize("n_values", [1, 2])
def test_a_cell_of_over_a_million_rows(n_values):
    r = np.random.default_rng(4)
    y, is_high = r.random(2_200_000) < 0.3, r.integers(n_values, size=2_200_000)
    s = np.where(r.random(len(y)) < 0.999, 1 + is_high * 2.0**-52, r.normal(size=len(y)))
    negatives = np.sort(s[~y])
    twice = sum(negatives.searchsorted(s[y], side).sum() for side in ("left", "right"))
    assert wm.roc_auc_score(y, s) == pytest.approx(twice / 2 / y.sum() / len(negatives), 1e-15)


def test_more_pairs_than_32_bits_hold():
    y = np.arange(400_000) % 2 == 1
    assert wm.roc_auc_score(y, np.arange(400_000.0)) == 200_001 / 400_000


@pytest.mark.parametrize(
    ("y", "s", "auc", "ap"),
    [
        ([1, 0, 1, 0], [0.7, 0.7, 0.7, 0.2], 0.75, 2 / 3),
        ([0, 1, 0, 0, 0], [0.3] * 5, 0.5, 0.2),
        ([0, 1, 0], [INF, INF, 0], 0.75, 0.5),
        ([0, 1, 0], [-INF, -1e308, -INF], 1, 1),
        ([0, 0, 1, 1], np.float32([20, 21, 30, 31]), 1, 1),
        ([0, 0, 1, 1], [4, 3, 2, 1], 0, 5 / 12),
        ([0, 1], [-0.0, 0.0], 0.5, 0.5),
        ([0, 1], [0.0, 5e-324], 1, 1),
        ([0, 1], [2**53, 2**53 + 1], 1, 1),
        ([0, 1], np.uint64([2**64 - 2, 2**64 - 1]), 1, 1),
        ([0, 1, 0], [10**30, 10**30 + 1, 0.5], 1, 1),
        ([0, 1, 0], [2**60, 2**60 + 1, 0.5], 1, 1),
        ([0, 1], 1 + np.finfo(np.longdouble).eps * np.arange(2), 1, 1),
        ([-1, 1, 1], [False, True, True], 1, 1),
    ],
)
def test_hard_scores(y, s, auc, ap):
    assert wm.roc_auc_score(y, s) == auc
    close(wm.average_precision_score(y, s), ap)


def test_both_columns_of_binary_probabilities_are_refused():
    with pytest.raises(ValueError, match="column alone"):
        wm.average_precision_score([0, 1], [[0.9, 0.1], [0.2, 0.8]])


def test_break_even_point_shares_a_tie():
    assert wm.break_even_point([0, 1, 1, 1, 1, 0], [0.9, 0.8, 0.8, 0.8, 0.8, 0.5]) == 0.75


@pytest.mark.parametrize("measure", AREAS)
def test_no_positive_row_is_undefined(measure):
    with pytest.warns(wm.UndefinedMeasureWarning, match="because") as caught:
        value = measure([0, 0, 0], [0.1, 0.2, 0.3])
    assert value == 0 if measure is wm.average_precision_score else np.isnan(value)
    assert [warning.filename for warning in caught] == [__file__]


def test_no_negative_row_has_no_auc():
    with pytest.warns(wm.UndefinedMeasureWarning, match="one class"):
        assert np.isnan(wm.roc_auc_score([1, 1, 1], [0.1, 0.2, 0.3]))


@pytest.mark.kernel
@pytest.mark.parametrize("measure", AREAS)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_batch_is_each_model_alone(measure, axis):
    r = np.random.default_rng(3)
    y, w, s = r.random(9000) < 0.3, r.random(9000), r.normal(size=(4, 5, 9000)).round(3)
    alone = [[measure(y, model, sample_weight=w) for model in row] for row in s]
    assert measure(y, np.moveaxis(s, -1, axis), sample_weight=w, axis=axis).tolist() == alone


def test_published_figures(reference):
    fawcett = reference("fawcett_20.csv")
    y, s = np.float64(fawcett["label"]), np.float64(fawcett["score"])
    close(wm.average_precision_score(y, s), 0.7357475805927819)
    sweep = wm.threshold_sweep(y, s)
    assert (sweep.accuracy.max(), sweep.least_cost().threshold) == (0.7, 0.54)
    rocr = reference("rocr_simple.csv")
    auc = wm.roc_auc_score(np.float64(rocr["label"]), np.float64(rocr["score"]))
    assert auc == pytest.approx(0.8341875, abs=1e-7)


class TestSeveralClasses:
    @staticmethod
    def data(seed, k=4, n=60):
        r = np.random.default_rng(seed)
        y = np.concatenate([np.arange(k), r.integers(k, size=n - k)])
        s = r.integers(1, 6, (n, k)) + 2.0 * np.eye(k)[y]
        return np.array(list("adgk"))[y], s / s.sum(1, keepdims=True), r.random(n)

    @pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
    @pytest.mark.parametrize("seed", range(4))
    def test_one_against_the_rest(self, average, seed):
        y, s, w = self.data(seed)
        options = {"average": average, "sample_weight": w if seed % 2 else None}
        close(
            wm.roc_auc_score(y, s, multi_class="ovr", **options),
            sk.roc_auc_score(y, s, multi_class="ovr", **options),
        )
        close(
            wm.average_precision_score(y, s, **options), sk.average_precision_score(y, s, **options)
        )

    @pytest.mark.parametrize("average", ["macro", "weighted"])
    def test_one_against_one(self, average):
        y, s, w = self.data(5)
        options, repeats = {"average": average, "multi_class": "ovo"}, (w * 3).astype(int) + 1
        close(wm.roc_auc_score(y, s, **options), sk.roc_auc_score(y, s, **options))
        close(
            wm.roc_auc_score(y, s, sample_weight=repeats, **options),
            sk.roc_auc_score(y.repeat(repeats), s.repeat(repeats, 0), **options),
        )

    @pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
    @pytest.mark.parametrize("weighted", [False, True])
    def test_multilabel(self, average, weighted):
        r = np.random.default_rng(6)
        y = r.permuted(np.tile([0, 0, 1, 1, 0], (40, 1)), axis=1)
        s, options = r.random(y.shape).round(1), {"average": average}
        options["sample_weight"] = r.random(40) if weighted else None
        close(
            wm.roc_auc_score(y, s, max_fpr=0.7, **options),
            sk.roc_auc_score(y, s, max_fpr=0.7, **options),
        )
        close(
            wm.average_precision_score(y, s, **options), sk.average_precision_score(y, s, **options)
        )

    def test_an_absent_class_is_left_out(self):
        y, options = [0, 1, 0, 1], {"multi_class": "ovr", "labels": [0, 1, 2]}
        with pytest.warns(wm.UndefinedMeasureWarning, match="classes 2 of 0, 1, 2"):
            close(wm.roc_auc_score(y, np.eye(3)[y], average=None, **options), [1, 1, np.nan])
        with pytest.warns(wm.UndefinedMeasureWarning):
            assert wm.roc_auc_score(y, np.eye(3)[y], **options) == 1

    def test_columns_are_only_ranked_and_follow_labels(self):
        y, s, _ = self.data(7)
        options = {"multi_class": "ovr", "average": None}
        turned = wm.roc_auc_score(y, s[:, ::-1] * 8 - 3, labels=list("kgda"), **options)
        close(turned[::-1], sk.roc_auc_score(y, s, **options))

    @pytest.mark.parametrize(
        ("y", "options", "message"),
        [
            ([0, 1, 2], {}, "multi_class='ovr'"),
            ([1, 2, 2], {"multi_class": "ovr"}, "labels="),
            ([0, 1, 5], {"multi_class": "ovr", "labels": [0, 1, 2]}, "has 5"),
            ([0, 1, 2], {"multi_class": "ovr", "max_fpr": 0.5}, "max_fpr"),
            ([0, 1, 2], {"multi_class": "ovo", "average": None}, "average"),
            ([0, 2], {"multi_class": "ovr"}, "3 rows"),
        ],
    )
    def test_refusals(self, y, options, message):
        with pytest.raises(ValueError, match=message):
            wm.roc_auc_score(y, np.eye(3), **options)
