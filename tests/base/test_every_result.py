"""Every result shows as a table, gives a flat dict, and survives a pickle."""

import inspect
import json
import pickle
from dataclasses import replace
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


def test_a_kept_comparison_says_whether_it_can_be_trusted():
    sound = wm.compare("mean", None, [1.0, 2, 4] * 20, [1.1, 1.8, 4] * 20)
    doubtful = replace(sound, warning="a few rows decide")
    assert doubtful.to_frame()["warning"].to_list() == ["a few rows decide"]


@pytest.mark.parametrize(
    ("margin", "expected"),
    [
        (None, {}),
        (0.01, {"no_worse": True, "equivalent": False}),
        (0.5, {"no_worse": True, "equivalent": True}),
    ],
)
def test_the_dict_of_a_comparison_answers_its_margin(margin, expected):
    flat = wm.compare(
        "accuracy", [1] * 100, [1] * 100, [1] * 80 + [0] * 20, margin=margin
    ).to_dict()
    assert {name: flat[name] for name in ("no_worse", "equivalent") if name in flat} == expected


def test_a_notebook_shows_the_critical_difference_of_table_2_5():
    ranks = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    assert "1.657" in wm.nemenyi_test(ranks, higher_is_better=False)._repr_html_()
