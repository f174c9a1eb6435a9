"""The team that this home has joined, the projects that it shares, and how far each has been pulled."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memtui.store import state
from memtui.store.database import Database

ShareState = Literal["shared", "lost", "ending", "ended"]
_JOINED = "team.joined"


class Membership(NamedTuple):
    server: str  # a connection string without secrets
    role: str
    origin: str  # this home's random id


class Share(NamedTuple):
    """The columns are described with the table `team_shares`."""

    remote: str
    project: str
    state: ShareState
    token: str
    members: str
    erasures: int
    told: int
    stamp: int | None
    synced: float | None

    @property
    def readers(self) -> list[str] | None:
        """None for every member."""
        found: list[str] | None = json.loads(self.members)
        return found

    @property
    def owes_erasures(self) -> bool:
        return self.state == "ending" or (self.state != "ended" and self.told != self.erasures)


class Cursor(NamedTuple):
    snapshot: str
    witness: str


def membership(db: Database) -> Membership | None:
    stored = state.get(db, _JOINED)
    return Membership(**stored) if stored else None


def join(db: Database, joined: Membership) -> None:
    state.put(db, _JOINED, joined._asdict())


def leave(db: Database) -> None:
    with db.transaction():
        db.run("DELETE FROM team_shares")
        state.drop(db, _JOINED)


def listed(db: Database) -> list[Share]:
    return db.select(Share, "team_shares ORDER BY remote")


def get(db: Database, remote: str) -> Share | None:
    return db.first(Share, "team_shares WHERE remote = ?", (remote,))


def begin(db: Database, remote: str, project: str, token: str) -> None:
    """Share a project. One that is shared already keeps its checkout."""
    db.run(
        "INSERT INTO team_shares (remote, project, state, token) VALUES (?1, ?2, 'shared', ?3)"
        " ON CONFLICT (remote) DO UPDATE SET project = iif(state = 'shared', project, ?2), state = 'shared'",
        (remote, project, token),
    )


def set_state(db: Database, remote: str, new: ShareState) -> None:
    """Whatever the change, the next sync compares everything."""
    with db.transaction():
        db.run("UPDATE team_shares SET state = ? WHERE remote = ?", (new, remote))
        db.run("DELETE FROM team_cursors WHERE remote = ?", (remote,))


def set_synced(db: Database, remote: str, time: float, token: str, members: Sequence[str] | None) -> None:
    sql = "UPDATE team_shares SET synced = ?, token = ?, members = ? WHERE remote = ?"
    db.run(sql, (time, token, json.dumps(members), remote))


def set_told(db: Database, remote: str, erasures: int) -> None:
    db.run("UPDATE team_shares SET told = ? WHERE remote = ?", (erasures, remote))


def set_stamp(db: Database, remote: str, stamp: int) -> None:
    db.run("UPDATE team_shares SET stamp = ? WHERE remote = ?", (stamp, remote))


def cursor(db: Database, remote: str) -> Cursor | None:
    return db.first(Cursor, "team_cursors WHERE remote = ?", (remote,))


def set_cursor(db: Database, remote: str, new: Cursor) -> None:
    db.run("INSERT OR REPLACE INTO team_cursors VALUES (?, ?, ?)", (remote, *new))
