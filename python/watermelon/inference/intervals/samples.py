"""One model's rows under one kind of summary, prepared once however many measures judge them."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, silenced
from watermelon.inference.intervals.curves import CurveFeatures, knots_of
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.features import (
    CountFeatures,
    Features,
    HitFeatures,
    Part,
    SumFeatures,
    rare_shift,
    tally,
)
from watermelon.inference.intervals.methods import Distribution
from watermelon.measures.measure import Definition, Measure
from watermelon.summaries.counts import ClassCounts, Counts
from watermelon.summaries.curves import Curves, Ranking
from watermelon.summaries.rows import Keeping
from watermelon.summaries.sort_keys import as_thresholds
from watermelon.summaries.sums import Sums

HITS = HitFeatures(ClassCounts(Counts(0, 0, 0, 0), np.arange(2), np.ones((2, 1), bool)))
_MOST_INPUTS = 4096  # of a formula that is differentiated, which costs their square
_MOST_LABELS = 64  # of multilabel rows, each of which costs a byte for each


class Sample:
    def __init__(self, summariser: Any, rows: Any, design: Design) -> None:
        self.summariser, self.design = summariser, design
        self.rows = rows._replace(weights=design.weights)

    @cached_property
    def summary(self) -> Any:
        return self.summariser.reduce(self.rows)

    @property
    def is_function(self) -> bool:
        return isinstance(self.summariser, Keeping)

    @cached_property
    def features(self) -> Features | None:
        return features_of(self.summariser, self.summary)

    @cached_property
    def parts(self) -> list[Part]:
        assert self.features
        return self.features.parts(self.rows)

    @cached_property
    def tallies(self) -> Array:
        assert self.features
        return tally(self.parts, self.features.size, self.design)

    def suited_to(self, definition: Definition) -> "Sample":
        return self._hits if needs_only_hits(definition, self.summary) else self

    @cached_property
    def _hits(self) -> "Sample":
        sample = Sample(self.summariser, self.rows, self.design)
        sample.summary, sample.features = self.summary, HITS
        return sample


def features_of(summariser: Any, summary: Any) -> Features | None:
    """None for a user's function, and for a summary too wide to differentiate."""
    features: Features
    if isinstance(summariser, Ranking):
        if 3 * count_problems(summariser, summary) > _MOST_INPUTS:
            return None
        knots = _knots(summary) if isinstance(summary, Curves) else summary.knots
        return CurveFeatures(summariser, knots, summary.classes, summary.is_multilabel)
    if isinstance(summary, Sums):
        features = SumFeatures(summary, summariser.centred)
    elif not isinstance(summary, ClassCounts) or (
        summary.is_multilabel and len(summary.classes) > _MOST_LABELS
    ):
        return None
    else:
        features = CountFeatures(summary.among(summary.labels()))
    return features if features.size <= _MOST_INPUTS else None


def features_for(features: Features | None, definition: Definition) -> Features:
    """Measures of ranking share their cells, but each folds them in its own way."""
    assert features
    if isinstance(features, CurveFeatures) and isinstance(definition.summariser, Ranking):
        return replace(features, ranking=definition.summariser)
    return features


def count_problems(ranking: Ranking, curves: Any) -> int:
    n = 1 if ranking.split == "cells" else len(curves.classes or [0])
    return n * (n - 1) if ranking.split == "pairs" and n > 1 and not curves.is_multilabel else n


def _knots(curves: Curves) -> list[Array]:
    scale = curves.ranking.batches(curves.rows)[0].scale
    return [as_thresholds(scale, knots_of(p, *p[:2, -1])) for p, _ in curves.points]


def refuse_without_groups(measure: Measure) -> None:
    if measure.definition.weighs_groups:
        raise InputError(f"{measure.name} is a mean over groups; pass them as within=")


def is_proportion(definition: Definition, summary: Any) -> bool:
    """The labels of one multilabel row are not independent trials."""
    return bool(definition.trials) and not getattr(summary, "is_multilabel", False)


def needs_only_hits(definition: Definition, summary: Any) -> bool:
    """A proportion that has no positive class is the same whichever class a row has."""
    is_pooled = is_proportion(definition, summary) and not definition.uses_positive_class
    return is_pooled and isinstance(summary, ClassCounts)


def estimated(
    name: str, definition: Definition, summary: Any, design: Design | None = None
) -> Distribution:
    """The estimate, as the measure's function gives it. Where it is undefined, it has no range."""
    value, span = float(definition.one_number(name, summary)[0]), definition.range
    if not math.isfinite(value):
        value, span = float(definition.value(name, summary)), (math.nan, math.nan)
    known = Distribution(name, value, span, is_proportion=is_proportion(definition, summary))
    if design is None:
        return known
    return known._replace(
        is_clustered=design.is_clustered,
        is_weighted=design.is_weighted,
        n_units=design.n_units_used,
    )


def with_counts(
    known: Distribution, definition: Definition, summary: Any, usual_weight: float
) -> Distribution:
    """With the trials of a plain proportion, or with the doubt that rare classes add."""
    if definition.trials and known.is_proportion and not (known.is_weighted or known.is_clustered):
        return known._replace(trials=round(float(definition.trials(summary)[0]) / usual_weight))
    if known.is_proportion or not isinstance(summary, ClassCounts):
        return known
    with silenced():
        shift, error = rare_shift(definition, summary, usual_weight)
    return known._replace(rare_shift=shift, rare_error=error)
