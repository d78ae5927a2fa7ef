"""A measure of ranking for two classes, widened to a column of scores for each class or label."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from watermelon._base.arrays import Array, as_numeric
from watermelon._base.errors import InputError
from watermelon._base.options import one_of
from watermelon._base.text import listing
from watermelon.measures.averages import defined_terms
from watermelon.measures.declaring import as_labels
from watermelon.measures.measure import Definition
from watermelon.measures.undefined import mean_of_defined, ratio, warn_undefined
from watermelon.summaries.curves import Folded, Ranking
from watermelon.summaries.scores import Scored, ScoreTable, sums
from watermelon.summaries.sums import Means, Terms

ScoreAverage: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
Scale: TypeAlias = Callable[[Any, Any, Any], Any]  # of a fold's total, the positives and negatives


@dataclass(frozen=True)
class _Samples(Means):
    read: Callable[[Any, Any, Any, int | None], Terms]


def over_columns(
    name: str,
    binary: Definition,
    scale: Scale,
    check: Callable[[Folded], None],
    average: ScoreAverage,
    labels: Any,
    by_pairs: bool = False,
) -> Definition:
    """`binary` is the `scale` of an area. `check` raises for tables that the measure refuses."""
    one_of("average", average, ("macro", "weighted", "micro", "samples", None))
    split: Any = "cells" if average == "micro" else "pairs" if by_pairs else "rest"
    of_two: Any = binary.summariser
    ranking = Ranking(of_two.fold, of_two.pos_label, as_labels(labels), split)

    def filled(values: Array, describe: Callable[[Array], str]) -> Array:
        """With the fallback for single undefined lines. If all are, so is the measure itself."""
        fallback: Any = binary.fallback
        if (is_nan := np.isnan(values) & ~np.isnan(values).all(0)).any():
            outcome = "means leave them out" if np.isnan(fallback) else fallback
            where = f" for {describe(np.flatnonzero(is_nan.any(1)))}"
            warn_undefined(name, binary.undefined, fallback=outcome, where=where)
        return np.where(is_nan, fallback, values)

    def over_classes(curves: Folded) -> Any:
        if (classes := curves.classes) is None:
            return binary.formula(curves)
        check(curves)
        total, sizes, n_negative = curves.fold(of_two.fold)
        values = scale(total, sizes, n_negative)
        if average == "micro":
            return values[0]
        if by_pairs and not curves.is_multilabel:
            one_of("average for multi_class='ovo'", average, ("macro", "weighted"))
            values, sizes = filled(values, lambda _: "some pairs of classes"), sizes + n_negative
        else:
            own = np.array(classes, object)
            values = filled(values, lambda i: f"the classes {listing(own[i])} of {listing(own)}")
        if average is None:
            return values
        return mean_of_defined(values, sizes if average == "weighted" else 1)

    def of_each_row(y_true: Any, y_score: Any, sample_weight: Any, axis: int | None) -> Terms:
        """Here a row's labels are ranked, and not a label's rows."""
        if not isinstance(table := ranking.read(y_true, y_score, sample_weight, axis), ScoreTable):
            raise InputError("measures per sample need a column of scores for each label")
        check(ranking.reduce(table))
        (batch,), n_rows = ranking.batches(table), len(table.given)
        rows = Scored(batch.positive.T, batch.scores.T, None, (n_rows,), table.given)
        values = scale(*sums(rows, *of_two.fold))[:, None]
        values = filled(values, lambda i: f"the rows {listing(i)}")
        return defined_terms(values[:, 0], table.weights)

    def of_one_column(y_true: Any, y_score: Any, sample_weight: Any, axis: int | None) -> Any:
        """For two classes the average has no effect."""
        is_table = axis is None and as_numeric("y_score", y_score).shape[1:] > (1,)
        return None if is_table else binary.of(name, y_true, y_score, sample_weight, axis)

    if average != "samples":
        return binary._replace(summariser=ranking, formula=over_classes)
    samples: Any = _Samples(of_each_row)
    return binary._replace(
        summariser=samples, formula=lambda sums: ratio(*sums.totals), direct=of_one_column
    )
