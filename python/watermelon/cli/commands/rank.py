from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import typer

from watermelon._base.text import json_text
from watermelon.cli import output as shared
from watermelon.cli.output import FIGURE_SUFFIXES, figure_bytes, flag, option, output_option

if TYPE_CHECKING:
    from watermelon.inference.ranking.rank import Ranking

EXAMPLE = "accuracies.csv --higher-is-better -o diagram.pdf -o table.tex"
_SUFFIXES = (*FIGURE_SUFFIXES, ".tex", ".md", ".csv", ".json")


def rank(
    file: str = shared.FILE,
    higher_is_better: bool = flag("--higher-is-better", "The scores are such as accuracy."),
    lower_is_better: bool = flag("--lower-is-better", "The scores are such as error or time."),
    posthoc: Literal["wilcoxon_holm", "nemenyi", "bonferroni_dunn"] = typer.Option(
        "wilcoxon_holm", help="The test of pairs."
    ),
    alpha: float = option("LEVEL", "The significance level.", 0.05),
    control: str | None = option("LEARNER", "Compare only this one with the others."),
    dataset: list[str] = option("COLUMN", "The data sets' names; several are crossed.", []),
    learner: str | None = option("COLUMN", "The learners' names, in a long table."),
    score: str | None = option("COLUMN", "The scores, in a long table."),
    where: list[str] = shared.WHERE,
    transpose: bool = flag("--transpose", "Learners are the rows."),
    ignore: list[str] = option("NAME", "Leave out this column or row; may be repeated.", []),
    keep: list[str] = option("NAME", "This is a learner or a data set; may be repeated.", []),
    sheet: str | None = shared.SHEET,
    no_header: bool = shared.NO_HEADER,
    encoding: str | None = shared.ENCODING,
    output: list[Path] = output_option(f"Write the diagram or the table: {', '.join(_SUFFIXES)}"),
    as_json: bool = shared.JSON,
) -> None:
    """Rank learners over data sets, and test which of them differ (section 2.4.4).

    FILE has a row per data set and a column per learner, or a row per run.
    """
    if higher_is_better == lower_is_better:
        raise typer.BadParameter("give one of --higher-is-better and --lower-is-better")
    from watermelon.inference.ranking.rank import rank as rank_learners
    from watermelon.io.writing import output_path, write_file

    paths = [output_path(path, source=file, suffixes=_SUFFIXES) for path in output]
    ranking = rank_learners(
        file,
        higher_is_better=higher_is_better,
        posthoc=posthoc,
        alpha=alpha,
        control=control,
        learner=learner,
        dataset=dataset,
        score=score,
        where=shared.conditions(where),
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
