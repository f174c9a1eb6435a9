"""Open a file that holds many sessions, as the source of whichever agent wrote it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from memtui.store.foreign import MAGIC, ChangedMeanwhile, ForeignDatabase, UnusableDatabase
from memtui.sync.discovery import DATABASE_SUFFIXES, Log
from memtui.sync.logfile import LogFile
from memtui.trajectories import readers
from memtui.trajectories.agents import AGENTS
from memtui.trajectories.readers.sources import DatabaseSource, SessionSource

# Seconds to wait for a writer. With a write-ahead log there is seldom any need.
_PATIENCE, _HURRIED_PATIENCE = 1.0, 0.05


def is_database(log: Log, head: bytes) -> bool:
    """By content, or by name where an agent's database is expected and its start may be damaged."""
    return head.startswith(MAGIC) or (
        log.expected and log.path.endswith(DATABASE_SUFFIXES) and not readers.detect(head)
    )


def holds_sessions(path: str) -> bool:
    """Whether the file is a database that is still there."""
    with suppress(OSError), open(path, "rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC
    return False


def may_hold(path: str, session: str) -> bool:
    """False only if the database can be read, and lacks the session."""
    with suppress(OSError, UnusableDatabase, ChangedMeanwhile):
        head = LogFile(path).head
        with open_source(path, head, hurried=False, in_use=False) as source:
            return session in source.sessions(session)
    return True


@contextmanager
def open_source(path: str, head: bytes, *, hurried: bool, in_use: bool) -> Iterator[SessionSource]:
    """Raises UnusableDatabase, or ChangedMeanwhile unless it is opened as `in_use`."""
    patience = _HURRIED_PATIENCE if hurried else _PATIENCE
    with closing(ForeignDatabase(path, head, patience, in_use=in_use)) as db:
        for kind in map(readers.source_of, AGENTS):
            if kind and issubclass(kind, DatabaseSource) and kind.recognises(db):
                yield kind(path, db)
                return
        raise UnusableDatabase(
            f"this database (version {db.version()}) has no sessions in a form that memtui knows;"
            " nothing was copied from it"
        )
