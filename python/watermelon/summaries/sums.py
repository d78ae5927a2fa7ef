"""Sums of a term for each row: the summary behind every measure that is a mean, or made of some."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from watermelon._base.arrays import Array, are_columns, as_contiguous
from watermelon._base.batches import Shape, summed_in_pieces
from watermelon._base.errors import InputError
from watermelon.summaries.groups import Groups
from wmcore.sums import count_pairs, error_sums

Term: TypeAlias = Callable[[Array, Array], Any]

_VALUES_PER_PIECE = 1 << 19  # the kernel reads fewer in the time that waking a thread takes
_COLUMNS_ABREAST = 16
_READ_IN_PLACE = {np.dtype(name) for name in ("bool", "int64", "float32", "float64")}
_ROUNDING = 1e-12
_ZERO = np.zeros(1)


def error(truth: Array, output: Array) -> Array:
    return np.asarray(np.subtract(output, truth, dtype=np.float64, order="C"))


def absolute_error(truth: Array, output: Array) -> Array:
    errors = error(truth, output)
    return np.absolute(errors, out=errors)


def squared_error(truth: Array, output: Array) -> Array:
    errors = error(truth, output)
    return np.multiply(errors, errors, out=errors)


def relative_error(truth: Array, output: Array) -> Array:
    """As in scikit-learn, a truth of 0 counts as the precision of a float."""
    errors = absolute_error(truth, output)
    return np.divide(errors, np.maximum(np.abs(truth, dtype=float), 2.0**-52), out=errors)


@dataclass(frozen=True)
class Pinball:
    alpha: float

    def __call__(self, truth: Array, output: Array) -> Array:
        errors = error(truth, output)
        errors *= (errors > 0) - self.alpha
        return errors


def true_value(truth: Array, output: Array) -> Array:
    return np.atleast_2d(truth)


_KERNEL_TERMS = error, absolute_error, squared_error, relative_error, Pinball  # in its order


class Terms(NamedTuple):
    """Rows, and the `term` that gives (lines, rows) for any stretch of them.

    `output` has lines on its first axis and rows on its last. The lines are models if there is a
    `shape`, and otherwise the outputs of one model. `truth` is (rows,) or has the same lines.
    With `n_bins`, the term gives each row's bin too. `check` raises if the input is not finite.
    """

    truth: Array
    output: Array
    weights: Array | None
    shape: Shape
    term: Term
    n_classes: int = 0  # of a table of scores
    n_bins: int = 0
    check: Callable[[], Any] | None = None

    def piece(self, lines: slice, rows: slice) -> tuple[Array, Array]:
        truth = self.truth if self.truth.ndim == 1 or len(self.truth) == 1 else self.truth[lines]
        return truth[..., rows] if truth.shape[-1] > 1 else truth, self.output[lines, ..., rows]


@dataclass(frozen=True, eq=False)
class Sums:
    """`totals` is (terms, batch), and `weight` is (batch,).

    With `origins`, the last terms are the first and then the second powers of some values'
    distances from them. Near the mean, these lose no digits to a variance.
    """

    weight: Array
    totals: Array
    origins: Array | None = None
    n_classes: int = 0
    is_one_row: bool = False

    def means(self) -> Array:
        return self._over_weight(self.totals if self.origins is None else self._split()[0])

    def variances(self) -> Array:
        shifts, squares = map(self._over_weight, self._split()[1:])
        variances = squares - shifts**2
        return np.where(variances <= _ROUNDING * squares, 0, variances)

    def map(self, linear: Callable[[Array], Array]) -> "Sums":
        """With a new batch, whose members are sums of this one's."""
        alike = self
        if self.origins is not None:
            alike = self._about(self.origins[:, self.weight.argmax(), None])
        return replace(alike, weight=linear(alike.weight), totals=linear(alike.totals))

    def __add__(self, other: "Sums") -> "Sums":
        if (len(self.totals), self.n_classes) != (len(other.totals), other.n_classes):
            raise InputError("all parts of the outputs must have the same columns")
        weight = self.weight + other.weight
        if self.origins is None or other.origins is None:
            return replace(self, weight=weight, totals=self.totals + other.totals)
        share = other.weight / np.where(weight > 0, weight, 1)
        gap = other.origins - self.origins
        origins = np.where(
            share > 0.5, other.origins - (1 - share) * gap, self.origins + share * gap
        )
        totals = self._about(origins).totals + other._about(origins).totals
        return Sums(weight, totals, origins, self.n_classes)

    def _over_weight(self, totals: Array) -> Array:
        has_gaps = np.count_nonzero(weight := self.weight) < len(weight)
        return np.asarray(totals / (np.where(weight, weight, np.nan) if has_gaps else weight))

    def _split(self) -> tuple[Array, Array, Array]:
        assert self.origins is not None
        n = len(self.origins)
        return self.totals[: -2 * n], self.totals[-2 * n : -n], self.totals[-n:]

    def _about(self, origins: Array) -> "Sums":
        rest, shifts, squares = self._split()
        gap = self.origins - origins
        moved = shifts + self.weight * gap, squares + gap * (2 * shifts + self.weight * gap)
        return replace(self, totals=np.concatenate([rest, *moved]), origins=origins)


class Means:
    """Summarises rows as `Sums`; a subclass reads them. `centred` terms get their variances too."""

    centred: tuple[Term, ...] = ()

    def reduce(self, rows: Terms, groups: Groups | None = None) -> Sums:
        totals = _totals(rows, groups)
        if rows.check and np.count_nonzero(np.isfinite(totals)) < totals.size:
            rows.check()  # only now is the input searched
            if rows.weights is not None and not rows.weights.all():
                totals = _totals(rows, groups, skips_weightless=True)
        weight = _weight(rows, groups, totals.shape[1])
        if not self.centred:
            return Sums(weight, totals, None, rows.n_classes)
        moments = np.empty((3, len(self.centred), *totals.shape))
        for i, term in enumerate(self.centred):
            moments[0, i], moments[1, i], moments[2, i] = _moments(rows, term, weight, groups)
        origins, shifts, squares = moments.reshape(3, -1, len(weight))
        totals = np.concatenate([totals, shifts, squares])
        return Sums(weight, totals, origins, rows.n_classes, rows.output.shape[-1] == 1)

    def terms(self, rows: Terms) -> Sums:
        """The summary whose batch is the rows themselves, of one model."""
        n_rows = rows.output.shape[-1]
        return self.reduce(rows, Groups(np.arange(n_rows), 0, n_rows))


def mean_of_few(term: Term, truth: Any, output: Any) -> float | None:
    """Straight from the kernel, if two plain columns allow it: reading them would take longer."""
    if term in _KERNEL_TERMS and are_columns(truth, output) and len(truth) <= _VALUES_PER_PIECE:
        sides = as_readable(truth), as_readable(output)[None]
        total = error_sums(_KERNEL_TERMS.index(term), 0.0, *sides, None).item()
        return total / len(truth) if math.isfinite(total) else None
    return None


def _weight(rows: Terms, groups: Groups | None, n_models: int) -> Array:
    if groups:
        return groups.sums(rows.weights)
    return np.array(
        [rows.output.shape[-1] if rows.weights is None else rows.weights.sum()] * n_models
    )


def _totals(rows: Terms, groups: Groups | None, skips_weightless: bool = False) -> Array:
    """(terms, batch). Unless it is skipped, an infinite term of weight 0 makes a total NaN."""
    codes = (groups.low, groups.size) if groups else (0, 1)
    term, alpha = (Pinball, rows.term.alpha) if type(rows.term) is Pinball else (rows.term, 0.0)
    kind = _KERNEL_TERMS.index(term) if (is_fused := term in _KERNEL_TERMS) else 0

    def of_piece(lines: slice, part: slice) -> Array:
        truth, output = rows.piece(lines, part)
        weights = None if rows.weights is None else rows.weights[part]
        members = groups.codes[part] if groups else None
        if not is_fused:
            with np.errstate(all="ignore"):  # the totals will show it
                truth, output = _ZERO, rows.term(truth, output)
            output = np.where(weights != 0, output, 0) if skips_weightless else output
        if rows.n_bins:
            terms, bins = output
            terms = as_contiguous(terms if weights is None else terms * weights, np.float64)
            members = np.zeros(terms.shape[1], bool) if members is None else members
            each = zip(bins[:, None], terms, strict=True)
            return np.concatenate(
                [count_pairs(members, *own, codes, (0, rows.n_bins)) for own in each]
            )
        truth, output = as_readable(truth), as_readable(output)
        return error_sums(kind, alpha, truth, output, weights, members, codes)

    n_lines, n_rows = len(rows.output), rows.output.shape[-1]
    # NumPy's passes over a piece should stay in the cache.
    step = _VALUES_PER_PIECE // (1 if is_fused else max(rows.n_classes // 2, 8))
    step = max(step, 4 * codes[1] * (rows.n_bins or 1), 16)
    abreast = _COLUMNS_ABREAST if rows.output.flags.f_contiguous else 1
    totals = summed_in_pieces(of_piece, n_lines, n_rows, step, abreast)
    if rows.n_bins:  # the bins are the terms
        return totals[:, 0].T if rows.shape else totals[0].T
    return totals.T if rows.shape else totals


def _moments(rows: Terms, term: Term, weight: Array, groups: Groups | None) -> list[Array]:
    """The origins, and the sums of the first and second powers of the distances from them."""
    values = term(rows.truth, rows.output)
    numbers = groups.numbers() if groups else None

    def powers(origins: Array, *terms: Term) -> list[Array]:
        lines = origins.T if rows.shape else origins
        start = lines if numbers is None else lines.take(numbers, 1)
        return [_totals(Terms(start, values, rows.weights, rows.shape, t), groups) for t in terms]

    # Measured from one of the values, a constant has a variance of exactly zero.
    if groups is None or numbers is None:
        origins = values[:, 0 if rows.weights is None else int(rows.weights.argmax()), None]
        origins = origins.T if rows.shape else origins
    else:
        members = np.zeros(groups.size, np.intp)
        weighed = np.arange(values.shape[1]) if rows.weights is None else rows.weights.nonzero()[0]
        members[numbers[weighed]] = weighed
        origins = values[:, members]
    origins = origins + powers(origins, error)[0] / (weight + (weight == 0))[: origins.shape[1]]
    return [origins, *powers(origins, error, squared_error)]


def as_readable(values: Array) -> Array:
    """Numbers as the kernels of errors and gains read them, with no copy if possible."""
    in_place = values.dtype in _READ_IN_PLACE and values.flags.aligned
    return values if in_place else as_contiguous(values, np.float64)
