from dataclasses import asdict

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import watermelon as wm
import watermelon.distributed as wmd
from watermelon._base.errors import UndefinedMeasureWarning


def assert_same(result, expected, rel=1e-9):
    for name, value in asdict(expected).items():
        if isinstance(value, float | tuple) and name != "names":
            value = pytest.approx(value, rel=rel, abs=1e-15, nan_ok=True)
        assert getattr(result, name) == value, name


def assert_as_in_memory(y, scores, weights, size, metric="roc_auc", **options):
    expected = wm.confidence_interval(metric, y, scores, sample_weight=weights, **options)
    y, scores, weights = (
        None if column is None else da.from_array(np.asarray(column), size)
        for column in (y, scores, weights)
    )
    found = wmd.confidence_interval(metric, y, scores, sample_weight=weights, **options)
    assert_same(found, expected)


@pytest.mark.parametrize("scale", [None, 1, 1e90, 1e-90])
@pytest.mark.parametrize("column", ["score", "other"])
def test_intervals_equal_those_in_memory(table, column, scale):
    weights = scale and table.weight**3 * np.where(table.label, scale, 1)
    assert_as_in_memory(table.label, table[column], weights, 1000)


@pytest.fixture
def shuffled(monkeypatch):
    monkeypatch.setattr("watermelon.distributed.summaries._MOST_BYTES_KEPT", 0)


@pytest.mark.usefixtures("shuffled")
@pytest.mark.parametrize(
    ("metric", "is_weighted"),
    [
        ("accuracy", False),
        ("f1", True),
        ("r2", True),
        ("ece", False),
        ("ks", True),
        ("pr_auc", False),
    ],
)
def test_comparisons_equal_those_in_memory(table, metric, is_weighted):
    a, b = (1 / (1 + np.exp(-table[name].to_numpy(float))) for name in ("score", "other"))
    columns = [
        table.label.to_numpy(),
        *((a > 0.6, b > 0.6) if metric in ("accuracy", "f1") else (a, b)),
    ]
    weights = table.weight.to_numpy() if is_weighted else None
    expected = wm.compare(metric, *columns, sample_weight=weights)
    *columns, weights = (x if x is None else da.from_array(x, 2500) for x in (*columns, weights))
    result = wmd.compare(metric, *columns, sample_weight=weights)
    assert_same(result, expected, rel=1e-7)


@pytest.mark.usefixtures("shuffled")
def test_several_classes_and_huge_scores():
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(3, size=900))  # no partition has every class
    scores = np.eye(3)[y] + rng.normal(size=(900, 3))
    assert_as_in_memory(y, scores.argmax(1), None, 250, "f1_macro")
    assert_as_in_memory(y, scores, None, 250, "roc_auc_ovo")
    assert_as_in_memory(y == 0, (50 * scores[:, 0]).astype(int) + 2**60, None, 250)


def test_options(table):
    options = {"method": "delong", "confidence_level": 0.8, "pos_label": False}
    assert_as_in_memory(table.label, table.score, None, 2000, wm.rank_loss, **options)


ROW = st.tuples(st.booleans(), st.integers(0, 12), st.sampled_from([0, 0.5, 1, 7]))


@settings(max_examples=20)
@given(st.lists(ROW, max_size=40), st.booleans(), st.sampled_from([None, "delong_logit"]))
def test_any_rows(rows, weighted, method):
    y, scores, weights = zip(*rows, (True, 9, 1), (False, 2, 1), strict=True)
    assert_as_in_memory(y, scores, weights if weighted else None, 11, method=method)


@pytest.mark.parametrize("weights", [None, np.arange(40) / 10])
@pytest.mark.parametrize("scores", [np.arange(40), np.ones(40)], ids=["perfect", "all tied"])
def test_data_without_variation(scores, weights):
    assert_as_in_memory(np.arange(40) > 25, scores, weights, 15)


def test_a_variance_worked_by_hand(chunked):
    y, scores = chunked([1, 1, 1, 0, 0, 0]), chunked([3, 5, 6, 1, 3, 4])
    found = wmd.confidence_interval("roc_auc", y, scores, method="delong")
    assert (found.estimate, found.standard_error**2) == pytest.approx((5 / 6, 1 / 27), rel=1e-14)


def test_one_class_has_no_interval(chunked):
    with pytest.warns(UndefinedMeasureWarning):
        assert np.isnan(wmd.confidence_interval("roc_auc", chunked([1, 1]), chunked([1, 2])).low)


def test_what_needs_resampling_is_refused(chunked):
    y = chunked([0, 1])
    with pytest.raises(ValueError, match="needs resampling"):
        wmd.confidence_interval(lambda y, s: s.mean(), y, y)
    with pytest.raises(ValueError, match="whole AUC"):
        wmd.confidence_interval("f1", y, y, method="delong")
    with pytest.raises(ValueError, match="method must be one of"):
        wmd.confidence_interval("roc_auc", y, y, method="bca")


@pytest.mark.parametrize("n", [5, 300])
@pytest.mark.parametrize("scale", [None, 1, 1e90])
def test_the_median_error_is_as_in_memory(n, scale):
    rng = np.random.default_rng(0)
    y, a, b = rng.normal(size=(3, n)).round(1)
    weights = scale and scale * (np.arange(n) % 3)
    assert_as_in_memory(y, a, weights, 47, "median_absolute_error")
    expected = wm.compare("median_absolute_error", y, a, a + b, sample_weight=weights)
    *columns, weights = (x if x is None else da.from_array(x, 47) for x in (y, a, a + b, weights))
    assert_same(wmd.compare("median_absolute_error", *columns, sample_weight=weights), expected)
