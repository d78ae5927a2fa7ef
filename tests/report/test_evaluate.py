import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk

import watermelon as wm
from evaluation_data import found, predictions
from watermelon import confidence_interval, evaluate
from watermelon._base.errors import LimitError, UndefinedMeasureWarning
from watermelon.measures.registry import MEASURES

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
        if measure.takes != "values"
        and "_ov" not in name
        and name not in ("cost_sensitive_error", "gauc", "dcg", "ndcg")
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
    monkeypatch.setattr("watermelon.summaries.groups._ROWS_PER_PIECE", 70)
    assert estimate(DATA, **options).to_json() == expected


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
        (DATA, {}, "name a model by"),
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
        (DATA, {"label": "outcome", "predictions": "flag"}, "has 0, 1, but the labels are"),
        (DATA, {"label": "outcome", "predictions": "good"}, "pass them as scores="),
        (DATA, {"predictions": "good"}, "pass them as scores="),
        (DATA, {"label": "customer", "predictions": "shop"}, "classes or amounts"),
        (
            DATA,
            {"scores": "good", "metrics": "f1"},
            "f1 applies to no model; it needs predictions=",
        ),
        (
            DATA,
            {"predictions": "flag", "metrics": "roc_auc"},
            "roc_auc applies to no model; it needs scores=",
        ),
        (DATA, {"scores": "good", "metrics": "mse"}, "either of classes or of amounts"),
        (DATA, {"scores": "good", "metrics": "cost"}, "needs costs="),
        (DATA, {"scores": "good", "metrics": "rocauc"}, "did you mean"),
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
