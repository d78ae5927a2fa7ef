"""The conjunctive hypotheses over a list of categorical attributes (book section 1.3)."""

from __future__ import annotations

import math
import numbers
import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import product, repeat
from typing import TYPE_CHECKING, Any, TypeAlias

from watermelon._base.errors import InputError, InputTypeError, LimitError
from watermelon._base.machine import require_memory
from watermelon._base.options import is_listed, whole_number
from watermelon._base.text import listing, printable
from watermelon.concepts.conditions import EQUAL, Condition, value_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from watermelon._base.arrays import Array
    from watermelon.concepts.formula import Formula

ANY = -1  # the code of the book's `*`; a value's code is its position among its attribute's values
MEASURED = ("<a measurement>",)  # in a classifier's space, for a column whose values are not listed
_MOST_LISTED = 2**16  # values of an attribute that iteration holds at once

Attributes: TypeAlias = Mapping[Any, Iterable[Any] | int] | Iterable[int]
SpaceLike: TypeAlias = "HypothesisSpace | Attributes"


@dataclass(frozen=True, init=False, repr=False)
class HypothesisSpace:
    """All the conjunctions over some attributes (section 1.3 of the book).

    A conjunction asks each attribute for one value, or leaves it free as `*`. The space also
    holds the empty hypothesis, ∅, which calls nothing positive. Iterate over the space to get each
    `Hypothesis`. They are made one at a time, so the space may be very large.

    A concept is a set of instances. It is written as a *mask*: an integer whose bit i is 1 if
    the i-th instance of `itertools.product(*space.values)` is in the set.

    Parameters
    ----------
    attributes : dict or list
        `{name: values}`. Or a list of value counts, which stands for attributes named x1, x2, ...
        with the values 0, 1, ...

    Attributes
    ----------
    names : tuple
        The names of the attributes.
    values : tuple of sequences
        The values of each attribute.
    shape : tuple of int
        How many values each attribute has.
    n_instances : int
        How many combinations of values there are.
    size : int
        How many different hypotheses there are, ∅ included.

    Examples
    --------
    >>> import watermelon as wm
    >>> space = wm.HypothesisSpace([2, 3, 3])
    >>> space.size, space.n_instances
    (49, 18)
    >>> list(wm.HypothesisSpace({"root": ["curled", "stiff"]}))
    [(root=*), (root=curled), (root=stiff), ∅]
    """

    names: tuple[Hashable, ...]
    values: tuple[Sequence[Any], ...]
    shape: tuple[int, ...] = field(compare=False)
    n_instances: int = field(compare=False)
    size: int = field(compare=False)

    def __init__(self, attributes: SpaceLike) -> None:
        names, values = _names_and_values(attributes)
        if not names:
            raise InputError("a hypothesis space needs at least one attribute")
        shape = tuple(map(len, values))
        alike = Counter(shape).items()  # powers are far quicker than one factor at a time
        n_instances = math.prod(count**times for count, times in alike)
        size = math.prod((count + 1) ** times for count, times in alike if count > 1) + 1
        vars(self).update(
            names=names, values=values, shape=shape, n_instances=n_instances, size=size
        )

    @cached_property
    def masks(self) -> tuple[int, ...]:
        """The mask of each hypothesis but ∅, in the order of iteration."""
        _require_room_for_masks(self, self.size - 1)
        return conjunction_masks(self.shape)

    def hypothesis(self, conditions: Mapping[Any, Any] | Sequence[Any] | None) -> Hypothesis:
        """Write down one hypothesis of this space.

        Parameters
        ----------
        conditions : dict, sequence or None
            `{attribute: value}`, where an attribute that is left out may have any value. Or a
            value or `"*"` for each attribute, as the book writes it. None gives ∅.

        Returns
        -------
        Hypothesis
            The conjunction of these conditions.

        Examples
        --------
        >>> import watermelon as wm
        >>> space = wm.HypothesisSpace({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]})
        >>> space.hypothesis({"root": "curled"}), space.hypothesis(("*", "dull"))
        ((root=curled; sound=*), (root=*; sound=dull))
        """
        if conditions is None:
            return Hypothesis(self, None)
        if not isinstance(conditions, Mapping):
            if not is_listed(conditions) or isinstance(conditions, set | frozenset):
                raise InputTypeError(
                    f"a hypothesis is {{attribute: value}} or a tuple of values, not {conditions!r}"
                )
            if len(conditions) != len(self.names):
                raise InputError(f"{conditions} needs a value or '*' for {listing(self.names)}")
            conditions = dict(zip(self.names, conditions, strict=True))
        codes = [ANY] * len(self.names)
        for name, value in conditions.items():
            if name not in self.names:
                raise InputError(f"{name!r} is none of the attributes {listing(self.names)}")
            values = self.values[j := self.names.index(name)]
            if value in values:
                codes[j] = values.index(value) if len(values) > 1 else ANY
            elif value != "*":
                raise InputError(
                    f"for {name!r} the hypothesis asks for {value!r}, "
                    f"but the space has {listing(values)}"
                )
        return Hypothesis(self, tuple(codes))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the space from general to specific, as in the book's figure 1.1.

        The figure shows the first branches of each level, and counts the others.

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
        >>> wm.HypothesisSpace([2, 3, 3]).plot().get_title()
        'Hypothesis space: 49 hypotheses'
        """
        from watermelon.concepts.versions.lattice import draw_space

        return draw_space(self, ax)

    @cached_property
    def _taken(self) -> tuple[set[str], ...]:
        """For each attribute, the spellings that mean something other than text."""
        listed = (() if isinstance(values, range) else values for values in self.values)
        return tuple(
            {"*", "∅", "", *(str(v) for v in vs if not isinstance(v, str))} for vs in listed
        )

    def __iter__(self) -> Iterator[Hypothesis]:
        """Each hypothesis: `*` before the values, the last attribute fastest, the empty last."""
        choices = [range(ANY, count if count > 1 else 0) for count in self.shape]
        yield from map(unchecked_hypothesis, repeat(self), _combined(choices))
        yield Hypothesis(self, None)

    def __repr__(self) -> str:
        if self == HypothesisSpace(self.shape):
            return f"HypothesisSpace({list(self.shape)})"
        shown = map("{!r}: [{}]".format, self.names, map(listing, self.values))
        return f"HypothesisSpace({{{', '.join(shown)}}})"


@dataclass(frozen=True, repr=False, slots=True)
class Hypothesis:
    """One conjunction. It prints as the book writes it: (色泽=*; 根蒂=蜷缩; 敲声=*), or ∅.

    Make one with `HypothesisSpace.hypothesis`. `a >= b` says whether `a` is at least as general
    as `b`. `a | b` is the `Formula` that accepts an instance if `a` or `b` does.

    Attributes
    ----------
    space : HypothesisSpace
        The space that it belongs to.
    codes : tuple of int, or None
        For each attribute, the position of the value asked for, or -1 for `*`. None for the empty
        hypothesis, which covers no instance.
    constraints : tuple of Condition
        Its conditions with ≠, ≤ or >. Only the rules of a `ConceptClassifier` have these.

    Examples
    --------
    >>> import watermelon as wm
    >>> space = wm.HypothesisSpace({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]})
    >>> curled = space.hypothesis({"root": "curled"})
    >>> curled.conditions, bin(curled.mask)
    ({'root': 'curled'}, '0b11')
    >>> curled >= space.hypothesis(("curled", "dull"))
    True
    """

    space: HypothesisSpace
    codes: tuple[int, ...] | None
    constraints: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        if self.codes is None:
            return
        shape, codes = self.space.shape, tuple(self.codes)
        if len(codes) != len(shape) or not all(
            isinstance(code, int | numbers.Integral) and ANY <= code < count
            for code, count in zip(codes, shape, strict=True)
        ):
            raise InputError(
                f"the codes {codes} do not fit the value counts {shape}; "
                "space.hypothesis({attribute: value}) takes the values themselves"
            )
        object.__setattr__(self, "codes", codes)

    @property
    def literals(self) -> tuple[Condition, ...]:
        """Each of its conditions, in the order of the attributes."""
        names, values = self.space.names, self.space.values
        asked = ((j, code) for j, code in enumerate(self.codes or ()) if code != ANY)
        literals = tuple(Condition(names[j], EQUAL, values[j][code]) for j, code in asked)
        if not self.constraints:
            return literals
        return tuple(sorted(literals + self.constraints, key=lambda c: names.index(c.attribute)))

    @property
    def conditions(self) -> dict[Hashable, Any] | None:
        """A dict of the value asked for, for each attribute that is not `*`. None for ∅.

        An attribute with `constraints` has a tuple of its conditions in place of a value.
        """
        if self.codes is None:
            return None
        attributes = zip(self.space.names, self.space.values, self.codes, strict=True)
        asked = {name: values[code] for name, values, code in attributes if code != ANY}
        for name in (condition.attribute for condition in self.constraints):
            asked[name] = tuple(each for each in self.literals if each.attribute == name)
        return asked

    @property
    def mask(self) -> int:
        """The instances that it covers, as the bits of an integer."""
        if self.codes is None:
            return 0
        _require_room_for_masks(self.space, 1)
        mask, width = 1, 1
        for j, count in reversed(list(enumerate(self.space.shape))):
            codes = self._codes_allowed(j, self.codes[j])
            if codes is None:
                mask = _repeated([mask], width, count)[0]
            else:
                mask = sum(mask << code * width for code in codes)
            width *= count
        return mask

    def covers(self, X: Any) -> Array:
        """Say which rows of a table the hypothesis calls positive.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            New examples. Columns are matched by name, or by position where there are no names.

        Returns
        -------
        numpy.ndarray
            A bool for each row.

        Examples
        --------
        >>> import watermelon as wm
        >>> space = wm.HypothesisSpace({"root": ["curled", "stiff"], "sound": ["dull", "crisp"]})
        >>> space.hypothesis({"root": "curled"}).covers([("curled", "dull"), ("stiff", "dull")])
        array([ True, False])
        """
        from watermelon.concepts.examples.covering import rows_accepted

        return rows_accepted(X, self.space, [self]).ravel()

    def __ge__(self, other: Hypothesis) -> bool:
        if not isinstance(other, Hypothesis):
            return NotImplemented
        theirs = _renamed(other, self.space)
        if self.codes is None or other.codes is None:
            return other.codes is None
        return all(any(each.implies(mine) for each in theirs) for mine in self.literals)

    def __gt__(self, other: Hypothesis) -> bool:
        if not isinstance(other, Hypothesis):
            return NotImplemented
        return self >= other and not other >= self

    def __or__(self, other: Hypothesis | Formula) -> Formula:
        from watermelon.concepts.formula import Formula

        return Formula(self.space, ()) | self | other

    def __repr__(self) -> str:
        if self.codes is None:
            return "∅"
        parts = (
            "; ".join(f"{name}{text}" for text in demands(self, j) or ["=*"])
            for j, name in enumerate(self.space.names)
        )
        return printable(f"({'; '.join(parts)})")

    def _codes_allowed(self, attribute: int, code: int) -> list[int] | None:
        """None stands for all of them."""
        name, values = self.space.names[attribute], self.space.values[attribute]
        if not (own := [each for each in self.constraints if each.attribute == name]):
            return None if code == ANY else [code]
        if values == MEASURED:
            raise InputError(f"{name!r} is a measurement, so there is no mask of {own[0]}")
        codes = range(len(values)) if code == ANY else [code]
        return [i for i in codes if all(each.holds(values[i]) for each in own)]


_SET_SPACE, _SET_CODES, _SET_CONSTRAINTS = (
    getattr(Hypothesis, each.name).__set__ for each in fields(Hypothesis)
)


def unchecked_hypothesis(
    space: HypothesisSpace, codes: tuple[int, ...], constraints: tuple[Condition, ...] = ()
) -> Hypothesis:
    """At a fraction of what the constructor costs."""
    hypothesis = object.__new__(Hypothesis)
    _SET_SPACE(hypothesis, space)
    _SET_CODES(hypothesis, codes)
    _SET_CONSTRAINTS(hypothesis, constraints)
    return hypothesis


def spelled(space: HypothesisSpace, attribute: int, value: Any) -> str:
    """A value, with quotes around text that would read as something else."""
    is_quoted = isinstance(value, str) and value in space._taken[attribute]
    return f"'{value}'" if is_quoted else value_text(value)


def demands(hypothesis: Hypothesis, attribute: int) -> list[str]:
    """The conditions on one attribute as they follow its name, such as "=青绿" or " > 0.38"."""
    space, texts = hypothesis.space, []
    if hypothesis.codes and (code := hypothesis.codes[attribute]) != ANY:
        texts.append(EQUAL + spelled(space, attribute, space.values[attribute][code]))
    for each in hypothesis.constraints:
        if each.attribute == space.names[attribute]:
            gap = " " * each.is_threshold
            texts.append(f"{gap}{each.operator}{gap}{spelled(space, attribute, each.value)}")
    return texts


def restated(hypothesis: Hypothesis, space: HypothesisSpace) -> Hypothesis:
    """The same conditions in another space, whose attributes and values may be in another order."""
    if hypothesis.space == space:
        return hypothesis
    literals = _renamed(hypothesis, space)
    if hypothesis.codes is None:
        return Hypothesis(space, None)
    equalities = {each.attribute: each.value for each in literals if each.operator == EQUAL}
    for name, value in equalities.items():
        if value == "*" and value not in space.values[space.names.index(name)]:
            raise InputError(f"{hypothesis} asks for the value '*', which the space lacks")
    constraints = tuple(each for each in literals if each.operator != EQUAL)
    return replace(space.hypothesis(equalities), constraints=constraints)


def _renamed(hypothesis: Hypothesis, space: HypothesisSpace) -> Sequence[Condition]:
    """Attributes are matched by name, or by position where one of the spaces has no names."""
    own = hypothesis.space.names
    if set(own) == set(space.names):
        return hypothesis.literals
    if numbered_names(len(space.names)) not in (own, space.names) or len(own) != len(space.names):
        raise InputError(f"{hypothesis} is not about the attributes {listing(space.names)}")
    names = dict(zip(own, space.names, strict=True))
    return [replace(each, attribute=names[each.attribute]) for each in hypothesis.literals]


def numbered_names(count: int) -> tuple[str, ...]:
    return tuple([f"x{i}" for i in range(1, count + 1)])


def as_space(space: SpaceLike) -> HypothesisSpace:
    """`space` itself, or the space that the constructor makes of it."""
    return space if isinstance(space, HypothesisSpace) else HypothesisSpace(space)


def conjunction_masks(shape: Sequence[int]) -> tuple[int, ...]:
    """Attributes are put in front one at a time: `*` repeats a mask, and a value shifts it."""
    masks, width = [1], 1
    for count in reversed(shape):
        shifts = range(0, count * width if count > 1 else 0, width)
        masks = _repeated(masks, width, count) + [m << shift for shift in shifts for m in masks]
        width *= count
    return tuple(masks)


def _repeated(masks: list[int], width: int, times: int) -> list[int]:
    """Each mask, of `width` bits, laid end to end; by doubling."""
    copies = 1
    while more := min(copies, times - copies):
        shift, copies = more * width, copies + more
        masks = [mask | mask << shift for mask in masks]
    return masks


def _combined(choices: list[range]) -> Iterator[tuple[int, ...]]:
    """`itertools.product` would list every value before its first result."""
    cut = max((j + 1 for j, codes in enumerate(choices) if len(codes) > _MOST_LISTED), default=0)
    for rank in range(math.prod(map(len, choices[:cut]))):
        fixed = []
        for codes in reversed(choices[:cut]):
            rank, position = divmod(rank, len(codes))
            fixed.append([codes[position]])
        yield from product(*reversed(fixed), *choices[cut:])


def _require_room_for_masks(space: HypothesisSpace, n_masks: int) -> None:
    bytes_each = 64 + space.n_instances // 7  # a Python int keeps 30 bits in 4 bytes
    require_memory("the masks of this space", 2 * n_masks * bytes_each)


def _names_and_values(attributes: Any) -> tuple[tuple[Hashable, ...], tuple[Sequence[Any], ...]]:
    if not isinstance(attributes, list | tuple):
        if isinstance(attributes, HypothesisSpace):
            return attributes.names, attributes.values
        if isinstance(attributes, Mapping):
            return tuple(attributes), tuple(map(_checked_values, attributes, attributes.values()))
        if not is_listed(attributes) or isinstance(attributes, set | frozenset):
            raise InputTypeError(
                f"a space is {{name: values}} or a list of value counts, not {attributes!r}"
            )
    values = tuple([_counted(i, count) for i, count in enumerate(attributes, 1)])
    return numbered_names(len(values)), values


def _counted(attribute: Hashable, count: Any) -> range:
    if type(count) is not int or count < 1:
        count = whole_number(f"the value count of attribute {attribute!r}", count, minimum=1)
    if count >= sys.maxsize:
        raise LimitError(f"attribute {attribute!r} has too many values; the limit is {sys.maxsize}")
    return range(count)


def _checked_values(name: Hashable, values: Any) -> Sequence[Any]:
    if isinstance(values, numbers.Number):
        return _counted(name, values)
    if not is_listed(values):
        raise InputTypeError(f"attribute {name!r} needs a list of values, not {values!r}")
    if isinstance(values, range) and values:
        _counted(name, (values[-1] - values[0]) // values.step + 1)  # as `len` could overflow
        return values
    if isinstance(values, set | frozenset):  # whose order, and so the masks', varies between runs
        values = sorted(values, key=lambda v: (v if isinstance(v, int | float) else 0, str(v)))
    listed = tuple(values.tolist() if hasattr(values, "tolist") else values)
    try:
        repeated = [value for value, times in Counter(listed).items() if times > 1]
    except TypeError:
        raise InputTypeError(f"the values of attribute {name!r} must be hashable") from None
    if not listed:
        raise InputError(f"attribute {name!r} has no values")
    if repeated:
        raise InputError(f"attribute {name!r} lists {listing(repeated)} more than once")
    if any(isinstance(value, float) and math.isnan(value) for value in listed):
        raise InputError(f"attribute {name!r} has NaN among its values")
    counts_from_zero = all(type(value) is int and value == i for i, value in enumerate(listed))
    return range(len(listed)) if counts_from_zero else listed
