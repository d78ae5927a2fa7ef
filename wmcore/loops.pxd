# Small steps that the loops of several kernels share.

cdef extern from *:
    """
    /* On x86 the builtin only fetches a line for reading, and the write would then have to wait
       until the other cores give it up. Every processor with AVX2 accepts this instruction. */
    #ifdef __AVX2__
    #define prefetch_to_write(at) __asm__ volatile("prefetchw (%0)" : : "r"(at))
    #else
    #define prefetch_to_write(at) __builtin_prefetch(at, 1)
    #endif

    /* The processor follows a few streams of writes by itself, but not thousands. */
    #define prefetch_next_line(at) prefetch_to_write((void *)((uintptr_t)(at) + 64))
    /* Nor does it follow a stream of reads from one page into the next. */
    #define prefetch_next_page(at) __builtin_prefetch((void *)((uintptr_t)(at) + 4096), 0, 2)
    """
    void prefetch_to_write(const void*) noexcept nogil
    void prefetch_next_line(const void*) noexcept nogil
    void prefetch_next_page(const void*) noexcept nogil


cdef inline double fold_lanes(double* lanes, Py_ssize_t width) noexcept nogil:
    """The sum of a power of two of partial sums, in one order at every CPU level."""
    cdef Py_ssize_t lane
    while width > 1:
        width //= 2
        for lane in range(width):
            lanes[lane] += lanes[width + lane]
    return lanes[0]
