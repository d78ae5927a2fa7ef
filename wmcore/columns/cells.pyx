"""One byte for each cell of a table whose columns hold few distinct values."""

cimport numpy as cnp
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np

from wmcore.arrays cimport readable, writable

cnp.import_array()

cdef extern from *:
    """
    #ifdef __AVX2__
    #include <immintrin.h>
    #endif
    /* Look up whole vectors of bytes in a table of 16; returns how many bytes were done. */
    static Py_ssize_t shuffle_bytes(uint8_t *bytes, Py_ssize_t n, const uint8_t *table) {
        Py_ssize_t i = 0;
    #ifdef __AVX2__
        __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
        for (; i + 32 <= n; i += 32) {
            __m256i *at = (__m256i *)(bytes + i);
            _mm256_storeu_si256(at, _mm256_shuffle_epi8(both, _mm256_loadu_si256(at)));
        }
    #endif
        return i;
    }
    """
    Py_ssize_t shuffle_bytes(uint8_t*, Py_ssize_t, const uint8_t*) noexcept nogil
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

cdef extern from "Python.h":
    bint is_list "PyList_Check"(PyObject*)
    bint is_tuple "PyTuple_Check"(PyObject*)
    Py_ssize_t row_length "PySequence_Fast_GET_SIZE"(PyObject*)
    PyObject** row_cells "PySequence_Fast_ITEMS"(PyObject*)

cdef enum:
    SLOTS = 1024
    MOST = 255  # distinct values in a column

cdef struct Column:
    # A free slot holds the column's first value, whose code is 0, so a hit needs one test.
    uint64_t[SLOTS] keys
    uint8_t[SLOTS] codes
    int64_t[MOST] first_rows
    Py_ssize_t used
    uint8_t[64] stagger  # or the same slot of every fourth column would share a cache set


cdef inline uint64_t load(const char* at, size_t width) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, at, width)
    return word


cdef inline uint64_t key_at(const char* cell, size_t width) noexcept nogil:
    """The cell itself, or a digest if it is wider than a word."""
    if width <= 8:
        return load(cell, width)
    cdef uint64_t key = load(cell + width - 8, 8)
    cdef size_t i
    for i in range((width - 1) // 8):
        key = (key << 23 | key >> 41) * 0xD6E8FEB86659FD93ULL + load(cell + 8 * i, 8)
    return key


cdef inline bint differ(const char* a, const char* b, size_t width) noexcept nogil:
    cdef uint64_t bits = load(a + width - 8, 8) ^ load(b + width - 8, 8)
    cdef size_t i
    for i in range((width - 1) // 8):
        bits |= load(a + 8 * i, 8) ^ load(b + 8 * i, 8)
    return bits != 0


cdef Py_ssize_t find_or_add(
    Column* column, uint64_t key, Py_ssize_t slot, Py_ssize_t row
) noexcept nogil:
    while column.keys[slot] != key and column.codes[slot]:
        slot = (slot + 1) % SLOTS
    if column.keys[slot] != key:
        if column.used < MOST:
            column.keys[slot], column.codes[slot] = key, column.used
            column.first_rows[column.used] = row
        column.used += 1
    return slot


cdef inline uint8_t look_up(Column* column, uint64_t key, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t slot = key * 0x9E3779B97F4A7C15ULL >> 54
    if column.keys[slot] != key:
        slot = find_or_add(column, key, slot, row)
    return column.codes[slot]


cdef void start(Column* column, uint64_t first_key) noexcept nogil:
    cdef Py_ssize_t slot
    column.used, column.first_rows[0] = 1, 0
    for slot in range(SLOTS):
        column.keys[slot], column.codes[slot] = first_key, 0


cdef list first_rows_of(const Column* column):
    return None if column.used > MOST else [column.first_rows[i] for i in range(column.used)]


cdef inline uint8_t code_of(
    Column* column, const char* cell, size_t width, Py_ssize_t row, Py_ssize_t down
) noexcept nogil:
    cdef uint8_t code = look_up(column, key_at(cell, width), row)
    if width > 8 and differ(cell, cell + (column.first_rows[code] - row) * down, width):
        column.used = MOST + 1  # two values with one digest: give the column up
    return code


cdef struct Grid:
    const char* cells
    Py_ssize_t n_rows, n_columns, down, across


cdef inline void number_grid(
    Grid grid, size_t width, Column* columns, uint8_t* out, Py_ssize_t pitch
) noexcept nogil:
    """Visit the cells in the order in which they lie in memory."""
    cdef Py_ssize_t i, j, down = grid.down
    cdef const char* line
    if grid.n_columns > 1 and down > grid.across:
        for i in range(grid.n_rows):
            line = grid.cells + i * down
            for j in range(0, grid.n_columns * min(grid.across, 64), 64):  # ahead, line by line
                prefetch(line + 16 * down + j)
            for j in range(grid.n_columns):
                out[j * pitch + i] = code_of(columns + j, line + j * grid.across, width, i, down)
        return
    for j in range(grid.n_columns):
        line = grid.cells + j * grid.across
        for i in range(grid.n_rows):
            out[j * pitch + i] = code_of(columns + j, line + i * down, width, i, down)


def number_cells(cnp.ndarray cells not None):
    """Number each column's values as they first appear, telling them apart by their bytes.

    `cells` is (rows, columns), of any strides; objects are told apart by address. Gives the
    codes, as (columns, rows), and for each column the row where each code first appears, or None
    if it has more than 255 values or could not be numbered.
    """
    cdef size_t width = cells.itemsize
    if cells.ndim != 2 or cells.shape[0] == 0:
        raise ValueError("expected two axes and some rows")
    cdef Py_ssize_t j, n = cells.shape[0], n_columns = cells.shape[1]
    cdef Grid grid = Grid(cells.data, n, n_columns, cells.strides[0], cells.strides[1])
    cdef Py_ssize_t pitch = (n + 63) // 64 * 64 | 64  # odd in cache lines, so columns do not clash
    codes = np.empty((n_columns, pitch), np.uint8)
    room = np.empty(n_columns * sizeof(Column), np.uint8)
    cdef uint8_t* out = <uint8_t*>writable(codes, cnp.NPY_UINT8, 0)
    cdef Column* columns = <Column*>writable(room, cnp.NPY_UINT8, 0)
    with nogil:
        for j in range(n_columns):
            start(columns + j, key_at(grid.cells + j * grid.across, width))
        if width == 8:  # a constant width makes each copy one load
            number_grid(grid, 8, columns, out, pitch)
        elif width == 4:
            number_grid(grid, 4, columns, out, pitch)
        elif width == 2:
            number_grid(grid, 2, columns, out, pitch)
        elif width == 1:
            number_grid(grid, 1, columns, out, pitch)
        else:
            number_grid(grid, width, columns, out, pitch)
    return codes[:, :n], [first_rows_of(columns + j) for j in range(n_columns)]


cdef struct Opening:
    uint64_t first, second, length  # the first 16 bytes of a text, padded with zeros


cdef uint64_t[17] LOW_BYTES = [(1 << 8 * min(n, 8)) - 1 for n in list(range(17))]
cdef uint64_t[17] HIGH_BYTES = [(1 << 8 * max(n - 8, 0)) - 1 for n in list(range(17))]


cdef inline Opening opening_of(const char* text, uint64_t length, uint64_t room) noexcept nogil:
    """Masks in place of branches, which texts of mixed lengths would make unpredictable."""
    cdef char[16] copy
    if room < 16:
        memset(copy, 0, 16)
        text = <const char*>memcpy(copy, text, room)
    cdef uint64_t used = min(length, <uint64_t>16)
    return Opening(load(text, 8) & LOW_BYTES[used], load(text + 8, 8) & HIGH_BYTES[used], length)


def number_texts(offsets, data):
    """As `number_cells`, for one column laid out as in Arrow: `data[offsets[i]:offsets[i + 1]]`."""
    cdef const int64_t* ends = <const int64_t*>readable(offsets, cnp.NPY_INT64, 2)
    cdef const char* texts = <const char*>readable(data, cnp.NPY_UINT8, 0)
    cdef Py_ssize_t row, n = offsets.size - 1
    cdef int64_t at, size = data.size
    codes = np.empty(n, np.uint8)
    cdef uint8_t* out = <uint8_t*>writable(codes, cnp.NPY_UINT8, 0)
    cdef Column column
    cdef Opening[MOST] known
    cdef Opening own
    cdef uint64_t key
    cdef uint8_t code
    with nogil:
        for row in range(n):
            at = ends[row]
            if not 0 <= at <= ends[row + 1] <= size:
                raise ValueError("expected offsets that rise within the data")
            own = opening_of(texts + at, ends[row + 1] - at, size - at)
            key = own.first + (own.second + own.length) * 0xD6E8FEB86659FD93ULL
            if own.length > 16:
                key ^= key_at(texts + at + 8, own.length - 8)
            if row == 0:
                start(&column, key)
            out[row] = code = look_up(&column, key, row)
            if column.first_rows[code] == row:
                known[code] = own
            if (
                own.first ^ known[code].first
                | own.second ^ known[code].second
                | own.length ^ known[code].length
            ) or (
                own.length > 16
                and differ(texts + at, texts + ends[column.first_rows[code]], own.length)
            ):
                column.used = MOST + 1
                break
    return codes, first_rows_of(&column)


cdef inline bint is_row(PyObject* row) noexcept:
    return is_list(row) or is_tuple(row)


def addresses(list rows not None):
    """The `id` of each cell, if the rows are lists or tuples of one length; otherwise None."""
    if not rows or not is_row(<PyObject*>rows[0]):
        return None
    cdef Py_ssize_t i, j, n = len(rows), width = row_length(<PyObject*>rows[0])
    result = np.empty((n, width), np.intp)
    cdef PyObject** out = <PyObject**>writable(result, cnp.NPY_INTP, 0)
    cdef PyObject** cells
    cdef PyObject** items = row_cells(<PyObject*>rows)
    for i in range(n):
        if not is_row(items[i]) or row_length(items[i]) != width:
            return None
        cells = row_cells(items[i])
        for j in range(width):
            out[i * width + j] = cells[j]
    return result


def translate(codes, lookup):
    """Replace each byte of `codes`, in place, with the byte of `lookup` that it points to."""
    cdef uint8_t* data = <uint8_t*>writable(codes, cnp.NPY_UINT8, 0)
    cdef Py_ssize_t i, n = codes.size, known = min(lookup.size, 256)
    cdef uint8_t[256] table = [0] * 256
    memcpy(table, readable(lookup, cnp.NPY_UINT8, 0), known)
    with nogil:
        for i in range(shuffle_bytes(data, n, table) if known <= 16 else 0, n):
            data[i] = table[data[i]]
