"""Formula 1.1, and its sum over every target function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, LimitError
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.machine import require_memory
from watermelon._base.results import Result, as_float
from watermelon._base.text import printable, text_table
from watermelon.concepts.counts import in_full
from watermelon.concepts.examples.table import checked_mask, mask_flags
from watermelon.concepts.formula import Formula
from watermelon.concepts.free_lunch.exact import as_weights
from watermelon.concepts.free_lunch.problem import Problem, over_every_target, under_prior
from watermelon.concepts.space import Hypothesis, SpaceLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from sklearn.base import BaseEstimator

MOST_INSTANCES = 2**20  # for one target
MOST_INSTANCES_FOR_ALL = 62  # a mask then fits in int64
MOST_TRAINING_INSTANCES = 18

Learner: TypeAlias = "Callable[..., object] | BaseEstimator"
Weights: TypeAlias = Iterable[Any] | Callable[[Any], Any]
Loss: TypeAlias = Callable[[int, int], Any] | Iterable[Iterable[Any]]


def off_training_error(
    learner: Learner,
    space: SpaceLike,
    train: Iterable[Any],
    target: int | Hypothesis | Formula | Callable[[tuple[Any, ...]], Any],
    *,
    distribution: Weights | None = None,
    loss: Loss | None = None,
) -> Fraction:
    """Compute a learner's expected loss outside its training set (formula 1.1 of the book).

    Parameters
    ----------
    learner : estimator or callable
        A scikit-learn estimator, which gets each value as its position among the attribute's
        values. Or a function `(X_train, y_train, X_test)` of lists. For each test instance, the
        function answers 0, 1 or its probability of saying 1. It may instead answer
        `{hypothesis or mask: probability}`.
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    train : sequence or data frame
        The training instances, or their positions in `itertools.product(*space.values)`.
    target : int, Hypothesis, Formula or callable
        The true concept: a mask, a hypothesis, a formula, or a function of an instance.
    distribution : list, dict or callable, optional
        The weight of each instance, P(x). The weights are scaled to sum to 1. Equal by default.
    loss : callable or 2 x 2 table, optional
        The loss of (prediction, truth). By default an error costs 1.

    Returns
    -------
    fractions.Fraction
        The exact value.

    Examples
    --------
    >>> import watermelon as wm
    >>> always_yes = lambda X, y, new: [1] * len(new)
    >>> wm.off_training_error(always_yes, [2, 2], train=[(0, 0)], target=lambda x: x[0] == 0)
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
    learners: Mapping[Any, Learner] | Sequence[Learner] | Learner,
    space: SpaceLike,
    train: Iterable[Any],
    *,
    distribution: Weights | None = None,
    loss: Loss | None = None,
    prior: Weights | None = None,
) -> NoFreeLunch:
    """Add up each learner's off-training error over every target function (section 1.4).

    The no-free-lunch theorem says that the totals are equal. This function runs the learners to
    check it. Each is trained on every labelling of `train`, and is then scored against every
    target that has those labels.

    Parameters
    ----------
    learners : dict, list or one learner
        `{name: learner}`, or learners without names. See `off_training_error` for their forms.
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    train : sequence or data frame
        The training instances, or their positions in `itertools.product(*space.values)`.
    distribution : list, dict or callable, optional
        The weight of each instance, P(x). The weights are scaled to sum to 1. Equal by default.
    loss : callable or 2 x 2 table, optional
        The loss of (prediction, truth). By default an error costs 1.
    prior : list, dict or callable, optional
        The weight of each target function, by its mask. Equal by default, as the theorem needs.

    Returns
    -------
    NoFreeLunch
        Each learner's total and mean error, and whether they agree.

    Examples
    --------
    >>> import watermelon as wm
    >>> always_yes = lambda X, y, new: [1] * len(new)
    >>> first_label = lambda X, y, new: [y[0]] * len(new)
    >>> wm.no_free_lunch({"yes": always_yes, "first": first_label}, [2, 2], train=[0, 3])
    Off-training error over all 16 target functions
    learner  total      mean
    yes          4  0.250000
    first        4  0.250000
    Every total equals the closed form, 4: no learner is better.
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
class NoFreeLunch(Result):
    """Each learner's off-training error, summed over all target functions.

    Attributes
    ----------
    totals : dict
        The exact sum for each learner. Under a prior, a target's weight in it is its probability
        times `n_targets`.
    n_targets : int
        How many target functions the space has.
    closed_form : fractions.Fraction or None
        What the theorem says that every total is. None where the theorem does not apply: it needs
        a balanced loss and a uniform prior.
    balanced_loss : bool
        Whether l(0,0) + l(0,1) = l(1,0) + l(1,1).
    uniform_prior : bool
        Whether all targets are equally likely.

    Examples
    --------
    >>> import watermelon as wm
    >>> always_yes = lambda X, y, new: [1] * len(new)
    >>> result = wm.no_free_lunch({"always yes": always_yes}, [2, 2], train=[0, 3])
    >>> result.totals, result.agree
    ({'always yes': Fraction(4, 1)}, True)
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

    def to_frame(self) -> Frame:
        """Give the totals as a table.

        Returns
        -------
        DataFrame
            A row for each `learner`, with its `total` and its `mean` as floats.

        Examples
        --------
        >>> import watermelon as wm
        >>> always_yes = lambda X, y, new: [1] * len(new)
        >>> result = wm.no_free_lunch({"always yes": always_yes}, [2, 2], train=[0, 3])
        >>> result.to_frame()["mean"].to_list()
        [0.25]
        """
        totals, means = ([as_float(x) for x in part.values()] for part in (self.totals, self.means))
        return data_frame({"learner": list(self.totals), "total": totals, "mean": means})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a bar for each learner's mean error, and a line at the closed form.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the figure.

        Examples
        --------
        >>> import watermelon as wm
        >>> always_yes = lambda X, y, new: [1] * len(new)
        >>> result = wm.no_free_lunch({"always yes": always_yes}, [2, 2], train=[0, 3])
        >>> result.plot().get_xlabel()
        'mean off-training error over 16 targets'
        """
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

    def _facts(self) -> dict[str, object]:
        return {**super()._facts(), "means": self.means, "agree": self.agree}

    def _caption(self) -> str:
        return "\n".join(self._verdict())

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
