"""Search the conjunctions of literals, each literal being the set of rows in which it holds.

Both searches take the same rows. `holds` has one set per literal, and `attributes` says whose
value each asks for. `rows` is the set to cover. Positive rows fill the first `split` words and
negative rows the others, and every row of word w counts `weights[w]` times.

`spend` is told of the steps taken every few million steps, and may raise to stop the search;
what was found until then stays in `found`.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from wmcore.arrays cimport readable, writable
from wmcore.concepts.wordsets cimport has, lowest, meets, ones, within

cnp.import_array()

cdef enum:
    REPORT = 1 << 21
    DEEPEST = 4096  # literals in a conjunction; more could overflow the stack


@cython.auto_pickle(False)
@cython.internal
cdef class Search:
    cdef const uint64_t* holds
    cdef const int64_t* attributes
    cdef const int64_t* weights
    cdef Py_ssize_t n_literals, words, split, deepest
    cdef int64_t steps
    cdef int64_t[DEEPEST] chosen
    cdef object found, spend
    cdef list levels

    cdef uint64_t* begin(self, evidence, Py_ssize_t max_literals, found, spend) except NULL:
        """Read the rows, and fill level 0: the rows covered, then the literals to try."""
        holds, attributes, rows, self.split, weights = evidence
        self.n_literals, self.words = holds.shape
        if not 0 <= self.split <= self.words or max_literals < 0:
            raise ValueError("expected a split within the words, and max_literals of 0 or more")
        self.holds = <const uint64_t*>readable(holds, cnp.NPY_UINT64, 0)
        self.attributes = <const int64_t*>readable(attributes, cnp.NPY_INT64, self.n_literals)
        self.weights = <const int64_t*>readable(weights, cnp.NPY_INT64, self.words)
        self.deepest, self.found, self.spend, self.levels = max_literals, found, spend, []
        cdef uint64_t* top = self.level(0)
        memcpy(top, readable(rows, cnp.NPY_UINT64, self.words), 8 * self.words)
        cdef Py_ssize_t i
        for i in range(self.n_literals):
            top[self.words + i] = i
        return top

    cdef Py_ssize_t extra_room(self, Py_ssize_t depth) noexcept:
        return 0

    cdef uint64_t* level(self, Py_ssize_t depth) except NULL:
        if depth == len(self.levels):
            size = self.words + self.n_literals + self.extra_room(depth)
            self.levels.append(np.empty(size, np.uint64))
        return <uint64_t*>writable(self.levels[depth], cnp.NPY_UINT64, 0)

    @cython.final
    cdef inline const uint64_t* literal(self, Py_ssize_t i) noexcept:
        return self.holds + i * self.words

    @cython.final
    cdef int64_t weigh(
        self, const uint64_t* a, const uint64_t* b, Py_ssize_t start, Py_ssize_t stop
    ) noexcept:
        cdef int64_t total = 0
        cdef Py_ssize_t w
        for w in range(start, stop):
            total += self.weights[w] * ones(a[w] & b[w])
        return total

    @cython.final
    cdef uint64_t* narrowed(self, Py_ssize_t depth, const uint64_t* rows, Py_ssize_t i) except NULL:
        """Choose literal i, and start the next level with the rows that are left."""
        if depth + 1 == DEEPEST:
            raise ValueError(f"a conjunction needs {DEEPEST} literals, which is the limit")
        cdef uint64_t* below = self.level(depth + 1)
        cdef const uint64_t* holds = self.literal(i)
        cdef Py_ssize_t w
        for w in range(self.words):
            below[w] = rows[w] & holds[w]
        self.chosen[depth] = i
        return below

    @cython.final
    cdef tuple conjunction(self, Py_ssize_t depth):
        return tuple(sorted([self.chosen[i] for i in range(depth)]))

    @cython.final
    cdef int charge(self, int64_t steps) except -1:
        self.steps += steps
        if self.steps >= REPORT:
            steps, self.steps = self.steps, 0
            self.spend(steps)
        return 0


@cython.auto_pickle(False)
@cython.internal
@cython.final
cdef class Irredundant(Search):
    """A level also holds, for each chosen literal, the negatives that it alone shuts out."""

    cdef int64_t least_positive, most_negative

    cdef Py_ssize_t extra_room(self, Py_ssize_t depth) noexcept:
        return depth * (self.words - self.split)

    cdef int visit(self, Py_ssize_t depth, uint64_t* rows, Py_ssize_t n) except -1:
        cdef Py_ssize_t i, j, w, left, split = self.split, wide = self.words - split
        cdef uint64_t* options = rows + self.words
        cdef uint64_t* alone = options + self.n_literals
        cdef uint64_t* below
        cdef uint64_t* alone_below
        cdef const uint64_t* holds
        self.charge(100 + (n + depth) * (8 + self.words * (2 + depth) // 4))
        n = self.sift(depth, rows, n)
        if depth + 1 == self.deepest:
            return 0
        for i in range(n if self.most_negative else self.lead_with_needed(rows, n)):
            below, holds = self.narrowed(depth, rows, options[i]), self.literal(options[i]) + split
            alone_below = below + self.words + self.n_literals
            for j in range(depth):
                for w in range(wide):
                    alone_below[j * wide + w] = alone[j * wide + w] & holds[w]
            for w in range(wide):
                alone_below[depth * wide + w] = rows[split + w] & ~holds[w]
            left = 0
            for j in range(i + 1, n):
                below[self.words + left] = options[j]
                left += self.attributes[options[j]] != self.attributes[options[i]]
            self.visit(depth + 1, below, left)
        return 0

    cdef Py_ssize_t sift(self, Py_ssize_t depth, uint64_t* rows, Py_ssize_t n) except -1:
        """Report what one more literal completes; keep the options that can lead further."""
        cdef Py_ssize_t i, left = 0, split = self.split, wide = self.words - split
        cdef uint64_t* options = rows + self.words
        cdef const uint64_t* holds
        cdef bint pure, last = depth + 1 == self.deepest
        for i in range(n):
            holds = self.literal(options[i])
            pure = not meets(rows + split, holds + split, wide)
            if (last and not pure and not self.most_negative) or not self.fits(depth, rows, holds):
                continue
            if pure or (
                self.most_negative
                and self.weigh(rows, holds, split, self.words) <= self.most_negative
            ):
                self.chosen[depth] = options[i]
                self.found.append(self.conjunction(depth + 1))
                self.charge(500)
            options[left] = options[i]
            left += not pure
        return left

    cdef bint fits(self, Py_ssize_t depth, const uint64_t* rows, const uint64_t* holds) noexcept:
        """Whether a literal leaves enough positives, is needed, and leaves the others needed."""
        cdef Py_ssize_t j, split = self.split, wide = self.words - split
        cdef const uint64_t* alone = rows + self.words + self.n_literals
        if self.least_positive and not meets(rows, holds, split):
            return False
        if within(rows + split, holds + split, wide):
            return False
        for j in range(depth):
            if not meets(alone + j * wide, holds + split, wide):
                return False
        return self.least_positive < 2 or self.weigh(rows, holds, 0, split) >= self.least_positive

    cdef Py_ssize_t lead_with_needed(self, uint64_t* rows, Py_ssize_t n) noexcept:
        """Some literal must shut out each negative: put first those that do for a hard one."""
        cdef Py_ssize_t i, w, row, count, hardest = 0, fewest = n + 1, tried = 0
        cdef uint64_t* options = rows + self.words
        cdef uint64_t word
        for w in range(self.split, self.words):
            word = rows[w]
            while word and tried < 16:
                row, count = 64 * w + lowest(word), 0
                for i in range(n):
                    count += not has(self.literal(options[i]), row)
                if count < fewest:
                    hardest, fewest = row, count
                word, tried = word & (word - 1), tried + 1
        count = 0
        for i in range(n):
            if not has(self.literal(options[i]), hardest):
                options[count], options[i] = options[i], options[count]
                count += 1
        return count


def irredundant_conjunctions(
    evidence,
    Py_ssize_t max_literals,
    int64_t least_positive,
    int64_t most_negative,
    list found not None,
    spend,
):
    """Add to `found` each conjunction in which every literal alone shuts out some negative.

    It must cover at least `least_positive` positives and at most `most_negative` negatives.
    `evidence` is (holds, attributes, rows, split, weights).
    """
    cdef Irredundant search = Irredundant()
    cdef uint64_t* rows = search.begin(evidence, max_literals, found, spend)
    search.least_positive, search.most_negative = least_positive, most_negative
    cdef int64_t negatives = search.weigh(rows, rows, search.split, search.words)
    if search.weigh(rows, rows, 0, search.split) >= least_positive:
        if negatives <= most_negative:
            found.append(())
        if negatives and max_literals:
            search.visit(0, rows, search.n_literals)


@cython.auto_pickle(False)
@cython.internal
@cython.final
cdef class Best(Search):
    """A level also holds, for each option, the positives and negatives that it would leave."""

    cdef bint by_precision, unlimited
    cdef int64_t positives, negatives  # those of the best so far

    cdef Py_ssize_t extra_room(self, Py_ssize_t depth) noexcept:
        return 2 * self.n_literals

    cdef int64_t lead(self, int64_t positives, int64_t negatives) noexcept:
        """Above zero for counts that are better than the best so far, and zero for a tie."""
        if not self.by_precision:
            return (positives - negatives) - (self.positives - self.negatives)
        return (
            positives * self.negatives - self.positives * negatives or positives - self.positives
        ) if self.positives else positives

    cdef int offer(self, Py_ssize_t depth, uint64_t* rows, int64_t pos, int64_t neg) except -1:
        if self.lead(pos, neg) > 0:
            self.positives, self.negatives = pos, neg
            self.found.clear()
        if pos and self.lead(pos, neg) == 0:
            self.found.setdefault((<char*>rows)[:8 * self.words], self.conjunction(depth))
            self.charge(500 + 8 * self.words)
        return 0

    cdef int visit(
        self, Py_ssize_t depth, uint64_t* rows, Py_ssize_t n, int64_t pos, int64_t neg
    ) except -1:
        cdef Py_ssize_t i, j, left, split = self.split
        cdef uint64_t* options = rows + self.words
        cdef int64_t* kept = <int64_t*>options + self.n_literals
        cdef int64_t* let_in = kept + self.n_literals
        cdef uint64_t* below
        self.offer(depth, rows, pos, neg)
        if depth == self.deepest or neg == 0:
            return 0
        left = 0
        for i in range(n):
            self.charge(10 + self.words)
            options[left] = options[i]
            kept[left] = self.weigh(rows, self.literal(options[i]), 0, split)
            if kept[left] and self.lead(kept[left], 0) >= 0:
                let_in[left] = self.weigh(rows, self.literal(options[i]), split, self.words)
                left += let_in[left] < neg
        n = left
        for i in range(n):
            self.charge(n - i)
            self.bring_forward(options + i, n - i, pos)
            if self.lead(kept[i], 0) < 0:
                continue
            if depth + 1 == self.deepest and self.lead(kept[i], let_in[i]) < 0:
                continue
            below, left = self.narrowed(depth, rows, options[i]), 0
            if self.unlimited and self.seen_before(depth, below):
                continue
            for j in range(i + 1, n):
                below[self.words + left] = options[j]
                left += (
                    self.attributes[options[j]] != self.attributes[options[i]]
                    and self.lead(kept[j], 0) >= 0
                )
            self.visit(depth + 1, below, left, kept[i], let_in[i])
            if self.unlimited and kept[i] == pos:  # it costs nothing, so nothing gains by its lack
                break
        return 0

    cdef void bring_forward(self, uint64_t* options, Py_ssize_t n, int64_t pos) noexcept:
        """Put first an option that loses no positive, or else the one with fewest errors."""
        cdef int64_t* kept = <int64_t*>options + self.n_literals
        cdef int64_t* let_in = kept + self.n_literals
        cdef Py_ssize_t i, best = 0
        for i in range(n):
            if kept[i] == pos:
                best = i
                break
            if kept[i] - let_in[i] > kept[best] - let_in[best]:
                best = i
        options[0], options[best] = options[best], options[0]
        kept[0], kept[best] = kept[best], kept[0]
        let_in[0], let_in[best] = let_in[best], let_in[0]

    cdef bint seen_before(self, Py_ssize_t depth, const uint64_t* rows) except -1:
        """Whether a literal whose branch is finished holds in all these positives."""
        cdef Py_ssize_t above
        cdef const uint64_t* option
        for above in range(depth + 1):
            option = self.level(above) + self.words
            while <int64_t>option[0] != self.chosen[above]:
                if within(rows, self.literal(option[0]), self.split):
                    return True
                option += 1
        return False


def best_conjunctions(
    evidence, Py_ssize_t max_literals, bint by_precision, dict found not None, spend
):
    """Leave in `found` a best conjunction for each set of rows that one covers, keyed by its bytes.

    Best is the most positives less negatives, if that is not below zero; or, `by_precision`,
    the highest share of positives and then the most of them. Each covers some positive.
    """
    cdef Best search = Best()
    cdef uint64_t* rows = search.begin(evidence, max_literals, found, spend)
    search.by_precision = by_precision
    search.unlimited = max_literals >= len(set(evidence[1].tolist()))
    search.visit(
        0,
        rows,
        search.n_literals,
        search.weigh(rows, rows, 0, search.split),
        search.weigh(rows, rows, search.split, search.words),
    )
