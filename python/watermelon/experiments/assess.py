"""One learner on one data set, and what its scores on the splits come to."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from watermelon._base.arrays import Array, read_only
from watermelon._base.frames import Frame, data_frame
from watermelon._base.machine import require_memory
from watermelon._base.options import switch
from watermelon._base.results import Result, html_table
from watermelon._base.seeds import Seed
from watermelon._base.text import printable
from watermelon.experiments import point632
from watermelon.experiments.fitting.failures import Failure, failures_text
from watermelon.experiments.fitting.splits import Cv, experiment_seed, folds_per_repeat
from watermelon.experiments.fitting.trials import Run, failures_of, read_trial, run_trials
from watermelon.experiments.inputs.learners import Estimator, read_learner
from watermelon.experiments.inputs.scoring import Metrics, is_several
from watermelon.experiments.uncertainty import Uncertainty, capped
from watermelon.measures.declaring import Data
from watermelon.measures.registry import Metric


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Assessment(Result):
    """One measure of one learner: its estimate, its interval and its scores by split.

    Attributes
    ----------
    metric : str
        The name of the measure.
    estimate : float
        The mean test score. Leave-one-out scores all its predictions together.
    confidence_level : float or None
        The level of the interval from `low` to `high`.
    scores, train_scores : ndarray
        The score of each split on its test rows and on its training rows, if those were scored.
    n_train, n_test : ndarray
        The rows on each side of each split. A row that is drawn twice counts once.
    n_rows : int
        The rows of the data.
    test_rows, outputs : tuple of ndarray
        For each split, the numbers of its test rows and what the measure read on them.
    failures : tuple of Failure
        The fits that failed. If there are any, the estimate is NaN.
    seed : int
        Pass it as `rng` to repeat the run.
    apparent, no_information, out_of_bag, point632, point632_plus : float or None
        With `Bootstrap`: the score on the training rows, the score by chance, the mean test
        score, and Efron's two blends of those.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> result = wm.assess(GaussianNB(), X, y, cv=3, rng=0)
    >>> result.low < result.estimate < result.high
    True
    >>> result.to_frame()["n_test"].to_list()
    [50, 50, 50]
    """

    metric: str
    estimate: float
    confidence_level: float | None
    scores: Array
    train_scores: Array | None
    n_train: Array
    n_test: Array
    n_rows: int
    test_rows: tuple[Array, ...]
    outputs: tuple[Array | None, ...]
    failures: tuple[Failure, ...]
    seed: int
    _uncertainty: Uncertainty
    apparent: float | None = None
    no_information: float | None = None
    out_of_bag: float | None = None
    point632: float | None = None
    point632_plus: float | None = None

    @property
    def low(self) -> float:
        """The lower bound of the interval."""
        return self._bounds[0]

    @property
    def high(self) -> float:
        """The upper bound of the interval."""
        return self._bounds[1]

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        level = self.confidence_level
        return self._uncertainty.interval(level) if level else (math.nan, math.nan)

    @property
    def predictions(self) -> Array | None:
        """Out-of-fold outputs in the rows' order: (rows,), or (repeats, rows) if repeated.

        Scores are those of the positive class; without one, a last axis has the sorted classes.
        Rows that a repeat did not test, or whose fit failed, are masked.
        """
        given = [(i, output) for i, output in enumerate(self.outputs) if output is not None]
        if not given or given[0][1].ndim == 0:
            return None
        k = folds_per_repeat(list(self.test_rows), self.n_rows) or 1
        dtype = np.result_type(*{output.dtype for _, output in given})
        shape = (len(self.outputs) // k, self.n_rows, *given[0][1].shape[1:])
        require_memory("the predictions", math.prod(shape) * (dtype.itemsize + 1))
        table = np.ma.masked_array(np.zeros(shape, dtype), mask=True)
        for split, output in given:
            table[split // k, self.test_rows[split]] = output
        whole: Array = table if np.any(table.mask) else table.data
        return whole[0] if len(whole) == 1 else whole

    def to_frame(self) -> Frame:
        """One row for each split.

        Returns
        -------
        DataFrame
            The columns metric, split, score, train_score, n_train and n_test.
        """
        return frame_of([(self, {})])

    def _facts(self) -> dict[str, object]:
        return {**super()._facts(), **self._figures()}

    def _figures(self) -> dict[str, float]:
        bounds = {"low": self.low, "high": self.high} if self.confidence_level else {}
        return {"estimate": self.estimate, **bounds}

    def _caption(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        text = f"{printable(self.metric)} {self.estimate:.4g} ("
        if self.confidence_level:
            text += f"{100 * self.confidence_level:g}% interval {self.low:.4g} to {self.high:.4g}; "
        text += f"splits: {len(self.scores)})"
        if self.point632 is not None:
            text += f"; .632 {self.point632:.4g}; .632+ {self.point632_plus:.4g}"
        return text + f"\nFailed: {failures_text(self.failures)}" * bool(self.failures)


class Assessments(Result, dict[str, Assessment]):
    """Several measures of the same fits: a dict with an `Assessment` under the name of each.

    Attributes
    ----------
    estimate, scores, train_scores : dict
        That attribute of each measure.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> results = wm.assess(GaussianNB(), X, y, cv=3, metric=["accuracy", "log_loss"], rng=0)
    >>> list(results), len(results.to_frame())
    (['accuracy', 'log_loss'], 6)
    """

    @property
    def estimate(self) -> dict[str, float]:
        """Each measure's estimate."""
        return {name: result.estimate for name, result in self.items()}

    @property
    def scores(self) -> dict[str, Array]:
        """Each measure's test scores by split."""
        return {name: result.scores for name, result in self.items()}

    @property
    def train_scores(self) -> dict[str, Array | None]:
        """Each measure's training scores by split."""
        return {name: result.train_scores for name, result in self.items()}

    def to_frame(self) -> Frame:
        """One row for each measure and split.

        Returns
        -------
        DataFrame
            The columns of `Assessment.to_frame`.
        """
        return frame_of((result, {}) for result in self.values())

    def _facts(self) -> dict[str, Assessment]:
        return dict(self)

    def _repr_html_(self) -> str:
        return html_table(rows_frame([{"metric": k} | x._figures() for k, x in self.items()]))

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))


class _Options(TypedDict, total=False):
    cv: Cv
    groups: Data | None
    pos_label: object
    train_scores: bool
    confidence_level: float | None
    n_jobs: int | None
    rng: Seed


@overload
def assess(
    learner: Estimator, X: Any, y: Data, *, metric: Metric | None = ..., **rest: Unpack[_Options]
) -> Assessment: ...
@overload
def assess(
    learner: Estimator, X: Any, y: Data, *, metric: Metrics, **rest: Unpack[_Options]
) -> Assessments: ...
def assess(
    learner: Estimator,
    X: Any,
    y: Data,
    *,
    cv: Cv = 10,
    metric: Metric | Metrics | None = None,
    groups: Data | None = None,
    pos_label: object = None,
    train_scores: bool = True,
    confidence_level: float | None = 0.95,
    n_jobs: int | None = None,
    rng: Seed = None,
) -> Assessment | Assessments:
    """Estimate how well a learner does on new data, by fitting copies of it on splits.

    Parameters
    ----------
    learner : estimator
        A scikit-learn estimator or pipeline, or any object with `fit` and `predict`.
    X : array, data frame or sparse matrix
        One row for each example.
    y : array-like
        The class or value of each row.
    cv : splitter, int or list of pairs, default 10
        A splitter, a number of folds, or pairs of training and test rows.
    metric : str, Measure, function or scorer, or a list or dict of these
        By default the accuracy of a classifier, and otherwise the mean squared error.
    train_scores : bool, default True
        Whether to score the training rows too.
    confidence_level : float or None, default 0.95
        With several splits, the interval takes 15 more fits, each on a third of the rows.
        None leaves out the interval and those fits.
    groups : array-like, optional
        The group of each row. Rows of one group are never on both sides of a split.
    pos_label : object, optional
        The positive class. It is implied for bools, {0, 1} and {-1, +1}.
    n_jobs : int, optional
        How many fits joblib runs at once.
    rng : int or Generator, optional
        Seeds the splitter and the learner where they have no seed. By default the seed of `cv`.

    Returns
    -------
    Assessment or Assessments
        The second for a list or dict of metrics.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> round(wm.assess(GaussianNB(), X, y, rng=0).estimate, 2)
    0.95
    """
    seed, both = experiment_seed(rng, cv), switch("train_scores", train_scores)
    trial = read_trial([read_learner(learner)], (X, y, groups), cv, metric, pos_label, seed)
    trial = trial.assessing(confidence_level, cv)._replace(
        name=type(learner).__name__, scores_training=both
    )
    ((_, run),) = run_trials([trial], n_jobs)
    failures_of([run], "the estimate is NaN")
    results = assessments(run)
    return results if is_several(metric) else results.popitem()[1]


def assessments(run: Run) -> Assessments:
    trial, design = run.trial, run.trial.design
    results, n = Assessments(), len(design.splits)
    n_train, n_test = frozen([(split.n_train, len(split.test)) for split in design.splits]).T
    fault = run.faults[min(run.faults)].error if run.faults else ""
    for name, scoring in trial.scorings.items():
        estimate, scores = run.estimate(name), frozen(run.scores[name][:n])
        outputs = tuple(scoring.read(o[scoring.output]) if o else None for o in run.outputs[:n])
        of_sixths = capped(run.of_sixths[name], estimate, scoring.measure)
        known = estimate, scores, outputs, of_sixths, fault
        results[name] = Assessment(
            metric=name,
            estimate=estimate,
            confidence_level=trial.level,
            scores=scores,
            train_scores=frozen(run.train_scores[name][:n]) if trial.scores_training else None,
            n_train=n_train,
            n_test=n_test,
            n_rows=len(trial.data.y),
            test_rows=tuple(split.test for split in design.splits),
            outputs=outputs,
            failures=tuple(run.failures),
            seed=trial.seed,
            _uncertainty=Uncertainty(name, scoring, design, trial.data.groups, trial.seed, *known),
            **(point632.estimates(run, name) if design.is_bootstrap else {}),
        )
    return results


def frame_of(results: Iterable[tuple[Assessment, dict[str, Any]]]) -> Frame:
    """One row for each split of each result, after the names that come with that result."""
    rows = [
        names
        | {"metric": result.metric, "split": i, "score": score}
        | {"train_score": math.nan if result.train_scores is None else result.train_scores[i]}
        | {"n_train": int(result.n_train[i]), "n_test": int(result.n_test[i])}
        for result, names in results
        for i, score in enumerate(result.scores.tolist())
    ]
    return rows_frame(rows)


def rows_frame(rows: list[dict[str, Any]]) -> Frame:
    return data_frame({key: [row[key] for row in rows] for key in rows[0]})


def frozen(values: Any) -> Array:
    return read_only(np.array(values))
