# Small steps that the loops of several kernels share.

cdef extern from *:
    """
    /* The processor follows a few streams of writes by itself, but not thousands. */
    #define prefetch_next_line(at) __builtin_prefetch((void *)((uintptr_t)(at) + 64), 1)
    """
    void prefetch_next_line(const void*) noexcept nogil


cdef inline double fold_lanes(double* lanes, Py_ssize_t width) noexcept nogil:
    """The sum of a power of two of partial sums, in one order at every CPU level."""
    cdef Py_ssize_t lane
    while width > 1:
        width //= 2
        for lane in range(width):
            lanes[lane] += lanes[width + lane]
    return lanes[0]
