from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from watermelon._base.errors import InputError, LimitError, warn
from watermelon._base.text import listing, printable
from watermelon.cli import output as shared
from watermelon.cli.output import FIGURE_SUFFIXES, figure_bytes, flag, json_of_counts, option

if TYPE_CHECKING:
    from watermelon._base.arrays import Array
    from watermelon.concepts.rules.classifier import ConceptClassifier
    from watermelon.concepts.space import Hypothesis
    from watermelon.concepts.versions.consistent import Consistent
    from watermelon.concepts.versions.steps import Step
    from watermelon.concepts.versions.version_space import VersionSpace
    from watermelon.io.table import Table

EXAMPLE = "melons.csv --label ripe --positive yes --ignore id"
_MOST_STEPS = 10
_MOST_ATTRIBUTES_IN_STEPS = 6
_TITLES = {1: "Best conjunction", None: "Shortest rule set", "auto": "Rules that the data support"}
_ALWAYS_SHORT = 12  # conditions; an exact rule set may also have twice as many as the data support
_MOST_WORDS_AMONG_NUMBERS = 10  # distinct values of a column such as 2, 3, 4, "5more"


def concepts(
    file: str = shared.FILE,
    label: str = option("COLUMN", "The column of classes.", ...),
    positive: str | None = option("CLASS", "The class to describe, unless it is 1 or true."),
    ignore: list[str] = option("COLUMN", "Leave out this column; may be repeated.", []),
    all_steps: bool = flag("--all-steps", "Show every step, with its boundaries."),
    time_limit: float = option("SECONDS", "For each search for rules.", 30),
    sheet: str | None = shared.SHEET,
    no_header: bool = shared.NO_HEADER,
    encoding: str | None = shared.ENCODING,
    output: list[Path] = shared.output_option("Draw the result (.png, .svg, .pdf), or write .json"),
    as_json: bool = shared.JSON,
) -> None:
    """Find every conjunction that fits the examples, or else the best rules (section 1.3).

    FILE has a row per example, and a column per attribute.
    """
    from watermelon._base.options import number_between
    from watermelon.concepts.versions.steps import step_lines
    from watermelon.concepts.versions.version_space import version_space
    from watermelon.io.labels import positive_code
    from watermelon.io.table import read_table
    from watermelon.io.writing import output_path, write_file

    number_between("--time-limit", time_limit, 0, ends=False)
    paths = [output_path(p, source=file, suffixes=(*FIGURE_SUFFIXES, ".json")) for p in output]
    table = read_table(
        file, texts=[label], everything=True, sheet=sheet, header=not no_header, encoding=encoding
    )
    labels = table.labels(label)
    code = positive_code(labels.names, positive)
    y = labels.codes == code
    attributes = table.columns_but([label, *ignore])
    if not attributes:
        raise InputError("no column is left to be an attribute")
    numbers = {column: own for column in attributes if (own := _numbers(table, column)) is not None}
    fractions = {column for column, own in numbers.items() if own.dtype.is_float()}
    X = {column: _attribute(table, column, column in fractions) for column in attributes}
    times = {c: own for c in X if c not in numbers and (own := _times(c, X[c])) is not None}
    others = listing(name for i, name in enumerate(labels.names) if i != code) or "none"
    kinds = {"numbers": [*numbers], "times": [*times], "left out": table.columns_but([label, *X])}
    parts = [f"Attributes ({len(X):,}): {listing(X)}"]
    parts += [
        f"{k}: {'all' if own == attributes else listing(own)}" for k, own in kinds.items() if own
    ]
    reading = [
        f"{table.description}.",
        f"Classes in {table.name_of(label)!r}: {y.sum():,} positive ({labels.names[code]!r}), "
        f"{(~y).sum():,} negative ({others}).",
        "; ".join(parts).removesuffix(".") + ".",
    ]
    versions, fits = version_space(X, y), {}
    if not versions:
        X |= numbers | times
        counters = [column for column, own in numbers.items() if _counts_rows(own)]
        if 0 < len(counters) < len(X):  # in a file sorted by class, a threshold would fit them
            reading.append(f"Left out of the rules, as it numbers the rows: {listing(counters)}.")
            X = {column: own for column, own in X.items() if column not in counters}
        fits = _fit_rules(X, y, time_limit)
    steps = list(islice(versions.steps.moves(), None if all_steps else _MOST_STEPS + 1))
    shown = steps if all_steps else steps[:_MOST_STEPS]
    is_cut = len(shown) < len(steps)

    def summary() -> str:
        counts = {"n_examples": len(y), "n_positive": int(y.sum()), "more_steps": is_cut}
        return json_of_counts({"read": reading} | _summary(versions, shown, fits) | counts)

    draw = versions.plot if versions else fits["rules"].terms_.plot
    for path in paths:
        is_json = path.suffix.lower() == ".json"
        write_file(path, summary() + "\n" if is_json else figure_bytes(draw, path), source=file)
    if as_json:
        print(summary())
        return
    print(*map(printable, reading), sep="\n")
    print(*_result_lines(versions, fits), sep="\n")
    print("\nThe examples that changed the version space:")
    in_full = all_steps or len(attributes) <= _MOST_ATTRIBUTES_IN_STEPS
    for step in shown:
        for line in islice(step_lines(step, "Example", 1), None if in_full else 1):
            print(f"  {line}")
    if is_cut:
        print("  Later ones changed it too; --all-steps shows them.")


def _attribute(table: Table, column: str, has_fractions: bool) -> Any:
    import polars as pl

    from watermelon.io.labels import refuse_lookalikes

    codes, names = table.names(column, gaps=True)
    refuse_lookalikes(f"in column {column!r}, the values", names)
    if len(names) == len(table) > 3 and not has_fractions:
        warn(f"column {column!r} differs in every row; if it is an ID, --ignore it", UserWarning)
    if names[0] == "":
        row = table.row_number(int(codes.argmin()))
        warn(f"row {row}, column {column!r}: empty cells count as a value, None", UserWarning)
    return pl.Series([name or None for name in names], dtype=pl.String)[codes]


def _numbers(table: Table, column: str) -> Any:
    """The column for thresholds, with gaps as nulls; or None if its values are names, as 007 is."""
    import numpy as np
    import polars as pl

    from watermelon.io.labels import EMPTY_CELLS, GAPS

    _, names = cells = table.names(column, gaps=True)
    (rows,) = cells.rows_of(
        n for n in names if n.lower() not in GAPS and n not in EMPTY_CELLS
    ).nonzero()
    if not len(rows) or any(re.match(r"0\d", name) for name in names):
        return None
    if not (filled := table.take(rows, column)).holds_numbers(column):
        return None
    try:
        values = filled.numbers(column, finite=False)
    except InputError:
        if len(names) > _MOST_WORDS_AMONG_NUMBERS:
            raise
        return None
    is_whole = np.abs(values).max() < 2**53 and not (values % 1).any()
    present = pl.Series(values.astype(np.int64) if is_whole else values)
    return present.clear(len(table)).scatter(rows, present)


def _times(column: str, names: Any) -> Any:
    """The column as ordered categories, spelled as in the file; or None if it is not of times."""
    import polars as pl

    from watermelon.io.labels import GAPS
    from watermelon.report.inputs.times import time_order

    present = [name for name in names.drop_nulls().unique().sort() if name.lower() not in GAPS]
    order = time_order(column, present)
    return names.cast(pl.Enum(order), strict=False) if order else None


def _counts_rows(numbers: Any) -> bool:
    steps = numbers.sort().diff()[1:]
    return len(numbers) > 3 and numbers.min() in (0, 1) and bool(steps.eq_missing(1).all())


def _fit_rules(X: dict[str, Any], y: Array, seconds: float) -> dict[str, ConceptClassifier]:
    """Exact rules are sought only where the data leave hope of a short set."""
    from watermelon.concepts.rules.classifier import ConceptClassifier

    def fitted(max_terms: Any, share: float = 1) -> ConceptClassifier:
        return ConceptClassifier(max_terms=max_terms, time_limit=share * seconds).fit(X, y)

    rules = fitted("auto")
    short = max(_ALWAYS_SHORT, 2 * rules.terms_.n_conditions)
    if rules.n_errors_ <= _ALWAYS_SHORT and (exact := fitted(None)).terms_.n_conditions <= short:
        rules = exact
    # On noisy rows the best conjunction can seldom be proved, and is not the answer either.
    return {"best_conjunction": fitted(1, 0.1 if rules.max_terms == "auto" else 1), "rules": rules}


def _result_lines(versions: VersionSpace, fits: dict[str, ConceptClassifier]) -> Iterator[str]:
    from watermelon.concepts.counts import in_figures
    from watermelon.concepts.versions.lattice import MOST_DRAWN, in_layers
    from watermelon.concepts.versions.version_space import members_of
    from watermelon.concepts.versions.wording import boundary_lines, conflict_lines, size_in_words

    if versions:
        total = in_figures(versions.space.size)
        yield f"\nVersion space: {size_in_words(members_of(versions))}, out of {total}"
        yield from (f"  {line}" for line in boundary_lines(members_of(versions)))
        if 1 < len(members := list(islice(versions, MOST_DRAWN + 1))) <= MOST_DRAWN:
            yield "\nIts lattice, from general to specific:"
            for level, layer in enumerate(in_layers(members), 1):
                yield from (f"  {'' if i else level:<3}{h}" for i, h in enumerate(layer))
        return
    yield f"\nVersion space: empty. Example {(versions.emptied_by or 0) + 1} emptied it."
    yield from (f"  {line}" for line in conflict_lines(versions.conflicts, "Example", 1))
    for fit in fits.values():
        proof = "proved best" if fit.optimal_ else "the best found"
        if fit.max_terms == "auto":
            proof = "no exact rule set that was found is short"
        yield f"\n{_TITLES[fit.max_terms]} (errors: {fit.n_errors_:,}; {proof}):"
        yield from (f"  {line}" for line in repr(fit.terms_).splitlines())


def _summary(
    versions: VersionSpace, steps: list[Step], fits: dict[str, ConceptClassifier]
) -> dict[str, Any]:
    from watermelon.concepts.versions.steps import members_after
    from watermelon.concepts.versions.version_space import members_of

    emptied_by = versions.emptied_by
    return {
        **_boundaries(members_of(versions)),
        "attributes": dict(
            zip(versions.space.names, map(list, versions.space.values), strict=True)
        ),
        "emptied_by": None if emptied_by is None else emptied_by + 1,
        "conflicts": [[row + 1 for row in rows] for rows in versions.conflicts],
        **dict.fromkeys(["best_conjunction", "rules"]),
        **{
            key: {
                "terms": list(map(_conditions, fit.terms_)),
                "errors": fit.n_errors_,
                "optimal": fit.optimal_,
                "max_terms": fit.max_terms,
            }
            for key, fit in fits.items()
        },
        "steps": [
            {"example": step.row + 1, "positive": step.positive, **_boundaries(members_after(step))}
            for step in steps
        ],
    }


def _conditions(term: Hypothesis) -> dict[Any, Any]:
    """A value is its name in the file; other conditions are a list for each attribute."""
    conditions: dict[Any, Any] = {}
    for each in term.literals:
        if each.operator == "=":
            conditions[each.attribute] = None if each.value is None else str(each.value)
        else:
            test = {"operator": each.operator, "value": each.value}
            conditions.setdefault(each.attribute, []).append(test)
    return conditions


def _boundaries(members: Consistent) -> dict[str, Any]:
    names, values = members.space.names, members.space.values
    specific = [hypothesis.conditions for hypothesis in members.specific]

    def general() -> list[Any]:
        asked = [(names[j], values[j][code]) for j, code in members.literals]
        return [dict(asked[i] for i in conjunction) for conjunction in members.boundary] or specific

    return {
        "size": _unless_past_limit(lambda: members.size),
        "specific": specific,
        "general": _unless_past_limit(general),
    }


def _unless_past_limit(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except LimitError as error:
        warn(str(error), UserWarning)
        return None
