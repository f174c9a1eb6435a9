"""Find the project that a folder belongs to, and where its memory is."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memtui.config import Locations, absolute
from memtui.errors import BadInput, NotFound
from memtui.git import shared_folder
from memtui.text.dates import days_in
from memtui.text.encoding import decode

ProjectKind = Literal["claude", "openclaw", "folder"]

_SLUG_LIMIT = 200
_WORKSPACE_FILES = ("SOUL.md", "IDENTITY.md", "HEARTBEAT.md", "DREAMS.md")
_HEADER_LINES = 50


class Project(NamedTuple):
    """One checkout, with its own memory. It shares its history with those in `Scope.keys`.

    `key` is the root's path as text, and names the project in the store. The root may be gone, or
    belong to another machine. `memory_dir` need not exist yet; for OpenClaw it is the workspace.
    """

    key: str
    memory_dir: Path
    kind: ProjectKind

    @property
    def root(self) -> Path:
        return Path(self.key)

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", self.key.rstrip("/\\"))[-1] or self.key


def project_key(cwd: str) -> str:
    """The git root of `cwd`, with worktrees leading to their repository; else `cwd` itself."""
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        return cwd.rstrip("/\\") or cwd
    folder = absolute(cwd)
    for candidate in (folder, *folder.parents):
        if os.path.exists(candidate / ".git"):
            return str(_repository_of(candidate))
    return str(folder)


def _repository_of(checkout: Path) -> Path:
    if (common := shared_folder(checkout)) is None:
        return checkout
    return common.parent if common.name == ".git" else common


def project_at(key: str, locations: Locations) -> Project:
    """The project whose root is `key`."""
    root = Path(key)
    if root.is_absolute() and (root == openclaw_workspace(locations) or is_workspace(root)):
        return Project(key, root, "openclaw")
    return Project(key, claude_memory_dir(key, locations), "claude")


def project_holding(cwd: Path, locations: Locations) -> Project:
    """The project that contains `cwd`."""
    workspace = openclaw_workspace(locations)
    if cwd.is_relative_to(workspace):
        return Project(str(workspace), workspace, "openclaw")
    if is_workspace(cwd):
        return Project(str(cwd), cwd, "openclaw")
    return project_at(project_key(str(cwd)), locations)


def project_of_folder(folder: Path, locations: Locations, known: Iterable[Project] = ()) -> Project:
    """The project for `--dir`: an OpenClaw workspace, a Claude Code memory folder or any folder of notes."""
    try:
        os.scandir(folder).close()
    except FileNotFoundError:
        raise NotFound(f"{folder}: no such folder") from None
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from None
    if folder == openclaw_workspace(locations) or is_workspace(folder):
        return Project(str(folder), folder, "openclaw")
    for project in known:
        if project.kind == "claude" and absolute(project.memory_dir) == folder:
            return project
    if folder.name == "memory" and is_workspace(folder.parent):
        return Project(str(folder.parent), folder.parent, "openclaw")
    if log_dir := claude_log_dir(folder):
        return Project(_key_from_logs(log_dir) or str(folder), folder, "claude")
    return Project(str(folder), folder, "folder")


def claude_log_dir(memory_dir: Path) -> Path | None:
    """The folder of logs around a memory folder that sits where Claude Code puts it."""
    inside = memory_dir.name == "memory" and memory_dir.parent.parent.name == "projects"
    return memory_dir.parent if inside else None


def _key_from_logs(log_dir: Path) -> str | None:
    """The project's root from the logs' `cwd`, as a slug cannot be decoded. One with this slug wins."""
    first = None
    for cwd in _first_cwds(log_dir):
        key = project_key(cwd)
        if slug(key) == log_dir.name:
            return key
        first = first or key
    return first


def _first_cwds(log_dir: Path) -> Iterator[str]:
    for log in sorted(log_dir.glob("*.jsonl")):
        try:
            with log.open("rb") as lines:
                cwds = (_json_object(line).get("cwd") for line in islice(lines, _HEADER_LINES))
                yield from islice((cwd for cwd in cwds if cwd and isinstance(cwd, str)), 1)
        except OSError:
            continue


def slug(root: str) -> str:
    """Claude Code's folder name for a path: one dash for each UTF-16 unit outside A-Z, a-z and 0-9."""
    return re.sub(
        r"[^A-Za-z0-9]", lambda m: "--" if m[0] > "\uffff" else "-", unicodedata.normalize("NFC", root)
    )


def claude_memory_dir(key: str, locations: Locations) -> Path:
    own = Path(key, ".claude")
    for file in (own / "settings.local.json", own / "settings.json", locations.claude / "settings.json"):
        moved = _json_object(file_text(file)).get("autoMemoryDirectory")
        if isinstance(moved, str) and "\0" not in moved and (moved.startswith("~/") or os.path.isabs(moved)):
            return absolute(moved)
    projects = locations.claude / "projects"
    name = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    name = name or slug(key)
    if len(name) > _SLUG_LIMIT:
        # Claude Code cuts a long slug and adds a hash that it does not document.
        cut = name[:_SLUG_LIMIT]
        name = next((folder.name for folder in sorted(projects.glob(cut + "*"))), cut)
    return projects / name / "memory"


def openclaw_settings(state_dir: Path) -> str:
    """OpenClaw's settings without comment lines. They are JSON5, so callers search for the one value."""
    return re.sub(r"(?m)^[ \t]*//.*", "", file_text(state_dir / "openclaw.json"))


def openclaw_workspace(locations: Locations) -> Path:
    """OpenClaw's default workspace, whether or not it exists."""
    setting = re.search(
        r"""\bdefaults["']?\s*:\s*\{.*?\bworkspace["']?\s*:\s*["']([^"'\0]+)["']""",
        openclaw_settings(locations.openclaw),
        re.DOTALL,
    )
    moved = setting[1].replace("\\\\", "\\") if setting else os.environ.get("OPENCLAW_WORKSPACE_DIR")
    return absolute(moved or locations.openclaw / "workspace")


def is_workspace(folder: Path) -> bool:
    """Whether a folder is laid out as an OpenClaw workspace."""
    logs = folder / "memory"
    has_memory = os.path.isdir(logs) or os.path.isfile(folder / "MEMORY.md")
    if has_memory and any(os.path.isfile(folder / name) for name in _WORKSPACE_FILES):
        return True
    # Claude Code's memory may hold dated logs too. Its folders are named by the slug of an absolute path.
    if claude_log_dir(logs) and (re.match("-|[A-Za-z]--", folder.name) or any(_first_cwds(folder))):
        return False
    names = (name for _, _, files in os.walk(logs) for name in files)
    return any(name.lower().endswith(".md") and days_in(name) for name in islice(names, 500))


def is_excluded(key: str, patterns: Iterable[str]) -> bool:
    """A pattern is a path or a glob, and covers everything below it. A bare name matches any folder."""
    for pattern in filter(None, patterns):
        given = os.path.expanduser(pattern).rstrip("/\\")
        if not re.search(r"[/\\]", given):
            given = "*/" + given if given else ""
        forms = {given, os.path.realpath(given)} if os.path.isabs(given) else {given}
        for form in (form.replace("\\", "/") for form in forms):
            path = key.replace("\\", "/") + "/"
            if path.startswith(form + "/") or fnmatchcase(path, form + "/*"):
                return True
    return False


def file_text(file: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        return decode(file.read_bytes()).text if file.is_file() else ""
    except (OSError, ValueError):
        return ""


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
