"""`Importer`: the three ways in for logs, which are a whole sync, the hook's one session, and `record`."""

from __future__ import annotations

import json
import os
import time as clock
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from memtui.config import absolute
from memtui.errors import BadInput, Busy, MemtuiError, Problem, explain
from memtui.projects import is_excluded
from memtui.search.index import SearchIndex
from memtui.store import copies, projects, recovery, state, trajectories
from memtui.store.locks import lock, sync_lock
from memtui.store.scope import Scope
from memtui.sync import discovery, upgrades
from memtui.sync.discovery import roots
from memtui.sync.pipeline import Sync
from memtui.sync.projects import Projects
from memtui.sync.report import Progress, SyncReport
from memtui.text.dates import parse_time
from memtui.trajectories.rows import trajectory_from
from memtui.trajectories.types import Trajectory

_SYNCED = "sync.done"
_NOTICED = "sync.noticed"
# A first import can take minutes, so a second sync waits this many times longer than other writers do.
_SYNC_PATIENCE = 40
_UPKEEP_SECONDS = 300
MOST_UNMERGED = 12


class Importer:
    def __init__(
        self, scope: Scope, index: SearchIndex, projects: Projects, observe_notes: Callable[[], object]
    ) -> None:
        self._scope, self._db, self._index = scope, scope.db, index
        self._projects, self._observe_notes = projects, observe_notes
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
        with sync_lock(self._db, self._db.patience * _SYNC_PATIENCE, waiting):
            sync, before = Sync(self._scope, self._index), projects.known(self._db).keys()
            sync.run([absolute(path) for path in paths], rebuild, progress)
            sync.report.notices += recovery.finish(self._db)
            self._projects.register(sync.report.counts["added"] > 0)
            if new := projects.known(self._db).keys() - before:
                sync.report.notices += self._projects.shared_folders(new)
            if not state.get(self._db, _SYNCED):
                state.put(self._db, _SYNCED, True)
        folder = self._scope.project.memory_dir
        try:
            if os.path.isdir(folder):
                self._observe_notes()
        except (MemtuiError, OSError) as error:
            sync.report.notices.append(Problem(str(folder), explain(error)))
        sync.report.notices += copies.refresh(self._db)
        return sync.report.build()

    def sync_log(self, path: Path, deadline: float, session: str = "") -> bool:
        """Take in one session, for the hook, by `deadline` on `time.monotonic()`. It waits for no other sync.

        `session` says which one, if `path` holds many, as a database does. False means that some of it is
        left pending, for the next hook or sync.
        """
        self._db.require_writable()
        own = discovery.add_pending(self._home, absolute(path), session)
        with suppress(Busy), lock(self._home, "sync"):
            self._take_pending(deadline, own)
        return not own.exists()

    def needs_upkeep(self) -> bool:
        """Whether logs are unread, many commits are unmerged or redaction is owed, and nobody is syncing."""
        behind = self._index.unmerged() >= MOST_UNMERGED or upgrades.owes_redaction(self._db)
        if behind or state.get(self._db, recovery.REREAD) or discovery.pending_logs(self._home):
            with suppress(Busy), lock(self._home, "sync"):
                return True
        return False

    def finish_pending(self) -> None:
        """Do what hooks have left, and then what they left meanwhile because this held the lock."""
        while True:
            with sync_lock(self._db, _UPKEEP_SECONDS):
                tried = discovery.pending_logs(self._home).keys()
                self._take_pending(clock.monotonic() + _UPKEEP_SECONDS)
                if upgrades.owes_redaction(self._db):
                    Sync(self._scope, self._index).upgrade()
                if state.get(self._db, recovery.REREAD):
                    Sync(self._scope, self._index).run(None, False, None)
                self._index.merge()
            copies.refresh(self._db)
            if discovery.pending_logs(self._home).keys() <= tried:
                return

    def _take_pending(self, deadline: float, first: Path | None = None) -> None:
        left = discovery.pending_logs(self._home)
        for file in sorted(left, key=lambda file: file != first):
            sync = Sync(self._scope, self._index)
            if clock.monotonic() < deadline and sync.run_until(left[file], deadline):
                discovery.drop_pending([file])
        self._projects.rejoin(deadline)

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
        line = _record_line(task, messages, success, id, time)
        project, config = self._scope.project.key, self._scope.locations.config_file
        with sync_lock(self._db, self._db.patience * _SYNC_PATIENCE):
            if is_excluded(project, self._scope.settings.sync.exclude):
                raise BadInput(f"{project} is excluded in {config}, so nothing was recorded")
            return trajectory_from(Sync(self._scope, self._index).record(line, "Memory.record"))

    @property
    def has_synced(self) -> bool:
        return bool(state.get(self._db, _SYNCED) or trajectories.count(self._db, self._scope.keys))

    def looked_in(self) -> list[Path]:
        """The memory folder, then the folders of logs, whether or not they exist."""
        places = roots(self._scope.locations, self._scope.project)
        return [self._scope.project.memory_dir, *(place.folder for place in places)]

    def first_run_notice(self) -> str | None:
        """`notice`, given once, and None ever after."""
        if self._scope.read_only or state.get(self._db, _NOTICED):
            return None
        state.put(self._db, _NOTICED, True)
        return self.notice()

    def notice(self) -> str:
        """What sync copies, where to, and how to keep a project out."""
        folders = [str(folder) for folder in self.looked_in()[1:] if os.path.isdir(folder)]
        sources = f"in {', '.join(folders)}" if folders else "of your agents"
        return (
            f"memtui copies the session logs {sources}, for every project, into {self._home},"
            " because agents delete old ones. Only you can read that folder, and sync uploads nothing"
            " unless you turn a model on or share with a team.\n"
            f"To keep a project out, put this in {self._scope.locations.config_file}:\n"
            '  [sync]\n  exclude = ["~/work/private"]\n'
            "`memtui forget --project NAME` erases what was already copied."
        )


def _record_line(task: object, messages: object, success: object, id: object, time: object) -> bytes:
    """The arguments come from other people's code, so their types are checked."""
    if not isinstance(task, str):
        raise BadInput(f"task must be text, not {type(task).__name__}")
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise BadInput("messages must be a list of messages in OpenAI's or Anthropic's chat form")
    if success not in (None, True, False):
        raise BadInput(f"success must be True, False or None, not {success!r}")
    if isinstance(time, datetime):
        time = time.isoformat()
    if time is not None and parse_time(time) is None:
        raise BadInput(f"time must be ISO 8601, such as 2031-05-04T09:00:00+09:00, not {time!r}")
    record = {
        "id": os.urandom(6).hex() if id is None else id,
        "task": task,
        "success": None if success is None else bool(success),
        "time": datetime.now().astimezone().isoformat() if time is None else time,
        "messages": list(messages),
    }
    try:
        text = json.dumps(record, ensure_ascii=False, default=_plain_data)
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"the messages cannot be written as JSON: {error}") from None
    # A lone surrogate becomes the escape that JSON has for it.
    return text.encode("utf-8", "backslashreplace") + b"\n"


def _plain_data(value: Any) -> object:
    """The model SDKs give messages and their blocks as pydantic objects."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump()
    raise TypeError(f"they hold a value of type {type(value).__name__}")
