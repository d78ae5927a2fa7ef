"""Operating points and measures of the top, against every order of tied rows."""

from itertools import permutations

import dask.array as da
import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import watermelon as wm
import watermelon.distributed as wmd
from watermelon.measures.registry import as_measure

LITERAL = {
    "precision@2": lambda y: y[:2].sum() / 2,
    "precision@9": lambda y: y.sum() / 9,
    "lift@50%": lambda y: y[:3].mean() / y.mean(),
    "lift@25%": lambda y: (y[0] + y[1] / 2) / 1.5 / y.mean(),
    "mrr": lambda y: 1 / (y.argmax() + 1),
    "ndcg@3": lambda y: (
        (y[:3] / np.log2([2, 3, 4])).sum() / (np.sort(y)[:-4:-1] / np.log2([2, 3, 4])).sum()
    ),
}


@pytest.mark.parametrize("name", LITERAL)
@pytest.mark.parametrize("seed", range(4))
def test_ties_give_the_mean_over_their_orders(name, seed):
    r = np.random.default_rng(seed)
    y, scores = r.permutation([0, 0, 0, 0, 1, 1]), r.integers(3, size=6)
    orders = (list(order) for order in permutations(range(6)))
    expected = np.mean([LITERAL[name](y[o]) for o in orders if (np.diff(scores[o]) <= 0).all()])
    assert as_measure(name)(y, scores) == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["precision@7", "lift@10%", "mrr", "recall@fpr=0.2", "precision@recall=0.5"]
)
def test_a_weight_counts_as_so_many_rows(name):
    r = np.random.default_rng(0)
    y, scores, w = r.random(60) < 0.2, r.integers(4, size=60), r.integers(4, size=60)
    measure = as_measure(name)
    assert measure(y, scores, sample_weight=w) == pytest.approx(
        measure(y.repeat(w), scores.repeat(w))
    )


@pytest.mark.parametrize("level", [0, 0.01, 0.25, 1])
def test_operating_points_are_those_of_scikit_learns_curves(level):
    r = np.random.default_rng(1)
    y = np.arange(500) < 100
    scores = (y + r.normal(size=500)).round(1)
    fpr, tpr, _ = sk.roc_curve(y, scores, drop_intermediate=False)
    precision, recall, _ = (line[:-1] for line in sk.precision_recall_curve(y, scores))
    assert as_measure(f"recall@fpr={level}")(y, scores) == pytest.approx(tpr[fpr <= level].max())
    assert as_measure(f"precision@recall={level}")(y, scores) == pytest.approx(
        precision[recall >= level].max()
    )


@pytest.mark.kernel
@pytest.mark.parametrize("k", [1, 10, 33, 50, None])
@pytest.mark.parametrize("decimals", [0, 9])
def test_dcg(k, decimals):
    r = np.random.default_rng(2)
    gains, scores = r.poisson(0.1, (1500, 50)), r.normal(size=(1500, 50)).round(decimals)
    few = gains[:60], scores[:60]
    assert wm.dcg_score(*few, k=k, log_base=3) == pytest.approx(sk.dcg_score(*few, k=k, log_base=3))
    assert wm.ndcg_score(*few, k=k) == pytest.approx(sk.ndcg_score(*few, k=k))
    order = r.permutation(gains.size)
    columns = (column.ravel()[order] for column in (gains, scores, np.arange(1500).repeat(50)))
    each = wm.by_group(f"ndcg@{k or 99}", *columns).values
    assert np.nan_to_num(each).mean() == pytest.approx(wm.ndcg_score(gains, scores, k=k))


def test_group_auc_weighs_groups_by_their_rows():
    given = [0, 1, 0, 1, 1, 0], [0, 1, 1, 0, 0, 1], [0, 0, 1, 1, 1, 1]
    assert wm.by_group("gauc", *given).mean() == pytest.approx(1 / 3)
    assert wm.by_group("auc", *given).mean() == 0.5


def test_gain_and_lift():
    y, scores = [1, 0, 1, 0, 0], [5, 4, 3, 3, 1]
    share, gain, _ = wm.gain_curve(y, scores)
    assert (share.tolist(), gain.tolist()) == ([0, 0.2, 0.4, 0.8, 1], [0, 0.5, 0.5, 1, 1])
    assert wm.lift_curve(y, scores).lift.tolist() == [2.5, 1.25, 1.25, 1]


@pytest.mark.parametrize("k", [1, 4, 100])
def test_weighted_ndcg_is_that_of_repeated_items(k):
    r = np.random.default_rng(k)
    gains, scores, queries, w = (r.integers(n, size=400) for n in (3, 5, 40, 4))
    weighted = wm.by_group(f"ndcg@{k}", gains, scores, queries, sample_weight=w)
    repeated = wm.by_group(f"ndcg@{k}", *(own.repeat(w) for own in (gains, scores, queries)))
    np.testing.assert_allclose(weighted.values, repeated.values, rtol=1e-12)


def test_an_item_of_half_weight_fills_half_a_place():
    first, second = 1, 1 / np.log2(3)  # the discounts of two places
    value = as_measure("ndcg@2")([0, 1], [0.9, 0.1], sample_weight=[0.5, 1])
    assert value == pytest.approx((first / 2 + second / 2) / first)


@pytest.mark.kernel
@pytest.mark.parametrize("k", [3, 32, 33])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float32, np.float64])
def test_ndcg_of_any_gains(k, dtype):
    r = np.random.default_rng(0)
    gains = (r.exponential(2, (30, 70)) * (r.random((30, 70)) < r.random((30, 1)))).astype(dtype)
    scores = np.asfortranarray(r.normal(size=gains.shape), np.float32)
    expected = sk.ndcg_score(gains.astype(float), scores, k=k)
    assert wm.ndcg_score(gains, scores, k=k) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("classes", [(1, 0), (2, 1), (-1, 1), ("坏", "好")])
def test_ndcg_of_two_classes_counts_the_positive_one_as_relevant(classes):
    rng = np.random.default_rng(0)
    hits, scores, query = rng.integers(2, size=90), rng.random(90), np.arange(90) // 30
    y, named = np.array(classes)[hits], {"pos_label": classes[1]}
    whole = sk.ndcg_score([hits], [scores], k=5)
    mean = sk.ndcg_score(hits.reshape(3, -1), scores.reshape(3, -1), k=5)
    total = wm.Accumulator("ndcg@5", **named)
    for rows in hits == 0, hits == 1:
        total.update(y[rows], scores[rows])
    parts = da.from_array(y, 20), da.from_array(scores, 20)
    assert total.compute() == pytest.approx({"ndcg@5": whole})
    assert wmd.compute("ndcg@5", *parts, **named) == pytest.approx({"ndcg@5": whole})
    interval = wm.confidence_interval("ndcg@5", y, scores, within=query, **named)
    table, options = {"y": y, "s": scores, "q": query}, {"metrics": "ndcg@5", **named}
    report = wm.evaluate(table, label="y", scores="s", within="q", **options)
    assert wm.by_group("ndcg@5", y, scores, query, **named).mean() == pytest.approx(mean)
    assert [interval.estimate, *report.to_frame()["estimate"]] == pytest.approx([mean] * 2)
    X, split = scores[:, None] + hits[:, None] / 5, [(np.arange(60), np.arange(60, 90))]
    fitted = wm.assess(LogisticRegression(), X, y, cv=split, metric="ndcg@5", **named)
    given = LogisticRegression().fit(X[:60], hits[:60]).decision_function(X[60:])
    assert fitted.scores == pytest.approx(sk.ndcg_score([hits[60:]], [given], k=5))


def test_the_cost_curves_of_unlike_groups():
    rng = np.random.default_rng(0)
    groups = np.arange(6).repeat([400, 1, 2, 30, 5, 90])
    y, weights = rng.random(len(groups)) < 0.4, rng.random(len(groups)) * (groups != 4)
    y[401:403], scores = [True, False], (rng.normal(size=len(y)) + y).round(1)
    values = wm.by_group("cost_curve_area", y, scores, groups, sample_weight=weights).values
    assert np.isnan(values[[1, 4]]).all()
    grid = np.linspace(0, 1, 10_001)[:, None]
    for group in 0, 2, 3, 5:
        own = groups == group
        fpr, tpr, _ = sk.roc_curve(y[own], scores[own], sample_weight=weights[own])
        lowest = (grid * (1 - tpr) + (1 - grid) * fpr).min(1)
        assert values[group] == pytest.approx(np.trapezoid(lowest, grid[:, 0]), abs=1e-7)
