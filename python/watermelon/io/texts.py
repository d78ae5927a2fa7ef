"""Tables in text: its encoding, and the forms that are not plain CSV."""

import codecs
import html
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from watermelon._base.errors import InputError
from watermelon.io.cells import HEAD_BYTES, Cells, Source, Wanted, loaded
from watermelon.io.delimited import read_delimited
from watermelon.io.header import ROWS_SEARCHED, header_names, place_of, places_of
from watermelon.io.layout import without_quoted_cells

_ENCODINGS = ["ascii", "utf_8", "utf_16", "gb18030", "cp1252"]
# In a Western language, other letters stand among those of ASCII. A few bytes tell nothing else.
_NOT_LATIN = re.compile(rb"\A[^\0]{0,9999}?(?:[\x80-\xff]{4}|[,;\t\n][\x80-\xff]{2}[,;\t\r\n])")
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_VISIBLE = re.compile(r"\S")
_ARFF = re.compile(rb"(?:\s*%[^\n]*\n)*+\s*@relation\s", re.IGNORECASE)
_MARKUP = re.compile(rb"\s*<(?:!doctype|html|table|\?xml)|.{0,400}\\begin\{tab", re.I | re.S)
_RULE = re.compile(rb"^ *\|? *:?-+:? *(?:\| *:?-+:? *)+\|? *\r?\n", re.MULTILINE)
_EMPHASIS = re.compile(
    rb"\\([^\w\s|]|_)|(\*\*|__|`|(?<![^\s|])[*_](?=[\d.]))([^|\n]+?)\2|</?[ubi]>"
)
_WIDE_COMMAS = re.compile("(?:[^,;|\\t\\n]*?，[^,;|\\t\\n]*\\n){2}".encode())
_QUOTED_HEADER = re.compile(rb'(?:"[^"\n]*"[,;\t ])+"[^"\n]*"\r?\n')
_NO_BARE_TEXT = re.compile(rb'(?:"[^"]*"?|[-+\d.,e;:\s]+|NaN|NA|Inf|TRUE|FALSE)*+\w{0,4}')
_BARE_NA = re.compile(rb'("[^"]*")|(?<![^,;\t \n])NA(?![^,;\t \r\n])')


def read_text(source: Source, head: bytes, wanted: Wanted, encoding: str | None) -> Cells:
    if encoding is None and b"\0" not in head:
        with suppress(UnicodeDecodeError):  # UTF-8 need not be loaded
            codecs.getincrementaldecoder("utf-8")().decode(head, len(head) < HEAD_BYTES)
            return _read_utf8(source, head, wanted)
    is_guess, (data, encoding) = encoding is None, _as_utf8(loaded(source), encoding)
    try:
        cells = _read_utf8(data, data[:HEAD_BYTES], wanted)
        wanted._replace(others_too=False).among(cells.header)
    except InputError as error:
        if not is_guess or error.remedy or "".join(wanted.names).isascii():
            raise
        remedy = "if names look garbled, name the right one by {encoding}"
        raise InputError(str(error), remedy, advice=f"took the encoding for {encoding}") from None
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    return cells if is_utf8 else cells._replace(notes=(f"encoding {encoding}", *cells.notes))


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    from charset_normalizer import from_bytes

    if encoding is None:
        matches = from_bytes(
            data, threshold=1e9, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        chinese = [m for m in matches if m.encoding == "gb18030" and _NOT_LATIN.search(data)]
        if (match := chinese[0] if chinese else matches.best()) is None or "\0" in str(match):
            raise InputError(
                "the file is damaged, or is not Parquet, xlsx, or text in UTF-8, UTF-16, GBK or "
                "Windows-1252",
                "save it as CSV in UTF-8, or name its encoding by {encoding}",
            )
        encoding = match.encoding.replace("_", "-")
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (LookupError, TypeError):
        raise InputError(f"there is no encoding {encoding!r}; try utf-8, gbk or big5") from None
    except UnicodeError as error:
        raise InputError(f"the file is not in the encoding {encoding!r}: {error}") from None


def _read_utf8(source: Source, head: bytes, wanted: Wanted) -> Cells:
    start = head.removeprefix(codecs.BOM_UTF8)[: 1 << 14]
    if _JSON.match(start):
        return _read_json(source, head, wanted)
    if _ARFF.match(head.removeprefix(codecs.BOM_UTF8)):
        return _read_arff(loaded(source).decode("utf-8-sig"))
    if _MARKUP.match(start):
        raise InputError("the file is HTML, XML or LaTeX, which is not read; save the table as CSV")
    if b"|" in start and _RULE.search(without_quoted_cells(start)):
        return _read_markdown(loaded(source), wanted)
    if _WIDE_COMMAS.match(start):
        source = loaded(source).replace("，".encode(), b",")
        head = source[:HEAD_BYTES]
    cells = read_delimited(source, head, wanted)
    texts = (column for column in cells.columns.values() if column.dtype == pl.String)
    is_of_r = _QUOTED_HEADER.match(start) and _NO_BARE_TEXT.fullmatch(start)
    if is_of_r and any((column == "NA").any() for column in texts):
        # R quotes all text, so an NA without quotes is a gap.
        data = _BARE_NA.sub(lambda cell: cell[1] or b"<NA>", loaded(source))
        return read_delimited(data, data[:HEAD_BYTES], wanted)
    return cells


def _read_markdown(data: bytes, wanted: Wanted) -> Cells:
    """As CSV with bars. Lines outside the table are emptied, so that rows keep their numbers."""
    above, below, *others = _RULE.split(data)
    if others:
        raise InputError(f"the file holds {len(others) + 1} Markdown tables; keep one")
    *prose, header = above.splitlines()
    lines = [b"" for _ in prose] + [b"", header]
    lines += [line if b"|" in line else b"" for line in below.splitlines()]
    n_prose = sum(bool(line.strip()) for line in data.splitlines()) - sum(map(bool, lines)) - 1
    bare = (line.strip().removeprefix(b"|").removesuffix(b"|") for line in lines)
    data = _EMPHASIS.sub(lambda marked: marked[1] or marked[3] or b"", b"\n".join(bare))
    cells = read_delimited(data, data[:HEAD_BYTES], wanted)
    note = f"left out {n_prose:,} line{'s' * (n_prose > 1)} outside the table"
    return cells._replace(notes=cells.notes + (note,) * (n_prose > 0))


def _read_json(source: Source, head: bytes, wanted: Wanted) -> Cells:
    """polars reads lines whose first ones show the wanted keys and their types; json any others."""
    kinds: dict[str, set[type]] = {}
    for line in head.splitlines()[:ROWS_SEARCHED]:
        with suppress(ValueError, AttributeError):  # the head may end within a line
            for key, value in json.loads(line).items():
                kinds.setdefault(key, set()).add(type(value))
    keys, frame = list(kinds), None
    places = [places_of(header_names(keys), name) for name in wanted.names]
    used = {keys[place]: kinds[keys[place]] for own in places for place in own}
    if (
        not wanted.others_too
        and all(places)
        and not any(own & {list, dict} for own in used.values())
    ):
        schema = types = {key: _json_type(own) for key, own in used.items()}
        if pl.__version__.startswith("1."):  # it would cut a later 0.5 among whole numbers to 0
            schema = {key: pl.String if own == pl.Int64 else own for key, own in types.items()}
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_ndjson(source, schema=schema).cast(pl.Schema(types))
    if frame is None:
        records = [dict(_flattened(record)) for record in _json_records(loaded(source))]
        keys = list(dict.fromkeys(key for record in records for key in record))
    header = header_names(keys)
    key_of = {name: keys[place_of(header, name)] for name in wanted.among(header)}
    if frame is None:
        cells = {key: [record.get(key) for record in records] for key in key_of.values()}
        frame = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
    columns = {name: frame[key] for name, key in key_of.items()}
    return Cells(header, columns, range(1, frame.height + 1))


def _json_records(data: bytes) -> list[dict[str, Any]]:
    """From an object on each line, a list of objects, or one object of columns."""
    text, records, end = data.decode("utf-8-sig").rstrip(), [], 0
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    while opening := _VISIBLE.search(text, end):
        try:
            record, end = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            fault = f"line {error.lineno} is not one whole object ({error.msg})"
            raise InputError(f"the file cannot be read as JSON: {fault}") from None
        records += record if isinstance(record, list) else [record]
    if not all(isinstance(record, dict) for record in records):
        raise InputError("the file cannot be read as JSON: some of its rows are not objects")
    if len(records) == 1:  # it may hold the rows under one key
        (whole,) = records
        if whole.keys() - {"index"} == {"columns", "data"}:  # pandas' orient="split"
            with suppress(TypeError, ValueError):
                columns = dict(
                    zip(whole["columns"], map(list, zip(*whole["data"], strict=True)), strict=True)
                )
                records = [{key: whole[key] for key in whole.keys() & {"index"}} | columns]
        lists = [own for own in whole.values() if isinstance(own, list) and own]
        if (
            len(held := [own for own in lists if all(isinstance(row, dict) for row in own)])
            == 1
            == len(lists)
        ):
            return held[0]
    if len(records) > 1 or not all(isinstance(own, list | dict) for own in records[0].values()):
        return records
    rows: dict[Any, dict[str, Any]] = {}
    for key, column in records[0].items():
        for label, cell in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(label, {"index": label} if isinstance(label, str) else {})[key] = cell
    return list(rows.values())


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    """The cells as text. A key within a key is called "outer.inner"."""
    for key, cell in record.items():
        if isinstance(cell, dict):
            yield from _flattened(cell, f"{prefix}{key}.")
        else:
            is_plain = cell is None or isinstance(cell, str)
            yield prefix + key, cell if is_plain else json.dumps(cell, ensure_ascii=False)


def _json_type(kinds: set[type]) -> Any:
    if kinds <= {int, float}:
        return pl.Float64 if float in kinds else pl.Int64
    return pl.Boolean if kinds == {bool} else pl.String


def _read_arff(text: str) -> Cells:
    from scipy.io import arff

    try:  # SciPy takes only ASCII
        rows, _ = arff.loadarff(io.StringIO(text.encode("ascii", "xmlcharrefreplace").decode()))
    except (OSError, ValueError, IndexError, StopIteration, NotImplementedError) as error:
        raise InputError(f"the file cannot be read as ARFF: {error}") from None
    columns = {}
    for name in rows.dtype.names or ():
        own: Any = rows[name]
        if own.dtype.kind == "S":
            own = [None if cell == b"?" else html.unescape(cell.decode()) for cell in own]
        columns[html.unescape(name)] = own
    return Cells(list(columns), columns, range(1, len(rows) + 1))
