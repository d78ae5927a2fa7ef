"""From counts per class to the number that `average=` asks for (formulas 2.12 to 2.17)."""

from typing import Any, Literal, TypeAlias

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.batches import unbatched
from watermelon._base.errors import InputError
from watermelon._base.labels import listed_labels
from watermelon._base.options import one_of
from watermelon._base.positive import positive_label
from watermelon._base.text import listing
from watermelon.measures.labels import formulas
from watermelon.measures.labels.counting import Tally
from watermelon.measures.labels.formulas import Counts
from watermelon.measures.undefined import has_nan, mean_of_defined, told

Average: TypeAlias = Literal["binary", "micro", "macro", "macro_pr", "weighted", "samples"] | None
ZeroDivision: TypeAlias = Literal["warn"] | float
AVERAGES = ("binary", "micro", "macro", "macro_pr", "weighted", "samples", None)


def chosen_classes(tally: Tally, average: Average, labels: Any, pos_label: Any) -> Tally:
    """The classes that the average runs over, in the order asked for."""
    held: Any = tally.held[:, 0] if tally.held.shape[1] == 1 else tally.held.any(1)
    if average != "binary" and labels is None:
        if np.count_nonzero(held) == len(held):
            return tally
        return Tally(tally.counts.at(held), tally.classes[held], tally.held[held], tally.shape)
    found = tally.classes[held].tolist()
    if average != "binary":
        wanted = listed_labels(labels, found)
        if tally.is_multilabel and not set(wanted) <= set(found):
            raise InputError(f"labels must be column numbers below {len(found)}: {listing(wanted)}")
    elif tally.is_multilabel or len(found) > 2:
        kind = "multilabel" if tally.is_multilabel else listing(found)
        raise InputError(
            f"average='binary' needs two classes, but the labels are {kind}; "
            "choose average='macro', 'macro_pr', 'micro', 'weighted' or None"
        )
    else:
        wanted = [positive_label(found, pos_label)]
    places = {label: place for place, label in enumerate(tally.classes.tolist())}
    counts = tally.counts
    if not places.keys() >= set(wanted):
        total = sum(counts.at(slice(1)))  # to a class that no row holds, every row is a negative
        counts = Counts(*map(np.vstack, zip(counts, (0 * total,) * 3 + (total,), strict=True)))
    counts = counts.at(np.array([places.get(label, -1) for label in wanted]))
    return Tally(counts, np.array(wanted, object), np.ones(counts.tp.shape, bool), tally.shape)


def averaged(
    measure: str,
    tally: Tally,
    average: Average,
    *,
    beta: float = 1.0,
    zero_division: ZeroDivision | None = None,
    weights: Array | None = None,
    warns: bool = True,
) -> Any:
    """A measure of one class, averaged over the tally's classes, in the caller's shape.

    An undefined value becomes `zero_division`: "warn" is 0 with a warning, None is NaN with a
    warning, and means leave NaN out. `weights` are those of the rows, for "samples".
    """

    def each(name: str, counts: Counts) -> Array:
        formula = formulas.OF_ONE_CLASS[name]
        values: Array = formulas.fbeta(counts, beta) if name == "fbeta" else formula(counts)
        if not np.count_nonzero(is_nan := values != values):
            return values
        if zero_division in ("warn", None) and warns:
            undefined = is_nan if average == "micro" else is_nan & tally.held
            if undefined.any():
                _warn(name, tally, undefined, average, zero_division)
        fill = (
            0.0 if zero_division == "warn" else np.nan if zero_division is None else zero_division
        )
        return np.where(is_nan, fill, values)

    counts = tally.counts
    if average == "micro":
        values = each(measure, counts.pooled())
    elif average == "macro_pr" and measure == "fbeta":
        means = (
            mean_of_defined(each(name, counts), tally.held) for name in ("precision", "recall")
        )
        values = formulas.fbeta_of(next(means), next(means), beta)
    elif average is None:
        values = each(measure, counts).T
    elif average == "binary":
        values = each(measure, counts)[0]
    else:
        per_class = each(measure, counts)
        shares = counts.tp + counts.fn if average == "weighted" else weights
        if shares is None and tally.held.all() and not has_nan(per_class):
            return unbatched(per_class.sum(0) / len(per_class), tally.shape)
        values = mean_of_defined(per_class, tally.held if shares is None else shares)
        if shares is not None and has_nan(values):  # as scikit-learn: all equal if all are zero
            values = np.where(np.isnan(values), mean_of_defined(per_class, tally.held), values)
    return unbatched(values, tally.shape)


def check_options(average: Average, zero_division: ZeroDivision) -> None:
    one_of("average", average, AVERAGES)
    if not (isinstance(zero_division, float) and zero_division != zero_division):
        one_of("zero_division", zero_division, ("warn", 0, 1, np.nan))


def _warn(
    measure: str, tally: Tally, undefined: Array, average: Average, fill: ZeroDivision | None
) -> None:
    where = ""
    if average not in ("binary", "micro"):
        kind = "rows" if average == "samples" else "classes"
        where = f" for the {kind} {listing(tally.classes[undefined.any(1)])}"
    if fill == "warn":
        outcome = "it counts as 0, which zero_division= changes"
    else:
        outcome = "it is NaN" if average == "micro" else "the mean leaves them out"
    told(measure, np.nan, where, outcome)
