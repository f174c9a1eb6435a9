"""Tell a damaged tantivy index from a sound one, without loading tantivy, which panics on some damage."""

from __future__ import annotations

import json
import os
import zlib
from pathlib import Path
from typing import Any

_SEGMENT_FILES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_ATTEMPTS = 3


def version(folder: Path) -> tuple[int, int] | None:
    """Something that changes with every commit, or None where there is no index."""
    try:
        meta = os.stat(folder / "meta.json")
    except OSError:
        return None
    return meta.st_ino, meta.st_mtime_ns


def is_sound(folder: Path) -> bool:
    """Whether every file of the last commit is there. One written since then must match its checksum."""
    for _ in range(_ATTEMPTS):
        before = version(folder)
        if before is None:
            return False
        try:
            json.loads((folder / ".managed.json").read_bytes())
            if all(_is_intact(f"{folder}{os.sep}{name}", before[1]) for name in _file_names(folder)):
                return True
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            pass
        # A writer that committed meanwhile may have merged those files away.
        if version(folder) == before:
            return False
    return True


def holds_deleted(folder: Path) -> bool:
    """Whether the terms of removed documents are still in some segment."""
    return any(segment.get("deletes") for segment in _segments(folder))


def count_documents(folder: Path) -> int:
    """Removed ones included. It is 0 while a rebuild has the folder away."""
    try:
        return sum(segment["max_doc"] for segment in _segments(folder))
    except FileNotFoundError:
        return 0


def _segments(folder: Path) -> list[dict[str, Any]]:
    meta = json.loads((folder / "meta.json").read_bytes())
    if not meta["schema"]:
        raise ValueError("an index without fields")
    return list(meta["segments"])


def _file_names(folder: Path) -> list[str]:
    names = []
    for segment in _segments(folder):
        stem = segment["segment_id"].replace("-", "")
        names += [f"{stem}.{ending}" for ending in _SEGMENT_FILES]
        if segment.get("deletes"):
            names.append(f"{stem}.{segment['deletes']['opstamp']}.del")
    return names


def _is_intact(file: str, committed_ns: int) -> bool:
    status = os.stat(file)
    if status.st_size and status.st_mtime_ns < committed_ns:
        return True
    # A file ends in a JSON footer with the checksum, then the footer's length and a magic number.
    with open(file, "rb") as stream:
        data = memoryview(stream.read())
    end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    return end >= 0 and bool(json.loads(bytes(data[end:-8]))["crc"] == zlib.crc32(data[:end]))
