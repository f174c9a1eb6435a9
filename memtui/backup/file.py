"""The backup's format: an uncompressed zip file whose entries are listed in `manifest.json`.

A backup may come from anywhere, so no name in it is used as a path until it has been checked.
"""

from __future__ import annotations

import errno
import json
import os
import re
import shutil
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, get_args

from memtui.errors import BadInput, MemtuiError
from memtui.notes.files import SUFFIXES
from memtui.projects import Project, ProjectKind
from memtui.store import atomic, chunks, copies, trajectories
from memtui.store.database import Database, latest_version
from memtui.store.recovery import is_sound
from memtui.trajectories import packs

FORMAT = "memtui backup"
VERSION = 1
DATABASE, CONFIG, MANIFEST = "memtui.sqlite", "config.toml", "manifest.json"
# The only hidden folder that holds memory.
_LEARNINGS = ".learnings/"
_STORE_ENTRY = re.compile(r"memtui\.sqlite|config\.toml|archive/[0-9]{6,12}\.zst")


class MemoryFolder(NamedTuple):
    project: Project  # on the machine that made the backup
    files: dict[str, bytes]  # by their names within the folder
    modified: dict[str, float]


class Contents(NamedTuple):
    """All but the store's own files."""

    time: float
    user_home: str
    workspace: str  # OpenClaw's default one
    folders: list[MemoryFolder]


def write(stream: IO[bytes], contents: Contents, store: Mapping[str, Path]) -> None:
    """`store` gives the file for each entry that belongs in memtui's folder."""
    folders = [
        {"key": key, "memory_dir": str(folder), "kind": kind, "files": modified}
        for (key, folder, kind), _, modified in contents.folders
    ]
    manifest = {"format": FORMAT, "version": VERSION, "schema": latest_version(), "store": list(store)}
    with zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest | contents._asdict() | {"folders": folders}, indent=1))
        for name, file in store.items():
            archive.write(file, name)
        for number, folder in enumerate(contents.folders):
            for name, data in folder.files.items():
                archive.writestr(_note_entry(number, name), data)


def is_note_name(name: str) -> bool:
    """Whether a name is a Markdown file's, and stays inside its folder on every system."""
    parts = name.removeprefix(_LEARNINGS).split("/")
    unsafe = "\0\\:" if os.name == "nt" else "\0"
    return name.lower().endswith(SUFFIXES) and not any(
        not part or part.startswith(".") or any(character in part for character in unsafe) for part in parts
    )


@contextmanager
def work_folder(db: Database) -> Iterator[Path]:
    """A private folder to work in. The caller holds the sync lock; `forget` deletes one that a kill left."""
    folder = db.unpacked
    shutil.rmtree(folder, ignore_errors=True)
    atomic.make_private_dir(folder / "archive")
    folder.chmod(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def verify(file: Path) -> None:
    """Read every entry against its checksum."""
    with _opened(file) as (archive, manifest):
        _contents(archive, manifest)
        for name in manifest["store"]:
            with archive.open(name) as entry:
                while entry.read(1 << 20):
                    pass


def unpack(file: Path, db: Database) -> Contents:
    """Write the backup's store into the empty home of `db`, and check all of it."""
    given = Database(db.home / "given")
    atomic.make_private_dir(given.home)
    with _opened(file) as (archive, manifest):
        contents = _contents(archive, manifest)
        for name in manifest["store"]:
            home = given.home if name == DATABASE else db.home
            with archive.open(name) as entry, open(home / name, "wb") as target:
                shutil.copyfileobj(entry, target)
    try:
        if not is_sound(given.file):
            raise MemtuiError("its database is damaged")
        # Migrated, and then copied into memtui's own tables, so that nothing else in it is ever used.
        with closing(given):
            given.checkpoint()
            copies.write(given.file, db.file, given.patience, with_pulled=False)
        _require_whole(db)
    except MemtuiError as error:
        cause = str(error).replace(f"{given.home}{os.sep}", "").replace(f"{db.home}{os.sep}", "")
        raise BadInput(f"{file}: cannot be used ({cause}); nothing was changed") from None
    return contents


def _require_whole(db: Database) -> None:
    """Damage that was known when the backup was made is not the backup's."""
    for row in trajectories.listed(db, None):
        for name, version, _ in chunks.files(db, row.key):
            held = chunks.of_file(db, row.key, name, version)
            for hole in packs.holes(db, held):
                if not hole.damaged or hole not in held:
                    raise MemtuiError(f"{row.id}: {packs.describe(db, hole)}")


@contextmanager
def _opened(file: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    if not os.path.isfile(file):
        raise BadInput(f"{file}: {'not a file' if os.path.exists(file) else 'no such file'}")
    with open(file, "rb") as stream:
        # The manifest comes first, so this tells a backup that was cut short from any other file.
        if MANIFEST.encode() not in stream.read(64):
            raise BadInput(f"{file}: not a memtui backup; nothing was changed")
        try:
            with zipfile.ZipFile(stream) as archive:
                yield archive, _manifest(file, archive)
        except (zipfile.BadZipFile, EOFError, ValueError, KeyError, TypeError, RuntimeError) as error:
            raise BadInput(f"{file}: the backup is damaged ({error}); nothing was changed") from None
        except OSError as error:
            # A damaged offset makes zipfile seek to before the start.
            if error.errno != errno.EINVAL:
                raise
            raise BadInput(f"{file}: the backup is damaged; nothing was changed") from None


def _manifest(file: Path, archive: zipfile.ZipFile) -> dict[str, Any]:
    # Without compression, the manifest and each entry are no larger than the file.
    stored = all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist())
    manifest = json.loads(archive.read(MANIFEST)) if not archive.getinfo(MANIFEST).compress_type else None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise BadInput(f"{file}: not a memtui backup; nothing was changed")
    if manifest["version"] > VERSION or manifest["schema"] > latest_version():
        raise BadInput(f"{file}: made by a newer memtui; upgrade to restore it. Nothing was changed")
    if not stored:
        raise ValueError("an entry is compressed")
    if DATABASE not in manifest["store"]:
        raise ValueError("it has no database")
    for name in manifest["store"]:
        if not _STORE_ENTRY.fullmatch(name):
            raise ValueError(f"{name!r} is no part of a store")
    return manifest


def _contents(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Contents:
    folders = []
    for number, folder in enumerate(manifest["folders"]):
        if folder["kind"] not in get_args(ProjectKind):
            raise ValueError(f"{folder['kind']!r} is no kind of project")
        for name in folder["files"]:
            if not is_note_name(_path_text(name)):
                raise ValueError(f"{name!r} is no name for a note")
        project = Project(_path_text(folder["key"]), Path(_path_text(folder["memory_dir"])), folder["kind"])
        files = {name: archive.read(_note_entry(number, name)) for name in folder["files"]}
        modified = {name: min(max(0.0, float(folder["files"][name])), time.time()) for name in files}
        folders.append(MemoryFolder(project, files, modified))
    home, workspace = _path_text(manifest["user_home"]), _path_text(manifest["workspace"])
    return Contents(float(manifest["time"]), home, workspace, folders)


def _path_text(value: object) -> str:
    if not isinstance(value, str) or not value or b"\0" in os.fsencode(value):
        raise ValueError(f"{value!r} is no path")
    return value


def _note_entry(folder: int, name: str) -> str:
    return f"memory/{folder}/{name.encode('utf-8', 'backslashreplace').decode()}"
