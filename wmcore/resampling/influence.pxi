# Each row's influence on a measure, from which the default intervals follow without resampling.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from wmcore.arrays cimport readable, writable
from wmcore.loops cimport fold_lanes

cdef enum:
    SPAN = 256  # rows, taken through one simple loop after another
    ABREAST = 16  # sums that do not wait for each other
    SEARCHES = 32  # likewise
    SLOTS = 16384  # of the table that tells a search where to begin

ctypedef fused any_code:
    uint8_t
    uint16_t
    uint32_t


cdef inline void products(
    const double* amounts, const double* weights, Py_ssize_t start, Py_ssize_t size, double* values
) noexcept nogil:
    """A missing factor is 1. With a test inside the loop, masked loads from NULL would stall."""
    cdef Py_ssize_t i
    for i in range(size):
        values[i] = 1
    for i in range(size if amounts else 0):
        values[i] = amounts[start + i]
    for i in range(size if weights else 0):
        values[i] *= weights[start + i]


cdef void add_slopes(
    double* out, size_t n_units, const uint32_t* units, const double* slopes, size_t n_slopes,
    const any_code* codes, const double* amounts, const double* weights, Py_ssize_t n,
) noexcept nogil:
    cdef double[SPAN] values
    cdef Py_ssize_t i, start = 0, size = 0
    while start + size < n:
        start += size
        size = min(<Py_ssize_t>SPAN, n - start)
        products(amounts, weights, start, size, values)
        if codes:
            for i in range(size):
                values[i] *= slopes[min(<size_t>codes[start + i], n_slopes - 1)]
        else:
            for i in range(size):
                values[i] *= slopes[0]
        if units:
            for i in range(size):
                out[min(<size_t>units[start + i], n_units - 1)] += values[i]
        else:
            for i in range(size):
                out[start + i] += values[i]


cdef const void* optional(array, int dtype, Py_ssize_t size) except? NULL:
    if array is None:
        return NULL
    return readable(array, dtype, size)


def add_influence(totals, units, slopes, codes, amounts, weights):
    """`totals[units] += slopes[codes] * amounts * weights`, where a unit may come many times.

    Without `units` each row is one, without `codes` all are 0, and a missing factor is 1.
    """
    cdef Py_ssize_t n_units = len(totals), n_slopes = len(slopes)
    cdef Py_ssize_t n = n_units if units is None else len(units)
    cdef int dtype = cnp.NPY_UINT8 if codes is None else cnp.PyArray_TYPE(<cnp.ndarray?>codes)
    dtype = dtype if dtype in (cnp.NPY_UINT8, cnp.NPY_UINT16) else cnp.NPY_UINT32
    cdef double* out = <double*>writable(totals, cnp.NPY_FLOAT64, min(n, 1))
    cdef const uint32_t* at = <const uint32_t*>optional(units, cnp.NPY_UINT32, n)
    cdef const double* table = <const double*>readable(slopes, cnp.NPY_FLOAT64, max(n_slopes, 1))
    cdef const void* code = optional(codes, dtype, n)
    cdef const double* x = <const double*>optional(amounts, cnp.NPY_FLOAT64, n)
    cdef const double* w = <const double*>optional(weights, cnp.NPY_FLOAT64, n)
    with nogil:
        if dtype == cnp.NPY_UINT8:
            add_slopes(out, n_units, at, table, n_slopes, <const uint8_t*>code, x, w, n)
        elif dtype == cnp.NPY_UINT16:
            add_slopes(out, n_units, at, table, n_slopes, <const uint16_t*>code, x, w, n)
        else:
            add_slopes(out, n_units, at, table, n_slopes, <const uint32_t*>code, x, w, n)


def cell_sums(codes, Py_ssize_t n_cells, amounts, weights):
    """Of the rows in each cell: the sums of `amounts * weights`, of its square, and of weights > 0.

    `codes` are uint16 or uint32, and a missing factor is 1.
    """
    cdef Py_ssize_t i, n = len(codes)
    sums = np.zeros((max(n_cells, 1), 3))
    cdef double* out = <double*>writable(sums, cnp.NPY_FLOAT64, 3)
    cdef bint is_wide = cnp.PyArray_TYPE(<cnp.ndarray?>codes) != cnp.NPY_UINT16
    cdef const void* code = readable(codes, cnp.NPY_UINT32 if is_wide else cnp.NPY_UINT16, n)
    cdef const double* x = <const double*>optional(amounts, cnp.NPY_FLOAT64, n)
    cdef const double* w = <const double*>optional(weights, cnp.NPY_FLOAT64, n)
    cdef double* cell
    cdef double value
    cdef size_t place, last = len(sums) - 1
    with nogil:
        for i in range(n):
            place = (<const uint32_t*>code)[i] if is_wide else (<const uint16_t*>code)[i]
            cell = out + 3 * min(place, last)
            value = (x[i] if x else 1) * (w[i] if w else 1)
            cell[0] += value
            cell[1] += value * value
            cell[2] += <int>(not w or w[i] > 0)
    return sums.T


def product_sums(amounts, weights):
    """`cell_sums` of rows that are all in one cell, without their number."""
    cdef Py_ssize_t i, size, block, n = len(weights if amounts is None else amounts)
    cdef const double* x = <const double*>optional(amounts, cnp.NPY_FLOAT64, n)
    cdef const double* w = <const double*>optional(weights, cnp.NPY_FLOAT64, n)
    cdef double[SPAN] values, sums, squares
    with nogil:
        for i in range(SPAN):
            sums[i] = squares[i] = 0
        for block in range((n + SPAN - 1) // SPAN):
            size = min(<Py_ssize_t>SPAN, n - block * SPAN)
            products(x, w, block * SPAN, size, values)
            for i in range(size):
                sums[i] += values[i]
                squares[i] += values[i] * values[i]
    return fold_lanes(sums, SPAN), fold_lanes(squares, SPAN)


cdef inline uint64_t height(double score, double low, double high, double step) noexcept nogil:
    """It grows with the score: evenly for one `step` above `low`, and then as a logarithm."""
    cdef uint64_t bits
    score = (score if score < high else high) - low
    score = (score if score > 0 else 0) + step
    memcpy(&bits, &score, 8)
    return bits


def curve_cells(scores, positive, knots, cells):
    """Writes how many of the rising `knots` lie above each score, and 1 + their number more for
    a negative row. A table of slots leaves each search a step or two, unless the knots are piled.
    """
    cdef Py_ssize_t i, lane, width, slot, block, n = len(scores), count = len(knots)
    if count >= 1 << 15:
        raise ValueError(f"expected fewer than 32768 knots, not {count}")
    padded = np.concatenate([knots, np.full(count + 1, np.nan)])  # which no score reaches
    cdef const double* edges = <const double*>readable(padded, cnp.NPY_FLOAT64, 1)
    cdef const double* x = <const double*>readable(scores, cnp.NPY_FLOAT64, n)
    cdef const uint8_t* y = <const uint8_t*>readable(positive, cnp.NPY_BOOL, n)
    cdef uint16_t* out = <uint16_t*>writable(cells, cnp.NPY_UINT16, n)
    cdef double low = edges[0], high = edges[max(count - 1, 0)], step = edges[count // 8] - low
    if not 0 < step <= high - low < 1e300:
        low, high, step = 0, 0, 1
    cdef uint64_t base = height(low, low, high, step), span = height(high, low, high, step) - base
    cdef int shift = 0, jump, most
    cdef uint16_t[SLOTS + 1] before  # the number of knots in the lower slots
    cdef int[SEARCHES] reached
    with nogil:
        while span >> shift >= <uint64_t>min(n + 1, <Py_ssize_t>SLOTS):
            shift += 1
        slot = 0
        for i in range(count + 1):
            block = ((height(edges[i], low, high, step) - base) >> shift) + (i == count)
            while slot <= block:
                before[slot] = i
                slot += 1
        for block in range((n + SEARCHES - 1) // SEARCHES):
            i, width, most = block * SEARCHES, min(<Py_ssize_t>SEARCHES, n - block * SEARCHES), 0
            for lane in range(width):
                slot = (height(x[i + lane], low, high, step) - base) >> shift
                reached[lane] = before[slot]
                most |= before[slot + 1] - before[slot]
            jump = 1
            while 2 * jump <= most:
                jump *= 2
            while jump:
                for lane in range(width):
                    reached[lane] += jump * (x[i + lane] >= edges[reached[lane] + jump - 1])
                jump >>= 1
            for lane in range(width):
                out[i + lane] = count - reached[lane] + (count + 1) * (y[i + lane] == 0)


def power_sums(values, double scale):
    """The sums of the second, third and fourth powers of `values / scale`."""
    cdef Py_ssize_t block, lane, n = len(values)
    cdef const double* data = <const double*>readable(values, cnp.NPY_FLOAT64, n)
    cdef double[ABREAST] second, third, fourth
    cdef double value, factor = 1 / scale
    with nogil:
        for lane in range(ABREAST):
            second[lane] = third[lane] = fourth[lane] = 0
        for block in range((n + ABREAST - 1) // ABREAST):
            for lane in range(min(<Py_ssize_t>ABREAST, n - block * ABREAST)):
                value = data[block * ABREAST + lane] * factor
                second[lane] += value * value
                third[lane] += value * value * value
                fourth[lane] += (value * value) * (value * value)
    return fold_lanes(second, ABREAST), fold_lanes(third, ABREAST), fold_lanes(fourth, ABREAST)
