"""`History`: apply a plan wholly or not at all, list the changes, and undo them."""

from __future__ import annotations

import builtins
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from memtui.errors import Busy, Conflict, MemtuiError, NotFound, ReadOnly, explain
from memtui.notes import files, tracking
from memtui.notes.diff import merge_bytes
from memtui.notes.plan import Change, Plan
from memtui.notes.relocation import relocated
from memtui.notes.tracking import folder_of, observe
from memtui.store import atomic, journal, team_notes
from memtui.store.journal import FileEdit
from memtui.store.locks import lock
from memtui.store.scope import Scope
from memtui.text.sanitize import one_line

_SUMMARY_LENGTH = 300


class NothingToUndo(MemtuiError):
    """No change of this project is left to take back."""


class History:
    """A write-ahead journal. A change counts once its row says `done`, or else is rolled back."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._db = scope.db

    def apply(self, plan: Plan, record: Callable[[int], None] | None = None) -> Change:
        """Make the change. `record` gets its id, inside the transaction that marks it done."""
        folder = folder_of(self._scope)

        def finish(change: int) -> None:
            tracking.after_apply(self._scope, folder, change, plan)
            journal.set_state(self._db, change, "done")
            if record:
                record(change)

        with self._locked(folder):
            if plan.edits or plan.reviewed:
                observe(self._scope)
            entry = self._execute(folder, one_line(plan.summary, _SUMMARY_LENGTH), plan.edits, finish)
        return _change(entry)._replace(state="done", warnings=plan.warnings)

    def list(self, limit: int | None = None) -> builtins.list[Change]:
        """Newest first, undone ones too."""
        self.recover()
        return [_change(entry) for entry in journal.recent(self._db, self._scope.project.key, limit)]

    def get(self, change: int | None = None) -> Change:
        """The change with this id, or else the one that `undo` would take back."""
        return _change(self._find(change))

    def before(self, summary: str, path: Path, content: bytes) -> bytes | None:
        """What a file held before the change whose summary starts so left `content` in it, in any project."""
        return journal.before_change(self._db, summary, path, content)

    def undo(self, change: int | None = None, *, merge: bool = False) -> Change:
        """Take back the latest change, or the given one, with the decisions that it recorded.

        It refuses when a file was edited since. With `merge`, edits to other lines are kept instead.
        """
        self._db.require_writable()
        self.recover()
        folder = folder_of(self._scope)
        with self._locked(folder):
            stored = self._find(change)
            if stored.state != "done":
                raise NothingToUndo(f"change {stored.id} is already undone")
            entry = relocated(stored, self._scope)
            edits = [_reversed(entry, edit, merge) for edit in entry.edits]
            if entry.edits != stored.edits and all(edit.before == edit.after for edit in edits):
                # Marking it undone would leave the folder that did get it with no way back.
                raise Conflict(
                    f'"{entry.summary}" was made in {stored.folder}, and {folder} never had it.'
                    f" Nothing was changed; `memtui --dir {stored.folder} undo {entry.id}` undoes it there"
                )
            observe(self._scope)

            def finish(own: int) -> None:
                team_notes.undo(self._db, entry.id)
                tracking.after_undo(self._scope, entry, edits)
                journal.set_state(self._db, entry.id, "undone")
                journal.drop(self._db, own)

            self._execute(folder, f"Undo: {entry.summary}", [e for e in edits if e.before != e.after], finish)
            _remove_empty(entry.made)
        return _change(entry)._replace(state="undone")

    def observe(self) -> int:
        """Keep a version of each file that someone else changed. It loads none of the notes' parsers."""
        self.recover()
        return observe(self._scope)

    def recover(self) -> builtins.list[str]:
        """Roll back what a killed process left half done, and say so. It never waits for a live one."""
        folder = folder_of(self._scope)
        if self._scope.read_only or not journal.pending(self._db, folder):
            return []
        try:
            with lock(self._db.home, _lock_name(folder)):
                return self._roll_back(folder)
        except Busy:
            return []
        except OSError as error:  # Reading should go on; a write tries again, and stops at this.
            return [f"an interrupted change could not be rolled back yet: {explain(error)}"]

    @contextmanager
    def _locked(self, folder: Path) -> Iterator[None]:
        self._db.require_writable()
        with lock(self._db.home, _lock_name(folder), self._db.patience):
            self._roll_back(folder)
            yield

    def _find(self, change: int | None) -> journal.JournalEntry:
        entry = journal.find(self._db, self._scope.project.key, change)
        if entry is None and change is None:
            raise NothingToUndo("nothing to undo in this project")
        if entry is None:
            raise NotFound(f"this project has no change {change}; `memtui history` lists them")
        return entry

    def _execute(
        self, folder: Path, summary: str, edits: Sequence[FileEdit], finish: Callable[[int], None]
    ) -> journal.JournalEntry:
        _require_unchanged(edits)
        _require_writable(edits)
        made = _missing_folders(edits)
        entry = journal.begin(self._db, self._scope.project.key, folder, summary, edits, made)
        try:
            _write(edits, made)
            with self._db.transaction():
                finish(entry.id)
        except BaseException as error:
            # If this fails too, the row stays pending and the next command tries again.
            outcome = "the next command will put back what was written"
            with suppress(OSError, MemtuiError):
                self._roll_back(folder)
                outcome = "nothing was changed"
            if isinstance(error, OSError):
                raise MemtuiError(f"{explain(error)}; {outcome}") from error
            raise
        return entry

    def _roll_back(self, folder: Path) -> builtins.list[str]:
        messages = []
        for entry in journal.pending(self._db, folder):
            left = _restore_files(entry.edits, entry.made)
            message = f'"{entry.summary}" was interrupted, and has been rolled back'
            if left:
                # Its row is the only copy of what those files held, so it stays in the history.
                journal.set_state(self._db, entry.id, "undone")
                message += f", except in {', '.join(left)}, edited since; see `memtui history {entry.id}`"
            else:
                journal.drop(self._db, entry.id)
            messages.append(message)
        return messages


def _reversed(entry: journal.JournalEntry, edit: FileEdit, merge: bool) -> FileEdit:
    now = _content(edit)
    if now in (edit.after, edit.before):
        return edit._replace(before=now, after=edit.before)
    merged = None if edit.link else merge_bytes(edit.after, edit.before, now)
    if merge and merged is not None:
        return edit._replace(before=now, after=merged)
    happened = "deleted" if now is None else "created again" if edit.after is None else "edited"
    way_out = "`memtui undo --merge` keeps that edit and takes back the rest"
    if merged is None:
        way_out = f"`memtui history {entry.id}` shows what it changed"
    raise Conflict(
        f'cannot undo "{entry.summary}": {edit.file} was {happened} since, and undoing would overwrite that.'
        f" Nothing was changed; {way_out}"
    )


def _change(entry: journal.JournalEntry) -> Change:
    return Change(entry.id, entry.summary, entry.time, entry.state, entry.edits)


def _lock_name(folder: Path) -> str:
    return f"notes {folder}"


def _content(edit: FileEdit) -> bytes | None:
    """The file's current bytes. Raises Conflict if its type changed, or a parent became a symlink."""
    path = edit.path
    rerouted = Path(os.path.realpath(path.parent)) != path.parent
    if not rerouted and not os.path.lexists(path):
        return None
    if rerouted or path.is_symlink() != edit.link or not (edit.link or path.is_file()):
        raise Conflict(f"{path} is no longer the same kind of file; nothing was changed")
    return os.fsencode(os.readlink(path)) if edit.link else files.read_bytes(path)


def _require_unchanged(edits: Sequence[FileEdit]) -> None:
    for edit in edits:
        if _content(edit) != edit.before:
            raise Conflict(f"{edit.path} changed in the meantime; nothing was changed, so look again")


def _require_writable(edits: Sequence[FileEdit]) -> None:
    """Renaming over a file would ignore its permissions, so ask the system first."""
    for edit in edits:
        folder = next(parent for parent in edit.path.parents if parent.exists())
        rewritten = not edit.link and edit.before is not None and edit.after is not None
        for path in (folder, edit.path) if rewritten else (folder,):
            if not os.access(path, os.W_OK):
                raise ReadOnly(f"{path} is read-only (`chmod u+w` allows writing); nothing was changed")


def _missing_folders(edits: Sequence[FileEdit]) -> list[Path]:
    """Outermost first."""
    parents = {parent for edit in edits if edit.after is not None for parent in edit.path.parents}
    return sorted(parent for parent in parents if not parent.exists())


def _write(edits: Sequence[FileEdit], made: Sequence[Path]) -> None:
    """Stage every file before replacing any, so that a full disk stops it while nothing has changed."""
    for folder in made:
        folder.mkdir(exist_ok=True)
    for edit in edits:
        _stage(edit, edit.after)
    _require_unchanged(edits)
    # New files come first and deletions last, so no moment has an index line without its note.
    for edit in sorted(edits, key=lambda edit: (edit.after is None, edit.before is not None)):
        _install(edit, edit.after)
    _sync_folders(edits, made)


def _restore_files(edits: Sequence[FileEdit], made: Sequence[Path]) -> list[str]:
    """Put back whatever was written. Returns the files that someone has changed since, and that stay."""
    left = []
    for edit in edits:
        with suppress(FileNotFoundError, NotADirectoryError):
            if Path(os.path.realpath(edit.path.parent)) == edit.path.parent and os.path.lexists(
                _staged(edit)
            ):
                os.unlink(_staged(edit))
        try:
            now = _content(edit)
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
    _remove_empty(made)
    _sync_folders(edits, made)
    return left


def _remove_empty(folders: Sequence[Path]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):
            folder.rmdir()


def _staged(edit: FileEdit) -> Path:
    """The temporary file. Its name follows from the file's, so that recovery finds it."""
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


def _sync_folders(edits: Sequence[FileEdit], made: Sequence[Path]) -> None:
    for folder in {path.parent for path in (*(edit.path for edit in edits), *made)}:
        atomic.sync_folder(folder)
