from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watermelon._base.text import json_text
from watermelon.cli.output import (
    FIGURE_SUFFIXES,
    EncodingOption,
    FileArgument,
    JsonFlag,
    NoHeaderFlag,
    SheetOption,
    figure_bytes,
    output_option,
)

if TYPE_CHECKING:
    from watermelon.inference.ranking.rank import Ranking

EXAMPLE = "accuracies.csv --higher-is-better -o diagram.pdf -o table.tex"
_SUFFIXES = (*FIGURE_SUFFIXES, ".tex", ".md", ".csv", ".json")


class Posthoc(StrEnum):
    wilcoxon_holm = "wilcoxon_holm"
    nemenyi = "nemenyi"
    bonferroni_dunn = "bonferroni_dunn"


def _column(role: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column of {role}.")


def _name(meaning: str) -> Any:
    return typer.Option(metavar="NAME", help=f"{meaning}; may be repeated.")


def rank(
    file: FileArgument,
    higher_is_better: Annotated[
        bool, typer.Option("--higher-is-better", help="The scores are such as accuracy.")
    ] = False,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The scores are such as error or time.")
    ] = False,
    posthoc: Annotated[Posthoc, typer.Option(help="The test of pairs.")] = Posthoc.wilcoxon_holm,
    alpha: Annotated[float, typer.Option(help="The significance level.")] = 0.05,
    control: Annotated[
        str | None, typer.Option(metavar="LEARNER", help="Compare only this one with the others.")
    ] = None,
    dataset: Annotated[
        list[str] | None, _column("the data sets' names; several are crossed")
    ] = None,
    learner: Annotated[str | None, _column("the learners' names, in a long table")] = None,
    score: Annotated[str | None, _column("the scores, in a long table")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Use only these rows; may be repeated."),
    ] = None,
    transpose: Annotated[bool, typer.Option("--transpose", help="Learners are the rows.")] = False,
    ignore: Annotated[list[str] | None, _name("Leave out this column, learner or data set")] = None,
    keep: Annotated[list[str] | None, _name("This is a learner or data set, as it stands")] = None,
    sheet: SheetOption = None,
    no_header: NoHeaderFlag = False,
    encoding: EncodingOption = None,
    output: Annotated[
        list[Path] | None,
        output_option("Write the diagram (.png, .svg, .pdf) or the table (.tex, .md, .csv, .json)"),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank learners over data sets, and test which of them differ (section 2.4.4).

    FILE has a row per data set and a column per learner, or a row per run.
    """
    if higher_is_better == lower_is_better:
        raise typer.BadParameter("give one of --higher-is-better and --lower-is-better")
    from watermelon.inference.ranking.rank import rank as rank_learners
    from watermelon.io.writing import output_path, write_file

    paths = [output_path(path, source=file, suffixes=_SUFFIXES) for path in output or ()]
    conditions: dict[str, list[str]] = {}
    for column, sign, value in (condition.partition("=") for condition in where or ()):
        if not sign:
            raise typer.BadParameter(f"--where takes COLUMN=VALUE, not {column!r}")
        conditions.setdefault(column, []).append(value)
    ranking = rank_learners(
        file,
        higher_is_better=higher_is_better,
        posthoc=posthoc.value,
        alpha=alpha,
        control=control,
        learner=learner,
        dataset=dataset,
        score=score,
        where=conditions,
        transpose=transpose,
        ignore=ignore,
        keep=keep,
        sheet=sheet,
        header=not no_header,
        encoding=encoding,
    )
    for path, content in [(path, _content(ranking, path)) for path in paths]:
        write_file(path, content, source=file)
    print(json_text(_summary(ranking)) if as_json else ranking)


def _summary(ranking: Ranking) -> dict[str, Any]:
    names = ranking.names
    return {
        "reading": ranking.reading,
        "mean_ranks": dict(zip(names, ranking.mean_ranks.tolist(), strict=True)),
        "n_datasets": len(ranking.datasets),
        "statistic": ranking.statistic,
        "pvalue": ranking.pvalue,
        "posthoc": ranking.posthoc,
        "alpha": ranking.alpha,
        "critical_difference": ranking.critical_difference,
        "pvalues": {
            name: {other: p for other, p in zip(names, row, strict=True) if other != name}
            for name, row in zip(names, ranking.pvalues.tolist(), strict=True)
        },
        "better_than": {
            name: [names[i] for i in row.nonzero()[0]]
            for name, row in zip(names, ranking.better, strict=True)
        },
        "groups": ranking.groups,
        "conclusion": ranking.conclusion,
    }


def _content(ranking: Ranking, path: Path) -> str | bytes:
    match path.suffix.lower():
        case ".tex":
            return ranking.to_latex() + "\n"
        case ".md":
            return ranking.to_markdown() + "\n"
        case ".json":
            return json_text(_summary(ranking)) + "\n"
        case ".csv":
            from watermelon.io.writing import csv_text

            frame = ranking.to_frame()
            columns = [frame[name].to_list() for name in frame.columns]
            return csv_text(list(frame.columns), zip(*columns, strict=True))
    return figure_bytes(ranking.plot, path)
