"""Name a file the same way in every session, whichever checkout, worktree or machine it ran in."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from memtui.projects import project_key

_WORKTREE = re.compile(r"/(?:\.codex/worktrees/[^/]+|\.claude/worktrees|\.?worktrees)/[^/]+/")
_AGENT_HOME = re.compile(r"(.+)/(?:projects/[^/]+|sessions/\d{4})/")
_AGENT_FILE = re.compile(
    r"/\.(?:claude|codex)[^/]*/(?:plans|todos|tasks|memories|agent-memory)/"
    r"|/(?:\.claude[^/]*/projects/|projects/(?:[A-Za-z]-)?-)[^/]*/memory/"
)
_ABSOLUTE = re.compile(r"(?:/|[A-Za-z]:[/\\])[^\n\0]{1,1000}")
_MOST_ROOTS = 16
_SCRATCH = ("/tmp/", "/dev/", "/private/", "/var/folders/", "/var/tmp/")

# Other absolute paths are the system's, or no files at all, as in `gh api /repos`.
_USERS_PLACES = ("/home/", "/Users/", "/root/", "/mnt/", "/media/", "/Volumes/", "/srv/", "/data/", "/etc/")


class Paths:
    """The files of a session that began in `cwd`."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._roots: list[str] | None = None
        self._worktrees: list[str] = []  # of the same repository, to which it moved
        self._named: dict[tuple[str, str], str] = {}

    def move(self, cwd: str) -> None:
        """The session went on in another folder, such as a new worktree or a renamed checkout."""
        start = joined("", cwd).rstrip("/") + "/"
        if not any(start.startswith(root) or root.startswith(start) for root in self._known_roots()):
            found = _roots_of(cwd)
            self._roots = [*self._known_roots(), *found][:_MOST_ROOTS]
            if any(root in self._first_roots for root in found):
                self._worktrees.append(found[0])
            self._named.clear()

    def name(self, path: str, folder: str = "") -> str:
        """`path`, as written in `folder`: relative to the repository when inside it, else absolute."""
        if (known := self._named.get((path, folder))) is None:
            known = self._named[path, folder] = self._relative(joined(folder or self._cwd, path))
        return known

    def is_elsewhere(self, path: str, folder: str = "") -> bool:
        """Whether `path` may hold the user's own files, and is not known to be in this repository."""
        path, roots = joined(folder or self._cwd, path) + "/", (*self._first_roots, *self._worktrees)
        if not is_outside(path):
            return path.startswith("../")
        if path.startswith("~/"):
            # The log does not say where the home folder is.
            homes = folders_above(posixpath.dirname(root.rstrip("/")) for root in roots)
            return not any(f"{home}{path[1:]}".startswith(roots) for home in homes)
        if self._cwd[1:2] == ":" and path[2:3] == "/" and path[0] == "/":  # Git Bash's form of a drive
            path = f"{path[1].upper()}:{path[2:]}"
        beside = [f"/{root.split('/')[1]}/" for root in roots if root[0] == "/"]
        return not path.startswith(roots) and (path[0] != "/" or path.startswith((*_USERS_PLACES, *beside)))

    @cached_property
    def _first_roots(self) -> list[str]:
        return _roots_of(self._cwd)

    def _known_roots(self) -> list[str]:
        return self._roots or self._first_roots

    def _relative(self, path: str) -> str:
        for root in self._known_roots():
            if path.startswith(root):
                path = path[len(root) :]
                worktree = _WORKTREE.match("/" + path)
                return path[worktree.end() - 1 :] if worktree else path
        return path


def joined(folder: str, path: str) -> str:
    """Logs come from any system, so this uses forward slashes and never looks at the disk."""
    path = path.replace("\\", "/")
    if folder and not is_outside(path):
        path = folder.replace("\\", "/") + "/" + path
    path = posixpath.normpath(path)
    return path[0].upper() + path[1:] if path[1:3] == ":/" else path


def is_outside(name: str) -> bool:
    return name.startswith(("/", "~")) or name[1:3] == ":/"


def is_inside(name: str) -> bool:
    """Whether a name stays within the folder that it starts from, on any system."""
    parts = name.replace("\\", "/").split("/")
    return bool(parts[0]) and not name.startswith("~") and name[1:2] != ":" and ".." not in parts


def paths_in(arguments: object) -> list[str]:
    """The absolute paths among a tool call's arguments."""
    values = arguments.values() if type(arguments) is dict else ()
    return [value for value in values if type(value) is str and _ABSOLUTE.fullmatch(value)]


def folders_above(paths: Iterable[str]) -> Iterator[str]:
    """Each path, and each folder above it, once and as it was written."""
    seen: set[str] = set()
    for path in paths:
        while path and path not in seen:
            seen.add(path)
            yield path
            path = path[: max(path.rfind("/"), path.rfind("\\"), 0)]


def is_scratch(name: str) -> bool:
    return name.startswith(_SCRATCH)


def is_agents_own(name: str, log: str) -> bool:
    """Whether the file is a plan or a note that the agent keeps for itself. `log` is its session's path."""
    if not is_outside(name):
        return False
    # The agent's folder can have any name, but it holds the log too.
    home = _AGENT_HOME.match(joined("", log))
    return bool(_AGENT_FILE.search(name) or (home and name.startswith(home[1] + "/plans/")))


def _roots_of(cwd: str) -> list[str]:
    """The checkout that holds `cwd`, then the repository that it is a worktree of."""
    if not cwd:
        return []
    start = joined("", cwd).rstrip("/") + "/"
    if checkout := _checkout_of(cwd):
        return [joined("", root).rstrip("/") + "/" for root in (checkout, project_key(cwd))]
    if worktree := _WORKTREE.search(start):
        shared = worktree[0].startswith("/.codex")
        return [start[: worktree.end()], *([] if shared else [start[: worktree.start() + 1]])]
    return [start] if start != "/" else []


def _checkout_of(cwd: str) -> str:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        return ""
    folder = os.path.normpath(cwd)
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return ""
        folder = parent
    return folder
