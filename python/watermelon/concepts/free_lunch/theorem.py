"""Formula 1.1, and its sum over every target function."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, LimitError
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import data_frame
from watermelon._base.machine import require_memory
from watermelon._base.text import printable, text_table
from watermelon.concepts.counts import as_float, in_full
from watermelon.concepts.examples.table import checked_mask, mask_flags
from watermelon.concepts.free_lunch.exact import as_weights
from watermelon.concepts.free_lunch.problem import Problem, over_every_target, under_prior
from watermelon.concepts.space import SpaceLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_INSTANCES = 2**20  # for one target
MOST_INSTANCES_FOR_ALL = 62  # a mask then fits in int64
MOST_TRAINING_INSTANCES = 18


def off_training_error(
    learner: Any,
    space: SpaceLike,
    train: Any,
    target: Any,
    *,
    distribution: Any = None,
    loss: Any = None,
) -> Fraction:
    """Formula 1.1: a learner's expected loss on the instances outside the training set.

    `learner` is a scikit-learn estimator, which is given each value as its position among its
    attribute's values; or a function `(X_train, y_train, X_test)` of lists, which answers for
    each test instance with 0, 1 or its probability of saying 1, or else with
    `{hypothesis or mask: probability}`.

    `train` lists instances, or their positions in a mask. `target` is a mask, a hypothesis, a
    formula or a function of an instance. `distribution` weighs the instances, by a list, a
    mapping or a function, and is scaled to sum to 1. `loss` is a function of (prediction, truth)
    or a 2 x 2 table of it. The defaults are equal weights and 0-1 loss.

    >>> off_training_error(lambda X, y, new: [1] * len(new), [2, 2], [0], 0b0011)
    Fraction(1, 2)
    """
    problem = Problem(space, train, distribution, loss, MOST_INSTANCES)
    if callable(target):
        said = list(map(target, problem.instances))
        if odd := [label for label in said if label not in (0, 1)]:
            raise InputError(f"target must give 0 or 1, not {odd[0]!r}")
        truth = np.fromiter(said, bool, len(said))
    else:
        truth = mask_flags("target", target, problem.space)
    answer = problem.answer(learner, truth[problem.train].view(np.uint8).tolist())
    (if_negative, if_positive), denominator = problem.losses(answer)
    return Fraction(int(np.where(truth[problem.test], if_positive, if_negative).sum()), denominator)


def no_free_lunch(
    learners: Any,
    space: SpaceLike,
    train: Any,
    *,
    distribution: Any = None,
    loss: Any = None,
    prior: Any = None,
) -> NoFreeLunch:
    """Add up each learner's off-training error over every target function of the space.

    `learners` is `{name: learner}`, a list of learners, or one. Each is trained on every
    labelling of `train`, and what it learns is scored against each target with those labels.
    `prior` weighs the targets, by a list, a mapping or a function over their masks. The other
    arguments are those of `off_training_error`.
    """
    problem = Problem(space, train, distribution, loss, MOST_INSTANCES_FOR_ALL)
    named, seen = _named(learners), set(problem.train)
    if len(seen) > MOST_TRAINING_INSTANCES:
        raise LimitError(
            f"{len(seen)} training instances would need {2 ** len(seen):,} fits of each learner; "
            f"the limit is {MOST_TRAINING_INSTANCES} instances"
        )
    n_targets = 2**problem.space.n_instances
    if prior is None:
        totals, is_uniform = over_every_target(problem, named), True
    else:
        targets, weights = _prior(prior, problem, n_targets)
        totals = under_prior(problem, named, targets, weights)
        is_uniform = len(targets) == n_targets and bool((weights == weights[0]).all())
    is_balanced = sum(problem.loss[:2]) == sum(problem.loss[2:])
    closed_form = n_targets * problem.mean_loss_of_no if is_uniform and is_balanced else None
    return NoFreeLunch(totals, n_targets, closed_form, is_balanced, is_uniform)


@dataclass(frozen=True, repr=False)
class NoFreeLunch:
    """Each learner's off-training error, summed over `n_targets` target functions.

    Under a prior, a target's weight in `totals` is its probability times `n_targets`.
    `closed_form` is what the theorem says that every total is, or None where it does not apply:
    it needs a `uniform_prior` and a `balanced_loss`, l(0,0) + l(0,1) = l(1,0) + l(1,1).
    """

    totals: dict[Any, Fraction]
    n_targets: int
    closed_form: Fraction | None
    balanced_loss: bool
    uniform_prior: bool

    @property
    def means(self) -> dict[Any, Fraction]:
        """Each learner's expected error on a target drawn from the prior."""
        return {name: total / self.n_targets for name, total in self.totals.items()}

    @property
    def agree(self) -> bool:
        """Whether all the totals are equal, and equal to the closed form if there is one."""
        return len({*self.totals.values(), self.closed_form} - {None}) == 1

    def to_frame(self) -> Any:
        """A row per learner, with its total and its mean as floats."""
        totals, means = ([as_float(x) for x in part.values()] for part in (self.totals, self.means))
        return data_frame({"learner": list(self.totals), "total": totals, "mean": means})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a bar for each learner's mean error, and a line at the closed form."""
        with drawing(ax, (6, 1.6 + 0.35 * len(self.totals))) as ax:
            rows = range(len(self.totals))
            ax.barh(rows, [as_float(mean) for mean in self.means.values()], height=0.6)
            ax.set_yticks(rows, [figure_text(name) for name in self.totals])
            ax.yaxis.set_inverted(True)
            if self.closed_form is not None:
                mean = as_float(self.closed_form / self.n_targets)
                ax.axvline(mean, color="0.2", linestyle="--", label="closed form")
                ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
            ax.set_xlabel(f"mean off-training error over {self.n_targets:,} targets")
        return ax

    def __repr__(self) -> str:
        rows = [
            (name, in_full(self.totals[name]), f"{as_float(m):.6f}")
            for name, m in self.means.items()
        ]
        heading = f"Off-training error over all {self.n_targets:,} target functions"
        return "\n".join(
            [heading, text_table(["learner", "total", "mean"], rows), *self._verdict()]
        )

    def _verdict(self) -> list[str]:
        if self.closed_form is not None:
            outcome = "Every total equals" if self.agree else "The totals should equal"
            return [
                f"{outcome} the closed form, {in_full(self.closed_form)}: no learner is better."
            ]
        reasons = {
            "the prior favours some targets": self.uniform_prior,
            "the loss breaks l(0,0) + l(0,1) = l(1,0) + l(1,1)": self.balanced_loss,
        }
        least = min(self.totals.values())
        best = ", ".join(printable(name) for name, total in self.totals.items() if total == least)
        return [
            *(f"The theorem does not apply: {why}." for why, fine in reasons.items() if not fine),
            *([] if self.agree else [f"The learners differ; the least error is that of: {best}."]),
        ]


def _named(learners: Any) -> dict[Any, Any]:
    if not isinstance(learners, Mapping):
        listed = learners if isinstance(learners, list | tuple) else [learners]
        names = [getattr(learner, "__name__", type(learner).__name__) for learner in listed]
        if len(set(names)) < len(names):
            names = [f"{name} {i}" for i, name in enumerate(names, 1)]
        learners = dict(zip(names, listed, strict=True))
    if not learners:
        raise InputError("learners is empty")
    return dict(learners)


def _prior(prior: Any, problem: Problem, n_targets: int) -> tuple[Array, Array]:
    def mask_of(target: Any) -> int:
        return checked_mask("a target in prior", target, problem.space)

    if not isinstance(prior, Mapping):
        require_memory("the prior", 200 * n_targets)
    return as_weights("prior", prior, n_targets, range(n_targets), mask_of)
