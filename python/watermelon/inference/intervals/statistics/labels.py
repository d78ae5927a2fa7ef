"""Measures of predicted classes, from the resampled cells of the confusion matrix."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.positive import positive_label
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.resampling.sums import Cells, Resamples, Statistic, group_sums
from watermelon.inference.intervals.statistics.functions import quietly
from watermelon.inference.numbering import places_among
from watermelon.measures.catalogue import MEASURES, Measure
from watermelon.measures.labels import formulas
from watermelon.measures.labels.averages import averaged, chosen_classes
from watermelon.measures.labels.counting import Pairs, Tally, tables_of
from watermelon.measures.labels.formulas import Counts
from watermelon.measures.labels.overall import error_costs
from watermelon.measures.undefined import ratio

_AVERAGED = {MEASURES[name].function: name for name in ("precision", "recall", "fbeta")}
_AVERAGED[MEASURES["f1"].function] = "fbeta"
_CELLS_PER_CLASS = 16  # past this, two passes over the rows cost less than a sum for each cell
_MOST_PRICED_CLASSES = 20  # each resample holds their whole table
# Whether a share is of the rows with this truth or this prediction, and of the positive ones.
SHARE_OF = {
    "precision": ("predicted", True),
    "npv": ("predicted", False),
    "recall": ("truth", True),
    "fnr": ("truth", True),
    "specificity": ("truth", False),
    "fpr": ("truth", False),
}


class Confusion:
    """One model's rows, by the cells in use of its confusion matrix."""

    def __init__(self, pairs: Pairs, design: Design) -> None:
        n = len(pairs.classes)

        def numbers() -> Array:
            dtype = np.uint8 if n <= 15 and pairs.low == 0 else np.int64
            truth, predicted = (
                np.subtract(column, pairs.low, dtype=dtype, casting="unsafe")
                for column in (pairs.truth, pairs.predicted[0])
            )
            return np.asarray(truth * n + predicted)

        if n * n > design.n_rows:
            used, self.cells = Cells.in_use(design, numbers(), n * n)
        else:
            table = tables_of(pairs).ravel()
            (used,) = table.nonzero()
            self.cells = Cells(design, table[used], lambda: places_among(used, numbers(), n * n))
        truth, predicted = np.divmod(used, n)
        is_held = np.zeros(n, bool)
        is_held[truth] = is_held[predicted] = True
        places, self.classes = is_held.cumsum() - 1, pairs.classes[is_held]
        self.truth, self.predicted = places[truth], places[predicted]  # of each cell

    def judged(self, measure: Measure, pos_label: Any, amounts: Array) -> Any:
        """By the measure's own function, with the cells as a few weighted rows."""
        truth, predicted = self.classes[self.truth], self.classes[self.predicted]
        return measure(truth, predicted, pos_label=pos_label, sample_weight=amounts)

    def sums(self, resamples: Resamples) -> Array:
        return resamples.of_cells(self.cells)

    def counts(self, resamples: Resamples) -> Counts:
        """Of the shape (classes, resamples)."""
        n_classes = len(self.classes)
        if self.cells.size > _CELLS_PER_CLASS * n_classes:
            (fn, tp), (fp, _) = (self._spread_out(resamples, *side) for side in self._margins)
        else:
            sums, hit = resamples.shared(self.sums), self.truth == self.predicted
            sides = (hit, self.truth), (~hit, self.predicted), (~hit, self.truth)
            tp, fp, fn = (group_sums(sums[own], side[own], n_classes) for own, side in sides)
        if n_classes == 2:  # a difference of large weights would not be exactly zero
            return Counts(tp, fp, fn, tp[::-1])
        return Counts(tp, fp, fn, np.maximum((tp + fn).sum(0) - tp - fp - fn, 0))

    @cached_property
    def _margins(self) -> list[tuple[Array, Cells]]:
        """The misses, then the hits, of each true class and of each predicted class."""
        n_classes, cells = len(self.classes), self.cells
        starts = n_classes * (self.truth == self.predicted)
        return [
            Cells.in_use(cells.design, (starts + side).take(cells.codes), 2 * n_classes)
            for side in (self.truth, self.predicted)
        ]

    def _spread_out(self, resamples: Resamples, used: Array, cells: Cells) -> Array:
        sums = group_sums(resamples.of_cells(cells), used, 2 * len(self.classes))
        return sums.reshape(2, len(self.classes), -1)

    @cached_property
    def size_of_rarest(self) -> float:
        """Of the true class with the fewest rows."""
        design = self.cells.design
        if design.is_plain:
            return int(min(filter(None, np.bincount(self.truth, self.cells.sizes).tolist())))
        if len(self.classes) > 2:
            return design.size_of_rarest(self.truth.take(self.cells.codes))
        return min(filter(None, (self.cells.size_of(self.truth == k) for k in range(2))))


def label_statistic(
    measure: Measure, confusion: Confusion, pos_label: Any, estimate: float
) -> Statistic:
    options = dict(measure.options)
    name = options.pop("attribute", None) or _AVERAGED.get(measure.function, measure.name)
    pos_label = options.pop("pos_label", pos_label)
    average = options.get("average", "binary")
    everywhere = np.ones(confusion.cells.size, bool)
    shared: Array | None = None  # the cells of which the measure is a share
    formula: Callable[[Counts], Array] | None = None
    if name in formulas.OF_ALL_CLASSES and not options:
        formula = formulas.OF_ALL_CLASSES[name]
        shared = everywhere if name in ("accuracy", "error_rate") else None
    elif name in formulas.OF_ONE_CLASS and average != "binary":
        formula = _average(name, confusion.classes, options)
        shared = everywhere if average == "micro" and options.get("labels") is None else None
    elif name not in formulas.OF_ALL_CLASSES and options.get("cost_matrix") is None:
        classes = confusion.classes.tolist()
        positive = positive_label(classes, pos_label)
        place = classes.index(positive) if positive in classes else -1
        formula = _of_positive_class(name, place, options)
        if name in SHARE_OF:
            side, is_positive = SHARE_OF[name]
            shared = (getattr(confusion, side) == place) == is_positive

    judged = partial(confusion.judged, measure, pos_label)
    of_cells = None if formula else _of_cells(name, options, confusion, judged)

    def of(resamples: Resamples) -> Array:
        if formula:
            return formula(resamples.shared(confusion.counts))
        sums = resamples.shared(confusion.sums)
        return of_cells(sums) if of_cells else quietly(judged, sums.T)

    size = confusion.size_of_rarest if shared is None else confusion.cells.size_of(shared)
    if estimate == 0 and shared is None and name in ("fbeta", "kappa"):
        size *= 1 - 1 / (1 + options.get("beta", 1.0) ** 2)  # from 0, they rise faster than recall
    span = _span(name, options)
    return Statistic(of, size, span, confusion.cells, shared is not None, not (formula or of_cells))


def _of_cells(
    name: str, options: dict[str, Any], confusion: Confusion, judged: Callable[[Array], Any]
) -> Callable[[Array], Array] | None:
    """The formula of a measure that prices each cell; rarer options have none."""
    n = len(confusion.classes)
    if n > _MOST_PRICED_CLASSES:
        return None
    if name == "cost_sensitive_error":
        costs = np.array([[judged(alone)] for alone in np.eye(confusion.cells.size)])
        return lambda sums: ratio((costs * sums).sum(0), sums.sum(0))
    if name == "kappa" and list(options) == ["weights"] and options["weights"]:
        power = 1 if options["weights"] == "linear" else 2
        gaps = np.abs(np.arange(n)[:, None] - np.arange(n)) ** power
        places = confusion.truth * n + confusion.predicted
        return lambda sums: formulas.weighted_kappa(
            group_sums(sums, places, n * n).T.reshape(-1, n, n), gaps
        )
    return None


def _of_positive_class(name: str, place: int, options: dict[str, Any]) -> Callable[[Counts], Array]:
    def formula(per_class: Counts) -> Any:
        counts = per_class.at(place)
        if place < 0:
            total = sum(counts)
            counts = Counts(0 * total, 0 * total, 0 * total, total)
        if name == "cost_sensitive_error":
            return formulas.cost(counts, *_costs(options))
        if name == "fbeta":
            values = formulas.fbeta(counts, options.get("beta", 1.0))
        else:
            values = formulas.OF_ONE_CLASS[name](counts)
        fill = options.get("zero_division", "warn")
        return values if fill == "warn" else np.where(np.isnan(values), fill, values)

    return formula


def _average(name: str, classes: Array, options: dict[str, Any]) -> Callable[[Counts], Array]:
    average, beta = options["average"], options.get("beta", 1.0)
    fill = options.get("zero_division", "warn")

    def formula(counts: Counts) -> Any:
        held = counts.tp + counts.fp + counts.fn > 0
        tally = Tally(counts, classes, held, held.shape[1:])
        tally = chosen_classes(tally, average, options.get("labels"), None)
        return averaged(name, tally, average, beta=beta, zero_division=fill, warns=False)

    return formula


def _span(name: str, options: dict[str, Any]) -> tuple[float, float] | None:
    if name == "cost_sensitive_error":
        matrix = options.get("cost_matrix")
        costs = np.asarray((0, *_costs(options)) if matrix is None else matrix, float)
        return costs.min(), costs.max()
    if name.endswith("likelihood_ratio"):
        return 0, np.inf
    if name in ("mcc", "kappa") or options.get("adjusted"):
        return -1, 1
    return (0, 1) if options.get("normalize", True) else None


def _costs(options: dict[str, Any]) -> tuple[float, float]:
    return error_costs(options.get("fn_cost"), options.get("fp_cost"))
