# What the searches of conjunctions share. A literal is the set of rows in which it holds.
#
# `holds` has one set per literal, and no two of one of the `groups` go together. `rows` is the
# set to cover. Positive rows fill the first `split` words and negative rows the others, and every
# row of word w counts `weights[w]` times.
#
# `spend` is told of the steps taken every few million steps, and may raise to stop the search;
# what was found until then stays in `rules`.

cimport cython
cimport numpy as cnp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

import numpy as np

from wmcore.arrays cimport check_range, readable, writable
from wmcore.wordsets cimport ones

cdef enum:
    REPORT = 1 << 21
    DEEPEST = 4096  # literals in a conjunction; more could overflow the stack


@cython.auto_pickle(False)
@cython.internal
cdef class Search:
    cdef const uint64_t* holds
    cdef const int64_t* groups
    cdef const int64_t* weights
    cdef Py_ssize_t n_literals, words, split, deepest
    cdef int64_t steps
    cdef int64_t[DEEPEST] chosen
    cdef object rules, spend
    cdef list levels

    cdef uint64_t* begin(self, problem, Py_ssize_t max_literals, rules, spend) except NULL:
        """Read the rows, and fill level 0: the rows covered, then the literals to try."""
        holds, groups, rows, self.split, weights = problem
        self.n_literals, self.words = holds.shape
        if not 0 <= self.split <= self.words or max_literals < 0:
            raise ValueError("expected a split within the words, and max_literals of 0 or more")
        self.holds = <const uint64_t*>readable(holds, cnp.NPY_UINT64, 0)
        self.groups = <const int64_t*>readable(groups, cnp.NPY_INT64, self.n_literals)
        self.weights = <const int64_t*>readable(weights, cnp.NPY_INT64, self.words)
        self.deepest, self.rules, self.spend, self.levels = max_literals, rules, spend, []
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


def rows_covered(holds, rows, conjunctions):
    """For each conjunction, given as positions in `holds`, those of `rows` in which all hold."""
    cdef Py_ssize_t i, w, literal, n_literals, words, n = len(conjunctions)
    n_literals, words = holds.shape
    cdef const uint64_t* sets = <const uint64_t*>readable(holds, cnp.NPY_UINT64, 0)
    covers = np.empty((n, words), np.uint64)
    covers[:] = rows
    cdef uint64_t* out = <uint64_t*>writable(covers, cnp.NPY_UINT64, 0)
    for i in range(n):
        for literal in conjunctions[i]:
            check_range(0, literal, n_literals - 1)
            for w in range(words):
                out[i * words + w] &= sets[literal * words + w]
    return covers
