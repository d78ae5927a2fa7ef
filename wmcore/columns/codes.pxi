"""Passes over the codes of one column."""

cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from wmcore.arrays cimport readable, writable
from wmcore.digits cimport Column, append_column, column_of

cdef extern from *:
    """
    #ifdef __AVX2__
    #include <immintrin.h>
    #endif
    /* Look up whole vectors of bytes in a table of 16; returns how many bytes were done. */
    static Py_ssize_t shuffle_bytes(const char *in, Py_ssize_t n, const char *table, char *out) {
        Py_ssize_t i = 0;
    #ifdef __AVX2__
        __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
        for (; i + 32 <= n; i += 32) {
            __m256i codes = _mm256_loadu_si256((const __m256i *)(in + i));
            _mm256_storeu_si256((__m256i *)(out + i), _mm256_shuffle_epi8(both, codes));
        }
    #endif
        return i;
    }
    """
    Py_ssize_t shuffle_bytes(const char*, Py_ssize_t, const char*, char*) noexcept nogil

cdef enum:
    BLOCK = 1024

ctypedef fused word:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef Py_ssize_t read_block(
    Column column, Py_ssize_t start, Py_ssize_t stop, uint32_t* digits
) except -1 nogil:
    cdef Py_ssize_t n = min(<Py_ssize_t>BLOCK, stop - start)
    memset(digits, 0, n * sizeof(uint32_t))
    if not append_column(column, start, n, digits):
        raise ValueError("a code is outside its classes")
    return n


def present_classes(cnp.ndarray codes not None, int64_t low, uint32_t n_classes):
    """Which classes some row holds, where `low + i` stands for class i."""
    cdef Column column = column_of(codes, (low, n_classes))
    cdef cnp.ndarray result = np.zeros(n_classes, bool)
    cdef uint8_t* present = <uint8_t*>result.data
    cdef uint32_t[BLOCK] digits
    cdef uint32_t lacking = 0  # the first class that is not yet seen
    cdef Py_ssize_t i, size, start = 0, n = cnp.PyArray_SIZE(codes)
    with nogil:
        while start < n and lacking < n_classes:
            size = read_block(column, start, n, digits)
            start += size
            for i in range(size):
                present[digits[i]] = True
            while lacking < n_classes and present[lacking]:
                lacking += 1
    return result


cdef inline void look_up(
    const uint32_t* digits, Py_ssize_t n, const word* lookup, word* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = lookup[digits[i]]


def translate(cnp.ndarray codes not None, int64_t low, cnp.ndarray lookup not None, out):
    """Set `out`, which may be `codes` itself, to the integers `lookup[codes - low]`."""
    if not cnp.PyArray_ISINTEGER(lookup):
        raise TypeError(f"expected a lookup of integers, not {lookup.dtype}")
    cdef Py_ssize_t size, start = 0, n = cnp.PyArray_SIZE(codes), width = lookup.itemsize
    cdef Column column = column_of(codes, (low, lookup.size))
    cdef const char* table = <const char*>readable(lookup, cnp.PyArray_TYPE(lookup), 1)
    cdef char* to = <char*>writable(out, cnp.PyArray_TYPE(lookup), n)
    cdef uint32_t[BLOCK] digits
    cdef char[16] padded = [0] * 16
    with nogil:
        if column.kind == b"u" and column.width == width == 1 and not low and column.classes <= 16:
            memcpy(padded, table, column.classes)
            start = shuffle_bytes(column.data, n, padded, to)
        while start < n:
            size = read_block(column, start, n, digits)
            if width == 1:
                look_up(digits, size, <const uint8_t*>table, <uint8_t*>to + start)
            elif width == 2:
                look_up(digits, size, <const uint16_t*>table, <uint16_t*>to + start)
            elif width == 4:
                look_up(digits, size, <const uint32_t*>table, <uint32_t*>to + start)
            else:
                look_up(digits, size, <const uint64_t*>table, <uint64_t*>to + start)
            start += size
