"""Confusion matrices, which the page sets as shaded tables."""

from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.text import printable
from watermelon.measures.labels.matrix import confusion_matrix
from watermelon.measures.scores.thresholds import threshold_sweep
from watermelon.measures.undefined import ratio
from watermelon.report.analysis.findings import Findings
from watermelon.report.analysis.thresholds import rounded
from watermelon.report.inputs.request import Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.text.wording import number

_MOST_CLASSES = 12


class Matrix(NamedTuple):
    model: str
    remark: str
    classes: list[str]
    rows: list[list[tuple[str, float]]]  # each cell's amount, and its share of the true class


def matrices(findings: Findings, models: list[str]) -> list[Matrix]:
    sample = findings.sample
    if sample is None or sample.task == Task.REGRESSION:
        return []
    shown = np.arange(len(sample.classes))
    classes = [printable(label) for label in sample.classes]
    places = shown
    if len(shown) > _MOST_CLASSES:
        sizes = np.bincount(sample.truth, sample.weights, len(shown))
        shown = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_CLASSES - 1])
        classes = [*(classes[i] for i in shown), f"{len(sizes) - len(shown):,} others"]
        places = np.full(len(sizes), len(shown))
        places[shown] = range(len(shown))
    found = []
    for model in models:
        predicted, remark = _decisions(findings, sample, model)
        truth, predicted = (places.astype(np.uint8).take(c) for c in (sample.truth, predicted))
        table = np.asarray(
            confusion_matrix(
                truth, predicted, labels=np.arange(len(classes)), sample_weight=sample.weights
            )
        )
        shares = np.nan_to_num(ratio(table, table.sum(1, keepdims=True))).round(3)
        rows = [
            [(_amount(cell), share) for cell, share in zip(*pair, strict=True)]
            for pair in zip(table.tolist(), shares.tolist(), strict=True)
        ]
        found.append(Matrix(printable(model), remark, classes, rows))
    return found


def _decisions(findings: Findings, sample: Sample, model: str) -> tuple[Array, str]:
    scores, predictions = sample.models[model]
    if (threshold := findings.thresholds.get(model)) is not None:
        how = "Cross-fitted, for the" if threshold.n_folds else "At the"
        return predictions, f"{how} threshold {threshold.rounded!r}"
    if predictions is not None:
        return predictions, ""
    # This threshold is not tuned to the errors, so the matrix is not optimistic.
    sweep = threshold_sweep(sample.truth, scores, sample_weight=sample.weights)
    cut = sweep.thresholds[np.abs(sweep.fp - sweep.fn).argmin()]
    return scores >= cut, f"At the break-even threshold {rounded(float(cut), scores)!r}"


def _amount(cell: float) -> str:
    return f"{cell:,.0f}" if cell == round(cell) else number(cell)
