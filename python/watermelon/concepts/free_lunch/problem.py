"""A space, a training set, a distribution and a loss; and what a learner loses off that set."""

from __future__ import annotations

import numbers
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain, compress, product
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.options import whole_number
from watermelon._base.progress import progress
from watermelon._base.results import as_float
from watermelon.concepts.counts import in_figures
from watermelon.concepts.examples.columns import Column
from watermelon.concepts.examples.table import (
    all_instances,
    mask_flags,
    new_table,
    require_instances,
)
from watermelon.concepts.free_lunch.exact import as_list, as_loss, as_shares, as_weights
from watermelon.concepts.space import HypothesisSpace, SpaceLike, as_space

Answer = tuple[tuple[int, ...], int]  # the chance of yes at each test instance, and what is sure


class Problem:
    """Instances go by their position in a mask. `train` may repeat some; `test` flags the rest."""

    def __init__(
        self, space: SpaceLike, train: Any, distribution: Any, loss: Any, most_instances: int
    ) -> None:
        self.space = space = as_space(space)
        require_instances(space, most_instances)
        n = space.n_instances
        self.instances = list(product(*space.values))
        self.train = _positions("train", train, space)
        self.test = np.ones(n, bool)
        self.test[self.train] = False
        self._seen = [self.instances[i] for i in self.train]
        self._unseen = list(compress(self.instances, self.test.tobytes()))
        self._weights, self._total_weight = np.ones(len(self._unseen), np.int64), n
        if distribution is not None:
            places, shares = as_weights(
                "distribution", distribution, n, self.instances, self._place_of
            )
            weights = np.zeros(n, object)
            weights[places] = shares
            self._weights, self._total_weight = weights[self.test], shares.sum()
        self.loss, self._loss_unit = as_loss(loss)

    def answer(self, learner: Any, labels: Sequence[int]) -> Answer:
        """Formula 1.1 is linear in P(h | X), so only the chance of yes at each instance matters."""
        if not self._unseen:
            return (), 1
        if isinstance(learner, type):
            raise InputTypeError(f"a learner must be an instance, such as {learner.__name__}()")
        if hasattr(learner, "fit"):
            said = self._predictions(learner, labels)
        elif callable(learner):
            said = learner(self._seen.copy(), list(labels), self._unseen.copy())
        else:
            raise InputTypeError(f"a learner is an estimator or a function, not {learner!r}")
        if type(said) is not list:
            if isinstance(said, Mapping):
                return self._marginals(said)
            said = as_list(said) if isinstance(said, Iterable) else said
        if type(said) is not list or len(said) != len(self._unseen):
            raise InputError(
                f"a learner must answer for each of the {len(self._unseen)} instances, "
                f"not {reprlib.repr(said)}"
            )
        chances, sure = as_shares("a learner's answer", said)
        for chance in set(chances):
            if not 0 <= chance <= sure:
                odd = as_float(Fraction(chance, sure))
                raise InputError(f"a learner must answer 0, 1 or a probability, not {odd:g}")
        return tuple(chances), sure

    def losses(self, answer: Answer) -> tuple[Array, int]:
        """Each test instance's term of formula 1.1: a row if truly negative, and one if positive.

        The terms are numerators, whose sum their dtype holds, and come with one denominator.
        """
        (chances, sure), (no_0, no_1, yes_0, yes_1) = answer, self.loss
        unit = self._total_weight * sure
        dtype = np.int64 if unit * (1 + max(map(abs, self.loss))) < 2**62 else object
        on_no = np.array([[sure * no_0], [sure * no_1]], dtype)
        change = np.array([[yes_0 - no_0], [yes_1 - no_1]], dtype)
        terms = (on_no + change * np.fromiter(chances, dtype, len(chances))) * self._weights.astype(
            dtype
        )
        return terms, unit * self._loss_unit

    @property
    def mean_loss_of_no(self) -> Fraction:
        """The error of always saying no, where each label is as likely as the other."""
        weighed = (self.loss[0] + self.loss[1]) * int(self._weights.sum())
        return Fraction(weighed, 2 * self._loss_unit * self._total_weight)

    @cached_property
    def _codes(self) -> Array:
        return np.column_stack(all_instances(self.space).codes).astype(np.int64)

    def _place_of(self, instance: Any) -> int:
        return _positions("distribution", [instance], self.space)[0]

    def _marginals(self, hypotheses: Mapping[Any, Any]) -> Answer:
        flags = [mask_flags("a learner's hypothesis", h, self.space)[self.test] for h in hypotheses]
        present, weights = as_weights(
            "a learner's answer", hypotheses.values(), len(flags), (), int
        )
        return tuple(weights @ np.array(flags)[present].astype(object)), weights.sum()

    def _predictions(self, estimator: Any, labels: Sequence[int]) -> Any:
        from sklearn.base import clone

        from watermelon.concepts.rules.classifier import ConceptClassifier

        estimator = clone(estimator, safe=False)
        table = self._named if isinstance(estimator, ConceptClassifier) else self._codes.__getitem__
        try:
            estimator.fit(table(self.train), np.array(labels))
        except ValueError:
            if len(set(labels)) != 1:
                raise
            # Many estimators refuse a single class. One that fails for another reason fails again.
            estimator.fit(table(4 * self.train), np.repeat([0, 1], 2 * len(labels)))
            return [labels[0]] * len(self._unseen)
        return estimator.predict(table(self.test))

    def _named(self, instances: Any) -> dict[Any, Column]:
        """Categories under their own names, which a bias may speak of."""
        columns = zip(self.space.names, self._codes[instances].T, self.space.values, strict=True)
        return {
            name: Column(codes.astype(np.uint32), list(values), is_categorical=True)
            for name, codes, values in columns
        }


def _positions(name: str, instances: Any, space: HypothesisSpace) -> list[int]:
    """Instances, given by their values or already by their positions."""
    if isinstance(instances, numbers.Number | str | None):
        raise InputTypeError(f"{name} must list instances or their positions, not {instances!r}")
    if isinstance(instances, range):  # a longer one cannot lie within the space
        instances = list(instances[: space.n_instances + 1])
    elif isinstance(instances, set | frozenset):
        instances = sorted(instances)
    elif len(getattr(instances, "shape", ())) == 1:
        instances = as_list(instances)
    if isinstance(instances, list | tuple) and all(map(np.isscalar, instances)):
        what = f"a position in {name}"
        positions = [i if type(i) is int and i >= 0 else whole_number(what, i) for i in instances]
        if max(positions, default=0) >= space.n_instances:
            raise InputError(
                f"{name} has the position {in_figures(max(positions))}, "
                f"but the space has {space.n_instances} instances"
            )
        return positions
    positions = [0] * len(table := new_table(instances, space, strict=True))
    for codes, count in zip(table.codes, space.shape, strict=True):
        positions = [count * i + code for i, code in zip(positions, codes.tolist(), strict=True)]
    return positions


def over_every_target(problem: Problem, learners: Mapping[Any, Any]) -> dict[Any, Fraction]:
    """Train each learner on each labelling, and score it against the targets with those labels.

    Each test instance is positive in half of them. Many labellings lead to one answer, which need
    be scored only once.
    """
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
        return Fraction(sum(losses.ravel().tolist()) << losses.shape[1], 2 * denominator)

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
    labellings, starts = np.unique(labellings[order], return_index=True)
    total = weights.sum()
    targets, weights = targets[order], weights[order].astype(np.int64 if total < 2**63 else object)
    # For each labelling: the weight of its targets, and of those with each test instance positive.
    flags = chain([1], (targets >> i & 1 for i in np.flatnonzero(problem.test)))
    sums = np.array([np.add.reduceat(weights * flag, starts) for flag in flags], object).T
    totals = dict.fromkeys(learners, Fraction(0))
    with progress("Trying every target", len(labellings)) as advance:
        for labelling, own in zip(labellings.tolist(), sums, strict=True):
            labels = [labelling >> i & 1 for i in problem.train]
            shares = np.array([own[0] - own[1:], own[1:]])
            for name, learner in learners.items():
                losses, denominator = problem.losses(problem.answer(learner, labels))
                totals[name] += Fraction((losses * shares).sum(), denominator)
            advance(1)
    scale = Fraction(2**problem.space.n_instances, total)
    return {name: each * scale for name, each in totals.items()}
