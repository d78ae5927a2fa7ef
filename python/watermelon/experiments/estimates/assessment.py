"""What a learner's scores on splits come to."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, read_only
from watermelon._base.frames import data_frame
from watermelon._base.machine import require_memory
from watermelon._base.text import printable
from watermelon.experiments.estimates import point632, uncertainty
from watermelon.experiments.fitting.failures import Failure, failures_text
from watermelon.experiments.fitting.splits import folds_per_repeat
from watermelon.experiments.fitting.trials import Run


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Assessment:
    """One measure of one learner: an `estimate` from `low` to `high`, and arrays by split.

    `outputs[i]` is what the measure read on the rows `test_rows[i]`. The five figures from
    `apparent` on are None unless the splits are the bootstrap's.
    """

    metric: str
    estimate: float
    low: float
    high: float
    confidence_level: float
    scores: Array
    train_scores: Array | None
    n_train: Array
    n_test: Array
    n_rows: int
    test_rows: tuple[Array, ...]
    outputs: tuple[Array | None, ...]
    failures: tuple[Failure, ...]
    seed: int
    apparent: float | None = None
    no_information: float | None = None
    out_of_bag: float | None = None
    point632: float | None = None
    point632_plus: float | None = None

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

    def to_frame(self) -> Any:
        """One row per split."""
        return data_frame(columns_of(self))

    def __repr__(self) -> str:
        text = (
            f"{printable(self.metric)} {self.estimate:.4g} ({100 * self.confidence_level:g}% "
            f"interval {self.low:.4g} to {self.high:.4g}; splits: {len(self.scores)})"
        )
        if self.point632 is not None:
            text += f"; .632 {self.point632:.4g}; .632+ {self.point632_plus:.4g}"
        return text + f"\nFailed: {failures_text(self.failures)}" * bool(self.failures)


@dataclass(frozen=True, repr=False, eq=False)
class Assessments(Mapping[str, Assessment]):
    """Several measures of the same fits: an `Assessment` under the name of each."""

    _by_name: dict[str, Assessment]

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

    def to_frame(self) -> Any:
        """One row per measure and split."""
        return joined([columns_of(result) for result in self.values()])

    def __getitem__(self, name: str) -> Assessment:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))


def summarise(run: Run, name: str, level: float) -> Assessment:
    trial, splits = run.trial, run.trial.design.splits
    scoring, n_splits = trial.scorings[name], len(splits)
    scores, estimate = frozen(run.scores[name][:n_splits]), run.estimate(name)
    train_scores = frozen(run.train_scores[name][:n_splits]) if trial.scores_training else None
    n_train, n_test = frozen([s.n_train for s in splits]), frozen([len(s.test) for s in splits])
    if not math.isfinite(estimate):
        ends = math.nan, math.nan
    elif run.pools(name) or np.ptp(scores) <= 1e-11 * abs(estimate):
        ends = uncertainty.interval_of_rows(uncertainty.held_out(run, name), estimate, level)
    else:
        evidence = train_scores if trial.data.has_rare_class else None
        shared = uncertainty.overlap(scores, evidence, n_test.sum() / n_train.sum())
        ends = uncertainty.interval_of_splits(scores, shared, level)
    low, high = np.clip(ends, *scoring.range).tolist()
    return Assessment(
        metric=name,
        estimate=estimate,
        low=low,
        high=high,
        confidence_level=level,
        scores=scores,
        train_scores=train_scores,
        n_train=n_train,
        n_test=n_test,
        n_rows=len(trial.data.y),
        test_rows=tuple(split.test for split in splits),
        outputs=tuple(
            scoring.read(o[scoring.output]) if o else None for o in run.outputs[:n_splits]
        ),
        failures=tuple(run.failures),
        seed=trial.seed,
        **(_bootstrap_estimates(run, name, estimate) if trial.design.is_bootstrap else {}),
    )


def _bootstrap_estimates(run: Run, name: str, out_of_bag: float) -> dict[str, float]:
    trial, apparent, chance = run.trial, float(run.scores[name][-1]), math.nan
    scoring = trial.scorings[name]
    if outputs := run.outputs[-1]:
        chance = point632.no_information(scoring, trial.data.y, outputs[scoring.output], trial.seed)
    higher = scoring.measure.higher_is_better
    sign = -1 if (apparent > chance if higher is None else higher) else 1
    plus = point632.point632_plus(sign * apparent, sign * out_of_bag, sign * chance)
    return {
        "apparent": apparent,
        "no_information": chance,
        "out_of_bag": out_of_bag,
        "point632": point632.point632(apparent, out_of_bag),
        "point632_plus": sign * plus,
    }


def columns_of(result: Assessment, **names: Any) -> dict[str, list[Any]]:
    n_splits = len(result.scores)
    columns = {key: [name] * n_splits for key, name in (names | {"metric": result.metric}).items()}
    training = np.full(n_splits, np.nan) if result.train_scores is None else result.train_scores
    return columns | {
        "split": list(range(n_splits)),
        "score": result.scores.tolist(),
        "train_score": training.tolist(),
        "n_train": result.n_train.tolist(),
        "n_test": result.n_test.tolist(),
    }


def joined(tables: list[dict[str, list[Any]]]) -> Any:
    return data_frame({key: [cell for table in tables for cell in table[key]] for key in tables[0]})


def frozen(values: Any) -> Array:
    return read_only(np.array(values))
