"""The fewest conjunctions of every concept, for spaces of up to 32 instances.

The first attribute cuts a concept into slices. The conjunctions that leave this attribute free
cover one common part S of every slice, and the others finish each slice alone:

    fewest(concept) = min over S of fewest(S) + sum over the slices of to_finish(slice, S).

A concept's upper slices are its prefix, and the concepts with one prefix are a row. No row
depends on another, so LANES rows are worked out at once, one in each byte of a vector.
"""

import numpy as np

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint32_t, uintptr_t
from libc.string cimport memset

from wmcore.arrays cimport readable, writable
from wmcore.census.inside cimport MOST_MASKS, RUN, checked_mask_count, count_inside

cdef enum:
    LANES = 64
    NEVER = 127  # the cost of what cannot be done; two of them still add up within a byte
    MOST_ROW_BITS = 16


cdef inline void offer_term(
    uint8_t* cost, size_t size, size_t term, int lanes, bint backwards
) noexcept nogil:
    """Adding `term` leads from a set to a larger one, at a cost of one.

    That may lower the cost to reach the larger or, `backwards`, the cost to finish the smaller.
    """
    cdef size_t larger = term, added
    cdef uint8_t* source
    cdef uint8_t* target
    cdef int i
    while larger < size:  # every superset of the term
        added = term
        while added:  # every non-empty part of it
            source, target = cost + (larger ^ added) * lanes, cost + larger * lanes
            if backwards:
                source, target = target, source
            for i in range(lanes):
                target[i] = min(target[i], <uint8_t>(source[i] + 1))
            added = (added - 1) & term
        larger = (larger + 1) | term


cdef inline void tally_lanes(
    const uint8_t* cost, size_t size, const int64_t* weights, int lanes, int64_t* totals
) noexcept nogil:
    """Add each cell's lane's weight to the total of its cost."""
    cdef uint8_t[LANES] hits
    cdef uint8_t low, high, level
    cdef size_t length = min(size, <size_t>128), j  # hits must fit in a byte
    cdef int64_t total
    cdef int i
    for _ in range(size // length):
        low, high = NEVER, 0
        for j in range(length * LANES):
            low, high = min(low, cost[j]), max(high, cost[j])
        for level in range(low, high + 1):
            for i in range(LANES):
                hits[i] = cost[i] == level
            for j in range(1, length):
                for i in range(LANES):
                    hits[i] += cost[j * LANES + i] == level
            total = 0
            for i in range(lanes):
                total += hits[i] * weights[i]
            totals[level] += total
        cost += length * LANES


@cython.final
@cython.auto_pickle(False)
cdef class Rows:
    """The concepts of `n_upper + n_lower` slices, each of `slice_bits` instances.

    `slice_masks` are the conjunctions of one slice, and `masks` those of the whole space.
    """

    cdef uint32_t[MOST_MASKS] slice_masks
    cdef uint32_t[MOST_MASKS] masks
    cdef Py_ssize_t n_slice_masks, n_masks
    cdef int slice_bits, n_upper, n_lower, row_bits
    cdef size_t slice_size, row_size
    cdef object fewest_array
    cdef uint8_t* fewest_of_slice

    def __cinit__(self, masks, slice_masks, int slice_bits, int n_upper, int n_lower):
        if not (
            slice_bits > 0 and n_upper >= 0 and n_lower > 0
            and <int64_t>slice_bits * n_lower <= MOST_ROW_BITS
            and <int64_t>slice_bits * n_upper + slice_bits * n_lower <= 32
        ):
            raise ValueError("expected at most 32 instances, and 1 to 16 of them in a row")
        self.slice_bits, self.n_upper, self.n_lower = slice_bits, n_upper, n_lower
        self.row_bits = slice_bits * n_lower
        self.slice_size, self.row_size = 1 << slice_bits, 1 << self.row_bits
        self.n_masks = checked_mask_count(masks)
        self.n_slice_masks = checked_mask_count(slice_masks)
        self.fewest_array = np.full(self.slice_size, NEVER, np.uint8)
        self.fewest_of_slice = <uint8_t*>writable(self.fewest_array, cnp.NPY_UINT8, self.slice_size)
        self.fewest_of_slice[0] = 0
        cdef Py_ssize_t i
        for i in range(self.n_masks):
            self.masks[i] = masks[i]
        for i in range(self.n_slice_masks):
            self.slice_masks[i] = slice_masks[i]
            if not 0 < self.slice_masks[i] < self.slice_size:
                raise ValueError(f"{slice_masks[i]} is not a mask of {slice_bits} instances")
            offer_term(self.fewest_of_slice, self.slice_size, self.slice_masks[i], 1, False)

    cdef object new_table(self):
        return np.empty((self.row_size + self.slice_size + 1) * LANES, np.uint8)

    cdef void solve(self, const uint32_t* prefixes, int lanes, uint8_t* table) noexcept nogil:
        """Put the fewest terms of concept j of the i-th prefix's row in table[j * LANES + i]."""
        cdef size_t size = self.slice_size, cells = size * LANES, j, concept, in_each_slice = 0
        cdef uint8_t* common = table + self.row_size * LANES
        cdef Py_ssize_t term
        cdef int i, part
        for j in range(size):
            memset(common + j * LANES, self.fewest_of_slice[j], LANES)
        for part in range(self.n_upper):
            memset(table, NEVER, cells)
            for i in range(LANES):  # spare lanes repeat the last, and so widen no range of costs
                concept = (prefixes[min(i, lanes - 1)] >> (part * self.slice_bits)) & (size - 1)
                table[concept * LANES + i] = 0
            for term in range(self.n_slice_masks):
                offer_term(table, size, self.slice_masks[term], LANES, True)
            for j in range(cells):
                common[j] = min(<uint8_t>(common[j] + table[j]), <uint8_t>NEVER)
        memset(table, NEVER, self.row_size * LANES)
        for part in range(self.n_lower):
            in_each_slice |= <size_t>1 << (part * self.slice_bits)
        for j in range(size):
            for i in range(LANES):
                table[j * in_each_slice * LANES + i] = common[j * LANES + i]
        for part in range(self.n_lower):
            for term in range(self.n_slice_masks):
                concept = self.slice_masks[term] << (part * self.slice_bits)
                offer_term(table, self.row_size, concept, LANES, False)

    def tally(self, prefixes, weights):
        """For each number, the weight of the concepts in these rows that need that many terms."""
        cdef Py_ssize_t n = len(prefixes), first = 0
        cdef const uint32_t* prefix = <const uint32_t*>readable(prefixes, cnp.NPY_UINT32, n)
        cdef const int64_t* weight = <const int64_t*>readable(weights, cnp.NPY_INT64, n)
        tally, scratch = np.zeros(NEVER + 1, np.int64), self.new_table()
        cdef int64_t* totals = <int64_t*>writable(tally, cnp.NPY_INT64, NEVER + 1)
        cdef uint8_t* table = aligned(scratch)
        cdef int lanes
        with nogil:
            while first < n:
                lanes = min(n - first, LANES)
                self.solve(prefix + first, lanes, table)
                tally_lanes(table, self.row_size, weight + first, lanes, totals)
                first += lanes
        return tally

    def select(self, prefixes, uint8_t most_terms, uint8_t least_inside):
        """Row by row, the concepts that need at most so many terms and hold at least so many."""
        cdef Py_ssize_t n = len(prefixes), done = 0, found = 0
        cdef const uint32_t* prefix = <const uint32_t*>readable(prefixes, cnp.NPY_UINT32, n)
        chosen, scratch = np.empty(n * self.row_size, np.uint32), self.new_table()
        cdef uint32_t* out = <uint32_t*>writable(chosen, cnp.NPY_UINT32, n * self.row_size)
        cdef uint8_t* table = aligned(scratch)
        cdef const uint8_t* cost
        cdef uint8_t[RUN] inside
        cdef uint32_t length = min(self.row_size, <size_t>RUN), run, first, j
        cdef int lanes, i
        memset(inside, 0, RUN)
        with nogil:
            while done < n:
                lanes = min(n - done, LANES)
                self.solve(prefix + done, lanes, table)
                for i in range(lanes):
                    for run in range(self.row_size // length):
                        first = (prefix[done + i] << self.row_bits) + run * length
                        if least_inside:
                            count_inside(self.masks, self.n_masks, first, length, inside)
                        cost = table + run * length * LANES + i
                        for j in range(length):
                            out[found] = first + j
                            found += (cost[j * LANES] <= most_terms) & (inside[j] >= least_inside)
                done += lanes
        return chosen if found == len(chosen) else chosen[:found].copy()


cdef inline uint8_t* aligned(object scratch) except NULL:
    cdef uint8_t* start = <uint8_t*>writable(scratch, cnp.NPY_UINT8, LANES)
    return start + (-<uintptr_t>start & (LANES - 1))


def orbit_sizes(permutations):
    """For each set of instances: the size of its orbit if it is the first in it, else 0.

    Each row of `permutations` reorders the instances; together they generate the group.
    """
    cdef Py_ssize_t n_moves, n_bits, move, bit, start, j, seen, size
    n_moves, n_bits = np.shape(permutations)
    cdef const int64_t* to = <const int64_t*>readable(permutations, cnp.NPY_INT64, n_moves * n_bits)
    if n_bits > MOST_ROW_BITS or not all([0 <= to[j] < n_bits for j in range(n_moves * n_bits)]):
        raise ValueError("expected permutations of at most 16 instances")
    cdef Py_ssize_t n_sets = 1 << n_bits
    sizes, scratch = np.full(n_sets, -1, np.int64), np.zeros((n_moves + 1, n_sets), np.uint32)
    cdef int64_t* size_of = <int64_t*>writable(sizes, cnp.NPY_INT64, n_sets)
    cdef uint32_t* orbit = <uint32_t*>writable(scratch, cnp.NPY_UINT32, scratch.size)
    cdef uint32_t* image
    cdef uint32_t member
    for move in range(n_moves):
        image = orbit + (move + 1) * n_sets
        for bit in range(n_bits):
            for j in range(1 << bit):
                image[(1 << bit) + j] = image[j] | 1 << to[move * n_bits + bit]
    for start in range(n_sets):
        if size_of[start] < 0:
            orbit[0], size_of[start], seen, size = start, 0, 0, 1
            while seen < size:
                for move in range(n_moves):
                    member = orbit[(move + 1) * n_sets + orbit[seen]]
                    if size_of[member] < 0:
                        orbit[size], size_of[member] = member, 0
                        size += 1
                seen += 1
            size_of[start] = size
    return sizes
