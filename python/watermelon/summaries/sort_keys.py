"""Floats in the very order of scores that no float holds exactly, and the way back."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, refuse_nan
from wmcore.columns import extremes

# Positive floats are in the order of their bits; these are the bits of the normal, finite ones.
_BITS = range(1 << 52, 0x7FF << 52)


class Offsets(NamedTuple):
    """Integers from `low` to `high`, moved among the bit patterns of floats."""

    low: int
    high: int
    dtype: np.dtype[Any]

    def floats(self, integers: Array) -> Array:
        bits = np.add(integers, self._shift, dtype=np.uint64, casting="unsafe")
        return np.asarray(bits.view(np.float64))

    def scores(self, floats: Array) -> Array:
        return np.asarray((floats.view(np.uint64) - self._shift).astype(self.dtype))

    def edges(self, thresholds: Array) -> Array:
        within = np.clip(thresholds.astype(object), self.low, self.high + 1)
        return self.floats(np.array([math.ceil(t) % 2**64 for t in within], np.uint64))

    @property
    def _shift(self) -> np.uint64:
        return np.uint64((_BITS.start - self.low) % 2**64)


class Places(NamedTuple):
    """Any scores, as their places among the distinct `values`."""

    values: Array

    def scores(self, floats: Array) -> Array:
        return self.values[floats.astype(np.intp)]

    def edges(self, thresholds: Array) -> Array:
        # Python compares integers with floats exactly.
        return np.searchsorted(self.values.astype(object), thresholds.astype(object)).astype(float)


Scale: TypeAlias = Offsets | Places | None  # None: the floats are the scores


def as_rankable(scores: Array) -> tuple[Array, Scale]:
    if scores.dtype.char in "df":
        is_readable = scores.flags.aligned and scores.dtype.isnative
        return (scores if is_readable else as_contiguous(scores)), None
    if scores.itemsize <= 2:
        return scores.astype(np.float32), None
    if scores.dtype.kind in "iu":
        low, high, _ = extremes(scores := as_contiguous(scores))
        if (largest := max(-low, high)) <= 2**53:
            return scores.astype(np.float32 if largest <= 2**24 else np.float64), None
        if high - low + 1 < len(_BITS):
            offsets = Offsets(int(low), int(high), scores.dtype)
            return offsets.floats(scores), offsets
    refuse_nan("y_score", scores)
    values, places = np.unique(scores, return_inverse=True)
    return places.reshape(scores.shape).astype(np.float64), Places(values)


def as_thresholds(scale: Scale, floats: Array) -> Array:
    """A curve's thresholds as the user's own scores."""
    if scale is None:
        return floats
    is_score = np.isfinite(floats)
    scores = scale.scores(floats[is_score])
    if is_score.all():
        return scores.reshape(floats.shape)
    # A long double holds any 64-bit integer, except where it is a plain double, as on Windows.
    is_wide = np.finfo(np.longdouble).nmant >= 63
    exact = floats.astype(np.longdouble if is_wide and scores.dtype != object else object)
    exact[is_score] = scores
    return exact


def as_edges(scale: Scale, thresholds: Array) -> Array:
    """For each threshold, a float that is reached exactly where the threshold is."""
    if scale is not None:
        return scale.edges(thresholds)
    edges = thresholds.astype(np.float64)
    if thresholds.dtype.char in "df":
        return edges
    # A threshold that rounds down would flag too much.
    return np.where(edges.astype(object) < thresholds, np.nextafter(edges, np.inf), edges)
