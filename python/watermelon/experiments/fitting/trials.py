"""Learners on splits: send out the fits, and score each as it comes back."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.errors import InputError, silenced, warn
from watermelon._base.progress import progress
from watermelon.experiments.fitting.failures import Failure, Fault, failures_text, refuse_failures
from watermelon.experiments.fitting.fits import Fit, Outputs, run_fits
from watermelon.experiments.fitting.splits import (
    PAIRS,
    Design,
    draw_splits,
    require_fits,
    sixths_of,
)
from watermelon.experiments.inputs.data import Dataset, read_data
from watermelon.experiments.inputs.learners import Learner
from watermelon.experiments.inputs.scoring import Scoring, read_measures, read_scoring, takes
from watermelon.experiments.splitters import Bootstrap
from watermelon.inference.pvalues import as_level


class Trial(NamedTuple):
    """`learners` has one learner for all the splits, or one for each."""

    learners: Sequence[Learner]
    data: Dataset
    design: Design
    scorings: dict[str, Scoring]
    seed: int
    name: Any = None
    dataset: Any = None
    scores_training: bool = False
    level: float | None = None  # of the intervals

    @property
    def n_fits(self) -> int:
        return self.design.n_scored + len(PAIRS) * (self.design.sixths is not None)

    @property
    def wanted(self) -> dict[str, Any]:
        return {scoring.output: scoring.scorer for scoring in self.scorings.values()}

    def assessing(self, level: float | None, cv: Any = None) -> "Trial":
        """With the fits that intervals need, and those of the .632 estimates if `cv` has them."""
        level, splits = None if level is None else as_level(level), self.design.splits
        sixths = sixths_of(splits, self.data, self.seed) if level and splits[1:] else None
        design = self.design._replace(is_bootstrap=isinstance(cv, Bootstrap), sixths=sixths)
        return self._replace(design=design, level=level)

    def fit(self, number: int) -> Fit:
        split = self.design.split(number)
        both = self.scores_training and number < len(self.design.splits)
        learner = self.learners[number % len(self.learners)]
        seed, sides = (self.seed << 32) + number, ("test", "train") if both else ("test",)
        return Fit(learner, split, seed, self.data.classes, self.wanted, sides)


def read_trial(
    learners: Sequence[Learner], parts: Any, cv: Any, metric: Any, pos_label: Any, seed: int
) -> Trial:
    """Check `X`, `y` and `groups`, the measures and the splits, before any time goes into fits."""
    is_labels = any(learner.is_classifier for learner in learners)
    measures = read_measures(("accuracy" if is_labels else "mse") if metric is None else metric)
    is_labels = is_labels or any(takes(m) not in (None, "values") for m in measures.values())
    data = read_data(*parts, is_labels=is_labels)
    scorings = {name: read_scoring(name, m, data, pos_label) for name, m in measures.items()}
    design = draw_splits(cv, data, seed, len(learners))
    for name in (name for name, scoring in scorings.items() if design.pools and scoring.ranks_rows):
        if any(len(np.unique(scorings[name].truth[split.test])) < 2 for split in design.splits):
            raise InputError(
                f"leave-one-out cannot estimate {name}: its test sets lack a class, and ranking "
                "the scores of different models together is biased; use CrossValidation, with at "
                "most as many folds as the smallest class has rows"
            )
    return Trial(learners, data, design, scorings, seed)


class Run:
    """A trial's scores by measure, NaN where a fit failed, and its outputs on the test rows."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.waiting, n = trial, trial.n_fits, trial.design.n_scored
        self.scores = {name: np.full(n, np.nan) for name in trial.scorings}
        self.train_scores = {name: np.full(n, np.nan) for name in trial.scorings}
        self.of_sixths = {name: np.full((len(PAIRS), 4), np.nan) for name in trial.scorings}
        self.outputs: list[Outputs | None] = [None] * n
        self.faults: dict[int, Fault] = {}

    @property
    def failures(self) -> list[Failure]:
        """The fits on sixths do not count, as no estimate needs them."""
        failed = sorted(number for number in self.faults if number < len(self.outputs))
        return [Failure(self.trial.name, self.trial.dataset, i, *self.faults[i]) for i in failed]

    def record(self, number: int, outcome: Outputs | Fault) -> None:
        self.waiting -= 1
        if isinstance(outcome, Fault):
            self.faults[number] = outcome
        elif number >= len(self.outputs):
            self._score_sixths(number, outcome)
        else:
            try:
                self._score(number, outcome)
            except ValueError as error:  # such as NaN among the predictions
                self.faults[number] = Fault.of(error)
                for scores in (*self.scores.values(), *self.train_scores.values()):
                    scores[number] = np.nan

    def estimate(self, name: str) -> float:
        scoring, splits = self.trial.scorings[name], self.trial.design.splits
        if self.failures or not scoring.is_pooled(self.trial.design.pools):
            return math.nan if self.failures else float(self.scores[name][: len(splits)].mean())
        outputs = [outputs[scoring.output] for outputs in self.outputs if outputs]
        return scoring(np.concatenate([split.test for split in splits]), np.concatenate(outputs))

    def _score(self, number: int, outputs: Outputs) -> None:
        fit = self.trial.fit(number)
        for name, scoring in self.trial.scorings.items():
            output = outputs[f"test {scoring.output}"]
            is_pooled = scoring.is_pooled(self.trial.design.pools)
            if not is_pooled or scoring.measure.definition.is_row_mean:
                self.scores[name][number] = scoring(fit.split.test, output)
            elif output.dtype.kind == "f" and np.isnan(output).any():
                raise InputError(f"the {scoring.output} hold NaN")
            if "train" in fit.sides:
                output = outputs[f"train {scoring.output}"]
                self.train_scores[name][number] = scoring(fit.split.train, output)
        self.outputs[number] = {name: outputs[f"test {name}"] for name in fit.wanted}

    @silenced()
    def _score_sixths(self, number: int, outputs: Outputs) -> None:
        split, pair = self.trial.design.split(number), number - len(self.outputs)
        for name, scoring in self.trial.scorings.items():
            output = outputs[f"test {scoring.output}"]
            parts = output if scoring.scorer else np.split(output, split.cuts)
            for i, rows in enumerate(np.split(split.test, split.cuts)):
                with suppress(Exception):  # a measure may have no value on so few rows
                    self.of_sixths[name][pair, i] = scoring(rows, parts[i])


class Job(NamedTuple):
    """The fit `number` of the trial at the place `trial`."""

    trial: int
    number: int


def fits_of(trials: Sequence[Trial], jobs: Sequence[Job]) -> Iterator[tuple[Job, Fit, Dataset]]:
    return ((job, trials[job.trial].fit(job.number), trials[job.trial].data) for job in jobs)


def run_trials(
    trials: Sequence[Trial], n_jobs: int | None, cache: Callable[..., Any] | None = None
) -> Iterator[tuple[int, Run]]:
    """Yield each trial's place and run as it ends."""
    require_fits(n_fits := sum(trial.n_fits for trial in trials))
    jobs = [Job(i, number) for i, trial in enumerate(trials) for number in range(trial.n_fits)]
    runs: dict[int, Run] = {}
    with progress("Fitting", n_fits) as advance:
        done = cache(trials, jobs, n_jobs) if cache else run_fits(fits_of(trials, jobs), n_jobs)
        for (place, number), outcome in done:
            run = runs[place] = runs.get(place) or Run(trials[place])
            run.record(number, outcome)
            advance(1)
            if not run.waiting:
                yield place, runs.pop(place)


def failures_of(runs: Sequence[Run], outcome: str) -> list[Failure]:
    """With a warning of their `outcome`, or an error if there is no other result to lose."""
    failures = [failure for run in runs for failure in run.failures]
    if len(failures) >= (n_fits := sum(run.trial.design.n_scored for run in runs)):
        refuse_failures(failures, "every fit failed")
    if failures:
        warn(f"{len(failures)} of {n_fits} fits failed, so {outcome}: {failures_text(failures)}")
    return failures
