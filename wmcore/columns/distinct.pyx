"""Number the distinct items of columns, in the order in which they first appear.

One hash table takes 64-bit keys to codes. An item of up to a word is its own key. A larger item or
an object has a digest for a key, and moves on to another key if that belongs to a different item.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport Py_EQ, PyObject, PyObject_RichCompareBool
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset

import numpy as np

from wmcore.columns.items cimport (
    BLOCK, FIXED, Item, Reader, array_reader, arrow_reader, digest_of, prefetch, read_items,
    same_item,
)

cnp.import_array()

cdef extern from "Python.h":
    bint is_list "PyList_Check"(PyObject*)
    bint is_tuple "PyTuple_Check"(PyObject*)
    Py_ssize_t length_of "PySequence_Fast_GET_SIZE"(PyObject*)
    PyObject** cells_of "PySequence_Fast_ITEMS"(PyObject*)
    bint is_text "PyUnicode_CheckExact"(PyObject*)
    Py_ssize_t text_length "PyUnicode_GET_LENGTH"(PyObject*)
    int text_kind "PyUnicode_KIND"(PyObject*)
    const char* text_data "PyUnicode_DATA"(PyObject*)

cdef enum:
    FIRST_BITS = 10
    CACHED_BITS = 14  # a larger table has left the first cache
    RECENT_BITS = 8
    COLUMNS_AT_ONCE = 32
    BLOCKS_AT_ONCE = 1024  # between looks at Ctrl-C

ctypedef fused word:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline uint64_t mixed(uint64_t key) noexcept nogil:
    return (key ^ key >> 32) * 0x9E3779B97F4A7C15ULL


cdef void* resized(void* memory, size_t size) except NULL nogil:
    memory = realloc(memory, size)
    if not memory:
        with gil:
            raise MemoryError()
    return memory


cdef inline void narrow(const uint32_t* codes, Py_ssize_t n, word* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = <word>codes[i]


cdef inline PyObject* cell_at(PyObject* row, Py_ssize_t i, Py_ssize_t length) except NULL:
    # Checked for every cell, as an item's __hash__ could change the lists.
    if not (is_list(row) or is_tuple(row)) or length_of(row) != length:
        raise ValueError("expected lists or tuples of one length")
    return cells_of(row)[i]


cdef inline bint same_object(PyObject* a, PyObject* b) except -1:
    if is_text(a) and is_text(b):
        return text_length(a) == text_length(b) and text_kind(a) == text_kind(b) and not memcmp(
            text_data(a), text_data(b), text_length(a) * text_kind(a)
        )
    return PyObject_RichCompareBool(<object>a, <object>b, Py_EQ)


@cython.final
@cython.internal
@cython.auto_pickle(False)
cdef class Numbering:
    """Of one column."""

    cdef Reader reader
    cdef uint32_t* slots  # a code plus one, or zero; at most a quarter are taken
    cdef int bits
    cdef Py_ssize_t used, done, code_size
    cdef uint64_t* keys  # by code, as the next three are
    cdef int64_t* first_rows
    cdef Item* items
    cdef list objects
    cdef cnp.ndarray codes
    cdef char* out
    # Most rows repeat the very same few objects, whose addresses then tell their codes.
    cdef (PyObject*)[1 << RECENT_BITS] recent
    cdef uint32_t[1 << RECENT_BITS] recent_codes

    def __dealloc__(self):
        free(self.slots)
        free(self.keys)
        free(self.first_rows)
        free(self.items)

    @staticmethod
    cdef Numbering of(Reader reader, bint holds_objects):
        cdef Numbering self = Numbering.__new__(Numbering)
        self.reader, self.objects = reader, [] if holds_objects else None
        self.grow(FIRST_BITS)
        self.widen(1)
        return self

    cdef inline bint holds_words(self) noexcept nogil:
        return self.reader.cells != NULL and self.reader.width in (1, 2, 4, 8)

    cdef int grow(self, int bits) except -1 nogil:
        cdef Py_ssize_t code, room = <Py_ssize_t>1 << bits - 2
        if bits > 33:
            raise ValueError("expected at most 2**31 distinct items")
        self.keys = <uint64_t*>resized(self.keys, 8 * room)
        self.first_rows = <int64_t*>resized(self.first_rows, 8 * room)
        if self.objects is None and not self.holds_words():
            self.items = <Item*>resized(self.items, sizeof(Item) * room)
        self.slots, self.bits = <uint32_t*>resized(self.slots, 16 * room), bits
        memset(self.slots, 0, 16 * room)
        for code in range(self.used):
            self.slot_of(self.keys[code])[0] = code + 1
        return 0

    cdef int widen(self, Py_ssize_t code_size) except -1 with gil:
        codes = np.empty(self.reader.n_rows, f"u{code_size}")
        if self.done:
            codes[:self.done] = self.codes[:self.done]
        self.codes, self.code_size = codes, code_size
        self.out = self.codes.data
        return 0

    cdef inline uint32_t* slot_of(self, uint64_t key) noexcept nogil:
        cdef uint64_t slot = mixed(key) >> 64 - self.bits
        while self.slots[slot] and self.keys[self.slots[slot] - 1] != key:
            slot = (slot + 1) & ((<uint64_t>1 << self.bits) - 1)
        return self.slots + slot

    cdef inline uint32_t code_of(self, uint64_t key, Py_ssize_t row) noexcept nogil:
        cdef uint32_t* slot = self.slot_of(key)
        if not slot[0]:
            self.keys[self.used], self.first_rows[self.used] = key, row
            self.used += 1
            slot[0] = self.used
        return slot[0] - 1

    cdef inline void fetch_slots(self, const uint64_t* keys, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(n if self.bits > CACHED_BITS else 0):
            prefetch(self.slots + (mixed(keys[i]) >> 64 - self.bits))

    cdef inline void number_words(self, size_t width, Py_ssize_t n, uint32_t* codes) noexcept nogil:
        cdef uint64_t[BLOCK] keys
        cdef uint64_t key
        cdef Py_ssize_t i, step = self.reader.step, start = self.done
        cdef const char* cells = self.reader.cells + start * step
        for i in range(n):
            prefetch(cells + (i + BLOCK) * step)
            key = 0
            memcpy(&key, cells + i * step, width)
            keys[i] = key
        self.fetch_slots(keys, n)
        for i in range(n):
            codes[i] = self.code_of(keys[i], start + i)

    cdef void number_items(self, Py_ssize_t n, uint32_t* codes) noexcept nogil:
        cdef Item[BLOCK] items
        cdef uint64_t[BLOCK] keys
        cdef Py_ssize_t i, code, known = self.used, start = self.done
        read_items(&self.reader, start, n, items)
        for i in range(n):
            keys[i] = digest_of(items + i)
        self.fetch_slots(keys, n)
        for i in range(n):
            code = self.code_of(keys[i], start + i)
            while code < known and not same_item(items + i, self.items + code):
                keys[i] = mixed(keys[i] + 1)
                code = self.code_of(keys[i], start + i)
            if code == known:
                self.items[code], known = items[i], known + 1
            codes[i] = code

    cdef Py_ssize_t code_of_object(self, object item, Py_ssize_t row) except -1:
        cdef uint64_t key = hash(item)
        cdef Py_ssize_t code = self.code_of(key, row)
        while code < len(self.objects):
            if same_object(<PyObject*>item, <PyObject*>self.objects[code]):
                return code
            key = mixed(key + 1)
            code = self.code_of(key, row)
        self.objects.append(item)
        return code

    cdef int number_objects(
        self, PyObject* rows, Py_ssize_t column, Py_ssize_t n_columns, Py_ssize_t n, uint32_t* codes
    ) except -1:
        """Of the reader's array, or else of a list: of items, or of rows of `n_columns`."""
        cdef PyObject* item
        cdef Py_ssize_t row, slot, start = self.done
        cdef Reader reader = self.reader
        for row in range(start, start + n):
            if reader.cells:
                prefetch(reader.cells + (row + BLOCK) * reader.step)
                memcpy(&item, reader.cells + row * reader.step, sizeof(item))
                item = item if item else <PyObject*>None
            else:
                item = cell_at(rows, row, reader.n_rows)
                item = cell_at(item, column, n_columns) if n_columns else item
            slot = <size_t>item * 0x9E3779B97F4A7C15ULL >> 64 - RECENT_BITS
            if self.recent[slot] != item:
                owned = <object>item
                self.recent_codes[slot] = self.code_of_object(owned, row)
                self.recent[slot] = item
            codes[row - start] = self.recent_codes[slot]
        return 0

    cdef int number_block(
        self, PyObject* rows, Py_ssize_t column, Py_ssize_t n_columns
    ) except -1 nogil:
        cdef uint32_t[BLOCK] codes
        cdef Py_ssize_t n = min(<Py_ssize_t>BLOCK, self.reader.n_rows - self.done)
        if 4 * (self.used + n) > <int64_t>1 << self.bits:
            self.grow(self.bits + 1)
        if self.objects is not None:
            with gil:
                self.number_objects(rows, column, n_columns, n, codes)
        elif not self.holds_words():
            self.number_items(n, codes)
        elif self.reader.width == 8:  # a constant width makes each copy one load
            self.number_words(8, n, codes)
        elif self.reader.width == 4:
            self.number_words(4, n, codes)
        elif self.reader.width == 2:
            self.number_words(2, n, codes)
        else:
            self.number_words(1, n, codes)
        if self.used >= <int64_t>1 << 8 * self.code_size:
            self.widen(2 * self.code_size)
        if self.code_size == 1:
            narrow(codes, n, <uint8_t*>self.out + self.done)
        elif self.code_size == 2:
            narrow(codes, n, <uint16_t*>self.out + self.done)
        else:
            narrow(codes, n, <uint32_t*>self.out + self.done)
        self.done += n
        return 0

    cdef tuple result(self):
        cdef cnp.ndarray first_rows = np.empty(self.used, np.int64)
        memcpy(first_rows.data, self.first_rows, 8 * self.used)
        return self.codes, first_rows


cdef int advance(
    PyObject** group, Py_ssize_t size, PyObject* rows, Py_ssize_t first, Py_ssize_t n_columns
) except -1 nogil:
    """Columns take turns block by block, so a table stored by rows is fetched only once."""
    cdef Py_ssize_t _, j
    for _ in range(BLOCKS_AT_ONCE):
        for j in range(size):
            if (<Numbering>group[j]).done == (<Numbering>group[j]).reader.n_rows:
                return 0
            (<Numbering>group[j]).number_block(rows, first + j, n_columns)
    return 0


cdef list numbered(list group, rows=None, Py_ssize_t first=0, Py_ssize_t n_columns=0):
    cdef Numbering one = group[0]
    cdef PyObject** members = cells_of(<PyObject*>group)
    cdef Py_ssize_t size = len(group)
    while one.done < one.reader.n_rows:
        if one.objects is None:
            with nogil:
                advance(members, size, NULL, 0, 0)
        else:
            advance(members, size, <PyObject*>rows, first, n_columns)
        PyErr_CheckSignals()
    return [one.result() for one in group]


cdef Numbering numbering_of(values, int ndim, Py_ssize_t column):
    if isinstance(values, list):
        return Numbering.of(Reader(FIXED, length_of(<PyObject*>values), 0, 0, NULL, NULL, 0), True)
    cdef cnp.ndarray array = <cnp.ndarray?>values
    cdef bint holds_objects = cnp.PyArray_TYPE(array) == cnp.NPY_OBJECT
    if array.ndim != ndim or (values.dtype.hasobject and not holds_objects):
        raise TypeError(f"expected {ndim} axes of objects, or of items that lie in the array")
    return Numbering.of(array_reader(array, column), holds_objects)


def number_column(column):
    """Each row's code, and each code's first row. The codes' dtype just holds their number.

    `column` is a list, an array of one axis, or an Arrow stream of texts or integers, whose gaps
    share a code. Objects are told apart as a dict does it, and other items by their bytes.
    """
    if isinstance(column, (list, np.ndarray)):
        return numbered([numbering_of(column, 1, 0)], column)[0]
    owners = []
    return numbered([Numbering.of(arrow_reader(column, owners), False)])[0]


def number_table(table):
    """`number_column` for each column of an array of two axes, or of a list of rows."""
    if isinstance(table, np.ndarray) and table.ndim == 2:
        n_columns = (<cnp.ndarray>table).shape[1]
    elif isinstance(table, list) and table and isinstance(table[0], (list, tuple)):
        n_columns = len(table[0])
    else:
        raise ValueError("expected an array of two axes, or a list of rows")
    results = []
    for first in range(0, n_columns, COLUMNS_AT_ONCE):
        columns = range(first, min(first + COLUMNS_AT_ONCE, n_columns))
        results += numbered([numbering_of(table, 2, j) for j in columns], table, first, n_columns)
    return results
