"""The top of each row of scores: a class's place in it, and the gains that it collects."""

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport INT64_MAX, int64_t, uint32_t
from libc.string cimport memcpy

import numpy as np

from wmcore.arrays cimport check_range, readable, writable

ctypedef fused score:
    float
    double


cdef inline double place_of(const score* scores, Py_ssize_t n, Py_ssize_t own) noexcept nogil:
    cdef score mine = scores[own]
    cdef uint32_t ahead = 0, known = 0
    cdef Py_ssize_t i
    for i in range(own):
        ahead += scores[i] > mine
        known += scores[i] == scores[i]
    for i in range(own, n):
        ahead += scores[i] >= mine
        known += scores[i] == scores[i]
    return ahead if known == n else NAN


def class_places(cnp.ndarray table not None, columns):
    """The place, from 1, of one column in each row; ties go to the later one. NaN if a score is."""
    cdef bint wide = cnp.PyArray_TYPE(table) != cnp.NPY_FLOAT32
    cdef const void* data = readable(table, cnp.NPY_FLOAT64 if wide else cnp.NPY_FLOAT32, 1)
    if table.ndim != 2:
        raise ValueError("expected a table of the shape (rows, classes)")
    cdef Py_ssize_t i, n_rows = table.shape[0], n = table.shape[1]
    cdef const int64_t* own = <const int64_t*>readable(columns, cnp.NPY_INT64, n_rows)
    for i in range(n_rows):
        check_range(own[i], own[i], n - 1)
    places = np.empty(n_rows)
    cdef double* out = <double*>writable(places, cnp.NPY_FLOAT64, n_rows)
    with nogil:
        for i in range(n_rows):
            if wide:
                out[i] = place_of(<const double*>data + i * n, n, own[i])
            else:
                out[i] = place_of(<const float*>data + i * n, n, own[i])
    return places


cdef enum:
    FEW_ITEMS = 64  # are placed by comparing all pairs, which takes no branch; more go in a heap

cdef struct Entry:
    double score, gain


cdef inline void sift(Entry* heap, Py_ssize_t size, Py_ssize_t at, Entry entry) noexcept nogil:
    """Put the entry at or below this place of a heap whose root is the lowest score."""
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and heap[child + 1].score < heap[child].score
        if heap[child].score >= entry.score:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = entry


cdef inline void select_top(
    const double* scores, const double* gains, Py_ssize_t n, Py_ssize_t k, Entry* top
) noexcept nogil:
    """The k entries with the highest scores, the highest first."""
    cdef Py_ssize_t i
    cdef Entry last
    for i in range(k - 1, -1, -1):
        sift(top, k, i, Entry(scores[i], gains[i]))
    for i in range(k, n):
        if scores[i] > top[0].score:
            sift(top, k, 0, Entry(scores[i], gains[i]))
    for i in range(k - 1, 0, -1):
        last, top[i] = top[i], top[0]
        sift(top, i, 0, last)


cdef double heap_gain(
    const double* scores, const double* gains, Py_ssize_t n, const double* reached, Py_ssize_t k,
    Entry* top,
) noexcept nogil:
    """Tied scores share their places' discounts, also with those that the top cuts off."""
    cdef Py_ssize_t i, start = 0, stop, n_tied
    cdef double total = 0, gain, tied
    select_top(scores, gains, n, k, top)
    while start < k:
        stop, gain, tied = start, 0, top[start].score
        while stop < k and (stop == start or top[stop].score == tied):
            gain += top[stop].gain
            stop += 1
        n_tied = stop - start
        if stop == k and scores != gains:
            n_tied, gain = 0, 0
            for i in range(n):
                n_tied += scores[i] == tied
                gain += gains[i] if scores[i] == tied else 0
        total += gain / n_tied * (reached[stop] - reached[start])
        start = stop
    return total


cdef inline double shared_discount(
    const double* reached, Py_ssize_t k, Py_ssize_t n_above, Py_ssize_t n_tied
) noexcept nogil:
    return (reached[min(n_above + n_tied, k)] - reached[min(n_above, k)]) / n_tied


cdef double list_gain(
    const double* scores, const double* gains, Py_ssize_t n, const double* reached, Py_ssize_t k,
    Entry* top,
) noexcept nogil:
    """The least of the maxima of k parts is a floor below which no score is in the top."""
    cdef double[FEW_ITEMS + 1] high, high_gains, own
    cdef Py_ssize_t i, j, n_high = 0, n_relevant = 0, n_tied = 0, n_above
    cdef double floor, total = 0
    if not 0 < k <= FEW_ITEMS // 2:
        return heap_gain(scores, gains, n, reached, k, top)
    for j in range(k):
        high[j] = scores[j]
    for i in range(1, n // k):
        for j in range(k):
            high[j] = max(high[j], scores[i * k + j])
    floor = high[0]
    for j in range(k):
        floor = min(floor, high[j])
    for i in range(n):
        j = min(n_high, FEW_ITEMS)
        high[j], high_gains[j] = scores[i], gains[i]
        n_high += scores[i] > floor
    if n_high > FEW_ITEMS:
        return heap_gain(scores, gains, n, reached, k, top)
    if n_high < k:
        for i in range(n):
            n_tied += scores[i] == floor
            total += gains[i] * (scores[i] == floor)
        total *= shared_discount(reached, k, n_high, n_tied)
    # Whole vectors and no test of each gain: mispredicted branches would take most of the time.
    for i in range(n_high):
        own[n_relevant], high_gains[n_relevant] = high[i], high_gains[i]
        n_relevant += high_gains[i] != 0
    for i in range(n_high, FEW_ITEMS):
        high[i] = floor
    for i in range(n_relevant):
        n_above = n_tied = 0
        for j in range((n_high + 15) // 16 * 16):
            n_above += high[j] > own[i]
            n_tied += high[j] == own[i]
        total += high_gains[i] * shared_discount(reached, k, n_above, n_tied)
    return total


cdef double best_gain(
    const double* gains, Py_ssize_t n, const double* reached, Py_ssize_t k, Entry* top
) noexcept nogil:
    """Gains are mostly a few grades, so each takes one pass. Their bits sort as they do."""
    cdef int64_t bits, grade, above = INT64_MAX
    cdef Py_ssize_t i, n_reached, n_before = 0
    cdef double gain, total = 0
    if k > FEW_ITEMS // 2:
        return heap_gain(gains, gains, n, reached, k, top)
    while n_before < k:
        grade = n_reached = 0
        for i in range(n):
            memcpy(&bits, gains + i, 8)
            grade = max(grade, bits if bits < above else 0)
        if not grade:
            break
        for i in range(n):
            memcpy(&bits, gains + i, 8)
            n_reached += bits >= grade
        memcpy(&gain, &grade, 8)
        total += gain * (reached[min(n_reached, k)] - reached[n_before])
        n_before, above = n_reached, grade
    return total


def discounted_gains(
    cnp.ndarray scores not None, cnp.ndarray gains not None, offsets, reached, bint normalised
):
    """The DCG or NDCG of each list between `offsets`. `reached[i]` sums the first i discounts."""
    cdef const int64_t* starts = <const int64_t*>readable(offsets, cnp.NPY_INT64, 1)
    cdef const double* discounts = <const double*>readable(reached, cnp.NPY_FLOAT64, 2)
    cdef Py_ssize_t i, n, n_lists = np.size(offsets) - 1, k = np.size(reached) - 1
    cdef Py_ssize_t size = np.size(scores), longest = 1
    cdef Table all_scores = table_of(scores, 1, size), all_gains = table_of(gains, 1, size)
    for i in range(n_lists):
        check_range(starts[i], starts[i + 1], size)
        longest = max(longest, starts[i + 1] - starts[i])
    totals, room = np.empty(n_lists), np.empty((longest + k, 2))
    cdef double* out = <double*>writable(totals, cnp.NPY_FLOAT64, 0)
    cdef double* buffer = <double*>writable(room, cnp.NPY_FLOAT64, 2 * (longest + k))
    cdef Entry* top = <Entry*>(buffer + 2 * longest)
    cdef const double* s
    cdef const double* g
    cdef double best
    with nogil:
        for i in range(n_lists):
            n = starts[i + 1] - starts[i]
            s = block_of(&all_scores, 0, starts[i], n, buffer)
            g = block_of(&all_gains, 0, starts[i], n, buffer + longest)
            best = best_gain(g, n, discounts, min(k, n), top) if normalised else 1
            out[i] = list_gain(s, g, n, discounts, min(k, n), top) / best if best else NAN
    return totals
