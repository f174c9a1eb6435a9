"""Copies of the database without what a sync can rebuild: the rolling ones, and the one in a backup."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memtui.errors import MemtuiError, Problem, explain
from memtui.store import atomic
from memtui.store.database import Database, connect, migrate
from memtui.store.formats import digest
from memtui.store.locks import lock
from memtui.store.team_notes import SENT

KEPT_DAYS = 3
# How the name of a damaged database starts, once it is kept among the copies.
DAMAGED = "damaged-"
REBUILT = frozenset(
    {
        "seen",
        "unindexed",
        "failures",
        "staged",
        "logged_remotes",
        "episode_vectors",
        "text_vectors",
        "team_cursors",
        "team_decisions",
        "team_ratings",
    }
)
# Marks and ratings need their episodes to follow a new reader, and `forget` finds a payload by its task.
_EPISODES = """trajectory IN (
    SELECT trajectory FROM source.marks
    UNION SELECT s.trajectory FROM source.handover_sources s JOIN source.handovers h ON h.key = s.handover
        WHERE coalesce(s.helpful, h.helpful) IS NOT NULL
    UNION SELECT trajectory FROM source.chunks WHERE damaged
) OR substr(task, 1, 160) IN (SELECT substr(task, 1, 160) FROM source.handovers WHERE session = '')"""
_ROWS_KEPT = {
    "team_note_versions": f"state != {SENT} OR change IS NOT NULL",
    "episodes": _EPISODES,
    "steps": "episode IN (SELECT key FROM main.episodes)",
}
# What the user decided. When any of it changes, the day's copy is written again.
_DECIDED = (
    "SELECT id, state FROM changes",
    "SELECT * FROM marks",
    "SELECT * FROM forgotten",
    "SELECT * FROM team_private",
    "SELECT remote, state FROM team_shares",
    "SELECT key, helpful FROM handovers WHERE helpful IS NOT NULL",
    "SELECT handover, position, helpful FROM handover_sources WHERE helpful IS NOT NULL",
    "SELECT key, merged_into FROM projects WHERE merged_into IS NOT NULL",
    "SELECT key, apart, joined_to FROM checkouts WHERE apart OR joined_to != ''",
    "SELECT * FROM state WHERE name LIKE 'weights.%'",
)
_NAME = re.compile(r"(\d+)-([0-9a-f]{16})\.sqlite")
_DAY = 86_400


class Copy(NamedTuple):
    time: float
    decided: str  # a digest
    file: Path


def listed(db: Database) -> list[Copy]:
    """Newest first."""
    names = filter(None, (_NAME.fullmatch(file.name) for file in db.copies.glob("*.sqlite")))
    return sorted((Copy(int(name[1]) / 1000, name[2], db.copies / name[0]) for name in names), reverse=True)


def refresh(db: Database) -> list[Problem]:
    """Write today's copy if there is none, or the user has decided something since. Returns any failure."""
    try:
        newest = listed(db)[:1]
        if [(copy.time // _DAY, copy.decided) for copy in newest] != [(time.time() // _DAY, _decided(db))]:
            with lock(db.home, "copies", db.patience):
                _add(db)
    except (MemtuiError, OSError) as error:
        return [Problem(str(db.copies), f"no copy of the database was made: {explain(error)}")]
    return []


def replace_all(db: Database, *, damaged_too: bool = True) -> None:
    """Leave nothing in the copies that the database no longer has. With no room, that leaves no copy."""
    with lock(db.home, "copies", db.patience):
        try:
            fresh = _add(db)
        except (MemtuiError, OSError):
            fresh = None
        for file in db.copies.glob("*"):
            if file != fresh and (damaged_too or not file.name.startswith(DAMAGED)):
                file.unlink()


def _add(db: Database) -> Path:
    atomic.make_private_dir(db.copies)
    draft, now = db.copies / "draft", time.time()
    file = db.copies / f"{int(now * 1000)}-{_decided(db)}.sqlite"
    write(db.file, draft, db.patience)
    os.replace(draft, file)
    atomic.sync_folder(db.copies)
    days = {now // _DAY}
    for copy in (copy for copy in listed(db) if copy.file != file):
        if copy.time // _DAY in days or len(days) >= KEPT_DAYS or copy.time > now:
            copy.file.unlink()
        else:
            days.add(copy.time // _DAY)
    return file


def _decided(db: Database) -> str:
    return f"{digest(repr([[tuple(row) for row in db.rows(sql)] for sql in _DECIDED])) % 2**64:016x}"


def write(source: Path, target: Path, patience: float, *, with_pulled: bool = True) -> None:
    """Write a consistent copy of a database of the current version, while others go on writing to it.

    Unless `with_pulled`, it has nothing that came from a team's server, or that quotes it.
    """
    target.unlink(missing_ok=True)
    target.touch(0o600)
    try:
        with closing(connect(str(target), patience)) as copy:
            copy.execute("PRAGMA journal_mode = MEMORY")
            migrate(copy, target)
            copy.execute("ATTACH ? AS source", (source.as_uri() + "?mode=ro",))
            _copy_tables(copy)
            if not with_pulled:
                copy.execute("DELETE FROM main.trajectories WHERE machine != ''")
    except BaseException as error:
        target.unlink()
        if isinstance(error, sqlite3.Error):
            raise MemtuiError(f"{source}: cannot be copied to {target.parent}: {error}") from error
        raise


def _copy_tables(copy: sqlite3.Connection) -> None:
    copy.execute("PRAGMA foreign_keys = OFF")
    # One transaction, so that every table is read as of one moment.
    copy.execute("BEGIN")
    tables = copy.execute("SELECT name FROM main.sqlite_master WHERE type = 'table' ORDER BY name").fetchall()
    for (table,) in tables:
        if table not in REBUILT and table != "sqlite_sequence":
            kept = _ROWS_KEPT.get(table, "1")
            copy.execute(f"INSERT INTO main.{table} SELECT * FROM source.{table} WHERE {kept}")
    copy.commit()
    copy.execute("PRAGMA foreign_keys = ON")
    # A change that is being applied may well finish, and must not be rolled back on the word of a copy.
    copy.execute("DELETE FROM main.changes WHERE state = 'pending'")
