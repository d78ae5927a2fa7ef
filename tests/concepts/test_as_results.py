"""What the results of chapter 1 give a tracker and a notebook."""

import math
from xml.etree import ElementTree

import watermelon as wm
from watermelon.concepts.free_lunch.learners import coin

MELONS = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")


def cells(result):
    rows = ElementTree.fromstring(result._repr_html_()).iter("tr")
    return [[cell.text for cell in row] for row in rows]


def test_a_version_space():
    assert MELONS.to_dict() == {
        "n_examples": 4,
        "n_positive": 2,
        "size": 3,
        "specific": "(色泽=*; 根蒂=蜷缩; 敲声=浊响)",
        "general": "(色泽=*; 根蒂=蜷缩; 敲声=*) (色泽=*; 根蒂=*; 敲声=浊响)",
    }
    assert cells(MELONS)[:2] == [
        ["色泽", "根蒂", "敲声", "boundary"],
        ["*", "蜷缩", "浊响", "specific"],
    ]
    assert MELONS.steps.to_dict() == {"n_examples": 4, "n_moves": 3}
    assert MELONS.steps[1].to_dict()["size"] == 4


def test_a_large_or_empty_version_space_shows_as_text():
    large = wm.version_space([[0] * 60, [1] * 60], [1, 0])
    empty = wm.version_space([[0], [0]], [1, 0])
    assert (large._repr_html_(), large.to_dict()["size"]) == (None, 2**60 - 1)
    assert (empty._repr_html_(), empty.to_dict()["emptied_by"]) == (None, 1)


def test_steps_past_a_limit_show_as_text(monkeypatch):
    monkeypatch.setattr("watermelon.concepts.versions.consistent.MOST_GENERAL", 1)
    assert MELONS.steps._repr_html_() is None


def test_a_formula_shows_the_attributes_that_it_uses():
    space = wm.HypothesisSpace([2] * 50)
    formula = space.hypothesis({"x50": 1}) | space.hypothesis({"x2": 0})
    assert cells(formula) == [["x2", "x50"], ["*", "1"], ["0", "*"]]
    rules = "if x50=1\nor x2=0"
    assert formula.to_dict() == {"rules": rules, "n_terms": 2, "n_conditions": 2, "optimal": False}
    assert "Never positive" in wm.shortest_dnf([2], 0)._repr_html_()


def test_counts_stay_exact_and_totals_become_floats():
    assert wm.dnf_census([3] * 60, max_terms=1).to_dict() == {
        "at_most/0": 1,
        "at_most/1": 4**60 + 1,
    }
    assert wm.no_free_lunch(coin, [2, 2], [0, 3]).to_dict()["means/coin"] == 0.25
    huge = wm.no_free_lunch(coin, [2], [0], loss=[[0, 10**400], [10**400, 0]])
    assert huge.to_dict()["totals/coin"] == math.inf
