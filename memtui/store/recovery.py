"""Replace a lost or damaged database with the best that is left of it, and say what was lost."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from memtui.errors import BadInput, MemtuiError, Problem
from memtui.store import atomic, state
from memtui.store.database import Database, connect, migrate
from memtui.store.locks import lock
from memtui.text.dates import local_minute

# In `state`, until the archive has been searched for the chunks that the database lacks.
RESCAN = "recovery.rescan"
# In `state`, until the archived logs have been read again.
REREAD = "recovery.reread"
_NOTICE = "recovery.notice"
_LOST = "decisions, marks, ratings, hand-overs and undo history"


def recover_database(db: Database) -> None:
    """The damaged file is kept among the copies. After a kill, the next process starts this again."""
    import shutil

    from memtui.store import copies

    with lock(db.home, "copies", db.patience), db.write_lock():
        if not db.looks_lost():
            return
        atomic.make_private_dir(db.copies)
        draft = db.copies / "draft"
        has_bytes = db.file.exists() and db.file.stat().st_size > 0
        notice = f"was {'damaged' if has_bytes else 'missing or empty'}, and {_write_best(db, draft)}"
        aside = db.copies / f"{copies.DAMAGED}{int(time.time() * 1000)}.sqlite"
        _prepare(draft, notice + f" The damaged file is kept as {aside}." * has_bytes)
        # The index names trajectories by their keys, which may now be given out again.
        shutil.rmtree(db.home / "index", ignore_errors=True)
        Path(f"{db.file}-shm").unlink(missing_ok=True)
        for suffix in ("-wal", ""):
            with suppress(FileNotFoundError):
                if os.path.getsize(f"{db.file}{suffix}"):
                    os.replace(f"{db.file}{suffix}", f"{aside}{suffix}")
                os.unlink(f"{db.file}{suffix}")
        db.damaged_flag.unlink(missing_ok=True)
        os.replace(draft, db.file)
        atomic.sync_folder(db.home)


def notices(db: Database) -> list[Problem]:
    """What a recovery did, perhaps in the hook, until a sync has told the user."""
    notice = state.get(db, _NOTICE)
    return [] if notice is None else [Problem(str(db.file), notice)]


def finish(db: Database) -> list[Problem]:
    """Call after a whole sync. Returns the notices for the last time."""
    if found := notices(db):
        state.drop(db, _NOTICE)
    return found


def _write_best(db: Database, draft: Path) -> str:
    """Fill `draft` from the damaged file itself, else from a copy, else with nothing. Says which."""
    import shutil

    from memtui.store import copies

    then = "`memtui sync` reads the logs again from the archive."
    # Most of the file is steps, so most damage spares the rest.
    with suppress(MemtuiError):
        if db.file.exists() and db.file.stat().st_size:
            copies.write(db.file, draft, db.patience)
            return f"has been rebuilt. Its {_LOST} could all be read, and are kept. {then}"
    for copy in copies.listed(db):
        draft.touch(0o600)
        shutil.copyfile(copy.file, draft)
        if is_sound(draft):
            return (
                f"has been restored from its copy of {local_minute(copy.time)}."
                f" Any {_LOST} from after then are lost. {then}"
            )
    draft.unlink(missing_ok=True)
    draft.touch(0o600)
    return (
        f"there is no usable copy. Its {_LOST} are lost, and forgotten logs will return if their"
        f" originals exist. {then} `memtui restore` brings back what a backup holds."
    )


def is_sound(file: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(connect(str(file))) as connection:
        used = connection.execute("PRAGMA user_version").fetchone()[0]
        intact = connection.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
        return bool(used and intact and not connection.execute("PRAGMA foreign_key_check").fetchone())
    return False


def _prepare(draft: Path, notice: str) -> None:
    """Leave the next sync everything to read and check again."""
    with closing(connect(str(draft))) as connection:
        try:
            migrate(connection, draft)
        except BadInput:
            raise BadInput(f"{draft.parent}: written by a newer memtui; upgrade to recover from it") from None
        connection.executescript(
            "UPDATE trajectories SET unread = 1 WHERE machine = ''; UPDATE episodes SET digest = 0;"
            " UPDATE pulled SET digest = NULL;"
            " UPDATE packs SET stamp = NULL; DELETE FROM state WHERE name = 'forget.erasing'"
        )
        for name, value in ((RESCAN, True), (REREAD, True), (_NOTICE, notice)):
            connection.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (name, json.dumps(value)))
