"""Find the log files: in the agents' folders, at given paths, or left pending by a hook.

No log is opened here, so a sync with nothing new costs one stat for each.
"""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from memtui.config import Locations, absolute
from memtui.errors import Problem
from memtui.projects import Project, claude_log_dir
from memtui.store.atomic import make_private_dir
from memtui.store.formats import digest
from memtui.text.sanitize import well_formed
from memtui.trajectories.agents import AGENTS
from memtui.trajectories.description import Description, Place, variable

# The short name of the agent in whose folder a log lies, or "given".
Origin = str

DATABASE_SUFFIXES = (".sqlite", ".db")
_OPENCLAW_STORE = "openclaw-agent.sqlite"
# The second is where OpenClaw moves its files once it has read them into its database.
_OPENCLAW_FOLDERS = ("sessions", "session-sqlite-import-archive")
# Claude Code's record of its own model calls, and parts of OpenClaw's database that are read with it.
_NO_SESSIONS = frozenset({("subagents", "model-calls"), ("sessions", "cold")})
_NEVER_ENTERED = frozenset({"tool-results", ".git", "node_modules"})


class Log(NamedTuple):
    path: str
    origin: Origin
    size: int
    stamp: int  # changes when the log or one of its extras does
    extras: tuple[tuple[str, str], ...] = ()  # the name and path of each file that goes with it
    expected: bool = True  # whether to say so if it turns out not to be a log
    session: str = ""  # the only one that is wanted, of a file that holds many
    likely: str = ""  # the agent in whose folder it lies
    made: tuple[tuple[str, bytes], ...] = ()  # the name and content of each file that sync adds to it


class Root(NamedTuple):
    folder: Path
    origin: Origin
    agent: str = ""
    place: Place = Place("")


def roots(locations: Locations, project: Project) -> list[Root]:
    """Where the agents keep logs, and the logs beside a memory folder or workspace that lies elsewhere."""
    found = [
        root
        for agent in AGENTS.values()
        for place in agent.places
        for root in _roots_of(agent, place, locations)
    ]
    around = claude_log_dir(project.memory_dir) if project.kind == "claude" else None
    if around is not None and not around.is_relative_to(locations.claude / "projects"):
        found.append(Root(around, "claude"))
    state = project.memory_dir.parent
    if project.kind == "openclaw" and state != locations.openclaw and os.path.exists(state / "openclaw.json"):
        found.append(Root(state / "agents", "openclaw"))
    return list(dict.fromkeys(found))


def _roots_of(agent: Description, place: Place, locations: Locations) -> Iterator[Root]:
    folder = agent.base_of(place, locations) / place.path
    yield Root(folder, agent.short, agent.name, place._replace(base=()))
    if place.variable and (named := variable(place.variable, locations)):
        yield Root(absolute(folder / os.path.expanduser(named)), agent.short, agent.name, Place("", ("",)))


class LogFinder:
    """Finds the logs whose stamp is not in `known`. Folders that cannot be listed go to `problems`."""

    def __init__(self, home: Path, known: Container[int] = ()) -> None:
        self.files = 0  # known or not
        self.problems: list[Problem] = []
        self._known = known
        self._entered = {str(home)}

    def in_roots(self, places: Iterable[Root]) -> Iterator[Log]:
        for root in places:
            if not _is_absent(root.folder):
                yield from (log._replace(likely=root.agent) for log in self._in_root(root))

    def _in_root(self, root: Root) -> Iterator[Log]:
        if root.place.files == ("",):  # The root is one file.
            yield from self.at(root.folder, root.origin)
        elif root.place.files:
            yield from self._matching(str(root.folder), [each.split("/") for each in root.place.files], root)
        elif root.origin == "openclaw":
            for agent in self._entries(str(root.folder)):
                yield from self._of_openclaw_agent(agent.path)
        else:
            yield from self._walk(str(root.folder), root.origin)

    def _matching(self, folder: str, patterns: list[list[str]], root: Root) -> Iterator[Log]:
        """The files that the patterns name. Agents keep much else, logins included, beside their logs."""
        place = _folder_hash(folder)
        names = [pattern[0] for pattern in patterns if len(pattern) == 1]
        for entry in sorted(self._entries(folder), key=lambda entry: (_is_folder(entry), entry.name)):
            if _is_folder(entry):
                if deeper := [rest for first, *rest in patterns if rest and fnmatchcase(entry.name, first)]:
                    yield from self._matching(entry.path, deeper, root)
            elif any(fnmatchcase(entry.name, name) for name in names):
                if entry.name.startswith(".") or fnmatchcase(entry.name, root.place.but):
                    continue
                with suppress(OSError):  # Agents clear old logs away at any moment.
                    found = os.stat(entry)
                    self.files += 1
                    log = Log(entry.path, root.origin, found.st_size, _stamp(place, found))
                    yield from self._checked(log, found, has_extras=False)

    def at(self, path: Path, origin: Origin = "given") -> Iterator[Log]:
        """Every file below a folder, or one log with its subagents' logs."""
        try:
            found = os.stat(path)
        except (OSError, ValueError) as error:
            self.problems.append(Problem(str(path), getattr(error, "strerror", None) or str(error)))
            return
        if stat.S_ISDIR(found.st_mode):
            yield from self._walk(str(path), origin)
        else:
            self.files += 1
            log = Log(str(path), origin, found.st_size, _stamp(_folder_hash(str(path.parent)), found))
            yield from self._checked(log, found, path.suffix == ".jsonl")
            if path.suffix == ".jsonl" and os.path.isdir(path.with_suffix("")):
                yield from self._walk(str(path.with_suffix("")), origin)

    def _of_openclaw_agent(self, folder: str) -> Iterator[Log]:
        """Files first, because they hold the start of any session that went on in the database."""
        for name in _OPENCLAW_FOLDERS:
            if os.path.isdir(files := os.path.join(folder, name)):
                yield from self._walk(files, "openclaw")
        if os.path.exists(store := os.path.join(folder, "agent", _OPENCLAW_STORE)):
            yield from self.at(Path(store), "openclaw")

    def _walk(self, folder: str, origin: Origin) -> Iterator[Log]:
        """Files before folders, so that a session comes before its subagents."""
        place = _folder_hash(folder)
        try:
            total, others = _unknown_entries(folder, place, self._known)
        except OSError as error:
            self.problems.append(Problem(folder, error.strerror or str(error)))
            return
        folders = sorted(name for name, is_folder in others.items() if is_folder)
        # These may be unchanged themselves, and still have new files that go with them.
        owners = {name + ".jsonl" for name in folders}
        owners.update(
            name.removesuffix(".meta.json") + ".jsonl" for name in others if name.endswith(".meta.json")
        )
        self.files += total - len(others)
        for name in sorted(owners.union(others).difference(folders), key=_order):
            path, expected = os.path.join(folder, name), _is_log_name(name)
            if not expected and origin != "given":
                continue
            try:
                found = os.stat(path)
            except OSError as error:
                # Agents clear old logs away at any moment.
                if expected and os.path.lexists(path):
                    self.problems.append(Problem(path, error.strerror or str(error)))
                continue
            self.files += name in others
            log = Log(path, origin, found.st_size, _stamp(place, found), (), expected)
            yield from self._checked(log, found, name in owners)
        for name in folders:
            if self._may_enter(path := os.path.join(folder, name), origin):
                yield from self._walk(path, origin)

    def _checked(self, log: Log, found: os.stat_result, has_extras: bool) -> list[Log]:
        """The log with its extras, or nothing if it is unchanged or could block a reader, as a pipe does."""
        if not stat.S_ISREG(found.st_mode):
            if log.expected:
                self.problems.append(Problem(log.path, "not a regular file"))
            return []
        if log.path.endswith(DATABASE_SUFFIXES):
            # Reading can change this file's other times.
            with suppress(OSError):
                ahead = os.stat(os.path.realpath(log.path) + "-wal")
                stamp = hash((log.stamp, ahead.st_size, ahead.st_mtime_ns))
                log = log._replace(size=log.size + ahead.st_size, stamp=stamp)
        if has_extras:
            stem = log.path.removesuffix(".jsonl")
            for name, path in (("meta.json", stem + ".meta.json"), *self._files_below(stem, "tool-results")):
                with suppress(OSError):
                    if stat.S_ISREG((extra := os.stat(path)).st_mode):
                        stamp = log.stamp ^ _stamp(0, extra)
                        log = log._replace(stamp=stamp, extras=(*log.extras, (name, path)))
        return [] if log.stamp in self._known else [log]

    def _may_enter(self, folder: str, origin: Origin) -> bool:
        name = os.path.basename(folder)
        if name in _NEVER_ENTERED or (origin == "claude" and name == "memory"):
            return False
        if (os.path.basename(os.path.dirname(folder)), name) in _NO_SESSIONS:
            return False
        if not os.path.islink(folder):
            return folder not in self._entered
        target = os.path.realpath(folder)
        if target in self._entered or Path(folder).is_relative_to(target):
            return False
        self._entered.add(target)
        return True

    def _files_below(self, base: str, name: str) -> Iterator[tuple[str, str]]:
        if os.path.isdir(folder := os.path.join(base, name)):
            for entry in self._entries(folder):
                if entry.is_dir(follow_symlinks=False):
                    yield from self._files_below(base, f"{name}/{entry.name}")
                elif not entry.is_symlink():
                    yield f"{name}/{entry.name}", entry.path

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return list(entries)
        except OSError as error:
            self.problems.append(Problem(folder, error.strerror or str(error)))
            return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _is_absent(path: Path) -> bool:
    """False for a path behind a folder that may not be entered, so that it gets reported."""
    try:
        os.lstat(path)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False


def _is_log_name(name: str) -> bool:
    """`.jsonl`, maybe followed by `.zst` or by OpenClaw's `.reset.TIME` and the like, or a database."""
    if name == _OPENCLAW_STORE:
        return True
    if name.endswith(".jsonl"):
        return not name.endswith(".trajectory.jsonl") and not name.startswith("._")
    return ".jsonl." in name and ".trajectory." not in name and not name.endswith((".lock", ".tmp", ".swp"))


def _unknown_entries(folder: str, place: int, known: Container[int]) -> tuple[int, dict[str, bool]]:
    """How many entries a folder has, and for each whose stamp is not known, whether it is a folder.

    This loop is most of a sync that finds nothing new. A stat by descriptor need not follow the path.
    """
    with ExitStack() as stack:
        where: str | int = folder
        if os.scandir in os.supports_fd:
            where = descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
        entries = list(stack.enter_context(os.scandir(where)))
        others = {}
        for entry in entries:
            try:
                if entry.is_dir():
                    others[entry.name] = True
                elif _stamp(place, entry.stat()) not in known:
                    others[entry.name] = False
            except OSError:
                others[entry.name] = False
        return len(entries), others


def _order(name: str) -> tuple[bool, int, str]:
    """A session's own file comes ahead of its copies, and of subagent files in the old layout."""
    return name.startswith("agent-"), len(name), name


def _folder_hash(folder: str) -> int:
    return zlib.crc32(os.fsencode(folder))


def _stamp(folder: int, found: os.stat_result) -> int:
    """A hash of the file's folder, inode, size and times. Python hashes integers alike in every process."""
    return hash((folder, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))


class PendingLog(NamedTuple):
    path: Path
    session: str


def add_pending(home: Path, log: Path, session: str = "") -> Path:
    """Leave a log for a later hook or sync, as a file, because the database may be what was busy.

    The file has a new name each time, so a sync that is reading the log's older state drops only the old one.
    """
    make_private_dir(home)
    make_private_dir(home / "pending")
    text = f"{log}\0{well_formed(session)}" if session else str(log)
    name = f"{digest(text) % 2**64:016x}"
    older = [file for file in (home / "pending").iterdir() if file.name.startswith(name)]
    file = home / "pending" / f"{name}-{os.urandom(4).hex()}"
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(os.fsencode(text))
    drop_pending(older)
    return file


def pending_logs(home: Path) -> dict[Path, PendingLog]:
    """Each pending file, and the log that it names."""
    found = {}
    with suppress(FileNotFoundError):
        for file in sorted((home / "pending").iterdir()):
            # An empty one is being written right now, and a missing one was just replaced.
            with suppress(FileNotFoundError):
                if name := file.read_bytes():
                    path, _, session = os.fsdecode(name).partition("\0")
                    found[file] = PendingLog(Path(path), session)
    return found


def drop_pending(files: Iterable[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
