"""Rows that name their item by an id: a long table, or a file for each model, made wide."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple, cast

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.distinct import library_of
from watermelon._base.errors import InputError
from watermelon._base.text import listing, printable
from watermelon.io.labels import meanings
from watermelon.io.table import Table, read_table
from watermelon.report.inputs.repeats import refuse_settings
from watermelon.report.inputs.request import Request
from wmcore.numbering import number_column

_MOST_MODELS_NAMED = 5

_Column = tuple[Table, str]


class _Part(NamedTuple):
    """Some `rows` of a table, such as a model's, and the number of each one's item."""

    table: Table
    rows: Array
    items: Array

    def one_of_each(self, n_items: int) -> Array:
        """A row of each item."""
        rows = np.empty(n_items, np.intp)
        rows[self.items] = self.rows
        return rows


class _Joined:
    """Stands for a `Table` whose columns are others', so errors name the rows that users have."""

    def __init__(self, columns: dict[str, _Column]) -> None:
        self._columns, self._first = columns, next(iter(columns.values()))[0]
        self.columns = self._first.columns

    def __len__(self) -> int:
        return len(self._first)

    def with_other_columns(self) -> Table:
        return self._first

    def name_of(self, column: str) -> str:
        return column

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def of_column(column: str, *arguments: Any, **options: Any) -> Any:
            table, name = self._columns[column]
            return getattr(table, method)(name, *arguments, **options)

        return of_column


def joined(tables: dict[str, Table], request: Request) -> tuple[Table, Request, str]:
    """One table with a column for each model, the request in its terms, and what was done."""
    items, n_items = item_numbers(list(tables.values()), request.id)
    files = {
        name: _Part(table, np.arange(len(table)), own)
        for (name, table), own in zip(tables.items(), items, strict=True)
    }
    models, is_wide = _models(files, request), len(files) == 1 and not request.model
    everyone = models | files if len(files) > 1 else models
    counts = {name: np.bincount(own.items, minlength=n_items) for name, own in everyone.items()}
    _refuse_uncovered(counts, everyone, request)
    counts = {name: counts[name] for name in models}
    fewest, most = min(map(np.min, counts.values())), max(map(np.max, counts.values()))
    if most > 1 and not request.keep_all:
        if fewest < most and len(request.id) == 1:
            _refuse_restarts(models, counts, request)
        table, rows, own = models[max(counts, key=lambda name: counts[name].max())]
        used = [*request.id, *request.outputs, *request.of_items, *filter(None, [request.model])]
        refuse_settings(table, rows, own, used)
    ids, samples = (
        " and ".join(request.id),
        f"{fewest} to " * int(fewest < most) + f"{most} samples",
    )
    said = f"{len(models):,} model{'s' * (len(models) > 1)} on the same {n_items:,} items by {ids}"
    if request.task == "items":
        kept, columns = np.arange(n_items), _means(models, counts, request)
        said += f"; the {samples} of each are averaged" * int(most > 1)
    else:
        kept = np.arange(n_items).repeat(_equal_counts(counts))
        columns = _outputs(models, request, n_items, is_wide)
        said += f"; the {samples} of each are one cluster" * int(most > 1)
    if clash := sorted(columns.keys() & {*request.of_items}):
        raise InputError(f"{clash[0]!r} is the name of a model and of a column; rename one")
    columns |= {name: _shared(files, name, kept, ids) for name in request.of_items}
    if most > 1 and request.task != "items" and not (request.cluster or request.within):
        request = replace(request, cluster=ids)
        columns.setdefault(ids, (read_table({"item": kept}), "item"))
    if not is_wide:
        request = request.of_models(list(models))
    return cast(Table, _Joined(columns)), replace(request, id=(), model=None), printable(f"{said}.")


def with_items_of(
    tables: dict[str, Table], chosen: Collection[str], ids: tuple[str, ...]
) -> dict[str, Table]:
    """The tables with only those items that some `chosen` one has."""
    numbers, n_items = item_numbers(list(tables.values()), ids)
    items, is_kept = dict(zip(tables, numbers, strict=True)), np.zeros(n_items, bool)
    for name in chosen:
        is_kept[items[name]] = True
    return {name: own.take(np.flatnonzero(is_kept[items[name]])) for name, own in tables.items()}


def _models(files: dict[str, _Part], request: Request) -> dict[str, _Part]:
    if len(files) > 1:
        return {name: own for name, own in files.items() if own.table.has(request.outputs[0])}
    ((table, _, items),) = (whole,) = files.values()
    if not request.model:
        return dict.fromkeys(request.models, whole)
    codes, names = table.names(request.model)
    rows = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {name: _Part(table, own, items[own]) for name, own in zip(names, rows, strict=True)}


def _refuse_uncovered(counts: dict[str, Array], parts: dict[str, _Part], request: Request) -> None:
    if not (short := [name for name, own in counts.items() if not own.all()]):
        return
    lacking = counts[short[0]] == 0
    table, rows, items = next(own for own in parts.values() if lacking[own.items].any())
    row = int(rows[lacking[items].argmax()])
    example = " and ".join(f"{key} {listing([table.cell(key, row)])}" for key in request.id)
    sizes = (
        f"{name!r} has {np.count_nonzero(counts[name]):,}" for name in short[:_MOST_MODELS_NAMED]
    )
    n_shared = np.count_nonzero(np.all([counts[name] > 0 for name in short], axis=0))
    raise InputError(
        f"the models cover different items: of {len(lacking):,}, {', '.join(sizes)}, and "
        f"{n_shared:,} are in all. {short[0]!r} lacks {example}, for one",
        "add the missing rows, or keep only the items that all models have",
    )


def _refuse_restarts(models: dict[str, _Part], counts: dict[str, Array], request: Request) -> None:
    """Numbers that start again in each subject look like samples, more of them the lower the id."""
    model, (usual, *others), column = next(iter(models.values())), counts.values(), request.id[0]
    try:
        ids = model.table.numbers(column)[model.one_of_each(len(usual))]
    except InputError:
        return
    if all((own == usual).all() for own in others) and (np.diff(usual[ids.argsort()]) <= 0).all():
        unused = model.table.columns_but([column, *request.outputs, *filter(None, [request.model])])
        raise InputError(
            f"the numbers in {column!r} seem to start again, so one may stand for several items"
            + f" (the other columns are {listing(unused, 20)})" * bool(unused),
            "add the column that tells them apart to {id}, or if they are samples of one item, "
            "pass {keep_all:True}",
        )


def _equal_counts(counts: dict[str, Array]) -> Array:
    (first, usual), *others = counts.items()
    for name, own in others:
        if n_unequal := np.count_nonzero(own != usual):
            raise InputError(
                f"{name!r} and {first!r} have different numbers of rows for {n_unequal:,} items",
                "remove repeated rows, or give every model as many samples of each item",
            )
    return usual


def _means(
    models: dict[str, _Part], counts: dict[str, Array], request: Request
) -> dict[str, _Column]:
    """Each item weighs the same, however many samples of it a model has."""
    columns = {name: name if request.outputs[1:] else request.outputs[0] for name in models}
    for name, model in models.items():
        _refuse_unscored(name, model, columns[name], request)
    numbers = cache(Table.numbers)  # the models of a long table share one column
    means = {
        name: np.bincount(items, numbers(table, columns[name])[rows]) / counts[name]
        for name, (table, rows, items) in models.items()
    }
    name, first = next(iter(models.items()))
    wide = first.table.with_columns(means, first.one_of_each(len(means[name])))
    return {name: (wide, name) for name in means}


def _refuse_unscored(name: str, model: _Part, column: str, request: Request) -> None:
    """As where a judge has failed."""
    table, rows, _ = model
    if (stored := table.stored(column)) is not None and len(gaps := rows[np.isnan(stored[rows])]):
        item = listing(table.cell(key, int(gaps[0])) for key in request.id)
        fault = f"is no score; score {name!r} on {item}, if only as 0, or remove that item for all"
        table.refuse(column, np.isin(np.arange(len(table)), gaps), fault)


def _outputs(
    models: dict[str, _Part], request: Request, n_items: int, is_wide: bool
) -> dict[str, _Column]:
    """The rows of each model, item by item."""
    columns: dict[str, _Column] = {}
    for name, model in models.items():
        is_once = len(model.rows) == n_items
        rows = (
            model.one_of_each(n_items)
            if is_once
            else model.rows[model.items.argsort(kind="stable")]
        )
        table = model.table.take(rows)
        if is_wide:
            return {column: (table, column) for column in request.outputs}
        own = request.of_models([name]).outputs
        columns |= {new: (table, old) for new, old in zip(own, request.outputs, strict=True)}
    return columns


def _shared(files: dict[str, _Part], column: str, kept: Array, ids: str) -> _Column:
    """A column that belongs to the item, such as its label, so that all its rows must agree."""
    having = {name: own for name, own in files.items() if own.table.has(column)} or files
    name, first = next(iter(having.items()))
    rows, tables = first.one_of_each(kept[-1] + 1), [own.table for own in having.values()]
    cells: list[Any] = [table.amounts(column) for table in tables]
    if any(own is None for own in cells):
        cells = _same_numbers(tables, column, gaps=True)[0]
    for part, own in zip(having.values(), cells, strict=True):
        differs = own != (usual := cells[0][rows][part.items])
        if differs.any() and "f" in (own.dtype.kind, usual.dtype.kind):  # files round differently
            differs = ~np.isclose(own, usual, 1e-6, 0, equal_nan=True)
        where = "in another row" if part is first else f"in {name!r}"
        remedy = "if these are different items, add the column that tells them apart to {id}"
        part.table.refuse(column, differs, f"is not what the same {ids} has {where}", remedy)
    return first.table.take(rows[kept], column), column


def item_numbers(tables: list[Table], columns: tuple[str, ...]) -> tuple[list[Array], int]:
    items, n_items = _same_numbers(tables, columns[0])
    for inner, n_inner in map(partial(_same_numbers, tables), columns[1:]):
        pairs = [a.astype(np.int64) * n_inner + b for a, b in zip(items, inner, strict=True)]
        items, n_items = _numbered(pairs, np.array_equal, np.concatenate)
    return items, n_items


def _same_numbers(tables: list[Table], column: str, gaps: bool = False) -> tuple[list[Array], int]:
    """Numbers from 0 for the cells, equal in all the tables where they are, and how many."""
    stored = [table.stored_integers(column) for table in tables]
    if all(own is not None and own.dtype != np.uint64 for own in stored):
        return _numbered(stored, np.array_equal, np.concatenate)
    cells = [table.cells(column) for table in tables]
    if not gaps and all(library_of(c) == "polars" and str(c.dtype) == "String" for c in cells):
        import polars as pl

        if not any(own.has_nulls() or (own == "").any() for own in cells):
            return _numbered(cells, pl.Series.equals, pl.concat)  # with no string made in Python
    named = [table.names(column, gaps=gaps) for table in tables]
    texts = [text for _, names in named for text in names]
    meaning = meanings(texts) if len(tables) > 1 else dict(zip(texts, texts, strict=True))
    number = {value: i for i, value in enumerate(dict.fromkeys(meaning.values()))}
    codes = [np.array([number[meaning[text]] for text in names])[own] for own, names in named]
    return codes, len(number)


def _numbered(columns: list[Any], are_equal: Any, end_to_end: Any) -> tuple[list[Array], int]:
    """Files often list the items in the same order, and then only the first is looked at."""
    is_new = [i == 0 or not are_equal(own, columns[0]) for i, own in enumerate(columns)]
    new = [own for own, keep in zip(columns, is_new, strict=True) if keep]
    cells = end_to_end(new)
    if isinstance(cells, np.ndarray) and int(cells.max()) - int(low := cells.min()) < len(cells):
        offsets = np.subtract(cells, low, dtype=np.intp)
        places = (np.bincount(offsets) > 0).cumsum() - 1
        codes, n_different = places[offsets], places[-1] + 1
    else:
        codes, first_rows = number_column(
            as_contiguous(cells) if isinstance(cells, np.ndarray) else cells
        )
        codes, n_different = codes.astype(np.intp), len(first_rows)
    first, *others = np.split(codes, np.cumsum(list(map(len, new)))[:-1])
    return [others.pop(0) if keep and i else first for i, keep in enumerate(is_new)], n_different
