"""Embeddings of episodes, words, notes and lessons. `model` is the fingerprint of their model."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from memtui.store.database import Database, among
from memtui.store.episodes import EpisodeRow
from memtui.store.search import number_of

TextKind = Literal["word", "note", "lesson"]

_JOINED = "episode_vectors v JOIN episodes e ON e.key = v.episode JOIN trajectories t ON t.key = e.trajectory"


class EpisodeVectors(NamedTuple):
    korean: bool  # its request is
    words: str  # separated by spaces
    data: bytes  # the request's vector, then the conclusion's


def waiting(db: Database, keys: Sequence[str] | None, model: int) -> list[EpisodeRow]:
    """The searchable episodes that have no vectors from this model, newest first."""
    where, values = among("project", keys)
    return db.select(
        EpisodeRow,
        f"judged_episodes WHERE {where} AND NOT automated"
        " AND key NOT IN (SELECT episode FROM episode_vectors WHERE model = ?) ORDER BY time DESC",
        (*values, model),
    )


def put_episodes(db: Database, model: int, made: Iterable[tuple[EpisodeRow, EpisodeVectors]]) -> None:
    """An episode that has changed or gone since it was read gets none."""
    db.run_many(
        "INSERT OR REPLACE INTO episode_vectors SELECT key, ?, ?, ?, ? FROM episodes"
        " WHERE trajectory = ? AND line = ? AND block = ? AND steps = ? AND task = ?",
        [(model, *vectors, *row.place, row.steps, row.task) for row, vectors in made],
    )


def episodes(db: Database, keys: Sequence[str] | None, model: int) -> dict[int, EpisodeVectors]:
    """By each episode's number in the search index."""
    where, values = among("t.project", keys)
    rows = db.rows(
        f"SELECT e.trajectory, e.line, e.block, v.korean, v.words, v.data FROM {_JOINED}"
        f" WHERE {where} AND v.model = ? ORDER BY e.key",
        (*values, model),
    )
    return {number_of(*row[:3]): EpisodeVectors._make(row[3:]) for row in rows}


def texts(db: Database, kind: TextKind, model: int) -> dict[int, bytes]:
    """By the digest of each text."""
    rows = db.rows("SELECT digest, data FROM text_vectors WHERE kind = ? AND model = ?", (kind, model))
    return {row["digest"]: row["data"] for row in rows}


def put_texts(
    db: Database, kind: TextKind, owner: str, model: int, made: Iterable[tuple[int, bytes]]
) -> None:
    rows = [(kind, owner, digest, model, data) for digest, data in made]
    db.run_many("INSERT OR REPLACE INTO text_vectors VALUES (?, ?, ?, ?, ?)", rows)


def keep_texts(db: Database, kind: TextKind, owner: str, model: int, digests: Collection[int]) -> set[int]:
    """Delete the owner's other texts of this kind. Returns those that have a vector from this model."""
    held = db.rows("SELECT digest, model FROM text_vectors WHERE kind = ? AND owner = ?", (kind, owner))
    if gone := [(kind, owner, row["digest"]) for row in held if row["digest"] not in digests]:
        db.run_many("DELETE FROM text_vectors WHERE kind = ? AND owner = ? AND digest = ?", gone)
    return {row["digest"] for row in held if row["model"] == model}


def version(db: Database) -> tuple[object, ...]:
    """Something that changes whenever vectors are added or erased."""
    counts = "SELECT count(*), max(episode), total(model) FROM episode_vectors"
    return *db.row(counts), *db.row("SELECT count(*), max(rowid) FROM text_vectors")


def erase(db: Database, *, but_model: int | None = None) -> None:
    for table in ("episode_vectors", "text_vectors"):
        if db.row(f"SELECT 1 FROM {table} WHERE model IS NOT ? LIMIT 1", (but_model,)):
            db.run(f"DELETE FROM {table} WHERE model IS NOT ?", (but_model,))
