"""A version space drawn as the book's figure 1.2: general above, specific below."""

from __future__ import annotations

from contextlib import suppress
from itertools import groupby, islice
from typing import TYPE_CHECKING

from watermelon._base.errors import LimitError
from watermelon._base.figures import drawing, figure_text
from watermelon.concepts.examples.bitsets import literals_of, shortest_first
from watermelon.concepts.rules.formula import conditions_of
from watermelon.concepts.space import Hypothesis
from watermelon.concepts.versions.consistent import Consistent
from watermelon.concepts.versions.wording import size_in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DRAWN = 40
_GENERAL_DRAWN = 8
_MOST_LINES = 8
_COLOURS = {"most general": "#cfe3f5", "most specific": "#fbdcb8", "both": "#d6ecd0"}


def draw_lattice(members: Consistent, ax: Axes | None) -> Axes:
    from matplotlib.patches import Patch
    from rich.cells import cell_len

    nodes, general, title = _chosen(members)
    layers = in_layers(nodes)
    if title.endswith("boundaries"):
        layers = [layer for layer in (nodes[:-1], nodes[-1:]) if layer]
    widest = max(map(len, layers), default=1)
    in_full = all(widest * cell_len(str(node)) <= 110 for node in nodes)
    labels = {node: _lines(node, in_full) for node in nodes}
    width = max((cell_len(line) for lines in labels.values() for line in lines), default=0)
    height = max(map(len, labels.values()), default=1)
    size = max(5.0, widest * (0.075 * width + 0.4)), 1.0 + len(layers) * (0.17 * height + 0.65)

    with drawing(ax, size) as ax:
        boxes, kinds = {}, set()
        for depth, layer in enumerate(layers):
            for place, node in enumerate(layer):
                kind = ("", *_COLOURS)[(node in general) + 2 * (node in members.specific)]
                kinds.add(kind)
                boxes[node] = ax.text(
                    (place + 0.5) / len(layer),
                    1 - (depth + 0.5) / len(layers),
                    "\n".join(map(figure_text, labels[node])),
                    ha="center",
                    va="center",
                    fontsize=9,
                    zorder=4,
                    bbox={"boxstyle": "round,pad=0.4", "fc": _COLOURS.get(kind, "w"), "ec": "0.4"},
                )
        for lower, upper in _edges(nodes):
            ax.annotate(
                "",
                xy=(0.5, 0),
                xycoords=boxes[upper],
                xytext=(0.5, 1),
                textcoords=boxes[lower],
                arrowprops={"arrowstyle": "->", "color": "0.45", "shrinkA": 4, "shrinkB": 4},
            )
        if keys := [Patch(fc=c, ec="0.4", label=k) for k, c in _COLOURS.items() if k in kinds]:
            ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
        ax.set(xlim=(0, 1), ylim=(0, 1), title=title)
        ax.set_axis_off()
    return ax


def in_layers(hypotheses: list[Hypothesis]) -> list[list[Hypothesis]]:
    """By their number of conditions, from general to specific."""
    layers = groupby(sorted(hypotheses, key=shortest_first), lambda h: shortest_first(h)[0])
    return [list(layer) for _, layer in layers]


def _chosen(members: Consistent) -> tuple[list[Hypothesis], tuple[Hypothesis, ...], str]:
    """What to draw, most general first; the general boundary; and the title."""
    if not members.specific:
        return [], (), "The version space is empty"
    general: tuple[Hypothesis, ...] = ()
    with suppress(LimitError):
        general = members.first_general(MOST_DRAWN)
    nodes = list(islice(members.members(len(members.space.names)), MOST_DRAWN + 1))
    title = f"Version space: {size_in_words(members)}"
    if len(nodes) <= MOST_DRAWN:
        return sorted(nodes, key=shortest_first), general, title
    part = "" if 0 < len(general) <= _GENERAL_DRAWN else "part of "
    return [*general[:_GENERAL_DRAWN], *members.specific], general, f"{title}\n{part}its boundaries"


def _edges(nodes: list[Hypothesis]) -> list[tuple[Hypothesis, Hypothesis]]:
    """Each node with the more general ones that no other lies between."""
    asked = {node: set(literals_of(node)) for node in nodes}
    above = {
        lower: [
            upper
            for upper in nodes
            if upper.codes is not None and (lower.codes is None or asked[upper] < asked[lower])
        ]
        for lower in nodes
    }
    return [
        (lower, upper)
        for lower, uppers in above.items()
        for upper in uppers
        if not any(upper in above[between] for between in uppers)
    ]


def _lines(hypothesis: Hypothesis, in_full: bool) -> list[str]:
    if in_full or hypothesis.codes is None:
        return [str(hypothesis)]
    lines = conditions_of(hypothesis) or ["*"]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
    return lines
