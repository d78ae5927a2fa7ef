"""A ranking in words, and in tables for LaTeX and Markdown."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import compress, groupby
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.text import printable

_PAIRS_NAMED = 6
_LATEX = str.maketrans(
    {char: rf"\{char}" for char in "&%$#_{}"}
    # A row that starts with [ or * would be read as an option of the line break before it.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",  # the default roman font has no straight one
        "≤": r"$\le$",
        "≥": r"$\ge$",
    }
)
# A Greek letter on its own is a symbol, as in the names of kernels, and needs no Greek font.
_SYMBOL = re.compile(r"(?<![\u0386-\u03ce])[αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ](?![\u0386-\u03ce])")


class Bold(str):
    """A cell to be set in bold."""


def pairs_text(names: Sequence[Any], better: Array) -> str:
    """Who beats whom, where `better[i, j]` says that i beats j."""
    count = np.count_nonzero(better)
    if count > _PAIRS_NAMED:
        return f"{count} pairs of learners differ"
    return "; ".join(
        f"{printable(name)} is better than {_series(compress(names, row))}"
        for name, row in zip(names, better, strict=True)
        if row.any()
    )


def score_text(score: float) -> str:
    return f"{score:#.4g}".rstrip(".")


def places_text(chosen: Array) -> str:
    """The places that are chosen, counted from 1, as in "2, 4-7"."""
    places = enumerate((np.flatnonzero(chosen) + 1).tolist())
    runs = ([place for _, place in run] for _, run in groupby(places, lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def latex_table(rows: Sequence[Sequence[Any]], left: int, note: str) -> str:
    """A `tabular` that needs no package. The first `left` columns are aligned left."""

    def cell(value: Any) -> str:
        text = _SYMBOL.sub(_in_math, printable(value).translate(_LATEX))
        text = re.sub(r"([-,])(?=\1)", r"\1{}", text)  # fonts join such pairs
        text = re.sub(r"^-(?=\d|inf$)", "$-$", text)
        return rf"\textbf{{{text}}}" if isinstance(value, Bold) else text

    header, *body = (" & ".join(map(cell, row)) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{{'l' * left}{'r' * (len(rows[0]) - left)}}}"
    lines = [f"% {cell(note)}", begin, r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def markdown_table(rows: Sequence[Sequence[Any]], left: int, note: str) -> str:
    """A pipe table, with the note as a paragraph under it."""

    def cell(value: Any) -> str:
        text = re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", printable(value))
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return f"**{text}**" if isinstance(value, Bold) else text

    header, *body = (f"| {' | '.join(map(cell, row))} |" for row in rows)
    rule = "|" + ":--|" * left + "--:|" * (len(rows[0]) - left)
    return "\n".join([header, rule, *body, "", cell(note), ""])


def _in_math(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].lower().replace("lamda", "lambda")
    return rf"$\{name.title() if letter[0].isupper() else name}$"


def _series(names: Iterable[Any]) -> str:
    *most, last = map(printable, names)
    return f"{', '.join(most)} and {last}" if most else last
