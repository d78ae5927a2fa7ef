"""Counts that may have thousands of digits, which Python refuses to print and no column holds."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from watermelon._base.results import as_float


def in_figures(count: int) -> str:
    """For a sentence: exact where a reader could take it in."""
    return f"{count:,}" if count < 10**24 else f"about 10^{math.log10(count):.1f}"


def in_full(number: int | Fraction) -> str:
    """For a table: what `str` gives, but without its limit on digits."""
    above, below = map(Decimal, number.as_integer_ratio())
    return str(above) if below == 1 else f"{above}/{below}"


def count_column(counts: Sequence[int]) -> Sequence[float]:
    """Integers where int64 holds them all, and floats otherwise."""
    return counts if max(counts) < 2**63 else list(map(as_float, counts))
