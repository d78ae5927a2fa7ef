"""Which of several models is the best, and how good the one that came first really is."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from watermelon._base.results import Result
from watermelon.inference.pvalues import critical_value, holm

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class Selection(Result, Generic[Name]):
    """The best of several models, or those that are still in contention.

    Attributes
    ----------
    best : object or None
        The model that is shown to beat all the others.
    contenders : tuple
        The leader and the models that it does not beat, best first.
    pvalue : float
        The lowest level at which the leader would be the best.
    corrected : dict
        For each pair of models, the lowest level at which they would be said to differ.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> learners = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    >>> wm.benchmark(learners, {"iris": load_iris(return_X_y=True)}, cv=3).select().contenders
    ('bayes',)
    """

    best: Name | None
    contenders: tuple[Name, ...]
    pvalue: float
    corrected: dict[tuple[Name, Name], float]

    def _facts(self) -> dict[str, object]:
        return {**super()._facts(), "contenders": ", ".join(map(str, self.contenders))}


def select(
    estimates: Mapping[Name, float],
    pvalues: Mapping[tuple[Name, Name], float],
    higher_is_better: bool | None,
    alpha: float,
) -> Selection[Name]:
    """From each model's estimate, and the two-sided p-value of each pair in either order.

    The leader is the best if it beats every rival in an uncorrected test. That is wrong with a
    chance of at most `alpha`, however the models are correlated (Gutmann and Maymin, 1987; Sood,
    2025). Any other difference needs Holm's correction for all pairs.

    A model without an estimate takes no part, and a p-value that is NaN or missing shows nothing.
    Without a direction, every model stays in contention.

    >>> pvalues = {("a", "b"): 0.04, ("a", "c"): 0.03, ("b", "c"): 0.9}
    >>> select({"a": 0.9, "b": 0.8, "c": 0.8}, pvalues, True, 0.05).best
    'a'
    """
    corrected = dict(zip(pvalues, holm(list(pvalues.values())).tolist(), strict=True))
    sign = 1 if higher_is_better is False else -1
    defined = (name for name, estimate in estimates.items() if not math.isnan(estimate))
    ranked = sorted(defined, key=lambda name: sign * estimates[name])
    if higher_is_better is None or len(ranked) < 2:
        return Selection(None, tuple(ranked), math.nan, corrected)
    leader, *rivals = ranked
    pairs = [(leader, rival) if (leader, rival) in pvalues else (rival, leader) for rival in rivals]
    pvalue = float(np.max([pvalues.get(pair, math.nan) for pair in pairs]))
    if estimates[leader] == estimates[rivals[0]]:
        pvalue = 1.0
    corrected |= {pair: pvalue for pair in pairs if pvalue < corrected.get(pair, math.nan)}
    unbeaten = [
        rival
        for rival, pair in zip(rivals, pairs, strict=True)
        if not corrected.get(pair, math.nan) <= alpha
    ]
    return Selection(None if unbeaten else leader, (leader, *unbeaten), pvalue, corrected)


def leader_stretch(n_models: int, correlation: float, level: float) -> float:
    """By what factor the leader's interval must reach further on the side of the worse values.

    The highest of several equal estimates is too high. That side takes its critical value from
    the distribution of their maximum (maxT: Westphal and Brannath, 2020), for one `correlation`
    between all of them. The other side keeps its own, and what it no longer needs of the error
    rate goes to the first. So two models need no stretch (Benjamini, Hechtlinger and Stark, 2019).
    """
    if n_models <= 2 or correlation >= 1:
        return 1.0
    from scipy.special import ndtr

    usual, shared = critical_value(level), max(correlation, 0.0)
    # The maximum is a shared normal term plus the largest of the models' own terms.
    own = np.linspace(-9, 9, 1801)
    weights = np.exp(-(own**2) / 2) * ndtr(own) ** (n_models - 1)
    spread = max(math.sqrt(shared), 0.02)

    bounds = np.append(-usual, np.linspace(usual, usual + 4, 81))
    shares = ndtr((bounds[:, None] - math.sqrt(1 - shared) * own) / spread)
    below = np.average(shares, axis=1, weights=weights)
    return float(np.interp(level, below[1:] - below[0], bounds[1:])) / usual
