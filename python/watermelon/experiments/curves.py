"""Section 2.1: training against validation error, to show over- and underfitting."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.machine import require_memory
from watermelon._base.results import Result
from watermelon._base.seeds import Seed
from watermelon._base.text import printable, text_table
from watermelon.experiments.assess import frozen
from watermelon.experiments.fitting.failures import Failure
from watermelon.experiments.fitting.splits import Cv, Design, experiment_seed
from watermelon.experiments.fitting.trials import failures_of, read_trial, run_trials
from watermelon.experiments.inputs.data import Dataset
from watermelon.experiments.inputs.learners import Estimator, read_learner, read_sweep
from watermelon.experiments.inputs.scoring import only
from watermelon.experiments.splitters import size_of
from watermelon.measures.declaring import Data
from watermelon.measures.registry import Metric

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sweep(Result):
    """Some figures at each of the `values` of a `parameter`."""

    parameter: str
    values: tuple[Any, ...]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a line for each figure over the values.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        Axes
            The drawing.
        """
        values, (measure, lines) = self.values, self._lines()
        is_numeric = all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values)
        places = np.array(values, float) if is_numeric else np.arange(len(values))
        order = places.argsort()
        with drawing(ax, (5.5, 4)) as ax:
            for name, line in lines.items():
                ax.plot(places[order], line[order], "o-", markersize=4, label=name.capitalize())
            if not is_numeric:
                ax.set_xticks(places, [figure_text(value) for value in values])
            elif 0 < 100 * places.min() <= places.max():
                ax.set_xscale("log")
            elif all(isinstance(value, numbers.Integral) for value in values):
                ax.locator_params(axis="x", integer=True)
            ax.set(xlabel=figure_text(self.parameter), ylabel=figure_text(measure))
            ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(lines), frameon=False)
        return ax

    def to_frame(self) -> Frame:
        """One row for each value.

        Returns
        -------
        DataFrame
            The parameter's column, and one for each figure.
        """
        values: Any = list(self.values)
        if len(set(map(type, values))) > 1:  # as a parameter, 1 is not 1.0, and None is not NaN
            values = np.fromiter(values, object)
        return data_frame({self.parameter: values, **self._columns()})

    def _facts(self) -> dict[Any, object]:
        columns = self._columns().items()
        rows = {(str(v), name): x[i] for i, v in enumerate(self.values) for name, x in columns}
        return {**super()._facts(), **rows}

    def _columns(self) -> dict[str, Array]:
        raise NotImplementedError

    def _lines(self) -> tuple[str, dict[str, Array]]:
        """What is measured, and the figures under the names that a reader sees."""
        raise NotImplementedError

    def __repr__(self) -> str:
        measure, lines = self._lines()
        rows = zip(self.values, *([f"{x:.4g}" for x in v] for v in lines.values()), strict=True)
        return f"{printable(measure)}\n{text_table([self.parameter, *lines], rows)}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FitCurve(Sweep):
    """Training and validation scores over the values of a parameter, or over training sizes.

    A wide gap between them is overfitting, and two poor scores are underfitting.

    Attributes
    ----------
    parameter, metric : str
        Their names.
    values : tuple
        The values of the parameter, or the numbers of training rows.
    train, validation : ndarray
        The mean score at each value.
    train_scores, validation_scores : ndarray
        The scores by value and split.
    failures : tuple of Failure
        The fits that failed.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> knn = KNeighborsClassifier()
    >>> curve = wm.fit_curve(knn, X, y, parameter="n_neighbors", values=[1, 50], rng=0)
    >>> list(curve.to_frame().columns)
    ['n_neighbors', 'train', 'validation']
    >>> ax = curve.plot()
    """

    metric: str
    train: Array
    validation: Array
    train_scores: Array
    validation_scores: Array
    failures: tuple[Failure, ...]

    def _columns(self) -> dict[str, Array]:
        return {"train": self.train, "validation": self.validation}

    def _lines(self) -> tuple[str, dict[str, Array]]:
        return self.metric, {"training": self.train, "validation": self.validation}


def fit_curve(
    learner: Estimator,
    X: Any,
    y: Data,
    *,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    sizes: Iterable[float] | None = None,
    cv: Cv = 5,
    metric: Metric | None = None,
    groups: Data | None = None,
    pos_label: object = None,
    n_jobs: int | None = None,
    rng: Seed = None,
) -> FitCurve:
    """Score training and validation rows over a parameter's values, or over training sizes.

    Parameters
    ----------
    learner : estimator
        A scikit-learn estimator or pipeline, or any object with `fit` and `predict`.
    X : array, data frame or sparse matrix
        One row for each example.
    y : array-like
        The class or value of each row.
    parameter : str, optional
        The name of the parameter to vary.
    values : list, optional
        Its values.
    sizes : list, optional
        Without a parameter: numbers of training rows, or shares of the smallest training set. By
        default five shares from 0.2 to 1.
    metric : str, Measure, function or scorer, optional
        By default the error rate of a classifier, and otherwise the mean squared error.
    cv, groups, pos_label, n_jobs, rng
        As for `assess`.

    Returns
    -------
    FitCurve
        `.train`, `.validation` and `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> knn = KNeighborsClassifier()
    >>> curve = wm.fit_curve(knn, X, y, parameter="n_neighbors", values=[1, 50], rng=0)
    >>> bool(curve.train[0] == 0 < curve.validation[0])
    True
    """
    values, learners = read_sweep(learner, parameter, values)
    if parameter is not None and sizes is not None:
        raise InputError("give either parameter and values, or sizes")
    if metric is None and read_learner(learner).is_classifier:
        metric = "error_rate"
    trial = read_trial(learners, (X, y, groups), cv, metric, pos_label, experiment_seed(rng, cv))
    name, designs = only(trial.scorings), [trial.design] * len(learners)
    if parameter is None:
        values, designs = _shortened(designs[0], trial.data, sizes, trial.seed)
        parameter, learners = "training rows", learners * len(values)
    trial = trial._replace(scores_training=True)
    trials = [
        trial._replace(learners=[one], design=design, name=f"{parameter}={value}")
        for one, design, value in zip(learners, designs, values, strict=True)
    ]
    runs = [run for _, run in sorted(run_trials(trials, n_jobs))]
    failures = failures_of(runs, "their points are NaN")
    train_scores = frozen([run.train_scores[name] for run in runs])
    return FitCurve(
        parameter=parameter,
        values=values,
        metric=name,
        train=frozen(train_scores.mean(1)),
        validation=frozen([run.estimate(name) for run in runs]),
        train_scores=train_scores,
        validation_scores=frozen([run.scores[name] for run in runs]),
        failures=tuple(failures),
    )


def _shortened(design: Design, data: Dataset, sizes: Any, seed: int) -> tuple[Any, list[Design]]:
    """Nested training sets, each with the classes in proportion."""
    if sizes is not None and not isinstance(sizes, Iterable):
        raise InputTypeError(f"sizes must be a list of numbers of rows or shares, not {sizes!r}")
    lengths = [len(split.train) for split in design.splits]
    rng, most = np.random.default_rng(seed), min(lengths)
    counts = tuple(
        most
        if isinstance(size, float | np.floating) and size == 1
        else size_of("sizes", size, most)
        for size in ((0.2, 0.4, 0.6, 0.8, 1.0) if sizes is None else sizes)
    )
    if not counts or max(counts) > most:
        raise InputError(f"sizes must hold numbers of rows from 1 to {most}, or shares of those")
    require_memory("the training sets", 8 * (sum(lengths) + len(lengths) * sum(counts)))
    pairs = [(s, _in_proportion(rng.permutation(s.train), data)) for s in design.splits]
    return counts, [
        Design([s._replace(listed_train=np.sort(order[:n])) for s, order in pairs], design.pools)
        for n in counts
    ]


def _in_proportion(rows: Array, data: Dataset) -> Array:
    if data.classes is None:
        return rows
    _, codes, sizes = np.unique(data.y[rows], return_inverse=True, return_counts=True)
    places = codes.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[codes]
    return rows.take(np.argsort(places / sizes[codes], kind="stable"))
