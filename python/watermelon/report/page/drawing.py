"""Pictures and bars for the page. Their text stays text, so it needs no font on this machine."""

import base64
import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from watermelon._base.errors import silenced
from watermelon._base.text import printable
from watermelon.report.analysis.findings import Findings
from watermelon.report.text.wording import Notation

# Told apart by colour-blind readers, and by their dashes on a grey print.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#7a5195"
_DASHES = (), (4, 1.5), (1, 1.2), (4, 1.2, 1, 1.2)
GUIDE: dict[str, Any] = {"color": "0.45", "linewidth": 0.9, "linestyle": ":"}
_STYLING = threading.Lock()  # Matplotlib's settings are the whole process's
_STYLE = {
    "font.size": 10,
    "lines.linewidth": 1.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a9490",
    "axes.formatter.limits": (-3, 4),  # longer numbers would run into each other
    "path.simplify_threshold": 0.4,  # of a point: a smaller file that looks the same
    "svg.fonttype": "none",
    "svg.hashsalt": "watermelon",
    "text.parse_math": False,
}


class Pen(NamedTuple):
    name: str
    colour: str
    dashes: tuple[float, ...]

    def on(self, ax: Axes) -> Axes:
        """The axes, whose next line is drawn with this pen."""
        ax.set_prop_cycle(color=[self.colour], dashes=[self.dashes])
        return ax


class Picture(NamedTuple):
    title: str
    remark: str
    address: str


class Bar(NamedTuple):
    name: str
    colour: str
    values: tuple[float, float, float]  # the estimate and its bounds
    is_total: bool = False


def pens(findings: Findings) -> dict[str, Pen]:
    """For the baseline and the best models, as many as one figure can tell apart."""
    baseline = findings.request.baseline
    drawn = sorted(findings.standing, key=lambda model: model != baseline)[: len(_COLOURS)]
    styles = zip(sorted(drawn, key=findings.standing.index), _COLOURS, cycle(_DASHES), strict=False)
    return {model: Pen(printable(model), colour, dashes) for model, colour, dashes in styles}


@contextmanager
def styled() -> Iterator[None]:
    """Without warnings, such as of missing glyphs: the browser has the fonts."""
    with _STYLING, matplotlib.style.context(["default", _STYLE]), silenced():
        yield


def new_axes(width: float = 3.6, height: float = 3.4) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").subplots()


def picture(ax: Axes, title: str, remark: str) -> Picture:
    """The page has one legend for all its pictures."""
    if legend := ax.get_legend():
        legend.remove()
    content, figure = io.BytesIO(), ax.figure
    assert isinstance(figure, Figure)
    figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    address = "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
    return Picture(title, remark, address)


def bars(title: str, rows: list[Bar], guide: float | None = None, footnote: str = "") -> Any:
    """Estimates with their intervals on one scale, in percent of its width, for the style sheet."""
    every = [x for bar in rows for x in bar.values] + ([] if guide is None else [guide])
    finite = list(filter(math.isfinite, every)) or [0.0]
    start, stop, write = min(finite), max(finite), Notation.of(bar.values for bar in rows)

    def percent(x: float) -> float:
        return round(100 * (min(max(x, start), stop) - start) / (stop - start or 1), 2)

    placed = [
        (
            bar,
            write.cell(*bar.values),
            [percent(bar.values[0] if math.isnan(x) else x) for x in bar.values],
        )
        for bar in rows
    ]
    line = None if guide is None else percent(guide)
    return {"title": title, "rows": placed, "guide": line, "footnote": footnote}
