"""What the journal knows about a client's settings file."""

from __future__ import annotations

import os
from pathlib import Path

from memtui.store.database import Database


def before_change(db: Database, summary: str, path: Path, content: bytes) -> bytes | None:
    """The file before the change whose summary starts with `summary` left `content` in it.

    None if that change made the file, and `content` itself if there was no such change. Every project's
    changes count, because user-level settings can be changed from any of them.
    """
    row = db.row(
        "SELECT old FROM change_files JOIN changes ON id = change"
        " WHERE path = ? AND new = ? AND state = 'done' AND instr(summary, ?) = 1 ORDER BY id DESC LIMIT 1",
        (os.fsencode(path), content, summary),
    )
    old: bytes | None = row["old"] if row else content
    return old
