"""Which classes a model gets wrong: a matrix if they are few, and else the worst of them."""

from itertools import starmap
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.text import printable
from watermelon.measures.class_report import class_table
from watermelon.measures.matrix import confusion_matrix
from watermelon.measures.undefined import ratio
from watermelon.report.analysis.findings import Findings
from watermelon.report.analysis.thresholds import rounded
from watermelon.report.inputs.sample import Sample
from watermelon.report.page.figures import Binned
from watermelon.report.text.tables import Grid
from watermelon.report.text.wording import Cell, Notation, number

MOST_CLASSES = 12
_MOST_ROWS = 10
_BY_CLASS = "recall", "precision"


def matrix(findings: Findings, sample: Sample, model: str, binned: Binned | None) -> Any:
    """Each cell has its amount, and its share of the row."""
    (scores, predictions), remark = sample.models[model], ""
    if (threshold := findings.thresholds.get(model)) is not None:
        how = "Cross-fitted, for the" if threshold.n_folds else "At the"
        remark = f"{how} threshold {threshold.rounded!r}"
    elif predictions is None:  # this threshold is not tuned to the errors, so it is not optimistic
        assert binned
        predictions = scores >= binned.break_even()
        cut = float(scores.min(initial=np.inf, where=predictions))
        remark = f"At the break-even threshold {rounded(cut, scores)!r}"
    names = _names(sample)
    truth, predictions = (codes.astype(np.uint8) for codes in (sample.truth, predictions))
    labels = np.arange(len(names))
    table = np.asarray(
        confusion_matrix(truth, predictions, labels=labels, sample_weight=sample.weights)
    )
    table = table[:-1, : None if table[:, -1].any() else -1]
    shares = np.nan_to_num(ratio(table, table.sum(1, keepdims=True))).round(3)
    rows = [
        (name, list(zip(map(_amount, amounts), own, strict=True)))
        for name, amounts, own in zip(names, table.tolist(), shares.tolist(), strict=False)
    ]
    columns = names[: table.shape[1]]
    return {"model": printable(model), "remark": remark, "columns": columns, "rows": rows}


def by_class(findings: Findings, sample: Sample, model: str) -> Grid:
    """Of many classes, the worst by their recall's upper bound: one of two rows is not first."""
    names, n_rows = _names(sample), np.bincount(sample.truth, minlength=len(sample.classes))
    level = findings.request.confidence_level
    table = class_table(
        sample.truth,
        sample.models[model].predictions,
        labels=(shown := np.arange(len(n_rows))),
        sample_weight=sample.weights,
        confidence_level=level or 0.95,
    )
    caption = printable(model)
    if len(shown) > MOST_CLASSES:
        caption += f": the worst of {len(shown):,} classes"
        shown = np.argsort(table["recall"][2], kind="stable")[:_MOST_ROWS]
        shown = shown[np.argsort(table["recall"][0, shown], kind="stable")]
    write, has_bounds = Notation(".3f"), level and sample.clusters is None  # they take no clusters
    figures = np.array([table[m] for m in _BY_CLASS]).transpose(2, 0, 1)
    figures[..., 1:] = figures[..., 1:] if has_bounds else np.nan
    rows = [
        [Cell(names[i]), Cell(f"{n_rows[i]:,}"), *starmap(write.cell, figures[i])] for i in shown
    ]
    return Grid(caption, ["class", "rows", *_BY_CLASS], rows)


def confusions(sample: Sample, model: str) -> Grid:
    names, truth, predicted = _names(sample), sample.truth, sample.models[model].predictions
    wrong = np.flatnonzero(truth != predicted)
    pairs, places = np.unique(
        truth[wrong].astype(np.int64) * len(names) + predicted[wrong], return_inverse=True
    )
    amounts: Array = np.bincount(places, None if sample.weights is None else sample.weights[wrong])
    sizes, rows = np.bincount(truth, sample.weights), []
    order = np.argsort(-amounts, kind="stable")[: np.count_nonzero(amounts)]
    repeated = order[np.bincount(places)[order] > 1]  # single errors show no pattern
    for i in (repeated if len(repeated) else order)[:_MOST_ROWS]:
        true, taken = divmod(pairs[i], len(names))
        texts = names[true], names[taken], _amount(amounts[i]), f"{amounts[i] / sizes[true]:.1%}"
        rows.append(list(map(Cell, texts)))
    header = ["class", "taken for", "errors", "of the class"]
    total = f"There are {_amount(amounts.sum())} errors in all."
    return Grid(f"{printable(model)}: the commonest confusions", header, rows, 2, total)


def _names(sample: Sample) -> list[str]:
    """The last is for predictions that name no class."""
    return [*map(printable, sample.classes), "(no class)"]


def _amount(cell: float) -> str:
    return f"{cell:,.0f}" if cell == round(cell) else number(cell)
