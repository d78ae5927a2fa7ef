"""Many measures of many models, from at most two readings of one table."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.text import listing, no_column
from watermelon.distributed import values
from watermelon.distributed.intervals import OF_AUC, delong_interval, proportion_ends
from watermelon.distributed.labels import cell_rows, count_labels
from watermelon.distributed.passes.partitions import Partitions, partitions
from watermelon.distributed.passes.summaries import Summariser, summarised
from watermelon.distributed.ranking.ranges import survey
from watermelon.distributed.ranking.sweeps import Plan, swept
from watermelon.inference.pvalues import as_level
from watermelon.measures.catalogue import MEASURES, Measure, as_measure
from watermelon.measures.scores.formulas import AVERAGE_PRECISION, BREAK_EVEN, ROC_AUC

_RANKED = {m.name: m for m in (ROC_AUC, AVERAGE_PRECISION, BREAK_EVEN)} | {"rank_loss": ROC_AUC}
_OF_LOSSES: dict[str, tuple[Summariser, Any]] = {
    "mse": (values.SQUARES, values.Losses.mean),
    "rmse": (values.SQUARES, values.Losses.root),
    "mae": (values.DISTANCES, values.Losses.mean),
    "r2": (values.SQUARES_AND_MOMENTS, values.Losses.r2),
}
_OF_LABELS = [name for name, measure in MEASURES.items() if measure.takes == "labels"]


class Row(NamedTuple):
    """`low` and `high` are NaN for a measure whose interval would need resampling."""

    model: str
    metric: str
    estimate: float
    low: float = math.nan
    high: float = math.nan


def evaluate_parts(
    data: Any,
    *,
    label: str,
    scores: Sequence[str] = (),
    predictions: Sequence[str] = (),
    weight: str | None = None,
    pos_label: Any = None,
    metrics: Sequence[str] | None = None,
    confidence_level: float = 0.95,
    scheduler: str | None = None,
) -> list[Row]:
    """Measure each column of `scores` and `predictions` against the column `label`.

    Parameters
    ----------
    data : a Dask data frame, or the path, glob or list of Parquet files
    pos_label : the positive class; text, as from a command line, is read as the labels' type
    metrics : names. Those of scores apply to `scores`, the others to `predictions`. By default
        scores get AUC and average precision; predictions get the regression measures if they
        and the labels are floats, and otherwise accuracy, balanced accuracy, macro F1 and MCC
    scheduler : the address of a Dask scheduler, "local" for threads, or None for the current one
    """
    level = as_level(confidence_level)
    asked = None if metrics is None else [as_measure(metric) for metric in metrics]
    with _computing_on(scheduler), _naming(y_true=label, sample_weight=weight):
        frame = data if isinstance(data, dd.DataFrame) else _read(data)
        for name in (label, *scores, *predictions, weight or label):
            if name not in frame.columns:
                raise InputError(no_column(str(name), list(map(str, frame.columns))))
        wanted = _measures_by_model(frame, label, scores, predictions, asked)
        outputs = {_title(model): frame[model] for model in wanted}
        parts = partitions(frame[label], frame[weight] if weight else None, **outputs)
        positive = _as_label(pos_label, frame[label].dtype)
        return _rows(parts, wanted, positive, bool(weight), level)


def _rows(
    parts: Partitions,
    wanted: dict[str, list[Measure]],
    pos_label: Any,
    is_weighted: bool,
    level: float,
) -> list[Row]:
    surveyor = partial(survey, pos_label)

    def job(model: str, measure: Measure) -> tuple[str, Summariser]:
        if measure.name in _OF_LOSSES:
            return _title(model), _OF_LOSSES[measure.name][0]
        return _title(model), surveyor if measure.name in _RANKED else count_labels

    pairs = [(model, measure) for model, measures in wanted.items() for measure in measures]
    jobs = dict.fromkeys(job(*pair) for pair in pairs)
    found = dict(zip(jobs, summarised(parts, *jobs), strict=True))
    plans = {}
    for model, measures in wanted.items():
        if ranked := [_RANKED[m.name] for m in measures if m.name in _RANKED]:
            surveyed = found[_title(model), surveyor]
            borders = surveyed.checked_borders(pos_label)
            plans[model] = Plan(_title(model), borders, ranked, ROC_AUC in ranked)
    curves = swept(parts, list(plans.values()), surveyed.total, pos_label) if plans else []
    curve_of = dict(zip(plans, curves, strict=True))

    def numbers(model: str, measure: Measure) -> Sequence[float]:
        summary = found[job(model, measure)]
        if measure.name in _OF_LOSSES:
            return [_OF_LOSSES[measure.name][1](summary)]
        if measure.name in OF_AUC:
            interval = delong_interval(measure.name, curve_of[model], is_weighted, level)
            return interval.estimate, interval.low, interval.high
        if measure.name in _RANKED:
            return [curve_of[model].value(_RANKED[measure.name])]
        cells = cell_rows(summary)
        value = measure(*cells[:2], pos_label=pos_label, sample_weight=cells.amounts)
        ends = () if is_weighted else proportion_ends(measure.name, value, cells, pos_label, level)
        return value, *ends

    return [Row(model, m.name, *map(float, numbers(model, m))) for model, m in pairs]


def _measures_by_model(
    frame: Any,
    label: str,
    scores: Sequence[str],
    predictions: Sequence[str],
    asked: list[Measure] | None,
) -> dict[str, list[Measure]]:
    if not (scores or predictions):
        raise InputError("name at least one column of scores or predictions")
    wanted: dict[str, list[Measure]] = {model: [] for model in (*scores, *predictions)}
    if asked is None:
        for model in dict.fromkeys(scores):
            wanted[model] += map(as_measure, ("roc_auc", "average_precision"))
        for model in dict.fromkeys(predictions):
            names = ("accuracy", "balanced_accuracy", "f1_macro", "mcc")
            is_regression = frame[label].dtype.kind == frame[model].dtype.kind == "f"
            wanted[model] += map(as_measure, _OF_LOSSES if is_regression else names)
    for measure in asked or ():
        if measure.name not in (known := [*_RANKED, *_OF_LOSSES, *_OF_LABELS]):
            raise InputError(
                f"{measure.name} is not measured on Dask; these are: {listing(known, len(known))}"
            )
        kind, models = (
            ("scores", scores) if measure.name in _RANKED else ("predictions", predictions)
        )
        if not models:
            raise InputError(f"{measure.name} needs a column of {kind}")
        for model in dict.fromkeys(models):
            wanted[model].append(measure)
    if idle := [model for model, measures in wanted.items() if not measures]:
        raise InputError(f"none of the metrics applies to {listing(idle)}")
    return wanted


def _read(path: Any) -> Any:
    try:
        frame = dd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None
    if frame.columns.empty:
        raise InputError(f"no Parquet file matches {path}")
    return frame


def _as_label(pos_label: Any, dtype: Any) -> Any:
    kind = getattr(dtype, "categories", dtype)
    kind = getattr(kind, "dtype", kind).kind
    if not isinstance(pos_label, str) or kind not in "biuf":
        return pos_label
    if pos_label.lower() in ("true", "false"):
        return pos_label.lower() == "true"
    return int(whole[1]) if (whole := re.fullmatch(r"([+-]?\d+)(\.0*)?", pos_label)) else pos_label


def _title(column: str | None) -> str:
    return f"column {column!r}"


@contextmanager
def _naming(**columns: str | None) -> Iterator[None]:
    """Let errors speak of the table's columns, not of arguments that the caller never passed."""
    try:
        yield
    except (InputError, InputTypeError) as error:
        message = re.sub(f"^({'|'.join(columns)})", lambda m: _title(columns[m[0]]), str(error))
        raise type(error)(message) from None


@contextmanager
def _computing_on(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
    elif scheduler == "local":
        with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
            yield
    else:
        from dask.distributed import Client

        try:
            client = Client(scheduler)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
        with client:
            yield
