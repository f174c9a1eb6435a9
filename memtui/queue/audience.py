"""Which agents load a file of a project, and which file reaches most of those that work there."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from memtui.dream.types import Target
from memtui.notes import files, rule_files
from memtui.store.scope import Scope
from memtui.text import json5
from memtui.text.encoding import decode
from memtui.trajectories import connection
from memtui.trajectories.agents import AGENTS, stated, title_of
from memtui.trajectories.connection import Rules
from memtui.trajectories.description import resolve
from memtui.trajectories.library import Library

_READS_NOTES = {"claude": "claude-code", "openclaw": "openclaw"}  # by the project's kind
_DEFAULTS: tuple[Target, ...] = ("note", "AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md")
# With just these two, `approve` has never put a new file in the repository unless it was told to.
_NO_NEW_FILE = {"claude-code", "codex"}
_DEEPEST_IMPORT = 4
Made = Mapping[str, str]  # files that are about to be made: the text of each, by its real path


class Audience:
    """Agents go by their stored names. A file is named as in a note: a rules file from the project's root."""

    def __init__(self, scope: Scope, library: Library) -> None:
        self._project, self._locations, self._library = scope.project, scope.locations, library
        self._root = scope.project.root

    @cached_property
    def sessions(self) -> Counter[str]:
        """How many of the user's own sessions in the project each agent has had."""
        known = {*_all_rules(), "openclaw"} if self._project.kind == "openclaw" else _all_rules()
        own = (one.agent for one in self._library.list() if not one.parent and not one.author)
        return Counter(agent for agent in own if agent in known)

    def seen_by(self, file: str, *, formerly: bool = False) -> list[str]:
        """Every agent that loads a file, or would once it is made. With `formerly`, in any version."""
        kind = self._project.kind
        if not is_rules(file):
            return [_READS_NOTES[kind]] if kind in _READS_NOTES else []
        if kind == "openclaw" and file == "AGENTS.md":
            return ["openclaw"]
        path, made = os.path.realpath(self._root / file), self._made(file)
        return [agent for agent in _all_rules() if path in self._loaded(agent, made, formerly)]

    def missed_by(self, file: str) -> list[str]:
        """The project's agents that do not load a file."""
        return sorted(self.sessions.keys() - self.seen_by(file))

    def hidden_by(self, file: str) -> dict[str, list[str]]:
        """The files that an agent stops loading once `file` is made."""
        if not (made := self._made(file)):
            return {}
        lost = {agent: self._loaded(agent, {}) - self._loaded(agent, made) for agent in _all_rules()}
        return {agent: sorted(map(self._shown, paths)) for agent, paths in lost.items() if paths}

    def best_target(self) -> Target:
        """What most of the project's sessions would load. A note wins a tie, then a file that exists."""
        if self._project.kind != "claude" or not os.path.isdir(self._project.key):
            return "note"

        def worth(target: Target) -> tuple[int, bool]:
            is_new = target != "note" and not os.path.isfile(self._root / target)
            if is_new and (
                self.sessions.keys() == _NO_NEW_FILE or self.sessions.keys() & self.hidden_by(target)
            ):
                return -1, False
            return sum(self.sessions[agent] for agent in self.seen_by(target)), not is_new

        return max(_DEFAULTS, key=worth)

    def importer(self, agent: str) -> str:
        """The file through which an agent could be given another, if there is one."""
        rules = _all_rules().get(agent)
        return self._project_names(agent)[0] if rules and rules.imports else ""

    def _made(self, file: str) -> Made:
        path = os.path.realpath(self._root / file)
        return {} if os.path.isfile(path) else {path: rule_files.opening(self._root, file)}

    def _loaded(self, agent: str, made: Made, formerly: bool = True) -> set[str]:
        rules = _all_rules()[agent]
        skipped = set(() if formerly else rules.formerly)
        loaded = self._present(AGENTS[agent].folder(self._locations), {*rules.user} - skipped, rules, made)
        if self._root.is_absolute():
            loaded |= self._present(self._root, {*self._project_names(agent)} - skipped, rules, made)
        latest = loaded
        for _ in range(_DEEPEST_IMPORT * rules.imports):
            named = {name for path in latest for name in rule_files.imports(Path(path), made.get(path))}
            latest = _existing(named, made) - loaded
            loaded = loaded | latest
        return loaded

    def _present(self, folder: Path, names: Iterable[str], rules: Rules, made: Made) -> set[str]:
        def paths(name: str) -> list[Path]:
            if "*" in name:
                return [folder / found for found in glob.glob(name, root_dir=folder, recursive=True)]
            return [(name.startswith("~/") and resolve((name,), self._locations)) or folder / name]

        return {
            path
            for name in names
            if not _existing((folder / other for other in rules.unless.get(name, ())), made)
            for path in _existing(paths(name), made)
        }

    def _project_names(self, agent: str) -> tuple[str, ...]:
        rules, described = _all_rules()[agent], AGENTS[agent]
        if rules.setting:
            how = stated(described.short, "CONNECTION", connection)
            for file in (self._root / how.project.hooks, described.folder(self._locations) / how.user.hooks):
                if names := _names_in(file, rules.setting):
                    return (*rules.project, *names) if rules.setting_adds else names
        return rules.project

    def _shown(self, path: str) -> str:
        return path.removeprefix(os.path.realpath(self._root) + os.sep)


def is_rules(file: str) -> bool:
    """Whether a file is one of rules, the project's or the user's, and not a note."""
    return files.is_rules_file(file) or os.path.isabs(file)


def named(agents: Iterable[str]) -> str:
    *others, last = sorted(map(title_of, agents))
    return f"{', '.join(others)} and {last}" if others else last


@cache
def _all_rules() -> dict[str, Rules]:
    return {name: rules for name, one in AGENTS.items() if (rules := stated(one.short, "RULES", connection))}


def _existing(paths: Iterable[Path], made: Made) -> set[str]:
    return {path for path in map(os.path.realpath, paths) if path in made or os.path.isfile(path)}


def _names_in(settings: Path, keys: tuple[str, ...]) -> tuple[str, ...]:
    """The file names under these keys. Settings that cannot be read are for `doctor` to report."""
    with suppress(OSError, ValueError, RecursionError):
        value = json5.value_under(json5.loads(decode(files.read_bytes(settings)).text), keys)
        names = value if isinstance(value, list) else [value]
        return tuple(name.strip() for name in names if isinstance(name, str) and name.strip().isprintable())
    return ()
