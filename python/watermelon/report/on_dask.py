"""An `Evaluation` of Parquet files that are too large for one machine, measured on Dask.

The partitions' profiles are added and interpreted as a table's in memory is. Each partition then
becomes a `Sample` of its own.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from watermelon._base.errors import InputError, silenced
from watermelon._base.options import number_between
from watermelon._base.text import listing
from watermelon.inference.pvalues import as_level
from watermelon.io.header import header_names, place_of
from watermelon.io.subtotals import END_ROWS
from watermelon.io.table import read_table
from watermelon.io.totals import Whole, shortlist
from watermelon.measures.measure import Measure
from watermelon.report.analysis.claims import uncorrected
from watermelon.report.analysis.estimates import Key
from watermelon.report.analysis.findings import Findings, scales_of
from watermelon.report.analysis.uncertainty import pairs
from watermelon.report.inputs.classes import CellError
from watermelon.report.inputs.metrics import as_measures, chosen_measures
from watermelon.report.inputs.pooling import (
    free_columns,
    needs_rows,
    refuse_mixed,
    refuse_pooled,
    telling_columns,
)
from watermelon.report.inputs.profile import Profile, profile
from watermelon.report.inputs.reading import Reading, interpret
from watermelon.report.inputs.request import Request, as_threshold, column_names
from watermelon.report.inputs.sample import sample_of
from watermelon.report.inputs.totals import (
    MOST_ROWS_WITH_MARKS,
    amounts_of,
    check_totals,
    may_hold_totals,
)
from watermelon.report.result import Evaluation


def evaluate_on_dask(
    data: Any,
    scheduler: str | None,
    *,
    label: str | None,
    scores: Sequence[str] = (),
    predictions: Sequence[str] = (),
    task: str | None = None,
    threshold: float | Mapping[str, float] | None = None,
    metrics: Sequence[str] | None = None,
    margin: float | None = None,
    confidence_level: float | None = 0.95,
    **plain: Any,
) -> Evaluation:
    """The measures of all the rows, with their intervals and comparisons.

    `data` is a Dask data frame, or a path or pattern of Parquet files. `scheduler` is an address,
    "local" for threads, or None for the current one. `plain` has the options that need no check,
    such as `weight`.
    """
    if label is None:
        raise InputError(remedy="name the true classes or values by {label}")
    asked = as_measures(metrics)
    request = Request(
        label,
        column_names(scores),
        column_names(predictions),
        threshold=as_threshold(threshold),
        margin=None if margin is None else number_between("margin", margin, 0),
        confidence_level=None if confidence_level is None else as_level(confidence_level),
        **plain,
    ).with_task(task, asked)
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError("a scheduler needs Dask: pip install '.[dask]' in a clone")
    from watermelon.distributed.evaluation import computing_on, read_parts

    with computing_on(scheduler):
        frame = read_parts(data) if isinstance(data, str) else data
        reading = _interpreted(frame, request)
        return Evaluation(_findings(frame, request, asked, reading))


def _interpreted(frame: Any, request: Request) -> Reading:
    from watermelon.distributed.passes.graphs import computed
    from watermelon.distributed.passes.partitions import Partitions

    answers = _columns(frame, request.answers)
    profiles = Partitions([answers]).each(partial(_profile_of_part, request))
    facts: Profile = computed("Reading", profiles, add=True)
    if not facts.n_rows:
        raise InputError("the table has no rows")
    fetch = cache(frame.compute)  # both checks may need all the rows of a short table
    _refuse_pooled(frame, fetch, request, facts.n_rows)
    has_totals = may_hold_totals(facts, request)
    remarks = _check_totals(frame, fetch, request, facts.n_rows) if has_totals else []
    try:
        return interpret(facts, request, remarks)
    except CellError as error:
        cell = listing(sorted(error.cells)[:1])
        raise InputError(f"column {error.argument!r}: {cell} {error.fault}", error.remedy) from None


def _refuse_pooled(frame: Any, fetch: Callable[[], Any], request: Request, n_rows: int) -> None:
    free = free_columns([name for name in frame.columns if isinstance(name, str)], request)
    if needs_rows(free, request, n_rows):
        refuse_pooled(read_table(fetch()), request)
    else:
        for column in telling_columns(free, request):
            refuse_mixed(column, frame[column].value_counts().compute().to_dict())


def _check_totals(frame: Any, fetch: Callable[[], Any], request: Request, n_rows: int) -> list[str]:
    """Of a long table, only the rows that might be totals are fetched."""
    import pandas as pd

    from watermelon.distributed.passes.graphs import computed
    from watermelon.distributed.passes.partitions import Partitions

    if n_rows <= MOST_ROWS_WITH_MARKS:
        return check_totals(read_table(fetch(), numbers=request.answers), request)
    parts = Partitions([_columns(frame, request.answers)])
    whole = Whole(n_rows, computed("Adding", parts.each(partial(_sums_of_part, request)), add=True))
    if np.isnan(whole.sums).any():
        return []
    rows = computed("Checking", parts.each(partial(_shortlist_of_part, request, whole)))
    return check_totals(read_table(pd.concat(rows, ignore_index=True)), request, whole)


def _sums_of_part(request: Request, part: Any) -> Any:
    if not len(part):
        return 0.0
    amounts = amounts_of(read_table(part), request)
    return Whole.of(amounts).sums if amounts else np.nan


def _shortlist_of_part(request: Request, whole: Whole, part: Any) -> Any:
    if len(part) <= 2 * END_ROWS:
        return part
    ends = np.r_[:END_ROWS, len(part) - END_ROWS : len(part)]
    return part.iloc[np.union1d(shortlist(amounts_of(read_table(part), request), whole), ends)]


def _findings(frame: Any, request: Request, asked: list[Measure], reading: Reading) -> Findings:
    import pandas as pd

    from watermelon.distributed.intervals import compared, estimates
    from watermelon.distributed.passes.partitions import partitions

    measures = chosen_measures(request, reading, asked)
    wanted: dict[str, dict[str, Measure]] = {}  # the measures of each column of outputs
    names, outputs = dict[Key, str](), {}
    for place, model in enumerate(request.models):
        for metric, measure in measures.items():
            if model in request.judged_by(measure):
                kind = int(measure.takes in ("labels", "values"))  # its place in the Outputs
                names[model, metric] = name = f"output {place} {kind}"
                outputs[name], wanted.setdefault(name, {})[metric] = (model, kind), measure
    used = [*request.answers, *request.scores, *column_names(request.weight)]
    columns = (
        _columns(frame, used)
        .map_partitions(
            partial(_sample_of_part, request, asked, reading, outputs),
            meta=pd.DataFrame(columns=["truth", "weights", *outputs], dtype=float),
            enforce_metadata=False,
        )
        .clear_divisions()
    )
    weights = columns["weights"] if request.weight else None
    parts = partitions(columns["truth"], weights, **{name: columns[name] for name in outputs})
    findings = Findings(
        request=request,
        reading=[f"{reading.sentences[0]}, measured on Dask", *reading.sentences[1:]],
        scales=scales_of(measures),
        numbers={key: np.full((3, 1), np.nan) for key in names},
    )
    level = request.confidence_level
    tests = [
        (*ab, m) for m in measures if level for ab in pairs(findings, findings.models_with(m), m)
    ]
    with silenced():
        paired = [(names[a, metric], names[b, metric], metric) for a, b, metric in tests]
        found, spreads = estimates(parts, wanted, paired, only_estimates=not level)
    for (model, metric), name in names.items():
        if (own := found[name, metric]).known.is_defined:
            findings.numbers[model, metric][0] = own.known.estimate
            if level:
                findings.record((model, metric), own.interval(level))
    for (a, b, metric), spread in zip(tests, spreads, strict=True):
        first, second = (found[names[model, metric], metric] for model in (a, b))
        if level and first.known.size and second.known.size:
            test = compared(first, second, spread, level, (a, b))
            findings.uncorrected.append(uncorrected(test))
    return findings


def _columns(frame: Any, names: list[str]) -> Any:
    header = header_names(list(frame.columns))
    return frame[list(dict.fromkeys(frame.columns[place_of(header, name)] for name in names))]


def _profile_of_part(request: Request, part: Any) -> Profile:
    return profile(read_table(part), request)[0] if len(part) else Profile(0, Counter(), {})


def _sample_of_part(
    request: Request,
    asked: list[Measure],
    reading: Reading,
    outputs: dict[str, tuple[str, int]],
    part: Any,
    partition_info: dict[str, Any],
) -> Any:
    import pandas as pd

    if not len(part):
        return pd.DataFrame(columns=["truth", "weights", *outputs], dtype=float)
    try:
        sample = sample_of(read_table(part), request, asked, reading, {})
    except InputError as error:
        raise InputError(f"in partition {partition_info['number']}, {error}") from None
    columns = {name: sample.models[model][kind] for name, (model, kind) in outputs.items()}
    weights = True if sample.weights is None else sample.weights
    return pd.DataFrame({"truth": sample.truth, "weights": weights, **columns}, copy=False)
