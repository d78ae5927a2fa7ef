"""Everything that an evaluation found, for the terminal, the page and the files to present."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon.report.analysis.differences import Difference
from watermelon.report.analysis.estimates import Key
from watermelon.report.analysis.thresholds import Threshold
from watermelon.report.inputs.request import Request
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Sizes

WHOLE = 0  # the place of all the rows; segment i has the place i + 1
_NUMBER = re.compile(r"((?:(?<!\S)-)?\d+(?:\.\d+)?)")


class Value(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """Rows that were measured on a cluster have no `sizes` and no `sample`."""

    request: Request
    directions: dict[str, bool | None]  # whether higher is better, for each metric in order
    numbers: dict[Key, Array]  # a `Value` in each column, by place
    methods: dict[str, list[str]]
    differences: list[Difference] = field(default_factory=list)
    thresholds: dict[str, Threshold] = field(default_factory=dict)
    segments: list[str] = field(default_factory=list)
    sizes: Sizes | None = None
    sample: Sample | None = None
    source: Path | None = None

    @property
    def metrics(self) -> list[str]:
        return list(self.directions)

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

    def difference(
        self, a: str, b: str, metric: str, segment: str | None = None
    ) -> Difference | None:
        found = self._by_pair.get((frozenset((a, b)), metric, segment))
        return found and found.starting_with(a)

    def better_first(self, difference: Difference) -> Difference:
        is_lower_better = self.directions[difference.metric] is False
        is_reversed = difference.estimate > 0 if is_lower_better else difference.estimate < 0
        return difference.starting_with(difference.names[int(is_reversed)])

    def segment_places(self, most: int | None = None) -> list[int]:
        """Those of the `most` largest segments, by name, with 2 before 10."""
        if self.sizes is None:
            return []
        largest = np.argsort(-self.sizes.n_rows[1:], kind="stable")[:most].tolist()
        return [1 + i for i in sorted(largest, key=lambda i: _natural(self.segments[i]))]

    def columns(self) -> dict[str, Any]:
        """A row for each segment, model and metric, after those for all the rows."""
        places = [WHOLE, *self.segment_places()]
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
    def _by_pair(self) -> dict[Any, Difference]:
        return {(frozenset(d.names), d.metric, d.segment): d for d in self.differences}


def _natural(name: str) -> list[Any]:
    parts = _NUMBER.split(name)
    return [[float(part) if i % 2 else part.casefold() for i, part in enumerate(parts)], name]
