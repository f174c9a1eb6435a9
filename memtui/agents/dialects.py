"""Turn another client's hook event into Claude Code's form, and a payload into the answer that it takes."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path
from typing import Any

from memtui.agents.failures import TOOL_END, TOOL_FAILED
from memtui.config import Locations
from memtui.errors import BadInput
from memtui.text.json5 import value_under
from memtui.trajectories import connection
from memtui.trajectories.agents import AGENTS, stated
from memtui.trajectories.connection import Dialect
from memtui.trajectories.description import variable

Event = dict[str, Any]
_BY_SHORT_NAME = {agent.short: agent for agent in AGENTS.values()}
_END_OF_OUTPUT = 500


def dialect_of(client: str) -> Dialect:
    found = stated(client, "CONNECTION", connection) if client in _BY_SHORT_NAME else None
    if found is None or not isinstance(found.dialect, Dialect):
        raise BadInput("the hook does not know that --client")
    return found.dialect


def translated(event: Event, client: str) -> Event | None:
    """The event as Claude Code would send it, or None if there is nothing to do."""
    dialect = dialect_of(client)
    name = str(event.get("hook_event_name", ""))
    name = dialect.names.get(name, name)
    # A client may spell the session's key in another way in one event.
    event = {"session_id": event.get("sessionId"), **event, "hook_event_name": name, "client": client}
    if name == "UserPromptSubmit":
        prompt = event.get("prompt")
        prompt = re.sub(dialect.added, "", prompt).strip() if isinstance(prompt, str) else ""
        # It is also sent with no words after each tool call, or with a subagent's instructions.
        return event | {"prompt": prompt} if prompt and not event.get("agent_id") else None
    if name == TOOL_END:
        output = value_under(event, dialect.output)
        if not isinstance(output, str) or not re.search(dialect.failed, output[-_END_OF_OUTPUT:]):
            return None
        event |= {"hook_event_name": TOOL_FAILED, "error": output}
    if event["hook_event_name"] == TOOL_FAILED and isinstance(event.get("error"), str):
        from memtui.trajectories.readers import reader_of  # most commands succeed

        event["error"] = reader_of(_BY_SHORT_NAME[client].name).printed(event["error"])
    return event


def answer(client: str, name: str, text: str) -> Event:
    """`name` is the client's own for the event."""
    if dialect_of(client).bare_answer:
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def unnamed_log(client: str, session: str, locations: Locations) -> Path | None:
    """Where a client keeps a session, for an event that does not say."""
    agent, pattern = _BY_SHORT_NAME[client], dialect_of(client).log
    place = agent.places[0]
    folder = agent.base_of(place, locations) / place.path
    if moved := variable(place.variable, locations):
        return folder / moved
    found = glob.glob(pattern.format(session=glob.escape(session)), root_dir=folder) if pattern else []
    return max((folder / name for name in found), key=_last_written, default=None)


def _last_written(log: Path) -> float:
    """A database's latest rows are in its write-ahead log."""
    return max(os.path.getmtime(file) for file in (log, f"{log}-wal") if os.path.exists(file))
