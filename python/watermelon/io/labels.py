"""What the text of class labels means: 1, 1.0 and TRUE are one class."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, warn
from watermelon._base.positive import implied_positive
from watermelon._base.text import listing
from watermelon.io.header import tidy

_WHOLE = re.compile(r"([-+]?(?:0|[1-9]\d{0,30}))(?:\.0*|,00?)?")  # 007 is a name
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+|\d[.,]?\d*e[-+]?\d+)", re.IGNORECASE)
_FAILURES = "N/A", "DIV/0!", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!", "SPILL!", "CALC!"
EMPTY_CELLS = {"", "<NA>", "#UNCALCULATED", *(f"#{failure}" for failure in _FAILURES)}
GAPS = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-", "."}
_SEPARATORS = re.compile(r"(?<=[^\W\d_])[\s_.-]+(?=[^\W_])|(?<=\d)[\s_]+(?=[^\W\d_])|\s+")
_WRAPPING = re.compile(r"""^["'“‘(\[*]*(?:0+(?=\d))?(.+?)["'”’)\]*.。]*$""", re.DOTALL)
_NUMBER = re.compile(
    r"([-+]?(?:0|[1-9]\d*?(?:[.,\s'’]\d{3})*?)?)(?:[.,](\d+))?(e[-+]?\d+)? ?%?", re.IGNORECASE
)


def positive_code(classes: list[Any], label: object) -> int:
    """The code of the positive class, given as a value or as typed: `1`, `"1.0"`, `"true"`.

    None stands for 1 or True where the classes allow it. If the only class is 0 or -1, the
    code is one that no row has.
    """
    if label is None and (label := implied_positive(classes)) is None:
        raise InputError(
            f"the labels are {listing(classes)}", "name the positive one by {pos_label}"
        )
    text = tidy(label)
    wanted = text if isinstance(classes[0], str) else value_of(text)
    if wanted in classes:
        return classes.index(wanted)
    if wanted == implied_positive(classes) == len(classes):
        return 1
    raise InputError(f"the positive class {label!r} is not among the labels {listing(classes)}")


def value_of(text: str) -> int | None:
    """The bool or whole number that `text` spells, if any."""
    text = unicodedata.normalize("NFKC", text) if text.isdecimal() else text  # full-width digits
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if whole := _WHOLE.fullmatch(text.replace("−", "-")):
        return int(whole[1])
    if "e" in text.lower() and _FRACTION.fullmatch(text):  # as numpy.savetxt writes 1
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() and abs(number) < 2**53 else None
    return None


def numbers_of(texts: Sequence[str]) -> Array:
    """Roughly the number that each text spells, with either decimal mark; NaN for a word."""
    return np.fromiter(map(_number_of, texts), float, len(texts))


@lru_cache(1 << 16)  # many models have the same answers
def _number_of(text: str) -> float:
    if (whole := value_of(text)) is not None:
        return float(whole)
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-"))
    if not match or not (match[1].strip("+-") or match[2]):
        return np.nan
    whole_part = re.sub(r"[^-\d]", "", match[1])
    return float(f"{whole_part}.{match[2] or 0}{match[3] or ''}")


def meanings(texts: Collection[str]) -> dict[str, Any]:
    """Each text's class: its value if all have one, and else the text."""
    values = {text: value_of(text) for text in texts}
    if None in values.values():
        return {text: text for text in texts}
    if all(isinstance(value, bool) for value in values.values()):
        return values
    return {text: int(value or 0) for text, value in values.items()}


def misfits(texts: Collection[str]) -> tuple[set[str], str]:
    """Among labels that are otherwise whole numbers or bools, the gaps or the scores."""
    odd = {text for text in texts if value_of(text) is None}
    gaps = {text for text in odd if text.lower() in GAPS}
    if all(_FRACTION.fullmatch(text) for text in odd - gaps):
        if odd - gaps:
            return odd - gaps, "is not a class label; scores become labels through a threshold"
        if len(odd) < len(texts):
            return gaps, "is a missing label"
    return set(), ""


def essence(text: str) -> str:
    """What is left of a name without its case, its separators and the marks around it."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _SEPARATORS.sub("", _WRAPPING.sub(r"\1", text))


def lookalikes(what: str, names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that are probably one, as Yes and yes are. But the genotypes Aa and AA are two."""
    seen: dict[str, str] = {}
    for name in names:
        if len(key := essence(name)) > 1 and (twin := seen.setdefault(key, name)) != name:
            if len(key) > 2 or key in ("no", "ok") or not name.isascii():
                return twin, name
            warn(f"{what} {twin!r} and {name!r} look alike, but count as two", UserWarning)
    return None


def refuse_lookalikes(what: str, names: Iterable[Any]) -> None:
    """Of the names that have letters: 007 is not 7."""
    if twins := lookalikes(what, (name for name in map(str, names) if any(map(str.isalpha, name)))):
        fault = f"{what} {twins[0]!r} and {twins[1]!r} are spelled nearly alike"
        raise InputError(fault, "spell them alike, or if they are two, rename one")
