"""Decide which project a log belongs to, and whether it may be copied at all."""

from __future__ import annotations

import os
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memtui.config import absolute
from memtui.git import normal_remote, remote_of
from memtui.projects import is_excluded, openclaw_workspace, project_holding, project_key, slug
from memtui.store import projects
from memtui.store.scope import Scope
from memtui.sync.discovery import Log
from memtui.sync.holders import is_here, repository_above
from memtui.sync.logfile import LogFile
from memtui.text.sanitize import well_formed
from memtui.trajectories import readers
from memtui.trajectories.agents import AGENTS
from memtui.trajectories.readers.base import LogHeader
from memtui.trajectories.types import Agent

_NEIGHBOURS = 20
_HEAD_LINES = 200
_SUBAGENT_DEPTH = 5


class Placement(NamedTuple):
    project: str
    certain: bool  # False while it is a guess, because the log has not named its folder yet
    excluded: bool


class Placer:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._by_folder: dict[str, Placement] = {}
        self._by_neighbours: dict[str, str] = {}

    def place(self, log: Log, agent: Agent, cwd: str) -> Placement:
        if agent == "openclaw" and not (os.path.isabs(cwd) and os.path.isdir(cwd)):
            # Its sessions often give no real folder; their memory is the workspace's all the same.
            here = self._scope.project
            if log.origin == "openclaw" and Path(log.path).is_relative_to(self._scope.locations.openclaw):
                return self._in(str(openclaw_workspace(self._scope.locations)))
            if here.kind == "openclaw" or not os.path.isabs(cwd):
                return self._in(here.key)
        if cwd:
            return self._in(cwd)
        folder = os.path.dirname(log.path)
        if agent == "claude-code" and (log.origin == "claude" or Path(folder).parent.name == "projects"):
            near = self._folder_of_neighbours(folder)
            guess = self._in(near) if near else self._by_slug(folder)
        elif readers.reader_of(agent).unplaced and (filed := _filed_under(log, agent)):
            guess = self._by_slug(filed)
        else:
            # The agent's own folder keeps such a log out of every real project.
            guess = (
                self._in(self._scope.project.key)
                if log.origin == "given"
                else self._named(str(AGENTS[log.likely or "codex"].folder(self._scope.locations)))
            )
        return guess._replace(certain=False)

    def known_folders(self) -> list[str]:
        """What a hashed or dashed name may stand for. Excluded folders are among them, to stay excluded."""
        excluded = (os.path.expanduser(each).rstrip("/\\") for each in self._scope.settings.sync.exclude)
        return [self._scope.project.key, *self._by_folder, *projects.known(self._scope.db), *excluded]

    def project_of_session(self, subagent: Log, session: str) -> str:
        """For a subagent whose session is not kept, perhaps because it is excluded."""
        above = (folder / f"{session}.jsonl" for folder in Path(subagent.path).parents[:_SUBAGENT_DEPTH])
        cwd = next(filter(None, map(_cwd_of, above)), "")
        return cwd and (cwd if self._in(cwd).excluded else self._in(cwd).project)

    def is_current(self, key: str, header: LogHeader) -> bool:
        """Whether a log that is placed in `key` will be read with the current project."""
        here = self._scope.project.key
        if self._scope.includes(key) or (not is_here(key) and repository_above(key) == here):
            return True
        return bool(header.remote) and (normal_remote(header.remote) or None) == remote_of(here)

    def excludes(self, *folders: str) -> bool:
        return any(is_excluded(folder, self._scope.settings.sync.exclude) for folder in folders)

    def _in(self, cwd: str) -> Placement:
        if cwd not in self._by_folder:
            own = self._key_of(cwd)
            key = projects.resolve(self._scope.db, own)
            holder = "" if is_here(cwd) else repository_above(cwd)
            self._by_folder[cwd] = Placement(key, True, self.excludes(cwd, own, key, holder or key))
        return self._by_folder[cwd]

    def _key_of(self, cwd: str) -> str:
        if cwd == self._scope.project.key:
            return cwd
        if os.path.isabs(cwd) and os.path.isdir(cwd):
            return well_formed(project_holding(absolute(cwd), self._scope.locations).key)
        return well_formed(project_key(cwd))

    def _named(self, folder: str) -> Placement:
        key = well_formed(folder)
        return Placement(projects.resolve(self._scope.db, key), False, self.excludes(key))

    def _by_slug(self, folder: str) -> Placement:
        # A slug cannot be decoded, but an excluded folder can be encoded.
        name = "-" + os.path.basename(folder) + "-"
        patterns = (os.path.expanduser(pattern).strip("/\\") for pattern in self._scope.settings.sync.exclude)
        slugs = (".*".join(map(slug, pattern.split("*"))) for pattern in patterns)
        place = self._named(folder)
        return place._replace(excluded=place.excluded or any(re.search(f"-{s}-", name) for s in slugs))

    def _folder_of_neighbours(self, folder: str) -> str:
        """Claude Code files logs by working folder, so the ones beside this one tell which it was."""
        if folder not in self._by_neighbours:
            found = (_cwd_of(path) for path in islice(sorted(Path(folder).glob("*.jsonl")), _NEIGHBOURS))
            self._by_neighbours[folder] = next(filter(None, found), "")
        return self._by_neighbours[folder]


def _filed_under(log: Log, agent: Agent) -> str:
    """The folder in which the agent files the logs of one project, if the log lies in such a folder."""
    for pattern in (pattern for place in AGENTS[agent].places for pattern in place.files):
        if Path(log.path).match(pattern):
            return str(Path(log.path).parents[pattern.count("/") - 1])
    return ""


def _cwd_of(path: Path) -> str:
    try:
        lines = LogFile(str(path)).head_lines() if os.path.isfile(path) else ()
        return readers.identify("claude-code", islice(lines, _HEAD_LINES)).cwd
    except OSError:
        return ""
