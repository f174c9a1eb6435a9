"""Trajectories' rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from memtui.store.database import Database

# What `unread` holds.
READ, UNREAD, END_READ = 0, 1, 2
# Sorts after every character, so that `prefix <= id < prefix + LAST` can use an index.
_LAST = "\U0010ffff"


class Label(NamedTuple):
    """Whose bytes a chunk holds. The archive stores it too, and so can be read without the database."""

    id: str
    project: str
    agent: str
    session: str
    subagent: bool
    parent: str
    source: str
    encoding: str
    claimed: str
    settled: bool
    family: str


class Tally(NamedTuple):
    """What reading a log tells about it as a whole."""

    title: str
    time: float | None
    last_time: float | None
    prompts: int
    tool_calls: int
    tool_errors: int


def label_of(row: Any) -> Label:
    return Label._make(row[field] for field in Label._fields)


def among(column: str, keys: Sequence[str] | None) -> tuple[str, Sequence[str]]:
    """A condition that holds in these projects, or in all."""
    return ("1", ()) if keys is None else (f"{column} IN ({', '.join('?' * len(keys))})", keys)


def key_of(db: Database, project: str, id: str) -> int | None:
    row = db.row("SELECT key FROM trajectories WHERE id = ? AND project = ?", (id, project))
    return int(row["key"]) if row else None


def get(db: Database, key: int) -> Any:
    return db.row("SELECT * FROM trajectories WHERE key = ?", (key,))


def find(db: Database, id: str, project: str | None = None) -> Any:
    """A session's id is unique everywhere. A generic record's is only within `project`."""
    if project is None:
        return db.row("SELECT * FROM trajectories WHERE id = ? AND agent != 'generic'", (id,))
    return db.row("SELECT * FROM trajectories WHERE id = ? AND project = ?", (id, project))


def named(db: Database, id: str) -> list[Any]:
    return db.rows("SELECT * FROM trajectories WHERE id = ?", (id,))


def starting_with(db: Database, prefix: str) -> list[Any]:
    """Those whose id, or else whose session, starts so."""
    bounds = (prefix, prefix + _LAST)
    return db.rows("SELECT * FROM trajectories WHERE id >= ? AND id < ?", bounds) or db.rows(
        "SELECT * FROM trajectories WHERE session >= ? AND session < ?", bounds
    )


def claiming(db: Database, id: str) -> list[Any]:
    """The session logs that give `id` as their own, oldest first."""
    return db.rows(
        "SELECT * FROM trajectories WHERE id >= ?1 AND id < ?2 AND claimed = ?1 AND agent != 'generic'"
        " ORDER BY key",
        (id, id + _LAST),
    )


def listed(db: Database, keys: Sequence[str] | None) -> list[Any]:
    """Newest first."""
    where, values = among("project", keys)
    return db.rows(f"SELECT * FROM trajectories WHERE {where} ORDER BY time DESC, key DESC", values)


def count(db: Database, keys: Sequence[str] | None) -> int:
    where, values = among("project", keys)
    return int(db.row(f"SELECT count(*) FROM trajectories WHERE {where}", values)[0])


def of_session(db: Database, session: str) -> list[Any]:
    return db.rows("SELECT * FROM trajectories WHERE session = ? ORDER BY subagent, key", (session,))


def of_family(db: Database, family: str) -> list[Any]:
    """By rank; those without one come last."""
    return db.rows(
        "SELECT * FROM trajectories WHERE family = ? AND family != '' ORDER BY rank IS NULL, rank, key",
        (family,),
    )


def unread(db: Database) -> list[Any]:
    return db.rows("SELECT key, size, source FROM trajectories WHERE unread != 0 ORDER BY +key")


def enter(db: Database, label: Label) -> int:
    """Add a trajectory, or bring its label up to date. A settled project stays."""
    row = find(db, label.id, label.project if label.agent == "generic" else None)
    if row is None:
        marks = ", ".join("?" * len(label))
        return db.run(f"INSERT INTO trajectories ({', '.join(Label._fields)}) VALUES ({marks})", label)
    if not row["settled"] and row["project"] != label.project:
        _unindex(db, row["key"])
    db.run(
        "UPDATE trajectories SET source = ?, encoding = ?, project = ?, settled = ?, family = ?"
        " WHERE key = ?",
        (
            label.source,
            label.encoding,
            row["project"] if row["settled"] else label.project,
            row["settled"] or label.settled,
            row["family"] or label.family,
            row["key"],
        ),
    )
    return int(row["key"])


def set_tally(db: Database, key: int, tally: Tally, state: int) -> None:
    columns = ", ".join(f"{field} = ?" for field in Tally._fields)
    db.run(f"UPDATE trajectories SET {columns}, unread = ? WHERE key = ?", (*tally, state, key))


def set_rank(db: Database, key: int, rank: int) -> None:
    db.run("UPDATE trajectories SET rank = ? WHERE key = ?", (rank, key))


def set_replayed(db: Database, key: int, marks: str, parent: str) -> None:
    db.run("UPDATE trajectories SET replayed = ?, parent = ? WHERE key = ?", (marks, parent, key))


def mark_all_unread(db: Database) -> None:
    db.run("UPDATE trajectories SET unread = 1")


def rename(db: Database, key: int, id: str) -> None:
    db.run("UPDATE trajectories SET id = ?1, claimed = ?1, session = ?1 WHERE key = ?2", (id, key))


def usage(db: Database) -> dict[str, Any]:
    """For each project: its trajectories, episodes, raw and stored bytes, and last activity."""
    rows = db.rows(
        "SELECT project, count(*) AS trajectories, max(last_time) AS last_time,"
        " sum((SELECT count(*) FROM episodes WHERE trajectory = t.key)) AS episodes,"
        " sum((SELECT total(size) FROM chunks WHERE trajectory = t.key)) AS raw,"
        " sum((SELECT total(length) FROM chunks WHERE trajectory = t.key)) AS archived"
        " FROM trajectories t GROUP BY project"
    )
    return {row["project"]: row for row in rows}


def move_project(db: Database, old: str, new: str) -> None:
    """Give every row of `old` to `new`, in whichever table has a `project` column."""
    tables = db.rows(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name = 'project'"
    )
    with db.transaction():
        for (table,) in tables:
            db.run(f'UPDATE OR IGNORE "{table}" SET project = ? WHERE project = ?', (new, old))


def _unindex(db: Database, key: int) -> None:
    db.run(
        "INSERT OR IGNORE INTO unindexed SELECT trajectory, line, block FROM episodes WHERE trajectory = ?",
        (key,),
    )
