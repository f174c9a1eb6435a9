"""The commands that failed in each episode, and what fixed them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from memtui.store.database import Database, among

How = Literal["", "changed", "ran", "edited", "unsandboxed"]


class Fix(NamedTuple):
    """A failed command and its remedy. Steps are numbered from 1 in their episode."""

    step: int  # that failed
    command: str  # the part of it that failed, in reusable form
    kind: str  # `git push`
    error: str  # the line that says why
    signature: str  # the same whenever this error comes back
    how: How  # empty if nothing is known to have fixed it
    remedy: str  # the command that worked, those that were run first, or the lines that were added
    file: str  # that was edited
    steps: tuple[int, ...]  # of the remedy, then of the try that got past the error
    time: float | None  # of the last of all these steps


class Occurrence(NamedTuple):
    """A stored failure, and where it happened."""

    fix: Fix
    episode: str
    project: str
    session: str  # the trajectory's id, if it has no session
    author: str = ""  # a teammate


_COLUMNS = ", ".join(f"f.{field}" for field in Fix._fields)
_JOINED = "failures f JOIN episodes e ON e.key = f.episode JOIN trajectories t ON t.key = e.trajectory"
_STEPS = Fix._fields.index("steps")


def add(db: Database, episode: int, fixes: Sequence[Fix], episode_time: float | None) -> None:
    for fix in fixes:
        given = {"steps": " ".join(map(str, fix.steps)), "time": fix.time or episode_time}
        db.insert("failures", episode=episode, **fix._asdict() | given)


def of_episode(db: Database, project: str, trajectory: str, line: int, block: int) -> list[Fix]:
    where = "t.id = ? AND t.project = ? AND line = ? AND block = ? AND how != '' ORDER BY f.step"
    return [found.fix for found in _select(db, where, (trajectory, project, line, block))]


def matching(
    db: Database,
    keys: Sequence[str] | None,
    signatures: Sequence[str] | None,
    before: float | None,
    since: float | None = None,
) -> list[Occurrence]:
    """Failures with one of these signatures, fixed or not, newest first. None means any that has a fix."""
    project, projects = among("+t.project", keys)
    wanted, values = among("signature", signatures)
    period = "(? IS NULL OR f.time < ?) AND (? IS NULL OR f.time >= ?)"
    bounds = (before, before, since, since)
    if signatures is None:
        wanted = f"signature IN (SELECT signature FROM failures f WHERE how != '' AND {period})"
    where = f"{wanted} AND {project} AND {period} ORDER BY f.time DESC, e.key DESC, f.step DESC"
    return _select(db, where, (*(bounds if signatures is None else values), *projects, *bounds))


def repeated(db: Database, keys: Sequence[str] | None, since: float) -> list[str]:
    """The signatures of the errors that several logs have met since then."""
    project, projects = among("+t.project", keys)
    rows = db.rows(
        f"SELECT signature FROM {_JOINED} WHERE {project} AND f.time >= ?"
        " GROUP BY signature HAVING count(DISTINCT t.key) > 1",
        (*projects, since),
    )
    return [row[0] for row in rows]


def _select(db: Database, where: str, values: Sequence[object]) -> list[Occurrence]:
    rows = db.rows(
        f"SELECT {_COLUMNS}, t.id || ':' || line || '.' || block, t.project,"
        " coalesce(nullif(session, ''), t.id), t.author"
        f" FROM {_JOINED} WHERE {where}",
        values,
    )
    return [
        Occurrence(Fix._make(row[:-4])._replace(steps=tuple(map(int, row[_STEPS].split()))), *row[-4:])
        for row in rows
    ]
