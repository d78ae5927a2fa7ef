"""Which rows of a long table count: `where=`, and samples of one item."""

import json

import numpy as np
import pandas as pd
import pytest

import watermelon as wm

OPTIONS = {"values": "right", "id": "doc", "model": "model", "confidence_level": None}


def answers(column, levels, chances=None, n_items=200):
    rng, chances = np.random.default_rng(0), chances or [0.6] * len(levels)
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "doc": range(n_items),
                    "model": model,
                    column: level,
                    "right": rng.random(n_items) < chance,
                    "choice": rng.choice(list("AB"), n_items),
                    "tokens": [["a", "b"]] * n_items,
                }
            )
            for model in "ab"
            for level, chance in zip(levels, chances, strict=True)
        ],
        ignore_index=True,
    ).sample(frac=1, random_state=0)


def means(table, **options):
    return wm.evaluate(table, **OPTIONS | options).to_frame().set_index("model").estimate.to_dict()


@pytest.mark.parametrize(
    ("column", "levels", "chances"),
    [
        ("filter", ["strict", "flexible"], None),
        ("温度", [0.2, 0.7, 1.0], None),
        ("shots", [0, 1], None),
        ("epoch", [1, 2, 3], [0.3, 0.5, 0.7]),
    ],
)
def test_rows_that_differ_in_a_setting_are_not_averaged(column, levels, chances):
    table = answers(column, levels, chances)
    with pytest.raises(ValueError, match=f"differ in column '{column}'.*where=.*id=.*keep_all="):
        means(table)
    first = table[table[column] == levels[0]].groupby("model").right.mean().to_dict()
    assert means(table, where={column: levels[0]}) == pytest.approx(first)
    together = pytest.approx(table.groupby("model").right.mean().to_dict())
    assert means(table, keep_all=True) == together
    assert means(table, id=["doc", column]) == together


@pytest.mark.parametrize(
    ("column", "levels", "chances"),
    [
        ("sample_idx", [1, 2, 3], None),
        ("i", list(range(12)), None),
        ("which", ["try01", "try02"], None),
        ("seed", [7, 42, 1234], [0.3, 0.5, 0.7]),
    ],
)
def test_numbered_samples_need_no_option(column, levels, chances):
    table = answers(column, levels, chances)
    assert means(table) == pytest.approx(table.groupby("model").right.mean().to_dict())


def test_logs_with_two_filters(command, tmp_path):
    table = answers("filter", ["strict", "flexible"], [0.2, 0.8])
    for model, rows in table.groupby("model"):
        rows.to_json(tmp_path / f"{model}.jsonl", orient="records", lines=True)
    arguments = ["evaluate", *tmp_path.glob("*.jsonl"), "--id", "doc", "--value", "right", "--json"]
    status, _, error = command(*arguments)
    assert status == 1
    assert "column 'filter' ('flexible', 'strict')" in error
    report = json.loads(command(*arguments, "--where", "filter=strict")[1])
    strict = table[table["filter"] == "strict"].groupby("model").right.mean().to_dict()
    assert {row["model"]: row["estimate"] for row in report["results"]} == pytest.approx(strict)
    assert "Used the rows where 'filter' is 'strict'." in report["reading"]
    assert "there is no column 'filtre'" in command(*arguments, "--where", "filtre=strict")[2]
    assert "no row has 'all' in 'filter'" in command(*arguments, "--where", "filter=all")[2]


def test_errors_keep_the_numbers_of_the_rows_that_where_leaves(tmp_path):
    (tmp_path / "a.csv").write_text("split,y,s\ntrain,1,x\ntest,0,0.2\ntest,1,0.7\nlate,1,?\n")
    options = {"label": "y", "scores": "s", "confidence_level": None}
    result = wm.evaluate(tmp_path / "a.csv", where={"split": "test"}, **options)
    assert result.to_frame().estimate.tolist() == [1, 1]
    with pytest.raises(ValueError, match="row 5, column 's'"):
        wm.evaluate(tmp_path / "a.csv", where={"split": ["test", "late"]}, **options)


@pytest.mark.parametrize("label", ["solution:Survived", "solution.csv:survived"])
def test_labels_and_predictions_of_one_name_in_two_files(label, tmp_path):
    (tmp_path / "solution.csv").write_text("id,Survived\n1,1\n2,1\n3,0\n4,0\n")
    (tmp_path / "mine.csv").write_text("id,Survived\n4,0\n3,0\n2,0\n1,1\n")
    files = [tmp_path / "mine.csv", tmp_path / "solution.csv"]
    options = {"id": "id", "predictions": "Survived", "confidence_level": None}
    with pytest.raises(ValueError, match="FILE:COLUMN"):
        wm.evaluate(files, label="Survived", **options)
    frame = wm.evaluate(files, label=label, metrics=["precision", "recall"], **options).to_frame()
    assert frame.model.tolist() == ["mine", "mine"]
    assert frame.estimate.tolist() == [1, 0.5]


def test_files_without_the_column_keep_the_same_items(tmp_path):
    (tmp_path / "truth.csv").write_text("id,split,y\n1,train,1\n2,test,1\n3,test,0\n")
    (tmp_path / "net.csv").write_text("id,p\n3,1\n2,1\n1,1\n")
    options = {"id": "id", "label": "y", "predictions": "p", "confidence_level": None}
    result = wm.evaluate(sorted(tmp_path.iterdir()), where={"split": "test"}, **options)
    assert result.to_frame().estimate[0] == 0.5


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["test", "Test", "train", "test"], "nearly alike"), (["test", "", "train", ""], "fill in")],
)
def test_where_drops_no_row_that_may_belong(cells, message, tmp_path):
    pd.DataFrame({"split": cells, "v": [1, 0, 0, 1]}).to_csv(tmp_path / "a.csv")
    with pytest.raises(ValueError, match=message):
        wm.evaluate(tmp_path / "a.csv", values="v", where={"split": "test"})


@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        ([1e-5, 1e-4], "0.00001"),
        (np.float32([0.7, 0.8]), 0.7),
        (["1.1", "1.10"], "1.1"),
        ([1.0, 2.0], range(1, 2)),
        (pd.to_datetime(["2026-01-01", "2026-01-02"]), pd.Timestamp("2026-01-01")),
    ],
)
def test_where_finds_equal_values(cells, typed):
    options = {"values": "v", "confidence_level": None}
    result = wm.evaluate({"key": cells, "v": [3, 5]}, where={"key": typed}, **options)
    assert result.to_frame().estimate.tolist() == [3]
