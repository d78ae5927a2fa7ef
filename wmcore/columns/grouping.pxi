"""Bring the rows of each group together. A row's group is its code less `low`."""

cimport numpy as cnp
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np

from wmcore.arrays cimport readable, writable
from wmcore.digits cimport Column, column_of
from wmcore.loops cimport prefetch_to_write

cdef enum:
    ROWS_AHEAD = 32  # between asking for a cache line and writing to it


def group_sizes(cnp.ndarray codes not None, int64_t low, uint32_t n_groups):
    """How many rows each group has."""
    cdef Column column = column_of(codes, (low, n_groups))
    sizes = np.zeros(n_groups, np.int64)
    cdef int64_t* out = <int64_t*>writable(sizes, cnp.NPY_INT64, n_groups)
    cdef uint32_t[BLOCK] groups
    cdef Py_ssize_t i, size, start = 0, n = cnp.PyArray_SIZE(codes)
    with nogil:
        while start < n:
            size = read_block(column, start, n, groups)
            for i in range(size):
                out[groups[i]] += 1
            start += size
    return sizes


cdef struct Move:
    const char* values
    char* out
    int width


cdef inline void move_words(
    const word* values, const int64_t* places, Py_ssize_t n, word* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        prefetch_to_write(out + places[min(i + ROWS_AHEAD, n - 1)])
        out[places[i]] = values[i]


cdef void move_block(
    Move move, Py_ssize_t start, const int64_t* places, Py_ssize_t n
) noexcept nogil:
    cdef const char* values = move.values + start * move.width
    if move.width == 1:
        move_words(<const uint8_t*>values, places, n, <uint8_t*>move.out)
    elif move.width == 2:
        move_words(<const uint16_t*>values, places, n, <uint16_t*>move.out)
    elif move.width == 4:
        move_words(<const uint32_t*>values, places, n, <uint32_t*>move.out)
    else:
        move_words(<const uint64_t*>values, places, n, <uint64_t*>move.out)


cdef Move move_of(cnp.ndarray values, Py_ssize_t n, out, Py_ssize_t room) except *:
    if values is None or values.dtype.kind not in "biuf" or values.itemsize > 8:
        raise TypeError("expected numbers of up to 64 bits")
    cdef int dtype = cnp.PyArray_TYPE(values)
    cdef const void* source = readable(values, dtype, n)
    return Move(<const char*>source, <char*>writable(out, dtype, room), values.itemsize)


def scatter_rows(cnp.ndarray codes not None, int64_t low, cursors, tuple columns, tuple outs):
    """Copy each row of the `columns` to the `outs`, at its group's cursor, which then advances."""
    cdef Column column = column_of(codes, (low, len(cursors)))
    cdef int64_t* next_place = <int64_t*>writable(cursors, cnp.NPY_INT64, column.classes)
    cdef Py_ssize_t i, size, start = 0, n = cnp.PyArray_SIZE(codes), n_columns = len(columns)
    if not 0 < n_columns == len(outs):
        raise ValueError("expected some columns, and as many outputs")
    cdef uint64_t highest = 0, room = len(outs[0])
    memory = np.empty(n_columns * sizeof(Move), np.uint8)
    cdef Move* moves = <Move*>writable(memory, cnp.NPY_UINT8, 0)
    for i in range(n_columns):
        moves[i] = move_of(columns[i], n, outs[i], room)
    cdef uint32_t[BLOCK] groups
    cdef int64_t[BLOCK] places
    with nogil:
        while start < n:
            size = read_block(column, start, n, groups)
            for i in range(size):
                places[i] = next_place[groups[i]]
                next_place[groups[i]] = places[i] + 1
                highest = max(highest, <uint64_t>places[i])
            if highest >= room:
                raise ValueError("a cursor is outside the outputs")
            for i in range(n_columns):
                move_block(moves[i], start, places, size)
            start += size
