"""The simulation grid. Each module here lists its `FAMILIES`, and `simulate.py` runs them."""

import math
import pkgutil
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import NamedTuple

import numpy as np


def at_least(low):
    return low, math.inf


def at_most(high):
    return -math.inf, high


ANY = at_most(math.inf)
BOUNDS = {"coverage": at_least(0.93), "false positives": at_most(0.065)}
CHANCE = 2  # standard errors by which a figure may pass its bound, as trials are few


@dataclass(frozen=True)
class Family:
    """One kind of data. `trial(rng)` draws a sample, and gives `{figure: number or bool}`.

    A figure such as "power" or "width" is averaged over the trials in which it is not NaN. To
    judge several things on one sample, give `{(subject, figure): ...}`. `bounds` has the same keys,
    or a figure alone for every subject, and adds to `BOUNDS`. The tests run `quick` trials.
    If the family `can_focus`, its trial takes `subjects=`, the only ones that need more trials.
    """

    name: str
    trial: Callable[[np.random.Generator], Mapping]
    trials: int = 1000
    bounds: Mapping = field(default_factory=dict)
    quick: int = 0
    can_focus: bool = False

    def run(self, trials, subjects=()):
        """The outcomes of the trials with these numbers; each number has its own seed."""
        seed = zlib.crc32(self.name.encode())
        options = {"subjects": subjects} if self.can_focus else {}
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return [self.trial(np.random.default_rng([seed, trial]), **options) for trial in trials]

    def figures(self, outcomes):
        values, bounds = defaultdict(list), BOUNDS | dict(self.bounds)
        for outcome in outcomes:
            for key, value in outcome.items():
                values[key].append(value)
        for key, own in values.items():
            subject, name = key if isinstance(key, tuple) else ("", key)
            own = np.array(own, float)
            own = own[~np.isnan(own)]
            mean, error = (own.mean(), own.std() / len(own) ** 0.5) if len(own) else (np.nan, 0)
            yield Figure(subject, name, mean, error, *bounds.get(key, bounds.get(name, ANY)))


class Figure(NamedTuple):
    subject: str
    name: str
    mean: float
    error: float
    low: float
    high: float

    def is_past(self, slack=0):
        is_bounded = (self.low, self.high) != ANY
        return is_bounded and not self.low - slack <= self.mean <= self.high + slack

    @property
    def is_miss(self):
        return self.is_past(CHANCE * self.error)

    def __str__(self):
        mark = " MISS" if self.is_miss else " ?" if self.is_past() else ""
        return f"{self.name} {self.mean:.3f}{mark}"


def families():
    """Every family, under its module's name and its own."""
    return {
        f"{module.name}/{family.name}": family
        for module in pkgutil.iter_modules(__path__)
        for family in import_module(f"{__name__}.{module.name}").FAMILIES
    }
