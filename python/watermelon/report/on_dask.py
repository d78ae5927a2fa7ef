"""An `Evaluation` of Parquet files that are too large for one machine, measured on Dask."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from watermelon._base.errors import InputError
from watermelon.measures.catalogue import as_measure
from watermelon.report.analysis.findings import Findings
from watermelon.report.inputs.request import Request
from watermelon.report.result import Evaluation


def evaluate_on_dask(
    pattern: str,
    scheduler: str,
    *,
    label: str,
    scores: Sequence[str],
    predictions: Sequence[str],
    pos_label: Any,
    weight: str | None,
    metrics: Sequence[str] | None,
    confidence_level: float | None,
) -> Evaluation:
    """The measures alone, with the intervals that need no resampling."""
    request = Request(
        label, tuple(scores), tuple(predictions), weight=weight, confidence_level=confidence_level
    )
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError("a scheduler needs Dask: pip install '.[dask]' in a clone")
    from watermelon.distributed.evaluation import evaluate_parts

    rows = evaluate_parts(
        pattern,
        label=label,
        scores=scores,
        predictions=predictions,
        weight=weight,
        pos_label=pos_label,
        metrics=metrics,
        confidence_level=confidence_level or 0.95,
        scheduler=scheduler,
    )
    if confidence_level is None:
        rows = [row._replace(low=np.nan, high=np.nan) for row in rows]
    findings = Findings(
        request=request,
        directions={row.metric: as_measure(row.metric).higher_is_better for row in rows},
        numbers={
            (row.model, row.metric): np.array([[row.estimate], [row.low], [row.high]])
            for row in rows
        },
        methods={
            row.metric: ["delong_logit" if as_measure(row.metric).takes == "scores" else "wilson"]
            for row in rows
            if not np.isnan(row.low)
        },
    )
    return Evaluation(findings)
