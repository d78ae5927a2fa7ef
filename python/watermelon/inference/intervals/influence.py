"""From each unit's influence on a measure to its sampling distribution, with no resampling.

The influences are the infinitesimal jackknife's. Those of clusters are divided by one minus the
cluster's leverage, which for a mean is the jackknife that leaves out one cluster at a time.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import silenced
from watermelon._base.threads import in_threads, slices
from watermelon.inference.intervals.design import Design, effective_size
from watermelon.inference.intervals.features import ROWS_PER_PIECE, Features, Part, Slopes
from watermelon.inference.intervals.methods import (
    Distribution,
    Estimate,
    Names,
    Spread,
    comparison,
    rounded,
)
from watermelon.inference.intervals.results import Comparison
from watermelon.inference.intervals.samples import Sample, features_for
from watermelon.measures.measure import SHARE, Definition
from watermelon.measures.undefined import mean_of_defined
from wmcore.resampling import add_influence, power_sums

# Choosing the best threshold gains from noise, by its variance to the power 2/3. A resample has
# twice the variance, so it gains this share more than the estimate did.
RESAMPLED_GAIN = 2 ** (2 / 3) - 1
_HALF_SAMPLES = 8, 64  # the most for a short summary, where the gain matters
_MOST_LEVERAGE = 0.99


@dataclass(frozen=True, eq=False)
class Influence:
    """Of one model's rows on one measure. Only what clusters have is kept, as rows may be many."""

    parts: Sequence[Part]
    slopes: Slopes
    design: Design

    @cached_property
    def by_unit(self) -> list[Array]:
        """The influences, and of clusters also the leverages."""
        design, tables = self.design, self.slopes[: 1 + self.design.is_clustered]
        run: Any = in_threads if design.n_rows > ROWS_PER_PIECE else map
        values, *exposures = run(self._of_units, tables)
        if len(strata := design.strata) > 2:
            sizes = np.diff(strata)
            values -= (np.add.reduceat(values, strata[:-1]) / sizes).repeat(sizes)
        for leverages in exposures:
            leverages /= leverages.sum() or 1
            values /= 1 - np.minimum(leverages, _MOST_LEVERAGE)
        return [values, *exposures]

    def _of_units(self, slopes: Array) -> Array:
        design = self.design
        values, units = np.zeros(design.n_units), design.units
        if units is None or len(self.parts) == 1 or self.parts[0].rows is not None:
            return self.added(values, slopes)
        # A row's parts are summed in the cache, so that it goes to its unit only once.
        for piece in slices(design.n_rows, ROWS_PER_PIECE):
            of_rows = self.added(np.zeros(piece.stop - piece.start), slopes, piece)
            add_influence(values, units[piece], np.ones(1), None, of_rows, None)
        return values

    def added(self, values: Array, slopes: Array, piece: slice | None = None) -> Array:
        """`values`, with the influences by these slopes of all units, or of some rows."""
        design = self.design
        for start, size, codes, amounts, rows in self.parts:
            if (own := slopes[start : start + size]).any():
                codes, amounts = (c if c is None else c[piece or ...] for c in (codes, amounts))
                units, weights = design.units_of(rows), design.weights_of(piece or rows)
                add_influence(values, None if piece else units, own, codes, amounts, weights)
        return values


@dataclass(frozen=True, eq=False)
class ByInfluence(Estimate):
    influence: Influence

    @staticmethod
    def of(
        known: Distribution, method: str | None, definition: Definition, sample: Sample
    ) -> "ByInfluence":
        design, parts, tallies = sample.design, sample.parts, sample.tallies
        features = features_for(sample.features, definition)
        slopes = slopes_of(definition, features, tallies)
        influence = Influence(parts, slopes, design)
        if len(parts) > 1 or parts[0].rows is not None or design.units is not None:
            powers = influence_powers(known.scale, influence)
        else:  # measures of labels and of ranking, whose own intervals need only the variance
            powers = np.array([(tallies[1] * (slopes.slopes / known.scale) ** 2).sum(), 0, 0])
        of_rows = powers, has_only_counts(parts), design.usual_powers
        leverages = influence.by_unit[1] if design.is_clustered else None
        known = distribution_of(known, definition, features, tallies, slopes, *of_rows, leverages)
        return ByInfluence(known, method, influence)

    def spread_from(self, other: Self) -> Spread:
        first, second = self.known, other.known
        powers = influence_powers(first.common_scale(second), self.influence, other.influence)
        return first.spread_between(second, powers)

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        return comparison(self.known, other.known, self.spread_from(other), level, names)


def influence_powers(scale: float, first: Influence, second: Influence | None = None) -> Array:
    """The `power_sums` of one model's influences, or of their differences from another's."""
    if first.design.units is not None or first.parts[0].rows is not None:
        values = first.by_unit[0] - second.by_unit[0] if second else first.by_unit[0]
        return np.array(power_sums(values, scale))

    def of_piece(piece: slice) -> tuple[float, float, float]:
        values = first.added(np.zeros(piece.stop - piece.start), first.slopes.slopes, piece)
        return power_sums(
            second.added(values, -second.slopes.slopes, piece) if second else values, scale
        )

    return np.asarray(np.sum(in_threads(of_piece, slices(first.design.n_rows, ROWS_PER_PIECE)), 0))


def slopes_of(definition: Definition, features: Features, tallies: Array) -> Slopes:
    with silenced(), np.errstate(all="ignore"):
        return features.slopes(definition, *tallies)


def has_only_counts(parts: Sequence[Part]) -> bool:
    """Whether the rows have one term, and it is 0 or 1."""
    if len(parts) != 2 or (terms := parts[1].amounts) is None:
        return False
    return all(((own == 0) | (own == 1)).all() for own in (terms[:64], terms))


def distribution_of(
    known: Distribution,
    definition: Definition,
    features: Features,
    tallies: Array,
    slopes: Slopes,
    powers: Array,
    only_counts: bool,
    of_weights: Array,
    leverages: Array | None = None,
) -> Distribution:
    """What is `known`, completed from the `power_sums` of the influences and of the weights."""
    (totals, squares, _), exposures = tallies, slopes.exposures / (slopes.exposures.max() or 1)
    first, second = map(math.fsum, np.array([exposures * totals, exposures**2 * squares]).tolist())
    n_rows = size = first**2 / (second or 1)
    if leverages is not None:
        size = min(effective_size(leverages), n_rows) * (known.n_units > 1)
    kind = features.kind(definition)
    if only_counts and definition.is_row_mean and known.range in (SHARE, (-math.inf, math.inf)):
        trials = known.n_units * (not (known.is_weighted or known.is_clustered))
        kind, known = "counts", known._replace(range=SHARE, is_proportion=True, trials=trials)
    if kind == "values" and leverages is None:
        # Bell and McCaffrey's degrees of freedom: the variance rests on the squared weights.
        size = of_weights[0] ** 2 / of_weights[2]
        size += 1 - size / known.n_units
    elif kind == "ranks" and leverages is None:  # so it partly does here
        size *= (of_weights[0] / of_weights[2]) ** 0.75
    known = known._replace(kind=kind, size=rounded(size), n_rows=rounded(n_rows), gap=slopes.gap)
    spread = known.spread_of(powers, known.scale)
    known = known._replace(spread=spread, steps=slopes.steps, sides=slopes.sides, jump=slopes.jump)
    bias = slopes.bias
    if definition.is_biased and kind != "quantile":  # Woodruff's interval needs no help
        bias = _gain_from_noise(definition, features, totals, squares) / RESAMPLED_GAIN
    if not bias:
        return known
    design_effect = known.spread.error**2 / ((slopes.slopes**2 * squares).sum() or math.inf)
    return known._replace(bias=bias * max(design_effect, 1) ** (2 / 3))


def _gain_from_noise(
    definition: Definition, features: Features, totals: Array, squares: Array
) -> float:
    """The mean change when each total moves up or down by its standard error."""
    shape = len(totals), np.clip(2**14 // len(totals), *_HALF_SAMPLES)
    signs = 2.0 * np.random.default_rng(0).integers(2, size=shape, dtype=bool) - 1
    noise = signs * np.sqrt(squares)[:, None]
    table = totals[:, None] + np.hstack([0 * noise[:, :1], noise, -noise])
    with silenced(), np.errstate(all="ignore"):
        values = definition.formula(features.summary(table))
        return float(np.nan_to_num(mean_of_defined(values[1:]) - values[0]))
