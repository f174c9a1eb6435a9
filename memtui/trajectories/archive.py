"""The raw logs, kept byte for byte. Whoever writes must hold the sync lock; readers take none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO

from memtui.errors import MemtuiError
from memtui.store import atomic, chunks, forgetting, projects, trajectories
from memtui.store.chunks import Chunk, Piece
from memtui.store.database import Database, make_private_dir
from memtui.store.trajectories import Label
from memtui.trajectories import packs

if TYPE_CHECKING:
    from zstandard import ZstdCompressor

# Forgetting one trajectory rewrites the packs that it touches, so they stay small.
PACK_BYTES = 8 << 20
_LEVEL = 3


class Archive:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.folder = db.home / "archive"

    def read(self, chunk: Chunk) -> bytes:
        return packs.read_chunk(self.folder, chunk)

    def blocks(self, key: int, name: str = "", version: int | None = None) -> Iterator[bytes]:
        """A trajectory's log, or the file `name` that goes with it."""
        return map(self.read, chunks.of_file(self._db, key, name, version))

    def lines(self, row: Any, first: int = 1) -> Iterator[bytes]:
        """A trajectory's lines as UTF-8, from the number `first` on, without opening the chunks before it."""
        from memtui.trajectories.lines import lines_of

        held = chunks.of_file(self._db, row["key"])
        skipped = sum(chunk.piece.lines < first - 1 for chunk in held) if row["encoding"] == "utf-8" else 0
        lines = lines_of(map(self.read, held[skipped:]), row["encoding"])
        if row["agent"] == "generic":
            # One record, even if it was written over several lines.
            return iter([b"".join(lines)])
        # The chunk may open with the end of an earlier line, which is then among those passed over.
        return islice(lines, first - 1 - (held[skipped - 1].piece.lines if skipped else 0), None)

    @contextmanager
    def writer(self) -> Iterator[ArchiveWriter]:
        """Whatever was appended and not committed is taken up by the next `recover`."""
        writer = ArchiveWriter(self._db, self)
        try:
            yield writer
        finally:
            writer.close()

    def recover(self) -> None:
        """List the chunks that the database lacks, after a kill or its own loss, and cut off a torn end."""
        listed = chunks.pack_sizes(self._db)
        for pack, size in sorted(packs.packs_in(self.folder).items()):
            if size <= listed.get(pack, -1):
                continue
            found = list(packs.scan(self.folder, pack, listed.get(pack, 0)))
            end = found[-1][1].offset + found[-1][1].length if found else listed.get(pack, 0)
            with open(packs.pack_file(self.folder, pack), "r+b") as stream:
                stream.truncate(end)
                os.fsync(stream.fileno())
            with self._db.transaction():
                chunks.set_pack_size(self._db, pack, end)
                for label, chunk in found:
                    self._adopt(label, chunk)

    def _adopt(self, label: Label, chunk: Chunk) -> None:
        label = label._replace(project=projects.resolve(self._db, label.project))
        if forgetting.is_forgotten(
            self._db, label.claimed, label.project if label.agent == "generic" else ""
        ):
            chunks.spoil(self._db, chunk.pack)
        else:
            projects.add(self._db, label.project)
            chunks.add(self._db, trajectories.enter(self._db, label), [chunk])

    def rewrite_spoiled(self) -> None:
        """Move what is still wanted out of each pack that holds forgotten bytes, then delete the pack."""
        for pack in chunks.spoiled_packs(self._db):
            file = packs.pack_file(self.folder, pack)
            with self.writer() as writer:
                moved = []
                for row in chunks.in_pack(self._db, pack) if file.exists() else ():
                    piece = Piece(row["name"], row["version"], row["start"], row["piece_size"], row["lines"])
                    frame = packs.read_frame(self.folder, Chunk(piece, pack, row["offset"], row["length"]))
                    moved.append((row["key"], writer.append_frame(trajectories.label_of(row), piece, frame)))
                with writer.commit():
                    for key, chunk in moved:
                        chunks.move(self._db, key, [chunk])
            file.unlink(missing_ok=True)
            chunks.drop_pack(self._db, pack)


class ArchiveWriter:
    def __init__(self, db: Database, archive: Archive) -> None:
        self._db = db
        self._folder = archive.folder
        self._stream: BinaryIO | None = None
        self._pack = self._size = 0
        self._grown: dict[int, int] = {}
        self._compressor: ZstdCompressor | None = None

    def append(self, label: Label, piece: Piece, data: bytes) -> Chunk:
        if self._compressor is None:
            import zstandard

            self._compressor = zstandard.ZstdCompressor(_LEVEL, write_checksum=True)
        return self.append_frame(label, piece, self._compressor.compress(data))

    def append_frame(self, label: Label, piece: Piece, frame: bytes) -> Chunk:
        record = packs.header(label, piece, len(frame)) + frame
        with self._plain_errors():
            if self._stream is None or self._size >= PACK_BYTES:
                self._stream = self._open()
            self._stream.write(record)
            self._stream.flush()
        self._grown[self._pack] = self._size = self._size + len(record)
        return Chunk(piece, self._pack, self._size - len(frame), len(frame))

    @contextmanager
    def commit(self) -> Iterator[None]:
        """Make what was appended durable, then open the transaction in which the caller lists it."""
        if self._grown:
            with self._plain_errors():
                self._sync()
        with self._db.transaction():
            for pack, size in self._grown.items():
                chunks.set_pack_size(self._db, pack, size)
            yield
        self._grown.clear()

    def close(self) -> None:
        if self._stream is not None:
            # On a full disk, closing tries the failed write again.
            with suppress(OSError):
                self._stream.close()
            self._stream = None

    def _sync(self) -> None:
        if self._stream is not None:
            os.fsync(self._stream.fileno())

    def _open(self) -> BinaryIO:
        """The last pack if it has room and is as the database remembers it, else a new one."""
        self._sync()
        self.close()
        make_private_dir(self._folder)
        listed, present = chunks.pack_sizes(self._db), packs.packs_in(self._folder)
        last = max((0, *listed, *present))
        size = present.get(last, PACK_BYTES)
        usable = size < PACK_BYTES and size == listed.get(last) and last not in chunks.spoiled_packs(self._db)
        self._pack, self._size = (last, size) if usable else (last + 1, 0)
        stream = open(packs.pack_file(self._folder, self._pack), "ab", opener=_private)  # noqa: SIM115
        if not usable:
            for folder in (self._folder, self._folder.parent):
                atomic.sync_folder(folder)
        return stream

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MemtuiError(
                f"{self._folder}: cannot write the archive: {error.strerror}."
                " Nothing is lost; the next sync goes on from here."
            ) from error


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
