"""Which checkouts are one project, and the remotes that tell."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memtui.git import remote_of
from memtui.store.database import Database
from memtui.store.formats import digest
from memtui.text.sanitize import well_formed


class CheckoutRow(NamedTuple):
    """The columns are described with the table `checkouts`."""

    key: str
    repository: str = ""
    remote: str = ""
    holder: str = ""
    apart: bool = False
    joined_to: str = ""


def together(db: Database, key: str) -> list[str]:
    """`key`, then the other checkouts of its project. One that no sync has seen goes by its remote."""
    row = db.row("SELECT * FROM checkouts WHERE key = ?", (key,))
    remote = "" if row and (row["apart"] or row["joined_to"]) else well_formed(remote_of(key))
    if remote and not (row and row["remote"] == remote):
        row = db.row("SELECT repository FROM repository_remotes WHERE digest = ?", (digest(remote),))
    if row is None:
        return [key]
    others = db.rows("SELECT key FROM checkouts WHERE repository = ? AND key != ?", (row["repository"], key))
    return [key, *(other["key"] for other in others)]


def shared_as(db: Database, key: str) -> str:
    """The remote under which the project of `key` is shared with a team. Empty if it is not."""
    shared = dict(db.rows("SELECT project, remote FROM team_shares WHERE state = 'shared'"))
    return next((shared[own] for own in together(db, key) if own in shared), "") if shared else ""


def repository_of(db: Database, key: str) -> str:
    """The checkout that the project of `key` is named after."""
    row = db.row("SELECT repository FROM checkouts WHERE key = ?", (key,))
    return str(row["repository"]) if row else key


def listed(db: Database) -> dict[str, CheckoutRow]:
    return {row.key: row for row in db.select(CheckoutRow, "checkouts")}


def replace(db: Database, rows: Iterable[CheckoutRow], by_remote: Mapping[str, str]) -> None:
    """Store every checkout, and the repository of each remote. Nothing is written if nothing changed."""
    new, digests = {row.key: row for row in rows}, {digest(name): key for name, key in by_remote.items()}
    if new == listed(db) and digests == dict(db.rows("SELECT digest, repository FROM repository_remotes")):
        return
    with db.transaction():
        db.run("DELETE FROM checkouts")
        db.run("DELETE FROM repository_remotes")
        db.run_many("INSERT INTO checkouts VALUES (?, ?, ?, ?, ?, ?)", new.values())
        db.run_many("INSERT INTO repository_remotes VALUES (?, ?)", digests.items())


def set_apart(db: Database, key: str) -> None:
    """Those that were joined by hand through this checkout stay joined to each other."""
    with db.transaction():
        _add(db, key)
        rows = listed(db)
        heir = rows[key].joined_to or next((row.key for row in rows.values() if row.joined_to == key), "")
        db.run("UPDATE checkouts SET joined_to = ? WHERE joined_to = ?", (heir, key))
        db.run("UPDATE checkouts SET joined_to = '' WHERE key IN (joined_to, ?)", (key,))
        db.run("UPDATE checkouts SET apart = 1 WHERE key = ?", (key,))


def set_joined(db: Database, key: str, other: str) -> None:
    """A checkout has room for one join, so those that it already leads to are turned to face it."""
    with db.transaction():
        _add(db, key)
        _add(db, other)
        links = {row.key: row.joined_to for row in listed(db).values()}
        while key in links:
            db.run("UPDATE checkouts SET joined_to = ? WHERE key = ?", (other, key))
            key, other = links.pop(key), key


def _add(db: Database, key: str) -> None:
    db.run("INSERT OR IGNORE INTO checkouts VALUES (?, ?, ?, ?, ?, ?)", CheckoutRow(key, key))


def log_counts(db: Database) -> dict[str, int]:
    """By key, for the folders that logs named, as opposed to those that were guessed."""
    return dict(db.rows("SELECT project, count(*) FROM trajectories WHERE settled GROUP BY project"))


def without_logged_remote(db: Database, agent: str) -> list[int]:
    """An agent's trajectories that have not been searched for a remote, newest first."""
    rows = db.rows(
        "SELECT key FROM trajectories WHERE agent = ? AND machine = ''"
        " AND key NOT IN (SELECT trajectory FROM logged_remotes) ORDER BY key DESC",
        (agent,),
    )
    return [row[0] for row in rows]


def add_logged_remotes(db: Database, remotes: Mapping[int, str]) -> None:
    if remotes:
        db.run_many("INSERT OR REPLACE INTO logged_remotes VALUES (?, ?)", remotes.items())


def logged_remotes(db: Database) -> dict[str, list[str]]:
    """For each checkout, the remotes that its logs name, the latest first."""
    found: dict[str, list[str]] = {}
    for key, remote in db.rows(
        "SELECT project, remote FROM logged_remotes JOIN trajectories ON key = trajectory"
        " WHERE remote != '' GROUP BY 1, 2 ORDER BY max(time) DESC, max(key) DESC"
    ):
        found.setdefault(key, []).append(remote)
    return found
