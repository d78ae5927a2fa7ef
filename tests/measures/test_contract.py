"""Every measure gives one value by every road, with weights or without, and where undefined.

The roads that stand for a measure's function give that function's value. Those that report give
NaN where the measure is undefined, even if scikit-learn's function has a number for it.
"""

import inspect
import pickle
import sys
import types
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import dask
import dask.array as da
import numpy as np
import pytest
from scipy.special import softmax

import watermelon as wm
import watermelon.distributed as wmd
from watermelon.distributed import summaries
from watermelon.distributed.functions import over_dask
from watermelon.measures import declaring, regression
from watermelon.measures.declaring import BY_FUNCTION, FAMILIES, MEASURES, member
from watermelon.measures.registry import as_measure


def late(truth, predicted):
    return np.maximum(truth - predicted, 0)


def worst_miss(truth, predicted, sample_weight=None):
    return np.abs(truth - predicted)[
        slice(None) if sample_weight is None else sample_weight > 0
    ].max()


METRICS = {
    **MEASURES,
    **{member(family).name: member(family) for family in FAMILIES.values()},
    "weighted kappa": as_measure(partial(wm.cohen_kappa_score, weights="quadratic")),
    "partial AUC": as_measure(partial(wm.roc_auc_score, max_fpr=0.3)),
    "f2": as_measure(partial(wm.fbeta_score, beta=2)),
    "late": wm.Measure.mean_of(late),
    "worst miss": wm.Measure(worst_miss, takes="values", higher_is_better=False),
}
N_ROWS = 240
CUTS = [0, 1, 30, 31, 150, N_ROWS]  # the first part has one class


def data_for(measure, case):
    """The truth and an output, or None if the measure does not take this case."""
    r, n_classes = np.random.default_rng(5), 4 if case == "classes" else 2
    y = r.integers(n_classes, size=N_ROWS) * (case != "undefined")
    if measure.takes == "values":
        truth = 3.0 + (case != "undefined") * r.normal(size=N_ROWS) * 0.5
        output = truth * np.exp(r.normal(size=N_ROWS) / 3)
        return None if case == "classes" else (None if measure.name == "mean" else truth, output)
    table = softmax(np.eye(n_classes)[y] + r.normal(size=(N_ROWS, n_classes)).round(1), axis=1)
    if measure.takes == "labels":
        output = table.argmax(1) * (case != "undefined")
    else:
        output = table if case == "classes" else table[:, 1].round(2)
    if measure.name in ("dcg", "ndcg"):  # of a query in each row
        y, output = r.integers(3, size=table.shape) * (case != "undefined"), table
    try:
        value_of(measure, y, output)
    except wm.InputError:
        assert case == "classes"
        return None
    return y, output


def value_of(measure, y, output, w=None):
    return measure(y, output, sample_weight=w)


def on_axis(measure, y, output, w):
    if output.ndim > 1 or type(measure) is wm.Measure:  # which take no axis=
        return value_of(measure, y, output, w)
    return measure(y, np.stack([output[::-1], output]), sample_weight=w, axis=1)[1]


def in_a_group(measure, y, output, w):
    """Among the rows of two other groups."""
    order = np.random.default_rng(0).permutation(3 * N_ROWS)
    rows, groups = np.tile(np.arange(N_ROWS), 3), np.repeat([7, 2, 9], N_ROWS)
    theirs = np.where(groups == 7, rows, rows[::-1] // 2)[order]
    y, w = (None if column is None else column[rows[order]] for column in (y, w))
    result = wm.by_group(measure, y, output[theirs], groups[order], sample_weight=w)
    assert result.groups.tolist() == [2, 7, 9]
    return result.values[1]


def streamed(measure, y, output, w):
    """In two processes' accumulators, from buffers that are then overwritten."""
    totals = [wm.Accumulator({"it": measure}) for _ in range(2)]
    for i, rows in enumerate(map(slice, CUTS, CUTS[1:])):
        batch = [None if column is None else column[rows].copy() for column in (y, output, w)]
        totals[i % 2].update(*batch)
        for column in batch:
            if column is not None:
                column[:] = 1
    return (totals[0] + pickle.loads(pickle.dumps(totals[1]))).compute()["it"]


def on_dask(measure, y, output, w):
    sizes = tuple(np.diff(CUTS))
    y, output, w = (
        c if c is None else da.from_array(c, (sizes, *c.shape[1:])) for c in (y, output, w)
    )
    with dask.config.set(scheduler="sync"):
        return wmd.compute({"it": measure}, y, output, sample_weight=w)["it"]


def shuffled_on_dask(measure, y, output, w):
    with patch.object(summaries, "_MOST_BYTES_KEPT", 0):
        return on_dask(measure, y, output, w)


def with_interval(measure, y, output, weights):
    interval = wm.confidence_interval(measure, y, output, sample_weight=weights, n_resamples=2)
    assert interval.n_resamples or not (
        interval.low > interval.estimate or interval.high < interval.estimate
    )
    return interval.estimate


def evaluated(level, measure, y, output, w):
    """As one of two segments, with its intervals or without."""
    data = {
        "g": np.repeat(["a", "b"], N_ROWS),
        "w": np.tile(np.ones(N_ROWS) if w is None else w, 2),
    }
    options = {"by": "g", "weight": None if w is None else "w", "confidence_level": level}
    columns = {str(i): np.tile(own, 2) for i, own in enumerate(output.reshape(N_ROWS, -1).T)}
    if y is None:
        options["values"] = "0"
    else:
        data["y"], options["label"], options["metrics"] = np.tile(y, 2), "y", measure
        if output.ndim > 1:
            options["probabilities"] = list(columns)
        elif measure.takes in ("labels", "values"):
            options["predictions"] = "0"
        else:
            options["scores"] = "0"
        if measure.name == "cost_sensitive_error":  # a report has prices for two classes only
            if y.max() > 1:
                return value_of(measure, y, output, w)
            options["costs"] = 1, 1
    frame = wm.evaluate(data | columns, n_resamples=2, **options).to_frame()
    return frame.estimate.iloc[-1]


def in_a_report(*case):
    return evaluated(None, *case)


def in_a_report_with_intervals(*case):
    return evaluated(0.95, *case)


AS_THE_FUNCTION = [on_axis, with_interval, streamed, on_dask, shuffled_on_dask]
REPORTS = [in_a_group, in_a_report, in_a_report_with_intervals]
NEED_WITHIN = [with_interval, in_a_report, in_a_report_with_intervals]  # for a mean over groups


@pytest.mark.filterwarnings("ignore::watermelon.UndefinedMeasureWarning")
@pytest.mark.parametrize(
    ("name", "road"),
    [
        (name, road)
        for name, measure in METRICS.items()
        for road in AS_THE_FUNCTION + REPORTS
        if road is not shuffled_on_dask or measure.takes == "scores"
        if not (measure.definition.weighs_groups and road in NEED_WITHIN)
        if not ("dcg" in name and road in REPORTS[1:])  # a report's NDCG needs within= too
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_one_value(name, road):
    measure, weights = METRICS[name], np.random.default_rng(1).integers(4, size=N_ROWS) / 3
    for case in ("usual", "classes", "undefined"):
        if (data := data_for(measure, case)) is None:
            continue
        for w in [None, weights]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                expected = value_of(measure, *data, w)
            if road in REPORTS and any("is undefined, " in str(c.message) for c in caught):
                expected = np.nan
            assert road(measure, *data, w) == pytest.approx(
                expected, rel=1e-12, abs=1e-14, nan_ok=True
            ), (case, w is None)


def test_the_measure_in_the_manual_needs_only_its_definition(monkeypatch):
    page = (Path(__file__).parents[2] / "docs/own-measures.md").read_text(encoding="utf-8")
    module = types.ModuleType("a_new_family")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    vars(module).update(vars(regression) | {"__name__": module.__name__})
    with patch.dict(MEASURES), patch.dict(BY_FUNCTION):
        exec(page.partition("```py\n")[2].partition("```")[0], vars(module))
        measure = as_measure("smape")
        y, output = data_for(measure, "usual")
        w = np.linspace(1, 2, N_ROWS)
        expected = np.average(2 * abs(y - output) / (abs(y) + abs(output)), weights=w)
        values = [road(measure, y, output, w) for road in AS_THE_FUNCTION + REPORTS]
        values.append((function := module.symmetric_percentage_error)(y, output, sample_weight=w))
        *columns, weights = map(da.from_array, (y, output, w))
        values.append(over_dask(function)(*columns, sample_weight=weights))
    np.testing.assert_allclose(values, expected, rtol=1e-12)


def test_every_option_has_a_type_for_calls_that_give_arrays():
    signatures = [inspect.signature(getattr(wm, name)).parameters for name in BY_FUNCTION]
    options = {name for own in signatures if "axis" in own for name in list(own)[2:]}
    assert options == {*declaring._Options.__annotations__, "axis", "average", "multioutput"}


def test_a_function_takes_its_rows_by_name_and_refuses_what_it_does_not_know():
    assert wm.fbeta_score(y_pred=[1, 1], y_true=[0, 1], beta=0, sample_weight=[3, 1]) == 0.25
    with pytest.raises(TypeError, match="averge"):
        wm.f1_score([0, 1], [0, 1], averge="macro")
    with pytest.raises(TypeError, match="beta"):
        wm.fbeta_score([0, 1], [0, 1])
    with pytest.raises(TypeError, match="sample_weight"):
        wm.max_error([0, 1], [0, 1], sample_weight=[1, 1])
    with pytest.raises(TypeError, match="positional"):
        wm.accuracy_score([0, 1], [0, 1], False)


@pytest.mark.filterwarnings("ignore::watermelon.UndefinedMeasureWarning")
@pytest.mark.parametrize("name", BY_FUNCTION)
def test_a_function_gives_its_measure_even_by_a_shortcut(name):
    measure = as_measure(function := getattr(wm, name))
    for case in ("usual", "undefined"):
        y, output = data_for(measure, case)
        value = function(y, output, **measure.options)
        assert type(value) is float
        np.testing.assert_equal(value, measure(y, output))
