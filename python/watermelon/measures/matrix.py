"""The labelled confusion matrix (table 2.1)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from watermelon._base.arrays import Array, as_array, read_only
from watermelon._base.errors import InputError
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.labels import label_array, listed_labels, sorted_labels
from watermelon._base.machine import require_memory
from watermelon._base.options import one_of
from watermelon._base.positive import implied_positive, positive_label
from watermelon._base.results import html_table
from watermelon._base.text import listing, text_table
from watermelon.measures.attributes import CountMeasures
from watermelon.measures.cells import (
    CellList,
    MatrixCells,
    added,
    as_cell_list,
    as_table,
    count_cells,
    per_class,
    relabelled,
)
from watermelon.measures.declaring import Data, Label, Value
from watermelon.measures.docstrings import documented
from watermelon.measures.undefined import ratio
from watermelon.summaries.counts import Counts
from watermelon.summaries.pairs import packed_table, read_pairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Normalize: TypeAlias = Literal["true", "pred", "all"] | None
_SUMMED_AXES: dict[Normalize, Any] = {"true": -1, "pred": -2, "all": (-2, -1), None: ()}
_MOST_NUMBERED, _MOST_PRINTED, _MOST_NAMED = 15, 20, 50  # classes


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(CountMeasures[float | Array, Value], NDArrayOperatorsMixin):
    """How often each true class (row) is predicted as each class (column).

    `confusion_matrix` makes it. With a positive class, `tp`, `precision` and the like are numbers
    about that class. Without one they have a value for each class, on their last axis. A measure
    that is undefined is NaN, with a warning.

    It also acts as scikit-learn's array, but is read-only, and `+` merges two matrices by label.
    `np.asarray` gives a copy that you may change.

    Attributes
    ----------
    labels : ndarray
        The classes of the rows and columns.

    Examples
    --------
    >>> import watermelon as wm
    >>> matrix = wm.confusion_matrix([0, 1, 1, 1], [0, 1, 1, 0])
    >>> matrix.tp, matrix.precision, matrix.accuracy
    (2, 1.0, 0.75)
    >>> (matrix + matrix).to_frame()["count"].to_list()
    [2, 0, 2, 4]
    >>> ax = matrix.plot()
    """

    _cells: MatrixCells
    labels: Array
    _named_positive: Any = None
    _normalize: Normalize = None

    def __post_init__(self) -> None:
        self.labels.flags.writeable = False

    @cached_property
    def pos_label(self) -> Label:
        """The positive class, named or implied; None if there is none."""
        named = self._named_positive
        return implied_positive(self.labels.tolist()) if named is None else named

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the table: (classes, classes), after the axes of any models."""
        return (len(self.labels),) * 2 if isinstance(self._cells, CellList) else self._cells.shape

    @cached_property
    def _per_class(self) -> Counts:
        return per_class(self._cells)

    @cached_property
    def _counts(self) -> Counts:
        if self.pos_label is None:
            return Counts(*(np.moveaxis(count, 0, -1) for count in self._per_class))
        if self.pos_label in (labels := self.labels.tolist()):
            return self._per_class.at(labels.index(self.pos_label))
        total = sum(self._per_class.at(0))
        return Counts(0 * total, 0 * total, 0 * total, total)

    @cached_property
    def _table(self) -> Array:
        table = as_table(self._cells)
        if self._normalize:
            totals = table.sum(_SUMMED_AXES[self._normalize], keepdims=True)
            table = np.nan_to_num(ratio(table, totals))
        return read_only(table)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._table, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if options.get("out", [None])[0] is self:  # `matrix /= 2` gives a new array
            del options["out"]
        arrays = (x._table if isinstance(x, ConfusionMatrix) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a ConfusionMatrix has no attribute {name!r}")
        return getattr(self._table, name)

    def __getitem__(self, index: Any) -> Any:
        return self._table[index]

    def __iter__(self) -> Iterator[Array]:
        return iter(self._table)

    def __len__(self) -> int:
        return self.shape[0]

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, ConfusionMatrix):
            return self._table == other
        same_labels = self.labels.tolist() == other.labels.tolist()
        return np.bool_(same_labels and np.array_equal(self._table, other._table))

    def __ne__(self, other: object) -> Any:
        return np.logical_not(self == other)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, ConfusionMatrix):
            return self if type(other) is int and other == 0 else self._table + other
        if self.shape[:-2] != other.shape[:-2]:
            raise InputError("only matrices of the same models merge")
        if self._normalize or other._normalize:  # shares do not merge; they add as arrays do
            if self.labels.tolist() != other.labels.tolist():
                raise InputError("normalised matrices add only if their labels are the same")
            return self._table + other._table
        named = {self._named_positive, other._named_positive} - {None}
        if len(named) > 1:
            raise InputError(f"the matrices have different positive classes: {listing(named)}")
        ours, theirs = self.labels.tolist(), other.labels.tolist()
        labels = ours
        if not set(theirs) <= set(ours):
            labels = sorted_labels({"one": ours, "the other": theirs})
        cells = added(*(relabelled(m._cells, m.labels.tolist(), labels) for m in (self, other)))
        return ConfusionMatrix(cells, label_array(labels), next(iter(named), None))

    __radd__ = __iadd__ = __add__

    def __repr__(self) -> str:
        if len(self.shape) > 2 or len(self.labels) > _MOST_PRINTED:
            return f"ConfusionMatrix(shape={self.shape}, labels=[{listing(self.labels)}])"
        labels, table = self.labels.tolist(), self._table.tolist()
        rows = ([label, *map(_amount, row)] for label, row in zip(labels, table, strict=True))
        return text_table(["true \\ predicted", *labels], rows)

    def to_frame(self) -> Frame:
        """One row for each cell: the columns true, predicted and count, and for a batch model.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.
        """
        require_memory("a frame of every cell", 48 * math.prod(self.shape))
        *models, rows, columns = np.indices(self.shape).reshape(len(self.shape), -1)
        model = {"model": np.ravel_multi_index(tuple(models), self.shape[:-2])} if models else {}
        cells = {"true": self.labels[rows], "predicted": self.labels[columns]}
        return data_frame(model | cells | {"count": self._table.flatten()})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the matrix as a shaded table.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the drawing; `.figure.savefig(...)` saves it.
        """
        table, labels = self._table, self.labels.tolist()
        if table.ndim > 2:
            raise InputError("a batch of matrices has no one figure; count each model on its own")
        side = min(max(3.5, 1.5 + 0.55 * len(labels)), 10)
        with drawing(ax, (side, side)) as ax:
            image = ax.imshow(table, cmap="Blues", vmin=0)
            ax.set(xlabel="Predicted", ylabel="True")
            ax.spines[:].set_visible(False)
            if len(labels) <= _MOST_NAMED:
                names = [figure_text(label) for label in labels]
                ax.set_xticks(range(len(labels)), names)
                ax.set_yticks(range(len(labels)), names)
                if len(labels) > _MOST_NUMBERED:
                    ax.tick_params(labelsize="x-small")
                    ax.tick_params("x", labelrotation=90)
                elif max(map(len, names)) > 6:
                    for name in ax.get_xticklabels():
                        name.set(rotation=45, ha="right", rotation_mode="anchor")
                ax.tick_params(length=0)
            if len(labels) > _MOST_NUMBERED:
                ax.figure.colorbar(image, ax=ax, shrink=0.7)
                return ax
            for (row, column), cell in np.ndenumerate(table):
                ink = "white" if cell > 0.55 * table.max() else "black"
                ax.text(column, row, _amount(cell.item()), ha="center", va="center", color=ink)
        return ax

    def _facts(self) -> dict[Any, Any]:
        facts, labels = super()._facts(), self.labels.tolist()
        if len(self.shape) > 2:
            return {"n_models": math.prod(self.shape[:-2]), "n_classes": len(labels)}
        by_class = {name: own for name, own in facts.items() if np.ndim(own) and name != "labels"}
        return facts | {name: dict(zip(labels, own, strict=True)) for name, own in by_class.items()}

    def _repr_html_(self) -> str | None:
        if len(self.shape) > 2 or len(self.labels) > _MOST_PRINTED:
            return None
        names = [f"predicted {label!r}" for label in self.labels.tolist()]
        columns = dict(zip(names, self._table.T, strict=True))
        return html_table(data_frame({"true": self.labels} | columns))


def cells_in_use(matrix: ConfusionMatrix) -> CellList:
    return as_cell_list(matrix._cells)


def in_whole_numbers(matrix: ConfusionMatrix) -> ConfusionMatrix:
    """For weights that were numbers of rows."""
    if isinstance(cells := matrix._cells, CellList):
        return replace(matrix, _cells=cells._replace(amounts=cells.amounts.astype(np.int64)))
    return replace(matrix, _cells=cells.astype(np.int64))


def _amount(cell: float) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:,.0f}" if cell >= 1000 else f"{cell:.3g}"


@documented("labels")
def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    normalize: Normalize = None,
    axis: int | None = None,
) -> ConfusionMatrix:
    """Count how often each true class is predicted as each class (table 2.1).

    Parameters
    ----------
    pos_label : label, optional
        The class that `tp`, `precision` and the like are about. It is True or 1 for bools, {0, 1}
        and {-1, +1}. For other labels they are by default about each class in turn.
    normalize : {"true", "pred", "all"}, optional
        Show shares of each row, each column or the whole. The measures still use the counts.

    Returns
    -------
    ConfusionMatrix
        It acts as an array, and has the measures of labels as attributes.

    Examples
    --------
    >>> import watermelon as wm
    >>> matrix = wm.confusion_matrix(["cat", "dog", "dog"], ["cat", "dog", "cat"])
    >>> print(matrix.labels, matrix.tolist())
    ['cat' 'dog'] [[1, 0], [1, 1]]
    >>> matrix.recall
    array([1. , 0.5])
    """
    if normalize is not None:
        one_of("normalize", normalize, _SUMMED_AXES)
    cells, classes = _cells_and_classes(y_true, y_pred, sample_weight, axis)
    if labels is not None:
        present = classes.tolist()
        if set(wanted := listed_labels(labels, present)).isdisjoint(present):
            raise InputError(f"none of labels occurs in the data, which has {listing(present)}")
        cells, classes = relabelled(cells, present, wanted), label_array(wanted)
    if pos_label is not None:
        pos_label = positive_label(classes.tolist(), pos_label)
    matrix = ConfusionMatrix(cells, classes, pos_label, normalize)
    if sample_weight is None:
        return matrix
    weights = as_array("sample_weight", sample_weight)
    are_counts = weights.dtype.kind in "biu" and weights.sum(dtype=float) < 2**53
    return in_whole_numbers(matrix) if are_counts else matrix


def _cells_and_classes(
    y_true: Any, y_pred: Any, sample_weight: Any, axis: int | None
) -> tuple[MatrixCells, Array]:
    may_be_packed = type(y_true) is not np.ndarray and sample_weight is None and axis is None
    if may_be_packed and (table := packed_table(y_true, y_pred)) is not None:
        return table, np.array([False, True])
    pairs = read_pairs(y_true, y_pred, sample_weight, axis)
    if pairs.is_multilabel:
        raise InputError("y_true has several columns; for those use multilabel_confusion_matrix")
    return count_cells(pairs)
