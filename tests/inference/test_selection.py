from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest
from scipy.special import ndtr
from statsmodels.stats.multitest import multipletests

from watermelon.inference.selection import leader_stretch, select

ESTIMATES = {"c": 0.7, "a": 0.9, "b": 0.8}


def selected(ab, ac, bc, higher_is_better=True, estimates=ESTIMATES):
    return select(
        estimates, {("a", "b"): ab, ("c", "a"): ac, ("b", "c"): bc}, higher_is_better, 0.05
    )


def test_a_leader_that_beats_each_rival_needs_no_correction():
    selection = selected(0.04, 0.03, 0.9)
    assert astuple(selection)[:3] == ("a", ("a",), 0.04)
    assert list(selection.corrected.values()) == [0.04, 0.04, 0.9]
    assert selected(0.9, 0.03, 0.04, higher_is_better=False).best == "c"


def test_without_a_winner_a_model_drops_out_only_by_holms_correction():
    assert astuple(selected(0.6, 0.03, 0.5))[:2] == (None, ("a", "b", "c"))
    selection = selected(0.6, 0.01, 0.5)
    assert astuple(selection)[:2] == (None, ("a", "b"))
    holm = multipletests([0.6, 0.01, 0.5], method="holm")[1]
    assert selection.corrected["c", "a"] == pytest.approx(holm[1])


def test_no_winner_without_a_direction_a_test_or_a_rival():
    assert astuple(selected(0.0, 0.0, 0.0, higher_is_better=None))[:2] == (None, ("a", "b", "c"))
    assert astuple(selected(np.nan, 0.0, 0.0))[:2] == (None, ("a", "b"))
    assert astuple(select(ESTIMATES, {}, True, 0.05))[:2] == (None, ("a", "b", "c"))
    assert astuple(select({"a": 0.9, "b": np.nan}, {}, True, 0.05))[:2] == (None, ("a",))


@pytest.mark.parametrize("means", [[0, 0], [0, 0, 0], [0] * 8, [0, 0, -9, -9], [0, 0, 0, -2, -3]])
def test_a_best_model_is_seldom_dropped(means):
    r, n = np.random.default_rng(0), len(means)
    mixing = r.normal(size=(n, n)) / n**0.5
    pairs, wrong = list(combinations(range(n), 2)), []
    errors = {(a, b): np.linalg.norm(mixing[a] - mixing[b]) for a, b in pairs}
    for x in means + r.normal(size=(2500, n)) @ mixing.T:
        pvalues = {(a, b): 2 * ndtr(-abs(x[a] - x[b]) / errors[a, b]) for a, b in pairs}
        contenders = select(dict(enumerate(x)), pvalues, True, 0.05).contenders
        wrong.append(not set(range(means.count(0))) <= set(contenders))
    assert 0.01 < np.mean(wrong) < 0.065


@pytest.mark.parametrize("correlation", [0, 0.5, 0.99])
@pytest.mark.parametrize("n", [2, 3, 20])
def test_the_stretched_interval_covers_the_best_of_equal_models(n, correlation):
    r = np.random.default_rng(0)
    highest = r.normal(size=(50_000, n)).max(1) * (1 - correlation) ** 0.5
    highest += r.normal(size=len(highest)) * correlation**0.5
    covered = (highest > -1.96) & (highest < 1.96 * leader_stretch(n, correlation, 0.95))
    assert covered.mean() == pytest.approx(0.95, abs=0.004)
