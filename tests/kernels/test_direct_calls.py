"""Whatever a kernel is handed, it answers or raises; it never reads or writes out of bounds."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wmcore.columns import codes, distinct, scan
from wmcore.measures import binning, confusion, curves, ranking

pytestmark = pytest.mark.kernel
Y, S = np.arange(8) % 2 == 0, np.arange(8.0)
POINTS = ranking.curve_points(S, Y, None, None)
CALLS = [
    (ranking.ranked_sum, S, Y, S, 0, 0.5, None),
    (ranking.ranked_sums, S, Y, S, np.array([0, 3, 8]), 2, 1.0),
    (ranking.curve_points, S, Y, S, None),
    (ranking.ranked_rows, S, Y, None),
    (confusion.count_pairs, Y, Y[None], S, (0, 2), (0, 2)),
    (confusion.count_pairs, S, S[None], None, (0, 8), (0, 8)),
    (confusion.against_rest, np.ones((2, 2, 2))),
    (binning.thresholds_reached, S, S),
    (curves.points_sum, POINTS, 0, 0.3),
    (curves.drop_intermediate, POINTS.copy(), True),
    (curves.convex_hull, POINTS),
    (distinct.number_column, S),
    (codes.held_classes, S, 0, 8),
    (codes.translate, S, 0, np.arange(8), np.arange(8)),
    (distinct.number_table, S.astype(object)[None]),
    (scan.extremes, S),
    (scan.uniform_list, [1, 2]),
]
ODD = [
    *(None, "text", -1, 0, 2**40, np.nan, [], [1.0], (0, 0), (5, 2), (0, 2**31), (-(2**63), 3)),
    *(
        np.zeros(shape, dtype)
        for shape in (0, 1, 7, (), (0, 8), (8, 0), (3, 0), (3, 1), (2, 8))
        for dtype in "?dfqO"
    ),
    *(S[::-1], S[::2], S.astype(">f8"), S.astype("e"), S.astype("D"), S.astype("U3"), -S),
    *(np.full(8, np.nan), np.full((3, 8), np.nan), np.full((1, 8), np.inf), np.full((1, 8), -1)),
    *(np.array([0, 9]), np.array([5, 2]), np.array([-4, 4]), np.array([0, 0, 0])),
    np.frombuffer(bytes(65), float, offset=1),
    np.frombuffer(bytes(64), float),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_each_odd_argument(call):
    kernel, *arguments = call
    before = (
        repr(kernel(*map(np.copy, arguments[:1]), *arguments[1:]))
        if kernel != scan.uniform_list
        else None
    )
    refused = 0
    for place in range(len(arguments)):
        for odd in ODD:
            try:
                kernel(*arguments[:place], odd, *arguments[place + 1 :])
            except (TypeError, ValueError, OverflowError):
                refused += 1
    assert refused
    assert before is None or before == repr(kernel(*arguments))


@settings(max_examples=400)
@given(st.sampled_from(CALLS), st.data())
def test_several_odd_arguments(call, data):
    kernel, *arguments = call
    picks = [data.draw(st.integers(-len(ODD), len(ODD) - 1)) for _ in arguments]
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        kernel(*(ODD[i] if i >= 0 else usual for i, usual in zip(picks, arguments, strict=True)))
    assert ranking.ranked_sum(S, Y, None, 0, 1.0, None) == (6, 4, 4)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("code", [-1, 3, 100])
def test_a_code_outside_its_classes_is_refused(dtype, code):
    row = np.array([[0, code, 1]]).astype(dtype)
    with pytest.raises(ValueError, match="outside its classes"):
        confusion.count_pairs(row[0], row, None, (0, 3), (0, 3))


@pytest.mark.parametrize("n", [1, 600, 200_000])
def test_ranked_rows_fall_by_score(n):
    r = np.random.default_rng(n)
    y, s = r.random(n) < 0.5, r.normal(size=n).round(3)
    rows, (tp, fp, thresholds) = ranking.ranked_rows(s, y, None)
    assert np.array_equal(s[rows], np.repeat(thresholds[1:], np.diff(tp + fp).astype(int)))
    assert np.array_equal(np.sort(rows), np.arange(n))
