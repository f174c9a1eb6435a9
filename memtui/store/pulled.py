"""Trajectories that came from a team's server and have no raw log, and the logged ones that may go to it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from memtui.store import state
from memtui.store.database import Database, among
from memtui.store.episodes import EpisodeRow
from memtui.store.trajectories import Agent, TrajectoryRow

# Triggers delete it whenever a logged trajectory or a mark changes.
_STAMP = "logged.stamp"
_PULLED = "pulled JOIN trajectories ON key = trajectory"


class PulledLabel(NamedTuple):
    """The columns of `trajectories` that say whose a pulled one is."""

    id: str
    project: str
    agent: Agent
    session: str
    subagent: bool
    parent: str
    author: str
    machine: str


class PulledRow(NamedTuple):
    key: int
    id: str
    member: str
    shared_id: str
    digest: int | None


def find(db: Database, keys: Sequence[str], id: str) -> PulledRow | None:
    where, values = among("+project", keys)
    return db.first(PulledRow, f"{_PULLED} WHERE id = ? AND {where}", (id, *values))


def listed(db: Database, keys: Sequence[str] | None) -> list[PulledRow]:
    where, values = among("project", keys)
    return db.select(PulledRow, f"{_PULLED} WHERE {where}", values)


def projects(db: Database) -> set[str]:
    return {row[0] for row in db.rows(f"SELECT DISTINCT project FROM {_PULLED}")}


def lost(db: Database, keys: Sequence[str]) -> list[PulledRow]:
    where, values = among("+project", keys)
    return db.select(PulledRow, f"{_PULLED} WHERE digest IS NULL AND {where}", values)


def put(db: Database, key: int | None, label: PulledLabel, member: str, shared_id: str, digest: int) -> int:
    """Add a trajectory, or with its `key` bring its label up to date. It stays in its project."""
    if key is None:
        key = db.insert("trajectories", claimed=label.id, **label._asdict())
    else:
        columns = ", ".join(f"{field} = ?" for field in PulledLabel._fields[2:])
        db.run(f"UPDATE trajectories SET {columns} WHERE key = ?", (*label[2:], key))
    db.run("INSERT OR REPLACE INTO pulled VALUES (?, ?, ?, ?)", (key, member, shared_id, digest))
    return key


def unmarked_episodes(db: Database, key: int) -> list[tuple[EpisodeRow, bytes]]:
    """Each with its steps, and the outcome that it arrived with."""
    own = {"result", "reason", "judge"}
    columns = ", ".join(f"{'e' if field in own else 'j'}.{field}" for field in EpisodeRow._fields)
    rows = db.rows(
        f"SELECT {columns}, data FROM judged_episodes j JOIN episodes e USING (key)"
        " JOIN steps ON episode = e.key WHERE j.trajectory = ?",
        (key,),
    )
    return [(EpisodeRow._make(row[:-1]), row["data"]) for row in rows]


def set_lost(db: Database, key: int) -> None:
    """Have it pulled again."""
    db.run("UPDATE pulled SET digest = NULL WHERE trajectory = ?", (key,))
    db.run("DELETE FROM team_cursors")


def superseded(db: Database) -> list[int]:
    """The keys of those whose own log is here by now. A generic record's id does not tell."""
    rows = db.rows(
        "SELECT trajectory FROM pulled CROSS JOIN trajectories ON id = shared_id"
        " WHERE machine = '' AND agent != 'generic'"
    )
    return [row[0] for row in rows]


def logged(db: Database, keys: Sequence[str]) -> list[TrajectoryRow]:
    where, values = among("project", keys)
    source = f"trajectories INDEXED BY trajectories_logged WHERE machine = '' AND {where} ORDER BY key"
    return db.select(TrajectoryRow, source, values)


def logged_with(db: Database, key: int) -> TrajectoryRow | None:
    return db.first(TrajectoryRow, "trajectories WHERE machine = '' AND key = ?", (key,))


def contents(db: Database, keys: Sequence[str]) -> dict[int, list[tuple[object, ...]]]:
    """By logged trajectory, what changes whenever one of its episodes does. Automated ones are left out."""
    where, values = among("project", keys)
    own = f"SELECT key FROM trajectories INDEXED BY trajectories_logged WHERE machine = '' AND {where}"
    found: dict[int, list[tuple[object, ...]]] = {}
    for key, *content in db.rows(
        f"SELECT trajectory, digest FROM episodes WHERE trajectory IN ({own}) AND NOT automated"
        " ORDER BY trajectory, line, block",
        values,
    ):
        found.setdefault(key, []).append(tuple(content))
    for key, *mark in db.rows(f"SELECT * FROM marks WHERE trajectory IN ({own}) ORDER BY 1, 2, 3, 4", values):
        if key in found:
            found[key].append(tuple(mark))
    return found


def stamp(db: Database) -> str:
    """The same until a logged trajectory or a mark changes."""
    if (found := state.get(db, _STAMP)) is None:
        state.put(db, _STAMP, found := os.urandom(8).hex())
    return str(found)
