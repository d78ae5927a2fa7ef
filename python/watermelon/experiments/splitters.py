"""Section 2.2: hold-out, cross-validation and the bootstrap, for any `cv=`."""

import math
import numbers
import warnings
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from sklearn.model_selection import BaseCrossValidator, KFold, StratifiedKFold

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, warn
from watermelon._base.options import number_between, one_of, whole_number
from watermelon._base.seeds import as_seed
from watermelon._base.text import listing
from watermelon.experiments.inputs.data import indexable, take
from watermelon.experiments.inputs.units import Units, common_rows, read_units

Stratify = bool | Literal["auto"]
Sides = Iterator[tuple[Array, Array]]


class Splitter(BaseCrossValidator):  # type: ignore[misc]
    """Subclasses say how often each unit is on each side; this turns that into rows."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_repeats: int, stratify: Stratify, random_state: Any) -> None:
        self.n_repeats = whole_number("n_repeats", n_repeats, minimum=1)
        self.stratify = one_of("stratify", stratify, ("auto", True, False))
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Sides:
        """Yield the training rows and the test rows of each split, both in rising order."""
        units = read_units(X, y, groups, self.stratify)
        if len(units.strata) < 2:
            raise InputError(f"a split needs at least two {units.noun}, but there is one")
        is_told = units.class_of is None
        for train, test in self._sides(units, as_seed(self.random_state, "random_state")):
            rows = units.rows(train), units.rows(test)
            is_told = is_told or _tell_of_absent_classes(units, training=rows[0], test=rows[1])
            yield rows

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` yields."""
        return self.n_repeats

    def _sides(self, units: Units, seed: int) -> Sides:
        raise NotImplementedError


class HoldOut(Splitter):
    """Hold out `test_size`, a share or a number, of the rows; `n_repeats` times over.

    Class labels are stratified, and each class of two or more rows reaches both sides. With
    `groups`, whole groups are held out, and `test_size` counts groups.
    """

    def __init__(
        self,
        test_size: float = 0.3,
        *,
        n_repeats: int = 1,
        stratify: Stratify = "auto",
        random_state: Any = None,
    ) -> None:
        super().__init__(n_repeats, stratify, random_state)
        self.test_size = test_size
        size_of("test_size", test_size, 1)

    def _sides(self, units: Units, seed: int) -> Sides:
        rng = np.random.default_rng(seed)
        for _ in range(self.n_repeats):
            test = _parts(units, rng, test_size=self.test_size) == 1
            yield ~test, test


class CrossValidation(Splitter):
    """`n_repeats` times `n_splits`-fold cross-validation, shuffled afresh for each repeat.

    Class labels are stratified. With `groups`, the folds are made of whole groups.
    """

    def __init__(
        self,
        n_splits: int = 10,
        *,
        n_repeats: int = 1,
        stratify: Stratify = "auto",
        random_state: Any = None,
    ) -> None:
        super().__init__(n_repeats, stratify, random_state)
        self.n_splits = whole_number("n_splits", n_splits, minimum=2)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` yields: folds times repeats."""
        return self.n_splits * self.n_repeats

    def _sides(self, units: Units, seed: int) -> Sides:
        strata, k = units.strata, self.n_splits
        if k > len(strata):
            raise InputError(f"{k} folds need {k} {units.noun}, but there are {len(strata)}")
        state, sizes = np.random.RandomState(seed % 2**32), np.bincount(strata)
        fold_of = np.empty(len(strata), np.min_scalar_type(k))
        for _ in range(self.n_repeats):
            if sizes.max() < k:  # scikit-learn refuses these
                order = units.shuffled(np.random.default_rng(as_seed(state)))
                fold_of[order] = np.arange(len(order)) % k
            else:
                kind = StratifiedKFold if len(sizes) > 1 else KFold
                with warnings.catch_warnings(action="ignore"):  # ours names the rare class
                    folds = kind(k, shuffle=True, random_state=state).split(strata, strata)
                    for fold, (_, test) in enumerate(folds):
                        fold_of[test] = fold
            yield from ((fold_of != fold, fold_of == fold) for fold in range(k))


class LeaveOneOut(Splitter):
    """Test on each row in turn, or with `groups` on each group, and train on all the others."""

    def __init__(self) -> None:
        super().__init__(1, False, 0)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` yields: one for each row or group."""
        return len(read_units(X, y, groups, False).strata)

    def _sides(self, units: Units, seed: int) -> Sides:
        numbers = np.arange(len(units.strata))
        return ((numbers != unit, numbers == unit) for unit in numbers)


class Bootstrap(Splitter):
    """Train on rows drawn with replacement, and test on those never drawn (about 1/e of them).

    Each class is drawn on its own, and again until it leaves a row out, so that no test set is
    empty. With `groups`, whole groups are drawn.
    """

    def __init__(
        self, n_repeats: int = 200, *, stratify: Stratify = "auto", random_state: Any = None
    ) -> None:
        super().__init__(n_repeats, stratify, random_state)

    def _sides(self, units: Units, seed: int) -> Sides:
        rng, strata = np.random.default_rng(seed), units.strata
        if np.bincount(strata).max() < 2:
            strata = np.zeros_like(strata)
        order, sizes = strata.argsort(kind="stable"), np.bincount(strata)
        members = np.split(order, sizes.cumsum()[:-1])
        for _ in range(self.n_repeats):
            times = np.ones(len(strata), np.intp)
            for stratum in members:
                n = len(stratum)
                while n > 1 and times[stratum].all():
                    times[stratum] = np.bincount(rng.integers(n, size=n), minlength=n)
            yield times, times == 0


def train_validation_test_split(
    *arrays: Any,
    validation_size: float = 0.2,
    test_size: float = 0.2,
    stratify: Any = "auto",
    groups: Any = None,
    rng: Any = None,
) -> list[Any]:
    """Cut each array in three: `X_train, X_validation, X_test, y_train, y_validation, y_test`.

    Sizes are shares of the whole, or numbers. The second array is stratified if it holds class
    labels; `stratify` may also be True, False, or labels. With `groups`, sizes count groups.
    """
    common_rows(**{f"array {place + 1}": array for place, array in enumerate(arrays)})
    if stratify is None or isinstance(stratify, bool | str):
        labels = arrays[1] if len(arrays) > 1 else None
        stratify = one_of("stratify", stratify or False, ("auto", True, False))
    else:
        labels, stratify = stratify, True
    units = read_units(arrays[0], labels, groups, stratify)
    generator = np.random.default_rng(as_seed(rng))
    part_of = _parts(units, generator, validation_size=validation_size, test_size=test_size)
    names = ("training", "validation", "test")
    parts = {name: units.rows(part_of == part) for part, name in enumerate(names)}
    _tell_of_absent_classes(units, **parts)
    return [take(array, rows) for array in map(indexable, arrays) for rows in parts.values()]


def size_of(name: str, size: Any, total: int) -> int:
    """A whole number as it is; a share of `total`, rounded up."""
    if isinstance(size, numbers.Integral):
        return whole_number(name, size, minimum=1)
    share = number_between(name, size, 0, 1, ends=False)
    return max(1, math.ceil(round(share * total, 9)))  # 0.07 * 100 is a little over 7


def _parts(units: Units, rng: np.random.Generator, **sizes: Any) -> Array:
    """For each unit, 0 if it trains, or the place from 1 of the part in `sizes` that it joins."""
    total = len(units.strata)
    wanted = [size_of(name, size, total) for name, size in sizes.items()]
    if sum(wanted) >= total:
        asked = " and ".join(f"{name}={size}" for name, size in sizes.items())
        raise InputError(f"{asked} would leave none of the {total} {units.noun} for training")
    left = np.bincount(units.strata)
    shares: list[Array] = []
    for part in range(len(wanted), 0, -1):
        shares.insert(0, _apportion(wanted[part - 1], left, part, rng))
        left = left - shares[0]
    counts = np.column_stack([left, *shares])
    part_of = np.empty(total, np.uint8)
    part_of[units.shuffled(rng)] = np.indices(counts.shape)[1].ravel().repeat(counts.ravel())
    return part_of


def _apportion(wanted: int, sizes: Array, reserved: int, rng: np.random.Generator) -> Array:
    """Share `wanted` among strata by size; if it can, each gives one and keeps `reserved`."""
    most = np.maximum(sizes - reserved, (sizes > 1).astype(int))
    most = most if most.sum() >= wanted else sizes
    least = np.minimum(most, sizes > 1)
    least = least if least.sum() <= wanted else 0 * least
    quota = sizes * wanted / sizes.sum() + 1e-6 * rng.random(len(sizes))  # ties fall at random
    taken: Array = np.clip(quota.astype(int), least, most)
    while short := wanted - int(taken.sum()):
        step = 1 if short > 0 else -1
        free = np.flatnonzero(taken < most if short > 0 else taken > least)
        taken[free[(step * (taken - quota))[free].argsort()[: abs(short)]]] += step
    return taken


def _tell_of_absent_classes(units: Units, **sides: Array) -> bool:
    if units.class_of is None:
        return False
    for side, rows in sides.items():
        absent = np.bincount(units.class_of[rows], minlength=len(units.classes)) == 0
        if absent.any():
            warn(
                f"a {side} set has no row of the class {listing(units.classes[absent])}, which "
                f"is in too few {units.noun} for this split; use fewer folds or larger parts, or "
                "merge rare classes",
                UserWarning,
            )
            return True
    return False
