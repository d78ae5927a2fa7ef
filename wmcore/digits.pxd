# Codes of any numeric dtype, where `low + i` stands for class i, read as digits from zero.

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from wmcore.arrays cimport readable

ctypedef fused stored:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double

cdef struct Column:
    const char* data
    char kind
    Py_ssize_t width
    int64_t low
    uint32_t classes


cdef inline Column column_of(cnp.ndarray array, tuple codes) except *:
    cdef char kind = array.descr.kind
    if kind not in b"biuf" or array.itemsize > 8 or (kind == b"f" and array.itemsize < 4):
        raise TypeError(f"expected bools, integers, float32 or float64, not {array.dtype}")
    cdef const void* data = readable(array, cnp.PyArray_TYPE(array), 0)
    low, classes = codes
    return Column(<const char*>data, kind, array.itemsize, low, classes)


cdef inline bint append_codes(
    const stored* values, const Column* column, Py_ssize_t n, uint32_t* cells
) noexcept nogil:
    """Add a column's codes as the last digit of the cell numbers; false if one is out of range."""
    cdef stored code, highest = 0
    cdef int64_t low = column.low
    cdef uint32_t digit, outside = 0, classes = column.classes
    cdef uint32_t cap = 1 if column.kind == b"b" else 0xFFFFFFFFU  # any byte but 0 is True
    cdef uint32_t sign = <uint64_t>(column.kind == b"i") << (8 * sizeof(stored) - 1)
    cdef double offset
    cdef Py_ssize_t i
    for i in range(n):
        if stored is float or stored is double:
            offset = values[i] - <double>low
            offset = offset if (offset >= 0) & (offset < classes) else -1
            digit = <uint32_t><int32_t>offset
            outside |= digit >= classes
        elif stored is uint64_t:
            code = values[i] - <uint64_t>low
            highest = max(highest, code)
            digit = <uint32_t>code
        else:
            digit = (min(<uint32_t>values[i], cap) ^ sign) - sign - <uint32_t>low
            outside |= digit >= classes
        cells[i] = cells[i] * classes + digit
    return not outside and highest < classes


cdef inline bint append_column(
    Column column, Py_ssize_t at, Py_ssize_t n, uint32_t* cells
) noexcept nogil:
    cdef const char* data = column.data + at * column.width
    if column.kind == b"f":
        if column.width == 4:
            return append_codes(<const float*>data, &column, n, cells)
        return append_codes(<const double*>data, &column, n, cells)
    if column.width == 1:
        return append_codes(<const uint8_t*>data, &column, n, cells)
    if column.width == 2:
        return append_codes(<const uint16_t*>data, &column, n, cells)
    if column.width == 4:
        return append_codes(<const uint32_t*>data, &column, n, cells)
    return append_codes(<const uint64_t*>data, &column, n, cells)
