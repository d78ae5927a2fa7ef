"""Train each learner on each labelling, and score it against the targets with those labels."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon._base.progress import progress
from watermelon.concepts.free_lunch.problem import Answer, Problem


def over_every_target(problem: Problem, learners: Mapping[Any, Any]) -> dict[Any, Fraction]:
    """Many labellings lead to one answer, which need be scored only once."""
    seen = sorted(set(problem.train))
    places = [seen.index(i) for i in problem.train]
    answers: dict[Any, Counter[Answer]] = {name: Counter() for name in learners}
    with progress("Trying every target", 2 ** len(seen)) as advance:
        for labelling in product((0, 1), repeat=len(seen)):
            labels = list(map(labelling.__getitem__, places))
            for name, learner in learners.items():
                answers[name][problem.answer(learner, labels)] += 1
            advance(1)

    def total(answer: Answer) -> Fraction:
        losses, denominator = problem.losses(answer)
        return Fraction(int(_errors(losses).sum()), denominator)

    scored = {answer: total(answer) for answer in set().union(*answers.values())}
    return {
        name: sum((scored[answer] * times for answer, times in own.items()), Fraction(0))
        for name, own in answers.items()
    }


def under_prior(
    problem: Problem, learners: Mapping[Any, Any], targets: Array, weights: Array
) -> dict[Any, Fraction]:
    """The weights of the masks in `targets` are scaled to sum to the number of all masks."""
    labellings = targets & sum(1 << i for i in set(problem.train))
    order = labellings.argsort()
    groups = np.split(order, np.flatnonzero(np.diff(labellings[order])) + 1)
    rests = np.zeros_like(targets)  # each target's labels of the test instances
    for place, instance in enumerate(np.flatnonzero(problem.test)):
        rests |= (targets >> instance & 1) << place
    totals = dict.fromkeys(learners, Fraction(0))
    with progress("Trying every target", len(groups)) as advance:
        for group in groups:
            labels = [int(labellings[group[0]]) >> i & 1 for i in problem.train]
            for name, learner in learners.items():
                losses, denominator = problem.losses(problem.answer(learner, labels))
                errors = _errors(losses)[rests[group]].astype(object)
                totals[name] += Fraction(errors @ weights[group], denominator)
            advance(1)
    scale = Fraction(2**problem.space.n_instances, weights.sum())
    return {name: total * scale for name, total in totals.items()}


def _errors(losses: Array) -> Array:
    """The error against each labelling of the test instances, in a dtype that holds their sum."""
    pairs = losses.T.tolist()
    largest = sum(max(map(abs, pair)) for pair in pairs)
    fits = largest << len(pairs) < 2**63
    if not fits:
        require_memory("errors with so many digits", (48 + largest.bit_length() // 7) << len(pairs))
    errors = np.zeros(2 ** len(pairs), np.int64 if fits else object)
    for i, (if_negative, if_positive) in enumerate(pairs):
        np.add(errors[: 2**i], if_positive, out=errors[2**i : 2 ** (i + 1)])
        errors[: 2**i] += if_negative
    return errors
