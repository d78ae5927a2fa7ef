"""From a file's bytes to UTF-8."""

import codecs
import re
from collections.abc import Collection
from itertools import islice

from watermelon._base.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_REST_OF_A_WORD = re.compile(rb"[\x80-\xff][0-9@-\xff]*")
_WORDS_SEARCHED, _WORDS_JUDGED = 20_000, 200
_CLEAR_LEAD = 0.02  # in the library's measure of how garbled a reading looks
_ADVICE = "save it as CSV in UTF-8"


def as_utf8(data: bytes, names: Collection[str]) -> tuple[bytes, str]:
    """The text, and a message if its characters outside ASCII could as well be other ones.

    A reading that has the `names`, as the user typed them, is beyond doubt.
    """
    doubt = ""
    if not data.isascii():
        encoding, doubt = _judged(_telling_part(data), names)
        try:
            data = data.decode(encoding).encode()
        except UnicodeError as error:
            raise InputError(
                f"the file is damaged or mixes encodings ({error}); {_ADVICE}"
            ) from None
    if b"\0" in data:
        raise InputError(f"the file has NUL characters, so is binary or damaged; {_ADVICE}")
    return data, doubt


def _telling_part(data: bytes) -> bytes:
    """Only words outside ASCII tell encodings apart, and among numbers the library misses them."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data[:2]
    words = (
        re.split(rb"[^A-Za-z]", data[max(found.start() - 8, 0) : found.start()])[-1] + found[0]
        for found in islice(_REST_OF_A_WORD.finditer(data), _WORDS_SEARCHED)
    )
    return b" ".join(islice(dict.fromkeys(words), _WORDS_JUDGED))


def _judged(words: bytes, names: Collection[str]) -> tuple[str, str]:
    from charset_normalizer import CharsetMatch, from_bytes

    matches = from_bytes(
        words.ljust(50 * len(words)),  # where 2% of the text is Chinese, it would try no rival
        steps=1,
        chunk_size=len(words),
        threshold=1e9,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )

    def merit(match: CharsetMatch) -> float:
        """Other text is hardly ever valid UTF-8, so that wins however odd its characters look."""
        own = {char for char in str(match) if not char.isascii()}
        is_typed = not own.isdisjoint("".join(names))
        return 1e6 * (match.encoding == "utf_8") + 1e3 * is_typed - match.chaos

    if not matches:
        raise InputError(
            "the file is not Parquet, xlsx, or text in UTF-8, UTF-16, GBK or Windows-1252; "
            + _ADVICE
        )
    best, *rivals = sorted(matches, key=merit, reverse=True)
    # So little proves nothing: °C is a character of GBK too.
    is_scant = best.encoding == "gb18030" and sum(byte > 127 for byte in words) < 3
    if not rivals or merit(best) - merit(rivals[0]) > (100 if is_scant else _CLEAR_LEAD):
        return best.encoding, ""
    gbk, western = (str(matches[name]).split()[0] for name in ("gb18030", "cp1252"))
    return best.encoding, (
        f"too little text tells whether the file is GBK, with {gbk!r}, or Windows-1252, with "
        f"{western!r}; {_ADVICE}, or convert it by iconv -f gbk (or cp1252) -t utf-8"
    )
