"""A file's bytes, on disk or in memory."""

from pathlib import Path

from watermelon._base.machine import require_memory

Source = Path | bytes
HEAD_BYTES = 1 << 18


def loaded(source: Source) -> bytes:
    require_room(source)
    return source if isinstance(source, bytes) else source.read_bytes()


def require_room(source: Source) -> None:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    require_memory("reading this file as text", 3 * size)
