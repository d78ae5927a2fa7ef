"""How often each default 95% interval holds the truth, and each 5% comparison rejects a true null.

Run `python benchmarks/coverage.py [trials [data ...]]`. It prints the tables of docs/intervals.md,
and fails if, with 50 rows of each class, a coverage is outside 93-97% or a rate above 6.5%.
"""

import sys
import warnings
import zlib
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import special

from watermelon import UndefinedMeasureWarning
from watermelon.inference.intervals import Outputs, confidence_interval
from watermelon.measures.catalogue import MEASURES

TRIALS = 2000
PIECES = 8
POPULATION = 4_000_000  # rows, whose measures stand for the true ones
COVERAGE, MOST_REJECTED = (0.93, 0.97), 0.065
SHIFT = 1.2  # between the classes' scores, in standard deviations: an AUC of 0.8


class Data(NamedTuple):
    n_units: int
    share: float = 0.5  # of the positive class
    is_tied: bool = False
    is_weighted: bool = False
    cluster_size: int = 1


DATA = {
    "tiny": Data(30),
    "small": Data(100),
    "large": Data(3000, 0.3),
    "rare": Data(1000, 0.05),
    "tied": Data(200, 0.3, is_tied=True),
    "weighted": Data(200, 0.3, is_weighted=True),
    "clustered": Data(50, 0.3, cluster_size=8),
    "both": Data(50, 0.3, is_weighted=True, cluster_size=8),
}


def binary(rng, data, noise):
    y = noise()[0] > -special.ndtri(data.share)
    scores = noise() + SHIFT * y
    scores = scores.round() if data.is_tied else scores
    odds = SHIFT * (scores - SHIFT / 2) + special.logit(data.share)
    return y, map(Outputs, special.expit(odds), scores > SHIFT / 2 + 1 - 2 * data.share)


def three_classes(rng, data, noise):
    y = np.digitize(noise()[0], special.ndtri([data.share * 2 / 3, 0.5 + data.share / 3]))
    scores = np.stack([noise() + SHIFT * (y == k) for k in range(3)], -1)
    scores = scores.round() if data.is_tied else scores
    return y, [Outputs(s, s.argmax(1)) for s in scores]


def regression(rng, data, noise):
    y = 2 * noise()[0]
    predicted = y + noise()
    if data.is_tied:
        y, predicted = y.round(), predicted.round()
    return y, [Outputs(predictions=p) for p in predicted]


TASKS = {
    binary: [
        *("roc_auc", "average_precision", "break_even_point", "accuracy", "precision", "recall"),
        *("f1", "balanced_accuracy", "mcc", "kappa", "brier", "log_loss", "cost_curve_area"),
    ],
    three_classes: ["f1_macro", "roc_auc_ovr"],
    regression: ["mse", "mae", "r2"],
}


def sample(task, rng, data):
    """The truth, two equally good and correlated models, and the options of the call."""
    sizes = 1 + rng.poisson(data.cluster_size - 1, data.n_units)
    cluster = np.arange(data.n_units).repeat(sizes)

    def noise():
        """Standard normal for each model; they share half of it, and a cluster's rows 30%."""
        own = rng.normal(size=(3, len(cluster)))
        if data.cluster_size > 1:
            own = 0.7**0.5 * own + 0.3**0.5 * rng.normal(size=(3, data.n_units))[:, cluster]
        return (own[0] + own[1:]) / 2**0.5

    y, models = task(rng, data, noise)
    weights = rng.lognormal(0, 0.7, len(y)) if data.is_weighted else None
    options = {"sample_weight": weights, "cluster": cluster if data.cluster_size > 1 else None}
    return y, dict(zip("ab", models, strict=True)), options


def true_values(task, rng, data):
    y, models, _ = sample(task, rng, data._replace(n_units=POPULATION, cluster_size=1))
    scores, predictions = models["a"]
    return [
        MEASURES[name](y, predictions if MEASURES[name].takes in ("labels", "values") else scores)
        for name in TASKS[task]
    ]


def trials_of(task, rng, data, truths, n_trials):
    """For each trial and measure: the share of the two intervals that cover, and a rejection."""
    outcomes = []
    with warnings.catch_warnings(action="ignore", category=UndefinedMeasureWarning):
        for _ in range(n_trials):
            y, models, options = sample(task, rng, data)
            found = confidence_interval(TASKS[task], y, models, rng=rng, **options)
            outcomes.append(
                [
                    (
                        np.mean([found[m, name].low <= truth <= found[m, name].high for m in "ab"]),
                        found.compare("a", "b", name).significant,
                    )
                    for name, truth in zip(TASKS[task], truths, strict=True)
                ]
            )
    return outcomes


def rates(name, trials):
    """{measure: (coverage, false positives)} on one kind of data."""
    found = {}
    for task, measures in TASKS.items():
        rng = np.random.default_rng(zlib.crc32(f"{name} {task.__name__}".encode()))
        truths = true_values(task, rng, DATA[name])
        pieces = Parallel(-1)(
            delayed(trials_of)(task, own, DATA[name], truths, trials // PIECES)
            for own in rng.spawn(PIECES)
        )
        found |= zip(measures, np.concatenate(pieces).mean(0), strict=True)
    return found


def main(trials=TRIALS, *names):
    found = {name: rates(name, int(trials)) for name in names or DATA}
    for column, title in enumerate(["coverage, %", "false positives, %"]):
        print(f"\n| {title} | {' | '.join(found)} |\n|---|{'--:|' * len(found)}")
        for measure in next(iter(found.values())):
            cells = (f"{100 * of_data[measure][column]:.1f}" for of_data in found.values())
            print(f"| `{measure}` | {' | '.join(cells)} |")
    misses = [
        f"{measure} on {name} data"
        for name, of_data in found.items()
        for measure, (covered, rejected) in of_data.items()
        if name != "tiny"
        and not (COVERAGE[0] <= covered <= COVERAGE[1] and rejected <= MOST_REJECTED)
    ]
    return f"missed: {', '.join(misses)}" if misses else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
