"""Names in the data count: those of columns, and the order of ordered categories."""

import datetime
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV

import watermelon as wm

LEVELS = ["low", "medium", "high"]
TABLE = np.eye(3) * 0.7 + 0.1
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, pa.RecordBatch.from_pydict]
ovr = partial(wm.roc_auc_score, multi_class="ovr")


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("spelling", ["{}", "p_{}", "P({})"])
def test_columns_are_matched_to_classes_by_name(frame, spelling):
    table = frame({spelling.format(level): TABLE[:, i] for i, level in enumerate(LEVELS)})
    assert ovr(LEVELS, table) == wm.top_k_accuracy_score(LEVELS, table, k=1) == 1
    assert wm.log_loss(LEVELS, table) == pytest.approx(0.2231, abs=1e-4)
    assert wm.log_loss(LEVELS[:1] * 3, table) == pytest.approx(-np.log([0.8, 0.1, 0.1]).mean())


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["negative", "neutral", "positive"], ["neg", "neu", "pos"]),
        ([0, 1, 2], ["V8", "V9", "V10"]),
    ],
)
def test_columns_that_name_no_class_must_be_sorted(classes, names):
    table = pd.DataFrame(TABLE, columns=names)
    assert ovr(classes, table) == 1
    with pytest.raises(wm.InputError, match="labels="):
        wm.log_loss(classes, table[names[::-1]])
    table = table[[names[1], names[2], names[0]]]
    assert ovr(classes, table, labels=[classes[1], classes[2], classes[0]]) == 1


def test_case_and_separators_do_not_hide_a_class():
    table = pd.DataFrame(TABLE, columns=["Sea_Lion", "Cat", "Bird"])
    assert ovr(["sea lion", "cat", "bird"], table) == 1
    assert ovr(["a", "B", "A"], pd.DataFrame(TABLE, columns=["p_a", "p_B", "p_A"])) == 1


@pytest.mark.parametrize("theirs", ["pred_{}", "{}_hat", "{}"])
@pytest.mark.parametrize("ours", ["{}", "{}_true"])
def test_two_tables_are_paired_whatever_their_names_share(ours, theirs):
    truth = pd.DataFrame(TABLE, columns=LEVELS)
    turned = truth[sorted(LEVELS)].rename(columns=lambda name: theirs.format(name.title()))
    assert wm.mean_squared_error(truth.rename(columns=ours.format), turned) == 0


def test_numbered_classes_name_columns_too():
    assert ovr([3, 1, 2], pl.DataFrame(TABLE, ["3", "1", "2"])) == 1
    assert ovr([1, 2, 3], pd.DataFrame(TABLE)) == ovr([1, 2, 3], pl.DataFrame(TABLE)) == 1


def test_names_that_do_not_fit_are_refused():
    with pytest.raises(wm.InputError, match="name them alike"):
        ovr(LEVELS, pd.DataFrame(TABLE, columns=["low", "mid", "high"]))
    with pytest.raises(wm.InputError, match="but labels is"):
        ovr(LEVELS, pd.DataFrame(TABLE, columns=LEVELS), labels=sorted(LEVELS))


@pytest.mark.parametrize("measure", [wm.log_loss, wm.brier_score_loss, ovr])
def test_labels_name_the_columns_in_any_order(measure):
    assert measure(LEVELS, TABLE, labels=LEVELS) == pytest.approx(measure([0, 1, 2], TABLE))


def test_a_class_that_no_row_has_needs_labels():
    y = np.array([0, 1, 0, 1])
    with pytest.raises(wm.InputError, match="labels="):
        ovr(y, TABLE[y + 1])
    with pytest.warns(wm.UndefinedMeasureWarning):
        assert ovr(y, TABLE[y + 1], labels=[-1, 0, 1]) == 1
    assert wm.log_loss(2 * y, TABLE[2 * y]) == pytest.approx(-np.log(0.8))


ORDERED = [
    lambda codes: pd.Series(pd.Categorical.from_codes(codes, LEVELS, ordered=True)),
    lambda codes: pl.Series(np.array(LEVELS)[codes], dtype=pl.Enum(LEVELS)),
    lambda codes: pa.DictionaryArray.from_arrays(codes, LEVELS, ordered=True),
]


@pytest.mark.parametrize("ordered", ORDERED)
def test_ordered_categories(ordered):
    first, second = ordered([0, 0, 1, 1, 2, 2]), ordered([0, 1, 1, 2, 2, 1])
    assert wm.cohen_kappa_score(first, second, weights="quadratic") == pytest.approx(4 / 7)
    for call in (
        partial(ovr, ordered([0, 1, 2]), TABLE),
        partial(wm.cost_sensitive_error, first, second, cost_matrix=TABLE),
    ):
        with pytest.raises(wm.InputError, match=r"ordered as 'low'.*labels="):
            call()


def test_two_orders_are_refused():
    turned = pd.Categorical(LEVELS, LEVELS[::-1], ordered=True)
    with pytest.raises(wm.InputError, match="but also as"):
        wm.cohen_kappa_score(ORDERED[0]([0, 1, 2]), turned, weights="linear")


@pytest.mark.parametrize("frame", FRAMES)
def test_two_tables_are_paired_by_their_columns_names(frame):
    a, b = [0, 1, 1, 0], [1, 1, 0, 0]
    truth, turned = frame({"a": a, "b": b}), frame({"b": b, "a": a})
    assert wm.mean_squared_error(truth, turned) == 0
    assert wm.f1_score(truth, turned, average="macro") == wm.roc_auc_score(truth, turned) == 1
    assert wm.mean_squared_error(truth, frame({"x": a, "y": b})) == 0
    with pytest.raises(wm.InputError, match="name them alike"):
        wm.mean_squared_error(truth, frame({"b": b, "c": a}))


def test_a_cost_matrix_of_polars_brings_its_classes():
    costs = pl.DataFrame({"yes": [0, 1], "no": [5, 0]})
    assert wm.cost_sensitive_error(["yes", "no"], ["no", "no"], cost_matrix=costs) == 2.5


@pytest.mark.parametrize(
    "column", [pl.Series, pa.array, pd.to_datetime, partial(np.array, dtype="M8[s]")]
)
def test_equal_dates_are_one_class(column):
    days = [datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)]
    assert (
        wm.accuracy_score(column(days), days)
        == wm.accuracy_score(column(days), pl.Series(days))
        == 1
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_python_threshold_is_compared_as_numpy_compares_it(dtype):
    scores = np.array([0.7, 0.3, 0.1], dtype)
    for threshold in (0.7, 0.3, 0.1, np.float64(0.7)):
        sweep = wm.threshold_sweep([1, 1, 1], scores, thresholds=[threshold])
        assert sweep.tp.item() == (scores >= threshold).sum()


@pytest.mark.filterwarnings("ignore::watermelon.UndefinedMeasureWarning")
def test_scikit_learn_tunes_a_threshold_as_with_its_own_mcc():
    r = np.random.default_rng(0)
    y = r.random(200) < 0.4
    X = (4 * y + r.normal(size=200))[:, None]
    ours, theirs = (
        TunedThresholdClassifierCV(
            LogisticRegression(), scoring=sk.make_scorer(mcc), cv=2, thresholds=9
        )
        .fit(X, y)
        .best_threshold_
        for mcc in (wm.matthews_corrcoef, sk.matthews_corrcoef)
    )
    assert ours == theirs


def test_rarer_containers():
    masked = np.ma.array([0.1, 0.2, 0.3], mask=[0, 1, 0])
    with pytest.raises(wm.InputError, match=r"missing at position \(1, 1\)"):
        wm.roc_auc_score([0, 1, 1], [masked.data, masked], axis=1)
    wide = pl.Series([2**100, 2**100 + 1], dtype=pl.Int128)
    assert wm.roc_auc_score([0, 1], wide) == wm.accuracy_score(wide, wide) == 1
    assert wm.mean_absolute_error([[0], [1]], pl.Series([0, 1], dtype=pl.Int128).to_frame()) == 0


class Bfloat16:
    """A tensor of a type that NumPy lacks."""

    itemsize = 2

    def __init__(self, values):
        self.values = (np.float32(values).view(np.uint32) + 0x8000 & 0xFFFF0000).view(np.float32)

    def detach(self):
        return self

    def is_floating_point(self):
        return True

    def float(self):
        return self

    def numpy(self, force=False):
        return self.values


def test_a_softmax_in_low_precision_sums_to_one():
    assert wm.log_loss([0, 1, 2], Bfloat16(TABLE)) == pytest.approx(0.2231, abs=0.002)
    with pytest.warns(UserWarning, match="sum to one"):
        wm.log_loss([0, 1, 2], Bfloat16(TABLE / 2))
