"""The cheapest sets that cover every item."""

from __future__ import annotations

import numpy as np

from watermelon._base.arrays import Array
from watermelon.concepts.examples.bitsets import minimal_rows, packed, sizes, unpacked
from watermelon.concepts.rules.clock import Clock
from watermelon.concepts.rules.programs import MOST_ENTRIES, Constraint, incidence, solve_in_turn
from wmcore.rules import small_cover
from wmcore.versions import transposed

_BRANCHING_STEPS = 4_000_000  # about as long as the solver takes to start


def cheapest_cover(
    options: Array, prices: Array, clock: Clock, most: int | None = None, *, fewest: bool = False
) -> tuple[Array | None, bool]:
    """Choose at most `most` sets. `options` has, for each item, the sets that hold it.

    With `fewest`, the number of sets counts before their `prices`.
    Gives the sets chosen, or None if no cover was found; and whether that answer is proved.
    """
    if not options.any(axis=1).all():
        return None, True
    costs = prices + fewest * prices.sum()
    forced, open_sets, options = _reduced(options, costs)
    room = len(costs) if most is None else most - len(forced)
    if room < 0 or len(options) == 0:
        return forced if room >= 0 else None, True
    costs = costs[open_sets]
    chosen: Array | None = _greedy(options, costs)
    if chosen is not None and len(chosen) > room:
        chosen = None
    to_beat = costs.sum() + 1 if chosen is None else costs[chosen].sum()
    padded = np.zeros(64 * options.shape[1], np.int64)
    padded[: len(costs)] = costs
    better, proved = small_cover(options, padded, room, int(to_beat), _BRANCHING_STEPS)
    chosen = chosen if better is None else np.array(better)
    if not proved and sizes(options).sum() <= MOST_ENTRIES:
        # The solver works in floats, so it takes two small objectives rather than one large.
        objectives = np.array([np.ones_like(costs)] * fewest + [prices[open_sets]])
        constraints: list[Constraint] = [(incidence(options, len(costs)), 1, np.inf)]
        constraints += [(np.ones(len(costs)), 0, room)] * (room < len(costs))
        known = None if chosen is None else objectives[:, chosen].sum(axis=1)
        flags, proved = solve_in_turn(objectives, constraints, known, clock)
        chosen = chosen if flags is None else np.flatnonzero(flags)
    return None if chosen is None else np.concatenate([forced, open_sets[chosen]]), proved


def _reduced(options: Array, costs: Array) -> tuple[Array, Array, Array]:
    """The sets that must be chosen, those still open, and the options of the items still open."""
    forced, open_sets = [], np.arange(len(costs))
    while True:
        before = len(options), len(open_sets)
        needed = np.bitwise_or.reduce(options[sizes(options) == 1])
        forced.append(open_sets[unpacked(needed, len(open_sets))])
        options = options[~(options & needed).any(axis=1)]
        if len(options) == 0:
            break
        options = options[minimal_rows(options)]  # an item is covered with one of fewer options
        sets = transposed(options, len(open_sets))
        useful = np.flatnonzero(sets.any(axis=1))
        useful = useful[np.argsort(costs[open_sets[useful]], kind="stable")]
        useful = useful[minimal_rows(~sets[useful], costs[open_sets[useful]])]
        options, open_sets = transposed(sets[useful], len(options)), open_sets[useful]
        if before == (len(options), len(open_sets)):
            break
    return np.concatenate(forced), open_sets, options


def _greedy(options: Array, costs: Array) -> Array:
    sets, left = transposed(options, len(costs)), packed(np.ones(len(options), bool))
    gains, chosen = sizes(sets), []
    while left.any():
        chosen.append(best := int((gains / costs).argmax()))
        words = np.flatnonzero(newly := sets[best] & left)
        gains -= sizes(sets[:, words] & newly[words])
        left ^= newly
    holders = unpacked(sets[chosen], len(options))
    times = holders.sum(axis=0)
    for i in reversed(range(len(chosen))):
        if times[holders[i]].min() > 1:
            times -= holders[i]
            del chosen[i]
    return np.array(chosen)
