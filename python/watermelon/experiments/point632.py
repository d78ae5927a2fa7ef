"""Efron's .632 and .632+ estimates, which temper the pessimism of the out-of-bag score."""

import math

import numpy as np

from watermelon._base.arrays import Array
from watermelon.experiments.fitting.trials import Run
from watermelon.experiments.inputs.data import take
from watermelon.experiments.inputs.scoring import Scoring
from watermelon.measures.measure import Declared
from watermelon.summaries.sums import squared_error

_PAIRINGS = 100


def estimates(run: Run, name: str) -> dict[str, float]:
    trial, apparent, chance = run.trial, float(run.scores[name][-1]), math.nan
    scoring, out_of_bag = trial.scorings[name], run.estimate(name)
    if outputs := run.outputs[-1]:
        chance = no_information(scoring, outputs[scoring.output], trial.seed)
    higher = scoring.measure.higher_is_better
    sign = -1 if (apparent > chance if higher is None else higher) else 1
    plus = point632_plus(sign * apparent, sign * out_of_bag, sign * chance)
    return {
        "apparent": apparent,
        "no_information": chance,
        "out_of_bag": out_of_bag,
        "point632": 0.368 * apparent + 0.632 * out_of_bag,
        "point632_plus": sign * plus,
    }


def point632_plus(apparent: float, out_of_bag: float, no_information: float) -> float:
    """From errors, where lower is better. The out-of-bag error is capped throughout."""
    if math.isnan(no_information):
        return math.nan
    capped = min(out_of_bag, no_information)
    overfitting = (capped - apparent) / (no_information - apparent) if capped > apparent else 0
    weight = 0.632 / (1 - 0.368 * overfitting)
    return (1 - weight) * apparent + weight * capped


def no_information(scoring: Scoring, output: Array, seed: int) -> float:
    """The score over all pairs of one row's truth and another's output, without listing them."""
    measure, truth, rows = scoring.measure, scoring.truth, np.arange(len(scoring.truth))
    if scoring.scorer:
        return math.nan
    if scoring.ranks_rows:  # every class gets the same scores, as if they were all tied
        return scoring(rows, np.full(output.shape, 1 / output[0].size))
    if isinstance(measure, Declared) and output.ndim == 1:
        if getattr(measure.definition.summariser, "term", None) is squared_error:
            # Its mean depends only on the means and the variances, which four rows can match.
            signs = zip((truth, output), ([-1, -1, 1, 1], [-1, 1, -1, 1]), strict=True)
            return float(measure(*(v.mean() + np.multiply(s, v.std()) for v, s in signs)))
        if measure.takes == "labels":
            true, guessed = np.unique_all(np.asarray(truth)), np.unique_all(output)
            if len(true.values) * len(guessed.values) <= _PAIRINGS * len(rows):
                i, j = (index.ravel() for index in np.meshgrid(true.indices, guessed.indices))
                weights = np.outer(guessed.counts, true.counts).ravel() / len(rows)
                return float(measure(take(truth, i), output[j], sample_weight=weights))
    # Each turn of a shuffled order is a random pairing; all n turns would be all the pairs.
    order = np.random.default_rng(seed).permutation(rows)
    turns = rows[:_PAIRINGS]
    return float(np.mean([scoring(rows, output[np.roll(order, turn)]) for turn in turns]))
