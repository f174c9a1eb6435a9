"""Where the archive holds each trajectory's bytes, and which files sync has already seen."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from memtui.errors import Busy
from memtui.store.database import Database


class Piece(NamedTuple):
    """Which bytes of which file a chunk holds. The log itself has no name."""

    name: str
    version: int
    start: int
    size: int
    lines: int


class Chunk(NamedTuple):
    piece: Piece
    pack: int
    offset: int
    length: int


def of_file(db: Database, key: int, name: str = "", version: int | None = None) -> list[Chunk]:
    """In order. Without `version`, the latest."""
    rows = db.rows(
        "SELECT * FROM chunks WHERE trajectory = ?1 AND name = ?2 AND version = coalesce("
        "?3, (SELECT max(version) FROM chunks WHERE trajectory = ?1 AND name = ?2)) ORDER BY start",
        (key, name, version),
    )
    return [Chunk(Piece._make(row[1:6]), *row[6:]) for row in rows]


def count(db: Database, key: int) -> int:
    return int(db.row("SELECT count(*) FROM chunks WHERE trajectory = ?", (key,))[0])


def files(db: Database, key: int) -> list[Any]:
    """The name, version and size of everything kept for a trajectory."""
    return db.rows(
        "SELECT name, version, sum(size) AS size FROM chunks WHERE trajectory = ? GROUP BY 1, 2", (key,)
    )


def in_pack(db: Database, pack: int) -> list[Any]:
    return db.rows(
        "SELECT t.*, c.name, c.version, c.start, c.size AS piece_size, c.lines, c.pack, c.offset, c.length"
        " FROM chunks c JOIN trajectories t ON t.key = c.trajectory WHERE pack = ? ORDER BY offset",
        (pack,),
    )


def add(db: Database, key: int, chunks: Iterable[Chunk]) -> None:
    """List chunks, and note that the trajectory has to be read again."""
    with db.transaction():
        move(db, key, chunks)
        db.run(
            "UPDATE trajectories SET unread = 1, size = coalesce((SELECT start + size FROM chunks"
            " WHERE trajectory = ?1 AND name = '' ORDER BY version DESC, start DESC LIMIT 1), 0)"
            " WHERE key = ?1",
            (key,),
        )


def move(db: Database, key: int, chunks: Iterable[Chunk]) -> None:
    db.run_many(
        "INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ((key, *chunk.piece, *chunk[1:]) for chunk in chunks),
    )


def pack_sizes(db: Database) -> dict[int, int]:
    return dict(db.rows("SELECT id, size FROM packs"))


def set_pack_size(db: Database, pack: int, size: int) -> None:
    db.run("INSERT INTO packs (id, size) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET size = ?2", (pack, size))


def spoil(db: Database, pack: int) -> None:
    db.run("UPDATE packs SET spoiled = 1 WHERE id = ?", (pack,))


def spoiled_packs(db: Database) -> list[int]:
    return [row["id"] for row in db.rows("SELECT id FROM packs WHERE spoiled ORDER BY id")]


def drop_pack(db: Database, pack: int) -> None:
    db.run("DELETE FROM packs WHERE id = ?", (pack,))


def stamps(db: Database, *, kept_only: bool = False) -> set[int]:
    # As one string, because a row object for each of many thousand files would slow every sync.
    row = db.row("SELECT group_concat(stamp, ' ') FROM seen WHERE kept >= ?", (kept_only,))
    return set(map(int, (row[0] or "").split()))


def stamp_of(db: Database, path: int) -> int | None:
    row = db.row("SELECT stamp FROM seen WHERE path = ?", (path,))
    return int(row["stamp"]) if row else None


def see(db: Database, seen: Iterable[tuple[int, int, bool]]) -> None:
    db.run_many("INSERT OR REPLACE INTO seen VALUES (?, ?, ?)", seen)


def set_skipped(db: Database, paths: Iterable[int]) -> None:
    """Have a sync that names one of these files look at it again, and so say why it is left out."""
    db.run_many("UPDATE seen SET kept = 0 WHERE path = ?", [(path,) for path in paths])


def unsee(db: Database, *, skipped_only: bool = False) -> None:
    db.run("DELETE FROM seen WHERE NOT kept" if skipped_only else "DELETE FROM seen")


def trim_journal(db: Database) -> None:
    """Shrink the write-ahead log after a large write, unless that would mean waiting for a reader."""
    db.rows("PRAGMA busy_timeout = 0")
    try:
        with suppress(Busy):
            db.checkpoint()
    finally:
        db.rows(f"PRAGMA busy_timeout = {int(db.patience * 1000)}")
