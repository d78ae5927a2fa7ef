"""What `watermelon concepts` learns from its examples, as text and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError, warn
from watermelon.concepts.counts import in_figures
from watermelon.concepts.space import Hypothesis
from watermelon.concepts.versions.consistent import Consistent
from watermelon.concepts.versions.lattice import MOST_DRAWN, in_layers
from watermelon.concepts.versions.steps import Step, members_after
from watermelon.concepts.versions.version_space import VersionSpace, members_of
from watermelon.concepts.versions.wording import boundary_lines, conflict_lines, size_in_words

if TYPE_CHECKING:
    from watermelon.concepts.rules.classifier import ConceptClassifier

_TITLES = {1: "Best conjunction", None: "Shortest rule set", "auto": "Rules that the data support"}
_ALWAYS_SHORT = 12  # conditions; an exact rule set may also have twice as many as the data support


def fit_rules(X: dict[str, Any], y: Array, seconds: float) -> dict[str, ConceptClassifier]:
    """Exact rules are sought only where the data leave hope of a short set."""
    from watermelon.concepts.rules.classifier import ConceptClassifier

    def fitted(max_terms: Any, share: float = 1) -> ConceptClassifier:
        return ConceptClassifier(max_terms=max_terms, time_limit=share * seconds).fit(X, y)

    rules = fitted("auto")
    short = max(_ALWAYS_SHORT, 2 * rules.terms_.n_conditions)
    if rules.n_errors_ <= _ALWAYS_SHORT and (exact := fitted(None)).terms_.n_conditions <= short:
        rules = exact
    # On noisy rows the best conjunction can seldom be proved, and is not the answer either.
    return {"best_conjunction": fitted(1, 0.1 if rules.max_terms == "auto" else 1), "rules": rules}


def result_lines(versions: VersionSpace, fits: dict[str, ConceptClassifier]) -> Iterator[str]:
    if versions:
        total = in_figures(versions.space.size)
        yield f"\nVersion space: {size_in_words(members_of(versions))}, out of {total}"
        yield from (f"  {line}" for line in boundary_lines(members_of(versions)))
        if 1 < len(members := list(islice(versions, MOST_DRAWN + 1))) <= MOST_DRAWN:
            yield "\nIts lattice, from general to specific:"
            for level, layer in enumerate(in_layers(members), 1):
                yield from (f"  {'' if i else level:<3}{h}" for i, h in enumerate(layer))
        return
    yield f"\nVersion space: empty. Example {(versions.emptied_by or 0) + 1} emptied it."
    yield from (f"  {line}" for line in conflict_lines(versions.conflicts, "Example", 1))
    for fit in fits.values():
        proof = "proved best" if fit.optimal_ else "the best found"
        if fit.max_terms == "auto":
            proof = "no exact rule set that was found is short"
        yield f"\n{_TITLES[fit.max_terms]} (errors: {fit.n_errors_:,}; {proof}):"
        yield from (f"  {line}" for line in repr(fit.terms_).splitlines())


def summary(
    versions: VersionSpace, steps: list[Step], fits: dict[str, ConceptClassifier]
) -> dict[str, Any]:
    emptied_by = versions.emptied_by
    return {
        **_boundaries(members_of(versions)),
        "attributes": dict(
            zip(versions.space.names, map(list, versions.space.values), strict=True)
        ),
        "emptied_by": None if emptied_by is None else emptied_by + 1,
        "conflicts": [[row + 1 for row in rows] for rows in versions.conflicts],
        **dict.fromkeys(["best_conjunction", "rules"]),
        **{
            key: {
                "terms": list(map(_conditions, fit.terms_)),
                "errors": fit.n_errors_,
                "optimal": fit.optimal_,
                "max_terms": fit.max_terms,
            }
            for key, fit in fits.items()
        },
        "steps": [
            {"example": step.row + 1, "positive": step.positive, **_boundaries(members_after(step))}
            for step in steps
        ],
    }


def _conditions(term: Hypothesis) -> dict[Any, Any]:
    """A value is its name in the file; other conditions are a list for each attribute."""
    conditions: dict[Any, Any] = {}
    for each in term.literals:
        if each.operator == "=":
            conditions[each.attribute] = None if each.value is None else str(each.value)
        else:
            test = {"operator": each.operator, "value": each.value}
            conditions.setdefault(each.attribute, []).append(test)
    return conditions


def _boundaries(members: Consistent) -> dict[str, Any]:
    names, values = members.space.names, members.space.values
    specific = [hypothesis.conditions for hypothesis in members.specific]

    def general() -> list[Any]:
        asked = [(names[j], values[j][code]) for j, code in members.literals]
        return [dict(asked[i] for i in conjunction) for conjunction in members.boundary] or specific

    return {
        "size": _unless_past_limit(lambda: members.size),
        "specific": specific,
        "general": _unless_past_limit(general),
    }


def _unless_past_limit(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except LimitError as error:
        warn(str(error), UserWarning)
        return None
