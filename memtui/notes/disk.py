"""Carry out a change's edits on disk, and take back one that did not finish."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memtui.errors import Conflict, ReadOnly
from memtui.notes import files
from memtui.notes.diff import merge_bytes
from memtui.store import atomic
from memtui.store.journal import FileEdit


def content(edit: FileEdit) -> bytes | None:
    """What is at an edit's path now. Raises Conflict if it is another kind of thing, or was rerouted."""
    path = edit.path
    rerouted = Path(os.path.realpath(path.parent)) != path.parent
    if not rerouted and not os.path.lexists(path):
        return None
    if rerouted or path.is_symlink() != edit.link or not (edit.link or path.is_file()):
        raise Conflict(f"{path} is no longer the same kind of file; nothing was changed")
    return os.fsencode(os.readlink(path)) if edit.link else files.read_bytes(path)


def require_unchanged(edits: Sequence[FileEdit]) -> None:
    for edit in edits:
        if content(edit) != edit.before:
            raise Conflict(f"{edit.path} changed in the meantime; nothing was changed, so look again")


def require_writable(edits: Sequence[FileEdit]) -> None:
    """Renaming over a file would ignore its permissions, so ask the system first."""
    for edit in edits:
        folder = next(parent for parent in edit.path.parents if parent.exists())
        rewritten = not edit.link and edit.before is not None and edit.after is not None
        for path in (folder, edit.path) if rewritten else (folder,):
            if not os.access(path, os.W_OK):
                raise ReadOnly(f"{path} is read-only (`chmod u+w` allows writing); nothing was changed")


def missing_folders(edits: Sequence[FileEdit]) -> list[Path]:
    """Outermost first."""
    parents = {parent for edit in edits if edit.after is not None for parent in edit.path.parents}
    return sorted(parent for parent in parents if not parent.exists())


def write(edits: Sequence[FileEdit], made: Sequence[Path]) -> None:
    """Stage every file before replacing any, so that a full disk stops it while nothing has changed."""
    for folder in made:
        folder.mkdir(exist_ok=True)
    for edit in edits:
        _stage(edit, edit.after)
    require_unchanged(edits)
    # New files come first and deletions last, so no moment has an index line without its note.
    for edit in sorted(edits, key=lambda edit: (edit.after is None, edit.before is not None)):
        _install(edit, edit.after)
    _sync(edits, made)


def roll_back(edits: Sequence[FileEdit], made: Sequence[Path]) -> list[str]:
    """Put back whatever was written. Returns the files that someone has changed since, and that stay."""
    left = []
    for edit in edits:
        with suppress(FileNotFoundError, NotADirectoryError):
            if Path(os.path.realpath(edit.path.parent)) == edit.path.parent and os.path.lexists(
                _staged(edit)
            ):
                os.unlink(_staged(edit))
        try:
            now = content(edit)
        except Conflict:
            left.append(edit.file)
            continue
        old = edit.before
        if now not in (edit.before, edit.after):
            old = None if edit.link else merge_bytes(edit.after, edit.before, now)
            if old is None:
                left.append(edit.file)
                continue
        if now != old:
            edit.path.parent.mkdir(parents=True, exist_ok=True)
            _stage(edit, old)
            _install(edit, old)
    remove_empty(made)
    _sync(edits, made)
    return left


def remove_empty(folders: Sequence[Path]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):
            folder.rmdir()


def _staged(edit: FileEdit) -> Path:
    """Its name follows from the file's, so that recovery finds it."""
    return edit.path.with_name(f".memtui-{zlib.crc32(os.fsencode(edit.path.name)):08x}.tmp")


def _stage(edit: FileEdit, data: bytes | None) -> None:
    if data is None:
        return
    temporary = _staged(edit)
    if os.path.lexists(temporary):
        os.unlink(temporary)
    try:
        if edit.link:
            os.symlink(os.fsdecode(data), temporary)
        else:
            atomic.stage(temporary, data, edit.path, edit.mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(edit.path)) from None


def _install(edit: FileEdit, data: bytes | None) -> None:
    if data is None:
        os.unlink(edit.path)
    else:
        os.replace(_staged(edit), edit.path)


def _sync(edits: Sequence[FileEdit], made: Sequence[Path]) -> None:
    for folder in {path.parent for path in (*(edit.path for edit in edits), *made)}:
        atomic.sync_folder(folder)
