"""Work on the points of a curve: an array (3, points) of tp, fp and threshold."""

cimport numpy as cnp
from libc.stdint cimport int64_t

import numpy as np

from wmcore.ranking.areas cimport curve_sum, limit_of, sum_kind
from wmcore.arrays cimport readable, writable

cdef enum:
    SIEVES = 4  # each leaves about half of the points


cdef Py_ssize_t n_points(points) except -1:
    readable(points, cnp.NPY_FLOAT64, 3)
    if (<cnp.ndarray>points).ndim != 2 or (<cnp.ndarray>points).shape[0] != 3:
        raise ValueError("expected points of the shape (3, n)")
    return (<cnp.ndarray>points).shape[1]


def points_sum(points, int kind, double share):
    """One of the sums of areas.pxd, the positives and the negatives."""
    cdef Py_ssize_t n = n_points(points)
    cdef const double* tp = <const double*>readable(points, cnp.NPY_FLOAT64, 3 * n)
    cdef const double* fp = tp + n
    cdef double limit = limit_of(sum_kind(kind), share, tp[n - 1], fp[n - 1])
    return curve_sum(sum_kind(kind), tp, fp, n - 1, limit), tp[n - 1], fp[n - 1]


def drop_intermediate(points, bint by_recall):
    """Move the points worth keeping to the front, and give their number.

    The first two and the last stay. Of the others, those go that lie midway between their
    neighbours or, `by_recall`, that have the true positives of both.
    """
    cdef Py_ssize_t i, kept = 2, n = n_points(points)
    cdef double* tp = <double*>writable(points, cnp.NPY_FLOAT64, 3 * n)
    cdef double* fp = tp + n
    cdef double* thresholds = fp + n
    if n <= 3:
        return n
    cdef double tp_step = tp[2] - tp[1], fp_step = fp[2] - fp[1], tp_next, fp_next
    cdef bint keep
    with nogil:
        for i in range(2, n - 1):
            tp_next, fp_next = tp[i + 1] - tp[i], fp[i + 1] - fp[i]
            if by_recall:
                keep = tp_step + tp_next > 0
            else:
                keep = (tp_next != tp_step) | (fp_next != fp_step)
            tp[kept], fp[kept], thresholds[kept] = tp[i], fp[i], thresholds[i]
            kept += keep
            tp_step, fp_step = tp_next, fp_next
        tp[kept], fp[kept], thresholds[kept] = tp[n - 1], fp[n - 1], thresholds[n - 1]
    return kept + 1


cdef inline bint is_above_chord(
    const double* tp, const double* fp, int64_t a, int64_t b, int64_t c
) noexcept nogil:
    return (tp[b] - tp[a]) * (fp[c] - fp[a]) > (tp[c] - tp[a]) * (fp[b] - fp[a])


cdef Py_ssize_t sieve(
    const double* tp, const double* fp, int64_t* hull, Py_ssize_t last
) noexcept nogil:
    """Drop the places that do not stand out between their neighbours, and give the new `last`."""
    cdef Py_ssize_t i, kept = 1
    cdef int64_t before = hull[0], own
    for i in range(1, last):
        hull[kept] = own = hull[i]
        kept += is_above_chord(tp, fp, before, own, hull[i + 1])
        before = own
    hull[kept] = hull[last]
    return kept


def convex_hull(points):
    """The places of the corners of the ROC curve's upper hull, from its first point to its last."""
    cdef Py_ssize_t i, last = 1, top = 0, n = n_points(points)
    cdef const double* tp = <const double*>readable(points, cnp.NPY_FLOAT64, 3 * n)
    cdef const double* fp = tp + n
    places = np.empty(n + 1, np.int64)
    cdef int64_t* hull = <int64_t*>writable(places, cnp.NPY_INT64, n + 1)
    with nogil:
        # Only a point where the curve turns clockwise can be a corner. Finding those takes no
        # branch, and spares most of the mispredicted ones in the last loop. A step may be empty.
        hull[0] = 0
        for i in range(1, n - 1):
            hull[last] = i
            last += (tp[i] > tp[i - 1]) & ((fp[i + 1] > fp[i]) | (tp[i + 1] == tp[i]))
        hull[last] = n - 1
        for i in range(SIEVES):
            last = sieve(tp, fp, hull, last)
        for i in range(1, last + 1):
            while top and not is_above_chord(tp, fp, hull[top - 1], hull[top], hull[i]):
                top -= 1
            top += 1
            hull[top] = hull[i]
    return places[:top + 1]
