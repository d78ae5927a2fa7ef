"""Every public name has a complete NumPy-style docstring, and its examples run."""

import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
from functools import cached_property

import pytest
from numpydoc.docscrape import NumpyDocString

import watermelon
import watermelon.distributed

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def is_ours(thing):
    return str(getattr(thing, "__module__", None)).startswith("watermelon")


def public_objects():
    for module in (watermelon, watermelon.datasets, watermelon.distributed):
        yield from (getattr(module, name) for name in module.__all__)
    for name, thing in vars(watermelon.metrics).items():  # the others are the same as above
        if not name.startswith("_") and inspect.getmodule(thing) is watermelon.metrics:
            yield thing


def members(cls):
    """The public names that a class, or a base class of ours, defines."""
    bases = [base for base in reversed(cls.__mro__) if is_ours(base)]
    return {name: x for base in bases for name, x in vars(base).items() if not name.startswith("_")}


def methods(cls):
    found = [inspect.getattr_static(cls, name) for name in members(cls)]
    found = [getattr(x, "__func__", x) for x in found]  # within a classmethod or staticmethod
    return [x for x in found if inspect.isfunction(x) and is_ours(x)]


def fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if not field.name.startswith("_")]
    return list(getattr(cls, "_fields", ()))


CLASSES = [x for x in public_objects() if inspect.isclass(x)]
FUNCTIONS = [x for x in public_objects() if callable(x) and not inspect.isclass(x)]
METHODS = list(dict.fromkeys(method for cls in CLASSES for method in methods(cls)))


def each(things):
    return pytest.mark.parametrize(
        "thing", things, ids=lambda x: f"{x.__module__}.{x.__qualname__}"
    )


def sections(thing):
    text = (
        inspect.cleandoc(thing.__doc__ or "") if inspect.isclass(thing) else inspect.getdoc(thing)
    )
    parsed = NumpyDocString(text or "")
    assert "".join(parsed["Summary"]), "no summary"
    return parsed


def described(entries):
    """The names in a section, in order. An entry may have several, as in `low, high : float`."""
    bare = [entry.name or entry.type for entry in entries if not "".join(entry.desc)]
    assert not bare, f"no indented description under {bare}"
    return [name.strip("\\* ") for entry in entries for name in entry.name.split(",")]


def parameters(thing):
    names = inspect.signature(thing).parameters
    return [name for name in names if name not in ("self", "cls") and not name.startswith("_")]


def examples(thing):
    return "\n".join(
        line for line in sections(thing)["Examples"] if line.startswith((">>>", "..."))
    )


@each(FUNCTIONS + METHODS)
def test_parameters_and_result(thing):
    doc = sections(thing)
    assert sorted(described(doc["Parameters"])) == sorted(parameters(thing))
    if inspect.signature(thing).return_annotation not in (None, "None"):
        assert described(doc["Returns"] + doc["Yields"]), "no Returns or Yields"


@each(CLASSES)
def test_parameters_and_attributes(thing):
    doc = sections(thing)
    if issubclass(thing, Exception):
        return
    if doc["Parameters"] or not doc["Attributes"]:  # users make it; otherwise it is a result
        assert sorted(described(doc["Parameters"])) == sorted(parameters(thing))
    listed = described(doc["Parameters"] + doc["Attributes"])
    bare = [
        name
        for name, x in members(thing).items()
        if isinstance(x, property | cached_property) and not inspect.getdoc(x)
    ]
    missing = [name for name in fields(thing) + bare if name not in listed]
    assert not missing, f"not under Attributes: {missing}"


@each(FUNCTIONS + CLASSES)
def test_has_an_example(thing):
    assert examples(thing), "no Examples"


@each(METHODS)
def test_method_has_an_example(thing):
    """In its own docstring, or in that of a class that has it."""
    places = [thing, *(cls for cls in CLASSES if thing in methods(cls))]
    assert any(re.search(rf"\.{thing.__name__}\(", examples(place)) for place in places), (
        "no example calls it"
    )


def run(test):
    report = []
    failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append)
    assert not failed, "".join(report)


@each(FUNCTIONS + CLASSES + METHODS)
@pytest.mark.filterwarnings("ignore:No font on this machine")
def test_examples_run(thing, tmp_path, monkeypatch):
    """As a reader would run them: nothing is imported beforehand."""
    monkeypatch.chdir(tmp_path)
    names, place = {"__name__": "__main__"}, thing.__qualname__
    run(doctest.DocTestParser().get_doctest(thing.__doc__ or "", names, place, place, 0))


def test_the_examples_of_other_docstrings_run():
    public = {thing.__doc__ for thing in FUNCTIONS + CLASSES + METHODS}
    for module in pkgutil.walk_packages(watermelon.__path__, "watermelon."):
        if not module.name.endswith("__main__"):
            for test in doctest.DocTestFinder().find(importlib.import_module(module.name)):
                if test.docstring not in public:
                    run(test)


@each(FUNCTIONS + [cls for cls in CLASSES if "__init__" in vars(cls)] + METHODS)
def test_help_shows_types_by_their_short_names(thing):
    """Without `from __future__ import annotations`, one array type fills five lines of `help`."""
    assert not re.search(r"\b(numpy|watermelon)\.", str(inspect.signature(thing)))
