"""What the commands share: their common options, and output that any terminal can take."""

from __future__ import annotations

import codecs
import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from watermelon._base.text import json_text

if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.axes import Axes

FIGURE_SUFFIXES = ".png", ".svg", ".pdf"


def escape_unwritable(encoding: str | None = None) -> None:
    """Write a character that the output's encoding lacks as \\uXXXX, which JSON can read too."""

    def escaped(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return json.dumps(error.object[error.start : error.end])[1:-1], error.end

    codecs.register_error("watermelon", escaped)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="watermelon")


def _keep_json_valid(is_json: bool) -> bool:
    """JSON must be UTF-8. On any other terminal, ASCII is both that and readable."""
    if is_json and codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name != "utf-8":
        escape_unwritable("ascii")
    return is_json


def option(metavar: str, text: str, default: Any = None, **settings: Any) -> Any:
    return typer.Option(default, metavar=metavar, help=text, **settings)


def flag(name: str, text: str, **settings: Any) -> Any:
    return typer.Option(False, name, help=text, **settings)


def output_option(what: str) -> Any:
    return typer.Option([], "--output", "-o", metavar="FILE", help=f"{what}; may be repeated.")


FILE = typer.Argument(
    metavar="FILE", help="CSV, JSON Lines, Parquet or xlsx; - for standard input."
)
SHEET = option("NAME", "The sheet to read, in a workbook.")
NO_HEADER = flag("--no-header", "The first row is data; the columns are 1, 2, ...")
ENCODING = option("NAME", "The encoding of the text, such as big5.")
WHERE = option("COLUMN=VALUE", "Use only these rows; may be repeated.", [])
JSON = flag("--json", "Print JSON in place of text.", callback=_keep_json_valid)


def conditions(where: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for column, sign, value in (condition.partition("=") for condition in where):
        if not sign:
            raise typer.BadParameter(f"--where takes COLUMN=VALUE, not {column!r}")
        values.setdefault(column, []).append(value)
    return values


def json_of_counts(value: object) -> str:
    """JSON with integers of any length. Only a command, whose process it is, may lift the limit."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        return json_text(value)
    finally:
        sys.set_int_max_str_digits(limit)


def figure_bytes(draw: Callable[[], Axes], path: Path) -> bytes:
    """What `draw` draws, in the format that `path` ends in. It needs no display."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    draw()
    content = io.BytesIO()
    plt.savefig(content, format=path.suffix[1:].lower(), dpi=200, bbox_inches="tight")
    plt.close()
    return content.getvalue()
