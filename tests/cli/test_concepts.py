import json
import re

import numpy as np
import pytest

MELONS = """编号,色泽,根蒂,敲声,好瓜
1,青绿,蜷缩,浊响,是
2,乌黑,蜷缩,浊响,是
3,青绿,硬挺,清脆,否
4,乌黑,稍蜷,沉闷,否
"""
OPTIONS = "--label", "好瓜", "--positive", "是", "--ignore", "编号"
XOR = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"


@pytest.fixture
def concepts(command, tmp_path):
    def run(text, *options, encoding="utf-8"):
        (tmp_path / "in.csv").write_text(text, encoding)
        return command("concepts", tmp_path / "in.csv", *options)

    return run


def test_the_books_version_space(concepts):
    status, out, err = concepts(MELONS, *OPTIONS, "--json")
    result = json.loads(out)
    assert (status, err, result["size"], result["rules"]) == (0, "", 3, None)
    assert result["specific"] == [{"根蒂": "蜷缩", "敲声": "浊响"}]
    assert result["general"] == [{"根蒂": "蜷缩"}, {"敲声": "浊响"}]
    assert [(s["example"], s["size"]) for s in result["steps"]] == [(1, 8), (2, 4), (3, 3)]


def test_the_text_has_the_lattice_and_the_steps(concepts):
    lines = concepts(MELONS, *OPTIONS)[1].splitlines()
    assert "Version space: 3 hypotheses, out of 49" in lines
    assert "  2  (色泽=*; 根蒂=蜷缩; 敲声=浊响)" in lines
    assert "  Example 3, negative (青绿, 硬挺, 清脆): 3 hypotheses left" in lines


def test_a_messy_file_gives_the_same(concepts):
    messy = "西瓜数据集\r\n\r\n" + MELONS.replace(",", " ; ").replace("\n", "\r\n\r\n")
    read, *result = concepts(messy, *OPTIONS, encoding="gbk")[1].splitlines()
    assert result == concepts(MELONS, *OPTIONS)[1].splitlines()[1:]
    assert re.match(r"Read 4 rows \(.*encoding gb", read)


def test_it_begins_with_what_was_read(concepts):
    assert concepts(MELONS, *OPTIONS)[1].splitlines()[:3] == [
        "Read 4 rows.",
        "Classes in '好瓜': 2 positive ('是'), 2 negative ('否').",
        "Attributes (3): '色泽', '根蒂', '敲声'; left out: '编号'.",
    ]


@pytest.mark.parametrize("gap", ["0,243", "", "NA", "?"])
def test_measurements_get_thresholds(concepts, gap):
    text = f"zip;doors;密度;y\n007;2;0,697;1\n7;5more;0,403;1\n007;2;0,36;0\n7;4;{gap};0\n"
    result = json.loads(concepts(text, "--label", "y", "--json")[1])
    assert result["read"][2].endswith("numbers: '密度'.")
    assert result["rules"]["terms"] == [{"密度": [{"operator": ">", "value": 0.38}]}]


def test_a_rule_does_not_ask_for_the_number_of_the_row(concepts):
    text = "n,a,b,y\n1,0,0,0\n2,1,1,0\n3,0,1,1\n4,1,0,1\n"
    result = json.loads(concepts(text, "--label", "y", "--json")[1])
    assert result["read"][-1] == "Left out of the rules, as it numbers the rows: 'n'."
    assert result["rules"]["terms"] == [{"a": "0", "b": "1"}, {"a": "1", "b": "0"}]


def test_noisy_labels_get_the_rules_that_the_data_support(concepts):
    rng = np.random.default_rng(0)
    rows = [(a, b, (a > 49) ^ (noise < 10)) for a, b, noise in rng.integers(0, 100, (600, 3))]
    out = concepts("a,b,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in rows), "--label", "y")[1]
    assert re.search(r"Rules that the data support .*:\n  if a > 49\n\n", out)


def test_an_empty_version_space_gives_rules(concepts):
    result = json.loads(concepts(XOR, "--label", "y", "--json")[1])
    assert (result["size"], result["general"], result["emptied_by"]) == (0, [], 3)
    assert result["best_conjunction"]["errors"] == 1
    assert result["rules"] == {
        "terms": [{"a": "0", "b": "1"}, {"a": "1", "b": "0"}],
        "errors": 0,
        "optimal": True,
        "max_terms": None,
    }


def test_conflicts_are_named(concepts):
    out = concepts(XOR + "0,1,0\n", "--label", "y")[1]
    assert "Examples 2, 5 are one instance with both labels" in out
    assert "Shortest rule set (errors: 1; proved best)" in out


def test_steps_are_cut_unless_all_are_asked_for(concepts):
    rows = [",".join("xo"[i == j] for j in range(12)) + ",1" for i in range(12)]
    text = "\n".join([",".join("abcdefghijkl") + ",y", *rows])
    for options, expected in ((), (10, True)), (("--all-steps",), (12, False)):
        result = json.loads(concepts(text, "--label", "y", "--json", *options)[1])
        assert (len(result["steps"]), result["more_steps"]) == expected


@pytest.mark.parametrize("text", [XOR, "a,b,y\n$x,<b>,1\n\\y,_z,0\n"])
def test_files_are_written(concepts, tmp_path, text):
    paths = tmp_path / "a.svg", tmp_path / "a.json"
    status, out, _ = concepts(text, "--label", "y", "--json", "-o", paths[0], "-o", paths[1])
    assert (status, paths[1].read_text("utf-8")) == (0, out)
    assert "</svg>" in paths[0].read_text("utf-8")


def test_ids_and_gaps_are_mentioned(concepts):
    assert "'编号' differs in every row" in concepts(MELONS, *OPTIONS[:4])[2]
    assert "row 3, column 'a': empty cells" in concepts("a,y\nx,1\n,0\n", "--label", "y")[2]


def test_values_cannot_steer_the_terminal(concepts):
    out = concepts("a\x1b[2J,y\n\x1b[31mred,1\nblue,0\n", "--label", "y")[1]
    assert "\x1b" not in out
    assert r"\x1b[31mred" in out


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (MELONS, ["--label", "好瓜"], "name the positive one by --positive"),
        (MELONS, [*OPTIONS, "--ignore", "色"], "did you mean '色泽'"),
        ("a,y\nx,是\nz,否\nx,?\n", ["--label", "y", "--positive", "是"], "'?' is a missing label"),
        ("a,b,c,y\nx,x,x,1\nz,z,z,0\n合计,,,2\n", ["--label", "y", "--positive", "1"], "a footer"),
        (XOR, ["--label", "y", "--ignore", "a", "--ignore", "b"], "no column is left"),
        (
            "a,y\n0.1x,0\n" + "".join(f"0.{i // 2},{i % 2}\n" for i in range(40)),
            ["--label", "y"],
            "row 2, column 'a': '0.1x' is not a number",
        ),
    ],
)
def test_what_is_refused(concepts, text, options, message):
    status, out, err = concepts(text, *options)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize("form", ["2024-03-{:02}", "2024/3/{}", "2024年3月{}日", "{:02}.03.2024"])
def test_dates_have_thresholds(concepts, form):
    days = [*range(1, 29)] * 2
    rows = [f"{form.format(day)},{int(day > 9)}" for day in days]
    status, out, _ = concepts("\n".join(["day,y", *rows, "NA,0", ",0"]), "--label", "y", "--json")
    result = json.loads(out)
    assert (status, result["read"][2]) == (0, "Attributes (1): 'day'; times: all.")
    assert result["rules"]["terms"] == [{"day": [{"operator": ">", "value": form.format(9)}]}]
