import numpy as np
import pytest

from watermelon.summaries.groups import Groups, read_groups
from wmcore.columns import group_sizes, scatter_rows

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("n", [1, 1024, 5000])
@pytest.mark.parametrize(
    ("dtype", "low"),
    [("i1", -100), ("u1", 55), ("i2", -3), ("u4", 0), ("i8", -(2**62)), ("u8", 2**63 - 100)],
)
def test_groups_are_those_of_a_stable_sort(dtype, low, n, monkeypatch):
    monkeypatch.setattr("watermelon.summaries.groups._ROWS_PER_PIECE", 2000)
    r = np.random.default_rng(n)
    groups = r.integers(200, size=n)
    codes = np.array([low + group for group in groups.tolist()], dtype)
    numbered = Groups(codes, low, 200)
    np.testing.assert_array_equal(numbered.n_rows, np.bincount(groups, minlength=200))
    columns = [r.integers(999, size=n).astype(kind) for kind in ("u1", "u2", "f4", "f8")]
    nothing, *moved = numbered.arranged(None, *columns)
    assert nothing is None
    for ours, column in zip(moved, columns, strict=True):
        np.testing.assert_array_equal(ours, column[groups.argsort(kind="stable")], strict=True)


@pytest.mark.parametrize(
    "names",
    [
        np.array([-(2**63), -5, 7, 2**63 - 1]),
        np.array([3, 2**63, 2**64 - 1], np.uint64),
        np.arange(300) * 10**9,
        np.array(["", "B", "a", "a\0", "瓜", "😀"], object),
        np.array([-1.5, 2, 2**70], object),
    ],
)
def test_scattered_names_are_numbered_in_sorted_order(names):
    numbers = np.random.default_rng(0).permutation(2000) % len(names)
    groups, found = read_groups("groups", names[numbers])
    assert found.tolist() == names.tolist()
    assert groups.numbers().tolist() == numbers.tolist()


def test_names_of_mixed_kinds_are_refused():
    with pytest.raises(ValueError, match="mix kinds"):
        read_groups("groups", np.array([1, "1"], object))


CODES, VALUES = np.array([0, 1, 1]), np.ones(3)


def scatter(cursors, values, out):
    scatter_rows(CODES, 0, np.array(cursors), (values,), (out,))


@pytest.mark.parametrize(
    "call",
    [
        lambda: group_sizes(CODES, 0, 1),
        lambda: group_sizes(CODES, 1, 2),
        lambda: group_sizes(CODES, 0, 0),
        lambda: group_sizes(CODES.astype(object), 0, 2),
        lambda: group_sizes(CODES[::2], 0, 2),
        lambda: scatter((0, 1), VALUES[:2], np.empty(3)),
        lambda: scatter((0, 1), VALUES, np.empty(2)),
        lambda: scatter((0, 1), VALUES, np.empty(3, "f4")),
        lambda: scatter((0, 1), VALUES.astype(object), np.empty(3, object)),
        lambda: scatter((0, 1), None, np.empty(3)),
        *(
            lambda cursors=cursors: scatter(cursors, VALUES, np.empty(3))
            for cursors in ([0], [0, 2], [-1, 1], [0.0, 1.0], [])
        ),
    ],
)
def test_bad_arguments_raise(call):
    with pytest.raises((ValueError, TypeError)):
        call()
