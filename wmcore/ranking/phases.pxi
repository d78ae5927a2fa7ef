"""The phases in which scores are put in order, each a piece at a time."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc

from wmcore.ranking.areas cimport PRECISION_STEPS, TOP_HITS, Sum, reach
from wmcore.ranking.ordering cimport Grid, count_bins, lay_grid, scatter, sort_entries
from wmcore.ranking.pairs cimport MOST_PAIRED, ordered_pairs
from wmcore.ranking.sorting cimport NETWORK, load_sorts, word
from wmcore.ranking.sweep cimport Curve, Point, sweep

load_sorts()

cdef enum:
    SHARED_ROWS = 1 << 17  # fewer are not worth waking a thread for
    CHUNK = 1 << 21  # most rows counted or scattered in one piece of work
    STRETCH = 1 << 15  # rows sorted or swept in one piece of work

cdef enum Phase:
    SAMPLE
    COUNT
    SCATTER
    ADD  # without weights, the counts tell where on the curve each cell starts: one pass will do
    SORT  # otherwise one pass finds out how far each stretch goes,
    SWEEP  # and another follows it from its true origin

cdef enum Fault:
    NO_FAULT
    NAN_SCORE
    NO_MEMORY

cdef struct Stretch:
    # Neighbouring cells of one sign.
    Py_ssize_t first_cell, end_cell
    Point own, origin
    double total

cdef struct Job:
    const char* scores
    const uint8_t* positive
    const int64_t* payload  # weights or row numbers, which travel with the rows
    bint wide, weighted
    Py_ssize_t stride, n, n_chunks, n_stretches
    Grid grid
    char* entries
    int64_t* cargo
    int64_t* cursors  # (chunks, bins)
    int64_t* offsets  # of the bins
    Stretch* stretches
    Point end
    Sum kind
    double limit
    Curve* curve
    Fault fault


cdef Py_ssize_t chunks_for(Py_ssize_t n) noexcept nogil:
    # Few and long, or threads would fight over the cache lines where their parts of a cell meet.
    return 1 if n <= SHARED_ROWS else 2 * (n // (2 * CHUNK) + 1)


cdef inline Py_ssize_t first_row(const Job* job, Py_ssize_t cell) noexcept nogil:
    return job.offsets[2 * cell]


cdef inline void pass_cell(const Job* job, Py_ssize_t cell, Point* point) noexcept nogil:
    point.fp += job.offsets[2 * cell + 1] - job.offsets[2 * cell]
    point.tp += job.offsets[2 * cell + 2] - job.offsets[2 * cell + 1]


cdef void* spare_for(const Job* job, const Stretch* stretch) noexcept nogil:
    """Enough memory to sort or pair any cell of the stretch, or any run of small ones."""
    cdef Py_ssize_t cell, rows = 0
    for cell in range(stretch.first_cell, stretch.end_cell):
        rows = max(rows, first_row(job, cell + 1) - first_row(job, cell))
    return malloc(16 * NETWORK + (16 * rows if job.payload else 8 * min(rows, MOST_PAIRED)))


cdef void sort_stretch(Job* job, Stretch* stretch, word* entries, void* spare) noexcept nogil:
    cdef Py_ssize_t cell, size, start = first_row(job, stretch.first_cell)
    for cell in range(stretch.first_cell + 1, stretch.end_cell + 1):
        if cell == stretch.end_cell or first_row(job, cell + 1) - start > NETWORK:
            size = first_row(job, cell) - start
            sort_entries(entries + start, job.cargo + start if job.payload else NULL, size, spare)
            start += size


cdef Point sweep_stretch(Job* job, Stretch* stretch, word* entries, Point point) noexcept nogil:
    cdef Py_ssize_t start = first_row(job, stretch.first_cell)
    stretch.total = sweep(
        entries + start, <const double*>job.cargo + start if job.weighted else NULL,
        first_row(job, stretch.end_cell) - start, stretch.first_cell >= job.grid.cells,
        &point, job.kind, job.limit, job.curve,
    )
    return point


cdef double cell_total(
    const Job* job, word* entries, Point start, Point end, word* spare
) noexcept nogil:
    """A cell's share of an area or of the top hits. Few cells need a sort for it."""
    cdef Py_ssize_t negatives = <Py_ssize_t>(end.fp - start.fp)
    cdef Py_ssize_t positives = <Py_ssize_t>(end.tp - start.tp)
    cdef double pairs
    if reach(job.kind, &start.tp, &start.fp) >= job.limit:
        return 0
    if reach(job.kind, &end.tp, &end.fp) <= job.limit:
        if job.kind == TOP_HITS:
            return positives
        pairs = ordered_pairs(entries, negatives, positives, spare)
        if pairs >= 0:
            return start.tp * negatives + pairs
    sort_entries(entries, NULL, negatives + positives, spare)
    return sweep(entries, NULL, negatives + positives, False, &start, job.kind, job.limit, NULL)


cdef void add_cells(Job* job, Stretch* stretch, word* entries, word* spare) noexcept nogil:
    cdef Point start, end = stretch.origin
    cdef Py_ssize_t cell
    stretch.total = 0
    for cell in range(stretch.first_cell, stretch.end_cell):
        start = end
        pass_cell(job, cell, &end)
        stretch.total += cell_total(job, entries + first_row(job, cell), start, end, spare)


cdef void order_stretch(Job* job, Phase phase, Stretch* stretch, word* entries) noexcept nogil:
    cdef void* spare = spare_for(job, stretch)
    if not spare:
        job.fault = NO_MEMORY
    elif phase == ADD and job.kind != PRECISION_STEPS:
        add_cells(job, stretch, entries, <word*>spare)
    else:
        sort_stretch(job, stretch, entries, spare)
        stretch.own = sweep_stretch(
            job, stretch, entries, stretch.origin if phase == ADD else Point(0, 0, 0)
        )
    free(spare)


cdef void read_chunk(Job* job, Phase phase, Py_ssize_t chunk, word* entries) noexcept nogil:
    cdef Py_ssize_t length = job.n // job.n_chunks + 1
    cdef Py_ssize_t start = chunk * length, size = min(length, job.n - start)
    cdef const word* scores = <const word*>job.scores + start * job.stride
    cdef int64_t* cursors = job.cursors + 4 * job.grid.cells * chunk
    if phase == SCATTER:
        scatter(
            scores, job.stride, job.positive + start, job.payload + start if job.payload else NULL,
            size, &job.grid, cursors, entries, job.cargo, job.n - 1,
        )
    elif not count_bins(scores, job.stride, job.positive + start, size, &job.grid, cursors):
        job.fault = NAN_SCORE


cdef void typed_work(Job* job, Phase phase, Py_ssize_t piece, word* entries) noexcept nogil:
    if phase == SAMPLE:
        lay_grid(&job.grid, <const word*>job.scores, job.stride, job.n)
    elif phase in (COUNT, SCATTER):
        read_chunk(job, phase, piece, entries)
    elif phase == SWEEP:
        sweep_stretch(job, job.stretches + piece, entries, job.stretches[piece].origin)
    else:
        order_stretch(job, phase, job.stretches + piece, entries)


cdef void work(Job* job, Phase phase, Py_ssize_t piece) noexcept nogil:
    if job.wide:
        typed_work(job, phase, piece, <uint64_t*>job.entries)
    else:
        typed_work(job, phase, piece, <uint32_t*>job.entries)


cdef void lay_out(Job* job) noexcept nogil:
    """Turn the bins' sizes into cursors, and join cells into stretches."""
    cdef Py_ssize_t i, chunk, cell, first = 0, n_bins = 4 * job.grid.cells
    cdef int64_t* cursor
    cdef int64_t place = 0
    job.n_stretches = job.offsets[0] = 0
    for i in range(n_bins):
        for chunk in range(job.n_chunks):
            cursor = job.cursors + chunk * n_bins + i
            cursor[0], place = place, place + cursor[0]
        job.offsets[i + 1] = place
    cdef Point origin = Point(0, 0, 0), end = origin
    for cell in range(1, 2 * job.grid.cells + 1):
        pass_cell(job, cell - 1, &end)
        place = first_row(job, cell) - first_row(job, first)
        if place >= STRETCH or cell in (job.grid.cells, 2 * job.grid.cells):
            if place:
                job.stretches[job.n_stretches] = Stretch(first, cell, origin, origin, 0)
                job.n_stretches += 1
            first, origin = cell, end
    job.end = end
