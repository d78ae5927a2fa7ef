"""What the comparisons allow a verdict to say, with one error rate for all of it.

The choice among the models is tested at the level asked for. Claims about segments and about the
other measures get a quarter of that level more. Once a model is shown to be the best, the choice
passes its level on to the segments (the fallback procedure of Wiens, 2003).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from watermelon.inference.intervals import Comparison
from watermelon.inference.pvalues import holm, stretched_pvalue
from watermelon.inference.selection import Selection, select

SIDE_SHARE = 0.25
_BORROWED_ROWS, _MOST_BORROWED = 20, 10


@dataclass(frozen=True, kw_only=True, repr=False)
class Difference(Comparison):
    """One model's measure minus another's in an evaluation, tested as its verdict needs.

    Attributes
    ----------
    names : tuple of str
        The two models.
    metric : str
        The measure.
    segment : str or None
        Where they are compared; None for all the rows.
    estimate, low, high, standard_error : float
        The difference, and its interval and standard error without any correction.
    pvalue, uncorrected_pvalue : float
        With and without the correction for `n_comparisons`.
    n_comparisons : int
        How many tests share the error rate.
    warning : str or None
        Why the interval may be too narrow. With one, the difference is never `significant`.
    method, statistic, alpha, critical_value, df, n_units, pvalue_is_bound, alternative
        As in a `Comparison`.
    margin, higher_is_better, n_resamples, n_undefined, seed
        As in a `Comparison`.

    Examples
    --------
    >>> import numpy as np
    >>> import watermelon as wm
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(1000) < 0.3
    >>> data = {"y": y, "old": y + rng.normal(size=1000), "new": 2 * y + rng.normal(size=1000)}
    >>> result = wm.evaluate(data, label="y", scores=["old", "new"])
    >>> difference = result.compare("new", "old")
    >>> difference.estimate > 0, difference.significant
    (True, True)
    """

    segment: str | None
    uncorrected_pvalue: float
    n_comparisons: int

    @property
    def conclusion(self) -> str:
        if self.n_comparisons == 1:
            return super().conclusion
        tests = f"{self.n_comparisons:,} tests"
        return f"{super().conclusion} The p-value is corrected for {tests}; the interval is not."


def uncorrected(comparison: Comparison, segment: str | None = None) -> Difference:
    pvalue = comparison.pvalue
    return Difference(
        **vars(comparison), segment=segment, uncorrected_pvalue=pvalue, n_comparisons=1
    )


def gain(difference: Difference) -> float:
    """By how much the first model is better; higher, if the direction is not known."""
    return -difference.estimate if difference.higher_is_better is False else difference.estimate


def starting_with(model: str, d: Difference) -> Difference:
    if d.names[0] == model:
        return d
    figures = {"estimate": d.estimate, "low": d.high, "high": d.low, "statistic": d.statistic}
    negated: dict[str, Any] = {name: 0 - x for name, x in figures.items()}
    return replace(d, names=d.names[::-1], **negated)


def better_first(difference: Difference) -> Difference:
    return starting_with(difference.names[int(gain(difference) < 0)], difference)


def with_borrowed_variance(segment: Difference, whole: Difference) -> Difference:
    """A few rows of an unbounded loss often miss its long tail, and then vary too little.

    So for the claim, and not for the interval, 20 rows with the variance of all rows join them.
    That counts as at most ten times their own, as segments may differ in scale.
    """
    own, usual = (d.standard_error**2 * d.n_units for d in (segment, whole))
    if not 0 < own < usual:
        return segment
    share = _BORROWED_ROWS / (_BORROWED_ROWS + segment.n_units)
    stretch = (1 + share * (min(usual / own, _MOST_BORROWED) - 1)) ** 0.5
    return replace(segment, pvalue=stretched_pvalue(segment.pvalue, stretch))


def claims(
    differences: Sequence[Difference],
    estimates: Mapping[str, Mapping[str, float]],
    directions: Mapping[str, bool | None],
    alpha: float,
    margin: float | None,
) -> tuple[dict[str, Selection[str]], list[Difference]]:
    """The choice by each deciding metric, and the differences with their corrections.

    `estimates` has each model's value in each deciding metric; the first is that of segments.
    """
    families: dict[str | None, list[Difference]] = {metric: [] for metric in (*directions, None)}
    for difference in differences:
        families[difference.metric if difference.segment is None else None].append(difference)
    first = next(iter(estimates))
    n_choices = sum(bool(families[metric]) for metric in estimates)
    selections: dict[str, Selection[str]] = {}
    corrected = []
    for metric, family in families.items():
        weight = n_choices if metric in estimates else 1
        pvalues = np.minimum([weight * d.pvalue for d in family], 1.0)
        is_sound = np.array([not d.warning for d in family], bool) & ~np.isnan(pvalues)
        if metric is not None and metric in estimates:
            by_pair = {d.names: p for d, p, c in zip(family, pvalues, is_sound, strict=True) if c}
            selections[metric] = select(estimates[metric], by_pair, directions[metric], alpha)
            adjusted = np.array(list(selections[metric].corrected.values()))
        else:
            adjusted = holm(pvalues[is_sound])
        if metric is None:
            choice = selections[first].pvalue
            adjusted = np.fmin(np.maximum(adjusted, choice), (adjusted / SIDE_SHARE).clip(max=1))
        # A test with a warning makes no claim, so it costs the others nothing.
        pvalues = np.minimum(pvalues * len(family), 1.0)
        pvalues[is_sound] = adjusted
        corrected += [
            replace(
                difference,
                pvalue=pvalue,
                n_comparisons=weight * len(family),
                higher_is_better=directions[difference.metric],
                margin=margin if difference.metric == first else None,
            )
            for difference, pvalue in zip(family, pvalues.tolist(), strict=True)
        ]
    return selections, corrected
