"""Section 2.2.4: choose a setting on validation data, and estimate the result honestly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, PredefinedSplit

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.machine import require_memory
from watermelon._base.options import one_of
from watermelon._base.results import Result
from watermelon._base.seeds import Seed
from watermelon._base.text import printable
from watermelon.experiments.assess import Assessment, assessments, frozen
from watermelon.experiments.fitting.failures import Failure, refuse_failures
from watermelon.experiments.fitting.splits import (
    Cv,
    Design,
    Split,
    draw_splits,
    experiment_seed,
    require_fits,
)
from watermelon.experiments.fitting.trials import failures_of, read_trial, run_trials
from watermelon.experiments.inputs.data import Dataset, take
from watermelon.experiments.inputs.learners import Estimator, fitted, read_learner
from watermelon.experiments.inputs.scoring import direction, only
from watermelon.measures.declaring import Data
from watermelon.measures.registry import Metric


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Tuning(Result):
    """The chosen setting, the model that has it, and what to expect of that model.

    Attributes
    ----------
    best_params : dict
        The chosen setting.
    model : estimator
        It has that setting, and was trained on all the rows.
    estimate : float
        The score to expect on new data, with its interval from `low` to `high`.
    nested : Assessment
        Of the whole search, on rows that it never saw.
    nested_params : tuple of dict
        What the search chose in each outer split.
    settings : tuple of dict
        All that were tried.
    validation_scores : ndarray
        One for each setting. They made the choice, so the best of them is too good.
    failures : tuple of Failure
        The fits that failed.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> tuned = wm.tune(KNeighborsClassifier(), {"n_neighbors": [5, 60]}, X, y, cv=3, rng=0)
    >>> tuned.to_frame()["n_neighbors"].to_list()
    [5, 60]
    """

    best_params: dict[str, Any]
    model: Any
    estimate: float
    nested: Assessment
    nested_params: tuple[dict[str, Any], ...]
    settings: tuple[dict[str, Any], ...]
    validation_scores: Array
    failures: tuple[Failure, ...]

    @property
    def low(self) -> float:
        """The lower bound of the estimate's interval."""
        return self.nested.low

    @property
    def high(self) -> float:
        """The upper bound of the estimate's interval."""
        return self.nested.high

    def to_frame(self) -> Frame:
        """One row for each setting.

        Returns
        -------
        DataFrame
            A column for each parameter, and validation_score.
        """
        names = dict.fromkeys(name for setting in self.settings for name in setting)
        columns = {name: [setting.get(name) for setting in self.settings] for name in names}
        return data_frame(columns | {"validation_score": self.validation_scores})

    def _facts(self) -> dict[str, object]:
        figures = {"metric": self.nested.metric, **self.nested._figures()}
        return {**figures, "best_params": self.best_params}

    def _caption(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"Chosen: {printable(self.best_params)}\nExpected (nested): {self.nested!r}"


def tune(
    learner: Estimator,
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    X: Any,
    y: Data,
    *,
    cv: Cv = 5,
    outer_cv: Cv | None = None,
    metric: Metric | None = None,
    higher_is_better: bool | None = None,
    groups: Data | None = None,
    pos_label: object = None,
    confidence_level: float | None = 0.95,
    n_jobs: int | None = None,
    rng: Seed = None,
) -> Tuning:
    """Choose a learner's setting on validation data, and estimate the result without optimism.

    Parameters
    ----------
    learner : estimator
        A scikit-learn estimator or pipeline, or any object with `fit` and `predict`.
    X : array, data frame or sparse matrix
        One row for each example.
    y : array-like
        The class or value of each row.
    grid : dict or list of dict
        The values of each parameter. Of equally good settings, the earlier one is chosen.
    cv : splitter or int, default 5
        The splits that make the choice.
    outer_cv : splitter, int or list of pairs, optional
        For the estimate, the search is repeated inside each of its training sets. By default `cv`.
    metric : str, Measure, function or scorer, optional
        By default the accuracy of a classifier, and otherwise the mean squared error.
    higher_is_better : bool, optional
        The direction of a measure that does not declare one.
    groups, pos_label, confidence_level, n_jobs, rng
        As for `assess`.

    Returns
    -------
    Tuning
        `.best_params`, `.model` and `.estimate`.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> tuned = wm.tune(KNeighborsClassifier(), {"n_neighbors": [5, 60]}, X, y, cv=3, rng=0)
    >>> tuned.best_params
    {'n_neighbors': 5}
    """
    if hasattr(cv, "__iter__") or isinstance(cv, PredefinedSplit):
        raise InputTypeError("cv splits each training set, so fixed splits suit only outer_cv")
    try:
        combinations = ParameterGrid(grid)
    except (TypeError, ValueError) as error:
        raise InputError(f"grid must map parameters to lists of values. {error}") from None
    require_fits(combinations.__len__())  # len() itself stops at 2**63
    if not (settings := tuple(combinations)):
        raise InputError("grid is empty")
    learners, seed = [read_learner(learner, s) for s in settings], experiment_seed(rng, cv)
    trial = read_trial(learners, (X, y, groups), cv, metric, pos_label, seed)
    data, name = trial.data, only(trial.scorings)
    one_of("higher_is_better", higher_is_better, (None, True, False))
    higher = direction(name, trial.scorings[name].measure.higher_is_better, higher_is_better)
    outer_cv, sign = cv if outer_cv is None else outer_cv, 1 if higher else -1
    nesting = read_trial(learners, (X, y, groups), outer_cv, metric, pos_label, seed + 1)
    nesting = nesting._replace(seed=seed, name="the choice", scores_training=True).assessing(
        confidence_level
    )
    whole, outer = trial.design, nesting.design
    require_fits(len(settings) * len(whole.splits) * (len(outer.splits) + 1))
    n_listed = len(whole.splits) * sum(split.n_train for split in outer.splits)
    require_memory("the splits of the nested search", 8 * n_listed)
    searches = [*(_inside(cv, data, split.train, seed) for split in outer.splits), whole]
    trials = [
        trial._replace(learners=[candidate], design=design, name=str(setting))
        for design in searches
        for setting, candidate in zip(settings, learners, strict=True)
    ]
    scores, runs = np.empty((len(searches), len(settings))), {}
    for place, run in run_trials(trials, n_jobs):
        scores.flat[place], runs[place] = sign * run.estimate(name), run
        run.outputs = [None] * len(run.outputs)  # or all the searches' would be held at once
    searched = [runs[place] for place in sorted(runs)]
    if np.isnan(scores).all(1).any():
        if failures := [failure for run in searched for failure in run.failures]:
            refuse_failures(failures, "no setting could be fitted on every split")
        raise InputError(f"{name} is undefined for every setting; use fewer folds")
    *inner_best, best = np.nanargmax(scores, 1).tolist()
    ((_, run),) = run_trials([nesting._replace(learners=[learners[i] for i in inner_best])], n_jobs)
    failures = failures_of([*searched, run], "their settings have no score there")
    nested = assessments(run)[name]
    return Tuning(
        best_params=dict(settings[best]),
        model=fitted(learners[best], data.X, data.y, np.arange(len(data.y)), seed),
        estimate=nested.estimate,
        nested=nested,
        nested_params=tuple(settings[i] for i in inner_best),
        settings=settings,
        validation_scores=frozen(sign * scores[-1]),
        failures=tuple(failures),
    )


def _inside(cv: Any, data: Dataset, rows: Array, seed: int) -> Design:
    """Splits of some rows, under the rows' own numbers."""
    groups = None if data.groups is None else data.groups[rows]
    if groups is None and len(np.unique(rows)) < len(rows):
        groups = rows  # a row that the bootstrap drew twice must not validate itself
    part = data._replace(X=take(data.X, rows), y=data.y[rows], groups=groups)
    splits, pools, *_ = draw_splits(cv, part, seed)
    return Design([Split(rows[s.train], rows[s.test], len(data.y)) for s in splits], pools)
