"""Choose trajectories to forget, and erase them from the archive, the database and the index."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memtui.errors import BadInput, DiskFull
from memtui.notes import files
from memtui.notes.files import rules
from memtui.search.index import SearchIndex
from memtui.store import chunks, handovers, trajectories
from memtui.store.database import Database
from memtui.store.formats import digest
from memtui.store.locks import sync_lock
from memtui.store.scope import Scope
from memtui.store.trajectories import TrajectoryRow
from memtui.sync import archive
from memtui.sync.erasing import erase, with_room
from memtui.sync.projects import Projects
from memtui.trajectories import packs
from memtui.trajectories.library import Library
from memtui.trajectories.lines import archived_lines
from memtui.trajectories.rows import trajectory_from
from memtui.trajectories.types import Trajectory

# A shorter id, such as a generic record's `7`, counts as cited only as part of a step's id.
_DISTINCTIVE_ID = 5
# Seconds by which a payload may precede or follow the log that holds it.
_SLACK = 60
_STRETCHES = 5


class CitingNote(NamedTuple):
    project: str
    file: str
    path: Path


class ForgetPlan(NamedTuple):
    trajectories: tuple[Trajectory, ...]  # with their subagents
    notes: tuple[CitingNote, ...]  # the user's files, which stay as they are
    forks: tuple[Trajectory, ...]  # these stay, and their raw logs repeat some of what is erased
    project: str | None = None  # when all of one is forgotten
    recipients: tuple[Trajectory, ...] = ()  # these stay, and were given payloads that quote what is erased

    @property
    def size(self) -> int:
        return sum(trajectory.size for trajectory in self.trajectories)


class Forgetting:
    def __init__(self, scope: Scope, library: Library, index: SearchIndex, projects: Projects) -> None:
        self._scope, self._library, self._index, self._projects = scope, library, index, projects

    def plan(
        self, ids: Sequence[str] = (), *, project: str | None = None, older_than: float | None = None
    ) -> ForgetPlan:
        """What would be erased: these trajectories, a project's, or those idle for `older_than` days."""
        scope = self._scope
        if bool(ids) == (project is not None or older_than is not None):
            raise BadInput("name either trajectories, or a project, an age or both")
        if older_than is not None and not (math.isfinite(older_than) and older_than >= 0):
            raise BadInput(f"an age is a number of days, 0 or more, not {older_than}")
        every = trajectories.listed(scope.db, None)
        key = None if project is None else self._projects.find(project)
        if ids:
            named = {(found.project, found.id) for found in map(self._library.trajectory, ids)}
            rows = _with_dependents([row for row in every if (row.project, row.id) in named], every)
        else:
            keys = scope.keys if key is None else [key]
            chosen = [row for row in every if keys is None or row.project in keys]
            rows = _with_dependents(chosen if older_than is None else _idle(chosen, older_than), every)
        going = {row.key for row in rows}
        families = {row.family for row in rows if row.family}
        forks = [row for row in every if row.family in families and row.key not in going]
        return ForgetPlan(
            tuple(map(trajectory_from, rows)),
            tuple(_citing(scope, rows)),
            tuple(map(trajectory_from, forks)),
            key if older_than is None else None,
            tuple(map(trajectory_from, _recipients(scope.db, rows, every))),
        )

    def forget(self, plan: ForgetPlan) -> None:
        """Erase for good, from the archive and from everything derived from it."""
        db = self._scope.db
        with sync_lock(db, db.patience):
            # Bytes that a killed sync left unlisted have to be found too.
            archive.recover(db)
            handovers.flush_pending(db)
            named = {(trajectory.project, trajectory.id) for trajectory in plan.trajectories}
            every = trajectories.listed(db, None)
            rows = _with_dependents([row for row in every if (row.project, row.id) in named], every)
            try:
                self._delete(rows, plan.project)
            except DiskFull:
                # The write-ahead log has to hold every page that one transaction overwrites.
                for row in sorted(rows, key=lambda row: not row.subagent):
                    with_room(db, self._index, partial(self._delete, [row], None))
                    db.checkpoint()
                self._delete([], plan.project)
            erase(self._scope, self._index)

    def _delete(self, rows: Sequence[TrajectoryRow], project: str | None) -> None:
        db = self._scope.db
        with db.transaction():
            for row in rows:
                trajectories.add_forgotten(db, *_name(row))
            chunks.set_skipped(db, {digest(row.source) for row in rows if not row.machine})
            trajectories.delete(db, [row.key for row in rows])
            if project is not None:
                trajectories.delete_handovers(db, project)


def _recipients(
    db: Database, going: Sequence[TrajectoryRow], every: Sequence[TrajectoryRow]
) -> list[TrajectoryRow]:
    """The logs that stay, of sessions that received a payload which quotes one of `going`."""
    names, keys = {(row.project, row.id) for row in going}, {row.key for row in going}
    staying = [row for row in every if row.key not in keys and row.agent != "generic" and not row.machine]
    found: set[int] = set()
    for given in handovers.latest(db, None, None) if going else ():
        if not any((source.project, source.trajectory) in names for source in given.sources):
            continue
        if given.session:
            own = [row for row in staying if row.session == given.session]
            subagent = [row for row in own if row.subagent and given.subagent and given.subagent in row.id]
            found.update(row.key for row in subagent or own if subagent or not row.subagent)
        else:
            # Any session that was under way may have asked, so its log is searched.
            during = (row for row in staying if (row.time or 0) - _SLACK <= given.time)
            during = (row for row in during if given.time <= (row.last_time or 0) + _SLACK)
            found.update(row.key for row in during if row.key not in found and _holds(db, row, given.text))
    return [row for row in staying if row.key in found]


def _holds(db: Database, row: TrajectoryRow, payload: str) -> bool:
    """Whether a raw log has a payload's longest stretches, as JSON may have written them."""
    stretches = sorted(re.findall(r"[\w ,.:()-]+", payload), key=len)[-_STRETCHES:]
    forms = [{each.encode(), json.dumps(each)[1:-1].encode()} for each in stretches]
    with suppress(packs.Damaged):
        for line in archived_lines(db, row):
            if all(any(form in line for form in either) for either in forms):
                return True
    return False


def _name(row: TrajectoryRow) -> tuple[str, str]:
    """The name under which a trajectory is recorded as forgotten. Rewritten copies of a log share it."""
    return row.claimed, row.project if row.agent == "generic" and not row.machine else ""


def _with_dependents(chosen: Iterable[TrajectoryRow], every: Sequence[TrajectoryRow]) -> list[TrajectoryRow]:
    """With their rewritten copies and their subagents, at any depth."""
    names = set(map(_name, chosen))
    while more := {_name(row) for row in every if row.subagent and (row.parent, "") in names} - names:
        names |= more
    return [row for row in every if _name(row) in names]


def _idle(rows: Sequence[TrajectoryRow], days: float) -> list[TrajectoryRow]:
    """A session is as recent as any of its subagents and copies. One with no time at all is kept."""
    before = time.time() - days * 86_400
    recent = [row for row in rows if (row.last_time or 0) >= before or row.unread == trajectories.UNREAD]
    kept = set(map(_name, _with_dependents(recent, rows)))
    parents = {_name(row): (row.parent, "") for row in rows if row.subagent}
    while more := {parents[name] for name in kept if name in parents} - kept:
        kept |= more
    kept = set(map(_name, _with_dependents([row for row in rows if _name(row) in kept], rows)))
    return [row for row in rows if row.last_time is not None and _name(row) not in kept]


def _citing(scope: Scope, rows: Sequence[TrajectoryRow]) -> Iterator[CitingNote]:
    seen: set[Path] = set()
    for key in dict.fromkeys([*(row.project for row in rows), scope.project.key]):
        own = [row for row in rows if row.project == key or row.agent != "generic"]
        ids = {row.id for row in own}
        names = {
            name for name in ids | {r.session for r in own if not r.subagent} if len(name) >= _DISTINCTIVE_ID
        }
        spaced = [id for id in ids if not re.fullmatch(r"[\w.~-]+", id)]
        project = scope.project_for(key)
        found = files.scan(project)
        notes = [*found.notes, *filter(None, [found.index])]
        candidates = {note.path: note.file for note in notes}
        candidates |= {rule.path: rule.file for rule in rules(project, scope.locations)}
        for path, file in candidates.items():
            text = ""
            with suppress(OSError, BadInput):
                text = "" if path in seen else files.read_text(path)
            words = {word.rstrip(".") for word in re.findall(r"[\w.~-]+", text)}
            steps = set(re.findall(r"(?<![\w.~-])([\w.~-]++):\d+\.\d+", text))
            if words & names or steps & ids or any(f"{id}:" in text for id in spaced):
                seen.add(path)
                yield CitingNote(key, file, path)
