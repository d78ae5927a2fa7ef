from itertools import islice
from pathlib import Path

from watermelon._base.text import listing, printable
from watermelon.cli import output as shared
from watermelon.cli.output import FIGURE_SUFFIXES, figure_bytes, flag, json_of_counts, option

EXAMPLE = "melons.csv --label ripe --positive yes --ignore id"
_MOST_STEPS = 10
_MOST_ATTRIBUTES_IN_STEPS = 6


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
    from watermelon.cli import learned
    from watermelon.cli.examples import read_examples
    from watermelon.concepts.versions.steps import step_lines
    from watermelon.concepts.versions.version_space import version_space
    from watermelon.io.table import read_table
    from watermelon.io.writing import output_path, write_file

    number_between("--time-limit", time_limit, 0, ends=False)
    paths = [output_path(p, source=file, suffixes=(*FIGURE_SUFFIXES, ".json")) for p in output]
    table = read_table(
        file, texts=[label], everything=True, sheet=sheet, header=not no_header, encoding=encoding
    )
    X, y, ordered, counters, reading = read_examples(table, label, positive, ignore)
    in_full = all_steps or len(X) <= _MOST_ATTRIBUTES_IN_STEPS
    versions, fits = version_space(X, y), {}
    if not versions:
        X |= ordered
        if 0 < len(counters) < len(X):  # in a file sorted by class, a threshold would fit them
            reading.append(f"Left out of the rules, as it numbers the rows: {listing(counters)}.")
            X = {column: own for column, own in X.items() if column not in counters}
        fits = learned.fit_rules(X, y, time_limit)
    steps = list(islice(versions.steps.moves(), None if all_steps else _MOST_STEPS + 1))
    shown = steps if all_steps else steps[:_MOST_STEPS]
    is_cut = len(shown) < len(steps)

    def summary() -> str:
        counts = {"n_examples": len(y), "n_positive": int(y.sum()), "more_steps": is_cut}
        return json_of_counts({"read": reading} | learned.summary(versions, shown, fits) | counts)

    draw = versions.plot if versions else fits["rules"].terms_.plot
    for path in paths:
        is_json = path.suffix.lower() == ".json"
        write_file(path, summary() + "\n" if is_json else figure_bytes(draw, path), source=file)
    if as_json:
        print(summary())
        return
    print(*map(printable, reading), sep="\n")
    print(*learned.result_lines(versions, fits), sep="\n")
    print("\nThe examples that changed the version space:")
    for step in shown:
        for line in islice(step_lines(step, "Example", 1), None if in_full else 1):
            print(f"  {line}")
    if is_cut:
        print("  Later ones changed it too; --all-steps shows them.")
