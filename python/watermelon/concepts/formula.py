"""A disjunction of conjunctions, which prints as rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.results import Result, html_table
from watermelon._base.text import printable
from watermelon._base.threads import in_threads
from watermelon.concepts.examples.bitsets import literals_of, shortest_first
from watermelon.concepts.examples.covering import rows_accepted
from watermelon.concepts.space import ANY, Hypothesis, HypothesisSpace, demands, restated, spelled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EMPTY = -2  # in a matrix of codes, every code of the empty hypothesis
_RULES_DRAWN = 40
_ROWS_FOR_THREADS = 10_000


@dataclass(frozen=True, repr=False)
class Formula(Result, Sequence[Hypothesis]):
    """Several conjunctions joined by "or". It calls an instance positive if any of them does.

    It is a sequence of `Hypothesis`, and prints as rules. Make one by joining hypotheses with `|`.

    Attributes
    ----------
    space : HypothesisSpace
        The space of its conjunctions.
    terms : tuple of Hypothesis
        The conjunctions.
    optimal : bool
        Whether the search that gave the formula proved it best.

    Examples
    --------
    >>> import watermelon as wm
    >>> space = wm.HypothesisSpace({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]})
    >>> space.hypothesis({"root": "curled"}) | space.hypothesis(("stiff", "dull"))
    if root=curled
    or root=stiff and sound=dull
    """

    space: HypothesisSpace
    terms: tuple[Hypothesis, ...]
    optimal: bool = field(default=False, compare=False)

    @property
    def mask(self) -> int:
        """The instances that it covers, as the bits of an integer."""
        return reduce(or_, (term.mask for term in self.terms), 0)

    @property
    def n_conditions(self) -> int:
        """How many conditions the conjunctions have in all."""
        return sum(len(term.literals) for term in self.terms)

    def covers(self, X: Any) -> Array:
        """Say which rows of a table the formula calls positive.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            New examples. Columns are matched by name, or by position where there are no names.

        Returns
        -------
        numpy.ndarray
            A bool for each row.

        Examples
        --------
        >>> import watermelon as wm
        >>> formula = wm.shortest_dnf({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]}, 7)
        >>> formula.covers([("stiff", "dull"), ("stiff", "crisp")])
        array([ True, False])
        """
        return np.asarray(rows_accepted(X, self.space, self.terms).any(axis=0))

    def to_frame(self) -> Frame:
        """Give the rules as a table.

        Returns
        -------
        DataFrame
            A row for each conjunction and a column for each attribute. `*` means any value.

        Examples
        --------
        >>> import watermelon as wm
        >>> formula = wm.shortest_dnf({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]}, 7)
        >>> formula.to_frame()["root"].to_list()
        ['curled', '*']
        """
        return self._frame(range(len(self.space.names)))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the first 40 rules as a grid, with a column for each attribute that they use.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the figure.

        Examples
        --------
        >>> import watermelon as wm
        >>> formula = wm.shortest_dnf({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]}, 7)
        >>> formula.plot().get_title()
        'Positive if any rule holds'
        """
        from rich.cells import cell_len

        terms = self.terms[:_RULES_DRAWN]
        used = _attributes_in(*terms)
        cells = [
            (used.index(attribute), row, figure_text(_cell(term, attribute)))
            for row, term in enumerate(terms)
            for attribute in _attributes_in(term)
        ]
        width = 0.08 * max((cell_len(text) for *_, text in cells), default=0) + 0.45
        with drawing(ax, (max(4, 1.5 + width * len(used)), 2 + 0.35 * len(terms))) as ax:
            for column, row, text in cells:
                box = {"boxstyle": "round", "fc": "#cfe3f5", "ec": "0.4"}
                ax.text(column, row, text, ha="center", va="center", fontsize=9, bbox=box)
            names = [figure_text(self.space.names[attribute]) for attribute in used]
            ax.set_xticks(range(len(used)), names, rotation=35, ha="right", rotation_mode="anchor")
            ax.set_yticks(range(len(terms)), [f"rule {row + 1}" for row in range(len(terms))])
            ax.set(xlim=(-0.6, len(used) - 0.4), ylim=(len(terms) - 0.4, -0.6))
            part = f" (the first {len(terms)} of {len(self)})" * (len(terms) < len(self))
            ax.set_title(self._title(used) + part)
            ax.grid(color="0.9")
            ax.axis("on" if used else "off")
        return ax

    def _frame(self, attributes: Iterable[int]) -> Frame:
        rows = np.arange(len(self))
        return _frame_of_texts(
            (str(self.space.names[j]), [_cell(term, j) or "*" for term in self.terms], rows)
            for j in attributes
        )

    def _facts(self) -> dict[str, object]:
        sizes = {"n_terms": len(self), "n_conditions": self.n_conditions}
        return {"rules": repr(self), **sizes, "optimal": self.optimal}

    def _repr_html_(self) -> str:
        used = _attributes_in(*self.terms)
        return html_table(self._frame(used or [0]), self._title(used))

    def _title(self, used: list[int]) -> str:
        return "Positive if any rule holds" if used else f"{self} positive".capitalize()

    def __or__(self, other: Hypothesis | Formula) -> Formula:
        if not isinstance(other, Hypothesis | Formula):
            return NotImplemented
        added = (restated(term, self.space) for term in getattr(other, "terms", [other]))
        terms = dict.fromkeys([*self.terms, *added])
        return Formula(self.space, tuple(term for term in terms if term.codes is not None))

    def __len__(self) -> int:
        return len(self.terms)

    @overload
    def __getitem__(self, index: int) -> Hypothesis: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Hypothesis, ...]: ...
    def __getitem__(self, index: int | slice) -> Hypothesis | tuple[Hypothesis, ...]:
        return self.terms[index]

    def __repr__(self) -> str:
        rules = [" and ".join(conditions_of(term)) for term in self.terms]
        if not rules or "" in rules:
            return "always" if rules else "never"
        return "if " + "\nor ".join(rules)


def formula_of(space: HypothesisSpace, terms: Iterable[Hypothesis], *, optimal: bool) -> Formula:
    """The non-empty terms, shortest first."""
    kept = (term for term in terms if term.codes is not None)
    return Formula(space, tuple(sorted(kept, key=shortest_first)), optimal)


def conditions_of(hypothesis: Hypothesis) -> list[str]:
    names, used = hypothesis.space.names, _attributes_in(hypothesis)
    return [printable(f"{names[j]}{text}") for j in used for text in demands(hypothesis, j)]


def hypotheses_frame(
    space: HypothesisSpace, codes: Array, **more: tuple[Sequence[str], Array]
) -> Frame:
    """Text for each column of `codes`, and then more columns, each given as texts and places."""
    columns: list[tuple[str, Sequence[str], Array]] = []
    for j, column in enumerate(np.ascontiguousarray(codes.T)):
        asked = (spelled(space, j, v) for v in space.values[j][: column.max(initial=ANY) + 1])
        columns.append((str(space.names[j]), ["∅", "*", *asked], column - EMPTY))
    return _frame_of_texts([*columns, *((name, *marks) for name, marks in more.items())])


def _attributes_in(*terms: Hypothesis) -> list[int]:
    asked = {attribute for term in terms for attribute, _ in literals_of(term)}
    return sorted(asked | {t.space.names.index(c.attribute) for t in terms for c in t.constraints})


def _cell(term: Hypothesis, attribute: int) -> str:
    return ", ".join(text.lstrip().removeprefix("=") for text in demands(term, attribute))


def _frame_of_texts(columns: Iterable[tuple[str, Sequence[str], Array]]) -> Frame:
    """Each column is a name, its texts, and each row's place among them.

    A name that is taken gets an underscore.
    """
    places: dict[str, Array] = {}
    texts: list[str] = ["*"]  # so that an empty frame has columns of text too
    for name, spellings, column in columns:
        free = name
        while free in places:
            free += "_"
        places[free] = column + len(texts)
        texts.extend(spellings)
    # The frame's library repeats its own strings far faster than it converts Python's.
    pool = data_frame({"text": texts})["text"]
    pick, wanted = getattr(pool, "array", pool).__getitem__, list(places.values())
    picked = in_threads(pick, wanted) if len(wanted[0]) > _ROWS_FOR_THREADS else map(pick, wanted)
    return data_frame(dict(zip(places, picked, strict=True)))
