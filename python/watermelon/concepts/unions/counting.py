"""Each count comes from the method with the lowest estimated time, or is refused."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple

from watermelon._base.errors import LimitError
from watermelon._base.machine import require_memory
from watermelon._base.text import listing
from watermelon.concepts.unions import columns, powers, rows, slices
from watermelon.concepts.unions.shapes import Shape

# Estimates are for one core of 2 GHz, so that what is refused is the same on every machine.
_CORES = 2
_LIMIT = 3600.0 * _CORES
_QUICK = 2e-4  # seconds, below which comparing the methods would cost more than it saves
_COMBINATIONS_PER_SECOND = 10**8


class _Method(NamedTuple):
    seconds: Callable[[Shape, int], float]  # infinite where the method does not apply
    tally: Callable[[Shape, int], list[int]]  # the concepts with each number from 0 to k
    n_tallies: Callable[[Shape], int] = lambda shape: 4  # in memory at once


_BY_FEWEST = (
    _Method(rows.seconds, rows.by_fewest),
    _Method(powers.fewest_seconds, powers.by_fewest),
    _Method(slices.seconds, slices.by_fewest, slices.n_tallies),
    _Method(columns.fewest_seconds, columns.by_fewest),
)
_BY_INSIDE = (
    _Method(powers.inside_seconds, powers.by_inside),
    _Method(columns.inside_seconds, columns.by_inside),
)


def count(shape: Shape, k: int, exactly: bool) -> int:
    """A concept is a union of exactly k conjunctions if it needs at most k and holds at least k."""
    if exactly and k > shape.most_inside:
        return int(k <= shape.n_conjunctions)
    if k < shape.most_terms:
        at_most = at_most_counts(shape, k)[k]
        return at_most - too_small_counts(shape, k)[k] if exactly else at_most
    too_small = too_small_counts(shape, k)[k] if exactly else 0
    require_memory("the number of all concepts", shape.n_instances // 7)
    return (1 << shape.n_instances) - too_small


def at_most_counts(shape: Shape, k: int) -> list[int]:
    """The concepts that need at most j conjunctions, for j up to k or until that is all of them."""
    k = min(k, shape.most_terms)
    if k <= 2:
        return list(accumulate([1, shape.n_conjunctions, _needing_two(shape)][: k + 1]))
    with naming_largest_k(k, lambda k: _check(shape, k)):
        method = _quickest(_BY_FEWEST, shape, k)
    return list(accumulate(method.tally(shape, k)))


def too_small_counts(shape: Shape, k: int) -> list[int]:
    """The concepts that hold fewer than j conjunctions, for j up to k."""
    if k <= 2:
        return [0, 1, 1 + shape.n_instances][: k + 1]
    with naming_largest_k(k, lambda k: _check(shape, k)):
        method = _quickest(_BY_INSIDE, shape, k - 1)
    return [0, *accumulate(method.tally(shape, k - 1))]


@contextmanager
def naming_largest_k(k: int, check: Callable[[int], object]) -> Iterator[None]:
    """Add to a refusal of `k` the largest smaller one that `check` lets pass."""

    def is_refused(k: int) -> bool:
        try:
            check(k)
        except LimitError:
            return True
        return False

    try:
        yield
    except LimitError as error:
        stop = 1
        while stop < k and not is_refused(stop):  # from below, where checks are quick
            stop *= 2
        largest = bisect(range(min(stop, k)), False, stop // 2, key=is_refused) - 1
        raise LimitError(error.fault, advice=f"the largest k that works is {largest:,}") from None


def _needing_two(shape: Shape) -> int:
    """Two conjunctions are the only shortest formula of their union, unless one can be widened.

    That is so if one lies inside the other, or would but for the values of a Boolean attribute.
    """
    n = shape.n_conjunctions
    inside = math.prod((2 * count + 1) ** times for count, times in Counter(shape.counts).items())
    nested = 2 * inside - n  # ordered pairs, as are the next
    widening = 2 * shape.counts.count(2) * (2 * inside // 5 - n // 3)
    return (n * n - nested - widening) // 2


def _check(shape: Shape, k: int) -> None:
    if k > 2:
        _quickest(_BY_FEWEST, shape, min(k, shape.most_terms))
        _quickest(_BY_INSIDE, shape, k - 1)


def _quickest(methods: Sequence[_Method], shape: Shape, k: int) -> _Method:
    if methods[0].seconds(shape, k) < _QUICK:
        return methods[0]
    method = min(methods, key=lambda method: method.seconds(shape, k))
    work = f"this count, with the value counts {listing(shape.counts)},"
    if (seconds := method.seconds(shape, k)) == math.inf:  # only trying every combination is left
        seconds = math.comb(min(shape.n_conjunctions, 10**6), min(k, 30)) / _COMBINATIONS_PER_SECOND
        seconds = max(seconds, 2 * _LIMIT)
    if seconds > _LIMIT:
        raise LimitError(f"{work} would take {_duration(seconds / _CORES)}; the limit is an hour")
    require_memory(work, method.n_tallies(shape) * (k + 1) * shape.count_bits(k) // 8)
    return method


def _duration(seconds: float) -> str:
    hours = seconds / 3600
    if hours > 1e6 * 24 * 365:
        return "over a million years"
    unit, size = ("hours", 1) if hours < 48 else ("days", 24) if hours < 2e4 else ("years", 8766)
    return f"about {float(f'{hours / size:.2g}'):,g} {unit}"
