"""What an agent provides when it keeps its sessions in something other than a file of lines that grows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from memtui.errors import Problem
from memtui.store.foreign import ForeignDatabase
from memtui.trajectories.readers.records import Record, Unreadable, parse_record
from memtui.trajectories.types import Agent


class SessionSource(ABC):
    """Yields sessions of records. Sync archives those, and the agent's reader gets them as a log's lines.

    Records may be rewritten or removed between two syncs. Any method may raise `UnusableDatabase`.
    """

    agent: ClassVar[Agent]

    def __init__(self, path: str) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self.notices: list[Problem] = []

    @abstractmethod
    def sessions(self, only: str = "") -> dict[str, object]:
        """Each session's name, parents first, with plain values that change whenever its records do.

        With `only`, that session and those whose records depend on it.
        """

    @abstractmethod
    def records(self, session: str) -> Iterator[bytes]:
        """A session's records in order, each as UTF-8 JSON."""


class DatabaseSource(SessionSource):
    """Sessions that are rows of a SQLite database."""

    def __init__(self, path: str, db: ForeignDatabase) -> None:
        super().__init__(path)
        self.db = db

    @staticmethod
    @abstractmethod
    def recognises(db: ForeignDatabase) -> bool:
        """Whether this agent wrote the database, in whatever version."""


def fields_of(record: bytes) -> Record:
    """Empty for a broken record, which is reported when its log is read."""
    try:
        return parse_record(record) or {}
    except Unreadable:
        return {}
