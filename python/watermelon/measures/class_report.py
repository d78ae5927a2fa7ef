"""Tables with a row for each class: scikit-learn's report, and one with intervals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack, cast, overload

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, silenced, warn
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import is_listed, number_between, switch, whole_number
from watermelon._base.results import Result
from watermelon._base.text import printable, text_table
from watermelon.measures import rates
from watermelon.measures.averages import chosen_classes, define_rate, rate_value
from watermelon.measures.declaring import Data, Floats, ZeroDivision, as_labels
from watermelon.measures.docstrings import documented
from watermelon.measures.undefined import ratio
from watermelon.summaries.counts import Confusion
from watermelon.summaries.pairs import read_pairs

_HEADINGS = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
_MOST_PRINTED, _MOST_DIGITS = 50, 50


class _Options(TypedDict, total=False):
    labels: Data | None
    target_names: Data | None
    sample_weight: Data | None
    digits: int
    zero_division: ZeroDivision


@overload
def classification_report(
    y_true: Data, y_pred: Data, *, output_dict: Literal[False] = ..., **options: Unpack[_Options]
) -> str: ...
@overload
def classification_report(
    y_true: Data, y_pred: Data, *, output_dict: Literal[True], **options: Unpack[_Options]
) -> dict[str, Any]: ...
@documented("labels")
def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    target_names: Data | None = None,
    sample_weight: Data | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[str, Any]:
    """Each class's precision, recall, F1 and size, and their averages, in scikit-learn's layout.

    `class_table` has more measures, and intervals.

    Parameters
    ----------
    target_names : array-like of str, optional
        The names to show for the classes, in their order.
    digits : int, default 2
        The number of decimals in the text.
    output_dict : bool, default False
        Give the numbers as `{row: {column: value}}` instead of text.

    Returns
    -------
    str or dict
        The report.

    Examples
    --------
    >>> import watermelon as wm
    >>> print(wm.classification_report(["cat", "dog", "dog"], ["cat", "dog", "cat"]))
                  precision    recall  f1-score   support
    <BLANKLINE>
             cat       0.50      1.00      0.67         1
             dog       1.00      0.50      0.67         2
    <BLANKLINE>
        accuracy                           0.67         3
       macro avg       0.75      0.75      0.67         3
    weighted avg       0.83      0.67      0.67         3
    """
    pairs = read_pairs(y_true, y_pred, sample_weight, None)
    summary = Confusion().reduce(pairs)
    chosen = chosen_classes(summary, labels)
    given: Any = list(cast(Any, target_names)) if is_listed(target_names) else target_names
    names = list(map(str, as_labels(given, "target_names") or chosen.classes.tolist()))
    if len(names) != len(chosen.classes):
        fault = f"there are {len(chosen.classes)} classes, but {len(names)} target_names"
        if labels is None:
            raise InputError(fault, advice="say by labels= which classes they name")
        warn(fault, UserWarning)

    def averaged(average: Any) -> list[Any]:
        options = average, labels, None, zero_division
        defined = {name: define_rate(name, rates.BY_NAME[name], *options) for name in _HEADINGS}
        return [rate_value(name, rate, pairs, summary) for name, rate in defined.items()]

    supports = (chosen.counts.tp + chosen.counts.fn)[:, 0]
    classes = list(zip(names, *averaged(None), supports.tolist(), strict=False))
    total, ways = supports.sum().item(), ("micro", "macro", "weighted")
    with silenced():  # the classes have warned
        means = [(f"{way} avg", *averaged(way), total) for way in ways]
    if summary.is_multilabel:
        means.append(("samples avg", *averaged("samples"), total))
    elif set(summary.labels()) <= set(chosen.classes.tolist()):
        means[0] = ("accuracy", None, None, *means[0][3:])
    if not switch("output_dict", output_dict):
        return _report_text(classes, means, min(whole_number("digits", digits), _MOST_DIGITS))
    columns = [*_HEADINGS.values(), "support"]
    return {
        name: row[2] if row[0] is None else dict(zip(columns, map(float, row), strict=True))
        for name, *row in classes + means
    }


def _report_text(classes: list[Any], means: list[Any], digits: int) -> str:
    width = max(digits, *(len(printable(name)) for name, *_ in classes + means))

    def line(name: str, *cells: Any) -> str:
        texts = [f"{x:.{digits}f}" if isinstance(x, float) else x or "" for x in cells[:-1]]
        columns = "".join(f" {text:>9}" for text in (*texts, cells[-1]))
        return f"{printable(name):>{width}} {columns}\n"

    blocks = [["", *_HEADINGS.values(), "support"]], classes, means
    return "\n".join("".join(line(*row) for row in block) for block in blocks)


@dataclass(frozen=True, eq=False, repr=False)
class ClassTable(Result):
    """The result of `class_table`: measures of each class, with their intervals.

    `table["recall"]` has the shape (3, classes): the estimates, the low bounds and the high bounds.
    The other keys are "precision", "specificity", "npv" and "f1". Undefined values are NaN.

    Attributes
    ----------
    labels : ndarray
        The classes.
    support : ndarray
        Each class's number of true rows, or their weight.
    confidence_level : float
        The level of each interval on its own.

    Examples
    --------
    >>> import watermelon as wm
    >>> table = wm.class_table(["a", "a", "b"], ["a", "b", "b"])
    >>> recall, low, high = table["recall"]
    >>> recall, low.round(2)
    (array([0.5, 1. ]), array([0.02, 0.04]))
    >>> table.to_frame()["support"].to_list()
    [2, 1]
    """

    labels: Array
    support: Array
    confidence_level: float
    _columns: dict[str, Floats]
    _keyed_by = ("label",)

    def __getitem__(self, measure: str) -> Floats:
        return self._columns[measure]

    def to_frame(self) -> Frame:
        """One row for each class: label, support, and each measure with its `_low` and `_high`.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.
        """
        columns = {
            name + suffix: values
            for name, lines in self._columns.items()
            for suffix, values in zip(("", "_low", "_high"), lines, strict=True)
        }
        return data_frame({"label": self.labels, "support": self.support} | columns)

    def __repr__(self) -> str:
        def cell(value: float, low: float, high: float) -> str:
            return "-" if value != value else f"{value:.3f} [{low:.2f}, {high:.2f}]"

        labels, columns = self.labels[:_MOST_PRINTED].tolist(), self._columns.values()
        rows = [
            [label, f"{self.support[i]:,.0f}", *(cell(*own[:, i]) for own in columns)]
            for i, label in enumerate(labels)
        ]
        more = f"... and {n:,} more classes\n" if (n := len(self.labels) - len(rows)) else ""
        table = text_table(["class", "support", *self._columns], rows)
        return f"{table}\n{more}In brackets: {100 * self.confidence_level:g}% confidence intervals."


@documented("labels")
def class_table(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    confidence_level: float = 0.95,
) -> ClassTable:
    """Each class against the rest: precision, recall, specificity, NPV and F1, with intervals.

    The intervals are Wilson's, widened where there are few errors or few hits, as in
    `confidence_interval`. With weights, they use Kish's effective number of rows.

    Returns
    -------
    ClassTable
        It prints as a table, and has `.to_frame()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.class_table(["a", "a", "b"], ["a", "b", "b"])["precision"][0]
    array([1. , 0.5])
    """
    level = number_between("confidence_level", confidence_level, 0, 1, ends=False)
    pairs = read_pairs(y_true, y_pred, sample_weight, None)
    squared = pairs if pairs.weights is None else pairs._replace(weights=pairs.weights**2)
    chosen = chosen_classes(Confusion().reduce(pairs), labels)
    squares = chosen if squared is pairs else chosen_classes(Confusion().reduce(squared), labels)

    def with_bounds(rate: rates.Rate) -> Array:
        assert rate.trials
        share, trials = rate(chosen.counts)[:, 0], rate.trials(chosen.counts)[:, 0]
        n_rows = ratio(1.0 * trials**2, rate.trials(squares.counts)[:, 0])  # Kish's number
        return np.array([share, *rates.guarded_wilson_bounds(share, n_rows, level)])

    names = "precision", "recall", "specificity", "npv"
    columns = {name: with_bounds(rates.BY_NAME[name]) for name in names}
    jaccard = with_bounds(rates.jaccard)  # a proportion, with which F1 rises
    columns["f1"] = 2 * jaccard / (1 + jaccard)
    return ClassTable(chosen.classes, (chosen.counts.tp + chosen.counts.fn)[:, 0], level, columns)
