"""The shortest formula for a concept."""

from __future__ import annotations

import numpy as np

from watermelon._base.errors import InputTypeError, LimitError
from watermelon._base.options import switch
from watermelon.concepts.examples.bitsets import hypotheses_of
from watermelon.concepts.examples.table import all_instances, mask_flags, require_instances
from watermelon.concepts.formula import Formula, formula_of
from watermelon.concepts.rules.attributes import Attribute, Examples
from watermelon.concepts.rules.clock import running_clock
from watermelon.concepts.rules.language import candidates
from watermelon.concepts.rules.rule_sets import exact_fit
from watermelon.concepts.rules.sample import Sample
from watermelon.concepts.space import ANY, Hypothesis, SpaceLike, as_space

MOST_INSTANCES = 2**20


def shortest_dnf(
    space: SpaceLike | Formula | Hypothesis,
    mask: int | Formula | Hypothesis | None = None,
    *,
    time_limit: float | None = 30.0,
    best_so_far: bool = False,
) -> Formula:
    """Find a formula for a concept with the fewest conjunctions, then the fewest conditions.

    Parameters
    ----------
    space : HypothesisSpace, dict, list or Formula
        The space, or what makes one: `{name: values}` or a list of value counts. Or a formula
        alone, which is then shortened in its own space.
    mask : int, Formula or Hypothesis
        The concept. Bit i of an int is the i-th instance of `itertools.product(*space.values)`.
    time_limit : float or None
        Seconds to search. If no formula is proved shortest by then, `LimitError` is raised.
    best_so_far : bool
        Return the shortest formula found instead of raising. Its `.optimal` is then False.

    Returns
    -------
    Formula
        It covers exactly the concept, and its conditions all have the form attribute=value.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.shortest_dnf([2, 2], 0b1110)
    if x1=1
    or x2=1
    """
    if isinstance(space, Formula | Hypothesis):
        if mask is not None:
            raise InputTypeError("shortest_dnf takes a formula, or a space and then a concept")
        return shortest_dnf(space.space, space, time_limit=time_limit, best_so_far=best_so_far)
    space, best_so_far = as_space(space), switch("best_so_far", best_so_far)
    require_instances(space, MOST_INSTANCES)
    inside, codes = mask_flags("mask", mask, space).astype(np.int64), all_instances(space).codes
    counts = inside, 1 - inside
    examples = Examples(space, list(map(Attribute, codes, space.values)), *counts, counts)
    sample = Sample(examples, candidates(examples, equality_only=True)[0])
    with running_clock(time_limit) as clock:
        rules, is_exact, proved = exact_fit(sample, None, len(space.names), clock)
    if not (is_exact and proved) and not best_so_far:
        raise LimitError(
            f"no formula was proved shortest within time_limit={time_limit} and the limit on "
            "candidate rules; best_so_far=True gives the shortest that was found"
        )
    terms = list(map(sample.hypothesis, rules))
    if not is_exact:  # each instance that is left becomes a rule
        covered = mask_flags("mask", Formula(space, tuple(terms)), space)
        left = np.column_stack(codes)[inside > covered].astype(int)
        terms += hypotheses_of(space, np.where(np.array(space.shape) > 1, left, ANY))
    return formula_of(space, terms, optimal=is_exact and proved)
