"""Everything that an evaluation found, for the terminal, the page and the files to present."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.results import Result
from watermelon._base.text import printable
from watermelon.inference.intervals import Interval
from watermelon.inference.selection import Selection, leader_stretch
from watermelon.measures.measure import Measure
from watermelon.report.analysis.claims import (
    SIDE_SHARE,
    Difference,
    better_first,
    claims,
    starting_with,
)
from watermelon.report.analysis.estimates import Key
from watermelon.report.analysis.thresholds import Threshold
from watermelon.report.inputs.request import COST, Request
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Sizes

WHOLE = 0  # the place of all the rows; segment i has the place i + 1
_NUMBER = re.compile(r"((?:(?<!\S)-)?\d+(?:\.\d+)?)")


class Value(NamedTuple):
    estimate: float
    low: float
    high: float


class Scale(NamedTuple):
    """What the report says of a measure. Unlike a user's function, this can be pickled."""

    title: str
    higher_is_better: bool | None
    range: tuple[float, float]
    undefined: str  # why it may be


def scales_of(measures: dict[str, Measure]) -> dict[str, Scale]:
    return {
        name: Scale(title, m.higher_is_better, m.definition.range, m.definition.undefined)
        for name, m in measures.items()
        for title in [printable(m.title if name in (m.name, COST) else name)]
    }


@dataclass(frozen=True)
class Leader(Result):
    """The model with the best estimate.

    Attributes
    ----------
    model : str
        Its name.
    estimate, low, high : float
        Its first measure, with an interval that allows for its having been picked as the best.

    Examples
    --------
    >>> import numpy as np
    >>> import watermelon as wm
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(1000) < 0.3
    >>> data = {"y": y, "old": y + rng.normal(size=1000), "new": 2 * y + rng.normal(size=1000)}
    >>> result = wm.evaluate(data, label="y", scores=["old", "new"])
    >>> result.leader.model
    'new'
    """

    model: str
    estimate: float
    low: float
    high: float


class Trivial(NamedTuple):
    """A model that gives every row the same answer, which any real one should beat."""

    answer: str  # in words
    values: dict[str, float]  # by metric
    unbeaten: list[str]  # the models that are not shown to be better in the first metric
    reversed: list[str]  # those whose scores surely rank the rows worse


class Segmentation(NamedTuple):
    """One way to divide the rows. If `is_ordered`, as times are, the `places` are in that order."""

    title: str
    places: range
    is_ordered: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """The analysis fills it in before anything is asked of it.

    Rows that were measured on a cluster have no `sizes` and no `sample`.
    """

    request: Request
    reading: Sequence[str] = ()  # sentences that say what was read; the first is an overview
    scales: dict[str, Scale]  # of each metric, in order
    numbers: dict[Key, Array]  # a `Value` in each column, by place
    methods: dict[str, set[str]] = field(default_factory=dict)  # of each metric's intervals
    uncorrected: list[Difference] = field(default_factory=list)
    warnings: dict[Key, str] = field(default_factory=dict)  # of intervals of all the rows
    thresholds: dict[str, Threshold] = field(default_factory=dict)
    segments: list[str] = field(default_factory=list)
    segmentations: list[Segmentation] = field(default_factory=list)
    trivial: Trivial | None = None
    sizes: Sizes | None = None
    sample: Sample | None = None
    sources: Sequence[Path] = ()

    def record(self, key: Key, interval: Interval, place: int = WHOLE) -> None:
        self.numbers[key][:, place] = interval.estimate, interval.low, interval.high
        self.methods.setdefault(key[1], set()).add(interval.method)
        if place == WHOLE and interval.warning:
            self.warnings[key] = interval.warning

    @property
    def metrics(self) -> list[str]:
        return list(self.scales)

    @cached_property
    def directions(self) -> dict[str, bool | None]:
        return {metric: scale.higher_is_better for metric, scale in self.scales.items()}

    def title(self, metric: str) -> str:
        return self.scales[metric].title

    def models_with(self, metric: str) -> list[str]:
        return [model for model in self.request.models if (model, metric) in self.numbers]

    def value(self, model: str, metric: str, place: int = WHOLE) -> Value:
        return Value(*self.numbers[model, metric][:, place].tolist())

    def ranked(self, metric: str) -> list[str]:
        """The models with a value, best first; highest first if the direction is not known."""
        sign = 1 if self.directions[metric] is False else -1
        values = {m: sign * self.value(m, metric).estimate for m in self.models_with(metric)}
        return sorted((m for m in values if not math.isnan(values[m])), key=values.__getitem__)

    @cached_property
    def deciding_metrics(self) -> list[str]:
        """The first metric, and the first of any model that it does not judge."""
        firsts = (
            next(m for m in self.metrics if (model, m) in self.numbers)
            for model in self.request.models
        )
        return sorted(set(firsts), key=self.metrics.index)

    @cached_property
    def standing(self) -> list[str]:
        """All the models, best first."""
        best = [model for metric in self.deciding_metrics for model in self.ranked(metric)]
        return list(dict.fromkeys([*best, *self.request.models]))

    @property
    def differences(self) -> list[Difference]:
        """With their corrections; where there is a baseline, those from it."""
        return [d for d in self._by_pair.values() if self.request.baseline in (None, d.names[1])]

    def selection(self, metric: str) -> Selection[str]:
        return self._claims[0][metric]

    @cached_property
    def contenders(self) -> list[str]:
        """The models that the first metric does not show to be worse than its leader."""
        first = self.metrics[0]
        unjudged = [model for model in self.standing if (model, first) not in self.numbers]
        return [*self.selection(first).contenders, *unjudged]

    @property
    def best(self) -> str | None:
        return None if self.contenders[1:] else self.selection(self.metrics[0]).best

    def leader(self, metric: str) -> Leader | None:
        if not (contenders := self.selection(metric).contenders):
            return None
        estimate, low, high = self.value(contenders[0], metric)
        stretch = self._stretch(metric) if not math.isnan(low) else 1
        least, most = self.scales[metric].range
        if stretch > 1 and self.directions[metric] is False:
            high = min(estimate + stretch * (high - estimate), most)
        elif stretch > 1:
            low = max(estimate + stretch * (low - estimate), least)
        return Leader(contenders[0], estimate, low, high)

    @cached_property
    def losses(self) -> list[Difference]:
        """Each model's losing segments, with the best model that beats it there named first.

        The contenders' losses come first, and then the largest.
        """
        if self.directions[self.metrics[0]] is None:
            return []
        real = (d for d in self.differences if d.segment is not None and d.significant)
        places = {model: place for place, model in enumerate(self.standing)}
        once: dict[tuple[str, str | None], Difference] = {}
        for d in sorted(map(better_first, real), key=lambda d: places[d.names[0]]):
            once.setdefault((d.names[1], d.segment), d)
        contenders = set(self.contenders)
        return sorted(once.values(), key=lambda d: (d.names[1] not in contenders, -abs(d.estimate)))

    def reversals(self, best: str) -> list[Difference]:
        """Where a model beats the `best` one in a measure that does not decide."""
        others = [m for m in self.metrics if m not in self.deciding_metrics]
        directed = {metric for metric in others if self.directions[metric] is not None}
        # Only one direction makes a claim, so half of a p-value counts.
        return [
            d
            for d in map(better_first, self._by_pair.values())
            if d.metric in directed
            and d.names[1] == best
            and d.pvalue / 2 * len(directed) <= SIDE_SHARE * d.alpha
        ]

    @cached_property
    def gate(self) -> dict[str, Difference | None]:
        """Each other model's difference from the baseline, if there is a margin to hold it to."""
        baseline, first = self.request.baseline, self.metrics[0]
        if baseline is None or self.request.margin is None:
            return {}
        others = (model for model in self.request.models if model != baseline)
        return {model: self.difference(model, baseline, first) for model in others}

    @property
    def passed(self) -> bool | None:
        """All models must pass, so their number needs no correction."""
        return all(d is not None and d.no_worse for d in self.gate.values()) if self.gate else None

    def difference(
        self, a: str, b: str, metric: str, segment: str | None = None
    ) -> Difference | None:
        difference = self._by_pair.get((frozenset((a, b)), metric, segment))
        return None if difference is None else starting_with(a, difference)

    def segment_places(self, segmentation: Segmentation, most: int | None = None) -> list[int]:
        """In their order, or else by name with 2 before 10.

        If only `most` may be shown, those where a contender loses come first, then the largest.
        """
        assert self.sizes
        places, contenders = np.array(segmentation.places), set(self.contenders)
        losing = {d.segment for d in self.losses if d.names[1] in contenders}
        is_quiet = [self.segments[place - 1] not in losing for place in segmentation.places]
        largest = places[np.lexsort((-self.sizes.n_rows[places], is_quiet))[:most]].tolist()
        if segmentation.is_ordered:
            return sorted(largest)
        return sorted(largest, key=lambda place: _natural(self.segments[place - 1]))

    def columns(self) -> dict[str, Any]:
        """A row for each segment, model and metric, after those for all the rows."""
        places = [WHOLE, *(p for own in self.segmentations for p in self.segment_places(own))]
        names = [None, *self.segments]
        table = np.stack([values[:, places] for values in self.numbers.values()], -1)
        columns: dict[str, Any] = {
            "model": [model for model, _ in self.numbers] * len(places),
            "segment": [names[place] for place in places for _ in self.numbers],
            "metric": [metric for _, metric in self.numbers] * len(places),
            **dict(zip(Value._fields, table.reshape(3, -1), strict=True)),
        }
        if self.sizes:
            columns["n_rows"] = self.sizes.n_rows[places].repeat(len(self.numbers))
            columns["small"] = self.sizes.is_small[places].repeat(len(self.numbers))
        return columns

    @cached_property
    def _claims(self) -> tuple[dict[str, Selection[str]], list[Difference]]:
        estimates = {
            metric: {m: self.value(m, metric).estimate for m in self.models_with(metric)}
            for metric in self.deciding_metrics
        }
        alpha = round(1 - (self.request.confidence_level or 1), 15)
        return claims(self.uncorrected, estimates, self.directions, alpha, self.request.margin)

    def _stretch(self, metric: str) -> float:
        """Of the leader's interval. The widths of the intervals give the models' correlation."""
        contenders = self.selection(metric).contenders
        widths = {m: self.value(m, metric).high - self.value(m, metric).low for m in contenders}
        correlations = [
            (widths[a] ** 2 + widths[b] ** 2 - (d.high - d.low) ** 2) / (2 * widths[a] * widths[b])
            for a, b in combinations(contenders, 2)
            if (d := self.difference(a, b, metric)) is not None
            and widths[a] * widths[b] > 0
            and d.high >= d.low
        ]
        mean = sum(correlations) / max(len(correlations), 1)
        return leader_stretch(len(contenders), mean, self.request.confidence_level or 0)

    @cached_property
    def _by_pair(self) -> dict[Any, Difference]:
        return {(frozenset(d.names), d.metric, d.segment): d for d in self._claims[1]}


def _natural(name: str) -> list[Any]:
    parts = _NUMBER.split(name)
    return [[float(part) if i % 2 else part.casefold() for i, part in enumerate(parts)], name]
