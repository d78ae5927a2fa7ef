"""The union of a few rules with the fewest errors, by branch and bound."""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport qsort

import numpy as np

from wmcore.arrays cimport check_range

cdef struct Option:
    int64_t rule, gain, loss  # the positives and the negatives that it would add


cdef int by_gain(const void* a, const void* b) noexcept nogil:
    cdef const Option* first = <const Option*>a
    cdef const Option* second = <const Option*>b
    if first.gain != second.gain:
        return -1 if first.gain > second.gain else 1
    return -1 if first.rule < second.rule else 1


@cython.auto_pickle(False)
@cython.internal
@cython.final
cdef class UnionSearch(Search):
    """A level holds the rows that are still uncovered, and the options for one more rule."""

    cdef int64_t score, n_chosen, length  # of the best so far

    cdef Py_ssize_t extra_room(self, Py_ssize_t depth) noexcept:
        return 2 * self.n_literals

    cdef inline bint beats(self, int64_t score, int64_t n_chosen, int64_t length) noexcept:
        if score != self.score:
            return score > self.score
        return n_chosen < self.n_chosen or (n_chosen == self.n_chosen and length < self.length)

    cdef int visit(
        self, Py_ssize_t depth, const Option* offered, Py_ssize_t n, int64_t score, int64_t missed,
        int64_t length,
    ) except -1:
        """Add one of `offered`, which is sorted by gains that can only have shrunk since."""
        cdef Py_ssize_t i, j, w, left = 0, more = self.deepest - depth
        cdef const int64_t* lengths = self.groups
        cdef uint64_t* rows = self.level(depth)
        cdef uint64_t* below = self.level(depth + 1)
        cdef Option* options = <Option*>(below + self.words)
        cdef Option option
        cdef int64_t reach, others = 0
        for i in range(min(more - 1, n)):
            others += offered[i].gain
        for i in range(n):
            if score + offered[i].gain + others < self.score:
                break
            self.charge(10 + self.words)
            option.rule = offered[i].rule
            option.gain = self.weigh(rows, self.literal(option.rule), 0, self.split)
            reach = score + min(missed, option.gain + others)
            if option.gain == 0 or reach < self.score:
                continue
            option.loss = self.weigh(rows, self.literal(option.rule), self.split, self.words)
            if self.beats(reach - option.loss, depth + 1, length + lengths[option.rule]):
                options[left] = option
                left += 1
                self.chosen[depth] = option.rule
                self.offer(
                    score + option.gain - option.loss, depth + 1, length + lengths[option.rule]
                )
        self.charge(20)
        if more == 1:
            return 0
        qsort(options, left, sizeof(Option), by_gain)
        self.charge(50 * left)
        for i in range(left - 1):
            option, reach = options[i], 0
            for j in range(i, min(i + more, left)):
                reach += options[j].gain
            reach = score + min(missed, reach) - option.loss
            if not self.beats(reach, depth + 2, length + lengths[option.rule] + 1):
                continue
            self.chosen[depth] = option.rule
            for w in range(self.words):
                below[w] = rows[w] & ~self.literal(option.rule)[w]
            self.visit(
                depth + 1, options + i + 1, left - i - 1, score + option.gain - option.loss,
                missed - option.gain, length + lengths[option.rule],
            )
        return 0

    cdef int offer(self, int64_t score, int64_t n_chosen, int64_t length) except -1:
        if self.beats(score, n_chosen, length):
            self.score, self.n_chosen, self.length = score, n_chosen, length
            self.rules[:] = self.conjunction(n_chosen)
        return 0


def best_union(problem, Py_ssize_t max_rules, to_beat, list best not None, spend):
    """Put in `best` the rules whose union has the best merit, if that beats `to_beat`.

    `problem` has whole rules in the place of literals, and their lengths in the place of groups.
    Merit is (positives less negatives, number of rules, sum of their lengths): the first is
    better high, and the others low.
    """
    cdef UnionSearch search = UnionSearch()
    cdef uint64_t* rows = search.begin(problem, max_rules, best, spend)
    check_range(1, max_rules, DEEPEST)
    search.score, search.n_chosen, search.length = to_beat
    cdef Option* options = <Option*>(rows + search.words)
    cdef Py_ssize_t i, split = search.split
    for i in range(search.n_literals):
        options[i] = Option(i, search.weigh(rows, search.literal(i), 0, split), 0)
    qsort(options, search.n_literals, sizeof(Option), by_gain)
    reachable = np.bitwise_count(np.bitwise_or.reduce(problem[0][:, :split])) @ problem[4][:split]
    search.visit(0, options, search.n_literals, 0, reachable, 0)
