"""The splits of one experiment, drawn once, checked, and with their design recognised."""

import copy
import numbers
from collections.abc import Iterable
from itertools import accumulate, combinations
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError, LimitError
from watermelon._base.labels import class_codes
from watermelon._base.machine import require_memory
from watermelon._base.options import is_listed
from watermelon._base.seeds import as_seed
from watermelon.experiments.inputs.data import Dataset
from watermelon.experiments.splitters import CrossValidation, LeaveOneOut, Splitter
from watermelon.summaries.groups import Groups

_MOST_FITS = 1_000_000
PAIRS = list(combinations(range(6), 2))  # of sixths of the data


class Splits(Protocol):
    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[Any, Any]]: ...


Cv: TypeAlias = int | Splits | Iterable[tuple[Any, Any]]


class Split(NamedTuple):
    """Row numbers. A training set of every other row is left out, to keep memory linear.

    With `cuts`, the test rows are several sets, each of which is scored on its own.
    """

    listed_train: Array | None
    test: Array
    n_rows: int
    cuts: tuple[int, ...] = ()

    @property
    def train(self) -> Array:
        if self.listed_train is not None:
            return self.listed_train
        others = np.ones(self.n_rows, bool)
        others[self.test] = False
        return np.flatnonzero(others)

    @property
    def n_train(self) -> int:
        """A row that is drawn twice counts once."""
        if self.listed_train is None:
            return self.n_rows - len(self.test)
        return int(np.count_nonzero(np.bincount(self.listed_train)))


class Design(NamedTuple):
    """`pools` says that the test sets are too small to be scored one by one.

    For intervals, `sixths` deals the rows into parts 0 to 5; 6 is for the rows of no split.
    """

    splits: list[Split]
    pools: bool = False
    is_bootstrap: bool = False
    sixths: Array | None = None

    @property
    def n_scored(self) -> int:
        """The bootstrap has one more fit than its splits: trained and tested on all the rows."""
        return len(self.splits) + self.is_bootstrap

    def split(self, number: int) -> Split:
        """After the scored fits, each pair of sixths trains a model that the other four test."""
        if number < len(self.splits):
            return self.splits[number]
        rows = np.arange(self.splits[0].n_rows)
        if number < self.n_scored:
            return Split(rows, rows, len(rows))
        a, b = PAIRS[number - self.n_scored]
        tests = [np.flatnonzero(self.sixths == i) for i in range(6) if i not in (a, b)]
        train = np.flatnonzero((self.sixths == a) | (self.sixths == b))
        return Split(train, np.concatenate(tests), len(rows), (*accumulate(map(len, tests[:3])),))


def are_periods(splits: list[Split]) -> bool:
    """Whether each test set is a run of neighbouring rows, as in a time series."""
    return all(1 < len(split.test) == np.ptp(split.test) + 1 for split in splits)


def sixths_of(splits: list[Split], data: Dataset, seed: int) -> Array:
    """Rows that the splits keep together, as a group or as a period, stay together.

    Other rows are dealt at random, and each class reaches as many sixths as it can.
    """
    is_used = np.full(len(data.y), any(split.listed_train is None for split in splits))
    for split in () if is_used.all() else splits:
        is_used[split.train] = is_used[split.test] = True
    unit_of = np.arange(len(data.y)) if data.groups is None else data.groups
    rng, sixths = np.random.default_rng([seed, 6]), np.zeros(unit_of.max() + 1, np.uint8)
    units = np.flatnonzero(np.bincount(unit_of, is_used))
    sixths[units] = rng.permutation(len(units)) % 6
    if data.groups is None and are_periods(splits):
        sixths[units] = np.arange(len(units)) * 6 // len(units)
    elif data.groups is None and data.classes is not None:
        (codes,), classes = class_codes(y=data.y)
        for places in Groups(codes[units], 0, len(classes)).members():
            parts = rng.permutation(6)[: len(places)]
            sixths[rng.choice(units[places], len(parts), replace=False)] = parts
    return np.where(is_used, sixths[unit_of], np.uint8(6))


def draw_splits(cv: Any, data: Dataset, seed: int, n_learners: int = 1) -> Design:
    """From a splitter, a number of folds, or pairs of training and test rows."""
    n_rows = len(data.y)
    if isinstance(cv, numbers.Integral):
        cv = CrossValidation(int(cv))
    if not isinstance(cv, str | type) and hasattr(cv, "split"):
        pairs = _pairs(copy.deepcopy(cv), data, seed, n_learners)
    elif is_listed(cv):
        pairs = cv
    else:
        raise InputTypeError(f"cv must be a splitter, a number of folds or splits, not {cv!r}")
    splits = [_checked(number, pair, n_rows, data.groups) for number, pair in enumerate(pairs)]
    if not splits:
        raise InputError("cv gave no splits")
    pools = isinstance(cv, LeaveOneOut) or all(len(split.test) == 1 for split in splits)
    pools = pools and len(splits) > 1 and folds_per_repeat([s.test for s in splits], n_rows) > 0
    return Design(splits, pools)


def experiment_seed(rng: Any, cv: Any, default: int | None = None) -> int:
    """The seed of whatever has none of its own. A seeded splitter is enough to fix a result."""
    if rng is None:
        rng = copy.deepcopy(getattr(cv, "random_state", None))
    return as_seed(default if rng is None else rng)


def folds_per_repeat(tests: list[Array], n_rows: int) -> int:
    """k, if each k test sets in a row hold every row once; otherwise 0."""
    k = int(np.searchsorted(np.cumsum([len(test) for test in tests]), n_rows)) + 1
    repeats = (np.concatenate(tests[i : i + k]) for i in range(0, len(tests), k))
    is_whole = all((np.bincount(rows, minlength=n_rows) == 1).all() for rows in repeats)
    return k if is_whole and len(tests) % k == 0 else 0


def require_fits(n_fits: int) -> None:
    if n_fits > _MOST_FITS:
        raise LimitError(f"this would take {n_fits:,} fits; the limit is {_MOST_FITS:,}")


def _pairs(cv: Any, data: Dataset, seed: int, n_learners: int) -> Any:
    if getattr(cv, "random_state", 0) is None:
        cv.random_state = seed % 2**32
    if isinstance(cv, Splitter) and cv.stratify == "auto":
        cv.stratify = data.classes is not None
    if hasattr(cv, "get_n_splits"):
        require_fits(n_learners * (n_splits := cv.get_n_splits(data.X, data.y, data.groups)))
        if hasattr(cv, "n_repeats"):  # a repeat's row numbers, and its predictions
            require_memory(f"{n_splits:,} splits", 16 * cv.n_repeats * len(data.y))
    return cv.split(data.X, data.y, data.groups)


def _checked(number: int, pair: Any, n_rows: int, groups: Array | None) -> Split:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputTypeError(f"split {number} of cv must be a pair of training and test rows")
    train, test = (_row_numbers(number, rows, n_rows) for rows in pair)
    trained = np.zeros(n_rows, bool)
    trained[train] = True
    if trained[test].any():
        raise InputError(f"split {number} of cv tests on rows that it trains on")
    if groups is not None and np.isin(groups[test], groups[train]).any():
        raise InputError(
            f"split {number} of cv puts a group on both sides; use a splitter that heeds groups, "
            "such as CrossValidation"
        )
    trained[test] = True
    is_the_rest = trained.all() and (train[1:] > train[:-1]).all()
    return Split(None if is_the_rest else train, test, n_rows)


def _row_numbers(number: int, given: Any, n_rows: int) -> Array:
    rows = np.asarray(given)
    if rows.dtype == np.bool_ and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if rows.size == 0:
        raise InputError(f"split {number} of cv has an empty side")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise InputError(f"split {number} of cv must hold row numbers from 0 to {n_rows - 1}")
    return rows.astype(np.intp)
