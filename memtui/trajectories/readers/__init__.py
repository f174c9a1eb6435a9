"""Turn any agent's log into steps. The reader is chosen by content, and imported when it is first needed."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from memtui.trajectories.agents import AGENTS
from memtui.trajectories.readers.base import Attachment, Circumstances, LogHeader, LogReader, ParsedLog
from memtui.trajectories.readers.records import head_document, head_records
from memtui.trajectories.types import Agent

if TYPE_CHECKING:
    from memtui.trajectories.readers.sources import SessionSource

__all__ = ["LogHeader", "ParsedLog", "detect", "identify", "read", "reader_of", "source_of"]

_IN_ORDER = sorted(AGENTS, key=lambda name: AGENTS[name].precedence)


@cache
def _file_of(agent: Agent) -> ModuleType:
    return import_module(f"memtui.trajectories.agents.{AGENTS[agent].short}")


def reader_of(agent: Agent) -> type[LogReader]:
    reader: type[LogReader] = _file_of(agent).READER
    return reader


def source_of(agent: Agent) -> type[SessionSource] | None:
    """For an agent that keeps many sessions in one file."""
    return getattr(_file_of(agent), "SOURCE", None)


def detect(head: bytes, likely: Agent = "") -> Agent | None:
    """The agent whose log starts with these bytes. They may end in the middle of a line.

    The `likely` one is asked first, so that a log in its usual place loads no other reader.
    """
    for record in head_records(head):
        for agent in filter(None, (likely, *_IN_ORDER)):
            if reader_of(agent).recognises(record):
                return agent
    return None


def detect_document(head: bytes) -> Agent | None:
    """The agent whose session is the one JSON document that starts with these bytes."""
    start, text = head_document(head)
    found = (agent for agent in _IN_ORDER if start and reader_of(agent).recognises_document(start, text))
    return next(found, None)


def identify(agent: Agent, head_lines: Iterable[bytes], name: str = "") -> LogHeader:
    """The log's session, folder and parent, read from as few lines as possible."""
    return reader_of(agent)(name).identify(head_lines)


def as_agent_left_it(agent: Agent, lines: Sequence[bytes]) -> list[bytes]:
    """An archived log without the turns that its agent deleted, and without memtui's own records."""
    reader = reader_of(agent)("")
    reader.read(lines)
    return [line for number, line in enumerate(lines, 1) if number not in reader.deleted]


def read(
    agent: Agent,
    lines: Iterable[bytes],
    *,
    name: str = "",
    skip: Container[str] = (),
    attachment: Attachment | None = None,
    found: Circumstances | None = None,
) -> ParsedLog:
    """The steps of one log, or of one generic record, whole and unredacted. Never raises on bad content.

    `name` is the file's path. `skip` holds the record ids of the trajectory that this one was forked from.
    `attachment` gives an offloaded tool result by its file name. `found` is what sync knows beyond the log.
    """
    reader = reader_of(agent)(name, skip, attachment)
    if found is None:
        return reader.read(lines)
    reader.begin(found.cwd)
    log = reader.read(lines)
    return log._replace(time=found.time or log.time)
