"""Find the log files. Nothing is opened here: a sync with nothing new costs one stat for each."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from memtui.config import Locations
from memtui.errors import Problem
from memtui.projects import Project, claude_log_dir

Origin = Literal["claude", "codex", "openclaw", "given"]

_OPENCLAW_STORE = "openclaw-agent.sqlite"
_NEVER_ENTERED = frozenset({"tool-results", ".git", "node_modules"})


class Log(NamedTuple):
    path: str
    origin: Origin
    size: int
    stamp: int  # changes when the log or one of its extras does
    extras: tuple[tuple[str, str], ...] = ()  # the name and path of each file that goes with it
    expected: bool = True  # whether to say so if it turns out not to be a log


class Root(NamedTuple):
    folder: Path
    origin: Origin


def roots(locations: Locations, project: Project) -> list[Root]:
    """Where the agents keep logs, and the logs beside a memory folder or workspace that lies elsewhere."""
    found = [
        Root(locations.claude / "projects", "claude"),
        Root(locations.codex / "sessions", "codex"),
        Root(locations.codex / "archived_sessions", "codex"),
        Root(locations.openclaw / "agents", "openclaw"),
    ]
    around = claude_log_dir(project.memory_dir) if project.kind == "claude" else None
    if around is not None and not around.is_relative_to(found[0].folder):
        found.append(Root(around, "claude"))
    state = project.memory_dir.parent
    if project.kind == "openclaw" and state != locations.openclaw and os.path.exists(state / "openclaw.json"):
        found.append(Root(state / "agents", "openclaw"))
    return found


class LogFinder:
    """Collects a problem for each place that cannot be listed, and goes on."""

    def __init__(self, home: Path) -> None:
        self.problems: list[Problem] = []
        self.unread_stores: list[Problem] = []
        self._entered = {str(home)}

    def in_roots(self, places: Iterable[Root]) -> Iterator[Log]:
        for folder, origin in places:
            if not os.path.lexists(folder):
                continue
            if origin == "openclaw":
                for agent in self._entries(str(folder)):
                    yield from self._of_openclaw_agent(agent.path)
            else:
                yield from self._walk(str(folder), origin)

    def at(self, path: Path, origin: Origin = "given") -> Iterator[Log]:
        """Every file below a folder, or one log with its subagents' logs."""
        try:
            found = os.stat(path)
        except (OSError, ValueError) as error:
            self.problems.append(Problem(str(path), getattr(error, "strerror", None) or str(error)))
            return
        if stat.S_ISDIR(found.st_mode):
            yield from self._walk(str(path), origin)
        elif not stat.S_ISREG(found.st_mode):
            self.problems.append(Problem(str(path), "not a regular file"))
        elif not self._is_openclaw_store(str(path)):
            stem = _stem(str(path))
            beside = {os.path.basename(p) for p in (stem, stem + ".meta.json") if os.path.exists(p)}
            yield self._log(str(path), found, origin, beside)
            if os.path.isdir(stem):
                yield from self._walk(stem, origin)

    def _of_openclaw_agent(self, folder: str) -> Iterator[Log]:
        if os.path.exists(store := os.path.join(folder, "agent", _OPENCLAW_STORE)):
            self._is_openclaw_store(store)
        if os.path.isdir(sessions := os.path.join(folder, "sessions")):
            yield from self._walk(sessions, "openclaw")

    def _is_openclaw_store(self, path: str) -> bool:
        if not path.endswith(_OPENCLAW_STORE):
            return False
        cause = "OpenClaw keeps its newer sessions in this SQLite store, which memtui does not read"
        self.unread_stores.append(Problem(path, cause))
        return True

    def _walk(self, folder: str, origin: Origin) -> Iterator[Log]:
        """Files before folders, so that a session comes before its subagents."""
        entries = self._entries(folder)
        names = {entry.name for entry in entries}
        folders = []
        for entry in entries:
            try:
                if entry.is_dir():
                    folders.append(entry)
                elif _is_log_name(entry.name) and entry.is_file():
                    yield self._log(entry.path, entry.stat(), origin, names)
                elif _is_log_name(entry.name):
                    self.problems.append(Problem(entry.path, "not a regular file"))
                elif origin == "given" and entry.is_file() and not self._is_openclaw_store(entry.path):
                    yield self._log(entry.path, entry.stat(), origin, set())._replace(expected=False)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.problems.append(Problem(entry.path, error.strerror or str(error)))
        for entry in folders:
            if self._may_enter(entry, origin):
                yield from self._walk(entry.path, origin)

    def _may_enter(self, entry: os.DirEntry[str], origin: Origin) -> bool:
        if entry.name in _NEVER_ENTERED or (origin == "claude" and entry.name == "memory"):
            return False
        if not entry.is_symlink():
            return entry.path not in self._entered
        target = os.path.realpath(entry.path)
        if target in self._entered or Path(entry.path).is_relative_to(target):
            return False
        self._entered.add(target)
        return True

    def _log(self, path: str, found: os.stat_result, origin: Origin, beside: set[str]) -> Log:
        stamp = _stamp(found)
        stem = _stem(path)
        name = stem.rpartition(os.sep)[2]
        if name not in beside and name + ".meta.json" not in beside:
            return Log(path, origin, found.st_size, stamp)
        extras = [("meta.json", stem + ".meta.json"), *self._files_below(stem, "tool-results")]
        kept = []
        for extra in extras:
            if os.path.isfile(extra[1]):
                stamp = hash((stamp, _stamp(os.stat(extra[1]))))
                kept.append(extra)
        return Log(path, origin, found.st_size, stamp, tuple(kept))

    def _files_below(self, base: str, name: str) -> Iterator[tuple[str, str]]:
        if os.path.isdir(folder := os.path.join(base, name)):
            for entry in self._entries(folder):
                if entry.is_dir(follow_symlinks=False):
                    yield from self._files_below(base, f"{name}/{entry.name}")
                elif not entry.is_symlink():
                    yield f"{name}/{entry.name}", entry.path

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        """By name, with a session's own file ahead of its copies and of old-style subagent files."""
        try:
            with os.scandir(folder) as entries:
                return sorted(entries, key=lambda e: (e.name.startswith("agent-"), len(e.name), e.name))
        except OSError as error:
            self.problems.append(Problem(folder, error.strerror or str(error)))
            return []


def _is_log_name(name: str) -> bool:
    """`.jsonl`, maybe followed by `.zst` or by OpenClaw's `.reset.TIME` and the like."""
    if name.endswith(".jsonl"):
        return not name.endswith(".trajectory.jsonl") and not name.startswith("._")
    return ".jsonl." in name and ".trajectory." not in name and not name.endswith((".lock", ".tmp", ".swp"))


def _stem(path: str) -> str:
    """Claude Code keeps a session's other files in a folder of this name."""
    return path[:-6] if path.endswith(".jsonl") else path + ".d"


def _stamp(found: os.stat_result) -> int:
    """Python hashes integers the same way in every process."""
    return hash((found.st_size, found.st_mtime_ns, found.st_ctime_ns))
