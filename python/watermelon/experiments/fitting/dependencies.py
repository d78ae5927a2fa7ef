"""What a fit depends on besides its rows: the code and values within its reach, and files."""

import copyreg
import gc
import hashlib
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec, resolve_name
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from watermelon.experiments.fitting import fingerprint as code

Reach = dict[tuple[Any, ...], str]  # a description of each value, under the path that leads to it
Members = Iterable[tuple[Any, Any]]
_MOST_MEMBERS = 1000  # a larger container is described as a whole
_MOST_BYTES = 1 << 26  # a larger file is known by its size and time
_NOT_THE_USERS = *code.INSTALLED, "/proc/", "/sys/"
_SET_BY_SHELL = "_"  # to the program that it started
_LOADS = "LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD"
_BY_NAME = {"globals", "eval", "import_module", "__import__", "modules"}  # take a name as text
_opened: ContextVar[dict[str, str | None]] = ContextVar("opened")


def reach(root: Any) -> Reach:
    """Everything that can be reached from `root`, on any branch of the user's code."""
    found: Reach = {}
    seen: dict[int, tuple[Any, Any]] = {}  # it holds each value, so that no id is used again
    queue: deque[tuple[tuple[Any, ...], Any]] = deque([((), root)])
    while queue:
        path, value = queue.popleft()
        if id(value) in seen:
            found[path] = repr(seen[id(value)][0])
            continue
        found[path], members = _described(value)
        if members and not isinstance(value, tuple):
            seen[id(value)] = path, value
        queue.extend(((*path, name), member) for name, member in members)
    return found


def settings(before: Reach, after: Reach) -> str:
    """A digest of what a fit left alone. What it changes, such as a log, is not a setting."""
    changed = {path for path, text in before.items() if after.get(path) != text}
    kept = [
        item
        for item in before.items()
        if changed.isdisjoint(item[0][: n + 1] for n in range(len(item[0])))
    ]
    return hashlib.sha256(ascii(kept).encode()).hexdigest()


def has_loaded(before: Reach, after: Reach) -> bool:
    """Whether a fit put an object where there was none, as code does that loads on first use."""
    return any(
        before.get(path[:-1], "None") == "None" and before.get(path[:-2]) == after.get(path[:-2])
        for path in after.keys() - before.keys()
    )


def _described(value: Any) -> tuple[str, Members]:
    if isinstance(value, str | Path):  # which may name a variable of the environment, or a file
        text = str(value)
        variables = [os.getenv(name) for name in (text, text.upper()) if name != _SET_BY_SHELL]
        return ascii((text, variables, os.path.isfile(text) and file_digest(text))), ()
    if isinstance(value, Number | np.generic | NoneType):
        return repr(value), ()
    if isinstance(value, FunctionType | type | ModuleType):
        return _described_code(value)
    is_container = type(value) in (list, tuple, dict, set, frozenset)
    is_numbers = isinstance(value, np.ndarray) and value.dtype != object
    if is_numbers or type(value) is bytes or (is_container and len(value) > _MOST_MEMBERS):
        return code.fingerprint(value), ()
    if type(value) is dict and all(type(key) is str for key in value):
        return "dict", list(value.items())  # a key that a fit adds leaves the others settings
    if isinstance(value, set | frozenset):
        members = sorted(value, key=repr)
    elif is_container:
        members = list(value.items() if isinstance(value, dict) else value)
    else:
        members = [] if value is os.environ else _state(value)
    return f"{type(value).__name__} {len(members)}", list(enumerate(members))


def _state(value: Any) -> list[Any]:
    """As a pickle would hold it. Of a property or the like, the functions inside."""
    with suppress(Exception):
        reduce = copyreg.dispatch_table.get(type(value))
        if not isinstance(parts := reduce(value) if reduce else value.__reduce_ex__(4), str):
            return [type(value), *(list(p) if isinstance(p, Iterator) else p for p in parts)]
    if wrapped := getattr(value, "__wrapped__", None):
        return [wrapped]
    return [part for part in gc.get_referents(value) if isinstance(part, FunctionType | dict)]


def _described_code(value: Any) -> tuple[str, Members]:
    is_function = isinstance(value, FunctionType)
    members = list[tuple[Any, Any]](enumerate(code.captured(value) if is_function else ()))
    if code.is_installed(value):
        return f"{code.name_of(value)} {_sources(code.package_of(value))}", members
    members += [("bases", getattr(value, "__bases__", ()))]
    members += sorted(
        (name, member)
        for name, member in vars(value).items()
        if not name.startswith("__") or isinstance(member, FunctionType)
    )
    if not is_function:
        return code.name_of(value), members
    texts = sorted(_texts(value.__code__))
    looked_up = set(texts) if code.names([value.__code__], *_LOADS) & _BY_NAME else set()
    names = {*code.globals_of(value), *looked_up} & value.__globals__.keys()
    used = {name: value.__globals__[name] for name in sorted(names)} | dict(
        _imported(value, looked_up)
    )
    # Of a library, only what can be set from outside counts, such as `sys.argv`.
    used |= {
        f"{name}.{attribute}": member
        for attribute in sorted(code.names([value.__code__], *_LOADS))
        for name, module in used.items()
        if isinstance(module, ModuleType) and code.is_installed(module)
        if isinstance(member := vars(module).get(attribute), str | Number | list | FunctionType)
    }
    members += [(("global", name), member) for name, member in used.items()]
    if code.names([value.__code__], *_LOADS) & {"environ", "getenv"}:  # a name may be put together
        parts = tuple(text for text in texts if text.strip(_SET_BY_SHELL))
        texts += sorted(n for n in os.environ if n.startswith(parts) or n.endswith(parts))
    members += [("texts", texts), ("defaults", (value.__defaults__, value.__kwdefaults__))]
    return code.fingerprint(code.steps(value.__code__)), members


def _texts(constant: Any) -> set[str]:
    inner = constant.co_consts if isinstance(constant, CodeType) else constant
    if isinstance(inner, tuple | frozenset):
        return set().union(*map(_texts, inner))
    return {inner} if isinstance(inner, str) else set()


def _imported(function: FunctionType, texts: set[str]) -> Iterator[tuple[str, ModuleType]]:
    """The modules that a function may import. They are loaded now, as a branch may never run."""
    names = code.names([function.__code__], "IMPORT_NAME") | texts
    parts = sorted(code.names([function.__code__], "IMPORT_FROM"))
    for name in sorted(names):
        for spelling in (name, f".{name}"):
            with suppress(Exception):
                whole = resolve_name(spelling, function.__globals__.get("__package__"))
                if whole in sys.modules or find_spec(whole):
                    yield f"import {whole}", __import__(whole, fromlist=parts or ["__name__"])


@cache
def _sources(package: str) -> str:
    """A package of the user's may be edited and installed again under the same version."""
    module = None if package in code.LIBRARIES else sys.modules.get(package)
    folders = getattr(module, "__path__", ())
    files: list[Any] = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return code.fingerprint([*map(file_digest, files or [getattr(module, "__file__", "")])])


def file_digest(path: Any) -> str:
    """Of a file's bytes or a folder's names; empty if it cannot be read."""
    with suppress(OSError, TypeError):
        if os.path.isdir(path):
            return code.fingerprint(sorted(os.listdir(path)))
        if (status := os.stat(path)).st_size > _MOST_BYTES:
            return f"{status.st_size} {status.st_mtime_ns}"
        if os.path.isfile(path):  # to read a pipe would empty it
            return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return ""


@contextmanager
def files_read() -> Iterator[dict[str, str | None]]:
    """The digest of each file that this thread opens; None if it also writes there."""
    _start_listening()
    token = _opened.set(files := dict[str, str | None]())
    try:
        yield files
    finally:
        _opened.reset(token)


@cache
def _start_listening() -> None:
    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if (
            event not in ("open", "os.listdir", "os.scandir")
            or (files := _opened.get(None)) is None
        ):
            return
        is_import = "importlib" in sys._getframe(1).f_code.co_filename
        if is_import or not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.fsdecode(arguments[0])
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            files[path] = None
        elif path not in files and not path.startswith(_NOT_THE_USERS):
            files[path] = None  # taking the digest opens it too
            files[path] = file_digest(path)

    sys.addaudithook(listen)
