"""The projects that memtui knows: listing, naming, joining, splitting and merging them."""

from __future__ import annotations

import builtins
import math
import os
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from glob import glob
from itertools import count
from pathlib import Path
from typing import NamedTuple

from memtui.config import absolute
from memtui.errors import BadInput, NotFound, Problem
from memtui.git import remote_of
from memtui.projects import Project, is_excluded, project_holding, project_of_folder
from memtui.search.index import SearchIndex
from memtui.store import checkouts, chunks, handovers, projects, state, trajectories
from memtui.store.locks import sync_lock
from memtui.store.scope import Scope, stored_projects
from memtui.store.trajectories import ProjectTotals
from memtui.sync import archive, indexing
from memtui.sync.joining import join_checkouts
from memtui.text.sanitize import well_formed

_REGISTERED = "sync.memory_folders"


class CheckoutUse(NamedTuple):
    key: str
    trajectories: int
    episodes: int
    remote: str  # empty if none is known


class ProjectUse(NamedTuple):
    project: Project  # the checkout in use
    trajectories: int
    episodes: int
    raw_bytes: int
    disk_bytes: int  # its part of the archive, and its share by episodes of the database and the index
    last_time: float | None
    current: bool
    excluded: bool  # but still holding what was copied before
    shares_memory_with: tuple[str, ...]
    checkouts: tuple[CheckoutUse, ...] = ()  # all that are counted, starting with `project`

    @property
    def warning(self) -> str:
        if not self.shares_memory_with:
            return ""
        others = " and ".join(self.shares_memory_with)
        return f"{self.project.key} shares its memory folder with {others}: {self.project.memory_dir}"


class Projects:
    def __init__(self, scope: Scope, index: SearchIndex) -> None:
        self._scope, self._index = scope, index

    def list(self) -> builtins.list[ProjectUse]:
        """Every project with logs or memory, the current one first."""
        scope = self._scope
        usage = trajectories.usage(scope.db)
        listed = {project.key: project for project in scope.known_projects()}
        listed |= {key: scope.project_for(key) for key in usage if key not in listed}
        every_episode = sum(row.episodes for row in usage.values())
        derived = max(self.disk_use()["total"] - sum(row.archived for row in usage.values()), 0)
        by_folder = _by_memory_folder(listed.values())
        # A fresh clone has neither logs nor notes of its own.
        listed = {scope.project.key: scope.project} | listed
        remotes = {key: named[0] for key, named in checkouts.logged_remotes(scope.db).items()}
        remotes |= {key: row.remote for key, row in checkouts.listed(scope.db).items() if row.remote}
        remotes[scope.project.key] = remote_of(scope.project.key) or remotes.get(scope.project.key, "")
        found = []
        counted: set[str] = set()
        for key, project in listed.items():
            if key in counted:
                continue
            keys = [other for other in scope.checkouts_of(key) if other not in counted]
            counted.update(keys)
            rows = [usage.get(k, ProjectTotals(k)) for k in keys if k == key or k in listed]
            if not any(row.trajectories or os.path.isdir(listed[row.project].memory_dir) for row in rows):
                continue
            episodes = sum(row.episodes for row in rows)
            found.append(
                ProjectUse(
                    project,
                    sum(row.trajectories for row in rows),
                    episodes,
                    sum(row.raw for row in rows),
                    sum(row.archived for row in rows) + derived * episodes // (every_episode or 1),
                    max((row.last_time for row in rows if row.last_time is not None), default=None),
                    key == scope.project.key,
                    is_excluded(key, scope.settings.sync.exclude),
                    tuple(other for other in by_folder.get(project.memory_dir, ()) if other not in keys),
                    tuple(
                        CheckoutUse(row.project, row.trajectories, row.episodes, remotes.get(row.project, ""))
                        for row in rows
                    ),
                )
            )
        return sorted(found, key=lambda use: (not use.current, -(use.last_time or 0), use.project.key))

    def disk_use(self) -> dict[str, int]:
        """Bytes in the archive, the index, the store and anything else, and their total."""
        used: Counter[str] = Counter()
        home = self._scope.locations.home
        for folder, _, files in os.walk(home):
            for file in (Path(folder, name) for name in files):
                top = file.relative_to(home).parts[0]
                kind = "store" if ".sqlite" in top else top if top in ("archive", "index") else "other"
                # A sync may have just replaced it.
                with suppress(OSError):
                    used[kind] += file.lstat().st_size
        return dict(sorted(used.items())) | {"total": used.total()}

    def find(self, name: str, *, may_be_new: bool = False) -> str:
        """A checkout's key, from that key, a folder in it, or its folder's name if that is unique."""
        name = well_formed(name)
        known = {
            *projects.known(self._scope.db),
            *trajectories.usage(self._scope.db),
            *checkouts.listed(self._scope.db),
            self._scope.project.key,
        }
        known = {key for key in known if projects.resolve(self._scope.db, key) == key}
        if (key := projects.resolve(self._scope.db, name.rstrip("/\\") or name)) in known:
            return key
        named = sorted(key for key in known if self._scope.project_for(key).name == name)
        if len(named) > 1:
            raise BadInput(f"{len(named)} projects are called {name}; give one of {', '.join(named)}")
        if named:
            return named[0]
        if name and "\0" not in name:
            folder = absolute(name)
            # A bare word that happens to be a folder here must not come to mean this whole project.
            is_path = os.sep in name or "/" in name or name in (".", "..", "~")
            key = (
                project_holding(folder, self._scope.locations).key
                if is_path and os.path.isdir(folder)
                else str(folder)
            )
            if (key := projects.resolve(self._scope.db, key)) in known or (
                may_be_new and os.path.isdir(folder)
            ):
                return key
        raise NotFound(f"no project is called {name!r}; `memtui projects` lists them")

    def merge(self, old: str, new: str) -> int:
        """Make `old` part of `new`, for later logs too. Returns how many trajectories moved."""
        with sync_lock(self._scope.db, self._scope.db.patience):
            moved = self._merge(old, new)
            self.rejoin()
            return moved

    def join(self, name: str, other_name: str) -> builtins.list[str]:
        """Read two projects as one from now on. Returns the keys of its checkouts."""
        scope = self._scope
        with sync_lock(scope.db, scope.db.patience):
            key, other = self.find(name, may_be_new=True), self.find(other_name, may_be_new=True)
            for each in (key, other):
                if is_excluded(each, scope.settings.sync.exclude):
                    raise BadInput(f"{each} is excluded in {scope.locations.config_file}, so it stays apart")
            if other in scope.checkouts_of(key):
                raise BadInput(f"{name} and {other_name} are one project already")
            checkouts.set_joined(scope.db, key, other)
            self.rejoin()
        return scope.checkouts_of(key)

    def split(self, name: str) -> builtins.list[str]:
        """Make a checkout a project of its own, in later syncs too. Returns those that it left."""
        scope = self._scope
        with sync_lock(scope.db, scope.db.patience):
            key = self.find(name, may_be_new=True)
            before = scope.checkouts_of(key)
            if len(before) == 1:
                raise BadInput(f"{key} is not joined to another checkout")
            checkouts.set_apart(scope.db, key)
            self.rejoin()
        return sorted(set(before) - set(scope.checkouts_of(key)))

    def rejoin(self, deadline: float = math.inf) -> None:
        """Work out again which checkouts are one project. The caller holds the sync lock."""
        join_checkouts(self._scope, deadline)

    def register(self, new_logs: bool) -> None:
        """After a sync: remember the projects that have only notes, and join each repository's checkouts."""
        self._register_folders(new_logs)
        self.rejoin()

    def _register_folders(self, new_logs: bool) -> None:
        """Let `--all` find the current project, and those with a Claude Code memory folder but no logs."""
        db, here = self._scope.db, self._scope.project
        if os.path.isdir(here.memory_dir) and not is_excluded(here.key, self._scope.settings.sync.exclude):
            self._scope.remember_project()
        # A project that was known only by its memory folder joins the one that turns out to own that folder.
        rootless = {
            key for key, project in projects.known(db).items() if project and project.kind == "claude"
        }
        for project in stored_projects(db, self._scope.locations) if new_logs and rootless else [here]:
            if (folder := str(project.memory_dir)) in rootless and folder != project.key:
                self._merge(folder, project.key)
                rootless.remove(folder)
        before = state.get(db, _REGISTERED, [])
        # Path.glob would raise for a folder that may not be entered.
        root = self._scope.locations.claude / "projects"
        found = sorted(well_formed(str(root / folder)) for folder in glob("*/memory", root_dir=root))
        if found == before:
            return
        others = [here, *(self._scope.project_for(key) for key in projects.known(db))]
        for folder in set(found) - set(before):
            with suppress(BadInput):
                project = project_of_folder(absolute(folder), self._scope.locations, others)
                if project not in others and not is_excluded(project.key, self._scope.settings.sync.exclude):
                    self._scope.at(project).remember_project()
        state.put(db, _REGISTERED, found)

    def shared_folders(self, new: Container[str]) -> builtins.list[Problem]:
        """A notice for each memory folder that one of the `new` projects shares with another."""
        sharing = _by_memory_folder(self._scope.known_projects())
        return [
            Problem(str(folder), f"{' and '.join(keys)} are separate projects, but share this memory folder")
            for folder, keys in sharing.items()
            if any(key in new for key in keys) and not set(keys) <= set(self._scope.checkouts_of(keys[0]))
        ]

    def _merge(self, old_name: str, new_name: str) -> int:
        db = self._scope.db
        old, new = self.find(old_name), self.find(new_name, may_be_new=True)
        if old == new:
            raise BadInput(f"{old_name} and {new_name} are one project already: {new}")
        archive.recover(db)
        handovers.flush_pending(db)
        with db.transaction():
            moving = trajectories.listed(db, [old])
            clashing = [row for row in moving if trajectories.key_of(db, new, row.id)]
            # A pulled session that both have is the same one.
            if twice := [row.key for row in clashing if row.machine]:
                trajectories.delete(db, twice)
            for row in (row for row in clashing if not row.machine):
                names = (f"{row.id}~{number}" for number in count(2))
                trajectories.rename(db, row.key, next(n for n in names if not trajectories.named(db, n)))
                # The archive has to give the new id too.
                for file in chunks.files(db, row.key):
                    for chunk in chunks.of_file(db, row.key, file.name, file.version):
                        chunks.spoil(db, chunk.pack)
            trajectories.move_project(db, old, new)
            projects.add(db, old)
            projects.merge(db, old, new)
        if clashing:
            archive.rewrite_spoiled(db)
            indexing.reset_index(db, self._index)
            indexing.catch_up(db, self._index)
        return len(moving)


def _by_memory_folder(every: Iterable[Project]) -> dict[Path, list[str]]:
    found: dict[Path, list[str]] = {}
    for project in every:
        found.setdefault(project.memory_dir, []).append(project.key)
    return found
