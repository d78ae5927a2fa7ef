"""The folds that judge a chosen threshold. They follow what the rows hold, and not their order."""

import zlib
from collections.abc import Sequence

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.threads import in_threads, slices
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Segments

N_FOLDS = 10
_MOST_DEALT = 10_000  # of a class in turn. The rest fall at random, which is even enough
_ROWS_PER_PIECE = 1 << 15
_ODD = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier, which spreads a change over all bits


def folds_of(sample: Sample, segmentations: Sequence[Segments], seed: int | None) -> Array:
    """Each row's fold. A cluster stays in one, and each class is spread evenly over them.

    The segments only tell otherwise equal rows apart.
    """
    outputs = (column for _, model in sorted(sample.models.items()) for column in model[:2])
    keys = _hashed([c for c in (sample.truth, sample.weights, *outputs) if c is not None])
    for segments in segmentations:
        tags = [zlib.crc32(ascii(name).encode()) for name in segments.names]
        keys += segments.by_group(tags, np.uint64).take(segments.groups.numbers())
    positives, weights, clusters = sample.truth, sample.weights, sample.clusters
    if clusters is not None:
        positives, weights = np.bincount(clusters, positives) > 0, np.bincount(clusters, weights)
        by_row, keys = keys, np.zeros(len(weights), np.uint64)
        np.add.at(keys, clusters, by_row)
    kinds = positives.astype(np.uint8)
    if weights is not None:  # dealt last, so that no fold holds all the weight
        kinds[weights == 0] = 2
    if np.count_nonzero(kinds < 2) < 2:
        unit = "rows" if clusters is None else "clusters"
        raise InputError(f"choosing a threshold by costs needs at least two {unit}")
    order = (keys >> np.uint64(2) | kinds.astype(np.uint64) << np.uint64(62)).argsort()
    rng = np.random.default_rng(seed).spawn(1)[0]  # a stream apart from that of the resamples
    turns, start = rng.integers(N_FOLDS, size=len(order), dtype=np.uint8), 0
    for size in (int(np.count_nonzero(kinds == kind)) for kind in range(3)):
        dealt = min(size, _MOST_DEALT)
        turns[start : start + dealt] = (start + rng.permutation(dealt)) % N_FOLDS
        start += size
    folds = np.empty_like(turns)
    folds[order] = turns
    return folds if clusters is None else folds[clusters]


def _hashed(columns: Sequence[Array]) -> Array:
    keys = np.zeros(len(columns[0]), np.uint64)

    def mix(rows: slice) -> None:
        own = keys[rows]
        for column in columns:
            own ^= np.add(column[rows], 0.0, dtype=np.float64).view(np.uint64)
            own ^= own >> np.uint64(32)
            own *= _ODD

    in_threads(mix, slices(len(keys), _ROWS_PER_PIECE))
    return keys
