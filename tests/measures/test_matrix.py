import dataclasses
import pickle
import tracemalloc

import numpy as np
import pytest
import sklearn.metrics as sk
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import literal
import watermelon as wm
from literal import close, labelled
from wmcore.sums import count_pairs


@pytest.mark.kernel
@given(labelled(), st.sampled_from([None, "true", "pred", "all"]))
def test_against_a_loop_and_scikit_learn(case, normalize):
    y, p, w = case
    labels = sorted({*y.tolist(), *p.tolist()})
    matrix = wm.confusion_matrix(y, p, sample_weight=w)
    assert matrix.labels.tolist() == labels
    assert np.asarray(matrix).dtype == (np.int64 if w is None else np.float64)
    close(matrix, literal.confusion(y, p, labels, w))
    options = {
        "sample_weight": w,
        "normalize": normalize,
        "labels": labels[::-1][:3] + y[:1].tolist(),
    }
    options["labels"] = list(dict.fromkeys(options["labels"]))
    close(wm.confusion_matrix(y, p, **options), sk.confusion_matrix(y, p, **options))


@pytest.mark.kernel
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", ">i2", "u4", "i8", "u8", "f2", "f4", "f8", "U3"]
)
@pytest.mark.parametrize(
    ("n", "k"), [(63, 2), (16_400, 3), (16_400, 10), (600_001, 2), (99_999, 90)]
)
def test_every_dtype_and_size(dtype, n, k):
    r, k = np.random.default_rng(n), 2 if dtype == "?" else min(k, 10) if dtype == "U3" else k
    y, p, w = r.integers(k, size=n), r.integers(k, size=n), r.random(n)
    low = -k // 2 if "i" in dtype or "f" in dtype else 0
    ours = (np.arange(low, low + k).astype(dtype)[column] for column in (y, p))
    y_true, y_pred = ours
    assert np.array_equal(wm.confusion_matrix(y_true, y_pred).ravel(), np.bincount(y * k + p))
    close(wm.confusion_matrix(y_true, y_pred, sample_weight=w).ravel(), np.bincount(y * k + p, w))


@pytest.mark.kernel
@pytest.mark.parametrize("k", [2, 5, 70])
def test_a_batch_is_each_model_alone(k):
    r = np.random.default_rng(k)
    y, p, w = r.integers(k, size=9000), r.integers(k, size=(8, 9000, 5)), r.random(9000)
    batch = wm.confusion_matrix(y, p, sample_weight=w, axis=1)
    alone = wm.confusion_matrix(y, p[7, :, 3], sample_weight=w)
    assert batch.shape == (8, 5, k, k)
    assert np.array_equal(batch[7, 3], alone)
    for name in ("tn", "recall", "f1", "mcc", "accuracy"):
        close(getattr(batch, name)[7, 3], getattr(alone, name))


@pytest.mark.kernel
def test_any_byte_but_zero_is_true():
    y = np.tile(np.uint8([0, 2, 255, 1]), 100).view(bool)
    for w in (None, np.ones(400)):
        assert wm.confusion_matrix(y, y, sample_weight=w).tolist() == [[100, 0], [0, 300]]


def test_every_attribute():
    y, p = [1] * 8 + [0] * 12, [1] * 6 + [0] * 2 + [1] * 3 + [0] * 9
    m = wm.confusion_matrix(y, p)
    assert (m.tp, m.fp, m.fn, m.tn) == (6, 3, 2, 9)
    close([m.precision, m.recall, m.specificity, m.npv], [6 / 9, 6 / 8, 9 / 12, 9 / 11])
    close([m.fpr, m.fnr, m.accuracy, m.error_rate], [3 / 12, 2 / 8, 15 / 20, 5 / 20])
    close(
        [m.positive_likelihood_ratio, m.negative_likelihood_ratio], sk.class_likelihood_ratios(y, p)
    )
    close([m.f1, m.fbeta(2)], [sk.f1_score(y, p), sk.fbeta_score(y, p, beta=2)])
    close([m.mcc, m.kappa], [sk.matthews_corrcoef(y, p), sk.cohen_kappa_score(y, p)])
    close(m.balanced_accuracy, sk.balanced_accuracy_score(y, p))


def test_the_positive_class_is_never_guessed():
    y, p = ["是", "否", "是"], ["是", "是", "是"]
    assert wm.confusion_matrix(y, p).tp.tolist() == [0, 2]
    assert wm.confusion_matrix(y, p, pos_label="是").tp == 2
    assert wm.confusion_matrix([-1, 1, 1], [-1, 1, -1]).fn == 1
    assert wm.confusion_matrix([0, 0], [0, 0]).tn == 2


def test_hard_labels():
    assert wm.confusion_matrix([False] * 3, [False] * 3).tolist() == [[3, 0], [0, 0]]
    for p in ([0.0, 1.0, 1.0], [False, True, True]):
        assert wm.confusion_matrix([0, 1, 1], p).tolist() == [[1, 0], [0, 2]]
    coarse = np.float32([2**24 + 2, 2**24 + 4])
    assert wm.confusion_matrix(coarse, coarse).labels.tolist() == coarse.tolist()
    big = wm.confusion_matrix(np.uint64([2**63 + 1, 2**63]), np.int64([-1, -1]))
    assert big.labels.tolist() == [-1, 2**63, 2**63 + 1]


def test_weights_leave_no_noise_where_zero_is_right():
    matrix = wm.confusion_matrix([0, 1, 2], [1, 1, 1], sample_weight=[0.1, 1e17, 0.2])
    assert (matrix.tn[1], matrix.fp[1]) == (0, 0.1 + 0.2)


def test_undefined_is_nan_with_the_reason():
    with pytest.warns(wm.UndefinedMeasureWarning, match="no row is predicted positive"):
        assert np.isnan(wm.confusion_matrix([0, 1], [0, 0]).precision)


@given(labelled(), st.integers(1, 59))
def test_parts_merge_into_the_whole(case, cut):
    y, p, _ = case
    cut = min(cut, len(y) - 1)
    parts = [wm.confusion_matrix(y[part], p[part]) for part in (slice(cut), slice(cut, None))]
    assert parts[0] + parts[1] == sum(parts) == wm.confusion_matrix(y, p)


def test_normalised_matrices_add_as_arrays():
    shares = wm.confusion_matrix([0, 1, 1], [0, 1, 0], normalize="true")
    close((shares + shares) / 2, [[1, 0], [0.5, 0.5]])


def test_a_fold_that_lacks_a_class_is_not_taken_as_binary():
    folds = [wm.confusion_matrix([0, 1, 2], [0, 1, 2]), wm.confusion_matrix([0, 0, 1, 1], [1] * 4)]
    assert wm.average_measure("recall", folds, average="micro") == 5 / 7


def test_merging_refuses_other_kinds():
    text = wm.confusion_matrix(["a", "b"], ["a", "b"], pos_label="a")
    with pytest.raises(ValueError, match="mix kinds"):
        text + wm.confusion_matrix([0], [1])
    with pytest.raises(ValueError, match="different positive"):
        text + wm.confusion_matrix(["a", "b"], ["a", "b"], pos_label="b")


def test_50000_classes_take_memory_in_proportion():
    r = np.random.default_rng(0)
    y = np.arange(150_000) % 50_000
    p = np.where(r.random(len(y)) < 0.7, y, r.integers(50_000, size=len(y)))
    tracemalloc.start()
    macro = wm.f1_score(y, p, average="macro")
    merged = wm.confusion_matrix(y[:999], p[:999]) + wm.confusion_matrix(y[999:], p[999:])
    f1, peak = merged.f1, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    close([macro, f1.mean()], [sk.f1_score(y, p, average="macro")] * 2)
    assert peak < 60e6


def test_a_listed_matrix_gives_its_table():
    y = np.arange(9000) % 3000
    p, labels = np.roll(y, 1), [5, 4, 2999, 0]
    assert np.array_equal(wm.confusion_matrix(y, p), sk.confusion_matrix(y, p))
    close(wm.confusion_matrix(y, p, labels=labels), sk.confusion_matrix(y, p, labels=labels))


def test_it_acts_as_scikit_learns_array():
    matrix = wm.confusion_matrix([0, 1, 1, 1], [0, 1, 1, 0])
    tn, fp, fn, tp = matrix.ravel()
    assert (tn, fp, fn, tp, matrix[1, 0], matrix.sum(), len(matrix)) == (1, 0, 1, 2, 1, 4, 2)
    close(matrix / matrix.sum(axis=1, keepdims=True), [[1, 0], [1 / 3, 2 / 3]])
    assert (matrix == [[1, 0], [1, 2]]).all()


def test_it_is_frozen_and_picklable():
    matrix = wm.confusion_matrix([0, 1], [1, 1])
    np.asarray(matrix)[:] = 9
    for edit in (lambda: np.fill_diagonal(matrix, 0), matrix[0].sort, matrix.labels.sort):
        with pytest.raises(ValueError, match="read-only"):
            edit()
    assert pickle.loads(pickle.dumps(matrix)).tolist() == [[0, 1], [0, 1]]
    with pytest.raises(dataclasses.FrozenInstanceError):
        matrix.labels = [2, 3]


def test_printing_aligns_chinese_and_disarms_escapes():
    labels = ["好瓜", "bad", "\x1b[2J"]
    matrix = wm.confusion_matrix(labels, labels)
    assert len({cell_len(line) for line in repr(matrix).splitlines()}) == 1
    assert "好瓜" in repr(matrix)
    assert "\x1b" not in repr(matrix)
    assert matrix.to_frame().iloc[-1].tolist() == ["好瓜", "好瓜", 1]


def test_averages_over_folds():
    folds = [
        wm.confusion_matrix([1, 1, 0], [1, 0, 0]),
        wm.confusion_matrix([1, 0, 0, 0], [1, 1, 1, 1]),
    ]
    precision, recall = (1 + 1 / 4) / 2, (1 / 2 + 1) / 2
    close(wm.average_measure("precision", folds, average="macro"), precision)
    close(wm.average_measure("f1", folds, average="macro_pr"), 2 / (1 / precision + 1 / recall))
    close(wm.average_measure("f1", folds, average="macro"), (2 / 3 + 2 / 5) / 2)
    close(wm.average_measure("f1", folds, average="micro"), sum(folds).f1)


@pytest.mark.parametrize("average", ["micro", "macro", "weighted"])
def test_averages_over_classes_and_labels(average):
    r = np.random.default_rng(0)
    y, p = r.integers(4, size=(2, 99))
    for matrix in (wm.confusion_matrix(y, p), wm.multilabel_confusion_matrix(y, p)):
        close(wm.average_measure("f1", matrix, average=average), sk.f1_score(y, p, average=average))
    y, p = r.integers(2, size=(2, 99, 3))
    close(
        wm.average_measure("specificity", wm.multilabel_confusion_matrix(y, p), average="macro"),
        sk.recall_score(1 - y, 1 - p, average="macro"),
    )
    for options in ({}, {"samplewise": True, "labels": [2, 0], "sample_weight": r.random(99)}):
        close(
            wm.multilabel_confusion_matrix(y, p, **options),
            sk.multilabel_confusion_matrix(y, p, **options),
        )


@pytest.mark.kernel
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("code", [-1, 3, 100])
def test_a_code_outside_its_classes_is_refused(dtype, code):
    row = np.array([[0, code, 1]]).astype(dtype)
    with pytest.raises(ValueError, match="outside its classes"):
        count_pairs(row[0], row, None, (0, 3), (0, 3))


def test_the_flat_dict_has_the_positive_class_or_else_each_class():
    given = ["a", "a", "b"], ["a", "b", "b"]
    of_one = wm.confusion_matrix(*given, pos_label="b").to_dict()
    assert (of_one["fp"], of_one["precision"], of_one["accuracy"]) == (1, 0.5, 2 / 3)
    of_each = wm.confusion_matrix(*given).to_dict()
    assert (of_each["recall/a"], of_each["recall/b"], of_each["accuracy"]) == (0.5, 1, 2 / 3)
