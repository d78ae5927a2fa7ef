"""Whole verdicts of `evaluate`: their false claims, their power, and chosen thresholds."""

from dataclasses import astuple
from functools import partial

import numpy as np
from scipy.special import ndtr

from simulations import Family, at_least, at_most
from watermelon import evaluate

VERDICT = {"false claims": at_most(0.075)}


def noises(rng, n_models, n_rows, shared):
    """Standard normal for each model, with the correlation `shared` between any two."""
    common = rng.normal(size=n_rows)
    return shared**0.5 * common + (1 - shared) ** 0.5 * rng.normal(size=(n_models, n_rows))


def report(rng, y, outputs, kind="scores", columns=(), **options):
    models = {f"m{i}": output for i, output in enumerate(outputs)}
    data = {"y": y, **models, **dict(columns)}
    return evaluate(data, label="y", **{kind: [*models]}, rng=rng, **options)


def makes_a_claim(result):
    return any(words in result.verdict for words in ("more than chance", "is better than"))


def claims_of(result):
    """Of equal models, so that every claim is false."""
    return {"false claims": makes_a_claim(result), "about segments": "segment" in result.verdict}


def equal_in_segments(n_models, n_segments, size, share, metric, rng):
    y = rng.random(n_rows := n_segments * size) < share
    scores = 1.5 * y + noises(rng, n_models, n_rows, 0.5)
    options = {"threshold": 1.0} if metric == "f1" else {}
    columns = {"s": np.arange(n_rows) % n_segments}
    result = report(rng, y, scores, columns=columns, by="s", metrics=metric, **options)
    return claims_of(result)


def equal_errors_in_segments(rng):
    """Three models with heavy-tailed errors, in segments of very different sizes."""
    y, segment = rng.normal(size=900), np.minimum(rng.geometric(0.3, 900), 10)
    errors = noises(rng, 3, 900, 0.3) * np.exp(0.5 * rng.normal(size=(3, 900)))
    return claims_of(
        report(rng, y, y + errors, "predictions", {"s": segment}, by="s", metrics="rmse")
    )


def equal_items_in_clusters(rng):
    """Right or wrong, on four samples of each of 150 items in five topics."""
    item = np.arange(600) // 4
    skills = noises(rng, 2, 150, 0.6)[:, item] + 0.7 * rng.normal(size=(2, 600))
    data = {"a": skills[0] > -1, "b": skills[1] > -1, "item": item, "topic": item % 5}
    options = {"cluster": "item", "by": "topic", "higher_is_better": True}
    return claims_of(evaluate(data, values=["a", "b"], **options))


def equal_latencies_in_segments(n_segments, rng):
    """The means are equal, but one model has a long tail."""
    spreads = np.array([[1], [0.2]])
    a, b = np.exp(0.3 * rng.normal(size=400) + spreads * rng.normal(size=(2, 400)) - spreads**2 / 2)
    data = {"a": a, "b": b, "s": rng.integers(n_segments, size=400)}
    return claims_of(evaluate(data, values=["a", "b"], higher_is_better=False, by="s"))


def equal_costs_in_segments(rng):
    """The share of positives differs by segment, so the common threshold suits none of them."""
    segment = np.arange(3000) % 4
    y = rng.random(3000) < np.take([0.03, 0.1, 0.3, 0.6], segment)
    scores, columns = (1.3 * y + noises(rng, 2, 3000, 0.7)).round(1), {"s": segment}
    return claims_of(report(rng, y, scores, columns=columns, by="s", costs=(3, 1), metrics="cost"))


def equal_on_uneven_classes(rng):
    """Three models of six classes, of which the last has about a dozen rows."""
    y = rng.choice(6, 600, p=[0.45, 0.25, 0.15, 0.08, 0.05, 0.02])
    guesses = np.where(noises(rng, 3, 600, 0.4) < 0.7, y, rng.integers(6, size=(3, 600)))
    return claims_of(report(rng, y, guesses, "predictions", metrics=["f1_macro", "accuracy"]))


def equal_with_weights_and_two_segmentations(rng):
    y = rng.random(1200) < 0.15
    chances = ndtr(1.2 * y - 1.2 + 0.8 * noises(rng, 2, 1200, 0.6))
    columns = {"w": rng.lognormal(0, 0.8, 1200), "s": rng.integers(4, size=1200)}
    columns["t"], by = rng.integers(7, size=1200), [["s"], ["t"]]
    return claims_of(
        report(rng, y, chances, columns=columns, weight="w", by=by, metrics="log_loss")
    )


def equal_for_each_user(rng):
    """Each model suits some users better than others."""
    y, user = rng.random(800) < 0.3, rng.integers(40, size=800)
    scores = (1 + 0.5 * rng.normal(size=(3, 40)))[:, user] * y + noises(rng, 3, 800, 0.5)
    return claims_of(report(rng, y, scores, columns={"u": user}, within="u", metrics="roc_auc"))


def two_share_the_lead(rng):
    """Of six regressors, the first is much like the worse ones, and the second is not."""
    y, errors = rng.normal(size=300), noises(rng, 6, 300, 0.8)
    errors[1], errors[2:] = rng.normal(size=300), 1.15 * errors[2:]
    result = report(rng, y, y + errors, "predictions", metrics="mae")
    return {"false claims": not {"m0", "m1"} <= {*result.contenders}}


def better_in_one_measure(rng):
    """The first model raises fewer false alarms. The recalls are equal."""
    y = rng.random(1500) < 0.3
    flags = noises(rng, 2, 1500, 0.5) > np.where(y, -0.7, [[1.5], [1.0]])
    result = report(rng, y, flags, "predictions")
    return {"power": result.best == "m0", "false claims": "however" in result.verdict}


def gate(metric, rng):
    """The challenger is worse by exactly the margin."""
    y, shifts = rng.random(800) < 0.5, np.array([1.5, 1.35])
    scores = shifts[:, None] * (y - 0.5) + noises(rng, 2, 800, 0.8)
    truths = ndtr(shifts / (2**0.5 if metric == "roc_auc" else 2))
    options = {"baseline": "m0", "margin": truths[0] - truths[1], "metrics": metric}
    options |= {} if metric == "roc_auc" else {"threshold": 0}
    return {"false passes": report(rng, y, scores, **options).passed}


def rows_promised(metric, rng):
    """A pilot of 1,000 rows says how many rows show the true difference, and so many are drawn."""
    shifts, options = np.array([1.4, 1.25]), {} if metric == "roc_auc" else {"threshold": 0}
    truths = ndtr(shifts / (2**0.5 if metric == "roc_auc" else 2))

    def of_rows(n):
        y = rng.random(n) < 0.5
        scores = shifts[:, None] * (y - 0.5) + noises(rng, 2, n, 0.7)
        return report(rng, y, scores, metrics=metric, **options)

    needed = of_rows(1000).compare("m0", "m1").rows_needed(truths[0] - truths[1])
    return {"power": of_rows(needed).best == "m0"}


def random_in_a_segment(rng):
    """The challenger is a little better in nine segments, and so either model may lead."""
    y, segment = rng.random(n := 9200) < 0.3, np.minimum(np.arange(n) // 1000, 9)
    shifts = [np.full(n, 1.2), np.where(segment == 9, 0, 1.23)]
    scores = np.multiply(shifts, y) + noises(rng, 2, n, 0.5)
    result = report(rng, y, scores, columns={"s": segment}, by="s", metrics="roc_auc")
    return {"power": "segment 9, m0 is better than m1" in result.verdict}


def one_of_many(n_models, metric, lead, shared, rng):
    """The first model is better by `lead`; the others are equal."""
    y, shifts = rng.random(500) < 0.5, 1.2 + lead * (np.arange(n_models) == 0)
    scores = shifts[:, None] * (y - 0.5) + noises(rng, n_models, 500, shared)
    if metric == "roc_auc":
        result, truths = report(rng, y, scores, metrics=metric), ndtr(shifts / 2**0.5)
    else:
        result, truths = report(rng, y, scores > 0, "predictions", metrics=metric), ndtr(shifts / 2)
    model, _, low, high = astuple(result.leader)
    outcome = {"coverage": low <= truths[int(model[1:])] <= high, "width": high - low}
    if not lead:
        return outcome | {"false claims": makes_a_claim(result)}
    return outcome | {"power": result.best == "m0", "false claims": "m0" not in result.contenders}


def chosen_threshold(n_rows, share, shift, spread, fn_cost, shared, rng):
    """Two equal models, whose positives' scores have the deviation `spread`."""
    y = rng.random(n_rows) < share
    scores = shift * y + noises(rng, 2, n_rows, shared) * np.where(y, spread, 1)
    metrics = ["cost", "precision", "recall"]
    result = report(rng, y, scores, costs=(fn_cost, 1), metrics=metrics)
    threshold = result.threshold("m0")
    tp, fp = share * ndtr((shift - threshold) / spread), (1 - share) * ndtr(-threshold)
    truths = [fn_cost * (share - tp) + fp, tp / (tp + fp) if tp + fp else np.nan, tp / share]
    rows = result.to_frame().query("model == 'm0'").set_index("metric")
    tests = result.comparisons().set_index("metric").significant
    outcome = {"false claims": makes_a_claim(result)}
    for metric, truth in zip(metrics, truths, strict=True):
        low, high = rows.low[metric], rows.high[metric]
        outcome[metric, "coverage"] = np.nan if np.isnan(low + truth) else low <= truth <= high
        outcome[metric, "width"] = high - low
        outcome[metric, "false positives"] = tests.get(metric, False)
    return outcome


FAMILIES = [
    *(
        Family(
            f"{k} equal models in {n} segments of {size} rows, {share:.0%} positive, {metric}",
            partial(equal_in_segments, k, n, size, share, metric),
            trials,
            VERDICT,
        )
        for k, n, size, share, metric, trials in [
            (2, 20, 100, 0.05, "roc_auc", 400),
            (2, 50, 100, 0.03, "roc_auc", 200),
            (2, 10, 100, 0.06, "average_precision", 400),
            (3, 8, 60, 0.2, "f1", 400),
        ]
    ),
    Family("equal errors in segments", equal_errors_in_segments, 400, VERDICT),
    Family("equal items in clusters", equal_items_in_clusters, 600, VERDICT, quick=20),
    *(
        Family(
            f"equal latencies in {n} segments",
            partial(equal_latencies_in_segments, n),
            400,
            VERDICT,
        )
        for n in (6, 16)
    ),
    Family("equal costs in segments", equal_costs_in_segments, 300, VERDICT),
    Family("equal on uneven classes", equal_on_uneven_classes, 300, VERDICT),
    Family("equal with weights", equal_with_weights_and_two_segmentations, 300, VERDICT),
    Family("equal for each user", equal_for_each_user, 300, VERDICT),
    Family("two share the lead", two_share_the_lead, 400, VERDICT),
    Family("better in one measure", better_in_one_measure, 400, VERDICT | {"power": at_least(0.9)}),
    *(
        Family(f"{name}, {metric}", partial(trial, metric), 600, bounds)
        for name, trial, bounds in [
            ("a gate at its margin", gate, {"false passes": at_most(0.035)}),
            ("the rows promised", rows_promised, {"power": (0.75, 0.85)}),
        ]
        for metric in ("roc_auc", "accuracy")
    ),
    Family("random in one segment", random_in_a_segment, 100, {"power": at_least(0.9)}, quick=5),
    *(
        Family(
            f"the best of {k} by {metric}, {lead} ahead, correlation {shared}",
            partial(one_of_many, k, metric, lead, shared),
            4000 // k,
            VERDICT | {"power": at_least(power)},
            quick,
        )
        for k, metric, lead, shared, power, quick in [
            (10, "roc_auc", 0, 0, 0, 10),
            (20, "accuracy", 0, 0.5, 0, 0),
            (10, "roc_auc", 0.4, 0.5, 0.75, 10),  # a lead that 0.1.0 showed one time in four
            (20, "accuracy", 0.55, 0.5, 0.6, 0),
            (6, "roc_auc", 0.1, 0.9, 0, 0),
        ]
    ),
    *(
        Family(
            f"chosen thresholds, {case[0]:,} rows, {case[1]:.0%} positive, a miss costs {case[4]}",
            partial(chosen_threshold, *case),
            400,
            VERDICT,
            quick,
        )
        for *case, quick in [
            (200, 0.3, 1, 1, 5, 0, 0),
            (1000, 0.05, 2, 1, 10, 0.9, 0),
            (1000, 0.5, 1.5, 1, 1, 0.5, 10),
            (8000, 0.2, 1.2, 1, 5, 0.5, 0),
            (2500, 0.1, 2.2, 2, 2, 0.3, 0),
            (500, 0.7, 1.8, 0.6, 0.5, 0.8, 0),
        ]
    ),
]
