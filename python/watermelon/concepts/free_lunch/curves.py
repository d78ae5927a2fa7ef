"""Two curves through the same points, and a world in which each is right (figures 1.3 and 1.4)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from watermelon._base.arrays import Array, as_column, as_floats, same_index
from watermelon._base.errors import InputError
from watermelon._base.figures import drawing
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import one_of
from watermelon._base.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STEPS = 40  # of a curve, between two training points


def two_curves(x: ArrayLike | None = None, y: ArrayLike | None = None) -> TwoCurves:
    """Make a smooth curve A and a winding curve B through the same points (figure 1.3).

    Parameters
    ----------
    x, y : array-like, optional
        Two or more training points. By default, six on the parabola y = -x² + 6x + 1.

    Returns
    -------
    TwoCurves
        The two curves, which can draw themselves.

    Examples
    --------
    >>> import watermelon as wm
    >>> errors = wm.two_curves().errors
    >>> errors["A"]["A"] < errors["A"]["B"] and errors["B"]["B"] < errors["B"]["A"]
    True
    """
    if x is None and y is None:
        x = np.linspace(0.5, 5.5, 6)
        y = -(x**2) + 6 * x + 1
    same_index(x=x, y=y)
    xs, ys = as_column("x", as_floats("x", x)), as_column("y", as_floats("y", y))
    if len(xs) != len(ys):
        raise InputError(f"x has {len(xs)} values, but y has {len(ys)}")
    if not 2 <= len(np.unique(xs)) == len(xs):
        raise InputError("a curve needs two or more training points, each with an x of its own")
    return TwoCurves(np.sort(xs), ys[xs.argsort()])


@dataclass(frozen=True, eq=False)
class TwoCurves(Result):
    """Two curves that fit the same training points. Only a bias can choose between them.

    Attributes
    ----------
    x, y : numpy.ndarray
        The training points, from left to right.

    Examples
    --------
    >>> import watermelon as wm
    >>> curves = wm.two_curves([0, 1, 2], [0, 1, 0])
    >>> curves.a([1]).round(2), curves.b([1]).round(2)
    (array([1.]), array([1.]))
    """

    x: Array
    y: Array
    _keyed_by = ("world",)

    def a(self, x: ArrayLike) -> Array:
        """Evaluate the smooth curve A, a cubic spline.

        Parameters
        ----------
        x : array-like
            Where to evaluate it.

        Returns
        -------
        numpy.ndarray
            The curve's height at each `x`.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.two_curves([0, 1, 2], [0, 1, 0]).a([0.5]).round(2)
        array([0.75])
        """
        from scipy.interpolate import CubicSpline

        return np.asarray(CubicSpline(self.x, self.y)(np.asarray(x, float)))

    def b(self, x: ArrayLike) -> Array:
        """Evaluate the winding curve B: A plus a wave that is zero at each training point.

        Parameters
        ----------
        x : array-like
            Where to evaluate it.

        Returns
        -------
        numpy.ndarray
            The curve's height at each `x`.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.two_curves([0, 1, 2], [0, 1, 0]).b([0.5]).round(2)
        array([1.15])
        """
        phase = np.interp(np.asarray(x, float), self.x, np.arange(len(self.x)))
        return np.asarray(self.a(x) + 0.4 * (np.ptp(self.y) or 1) * np.sin(np.pi * phase))

    @property
    def errors(self) -> dict[str, dict[str, float]]:
        """The mean squared errors midway between the training points, by world and then curve."""
        tests = self._at(self._midpoints)
        return {
            world: {curve: float(np.mean((said - truth) ** 2)) for curve, said in tests.items()}
            for world, truth in tests.items()
        }

    def to_frame(self) -> Frame:
        """Give `errors` as a table.

        Returns
        -------
        DataFrame
            A row for each `world`, and a column for each curve.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.two_curves().to_frame()["curve A"].round(2).to_list()
        [0.0, 5.76]
        """
        errors = {f"curve {c}": [own[c] for own in self.errors.values()] for c in "AB"}
        return data_frame({"world": ["A", "B"], **errors})

    def plot(self, ax: Axes | None = None, *, world: Literal["A", "B"] | None = None) -> Axes:
        """Draw the book's figure 1.3, or one half of figure 1.4.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        world : {"A", "B"}, optional
            Add test points that lie on this curve.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the figure.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.two_curves().plot(world="B").get_title()
        'A world in which B is better'
        """
        steps = np.linspace(self.x[:-1], self.x[1:], _STEPS).T.ravel()
        one_of("world", world, [None, "A", "B"])
        with drawing(ax) as ax:
            for (name, curve), style in zip(self._at(steps).items(), ("-", "--"), strict=True):
                ax.plot(steps, curve, style, label=f"curve {name}")
            ax.plot(self.x, self.y, "ko", label="training")
            title = "Both curves fit the training points"
            if world:
                truth = self._at(self._midpoints)[world]
                ax.plot(self._midpoints, truth, "ko", mfc="w", label="test")
                title = f"A world in which {world} is better"
            ax.set(xlabel="x", ylabel="y", title=title)
            ax.legend(frameon=False)
        return ax

    def _caption(self) -> str:
        return "The mean squared error of each curve, in the world where A or B is the truth."

    @property
    def _midpoints(self) -> Array:
        return np.asarray((self.x[:-1] + self.x[1:]) / 2)

    def _at(self, x: Array) -> dict[str, Array]:
        return {"A": self.a(x), "B": self.b(x)}
