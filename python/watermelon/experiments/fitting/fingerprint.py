"""The digests that name the cache's files. What goes into them is fixed by the stored format."""

import dis
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from importlib.metadata import distributions
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher

INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
LIBRARIES = sys.stdlib_module_names | {"watermelon", "sklearn", "numpy", "scipy"}
_CONSTANT = (Number, str, bytes, tuple, frozenset, np.generic, np.ndarray, NoneType)
_AS_STORED = {  # the modules of our measures, as version 1 of the format names them
    f"watermelon.measures.{module}": f"watermelon.measures.{stored}"
    for module, stored in [
        *((name, f"labels.{name}") for name in ("matrix", "overall", "per_class", "several")),
        *((name, f"values.{name}") for name in ("probabilities", "regression")),
        *((name, f"scores.{name}") for name in ("curves", "thresholds")),
        ("costs", "labels.overall"),
        ("ranking", "scores.areas"),
    ]
}
_CACHED_FUNCTION: Any = type(cache(len))


def fingerprint(value: Any) -> str:
    return str(_Hasher("sha256", coerce_mmap=True).hash(value))


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """joblib knows code by name alone, so an edited function would find its old results.

    Here a library's code stands for its version, and the user's own for what it does.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.described: dict[Any, int] = {}

    def save(self, value: Any) -> None:
        if isinstance(value, FunctionType | type | ModuleType):
            is_new = value not in self.described
            number = self.described.setdefault(value, len(self.described))  # lambdas share a name
            self._hash.update(f"{name_of(value)} {number}".encode())
            if is_new:
                self.save(_description(value))
        elif isinstance(value, _CACHED_FUNCTION):  # which is pickled by name
            self.save(value.__wrapped__)
        elif hasattr(type(value), "tocsr") and value.format == "csr":  # without its cached flags
            self.save((type(value), value.shape, value.data, value.indices, value.indptr))
        elif isinstance(value, frozenset):
            self.save(set(value))
        elif isinstance(value, np.dtype):  # as joblib does, but it follows the default protocol
            self._hash.update(b"_HASHED_DTYPE" + pickle.dumps(value, protocol=4))
        else:
            super().save(value)


def name_of(code: Any) -> str:
    return f"{_AS_STORED.get(_module(code), _module(code))}:{getattr(code, '__qualname__', '')}"


def _module(code: Any) -> str:
    return code.__name__ if isinstance(code, ModuleType) else str(code.__module__)


def package_of(code: Any) -> str:
    return _module(code).partition(".")[0]


def is_installed(code: Any) -> bool:
    package = package_of(code)
    path = getattr(sys.modules.get(_module(code)), "__file__", None) or ""
    is_library = package in LIBRARIES or path.startswith(INSTALLED) or _has_metadata(package)
    return package != "__main__" and is_library


def _has_metadata(package: str) -> bool:
    """As an installer leaves it beside a package, wherever `PYTHONPATH` may point."""
    folders = getattr(sys.modules.get(package), "__path__", ())
    return any(any(Path(folder).resolve().parent.glob("*.dist-info")) for folder in folders)


def _version(package: str) -> str:
    if package != "watermelon":
        return str(getattr(sys.modules.get(package), "__version__", ""))
    release = next((known.version for known in distributions(name="watermelon-ml")), "")
    return "" if release == "0.1.0" else release  # which named its files without a version


def _description(code: Any) -> Any:
    if is_installed(code):
        is_closure = isinstance(code, FunctionType) and "<locals>" in code.__qualname__
        return _version(package_of(code)), captured(code) if is_closure else None
    if not isinstance(code, FunctionType):
        parts = list(_parts("", code, set()))
        codes = [part for _, part in parts if isinstance(part, CodeType)]
        # What the code itself assigns, such as a count of calls, is its state and not a setting.
        state = names(codes, "STORE_GLOBAL", "STORE_ATTR")
        return getattr(code, "__bases__", ()), [
            (name, steps(part) if isinstance(part, CodeType) else part)
            for name, part in parts
            if isinstance(part, CodeType) or name not in state
        ]
    used = {name: code.__globals__[name] for name in globals_of(code)}
    return steps(code.__code__), code.__defaults__, code.__kwdefaults__, captured(code), used


def _parts(name: str, value: Any, seen: set[Any]) -> Iterator[tuple[str, Any]]:
    """The code and the constants of a class or module, and of the code that this calls."""
    if isinstance(value, property | cached_property):
        value = value.fget if isinstance(value, property) else value.func
    if isinstance(value, staticmethod | classmethod):
        value = value.__func__
    while callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
        value = value.__wrapped__
    if isinstance(value, _CONSTANT):
        yield name, value
    elif isinstance(value, FunctionType | type | ModuleType):
        if is_installed(value) or value in seen:
            yield name, name_of(value)
            return
        seen.add(value)
        if isinstance(value, FunctionType):
            yield name, value.__code__
            members = [(key, value.__globals__[key]) for key in globals_of(value)]
            members += zip(value.__code__.co_freevars, captured(value), strict=True)
            members += [("", value.__defaults__), *(value.__kwdefaults__ or {}).items()]
        else:
            members = [("", base) for base in getattr(value, "__bases__", ())]
            members += sorted(vars(value).items())
        for key, member in members:
            if callable(member) or not key.startswith("__"):  # not `__doc__` or `__file__`
                yield from _parts(key, member, seen)


def steps(code: CodeType) -> Any:
    constants = [steps(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.co_code, code.co_names, constants


def names(constants: Iterable[Any], *operations: str) -> set[str]:
    """The names that the code among `constants`, or inside it, handles by these operations."""
    found: set[str] = set()
    for code in constants:
        if isinstance(code, CodeType):
            found |= {i.argval for i in dis.get_instructions(code) if i.opname in operations}
            found |= names(code.co_consts, *operations)
    return found


def globals_of(function: FunctionType) -> list[str]:
    read = names([function.__code__], "LOAD_GLOBAL", "LOAD_NAME")
    return sorted(read & function.__globals__.keys())


def captured(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]
