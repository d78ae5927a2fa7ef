import json
from functools import partial

import numpy as np
import pytest
import sklearn.metrics as sk
from sklearn.dummy import DummyClassifier, DummyRegressor
from statsmodels.stats.multitest import multipletests

import watermelon as wm
from evaluation_data import found, predictions
from watermelon import compare, evaluate
from watermelon.report.text.wording import Notation

DATA = predictions()
quick = partial(evaluate, n_resamples=200, rng=0)


def test_comparisons_are_paired_and_corrected():
    result = quick(DATA, label="y", scores=["good", "twin", "fair"], by="region")
    pairs = [("good", "twin"), ("good", "fair"), ("twin", "fair")]
    for segments, share in ([None], 1), (["NA", "north", "华东"], 0.25):
        cases = [(DATA[DATA.region == s] if s else DATA, s, *p) for s in segments for p in pairs]
        plain = [compare("roc_auc", rows.y, rows[a], rows[b]) for rows, _, a, b in cases]
        ours = [result.compare(a, b, segment=segment) for _, segment, a, b in cases]
        holm = multipletests([test.pvalue for test in plain], method="holm")[1]
        assert [d.pvalue for d in ours] == pytest.approx(
            np.fmin(np.maximum(holm, result.compare("good", "twin").pvalue), holm / share), abs=0
        )
        for name in ("estimate", "low", "high"):
            assert [getattr(d, name) for d in ours] == [getattr(test, name) for test in plain]
    forward, back = result.compare("good", "fair"), result.compare("fair", "good")
    assert (back.estimate, back.low, back.pvalue) == (
        -forward.estimate,
        -forward.high,
        forward.pvalue,
    )
    assert "roc_auc is lower for fair than for good" in back.conclusion
    assert "corrected for 3 tests" in back.conclusion
    assert result.compare("good", "fair", wm.average_precision_score).metric == "average_precision"


def test_a_plain_winner_survives_more_comparisons_than_resamples_resolve():
    r = np.random.default_rng(0)
    truth = r.normal(size=500)
    models = {f"m{i}": truth + r.normal(0, 1 if i else 0.2, 500) for i in range(16)}
    result = evaluate(
        {"y": truth, **models}, label="y", predictions=[*models], metrics="mae", rng=0
    )
    assert result.verdict.startswith("m0 is the best model.")
    assert not result.compare("m1", "m2").significant


@pytest.mark.parametrize(
    ("options", "start", "also"),
    [
        (
            {"scores": ["fair", "good"]},
            "good is the best model. Its AUC",
            "higher than that of fair",
        ),
        ({"scores": ["good", "twin", "fair"]}, "No clear winner between", "over fair is more than"),
        ({"scores": "fair"}, "The AUC of fair is 0.", "95% interval"),
        ({"scores": ["fair", "good"], "metrics": "brier"}, "good is the best", "is lower than"),
        ({"scores": ["fair", "good"], "confidence_level": None}, "good has the", "not compared"),
        ({"scores": "good", "predictions": "flag"}, "The AUC of good", "The accuracy of flag"),
        (
            {"scores": ["fair", "good"], "metrics": lambda y, s: np.mean((y - s) ** 2)},
            "fair has the highest",
            "more than chance",
        ),
    ],
)
def test_verdict(options, start, also):
    verdict = quick(DATA, label="y", **options).verdict
    assert verdict.startswith(start)
    assert also in verdict


def test_verdict_gives_the_interval_of_a_close_difference():
    result = quick(DATA, label="y", scores=["good", "twin"])
    best = max(("good", "twin"), key=lambda model: wm.roc_auc_score(DATA.y, DATA[model]))
    gap = result.compare(best, "twin" if best == "good" else "good")
    assert (
        f"is {gap.estimate:.4f}, with the interval {gap.low:.4f} to {gap.high:.4f}"
        in result.verdict
    )


def test_verdict_names_a_segment_where_the_leader_loses():
    data = predictions(3000)
    swapped = data.region == "华东"
    data["a"], data["b"] = np.where(swapped, [data.fair, data.good], [data.good, data.fair])
    verdict = quick(data, label="y", scores=["a", "b"], by="region", metrics="roc_auc").verdict
    assert verdict.startswith("a is the best model.")
    rows = data[swapped]
    gap = wm.roc_auc_score(rows.y, rows.b) - wm.roc_auc_score(rows.y, rows.a)
    assert f"In the segment 华东, b is better than a. The gap there is {gap:.4f} in AUC." in verdict
    assert verdict.endswith(", a is better than b.")


def test_verdict_names_a_segment_where_a_challenger_is_random():
    r, n = np.random.default_rng(0), 20_000
    y, segment = r.random(n) < 0.3, np.where(np.arange(n) < 200, "new", np.arange(n) % 5)
    a = 1.5 * y + r.normal(size=n)
    b = np.where(segment == "new", r.normal(size=n), a + 0.001 * r.normal(size=n))
    result = quick({"y": y, "a": a, "b": b, "s": segment}, label="y", scores=[*"ab"], by="s")
    assert "In the segment new, a is better than b." in result.verdict


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "accuracy", "f1", "brier"])
def test_the_uncorrected_pvalue_is_that_of_compare(metric):
    result = quick(DATA, label="y", scores=["good", "twin", "fair"], threshold=0.5, metrics=metric)
    outputs = DATA[["good", "twin", "fair"]]
    if metric in ("accuracy", "f1"):
        outputs = (outputs >= 0.5).astype(int)
    for row in result.comparisons().itertuples():
        alone = compare(metric, DATA.y, outputs[row.a], outputs[row.b], n_resamples=200, rng=0)
        assert (row.uncorrected_pvalue, row.low, row.high) == (alone.pvalue, alone.low, alone.high)


@pytest.mark.parametrize(
    ("options", "best", "contenders"),
    [
        ({"scores": ["fair", "good"]}, "good", {"good"}),
        ({"scores": ["fair", "good", "twin"]}, None, {"good", "twin"}),
        ({"scores": "good"}, None, {"good"}),
        ({"scores": ["fair", "good"], "confidence_level": None}, None, {"fair", "good"}),
        ({"scores": ["fair", "good"], "predictions": "flag"}, None, {"good", "flag"}),
        ({"scores": ["fair", "good"], "metrics": lambda y, s: s[y].mean()}, None, {"fair", "good"}),
    ],
)
def test_the_best_and_the_contenders(options, best, contenders):
    result = quick(DATA, label="y", **options)
    assert (result.best, set(result.contenders)) == (best, contenders)
    summary = json.loads(result.to_json())
    assert (summary["best"], summary["contenders"]) == (best, result.contenders)
    assert ("is the best model." in result.verdict) == (best is not None)


@pytest.mark.parametrize(("metric", "wider"), [("roc_auc", "low"), ("brier", "high")])
def test_the_leader_of_many_gets_a_wider_interval_on_the_worse_side(metric, wider):
    r = np.random.default_rng(0)
    models = {f"m{i}": 0.2 * DATA.y + 0.8 * r.random(len(DATA)) for i in range(10)}
    result = quick({"y": DATA.y, **models}, label="y", scores=[*models], metrics=metric)
    leader = result.leader
    row = found(result)[leader.model, None, metric]
    assert leader.model == result.contenders[0]
    assert [name for name in ("low", "high") if getattr(leader, name) != getattr(row, name)] == [
        wider
    ]
    assert 1.1 < (leader.high - leader.low) / (row.high - row.low) < 1.2
    assert f"{leader.low:.4f} to {leader.high:.4f}, allowing for the choice" in result.verdict


@pytest.mark.parametrize("metric", ["roc_auc", "brier"])
def test_the_gate_agrees_with_the_interval(metric):
    gated = partial(quick, DATA, label="y", scores=["good", "twin", "fair"], metrics=metric)
    gap = gated().compare("fair", "good")
    worst = max(-gap.low, gap.high)
    passed, failed = (gated(baseline="good", margin=worst * f) for f in (1.001, 0.999))
    assert (passed.passed, failed.passed, gated(baseline="good").passed) == (True, False, None)
    assert passed.verdict.startswith("Passed: twin and fair are no worse than good by more than")
    assert "also equivalent to good" in passed.verdict
    assert failed.verdict.startswith("Not passed: fair may be worse than good by more than")
    assert set(failed.comparisons().b) == {"good"}
    assert "fair - good" in repr(failed)
    assert gated(baseline="good", margin=0.01, scores=["good", "fair"]).verdict.startswith(
        "Not passed: fair is worse than good by more than 0.01"
    )
    superior = gated(baseline="fair", margin=0).verdict
    assert superior.startswith("Passed: good and twin are better than fair")
    assert "equivalent" not in superior


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margin": 0.1}, "name that by baseline="),
        ({"baseline": "old"}, "names no model"),
        ({"baseline": "good", "margin": -1}, "margin must"),
        ({"baseline": "good", "margin": 2}, "0.02 for 2 points"),
        (
            {"baseline": "y", "margin": 1, "values": ["y", "flag"], "higher_is_better": True}
            | {"label": None, "scores": None},
            "any model would pass",
        ),
        ({"baseline": "good", "scores": "good"}, "another model"),
        ({"baseline": "good", "confidence_level": None}, "needs intervals"),
        ({"baseline": "good", "predictions": "flag"}, "does not apply to 'flag'"),
        ({"baseline": "good", "margin": 0.1, "metrics": lambda y, s: s.mean()}, "better or worse"),
    ],
)
def test_a_gate_that_cannot_be_decided_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        quick(DATA, **{"label": "y", "scores": ["good", "fair"]} | options)


@pytest.mark.parametrize(
    "options", [{"scores": ["good", "same"]}, {"values": ["flag", "same flag"], "label": None}]
)
def test_an_unchanged_model_passes_the_gate(options):
    data = DATA.assign(same=DATA.good, **{"same flag": DATA.flag})
    baseline = next(iter(options.values()))[0]
    options |= {"higher_is_better": True} if "values" in options else {}
    assert evaluate(data, **{"label": "y"} | options, baseline=baseline, margin=0.02).passed


def test_a_close_call_says_what_the_rows_could_show():
    result = quick(DATA, label="y", scores=["good", "twin"])
    gap = compare("roc_auc", DATA.y, DATA.good, DATA.twin)
    assert result.verdict.endswith(
        f"These 600 rows would show a true difference of {gap.detectable_difference():.2g} four "
        f"times in five; one of {abs(gap.estimate):.2g} would take about "
        f"{float(f'{gap.rows_needed(gap.estimate):.2g}'):,.0f} rows."
    )


def test_no_winner_rests_on_a_few_clusters():
    data = DATA.assign(customer=np.maximum(DATA.index - 400, 0))
    result = quick(data, label="y", scores=["good", "twin"], cluster="customer")
    assert result.compare("good", "twin").warning
    assert (result.best, len(result.contenders)) == (None, 2)
    assert "but a few clusters carry" in result.verdict
    assert "may be too narrow" in repr(result)
    assert "? makes no claim, as a few clusters" in repr(result)


def test_a_small_segment_that_misses_a_long_tail_makes_no_claim():
    r, segment = np.random.default_rng(0), np.arange(2000) // 25
    gaps = np.where(segment == 0, r.normal(-0.7, 0.5, 2000), r.lognormal(size=2000) - np.exp(0.5))
    data = {"a": gaps, "b": np.zeros(2000), "s": np.minimum(segment, 1)}
    gap = evaluate(data, values=[*"ab"], higher_is_better=False, by="s").compare(*"ab", segment=0)
    assert gap.uncorrected_pvalue == compare("mean", None, gaps[:25], np.zeros(25)).pvalue < 1e-4
    assert not gap.significant


@pytest.mark.parametrize(
    ("options", "strategy", "oracle"),
    [
        ({"label": "y", "predictions": "flag"}, "most_frequent", sk.accuracy_score),
        ({"label": "animal", "predictions": "sharp"}, "most_frequent", sk.accuracy_score),
        ({"label": "y", "scores": "good", "metrics": "brier"}, "prior", sk.brier_score_loss),
        ({"label": "price", "predictions": "far"}, "mean", sk.root_mean_squared_error),
    ],
)
def test_the_trivial_model_is_scikit_learns_dummy(options, strategy, oracle):
    y, kind = DATA[options["label"]], DummyRegressor if strategy == "mean" else DummyClassifier
    dummy = kind(strategy=strategy).fit(DATA, y, sample_weight=DATA.w)
    output = dummy.predict_proba(DATA)[:, 1] if strategy == "prior" else dummy.predict(DATA)
    result = evaluate(DATA, weight="w", confidence_level=None, **options)
    values = json.loads(result.to_json())["trivial"]["values"]
    assert next(iter(values.values())) == pytest.approx(oracle(y, output, sample_weight=DATA.w))


def test_a_note_names_the_models_that_do_not_beat_a_trivial_one():
    """Eight more right answers lie within a model's own interval, but pairing shows them."""
    y = np.arange(2000) < 100
    data = {"y": y, "some": np.arange(2000) < 8, "few": np.arange(2000) < 2, "all": y | ~y}
    result = evaluate(data, label="y", predictions=["some", "few", "all"], metrics="accuracy")
    assert json.loads(result.to_json())["notes"] == [
        f"{claim} a trivial model that always gives the class False, with the accuracy 0.9500."
        for claim in ("few is not clearly better than", "all is worse than")
    ]


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ([7.22e-4, 0.0022], ["0.000722", "0.002200"]),
        ([0.87571, -0.1], ["0.8757", "-0.1000"]),
        ([12345.6, 120.0], ["12,346", "120"]),
        ([3e-9, 0.5], ["3.00e-09", "5.00e-01"]),
        ([0.0, np.nan, np.inf], ["0.0000", "-", "inf"]),
    ],
)
def test_a_column_has_one_notation(column, written):
    assert list(map(Notation.of([x] for x in column).number, column)) == written
