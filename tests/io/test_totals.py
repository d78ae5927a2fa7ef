import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from watermelon.io.totals import DOUBTFUL, SURE, Whole, shortlist, summary_rows


def sure_rows(columns, **options):
    return [row for row, chance in summary_rows(columns, **options).items() if chance < SURE]


def subtotals(rows):
    return [group.sum(0) for group in np.array_split(rows, 4)]


FOOTERS = {
    "total": lambda rows: [rows.sum(0)],
    "rounded total": lambda rows: [rows.sum(0).round()],
    "mean": lambda rows: [rows.mean(0)],
    "four statistics": lambda rows: [rows.sum(0), rows.mean(0), rows.min(0), rows.max(0)],
    "subtotals": subtotals,
    "subtotals and total": lambda rows: [*subtotals(rows), rows.sum(0)],
}


def amounts(rng, n_rows, centre=50):
    return (rng.normal(centre, 10, (n_rows, 1)) + rng.normal(0, 8, (n_rows, 3))).round(2)


@pytest.mark.parametrize("n_rows", [20, 3000])
@pytest.mark.parametrize("footer", FOOTERS)
def test_a_footer_is_found_in_any_order(footer, n_rows):
    rng = np.random.default_rng(0)
    rows = amounts(rng, n_rows)
    table = np.vstack([rows, FOOTERS[footer](rows)])
    for order in np.arange(len(table)), rng.permutation(len(table)):
        assert order[sure_rows(list(table[order].T))[0]] >= n_rows


def test_a_geometric_mean():
    rows = np.random.default_rng(0).lognormal(1, 1, (15, 4)).round(2)
    assert sure_rows(np.vstack([np.exp(np.log(rows).mean(0)).round(2), rows]).T) == [0]


def test_a_mean_beside_other_statistics():
    rows = amounts(np.random.default_rng(0), 20)
    for others in [rows.std(0)], [rows.min(0), rows.max(0)]:
        assert set(sure_rows(np.vstack([rows, rows.mean(0), *others]).T)) & {20, 21, 22}


def test_a_deviation_and_the_rows_of_describe():
    rows = amounts(np.random.default_rng(0), 20)
    for ddof in 0, 1:
        assert sure_rows(np.vstack([rows.std(0, ddof=ddof).round(2), rows]).T) == [0]
    assert sure_rows(np.vstack([rows, pd.DataFrame(rows).describe()]).T)[0] >= 20


def accuracies(rng, n, k):
    return (rng.normal(0.7, 0.1, (n, 1)) + rng.normal(0, 0.02, (n, k))).round(2)


@pytest.mark.parametrize(("k", "bound", "n_found"), [(4, DOUBTFUL, 14), (8, SURE, 18)])
def test_a_mean_that_is_rounded_as_the_data_are(k, bound, n_found):
    """Among a few learners, data would often meet it too, so it earns only a remark."""
    rng = np.random.default_rng(0)
    tables = (
        np.vstack([t, t.mean(0).round(2)]) for t in (accuracies(rng, 10, k) for _ in range(20))
    )
    assert sum(summary_rows(t.T, results=True).get(10, 1) < bound for t in tables) >= n_found


def test_small_honest_tables_are_hardly_ever_refused():
    rng = np.random.default_rng(0)
    tables = (accuracies(rng, rng.integers(4, 16), rng.integers(2, 7)) for _ in range(1000))
    assert sum(bool(sure_rows(table.T, results=True)) for table in tables) <= 1


def test_the_order_of_the_rows_changes_no_chance():
    rng = np.random.default_rng(0)
    for _ in range(100):
        rows = accuracies(rng, rng.integers(4, 60), rng.integers(2, 7))
        table = np.vstack([rows, rows.mean(0).round(rng.integers(2, 4))])
        expected, order = summary_rows(table.T, results=True), rng.permutation(len(table))
        shuffled = summary_rows(table[order].T, results=True)
        assert {order[row]: chance for row, chance in shuffled.items()} == expected


def test_the_shortlists_of_the_parts_give_the_finding_of_the_whole():
    rng = np.random.default_rng(0)
    rows = amounts(rng, 20_000)
    table = rng.permutation(np.vstack([rows, rows.mean(0)]))
    whole = Whole.of(table.T)
    listed = np.vstack([part[shortlist(part.T, whole)] for part in np.array_split(table, 3)])
    ((row, chance),) = summary_rows(listed.T, whole).items()
    assert len(listed) < 7000
    assert listed[row] == pytest.approx(rows.mean(0))
    assert chance == pytest.approx(*summary_rows(table.T).values())


def test_the_total_of_labels_centred_on_zero():
    rows = amounts(np.random.default_rng(0), 200, centre=0)
    assert sure_rows(np.vstack([rows.sum(0), rows]).T) == [0]


@pytest.mark.parametrize(("n_groups", "size"), [(20, 2), (12, 3), (3, 2), (3, 4)])
def test_subtotals_that_are_no_larger_than_some_data(n_groups, size):
    rng = np.random.default_rng(0)
    groups = rng.lognormal(3, 1, (n_groups, size, 2)).round(2)
    table = np.vstack([*groups, groups.sum(axis=1)])
    order = rng.permutation(len(table))
    assert order[sure_rows(table[order].T)[0]] >= n_groups * size


@pytest.mark.parametrize("sign", [1, -1])
def test_mean_ranks(sign):
    scores = np.random.default_rng(0).uniform(0.6, 0.9, (14, 4)).round(3)
    table = np.vstack([scores, rankdata(sign * scores, axis=1).mean(0).round(2)])
    assert (sure_rows(table.T), sure_rows(table.T, results=True)) == ([], [14])


def test_a_suspected_row_need_only_meet_a_target():
    table = np.array([[1, 4], [2, 1], [1.5, 2.5]])
    assert (sure_rows(table.T), sure_rows(table.T, suspected=[1, 2])) == ([], [2])


def test_honest_tables_have_none():
    rng = np.random.default_rng(0)
    for _ in range(40):
        n, k, decimals = rng.choice([6, 12, 40]), rng.choice([2, 3, 8]), rng.choice([2, 3, 15])
        for table in (
            (rng.uniform(0.6, 1, (n, 1)) + rng.normal(0, 0.02, (n, k))).clip(0, 1),
            rng.lognormal(2, 2, (n, 1)) * rng.lognormal(0, 0.2, (n, k)),
            rng.poisson(rng.gamma(2, 5, (n, 1)), (n, k)),
            rng.binomial(30, 0.85, (n, k)) / 30,
        ):
            assert sure_rows(table.round(decimals).T, results=True) == []


def test_counts_that_are_mostly_zero_are_data():
    rng = np.random.default_rng(0)
    truths = rng.poisson(8, (50, 1, 8)) * (rng.random((50, 1, 8)) < 0.35)
    for table in truths + rng.integers(-1, 2, (50, 3, 8)) * (truths > 0):
        assert sure_rows(table) == []


@pytest.mark.parametrize("n_rows", [5, 7, 101])
def test_evenly_spaced_or_odd_numbers_are_data(n_rows):
    x = np.linspace(-1, 1, n_rows)
    for columns in (x + 2, x + 2.1), (x**3, 0.9 * x), (x * 0, x * 0), (x, x + np.inf):
        assert sure_rows(columns) == []
