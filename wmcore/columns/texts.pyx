"""Number the distinct texts of a column, read in place through Arrow's C stream of string views."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, strcmp

import numpy as np

from wmcore.arrays cimport writable

cnp.import_array()

cdef enum:
    BLOCK = 1 << 20  # rows between looks at Ctrl-C
    INLINE = 12  # a text of up to this many bytes lies in its view, padded with zeros

cdef uint64_t MIX = 0x9E3779B97F4A7C15

# The layouts of these three are fixed by Arrow's C data interface.
cdef struct Schema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags, n_children
    void* children
    void* dictionary
    void (*release)(Schema*) noexcept
    void* private_data

cdef struct Chunk:
    int64_t length, null_count, offset, n_buffers, n_children
    const uint8_t** buffers  # validity, views, and then those of the longer texts
    void* children
    void* dictionary
    void (*release)(Chunk*) noexcept
    void* private_data

cdef struct Stream:
    int (*get_schema)(Stream*, Schema*) noexcept
    int (*get_next)(Stream*, Chunk*) noexcept

cdef struct Text:
    uint64_t head  # the length and the first four bytes
    uint64_t rest  # the other bytes, or the address of a longer text

cdef struct Table:
    uint32_t* slots  # a code plus one, or zero
    Text* texts  # by code
    int64_t* first_rows
    int bits
    int64_t used


@cython.internal
@cython.auto_pickle(False)
cdef class Held:
    """Keeps a chunk alive while the table points into it."""
    cdef Chunk chunk

    def __dealloc__(self):
        if self.chunk.release:
            self.chunk.release(&self.chunk)


cdef list chunks_of(column):
    if not hasattr(column, "__arrow_c_stream__"):
        raise TypeError(f"expected a column of Arrow, not {type(column).__name__}")
    capsule = column.__arrow_c_stream__()
    cdef Stream* stream = <Stream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
    cdef Schema schema
    if stream.get_schema(stream, &schema):
        raise ValueError("the column's type cannot be read")
    cdef bint is_views = strcmp(schema.format, "vu") == 0
    schema.release(&schema)
    if not is_views:
        raise TypeError("expected a column of string views")
    cdef Held held
    chunks = []
    while True:
        held = Held()
        if stream.get_next(stream, &held.chunk):
            raise ValueError("the column cannot be read")
        if not held.chunk.release:
            return chunks
        if held.chunk.null_count and held.chunk.buffers[0]:
            raise ValueError("expected a column without nulls")
        chunks.append(held)


cdef inline uint32_t length_of(Text text) noexcept nogil:
    cdef uint32_t length
    memcpy(&length, &text.head, 4)
    return length


cdef inline Text text_at(const Chunk* chunk, int64_t row) noexcept nogil:
    cdef Text text
    cdef int32_t[2] place  # a buffer, and an offset in it
    memcpy(&text, chunk.buffers[1] + 16 * (chunk.offset + row), 16)
    if length_of(text) > INLINE:
        memcpy(place, &text.rest, 8)
        text.rest = <size_t>(chunk.buffers[2 + place[0]] + place[1])
    return text


cdef inline uint64_t word_at(Text text, size_t at) noexcept nogil:
    """Eight bytes of a longer text; the last word overlaps the one before it."""
    cdef uint64_t word
    memcpy(&word, <const uint8_t*><size_t>text.rest + min(at, <size_t>length_of(text) - 8), 8)
    return word


cdef inline uint64_t mixed(uint64_t value) noexcept nogil:
    value *= MIX
    return value ^ value >> 32


cdef inline uint64_t hash_of(Text text) noexcept nogil:
    cdef uint64_t value = mixed(text.head)
    cdef size_t at
    if length_of(text) <= INLINE:
        return mixed(value ^ text.rest) * MIX
    for at in range(4, length_of(text), 8):
        value = mixed(value ^ word_at(text, at))
    return value * MIX


cdef inline bint equal(Text a, Text b) noexcept nogil:
    cdef uint64_t differences = a.head ^ b.head
    cdef size_t at
    if differences or length_of(a) <= INLINE:
        return (differences | a.rest ^ b.rest) == 0
    for at in range(4, length_of(a), 8):
        differences |= word_at(a, at) ^ word_at(b, at)
    return differences == 0


cdef inline uint32_t code_of(Table* table, Text text, int64_t row) noexcept nogil:
    cdef uint64_t slot = hash_of(text) >> (64 - table.bits)
    while table.slots[slot]:
        if equal(text, table.texts[table.slots[slot] - 1]):
            return table.slots[slot] - 1
        slot = (slot + 1) & ((<uint64_t>1 << table.bits) - 1)
    table.texts[table.used], table.first_rows[table.used] = text, row
    table.used += 1
    table.slots[slot] = table.used
    return table.used - 1


cdef tuple grown(Table* table, int64_t room):
    """Move the table into arrays with `room` for texts, which the caller must keep."""
    cdef Table old = table[0]
    cdef int64_t code
    cdef cnp.ndarray slots = np.zeros(1 << old.bits + 2, np.uint32)
    cdef cnp.ndarray texts = np.empty((room, 2), np.uint64), rows = np.empty(room, np.int64)
    table[0] = Table(<uint32_t*>slots.data, <Text*>texts.data, <int64_t*>rows.data, old.bits + 2, 0)
    for code in range(old.used):
        code_of(table, old.texts[code], old.first_rows[code])
    return slots, texts, rows


def distinct_texts(column):
    """A uint32 code for each row, in the order of first appearance, and each code's first row."""
    chunks = chunks_of(column)
    cdef Held held
    cdef int64_t i, stop, room = 0, start = 0, n = 0
    for held in chunks:
        n += held.chunk.length
    if n >= 2**32:
        raise ValueError("expected fewer than 2**32 rows")
    codes = np.empty(n, np.uint32)
    cdef uint32_t* out = <uint32_t*>writable(codes, cnp.NPY_UINT32, n)
    cdef Table table = Table(NULL, NULL, NULL, 11, 0)
    cdef Chunk chunk
    arrays = (np.empty(0, np.int64),)
    for held in chunks:
        chunk, i = held.chunk, 0
        while i < chunk.length:
            if table.used == room:
                room = <int64_t>1 << table.bits  # a quarter of the slots to come
                arrays = grown(&table, room)
            stop = min(chunk.length, i + BLOCK)
            with nogil:
                while i < stop and table.used < room:
                    out[start + i] = code_of(&table, text_at(&chunk, i), start + i)
                    i += 1
            PyErr_CheckSignals()
        start += chunk.length
    return codes, arrays[len(arrays) - 1][:table.used]
