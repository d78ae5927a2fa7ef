import itertools
import pickle

import numpy as np
import pytest

from watermelon import InputError, InputTypeError, LimitError
from watermelon.concepts.space import ANY, Hypothesis, HypothesisSpace, as_space

MELONS = {
    "色泽": ["青绿", "乌黑"],
    "根蒂": ["蜷缩", "硬挺", "稍蜷"],
    "敲声": ["浊响", "清脆", "沉闷"],
}


@pytest.mark.parametrize(
    ("shape", "size"),
    [([3, 2, 2], 37), ([3, 3, 3], 65), ([2, 3, 3], 49), ([3, 2, 2, 2, 2, 2], 973), ([1], 2)],
)
def test_sizes(shape, size):
    space = HypothesisSpace(shape)
    assert space.size == len(set(space)) == len({0, *space.masks}) == len(space.masks) + 1 == size


@pytest.mark.parametrize("shape", [[1], [5], [2, 3, 3], [1, 3, 1, 2], [7, 11]])
def test_a_mask_has_the_instances_that_meet_the_conditions(shape):
    space = HypothesisSpace(shape)
    instances = [dict(zip(space.names, x, strict=True)) for x in itertools.product(*space.values)]
    *conjunctions, empty = space
    literal = [
        sum(1 << i for i, x in enumerate(instances) if h.conditions.items() <= x.items())
        for h in conjunctions
    ]
    assert list(space.masks) == [h.mask for h in conjunctions] == literal
    assert (empty.mask, empty.conditions, space.n_instances) == (0, None, len(instances))


def test_hypotheses_print_as_in_the_book():
    space = HypothesisSpace(MELONS)
    assert str(Hypothesis(space, (ANY, 0, ANY))) == "(色泽=*; 根蒂=蜷缩; 敲声=*)"
    assert str(Hypothesis(space, None)) == "∅"
    odd = HypothesisSpace({"a": ["*", "\x1b[2J"]})
    assert list(map(str, odd)) == ["(a=*)", "(a='*')", r"(a=\x1b[2J)", "∅"]


def test_spaces_are_values():
    for space in HypothesisSpace(MELONS), HypothesisSpace(np.array([2, 3])):
        assert eval(repr(space)) == pickle.loads(pickle.dumps(space)) == HypothesisSpace(space)
        assert as_space(space) is space
        with pytest.raises(AttributeError):
            space.names = ()
    assert {as_space([2]), as_space({"x1": [0, 1]}), as_space({"x1": 2})} == {as_space([2])}
    assert HypothesisSpace({"a": {"z", "b", 10, 9}}).values == (("b", "z", 9, 10),)


def test_a_huge_space_lists_nothing_until_asked():
    space = HypothesisSpace([3] * 59 + [10**12])
    assert space.size == 4**59 * (10**12 + 1) + 1
    first = next(iter(space))
    assert first.conditions == {}
    wide = itertools.islice(HypothesisSpace([2, 2**16, 1, 2]), 5)
    assert [h.codes[1::2] for h in wide] == [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 0)]
    with pytest.raises(LimitError, match="would need"):
        _ = space.masks
    with pytest.raises(LimitError, match="would need"):
        _ = first.mask


@pytest.mark.parametrize(
    ("attributes", "error", "words"),
    [
        ([], InputError, "at least one attribute"),
        ([2, 0], InputError, "attribute 2 must be at least 1"),
        ([2, 2.5], InputTypeError, "whole number"),
        ([10**30], LimitError, "too many values"),
        ({"a": range(10**30)}, LimitError, "too many values"),
        (3, InputTypeError, "list of value counts"),
        ("233", InputTypeError, "list of value counts"),
        ({2, 3}, InputTypeError, "list of value counts"),
        ({"a": "xy"}, InputTypeError, "list of values"),
        ({"a": []}, InputError, "no values"),
        ({"a": ["x", "y", "x"]}, InputError, "'x' more than once"),
        ({"a": [[1], [2]]}, InputTypeError, "hashable"),
        ({"a": np.array([1, np.nan])}, InputError, "NaN"),
    ],
)
def test_bad_attributes_are_named(attributes, error, words):
    with pytest.raises(error, match=words):
        HypothesisSpace(attributes)
