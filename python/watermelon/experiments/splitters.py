"""Section 2.2: hold-out, cross-validation and the bootstrap, for any `cv=`."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from watermelon._base.arrays import Array, as_array, as_column
from watermelon._base.distinct import distinct_items
from watermelon._base.errors import InputError, InputTypeError, LimitError, warn
from watermelon._base.labels import class_codes
from watermelon._base.machine import require_memory
from watermelon._base.options import number_between, one_of, whole_number
from watermelon._base.seeds import Seed, as_seed
from watermelon._base.text import listing
from watermelon.experiments.inputs.data import common_rows, group_codes, indexable, take

Stratify = bool | Literal["auto"]
_ROWS_THAT_ALWAYS_FIT, _MOST_ROWS = 2**20, 2**32 - 1
_FEW_LABELS = 20
_ROWS_PER_LABEL = 5


class Units(NamedTuple):
    """What a splitter shares out: rows, or whole groups of rows.

    `strata` has a number per unit. `unit_of` and `class_of` have one per row, if they apply.
    """

    strata: Array
    sizes: Array  # of the strata
    unit_of: Array | None
    class_of: Any = None
    classes: Any = None
    class_sizes: Any = None

    @property
    def noun(self) -> str:
        return "rows" if self.unit_of is None else "groups"

    def by_row(self, values: Array) -> Array:
        return values if self.unit_of is None else values.take(self.unit_of)

    def members(self) -> list[Any]:
        """An index of each stratum's units."""
        if len(self.sizes) == 1:
            return [slice(None)]
        return np.split(self.strata.argsort(kind="stable"), self.sizes.cumsum()[:-1])

    def shuffled(self, rng: np.random.Generator) -> Array:
        """The units by stratum, and in random order within each."""
        order = rng.permutation(len(self.strata))
        return order.take(self.strata.take(order).argsort(kind="stable"))

    def classes_among(self, rows: Array) -> Array:
        """How many of the rows each class has."""
        return np.bincount(self.class_of.take(rows), minlength=len(self.classes))


def _read_units(X: Any, y: Any, groups: Any, stratify: Any) -> Units:
    if (n_rows := common_rows(X=X, y=y, groups=groups)) > _MOST_ROWS:
        raise LimitError(f"there are {n_rows:,} rows to split; the limit is {_MOST_ROWS:,}")
    if n_rows > _ROWS_THAT_ALWAYS_FIT:
        require_memory(f"splitting {n_rows:,} rows", 16 * n_rows)
    unit_of = None if groups is None else group_codes(groups)
    n_units = n_rows if unit_of is None else int(unit_of.max()) + 1
    if stratify is True and y is None:
        raise InputError("stratify=True needs the class labels, y")
    if y is None or not (_holds_classes(y) if stratify == "auto" else stratify):
        return Units(np.zeros(n_units, np.uint8), np.array([n_units]), unit_of)
    (codes,), classes = class_codes(y=y)
    sizes = class_sizes = np.bincount(as_column("y", codes))
    strata = class_of = codes.ravel().astype(np.min_scalar_type(len(classes)))
    if unit_of is not None:  # a group stands for its rarest class, which most needs spreading
        rarity = class_sizes.argsort(kind="stable").argsort()
        rarest = np.full(n_units, len(classes))
        np.minimum.at(rarest, unit_of, rarity[class_of])
        _, strata, sizes = np.unique(rarest, return_inverse=True, return_counts=True)
    return Units(strata, sizes, unit_of, class_of, classes, class_sizes)


def _holds_classes(y: Any) -> bool:
    """Text is; whole numbers are unless so many differ that they look like counts or prices."""
    values = as_array("y", y)
    if values.size != len(values):
        return False
    if values.dtype.kind not in "fiu":
        return values.dtype.kind in "bSUT" or (
            values.dtype.kind == "O" and not isinstance(values.flat[0], float)
        )
    if values.dtype.kind == "f" and (values != np.trunc(values)).any():
        return False
    n_labels = len(distinct_items("y", values)[1])
    return n_labels <= max(min(_FEW_LABELS, len(values) - 1), len(values) / _ROWS_PER_LABEL)


class Splitter(BaseCrossValidator):  # type: ignore[misc]
    """Subclasses say how often each unit trains, and the others test; this turns that into rows."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_repeats: int, stratify: Stratify, random_state: Seed) -> None:
        self.n_repeats = whole_number("n_repeats", n_repeats, minimum=1)
        self.stratify = one_of("stratify", stratify, ("auto", True, False))
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Split the rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            Only its number of rows is used.
        y : array-like, optional
            The labels, for stratifying.
        groups : array-like, optional
            The group of each row. A group is never on both sides.

        Yields
        ------
        train, test : ndarray
            The row numbers of each side, in rising order.
        """
        units = _read_units(X, y, groups, self.stratify)
        if len(units.strata) < 2:
            raise InputError(f"a split needs at least two {units.noun}, but there is one")
        has_warned = units.class_of is None
        for times in self._times(units, as_seed(self.random_state, "random_state")):
            by_row = units.by_row(times)
            test = np.flatnonzero(by_row == 0)
            is_once = by_row.dtype == bool  # which `repeat` is several times slower at
            train = np.flatnonzero(by_row) if is_once else np.arange(len(by_row)).repeat(by_row)
            if not has_warned:
                tested = units.classes_among(test)
                trained = units.class_sizes - tested
                has_warned = _warn_of_absent_classes(units, training=trained, test=tested)
            yield train, test

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : array-like, optional
            As for `split`. Only `LeaveOneOut` needs them.

        Returns
        -------
        int
            How many splits `split` yields.
        """
        return self.n_repeats

    def _times(self, units: Units, seed: int) -> Iterator[Array]:
        raise NotImplementedError


class HoldOut(Splitter):
    """Test on a random part of the rows, and train on the rest.

    Each class with two or more rows reaches both sides.

    Parameters
    ----------
    test_size : float or int, default 0.3
        A share or a number of the rows. With `groups`, it counts groups.
    n_repeats : int, default 1
        How many such splits are drawn.
    stratify : bool or "auto", default "auto"
        Whether each class is shared out in proportion. By default it is, if `y` holds classes.
    random_state : int or Generator, optional
        The seed of the shuffle.

    Examples
    --------
    >>> import watermelon as wm
    >>> train, test = next(wm.HoldOut(0.2, random_state=0).split(range(10)))
    >>> len(train), len(test)
    (8, 2)
    >>> wm.HoldOut(n_repeats=5).get_n_splits()
    5
    """

    def __init__(
        self,
        test_size: float = 0.3,
        *,
        n_repeats: int = 1,
        stratify: Stratify = "auto",
        random_state: Seed = None,
    ) -> None:
        super().__init__(n_repeats, stratify, random_state)
        self.test_size = test_size
        size_of("test_size", test_size, 1)

    def _times(self, units: Units, seed: int) -> Iterator[Array]:
        rng = np.random.default_rng(seed)
        for _ in range(self.n_repeats):
            yield _parts(units, rng, test_size=self.test_size) == 0


class CrossValidation(Splitter):
    """Shuffle the rows into folds, and test on each fold in turn.

    With `groups`, the folds are made of whole groups. Otherwise a seed gives the same folds as
    scikit-learn's `RepeatedKFold` or `RepeatedStratifiedKFold`.

    Parameters
    ----------
    n_splits : int, default 10
        The number of folds.
    n_repeats : int, default 1
        How often the rows are shuffled into new folds.
    stratify : bool or "auto", default "auto"
        Whether each class is shared out in proportion. By default it is, if `y` holds classes.
    random_state : int or Generator, optional
        The seed of the shuffle.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.CrossValidation(5, n_repeats=2).get_n_splits()
    10
    """

    def __init__(
        self,
        n_splits: int = 10,
        *,
        n_repeats: int = 1,
        stratify: Stratify = "auto",
        random_state: Seed = None,
    ) -> None:
        super().__init__(n_repeats, stratify, random_state)
        self.n_splits = whole_number("n_splits", n_splits, minimum=2)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits * self.n_repeats

    def _times(self, units: Units, seed: int) -> Iterator[Array]:
        n_units, k = len(units.strata), self.n_splits
        if k > n_units:
            raise InputError(f"{k} folds need {k} {units.noun}, but there are {n_units}")
        state = np.random.RandomState(seed % 2**32)
        fold_of = np.empty(n_units, np.min_scalar_type(k))
        strata = list(_folds_by_stratum(units, k)) if units.sizes.max() >= k else []
        for _ in range(self.n_repeats):
            if not strata:
                fold_of[units.shuffled(np.random.default_rng(as_seed(state)))] = (
                    np.arange(n_units) % k
                )
            elif len(strata) == 1:  # scikit-learn shuffles the rows here, and the folds below
                fold_of[state.permutation(n_units)] = strata[0][1]
            else:
                for members, folds in strata:
                    fold_of[members] = folds.take(state.permutation(len(folds)))
            yield from (fold_of != fold for fold in range(k))


class LeaveOneOut(Splitter):
    """Test on each row in turn, or with `groups` on each group, and train on all the others.

    Examples
    --------
    >>> import watermelon as wm
    >>> [test.tolist() for train, test in wm.LeaveOneOut().split(range(3))]
    [[0], [1], [2]]
    >>> wm.LeaveOneOut().get_n_splits(range(3))
    3
    """

    def __init__(self) -> None:
        super().__init__(1, False, 0)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(_read_units(X, y, groups, False).strata)

    def _times(self, units: Units, seed: int) -> Iterator[Array]:
        trains = np.ones(len(units.strata), bool)
        for unit in range(len(trains)):
            trains[unit - 1], trains[unit] = 1, 0
            yield trains


class Bootstrap(Splitter):
    """Train on rows drawn with replacement, and test on those never drawn: about 37% of them.

    Each class is drawn on its own, and again until it leaves a row out, so no test set is empty.
    With `groups`, whole groups are drawn.

    Parameters
    ----------
    n_repeats : int, default 200
        How many such splits are drawn.
    stratify : bool or "auto", default "auto"
        Whether each class is shared out in proportion. By default it is, if `y` holds classes.
    random_state : int or Generator, optional
        The seed of the shuffle.

    Examples
    --------
    >>> import watermelon as wm
    >>> train, test = next(wm.Bootstrap(random_state=0).split(range(1000)))
    >>> len(train), round(len(test), -2)
    (1000, 400)
    """

    def __init__(
        self, n_repeats: int = 200, *, stratify: Stratify = "auto", random_state: Seed = None
    ) -> None:
        super().__init__(n_repeats, stratify, random_state)

    def _times(self, units: Units, seed: int) -> Iterator[Array]:
        rng = np.random.default_rng(seed)
        if units.sizes.max() < 2:
            units = units._replace(sizes=np.array([len(units.strata)]))
        strata = list(zip(units.members(), units.sizes.tolist(), strict=True))
        times = np.empty(len(units.strata), np.uint8)
        for _ in range(self.n_repeats):
            for members, size in strata:
                while True:
                    drawn = np.bincount(rng.integers(size, size=size), minlength=size)
                    if size < 2 or not drawn.all():
                        break
                times[members] = drawn
            yield times


def train_validation_test_split(
    *arrays: Any,
    validation_size: float = 0.2,
    test_size: float = 0.2,
    stratify: Any = "auto",
    groups: Any = None,
    rng: Seed = None,
) -> list[Any]:
    """Cut arrays into a training, a validation and a test part, all by the same rows.

    Parameters
    ----------
    *arrays : array, data frame or sparse matrix
        Usually `X` and `y`.
    validation_size, test_size : float or int, default 0.2
        Shares of the whole, or numbers of rows. With `groups`, they count groups.
    stratify : bool, "auto" or array-like, default "auto"
        The labels to share out in proportion. By default the second array, if it holds classes.
    groups : array-like, optional
        The group of each row. A group stays in one part.
    rng : int or Generator, optional
        The seed of the shuffle.

    Returns
    -------
    list
        Three parts of each array: `X_train, X_validation, X_test, y_train, y_validation, y_test`.

    Examples
    --------
    >>> import watermelon as wm
    >>> [len(part) for part in wm.train_validation_test_split(list(range(10)), rng=0)]
    [6, 2, 2]
    """
    if any(array is None for array in arrays):
        raise InputTypeError("None cannot be split; pass only arrays and tables")
    common_rows(**{f"array {place + 1}": array for place, array in enumerate(arrays)})
    if stratify is None or isinstance(stratify, bool | str):
        labels = arrays[1] if len(arrays) > 1 else None
        stratify = one_of("stratify", stratify or False, ("auto", True, False))
    else:
        labels, stratify = stratify, True
    units = _read_units(arrays[0], labels, groups, stratify)
    generator = np.random.default_rng(as_seed(rng))
    part_of = _parts(units, generator, validation_size=validation_size, test_size=test_size)
    names = ("training", "validation", "test")
    parts = {name: np.flatnonzero(units.by_row(part_of == i)) for i, name in enumerate(names)}
    if units.class_of is not None:
        _warn_of_absent_classes(units, **{name: units.classes_among(parts[name]) for name in names})
    return [take(array, rows) for array in map(indexable, arrays) for rows in parts.values()]


def size_of(name: str, size: Any, total: int) -> int:
    """A whole number as it is; a share of `total`, rounded up."""
    if isinstance(size, numbers.Integral):
        return whole_number(name, size, minimum=1)
    share = number_between(name, size, 0, 1, ends=False)
    return max(1, math.ceil(round(share * total, 9)))  # 0.07 * 100 is a little over 7


def _folds_by_stratum(units: Units, k: int) -> Iterator[tuple[Any, Array]]:
    """In order of first appearance, each stratum's units and the folds that its turns fall on."""
    strata, folds, start = units.members(), np.arange(k), 0
    for stratum in np.argsort([own[0] for own in strata]) if len(strata) > 1 else [0]:
        size = units.sizes[stratum]
        shares = size // k + ((folds - start) % k < size % k)
        yield strata[stratum], folds.astype(np.min_scalar_type(k)).repeat(shares)
        start += size


def _parts(units: Units, rng: np.random.Generator, **sizes: Any) -> Array:
    """For each unit, 0 if it trains, or the place from 1 of the part in `sizes` that it joins."""
    total = len(units.strata)
    wanted = [size_of(name, size, total) for name, size in sizes.items()]
    if sum(wanted) >= total:
        asked = " and ".join(f"{name}={size}" for name, size in sizes.items())
        raise InputError(f"{asked} would leave none of the {total} {units.noun} for training")
    part_of = np.zeros(total, np.uint8)
    left, shares = units.sizes, list[Array]()
    for part in range(len(wanted), 0, -1):
        shares.insert(0, _apportion(wanted[part - 1], left, part, rng))
        left = left - shares[0]
    parts = np.tile(np.arange(len(wanted) + 1, dtype=np.uint8), len(left))
    parts = parts.repeat(np.transpose([left, *shares]).ravel())
    part_of[units.shuffled(rng)] = parts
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


def _warn_of_absent_classes(units: Units, **class_sizes: Array) -> bool:
    for side, sizes in class_sizes.items():
        if np.count_nonzero(sizes) < len(sizes):
            warn(
                f"a {side} set has no row of the class {listing(units.classes[sizes == 0])}, "
                f"which is in too few {units.noun} for this split; use fewer folds or larger "
                "parts, or merge rare classes",
                UserWarning,
            )
            return True
    return False
