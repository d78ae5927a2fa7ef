"""Learners on splits: send out the fits, and score each as it comes back."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, silenced
from watermelon._base.progress import progress
from watermelon.experiments.fitting.failures import Failure, Fault, warn_of_failures
from watermelon.experiments.fitting.fits import Fit, Outputs, run_fits
from watermelon.experiments.fitting.splits import Design, draw_splits, require_fits
from watermelon.experiments.inputs.data import Dataset, read_data
from watermelon.experiments.inputs.learners import Learner
from watermelon.experiments.inputs.scoring import Scoring, read_measures, read_scoring, takes


class Trial(NamedTuple):
    """`learners` has one learner for all the splits, or one for each."""

    learners: Sequence[Learner]
    data: Dataset
    design: Design
    scorings: dict[str, Scoring]
    seed: int
    level: float | None  # of the intervals
    name: Any = None
    dataset: Any = None
    scores_training: bool = False

    @property
    def n_fits(self) -> int:
        return self.design.n_scored + 4 * len(self.design.quarters)

    @property
    def wanted(self) -> dict[str, Any]:
        return {scoring.output: scoring.scorer for scoring in self.scorings.values()}

    def fit(self, number: int) -> Fit:
        split = self.design.split(number)
        both = self.scores_training and number < len(self.design.splits)
        learner = self.learners[number % len(self.learners)]
        seed, sides = (self.seed << 32) + number, ("test", "train") if both else ("test",)
        return Fit(learner, split, seed, self.data.classes, self.wanted, sides)


def read_trial(
    learners: Sequence[Learner],
    parts: Sequence[Any],
    cv: Any,
    metric: Any,
    pos_label: Any,
    seed: int,
    *,
    level: float | None = None,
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
    design = design.with_quarters(data, seed) if level else design
    return Trial(learners, data, design, scorings, seed, level)


class Run:
    """A trial's scores by measure, NaN where a fit failed, and its outputs on the test rows."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.waiting, n = trial, trial.n_fits, trial.design.n_scored
        self.scores = {name: np.full(n, np.nan) for name in trial.scorings}
        self.train_scores = {name: np.full(n, np.nan) for name in trial.scorings}
        self.of_quarters = {name: np.full((trial.n_fits - n, 3), np.nan) for name in trial.scorings}
        self.outputs: list[Outputs | None] = [None] * n
        self.failures: list[Failure] = []
        self.faults: dict[int, str] = {}  # of the fits on quarters, which no estimate needs

    def record(self, number: int, outcome: Outputs | Fault) -> None:
        self.waiting -= 1
        is_quarter = number >= self.trial.design.n_scored
        if not isinstance(outcome, Fault):
            try:
                return (self._score_quarters if is_quarter else self._score)(number, outcome)
            except Exception if is_quarter else ValueError as error:  # noqa: B030  # such as of NaN
                outcome = Fault.of(error)
        if is_quarter:
            self.faults[number] = f"a fit on a quarter of the data failed ({outcome.error})"
            return None
        for scores in (*self.scores.values(), *self.train_scores.values()):
            scores[number] = np.nan
        failure = Failure(self.trial.name, self.trial.dataset, number, *outcome)
        return bisect.insort(self.failures, failure, key=lambda failure: failure.split)

    def estimate(self, name: str) -> float:
        scoring, splits = self.trial.scorings[name], self.trial.design.splits
        if self.failures or not scoring.is_pooled(self.trial.design.pools):
            return math.nan if self.failures else float(self.scores[name][: len(splits)].mean())
        outputs = [outputs[scoring.output] for outputs in self.outputs if outputs]
        return scoring(np.concatenate([split.test for split in splits]), np.concatenate(outputs))

    def gaps(self, name: str) -> Array:
        """Between the halves of each halving. A half is two quarters that test each other."""
        # The model of quarter q was tested on the quarters q ^ 1, q ^ 2 and q ^ 3.
        scores = self.of_quarters[name].reshape(-1, 4, 3)
        signs = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
        with np.errstate(invalid="ignore"):
            return np.ravel((scores * signs).sum(1) / 2)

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
    def _score_quarters(self, number: int, outputs: Outputs) -> None:
        split, place = self.trial.design.split(number), number - self.trial.design.n_scored
        for name, scoring in self.trial.scorings.items():
            output = outputs[f"test {scoring.output}"]
            parts = output if scoring.scorer else np.split(output, split.cuts)
            tests = zip(np.split(split.test, split.cuts), parts, strict=True)
            self.of_quarters[name][place] = [scoring(*test) for test in tests]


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
    warn_of_failures(failures, sum(run.trial.design.n_scored for run in runs), outcome)
    return failures
