"""Which sessions were sent to the team's server, and which never are. All ids here are digests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memtui.store.database import Database, among


class Sent(NamedTuple):
    """The columns are described with the table `team_sent`."""

    id: int
    name: int
    root: int
    made: int | None


def listed(db: Database, remote: str) -> dict[int, Sent]:
    return {row.id: row for row in db.select(Sent, "team_sent WHERE remote = ?", (remote,))}


def put(db: Database, remote: str, rows: Iterable[Sent]) -> None:
    db.run_many("INSERT OR REPLACE INTO team_sent VALUES (?, ?, ?, ?, ?)", [(remote, *row) for row in rows])


def set_unsent(db: Database, remote: str, ids: Sequence[str]) -> None:
    if ids:
        with db.transaction():
            db.run_many(
                "UPDATE team_sent SET made = NULL WHERE remote = ? AND id = ?", [(remote, id) for id in ids]
            )
            db.run("UPDATE team_shares SET stamp = NULL WHERE remote = ?", (remote,))


def forgotten(db: Database, keys: Sequence[str] | None) -> set[int]:
    """The names that were forgotten in these checkouts, or with None anywhere."""
    where, values = among("project", None if keys is None else ["", *keys])
    return {row[0] for row in db.rows(f"SELECT digest FROM forgotten WHERE {where}", values)}


def private(db: Database, *, lifted: bool = False) -> set[int]:
    return {row[0] for row in db.rows("SELECT digest FROM team_private WHERE lifted = ?", (lifted,))}


def set_private(db: Database, root: int, is_private: bool) -> None:
    with db.transaction():
        db.run("INSERT OR REPLACE INTO team_private VALUES (?, ?)", (root, not is_private))
        db.run("UPDATE team_sent SET made = NULL WHERE root = ?", (root,))
        db.run("UPDATE team_shares SET erasures = erasures + 1, stamp = NULL")


def drop_lifted(db: Database) -> None:
    """Once every project's server has been told, so that another machine may make them private again."""
    waiting = "SELECT 1 FROM team_shares WHERE state != 'ended' AND told != erasures"
    if private(db, lifted=True):
        db.run(f"DELETE FROM team_private WHERE lifted AND NOT EXISTS ({waiting})")


def embedded(db: Database, keys: Sequence[str]) -> dict[int, tuple[int, int]]:
    """By logged trajectory, how many of its episodes have vectors, and of which model."""
    where, values = among("t.project", keys)
    rows = db.rows(
        "SELECT t.key, count(*), max(model) FROM trajectories t JOIN episodes e ON e.trajectory = t.key"
        f" JOIN episode_vectors v ON v.episode = e.key WHERE t.machine = '' AND {where} GROUP BY 1",
        values,
    )
    return {key: (count, model) for key, count, model in rows}


def vectors_of(db: Database, key: int) -> dict[str, tuple[int, bytes]]:
    """By the id of each of a trajectory's episodes, the model and its vectors."""
    rows = db.rows(
        "SELECT t.id, line, block, model, v.data FROM trajectories t JOIN episodes e ON e.trajectory = t.key"
        " JOIN episode_vectors v ON v.episode = e.key WHERE t.key = ?",
        (key,),
    )
    return {f"{id}:{line}.{block}": (model, data) for id, line, block, model, data in rows}
