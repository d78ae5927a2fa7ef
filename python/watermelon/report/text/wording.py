"""Numbers, measures and lists, as a reader would like them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from watermelon._base.text import printable
from watermelon.report.analysis.findings import Findings

K = TypeVar("K")
V = TypeVar("V")


class Cell(NamedTuple):
    text: str
    interval: str = ""
    stands_out: bool = False
    remark: str = ""


class Notation(NamedTuple):
    """One way to write all the numbers of a column or a sentence."""

    spec: str

    @staticmethod
    def of(groups: Iterable[Iterable[float]]) -> "Notation":
        """Four decimals or four digits, and more if a group, such as an interval, is small."""
        sizes = [max((abs(x) for x in own if math.isfinite(x)), default=0) for own in groups]
        powers = [math.floor(math.log10(size)) for size in sizes if size] or [0]
        decimals = max(3 - max(powers) if max(powers) > 0 else 4, 2 - min(powers), 0)
        return Notation(f"z,.{decimals}f" if decimals <= 7 and max(powers) < 12 else ".2e")

    def number(self, value: float) -> str:
        return "-" if math.isnan(value) else format(value, self.spec)

    def span(self, low: float, high: float) -> str:
        """An interval, or nothing if there is none."""
        return "" if math.isnan(low) else f"{self.number(low)} to {self.number(high)}"

    def cell(self, estimate: float, low: float, high: float, *marks: Any) -> Cell:
        return Cell(self.number(estimate), self.span(low, high), *marks)


def number(value: float) -> str:
    return Notation.of([[value]]).number(value)


def with_interval(findings: Findings, estimate: float, low: float, high: float) -> str:
    text, span, *_ = Notation.of([[estimate, low, high]]).cell(estimate, low, high)
    return text + f" ({level(findings)} interval {span})" * bool(span)


def level(findings: Findings) -> str:
    return f"{100 * (findings.request.confidence_level or 0):g}%"


def pvalue(value: float) -> str:
    return "" if math.isnan(value) else "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"


def joined(items: Sequence[object], most: int = 5) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    words = [printable(item) for item in items[:most]]
    words += [f"{len(items) - most:,} more"] * (len(items) > most)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'s' * (n != 1)}"


def they_are(models: Sequence[str]) -> str:
    return f"{joined(models)} {'are' if models[1:] else 'is'}"


def the_segments(names: Sequence[object], most: int = 5) -> str:
    return f"the segment{'s' * (len(names) > 1)} {joined(names, most)}"


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups
