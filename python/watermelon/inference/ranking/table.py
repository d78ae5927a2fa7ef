"""From a wide or long table, in a file or in memory, to one score per data set and learner."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypedDict

import numpy as np

from watermelon._base.arrays import Array, as_array, as_contiguous, as_numeric, is_missing
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.machine import require_memory
from watermelon._base.options import switch
from watermelon._base.text import listing
from watermelon.inference.ranking import runs
from watermelon.inference.ranking.containers import Source, as_source, has_names
from watermelon.inference.ranking.roles import (
    DATASET,
    LEARNER_OR_DATASET,
    Roles,
    called,
    find_roles,
    refuse_headerless,
)
from watermelon.inference.ranking.strays import check_strays, refuse_other_scales
from watermelon.inference.rounding import relative_noise
from watermelon.io.coding import text_of
from watermelon.io.filters import as_conditions, as_list, conditions_text, filtered, matching
from watermelon.io.header import places_of, tidy
from watermelon.io.table import Names, Table
from watermelon.io.words import KNOWN_DATASET, KNOWN_LEARNER, having
from wmcore.numbering import number_column

_MISSING_SHOWN = 5


class TableOptions(TypedDict, total=False):
    """How to read a table of results; `rank` describes them."""

    learner: Any
    dataset: Any
    score: Any
    where: Mapping[Any, Any] | None
    transpose: bool
    ignore: Any
    keep: Any
    sheet: str | None
    header: bool
    encoding: str | None


class Results(NamedTuple):
    """`scores` is (data sets, learners), and `noise` their relative rounding error."""

    scores: Array
    learners: Sequence[Any]
    datasets: Sequence[Any]
    noise: float
    reading: str = ""

    def checked(self) -> "Results":
        if min(self.scores.shape) < 2:
            raise InputError(
                "the table needs at least two data sets (rows) and two learners (columns), "
                "but has {} and {}".format(*self.scores.shape)
            )
        if (missing := np.isnan(self.scores)).any():
            cells = "; ".join(
                f"{self.learners[column]!r} on {self.datasets[row]!r}"
                for row, column in np.argwhere(missing)[:_MISSING_SHOWN]
            )
            more = missing.sum() - _MISSING_SHOWN
            raise InputError(f"scores are missing: {cells}" + f"; and {more} more" * int(more > 0))
        return self


def read_results(
    data: Any, options: TableOptions | None = None, higher_is_better: bool | None = None
) -> Results:
    options = options or {}
    if unknown := options.keys() - TableOptions.__annotations__:
        raise InputTypeError(f"there is no option {listing(unknown)}")
    transpose = switch("transpose", options.get("transpose", False))
    has_header = switch("header", options.get("header", True))
    named = [as_list(options.get(role)) for role in ("learner", "dataset", "score")]
    where, ignored = as_conditions(options.get("where")), as_list(options.get("ignore"))
    if not (any(named) or where or ignored):
        if not has_names(data):
            return _from_array(data, transpose)
    elif not has_names(data) and not hasattr(data, "columns"):
        raise InputError("the table has no column names, so no option can name a column")
    file_options = {k: v for k, v in options.items() if k in ("sheet", "header", "encoding")}
    source = as_source(data, [tidy(name) for own in named for name in own], file_options)
    whole = source.table
    learner, datasets, score = ([whole.name_of(tidy(name)) for name in own] for own in named)
    if learner[1:] or score[1:]:
        raise InputError(remedy="{learner} and {score} each name one column")
    if whole.path and has_header and not any(named):
        refuse_headerless(whole)
    table, conditions = filtered(whole, where)
    unwanted = {whole.columns[i] for name in ignored for i in places_of(whole.columns, name)}
    kept = as_list(options.get("keep"))
    columns = [name for name in whole.columns if name not in unwanted]
    roles = find_roles(
        table,
        [name for name in columns if len(conditions.get(name, "several")) > 1],
        index=source.row_labels,
        learner=next(iter(learner), None),
        datasets=datasets,
        score=next(iter(score), None),
        transpose=transpose,
        kept={whole.columns[i] for name in kept for i in places_of(whole.columns, name)},
    )
    rows = [name for name in ignored if _names_rows(whole, roles, name)]
    table, headings = _without_headings(_without_rows(table, roles, rows), roles)
    results, averaged = _averaged(source._replace(table=table), roles, columns)
    is_doubtful = not datasets and _seems_transposed(results, roles)
    kept = matching([*results.datasets, *results.learners], kept)
    used = {*roles.keys, roles.learner, *roles.scores, *averaged, *conditions}
    unused = [name for name in whole.columns if name not in used]
    weights = _weights(table, roles, unused)
    remarks = check_strays(
        results.scores, results.datasets, results.learners, weights, kept, higher_is_better
    )
    # Errors have the scale of their data set. Beside other scores, such a column may be a size.
    are_shares = np.mean(np.abs(results.scores) <= 1) > 0.5
    if roles.is_transposed and higher_is_better is not False and (not transpose or are_shares):
        refuse_other_scales(results.scores.T, results.datasets, kept)
    left_out = list(dict.fromkeys(unused + rows + headings))
    sentences = [f"{whole.description}: {_layout_text(results, roles)}."]
    if conditions:
        sentences.append(f"Used the {len(table):,} rows where {conditions_text(conditions)}.")
    if len(table) * len(roles.scores) > results.scores.size:
        over = f" over {listing(averaged)}" if averaged else ""
        sentences.append(f"Averaged the runs of a learner on a data set{over}.")
    if is_doubtful:
        sentences.append("The columns differ as data sets do; if they are, transpose the table.")
    if left_out:
        sentences.append(f"Left out {listing(left_out)}.")
    return results._replace(reading=" ".join(sentences + remarks))


def _from_array(data: Any, transpose: bool) -> Results:
    scores = as_array("table", data)
    if scores.dtype == object:  # a gap becomes NaN, so that its cell can be named
        missing = np.reshape([is_missing(item) for item in scores.flat], scores.shape)
        scores = np.where(missing, np.nan, as_numeric("table", np.where(missing, 0.0, scores)))
    if as_numeric("table", scores.astype(float) if scores.dtype == object else scores).ndim != 2:
        raise InputError(f"table must be data sets by learners, not of the shape {scores.shape}")
    n, k = (scores := scores.T if transpose else scores).shape
    reading = f"Read {k:,} learners on {n:,} data sets."
    noise = relative_noise(scores)
    return Results(as_contiguous(scores, np.float64), range(k), range(n), noise, reading).checked()


def _names_rows(table: Table, roles: Roles, name: Any) -> bool:
    """A pivot's margins are a row and a column of one name. Numbers agree by accident."""
    if not table.has(name):
        return True
    keys = (table.names(column, gaps=True).names for column in roles.keys)
    return not re.match(r"[-\d.]", text_of(name)) and any(matching(own, [name]) for own in keys)


def _without_rows(table: Table, roles: Roles, ignored: Sequence[Any]) -> Table:
    for value in ignored:
        is_ignored = np.zeros(len(table), bool)
        for column in filter(None, [*roles.keys, roles.learner]):
            codes, names = table.names(column, gaps=True)
            is_ignored |= np.isin(names, matching(names, [value]))[codes]
        if is_ignored.all() or not is_ignored.any():
            raise InputError(f"cannot ignore {value!r}: it is no column, nor one of several rows")
        table = table.take(np.flatnonzero(~is_ignored))
    return table


def _without_headings(table: Table, roles: Roles) -> tuple[Table, list[str]]:
    """In a wide file, a row with no score at all is a heading or a footnote."""
    if roles.learner or not (table.path and roles.keys):
        return table, []
    scores = (table.numbers(name, finite=False, results=True) for name in roles.scores)
    is_empty = np.all([np.isnan(own) for own in scores], axis=0)
    if not is_empty.any() or is_empty.all():
        return table, []
    texts = (
        " ".join(tidy(text_of(table.cell(name, row))) for name in table.columns).strip()
        for row in np.flatnonzero(is_empty).tolist()
    )
    return table.take(np.flatnonzero(~is_empty)), list(texts)


def _averaged(source: Source, roles: Roles, columns: list[str]) -> tuple[Results, list[str]]:
    """The mean of each cell's runs, and the columns that numbered them."""
    table, used = source.table, {*roles.keys, roles.learner, *roles.scores}
    values = np.array([table.numbers(name, finite=False, results=True) for name in roles.scores])
    stored = (table.stored(name) for name in roles.scores)
    noise = relative_noise(*(values if own is None else own for own in stored))
    rows, datasets = _keys(table, roles.keys)
    cells, learners = rows, [source.keys[name] for name in roles.scores]
    if roles.learner:
        places, learners = _keys(table, [roles.learner])
        cells = rows * len(learners) + places
    size = len(datasets) * len(learners)
    require_memory(f"a table of {len(datasets)} data sets and {len(learners)} learners", 24 * size)
    counts = np.bincount(cells, minlength=size // len(values))
    others, run_columns = [name for name in columns if name not in used], []
    runs.refuse_mixed(table, others)
    if counts.max() > 1:
        run_columns = runs.run_columns(table, cells, others)
        if not (roles.learner or run_columns):
            leading = columns[: columns.index(roles.scores[0])]  # they name the rows
            names = [name for name in leading if name in others]
            runs.refuse_settings(table, cells, names, at_any_size=True)
            if len(datasets) > 2:
                runs.refuse_settings(table, cells, roles.scores)
        if not run_columns:
            per_dataset = len(counts) // len(datasets)
            runs.refuse_unlike(values.mean(axis=0), cells, lambda i: datasets[i // per_dataset])
    with np.errstate(invalid="ignore"):  # a cell without runs becomes NaN, and is named later
        means = np.array([np.bincount(cells, own, len(counts)) for own in values]) / counts
    if roles.is_transposed:
        return Results(means, datasets, learners, noise).checked(), run_columns
    results = Results(
        as_contiguous(means.T).reshape(len(datasets), -1), learners, datasets, noise
    ).checked()
    if roles.learner and counts.max() > 1:
        runs.require_same_runs(table, cells, run_columns, datasets, learners)
    return results, run_columns


def _weights(table: Table, roles: Roles, columns: list[str]) -> list[Array]:
    """Those of the columns that could weigh the data sets, as their sizes do."""
    if roles.is_transposed or not columns:
        return []
    rows, weights = _keys(table, roles.keys)[0], []
    for name in filter(table.holds_numbers, columns):
        with suppress(InputError):
            values = np.nan_to_num(table.numbers(name, results=True))
            weights.append(np.bincount(rows, values) / np.bincount(rows))
    return weights


def _keys(table: Table, columns: list[str]) -> tuple[Array, list[Any]]:
    """A code for each row, and what they stand for in order of appearance: names, or tuples."""
    if not columns:
        return np.arange(len(table)), list(range(len(table)))
    named, crossed = [_unmerged(table, column) for column in columns], np.zeros(len(table), np.intp)
    for codes, names in named:
        crossed, firsts = number_column(
            crossed.astype(np.intp) * len(names) + codes.astype(np.intp)
        )
    parts = [
        [names[code] for code in codes[firsts].tolist()]
        if table.path or isinstance(table.cell(column, 0), str)
        else [table.cell(column, row) for row in firsts.tolist()]
        for column, (codes, names) in zip(columns, named, strict=True)
    ]
    return crossed.astype(np.intp), list(zip(*parts, strict=True)) if parts[1:] else parts[0]


def _unmerged(table: Table, column: str) -> Names:
    """Saved as CSV, a merged cell has its name in the first of its rows only."""
    codes, names = table.names(column, gaps=True)
    if table.path and not names[0] and len(names) > 2 and len(codes) % (len(names) - 1) == 0:
        blocks = codes.reshape(len(names) - 1, -1)
        if blocks[:, 0].all() and not blocks[:, 1:].any():
            return Names(blocks[:, 0].repeat(blocks.shape[1]) - 1, names[1:])
    return table.names(column)


def _seems_transposed(results: Results, roles: Roles) -> bool:
    """Data sets mostly differ far more than learners, and there are more of them.

    Raises if names point that way too.
    """
    if roles.learner or roles.is_transposed or not roles.keys or called(DATASET, roles.keys):
        return False
    n, k = results.scores.shape
    with np.errstate(invalid="ignore"):  # scores may be infinite
        means = results.scores.mean(axis=0), results.scores.mean(axis=1)
        by_numbers = bool(k > n and means[0].std() > 2 * means[1].std())
    rows, columns = results.datasets, results.learners
    by_names = any(
        2 * len(having(known, own)) >= len(own) and not having(known, other)
        for known, own, other in ((KNOWN_LEARNER, rows, columns), (KNOWN_DATASET, columns, rows))
    )
    if by_names or (by_numbers and called(LEARNER_OR_DATASET, roles.keys)):
        raise InputError(
            f"column {roles.keys[0]!r} may name the learners ({listing(results.datasets, 3)})",
            "if it does, pass {transpose:True}; if not, name it by {dataset}",
        )
    return by_numbers


def _layout_text(results: Results, roles: Roles) -> str:
    keys = listing(roles.keys) or "the rows"
    learners = repr(roles.learner) if roles.learner else f"the columns {listing(roles.scores)}"
    learners, datasets = (keys, learners) if roles.is_transposed else (learners, keys)
    n, k = results.scores.shape
    score = f", scored by {roles.scores[0]!r}" if roles.learner else ""
    return f"{k:,} learners ({learners}) on {n:,} data sets ({datasets}){score}"
