"""Turn any agent's log into steps. The reader is chosen by content, never by a file's name or place."""

from __future__ import annotations

from collections.abc import Container, Iterable

from memtui.trajectories.readers.base import Attachment, LogHeader, LogReader, ParsedLog
from memtui.trajectories.readers.claude import ClaudeReader
from memtui.trajectories.readers.codex import CodexReader
from memtui.trajectories.readers.generic import GenericReader
from memtui.trajectories.readers.openclaw import OpenClawDatabase, OpenClawReader
from memtui.trajectories.readers.records import head_records
from memtui.trajectories.readers.resuming import Resume
from memtui.trajectories.readers.sources import SessionSource
from memtui.trajectories.types import Agent
from memtui.trajectories.versions import VERSIONS

__all__ = ["SOURCES", "VERSIONS", "LogHeader", "ParsedLog", "detect", "identify", "read", "resume_of"]


_READERS: dict[Agent, type[LogReader]] = {
    reader.agent: reader for reader in (GenericReader, CodexReader, OpenClawReader, ClaudeReader)
}
# The agents whose records are rewritten, and so are archived one by one.
SOURCES: dict[Agent, type[SessionSource]] = {source.agent: source for source in (OpenClawDatabase,)}


def detect(head: bytes) -> Agent | None:
    """The agent whose log starts with these bytes. They may end in the middle of a line."""
    for record in head_records(head):
        for agent, reader in _READERS.items():
            if reader.recognises(record):
                return agent
    return None


def identify(agent: Agent, head_lines: Iterable[bytes], name: str = "") -> LogHeader:
    """The log's session, folder and parent, read from as few lines as possible."""
    return _READERS[agent](name).identify(head_lines)


def resume_of(agent: Agent) -> Resume | None:
    """How the agent reopens a session, if it can."""
    return _READERS[agent].resume


def read(
    agent: Agent,
    lines: Iterable[bytes],
    *,
    name: str = "",
    skip: Container[str] = (),
    attachment: Attachment | None = None,
) -> ParsedLog:
    """The steps of one log, or of one generic record, whole and unredacted. Never raises on bad content.

    `name` is the file's path. `skip` holds the record ids of the trajectory that this one was forked from.
    `attachment` gives an offloaded tool result by its file name.
    """
    return _READERS[agent](name, skip, attachment).read(lines)
