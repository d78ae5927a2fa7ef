# The area under the ROC curve without a sort. It only counts the pairs of a positive and a negative
# in the right order, so rows of one class need no order among themselves. Those of the smaller
# class are put into buckets of about one row, and each row of the other is compared with a window
# that starts at its own bucket. No branch depends on a single row.

from cython cimport floating
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from wmcore.ranking.sorting cimport bit_length, bounds, word

cdef extern from "ranking/windows.h" nogil:
    enum: WINDOW_BYTES
    ctypedef struct Tally:
        pass
    Tally no_tally()
    void tally_window(Tally* tally, const void* window, uint64_t key)
    void tally_scores(Tally* tally, const double* window, double score)
    uint64_t tally_sum(Tally tally)

cdef enum:
    MOST_COMPARED = 192  # up to so many rows, comparing every pair is fastest
    MOST_PAIRED = 1 << 20  # bounds the spare memory, and the 32-bit lanes of a tally
    MOST_WINDOWS = 8  # for a fuller bucket a sort is faster
    SCORES_PER_WINDOW = 8

cdef struct Buckets:
    uint64_t low
    int shift
    Py_ssize_t count
    uint32_t* starts


cdef inline double compared_pairs(
    const floating* scores, Py_ssize_t stride, const uint8_t* positive, Py_ssize_t n,
    Py_ssize_t* n_positives,
) noexcept nogil:
    """The pairs whose positive scores higher, ties counting half; NaN if a score is."""
    cdef double[MOST_COMPARED + SCORES_PER_WINDOW] positives, negatives
    cdef Py_ssize_t i, window, count = 0
    cdef bint has_nan = False
    cdef double score
    for i in range(n):
        positives[count] = negatives[i - count] = score = scores[i * stride]
        count += positive[i] != 0
        has_nan |= score != score
    for i in range(SCORES_PER_WINDOW):
        negatives[n - count + i] = NAN  # which is below no score
    cdef Tally tally = no_tally()
    for window in range((n - count + SCORES_PER_WINDOW - 1) // SCORES_PER_WINDOW):
        for i in range(count):
            tally_scores(&tally, &negatives[window * SCORES_PER_WINDOW], positives[i])
    n_positives[0] = count
    return NAN if has_nan else tally_sum(tally) / 2.0


cdef inline double ordered_pairs(
    const word* entries, Py_ssize_t negatives, Py_ssize_t positives, word* spare
) noexcept nogil:
    """The pairs whose positive has the lower entry, ties counting half; -1 if only a sort can tell.

    The negatives stand first. `spare` has 8 bytes for each row, and 1,024 more.
    """
    cdef double before, pairs = <double>positives * negatives
    if not pairs:
        return 0
    cdef word low, high
    low, high = bounds(entries, negatives + positives)
    if low >> 1 == high >> 1:
        return pairs / 2
    if negatives + positives > MOST_PAIRED or (high - low) >> (8 * sizeof(word) - 2):
        return -1
    if positives <= negatives:
        return pairs_before(entries + negatives, positives, entries, negatives, low, high, spare)
    before = pairs_before(entries, negatives, entries + negatives, positives, low, high, spare)
    return -1 if before < 0 else pairs - before


cdef inline double pairs_before(
    const word* few, Py_ssize_t n_few, const word* many, Py_ssize_t n_many,
    word low, word high, word* bucketed,
) noexcept nogil:
    """The pairs in which one of the `few` is lower than one of the `many`, or -1."""
    cdef Py_ssize_t i, width = WINDOW_BYTES // sizeof(word), padding = MOST_WINDOWS * width
    cdef Buckets buckets
    buckets.low = low >> 1 << 1  # tied rows of both classes share a bucket
    buckets.shift = max(bit_length(high - buckets.low) - bit_length(8 * n_few // width), 1)
    buckets.count = ((high - buckets.low) >> buckets.shift) + 1
    buckets.starts = <uint32_t*>(bucketed + n_few + padding)
    cdef Py_ssize_t fullest = fill_buckets(buckets, bucketed, few, n_few)
    for i in range(padding):
        bucketed[n_few + i] = high + 2
    if fullest > 2 * width and has_only_ties(buckets, bucketed, few, n_few):
        return twice_before_ties(buckets, bucketed, many, n_many) / 2.0
    if fullest > padding:
        return -1
    return twice_before(buckets, bucketed, many, n_many, fullest) / 2.0


cdef inline uint32_t* start_of(Buckets buckets, word entry) noexcept nogil:
    return buckets.starts + ((entry - buckets.low) >> buckets.shift)


cdef inline uint32_t fill_buckets(
    Buckets buckets, word* bucketed, const word* entries, Py_ssize_t n
) noexcept nogil:
    """Give the size of the fullest. Entries take the other class, so that tied ones are equal."""
    cdef Py_ssize_t i
    cdef uint32_t* start
    cdef uint32_t place = 0, fullest = 0
    memset(buckets.starts, 0, (buckets.count + 1) * sizeof(uint32_t))
    for i in range(n):
        start_of(buckets, entries[i])[0] += 1
    for i in range(buckets.count):
        fullest = max(fullest, buckets.starts[i])
    for i in range(buckets.count + 1):
        place += buckets.starts[i]
        buckets.starts[i] = place
    for i in range(n):
        start = start_of(buckets, entries[i])
        place = start[0] - 1
        start[0], bucketed[place] = place, entries[i] ^ 1
    return fullest


cdef inline int64_t twice_before(
    Buckets buckets, const word* bucketed, const word* entries, Py_ssize_t n, Py_ssize_t fullest
) noexcept nogil:
    """Summed over the entries: the bucketed ones that are lower, plus those that are no higher."""
    cdef Tally tally = no_tally()
    cdef Py_ssize_t i, start, depth = 0
    cdef int64_t passed = 0
    # A window may reach into later buckets, whose entries are higher and add nothing.
    while depth < fullest:
        passed = 0
        for i in range(n):
            start = start_of(buckets, entries[i])[0]
            passed += start
            tally_window(&tally, bucketed + depth + start, entries[i])
        depth += WINDOW_BYTES // sizeof(word)
    return 2 * passed + tally_sum(tally)


cdef inline bint has_only_ties(
    Buckets buckets, const word* bucketed, const word* entries, Py_ssize_t n
) noexcept nogil:
    """Whether each bucket holds a single score, as it does if the scores were rounded."""
    cdef Py_ssize_t i
    for i in range(n):
        if bucketed[start_of(buckets, entries[i])[0]] != entries[i] ^ 1:
            return False
    return True


cdef inline int64_t twice_before_ties(
    Buckets buckets, const word* bucketed, const word* entries, Py_ssize_t n
) noexcept nogil:
    """`twice_before`, where the first entry of a bucket stands for all."""
    cdef const uint32_t* start
    cdef Py_ssize_t i
    cdef int64_t total = 0
    cdef word first
    for i in range(n):
        start = start_of(buckets, entries[i])
        first = bucketed[start[0]]
        total += <int64_t>start[first < entries[i]] + start[first <= entries[i]]
    return total
