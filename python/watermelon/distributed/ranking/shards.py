"""What one partition sends to each range of scores.

Ranges are numbered from the highest scores down, and each but the last ends with a border. Rows
that tie with a border never travel, since their totals say all; so no tie can crowd a range.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from watermelon._base.arrays import Array, plain
from watermelon.measures.scores.ordering import refuse_scores
from wmcore.measures.binning import thresholds_reached
from wmcore.measures.piles import deal

# Each field is of the positives and of the negatives. They travel as one column of bytes, since
# the shuffle's cost for each shard grows with the columns.
_HEADER = np.dtype(
    [
        ("sizes", np.int64, 2),
        # The partition's true and false positives before the range, before and after its border,
        # and in all. Summed over the partitions, they place the range on the whole curve.
        ("marks", np.float64, (4, 2)),
        # Of the rows on the border: how many have weight, and the sums of the second and the
        # fourth power of their shares in the partition's weight of their class.
        ("ties", np.float64, (3, 2)),
    ]
)
_COLUMNS = ("header", "scores", "weights")


class Range(NamedTuple):
    """The rows of one range. `marks` and `ties` are the header's, of all partitions, by class."""

    scores: Array
    positive: Array
    weights: Array | None
    marks: Array
    ties: Array


class Shards(NamedTuple):
    """One partition's rows: those from `cuts[i]` to `cuts[i + 1]` go to the range i."""

    headers: Array
    scores: Array
    weights: Array  # empty if the rows have none
    cuts: Array

    def to_frame(self) -> pd.DataFrame:
        """A row for each shard, for Dask to shuffle."""
        cuts = np.arange(len(self.cuts)), self.cuts, self.cuts * bool(len(self.weights))
        return pd.DataFrame(dict(zip(_COLUMNS, map(_as_bytes, self, cuts), strict=True)))


def pack(positive: Array, scores: Array, weights: Array | None, borders: Array) -> Shards:
    """One shard for each range, even an empty one."""
    n_ranges = len(borders) + 1
    scores = plain(scores, borders.dtype)
    reached = _borders_reached(scores, borders)
    scores, weights, sizes = deal(scores, positive, weights, borders, reached)
    starts, tied = sizes.cumsum() - sizes, 2 * n_ranges
    amounts = sizes.astype(np.float64) if weights is None else _pile_sums(weights, starts, sizes)
    steps = amounts.reshape(2, n_ranges, 2).swapaxes(0, 1).reshape(-1, 2)
    passed = np.vstack([[0, 0], steps.cumsum(0)])
    headers = np.empty(n_ranges, _HEADER)
    headers["sizes"] = sizes[:tied].reshape(-1, 2)
    marks = passed[:-1:2], passed[1::2], passed[2::2], passed[[-1] * n_ranges]
    headers["marks"] = np.stack(marks, 1)
    headers["ties"] = _tie_powers(weights, starts[tied:], sizes[tied:], passed[-1])
    return Shards(
        headers, scores, np.empty(0) if weights is None else weights, starts[: tied + 1 : 2]
    )


def gathered(partitions: Sequence[Shards], number: int) -> Range:
    """From every partition's shards, where one process has them all."""
    places = [(own, slice(*own.cuts[number : number + 2])) for own in partitions]
    return _range(
        np.array([own.headers[number] for own in partitions], _HEADER),
        np.concatenate([own.scores[rows] for own, rows in places]),
        np.concatenate([own.weights[rows] for own, rows in places]),
    )


def unpacked(shards: pd.DataFrame, dtype: Any) -> Range:
    """From the shards that Dask has shuffled to one range."""
    return _range(*map(_from_bytes, (shards[c] for c in _COLUMNS), (_HEADER, dtype, np.float64)))


def _range(headers: Array, scores: Array, weights: Array) -> Range:
    marks = headers["marks"].sum(0)
    shares = headers["marks"][:, -1:] / _nonzero(marks[-1])
    return Range(
        scores,
        np.tile([True, False], len(headers)).repeat(headers["sizes"].ravel()),
        weights if len(weights) else None,
        marks.T,
        (headers["ties"] * shares ** [[0], [2], [4]]).sum(0).T,
    )


def _tie_powers(weights: Array | None, starts: Array, sizes: Array, totals: Array) -> Array:
    """The headers' `ties`, from the piles of tied rows, which come last."""
    scales = np.resize(_nonzero(totals), len(sizes))
    if weights is None:
        powers = np.array([sizes, sizes / scales**2, sizes / scales**4])
    else:
        shares = weights[starts[0] :] / scales.repeat(sizes)
        terms = (np.sign(shares), squares := shares * shares, squares * squares)
        powers = np.array([_pile_sums(term, starts - starts[0], sizes) for term in terms])
    return powers.reshape(3, -1, 2).swapaxes(0, 1)


def _pile_sums(values: Array, starts: Array, sizes: Array) -> Array:
    sums = np.zeros(len(sizes))
    sums[sizes > 0] = np.add.reduceat(values, starts[sizes > 0])
    return sums


def _nonzero(totals: Array) -> Array:
    return np.where(totals > 0, totals, 1)


def _borders_reached(scores: Array, borders: Array) -> Array:
    if scores.dtype.kind != "f":  # past 2**53, whole numbers differ that are equal as floats
        return borders.searchsorted(scores, "right").astype(np.uint32)
    reached = thresholds_reached(plain(scores, np.float64), plain(borders, np.float64))
    return refuse_scores(scores) if reached is None else reached


def _as_bytes(values: Array, cuts: Array) -> Any:
    buffers = [None, pa.py_buffer(cuts * values.itemsize), pa.py_buffer(values.view(np.uint8))]
    return pd.arrays.ArrowExtensionArray(
        pa.Array.from_buffers(pa.large_binary(), len(cuts) - 1, buffers)
    )


def _from_bytes(column: Any, dtype: Any) -> Array:
    """All the shards' values, left where they lie if they are in one piece."""
    pieces = pa.table({"shards": column}).column(0)
    joined = pieces.chunk(0) if pieces.num_chunks == 1 else pieces.combine_chunks()
    _, offsets, data = joined.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[joined.offset, joined.offset + len(joined)]]
    return plain(np.frombuffer(data[start:stop] if stop > start else b"", dtype))
