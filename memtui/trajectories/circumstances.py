"""The folder and time of a log that does not state them, kept in a file beside it in the archive.

Sync works them out from what lies around the log, which may be gone when the archive is read again.
"""

from __future__ import annotations

from memtui.store.database import Database
from memtui.text.dates import parse_time
from memtui.trajectories import packs
from memtui.trajectories.readers.base import Circumstances
from memtui.trajectories.readers.records import as_json, embedded, string

FILE = "circumstances.json"


def encoded(found: Circumstances) -> bytes:
    return as_json(found._asdict()).encode() + b"\n"


def of(db: Database, key: int) -> Circumstances | None:
    try:
        record = embedded(b"".join(packs.read_file(db, key, FILE)).decode(errors="replace"))
    except packs.Damaged:
        return None
    if not record:
        return None
    grown = tuple((line, time) for line, time in record.get("grown", ()))
    return Circumstances(string(record.get("cwd")), parse_time(record.get("time")), grown)
