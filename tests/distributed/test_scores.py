from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import watermelon as wm
import watermelon.distributed as wmd
from watermelon._base.errors import UndefinedMeasureWarning
from watermelon.distributed import summaries
from watermelon.distributed.ranking import ranges, shards
from watermelon.measures.registry import as_measure

RANKED = ["roc_auc_score", "average_precision_score", "rank_loss", "break_even_point"]
exactly = partial(pytest.approx, rel=1e-12, abs=1e-14)


@pytest.fixture(params=["in memory", "through Dask's shuffle"])
def _either_exchange(request, monkeypatch):
    if request.param != "in memory":
        monkeypatch.setattr(summaries, "_MOST_BYTES_KEPT", 0)


@pytest.mark.usefixtures("_either_exchange")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in RANKED), ("roc_auc_score", {"max_fpr": 0.4})]
)
def test_ranked_measures_equal_those_in_memory(table, frame, name, options, weighted):
    found, expected = (
        getattr(module, name)(
            data.label, data.score, sample_weight=data.weight if weighted else None, **options
        )
        for module, data in ((wmd, frame), (wm, table))
    )
    assert type(found) is float
    assert found == exactly(expected)


def test_they_equal_scikit_learns(table, frame):
    for name in RANKED[:2]:
        expected = getattr(metrics, name)(table.label, table.other, sample_weight=table.weight)
        found = getattr(wmd, name)(frame.label, frame.other, sample_weight=frame.weight)
        assert found == exactly(expected)


SCORES = st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 5e-324, 1.0, np.inf]) | st.floats(-2, 2)
ROWS = st.lists(st.tuples(st.booleans(), SCORES, st.sampled_from([0, 0.1, 1, 7])), max_size=40)


@settings(max_examples=20)
@given(ROWS, st.integers(5, 30), st.sampled_from(RANKED))
def test_any_rows_in_any_chunks(rows, size, name):
    columns = [np.array(c) for c in zip(*rows, (True, 0.5, 1), (False, 0.5, 1), strict=True)]
    y, s, w = (da.from_array(column, size + i) for i, column in enumerate(columns))
    expected = getattr(wm, name)(*columns[:2], sample_weight=columns[2])
    assert getattr(wmd, name)(y, s, sample_weight=w) == exactly(expected)


@pytest.mark.usefixtures("_either_exchange")
@pytest.mark.parametrize("average", [None, "micro"])
@pytest.mark.parametrize("is_multilabel", [False, True])
def test_tables_of_scores(chunked, is_multilabel, average):
    rng = np.random.default_rng(0)
    s = rng.random((90, 3)).round(1)
    y = rng.random(s.shape) < 0.4 if is_multilabel else np.array(list("abc")).repeat(30)
    found = wmd.average_precision_score(chunked(y, 40), chunked(s, 40), average=average)
    assert found == exactly(wm.average_precision_score(y, s, average=average))


@pytest.mark.usefixtures("_either_exchange")
def test_ranges_whose_rows_have_no_weight(chunked):
    y, s = np.arange(90) % 3 == 0, np.arange(90.0)
    w, names = np.where((s > 20) & (s < 70), 0, s % 4), ["auc", "ks", "average_precision"]
    found = wmd.compute(names, chunked(y, 40), chunked(s, 40), sample_weight=chunked(w, 40))
    assert found == {name: exactly(as_measure(name)(y, s, sample_weight=w)) for name in names}


@pytest.mark.usefixtures("_either_exchange")
@pytest.mark.parametrize(
    "scores",
    [
        np.arange(60) % 7 + 2**60,
        (np.arange(60) % 31).astype(np.uint64) + np.uint64(2**63 - 9),
        np.arange(60, dtype=np.int32) + 2**30,
        np.arange(60) % 5 == 0,
        np.arange(60, dtype=np.float16),
        np.arange(60, dtype=">f8")[::-1, None],
        np.full(60, 0.3),
        np.array([*range(30), *np.arange(30) / 2 + 0.25], object),
    ],
    ids=lambda scores: str(scores.dtype),
)
def test_scores_of_every_dtype_are_never_rounded(chunked, scores):
    y = np.arange(60) % 3 == 0
    assert wmd.roc_auc_score(chunked(y, 25), chunked(scores, 25)) == wm.roc_auc_score(y, scores)


def test_scores_that_no_dtype_holds_are_refused(chunked):
    with pytest.raises(TypeError, match="astype"):
        wmd.roc_auc_score(chunked([0, 1]), chunked([Decimal("0.1"), Decimal("0.2")]))


@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [(("ok", "fraud"), "fraud"), ((-1, 1), None), ((1.0, 2.0), 1), ((False, True), False)],
)
def test_a_label_in_one_partition_only(chunked, labels, pos_label):
    y, s = np.array(labels)[[0, 0, 0, 0, 1, 0, 0]], [1, 5, 2, 3, 3, 0, 4]
    found = wmd.average_precision_score(chunked(y), chunked(s), pos_label=pos_label)
    assert found == exactly(wm.average_precision_score(y, s, pos_label=pos_label))


@pytest.mark.usefixtures("_either_exchange")
def test_calls_from_threads_leave_no_files_and_no_settings(table, frame, tmp_path):
    with dask.config.set(temporary_directory=str(tmp_path)), ThreadPoolExecutor(3) as pool:
        found = pool.map(wmd.roc_auc_score, [frame.label] * 3, [frame.score] * 3)
        assert set(found) == {wm.roc_auc_score(table.label, table.score)}
        assert dask.config.get("temporary_directory") == str(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_one_class_is_nan_with_a_warning(chunked):
    with pytest.warns(UndefinedMeasureWarning, match="all of one class"):
        assert np.isnan(wmd.roc_auc_score(chunked([1, 1, 1]), chunked([1, 2, 3])))


@pytest.mark.parametrize("layout", ["shuffled", "sorted", "half tied", "periodic", "uneven"])
def test_ranges_are_balanced(monkeypatch, layout):
    for bound in ("_SMALLEST_RANGE", "_LARGEST_RANGE"):
        monkeypatch.setattr(ranges, bound, 10_000)
    rng, n = np.random.default_rng(0), 200_000
    scores = rng.normal(size=n) ** 5
    if layout in ("sorted", "uneven"):
        scores.sort()
    if layout == "half tied":
        scores[rng.random(n) < 0.5] = 0.5
    if layout == "periodic":
        scores += 1e6 * (np.arange(n) % 40)
    pieces = np.split(scores, [10, 20, 30, 150_000] if layout == "uneven" else 10)
    ranking = as_measure("auc").definition.summariser
    surveys = [ranges.survey(ranking, ranking.read(own > 0, own, None, None)) for own in pieces]
    (borders,) = sum(surveys[1:], surveys[0]).borders()
    sent = shards.pack(scores > 0, scores, None, borders, 0)
    sizes = np.array([len(shard.scores) for shard in sent])
    assert sizes.max() < 13_000
    assert sizes.sum() == n - np.isin(scores, borders).sum()


@pytest.mark.parametrize("weighted", [False, True])
def test_threshold_sweep(table, frame, weighted):
    found, expected = (
        module.threshold_sweep(
            data.label,
            data.score,
            thresholds=[0.25, -np.inf, 9, 0.1, 0.25],
            sample_weight=data.weight if weighted else None,
        )
        for module, data in ((wmd, frame), (wm, table))
    )
    for name in ("thresholds", "tp", "fp", "fn", "tn"):
        np.testing.assert_allclose(
            getattr(found, name), getattr(expected, name), rtol=1e-12, atol=1e-9, strict=True
        )
    assert found.best_fbeta().threshold == expected.best_fbeta().threshold


def test_threshold_sweep_of_one_class_against_the_rest(chunked):
    y, s = list("abbcac"), [1, 2, 3, np.inf, 5, 6]
    found = wmd.threshold_sweep(chunked(y), chunked(s), thresholds=4, pos_label="c")
    assert (found.tp.tolist(), found.fp.tolist(), found.tn.tolist()) == ([2], [1], [3])
    assert np.isnan(found.least_cost(fp_cost=100).threshold)
