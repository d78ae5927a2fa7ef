"""Place scores among sorted thresholds."""

cimport numpy as cnp
from libc.stdint cimport uint32_t

import numpy as np

from wmcore.arrays cimport readable, writable

cdef extern from *:
    """
    /* As one vector of gathers, the searches would wait for each other again. */
    #define keep_scalar(value) __asm__("" : "+r"(value))
    """
    void keep_scalar(const double*) noexcept nogil

cdef enum:
    BLOCK = 512
    FEW = 48  # up to here a vector pass per threshold beats a search
    ABREAST = 8  # searches that run side by side, so that none waits for its own loads


cdef inline void compare_all(
    const double* scores, Py_ssize_t n, const double* thresholds, Py_ssize_t count, uint32_t* bins
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double threshold
    for i in range(n):
        bins[i] = 0
    for j in range(count):
        threshold = thresholds[j]
        for i in range(n):
            bins[i] += scores[i] >= threshold


cdef inline void search(
    const double* scores, Py_ssize_t width, const double* thresholds, Py_ssize_t count,
    uint32_t* bins,
) noexcept nogil:
    cdef (const double*)[ABREAST] low
    cdef Py_ssize_t i, half
    for i in range(width):
        low[i] = thresholds
    while count > 1:
        half = count >> 1
        for i in range(width):
            low[i] += half * (scores[i] >= low[i][half])
            keep_scalar(low[i])
        count -= half
    for i in range(width):
        bins[i] = low[i] - thresholds + (scores[i] >= low[i][0])


cdef double steps_per_unit(const double* thresholds, Py_ssize_t count) noexcept nogil:
    """If all but the last threshold, which may be infinite, are about evenly spaced; else 0."""
    cdef double scale = (count - 2) / (thresholds[count - 2] - thresholds[0]) if count > 3 else 0
    cdef Py_ssize_t i
    for i in range(count - 1):
        if not -0.4 < (thresholds[i] - thresholds[0]) * scale - i < 0.4:
            return 0
    return scale


cdef inline void compare_nearest(
    const double* scores, Py_ssize_t n, const double* thresholds, Py_ssize_t count, double scale,
    uint32_t* bins,
) noexcept nogil:
    """Among even thresholds, arithmetic finds the nearest, and only that one is in doubt."""
    cdef double place, first = thresholds[0], last = thresholds[count - 1], most = count - 2
    cdef Py_ssize_t i
    for i in range(n):
        place = (scores[i] - first) * scale + 0.5
        place = place if place > 0 else 0
        bins[i] = <int>(place if place < most else most)
    for i in range(n):
        bins[i] += (scores[i] >= thresholds[bins[i]]) + (scores[i] >= last)


def thresholds_reached(scores, thresholds):
    """For each float64 score, how many ascending thresholds it is at or above. None for NaN."""
    cdef const double* values = <const double*>readable(scores, cnp.NPY_FLOAT64, 0)
    cdef const double* edges = <const double*>readable(thresholds, cnp.NPY_FLOAT64, 1)
    cdef Py_ssize_t i, start = 0, size = 0, n = scores.size, count = thresholds.size
    bins = np.empty(scores.shape, np.uint32)
    cdef uint32_t* out = <uint32_t*>writable(bins, cnp.NPY_UINT32, n)
    cdef Py_ssize_t nans = 0
    cdef double scale = steps_per_unit(edges, count)
    with nogil:
        while start + size < n:
            start += size
            size = min(BLOCK, n - start)
            for i in range(start, start + size):
                nans += values[i] != values[i]
            if scale:
                compare_nearest(values + start, size, edges, count, scale, out + start)
            elif count <= FEW:
                compare_all(values + start, size, edges, count, out + start)
            else:
                i = start
                while i + ABREAST <= start + size:
                    search(values + i, ABREAST, edges, count, out + i)
                    i += ABREAST
                search(values + i, size % ABREAST, edges, count, out + i)
    return None if nans else bins
