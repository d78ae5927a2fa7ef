"""How a table is interpreted: its task, its classes, and the rows that are data."""

import json
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics as sk

from evaluation_data import found, predictions
from watermelon import evaluate
from watermelon.report.on_dask import evaluate_on_dask

pytestmark = pytest.mark.filterwarnings("ignore:.*undefined")
INPUTS = Path(__file__).with_name("inputs")
DATA = predictions()
CLASSES = np.arange(600) % 40
RARE = (DATA.index < 3).astype(int)
RATINGS = np.arange(600) % 5 + 1
estimate = partial(evaluate, confidence_level=None)


def values(result):
    return {(model, metric): row.estimate for (model, _, metric), row in found(result).items()}


def of_pair(truth, predicted, **options):
    return estimate({"y": truth, "p": predicted}, label="y", predictions="p", **options)


def test_counts_are_amounts():
    result = estimate(INPUTS / "counts.csv", label="visits", predictions=["close", "wild"])
    assert repr(result).startswith("200 rows, regression of visits")
    assert values(result)["close", "rmse"] < 1.5 < 10 < values(result)["wild", "rmse"]


def test_small_counts_stop_but_the_marks_of_a_scale_are_classes():
    rng = np.random.default_rng(0)
    counts, marks, errors = rng.poisson(2, 500), rng.integers(1, 8, 500), rng.integers(-1, 2, 500)
    with pytest.raises(ValueError, match="may be classes or amounts"):
        of_pair(counts, (counts + errors).clip(0))
    with pytest.raises(ValueError, match="may be classes or amounts"):
        of_pair(counts[1:], counts[:-1])
    assert of_pair(marks, (marks + errors).clip(1, 7)).to_frame().metric[0] == "accuracy"


def test_a_few_rows_of_counts_are_not_taken_for_classes():
    with pytest.raises(ValueError, match="may be classes or amounts"):
        of_pair([12, 15, 14, 18, 15, 11, 13, 16], [14, 15, 13, 16, 17, 11, 15, 14])


@pytest.mark.parametrize("form", ["${:,.2f}", "{:.0f} kg", "{:.1f}元"])
def test_amounts_with_a_unit_are_not_taken_for_classes(form):
    with pytest.raises(ValueError, match="numbers with a unit"):
        of_pair((1000 * DATA.price).map(form.format), (1000 * DATA.far).map(form.format))


def test_a_few_rows_on_which_accuracy_and_rmse_disagree_need_the_task():
    stars = {
        "y": [5, 4, 3, 5, 1, 2, 4, 5],
        "a": [4, 5, 4, 4, 2, 3, 3, 4],
        "b": [5, 4, 3, 1, 5, 2, 4, 1],
    }
    with pytest.raises(ValueError, match="favour different models"):
        estimate(stars, label="y", predictions=["a", "b"])


def test_two_readings_that_crown_different_models_need_the_task(command, tmp_path):
    r = np.random.default_rng(0)
    close = (RATINGS + r.choice([-1, 0, 1], 600)).clip(1, 5)
    wild = np.where(r.random(600) < 0.5, RATINGS, r.integers(1, 6, 600))
    pd.DataFrame({"y": RATINGS, "close": close, "wild": wild}).to_csv(path := tmp_path / "a.csv")
    line = ["evaluate", path, "--label", "y", "--prediction", "close", "--prediction", "wild"]
    status, _, message = command(*line)
    assert status
    assert "--task classification or --task regression" in " ".join(message.split())
    for task, best in ("classification", "wild"), ("regression", "close"):
        assert json.loads(command(*line, "--task", task, "--json")[1])["best"] == best


def test_answers_that_name_no_class_are_wrong_and_counted_aloud():
    result = evaluate(INPUTS / "llm_invalid.csv", label="gold", predictions=["careful", "sloppy"])
    assert values(result)["careful", "f1_macro"] == pytest.approx(18 / 19)
    assert values(result)["sloppy", "f1_macro"] == pytest.approx(0.7)
    assert values(result)["careful", "accuracy"] == pytest.approx(0.9)
    said = "careful names no class in 4 rows"
    assert repr(result).splitlines()[1].startswith(said)
    assert said in result.to_html()
    assert json.loads(result.to_json())["reading"][1].startswith(said)


def test_of_two_classes_such_an_answer_is_the_wrong_one():
    path = INPUTS / "llm_binary_invalid.csv"
    result = values(estimate(path, label="gold", predictions="answer", pos_label="yes"))
    assert [result["answer", m] for m in ("accuracy", "precision", "recall")] == [0.875, 1, 0.75]
    assert values(of_pair([0, 1, 0, 1], ["?!", "1", "0", "1.0"]))["p", "accuracy"] == 0.75


def test_of_two_classes_such_an_answer_is_no_predicted_positive():
    data = pd.DataFrame({"y": DATA.y, "p": DATA.flag.mask(DATA.index % 5 == 0, 9), "q": DATA.flag})
    expected = [
        sk.accuracy_score(data.y, data.p),
        *np.ravel(sk.precision_recall_fscore_support(data.y, data.p, labels=[1], average=None)[:3]),
    ]
    data, models = data.astype(str).replace("9", "unsure"), {"predictions": ["p", "q"]}
    in_memory = evaluate(data, label="y", **models)
    for result in (
        in_memory,
        evaluate_on_dask(dd.from_pandas(data, 2), "local", label="y", **models),
    ):
        ours = [found(result)[key] for key in found(result) if key[0] == "p"]
        assert [own.estimate for own in ours] == pytest.approx(expected)
        assert all(own.low < own.estimate < own.high for own in ours)
    assert "(no class)" in in_memory.to_html()
    metrics = ["specificity", "npv", "balanced_accuracy"]
    *rates, balanced = found(evaluate(data, label="y", predictions="p", metrics=metrics)).values()
    of_negatives = sk.precision_recall_fscore_support(data.y, data.p, labels=["0"], average=None)
    assert [own.estimate for own in rates] == pytest.approx(np.ravel(of_negatives[1::-1]))
    assert balanced.high - balanced.low < 0.15


def test_the_user_may_vouch_for_a_row_that_looks_like_a_total(command, tmp_path):
    pd.concat([AMOUNTS, AMOUNTS.agg(["mean"])]).to_csv(path := tmp_path / "a.csv")
    line = ["evaluate", path, "--label", "price", "--prediction", "far"]
    assert "pass --keep-all" in command(*line)[2]
    assert command(*line, "--keep-all")[1].startswith("601 rows")


def test_such_answers_in_segments():
    data = DATA.assign(sharp=DATA.sharp.where(DATA.index % 7 > 0, "unsure"))
    result = estimate(data, label="animal", predictions="sharp", metrics="f1_macro", by="region")
    for region, rows in data.groupby("region"):
        expected = sk.f1_score(rows.animal, rows.sharp, labels=[*{*rows.animal}], average="macro")
        assert found(result)["sharp", region, "f1_macro"].estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        (2 * DATA.y - 1, DATA.flag, "but the labels are"),
        (DATA.y + 1, DATA.flag, "but the labels are"),
        (DATA.y + 5, DATA.flag, "but the labels are"),
        (1 - 2 * RARE, 1 - RARE, "but the labels are"),
        (CLASSES + 1, CLASSES, "but the labels are"),
        (RATINGS, (RATINGS - 1).clip(1), "but the labels are"),
        (RATINGS * 10, RATINGS - 1, "but the labels are"),
        ([1, 2, 3], [0, 1, 2], "but the labels are"),
        (DATA.animal, DATA.sharp.replace("猫", "cat"), "but the labels are"),
        (["guinea pig", "cat"], ["guinea_pig", "cat"], "row 0 .*nearly as the label 'guinea pig'"),
        (["A", "B", "C"], ["A", "B", "(c)."], "row 2 .*nearly as the label 'C'"),
        (["07", "10", "x"], ["7", "10", "x"], "nearly as the label '07'"),
        (["e-mail", "Email", "fax"], ["fax"] * 3, "nearly as the label"),
        (["a", "b", "nan"], ["a", "b", "b"], "row 2 .*seems a missing label"),
        (["a", "b", "b"], ["a", "b", None], "row 2 .*'p'.*empty"),
    ],
)
def test_classes_that_seem_misnamed_count_only_on_request(truth, predicted, message):
    for options in {}, {"metrics": "accuracy"}:
        with pytest.raises(ValueError, match=f"{message}.*task='classification'"):
            of_pair(truth, predicted, **options)
    result = of_pair(truth, predicted, task="classification")
    expected = np.mean(np.array(truth) == np.array(predicted))
    assert values(result)["p", "accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "label", "model"), [("nbsp_label", "y", "m"), ("r_na_labels", "obs", "pred")]
)
def test_files_with_a_false_class_are_refused(name, label, model):
    with pytest.raises(ValueError, match=r"row (2|11), column"):
        estimate(INPUTS / f"{name}.csv", label=label, predictions=model)


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([1, 2, 3, 3], [1, 2, 4, 4]),
        ([*"aabbc"], [*"aabbd"]),
        ([*"aaab"], [*"aaa?"]),
        ([1, 2, 3, 3, 5], [2, 3, 4, 3, 5]),
        ([0, 0, 0], [0, 1, 0]),
        (["C", "C++", "C#", "A+", "A-", "1-2", "12"], ["C", "C++", "C", "A-", "A-", "12", "12"]),
        (["NA", "EU", "EU"], ["NA", "EU", "NA"]),
        (["250.0", "250.00", "V70"], ["250.0", "250.0", "V70"]),
        (DATA.animal, DATA.sharp.where(DATA.index % 3 > 0, "unsure")),
        (DATA.animal, DATA.sharp.replace("猫", "dog")),
    ],
)
def test_honest_classes_need_no_option(truth, predicted):
    expected = np.mean(np.array(truth) == np.array(predicted))
    assert values(of_pair(truth, predicted))["p", "accuracy"] == pytest.approx(expected)


def test_codes_that_look_like_numbers_in_sorted_order(tmp_path):
    codes = np.repeat(["250.0", "401.9", "V70"], [1500, 1500, 20])
    data = pd.DataFrame({"y": codes, "p": np.roll(codes, 10), "q": "250.0"})
    data.to_csv(tmp_path / "a.csv")
    result = values(estimate(tmp_path / "a.csv", label="y", predictions=["p", "q"]))
    assert (result["p", "accuracy"], result["q", "accuracy"]) == (2990 / 3020, 1500 / 3020)


def test_codes_that_are_equal_as_numbers_stay_apart_on_request(tmp_path):
    (tmp_path / "a.csv").write_text("y,p\n1.1,1.10\n1.10,1.10\n2.5,2.5\n1.1,1.1\n", "utf-8")
    result = estimate(tmp_path / "a.csv", label="y", predictions="p", task="classification")
    assert values(result)["p", "accuracy"] == 0.75


AMOUNTS = DATA[["price", "far"]]


@pytest.mark.parametrize(
    ("rows", "summaries"),
    [
        (AMOUNTS, ["sum"]),
        (AMOUNTS - 30, ["sum"]),
        (AMOUNTS, ["mean"]),
        (AMOUNTS, ["sum", "mean", "min", "max"]),
        (AMOUNTS // 10, ["sum"]),
    ],
)
def test_a_row_of_totals_is_refused_wherever_it_stands(rows, summaries):
    table = pd.concat([rows, rows.agg(summaries)], ignore_index=True)
    for data in table, table.sample(frac=1, random_state=0, ignore_index=True):
        with pytest.raises(ValueError, match=r"column 'price': .* sums up other rows"):
            estimate(data, label="price", predictions="far")
    with pytest.raises(ValueError, match="sums up other rows"):
        evaluate_on_dask(dd.from_pandas(table, 3), "local", label="price", predictions=["far"])


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([*DATA.y, DATA.y.sum()], [*DATA.flag, DATA.flag.sum()]),
        ([*DATA.y, DATA.y.sum()], [*DATA.y, DATA.y.sum()]),
        ([*map(str, RATINGS), "合计"], [*RATINGS, RATINGS.sum()]),
        ([*map(str, RATINGS), "Mittel"], [*DATA.y + 1, DATA.y.mean().round(2) + 1]),
        ([*DATA.animal, "All"], [*DATA.sharp, "600"]),
        ([*map(str, DATA.y), "accuracy"], [*DATA.flag, 0.8]),
        ([*map(str, DATA.y), "accuracy"], [*DATA.flag, 1]),
        ([*DATA.animal, "真实", "真实"], [*DATA.sharp, "预测", "预测"]),
        ([*DATA.y, -100, -100], [*DATA.flag, 0, 1]),
        ([*DATA.y, -1, -1], [*DATA.flag, 0, 1]),
        ([*RATINGS, 255, 255], [*RATINGS, 1, 2]),
    ],
)
def test_a_footer_or_a_code_for_no_label_is_no_class(truth, predicted):
    with pytest.raises(ValueError, match=r"row 600 .* remove (all )?such rows"):
        of_pair(truth, predicted)


def test_a_class_that_is_never_predicted_is_named():
    assert "No model predicts '2'." in repr(of_pair([*DATA.y, 2, 2], [*DATA.flag, 0, 1]))


@pytest.mark.parametrize("typo", ["NORTH", "north.", "ｎｏｒｔｈ"])
def test_segments_that_are_spelled_nearly_alike_are_refused(typo):
    data = DATA.assign(region=DATA.region.replace("NA", typo))
    with pytest.raises(ValueError, match=f"'{typo}'.* are spelled nearly alike"):
        estimate(data, label="y", scores="good", by="region")


def test_scores_are_no_predictions_under_any_option():
    for options in {}, {"task": "classification"}, {"metrics": "accuracy"}:
        with pytest.raises(ValueError, match="as scores="):
            of_pair(DATA.y, DATA.good, **options)


@pytest.mark.parametrize("mark", ["{} Total", "小计", "Ergebnis {}", ""])
def test_subtotals_of_any_size_show_by_what_they_are_called(mark, tmp_path):
    r = np.random.default_rng(0)
    rows = pd.DataFrame(r.lognormal(3, 1.5, (300, 2)).round(2), columns=["y", "p"])
    rows["shop"] = [f"{i // 10} Street" for i in range(300)]
    subtotals = rows.groupby("shop").sum().rename(mark.format).reset_index()
    table = pd.concat([rows, subtotals]).sample(frac=1, random_state=r, ignore_index=True)
    table.to_csv(tmp_path / "a.csv", index=False)
    on_dask = partial(evaluate_on_dask, dd.from_pandas(table, 2), "local")
    for call in partial(estimate, table), partial(estimate, tmp_path / "a.csv"), on_dask:
        with pytest.raises(ValueError, match=r"sums up other rows.*\(29 more"):
            call(label="y", predictions=["p"])
    assert repr(estimate(rows, label="y", predictions="p")).startswith("300 rows")


def test_dask_finds_the_total_of_a_long_table_as_memory_does():
    rows = pd.DataFrame(np.random.default_rng(0).normal(5, 1, (30_000, 2)), columns=["y", "p"])
    for name in "sum", "mean":
        table = pd.concat([rows[:9], rows.agg([name]), rows[9:]], ignore_index=True)
        with pytest.raises(ValueError, match=r"row 9 .* sums up other rows"):
            estimate(table, label="y", predictions="p")
        with pytest.raises(ValueError, match=f"{table.y[9]:g} sums up other rows"):
            evaluate_on_dask(dd.from_pandas(table, 3), "local", label="y", predictions=["p"])


def test_subtotals_are_refused():
    blocks = [pd.concat([rows, rows.agg(["sum"])]) for _, rows in AMOUNTS.groupby(DATA.region)]
    with pytest.raises(ValueError, match="sums up other rows"):
        estimate(pd.concat([*blocks, AMOUNTS.agg(["sum"])]), label="price", predictions="far")


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([1, 2, 3, 4, 5, 15], [1, 2, 3, 4, 5, 9]),
        ([0, 0, 3, 0, 0, 3], [0, 0, 2, 0, 0, 2]),
        ([1, -1, 2, -2, 1, 1], [1, -2, 2, -1, 1, 1]),
        ([1, 2, 4, 1.5, 4, 2.5], [1, 2, 4, 2, 3.5, 2.5]),
        ([1 / 3] * 9, [1 / 7] * 9),
    ],
)
def test_a_row_that_happens_to_be_the_sum_or_mean_is_data(truth, predicted):
    expected = np.abs(np.subtract(truth, predicted)).mean()
    assert values(of_pair(truth, predicted, metrics="mae"))["p", "mae"] == pytest.approx(expected)


def test_a_threshold_is_compared_in_the_precision_of_the_scores(tmp_path):
    data = pd.DataFrame({"y": [1, 0, 1], "s": np.float32([0.7, 0.1, 0.9])})
    data.to_csv(tmp_path / "a.csv")
    data.to_parquet(tmp_path / "a.parquet")
    for table in data, pl.from_pandas(data), tmp_path / "a.csv", tmp_path / "a.parquet":
        assert values(estimate(table, label="y", scores="s", threshold=0.7))["s", "recall"] == 1


def test_a_threshold_for_each_model(command, tmp_path):
    DATA.to_csv(path := tmp_path / "a.csv")
    line = ["evaluate", path, "--label", "y", "--score", "good", "--score", "fair", "--json"]
    output = command(*line, "--threshold", "good=0.6", "--threshold", "fair=0.3")[1]
    ours = {(r["model"], r["metric"]): r["estimate"] for r in json.loads(output)["results"]}
    for model, threshold in ("good", 0.6), ("fair", 0.3):
        assert ours[model, "f1"] == pytest.approx(sk.f1_score(DATA.y, DATA[model] >= threshold))
    assert "for each of 'good', 'fair'" in command(*line, "--threshold", "good=0.6")[2]


def honest_table(kind, r):
    """Labels and two models, and the first measure that they call for."""
    n = int(r.choice([60, 300, 3000]))

    def classifiers(draw):
        y = draw()
        return y, *(np.where(r.random(n) < r.uniform(0.4, 0.95), y, draw()) for _ in "ab")

    def regressors(y, digits):
        return y, *((y + r.normal(0, y.std() * r.uniform(0.1, 0.7), n)).round(digits) for _ in "ab")

    k = int(r.choice([2, 3, 10, 25]))
    zipf = 1 / np.arange(1, 1001)
    if kind == "numbered classes":
        return classifiers(lambda: r.integers(k, size=n) + k % 2), "accuracy"
    if kind == "classes as floats":
        return classifiers(lambda: r.integers(k, size=n) * 1.0), "accuracy"
    if kind == "long tail":
        return classifiers(lambda: r.choice(1000, n, p=zipf / zipf.sum())), "accuracy"
    if kind == "names":
        y, a, b = classifiers(lambda: np.char.add("类 ", r.integers(k, size=n).astype(str)))
        return (y, np.where(r.random(n) < 0.05, "unsure", a), b), "accuracy"
    if kind == "ages":
        return regressors(r.integers(18, 90, n) * 1.0, 0), "rmse"
    if kind == "prices":
        return regressors(r.lognormal(12, 0.5, n).round(-3), 0), "rmse"
    if kind == "rain":
        y, a, b = regressors((r.exponential(5, n) * (r.random(n) < 0.4)).round(1), 1)
        return (y, a.clip(0), b.clip(0)), "rmse"
    if kind == "counts":
        return regressors(r.poisson(3, n), 3), "rmse"
    return regressors(r.normal(size=n), 12), "rmse"


KINDS = [
    *("numbered classes", "classes as floats", "long tail", "names"),
    *("ages", "prices", "rain", "counts", "reals"),
]
MODELS = {"label": "y", "predictions": ["a", "b"]}


@pytest.mark.parametrize("kind", KINDS)
def test_honest_tables_are_read(kind):
    for seed in range(20):
        columns, metric = honest_table(kind, np.random.default_rng(seed))
        result = estimate(dict(zip("yab", columns, strict=True)), **MODELS)
        assert result.to_frame().metric[0] == metric, seed


@pytest.mark.parametrize("kind", KINDS)
def test_order_container_and_file_form_change_nothing(kind, tmp_path):
    r = np.random.default_rng(len(kind))
    table = pd.DataFrame(dict(zip("yab", honest_table(kind, r)[0], strict=True)))
    expected = estimate(table, **MODELS)
    ordered = table.sort_values("y", ignore_index=True)
    ordered.to_csv(tmp_path / "a.csv", index=False)
    ordered[::-1].to_csv(tmp_path / "b.csv", sep=";", decimal=",")
    ordered.to_parquet(tmp_path / "a.parquet")
    shuffled = table.sample(frac=1, random_state=0)
    forms = [shuffled, pl.from_pandas(ordered), pa.table(shuffled), ordered.to_dict("list")]
    results = [estimate(data, **MODELS) for data in (*forms, *tmp_path.iterdir())]
    results.append(evaluate_on_dask(dd.from_pandas(ordered, 4), "local", **MODELS))
    for result in results:
        assert values(result) == pytest.approx(values(expected), rel=1e-9, nan_ok=True)
        ours, theirs = (json.loads(own.to_json())["reading"] for own in (result, expected))
        assert ours[0].startswith(theirs[0])
        assert ours[1:] == theirs[1:]


def test_a_few_rows_of_counts_never_pass_for_classes_in_silence():
    r, outcomes = np.random.default_rng(0), []
    for n in r.integers(6, 11, 100):
        y = r.poisson(r.uniform(3, 20), n)
        try:
            outcomes.append(repr(of_pair(y, (y + r.integers(-2, 3, n)).clip(0), keep_all=True)))
        except ValueError as error:
            outcomes.append(str(error))
    as_classes = [text for text in outcomes if "classes of y" in text]
    assert len(as_classes) <= 5
    assert all("are taken for classes" in text for text in as_classes)
    assert all("regression" in text or "task=" in text for text in outcomes)


def test_a_few_rows_of_numbered_classes_need_no_option():
    r = np.random.default_rng(0)
    for n in r.integers(6, 11, 50):
        y = r.permutation(np.arange(n) % 3)
        predicted = np.where(r.random(n) < 0.7, y, r.integers(3, size=n))
        assert values(of_pair(y, predicted))["p", "accuracy"] == np.mean(y == predicted)


def test_a_few_rows_of_counts_that_are_mostly_missed_stop():
    with pytest.raises(ValueError, match="classes or amounts"):
        of_pair([1, 2, 3, 5, 7, 3], [2, 2, 5, 3, 7, 1])
