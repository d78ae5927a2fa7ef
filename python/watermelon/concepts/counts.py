"""Counts that may have thousands of digits, which Python refuses to print and no column holds."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction


def in_figures(count: int) -> str:
    """For a sentence: exact where a reader could take it in."""
    return f"{count:,}" if count < 10**24 else f"about 10^{math.log10(count):.1f}"


@contextmanager
def every_digit() -> Iterator[None]:
    """For tables and JSON, whose counts stay exact however long they are."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(limit or sys.get_int_max_str_digits())  # threads may overlap


def as_float(number: int | Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def count_column(counts: Sequence[int]) -> Sequence[float]:
    """Integers where int64 holds them all, and floats otherwise."""
    return counts if max(counts) < 2**63 else list(map(as_float, counts))
