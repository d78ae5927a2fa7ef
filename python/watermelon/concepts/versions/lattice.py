"""Hypotheses drawn as in the book's figures 1.1 and 1.2: general above, specific below."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice, pairwise
from typing import TYPE_CHECKING

from watermelon._base.errors import LimitError
from watermelon._base.figures import drawing, figure_text
from watermelon.concepts.counts import in_figures
from watermelon.concepts.examples.bitsets import Literal, hypothesis_of, shortest_first
from watermelon.concepts.formula import conditions_of
from watermelon.concepts.space import Hypothesis, HypothesisSpace
from watermelon.concepts.versions.consistent import Consistent
from watermelon.concepts.versions.wording import size_in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DRAWN = 40
_GENERAL_DRAWN = 8
_LEVELS_DRAWN, _SIBLINGS_DRAWN = 4, 3  # of a whole space
_MOST_LINES = 8
_COLOURS = {"most general": "#cfe3f5", "most specific": "#fbdcb8", "both": "#d6ecd0"}


def draw_lattice(members: Consistent, ax: Axes | None) -> Axes:
    nodes, general, title = _chosen(members)
    layers = in_layers(nodes)
    if title.endswith("boundaries"):
        layers = [layer for layer in (nodes[:-1], nodes[-1:]) if layer]
    kinds = {n: ("", *_COLOURS)[(n in general) + 2 * (n in members.specific)] for n in nodes}
    return _draw(layers, kinds, title, ax)


def draw_space(space: HypothesisSpace, ax: Axes | None) -> Axes:
    """Follow the first value of each attribute down from `*`, with its first siblings beside it."""
    free = [j for j, count in enumerate(space.shape) if count > 1]
    sizes = [1] + [0] * _LEVELS_DRAWN  # of the hypotheses with each number of conditions
    for j in free:
        sizes = [size + fewer * space.shape[j] for fewer, size in pairwise([0, *sizes])]
    layers, path = [[hypothesis_of(space, [])]], list[Literal]()
    for j in free[:_LEVELS_DRAWN]:
        codes = range(min(space.shape[j], _SIBLINGS_DRAWN))
        layers.append([hypothesis_of(space, [*path, (j, code)]) for code in codes])
        path.append((j, 0))
    left_out = [size - len(layer) for size, layer in zip(sizes, layers, strict=False)]
    layers.append([Hypothesis(space, None)])
    notes = [f"and {in_figures(n)} more" if n else "" for n in left_out]
    deeper = space.size - 1 - sum(sizes)
    notes.append(f"after {in_figures(deeper)} longer" if deeper else "")
    return _draw(layers, {}, f"Hypothesis space: {in_figures(space.size)} hypotheses", ax, notes)


def _draw(
    layers: list[list[Hypothesis]],
    kinds: dict[Hypothesis, str],
    title: str,
    ax: Axes | None,
    notes: Sequence[str] = (),
) -> Axes:
    """`notes` has a few words for the right of each layer."""
    from matplotlib.patches import Patch
    from rich.cells import cell_len

    nodes = list(chain(*layers))
    widest = max(map(len, layers), default=1)
    in_full = all(widest * cell_len(str(node)) <= 110 for node in nodes)
    labels = {node: _lines(node, in_full) for node in nodes}
    width = max((cell_len(line) for lines in labels.values() for line in lines), default=0)
    height = max(map(len, labels.values()), default=1)
    across = max(5.0, widest * (0.075 * width + 0.4))
    margin = 0.075 * max(map(len, notes), default=0)
    size = across + margin, 1.0 + len(layers) * (0.17 * height + 0.65)

    with drawing(ax, size) as ax:
        boxes = {}
        for depth, note in enumerate(notes):
            ax.text(1, 1 - (depth + 0.5) / len(layers), note, va="center", fontsize=9, color="0.35")
        for depth, layer in enumerate(layers):
            for place, node in enumerate(layer):
                colour = _COLOURS.get(kinds.get(node, ""), "w")
                boxes[node] = ax.text(
                    (place + 0.5) / len(layer),
                    1 - (depth + 0.5) / len(layers),
                    "\n".join(map(figure_text, labels[node])),
                    ha="center",
                    va="center",
                    fontsize=9,
                    zorder=4,
                    bbox={"boxstyle": "round,pad=0.4", "fc": colour, "ec": "0.4"},
                )
        for lower, upper in _edges(layers):
            tail, head = boxes[lower].get_bbox_patch(), boxes[upper].get_bbox_patch()
            ax.annotate(
                "",
                xy=(0.5, 0),
                xycoords=boxes[upper],
                xytext=(0.5, 1),
                textcoords=boxes[lower],
                arrowprops={"arrowstyle": "->", "color": "0.45", "patchA": tail, "patchB": head},
                zorder=5,  # after the boxes, which know their place only once they are drawn
            )
        shown = set(kinds.values())
        if keys := [Patch(fc=c, ec="0.4", label=k) for k, c in _COLOURS.items() if k in shown]:
            ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
        ax.set(xlim=(0, 1 + margin / across), ylim=(0, 1), title=title)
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


def _edges(layers: list[list[Hypothesis]]) -> Iterator[tuple[Hypothesis, Hypothesis]]:
    """Each node with the more general ones in the layer above."""
    for uppers, lowers in pairwise(layers):
        yield from ((lower, upper) for lower in lowers for upper in uppers if upper >= lower)


def _lines(hypothesis: Hypothesis, in_full: bool) -> list[str]:
    if in_full or hypothesis.codes is None:
        return [str(hypothesis)]
    lines = conditions_of(hypothesis) or ["*"]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
    return lines
