import os
from itertools import product
from pathlib import Path
from typing import Any, Literal

import typer

from watermelon._base.errors import InputError
from watermelon.cli import as_typed
from watermelon.cli import output as shared
from watermelon.cli.output import flag, option, output_option

EXAMPLE = "predictions.csv --label y --score old --score new -o report.html"
GATE_FAILED = 3


def _several(text: str, metavar: str = "COLUMN") -> Any:
    return option(metavar, f"{text}; may be repeated.", [])


def evaluate(
    files: list[str] = typer.Argument(
        metavar="FILE...", help="A table, - for standard input, or a file for each model."
    ),
    label: str | None = option("COLUMN", "The true classes or values."),
    score: list[str] = _several("A model's scores"),
    prediction: list[str] = _several("A model's predicted classes or values"),
    probabilities: list[str] = _several("A model's columns, one for each class", "NAME=p_*"),
    value: list[str] = _several("A model's own score on each item"),
    higher_is_better: bool | None = typer.Option(
        None, "--higher-is-better/--lower-is-better", help="Of --value."
    ),
    model: str | None = option("COLUMN", "In a long table, the model of each row."),
    id: list[str] = _several("Tells the items apart"),
    where: list[str] = shared.WHERE,
    task: Literal["classification", "regression"] | None = typer.Option(
        None, help="Where the table allows both; class names then count as written."
    ),
    positive: str | None = option("LABEL", "The positive class, unless it is 1 or true."),
    weight: str | None = option("COLUMN", "Sampling weights."),
    by: list[str] = _several("Segments, which are crossed"),
    also_by: list[str] = _several("Other segments, side by side"),
    cluster: str | None = option("COLUMN", "Rows that belong together, such as a customer's."),
    within: str | None = option("COLUMN", "Measure in each such group, and average."),
    fn_cost: float | None = option("COST", "Of a missed positive; chooses a threshold.", min=0),
    fp_cost: float | None = option("COST", "Of a false alarm. A cost is 1 if left out.", min=0),
    threshold: list[str] = _several("Predict positive from this score up", "[MODEL=]NUMBER"),
    metric: list[str] = _several("Such as roc_auc or f1. The first decides", "NAME"),
    baseline: str | None = option("MODEL", "Take the differences from this model."),
    margin: float | None = option("GAP", "Exit with 3 if a model may be worse by more.", min=0),
    keep_all: bool = flag("--keep-all", "Keep rows that look like totals, or unlike samples."),
    confidence: float = option("LEVEL", "Of the intervals.", 0.95),
    no_intervals: bool = flag("--no-intervals", "Only the estimates, with no comparisons."),
    resamples: int = option("N", "Of the bootstrap.", 2000, min=2),
    seed: int | None = option("N", "Repeats a run.", min=0),
    sheet: str | None = shared.SHEET,
    no_header: bool = shared.NO_HEADER,
    encoding: str | None = shared.ENCODING,
    scheduler: str | None = option("ADDRESS|local", "Measure 'parts/*.parquet' on Dask."),
    output: list[Path] = output_option("Write .html, .csv or .json"),
    as_json: bool = shared.JSON,
) -> None:
    """Measure models with intervals, compare them, and say which is best.

    FILE has a column of labels, and a column of scores or predictions for each model. Or it has
    each model's own score on each item. Several files are joined on --id.
    """
    from watermelon._base.options import number_between
    from watermelon.io.writing import output_path
    from watermelon.report.result import SUFFIXES

    number_between("--confidence", confidence, 0, 1, ends=False)
    for path, file in product(output, files):
        output_path(path, source=file, suffixes=SUFFIXES)
    costs = [1.0 if cost is None else cost for cost in (fn_cost, fp_cost)]
    anywhere: dict[str, Any] = {
        "label": label,
        "scores": score or None,
        "predictions": prediction or None,
        "task": task,
        "threshold": _thresholds(threshold),
        "pos_label": positive,
        "weight": weight,
        "baseline": baseline,
        "margin": margin,
        "keep_all": keep_all,
        "metrics": metric or None,
        "confidence_level": None if no_intervals else confidence,
    }
    in_memory: dict[str, Any] = {
        "probabilities": dict(map(_named_columns, probabilities)) or None,
        "values": value or None,
        "model": model,
        "id": id,
        "where": shared.conditions(where),
        "by": [by] * bool(by) + [[column] for column in also_by],
        "cluster": cluster,
        "within": within,
        "costs": None if fn_cost is None and fp_cost is None else costs,
        "sheet": sheet,
    }
    if scheduler is not None:
        from watermelon.report.on_dask import evaluate_on_dask

        if given := files[1:] + [as_typed(name) for name, own in in_memory.items() if own]:
            raise typer.BadParameter(f"--scheduler takes one FILE, and does not go with {given[0]}")
        result = evaluate_on_dask(files[0], scheduler, **anywhere)
    elif parts := [f for f in files if os.path.isdir(f) or ("*" in f and not os.path.exists(f))]:
        raise InputError(f"{parts[0]} is not one file; for Parquet parts add --scheduler local")
    else:
        from watermelon.report.evaluate import evaluate as evaluate_table

        in_memory |= {"higher_is_better": higher_is_better, "n_resamples": resamples, "rng": seed}
        result = evaluate_table(
            files, header=not no_header, encoding=encoding, **anywhere, **in_memory
        )
    for path in output:
        result.save(path)
    print(result.to_json() if as_json else result)
    if result.passed is False:
        raise typer.Exit(GATE_FAILED)


def _named_columns(text: str) -> tuple[str, list[str]]:
    name, _, columns = text.rpartition("=")
    return name or columns.strip("*_") or "model", columns.split(",")


def _thresholds(given: list[str]) -> float | dict[str, float] | None:
    try:
        by_model = {model: float(x) for model, _, x in (text.rpartition("=") for text in given)}
    except ValueError:
        by_model = {}
    if len(by_model) < len(given) or ("" in by_model and len(given) > 1):
        raise typer.BadParameter("--threshold takes one number, or MODEL=NUMBER for each model")
    return by_model.get("", by_model or None)
