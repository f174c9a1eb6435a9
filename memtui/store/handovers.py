"""The log of payloads that agents received.

A hand-over is first written as a pending file, which needs no lock, and later moved into SQLite. Readers
see both, so a busy store neither loses one nor hides it.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Row
from typing import Any, Literal, NamedTuple

from memtui.store import formats, projects, trajectories
from memtui.store.atomic import make_private_dir
from memtui.store.database import Database, among

_DRAFT_SECONDS = 10
# Fields of a hand-over that are columns as they stand.
_COLUMNS = ("session", "via", "time", "task", "text", "tokens", "curator", "moment", "subagent")

# What prompted a payload: a task arrived, a session or subagent started, or a command failed.
HandoverMoment = Literal["task", "start", "failure"]


class GivenSource(NamedTuple):
    kind: str
    id: str
    trajectory: str | None
    project: str
    title: str
    cited: tuple[int, ...] = ()  # an episode's steps, from 1, or a file's lines
    step_ids: tuple[str, ...] = ()
    why: tuple[tuple[str, float], ...] = ()
    helpful: bool | None = None


class Logged(NamedTuple):
    id: str  # the payload's
    project: str
    session: str
    via: str  # hook, mcp, run or cli
    time: float
    task: str
    text: str
    tokens: int
    curator: str
    sources: tuple[GivenSource, ...]
    helpful: bool | None = None
    moment: HandoverMoment = "task"
    subagent: str = ""  # the client's id of the subagent that received it, in `session`


def keep_pending(db: Database, handover: Logged) -> None:
    """Log a hand-over without waiting for a lock."""
    db.require_writable()
    make_private_dir(db.home)
    make_private_dir(_pending_dir(db))
    file = _pending_dir(db) / f"{handover.time:.6f}-{os.urandom(4).hex()}.json"
    draft = file.with_suffix(".part")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii") as stream:
        sources = [formats.write(formats.HANDOVER_SOURCE, source) for source in handover.sources]
        json.dump(formats.write(formats.HANDOVER, handover, sources=sources), stream)
    os.replace(draft, file)


def flush_pending(db: Database, at_least: int = 1) -> None:
    """Move pending hand-overs into SQLite. Raises Busy, and keeps them, while another process writes."""
    _drop_abandoned(db)
    if len(pending := _pending(db)) < at_least:
        return
    with db.transaction():
        # Whoever held the store before us may have stored one, and then forgotten it.
        for file, handover in pending.items():
            if file.exists():
                _insert(db, handover)
    for file in pending:
        file.unlink(missing_ok=True)


def for_tasks(db: Database, project: str) -> list[Logged]:
    """A project's hand-overs for tasks, oldest first. Briefs and fixes were not chosen for a task."""
    return latest(db, [project], None, "task")[::-1]


def latest(
    db: Database, keys: Sequence[str] | None, limit: int | None, moment: HandoverMoment | None = None
) -> list[Logged]:
    """Newest first, in these projects or in all, and of one moment or of all."""
    pending = [
        given
        for given in _pending(db).values()
        if (keys is None or given.project in keys) and moment in (None, given.moment)
    ]
    where, values = among("project", keys)
    stored = _select(db, f"{where} AND moment = coalesce(?, moment)", (*values, moment), limit)
    return _newest(stored, pending)[:limit]


def since(db: Database, keys: Sequence[str] | None, start: float) -> list[Logged]:
    """Newest first, in these projects or in all."""
    pending = [given for given in _pending(db).values() if keys is None or given.project in keys]
    where, values = among("project", keys)
    stored = _select(db, f"{where} AND time >= ?", (*values, start), None)
    return [given for given in _newest(stored, pending) if given.time >= start]


def in_context(db: Database, session: str, subagent: str, now: float) -> list[Logged]:
    """What a session, or one of its subagents, had received and not yet dropped at `now`."""
    # Pending ones first: one that is stored between the two reads is then seen twice, and never missed.
    pending = [one for one in _pending(db).values() if (one.session, one.subagent) == (session, subagent)]
    held = "session = ? AND subagent = ? AND (dropped IS NULL OR dropped > ?)"
    stored = _select(db, held, (session, subagent, now), None)
    return [given for given in _newest(stored, pending) if given.time <= now]


def drop_context(db: Database, session: str, subagent: str, now: float) -> None:
    """Record that a context lost what it had received before `now`."""
    flush_pending(db)
    db.run(
        "UPDATE handovers SET dropped = ?1 WHERE session = ?2 AND subagent = ?3 AND time < ?1"
        " AND dropped IS NULL",
        (now, session, subagent),
    )


def starting_with(db: Database, prefix: str) -> list[Logged]:
    pending = [given for given in _pending(db).values() if given.id.startswith(prefix)]
    return _newest(_select(db, "substr(payload, 1, ?) = ?", (len(prefix), prefix), None), pending)


def rated(db: Database, keys: Sequence[str] | None) -> list[Logged]:
    """Those that were marked helpful, whole or in part."""
    liked = "helpful OR key IN (SELECT handover FROM handover_sources WHERE helpful)"
    return [given for given in _select(db, liked, (), None) if keys is None or given.project in keys]


def rate(db: Database, handover: Logged, helpful: bool | None, position: int | None = None) -> None:
    key = "(SELECT key FROM handovers WHERE payload = ? AND session = ? AND time = ?)"
    which = (handover.id, handover.session, handover.time)
    if position is None:
        db.run(f"UPDATE handovers SET helpful = ? WHERE key = {key}", (helpful, *which))
    else:
        db.run(
            f"UPDATE handover_sources SET helpful = ? WHERE position = ? AND handover = {key}",
            (helpful, position, *which),
        )


def _insert(db: Database, given: Logged) -> None:
    which = (given.id, given.session, given.time)
    if db.row("SELECT 1 FROM handovers WHERE payload = ? AND session = ? AND time = ?", which):
        return
    owners = [projects.resolve(db, source.project) for source in given.sources]
    keys = [
        trajectories.key_of(db, owner, source.trajectory or "")
        for owner, source in zip(owners, given.sources, strict=True)
    ]
    if any(source.trajectory and key is None for source, key in zip(given.sources, keys, strict=True)):
        return  # a source was forgotten while this was pending
    columns = {name: getattr(given, name) for name in _COLUMNS}
    handover = db.insert(
        "handovers", payload=given.id, project=projects.resolve(db, given.project), **columns
    )
    for position, (source, owner, key) in enumerate(zip(given.sources, owners, keys, strict=True)):
        detail = json.dumps(formats.write(formats.SOURCE_DETAIL, source))
        db.run(
            "INSERT INTO handover_sources VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            (handover, position, source.kind, source.id, owner, key, detail),
        )


def _select(db: Database, where: str, values: Sequence[object], limit: int | None) -> list[Logged]:
    rows = db.rows(
        f"SELECT * FROM handovers WHERE {where} ORDER BY time DESC LIMIT ?",
        (*values, -1 if limit is None else limit),
    )
    sources: dict[int, list[GivenSource]] = {row["key"]: [] for row in rows}
    for row in db.rows(
        "SELECT * FROM handover_sources WHERE handover IN (SELECT value FROM json_each(?)) ORDER BY position",
        (json.dumps(list(sources)),),
    ):
        given = {name: row[name] for name in ("kind", "id", "project")} | {"helpful": _rating(row)}
        sources[row["handover"]].append(_source(formats.SOURCE_DETAIL, json.loads(row["detail"]), **given))
    return [
        Logged(
            id=row["payload"],
            sources=tuple(sources[row["key"]]),
            helpful=_rating(row),
            **{name: row[name] for name in ("project", *_COLUMNS)},
        )
        for row in rows
    ]


def _rating(row: Row) -> bool | None:
    return None if row["helpful"] is None else bool(row["helpful"])


def _source(format: formats.Format, values: Sequence[Any], **given: object) -> GivenSource:
    """From JSON, which has lists where the record has tuples."""
    source = formats.read(format, GivenSource, values, **given)
    why = tuple((signal, share) for signal, share in source.why)
    return source._replace(cited=tuple(source.cited), step_ids=tuple(source.step_ids), why=why)


def _newest(stored: list[Logged], pending: list[Logged]) -> list[Logged]:
    once = {(given.id, given.session, given.time): given for given in (*pending, *stored)}
    return sorted(once.values(), key=lambda given: -given.time)


def _pending_dir(db: Database) -> Path:
    return db.home / "handovers"


def _drop_abandoned(db: Database) -> None:
    """A killed writer's draft was never handed over, and `forget` could not reach its text."""
    for draft in _pending_dir(db).glob("*.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()


def _pending(db: Database) -> dict[Path, Logged]:
    found = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        for name in sorted(os.listdir(_pending_dir(db))):
            file = _pending_dir(db) / name
            # Another process may store it first, and a power cut may have left it empty.
            with suppress(OSError, ValueError, TypeError):
                if name.endswith(".json"):
                    given = formats.read(formats.HANDOVER, Logged, json.loads(file.read_bytes()))
                    sources = (_source(formats.HANDOVER_SOURCE, source) for source in given.sources)
                    found[file] = given._replace(sources=tuple(sources))
    return found
