"""The archive's file format, and reading from it. `sync/archive.py` writes it. Readers take no lock.

A pack is a zstd stream that only grows. Each chunk is a skippable frame that says, in JSON, whose bytes
follow, then one ordinary frame with a checksum. Many logs share a pack, so a batch costs one fsync.
"""

from __future__ import annotations

import errno
import json
import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memtui.errors import MemtuiError
from memtui.store import chunks, formats
from memtui.store.chunks import Chunk, FilePiece
from memtui.store.database import Database
from memtui.store.trajectories import Label
from memtui.trajectories.agents import AGENTS

_MAGIC = 0x184D2A5E
# The magic, the skippable frame's length, and then, inside that frame, the length of the next one.
_HEADER = struct.Struct("<III")
_INNER = 4
_LONGEST_LABEL = 1 << 20


class Damaged(MemtuiError):
    """Archived bytes cannot be read back."""


def folder(db: Database) -> Path:
    return db.home / "archive"


def pack_file(db: Database, pack: int) -> Path:
    return folder(db) / f"{pack:06}.zst"


def sizes_on_disk(db: Database) -> dict[int, int]:
    found = {}
    with suppress(FileNotFoundError), os.scandir(folder(db)) as entries:
        for entry in entries:
            if entry.name.endswith(".zst") and entry.name[:-4].isdecimal():
                found[int(entry.name[:-4])] = entry.stat().st_size
    return found


def stamp(db: Database, pack: int) -> int:
    """A hash of the file's size and times, or 0 if it is missing."""
    try:
        found = os.stat(pack_file(db, pack))
    except FileNotFoundError:
        return 0
    return hash((found.st_size, found.st_mtime_ns, found.st_ctime_ns))


def header(label: Label, piece: FilePiece, frame_length: int) -> bytes:
    fields = [formats.write(formats.LABEL, label), formats.write(formats.PIECE, piece)]
    text = json.dumps(fields, separators=(",", ":")).encode()
    return _HEADER.pack(_MAGIC, _INNER + len(text), frame_length) + text


def read_frame(db: Database, chunk: Chunk) -> bytes:
    file = pack_file(db, chunk.pack) if chunk.pack else folder(db)
    if chunk.pack:
        try:
            with open(file, "rb", buffering=0) as stream:
                stream.seek(chunk.offset)
                return stream.read(chunk.length)
        except FileNotFoundError:
            pass
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            raise Damaged(f"{file}: the disk cannot read the archive at byte {chunk.offset:,}") from None
    raise Damaged(f"{file}: this part of the archive is missing")


def read_chunk(db: Database, chunk: Chunk) -> bytes:
    import zstandard

    with suppress(zstandard.ZstdError):
        frame = read_frame(db, chunk)
        if zstandard.frame_content_size(frame) == chunk.piece.size:
            return zstandard.decompress(frame)
    raise Damaged(f"{pack_file(db, chunk.pack)}: the archive is damaged at byte {chunk.offset:,}")


def is_intact(db: Database, chunk: Chunk) -> bool:
    try:
        read_chunk(db, chunk)
    except Damaged:
        return False
    return True


def holes(db: Database, held: Sequence[Chunk]) -> list[Chunk]:
    """The parts of one file that cannot be read: its damaged chunks, and a chunk for each gap."""
    found, reached = [], 0
    for chunk in held:
        piece = chunk.piece
        if piece.start > reached:
            found.append(Chunk(piece._replace(start=reached, size=piece.start - reached), 0, 0, 0, True))
        if not is_intact(db, chunk):
            found.append(chunk)
        reached = piece.start + piece.size
    return found


def describe(db: Database, hole: Chunk) -> str:
    file = pack_file(db, hole.pack)
    where = f"damaged in {file}" if file.exists() else f"missing from {folder(db)}"
    return f"{hole.piece.size:,} bytes, from byte {hole.piece.start:,} on, are {where}"


def read_chunks(db: Database, held: Iterable[Chunk]) -> Iterator[bytes]:
    return (read_chunk(db, chunk) for chunk in held)


def read_file(db: Database, key: int, name: str = "", version: int | None = None) -> Iterator[bytes]:
    """A trajectory's log, or the file `name` that goes with it, a chunk at a time."""
    return read_chunks(db, chunks.of_file(db, key, name, version))


def scan(db: Database, pack: int, offset: int) -> Iterator[tuple[Label, Chunk]]:
    """The chunks from `offset` on whose headers can be read. Damage costs only the chunks that it touches."""
    with open(pack_file(db, pack), "rb") as stream:
        stream.seek(offset)
        data = stream.read()
    magic = _MAGIC.to_bytes(4, "little")
    at = data.find(magic)
    while at >= 0:
        try:
            _, skipped, length = _HEADER.unpack_from(data, at)
            end = at + _HEADER.size - _INNER + min(skipped, _LONGEST_LABEL)
            label, piece = json.loads(data[at + _HEADER.size : end])
            piece = formats.read(formats.PIECE, FilePiece, piece)
            label = formats.read(formats.LABEL, Label, label)
            if label.agent not in AGENTS or not all(type(number) is int for number in piece[1:]):
                raise ValueError
        except (struct.error, ValueError, TypeError):
            at = data.find(magic, at + 1)
            continue
        chunk = Chunk(piece, pack, offset + end, min(length, len(data) - end))
        intact = is_intact(db, chunk)
        yield label, chunk._replace(damaged=not intact)
        at = data.find(magic, end + length * intact)


def is_covered(db: Database, pack: int, offset: int, found: Sequence[tuple[Label, Chunk]]) -> bool:
    """Whether these chunks and their headers make up all of a pack from `offset` on."""
    with open(pack_file(db, pack), "rb") as stream:
        for _, chunk in found:
            stream.seek(offset)
            head = stream.read(_HEADER.size).ljust(_HEADER.size)
            if offset + _HEADER.size - _INNER + _HEADER.unpack(head)[1] != chunk.offset:
                return False
            offset = chunk.offset + chunk.length
        return offset == stream.seek(0, os.SEEK_END)
