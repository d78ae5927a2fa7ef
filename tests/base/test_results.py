"""The base of the result types: flat dicts, frames and tables for notebooks."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pytest

from watermelon import InputError
from watermelon._base import frames
from watermelon._base.results import Result, html_table


@pytest.fixture(autouse=True, params=["pandas", "polars"])
def library(request, monkeypatch):
    monkeypatch.setattr(frames, "find_spec", lambda name: request.param == name)


@dataclass
class Row(Result):
    value: Any
    _hidden: int = 0


@dataclass
class Rows(Result):
    columns: Any
    _keyed_by = ("model", "segment")

    def to_frame(self):
        return frames.data_frame(self.columns)


def cells(html):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(html).iter("tr")]


def notes(html):
    return [note.text for note in ElementTree.fromstring(html).iter("p")]


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (np.float32(0.5), 0.5),
        (np.float64(0.5), 0.5),
        (np.array(3), 3),
        (np.True_, True),
        (np.str_("好瓜"), "好瓜"),
        (Fraction(1, 4), 0.25),
        (10**30, 10**30),
    ],
)
def test_values_become_pythons_own(value, plain):
    assert Row(value).to_dict() == {"value": plain}
    assert type(Row(value).to_dict()["value"]) is type(plain)


def test_nested_values_are_named_by_their_path():
    nested = Row({("a", 1): Row(2.0), "array": np.ones(3), "none": None})
    assert nested.to_dict() == {"value/a/1/value": 2.0}


def test_rows_are_named_by_their_keys():
    rows = Rows({"model": ["a", "a"], "segment": [None, "北"], "f1": [0.5, 0.25]})
    assert rows.to_dict() == {"a/f1": 0.5, "a/北/f1": 0.25}


def test_no_value_is_lost_to_another_of_its_name():
    with pytest.raises(InputError, match="'value/1'"):
        Row({1: 0.5, "1": 0.25}).to_dict()


def test_no_row_is_lost_to_another_of_its_name():
    with pytest.raises(InputError, match="'a/b/f1'"):
        Rows({"model": ["a", "a"], "segment": ["b", "b"], "f1": [0.5, 0.25]}).to_dict()


def test_a_result_of_one_row():
    assert cells(Row(0.123456)._repr_html_()) == [["value"], ["0.1235"]]
    assert cells(Row(123456.7)._repr_html_()) == [["value"], ["123457"]]


def test_text_stays_text():
    text = "<script>$a$ & 好瓜</script>"
    html = html_table(frames.data_frame({text: [text, None, "a\u202eb"]}), text)
    assert cells(html) == [[text], [text], [""], ["a\\u202eb"]]
    assert notes(html) == [text]


def test_a_long_table_shows_its_ends():
    html = html_table(frames.data_frame({"n": np.arange(1000)}))
    assert " ".join(cell for (cell,) in cells(html)) == "n 0 1 2 3 4 … 995 996 997 998 999"
    assert notes(html) == ["1,000 rows × 1 columns"]


def test_a_wide_table_and_a_long_cell_are_cut():
    header, row = cells(html_table(frames.data_frame({f"c{j}": ["x" * 500] for j in range(99)})))
    assert header == [*(f"c{j}" for j in range(30)), "…"]
    assert row == ["x" * 200 + "…"] * 30 + ["…"]
