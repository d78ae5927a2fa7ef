import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk
from statsmodels.stats.multitest import multipletests

import watermelon as wm
from evaluation_data import found, predictions
from watermelon import compare, confidence_interval, evaluate
from watermelon._base.errors import LimitError, UndefinedMeasureWarning
from watermelon.measures.catalogue import MEASURES

DATA = predictions()
quick = partial(evaluate, n_resamples=200, rng=0)
estimate = partial(evaluate, confidence_level=None)
TASKS = {
    "scores": (
        {"label": "y", "scores": ["good", "fair"]},
        {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score},
    ),
    "binary": (
        {"label": "y", "predictions": ["flag"]},
        {
            "accuracy": sk.accuracy_score,
            "precision": sk.precision_score,
            "recall": sk.recall_score,
            "f1": sk.f1_score,
        },
    ),
    "multiclass": (
        {"label": "animal", "predictions": ["sharp", "blunt"]},
        {
            "accuracy": sk.accuracy_score,
            "balanced_accuracy": sk.balanced_accuracy_score,
            "f1_macro": partial(sk.f1_score, average="macro"),
            "mcc": sk.matthews_corrcoef,
        },
    ),
    "regression": (
        {"label": "price", "predictions": ["near", "far"]},
        {
            "rmse": sk.root_mean_squared_error,
            "mse": sk.mean_squared_error,
            "mae": sk.mean_absolute_error,
            "r2": sk.r2_score,
        },
    ),
}


def rows_of(segment, by="region"):
    return DATA if segment is None else DATA[DATA[by].astype(str) == segment]


@pytest.mark.parametrize("by", ["region", "shop"])
@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("task", TASKS)
def test_estimates_are_scikit_learns(task, weight, by):
    options, oracles = TASKS[task]
    results = found(estimate(DATA, by=by, weight=weight, **options))
    assert len(results) == 4 * len(oracles) * len(options.get("scores") or options["predictions"])
    for (model, segment, metric), row in results.items():
        rows = rows_of(segment, by)
        expected = oracles[metric](
            rows[options["label"]], rows[model], sample_weight=weight and rows[weight]
        )
        assert row.estimate == pytest.approx(expected, rel=1e-11)
        assert (row.n_rows, row.small) == (len(rows), False)
        assert np.isnan([row.low, row.high]).all()


def test_every_measure_of_two_classes_works_in_segments():
    names = [
        name
        for name, measure in MEASURES.items()
        if measure.takes != "values" and "_ov" not in name and name != "cost_sensitive_error"
    ]
    result = estimate(
        DATA, label="y", scores="good", threshold=0.5, by="region", weight="w", metrics=names
    )
    results = found(result)
    assert len(results) == 4 * len(names)
    for (_, segment, name), row in results.items():
        rows, measure = rows_of(segment), MEASURES[name]
        output = rows.good >= 0.5 if measure.takes == "labels" else rows.good
        assert row.estimate == pytest.approx(measure(rows.y, output, sample_weight=rows.w))


def test_many_segments_and_classes_are_counted_in_blocks():
    r = np.random.default_rng(0)
    y, group = r.integers(45, size=150_000), r.integers(700, size=150_000)
    data = pd.DataFrame({"y": y, "p": (y + r.geometric(0.1, len(y)) - 1) % 45, "g": group})
    frame = estimate(data, label="y", predictions="p", by="g", metrics="accuracy").to_frame()
    np.testing.assert_allclose(frame.estimate[1:], (data.y == data.p).groupby(group).mean())
    data["s"] = r.normal(size=len(y))
    data["y"] %= 2
    frame = estimate(data, label="y", scores="s", by="g", metrics="roc_auc").to_frame()
    expected = [wm.roc_auc_score(rows.y, rows.s) for _, rows in data.groupby("g")]
    np.testing.assert_allclose(frame.estimate[1:], expected)


@pytest.mark.parametrize("design", [{}, {"weight": "w", "cluster": "customer"}])
@pytest.mark.parametrize(
    ("label", "kind", "model", "metric"),
    [
        ("y", "scores", "good", "roc_auc"),
        ("y", "scores", "good", "average_precision"),
        ("animal", "predictions", "sharp", "f1_macro"),
        ("price", "predictions", "far", "mae"),
    ],
)
def test_intervals_are_those_of_each_segment_alone(label, kind, model, metric, design):
    result = quick(DATA, label=label, by="region", metrics=metric, **{kind: model}, **design)
    for (_, segment, _), row in found(result).items():
        rows = rows_of(segment)
        options = {"sample_weight": rows.w, "cluster": rows.customer} if design else {}
        alone = confidence_interval(
            metric, rows[label], rows[model], n_resamples=200, rng=0, **options
        )
        assert (row.estimate, row.low, row.high) == pytest.approx(
            (alone.estimate, alone.low, alone.high)
        )


def test_comparisons_are_paired_and_corrected():
    result = quick(DATA, label="y", scores=["good", "twin", "fair"], by="region")
    pairs = [("good", "twin"), ("good", "fair"), ("twin", "fair")]
    for segments in ([None], ["NA", "north", "华东"]):
        cases = [(rows_of(s), s, *pair) for s in segments for pair in pairs]
        plain = [compare("roc_auc", rows.y, rows[a], rows[b]) for rows, _, a, b in cases]
        ours = [result.compare(a, b, segment=segment) for _, segment, a, b in cases]
        holm = multipletests([test.pvalue for test in plain], method="holm")[1]
        assert [d.pvalue for d in ours] == pytest.approx(holm, abs=0)
        for name in ("estimate", "low", "high"):
            assert [getattr(d, name) for d in ours] == [getattr(test, name) for test in plain]
    forward, back = result.compare("good", "fair"), result.compare("fair", "good")
    assert (back.estimate, back.low, back.pvalue) == (
        -forward.estimate,
        -forward.high,
        forward.pvalue,
    )
    assert "fair has a lower roc_auc than good" in back.conclusion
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


def test_equal_models_seldom_get_a_winner():
    wins = 0
    for seed in range(150):
        r = np.random.default_rng(seed)
        customer = np.arange(400) // 8
        y = (r.random(50) < 0.4)[customer]
        models = {m: y + r.normal(size=50)[customer] + 0.3 * r.normal(size=400) for m in "abc"}
        data = {"y": y, "id": customer, **models}
        result = evaluate(data, label="y", scores=[*models], cluster="id", metrics="roc_auc")
        wins += "more than chance" in result.verdict
    assert wins <= 14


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
    assert verdict.endswith("In the segment 华东, b is better than a.")


def test_reversed_scores_are_pointed_out():
    result = quick(DATA, label="outcome", pos_label="ok", scores="good")
    assert found(result)["good", None, "roc_auc"].estimate < 0.2
    assert "worse than chance" in repr(result)


def test_small_and_undefined_segments():
    data = DATA.assign(part=["one row", *["few"] * 20, *["rest"] * 579])
    data.loc[0, "y"] = 1
    with pytest.warns(UndefinedMeasureWarning, match="AUC is undefined in the segment one row"):
        result = quick(data, label="y", scores=["good", "fair"], by="part")
    results = found(result)
    assert np.isnan(results["good", "one row", "roc_auc"].estimate)
    flags = {segment: row.small for (_, segment, _), row in results.items()}
    assert flags == {None: False, "few": True, "one row": True, "rest": False}
    assert "few *" in repr(result)
    assert (
        json.loads(result.to_json(), parse_constant=pytest.fail)["results"][8]["estimate"] is None
    )
    with pytest.raises(ValueError, match="not compared there"):
        result.compare("good", "fair", segment="one row")


@pytest.mark.parametrize("design", [{"cluster": "shop"}, {"weight": "uneven"}])
def test_few_clusters_or_uneven_weights_make_data_small(design):
    data = DATA.assign(uneven=np.where(DATA.index < 15, 1000, 1))
    assert estimate(data, label="y", scores="good", by="region", **design).to_frame().small.all()


@pytest.mark.parametrize("task", TASKS)
def test_a_segment_without_weight_is_undefined(task):
    data = DATA.assign(w=DATA.w * (DATA.region != "NA"))
    with pytest.warns(UndefinedMeasureWarning, match="no row has weight"):
        frame = quick(data, by="region", weight="w", **TASKS[task][0]).to_frame()
    assert (frame.estimate.isna() == (frame.segment == "NA")).all()
    assert (frame.low.isna() == (frame.segment == "NA")).all()


def test_undefined_is_not_zero():
    with pytest.warns(UndefinedMeasureWarning, match="no row is predicted positive"):
        result = quick(DATA.assign(flag=0), label="y", predictions="flag", by="region")
    assert result.to_frame().query("metric == 'precision'").estimate.isna().all()
    with pytest.warns(UndefinedMeasureWarning, match="do not vary"):
        result = quick(
            DATA.assign(price=2.5), label="price", predictions="far", metrics="r2", by="shop"
        )
    assert result.to_frame().estimate.isna().all()
    assert result.verdict.startswith("Nothing can be concluded")


def test_r2_of_segments_on_scales_far_apart():
    scale = DATA.region.map({"north": 1e9, "NA": 1e-6, "华东": 1.0})
    data = DATA.assign(price=DATA.price * scale, far=DATA.far * scale)
    result = estimate(data, label="price", predictions="far", metrics="r2", by="region")
    expected = [sk.r2_score(rows.price, rows.far) for _, rows in DATA.groupby("region")]
    assert [
        found(result)["far", name, "r2"].estimate for name in sorted({*DATA.region})
    ] == pytest.approx(expected)


def test_segments_cross_keep_gaps_and_sort_as_numbers():
    data = DATA.assign(region=DATA.region.where(DATA.region != "north"))
    frame = estimate(
        data, label="y", scores="good", by=["region", "shop"], metrics="roc_auc"
    ).to_frame()
    names = [f"{region} / {shop}" for region in ("(empty)", "NA", "华东") for shop in (-3, 2, 10)]
    assert frame.segment[1:].tolist() == names
    assert frame.n_rows[1:].sum() == len(data)
    rows = DATA.query("region == 'north' and shop == -3")
    assert frame.estimate[1] == pytest.approx(sk.roc_auc_score(rows.y, rows.good))


def test_crossed_segments_keep_their_names_apart():
    data = DATA.assign(g=np.where(DATA.index % 2, "a / b", "a"))
    data["h"] = np.where(DATA.index % 2, "c", "b / c")
    segments = estimate(data, label="y", scores="good", by=["g", "h"]).to_frame().segment
    assert set(segments.dropna()) == {"'a / b' / c", "a / 'b / c'"}


@pytest.mark.parametrize("task", ["scores", "regression"])
def test_segments_over_several_pieces(task, monkeypatch):
    options = {"by": "region", "weight": "w", "rng": 0, **TASKS[task][0]}
    expected = estimate(DATA, **options).to_json()
    for module in "inputs.segments", "files.coding":
        monkeypatch.setattr(f"watermelon.report.{module}._ROWS_PER_PIECE", 70)
    assert estimate(DATA, **options).to_json() == expected


CLASSES = np.arange(600) % 40
RARE = (DATA.index < 3).astype(int)


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        (2 * DATA.y - 1, DATA.flag),
        (DATA.y + 1, DATA.flag),
        (DATA.y + 5, DATA.flag),
        (1 - 2 * RARE, 1 - RARE),
        (CLASSES + 1, CLASSES),
        ([1, 2, 3], [0, 1, 2]),
        (DATA.animal, DATA.sharp.replace("猫", "cat")),
    ],
)
def test_classes_that_are_named_differently_are_refused(truth, predicted):
    data, message = {"y": truth, "p": predicted}, r"column 'p' has .*, but the labels are"
    with pytest.raises(ValueError, match=message):
        estimate(data, label="y", predictions="p")
    with pytest.warns(UserWarning, match=message):
        result = estimate(data, label="y", predictions="p", metrics="accuracy")
    assert result.to_frame().estimate[0] == np.mean(np.array(truth) == np.array(predicted))


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([1, 2, 3, 3], [1, 2, 4, 4]),
        ([*"aabbc"], [*"aabbd"]),
        ([*"aaab"], [*"aaa?"]),
        ([1, 2, 3, 3, 5], [2, 3, 4, 3, 5]),
        (DATA.animal, DATA.sharp.where(DATA.index % 3 > 0, "unsure")),
        (DATA.animal, DATA.sharp.replace("猫", "dog")),
    ],
)
def test_a_class_may_be_only_predicted_or_never(truth, predicted):
    result = estimate({"y": truth, "p": predicted}, label="y", predictions="p")
    assert result.to_frame().estimate[0] == np.mean(np.array(truth) == np.array(predicted))


@pytest.mark.parametrize(
    ("rows", "summaries"),
    [
        (DATA[["price", "far"]], ["sum"]),
        (DATA[["price", "far"]] - 30, ["sum"]),
        (DATA[["price", "far"]], ["mean"]),
        (DATA[["price", "far"]], ["sum", "mean", "max"]),
        (DATA[["price", "far"]] // 10, ["sum"]),
    ],
)
def test_a_row_of_totals_is_refused(tmp_path, rows, summaries):
    totals = rows.agg(summaries).round(2 if "sum" in summaries else 8)
    pd.concat([rows, totals]).to_csv(tmp_path / "a.csv")
    with pytest.raises(ValueError, match=r"row 602, column 'price': .* is the sum or mean"):
        estimate(tmp_path / "a.csv", label="price", predictions="far")
    with pytest.raises(ValueError, match=r"row 0 .* is the sum or mean"):
        estimate(pd.concat([totals[:1], rows]), label="price", predictions="far")


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([1, 2, 3, 4, 5, 15], [1, 2, 3, 4, 5, 9]),
        ([0, 0, 3, 0, 0, 3], [0, 0, 2, 0, 0, 2]),
        ([1, -1, 2, -2, 1, 1], [1, -2, 2, -1, 1, 1]),
        ([1, 2, 4, 1.5, 4, 2.5], [1, 2, 4, 2, 3.5, 2.5]),
        ([1 / 3] * 9, [1 / 7] * 9),
        (2.0 ** np.arange(15), 2.0 ** np.arange(15)),
    ],
)
def test_a_row_that_happens_to_be_the_sum_or_mean_is_data(truth, predicted):
    result = estimate({"y": truth, "p": predicted}, label="y", predictions="p", metrics="mae")
    assert result.to_frame().estimate[0] == pytest.approx(
        np.abs(np.subtract(truth, predicted)).mean()
    )


def test_only_the_smallest_pvalues_differ_from_those_of_compare():
    models = ["good", "twin", "fair"]
    result = quick(DATA, label="y", scores=models, metrics="average_precision")
    alone = partial(compare, "average_precision", DATA.y, DATA.good, n_resamples=200, rng=0)
    near, plain = alone(DATA.twin), alone(DATA.fair)
    own_near, own_plain = result.compare("good", "twin"), result.compare("good", "fair")
    assert own_near.uncorrected_pvalue == pytest.approx(near.pvalue)
    assert own_plain.uncorrected_pvalue < plain.pvalue <= 10 / 200
    assert (own_plain.low, own_plain.high) == pytest.approx((plain.low, plain.high))


def test_the_terminal_has_no_row_without_a_figure():
    lines = repr(quick(DATA, label="y", scores="good", predictions="flag")).splitlines()
    assert not {"good", "flag"} & set(lines)


def test_own_functions_see_the_classes_themselves():
    cats = partial(wm.recall_score, labels=["猫"], average="macro")

    def dogs(y_true, y_pred):
        return np.mean(y_pred[y_true == "dog"] == "dog")

    result = quick(DATA, label="animal", predictions="sharp", metrics=[cats, dogs], by="region")
    for (_, segment, metric), row in found(result).items():
        animal, rows = "dog" if metric == "dogs" else "猫", rows_of(segment)
        assert row.estimate == pytest.approx((rows.sharp[rows.animal == animal] == animal).mean())
        assert row.low < row.estimate < row.high


def test_every_kind_of_table_gives_one_result(tmp_path):
    DATA.to_csv(tmp_path / "a.csv", index=False)
    DATA.to_parquet(tmp_path / "a.parquet")
    tables = [pl.from_pandas(DATA), pa.table(DATA), DATA.to_dict("list"), DATA.convert_dtypes()]
    options = {"label": "y", "scores": ["good", "fair"], "by": "shop", "cluster": "customer"}
    expected = quick(DATA, costs=(4, 1), **options).to_json()
    for data in (*tables, tmp_path / "a.csv", str(tmp_path / "a.parquet")):
        assert quick(data, costs=(4, 1), **options).to_json() == expected


def test_the_seed_repeats_a_run_at_any_thread_count(monkeypatch):
    options = {"label": "y", "scores": "good", "costs": (4, 1), "n_resamples": 100}
    first = evaluate(DATA, **options)
    monkeypatch.setenv("WATERMELON_NUM_THREADS", "1")
    assert evaluate(DATA, rng=first.seed, **options).to_json() == first.to_json()
    assert evaluate(DATA, rng=first.seed + 1, **options).to_json() != first.to_json()


def test_a_result_pickles_and_outlives_its_data():
    data = {"y": DATA.y.to_numpy() > 0, "s": DATA.good.to_numpy().copy()}
    result = quick(data, label="y", scores="s", costs=(4, 1), metrics=lambda y, s: s[y].mean())
    page = result.to_html()
    data["s"][:], data["y"][:] = 0, False
    assert pickle.loads(pickle.dumps(result)).to_html() == page


def changed(column, value):
    data = DATA.astype({column: object})
    data.loc[7, column] = value
    return data


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA, {}, "name a model's column"),
        (DATA, {"scores": "god"}, "'good'"),
        (DATA, {"scores": "y"}, "is the label"),
        (DATA, {"scores": DATA.good}, "name the columns"),
        (DATA, {"scores": DATA.flag}, "name the columns"),
        (DATA, {"scores": "good", "by": DATA.region}, "name the columns"),
        (DATA, {"scores": "Y"}, "'y' and 'Y' are one column"),
        (DATA, {"scores": ["good", " good"]}, "are one column"),
        (DATA, {"label": "price", "scores": "far"}, "regression, name the models by predictions="),
        (DATA.assign(s=DATA.index + 2**60), {"scores": "s"}, "rounded to another score"),
        (DATA, {"scores": "good", "costs": [[0, 1], [5, 0]]}, "'fn': 5"),
        (DATA, {"label": DATA.y, "scores": "good"}, "name of a column"),
        (DATA, {"label": "outcome", "scores": "good"}, "'fraud', 'ok'; name the positive"),
        (
            DATA,
            {"label": "animal", "predictions": "sharp", "metrics": "f1"},
            "third label.*f1_macro",
        ),
        (DATA, {"label": "outcome", "predictions": "flag"}, "has '0', '1', but the labels are"),
        (DATA, {"label": "outcome", "predictions": "good"}, "pass them as scores="),
        (DATA, {"predictions": "good"}, "pass them as scores="),
        (DATA, {"label": "customer", "predictions": "shop"}, "classes or amounts"),
        (DATA, {"scores": "good", "metrics": "f1"}, "f1 needs predictions="),
        (DATA, {"predictions": "flag", "metrics": "roc_auc"}, "roc_auc needs scores="),
        (DATA, {"scores": "good", "metrics": "mse"}, "measures of regression"),
        (DATA, {"scores": "good", "metrics": "cost"}, "needs costs="),
        (DATA, {"scores": "good", "metrics": "auc"}, "did you mean"),
        (DATA, {"scores": "good", "metrics": []}, "empty"),
        (DATA, {"scores": "good", "metrics": lambda y, s: s}, "one number"),
        (DATA, {"scores": "good", "predictions": "flag", "metrics": "f1"}, "applies to 'good'"),
        (DATA, {"scores": "price", "metrics": "brier"}, "'price'.* not a probability"),
        (DATA, {"predictions": "flag", "threshold": 0.5}, "needs scores="),
        (DATA, {"scores": "good", "costs": {"miss": 5}}, "'fn': 5"),
        (DATA, {"scores": "good", "costs": (0, 0)}, "both zero"),
        (DATA, {"scores": "good", "costs": (-1, 1)}, "fn_cost must lie"),
        (DATA, {"scores": "good", "confidence_level": 95}, "confidence_level must lie"),
        (DATA.assign(c=1), {"scores": "good", "costs": (2, 1), "cluster": "c"}, "two clusters"),
        (changed("good", np.nan), {"scores": "good"}, "row 7.*'good'"),
        (changed("w", -1), {"scores": "good", "weight": "w"}, "row 7.*negative weight"),
        (changed("far", "?"), {"label": "price", "predictions": "far"}, "row 7.*'far'"),
        (changed("far", "?"), {"label": "customer", "predictions": "far"}, "row 7.*'far'"),
        (
            changed("outcome", "NA"),
            {"label": "outcome", "pos_label": "fraud", "scores": "good"},
            "row 7.*'NA' is a third label",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(data, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(data, **{"label": "y"} | options)


def test_questions_without_an_answer():
    result = quick(DATA, label="y", scores=["good", "fair"], predictions="flag", by="region")
    for ask, message in [
        (lambda: result.compare("good", "best"), "no model 'best'"),
        (lambda: result.compare("good", "flag"), "no measure in common"),
        (lambda: result.compare("good", "fair", "f1"), "only in"),
        (lambda: result.compare("good", "fair", segment="west"), "no segment 'west'"),
        (lambda: result.threshold("good"), "needs scores= and costs="),
        (
            lambda: estimate(DATA, label="y", scores=["good", "fair"]).compare("good", "fair"),
            "intervals",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()


def test_too_many_intervals_are_refused():
    rows = np.arange(300_000)
    with pytest.raises(LimitError, match="confidence_level=None"):
        evaluate({"y": rows % 2, "s": rows, "id": rows}, label="y", scores="s", by="id")
