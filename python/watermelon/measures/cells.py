"""The cells of a confusion matrix: a table, or for thousands of classes a list of those in use."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon.summaries.counts import Confusion, Counts
from watermelon.summaries.pairs import SMALL_TABLE, Pairs, count_tables, tables_of
from wmcore.numbering import number_column

_MOST_CLASSES_IN_A_TABLE = 2048


class CellList(NamedTuple):
    rows: Array
    columns: Array
    amounts: Array
    n_classes: int


MatrixCells: TypeAlias = Array | CellList


def count_cells(pairs: Pairs) -> tuple[MatrixCells, Array]:
    """The cells, and the classes that some row holds; bools always have both."""
    n_classes = len(pairs.classes)
    if n_classes > _MOST_CLASSES_IN_A_TABLE or n_classes**2 > 4 * pairs.truth.size + SMALL_TABLE:
        present = pairs.coded.present()
        if not present.all() or pairs.low:
            (truth, predicted), low, classes = pairs.coded.among(present)
            pairs = Pairs(truth, predicted, pairs.weights, low, classes, pairs.shape)
        if (n_classes := len(pairs.classes)) > _MOST_CLASSES_IN_A_TABLE and not pairs.shape:
            return _listed(pairs.truth, pairs.predicted[0], pairs.weights, n_classes), pairs.classes
    tables, classes = tables_of(pairs), pairs.classes
    if classes.dtype != np.bool_ and np.count_nonzero(tables[0].diagonal()) < n_classes:
        present = np.asarray(tables.any((0, 1)) | tables.any((0, 2)))
        if not present.all():
            if pairs.weights is not None:  # rows may have no weight
                present = pairs.coded.present()
            tables, classes = tables[:, present][:, :, present], classes[present]
    return tables.reshape(pairs.shape + tables.shape[1:]), classes


def as_table(cells: MatrixCells) -> Array:
    if not isinstance(cells, CellList):
        return cells
    require_memory(f"a table of {cells.n_classes:,} classes", 8 * cells.n_classes**2)
    table = np.zeros((cells.n_classes,) * 2, cells.amounts.dtype)
    table[cells.rows, cells.columns] = cells.amounts
    return table


def per_class(cells: MatrixCells) -> Counts:
    """Counts of the shape (classes, *models)."""
    if isinstance(cells, CellList):
        rows, columns, amounts, n_classes = cells
        pairs = Pairs(rows, columns[None], amounts.astype(float), 0, np.arange(n_classes), ())
        counts = Confusion().reduce(pairs).counts
        return Counts(*(count[:, 0].astype(amounts.dtype) for count in counts))
    counts = Counts.of_tables(np.ascontiguousarray(cells).reshape(-1, *cells.shape[-2:]))
    return Counts(*(count.reshape(-1, *cells.shape[:-2]) for count in counts))


def relabelled(cells: MatrixCells, old: list[Any], new: list[Any]) -> MatrixCells:
    """The cells among the `new` labels, in their order."""
    if old == new:
        return cells
    index = {label: place for place, label in enumerate(new)}
    moved = np.array([index.get(label, -1) for label in old])
    is_single = isinstance(cells, CellList) or cells.ndim == 2
    if isinstance(cells, CellList) or (is_single and len(new) > _MOST_CLASSES_IN_A_TABLE):
        rows, columns, amounts, _ = as_cell_list(cells)
        kept = (moved[rows] >= 0) & (moved[columns] >= 0)
        listed = CellList(moved[rows[kept]], moved[columns[kept]], amounts[kept], len(new))
        return listed if len(new) > _MOST_CLASSES_IN_A_TABLE else as_table(listed)
    require_memory("the confusion matrices", 8 * cells[..., 0, 0].size * len(new) ** 2)
    table = np.zeros((*cells.shape[:-2], len(new), len(new)), cells.dtype)
    source = np.flatnonzero(moved >= 0)
    table[..., moved[source, None], moved[source]] = cells[..., source[:, None], source]
    return table


def added(first: MatrixCells, second: MatrixCells) -> MatrixCells:
    if not isinstance(first, CellList) and not isinstance(second, CellList):
        return np.asarray(first + second)
    a, b = as_cell_list(first), as_cell_list(second)
    rows, columns, amounts = (np.concatenate(both) for both in zip(a[:3], b[:3], strict=True))
    merged = _listed(rows, columns, amounts.astype(float), a.n_classes)
    return merged._replace(amounts=merged.amounts.astype(amounts.dtype))


def as_cell_list(cells: MatrixCells) -> CellList:
    if isinstance(cells, CellList):
        return cells
    rows, columns = np.nonzero(cells)
    return CellList(rows, columns, cells[rows, columns], len(cells))


def _listed(rows: Array, columns: Array, amounts: Array | None, n_classes: int) -> CellList:
    """Only the misses are sorted: the diagonal, where most rows lie, is counted."""
    is_miss = rows != columns
    hits = count_tables(rows, is_miss[None], amounts, (0, n_classes), (0, 2))[0, :, 0]
    misses, dtype = np.flatnonzero(is_miss), np.min_scalar_type(n_classes**2)
    numbers = rows.take(misses).astype(dtype) * n_classes + columns.take(misses).astype(dtype)
    if amounts is None:
        used, sums = np.unique(numbers, return_counts=True)
    else:
        place, first_rows = number_column(numbers)
        used, sums = numbers[first_rows], np.bincount(place, amounts.take(misses))
    diagonal = np.flatnonzero(hits)
    rows, columns = (np.append(diagonal, x.astype(np.intp)) for x in np.divmod(used, n_classes))
    return CellList(rows, columns, np.append(hits[diagonal], sums), n_classes)
