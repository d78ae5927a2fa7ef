"""Files of each format, told apart by their first bytes."""

import io
import sys
from importlib import import_module
from pathlib import Path

import polars as pl

from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.io.cells import HEAD_BYTES, Cells, Source, Wanted
from watermelon.io.forks import claim_polars_threads
from watermelon.io.header import header_names, place_of
from watermelon.io.texts import read_text

_ZIP, _OLD_WORKBOOK, _PARQUET = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_PACKERS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ": "lzma"}
_IN_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


def read_file(
    source: Source, head: bytes, sheet: str | None, encoding: str | None, wanted: Wanted
) -> Cells:
    claim_polars_threads()
    if (content := _unpacked(source, head)) is not None:
        source, head = content, content[:HEAD_BYTES]
    if head.startswith((_ZIP, _OLD_WORKBOOK)):
        from watermelon.io.workbook import read_workbook

        return read_workbook(source, wanted, sheet)
    if sheet is not None:
        raise InputError(f"there is no sheet {sheet!r}, as the file is not a workbook")
    if head.startswith(_PARQUET):
        return _read_parquet(source, wanted)
    return read_text(source, head, wanted, encoding)


def opened(path: Path | None) -> tuple[Source, bytes]:
    """A file or standard input, and its head. A plain file stays on disk, for polars to read."""
    if path is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("'-' stands for standard input, but nothing is piped in")
        data = sys.stdin.buffer.read()
    else:
        with path.open("rb") as file:
            data = file.read(HEAD_BYTES)
            if path.is_file() and str(path.absolute()).isprintable():  # polars needs Unicode
                return path.absolute(), data
            data += file.read()
    return data, data[:HEAD_BYTES]


def _unpacked(source: Source, head: bytes) -> bytes | None:
    """The one file in an archive; None if this is no archive."""
    if not head.startswith((_ZIP, *_PACKERS)):
        return None
    import lzma
    import zipfile
    import zlib

    file = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        for magic, module in _PACKERS.items():
            if head.startswith(magic):
                with import_module(module).open(file) as packed:  # sees Ctrl-C between pieces
                    return bytes(packed.read())
        if not zipfile.is_zipfile(file):
            return None
        with zipfile.ZipFile(file) as archive:
            if _IN_WORKBOOKS & set(archive.namelist()):
                return None
            # macOS adds hidden files.
            names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
            if len(names) != 1:
                raise InputError(f"the archive must hold one file, but has {listing(names) or 0}")
            return archive.read(names[0])
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"the file cannot be unpacked: {error}") from None


def _read_parquet(source: Source, wanted: Wanted) -> Cells:
    try:
        scan = pl.scan_parquet(
            io.BytesIO(source) if isinstance(source, bytes) else source, glob=False
        )
        header = header_names(scan.collect_schema().names())
        frame = scan.select(
            pl.nth(place_of(header, n)).alias(n) for n in wanted.among(header)
        ).collect()
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"the file cannot be read as Parquet: {cause}") from None
    return Cells(header, frame.to_dict(), range(1, frame.height + 1))
