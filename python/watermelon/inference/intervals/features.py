"""A summary as a list of totals, to some of which each row adds.

Resampling finds those totals again in each resample. The default methods instead ask how the
measure's formula moves with each total, which tells every row's influence.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.threads import in_threads, slices
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.methods import Kind, Pair
from watermelon.measures.measure import Definition
from watermelon.summaries.counts import ClassCounts, Counts
from watermelon.summaries.groups import Groups
from watermelon.summaries.pairs import Pairs
from watermelon.summaries.sums import Sums, Term, Terms
from wmcore.resampling import cell_sums, product_sums

ROWS_PER_PIECE = 1 << 16  # so that the passes over a piece stay in the cache
_NUMBERS_PER_BATCH = 1 << 17
_STEP = 1e-5  # of a total, for a numerical derivative
_CANCELLED = 1e-9  # standard errors, within which a total counts as zero
_MOST_TABLED_CLASSES = 16
_RARE, _COMMON = 5, 30  # rows of a class


class Part(NamedTuple):
    """Row i adds `amounts[i]`, or else one, to the total `start + codes[i]`, times its weight."""

    start: int
    size: int = 1
    codes: Array | None = None
    amounts: Array | None = None
    rows: Array | None = None  # of the input, where the part has only some or repeats them


class Slopes(NamedTuple):
    """How a measure moves with each total, and with one more row of a usual weight."""

    slopes: Array
    exposures: Array  # how much a row's class lets it weigh in the variance
    steps: Pair = (0.0, 0.0)  # the most that the new row moves it down, and up
    gap: float = 0.0  # the most that the new row's prediction matters
    sides: Pair = (1.0, 1.0)  # the standard error's factors downwards and upwards
    jump: float = 0.0  # when a row crosses the one threshold at which a curve is read
    bias: float = 0.0  # by the jackknife, and from classes that are never predicted


class Features(Protocol):
    @property
    def size(self) -> int: ...

    def kind(self, definition: Definition) -> Kind: ...

    def parts(self, rows: Any) -> list[Part]: ...

    def summary(self, totals: Array) -> Any:
        """From totals of the shape (size, batch)."""

    def slopes(
        self, definition: Definition, totals: Array, squares: Array, n_rows: Array
    ) -> Slopes: ...


def tally(parts: Sequence[Part], size: int, design: Design) -> Array:
    """The totals, the sums of the squares of what the rows add, and the cells' numbers of rows."""

    def of_piece(part: Part, piece: slice) -> Array:
        amounts = None if part.amounts is None else part.amounts[piece]
        weights = design.weights_of(piece if part.rows is None else part.rows[piece])
        if part.codes is not None:
            codes = as_contiguous(
                part.codes[piece], np.uint16 if part.size <= 1 << 16 else np.uint32
            )
            return cell_sums(codes, part.size, amounts, weights)
        return np.array([*product_sums(amounts, weights), 0])[:, None]

    sums = np.zeros((3, size))
    for part in parts:
        own = sums[:, part.start : part.start + part.size]
        n_rows = design.n_rows if part.codes is None else len(part.codes)
        if part.amounts is not None or design.weights is not None or not n_rows:
            step = max(4 * ROWS_PER_PIECE, part.size)  # each piece fills a table of this size
            own += sum(in_threads(partial(of_piece, part), slices(n_rows, step)))
        elif part.codes is None:
            own[:2] = n_rows
        else:
            own[:] = Groups(part.codes, 0, part.size).n_rows
    return sums


def moved(formula: Callable[[Array], Array], totals: Array, steps: Array) -> Array:
    """The formula with each of the totals in turn moved by its step."""

    def of_batch(batch: slice) -> Array:
        own = np.arange(batch.start, batch.stop)
        table = totals[:, None].repeat(len(own), 1)
        table[own, own - batch.start] += steps[own]
        return formula(table)

    batches = slices(len(totals), _NUMBERS_PER_BATCH // len(totals))
    return np.concatenate(list(map(of_batch, batches)))


def gradient(formula: Callable[[Array], Array], totals: Array, scales: Array) -> Array:
    """By two steps in the direction of each scale; zero where that is, or there is no slope."""
    # Differences magnify rounding, and sums taken in another order should give the same slopes.
    totals, steps = _rounded(totals), _STEP * _rounded(scales)
    value = formula(totals[:, None])
    near, far = (moved(formula, totals, times * steps) - value for times in (1, 2))
    slopes = (4 * near - far) / (2 * steps)
    return np.where(np.isfinite(slopes), slopes, 0)


def _jackknifed(
    formula: Callable[[Array], Array], totals: Array, squares: Array, slopes: Array
) -> tuple[Array, float]:
    """Each of many classes has few rows, however large the sample, and their biases add up.

    So this leaves out a row of each cell, for Quenouille's estimate of the bias. The chords of
    those steps overstate the variance, and the slopes understate it, so the new slopes lie between.
    """
    totals, rows = _rounded(totals), _rounded(squares / totals)
    rows = np.where(rows < 0.999 * totals, rows, totals)
    chords = (formula(totals[:, None]) - moved(formula, totals, -rows)) / rows
    chords = np.where(np.isfinite(chords) & (rows > _STEP * totals), chords, slopes)
    return (slopes + 2 * chords) / 3, math.fsum((slopes - chords) * totals)


def usual_weights(totals: Array, squares: Array) -> Array:
    """Of each class, the weight that makes its rows count as Kish's number."""
    return np.where(totals > 0, squares / totals, squares.sum() / totals.sum())


def unseen_weights(totals: Array, squares: Array, n_rows: Array) -> Array:
    """Of a row of each of two classes that lies among the other's. All are (classes, sides).

    Rows may have been drawn by their class, by their score, or by both. So the weight is that of
    the other class's rows there, times the ratio of the two classes' weights on its own side.
    """
    levels = squares / totals
    expected = levels.diagonal().prod() / (totals / n_rows)[[1, 0], [0, 1]]
    usual = usual_weights(totals.sum(1), squares.sum(1))
    return np.where(expected > usual, np.minimum(expected, levels.diagonal().max()), usual)


@dataclass(frozen=True, eq=False)
class SumFeatures:
    """The weight of all rows, and then the totals of `Sums` like these."""

    sums: Sums
    centred: tuple[Term, ...]

    @property
    def size(self) -> int:
        return 1 + len(self.sums.totals)

    def kind(self, definition: Definition) -> Kind:
        return "values"

    def parts(self, rows: Terms) -> list[Part]:
        n_rows, n_bins = rows.output.shape[-1], rows.n_bins or 1
        n_moments = 0 if self.sums.origins is None else len(self.sums.origins)
        n_terms = (len(self.sums.totals) - 2 * n_moments) // n_bins
        terms = np.empty((n_terms + 2 * n_moments, n_rows))
        bins = np.empty((n_terms, n_rows), np.min_scalar_type(n_bins)) if rows.n_bins else None

        def fill(piece: slice) -> None:
            given, lines = rows.piece(slice(None), piece), terms[:, piece]
            with np.errstate(all="ignore"):  # the estimate has shown it
                if bins is None:
                    lines[:n_terms] = rows.term(*given)
                else:
                    lines[:n_terms], bins[:, piece] = rows.term(*given)
            if rows.weights is not None and not rows.weights[piece].all():
                lines[:n_terms, rows.weights[piece] == 0] = 0  # their terms may be infinite
            if self.sums.origins is not None:
                values = np.concatenate([term(*given) for term in self.centred])
                shifts = np.subtract(values, self.sums.origins, out=lines[n_terms:-n_moments])
                np.square(shifts, out=lines[-n_moments:])

        in_threads(fill, slices(n_rows, 4 * ROWS_PER_PIECE // max(rows.n_classes, len(terms), 4)))
        codes = [None] * len(terms) if bins is None else bins
        each = enumerate(zip(codes, terms, strict=True))
        return [Part(0), *(Part(1 + i * n_bins, n_bins, *own) for i, own in each)]

    def summary(self, totals: Array) -> Sums:
        return replace(self.sums, weight=totals[0], totals=totals[1:])

    def slopes(
        self, definition: Definition, totals: Array, squares: Array, n_rows: Array
    ) -> Slopes:
        def formula(table: Array) -> Array:
            return definition.formula(self.summary(table))

        # Terms of both signs may cancel, and leave a total whose size and sign are only rounding.
        noise = np.nan_to_num(np.sqrt(squares), posinf=0)
        scales = np.maximum(abs(totals), noise) * np.where(totals < -_CANCELLED * noise, -1, 1)
        slopes = gradient(formula, totals, np.where(scales, scales, totals[0]))
        slopes[0] = -(slopes[1:] * totals[1:]).sum() / totals[0]  # so that they sum to zero
        # The steps are of terms that are 0 or 1, and serve no others.
        share, step = totals[1] / totals[0], squares[0] / totals[0] ** 2
        return Slopes(slopes, np.eye(1, self.size)[0], (share * step, (1 - share) * step), step)


@dataclass(frozen=True, eq=False)
class CountFeatures:
    """The cells of a confusion matrix, or of each multilabel column's 2 x 2 table.

    Many classes have only their margins: the misses, the hits and the false alarms of each.
    """

    counts: ClassCounts

    @property
    def has_margins(self) -> bool:
        counts = self.counts
        is_small = len(counts.classes) <= _MOST_TABLED_CLASSES
        return not (is_small or counts.is_multilabel or counts.tables is not None)

    @property
    def size(self) -> int:
        n = len(self.counts.classes)
        return n * (4 if self.counts.is_multilabel else 3 if self.has_margins else n)

    def kind(self, definition: Definition) -> Kind:
        return "counts"

    def parts(self, rows: Pairs) -> list[Part]:
        n = len(self.counts.classes)
        if rows.is_multilabel:
            lines = zip(*(_dense(side).view(np.uint8) for side in rows[:2]), strict=True)
            return [Part(4 * i, 4, 2 * truth + given) for i, (truth, given) in enumerate(lines)]
        dtype = np.min_scalar_type(self.size)
        truth, given = (
            self._numbers(rows, side, dtype) for side in (rows.truth, rows.predicted[0])
        )
        if not self.has_margins:
            return [Part(0, n * n, truth * dtype.type(n) + given)]
        hit = truth == given
        alarms = Part(2 * n, n, given, 1.0 - hit)
        return [Part(0, 2 * n, truth + dtype.type(n) * hit), alarms]

    def summary(self, totals: Array) -> ClassCounts:
        n, tables = len(self.counts.classes), None
        if self.counts.is_multilabel:
            tn, fp, fn, tp = totals.reshape(n, 4, -1).swapaxes(0, 1)
            return ClassCounts.numbered(Counts(tp, fp, fn, tn))
        if self.has_margins:
            fn, tp, fp = totals.reshape(3, n, -1)
            counts = Counts(tp, fp, fn, np.maximum((tp + fn).sum(0) - tp - fn - fp, 0))
        else:
            tables = totals.reshape(n, n, -1)
            counts = Counts.of_tables(as_contiguous(tables.transpose(2, 0, 1)))
        present = counts.tp + counts.fp + counts.fn > 0
        return replace(self.counts, counts=counts, present=present, tables=tables)

    def slopes(
        self, definition: Definition, totals: Array, squares: Array, n_rows: Array
    ) -> Slopes:
        def formula(table: Array) -> Array:
            return definition.formula(self.summary(table))

        # A line for each true class, with the cells in which its rows can fall.
        n, places = len(self.counts.classes), np.arange(self.size)
        lines = places.reshape(-1, 2 if self.counts.is_multilabel else n)
        lines = lines[:2].T if self.has_margins else lines
        usual = usual_weights(totals[lines].sum(1), squares[lines].sum(1))
        weights, exposures = np.full(self.size, usual.mean()), np.zeros(self.size)
        weights[lines] = usual[:, None]
        if lines.shape == (2, 2):
            weights[[1, 2]] = unseen_weights(totals[lines], squares[lines], n_rows[lines])
        value = formula(totals[:, None])[0]
        moves = np.nan_to_num(moved(formula, totals, weights) - value, posinf=0)
        slopes, bias = gradient(formula, totals, totals), 0.0
        if n > 2:
            slopes, bias = _jackknifed(formula, totals, squares, slopes)
        # One more row could give a class that is never predicted any precision. If the class has
        # many rows, that is a possible bias, and no noise that could hide a difference.
        common = lines[n_rows[lines].sum(1) >= _COMMON]
        if not totals[common].all():
            jumps = moved(formula, totals, _STEP * weights) - value
            leaps = (moves * (abs(jumps) > abs(moves) / 2))[common]
            moves[common] -= leaps
            bias -= leaps.max(axis=1).clip(0).sum()
        gaps = np.ptp(moves[lines], axis=1)
        exposures[lines] = (gaps**2 / usual)[:, None]
        first = places[:4] if self.counts.is_multilabel else lines  # every row is in one of these
        slopes[first] -= math.fsum(slopes * totals) / math.fsum(totals[first].flat)
        # A new row also adds to the total that it is a share of, which a step does not count.
        low, high = definition.range
        down, up, gap = (
            move / (1 - move / room) if move < room else move
            for move, room in (
                (-moves.min(initial=0), value - low),
                (moves.max(initial=0), high - value),
                (gaps.max(), high - low),
            )
        )
        return Slopes(slopes, exposures, (down, up), gap, bias=bias)

    def _numbers(self, rows: Pairs, codes: Array, dtype: np.dtype[Any]) -> Array:
        """The places among our classes, of which these rows may know more or fewer."""
        own, theirs = self.counts.classes.tolist(), rows.classes.tolist()
        if codes.dtype == np.bool_:
            codes = codes.view(np.uint8)
        numbers = codes.astype(np.int64) - rows.low if rows.low else codes
        if own == theirs:
            return numbers.astype(dtype, copy=False)
        place = {label: i for i, label in enumerate(own)}
        return np.array([place.get(label, 0) for label in theirs], dtype)[numbers.astype(np.intp)]


class HitFeatures(CountFeatures):
    """The rows as one class, which a model hits or misses."""

    def parts(self, rows: Pairs) -> list[Part]:
        return [Part(0, 4, np.not_equal(rows.truth, rows.predicted[0]).view(np.uint8))]


def rare_shift(
    definition: Definition, summary: ClassCounts, usual_weight: float
) -> tuple[float, float]:
    """How much further the measure would move if each rare class had one more miss, than if those
    fell on any rows; and the standard error that such rows add, which the slopes miss where all
    the rows of a class agree.
    """
    tp, fp, fn, tn = summary.counts
    misses = usual_weight * ((tp + fn > 0) & (tp + fn < _RARE * usual_weight))
    if len(summary.classes) <= 2 or summary.tables is not None or not misses.any():
        return 0.0, 0.0

    def value(extra: Array) -> float:
        counts = Counts(tp, fp, fn + extra, tn + extra.sum() - extra)
        return float(definition.formula(replace(summary, counts=counts))[0])

    shift = abs(value(misses) - value(misses.sum() * (tp + fn) / (tp + fn).sum()))
    n_rare, n_agreeing = np.count_nonzero(misses), np.count_nonzero(misses * (tp * fn == 0))
    return shift, 2.5 * shift * math.sqrt(n_agreeing) / n_rare


def _rounded(values: Array) -> Array:
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(fractions * 2.0**40), exponents - 40))


def _dense(table: Any) -> Array:
    return as_contiguous(table if type(table) is np.ndarray else table.toarray())
