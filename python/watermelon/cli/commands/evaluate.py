import os
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from watermelon._base.errors import InputError
from watermelon.cli.output import (
    EncodingOption,
    JsonFlag,
    NoHeaderFlag,
    SheetOption,
    output_option,
)

EXAMPLE = "predictions.csv --label y --score old --score new -o report.html"
GATE_FAILED = 3


def _column(text: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=text)


def evaluate(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="A table, - for standard input, or a file for each model."
        ),
    ],
    label: Annotated[str | None, _column("The true classes or values.")] = None,
    score: Annotated[list[str] | None, _column("A model's scores; may be repeated.")] = None,
    prediction: Annotated[
        list[str] | None, _column("A model's predicted classes or values; may be repeated.")
    ] = None,
    probabilities: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=p_*", help="A model's columns, one for each class; may be repeated."
        ),
    ] = None,
    value: Annotated[
        list[str] | None, _column("A model's own score on each item; may be repeated.")
    ] = None,
    higher_is_better: Annotated[
        bool | None, typer.Option("--higher-is-better/--lower-is-better", help="Of --value.")
    ] = None,
    model: Annotated[str | None, _column("In a long table, the model of each row.")] = None,
    id: Annotated[list[str] | None, _column("Tells the items apart; may be repeated.")] = None,
    task: Annotated[
        Literal["classification", "regression"] | None,
        typer.Option(help="Where the table allows both; class names then count as written."),
    ] = None,
    positive: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The positive class, unless it is 1 or true."),
    ] = None,
    weight: Annotated[str | None, _column("Sampling weights.")] = None,
    by: Annotated[list[str] | None, _column("Segments; several columns are crossed.")] = None,
    also_by: Annotated[
        list[str] | None, _column("Other segments, side by side; may be repeated.")
    ] = None,
    cluster: Annotated[str | None, _column("Rows that belong together, as a customer's.")] = None,
    within: Annotated[str | None, _column("Measure in each such group, and average.")] = None,
    fn_cost: Annotated[
        float | None,
        typer.Option(min=0, help="The cost of a missed positive; chooses a threshold."),
    ] = None,
    fp_cost: Annotated[
        float | None,
        typer.Option(min=0, help="The cost of a false alarm. Either cost is 1 if left out."),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[MODEL=]NUMBER", help="Predict positive from this score up; or one for each."
        ),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Such as roc_auc or f1; may be repeated. The first decides."
        ),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Take the differences from this model.")
    ] = None,
    keep_all: Annotated[
        bool, typer.Option("--keep-all", help="Take rows that look like totals for data.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(min=0, help="Exit with 3 unless shown no worse than the baseline by this."),
    ] = None,
    confidence: Annotated[float, typer.Option(help="The level of the intervals.")] = 0.95,
    no_intervals: Annotated[
        bool, typer.Option("--no-intervals", help="Only the estimates, with no comparisons.")
    ] = False,
    resamples: Annotated[int, typer.Option(min=2, help="Of the bootstrap.")] = 2000,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats a run.")] = None,
    sheet: SheetOption = None,
    no_header: NoHeaderFlag = False,
    encoding: EncodingOption = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS|local", help="Measure 'parts/*.parquet' on Dask."),
    ] = None,
    output: Annotated[list[Path] | None, output_option("Write .html, .csv or .json")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure models with intervals, compare them, and say which is best.

    FILE has a column of labels, and a column of scores or predictions for each model. Or it has
    each model's own score on each item. Several files are joined on --id.
    """
    from watermelon._base.options import number_between
    from watermelon.io.writing import output_path
    from watermelon.report.result import SUFFIXES

    number_between("--confidence", confidence, 0, 1, ends=False)
    paths = [output_path(path, source=files[0], suffixes=SUFFIXES) for path in output or ()]
    for path, file in product(paths, files[1:]):
        output_path(path, source=file)
    costs = [1.0 if cost is None else cost for cost in (fn_cost, fp_cost)]
    in_memory = {
        "a second FILE": files[1:],
        "--probabilities": probabilities,
        "--value": value,
        "--model": model,
        "--id": id,
        "--by": by,
        "--also-by": also_by,
        "--cluster": cluster,
        "--within": within,
        "--fn-cost": fn_cost,
        "--fp-cost": fp_cost,
        "--sheet": sheet,
    }
    shared: dict[str, Any] = {
        "label": label,
        "scores": score or None,
        "predictions": prediction or None,
        "task": task,
        "threshold": _thresholds(threshold or []),
        "pos_label": positive,
        "weight": weight,
        "baseline": baseline,
        "margin": margin,
        "keep_all": keep_all,
        "metrics": metric or None,
        "confidence_level": None if no_intervals else confidence,
    }
    if scheduler is not None:
        from watermelon.report.on_dask import evaluate_on_dask

        if given := [name for name, value in in_memory.items() if value not in (None, [])]:
            raise typer.BadParameter(f"{given[0]} does not go with --scheduler")
        result = evaluate_on_dask(files[0], scheduler, **shared)
    elif parts := [f for f in files if os.path.isdir(f) or ("*" in f and not os.path.exists(f))]:
        raise InputError(f"{parts[0]} is not one file; for Parquet parts add --scheduler local")
    else:
        from watermelon.report.evaluate import evaluate as evaluate_table

        result = evaluate_table(
            files,
            probabilities=dict(map(_named_columns, probabilities)) if probabilities else None,
            values=value or None,
            higher_is_better=higher_is_better,
            model=model,
            id=id,
            by=[by or [], *([column] for column in also_by or ())],
            cluster=cluster,
            within=within,
            costs=None if fn_cost is None and fp_cost is None else costs,
            n_resamples=resamples,
            rng=seed,
            sheet=sheet,
            header=not no_header,
            encoding=encoding,
            **shared,
        )
    for path in paths:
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
