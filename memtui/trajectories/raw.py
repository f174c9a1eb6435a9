"""A step's records as the log holds them, fit for the screen."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice

from memtui.store.chunks import Chunk
from memtui.text.control import plain
from memtui.text.secrets import redact
from memtui.trajectories.archive import Archive
from memtui.trajectories.lines import lines_of
from memtui.trajectories.packing import safe

_STRING_CAP = 50_000
_RECORD_CAP = 200_000


def lines_from(archive: Archive, chunks: list[Chunk], encoding: str, number: int) -> Iterator[bytes]:
    """The lines from `number` on, without opening the chunks that end before it."""
    skipped = 0
    if encoding == "utf-8":
        skipped = sum(chunk.piece.lines < number - 1 for chunk in chunks)
    # The first line of the first chunk opened may be the end of an earlier one; it is never `number`.
    before = chunks[skipped - 1].piece.lines if skipped else 0
    return islice(lines_of(map(archive.read, chunks[skipped:]), encoding), number - 1 - before, None)


def readable(line: bytes) -> str:
    text = line.decode("utf-8", "replace").rstrip("\r\n")
    try:
        # Strings are redacted unescaped, then the whole again, for secrets that only their key gives away.
        text = json.dumps(_safe_strings(json.loads(text)), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        text = plain(text)
    return safe(redact(text), _RECORD_CAP)


def _safe_strings(value: object) -> object:
    if isinstance(value, str):
        return safe(value, _STRING_CAP)
    if isinstance(value, list):
        return [_safe_strings(item) for item in value]
    if isinstance(value, dict):
        return {key: _safe_strings(item) for key, item in value.items()}
    return value
