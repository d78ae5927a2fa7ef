"""The `watermelon` command: arguments in, exit status out."""

from __future__ import annotations

import atexit
import errno
import gc
import importlib
import os
import pkgutil
import sys
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import typer


_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141
_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)
# The options that are not called as their keywords are.
_OPTIONS = {
    "scores": "--score",
    "predictions": "--prediction",
    "values": "--value",
    "metrics": "--metric",
    "pos_label": "--positive",
    "costs": "--fn-cost and --fp-cost",
    "keep_all=True": "--keep-all",
    "header=False": "--no-header",
    "confidence_level=None": "--no-intervals",
}


def application() -> typer.Typer:
    """Each module in `commands` is one command, with a function of its name and an `EXAMPLE`."""
    import typer

    from watermelon.cli import commands

    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    examples = {}
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{name}")
        # \b keeps the line unwrapped, so that it can be copied.
        examples[name] = f"\b\nExample:\n  watermelon {name} {module.EXAMPLE}"
        summary = (getattr(module, name).__doc__ or "").partition("\n")[0]
        app.command(short_help=summary, epilog=examples[name])(getattr(module, name))
    app.callback(
        help="Count hypotheses, learn concepts, and measure and compare models.",
        epilog=examples["evaluate"],
    )(lambda: None)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Whatever goes wrong ends in one line on standard error; `python -X dev` shows the rest."""
    if arguments is None:  # a process of its own, whose objects are mostly modules that stay
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
        try:
            status = _run(sys.argv[1:] if arguments is None else arguments)
        except BaseException as error:  # as are Ctrl-C and a panic in polars
            if sys.flags.dev_mode or isinstance(error, SystemExit):
                raise
            status, cause = _explained(error)
            _tell("error", cause)
            _abandon_unwritable_output()
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    # Imported here, so that Ctrl-C is caught from the first moment.
    import typer

    from watermelon.cli.output import escape_unwritable

    escape_unwritable()
    command, status = typer.main.get_command(application()), 0
    try:
        with command.make_context("watermelon", list(arguments) or ["--help"]) as context:
            command.invoke(context)
    except typer.Exit as stop:
        status = stop.exit_code
    print(end="", flush=True)
    return status


def _explained(error: BaseException) -> tuple[int, str]:
    from watermelon._base.errors import Refusal, worded

    match error:
        case KeyboardInterrupt():
            return _INTERRUPTED, "interrupted"
        case OSError(errno=number, filename=None) if number in _PIPE_ERRORS:
            return _PIPE_CLOSED, "the output was closed before its end"
        case OSError(filename=str(name), strerror=str(cause)):
            return _FAILED, f"{name}: {cause}"
        case Refusal():
            return _FAILED, worded(error, as_typed)
        case OSError() | MemoryError():
            return _FAILED, str(error) or "out of memory"
    # Typer's usage errors have no public class that all its versions share.
    if usage := getattr(error, "format_message", None):
        command = getattr(getattr(error, "ctx", None), "command_path", "watermelon")
        return _MISUSED, f"{' '.join(usage().split())} (see {command} --help)"
    return _FAILED, f"unexpected {type(error).__name__}: {error}"


def as_typed(keyword: str, value: str = "") -> str:
    """The option that stands for a keyword of the library."""
    flag = _OPTIONS.get(keyword, "--" + keyword.replace("_", "-"))
    return _OPTIONS.get(f"{keyword}={value}", f"{flag} {value}".replace("'", "").strip())


def _tell(kind: str, message: object) -> None:
    from watermelon._base.text import printable

    with suppress(OSError):
        if sys.stderr:
            print(f"watermelon: {kind}: {printable(message)}", file=sys.stderr)


def _abandon_unwritable_output() -> None:
    """Python would try again as it exits, and complain at length."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
