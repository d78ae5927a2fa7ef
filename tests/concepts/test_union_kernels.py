"""The kernels behind the unions, called directly."""

import numpy as np
import pytest

from wmcore.census import (
    Rows,
    Walk,
    count_words,
    fill_block,
    finishing_terms,
    orbit_sizes,
    transitions,
)
from wmcore.unions import ColumnSets

pytestmark = pytest.mark.kernel

MASKS = np.array([3, 1, 2], np.uint32)
BYTES = np.ones((3, 2), np.uint8)
PATTERNS = np.zeros((3, 3), np.uint64)
IMAGES = np.arange(3, dtype=np.uint16)[None]
ZEROS = np.zeros(4, np.int64)


def rows():
    return Rows([3, 1, 2], [1], 1, 1, 1)


def test_orbits_of_a_rotation_are_necklaces():
    assert orbit_sizes(np.array([[1, 2, 0]])).tolist() == [1, 3, 0, 3, 0, 0, 0, 1]


def words(table=((0, 0),), letters=(0, 1), n_steps=3):
    """Of one instance, which costs a term if it is there."""
    totals, terms = np.zeros((4, 1), np.int64), np.uint8([0, 1])
    arrays = np.uint32(table), np.uint32(letters), terms, np.int64([1, 0, 0])
    count_words(*arrays, n_steps, 0, totals, float)
    return totals.ravel().tolist()


def test_words_of_one_state_are_binomial():
    assert words() == [1, 3, 3, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda: Rows([1], [1], 17, 0, 1),
        lambda: Rows([1], [1], 16, 2, 1),
        lambda: Rows([1], [1], 2**16, 2**16, 2**16),
        lambda: Rows([1], [2], 1, 1, 1),
        lambda: Rows([1] * 256, [1], 1, 1, 1),
        lambda: rows().tally(MASKS, ZEROS[:2]),
        lambda: rows().select(MASKS[::2], 1, 1),
        lambda: orbit_sizes(np.array([[0, 2]])),
        lambda: orbit_sizes(np.arange(17)[None]),
        lambda: fill_block(MASKS, ZEROS[:3], ZEROS.copy(), 0, 4),
        lambda: fill_block(MASKS, ZEROS, ZEROS.copy(), 0, 8),
        lambda: fill_block(MASKS, ZEROS, ZEROS.copy(), 1, 3),
        lambda: Walk(MASKS, [0], 4),
        lambda: Walk(MASKS[:, None], [1, 1], 4),
        lambda: Walk(MASKS[:, None], [3], 4),
        lambda: Walk(MASKS[:, None], [0], 0),
        lambda: Walk(MASKS[:, None], [0], 1).take(4),
        lambda: Walk(MASKS[:, None], [0], 4).take(-1),
        lambda: finishing_terms(MASKS, MASKS << 16, MASKS),
        lambda: finishing_terms(MASKS, ZEROS, MASKS),
        lambda: transitions(MASKS[:2], BYTES[:, 0], BYTES, 2, float),
        lambda: transitions(MASKS, BYTES[0], BYTES, 2, float),
        lambda: transitions(MASKS, BYTES[:, 0], BYTES[:, :0], 2, float),
        lambda: words(table=[[0, 256]]),
        lambda: words(table=[[0, 1]]),
        lambda: words(letters=[0, 2]),
        lambda: words(n_steps=0),
        lambda: ColumnSets(8, PATTERNS, IMAGES, IMAGES, [(0, 3, 1, False)]),
        lambda: ColumnSets(2, PATTERNS, IMAGES, IMAGES, []),
        lambda: ColumnSets(2, PATTERNS, IMAGES, IMAGES, [(0, 4, 1, False)]),
        lambda: ColumnSets(7, PATTERNS, IMAGES, IMAGES, [(0, 3, 7, False)] * 10),
        lambda: ColumnSets(2, PATTERNS[:2], IMAGES, IMAGES, [(0, 3, 1, False)]),
    ],
)
def test_bad_arguments_raise(call):
    with pytest.raises((TypeError, ValueError)):
        call()
