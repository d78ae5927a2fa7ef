import inspect
import warnings

import numpy as np
import pytest

import watermelon as wm
import watermelon.distributed as wmd

AVERAGES = ["micro", "macro", "macro_pr", "weighted", None]
OF_CLASSES = [
    ("accuracy_score", {"normalize": False}),
    ("error_rate", {}),
    ("balanced_accuracy_score", {"adjusted": True}),
    ("matthews_corrcoef", {}),
    ("cohen_kappa_score", {"weights": "quadratic"}),
    ("cost_sensitive_error", {"cost_matrix": np.arange(25).reshape(5, 5)}),
    ("precision_score", {"average": "macro", "labels": ["e", "a", "z"]}),
    ("recall_score", {"average": None, "zero_division": np.nan}),
    ("fbeta_score", {"average": "weighted", "beta": 2}),
    ("precision_recall_fscore_support", {}),
    ("confusion_matrix", {"labels": ["c", "a"], "normalize": "true"}),
    *(("f1_score", {"average": average}) for average in AVERAGES),
]


def outcome(function, *columns, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return function(*columns, **options), [str(warning.message) for warning in caught]


def assert_same(name, columns, chunked, size, weights=None, /, **options):
    expected, said = outcome(getattr(wm, name), *columns, sample_weight=weights, **options)
    lazy = [None if column is None else chunked(column, size) for column in (*columns, weights)]
    found, says = outcome(getattr(wmd, name), *lazy[:2], sample_weight=lazy[2], **options)
    assert (type(found), says) == (type(expected), said)
    several = isinstance(found, tuple)
    for ours, theirs in zip(found, expected, strict=True) if several else [(found, expected)]:
        np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=1e-12, strict=True)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("name", "options"), OF_CLASSES)
def test_label_measures_equal_those_in_memory(chunked, name, options, weighted):
    rng = np.random.default_rng(1)
    truth, predicted = rng.choice(list("bcd"), (2, 90))
    truth[50], predicted[89] = "a", "e"  # each in one partition, the second of no weight
    weights = rng.random(90) * (np.arange(90) < 80) if weighted else None
    assert_same(name, (truth, predicted), chunked, 20, weights, **options)


@pytest.mark.parametrize("average", ["binary", "macro", None])
@pytest.mark.parametrize("truth", [[False] * 4, [True] * 4, [True, True, False, False]])
def test_bools_of_one_class(chunked, truth, average):
    assert_same("recall_score", (truth, truth), chunked, 2, average=average)
    assert_same("confusion_matrix", (truth, truth), chunked, 2)


@pytest.mark.parametrize("dtypes", ["qq", "Bd", "ff", "?q"])
@pytest.mark.parametrize("name", ["accuracy_score", "error_rate"])
def test_numbers_are_right_as_often_as_in_memory(chunked, name, dtypes):
    labels = np.random.default_rng(2).integers(4, size=(2, 90)) * 50
    assert_same(name, list(map(np.astype, labels, dtypes)), chunked, 20)
    with pytest.raises(wm.InputError, match=r"y_pred must hold class labels.* 0\.5 at position 2"):
        getattr(wmd, name)(chunked([1.0, 0, 1]), chunked([1, 0, 0.5]))


def test_the_matrix_of_data_frame_columns(table, frame):
    found = wmd.confusion_matrix(frame.label, frame.flag, pos_label=False)
    expected = wm.confusion_matrix(table.label, table.flag, pos_label=False)
    assert found == expected
    assert (found.tp, type(found.tp), repr(found)) == (expected.tp, int, repr(expected))


@pytest.mark.parametrize("dtype", ["category", "string", "Int64"])
def test_pandas_dtypes(table, frame, dtype):
    found, expected = (
        module.confusion_matrix(*((data[c] * 3).astype(dtype) for c in ("label", "flag")))
        for module, data in ((wmd, frame), (wm, table))
    )
    assert found == expected


def test_many_classes_need_no_table(chunked):
    truth = np.arange(50_000)
    predicted = np.where(truth % 3, truth, truth // 2)
    assert_same("f1_score", (truth, predicted), chunked, 20_000, average="macro")
    found = wmd.confusion_matrix(chunked(truth, 20_000), chunked(predicted, 20_000))
    np.testing.assert_array_equal(found.fp, wm.confusion_matrix(truth, predicted).fp, strict=True)


def test_arguments_keep_their_names(chunked):
    assert wmd.cohen_kappa_score(y1=chunked([0, 1, 1]), y2=chunked([0, 1, 1])) == 1
    for name, _ in OF_CLASSES:
        ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (wmd, wm))
        assert [*ours, "axis"] == [*theirs]


REGRESSION = ["mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score"]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", REGRESSION)
def test_regression_far_from_zero(table, chunked, name, weighted):
    columns = table.amount + 1e9, table.score + 1e9
    assert_same(name, columns, chunked, 1000, table.weight if weighted else None)


@pytest.mark.parametrize("multioutput", ["raw_values", "variance_weighted", [1, 2]])
def test_several_outputs(table, chunked, multioutput):
    columns = table[["amount", "other"]].to_numpy(), table[["score", "weight"]].to_numpy()
    assert_same("r2_score", columns, chunked, (2500, 1), multioutput=multioutput)


@pytest.mark.parametrize("force_finite", [True, False])
@pytest.mark.parametrize("truth", [[0.1] * 5, [0.1]])
def test_r2_of_a_constant(chunked, truth, force_finite):
    for predicted in (truth, np.add(truth, 1)):
        assert_same("r2_score", (truth, predicted), chunked, 2, force_finite=force_finite)
