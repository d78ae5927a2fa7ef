"""Single passes over the paired scores or predictions of several models."""

cimport numpy as cnp
from libc.math cimport fabs, trunc
from libc.stdint cimport INT16_MAX, INT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from wmcore.arrays cimport check_range, readable

import numpy as np

cnp.import_array()

cdef enum:
    LANES = 32  # sums kept apart in a fixed order vectorise, and round alike at every CPU level
    BLOCK = 2048
    SHORT = 16  # texts of up to so many bytes are compared without a branch

ctypedef fused label:
    uint8_t
    int16_t
    int32_t
    int64_t
    float
    double

MOST_MODELS = INT16_MAX


cdef inline void add_difference(
    double a, double b, double shift, double* total, double* squares, double* largest
) noexcept nogil:
    cdef double shifted = a - b - shift, size = max(fabs(a), fabs(b)) if a != b else 0
    total[0] += shifted
    squares[0] += shifted * shifted
    largest[0] = max(largest[0], size)


def difference_moments(a, b):
    """Of `a - b`: the mean, the sum of squared deviations, and the largest score that differs.

    `b` may be a single value. If a score is NaN or infinite, so is the mean.
    """
    cdef const double* first = <const double*>readable(a, cnp.NPY_FLOAT64, 1)
    cdef Py_ssize_t i, lane, n = cnp.PyArray_SIZE(a), start = 0
    cdef const double* second = <const double*>readable(b, cnp.NPY_FLOAT64, 1)
    cdef Py_ssize_t step = cnp.PyArray_SIZE(b) > 1
    cdef double[LANES] totals, squares, sizes, constant
    cdef double total = 0, square = 0, largest = 0, shift = first[0] - second[0]
    if step:
        readable(b, cnp.NPY_FLOAT64, n)
    with nogil:
        for lane in range(LANES):
            totals[lane] = squares[lane] = sizes[lane] = 0
            constant[lane] = second[0]
        if not step:
            second = constant
        while start + LANES <= n:
            for lane in range(LANES):
                add_difference(
                    first[start + lane], second[start * step + lane], shift,
                    &totals[lane], &squares[lane], &sizes[lane],
                )
            start += LANES
        for i in range(start, n):
            add_difference(first[i], second[i * step], shift, &total, &square, &largest)
        for lane in range(LANES):
            total += totals[lane]
            square += squares[lane]
            largest = max(largest, sizes[lane])
    return shift + total / n, max(square - total * total / n, 0.0), largest


cdef inline int64_t fraction_bits(double value) noexcept nogil:
    cdef double fraction = value - trunc(value)
    cdef int64_t bits = 0
    memcpy(&bits, &fraction, 8)
    return bits


cdef inline int64_t add_matches(
    const label* truth, const label* guess, Py_ssize_t n, int16_t* right, int64_t* fractions
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t match, count = 0
    cdef int64_t odd = 0
    for i in range(n):
        match = truth[i] == guess[i]
        right[i] += match
        count += match
        if label is float or label is double:
            odd |= fraction_bits(truth[i]) | fraction_bits(guess[i])
    fractions[0] |= odd != 0
    return count


cdef inline int64_t differing_bits(const char* a, const char* b) noexcept nogil:
    cdef int64_t first = 0, second = 0
    memcpy(&first, a, 8)
    memcpy(&second, b, 8)
    return first ^ second


cdef inline bint same_text(const char* a, const char* b, Py_ssize_t width) noexcept nogil:
    if width < 8:
        return memcmp(a, b, width) == 0
    cdef Py_ssize_t word
    cdef int64_t bits = differing_bits(a + width - 8, b + width - 8)
    for word in range((width - 1) >> 3):
        bits |= differing_bits(a + 8 * word, b + 8 * word)
    return bits == 0


cdef inline int64_t add_text_matches(
    const char* truth, const char* guess, Py_ssize_t n, Py_ssize_t width, int16_t* right
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t match, count = 0
    for i in range(n):
        match = same_text(truth + i * width, guess + i * width, width)
        right[i] += match
        count += match
    return count


cdef int64_t matches(
    const char* truth, const char* guess, Py_ssize_t n, Py_ssize_t width, char kind,
    int16_t* right, int64_t* fractions,
) noexcept nogil:
    if kind == b"f" and width == 8:
        return add_matches(<const double*>truth, <const double*>guess, n, right, fractions)
    if kind == b"f":
        return add_matches(<const float*>truth, <const float*>guess, n, right, fractions)
    if width == 8:
        return add_matches(<const int64_t*>truth, <const int64_t*>guess, n, right, fractions)
    if width == 4:
        return add_matches(<const int32_t*>truth, <const int32_t*>guess, n, right, fractions)
    if width == 2:
        return add_matches(<const int16_t*>truth, <const int16_t*>guess, n, right, fractions)
    if width == 1:
        return add_matches(<const uint8_t*>truth, <const uint8_t*>guess, n, right, fractions)
    return add_text_matches(truth, guess, n, width, right)


cdef inline int64_t differing_under(const char* a, const char* b, const char* mask) noexcept nogil:
    cdef int64_t kept = 0
    memcpy(&kept, mask, 8)
    return differing_bits(a, b) & kept


def equal_texts(a_offsets, a_bytes, b_offsets, b_bytes):
    """Which rows of two Arrow columns of text are equal. Row i lies from offset i to i + 1."""
    cdef const int64_t* a_at = <const int64_t*>readable(a_offsets, cnp.NPY_INT64, 1)
    cdef Py_ssize_t i, n = cnp.PyArray_SIZE(a_offsets) - 1
    cdef const int64_t* b_at = <const int64_t*>readable(b_offsets, cnp.NPY_INT64, n + 1)
    cdef const char* a = <const char*>readable(a_bytes, cnp.NPY_UINT8, 0)
    cdef const char* b = <const char*>readable(b_bytes, cnp.NPY_UINT8, 0)
    cdef uint64_t a_size = cnp.PyArray_SIZE(a_bytes), b_size = cnp.PyArray_SIZE(b_bytes)
    cdef uint64_t first, second, width, other
    cdef cnp.ndarray result = np.empty(n, bool)
    cdef uint8_t* equal = <uint8_t*>cnp.PyArray_DATA(result)
    cdef char[2 * SHORT] masks
    memset(masks, 255, SHORT)
    memset(masks + SHORT, 0, SHORT)
    with nogil:
        for i in range(n):
            first, second = a_at[i], b_at[i]
            width, other = <uint64_t>a_at[i + 1] - first, <uint64_t>b_at[i + 1] - second
            if first > a_size or second > b_size:
                raise ValueError("expected offsets within the bytes")
            if width <= SHORT and first + SHORT <= a_size and second + SHORT <= b_size:
                equal[i] = not (
                    (width ^ other)
                    | differing_under(a + first, b + second, masks + SHORT - width)
                    | differing_under(a + first + 8, b + second + 8, masks + SHORT - width + 8)
                )
            elif width <= a_size - first and other <= b_size - second:
                equal[i] = width == other and same_text(a + first, b + second, width)
            else:
                raise ValueError("expected offsets within the bytes")
    return result


def count_right(cnp.ndarray truth not None, list guesses not None, Py_ssize_t start,
                Py_ssize_t stop):
    """Over the rows `start:stop` of labels of one dtype, in one array:

    how often each model is right; the sum over rows of the squared number of right models;
    and 1 if any label is a float that is not whole.
    """
    cdef Py_ssize_t i, model, n, k = len(guesses), width = cnp.PyArray_ITEMSIZE(truth)
    cdef int dtype = cnp.PyArray_TYPE(truth)
    cdef char kind = truth.descr.kind
    if truth.dtype.kind not in "biuSU" and truth.dtype.char not in "fd":
        raise TypeError(f"expected integers, text, float32 or float64, not {truth.dtype}")
    if not 1 <= k <= INT16_MAX:
        raise ValueError(f"expected 1 to {INT16_MAX} models, not {k}")
    check_range(start, stop, cnp.PyArray_SIZE(truth))
    cdef const char* labels = <const char*>readable(truth, dtype, stop)
    cdef tuple held = tuple(guesses)  # they must outlive the pointers, whatever befalls the list
    cdef cnp.ndarray addresses = np.empty(k, np.uintp), counts = np.zeros(k + 2, np.int64)
    cdef const char** columns = <const char**>cnp.PyArray_DATA(addresses)
    cdef int64_t* out = <int64_t*>cnp.PyArray_DATA(counts)
    for model in range(k):
        columns[model] = <const char*>readable(held[model], dtype, stop)
        if cnp.PyArray_ITEMSIZE(held[model]) != width:
            raise TypeError(f"expected dtype {truth.dtype}, not {held[model].dtype}")
    cdef int16_t[BLOCK] right
    cdef int32_t squares
    with nogil:
        while start < stop:
            n = min(stop - start, <Py_ssize_t>BLOCK, INT32_MAX // (k * k))  # so `squares` fits
            memset(right, 0, n * sizeof(int16_t))
            for model in range(k):
                out[model] += matches(
                    labels + start * width, columns[model] + start * width, n, width, kind,
                    right, &out[k + 1],
                )
            squares = 0
            for i in range(n):
                squares += right[i] * right[i]
            out[k] += squares
            start += n
    return counts
