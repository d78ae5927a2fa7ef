"""Number the distinct items of an array, in the order they first appear."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from wmcore.arrays cimport readable, writable

cnp.import_array()

cdef enum:
    BLOCK = 1 << 20  # items between looks at Ctrl-C
    RECENT = 1 << 10

cdef extern from "Python.h":
    int PyErr_CheckSignals() except -1
    bint is_text "PyUnicode_CheckExact"(PyObject*)
    Py_ssize_t text_length "PyUnicode_GET_LENGTH"(PyObject*)
    int text_kind "PyUnicode_KIND"(PyObject*)
    const uint8_t* text_data "PyUnicode_DATA"(PyObject*)

cdef uint64_t MIX = 0x9E3779B97F4A7C15


cdef inline uint64_t word_at(const uint8_t* item, Py_ssize_t at, Py_ssize_t width) noexcept nogil:
    """Eight bytes of the item from `at`; the last word overlaps the one before it."""
    cdef uint64_t word = 0
    cdef uint32_t half
    if width >= 8:
        memcpy(&word, item + min(at, width - 8), 8)
    elif width >= 4:
        memcpy(&half, item + width - 4, 4)
        word = <uint64_t>half << 32
        memcpy(&half, item, 4)
        word |= half
    else:
        word = item[0] | item[width // 2] << 8 | item[width - 1] << 16
    return word


cdef inline uint64_t hash_of(const uint8_t* item, Py_ssize_t width) noexcept nogil:
    cdef uint64_t value = 0
    cdef Py_ssize_t at
    for at in range(0, width, 8):
        value = (value ^ word_at(item, at, width)) * MIX
        value ^= value >> 32
    return value * MIX


cdef inline bint equal(const uint8_t* a, const uint8_t* b, Py_ssize_t width) noexcept nogil:
    cdef uint64_t differences = 0
    cdef Py_ssize_t at
    for at in range(0, width, 8):
        differences |= word_at(a, at, width) ^ word_at(b, at, width)
    return differences == 0


cdef struct Table:
    int32_t* slots  # a code plus one, or zero
    uint8_t* items  # the distinct items, by code
    int bits
    Py_ssize_t width, used


cdef inline int32_t code_of(Table* table, const uint8_t* item) noexcept nogil:
    cdef uint64_t slot = hash_of(item, table.width) >> (64 - table.bits)
    while table.slots[slot]:
        if equal(item, table.items + (table.slots[slot] - 1) * table.width, table.width):
            return table.slots[slot] - 1
        slot = (slot + 1) & ((<uint64_t>1 << table.bits) - 1)
    memcpy(table.items + table.used * table.width, item, table.width)
    table.used += 1
    table.slots[slot] = table.used
    return table.used - 1


def distinct_items(cnp.ndarray values not None):
    """int32 codes and the distinct items, for any dtype whose equal items have equal bytes."""
    if values.dtype.hasobject or values.itemsize == 0:
        raise TypeError(f"expected items of a fixed size, not {values.dtype}")
    cdef const uint8_t* data = <const uint8_t*>readable(values, cnp.PyArray_TYPE(values), 0)
    cdef Py_ssize_t i = 0, j, stop, known, room, n = values.size
    codes = np.empty((<object>values).shape, np.int32)
    cdef int32_t* out = <int32_t*>writable(codes, cnp.NPY_INT32, n)
    cdef Table table = Table(NULL, NULL, 8, values.itemsize, 0)
    cdef cnp.ndarray slots, before, items = np.empty(0, values.dtype)
    while i < n:
        if table.bits > 30:
            raise ValueError("more than 2**28 distinct items")
        table.bits += 2
        room = (<int64_t>1 << table.bits) // 4
        before, known = items, table.used
        slots, items = np.zeros(4 * room, np.int32), np.empty(min(room, n), values.dtype)
        table.slots, table.items, table.used = <int32_t*>slots.data, <uint8_t*>items.data, 0
        for j in range(known):
            code_of(&table, <uint8_t*>before.data + j * table.width)
        while i < n and table.used < room:
            stop = min(n, i + BLOCK)
            with nogil:
                while i < stop and table.used < room:
                    out[i] = code_of(&table, data + i * table.width)
                    i += 1
            PyErr_CheckSignals()
    return codes, items[:table.used]


cdef inline bint same_object(PyObject* a, PyObject* b) noexcept:
    """A quick test that may miss: the very same object, or the same text."""
    if a == b or not (is_text(a) and is_text(b)):
        return a == b
    return text_length(a) == text_length(b) and text_kind(a) == text_kind(b) and equal(
        text_data(a), text_data(b), text_length(a) * text_kind(a)
    )


def distinct_objects(values):
    """int32 codes and a list of the distinct items, for a list or array of hashable objects."""
    is_list = type(values) is list
    cdef PyObject** items = NULL if is_list else <PyObject**>readable(values, cnp.NPY_OBJECT, 0)
    codes = np.empty(len(values) if is_list else values.shape, np.int32)
    cdef int32_t* out = <int32_t*>writable(codes, cnp.NPY_INT32, 0)
    cdef Py_ssize_t i, slot
    cdef dict seen = {}
    # Most rows repeat a few values, which are found here several times faster than in the dict.
    cdef list recent = [None] * RECENT
    cdef int32_t[RECENT] recent_codes
    memset(recent_codes, 0xFF, sizeof(recent_codes))
    for i in range(codes.size):
        if items:
            item = <object>items[i] if items[i] else None
        else:
            with cython.boundscheck(True):  # a __hash__ could shorten the list
                item = (<list>values)[i]
        slot = (<uint64_t>hash(item) * MIX >> 40) % RECENT
        if recent_codes[slot] < 0 or not same_object(<PyObject*>recent[slot], <PyObject*>item):
            recent[slot], recent_codes[slot] = item, seen.setdefault(item, len(seen))
        out[i] = recent_codes[slot]
        if i % BLOCK == 0:
            PyErr_CheckSignals()
    return codes, list(seen)
