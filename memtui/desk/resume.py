"""Reopen a session in its own agent and folder, putting its log back first if the agent deleted it."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memtui import programs
from memtui.errors import MemtuiError, ReadOnly
from memtui.memory import Memory
from memtui.store import atomic
from memtui.sync import sources
from memtui.sync.discovery import LogFinder, roots
from memtui.text.sanitize import one_line, plain
from memtui.trajectories import readers
from memtui.trajectories.agents import AGENTS, title_of
from memtui.trajectories.description import Resume
from memtui.trajectories.sessions import Session

# Anyone may have written the log, and the id goes into a command line, a path and a glob pattern.
_SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")


class CannotResume(MemtuiError):
    """The session cannot be reopened here, though another agent can still be told where it left off."""


class Reopening(NamedTuple):
    session: Session
    how: Resume
    folder: str
    command: tuple[str, ...]
    deleted_log: Path | None  # where the log has to be put back, if the agent no longer has it

    @property
    def client(self) -> str:
        return title_of(self.session.agent)

    @property
    def shell_line(self) -> str:
        """The same as one line for a POSIX shell."""
        return f"cd {shlex.quote(self.folder)} && {shlex.join(self.command)}"

    def program(self) -> str:
        if found := shutil.which(self.command[0]):
            return os.path.abspath(found)
        raise CannotResume(f"{self.client} is not installed: `{self.command[0]}` is not on PATH")

    def run(self) -> int:
        """Give the agent the terminal until it ends, and return its exit code."""
        return programs.attached([self.program(), *self.command[1:]], self.folder)


def plan(memory: Memory, session: Session) -> Reopening:
    """How to reopen a session. Nothing is written."""
    if session.machine:
        raise CannotResume("it came from the team, and its raw log stays where it ran")
    how = AGENTS[session.agent].resume
    if how is None:
        raise CannotResume(f"{session.agent} has no command that reopens a session by its id")
    header = memory.trajectories.header(session.id, session.project)
    if header.subagent:
        raise CannotResume("this is a subagent's log, and the session that started it is not kept")
    if not _SESSION_ID.fullmatch(session.session):
        raise CannotResume(
            f"{one_line(session.session, 60)!r} is no session id that {title_of(session.agent)} would give"
        )
    folder = header.cwd or session.project
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        raise CannotResume(f"the session's folder, {one_line(folder, 200)}, is not on this machine")
    if plain(folder) != folder or "\n" in folder:
        raise CannotResume(f"the name of the session's folder has control characters: {folder!r}")
    if readers.source_of(session.agent) and not _is_in_a_database(memory, session):
        raise CannotResume(f"{title_of(session.agent)}'s database does not have this session")
    command = tuple(word.format(session=session.session) for word in how.command)
    return Reopening(session, how, folder, command, _deleted_log(memory, session, how, folder))


def _is_in_a_database(memory: Memory, session: Session) -> bool:
    """Nothing is put back into an agent's database, so the session has to be there."""
    places = [root for root in roots(memory.locations, memory.project) if root.agent == session.agent]
    found = LogFinder(memory.locations.home).in_roots(places)
    return any(sources.may_hold(log.path, session.session) for log in found)


def _deleted_log(memory: Memory, session: Session, how: Resume, folder: str) -> Path | None:
    """Always inside the agent's own folder, whatever path a log or a backup names."""
    agent = AGENTS[session.agent]
    home = agent.base_of(agent.places[0], memory.locations)
    patterns = [pattern.format(session=session.session) for pattern in how.found]
    if not how.log or any(next(home.glob(pattern), None) for pattern in patterns):
        return None
    start = datetime.fromtimestamp(session.time or 0)
    name = readers.reader_of(agent.name).folder_name(folder, home)
    usual = home / how.log.format(session=session.session, time=start, slug=name)
    # The agent may remember the exact path, and the archive holds a compressed log's content.
    source = memory.trajectories.trajectory(session.id, session.project).source
    seen = Path(os.path.normpath(source.removesuffix(".zst")))
    # The archive holds a document's records as lines.
    seen = seen.with_suffix(".jsonl") if seen.suffix == ".json" else seen
    fits = seen.is_relative_to(home) and seen.relative_to(home).match(patterns[0])
    return seen if fits else usual


def put_back(memory: Memory, reopening: Reopening) -> Path | None:
    """Write a deleted log, and the files that go with it, from the archive. Returns the log if it did."""
    log, session, library = reopening.deleted_log, reopening.session, memory.trajectories
    if log is None:
        return None
    if memory.read_only:
        raise ReadOnly(f"{log}: {reopening.client} has deleted it, and --read-only puts nothing back")
    # `export` refuses a damaged archive at once, and gives its blocks only when they are asked for.
    pieces: Iterable[bytes] = library.export(session.id, session.project)
    if readers.reader_of(session.agent).rewrites:
        pieces = readers.as_agent_left_it(session.agent, library.lines(session.id, session.project))
    data = b"".join(pieces)
    if last := reopening.how.last_line.replace("NOW", datetime.now(UTC).isoformat()):
        data = data.removesuffix(b"\n") + f"\n{last}\n".encode()
    for name in dict.fromkeys(file.name for file in library.files(session.id, session.project)):
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if parts and parts[0] in reopening.how.beside and ".." not in parts:
            blocks = library.export(session.id, session.project, file=name)
            atomic.create(log.with_suffix("").joinpath(*parts), b"".join(blocks), mode=0o600)
    # The log comes last, so that a run that is cut short is done again.
    return log if atomic.create(log, data, mode=0o600) else None
