"""How many concepts the unions of k conjunctions can express, and which (exercise 1.2)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from watermelon._base.arrays import Array
from watermelon._base.figures import drawing
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import switch, whole_number
from watermelon._base.results import Result
from watermelon._base.text import text_table
from watermelon.concepts.counts import count_column, in_full
from watermelon.concepts.space import HypothesisSpace, SpaceLike, as_space
from watermelon.concepts.unions import counting, listing
from watermelon.concepts.unions.shapes import Shape

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADINGS = {
    "k": "k",
    "combinations": "combinations",
    "at_most": "at most k",
    "exactly": "exactly k",
}


@dataclass(frozen=True, repr=False)
class Census(Result):
    """How many concepts k conjunctions can express, for each k from 0. It prints as a table.

    Attributes
    ----------
    space : HypothesisSpace
        The space that was counted.
    at_most : tuple of int
        `at_most[k]` is how many concepts need at most k conjunctions. It ends where that is
        every concept, or at `max_terms` if that comes first.
    max_terms : int or None
        The largest k that was asked for.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.dnf_census([2, 2])
    k  combinations  at most k
    0             1          1
    1             9         10
    2            36         16
    """

    space: HypothesisSpace
    at_most: tuple[int, ...]
    max_terms: int | None = None

    @cached_property
    def exactly(self) -> tuple[int, ...]:
        """For each k, how many concepts are a union of exactly k different conjunctions."""
        shape = Shape.of(self.space)
        too_small = counting.too_small_counts(shape, _last_k(shape, self.max_terms))
        last = len(self.at_most) - 1
        return tuple(self.at_most[min(k, last)] - small for k, small in enumerate(too_small))

    def to_frame(self, *, exactly: bool = False) -> Frame:
        """Give the counts as a table.

        Parameters
        ----------
        exactly : bool
            Add the column `exactly`, and go on until k is the number of all conjunctions.

        Returns
        -------
        DataFrame
            The columns `k`, `combinations` and `at_most`. A column with a count of 2^63 or more
            holds floats.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.dnf_census([2, 2]).to_frame()["at_most"].to_list()
        [1, 10, 16]
        """
        return data_frame({name: count_column(c) for name, c in columns(self, exactly).items()})

    def plot(self, ax: Axes | None = None, *, exactly: bool = False) -> Axes:
        """Draw the table's counts against k, on a logarithmic scale.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        exactly : bool
            Add the unions of exactly k conjunctions.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the figure.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.dnf_census([2, 3, 3]).plot().get_xlabel()
        'conjunctions, k'
        """
        from matplotlib.ticker import MaxNLocator

        named = columns(self, switch("exactly", exactly))
        ks, top = named.pop("k"), math.log10(self.at_most[-1])
        with drawing(ax) as ax:
            for name, counts in named.items():
                # Counts may be too large for floats, so the axis holds their logarithms.
                ax.plot(
                    ks,
                    list(map(math.log10, counts)),
                    "--" if name == "combinations" else "-o" if len(ks) <= 50 else "-",
                    color="grey" if name == "combinations" else None,
                    markersize=3,
                    label=_HEADINGS[name],
                )
            if self.at_most[-1].bit_length() > (n := self.space.n_instances):
                ax.axhline(top, color="black", linestyle=":", label=f"all $2^{{{n}}}$ concepts")
            ax.set(
                xlabel="conjunctions, k", ylabel="count", ylim=(-0.05 * top - 0.1, 1.2 * top + 1)
            )
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
            ax.yaxis.set_major_locator(MaxNLocator(integer=True))
            ax.yaxis.set_major_formatter("$10^{{{x:.0f}}}$")
            ax.legend(frameon=False)
        return ax

    def _facts(self) -> dict[str, object]:
        return {"at_most": dict(enumerate(self.at_most))}

    def __repr__(self) -> str:
        return table(self, exactly=False)


def columns(census: Census, exactly: bool) -> dict[str, list[int]]:
    ks = range(len(census.exactly if exactly else census.at_most))
    n = census.space.size - 1
    return {
        "k": list(ks),
        "combinations": list(accumulate(ks[1:], lambda c, k: c * (n + 1 - k) // k, initial=1)),
        "at_most": [*census.at_most, *[census.at_most[-1]] * (len(ks) - len(census.at_most))],
    } | ({"exactly": list(census.exactly)} if exactly else {})


def table(census: Census, exactly: bool) -> str:
    named = columns(census, exactly)
    rows = zip(*(map(in_full, column) for column in named.values()), strict=True)
    return text_table([_HEADINGS[name] for name in named], rows, left=0)


def dnf_census(space: SpaceLike, *, max_terms: int | None = None) -> Census:
    """Count the concepts that at most k conjunctions can express, for each k (exercise 1.2).

    DNF, the disjunctive normal form, means conjunctions joined by "or". Formulas that cover the
    same instances are one concept, and count once.

    Parameters
    ----------
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    max_terms : int, optional
        Stop at this k. By default the count goes on until it reaches every concept.

    Returns
    -------
    Census
        The counts for each k from 0.

    Raises
    ------
    LimitError
        If the count would take over an hour, or too much memory. The message names the largest k
        that works.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.dnf_census([2, 3, 3]).at_most
    (1, 49, 898, 8386, 41743, 115822, 201304, 248854, 260788, 262144)
    """
    space = as_space(space)
    if max_terms is not None:
        max_terms = whole_number("max_terms", max_terms)
    shape = Shape.of(space)
    return Census(
        space, tuple(counting.at_most_counts(shape, _last_k(shape, max_terms))), max_terms
    )


def count_dnf(space: SpaceLike, k: int, *, exactly: bool = False) -> int:
    """Count the concepts that at most `k` conjunctions can express (exercise 1.2).

    Formulas that cover the same instances count once. The empty concept counts too.

    Parameters
    ----------
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    k : int
        The number of conjunctions.
    exactly : bool
        Take the unions of exactly `k` different conjunctions other than ∅. Some of the `k` may
        add nothing to the others.

    Returns
    -------
    int
        The exact number of concepts.

    Raises
    ------
    LimitError
        If the count would take over an hour, or too much memory. The message names the largest k
        that works.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.count_dnf([2, 3, 3], 2), wm.count_dnf([2, 3, 3], 2, exactly=True)
    (898, 879)
    """
    shape = Shape.of(as_space(space))
    return counting.count(shape, whole_number("k", k), switch("exactly", exactly))


def enumerate_dnf(space: SpaceLike, k: int, *, exactly: bool = False) -> Array:
    """List the concepts that at most `k` conjunctions can express.

    Parameters
    ----------
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    k : int
        The number of conjunctions.
    exactly : bool
        Take the unions of exactly `k` different conjunctions other than ∅. Some of the `k` may
        add nothing to the others.

    Returns
    -------
    numpy.ndarray
        The masks of the concepts, in increasing order: uint32 for up to 32 instances, uint64 for
        up to 64, and Python ints for more.

    Raises
    ------
    LimitError
        If the list would not fit in memory. The message names the largest k that works.

    Examples
    --------
    >>> import watermelon as wm
    >>> [f"{mask:03b}" for mask in wm.enumerate_dnf([3], 1)]
    ['000', '001', '010', '100', '111']
    """
    return listing.concepts(as_space(space), whole_number("k", k), switch("exactly", exactly))


def _last_k(shape: Shape, max_terms: int | None) -> int:
    return shape.n_conjunctions if max_terms is None else min(max_terms, shape.n_conjunctions)
