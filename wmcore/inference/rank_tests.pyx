"""Ranks that allow for rounding, and the exact distributions of rank statistics.

Ranks are doubled throughout, which makes those of ties whole numbers too.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, NAN, fabs, ldexp, log, trunc
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from wmcore.arrays cimport check_range, readable

from math import comb

import numpy as np

cnp.import_array()

cdef enum:
    EXACT_SIGNS = 50
    HALF_RANK_SUM = 1275  # of that many doubled ranks
    EXACT_COLUMNS = 10
    EXACT_CELLS = 1 << 22
    EXACT_ROWS = 400


cdef inline double slack(double x, double y, double noise, double grain) noexcept nogil:
    """How much of the gap between two scores may be rounding."""
    cdef double size = max(fabs(x), fabs(y))
    # What is left of 1 - accuracy is a multiple of `grain`, with the error of a number near 1.
    if size < 1 and trunc(x / grain) * grain == x and trunc(y / grain) * grain == y:
        return noise
    return noise * size if size < INFINITY else 0


cdef const cnp.npy_intp* indexes(cnp.ndarray array, Py_ssize_t n, Py_ssize_t limit) except NULL:
    cdef const cnp.npy_intp* data = <const cnp.npy_intp*>readable(array, cnp.NPY_INTP, n)
    cdef Py_ssize_t i
    cdef bint outside = False
    for i in range(n):
        outside |= <size_t>data[i] >= <size_t>limit
    if outside:
        raise ValueError(f"expected indexes below {limit}")
    return data


def rank_rows(table, order, double noise, double grain):
    """Rank each row of `table`, lowest first, given its argsort.

    Gives the ranks; their sum in each column; the sum of t^3 - t over all ties of t scores;
    and the sum over rows, and the least, of the log of the product of t! in the row.
    """
    cdef Py_ssize_t n, k, _row, start, stop, i
    n, k = table.shape
    cdef const double* scores = <const double*>readable(table, cnp.NPY_FLOAT64, n * k)
    cdef const cnp.npy_intp* by_score = indexes(order, n * k, k)
    cdef cnp.ndarray ranks = np.zeros((n, k), np.int32), totals = np.zeros(k, np.int64)
    cdef int32_t* out = <int32_t*>cnp.PyArray_DATA(ranks)
    cdef int64_t* sums = <int64_t*>cnp.PyArray_DATA(totals)
    cdef double low, high, tied, repeats, ties = 0, all_repeats = 0, fewest = INFINITY
    with nogil:
        for _row in range(n):
            start, repeats = 0, 0
            while start < k:
                low, stop = scores[by_score[start]], start + 1
                while stop < k:
                    high = scores[by_score[stop]]
                    if high != low and not high - low <= slack(low, high, noise, grain):
                        break
                    stop += 1
                    repeats += log(stop - start)
                for i in range(start, stop):
                    out[by_score[i]] = start + stop + 1
                    sums[by_score[i]] += start + stop + 1
                tied = stop - start
                ties += tied * tied * tied - tied
                start = stop
            all_repeats += repeats
            fewest = min(fewest, repeats)
            scores += k
            by_score += k
            out += k
    return ranks, totals, ties, all_repeats, fewest


cdef double signed_rank_tail(const int64_t* ranks, Py_ssize_t n, int64_t most) noexcept nogil:
    """Twice the chance that the ranks which draw a plus add up to at most `most`."""
    cdef double[2][HALF_RANK_SUM + 1] buffers
    cdef double* ways = buffers[0]
    cdef double* more = buffers[1]
    cdef double total = 0
    cdef int64_t i, rank, value, odd = 0
    for i in range(n):
        odd |= ranks[i] & 1
    most >>= 1 - odd
    memset(ways, 0, (most + 1) * sizeof(double))
    ways[0] = 1
    for i in range(n):
        rank = ranks[i] >> (1 - odd)
        if rank > most:
            break
        memcpy(more, ways, rank * sizeof(double))
        for value in range(rank, most + 1):
            more[value] = ways[value] + ways[value - rank]
        ways, more = more, ways
    for value in range(most + 1):
        total += ways[value]
    return min(1.0, ldexp(total, 1 - n))


cdef void signed_rank_test(
    const double* a, const double* b, const cnp.npy_intp* order, Py_ssize_t n,
    double noise, double grain, double* out,
) noexcept nogil:
    cdef int64_t[EXACT_SIGNS] ranks
    cdef int64_t rank, count = 0, tied = 0, balance = 0, lead = 0
    cdef double gap = 0, error = 0, first_gap = 0, first_error = 0, squares = 0
    cdef Py_ssize_t i, j, row = 0
    for i in range(n + 1):
        if i < n:
            row = order[i]
            gap, error = fabs(a[row] - b[row]), slack(a[row], b[row], noise, grain)
            if not gap > error:
                continue
        if i == n or not tied or gap - first_gap > max(error, first_error):
            rank = 2 * count + tied + 1
            for j in range(count, min(count + tied, <int64_t>EXACT_SIGNS)):
                ranks[j] = rank
            lead += balance * rank
            squares += <double>tied * rank * rank
            count += tied
            first_gap, first_error, tied, balance = gap, error, 0, 0
        if i < n:
            tied += 1
            balance += 2 * (a[row] > b[row]) - 1
    out[0], out[1], out[2] = lead, squares, NAN
    if count <= EXACT_SIGNS:
        out[2] = signed_rank_tail(ranks, count, (count * (count + 1) - max(lead, -lead)) // 2)


def signed_ranks(columns, first, second, order, double noise, double grain):
    """Wilcoxon's test of the rows `first[i]` and `second[i]` of `columns`, for each i.

    `order[i]` sorts the sizes of their differences, of which zeros are dropped. Each row of the
    result has the sum of the signed ranks, its variance, and the exact two-sided p-value, which
    is NaN past 50 differences.
    """
    cdef Py_ssize_t k, n, i, pairs = len(first)
    k, n = columns.shape
    cdef const double* scores = <const double*>readable(columns, cnp.NPY_FLOAT64, k * n)
    cdef const cnp.npy_intp* a = indexes(first, pairs, k)
    cdef const cnp.npy_intp* b = indexes(second, pairs, k)
    cdef const cnp.npy_intp* by_size = indexes(order, pairs * n, n)
    cdef cnp.ndarray result = np.empty((pairs, 3))
    cdef double* out = <double*>cnp.PyArray_DATA(result)
    with nogil:
        for i in range(pairs):
            signed_rank_test(
                scores + a[i] * n, scores + b[i] * n, by_size + i * n, n, noise, grain, out + 3 * i
            )
    return result


cdef inline bint next_arrangement(int32_t* row, Py_ssize_t k) noexcept nogil:
    """Step to the next distinct order of `row`, lexicographically; false after the last."""
    cdef Py_ssize_t i = k - 2, j = k - 1
    while i >= 0 and row[i] >= row[i + 1]:
        i -= 1
    if i < 0:
        return False
    while row[j] <= row[i]:
        j -= 1
    row[i], row[j] = row[j], row[i]
    i, j = i + 1, k - 1
    while i < j:
        row[i], row[j] = row[j], row[i]
        i, j = i + 1, j - 1
    return True


cdef inline void sorted_sum(
    const int32_t* a, const int32_t* b, Py_ssize_t k, int32_t* out
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef int32_t value, held
    for i in range(k):
        value = a[i] + b[i]
        for j in range(i):  # an insertion without branches, which would be guessed wrong
            held = out[j]
            out[j], value = min(held, value), max(held, value)
        out[i] = value


def friedman_tail(rows, int64_t least):
    """The chance that the squared column sums add up to `least` or more, if rows are shuffled.

    `rows` holds whole numbers from 0, sorted within each row. The columns are exchangeable, so
    a state is their sums in sorted order, and the lowest k - 1 of those number it.
    """
    cdef Py_ssize_t n, k, i, j, r, cell, count = 1, found, arrangements = 1
    n, k = rows.shape
    cdef const int32_t* values = <const int32_t*>readable(rows, cnp.NPY_INT32, n * k)
    check_range(2, k, EXACT_COLUMNS)
    check_range(2, n, EXACT_ROWS)
    check_range(rows.min(), rows.max(), 2 * k)
    cdef Py_ssize_t top = rows[:n - 1].max(axis=1).sum() if n > 2 else 0
    check_range(0, min(comb(top + k - 1, k - 1), EXACT_CELLS + 1), EXACT_CELLS)
    cdef Py_ssize_t cells = comb(top + k - 1, k - 1)
    cdef cnp.ndarray state_room = np.empty((2, cells, k), np.int32), mass_room = np.empty(cells)
    cdef cnp.ndarray cell_room = np.zeros(cells), place_room = np.empty(cells, np.int32)
    cdef cnp.ndarray offset_room = np.zeros((top + 1, k), np.int32)
    cdef int32_t* states = <int32_t*>cnp.PyArray_DATA(state_room)
    cdef int32_t* reached = states + cells * k
    cdef int32_t* places = <int32_t*>cnp.PyArray_DATA(place_room)
    cdef int32_t* offsets = <int32_t*>cnp.PyArray_DATA(offset_room)
    cdef double* mass = <double*>cnp.PyArray_DATA(mass_room)
    cdef double* by_cell = <double*>cnp.PyArray_DATA(cell_room)
    cdef int32_t[EXACT_COLUMNS] row, sums
    cdef int64_t squares
    cdef double tail = 0
    with nogil:
        for i in range(1, top + 1):  # offsets[i, j] = comb(i + j, j + 1), by Pascal's rule
            for j in range(k - 1):
                offsets[i * k + j] = offsets[(i - 1) * k + j] + (offsets[i * k + j - 1] if j else 1)
        memcpy(states, values, k * sizeof(int32_t))
        mass[0] = 1
        for r in range(1, n):
            memcpy(row, values + r * k, k * sizeof(int32_t))
            found = arrangements = 0
            while arrangements == 0 or next_arrangement(row, k):
                arrangements += 1
                if r == n - 1:
                    for i in range(count):
                        squares = 0
                        for j in range(k):
                            squares += (states[i * k + j] + row[j]) * (states[i * k + j] + row[j])
                        tail += mass[i] * (squares >= least)
                    continue
                for i in range(count):
                    sorted_sum(states + i * k, row, k, sums)
                    cell = 0
                    for j in range(k - 1):
                        cell += offsets[sums[j] * k + j]
                    if by_cell[cell] == 0 and mass[i] > 0:
                        memcpy(reached + found * k, sums, k * sizeof(int32_t))
                        places[found] = cell
                        found += 1
                    by_cell[cell] += mass[i]
            for i in range(found):
                mass[i], by_cell[places[i]] = by_cell[places[i]] / arrangements, 0
            states, reached, count = reached, states, found
    return min(1.0, tail / arrangements)
