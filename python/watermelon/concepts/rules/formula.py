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
from watermelon.concepts.examples.bitsets import literals_of
from watermelon.concepts.space import Hypothesis, HypothesisSpace, spelled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EMPTY = -2  # in a matrix of codes, every code of the empty hypothesis
_RULES_DRAWN = 40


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
        used = sorted({attribute for term in terms for attribute, _ in literals_of(term)})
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
    kept = [term for term in terms if term.codes is not None]
    return Formula(space, tuple(sorted(kept, key=lambda h: (len(literals_of(h)), literals_of(h)))))


def conditions_of(hypothesis: Hypothesis) -> list[str]:
    space, literals = hypothesis.space, literals_of(hypothesis)
    return [printable(f"{space.names[j]}={spelled(space, j, code)}") for j, code in literals]


def hypotheses_frame(space: HypothesisSpace, codes: Array, **more: Any) -> Any:
    """Text for each column of `codes`, and then the columns in `more` under names that are free."""

    def texts(attribute: int) -> Array:
        places = codes[:, attribute] - np.intp(EMPTY)
        used = np.flatnonzero(times := np.bincount(places))
        spellings = np.empty(len(times), object)
        spellings[used] = [
            "∅" if code == EMPTY else spelled(space, attribute, code)
            for code in (used + EMPTY).tolist()
        ]
        return np.asarray(spellings[places])

    columns: dict[str, Any] = {}
    for name, column in [*((str(n), texts(j)) for j, n in enumerate(space.names)), *more.items()]:
        while name in columns:
            name += "_"
        columns[name] = column
    return data_frame(columns)
