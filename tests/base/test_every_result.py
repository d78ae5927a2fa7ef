"""Every result shows as a table, gives a flat dict, and survives a pickle."""

import inspect
import json
import pickle
from functools import cache

import pytest

import watermelon as wm
from every_call import CALLS, CODES, FEW, A, B, NearestMean, P, X, Y
from watermelon._base.results import Result

NO_RESULTS = (
    *(Exception, wm.Accumulator, wm.Measure),
    *(wm.HoldOut, wm.CrossValidation, wm.Bootstrap, wm.LeaveOneOut),
    *(wm.HypothesisSpace, wm.Hypothesis, wm.Condition, wm.ConceptClassifier),
)
EXPORTED = [
    kind
    for kind in (getattr(wm, name) for name in wm.__all__)
    if inspect.isclass(kind) and not issubclass(kind, NO_RESULTS)
]


@cache
def results():
    """One of each type: what the public functions return, and the results inside those."""
    versions = wm.version_space(CODES[:, :1], Y)
    table = {"y": Y, "a": A, "b": B}
    report = wm.evaluate(table, label="y", scores=["a", "b"], costs=(5, 1), rng=0)
    benchmark = wm.benchmark({"a": NearestMean(), "b": NearestMean(1)}, {"d": (X, Y)}, cv=2, rng=0)
    found = [
        *(call.function(*call.args, **call.options) for call in CALLS),
        *(versions, versions.steps, versions.steps[0]),
        *(report.compare("a", "b"), report.leader, report.threshold("a"), benchmark.select()),
        wm.threshold_sweep(Y, A).best_fbeta(),
        wm.confusion_matrix(Y, P),
        wm.bias_variance(
            NearestMean(), X, Y, parameter="column", values=[0, 1], n_repeats=3, rng=0
        ),
        wm.assess(NearestMean(), X, Y, metric=["accuracy", "f1"], cv=2, rng=0),
        wm.confidence_interval(["roc_auc"], Y, {"a": A, "b": B}, **FEW),
        wm.Failure("a", "d", 0, "ValueError: no", ""),
    ]
    return {type(each): each for each in found if type(each).__module__.startswith("watermelon")}


def test_every_result_type_that_is_returned_is_exported():
    assert {kind for kind in results() if not issubclass(kind, NO_RESULTS)} == set(EXPORTED)


@pytest.mark.parametrize("kind", EXPORTED, ids=lambda kind: kind.__name__)
def test_a_result_is_a_table_a_dict_and_a_pickle(kind):
    assert issubclass(kind, Result)
    result = results()[kind]
    assert len(result.to_frame()) > 0
    assert "table" in result._repr_html_()
    flat = result.to_dict()
    assert flat
    assert {type(name) for name in flat} == {str}
    assert {type(value) for value in flat.values()} <= {bool, int, float, str}
    copy = pickle.loads(pickle.dumps(result))
    assert (type(copy), repr(copy)) == (kind, repr(result))
    assert json.dumps(copy.to_dict()) == json.dumps(flat)  # in which NaN equals NaN
