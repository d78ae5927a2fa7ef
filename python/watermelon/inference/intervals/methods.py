"""The default intervals and tests, from a few numbers that describe an estimate.

Each is a published method, put on effective counts so that it serves any measure, weights and
clusters. Where it goes beyond its source, its name begins with "adjusted"; docs/intervals.md has
the sources and says what was added. benchmarks/simulate.py judges every constant here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from watermelon._base.arrays import Array
from watermelon.inference.binomial import mid_pvalue
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.pvalues import critical_value, two_sided_pvalue
from watermelon.measures.rates import exact_bounds, guarded_wilson_bounds, wilson_bounds

# Of labels; of a whole curve; of its top rows; of where it reaches a rate; and of losses.
Kind: TypeAlias = Literal["counts", "ranks", "top", "quantile", "values"]
Pair: TypeAlias = tuple[float, float]  # downwards and upwards
Names: TypeAlias = tuple[str, str]

ROUNDING = 1e-12  # of a measure's size: sums in another order differ by less
PROPORTION = {"wilson": wilson_bounds, "exact": exact_bounds}
_SLOPES_NOISE = 1e-9  # of a standard error
_UNSEEN_ROWS = 2  # as Agresti and Coull add
_LEAST_FREEDOM = 0.2
_MANY_ROWS = 100  # of the rarer class, from which on DeLong's normal test holds its level
_HARMLESS_SKEW = 0.2  # of a difference in ranking
_MOST_SKEW = 0.5  # past it, one row makes the tail, and `_reach` allows for that row
_FEW_UNITS = 5
_BEYOND_DOUBT = 3  # times the critical value


class Spread(NamedTuple):
    """The standard error; and with it as the unit, the sums of the influences' next two powers."""

    error: float = 0.0
    skew: float = 0.0
    peak: float = 0.0

    @staticmethod
    def of(powers: Sequence[float] | Array, scale: float, factor: float = 1.0) -> "Spread":
        """From the `power_sums` of the influences; `factor` multiplies the variance."""
        second, third, fourth = map(rounded, powers)
        if second <= ROUNDING**2:
            return Spread()
        return Spread(scale * math.sqrt(factor * second), third / second**1.5, fourth / second**2)


class Distribution(NamedTuple):
    """What is known of how one model's `estimate` of one measure varies between samples."""

    metric: str
    estimate: float
    range: Pair
    is_clustered: bool = False
    is_weighted: bool = False
    is_proportion: bool = False
    kind: Kind = "values"
    size: float = 0.0  # as how many equal, independent units the rows that matter count
    n_rows: float = 0.0  # the same, if rows of one cluster were independent
    spread: Spread = Spread(math.nan)
    steps: Pair = (0.0, 0.0)  # this, `gap`, `sides` and `jump` are those of `Slopes`
    gap: float = 0.0
    bias: float = 0.0
    rare_shift: float = 0.0
    rare_error: float = 0.0
    n_units: int = 0
    sides: Pair = (1.0, 1.0)
    jump: float = 0.0
    trials: float = 0.0  # of a proportion of equal, independent rows

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.range[0])

    @property
    def scale(self) -> float:
        """Powers of influences are summed in this unit, so that they cannot overflow."""
        return abs(self.estimate) or 1.0

    @property
    def freedom(self) -> float:
        """The variance of independent counts follows from the estimate, and adds no doubt."""
        if self.kind in ("counts", "top") and not self.is_clustered:
            return math.inf
        return max(self.size - 1, _LEAST_FREEDOM)

    def common_scale(self, other: "Distribution") -> float:
        return max(abs(self.estimate), abs(other.estimate)) or 1.0

    def spread_between(self, other: "Distribution", powers: Array) -> Spread:
        return self.or_less_sure(other).spread_of(powers, self.common_scale(other))

    def or_less_sure(self, other: "Distribution") -> "Distribution":
        """The one that decides a comparison's degrees of freedom, whichever comes first."""
        return min(self, other, key=lambda known: (known.size, known.kind != "values"))

    def spread_of(self, powers: Array, scale: float) -> Spread:
        bessel = 1 + 1 / self.freedom if self.kind == "values" else 1
        return Spread.of(powers, scale, 1 - 1 / self.n_units if self.is_clustered else bessel)

    def within(self, bounds: Pair, method: str, level: float, **fields: Any) -> Interval:
        fields.setdefault("standard_error", self.spread.error)
        return Interval(
            metric=self.metric,
            estimate=self.estimate,
            low=float(max(min(bounds[0], self.estimate), self.range[0])),
            high=float(min(max(bounds[1], self.estimate), self.range[1])),
            method=method,
            confidence_level=level,
            **fields,
        )


@dataclass(frozen=True, eq=False)
class Estimate:
    """One model's value of one measure. A subclass keeps what a comparison needs.

    `method` is None for the default.
    """

    known: Distribution
    method: str | None

    def interval(self, level: float) -> Interval:
        return interval(self.known, level, self.method)

    def against(self, other: "Estimate", level: float, names: Names) -> Comparison:
        kind = type(self) if type(other) is type(self) else Estimate
        return kind._against(self, other, level, names)

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        return comparison(self.known, other.known, Spread(math.nan), level, names)


class Test(NamedTuple):
    """Of a difference. `error` is the standard error if the true difference is zero."""

    method: str
    low: float = math.nan
    high: float = math.nan
    error: float = math.nan
    pvalue: float = math.nan
    freedom: float = math.inf


def interval(known: Distribution, level: float, method: str | None = None) -> Interval:
    """`method` is one of `PROPORTION`, which takes `known.trials`."""
    share, error = known.estimate, known.spread.error
    if size := known.trials:
        bounds = PROPORTION[method or "wilson"](share, size, level)
        if not method and (guarded := guarded_wilson_bounds(share, size, level)) != bounds:
            method, bounds = "adjusted_wilson", guarded
        error = math.sqrt(share * (1 - share) / size)
        return known.within(bounds, method or "wilson", level, standard_error=error)
    method, bounds = "adjusted_student", (math.nan, math.nan)
    if not known.size or math.isnan(error):
        pass
    elif known.kind in ("top", "quantile") and error:
        margin = error * critical_value(level, known.freedom if known.is_clustered else math.inf)
        method = "adjusted_woodruff"
        bounds = share - margin * known.sides[0], share + margin * known.sides[1]
    elif known.kind != "values" and math.isfinite(known.range[0]):
        method, bounds = "adjusted_wilson", _wilson(known, level)
    elif error:
        bounds = _student(known, level)
    elif math.isfinite(known.range[1] - known.range[0]):
        method, bounds = "boundary", boundary_bounds(share, known.range, known.size, level)
    elif known.size > 1:
        bounds = share, share
    warning = "no row differs from the others" if bounds[0] == bounds[1] else warning_about(known)
    return known.within(bounds, method, level, warning=warning)


def comparison(
    first: Distribution,
    second: Distribution,
    spread: Spread,
    level: float,
    names: Names = ("a", "b"),
    is_delong: bool = False,
) -> Comparison:
    """`spread` is that of the differences of the two models' influences."""
    estimate, both = first.estimate - second.estimate, (first, second)
    if spread.error <= _SLOPES_NOISE * (first.spread.error + second.spread.error):
        spread = Spread()
    if not spread.error and abs(estimate) <= ROUNDING * first.common_scale(second):
        estimate = 0.0
    known = first.or_less_sure(second)._replace(
        estimate=estimate,
        kind=first.kind if first.kind == second.kind else "values",
        spread=spread,
        gap=max(first.gap, second.gap),
        jump=max(first.jump, second.jump),
        rare_shift=max(first.rare_shift, second.rare_shift),
    )
    width = max(own.range[1] - own.range[0] for own in both)
    is_ranked = known.kind in ("ranks", "quantile") and math.isfinite(width)
    if not (known.size and math.isfinite(estimate + spread.error)):
        test = Test("adjusted_student")
    elif is_delong and spread.error:
        margin, pvalue = (
            critical_value(level) * spread.error,
            two_sided_pvalue(estimate / spread.error),
        )
        test = Test("delong", estimate - margin, estimate + margin, spread.error, pvalue)
    elif known.kind in ("counts", "top") and math.isfinite(width):
        # Rare classes add to the doubt as far as the models are unlike.
        apart = math.hypot(first.spread.error, second.spread.error) or math.inf
        rare = math.hypot(first.rare_error, second.rare_error) / apart
        error = spread.error * math.hypot(1, rare)
        test = _tango(estimate, error, known.gap, width, known.freedom, level)
        if first.trials and first.size == second.size:
            test = test._replace(method="tango")
    elif spread.error or (estimate and is_ranked):
        test = _paired_student(first, second, known, level)
    elif is_ranked:
        test = _tango(0, 0, known.gap or width / known.size, width, math.inf, level)
    else:  # every row differs by the same amount, and one that does not might come next
        deviation = max(own.spread.error for own in both) * math.sqrt(known.size)
        reach = min(max(abs(estimate), deviation), width) or known.gap
        test = _tango(estimate, 0, reach / known.size, reach, math.inf, level)
    low, high, error, pvalue, freedom = map(float, test[1:])
    statistic = estimate / error if error else 0.0
    # Doubt about the variance cannot explain away a difference of so many standard errors.
    is_clear = abs(statistic) > _BEYOND_DOUBT * critical_value(level, known.freedom)
    return Comparison(
        metric=first.metric,
        names=names,
        method=test.method,
        estimate=estimate,
        low=max(min(low, estimate), -width),
        high=min(max(high, estimate), width),
        statistic=statistic,
        pvalue=pvalue,
        alpha=round(1 - level, 15),
        standard_error=error,
        critical_value=critical_value(level, freedom),
        df=(freedom,),
        n_units=first.n_units,
        warning=None if is_clear or is_delong else warning_about(known),
    )


def rounded(total: float) -> float:
    """So that neither the names of clusters nor the partitions change a result's last digits."""
    return float(f"{total:.11g}")


def boundary_bounds(estimate: float, span: Pair, size: float, level: float) -> Pair:
    """For data that show no variation, such as 8 right of 8.

    If `size` independent rows all agree, a share of the population that is not much smaller than
    1 / `size` may still differ, and lie at either end of the `span`.
    """
    unseen = -math.expm1(math.log((1 - level) / 2) / size)
    return estimate + unseen * (span[0] - estimate), estimate + unseen * (span[1] - estimate)


def _wilson(known: Distribution, level: float) -> Pair:
    """Wilson's interval on the effective size p(1 - p) / variance, as surveys use it.

    A sample may lack the rare rows that move the measure most. So on each side the size is at most
    what it would be with two such rows. For a proportion of equal rows that changes nothing.
    """
    (least, most), error = known.range, math.hypot(known.spread.error, known.rare_error)
    is_odds = math.isinf(most)  # a ratio of counts, which is to a share as odds are to a chance

    def as_share(value: float) -> float:
        value = min(max(value, least), most) - least
        return 1 - 1 / (1 + value) if is_odds else value / (most - least)

    share = as_share(known.estimate)
    slope = (1 - share) ** 2 if is_odds else 1 / (most - least)
    variance, binomial = (error * slope) ** 2, share * (1 - share)
    normal, bounds = critical_value(level), []
    # Counts have the jackknife's bias if the classes' sizes are random, and none if they are fixed.
    shifts = sorted((0, -known.bias)) if known.kind == "counts" else _against_bias(known.bias)
    sureness = (normal / critical_value(level, known.freedom)) ** 2
    of_size = guarded_wilson_bounds if known.kind == "counts" else wilson_bounds
    for side, room in enumerate((share, 1 - share)):
        # Errors come in whole clusters, or in single rows, or in between.
        step = known.steps[side] * slope * math.sqrt(known.n_rows / known.size)
        step = step / room if room > ROUNDING else 0
        with_unseen = (variance + _UNSEEN_ROWS * step**2) / ((binomial + _UNSEEN_ROWS * step) or 1)
        if known.is_clustered:  # few clusters make the variance doubtful, but not the step
            with_unseen *= sureness
        dispersion = max(variance / binomial if binomial > ROUNDING else 0, with_unseen)
        centre = known.estimate + shifts[side]
        bound = of_size(as_share(centre), sureness / (dispersion or 1 / known.size), level)[side]
        bounds.append(least + (_odds(bound) if is_odds else bound * (most - least)))
    if known.bias and error and known.kind != "counts":
        # A measure that is mostly noise, like a random model's KS, varies as much near its limit.
        side, sign = (0, -1) if known.bias > 0 else (1, 1)
        short = max(sign * (known.estimate + shifts[side] - bounds[side]) + normal * error, 0)
        bounds[side] += sign * short * min(2 * abs(known.bias) / error, 1) ** 2
    return bounds[0], bounds[1]


def _student(known: Distribution, level: float) -> Pair:
    """Student's interval, which reaches further along a long tail."""
    (error, skew, _), (down, up) = known.spread, _against_bias(known.bias)
    # The rest of the skew is that of a heavy unit, and not the measure's own.
    skew *= (known.kind == "values") * min(known.size / (known.n_units or 1), 1) ** 0.5
    critical = critical_value(level, _with_skew(known.freedom, min(abs(skew), _MOST_SKEW)))
    # Only a loss without a bias is sure to have no long tail on the other side.
    floor = critical_value(level, known.freedom)
    floor *= min(4 * known.bias / error, 1) if known.range[0] == 0 else 1
    below, above = (error * max(_reach(critical, own), floor) for own in (-skew, skew))
    return known.estimate + down - below, known.estimate + up + above


def _tango(
    difference: float, error: float, gap: float, width: float, freedom: float, level: float
) -> Test:
    """Tango's score interval, with McNemar's mid-p if the rows are independent.

    The counts are those of two proportions with this difference and variance, in which one row
    makes the `gap`.
    """
    from scipy.special import ndtri

    if not (gap or error or difference):
        return Test("adjusted_tango", 0, 0, 0, 1)
    share, step = abs(difference) / width, gap / width
    variance = max((error / width) ** 2 + share**2 * step, share * step)
    n = 1 / (max(step, variance) or ROUNDING)
    wins = (variance * n + share) * n / 2
    losses = max(wins - share * n, 0)

    def bound(critical: float, outside: float) -> float:
        inside = share
        for _ in range(55):
            at = (inside + outside) / 2
            linear = (2 * n - wins + losses) * at - wins - losses
            root = math.sqrt(max(linear**2 + 8 * n * losses * at * (1 - at), 0))
            is_inside = n * (share - at) ** 2 <= critical**2 * (
                (root - linear) / (2 * n) + at - at**2
            )
            inside, outside = (at, outside) if is_inside else (inside, at)
        return width * inside

    statistic, critical = share and share / math.sqrt(variance), critical_value(level, freedom)
    near, pvalue = critical, two_sided_pvalue(statistic, freedom)
    if freedom == math.inf and share:
        pvalue = mid_pvalue(wins, losses)
        if (pvalue <= 1 - level) != (statistic > critical):  # the interval must agree with it
            near *= statistic / -float(ndtri(pvalue / 2))
    low, high = bound(near, -1), bound(critical, 1)
    low, high = (low, high) if difference >= 0 else (-high, -low)
    return Test("adjusted_tango", low, high, width * math.sqrt(variance), pvalue, freedom)


def _paired_student(
    first: Distribution, second: Distribution, known: Distribution, level: float
) -> Test:
    """The paired t test of the influences. Each bound allows for a long tail on its own side."""
    error, skew, _ = known.spread
    apart = math.hypot(first.spread.error, second.spread.error)
    unlike = min(error / apart, 1) ** 2 if apart > 0 < error else 1
    error, freedom = error or max(known.gap, abs(known.estimate) / known.size), known.freedom
    # Slopes miss the single rows that cross a threshold. A lead of k rows has a variance of k.
    least = math.sqrt(abs(known.estimate) * known.jump)
    error = max(error, least)
    is_of_rows = known.kind != "values" and not known.is_clustered
    if is_of_rows:  # so that the test of AUCs turns into DeLong's
        freedom = 1 / (1 / freedom - 1 / _MANY_ROWS) if freedom < _MANY_ROWS else math.inf
    # Where both measures owe much to noise, as two small ECEs do, their influences hide some of it.
    noise = min(4 * unlike, 1) * min(abs(first.bias), abs(second.bias))
    noise /= 2 if known.kind == "values" else 8
    # Models that are nearly alike have one bias, and their estimates of it differ only by chance.
    bias = min(100 * unlike, 1) * (first.bias - second.bias)
    shifts, bounds, tests = _against_bias(bias), [], []
    for side, sign in enumerate((-1, 1)):
        centre, own, tail = known.estimate + shifts[side] + sign * noise, error, 0.0
        if known.kind == "values":
            tail = max(sign * skew, 0)
        elif known.kind == "quantile":
            more = first.spread.error**2 * (first.sides[side] ** 2 - 1)
            more += second.spread.error**2 * (second.sides[1 - side] ** 2 - 1)
            own = max(error * math.sqrt(min(max(1 + more / error**2, 1 / 4), 6)), least)
        else:  # an unseen row matters as far as the models are unlike
            tail = max(sign * skew + unlike * known.gap / error - _HARMLESS_SKEW, 0)
        df = (
            freedom if is_of_rows else _with_skew(freedom, tail if known.kind == "values" else skew)
        )
        bounds.append(centre + sign * own * _reach(critical_value(level, df), tail))
        distance = max(-sign * centre / own, 0) if known.estimate else 0
        tests.append((two_sided_pvalue(distance / math.sqrt(1 + tail * distance), df), df))
    return Test("adjusted_student", bounds[0], bounds[1], error, *tests[known.estimate < 0])


def _against_bias(bias: float) -> Pair:
    """How far each bound moves. The bias is itself an estimate, so each takes the safe side."""
    return min(-bias / 4, -bias * 3 / 2), max(-bias / 4, -bias * 3 / 2)


def _reach(critical: float, slope: float) -> float:
    """The distance s that is `critical` standard errors where the variance has grown by slope s."""
    half = critical**2 * slope / 2
    return half + math.hypot(half, critical)


def _with_skew(freedom: float, skew: float) -> float:
    """By the Edgeworth expansion, skew spoils a two-sided t test as these fewer degrees would."""
    return 1 / (1 / freedom + skew**2) if skew else freedom


def warning_about(known: Distribution) -> str | None:
    is_uneven = known.is_clustered or known.is_weighted
    # In a small sample a few rows always carry much of the variance, so there only one counts.
    few_large = min(max(known.size / 40, 1.25), _FEW_UNITS) if known.kind == "values" else 0
    if (is_uneven and known.size < min(_FEW_UNITS, known.n_units / 2)) or (
        known.spread.peak * few_large > 1
    ):
        return f"a few {'clusters' if known.is_clustered else 'rows'} carry most of the variance"
    if known.rare_shift > known.spread.error:
        return "classes with few rows carry the variance"
    return None


def _odds(share: float) -> float:
    return share / (1 - share) if share < 1 else math.inf
