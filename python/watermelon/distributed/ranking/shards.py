"""What one partition sends to each range of scores.

Ranges are numbered from the highest scores down, and each but the last ends with a border. Rows
that tie with a border never travel, since their totals say all; so no tie can crowd a range.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from watermelon._base.arrays import Array, as_contiguous
from watermelon.summaries.groups import Groups
from watermelon.summaries.scores import refuse_scores
from wmcore.ranking import thresholds_reached

_HEADER = np.dtype(
    [
        ("partition", np.int64),
        # The other fields are each of the positives and of the negatives.
        ("sizes", np.int64, 2),
        # The partition's true and false positives before the range, before and after its border,
        # and in all. Summed over the partitions, they place the range on the whole curve.
        ("marks", np.float64, (4, 2)),
        # Of the rows on the border: how many have weight, and the sum of the squares of their
        # shares in the partition's weight of their class.
        ("ties", np.float64, (2, 2)),
    ]
)


class Range(NamedTuple):
    """The rows of one range. `marks` and `ties` are the header's, of all partitions, by class."""

    scores: Array
    positive: Array
    weights: Array | None
    marks: Array
    ties: Array


class Shard(NamedTuple):
    header: Array
    scores: Array
    weights: Array  # empty if the rows have none


def pack(
    positive: Array, scores: Array, weights: Array | None, borders: Array, partition: int
) -> list[Shard]:
    """One shard for each range, even an empty one."""
    scores = as_contiguous(scores, borders.dtype)
    piles = _piles(positive, scores, borders)
    scores, weights = piles.arranged(scores, weights)
    sizes = piles.n_rows.reshape(-1, 2)
    passed = np.vstack([[0, 0], (sizes if weights is None else _sums(weights, piles)).cumsum(0)])
    totals = _nonzero(passed[-1]).astype(float)
    if weights is None:
        weights, powers = np.empty(0), [sizes, sizes / totals**2]
    else:
        shares = weights / np.resize(totals, piles.size).repeat(piles.n_rows)
        powers = [_sums(np.sign(shares), piles), _sums(shares * shares, piles)]
    headers = np.empty(len(borders) + 1, _HEADER)
    marks = np.broadcast_arrays(passed[:-1:2], passed[1::2], passed[2::2], passed[-1])
    headers["partition"], headers["sizes"] = partition, sizes[::2]
    headers["marks"], headers["ties"] = np.stack(marks, 1), np.stack(powers, 1)[1::2]
    cuts = enumerate(piles.offsets[:-1].reshape(-1, 4)[:, ::2].tolist())
    return [Shard(headers[i : i + 1], scores[a:b], weights[a:b]) for i, (a, b) in cuts]


def gathered(frame: pd.DataFrame, dtype: Any) -> Range:
    """From the frame of a range's shards. They are put in order, as that changes how sums round."""
    shards = [_unpacked(cell.as_buffer(), dtype) for cell in pa.array(frame["shard"])]
    shards.sort(key=lambda shard: shard.header["partition"].item())
    headers = np.frombuffer(b"".join(shard.header.tobytes() for shard in shards), _HEADER)
    weights, marks = np.concatenate([shard.weights for shard in shards]), headers["marks"].sum(0)
    shares = headers["marks"][:, -1:] / _nonzero(marks[-1])
    return Range(
        np.concatenate([shard.scores for shard in shards]),
        np.tile([True, False], len(headers)).repeat(headers["sizes"].ravel()),
        weights if len(weights) else None,
        marks.T,
        (headers["ties"] * shares ** [[0], [2]]).sum(0).T,
    )


def to_frame(shards: Sequence[Shard]) -> pd.DataFrame:
    """A row for each shard. It travels as one cell, since each column costs the shuffle time."""
    ends = np.cumsum([0, *(sum(part.nbytes for part in shard) for shard in shards)])
    data = pa.allocate_buffer(ends[-1])  # Arrow reuses its memory, where NumPy's would be new pages
    if shards:
        parts = [part.view(np.uint8) for shard in shards for part in shard]
        np.concatenate(parts, out=np.frombuffer(data, np.uint8))
    buffers = [None, pa.py_buffer(ends), data]
    cells = pa.Array.from_buffers(pa.large_binary(), len(shards), buffers)
    return pd.DataFrame({"range": range(len(cells)), "shard": pd.arrays.ArrowExtensionArray(cells)})


def _unpacked(data: pa.Buffer, dtype: Any) -> Shard:
    header = np.frombuffer(data, _HEADER, 1)
    scores = np.frombuffer(data, dtype, header["sizes"].sum(), header.nbytes)
    return Shard(header, scores, np.frombuffer(data, float, offset=header.nbytes + scores.nbytes))


def _sums(arranged: Array, piles: Groups) -> Array:
    """Of each pile, as (ranges and borders, classes)."""
    sums, has_rows = np.zeros(piles.size), piles.n_rows > 0
    sums[has_rows] = np.add.reduceat(arranged, piles.offsets[:-1][has_rows])
    return sums.reshape(-1, 2)


def _nonzero(totals: Array) -> Array:
    return np.where(totals > 0, totals, 1)


def _piles(positive: Array, scores: Array, borders: Array) -> Groups:
    """Each range has four: its positives and negatives, and then those on its border."""
    if scores.dtype.kind == "f":
        reached = thresholds_reached(*(as_contiguous(x, np.float64) for x in (scores, borders)))
    else:  # past 2**53, whole numbers differ that are equal as floats
        reached = borders.searchsorted(scores, "right").astype(np.uint32)
    if reached is None:
        refuse_scores(scores)
    is_tied = scores == np.append(borders[0], borders).take(reached)
    numbers = 4 * (len(borders) - reached) + 2 * is_tied.view(np.uint8) + ~positive
    return Groups(numbers, 0, 4 * (len(borders) + 1))
