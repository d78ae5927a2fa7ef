# Putting rows in order of falling score.
#
# A row becomes one word, its entry: the bits of the score without the sign, turned so that
# higher scores come first, and the class as the lowest bit. Rows are counted into cells by sign
# and magnitude, scattered into place, and each cell is sorted, or its pairs counted, while it is in
# the cache. A cell has two bins: first its negatives, then its positives.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from wmcore.loops cimport prefetch_next_line, prefetch_next_page
from wmcore.ranking.sorting cimport (
    MOST_BUCKETED, NETWORK, bit_length, bounds, numpy_sort, sort_carrying, sort_words, word
)

cdef enum:
    MOST_STEPS = 1024
    MOST_CUTS = 32
    CUTS_ABREAST = 4
    SAMPLE = 256
    CELL_BLOCK = 128

cdef struct Grid:
    # Coarse magnitudes from `low` up, 2**shift to a step. The outer steps take what lies beyond,
    # and zero, which is often a large share of the rows, has a step to itself. Cuts divide the
    # steps that are crowded: a score's cell is its step plus the number of cuts that it reaches.
    int32_t low
    int shift, steps, n_cuts
    Py_ssize_t cells  # of each sign
    uint64_t[MOST_CUTS] cuts  # scores without their sign bit, so that a difference has one


cdef inline word magnitude(word bits) noexcept nogil:
    return <word>(bits << 1)


cdef inline int32_t leading(word bits) noexcept nogil:
    return <int32_t>(bits >> (8 * sizeof(word) - 32))


cdef inline int32_t coarse(word bits) noexcept nogil:
    """A magnitude in 31 bits, which vectors compare fastest. Zero and infinity stay apart."""
    return leading(bits) & 0x7FFFFFFF | (word is uint64_t and <uint32_t>bits != 0)


cdef inline int32_t infinite(word bits) noexcept nogil:
    """The coarse magnitude of infinity, which only NaN exceeds."""
    return 0x7F800000 if word is uint32_t else 0x7FF00000


cdef inline word top_bit(word bits) noexcept nogil:
    return bits >> (8 * sizeof(word) - 1)


cdef inline word is_negative(word bits) noexcept nogil:
    return top_bit(<word>(bits & (bits - 1)))  # not -0.0, which ties with 0.0


cdef inline word entry_of(word bits, uint8_t positive) noexcept nogil:
    return magnitude(bits) ^ magnitude(<word>(is_negative(bits) - 1)) | (positive != 0)


cdef inline double score_of(word entry, bint negative) noexcept nogil:
    cdef word bits = (entry if negative else <word>~entry) >> 1
    cdef float single
    cdef double value
    if word is uint32_t:
        memcpy(&single, &bits, 4)
        value = single
    else:
        memcpy(&value, &bits, 8)
    return -value if negative else value


cdef inline int steps_for(Py_ssize_t n, bint for_pairs) noexcept nogil:
    """A sort wants cells that fit in registers. Pairs only need them to fit in the cache."""
    if for_pairs:
        return min(<Py_ssize_t>4 << bit_length(n // 16384), MOST_STEPS)
    return 1 if n <= 2 * NETWORK else min(<Py_ssize_t>1 << bit_length(n // 32), MOST_STEPS)


cdef inline int32_t step_of(int32_t size, const Grid* grid) noexcept nogil:
    # Typed throughout, or Cython's min and max would widen to `long`, and not be vectorised.
    cdef int32_t step = ((max(size, grid.low) - grid.low) >> grid.shift) + (size != 0)
    cdef int32_t last = grid.steps - 1
    return min(step, last)


cdef inline const word* side_by_side(
    const word* scores, Py_ssize_t stride, Py_ssize_t n, word* buffer
) noexcept nogil:
    """A block of scores without gaps, so that a table's column is never copied whole."""
    cdef Py_ssize_t i
    if stride == 1:
        return scores
    for i in range(n):
        buffer[i] = scores[i * stride]
    return buffer


cdef inline void lay_grid(
    Grid* grid, const word* scores, Py_ssize_t stride, Py_ssize_t n
) noexcept nogil:
    """Spread the steps over the magnitudes of a sample, less its outliers."""
    cdef word[SAMPLE] sample
    cdef Py_ssize_t i, row, width, kept = 0
    grid.low = grid.shift = grid.n_cuts = 0
    for i in range(min(SAMPLE, n // 16, 8 * grid.steps) if grid.steps > 1 else 0):
        # Steps of the golden ratio fall into step with no period in the data.
        row = <Py_ssize_t>(<uint32_t>(i * 0x9E3779B9U) / 4294967296.0 * (n - 1))
        sample[kept] = magnitude(scores[row * stride]) >> 1
        kept += 0 < coarse(sample[kept]) < infinite(sample[kept])
    if kept:
        numpy_sort(&sample[0], kept)
        grid.low = coarse(sample[kept // 32])
        width = coarse(sample[kept - 1 - kept // 128]) - grid.low
        grid.shift = max(bit_length(width) - bit_length(grid.steps - 1), 0)
    if n > MOST_BUCKETED:
        cut_crowds(grid, &sample[0], kept)
    grid.cells = grid.steps + grid.n_cuts


cdef inline void cut_crowds(Grid* grid, const word* sample, Py_ssize_t n) noexcept nogil:
    """Cut at the quantiles of a sorted sample that lie amid a step of many different scores."""
    cdef Py_ssize_t i, gap = SAMPLE // MOST_CUTS
    cdef word before, middle, after
    for i in range(1, (n - 1) // gap):
        before, middle, after = sample[(i - 1) * gap], sample[i * gap], sample[(i + 1) * gap]
        if before != after and step_of(coarse(before), grid) == step_of(coarse(after), grid):
            grid.cuts[grid.n_cuts] = middle + (middle == before)  # a tie is cut free
            grid.n_cuts += 1
    for i in range(grid.n_cuts, MOST_CUTS):
        grid.cuts[i] = (<word>-1 >> 1) + 1  # which no score reaches


cdef inline bint find_bins(
    const word* scores, const uint8_t* positive, Py_ssize_t n, const Grid* grid, uint16_t* bins
) noexcept nogil:
    """The bin of each row; false if a score is NaN.

    `negative` is all ones or all zeros, and mirrors a place about the middle of the cells.
    """
    cdef int32_t size, negative, last = grid.cells - 1, has_nan = 0
    cdef Py_ssize_t i
    for i in range(n):
        size = coarse(scores[i])
        has_nan |= size > infinite(scores[i])
        negative = leading(scores[i]) >> 31 if size else 0
        bins[i] = <uint16_t>(2 * (last - (step_of(size, grid) ^ negative)) + (positive[i] != 0))
    if grid.n_cuts:
        pass_cuts(scores, n, grid, bins)
    return not has_nan


cdef inline void pass_cuts(
    const word* scores, Py_ssize_t n, const Grid* grid, uint16_t* bins
) noexcept nogil:
    """Move each bin outwards by the cuts that its score reaches. Vectors beat a search here."""
    cdef word[CELL_BLOCK] reached
    cdef word[CUTS_ABREAST] below
    cdef word negative
    cdef Py_ssize_t i, j, first = 0
    memset(reached, 0, n * sizeof(word))
    while first < grid.n_cuts:
        for j in range(CUTS_ABREAST):
            below[j] = grid.cuts[first + j] - 1
        for i in range(n):
            for j in range(CUTS_ABREAST):
                reached[i] += top_bit(<word>(below[j] - (magnitude(scores[i]) >> 1)))
        first += CUTS_ABREAST
    for i in range(n):
        negative = -is_negative(scores[i])
        bins[i] -= 2 * ((reached[i] ^ negative) - negative)


cdef inline bint count_bins(
    const word* scores, Py_ssize_t stride, const uint8_t* positive, Py_ssize_t n,
    const Grid* grid, int64_t* sizes,
) noexcept nogil:
    cdef uint16_t[CELL_BLOCK] bins
    cdef word[CELL_BLOCK] buffer
    cdef const word* some
    cdef Py_ssize_t start = 0, size = 0, i
    while start + size < n:
        start += size
        size = min(CELL_BLOCK, n - start)
        some = side_by_side(scores + start * stride, stride, size, buffer)
        for i in range(CELL_BLOCK * <Py_ssize_t>sizeof(word) // 64):
            prefetch_next_page(<const char*>some + 64 * i)
        if not find_bins(some, positive + start, size, grid, bins):
            return False
        for i in range(size):
            sizes[bins[i]] += 1
    return True


cdef inline void scatter(
    const word* scores, Py_ssize_t stride, const uint8_t* positive, const int64_t* payload,
    Py_ssize_t n, const Grid* grid, int64_t* cursors, word* entries, int64_t* cargo, int64_t last,
) noexcept nogil:
    """Move rows, with their `payload` if any, to the cursors of their bins."""
    cdef uint16_t[CELL_BLOCK] bins
    cdef word[CELL_BLOCK] buffer, block
    cdef const word* some
    cdef Py_ssize_t start = 0, size = 0, i
    cdef int64_t place
    while start + size < n:
        start += size
        size = min(CELL_BLOCK, n - start)
        some = side_by_side(scores + start * stride, stride, size, buffer)
        find_bins(some, positive + start, size, grid, bins)
        for i in range(size):
            block[i] = entry_of(some[i], positive[start + i])
        for i in range(size):
            place = cursors[bins[i]]
            cursors[bins[i]] = place + 1
            place = min(place, last)  # in case another thread changed the scores since the count
            entries[place] = block[i]
            prefetch_next_line(entries + place)
            if payload:
                cargo[place] = payload[start + i]
                prefetch_next_line(cargo + place)


cdef inline bint all_tied(const word* entries, Py_ssize_t n) noexcept nogil:
    if (entries[0] ^ entries[n - 1]) > 1:
        return False
    cdef (uint64_t, uint64_t) extremes = bounds(entries, n)
    return (extremes[0] ^ extremes[1]) <= 1


cdef inline void sort_entries(
    word* entries, int64_t* cargo, Py_ssize_t n, void* spare
) noexcept nogil:
    if n < 2 or all_tied(entries, n):
        return
    if cargo:
        sort_carrying(entries, cargo, n, <uint64_t*>spare)
    else:
        sort_words(entries, n, <word*>spare)
