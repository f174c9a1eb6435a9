"""Write a backup. Hooks go on meanwhile, and leave their logs for later."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memtui.backup import file as backup_file
from memtui.backup.file import Contents, MemoryFolder
from memtui.config import absolute
from memtui.errors import BadInput, Conflict, MemtuiError, Problem, explain
from memtui.notes import files
from memtui.projects import Project, openclaw_workspace
from memtui.search.index import SearchIndex
from memtui.store import atomic, copies, handovers, pulled, trajectories
from memtui.store.locks import sync_lock
from memtui.store.scope import Scope
from memtui.sync import damage
from memtui.sync.pipeline import Sync
from memtui.sync.projects import Projects
from memtui.trajectories import packs


class BackupReport(NamedTuple):
    file: Path
    size: int
    trajectories: int
    notes: int  # files of any kind in memory folders
    folders: int
    problems: tuple[Problem, ...] = ()  # what was damaged or unreadable, and so is not in the backup


def create(
    scope: Scope, index: SearchIndex, projects: Projects, path: Path, waiting: Callable[[], None] | None
) -> BackupReport:
    """Back up every project to the file `path`, or to a file named by the time in the folder `path`."""
    db, locations = scope.db, scope.locations
    target = _target(path)
    with sync_lock(db, db.patience, waiting), backup_file.work_folder(db) as work:
        sync = Sync(scope, index)
        sync.recover()
        handovers.flush_pending(db)
        projects.register(False)
        damage.check(db, everything=True)
        problems = [*sync.report.problems, *damage.examine(db, deep=False)]
        # Teammates' work is theirs to keep or erase, and is pulled again.
        copies.write(db.file, work / backup_file.DATABASE, db.patience, with_pulled=False)
        count = trajectories.count(db, None) - len(pulled.listed(db, None))
        store = {backup_file.DATABASE: work / backup_file.DATABASE}
        for file in (packs.pack_file(db, pack) for pack in sorted(packs.sizes_on_disk(db))):
            store[f"archive/{file.name}"] = file
        if locations.config_file.is_file():
            store[backup_file.CONFIG] = locations.config_file
        once = {project.memory_dir: project for project in reversed(scope.known_projects())}
        folders = [folder for project in once.values() if (folder := _read(project, problems)).files]
        contents = Contents(time.time(), str(absolute("~")), str(openclaw_workspace(locations)), folders)
        _write(target, contents, store)
        notes = sum(len(folder.files) for folder in folders)
    return BackupReport(target, target.stat().st_size, count, notes, len(folders), tuple(problems))


def _target(path: Path) -> Path:
    target = path / time.strftime("memtui-%Y-%m-%d-%H%M%S.zip") if path.is_dir() else path
    if os.path.lexists(target):
        raise Conflict(f"{target}: exists already, and was left as it is; name a new file or a folder")
    if not target.parent.is_dir():
        raise BadInput(f"{target.parent}: no such folder")
    return target


def _read(project: Project, problems: list[Problem]) -> MemoryFolder:
    """A workspace may hold whole repositories, so only its top level and its memory are taken."""
    whole = project.kind != "openclaw"
    folder, found, modified = project.memory_dir, {}, {}
    for under, deep in [("", whole), (".learnings/", True)] + [("memory/", True)] * (not whole):
        items, unlisted = files.walk(folder, under, deep=deep)
        problems += [problem._replace(file=str(folder / problem.file)) for problem in unlisted]
        for item in items:
            try:
                found[item.file] = files.read_bytes(item.path)
                modified[item.file] = item.modified
            except (OSError, BadInput) as error:
                problems.append(Problem(item.location, explain(error).removeprefix(f"{item.location}: ")))
    return MemoryFolder(project, found, modified)


def _write(target: Path, contents: Contents, store: dict[str, Path]) -> None:
    """The file gets its name only once it has been read back."""
    try:
        descriptor, draft = tempfile.mkstemp(".part", ".memtui-", target.parent)
        try:
            with open(descriptor, "wb") as stream:
                backup_file.write(stream, contents, store)
                stream.flush()
                os.fsync(descriptor)
            backup_file.verify(Path(draft))
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise MemtuiError(f"{target}: no backup was written: {error.strerror}") from error
    atomic.sync_folder(target.parent)
