"""Sums of the errors of predicted numbers, in one pass and with no array of errors."""

cimport numpy as cnp
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memset

from wmcore.arrays cimport check_range, readable
from wmcore.digits cimport Column, append_column, column_of
from wmcore.loops cimport fold_lanes

cdef enum:
    ERROR_BLOCK = 1024
    ERROR_LANES = 32  # partial sums in a fixed order vectorise, and round alike at every level

cdef enum Kind:
    SIGNED = 0
    ABSOLUTE = 1
    SQUARED = 2
    RELATIVE = 3
    PINBALL = 4

ctypedef fused number:
    uint8_t
    int64_t
    float
    double

cdef struct Table:
    const char* data
    int dtype
    Py_ssize_t model_stride, row_stride  # in bytes; 0 repeats a value


cdef Table table_of(cnp.ndarray array, Py_ssize_t n_models, Py_ssize_t n_rows) except *:
    """Numbers in any layout that broadcast to (models, rows)."""
    cdef Table table = Table(<const char*>cnp.PyArray_DATA(array), cnp.PyArray_TYPE(array), 0, 0)
    if table.dtype not in (cnp.NPY_BOOL, cnp.NPY_INT64, cnp.NPY_FLOAT32, cnp.NPY_FLOAT64):
        raise TypeError(f"expected bool, int64, float32 or float64, not {array.dtype}")
    if not cnp.PyArray_ISBEHAVED_RO(array) or array.ndim not in (1, 2):
        raise ValueError("expected an aligned array of one or two axes, in native byte order")
    cdef int rows = array.ndim - 1
    if array.shape[rows] not in (1, n_rows) or (rows and array.shape[0] not in (1, n_models)):
        raise ValueError(f"expected a shape that broadcasts to ({n_models}, {n_rows})")
    table.row_stride = array.strides[rows] if array.shape[rows] != 1 else 0
    table.model_stride = array.strides[0] if rows and array.shape[0] != 1 else 0
    return table


cdef inline double widened(number value) noexcept nogil:
    if number is uint8_t:
        return value != 0  # any byte but 0 is a true bool
    else:
        return value


cdef inline void widen(
    const number* values, Py_ssize_t stride, Py_ssize_t n, double* out
) noexcept nogil:
    cdef Py_ssize_t i, step = stride // <Py_ssize_t>sizeof(number)
    if step == 1:
        for i in range(n):
            out[i] = widened(values[i])
    elif step == 0:
        for i in range(n):
            out[i] = widened(values[0])
    else:
        for i in range(n):
            out[i] = widened(values[i * step])


cdef const double* block_of(
    const Table* table, Py_ssize_t model, Py_ssize_t start, Py_ssize_t n, double* buffer
) noexcept nogil:
    cdef const char* first = table.data + model * table.model_stride + start * table.row_stride
    if table.dtype == cnp.NPY_FLOAT64:
        if table.row_stride == 8:
            return <const double*>first
        widen(<const double*>first, table.row_stride, n, buffer)
    elif table.dtype == cnp.NPY_FLOAT32:
        widen(<const float*>first, table.row_stride, n, buffer)
    elif table.dtype == cnp.NPY_INT64:
        widen(<const int64_t*>first, table.row_stride, n, buffer)
    else:
        widen(<const uint8_t*>first, table.row_stride, n, buffer)
    return buffer


cdef void block_losses(
    Kind kind, double alpha, const double* truth, const double* predicted, Py_ssize_t n, double* out
) noexcept nogil:
    """One plain loop for each kind: with a branch inside, compilers give up on vectors."""
    cdef Py_ssize_t i
    cdef double error
    if kind == SQUARED:
        for i in range(n):
            out[i] = (predicted[i] - truth[i]) * (predicted[i] - truth[i])
    elif kind == ABSOLUTE:
        for i in range(n):
            out[i] = fabs(predicted[i] - truth[i])
    elif kind == RELATIVE:
        for i in range(n):
            out[i] = fabs(predicted[i] - truth[i]) / max(fabs(truth[i]), DBL_EPSILON)
    elif kind == PINBALL:
        for i in range(n):
            error = predicted[i] - truth[i]
            out[i] = max(error * (1 - alpha), error * -alpha)
    else:
        for i in range(n):
            out[i] = predicted[i] - truth[i]


cdef inline double block_sum(const double* losses, Py_ssize_t n) noexcept nogil:
    cdef double[ERROR_LANES] lanes
    cdef double rest = 0
    cdef Py_ssize_t i, lane
    memset(lanes, 0, sizeof(lanes))
    for i in range(n // ERROR_LANES):
        for lane in range(ERROR_LANES):
            lanes[lane] += losses[i * ERROR_LANES + lane]
    for i in range(n - n % ERROR_LANES, n):
        rest += losses[i]
    return fold_lanes(lanes, ERROR_LANES) + rest


def error_sums(
    int kind, double alpha, cnp.ndarray truth not None, cnp.ndarray predicted not None, weights,
    cnp.ndarray groups=None, tuple codes not None=(0, 1),
):
    """The weighted sums (models, groups) of the errors of a `Kind`; `alpha` is the pinball's.

    `predicted` is (models, rows), and `truth` broadcasts to that. `codes` is the number that
    stands for the first of the `groups`, and how many there are.
    """
    if not SIGNED <= kind <= PINBALL or predicted.ndim != 2:
        raise ValueError("expected a kind from 0 to 4, and predictions of the shape (models, rows)")
    cdef Py_ssize_t n_models = predicted.shape[0], n_rows = predicted.shape[1]
    cdef Table true_table = table_of(truth, n_models, n_rows)
    cdef Table predicted_table = table_of(predicted, n_models, n_rows)
    cdef const double* w = NULL
    if weights is not None:
        w = <const double*>readable(weights, cnp.NPY_FLOAT64, n_rows)
    cdef Column members = Column(NULL, 0, 0, 0, 1)
    if groups is not None:
        members = column_of(groups, codes)
        check_range(0, n_rows, cnp.PyArray_SIZE(groups))
        check_range(1, members.classes, 0x7FFFFFFF)
    cdef cnp.npy_intp[2] shape = [n_models, members.classes]
    sums = cnp.PyArray_ZEROS(2, shape, cnp.NPY_FLOAT64, 0)
    cdef double* out = <double*>cnp.PyArray_DATA(sums)
    cdef double[ERROR_BLOCK] true_buffer, predicted_buffer, losses
    cdef uint32_t[ERROR_BLOCK] group_of
    cdef const double* t = NULL
    cdef const double* p
    cdef Py_ssize_t i, model, start = 0, n = 0
    with nogil:
        while start + n < n_rows:
            start += n
            n = min(ERROR_BLOCK, n_rows - start)
            if members.data:
                memset(group_of, 0, sizeof(group_of))
                if not append_column(members, start, n, group_of):
                    raise ValueError("a code is outside its groups")
            for model in range(n_models):  # inside, so that a table's columns share cache lines
                if true_table.model_stride or (model == 0 and (true_table.row_stride or not start)):
                    t = block_of(&true_table, model, start, n, true_buffer)
                p = block_of(&predicted_table, model, start, n, predicted_buffer)
                block_losses(<Kind>kind, alpha, t, p, n, losses)
                if w:
                    for i in range(n):
                        losses[i] *= w[start + i]
                if members.data:
                    add_rows(group_of, losses, n, out + model * members.classes, 0)
                else:
                    out[model] += block_sum(losses, n)
    return sums
