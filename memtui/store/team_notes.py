"""The versions of team notes.

A version never changes, and names the versions that it replaces. Those that nothing replaces are a note's
heads. So machines that hold the same versions agree on every note, in whatever order the versions came.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memtui.errors import Conflict
from memtui.store import handovers, team_shares, trajectories
from memtui.store.database import Database

PREFIX = "team:"  # of a team note's id, wherever it stands among other notes'
LONGEST_TEXT = 4_000
MOST_PARENTS = 100
# How far a version has got. One that is LEAVING may have reached the server, if its sync was killed.
NEW, LEAVING, SENT = 0, 1, 2
_COLUMNS = "id, note, parents, author, time, text, state"
_HALF_ID = 16


class Version(NamedTuple):
    id: str
    note: str
    parents: tuple[str, ...]
    author: str
    time: float
    text: str  # empty where the note was pruned
    state: int = SENT


def new_version(note: str, parents: Iterable[str], author: str, text: str) -> Version:
    replaced = tuple(sorted(parents))[:MOST_PARENTS]
    id = sealed(os.urandom(_HALF_ID // 2).hex(), replaced)
    return Version(id, note, replaced, author, time.time(), text, NEW)


def sealed(id: str, parents: Sequence[str]) -> str:
    """`id` with a hash of its parents as its second half, so that no versions can replace each other."""
    from hashlib import sha256  # it loads OpenSSL, and the hook only reads

    start = id[:_HALF_ID]
    return start + sha256(" ".join([start, *parents]).encode()).hexdigest()[:_HALF_ID]


def member(db: Database) -> str:
    joined = team_shares.membership(db)
    return joined.role if joined else ""


def add(db: Database, remote: str, version: Version, change: int | None = None) -> bool:
    """Returns whether it is new. One that is here already is only marked as having got further."""
    is_new = not db.row("SELECT 1 FROM team_note_versions WHERE remote = ? AND id = ?", (remote, version.id))
    db.run(
        f"INSERT INTO team_note_versions (remote, change, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET state = max(state, excluded.state)",
        (remote, change, *(version._asdict() | {"parents": json.dumps(version.parents)}).values()),
    )
    return is_new


def heads(db: Database, remote: str, note: str | None = None) -> dict[str, list[Version]]:
    """By note, and newest first."""
    own = "remote = ?1" + " AND note = ?2" * (note is not None)
    replaced = f"SELECT note || value FROM team_note_versions, json_each(parents) WHERE {own}"
    values = (remote,) if note is None else (remote, note)
    found: dict[str, list[Version]] = {}
    for version in _select(db, f"{own} AND note || id NOT IN ({replaced}) ORDER BY time DESC, id", values):
        found.setdefault(version.note, []).append(version)
    return found


def versions(db: Database, remote: str, note: str) -> list[Version]:
    return _select(db, "remote = ? AND note = ? ORDER BY time, id", (remote, note))


def count_unsent(db: Database, remote: str) -> int:
    sql = "SELECT count(*) FROM team_note_versions WHERE remote = ? AND state != ?"
    return int(db.row(sql, (remote, SENT))[0])


def take_unsent(db: Database, remote: str, author: str) -> list[Version]:
    """What the server may not have. From now on an undo cannot simply drop these."""
    if not count_unsent(db, remote):
        return []
    with db.transaction():
        sql = "UPDATE team_note_versions SET state = ?, author = ? WHERE remote = ? AND state != ?"
        db.run(sql, (LEAVING, author, remote, SENT))
        return _select(db, "remote = ? AND state = ? ORDER BY rowid", (remote, LEAVING))


def mark_sent(db: Database, remote: str, sent: Iterable[Version]) -> None:
    sql = "UPDATE team_note_versions SET state = ? WHERE remote = ? AND id = ?"
    db.run_many(sql, [(SENT, remote, version.id) for version in sent])


def written_by(db: Database, remote: str, author: str) -> list[Version]:
    """Those that have left, or are leaving."""
    return _select(db, "remote = ? AND author = ? AND state != ? ORDER BY rowid", (remote, author, NEW))


def erase(db: Database, remote: str, named: Iterable[tuple[str, str]]) -> int:
    """Delete versions by author and id, with the payloads that quote their notes. Returns how many."""
    where = "remote = ? AND author = ? AND id = ?"
    going = [version for name in named for version in _select(db, where, (remote, *name))]
    if going:
        handovers.flush_pending(db)
        with db.transaction():
            db.run_many(
                f"DELETE FROM team_note_versions WHERE {where}", [(remote, v.author, v.id) for v in going]
            )
            notes = {(PREFIX + version.note,) for version in going}
            db.run_many("DELETE FROM handover_sources WHERE id = ?", notes)
            db.run_many("DELETE FROM model_texts WHERE instr(sent, ?)", notes)
            trajectories.delete(db, [])  # it records that deleted bytes are still to be wiped
    return len(going)


def keep_own(db: Database, remote: str, author: str) -> int:
    """Erase all but unsent versions and the notes that only `author` wrote, which wait to be sent again."""
    handovers.flush_pending(db)
    with db.transaction():
        sent = _select(db, "remote = ? AND state = ?", (remote, SENT))
        joint = {version.note for version in sent if version.author != author and version.text}
        count = erase(db, remote, [(v.author, v.id) for v in sent if v.author != author or v.note in joint])
        db.run(
            "UPDATE team_note_versions SET state = ? WHERE remote = ? AND state = ?", (LEAVING, remote, SENT)
        )
    return count


def undo(db: Database, change: int) -> None:
    """Drop the versions that a change made, if they never left. Otherwise add ones that put the text back."""
    for row in db.rows("SELECT remote, id FROM team_note_versions WHERE change = ?", (change,)):
        remote = row["remote"]
        (made,) = _select(db, "remote = ? AND id = ?", tuple(row))
        now = heads(db, remote, made.note)[made.note]
        own = [head for head in now if (head.text, head.author) == (made.text, made.author)]
        if not own:
            raise Conflict(
                f"cannot undo change {change}: {now[0].author} changed team note {made.note} since."
                f" Nothing was changed; `memtui team note {made.note}` shows its versions"
            )
        if made.state == NEW and made in own:
            db.run("DELETE FROM team_note_versions WHERE remote = ? AND id = ?", tuple(row))
            continue
        before = {old.text: old for old in versions(db, remote, made.note) if old.id in made.parents}
        if made.parents and not before:
            raise Conflict(f"cannot undo change {change}: what team note {made.note} said before is not here")
        for text in before or [""]:
            add(db, remote, new_version(made.note, (head.id for head in own), made.author, text))


def _select(db: Database, where: str, values: Sequence[object]) -> list[Version]:
    rows = db.rows(f"SELECT {_COLUMNS} FROM team_note_versions WHERE {where}", values)
    return [Version(**{**row, "parents": tuple(json.loads(row["parents"]))}) for row in rows]
