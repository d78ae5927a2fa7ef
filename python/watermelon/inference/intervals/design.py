"""The options of a call, and how the rows were sampled: their weights, clusters and strata."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_column, as_weights, refuse_length
from watermelon._base.errors import InputError, InputTypeError, LimitError, warn
from watermelon._base.labels import class_codes
from watermelon._base.options import whole_number
from watermelon._base.seeds import as_seed
from watermelon.inference.numbering import by_appearance
from watermelon.inference.pvalues import as_level
from watermelon.summaries.groups import Groups, read_groups
from wmcore.resampling import power_sums

_MOST_ROWS = 2**32 - 1
_TRIAL_RUN = 100  # fewer resamples than this are asked for only to try code out


class Options:
    """What a call asks for. Unless it is `paired`, nothing is kept for differences alone."""

    def __init__(
        self,
        confidence_level: float,
        n_resamples: int,
        rng: object,
        method: str | None = None,
        paired: bool = True,
    ) -> None:
        self.level, self.method, self.paired = as_level(confidence_level), method, paired
        self._seed = None if rng is None else as_seed(rng)
        self.n_resamples = whole_number("n_resamples", n_resamples, minimum=2)

    @cached_property
    def seed(self) -> int:
        """Fresh entropy costs as much as an interval that needs none."""
        return as_seed(self._seed)

    def warn_if_too_few(self) -> None:
        """No interval reaches past the lowest and the highest resample."""
        needed = math.ceil(round(2 / (1 - self.level), 6)) - 1
        if _TRIAL_RUN <= self.n_resamples < needed:
            warn(
                f"{self.n_resamples:,} resamples give too narrow an interval for the level "
                f"{self.level}; that takes n_resamples={needed:_} or more"
            )


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is what was sampled independently: a cluster, or else a row.

    Units are numbered so that each stratum lies between two neighbours in `strata`. Until the
    design is `numbered`, a cluster's number may be unused.
    """

    n_rows: int
    weights: Array | None
    units: Array | None  # uint32, of each row; None if that is the row's own number
    strata: Array
    is_clustered: bool = False

    @staticmethod
    def of_rows(n_rows: int, weights: Array | None = None) -> "Design":
        return Design(n_rows, weights, None, np.array([0, n_rows]))

    @property
    def n_units(self) -> int:
        return int(self.strata[-1])

    @cached_property
    def is_weighted(self) -> bool:
        """Equal weights change nothing."""
        weights = self.weights
        return weights is not None and any((own != own[0]).any() for own in (weights[:64], weights))

    @property
    def is_iid(self) -> bool:
        return not self.is_weighted and not self.is_clustered

    @cached_property
    def n_units_used(self) -> int:
        if self.units is None or not self.is_clustered:
            return self.n_rows
        return int(np.count_nonzero(Groups(self.units, 0, self.n_units).n_rows))

    @cached_property
    def usual_weight(self) -> float:
        """The weight that makes the rows count as Kish's number."""
        weights = self.weights
        return (
            1.0 if weights is None else float(np.einsum("i,i->", weights, weights) / weights.sum())
        )

    def weight_powers(self, scale: float) -> Array:
        if self.weights is None:
            return np.full(3, float(self.n_rows))
        return np.array(power_sums(self.weights, scale))

    @cached_property
    def usual_powers(self) -> Array:
        return self.weight_powers(self.usual_weight)

    @cached_property
    def numbered(self) -> "Design":
        """With clusters in order of appearance, so that their names change no seed's draws."""
        if not self.is_clustered or len(self.strata) > 2:
            return self
        codes, names = by_appearance("cluster", self.units)
        strata = np.array([0, len(names)])
        return Design(self.n_rows, self.weights, codes.astype(np.uint32), strata, True)

    def units_of(self, rows: Array | None) -> Array | None:
        if rows is None:
            return self.units
        return rows.astype(np.uint32) if self.units is None else self.units.take(rows)

    def weights_of(self, rows: Array | slice | None) -> Array | None:
        return self.weights if self.weights is None or rows is None else self.weights[rows]

    def by_unit(self, values: Array) -> Array:
        """The weighted sum of the rows' values in each unit."""
        values = values if self.weights is None else values * self.weights
        return values if self.units is None else np.bincount(self.units, values, self.n_units)

    def size_of(self, chosen: Array | None = None) -> float:
        """As how many equal, independent rows the chosen ones count at least."""
        if chosen is None and self.is_iid:
            return self.n_rows
        return effective_size(self.by_unit(np.ones(self.n_rows) if chosen is None else chosen))


def effective_size(amounts: Array) -> float:
    """As how many equal units these count (Kish's number)."""
    squares = float(np.square(amounts).sum())
    return squares and float(amounts.sum()) ** 2 / squares


def count_rows(name: str, values: Any) -> int:
    try:
        n_rows: int = values.shape[0] if hasattr(values, "shape") else len(values)
    except (TypeError, IndexError):
        kind = type(values).__name__
        raise InputTypeError(f"{name} must be an array or a list, not {kind}") from None
    if not n_rows:
        raise InputError(f"{name} is empty")
    if n_rows > _MOST_ROWS:
        raise LimitError(f"{name} has {n_rows:,} rows; intervals take at most {_MOST_ROWS:,}")
    return n_rows


def read_column(name: str, column: Any, n_rows: int) -> Groups:
    groups, _ = read_groups(name, column)
    if len(groups.codes) != n_rows:
        refuse_length(name, len(groups.codes), n_rows)
    return groups


def read_design(
    n_rows: int, sample_weight: Any, cluster: Any, stratify: Any = False, y_true: Any = None
) -> Design:
    """Clusters of one row each are the same as none."""
    weights = as_weights(sample_weight, n_rows)
    design = Design.of_rows(n_rows, weights)
    if cluster is not None:
        groups = read_column("cluster", cluster, n_rows)
        if groups.size < n_rows or groups.n_rows.max() > 1:
            units = groups.codes.astype(np.uint32)
            units -= groups.low % 2**32  # both wrap around alike
            design = Design(n_rows, weights, units, np.array([0, groups.size]), True)
    if not isinstance(stratify, bool | np.bool_):
        raise InputTypeError("stratify must be True or False; the strata are the true classes")
    return _by_class(design.numbered, y_true) if stratify else design


def _by_class(design: Design, y_true: Any) -> Design:
    """A stratum for each class, and one more for the clusters that mix classes."""
    try:
        (classes,), labels = class_codes(y_true=y_true)
        strata = classes = as_column("y_true", classes)
    except InputError as error:
        raise InputError(f"stratify needs one class label per row: {error}") from None
    if (units := design.units) is not None:
        strata = np.empty(design.n_units, np.intp)
        strata[units] = classes
        strata[units[strata.take(units) != classes]] = len(labels)
    places = np.empty(design.n_units, np.uint32)
    order = strata.astype(np.min_scalar_type(len(labels))).argsort(kind="stable")
    places[order] = np.arange(design.n_units)
    offsets = np.unique(np.append(0, np.bincount(strata).cumsum()))
    units = places if units is None else places.take(units)
    return Design(design.n_rows, design.weights, units, offsets, design.is_clustered)
