"""Per-item scores, joins on an id, class probabilities, and segmentations."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics as sk
from scipy import stats

import watermelon as wm
from evaluation_data import found, predictions
from watermelon import evaluate

INPUTS = Path(__file__).with_name("inputs")
DATA = predictions().assign(item=lambda data: "q" + data.index.astype(str))
estimate = partial(evaluate, confidence_level=None)


def numbers(result):
    frame = result.to_frame().sort_values(["model", "metric", "segment"])
    return frame[["estimate", "low", "high"]].to_numpy()


def long_form(models, *shared):
    table = DATA.melt(["item", *shared], models, var_name="system", value_name="output")
    return table.sample(frac=1, random_state=0, ignore_index=True)


def files_of(table, folder):
    """One for each model, each in another format."""
    paths = []
    for (name, rows), suffix in zip(table.groupby("system"), ["jsonl", "csv"], strict=True):
        frame = pl.from_pandas(rows.drop(columns="system"))
        paths.append(folder / f"{name}.{suffix}")
        (frame.write_csv if suffix == "csv" else frame.write_ndjson)(paths[-1])
    return paths


def test_right_or_wrong_is_compared_in_pairs(command):
    options = ["--value", "a", "--value", "b", "--json"]
    report = json.loads(
        command("evaluate", INPUTS / "llm_correct.csv", *options, "--higher-is-better")[1]
    )
    assert [row["estimate"] for row in report["results"]] == pytest.approx([0.9, 0.6])
    (difference,) = report["comparisons"]
    assert difference["estimate"] == pytest.approx(0.3)
    assert difference["pvalue"] < 0.002  # unpaired, it would be above that
    assert report["best"] == "a"
    for direction, best in (["--lower-is-better"], "b"), ([], None):
        output = command("evaluate", INPUTS / "llm_correct.csv", *options, *direction)[1]
        assert json.loads(output)["best"] == best


@pytest.mark.parametrize(
    ("kind", "models", "label"),
    [
        ("values", ["good", "fair"], None),
        ("scores", ["good", "fair"], "y"),
        ("predictions", ["sharp", "blunt"], "animal"),
        ("predictions", ["near", "far"], "price"),
    ],
)
def test_wide_long_and_files_agree(kind, models, label, tmp_path):
    call = partial(evaluate, label=label, by="region", weight="w", rng=0)
    expected = call(DATA, **{kind: models})
    table = long_form(models, "region", "w", *filter(None, [label]))
    for data, model in (table, "system"), (files_of(table, tmp_path), None):
        result = call(data, model=model, id="item", **{kind: "output"})
        np.testing.assert_allclose(numbers(result), numbers(expected), rtol=1e-6)
        assert "2 models on the same 600 items by item." in repr(result)


def test_samples_of_an_item_count_as_one():
    r = np.random.default_rng(0)
    skill = r.normal(size=(2, 200))
    rows = [
        (m, i, skill[m, i] + r.normal())
        for m in (0, 1)
        for i in range(200)
        for _ in range(1 + (i + m) % 5)
    ]
    table = pd.DataFrame(rows, columns=["system", "item", "mark"])
    result = evaluate(table, values="mark", model="system", id="item")
    means = table.pivot_table("mark", "item", "system")
    paired, ours = stats.ttest_rel(means[0], means[1]), result.compare("0", "1")
    assert (ours.low, ours.high) == pytest.approx(paired.confidence_interval(), abs=0.03)
    assert ours.estimate == pytest.approx((means[0] - means[1]).mean())
    assert "the 1 to 5 samples of each are averaged" in repr(result)


def test_rows_of_an_item_are_a_cluster():
    data = DATA.assign(item=DATA.index // 3, y=DATA.y.groupby(DATA.index // 3).transform("first"))
    table = data.melt(["item", "y"], ["good", "fair"], var_name="system", value_name="output")
    expected = evaluate(data, label="y", scores=["good", "fair"], cluster="item", rng=0)
    call = partial(evaluate, label="y", id="item", rng=0)
    for result in call(table, scores="output", model="system"), call(data, scores=["good", "fair"]):
        np.testing.assert_allclose(numbers(result), numbers(expected))


def test_ids_match_across_types_and_in_several_columns(tmp_path):
    for folder, ids in ("a", [1, 2, 1]), ("b", ["1.0", "2", "1"]):
        (tmp_path / folder).mkdir()
        rows = pl.DataFrame({"task": [*"xxy"], "doc": ids, "mark": [1, 2, 6]})
        rows[:: 1 if folder == "a" else -1].write_ndjson(tmp_path / folder / "samples.jsonl")
    paths = sorted(tmp_path.glob("*/samples.jsonl"))
    result = found(estimate(paths, values="mark", id=["task", "doc"], by="task"))
    assert [result[model, "x", "mean"].estimate for model in "ab"] == [1.5, 1.5]
    with pytest.raises(ValueError, match="tells them apart to id="):
        estimate(paths, values="mark", id="doc", by="task")


def test_ids_that_start_again_are_no_samples():
    rows = DATA.assign(doc=DATA.groupby("region").cumcount())
    with pytest.raises(ValueError, match=r"'doc' seem to start again.*id="):
        estimate(rows, values=["good", "fair"], id="doc")
    result = estimate(rows, values=["good", "fair"], id="doc", keep_all=True)
    means = rows.groupby("doc").good.mean()
    assert found(result)["good", None, "mean"].estimate == pytest.approx(means.mean())
    result = estimate(rows, values=["good", "fair"], id=["region", "doc"])
    assert found(result)["good", None, "mean"].estimate == pytest.approx(DATA.good.mean())


def test_a_missing_score_names_its_model_and_item():
    table = LONG.assign(output=LONG.output.where(LONG.index != 600))
    with pytest.raises(ValueError, match=r"row 600.*score 'good' on 'q0'"):
        estimate(table, values="output", model="system", id="item")


def test_ids_are_names_and_not_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("id,mark\n1.1,0\n1.10,1\n2.5,1\n")
    assert repr(estimate(tmp_path / "a.csv", values="mark", id="id")).startswith("3 items")


LONG = long_form(["good", "fair"], "y").sort_values(["system", "item"], ignore_index=True)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LONG[3:], {}, "of 600, 'fair' has 597, and 597 are in all. 'fair' lacks item 'q"),
        (LONG.iloc[[0, *range(1200)]], {}, "different numbers of rows for 1 item"),
        (LONG.assign(y=LONG.y.where(LONG.index != 7, 5)), {}, "'y': . is not what the same item"),
        (LONG.assign(output=LONG.output.where(LONG.index != 7)), {}, "row [79].* column 'output'"),
        (LONG.assign(item=LONG.item.where(LONG.index != 7)), {}, "row [79].* column 'item'"),
        (LONG, {"id": None}, "by id="),
        (LONG, {"scores": "outptu"}, "did you mean 'output'"),
    ],
)
def test_a_join_drops_nothing(table, options, message, tmp_path):
    call = partial(estimate, **{"label": "y", "scores": "output", "id": "item"} | options)
    for data, model in (table, "system"), (files_of(table, tmp_path)[::-1], None):
        with pytest.raises(ValueError, match=message.replace("[79]", "[789]")):
            call(data, model=model)


def test_no_input_is_overwritten(command, tmp_path):
    paths = files_of(LONG, tmp_path)
    before = paths[1].read_bytes()
    assert command("evaluate", *paths, "--id", "item", "--value", "output", "-o", paths[1])[0]
    with pytest.raises(ValueError, match="it is the input"):
        estimate(paths, id="item", values="output").save(paths[1])
    assert paths[1].read_bytes() == before


def test_a_row_of_means_is_no_item():
    table = pd.concat([DATA[["near", "far"]], DATA[["near", "far"]].agg(["mean"])])
    with pytest.raises(ValueError, match="sums up other rows"):
        estimate(table, values=["near", "far"])
    with pytest.raises(ValueError, match="sums up other rows"):
        estimate({"right": [*DATA.y[:40], DATA.y[:40].sum()]}, values="right")


def test_per_cent_is_not_compared_with_a_share():
    with pytest.raises(ValueError, match="'good' seems to be a share of 1, and 'fair' per cent"):
        estimate(DATA.assign(fair=100 * DATA.fair), values=["good", "fair"])


def test_a_gate_sets_the_exit_status(command):
    line = ["evaluate", INPUTS / "llm_correct.csv", "--value", "a", "--value", "b"]
    line += ["--higher-is-better", "--margin", "0.05", "--baseline"]
    assert [command(*line, baseline)[0] for baseline in "ab"] == [3, 0]


def test_probabilities_from_the_command(command, tmp_path):
    line = [INPUTS / "class_probabilities.csv", "--label", "y", "--probabilities", "net=p_*"]
    report = json.loads(command("evaluate", *line, "--json", "-o", tmp_path / "a.html")[1])
    assert {r["metric"]: r["estimate"] for r in report["results"]}["roc_auc_ovr"] == 1
    assert "p_cat for cat" in report["reading"][1]


def forecasts(classes, n=300):
    r = np.random.default_rng(0)
    truth = r.integers(len(classes), size=n)
    odds = np.exp(r.normal(size=(n, len(classes))) + np.eye(len(classes))[truth])
    chances = odds / odds.sum(1, keepdims=True)
    table = pd.DataFrame(chances, columns=[f"p_{name}" for name in classes])
    return table.assign(y=np.array(classes)[truth], g=truth % 2 + r.integers(2, size=n)), chances


@pytest.mark.filterwarnings("ignore:.*undefined")
@pytest.mark.parametrize(
    "classes", [["high", "low", "medium"], [*range(1, 13)], ["no", "yes"], [0, 1]]
)
def test_probabilities_are_matched_by_name(classes):
    table, chances = forecasts(classes)
    guesses = np.array(classes)[chances.argmax(1)]
    expected = {
        "log_loss": sk.log_loss(table.y, chances),
        "accuracy": sk.accuracy_score(table.y, guesses),
        "roc_auc_ovr": sk.roc_auc_score(pd.get_dummies(table.y), chances),
    }
    result = evaluate(
        table.iloc[:, ::-1], label="y", probabilities={"m": "p_*"}, by="g", rng=0, n_resamples=50
    )
    ours = {metric: row for (_, segment, metric), row in found(result).items() if not segment}
    ours.setdefault("roc_auc_ovr", ours.get("roc_auc"))
    for metric, value in expected.items():
        assert ours[metric].low < ours[metric].estimate == pytest.approx(value)
    if len(classes) > 10:
        top = sk.top_k_accuracy_score(table.y, chances, k=5)
        assert ours["top_5_accuracy"].estimate == pytest.approx(top)
    rows = table.g == 0
    loss = sk.log_loss(table.y[rows], chances[rows], labels=classes)
    assert found(result)["m", "0", "log_loss"].estimate == pytest.approx(loss)
    assert "The probabilities of m are" in result.to_html()


@pytest.mark.filterwarnings("ignore:.*undefined")
def test_probabilities_in_other_forms():
    table, chances = forecasts([*"abc"])
    call = partial(estimate, label="y", metrics="log_loss")
    expected = sk.log_loss(table.y, chances)
    named = {"m": {"c": "3", "a": "1", "b": "2"}}
    long = pd.concat([table.assign(m=name, i=table.index) for name in "xz"])
    for result in (
        call(table.rename(columns={"p_a": "1", "p_b": "2", "p_c": "3"}), probabilities=named),
        call(table.round(3), probabilities=["p_b", "p_c", "p_a"]),
        call(long, probabilities="p_*", model="m", id="i"),
    ):
        np.testing.assert_allclose(result.to_frame().estimate, expected, rtol=1e-3)
    rows = table.y != "b"
    loss = sk.log_loss(table.y[rows], chances[rows], labels=[*"abc"])
    assert call(table[rows], probabilities="p_*").to_frame().estimate[0] == pytest.approx(loss)
    for data, pattern, message in [
        (table.assign(p_a=table.p_a / 2), "p_*", "probabilities that sum to"),
        (table.assign(p_a=table.p_a - 1), "p_*", "not a probability"),
        (table.assign(y=table.y.replace("a", "d")), "p_*", "not named for the classes"),
        (table, "q_*", "no column matches"),
        (table, "p_a", "a column for each class"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(data, probabilities=pattern)


def test_segmentations_side_by_side_are_those_alone():
    call = partial(estimate, DATA, label="y", scores="good", metrics="roc_auc")
    together = found(call(by=[["region"], "shop", ["region", "shop"]]))
    assert len(together) == 1 + 3 + 3 + 9
    for by in ["region"], ["shop"], ["region", "shop"]:
        for (model, segment, metric), row in list(found(call(by=by)).items())[1:]:
            assert together[model, f"{' / '.join(by)}: {segment}", metric].estimate == row.estimate


@pytest.mark.parametrize(
    "times",
    [
        ["Nov 2025", "Dec 2025", "Jan 2026"],
        ["31/12/2025", "1/1/2026", "2/1/2026"],
        ["2025-W9", "2025-W10", "2026-W1"],
        ["2025年9月", "2025年10月", "2026年1月"],
        pd.CategoricalIndex(["low", "medium", "high"], ["low", "medium", "high"], ordered=True),
    ],
)
def test_segments_of_time_are_in_order(times):
    data = DATA.assign(when=pd.Series(times)[::-1].repeat(200).array)
    frame = estimate(data, label="y", scores="good", by="when", metrics="roc_auc").to_frame()
    assert frame.segment[1:].tolist() == list(times)
    assert frame.estimate[1] == pytest.approx(sk.roc_auc_score(DATA.y[400:], DATA.good[400:]))


def test_gauc_weighs_the_groups_by_their_rows():
    data = DATA.assign(user=np.sqrt(DATA.index).astype(int) // 3)
    areas = wm.by_group("roc_auc", data.y, data.good, data.user)
    row = found(evaluate(data, label="y", scores="good", metrics="gauc", within="user"))
    assert row["good", None, "gauc"].estimate == pytest.approx(areas.mean(weighted=True))
    with pytest.raises(ValueError, match="by within="):
        estimate(data, label="y", scores="good", metrics="gauc")


def test_few_groups_are_not_called_few_rows():
    data = DATA.assign(user=DATA.index // 50)
    result = evaluate(data, label="y", scores="good", metrics="roc_auc", within="user")
    assert "The data are small (under 30 groups," in str(result)


def test_scores_may_rank_graded_labels():
    data = DATA.assign(grade=DATA.price // 20, query=DATA.index // 20)
    options = {"label": "grade", "scores": ["near", "far"], "within": "query"}
    result = evaluate(data, metrics="ndcg@10", **options)
    expected = sk.ndcg_score(*(data[c].to_numpy().reshape(-1, 20) for c in ("grade", "far")), k=10)
    assert found(result)["far", None, "ndcg@10"].estimate == pytest.approx(expected)
    assert "graded by grade" in result.to_html()


def test_within_is_the_mean_over_groups(command, tmp_path):
    data = DATA.assign(user=DATA.index // 6, half=DATA.index // 300)
    data.to_csv(tmp_path / "a.csv")
    options = ["--label", "y", "--score", "good", "--score", "fair", "--metric", "roc_auc"]
    output = command(
        "evaluate", tmp_path / "a.csv", *options, "--within", "user", "--by", "half", "--json"
    )
    report = json.loads(output[1])
    for row in report["results"]:
        rows = data if row["segment"] is None else data[data.half == int(row["segment"])]
        users = [own for _, own in rows.groupby("user") if own.y.nunique() == 2]
        areas = [wm.roc_auc_score(own.y, own[row["model"]]) for own in users]
        assert row["estimate"] == pytest.approx(np.mean(areas))
        assert (row["high"] - row["low"]) / 4 == pytest.approx(stats.sem(areas), rel=0.25)
    assert report["best"] == "good"
    assert "averaged over each user" in report["reading"][0]
    n_alike = (data.groupby("user").y.nunique() == 1).sum()
    assert report["reading"][1] == f"{n_alike} of 100 groups have no AUC, and are left out."


@pytest.mark.parametrize("role", ["by", "cluster", "within", "id"])
@pytest.mark.parametrize(
    "dtype", [bool, pl.Int8, float, pl.Date, pl.Categorical, pl.Enum(["1", "0"])]
)
def test_any_type_of_column_divides_the_rows_alike(role, dtype):
    flags = pl.Series(np.arange(40) % 2)
    is_text = dtype in (pl.Categorical, pl.Enum)
    options = {"values": "v", role: "g", "keep_all": True}
    rows = pl.DataFrame({"v": np.arange(40.0) ** 2, "g": flags})
    typed = rows.with_columns(g=(flags.cast(str) if is_text else flags).cast(dtype))
    ours, usual = (evaluate(own, **options).to_frame() for own in (typed, rows))
    assert sorted(ours.high) == pytest.approx(sorted(usual.high))


def test_a_segment_without_weight_has_no_mean_over_groups():
    rows = np.arange(40)
    table = {"y": rows % 2, "a": rows % 7, "user": rows // 4, "s": rows < 8, "w": 1 * (rows >= 8)}
    with pytest.warns(UserWarning, match="undefined"):
        result = evaluate(table, label="y", scores="a", by="s", within="user", weight="w")
    cells = found(result)
    assert np.isnan(cells["a", "true", "roc_auc"].estimate)
    assert cells["a", "false", "roc_auc"].estimate == cells["a", None, "roc_auc"].estimate
