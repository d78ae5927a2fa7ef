"""Intervals and paired comparisons of stored outputs.

Each sample has two equally good models, a and b, and a better one, c. Coverage is that of a's
interval, false positives are between a and b, and power and the difference between c and b.
"""

import re
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from simulations import ANY, Family, at_least, at_most
from watermelon import by_group, compare, delong_test
from watermelon.inference.intervals import Outputs, confidence_interval
from watermelon.measures.registry import as_measure

POPULATION = 1_000_000  # rows, whose measures stand for the true ones
_MEANS = {}  # over many queries


class Data(NamedTuple):
    n_rows: int
    share: float = 0.3  # of the positive class
    auc: float = 0.8
    gain: float = 0.3  # of model c, in standard deviations
    spreads: tuple = (1, 1)  # of the positives' scores, in a and in the others
    likeness: float = 0.5  # the correlation of the models' noise
    sharpness: tuple = (0.5, 0.5, 0.5)  # each model's factor on the log odds; 1 is calibrated
    offsets: tuple = (0, 0, 0)  # what each adds to them
    is_tied: bool = False
    sigma: float = 0  # of log-normal weights
    negative_weight: float = 1  # the negatives are as much rarer in the sample
    least_chance: float = 1  # of being in the sample, which a row with low scores has
    steepness: float = 12  # with which that chance rises with a row's rank
    threshold: float | None = None  # on the negatives' scale
    clusters: tuple = ()  # their sizes, in proportion
    correlation: float = 0.3  # of the rows in a cluster
    tail: float = np.inf  # the degrees of freedom of the noise
    n_classes: int = 3
    decay: float = 0.5  # class k is k to this power rarer than the first


def binary(data, noise, rng):
    y = noise()[0] > -special.ndtri(data.share)
    spreads = np.array([*data.spreads, data.spreads[1]])[:, None]
    shifts = special.ndtri(data.auc) * np.hypot(1, spreads) + [[0], [0], [data.gain]]
    scores = noise() * np.where(y, spreads, 1) + shifts * y
    scores, shift = scores.round() if data.is_tied else scores, shifts[0, 0]
    odds = shift * (scores - shift / 2) + special.logit(data.share)
    threshold = data.threshold or shift / 2 + 1 - 2 * data.share
    odds = np.c_[list(data.sharpness)] * odds + np.c_[list(data.offsets)]
    return y, map(Outputs, special.expit(odds), scores > threshold)


def exponential(data, noise, rng):
    """Scores with a long right tail, whose ROC curve is a power. The probabilities are true."""
    y = noise()[0] > -special.ndtri(data.share)
    means = data.auc / (1 - data.auc) * np.exp([[0], [0], [2 * data.gain]])
    scores = -special.log_ndtr(-noise()) * np.where(y, means, 1)
    odds = scores * (1 - 1 / means) - np.log(means) + special.logit(data.share)
    return y, map(Outputs, special.expit(odds.clip(max=30)), odds > 0)


def blind_spot(data, noise, rng):
    """Model a takes a tenth of the positives for negatives, and makes up for it on the rest."""
    y = noise()[0] > -special.ndtri(data.share)
    aucs = np.array([[(data.auc - 0.05) / 0.9], [data.auc], [data.auc]])
    shifts = y * (2**0.5 * special.ndtri(aucs) + [[0], [0], [data.gain]])
    shifts[0] *= rng.random(len(y)) > 0.1
    scores = noise() + shifts
    return y, map(Outputs, scores, scores > 1)


def mislabelled(data, noise, rng):
    """One label in fifty is wrong, so every model has a few gross errors."""
    y, models = binary(data, noise, rng)
    return y ^ (rng.random(len(y)) < 0.02), models


def counts(data, noise, rng):
    """Poisson counts, and forecasts of their means that are off by a factor."""
    means = np.exp(1 + noise()[0] / 2)
    factors = np.exp(noise() * [[0.4], [0.4], [0.4 * (1 - data.gain)]])
    return rng.poisson(means) + 0.0, [Outputs(None, means * own) for own in factors]


def whole_counts(data, noise, rng):
    y, models = counts(data, noise, rng)
    return y, [Outputs(None, own.predictions.round()) for own in models]


def classes(data, noise, rng):
    sizes = np.arange(1, data.n_classes + 1) ** -data.decay
    y = np.digitize(special.ndtr(noise()[0]), sizes.cumsum()[:-1] / sizes.sum())
    if data.n_classes > 10:  # rare classes are harder
        right = noise() + np.c_[[0, 0, data.gain]] > np.linspace(-1.2, 0.2, data.n_classes)[y]
        return y, [Outputs(None, np.where(own, y, rng.permutation(y))) for own in right]
    shifts = np.array([[1.2], [1.2], [1.2 + data.gain]])
    scores = np.stack([noise() + shifts * (y == k) for k in range(data.n_classes)], -1)
    return y, [Outputs(own, own.argmax(1)) for own in scores]


def regression(data, noise, rng):
    y, errors = 20 + 2 * noise()[0], noise()
    if data.tail < np.inf:
        errors /= np.sqrt(rng.chisquare(data.tail, errors.shape) / (data.tail - 2))
    return y, [Outputs(None, y + own) for own in errors * [[1], [1], [1 - data.gain / 2]]]


def sample(task, data, rng):
    """The truth, the three models, and the options of the call."""
    cluster = None
    if data.clusters:
        shares = np.cumsum(data.clusters) / sum(data.clusters)
        cluster = shares.searchsorted((np.arange(data.n_rows) + 0.5) / data.n_rows)

    def noise():
        own = rng.normal(size=(4, data.n_rows))
        if data.clusters:
            shared = rng.normal(size=(4, len(data.clusters)))[:, cluster]
            own = (1 - data.correlation) ** 0.5 * own + data.correlation**0.5 * shared
        return data.likeness**0.5 * own[0] + (1 - data.likeness) ** 0.5 * own[1:]

    y, models = task(data, noise, rng)
    weights = rng.lognormal(0, data.sigma, len(y)) if data.sigma else None
    if data.negative_weight != 1:
        weights = np.where(y, 1.0, data.negative_weight)
    if data.least_chance < 1:
        models = list(models)
        ranks = (models[0].scores + models[1].scores).argsort().argsort() / len(y)
        chances = data.least_chance + (1 - data.least_chance) * ranks**data.steepness
        drawn = rng.random(len(y)) < chances
        y, weights = y[drawn], 1 / chances[drawn]
        models = [Outputs(*(column[drawn] for column in own[:2])) for own in models]
    return y, dict(zip("abc", models, strict=True)), {"sample_weight": weights, "cluster": cluster}


@cache
def true_values(task, data, metrics):
    """For each metric, that of a, and that of c less that of b."""
    whole = data._replace(n_rows=POPULATION, clusters=(), sigma=0, least_chance=1)
    y, models, options = sample(task, whole, np.random.default_rng(0))

    def value(measure, model):
        output = models[model][measure.takes in ("labels", "values")]
        return measure(y, output, sample_weight=options["sample_weight"])

    def as_share(top):  # of the population, as the top rows are of the sample
        return f"precision@{int(top[1]) * POPULATION // data.n_rows}"

    metrics = [re.sub(r"precision@(\d+)", as_share, metric) for metric in metrics]
    values = [[value(as_measure(metric), model) for model in "abc"] for metric in metrics]
    if data.tail < np.inf:  # a million rows do not settle a mean of such squares
        values[0] = [1, 1, (1 - data.gain / 2) ** 2]
    return [(a, c - b) for a, b, c in values]


def trial(task, data, metrics, rng, subjects=()):
    y, models, options = sample(task, data, rng)
    truths = dict(zip(metrics, true_values(task, data, metrics), strict=True))
    names = [name for name in metrics if name in (subjects or metrics)]
    joint, outcome = confidence_interval(names, y, models, **options), {}
    for name in names:
        truth, gain = truths[name]
        interval, null, better = joint["a", name], *(joint.compare(m, "b", name) for m in "ac")
        if np.isnan(interval.low):
            continue
        outcome[name, "coverage"] = interval.low <= truth <= interval.high
        outcome[name, "width"] = interval.high - interval.low
        outcome[name, "false positives"] = null.pvalue <= null.alpha  # even with a warning
        outcome[name, "power"] = better.significant
        outcome[name, "difference covered"] = better.low <= gain <= better.high
        if metrics == ("roc_auc",) and all(option is None for option in options.values()):
            for figure, model in {"false positives": "a", "power": "c"}.items():
                published = delong_test(y, models[model].scores, models["b"].scores)
                outcome[name, f"DeLong's {figure}"] = published.significant
        if data.tail < np.inf or data.n_classes > 10 or data.clusters or task is counts:
            outcome[name, "warned"] = bool(interval.warning)
            outcome[name, "covered or warned"] = outcome[name, "coverage"] or bool(interval.warning)
    return outcome


def family(name, task, metrics, data, trials=400, quick=0, **bounds):
    bounds = {"difference_covered": at_least(0.93)} | bounds
    bounds = {figure.replace("_", " "): bound for figure, bound in bounds.items()}
    return Family(
        name,
        partial(trial, task, data, tuple(metrics.split())),
        trials,
        bounds,
        quick,
        can_focus=True,
    )


def few_discordant(only_a, only_b, rng):
    """Models that differ on these shares of 200 rows."""
    draws, y = rng.random(200), np.ones(200, bool)
    a, b = draws > 0.1 + only_b, (draws > 0.1) & (draws < 1 - only_a)
    result = compare("accuracy", y, a, b)
    return {
        "coverage": result.low <= only_a - only_b <= result.high,
        "width": result.high - result.low,
    }


def far_tail(data, rng):
    """Tests at the level that Holm's correction gives one of fifty segments."""
    y, models, _ = sample(binary, data, rng)
    joint = confidence_interval(["roc_auc", "f1"], y, {model: models[model] for model in "ab"})
    return {
        (name, "p < 0.001"): joint.compare("a", "b", name).pvalue < 0.001
        for name in ("roc_auc", "f1")
    }


def in_time(rng):
    """Errors that follow each other with a correlation of 0.9, in 20 blocks."""
    from scipy.signal import lfilter

    a, b = lfilter([1], [1, -0.9], rng.normal(size=(2, 2100)))[:, 100:]
    call = partial(compare, "mse", np.zeros(2000), a, b)
    return {
        "false positives": call(cluster=np.arange(2000) // 100).significant,
        "without blocks": call().significant,
    }


def skewed_against_even(rng):
    """Equal means of 25 items, as in one of 16 segments. A sample may lack the long tail,
    so no test holds a level as low as Holm's correction asks for there.
    """
    a, b = (rng.lognormal(-(sigma**2) / 2, sigma, 25) for sigma in (1, 0.2))
    pvalue = compare("mean", None, a, b).pvalue
    return {"false positives": pvalue <= 0.05, "p < 0.003": pvalue < 0.003}


def planned(metric, data, rng):
    """A pilot sample plans the rows for 80% power, and a margin is held at its very edge."""
    ((_, gain),) = true_values(binary, data, (metric,))

    def compared(n_rows, **options):
        y, models, _ = sample(binary, data._replace(n_rows=n_rows), rng)
        c, b = (models[model][as_measure(metric).takes == "labels"] for model in "cb")
        return compare(metric, y, b, c, **options)

    pilot = compared(data.n_rows, margin=gain)
    return {
        "power": compared(pilot.rows_needed(gain)).significant,
        "no worse, wrongly": pilot.no_worse,
    }


def within(metric, rng):
    def queries(rng, n):
        query = np.arange(n).repeat(rng.integers(5, 25, n))
        y, models, _ = sample(binary, Data(len(query)), rng)
        return y, {model: models[model].scores for model in "ab"}, query

    if metric not in _MEANS:
        y, models, query = queries(np.random.default_rng(0), 30_000)
        _MEANS[metric] = by_group(metric, y, models["a"], query).mean()
    y, models, query = queries(rng, 60)
    joint = confidence_interval(metric, y, models, within=query)
    return {
        "coverage": joint["a"].low <= _MEANS[metric] <= joint["a"].high,
        "false positives": joint.compare("a", "b").significant,
    }


def by_function(data, rng):
    y, models, options = sample(regression, data, rng)
    outputs = {model: models[model].predictions for model in "ab"}

    def median_error(truth, predicted):
        return np.median(np.abs(truth - predicted))

    joint = confidence_interval(median_error, y, outputs, n_resamples=200, rng=rng, **options)
    return {
        "coverage": joint["a"].low <= special.ndtri(0.75) <= joint["a"].high,
        "false positives": joint.compare("a", "b").significant,
    }


OF_CLASSES = "roc_auc average_precision accuracy f1 mcc log_loss"
OTHERS = "precision balanced_accuracy brier break_even_point ks cost_curve_area ece"
POINTS = "recall@fpr=0.1 recall@fpr=0.01 precision@recall=0.9 precision@recall=0.99 lift@10%"
RANKINGS = "roc_auc average_precision break_even_point ks recall@fpr=0.1 precision@recall=0.6"
USUAL = {
    "100 rows": Data(100, 0.5, gain=0.6),
    "3,000 rows": Data(3000, gain=0.15),
    "5% positive": Data(1000, 0.05, gain=0.5),
    "weights": Data(300, sigma=0.7, gain=0.5),
    "50 clusters": Data(400, clusters=(1, 2, 3, 4, 5) * 10, gain=0.5),
}
# No method is known to keep its level on these, so the result has to say so.
UNKNOWN = {"coverage": ANY, "difference_covered": ANY, "covered_or_warned": at_least(0.93)}
FAMILIES = [
    *(family(name, binary, OF_CLASSES, data, 300) for name, data in USUAL.items()),
    *(family(f"{name}, other measures", binary, OTHERS, data, 200) for name, data in USUAL.items()),
    *(
        family(f"{name}, regression", regression, "mse r2 mape", data, 300)
        for name, data in USUAL.items()
    ),
    *(
        family(f"operating points, {name}", binary, POINTS, data, 200)
        for name, data in {
            "60 positives": Data(200, gain=0.6),
            "60 positives, AUC 0.97": Data(300, 0.2, 0.97, gain=0.6),
            "5,000 rows": Data(5000, 0.1),
            "tied scores": Data(300, is_tied=True, gain=0.6),
        }.items()
    ),
    *(
        family(f"nearly the same ranking, {name}", task, RANKINGS, data, 300)
        for name, (task, data) in {
            "3,000 rows": (binary, Data(3000, gain=3e-4, likeness=1 - 1e-6)),
            "weights": (binary, Data(3000, 0.1, 0.9, 3e-3, likeness=1 - 1e-4, sigma=0.7)),
            "clusters": (
                exponential,
                Data(4000, gain=1e-3, likeness=1 - 1e-5, clusters=(1, 3) * 99),
            ),
            "20,000 rows": (exponential, Data(20_000, 0.2, gain=1e-4, likeness=1 - 1e-7)),
        }.items()
    ),
    family("a nearly random model", binary, "ks cost_curve_area", Data(300, 0.2, 0.51), 300),
    *(
        family(f"a calibrated model, {name}", binary, "ece", Data(500, gain=0, **wrong))
        for name, wrong in {
            "against a timid one": {"sharpness": (1, 1, 0.5)},
            "against a shifted one": {"sharpness": (1, 1, 1), "offsets": (0, 0, 0.3)},
        }.items()
    ),
    family("under one error", binary, "accuracy f1", Data(200, auc=0.99997), 600),
    *(
        Family(f"within queries, {metric}", partial(within, metric), 300)
        for metric in ("gauc", "ndcg@10", "mrr")
    ),
    family("three classes", classes, "f1_macro roc_auc_ovr top_2_accuracy", Data(200), 300),
    family("tied scores", binary, "roc_auc average_precision", Data(200, is_tied=True)),
    family("AUC 0.95, 10 positives", binary, "roc_auc", Data(210, 0.05, 0.95), 600, quick=150),
    family("AUC 0.95, 25 positives", binary, "roc_auc cost_curve_area", Data(200, 0.12, 0.95)),
    family(
        "AUC 0.95, 50 positives",
        binary,
        "roc_auc",
        Data(250, 0.2, 0.95, 0.61),
        1000,
        power=at_least(0.4),
    ),
    family(
        "unlike curves, AUC 0.95", binary, "roc_auc", Data(250, 0.1, 0.95, spreads=(3, 0.5)), 1000
    ),
    family(
        "AUC 0.95, wide positives", binary, "roc_auc", Data(500, 0.05, 0.95, spreads=(3, 3)), 600
    ),
    family("AUC 0.99, 50 positives", binary, "roc_auc", Data(500, 0.1, 0.99), 600),
    family(
        "AUC 0.99, wide positives", binary, "roc_auc", Data(400, 0.25, 0.99, spreads=(2, 2)), 600
    ),
    family(
        "unlike curves, 10 positives", binary, "roc_auc", Data(210, 0.05, spreads=(3, 0.5)), 1000
    ),
    family(
        "unlike curves, 25 positives", binary, "roc_auc", Data(250, 0.1, 0.9, spreads=(3, 1)), 1000
    ),
    family(
        "negatives of weight 100",
        binary,
        "precision f1 average_precision",
        Data(2200, 1 / 11, 0.999, negative_weight=100, threshold=3.29),
        quick=40,
    ),
    *(
        family(
            f"drawn by score, {name}", binary, "roc_auc recall average_precision", data, quick=20
        )
        for name, data in {
            "8% positive": Data(4000, 0.08, 0.87, least_chance=0.03, threshold=0.8),
            "30% positive": Data(2000, 0.3, 0.9, least_chance=0.05, steepness=4),
            "2% positive": Data(20_000, 0.02, 0.93, least_chance=0.01, steepness=30, threshold=1.5),
        }.items()
    ),
    family("very uneven weights", binary, "accuracy", Data(200, 0.5, 0.99, sigma=1.5), 1000, 100),
    family("three clusters", binary, "accuracy", Data(300, clusters=(1, 1, 1)), 1000, 100),
    family("half in one cluster", binary, "roc_auc", Data(600, clusters=(30, *[1] * 30)), 1000),
    *(
        Family(f"differing on {a:.1%} and {b:.1%}", partial(few_discordant, a, b), 500, quick=50)
        for a, b in [(0.005, 0), (0.01, 0), (0.015, 0.005)]
    ),
    family("errors of t(5)", regression, "mse mae", Data(200, tail=5), 600, **UNKNOWN),
    family(
        "errors of t(3)",
        regression,
        "mse",
        Data(200, tail=3),
        600,
        **UNKNOWN | {"covered_or_warned": at_least(0.85)},
    ),
    family(
        "100 long-tailed classes",
        classes,
        "f1_macro",
        Data(1000, n_classes=100, decay=1.2),
        200,
        **UNKNOWN,
    ),
    *(
        family(
            f"{k} even classes of {size} rows",
            classes,
            "f1_macro precision_macro f1_weighted mcc",
            Data(k * size, n_classes=k, decay=0),
            300,
        )
        for k, size in [(200, 10), (100, 20), (100, 5), (30, 10)]
    ),
    family(
        "negatives of weight 50",
        binary,
        "average_precision break_even_point",
        Data(1000, 0.4, 0.96, likeness=0.7, negative_weight=50),
        1000,
    ),
    family(
        "exponential scores, negatives of weight 20",
        exponential,
        "break_even_point",
        Data(600, 0.3, 0.93, negative_weight=20),
    ),
    family("KS, 20 positives", binary, "ks", Data(2000, 0.01, 0.94, 0.5), 1000),
    family("log-normal errors", counts, "mae rmse r2", Data(150, gain=0.4), 600, **UNKNOWN),
    family(
        "wrong labels",
        mislabelled,
        "roc_auc average_precision kappa precision@20 precision@recall=0.7",
        Data(500, 0.15, 0.98, 0.6, likeness=0.8),
        300,
    ),
    family("exponential scores, calibrated", exponential, "ece", Data(400, 0.1, 0.85), 600),
    Family("a skewed mean of 25", skewed_against_even, 1500, {"p < 0.003": at_most(0.015)}),
    Family("errors that correlate in time", in_time, 600, {"false positives": at_most(0.075)}),
    Family("a plain function", partial(by_function, Data(101)), 150),
    *(
        family(f"median error, {name}", task, "median_absolute_error", data, 1000)
        for name, (task, data) in {
            **{name: (regression, data) for name, data in USUAL.items() if "%" not in name},
            "20 rows": (regression, Data(20, gain=1.2)),
            "like models": (regression, Data(200, likeness=0.99, gain=0.2)),
            "12 uneven clusters": (regression, Data(600, gain=0.6, clusters=(1, 2, 5) * 4)),
            "whole numbers": (whole_counts, Data(300, likeness=0.9, gain=0.9)),
        }.items()
    ),
    *(
        Family(
            f"far tail, {n} positives",
            partial(far_tail, Data(100, n / 100)),
            2000,
            {"p < 0.001": at_most(0.002)},
        )
        for n in (4, 15)
    ),
    *(
        Family(
            f"rows needed, {metric}",
            partial(planned, metric, Data(1000)),
            500,
            {"power": (0.75, 0.87), "no worse, wrongly": at_most(0.035)},
        )
        for metric in ("accuracy", "roc_auc")
    ),
]

# These were added after the methods were fixed. Keep them so: tune on the families above.
UNSEEN = {
    "exponential scores, 40 positives": (exponential, OF_CLASSES + " ks", Data(400, 0.1, 0.85)),
    "exponential scores, 2,000 rows": (exponential, "ks ece brier", Data(2000, gain=0.15)),
    "exponential scores, top rows": (
        exponential,
        "precision@10 precision@50 lift@5% precision@recall=0.75 recall@fpr=0.05",
        Data(600, 0.1, 0.75),
    ),
    "a blind spot, 30 positives": (blind_spot, "roc_auc", Data(300, 0.1, 0.9, 0.6)),
    "a blind spot, 120 positives": (blind_spot, "roc_auc", Data(600, 0.2, 0.94, 0.4)),
    "wrong labels, like models": (
        mislabelled,
        "roc_auc precision@30 lift@5% break_even_point recall@fpr=0.02",
        Data(800, 0.1, 0.93, 0.4, likeness=0.9),
    ),
    "a blind spot, 40 clusters": (
        blind_spot,
        "roc_auc",
        Data(500, 0.25, 0.88, 0.5, clusters=(1, 3) * 20),
    ),
    "12 uneven clusters": (
        exponential,
        "roc_auc balanced_accuracy recall@fpr=0.2 precision@60",
        Data(600, clusters=(1, 2, 5) * 4, correlation=0.15),
    ),
    "uneven weights": (
        exponential,
        "roc_auc f1 ks precision@recall=0.6 lift@20%",
        Data(800, 0.2, sigma=1.1),
    ),
    "400 classes of 7 rows": (
        classes,
        "f1_macro balanced_accuracy kappa",
        Data(2800, n_classes=400, decay=0.1, gain=0.15),
    ),
    "wrong labels, negatives of weight 10": (
        mislabelled,
        "average_precision break_even_point ks",
        Data(800, 0.25, 0.92, 0.5, negative_weight=10),
    ),
    "exponential scores, 15 positives": (exponential, "ks", Data(600, 0.025, 0.9)),
    "forecasts of counts": (counts, "mae", Data(60, gain=0.6)),
    "an overconfident model": (binary, "ece", Data(1500, 0.15, gain=0, sharpness=(1.1, 1.1, 1.6))),
}
FAMILIES += [family(f"unseen, {name}", *row, trials=300) for name, row in UNSEEN.items()]
