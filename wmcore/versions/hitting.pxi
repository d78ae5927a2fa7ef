"""Count the sets that share an item with every set of a family, without listing them."""

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from wmcore.arrays cimport readable
from wmcore.wordsets cimport (
    has, keep_minimal, lowest, meets, ones, room, size_of, start_of,
)

cdef enum:
    TABLE_ITEMS = 26  # a table of all subsets then takes 8 MB
    REPORT = 1 << 22  # steps between calls of `spend`
    DEEPEST = 2000  # nested parts; more could overflow the stack
    CACHED_WORDS = 256
    CACHED_FAMILIES = 1 << 17


cdef inline object power_of_two(object exponent):
    return 1 << exponent


cdef inline uint64_t squeezed(uint64_t word, uint64_t keep) noexcept nogil:
    """The bits of `word`, which lies within `keep`, with no gaps where `keep` has zeros."""
    cdef uint64_t out = 0
    while word:
        out |= 1ULL << ones(keep & (word & -word) - 1)
        word &= word - 1
    return out


cdef int64_t count_supersets(uint64_t* table, int n_items) noexcept nogil:
    """Mark every superset of a marked set, in a table with one bit per set, and count them."""
    cdef Py_ssize_t half, i, block, words = <Py_ssize_t>1 << (n_items - 6)
    cdef uint64_t word
    cdef int64_t count
    if n_items > 12:  # half by half, so that most passes stay in the cache
        half = words // 2
        count = count_supersets(table, n_items - 1)
        for i in range(half):
            table[half + i] |= table[i]
        return count + count_supersets(table + half, n_items - 1)
    for i in range(words):
        word = table[i]
        word |= (word & 0x5555555555555555ULL) << 1
        word |= (word & 0x3333333333333333ULL) << 2
        word |= (word & 0x0F0F0F0F0F0F0F0FULL) << 4
        word |= (word & 0x00FF00FF00FF00FFULL) << 8
        word |= (word & 0x0000FFFF0000FFFFULL) << 16
        table[i] = word | word << 32
    for half in range(n_items - 6):
        for block in range(words >> (half + 1)):
            for i in range(block << (half + 1), (2 * block + 1) << half):
                table[i + (1 << half)] |= table[i]
    return size_of(table, words)


@cython.final
@cython.auto_pickle(False)
cdef class HittingSets:
    """Counts hitting sets, and remembers the parts that it has counted.

    `spend` is told of the steps taken every few million steps, and may raise to stop the count.
    """

    cdef object spend
    cdef dict known
    cdef Py_ssize_t words, depth
    cdef int64_t steps

    def __cinit__(self, spend):
        self.spend, self.known = spend, {}

    def count(self, sets, allowed):
        """How many subsets of `allowed` share an item with each row of `sets`."""
        cdef Py_ssize_t n, words
        n, words = sets.shape
        cdef const uint64_t* data = <const uint64_t*>readable(sets, cnp.NPY_UINT64, n)
        cdef const uint64_t* items = <const uint64_t*>readable(allowed, cnp.NPY_UINT64, words)
        if words != self.words:
            self.words, self.known = words, {}
        return self.inside(data, n, items)

    cdef int charge(self, int64_t steps) except -1:
        self.steps += steps
        if self.steps >= REPORT:
            steps, self.steps = self.steps, 0
            self.spend(steps)
        return 0

    cdef object inside(self, const uint64_t* sets, Py_ssize_t n, const uint64_t* allowed):
        """Cut the sets down to `allowed`, drop what others imply, and count."""
        cdef Py_ssize_t i, w, k, words = self.words
        if n == 0:
            return power_of_two(size_of(allowed, words))
        self.charge(100 + 64 * words + 16 * n * words)
        block = room(n * words + words)
        cdef uint64_t* cut = start_of(block)
        cdef uint64_t* support = cut + n * words
        memset(support, 0, 8 * words)
        for i in range(n):
            if not meets(sets + i * words, allowed, words):
                return 0
            for w in range(words):
                cut[i * words + w] = sets[i * words + w] & allowed[w]
                support[w] |= cut[i * words + w]
        k = size_of(support, words)
        if k <= TABLE_ITEMS and <Py_ssize_t>1 << k <= 1024 * n:
            count = self.by_table(cut, n, support, k)
            return count << (size_of(allowed, words) - k)
        if self.depth == DEEPEST:
            self.spend(1 << 62)
            raise RecursionError("the sets are nested too deeply to count")
        self.depth += 1
        try:
            return self.by_parts(self.minimal(cut, n), size_of(allowed, words))
        finally:
            self.depth -= 1

    cdef bytes minimal(self, const uint64_t* sets, Py_ssize_t n):
        cdef Py_ssize_t i, words = self.words, reach = 64
        block = room(2 * n + 64 * words + 2)
        cdef int64_t* kept = <int64_t*>start_of(block)
        n = keep_minimal(sets, n, words, NULL, reach, kept, kept + n)
        self.charge(n * min(n, reach))
        family = PyBytes_FromStringAndSize(NULL, 8 * n * words)
        for i in range(n):
            memcpy(start_of(family) + i * words, sets + kept[i] * words, 8 * words)
        return family

    cdef object by_table(
        self, const uint64_t* sets, Py_ssize_t n, const uint64_t* support, Py_ssize_t k
    ):
        """A set misses a member exactly when its complement is a superset of that member."""
        cdef Py_ssize_t i, w, width = max(k, 6), size = <Py_ssize_t>1 << (width - 6)
        cdef uint64_t index
        self.charge(6 * size)
        block = room(size)
        cdef uint64_t* table = start_of(block)
        memset(table, 0, 8 * size)
        for i in range(n):
            index = 0
            for w in range(self.words):
                index <<= ones(support[w])
                index |= squeezed(sets[i * self.words + w], support[w])
            table[index >> 6] |= 1ULL << (index & 63)
        return (<int64_t>1 << k) - (count_supersets(table, width) >> (width - k))

    cdef object by_parts(self, bytes family, Py_ssize_t n_items):
        """Groups of sets that share no item are hit independently."""
        cdef Py_ssize_t i, w, taken, before, words = self.words, n = len(family) // (8 * words)
        cdef uint64_t* sets = start_of(family)
        block = room(words + n * words)
        cdef uint64_t* support = start_of(block)
        cdef uint64_t* part = support + words
        cdef Py_ssize_t left
        count = 1
        while n:
            memcpy(support, sets, 8 * words)
            before = 0
            while before != size_of(support, words):
                before = size_of(support, words)
                self.charge(2 * n * words)
                for i in range(n):
                    if meets(sets + i * words, support, words):
                        for w in range(words):
                            support[w] |= sets[i * words + w]
            taken = left = 0
            for i in range(n):
                if meets(sets + i * words, support, words):
                    memcpy(part + taken * words, sets + i * words, 8 * words)
                    taken += 1
                else:
                    for w in range(words):
                        sets[left * words + w] = sets[i * words + w]
                    left += 1
            count *= self.connected(part, taken, support)
            n, n_items = left, n_items - before
        return count << n_items

    cdef object connected(self, uint64_t* sets, Py_ssize_t n, uint64_t* support):
        cdef Py_ssize_t words = self.words, k = size_of(support, words)
        if n == 1:
            return power_of_two(k) - 1
        key = (<char*>sets)[:8 * n * words] if n * words <= CACHED_WORDS else None
        if (count := self.known.get(key)) is not None:
            return count
        if n <= 4 or (4 * size_of(sets, words) >= k and n * n <= 1LL << min(max(k - 8, 0), 62)):
            count = self.by_first_miss(sets, n, support)
        else:
            count = self.by_item(sets, n, support)
        if key is not None and len(self.known) < CACHED_FAMILIES:
            self.known[key] = count
        return count

    cdef object by_first_miss(self, const uint64_t* sets, Py_ssize_t n, const uint64_t* support):
        """Take away those that hit the sets before one set, and miss it. Suits wide sets."""
        cdef Py_ssize_t i, w, words = self.words
        block = room(words)
        cdef uint64_t* outside = start_of(block)
        count = power_of_two(size_of(support, words))
        for i in range(n):
            for w in range(words):
                outside[w] = support[w] & ~sets[i * words + w]
            count -= self.inside(sets, i, outside)
        return count

    cdef object by_item(self, uint64_t* sets, Py_ssize_t n, uint64_t* support):
        """Add those without the most telling item to those with it. Uses up its arguments."""
        cdef Py_ssize_t i, w, left = 0, words = self.words, item = self.most_telling(sets, n)
        support[item >> 6] ^= 1ULL << (item & 63)
        count = self.inside(sets, n, support)
        for i in range(n):
            if not has(sets + i * words, item):
                for w in range(words):
                    sets[left * words + w] = sets[i * words + w]
                left += 1
        return count + self.inside(sets, left, support)

    cdef Py_ssize_t most_telling(self, const uint64_t* sets, Py_ssize_t n) except -1:
        """The item that is most often in the smallest sets, which come first."""
        cdef Py_ssize_t i, w, best = 0, words = self.words, smallest = size_of(sets, words)
        cdef uint64_t word, weight
        block = room(64 * words)
        cdef uint64_t* scores = start_of(block)
        memset(scores, 0, 8 * 64 * words)
        for i in range(min(n, 1024)):
            weight = 1024 >> min(size_of(sets + i * words, words) - smallest, 10)
            for w in range(words):
                word = sets[i * words + w]
                while word:
                    scores[64 * w + lowest(word)] += weight
                    word &= word - 1
        for i in range(64 * words):
            best = i if scores[i] > scores[best] else best
        return best
