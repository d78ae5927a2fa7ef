"""Several learners on the same splits of several data sets, and the verdict on them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress
from os import PathLike
from typing import Any

import numpy as np

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.frames import Frame
from watermelon._base.options import switch
from watermelon._base.results import Result, html_table
from watermelon._base.seeds import Seed
from watermelon._base.text import listing, text_table
from watermelon.experiments.assess import Assessment, assessments, frame_of, rows_frame
from watermelon.experiments.fitting.cache import Cache
from watermelon.experiments.fitting.failures import Failure, failures_text, refuse_failures
from watermelon.experiments.fitting.splits import Cv, experiment_seed
from watermelon.experiments.fitting.trials import failures_of, read_trial, run_trials
from watermelon.experiments.inputs.learners import Estimator, read_learner
from watermelon.experiments.inputs.scoring import Metrics, direction
from watermelon.inference.ranking.rank import Ranking, ranking_of
from watermelon.inference.ranking.table import Results
from watermelon.inference.results import DifferenceResult, as_alpha
from watermelon.inference.rounding import relative_noise
from watermelon.inference.selection import Selection, select
from watermelon.measures.registry import Metric


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Benchmark(Result):
    """Several learners, assessed on the same splits of one or more data sets.

    `result[learner, dataset]` and `result[learner, dataset, metric]` give an `Assessment`.
    Where no metric is named, it is the first of `metrics`.

    Attributes
    ----------
    learners, datasets, metrics : tuple
        Their names.
    failures : tuple of Failure
        The fits that failed.
    seed : int
        Pass it as `rng` to repeat the run.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> from sklearn.dummy import DummyClassifier
    >>> learners = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    >>> results = wm.benchmark(learners, {"all": (X, y), "half": (X[::2], y[::2])}, cv=3, rng=0)
    >>> results.compare("bayes", "guess", on="all").significant
    True
    >>> results.select(on="all").best
    'bayes'
    >>> results.rank().names[0], len(results.to_frame())
    ('bayes', 12)
    """

    learners: tuple[Any, ...]
    datasets: tuple[Any, ...]
    metrics: tuple[str, ...]
    failures: tuple[Failure, ...]
    seed: int
    _cells: dict[tuple[Any, ...], Assessment]

    def __getitem__(self, key: tuple[Any, ...]) -> Assessment:
        if not isinstance(key, tuple) or len(key) not in (2, 3):
            raise InputTypeError(f"ask for [learner, dataset], not for [{key!r}]")
        return self._cells[self._key(*key)]

    def compare(
        self, a: Any, b: Any, *, on: Any = None, metric: str | None = None, alpha: float = 0.05
    ) -> DifferenceResult:
        """Test whether two learners differ on one data set.

        Parameters
        ----------
        a, b : object
            The names of the learners.
        on : object, optional
            The data set, if there are several.
        metric : str, optional
            By default the first.
        alpha : float, default 0.05
            The level of the test.

        Returns
        -------
        DifferenceResult
            `a` minus `b`, by the adjusted conservative Z test; on one hold-out, by `compare`.
        """
        on, metric = self._dataset(on), metric or self.metrics[0]
        first, second = self._judged([a, b], [on], metric)
        if not first.confidence_level:
            raise InputError("learners are compared only along with intervals; use rank()")
        test = first._uncertainty.difference(second._uncertainty, as_alpha(alpha))
        return replace(test, names=(str(a), str(b)))

    def select(
        self,
        *,
        on: Any = None,
        metric: str | None = None,
        learners: Sequence[Any] | None = None,
        higher_is_better: bool | None = None,
        alpha: float = 0.05,
    ) -> Selection[Any]:
        """Name the best learner on one data set, or those that are still in contention.

        Parameters
        ----------
        on : object, optional
            The data set, if there are several.
        metric : str, optional
            By default the first.
        learners : list, optional
            By default all.
        higher_is_better : bool, optional
            The direction of a measure that does not declare one.
        alpha : float, default 0.05
            The chance of any false claim. Many calls of `compare` would have a higher one.

        Returns
        -------
        Selection
            `.best` and `.contenders`.
        """
        on, metric = self._dataset(on), metric or self.metrics[0]
        learners = self.learners if learners is None else learners
        cells = zip(learners, self._judged(learners, [on], metric), strict=True)
        tests = {ab: self.compare(*ab, on=on, metric=metric) for ab in combinations(learners, 2)}
        return select(
            {learner: cell.estimate for learner, cell in cells},
            {ab: math.nan if getattr(t, "warning", None) else t.pvalue for ab, t in tests.items()},
            self._direction(metric) if higher_is_better is None else higher_is_better,
            as_alpha(alpha),
        )

    @property
    def best(self) -> Any:
        """The learner that is shown to beat all the others, or None."""
        leader, *rivals = self.contenders
        return None if rivals or len(self.learners) == 1 else leader

    @cached_property
    def contenders(self) -> tuple[Any, ...]:
        """The leader and those that it does not beat: by `select`, or over data sets by `rank`."""
        if self._direction(self.metrics[0]) is None or len(self.learners) == 1:
            return self.learners
        if len(self.datasets) == 1:
            return self.select().contenders
        ranking = self.rank()
        return tuple(compress(ranking.names, ~ranking.better[0]))

    def rank(
        self,
        *,
        metric: str | None = None,
        learners: Sequence[Any] | None = None,
        on: Sequence[Any] | None = None,
        higher_is_better: bool | None = None,
        **options: Any,
    ) -> Ranking:
        """Rank the learners over the data sets.

        Parameters
        ----------
        metric : str, optional
            By default the first.
        on : list, optional
            The data sets; by default all.
        learners : list, optional
            By default all.
        higher_is_better : bool, optional
            The direction of a measure that does not declare one.
        **options
            Those of `watermelon.rank`.

        Returns
        -------
        Ranking
            The mean ranks, and which differences are more than chance.
        """
        learners = self.learners if learners is None else learners
        on = self.datasets if on is None else [on] if isinstance(on, str) else on
        metric = metric or self.metrics[0]
        cells = self._judged(learners, on, metric)
        higher = direction(metric, self._direction(metric), higher_is_better)
        scores = np.reshape([cell.estimate for cell in cells], (len(learners), len(on))).T.copy()
        results = Results(scores, list(learners), list(on), relative_noise(scores))
        return ranking_of(results.checked(), higher, **options)

    def to_frame(self) -> Frame:
        """One row for each learner, data set, metric and split.

        Returns
        -------
        DataFrame
            The columns learner and dataset, and those of `Assessment.to_frame`.
        """
        cells = self._cells.items()
        return frame_of((cell, {"learner": key[0], "dataset": key[1]}) for key, cell in cells)

    def _facts(self) -> dict[Any, object]:
        return {"seed": self.seed} | {key: cell._figures() for key, cell in self._cells.items()}

    def _repr_html_(self) -> str:
        names = "learner", "dataset", "metric"
        rows = [dict(zip(names, k, strict=True)) | x._figures() for k, x in self._cells.items()]
        return html_table(rows_frame(rows), failures_text(self.failures))

    def __repr__(self) -> str:
        def row(dataset: Any, metric: str) -> list[Any]:
            cells = (self[learner, dataset, metric] for learner in self.learners)
            return [dataset, *("failed" if c.failures else f"{c.estimate:.4g}" for c in cells)]

        parts = [
            text_table([metric, *self.learners], [row(name, metric) for name in self.datasets])
            for metric in self.metrics
        ]
        return "\n\n".join(
            parts + [f"Failed: {failures_text(self.failures)}"] * bool(self.failures)
        )

    def _key(self, learner: Any, dataset: Any, metric: str | None = None) -> tuple[Any, ...]:
        key = learner, dataset, metric or self.metrics[0]
        choices = {"learners": self.learners, "data sets": self.datasets, "metrics": self.metrics}
        for name, (kind, names) in zip(key, choices.items(), strict=True):
            if name not in names:
                raise InputError(f"{name!r} is not among the {kind} {listing(names)}")
        return key

    def _direction(self, metric: str) -> bool | None:
        cell = self[self.learners[0], self.datasets[0], metric]
        return cell._uncertainty.scoring.measure.higher_is_better

    def _dataset(self, on: Any) -> Any:
        if on is None and len(self.datasets) > 1:
            raise InputError(f"name one of {listing(self.datasets)} by on=, or use rank() for all")
        return self.datasets[0] if on is None else on

    def _judged(self, learners: Sequence[Any], on: Sequence[Any], metric: str) -> list[Assessment]:
        keys = [self._key(learner, dataset, metric) for learner in learners for dataset in on]
        cells = [self._cells[key] for key in keys]
        if failures := [failure for cell in cells for failure in cell.failures]:
            refuse_failures(failures, "learners with failed fits cannot be judged; leave them out")
        for key, cell in zip(keys, cells, strict=True):
            if math.isnan(cell.estimate):
                raise InputError("{2} of {0!r} is undefined on a split of {1!r}".format(*key))
        return cells


def benchmark(
    learners: Mapping[Any, Estimator],
    datasets: Mapping[Any, Sequence[Any]],
    *,
    cv: Cv = 10,
    metric: Metric | Metrics | None = None,
    pos_label: object = None,
    train_scores: bool = False,
    confidence_level: float | None = 0.95,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
    rng: Seed = None,
) -> Benchmark:
    """Assess several learners on the same splits of one or more data sets.

    Parameters
    ----------
    learners : dict
        Estimators by name.
    datasets : dict
        `(X, y)` or `(X, y, groups)` by name.
    cv, metric, n_jobs, rng
        As for `assess`.
    pos_label : object or dict, optional
        The positive class, or one for each data set by its name.
    train_scores : bool, default False
        Whether to score the training rows too.
    confidence_level : float or None, default 0.95
        With several splits, intervals and `compare` take 15 more fits of each learner on each
        data set, each on a third of the rows. None leaves them out; `rank` does not need them.
    cache : path, optional
        A folder that keeps each finished fit, so that a run can be resumed or extended. With it,
        the seed is 0 unless you give one.

    Returns
    -------
    Benchmark
        It holds neither the learners nor `X`.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> from sklearn.dummy import DummyClassifier
    >>> learners = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    >>> wm.benchmark(learners, {"iris": (X, y)}, cv=5, rng=0).best
    'bayes'
    """
    for argument, given in (("learners", learners), ("datasets", datasets)):
        if not isinstance(given, Mapping) or not given:
            raise InputTypeError(f"{argument} must be a dictionary by name, with at least one")
    if isinstance(pos_label, Mapping) and (unknown := pos_label.keys() - datasets.keys()):
        raise InputError(f"pos_label names {listing(unknown)}, which is not among the data sets")
    seed, trials = experiment_seed(rng, cv, None if cache is None else 0), []
    cv = list(cv) if isinstance(cv, Iterator) else cv
    ready, both = list(map(read_learner, learners.values())), switch("train_scores", train_scores)
    for dataset, parts in datasets.items():
        if not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
            raise InputTypeError(f"the data set {dataset!r} must be (X, y) or (X, y, groups)")
        positive = pos_label.get(dataset) if isinstance(pos_label, Mapping) else pos_label
        try:
            trial = read_trial(ready, parts, cv, metric, positive, seed)
        except (InputError, InputTypeError) as error:
            raise type(error)(f"in the data set {dataset!r}, {error}") from None
        trial = trial.assessing(confidence_level, cv)
        trials += [
            trial._replace(learners=[learner], name=name, dataset=dataset, scores_training=both)
            for name, learner in zip(learners, ready, strict=True)
        ]
    done = sorted(run_trials(trials, n_jobs, None if cache is None else Cache(cache)))
    failures = failures_of([run for _, run in done], "their estimates are NaN")
    cells = {
        (run.trial.name, run.trial.dataset, name): cell
        for _, run in done
        for name, cell in assessments(run).items()
    }
    return Benchmark(
        learners=tuple(learners),
        datasets=tuple(datasets),
        metrics=tuple(trial.scorings),
        failures=tuple(failures),
        seed=seed,
        _cells=cells,
    )
