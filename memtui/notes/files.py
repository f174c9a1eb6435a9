"""Find and read the files of a memory folder: notes, the index, daily logs and other documents.

Nothing here parses them, so it is light enough for the hook.
"""

import os
import re
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from memtui.config import Locations
from memtui.errors import BadInput, Problem
from memtui.notes.types import Document
from memtui.projects import Project
from memtui.text.dates import days_in
from memtui.text.encoding import decode
from memtui.text.markdown import composed, unix
from memtui.text.sanitize import plain
from memtui.text.secrets import redact

INDEX_NAME = "MEMORY.md"
RULES_NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md")
SUFFIXES = (".md", ".markdown")
LONG_NOTE = 25_000
MAX_NOTE_BYTES = 1_000_000
MAX_READ_BYTES = 16 * 2**20

_TODAY = ("today", "今日", "今天", "오늘")
_HEAD_BYTES = 512
_CLOCK_TICK_NS = 30_000_000
_PROJECT_RULES = (
    *RULES_NAMES,
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    "AGENTS.override.md",
    ".github/copilot-instructions.md",
)
_PERSONA = ("SOUL.md", "USER.md", "IDENTITY.md", "TOOLS.md", "HEARTBEAT.md")
PERSONAL_NAMES = (INDEX_NAME, *_PROJECT_RULES, *_PERSONA)
_POLL_SECONDS = 0.5
_RECHECK_MILLISECONDS = 1000


class FileInfo(NamedTuple):
    """A Markdown file. `file` is relative to the memory folder, with forward slashes."""

    file: str
    location: str
    size: int
    modified: float
    stamp: str
    """Changes whenever the content does. Empty for a file so fresh that it could change unnoticed."""

    @property
    def path(self) -> Path:
        return Path(self.location)


class Scan(NamedTuple):
    notes: list[FileInfo]
    index: FileInfo | None  # type: ignore[assignment]  # It hides tuple.index, which nothing needs.
    logs: list[tuple[FileInfo, date]]
    problems: list[Problem]

    @property
    def index_and_notes(self) -> list[FileInfo]:
        return [self.index, *self.notes] if self.index else self.notes


def scan(project: Project, first: int | None = None) -> Scan:
    """Sort a memory folder's files by what they are. A folder that does not exist is empty.

    With `first`, only the index and that many names of each folder are looked at.
    """
    workspace = project.kind == "openclaw"
    found, problems = walk(project.memory_dir, deep=not workspace, first=first)
    indexes = [item for item in found if item.file.lower() == INDEX_NAME.lower()]
    index = min(indexes, key=lambda item: item.file) if indexes else None
    if workspace:
        found, more = walk(project.memory_dir, "memory/")
        problems += more
    result = Scan([], index, [], problems)
    for item in found:
        if item is index or item.file in RULES_NAMES or item.file.startswith("memory/dreaming/"):
            continue
        days = _log_days(item, project)
        if len(days) == 1:
            result.logs.append((item, days[0]))
            continue
        result.notes.append(item)
        if days:
            cause = (
                f"the name may mean {days[0]} or {days[1]}; rename it to one of them to make it a daily log"
            )
            problems.append(Problem(item.file, cause))
    return result


def walk(
    folder: Path, under: str = "", *, deep: bool = True, first: int | None = None
) -> tuple[list[FileInfo], list[Problem]]:
    """The Markdown files in `folder / under`, by name. Hidden files and folders are left out."""
    found: list[FileInfo] = []
    problems: list[Problem] = []
    waiting, entered = [under], [os.path.realpath(folder / under)]
    while waiting:
        prefix = waiting.pop()
        entries = _listing(folder, prefix, problems)
        if first is not None:
            entries = sorted(entries, key=lambda e: (e.name.lower() != INDEX_NAME.lower(), e.name))[
                : first + 1
            ]
        for entry in entries:
            file = prefix + entry.name
            try:
                if entry.is_dir():
                    if deep and (not entry.is_symlink() or _first_visit(entry.path, entered)):
                        waiting.append(file + "/")
                elif entry.name.lower().endswith(SUFFIXES):
                    found.append(_found(file, entry.path, entry.stat()))
            except OSError as error:
                dangling = isinstance(error, FileNotFoundError) and entry.is_symlink()
                problems.append(
                    Problem(file, "a symlink that leads nowhere" if dangling else cause_of(error))
                )
    return sorted(found), problems


def read_bytes(path: Path, limit: int = MAX_READ_BYTES) -> bytes:
    """A regular file's content. Raises OSError, or BadInput for one that is too large."""
    status = os.stat(path)
    _require_regular(status, str(path))
    if status.st_size > limit:
        raise BadInput(f"{path}: larger than {limit:,} bytes, so memtui does not read it")
    return path.read_bytes()


def read_text(path: Path, limit: int = MAX_READ_BYTES) -> str:
    """A file's text in any encoding, unredacted, with its own line endings."""
    return decode(read_bytes(path, limit)).text


def shown(text: str) -> str:
    """A file's text for display: no secrets, no control characters, and the same line numbers."""
    return redact(composed(plain(unix(text))), keep_lines=True)


def stem(file: str) -> str:
    return display_name(without_suffix(file.rpartition("/")[2]))


def without_suffix(file: str) -> str:
    return file.rpartition(".")[0] if file.lower().endswith(SUFFIXES) else file


def display_name(file: str) -> str:
    """A file name as composed Unicode, even when the locale left its UTF-8 bytes undecoded."""
    if file.isascii():
        return file
    with suppress(UnicodeError):
        file = file.encode("utf-8", "surrogateescape").decode("utf-8")
    return composed(file)


def cause_of(error: OSError) -> str:
    return error.strerror or str(error)


def _listing(folder: Path, prefix: str, problems: list[Problem]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder / prefix) as entries:
            return [e for e in entries if not e.name.startswith(".") and e.name != "node_modules"]
    except FileNotFoundError:
        return []
    except OSError as error:
        problems.append(Problem(prefix or str(folder), cause_of(error)))
        return []


def _first_visit(link: str, entered: list[str]) -> bool:
    """Follow a linked folder only when that cannot loop, or list a file twice."""
    real = Path(os.path.realpath(link))
    if any(real.is_relative_to(other) or Path(other).is_relative_to(real) for other in entered):
        return False
    entered.append(str(real))
    return True


def _found(file: str, location: str, status: os.stat_result) -> FileInfo:
    _require_regular(status, location)
    # Two writes within one tick of the file system's clock get the same times.
    tick = _CLOCK_TICK_NS if status.st_ctime_ns % 10**9 else 2 * 10**9
    is_old = abs(time.time_ns() - status.st_ctime_ns) > tick
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}" if is_old else ""
    return FileInfo(file, location, status.st_size, status.st_mtime, stamp)


def _require_regular(status: os.stat_result, location: str) -> None:
    """Opening a pipe or a device could block for ever."""
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "not a regular file", location)


def _log_days(item: FileInfo, project: Project) -> list[date]:
    name = stem(item.file)
    if project.kind == "openclaw":
        if name.lower() in _TODAY:
            titled = days_in(_head(item).lstrip().partition("\n")[0])
            return titled if len(titled) == 1 else [date.fromtimestamp(max(item.modified, 0))]
        return days_in(name) or days_in(item.file)
    # Elsewhere a note may well be named after a day, so a log must also lack a note's frontmatter.
    if project.kind == "claude" and not re.fullmatch(r"[-_.\d]+", name):
        return []
    days = days_in(name, leading=True)
    return [] if days and re.search(r"(?m)^(name|description): ", _head(item)) else days


def _head(item: FileInfo) -> str:
    try:
        with open(item.location, "rb") as stream:
            return decode(stream.read(_HEAD_BYTES)).text
    except OSError:
        return ""


def rules(project: Project, locations: Locations) -> list[Document]:
    """The project's rules, named relative to its root, then the user's, named in full."""
    found = []
    if project.root.is_absolute():
        more = [item.file for item in walk(project.root, ".claude/rules/")[0]]
        found = [Document(name, project.root / name, "rules") for name in (*_PROJECT_RULES, *more)]
    if project.kind != "openclaw":
        found += [Document(str(path), path, "user rules") for path in user_rules(locations).values()]
    return [document for document in found if os.path.isfile(document.path)]


def is_rules_file(name: str) -> bool:
    """Whether a file, named from a project's root, is one that `rules` would list."""
    return name in _PROJECT_RULES or (name.startswith(".claude/rules/") and name.lower().endswith(SUFFIXES))


def user_rules(locations: Locations) -> dict[str, Path]:
    """The rules files that hold in every project, by their names as targets. They need not exist."""
    return {"user-CLAUDE.md": locations.claude / "CLAUDE.md", "user-AGENTS.md": locations.codex / "AGENTS.md"}


def workspace_files(project: Project) -> list[Document]:
    persona = [Document(name, project.memory_dir / name, "persona") for name in _PERSONA]
    return [
        *(document for document in persona if project.kind == "openclaw" and os.path.isfile(document.path)),
        *(Document(item.file, item.path, "learnings") for item in find_learnings(project)),
    ]


def find_learnings(project: Project) -> list[FileInfo]:
    """The files that a self-improvement skill keeps in `.learnings/`."""
    return walk(project.memory_dir, ".learnings/")[0]


def codex_memory_dir(locations: Locations) -> Path:
    return Path(os.path.realpath(locations.codex / "memories"))


def is_generated(folder: Path, locations: Locations) -> bool:
    """Whether a folder is Codex's own store, or a copy of one. Codex rebuilds it from a database."""
    if Path(os.path.realpath(folder)).is_relative_to(codex_memory_dir(locations)):
        return True
    names = ("memory_summary.md", "raw_memories.md", "rollout_summaries")
    return sum(os.path.exists(folder / name) for name in names) >= 2


def codex_memories(locations: Locations) -> list[Document]:
    return [Document(item.location, item.path, "codex") for item in walk(codex_memory_dir(locations))[0]]


def watch(project: Project, stop: threading.Event) -> Iterator[set[str]]:
    """Yield the files that changed, until `stop` is set. The folder may appear, go and come back."""
    known = _stamps(project)
    for _ in _events(project, stop):
        now = _stamps(project)
        if changed := {file for file in known.keys() | now.keys() if known.get(file) != now.get(file)}:
            yield changed
        known = now


def _events(project: Project, stop: threading.Event) -> Iterator[None]:
    """Yield on each file system event, and every second, to notice unwatched files such as the rules."""
    import watchfiles

    # A workspace can hold whole repositories, so only its memory is watched in depth.
    folder = project.memory_dir / "memory" if project.kind == "openclaw" else project.memory_dir
    while not stop.is_set():
        try:
            identity = os.stat(folder).st_ino
            for _ in watchfiles.watch(
                folder,
                debounce=300,
                stop_event=stop,
                rust_timeout=_RECHECK_MILLISECONDS,
                yield_on_timeout=True,
                raise_interrupt=False,
            ):
                yield
                if os.stat(folder).st_ino != identity:
                    break
        except (OSError, RuntimeError):  # No folder yet, or the system has no watches left.
            if not stop.wait(_POLL_SECONDS):
                yield


def _stamps(project: Project) -> dict[str, str]:
    listed = scan(project)
    items = [*listed.index_and_notes, *(item for item, _ in listed.logs)]
    items += [item for item in walk(project.root, deep=False)[0] if item.file in RULES_NAMES]
    return {item.file: f"{item.size}:{item.modified}" for item in items}
