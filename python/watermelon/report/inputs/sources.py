"""From the argument `data` to one table with a column for each model."""

import os
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from watermelon._base.errors import InputError, InputTypeError, errors_in
from watermelon._base.text import listing, printable
from watermelon.io.filters import Conditions, conditions_text, filtered
from watermelon.io.table import Table, read_table
from watermelon.report.inputs.items import joined, with_items_of
from watermelon.report.inputs.pooling import refuse_pooled
from watermelon.report.inputs.request import Request, column_names


def read_wide(
    data: Any, request: Request, options: Mapping[str, Any]
) -> tuple[Table, Request, list[str], list[Path]]:
    """The table, the request in its terms, sentences on how it was made, and the files."""
    sources = _named_files(data) if isinstance(data, list | tuple) else {"": data}
    if is_long := bool(request.model) or len(sources) > 1:
        if not request.id:
            raise InputError(remedy="name the column that tells the items apart by {id}")
        if len(request.models) > 1 or (request.model and len(sources) > 1):
            raise InputError(
                remedy="the models are either columns, or the values of {model}, or files; so with "
                "{model} or several files, name one column, and do not use both"
            )
    tables = {}
    for name, source in sources.items():
        tables[name], request = _read(source, request, {**options, "name": name}, len(sources) > 1)
    tables, conditions = _filtered(tables, request)
    for name, table in tables.items():
        with errors_in(name and repr(name)):
            refuse_pooled(table, request)
    if is_long and not any(table.has(request.outputs[0]) for table in tables.values()):
        next(iter(tables.values())).name_of(request.outputs[0])
    notes = [
        printable(f"In {name or 'the file'}: {'; '.join(table.notes)}.")
        for name, table in tables.items()
        if table.notes
    ]
    notes += [printable(f"Used the rows where {conditions_text(conditions)}.")] * bool(conditions)
    paths = [table.path for table in tables.values() if table.path]
    if not request.id:
        return tables[""], request, notes, paths
    table, request, sentence = joined(tables, request)
    return table, request, [sentence, *notes], paths


def _filtered(tables: dict[str, Table], request: Request) -> tuple[dict[str, Table], Conditions]:
    """A file that lacks a column of `where` keeps the items that the files with it keep."""
    conditions = Conditions()
    for column, values in request.where.items():
        having = [name for name, table in tables.items() if table.has(column)] or [*tables]
        for name in having:
            tables[name].name_of(column)
            with errors_in(name and repr(name)):
                tables[name], spelled = filtered(tables[name], {column: values})
            conditions |= spelled
        if len(having) < len(tables):
            tables = with_items_of(tables, having, request.id)
    return tables, conditions


def _named_files(paths: Any) -> dict[str, Any]:
    """By their stems, or where those are alike, by the folders that differ."""
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputTypeError("data must be a path, a list of paths, a data frame or a dict")
    if len(paths) == 1:
        return {"": paths[0]}
    whole = [Path(os.path.abspath(path)) for path in paths]
    stems = list(map(_stem, whole))
    top = Path(os.path.commonpath(whole))
    folders = [path.parent.relative_to(top).as_posix() for path in whole if path != top]
    for names in stems, folders, [path.relative_to(top).as_posix() for path in whole]:
        if len(set(names)) == len(paths):
            return dict(zip(names, paths, strict=True))
    raise InputError(f"a file is there twice: {listing(map(str, paths))}")


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz").removesuffix(".zip")).stem


def _read(
    source: Any, request: Request, options: Mapping[str, Any], may_lack: bool
) -> tuple[Table, Request]:
    """One of several files `may_lack` the model's column, if it has the labels, or the reverse."""
    file, _, column = (request.label or "").partition(":")
    if may_lack and column and options["name"] in (file, _stem(Path(file))):
        labels = read_table(source, texts=request.id, everything=True, **options)
        return labels.renamed(column, f"{file}:{column}"), request
    is_piped = isinstance(source, str) and source == "-"
    if any("*" in column for column in request.outputs if request.probabilities):
        known = [column for column in (*request.id, request.label) if column][:1]
        table = read_table(source, texts=known, everything=is_piped, **options)
        request = _expanded(request, table)
        if is_piped:
            return table, request
    texts = [
        *request.id,
        *request.by,
        *request.where,
        *filter(None, [request.cluster, request.within, request.model]),
    ]
    wanted: dict[str, Any] = {
        "numbers": [*request.answers, *request.outputs, *column_names(request.weight)],
        "texts": texts
        + request.answers * request.takes_as_written * (request.task != "regression"),
    }
    try:
        return read_table(source, **wanted, **options), request
    except InputError:
        if not may_lack:
            raise
        table = read_table(source, texts=request.id, **options)
        if not (table.has(request.outputs[0]) or (request.label and table.has(request.label))):
            raise
    wanted = {kind: [name for name in names if table.has(name)] for kind, names in wanted.items()}
    return read_table(source, **wanted, **options), request


def _expanded(request: Request, table: Table) -> Request:
    """With the columns that a pattern such as p_* stands for, unless they have another role."""
    taken = {*request.of_items, request.model, *request.id}
    free = [column for column in table.columns if column not in taken]

    def matching(pattern: str) -> dict[str, str]:
        columns = [c for c in free if fnmatchcase(c, pattern.replace("[", "[[]"))]
        if not columns:
            raise InputError(
                f"no column matches {pattern!r}; they are {listing(table.columns, 20)}"
            )
        return {column: column for column in columns}

    probabilities = {
        model: {
            name: column
            for key, given in columns.items()
            for name, column in (matching(given) if "*" in given else {key: given}).items()
        }
        for model, columns in request.probabilities.items()
    }
    return replace(request, probabilities=probabilities)
