"""Everything that changes what is kept of logs: syncing, recording, merging projects and forgetting."""

from __future__ import annotations

import os
import time as clock
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memtui.config import absolute
from memtui.errors import Busy, MemtuiError, Problem, explain
from memtui.scope import Scope
from memtui.store import projects, state, trajectories
from memtui.store.locks import lock
from memtui.trajectories.model import Trajectory
from memtui.trajectories.sources import roots
from memtui.upkeep import pending
from memtui.upkeep.report import Progress, SyncReport
from memtui.upkeep.syncing import Sync

if TYPE_CHECKING:
    from memtui.upkeep.forget import ForgetPlan
    from memtui.upkeep.projects import ProjectUse

__all__ = ["Progress", "SyncReport", "Upkeep"]

_SYNCED = "sync.done"
_NOTICED = "sync.noticed"
# A first import can take minutes, so a second sync waits this many times longer than other writers do.
_SYNC_PATIENCE = 40
_WAIT_SECONDS = 0.25


class Upkeep:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._db = scope, scope.db
        self._home = scope.locations.home

    def sync(
        self,
        paths: Sequence[Path] = (),
        *,
        rebuild: bool = False,
        progress: Progress | None = None,
        waiting: Callable[[], None] | None = None,
    ) -> SyncReport:
        """Import what is new, from the agents' folders or from `paths`.

        Raising from `progress` stops the sync and keeps what was done. `waiting` is called again and again
        while another process syncs, and may raise too.
        """
        from memtui.upkeep.projects import register, shared_folders

        with self._writing(self._db.patience * _SYNC_PATIENCE, waiting):
            sync, before = Sync(self._scope), projects.known(self._db).keys()
            sync.run([absolute(path) for path in paths], rebuild, progress)
            register(self._scope, sync.ledger.counts["added"] > 0)
            if new := projects.known(self._db).keys() - before:
                sync.ledger.notices += shared_folders(self._scope, new)
            if not state.get(self._db, _SYNCED):
                state.put(self._db, _SYNCED, True)
        folder = self._scope.project.memory_dir
        try:
            if os.path.isdir(folder):
                from memtui.notes.notebook import Notebook

                self._scope.at(self._scope.project).part(Notebook).observe()
        except (MemtuiError, OSError) as error:
            sync.ledger.notices.append(Problem(str(folder), explain(error)))
        return sync.ledger.report()

    def sync_log(self, path: Path, deadline: float) -> bool:
        """Take in one session, for the hook, by `deadline` on `time.monotonic()`. It waits for no other sync.

        False means that some of it is left pending, for the next hook or sync.
        """
        self._db.require_writable()
        own = pending.add(self._home, absolute(path))
        with suppress(Busy), lock(self._home, "sync"):
            left = pending.listed(self._home)
            for file in sorted(left, key=lambda file: file != own):
                if clock.monotonic() < deadline and Sync(self._scope).run_briefly(left[file], deadline):
                    pending.drop([file])
        return not own.exists()

    def record(
        self,
        task: str,
        messages: Sequence[Mapping[str, Any]],
        success: bool | None = None,
        *,
        id: str | None = None,
        time: str | None = None,
    ) -> Trajectory:
        """Keep one run in the current project. A known `id` gets a new version, and keeps the old one."""
        from memtui.upkeep.recording import keep, record_line

        line = record_line(task, messages, success, id, time)
        with self._writing(self._db.patience * _SYNC_PATIENCE):
            return keep(self._scope, line)

    @property
    def has_synced(self) -> bool:
        return bool(state.get(self._db, _SYNCED) or trajectories.count(self._db, self._scope.keys))

    def looked_in(self) -> list[Path]:
        """The memory folder, then the folders of logs, whether or not they exist."""
        places = roots(self._scope.locations, self._scope.project)
        return [self._scope.project.memory_dir, *(place.folder for place in places)]

    def first_run_notice(self) -> str | None:
        """What sync copies, where to, and how to keep a project out. Given once, and None ever after."""
        if self._scope.read_only or state.get(self._db, _NOTICED):
            return None
        state.put(self._db, _NOTICED, True)
        folders = [str(folder) for folder in self.looked_in()[1:] if os.path.isdir(folder)]
        sources = f"in {', '.join(folders)}" if folders else "of Claude Code, Codex and OpenClaw"
        return (
            f"memtui copies the session logs {sources}, for every project, into {self._home},"
            " because agents delete old ones. Only you can read that folder, and sync uploads nothing"
            " unless you turn a model on.\n"
            f"To keep a project out, put this in {self._scope.locations.config_file}:\n"
            '  [sync]\n  exclude = ["~/work/private"]\n'
            "`memtui forget --project NAME` erases what was already copied."
        )

    def projects(self) -> list[ProjectUse]:
        """Every project with logs or memory, the current one first."""
        from memtui.upkeep.projects import uses

        return uses(self._scope)

    def disk_use(self) -> dict[str, int]:
        """The bytes of each part of memtui's own folder, and their total."""
        from memtui.upkeep.projects import disk_use

        return disk_use(self._home)

    def find_project(self, name: str) -> str:
        """The key of the project that a path or a name means."""
        from memtui.upkeep.projects import find

        return find(self._scope, name)

    def merge_projects(self, old: str, new: str) -> int:
        """Make `old` part of `new`, for later logs too. Returns how many trajectories moved."""
        from memtui.upkeep.projects import merge

        with self._writing(self._db.patience):
            return merge(self._scope, old, new)

    def plan_forget(
        self, ids: Sequence[str] = (), *, project: str | None = None, older_than: float | None = None
    ) -> ForgetPlan:
        """What would be erased: these trajectories, a project's, or those idle for `older_than` days."""
        from memtui.upkeep.forget import plan

        return plan(self._scope, ids, project, older_than)

    def forget(self, plan: ForgetPlan) -> None:
        """Erase for good, from the archive and from everything derived from it."""
        from memtui.upkeep.forget import forget

        with self._writing(self._db.patience):
            forget(self._scope, plan)

    @contextmanager
    def _writing(self, patience: float, waiting: Callable[[], None] | None = None) -> Iterator[None]:
        self._db.require_writable()
        deadline = clock.monotonic() + patience
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(lock(self._home, "sync", min(patience, _WAIT_SECONDS)))
                    break
                except Busy:
                    if clock.monotonic() >= deadline:
                        raise Busy("another memtui process is syncing; try again when it is done") from None
                if waiting is not None:
                    waiting()
            yield
