"""How many combinations of masks have each concept as their union.

C(masks inside, k) combinations have their union within a concept. Inclusion and exclusion over
its subsets, one instance at a time, leaves those whose union is the concept itself.
"""

cimport numpy as cnp
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from wmcore.arrays cimport check_range, readable, writable
from wmcore.census.inside cimport RUN, checked_mask_count, count_inside


cdef inline void subtract(uint64_t* upper, const uint64_t* lower, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        upper[i] -= lower[i]


cdef inline void invert_low_bits(uint64_t* cells, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t step = 1, pair
    while step < size:
        for pair in range(size // (2 * step)):
            subtract(cells + (2 * pair + 1) * step, cells + 2 * pair * step, step)
        step *= 2


cdef void fill(
    const uint32_t* masks, Py_ssize_t n_masks, const uint64_t* binomials,
    uint64_t* out, Py_ssize_t first, Py_ssize_t size,
) noexcept nogil:
    cdef uint8_t[RUN] inside
    cdef Py_ssize_t half = size // 2, j
    if size > RUN:  # halving keeps most of the work in the nearest cache
        fill(masks, n_masks, binomials, out, first, half)
        fill(masks, n_masks, binomials, out, first + half, half)
        subtract(out + first + half, out + first, half)
        return
    count_inside(masks, n_masks, first, size, inside)
    for j in range(size):
        out[first + j] = binomials[inside[j]]
    if size == RUN:
        invert_low_bits(out + first, RUN)  # with a constant size the short steps are unrolled
    else:
        invert_low_bits(out + first, size)


def fill_block(masks, binomials, counts, Py_ssize_t start, Py_ssize_t stop):
    """Set counts[start:stop] to binomials[masks inside], inverted over the bits that vary there."""
    cdef Py_ssize_t n_masks = checked_mask_count(masks), size = stop - start
    cdef const uint32_t* mask = <const uint32_t*>readable(masks, cnp.NPY_UINT32, n_masks)
    cdef const uint64_t* ways = <const uint64_t*>readable(binomials, cnp.NPY_INT64, n_masks + 1)
    check_range(start, stop, <Py_ssize_t>1 << 32)
    cdef uint64_t* out = <uint64_t*>writable(counts, cnp.NPY_INT64, stop)
    if size == 0 or size & (size - 1) or start % size:
        raise ValueError("expected a block whose size is a power of two and divides its start")
    with nogil:
        fill(mask, n_masks, ways, out, start, size)
