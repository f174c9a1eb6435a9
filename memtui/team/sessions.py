"""One project's sessions as a team sees them: the user's own to send, and the others' to keep and erase."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from memtui.errors import BadInput, NotFound, Problem
from memtui.search.index import SearchIndex
from memtui.store import episodes, handovers, judgements, pulled, team_shares, trajectories
from memtui.store.formats import digest
from memtui.store.locks import sync_lock
from memtui.store.scope import Scope
from memtui.store.trajectories import READ, TrajectoryRow
from memtui.sync import indexing, upgrades
from memtui.sync.erasing import erase
from memtui.team import record
from memtui.team.incoming import Arrival, Unpacked, local_id, unpack
from memtui.team.outgoing import Outgoing
from memtui.team.record import SharedEpisode, SharedHeader
from memtui.trajectories import versions
from memtui.trajectories.rows import episode_from, steps_from
from memtui.trajectories.sessions import root_id
from memtui.trajectories.titles import episode_title
from memtui.trajectories.types import Episode, Step

# Raise this when the same episodes would be sent differently: every session is then sent again.
_SENDING = 2


class OwnSession(NamedTuple):
    """A trajectory that was logged on this machine. A subagent's is shared by itself."""

    key: int
    id: str
    root: str  # the trajectory that it is a subagent of, at any depth; else its own id
    digest: int  # changes whenever `export` would give something else
    title: str
    last_time: float | None


class Exported(NamedTuple):
    parts: list[bytes]  # the header, then one for each episode
    header: SharedHeader
    episodes: list[tuple[Episode, tuple[Step, ...]]]  # what the parts hold


class Added(NamedTuple):
    sessions: int  # new or changed
    episodes: int
    skipped: int  # unchanged, forgotten here, or logged here
    problems: list[Problem]


class SharedSessions:
    """A member's session is named by the member and its id. Methods that write take the sync lock."""

    def __init__(self, scope: Scope, index: SearchIndex) -> None:
        self._scope, self._db, self._index = scope, scope.db, index

    @property
    def _keys(self) -> list[str]:
        return self._scope.checkouts_of(self._scope.project.key)

    def stamp(self) -> int:
        """While this stays the same, so does `own`. Take it first. Its cost does not grow."""
        return digest(repr((pulled.stamp(self._db), sorted(self._keys), _SENDING, versions.REDACTION)))

    def own(self) -> list[OwnSession]:
        """Those with an episode that is not automated, oldest first."""
        keys = self._keys
        rows, contents = pulled.logged(self._db, keys), pulled.contents(self._db, keys)
        by_id = {row.id: row for row in rows}
        found: dict[str, OwnSession] = {}
        for row in rows:
            # A project that is only a guess may turn out to be one that is not shared.
            if row.key in contents and row.settled:
                made = (_SENDING, versions.REDACTION, _header(row), contents[row.key])
                root = root_id(row, by_id.get)
                own = OwnSession(row.key, row.id, root, digest(repr(made)), row.title, row.last_time)
                found.setdefault(row.id, own)
        return list(found.values())

    def export(self, key: int) -> Exported:
        """Raises NotFound unless it is logged here, in this project, and BadInput if it is too large."""
        row = pulled.logged_with(self._db, key)
        if row is None or row.project not in self._keys:
            raise NotFound("the session is no longer kept")
        out, folder = self._outgoing, self._folder_of(row.project)
        kept: list[tuple[Episode, tuple[Step, ...]]] = []
        for each in episodes.of_trajectory(self._db, row.key, None):
            if not each.automated and (found := episodes.with_steps(self._db, each.place)):
                episode, stored = episode_from(each), steps_from(found[1])
                steps = tuple(out.step(step, folder) for step in stored)
                # A file that only a withheld step names may be another project's.
                hidden = {file for step in stored for file in out.files(step.files, folder)}
                hidden.difference_update(*(step.files for step in steps))
                episode = episode._replace(
                    project="",
                    task=(task := out.text(episode.task)),
                    title=episode_title(task, steps),
                    outcome=episode.outcome._replace(reason=out.text(episode.outcome.reason)),
                    files_read=tuple(f for f in out.files(episode.files_read, folder) if f not in hidden),
                    files_edited=tuple(f for f in out.files(episode.files_edited, folder) if f not in hidden),
                )
                kept.append((episode, steps))
        header = _header(row)._replace(title=out.text(row.title), branch=out.text(row.branch))
        shared = (
            SharedEpisode(e.task, e.time, *e.outcome, e.tokens, e.files_read, e.files_edited, steps)
            for e, steps in kept
        )
        return Exported(record.encode(header, shared), header, kept)

    def add(self, arrivals: Iterable[Arrival]) -> Added:
        """Store them all, or after a kill none. They are found once `index`, or any sync, has run."""
        db, keys = self._db, self._keys
        ready: list[tuple[Arrival, Unpacked]] = []
        problems, skipped, changed = [], 0, 0
        with sync_lock(db, db.patience):
            upgrades.start_current(db)
            for arrival in arrivals:
                try:
                    if unpacked := self._if_wanted(arrival, keys):
                        ready.append((arrival, unpacked))
                    skipped += unpacked is None
                except BadInput as error:
                    problems.append(Problem(local_id(arrival.member, arrival.id), f"left out: {error}"))
            with db.transaction():
                for arrival, (label, totals, stored) in ready:
                    held = pulled.find(db, keys, label.id)
                    key = held.key if held else None
                    key = pulled.put(db, key, label, arrival.member, arrival.id, arrival.digest)
                    judgements.carry_over(db, key, stored, 0, grew=True)
                    changed += episodes.replace(db, key, stored)
                    trajectories.set_totals(db, key, totals, READ)
        return Added(len(ready), changed, skipped, problems)

    def index(self) -> None:
        """Make what was added searchable."""
        if episodes.unindexed(self._db, 1):
            with sync_lock(self._db, self._db.patience):
                if not self._index.healthy():
                    indexing.reset_index(self._db, self._index)
                indexing.catch_up(self._db, self._index)
                self._index.merge()

    def held(self) -> list[tuple[str, str]]:
        """The member and id of every session that was added."""
        return [(row.member, row.shared_id) for row in pulled.listed(self._db, self._holding())]

    def lost(self) -> list[tuple[str, str]]:
        """Those whose episodes went with a damaged database. Add each again, or erase it."""
        return [(row.member, row.shared_id) for row in pulled.lost(self._db, self._keys)]

    def erase(self, sessions: Iterable[tuple[str, str]]) -> int:
        """Erase added sessions and all that quotes them, as `forget` does, but so that they may come back.

        Returns how many were here. It rewrites the database, so name them all in one call.
        """
        db, named = self._db, set(sessions)
        rows = pulled.listed(db, self._holding()) if named else []
        if going := sorted(row.key for row in rows if (row.member, row.shared_id) in named):
            with sync_lock(db, db.patience):
                handovers.flush_pending(db)
                trajectories.delete(db, going)
                erase(self._scope, self._index)
        return len(going)

    def _holding(self) -> list[str]:
        """Where its added sessions may be. Checkouts come and go, so that is wherever no other share is."""
        own = self._scope.project.key
        shares = [share for share in team_shares.listed(self._db) if share.state != "ended"]
        theirs = {
            key for one in shares if one.project != own for key in self._scope.checkouts_of(one.project)
        }
        return sorted({own} | (pulled.projects(self._db) - theirs))

    def _if_wanted(self, arrival: Arrival, keys: list[str]) -> Unpacked | None:
        db, id = self._db, local_id(arrival.member, arrival.id)
        held = pulled.find(db, keys, id)
        if held and held.digest == arrival.digest:
            return None
        unpacked = unpack(arrival, self._scope.project.key)
        label = unpacked.label
        generic = label.agent == "generic"
        names = [id, *([label.parent] if label.subagent else []), *([] if generic else [arrival.id])]
        if any(trajectories.is_forgotten(db, name) for name in names):
            return None
        logged = [row for row in trajectories.named(db, arrival.id) if not row.machine]
        # Generic records are numbered by their makers, so two with one id need not be the same run.
        if not held and any(row.agent != "generic" or row.time == unpacked.totals.time for row in logged):
            return None
        return None if any(not row.machine for row in trajectories.named(db, id)) else unpacked

    @cached_property
    def _outgoing(self) -> Outgoing:
        return Outgoing(self._scope)

    def _folder_of(self, key: str) -> str:
        """Where in the project the paths of a checkout's episodes start."""
        below = self._scope.root_for(key).removeprefix(self._scope.in_use(key)).strip(os.sep)
        return below and below.replace(os.sep, "/") + "/"


def _header(row: TrajectoryRow) -> SharedHeader:
    header = SharedHeader._make(getattr(row, field) for field in SharedHeader._fields)
    return header._replace(subagent=bool(row.subagent))
