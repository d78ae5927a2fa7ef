"""Sets as rows of uint64 words, and literals as the sets of rows in which they hold."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon.concepts.examples.table import CodedExamples
from watermelon.concepts.space import ANY, Hypothesis, HypothesisSpace, unchecked_hypothesis
from wmcore.versions import minimal_sets

Literal = tuple[int, int]  # an attribute, and the code of the value asked for
Conjunction = tuple[int, ...]  # positions in a list of literals


def n_words(n_items: int) -> int:
    return max(1, -(-n_items // 64))


def packed(flags: Array) -> Array:
    """The last axis of bools as words."""
    words = np.zeros((*flags.shape[:-1], n_words(flags.shape[-1])), np.uint64)
    as_bytes = np.packbits(flags, axis=-1, bitorder="little")
    words.view(np.uint8)[..., : as_bytes.shape[-1]] = as_bytes
    return words


def unpacked(words: Array, n_items: int) -> Array:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=n_items, bitorder="little").view(bool)


def full_set(n_items: int) -> Array:
    return packed(np.ones(n_items, bool))


def sizes(sets: Array) -> Array:
    return np.asarray(np.bitwise_count(sets).sum(axis=-1, dtype=np.int64))


def minimal_rows(sets: Array, costs: Array | None = None, *, comparisons: int = 10**8) -> Array:
    """The rows left, smallest set first, after a bounded effort to drop supersets of others."""
    return minimal_sets(sets, max(64, comparisons // max(len(sets), 1)), costs)


def holding(table: CodedExamples, literals: list[Literal]) -> Array:
    """For each literal, the set of rows in which it holds."""
    n_values, n_rows = len(literals), len(table)
    require_memory(f"{n_values:,} values over {n_rows:,} rows", n_values * n_rows // 8)
    sets = np.zeros((n_values, n_words(n_rows)), np.uint64)
    for own, (attribute, code) in zip(sets.view(np.uint8), literals, strict=True):
        own[: -(-n_rows // 8)] = np.packbits(table.codes[attribute] == code, bitorder="little")
    return sets


def covered(table: CodedExamples, hypothesis: Hypothesis) -> Array:
    """Which rows the hypothesis calls positive."""
    flags = np.full(len(table), hypothesis.codes is not None)
    for attribute, code in literals_of(hypothesis):
        flags &= table.codes[attribute] == code
    return flags


def hypothesis_of(space: HypothesisSpace, literals: Iterable[Literal]) -> Hypothesis:
    codes = [ANY] * len(space.names)
    for attribute, code in literals:
        codes[attribute] = code
    return unchecked_hypothesis(space, tuple(codes))


def hypotheses_of(space: HypothesisSpace, codes: Array) -> Iterator[Hypothesis]:
    """One for each row of a matrix."""
    return map(unchecked_hypothesis, repeat(space), zip(*codes.T.tolist(), strict=True))


def literals_of(hypothesis: Hypothesis) -> list[Literal]:
    return [(j, code) for j, code in enumerate(hypothesis.codes or ()) if code != ANY]


def shortest_first(hypothesis: Hypothesis) -> tuple[float, int, list[Literal], str]:
    """A key that sorts by the number of conditions, with the empty hypothesis last."""
    literals, constraints = literals_of(hypothesis), hypothesis.constraints
    length = math.inf if hypothesis.codes is None else len(literals) + len(constraints)
    return length, len(constraints), literals, str(constraints) if constraints else ""


class SearchSpace(NamedTuple):
    """Weighted rows as the kernels take them: the first `split` words are positive.

    No rule has two literals of one of the `groups`.
    """

    holds: Array
    groups: Array
    rows: Array
    split: int
    weights: Array
