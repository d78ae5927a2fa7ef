"""A disjunction of conjunctions, which prints as rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import data_frame
from watermelon._base.text import printable
from watermelon._base.threads import in_threads
from watermelon.concepts.examples.bitsets import literals_of, shortest_first
from watermelon.concepts.space import ANY, Hypothesis, HypothesisSpace, spelled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EMPTY = -2  # in a matrix of codes, every code of the empty hypothesis
_RULES_DRAWN = 40
_ROWS_WORTH_A_THREAD = 10_000


@dataclass(frozen=True, repr=False)
class Formula(Sequence[Hypothesis]):
    """A sequence of conjunctions, which calls an instance positive if any of them does."""

    space: HypothesisSpace
    terms: tuple[Hypothesis, ...]

    @property
    def mask(self) -> int:
        """The instances covered."""
        return reduce(or_, (term.mask for term in self.terms), 0)

    @property
    def n_conditions(self) -> int:
        """How many conditions the conjunctions have in all."""
        return sum(len(literals_of(term)) for term in self.terms)

    def to_frame(self) -> Any:
        """A row per conjunction and a column per attribute, with `*` where nothing is asked."""
        codes = np.array([term.codes for term in self.terms], int)
        return hypotheses_frame(self.space, codes.reshape(-1, len(self.space.names)))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the first 40 rules as a grid, with a column for each attribute that they use."""
        from rich.cells import cell_len

        terms = self.terms[:_RULES_DRAWN]
        used = attributes_in(terms)
        cells = [
            (used.index(attribute), row, figure_text(spelled(self.space, attribute, code)))
            for row, term in enumerate(terms)
            for attribute, code in literals_of(term)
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
            ax.set_title(
                f"Positive if any rule holds{part}" if used else f"{self} positive".capitalize()
            )
            ax.grid(color="0.9")
            ax.axis("on" if used else "off")
        return ax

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


def formula_of(space: HypothesisSpace, terms: Iterable[Hypothesis]) -> Formula:
    """The non-empty terms, shortest first."""
    kept = (term for term in terms if term.codes is not None)
    return Formula(space, tuple(sorted(kept, key=shortest_first)))


def attributes_in(terms: Iterable[Hypothesis]) -> list[int]:
    return sorted({attribute for term in terms for attribute, _ in literals_of(term)})


def conditions_of(hypothesis: Hypothesis) -> list[str]:
    space, literals = hypothesis.space, literals_of(hypothesis)
    return [printable(f"{space.names[j]}={spelled(space, j, code)}") for j, code in literals]


def hypotheses_frame(
    space: HypothesisSpace, codes: Array, **more: tuple[Sequence[str], Array]
) -> Any:
    """Text for each column of `codes`, and then more columns, each given as texts and places.

    A name that is taken gets an underscore.
    """
    places: dict[str, Array] = {}
    texts: list[str] = []

    def add(name: str, spellings: Iterable[str], column: Array) -> None:
        while name in places:
            name += "_"
        places[name] = column + len(texts)
        texts.extend(spellings)

    for j, column in enumerate(np.ascontiguousarray(codes.T)):
        asked = (spelled(space, j, code) for code in range(ANY, column.max(initial=ANY) + 1))
        add(str(space.names[j]), ["∅", *asked], column - EMPTY)
    for name, marks in more.items():
        add(name, *marks)
    # The frame's library repeats its own strings far faster than it converts Python's.
    pool = data_frame({"text": texts})["text"]
    pick, wanted = getattr(pool, "array", pool).__getitem__, list(places.values())
    columns = in_threads(pick, wanted) if len(codes) > _ROWS_WORTH_A_THREAD else map(pick, wanted)
    return data_frame(dict(zip(places, columns, strict=True)))
