"""Rows that name their item by an id: a long table, or a file for each model, made wide."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.distinct import library_of
from watermelon._base.errors import InputError, errors_in
from watermelon._base.text import listing, printable
from watermelon.io.cells import Cells
from watermelon.io.labels import meanings
from watermelon.io.table import Table, read_table
from watermelon.report.inputs.request import Request
from wmcore.numbering import number_column

_MOST_MODELS_NAMED = 5


class Source(NamedTuple):
    """A table, and for each row the number of its item. `name` is that of one of several files."""

    name: str
    table: Table
    items: Array


class _Model(NamedTuple):
    source: Source
    rows: Array | slice

    @property
    def items(self) -> Array:
        return self.source.items[self.rows]


class _Column(NamedTuple):
    table: Table
    name: str
    file: str = ""


class _Joined:
    """Stands for a `Table` whose columns are others', so errors name the rows that users have."""

    path = None

    def __init__(self, columns: dict[str, _Column]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())).table)

    def with_other_columns(self) -> Table:
        return Table(Cells([], {}, range(len(self))), None)

    def name_of(self, column: str) -> str:
        return column

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def of_column(column: str, *arguments: Any, **options: Any) -> Any:
            table, name, file = self._columns[column]
            return in_file(file, getattr(table, method), name, *arguments, **options)

        return of_column


def in_file(file: str, read: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """`read`, with errors that say which of several files is at fault."""
    with errors_in(file and repr(file)):
        return read(*arguments, **options)


def joined(tables: dict[str, Table], request: Request) -> tuple[Table, Request, list[str]]:
    """One table with a column for each model, the request in its terms, and what was done."""
    items, n_items = _item_numbers(tables, request.id)
    sources = [Source(*pair, own) for pair, own in zip(tables.items(), items, strict=True)]
    models = _models(sources, request)
    everyone = models | {s.name: _Model(s, slice(None)) for s in sources if s.name}
    counts = {name: np.bincount(own.items, minlength=n_items) for name, own in everyone.items()}
    _refuse_uncovered(counts, everyone, request)
    fewest, most = (int(pick([pick(counts[m]) for m in models])) for pick in (np.min, np.max))
    if fewest < most and len(request.id) == 1 and request.cluster != request.id[0]:
        _refuse_restarts(models, counts, request)
    samples = f"{most} samples" if fewest == most else f"{fewest} to {most} samples"
    said = f"{n_items:,} items by {' and '.join(request.id)}"
    said = f"{len(models):,} model{'s' * (len(models) > 1)} on the same {said}"
    if request.task == "items":
        kept = np.arange(n_items)
        columns = _means(models, counts, request)
        said += f"; the {samples} of each are averaged" * (most > 1)
    else:
        kept = np.arange(n_items).repeat(_equal_counts({m: counts[m] for m in models}))
        columns = _outputs(models, request, n_items if most == 1 else None)
        said += f"; the {samples} of each are one cluster" * (most > 1)
    shared = request.of_items
    if clash := sorted(columns.keys() & {*shared}):
        raise InputError(f"{clash[0]!r} is the name of a model and of a column; rename one")
    columns |= {name: _shared(sources, name, kept, n_items, request) for name in shared}
    if most > 1 and request.task != "items" and not (request.cluster or request.within):
        request = replace(request, cluster=" and ".join(request.id))
        columns.setdefault(str(request.cluster), _Column(read_table({"item": kept}), "item"))
    if request.model or len(tables) > 1:
        request = request.of_models(list(models))
    return (
        cast(Table, _Joined(columns)),
        replace(request, id=(), model=None),
        [printable(f"{said}.")],
    )


def _models(sources: list[Source], request: Request) -> dict[str, _Model]:
    if request.model:
        (source,) = sources
        codes, names = source.table.names(request.model)
        rows = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
        return {name: _Model(source, own) for name, own in zip(names, rows, strict=True)}
    if len(sources) == 1:
        return dict.fromkeys(request.models, _Model(sources[0], slice(None)))
    return {s.name: _Model(s, slice(None)) for s in sources if has(s.table, request.outputs[0])}


def has(table: Table, column: str) -> bool:
    return column.strip().casefold() in map(str.casefold, table.columns)


def _refuse_uncovered(
    counts: dict[str, Array], models: dict[str, _Model], request: Request
) -> None:
    if not (short := [name for name, own in counts.items() if not own.all()]):
        return
    lacking = counts[short[0]] == 0
    source = next(m.source for m in models.values() if lacking[m.source.items].any())
    row = int(lacking[source.items].argmax())
    example = listing(source.table.cell(column, row) for column in request.id)
    n_items, shown = len(lacking), short[:_MOST_MODELS_NAMED]
    sizes = ", ".join(f"{name!r} has {np.count_nonzero(counts[name]):,}" for name in shown)
    n_shared = np.count_nonzero(np.all([counts[name] > 0 for name in short], axis=0))
    raise InputError(
        f"the models cover different items: of {n_items:,}, {sizes}, and {n_shared:,} are in all. "
        f"{short[0]!r} lacks {' and '.join(request.id)} {example}, for one",
        advice="add the missing rows, or keep only the items that all models have",
    )


def _refuse_restarts(models: dict[str, _Model], counts: dict[str, Array], request: Request) -> None:
    """Numbers that start again in each subject look like samples, more of them the lower the id."""
    (name, model), *others = models.items()
    if not all(np.array_equal(counts[other], counts[name]) for other, _ in others):
        return
    table, column = model.source.table, request.id[0]
    try:
        ids = table.numbers(column)[model.rows][_rows_of(model.items, len(counts[name]))]
    except InputError:
        return
    if (np.diff(counts[name][ids.argsort()]) <= 0).all():
        unused = [
            own for own in table.columns if own not in (column, request.model, *request.outputs)
        ]
        choice = f" (the other columns are {listing(unused, 20)})" if unused else ""
        raise InputError(
            f"the numbers in {column!r} seem to start again, so one may stand for several items"
            + choice,
            "add the column that tells them apart to {id}, or if they are samples of one item, "
            "also pass the same column as {cluster}",
        )


def _equal_counts(counts: dict[str, Array]) -> Array:
    (first, usual), *others = counts.items()
    for name, own in others:
        if n_unequal := np.count_nonzero(own != usual):
            raise InputError(
                f"{name!r} and {first!r} have different numbers of rows for {n_unequal:,} items",
                advice="remove repeated rows, or give every model as many samples of each item",
            )
    return usual


def _means(
    models: dict[str, _Model], counts: dict[str, Array], request: Request
) -> dict[str, _Column]:
    """Each item weighs the same, however many samples of it a model has."""
    is_wide = len(request.outputs) > 1
    columns = {name: name if is_wide else request.outputs[0] for name in models}
    for name, model in models.items():
        _refuse_unscored(name, model, columns[name], request)
    means, read = {}, {}
    for name, model in models.items():
        file, table, _ = model.source
        if (key := (file, columns[name])) not in read:
            read = {key: in_file(file, table.numbers, columns[name])}
        means[name] = np.bincount(model.items, read[key][model.rows]) / counts[name]
    first = next(iter(models.values()))
    file, table, _ = first.source
    rows = np.arange(len(table))[first.rows][_rows_of(first.items, len(means[name]))]
    wide = table.with_columns({}).take(rows).with_columns(means)
    return {name: _Column(wide, name, file) for name in means}


def _refuse_unscored(name: str, model: _Model, column: str, request: Request) -> None:
    """As where a judge has failed."""
    file, table, _ = model.source
    if (stored := table.stored(column)) is None or not np.isnan(stored[model.rows]).any():
        return
    is_gap = np.zeros(len(table), bool)
    is_gap[model.rows] = np.isnan(stored[model.rows])
    item = listing(table.cell(key, int(is_gap.argmax())) for key in request.id)
    fault = (
        f"is no score; score {name!r} on {item}, if only as 0, or remove that item for all models"
    )
    in_file(file, table.refuse, column, is_gap, fault)


def _outputs(models: dict[str, _Model], request: Request, n_once: int | None) -> dict[str, _Column]:
    """The rows of each model, item by item. With `n_once`, each of so many items has one."""
    columns: dict[str, _Column] = {}
    for name, model in models.items():
        file, table, _ = model.source
        order = (
            model.items.argsort(kind="stable") if n_once is None else _rows_of(model.items, n_once)
        )
        rows = table.take(np.arange(len(table))[model.rows][order])
        if not (request.model or file):
            return {column: _Column(rows, column) for column in request.outputs}
        own = request.of_models([name]).outputs
        columns |= {a: _Column(rows, b, file) for a, b in zip(own, request.outputs, strict=True)}
    return columns


def _rows_of(items: Array, n_items: int) -> Array:
    """A row of each item."""
    rows = np.empty(n_items, np.intp)
    rows[items] = np.arange(len(items))
    return rows


def _shared(sources: list[Source], column: str, kept: Array, n: int, request: Request) -> _Column:
    """A column that belongs to the item, such as its label, so that all its rows must agree."""
    having = [source for source in sources if has(source.table, column)] or sources
    first, rows = having[0], _rows_of(having[0].items, n)
    tables = {source.name: source.table for source in having}
    stored = [in_file(name, table.amounts, column) for name, table in tables.items()]
    are_numbers = all(own is not None for own in stored)
    cells = stored if are_numbers else _same_numbers(tables, column, gaps=True)[0]
    for source, own in zip(having, cells, strict=True):
        usual = cells[0][rows][source.items]
        differs = own != usual
        if differs.any() and "f" in (own.dtype.kind, usual.dtype.kind):  # files round differently
            differs = ~np.isclose(own, usual, 1e-6, 0, equal_nan=True)
        where = f"in {first.name!r}" if source is not first else "in another row"
        fault = f"is not what the same {' and '.join(request.id)} has {where}"
        remedy = "if these are different items, add the column that tells them apart to {id}"
        in_file(source.name, source.table.refuse, column, differs, fault, remedy)
    return _Column(first.table.take(rows[kept]), column, first.name)


def _item_numbers(tables: dict[str, Table], columns: tuple[str, ...]) -> tuple[list[Array], int]:
    items, n_items = _same_numbers(tables, columns[0])
    for inner, n_inner in (_same_numbers(tables, column) for column in columns[1:]):
        pairs = [a.astype(np.int64) * n_inner + b for a, b in zip(items, inner, strict=True)]
        items, n_items = _numbered(pairs, np.array_equal, np.concatenate)
    return items, n_items


def _same_numbers(
    tables: dict[str, Table], column: str, *, gaps: bool = False
) -> tuple[list[Array], int]:
    """Numbers from 0 for the cells, equal in all the tables where they are, and how many."""
    stored = [in_file(name, table.stored_integers, column) for name, table in tables.items()]
    if all(own is not None and own.dtype != np.uint64 for own in stored):
        return _numbered(stored, np.array_equal, np.concatenate)
    cells = [table.cells(column) for table in tables.values()]
    if not gaps and all(library_of(c) == "polars" and c.dtype.to_python() is str for c in cells):
        import polars as pl

        if not any(own.has_nulls() or (own == "").any() for own in cells):
            return _numbered(cells, pl.Series.equals, pl.concat)  # with no string made in Python
    named = [in_file(name, table.names, column, gaps=gaps) for name, table in tables.items()]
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
