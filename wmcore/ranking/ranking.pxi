"""One ordering of the scores, and the sums and curves that follow from it.

Scores are float32 or float64. `run(function, pieces)` calls a function on each piece, on
whatever threads it likes; the pieces and their results do not depend on it.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

import numpy as np

from wmcore.arrays cimport check_range, readable, strided, writable
from wmcore.ranking.areas cimport PRECISION_STEPS, ROC_AREA, TOP_HITS, Sum, limit_of, sum_kind
from wmcore.ranking.ordering cimport MOST_CUTS, steps_for
from wmcore.ranking.pairs cimport MOST_COMPARED, compared_pairs
from wmcore.ranking.sorting cimport MOST_BUCKETED
from wmcore.ranking.sweep cimport Curve, Point


@cython.final
@cython.internal
@cython.auto_pickle(False)
cdef class Ranking:
    """Working memory for up to `capacity` rows, and the phases that run on it."""

    cdef Job job
    cdef Phase phase
    cdef Py_ssize_t n_pieces
    cdef object run, memory
    cdef bint shared

    cdef int prepare(self, scores, Py_ssize_t capacity, bint has_payload, run) except -1:
        if not cnp.PyArray_Check(scores):
            raise TypeError(f"expected a NumPy array, not {type(scores).__name__}")
        self.job.wide = cnp.PyArray_TYPE(scores) != cnp.NPY_FLOAT32
        cdef int dtype = cnp.NPY_FLOAT64 if self.job.wide else cnp.NPY_FLOAT32
        self.job.scores = <const char*>strided(scores, dtype, capacity, &self.job.stride)
        self.run, self.shared = run, run is not None
        cdef Py_ssize_t steps = max(steps_for(capacity, True), steps_for(capacity, False))
        cdef Py_ssize_t n_bins = 4 * (steps + MOST_CUTS * (capacity > MOST_BUCKETED))
        cdef Py_ssize_t n_stretches = capacity // STRETCH + 2
        cdef Py_ssize_t n_cursors = n_bins * chunks_for(capacity)
        cdef cnp.npy_intp size = (
            n_stretches * sizeof(Stretch) + 8 * (n_cursors + n_bins + 1)
            + capacity * (8 * has_payload + (8 if self.job.wide else 4))
        )
        self.memory = cnp.PyArray_EMPTY(1, &size, cnp.NPY_UINT8, 0)
        self.job.stretches = <Stretch*>cnp.PyArray_DATA(self.memory)
        self.job.cursors = <int64_t*>(self.job.stretches + n_stretches)
        self.job.offsets = self.job.cursors + n_cursors
        self.job.cargo = self.job.offsets + n_bins + 1
        self.job.entries = <char*>(self.job.cargo + capacity * has_payload)
        return 0

    def __call__(self, Py_ssize_t piece):
        check_range(piece, piece + 1, self.n_pieces)
        with nogil:
            work(&self.job, self.phase, piece)

    cdef int each(self, Phase phase, Py_ssize_t n_pieces) except -1 nogil:
        cdef Py_ssize_t piece
        if self.shared and self.job.n > SHARED_ROWS:
            with gil:
                self.phase, self.n_pieces = phase, n_pieces
                try:
                    self.run(self, range(n_pieces))
                finally:
                    self.n_pieces = 0
        else:
            for piece in range(n_pieces):
                work(&self.job, phase, piece)
        if self.job.fault == NO_MEMORY:
            with gil:
                raise MemoryError
        return 0

    cdef int distribute(self, Py_ssize_t n, bint for_pairs) except -1 nogil:
        """Bring the rows into their cells; false if a score is NaN."""
        cdef Job* job = &self.job
        job.n, job.n_chunks, job.fault, job.curve = n, chunks_for(n), NO_FAULT, NULL
        job.grid.steps = steps_for(n, for_pairs)
        work(job, SAMPLE, 0)
        memset(job.cursors, 0, 4 * job.grid.cells * job.n_chunks * sizeof(int64_t))
        self.each(COUNT, job.n_chunks)
        if job.fault:
            job.n_stretches, job.end = 0, Point(NAN, NAN, 0)
            return False
        lay_out(job)
        self.each(SCATTER, job.n_chunks)
        return True

    cdef double order(self, Py_ssize_t n) except? -1 nogil:
        """Sort the rows, and give the whole area under the ROC curve; NaN if a score is."""
        cdef Job* job = &self.job
        cdef Stretch* stretch
        cdef double area = 0
        cdef Py_ssize_t i
        if not self.distribute(n, False):
            return NAN
        job.kind, job.limit, job.end = ROC_AREA, INFINITY, Point(0, 0, 0)
        self.each(SORT, job.n_stretches)
        for i in range(job.n_stretches):
            stretch = job.stretches + i
            stretch.origin = job.end
            area += stretch.total + job.end.tp * stretch.own.fp
            job.end.tp += stretch.own.tp
            job.end.fp += stretch.own.fp
            job.end.steps += stretch.own.steps
        return area

    cdef double add_up(self, Phase phase, Sum kind, double share) except? -1 nogil:
        """A sum over the stretches, once their origins and the end are known."""
        cdef Job* job = &self.job
        cdef double total = 0
        cdef Py_ssize_t i
        job.kind, job.limit = kind, limit_of(kind, share, job.end.tp, job.end.fp)
        self.each(phase, job.n_stretches)
        for i in range(job.n_stretches):
            total += job.stretches[i].total
        return total

    cdef int trace(self, double* tp, Py_ssize_t width) except -1 nogil:
        """Write the curve of the sorted rows to three lines that are `width` apart."""
        tp[0], tp[width], tp[2 * width] = 0, 0, INFINITY
        cdef Curve curve = Curve(tp + 1, tp + width + 1, tp + 2 * width + 1)
        self.job.curve = &curve
        self.add_up(SWEEP, TOP_HITS, 0)
        return 0

    cdef double compare_all(self, Py_ssize_t n) noexcept nogil:
        cdef Job* job = &self.job
        cdef Py_ssize_t positives = 0
        cdef double area
        if job.wide:
            area = compared_pairs(<double*>job.scores, job.stride, job.positive, n, &positives)
        else:
            area = compared_pairs(<float*>job.scores, job.stride, job.positive, n, &positives)
        job.end = Point(positives, n - positives, 0) if area == area else Point(NAN, NAN, 0)
        return area

    cdef double total(self, Py_ssize_t n, Sum kind, double share) except? -1 nogil:
        cdef bint is_whole_area = kind == ROC_AREA and share == 1
        cdef double area
        if self.job.payload:
            area = self.order(n)
            return area if is_whole_area else self.add_up(SWEEP, kind, share)
        if is_whole_area and n <= MOST_COMPARED:
            return self.compare_all(n)
        self.distribute(n, kind != PRECISION_STEPS)
        return self.add_up(ADD, kind, share)


cdef Ranking ranking_of(scores, positive, payload, int payload_dtype, Py_ssize_t capacity, run):
    cdef Ranking ranking = Ranking.__new__(Ranking)
    ranking.prepare(scores, capacity, payload is not None, run)
    ranking.job.positive = <const uint8_t*>readable(positive, cnp.NPY_BOOL, capacity)
    if payload is not None:
        ranking.job.payload = <const int64_t*>readable(payload, payload_dtype, capacity)
        ranking.job.weighted = payload_dtype == cnp.NPY_FLOAT64
    return ranking


def ranked_sum(scores, positive, weights, int kind, double share, run):
    """One of the sums of areas.pxd, the positives and the negatives: NaN if a score is."""
    cdef Py_ssize_t n = len(scores)
    cdef Ranking ranking = ranking_of(scores, positive, weights, cnp.NPY_FLOAT64, n, run)
    cdef Sum checked = sum_kind(kind)
    cdef double total
    with nogil:
        total = ranking.total(n, checked, share)
    return total, ranking.job.end.tp, ranking.job.end.fp


cdef struct Segments:
    Job whole
    const int64_t* offsets
    Py_ssize_t count, n_labels, n_weights


cdef Ranking ranking_of_segments(Segments* segments, scores, positive, weights, offsets):
    """Where `positive` and `weights` are shorter than the scores, they start again."""
    cdef const int64_t* starts = <const int64_t*>readable(offsets, cnp.NPY_INT64, 1)
    cdef Py_ssize_t i, n, longest = 0, count = len(offsets) - 1
    cdef Py_ssize_t n_labels = max(np.size(positive), 1), n_scores = np.size(scores)
    cdef Py_ssize_t n_weights = n_labels if weights is None else max(np.size(weights), 1)
    for i in range(count):
        check_range(starts[i], starts[i + 1], n_scores)
        n = starts[i + 1] - starts[i]
        check_range(0, n, n_labels - wrapped(starts[i], n_labels))
        check_range(0, n, n_weights - wrapped(starts[i], n_weights))
        longest = max(longest, n)
    cdef Ranking ranking = ranking_of(scores, positive, weights, cnp.NPY_FLOAT64, longest, None)
    segments[0] = Segments(ranking.job, starts, count, n_labels, n_weights)
    return ranking


cdef inline Py_ssize_t wrapped(Py_ssize_t row, Py_ssize_t n) noexcept nogil:
    return row if row < n else row % n  # a division takes as long as a small group


cdef Py_ssize_t seek(Job* job, const Segments* segments, Py_ssize_t i) noexcept nogil:
    """Point the job at a segment, and give its length."""
    cdef Py_ssize_t start = segments.offsets[i]
    job.scores = segments.whole.scores + start * job.stride * (8 if job.wide else 4)
    job.positive = segments.whole.positive + wrapped(start, segments.n_labels)
    if job.payload:
        job.payload = segments.whole.payload + wrapped(start, segments.n_weights)
    return segments.offsets[i + 1] - start


def ranked_sums(scores, positive, weights, offsets, int kind, double share):
    """`ranked_sum` of each segment between `offsets` of the flat scores, as (3, segments).

    Several models may share one `positive` and one `weights`.
    """
    cdef Sum checked = sum_kind(kind)
    cdef Segments segments
    cdef Ranking ranking = ranking_of_segments(&segments, scores, positive, weights, offsets)
    sums = np.empty((3, segments.count))
    cdef double* out = <double*>writable(sums, cnp.NPY_FLOAT64, 0)
    cdef Py_ssize_t i, n = segments.count
    with nogil:
        for i in range(n):
            out[i] = ranking.total(seek(&ranking.job, &segments, i), checked, share)
            out[n + i], out[2 * n + i] = ranking.job.end.tp, ranking.job.end.fp
    return sums


cdef object curve_of(Ranking ranking, Py_ssize_t n):
    with nogil:
        ranking.order(n)
    if ranking.job.fault:
        return None
    cdef cnp.npy_intp[2] shape = [3, ranking.job.end.steps + 1]
    points = cnp.PyArray_EMPTY(2, shape, cnp.NPY_FLOAT64, 0)
    cdef double* out = <double*>cnp.PyArray_DATA(points)
    with nogil:
        ranking.trace(out, shape[1])
    return points


def curve_points(scores, positive, weights, run):
    """Rows tp, fp and threshold: first (0, 0, inf), then each distinct score. None for NaN."""
    cdef Py_ssize_t n = len(scores)
    return curve_of(ranking_of(scores, positive, weights, cnp.NPY_FLOAT64, n, run), n)


def segment_points(scores, positive, weights, offsets):
    """`curve_points` of each segment between `offsets`, end to end, and where each starts."""
    cdef Segments segments
    cdef Ranking ranking = ranking_of_segments(&segments, scores, positive, weights, offsets)
    cdef Py_ssize_t i, n_segments = segments.count
    cdef Py_ssize_t width = segments.offsets[n_segments] - segments.offsets[0] + n_segments
    points, firsts = np.empty((3, width)), np.zeros(n_segments + 1, np.int64)
    cdef double* out = <double*>writable(points, cnp.NPY_FLOAT64, 0)
    cdef int64_t* starts = <int64_t*>writable(firsts, cnp.NPY_INT64, 0)
    with nogil:
        for i in range(n_segments):
            ranking.order(seek(&ranking.job, &segments, i))
            if ranking.job.fault:
                break
            ranking.trace(out + starts[i], width)
            starts[i + 1] = starts[i] + ranking.job.end.steps + 1
    return None if ranking.job.fault else (points[:, :starts[n_segments]], firsts)


def ranked_rows(scores, positive, run):
    """The row numbers by falling score, and the unweighted `curve_points`. None for NaN.

    The rows of step i stand at places `tp[i] + fp[i]` to `tp[i + 1] + fp[i + 1]`.
    """
    cdef Py_ssize_t i, n = len(scores)
    rows = np.arange(n, dtype=np.int64)
    cdef Ranking ranking = ranking_of(scores, positive, rows, cnp.NPY_INT64, n, run)
    points = curve_of(ranking, n)
    cdef int64_t* out = <int64_t*>cnp.PyArray_DATA(rows)
    if points is None:
        return None
    for i in range(n):
        out[i] = ranking.job.cargo[i]
    return rows, points
