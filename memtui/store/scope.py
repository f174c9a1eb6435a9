"""Which projects of the store a part works on, and with what settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from memtui.config import Locations, Settings
from memtui.errors import BadInput
from memtui.projects import (
    Project,
    is_excluded,
    openclaw_workspace,
    project_at,
    project_holding,
    project_of_folder,
)
from memtui.store import checkouts
from memtui.store import projects as project_rows
from memtui.store.database import Database
from memtui.text.sanitize import well_formed


class Scope(NamedTuple):
    """`everything` widens what is read to every project. Changes always go to `project`."""

    locations: Locations
    settings: Settings
    db: Database
    project: Project
    everything: bool
    receiver: str = ""  # the short name of the agent that payloads are for, if known

    @property
    def read_only(self) -> bool:
        return self.db.read_only

    @property
    def keys(self) -> list[str] | None:
        """The keys to filter a query by, which are those of the project's checkouts. None for no filter."""
        return None if self.everything else self.checkouts_of(self.project.key)

    def checkouts_of(self, key: str) -> list[str]:
        """`key`, then the checkouts that share their history with it. An excluded one shares nothing."""
        exclude = self.settings.sync.exclude
        if is_excluded(key, exclude):
            return [key]
        return [other for other in checkouts.together(self.db, key) if not is_excluded(other, exclude)]

    def includes(self, key: str) -> bool:
        """Whether `key` is a checkout of the current project."""
        return key == self.project.key or key in self.checkouts_of(self.project.key)

    def in_use(self, key: str) -> str:
        """The checkout that stands for `key`'s project: the current one, else one on this machine."""
        if self.includes(key):
            return self.project.key
        if os.path.isdir(key):
            return key
        main, keys = checkouts.repository_of(self.db, key), self.checkouts_of(key)
        ranked = sorted(keys, key=lambda other: (other != main, other))
        return next(filter(os.path.isdir, ranked), ranked[0])

    def root_for(self, key: str) -> str:
        """The folder, in the checkout in use, from which the paths in an episode of `key` start."""
        root, folder = self.in_use(key), key.replace("\\", "/")
        if root == key or os.path.isdir(key):
            return root
        # A session in a subfolder that is not on this machine named its files from there.
        outer = (other.replace("\\", "/") + "/" for other in self.checkouts_of(key))
        inner = [folder.removeprefix(start) for start in outer if folder.startswith(start)]
        below = min(inner, key=len, default="")
        return os.path.join(root, below) if below and "worktrees/" not in below else root

    def at(self, project: Project) -> Scope:
        """The scope of one project alone."""
        return self._replace(project=project, everything=False)

    def project_for(self, key: str) -> Project:
        if key == self.project.key:
            return self.project
        return project_rows.known(self.db).get(key) or project_at(key, self.locations)

    def known_projects(self) -> list[Project]:
        """Every project with logs or memory that the settings do not exclude, the current one first.

        A project is there once for each checkout that has a folder or notes on this machine.
        """
        found = {project.key: project for project in stored_projects(self.db, self.locations)}
        workspace = openclaw_workspace(self.locations)
        if os.path.isdir(workspace):
            found.setdefault(str(workspace), Project(str(workspace), workspace, "openclaw"))
        if found.pop(self.project.key, None) or os.path.isdir(self.project.memory_dir):
            found = {self.project.key: self.project, **found}
        shown: dict[str, Project] = {}
        covered: set[str] = set()
        for key, project in found.items():
            if is_excluded(key, self.settings.sync.exclude):
                continue
            if os.path.isdir(project.memory_dir) or os.path.isdir(key):
                shown[key] = project
            elif key not in covered:
                covered.update(self.checkouts_of(key))
                own = self.in_use(key)
                shown[own] = found.get(own) or self.project_for(own)
        return sorted(shown.values(), key=lambda project: project.key != self.project.key)

    def remember_project(self) -> None:
        """Let `--all` find this project from anywhere."""
        if self.project == project_at(self.project.key, self.locations):
            project_rows.add(self.db, self.project.key)
        else:
            project_rows.add_folder(self.db, self.project)


def stored_projects(db: Database, locations: Locations) -> list[Project]:
    return [folder or project_at(key, locations) for key, folder in project_rows.known(db).items()]


def current_project(db: Database, locations: Locations, cwd: Path, folder: Path | None) -> Project:
    """The project that holds `cwd`, or the one whose memory is in `folder`, after any merge."""
    _require_text(locations.home)
    project = project_holding(cwd, locations)
    if folder is not None:
        project = project_of_folder(folder, locations, [project, *stored_projects(db, locations)])
    _require_text(project.root, project.memory_dir)
    key = project_rows.resolve(db, project.key)
    if key == project.key:
        return project
    if folder is not None:
        return project._replace(key=key)
    return project_rows.known(db).get(key) or project_at(key, locations)


def _require_text(*folders: Path) -> None:
    """Neither SQLite nor the search index takes a name with undecodable bytes."""
    for name in map(str, folders):
        if well_formed(name) != name:
            raise BadInput(f"{well_formed(name)}: the path is not valid UTF-8; rename the folder to use it")
