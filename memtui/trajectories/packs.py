"""The archive's file format.

A pack is a zstd stream that only grows. Each chunk is a skippable frame that says, in JSON, whose bytes
follow, then one ordinary frame with a checksum. Many logs share a pack, so a batch costs one fsync.
"""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.store.chunks import Chunk, Piece
from memtui.store.trajectories import Label

_MAGIC = 0x184D2A5E
# The magic, the skippable frame's length, and then, inside that frame, the length of the next one.
_HEADER = struct.Struct("<III")
_INNER = 4
_LONGEST_LABEL = 1 << 20


class Damaged(MemtuiError):
    """Archived bytes cannot be read back."""


def pack_file(folder: Path, pack: int) -> Path:
    return folder / f"{pack:06}.zst"


def packs_in(folder: Path) -> dict[int, int]:
    """Each pack's size on disk."""
    found = {}
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".zst") and entry.name[:-4].isdecimal():
                found[int(entry.name[:-4])] = entry.stat().st_size
    return found


def header(label: Label, piece: Piece, frame_length: int) -> bytes:
    text = json.dumps([label, piece], separators=(",", ":")).encode()
    return _HEADER.pack(_MAGIC, _INNER + len(text), frame_length) + text


def read_frame(folder: Path, chunk: Chunk) -> bytes:
    file = pack_file(folder, chunk.pack)
    try:
        with open(file, "rb", buffering=0) as stream:
            stream.seek(chunk.offset)
            return stream.read(chunk.length)
    except FileNotFoundError:
        raise Damaged(f"{file}: this part of the archive is missing") from None


def read_chunk(folder: Path, chunk: Chunk) -> bytes:
    import zstandard

    with suppress(zstandard.ZstdError):
        frame = read_frame(folder, chunk)
        if zstandard.frame_content_size(frame) == chunk.piece.size:
            return zstandard.decompress(frame)
    raise Damaged(f"{pack_file(folder, chunk.pack)}: the archive is damaged at byte {chunk.offset:,}")


def scan(folder: Path, pack: int, offset: int) -> Iterator[tuple[Label, Chunk]]:
    """The sound chunks from `offset` on. Damage costs only the chunks that it touches."""
    with open(pack_file(folder, pack), "rb") as stream:
        stream.seek(offset)
        data = stream.read()
    magic = _MAGIC.to_bytes(4, "little")
    at = data.find(magic)
    while at >= 0:
        try:
            _, skipped, length = _HEADER.unpack_from(data, at)
            end = at + _HEADER.size - _INNER + min(skipped, _LONGEST_LABEL)
            label, piece = json.loads(data[at + _HEADER.size : end])
            found = Label._make(label), Chunk(Piece._make(piece), pack, offset + end, length)
            read_chunk(folder, found[1])
        except (struct.error, ValueError, TypeError, Damaged):
            at = data.find(magic, at + 1)
        else:
            yield found
            at = data.find(magic, end + length)
