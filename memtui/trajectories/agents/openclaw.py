"""Sessions of OpenClaw, in its database or in files, and of the pi coding agent whose format it uses."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from io import BufferedReader, BytesIO
from typing import NamedTuple

from memtui.errors import Problem
from memtui.store.foreign import ForeignDatabase, UnusableDatabase
from memtui.trajectories.connection import Connection
from memtui.trajectories.description import Description, Place
from memtui.trajectories.readers.base import (
    Attachment,
    LogHeader,
    LogReader,
    ParsedLog,
    too_new,
    trajectory_id,
)
from memtui.trajectories.readers.branches import Branches
from memtui.trajectories.readers.content import blocks_of, output_of, text_of
from memtui.trajectories.readers.records import (
    MAX_LINE_BYTES,
    Record,
    as_json,
    mapping,
    string,
)
from memtui.trajectories.readers.sources import DatabaseSource, fields_of
from memtui.trajectories.types import TRIGGER

AGENT = Description(
    name="openclaw",
    title="OpenClaw",
    short="openclaw",
    version=6,
    places=(Place("agents"),),
    precedence=3,
)
CONNECTION = Connection(
    events=("UserPromptSubmit", "Stop", "SessionStart", "PostToolUseFailure"),
    notice="A gateway that is running loads the plugin after `openclaw gateway restart`.",
)

# The types of the records that memtui adds to a session, for what the database keeps in other tables.
_SESSION_FACTS, _CHILD = "memtui.session", "memtui.child"
_NEWEST_VERSION = 23

_NESTED_CALL = "openclaw.nested-tool.v1"
# Shorter ids are counters, which unrelated sessions share.
_RANDOM_ID = 8
_INTERNAL_START, _INTERNAL_END = (
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
    "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>",
)
_TIME_PREFIX = re.compile(r"\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,40}\] *")
_TASK_START, _TASK_END = "[Subagent Task]\n", "Begin. Execute the assigned task to completion."


class OpenClawReader(LogReader):
    agent = AGENT.name
    rewrites = True

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._branches = Branches()
        self._lines: dict[str, int] = {}  # of entries, by id
        self._rewound: list[str] | None = None  # ids, when the database said which
        self._wrappers: dict[str, tuple[int, object]] = {}  # for each call, its place and what it passes on
        self._running: dict[str, int] = {}  # the places of commands that went on in the background
        self._spawns: dict[int, str] = {}  # for a call's place, the key of the session that it started
        self._children: dict[str, str] = {}  # session ids, by key

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind == "session":
            return "id" in record and ("cwd" in record or "version" in record)
        return kind == "message" and type(record.get("message")) is dict

    @staticmethod
    def key(record: Record) -> str:
        kind, id = string(record.get("type")), string(record.get("id"))
        return kind if kind in ("session", _SESSION_FACTS) else id and f"{kind} {id}"

    def take_header(self, record: Record) -> bool:
        kind = record.get("type")
        self.begin(record.get("cwd"), record.get("timestamp"))
        if kind == "session":
            self.session = self.session or string(record.get("id"))
            return False
        if kind == _SESSION_FACTS:
            self.session = string(record.get("session")) or self.session
            self.subagent = self.session if record.get("subagent") else ""
            parent = string(record.get("parent"))
            self.parent = parent and trajectory_id(self.agent, parent)
            return False
        # A fork or a rewind is a new session that opens with a copy of the old one's entries.
        self.family = self.family or _entry_name(record)
        return bool(self.session)

    def identity(self) -> LogHeader:
        return super().identity()._replace(id=trajectory_id(self.agent, self.session or self.stem))

    def take(self, record: Record) -> None:
        kind = record.get("type")
        if kind == _SESSION_FACTS:
            ids = record.get("rewound")
            self._rewound = None if ids is None else [*map(string, ids)]
        elif kind == _CHILD:
            self._children[string(record.get("id"))] = string(record.get("session"))
        elif kind == "session" or self._is_replay(record):
            return
        elif kind == "message":
            self._message(record["message"], string(record.get("id")))
        elif kind == "compaction":
            self.compacted()
        elif kind == "reset":
            self.say("notice", "The conversation was reset")
        elif kind == "branch_summary":
            self.say("notice", "The user went back to an earlier point in the conversation")
        elif kind == "session_info":
            self.title = string(record.get("name")) or self.title

    def finish(self) -> ParsedLog:
        for at, key in self._spawns.items():
            if child := self._children.get(key):
                self.steps[at] = self.steps[at]._replace(subagent=trajectory_id(self.agent, child))
        if self._rewound is None:
            left = self._branches.abandoned()
        else:
            left = {self._lines[id] for id in self._rewound if id in self._lines}
        if left:
            self.rewind(left)
        return super().finish()

    def _is_replay(self, entry: Record) -> bool:
        """Notes the entry's place in the tree, too."""
        if (id := string(entry.get("id"))) and entry.get("appendMode") != "side":
            kind = entry.get("type")
            parent = string(entry.get("targetId" if kind == "leaf" else "parentId"))
            self._branches.add(id, parent, self.line, kind == "message")
            self._lines[id] = self.line
        return bool(name := _entry_name(entry)) and self.is_copy(name)

    def _message(self, message: Record, id: str) -> None:
        role = message["role"]
        self.stamp = self.stamp or message.get("timestamp")
        if role == "user":
            self._user(message)
            if self.steps and (self.steps[-1].line, self.steps[-1].kind) == (self.line, "prompt"):
                self._branches.add_prompt(id)
        elif role == "assistant":
            self._assistant(message)
        elif role == "toolResult":
            at = self.awaited(message.get("toolCallId"))
            if at in self.dropped:
                return
            if at is not None or "memtui" not in string(message.get("toolName")):
                self._result(at, message, message.get("isError") is True)
        elif role == "custom" and message.get("customType") == _NESTED_CALL:
            self._nested_call(message["details"])
        elif role == "bashExecution":
            self.shell_escape(string(message.get("command")), string(message.get("output")))

    def _user(self, message: Record) -> None:
        whole = text_of(message["content"]).strip()
        before, _, rest = whole.partition(_INTERNAL_START)
        text = (before + rest.rpartition(_INTERNAL_END)[2]).strip() if _INTERNAL_END in rest else whole
        if prefix := _TIME_PREFIX.match(text):
            text = text[prefix.end() :]
        provenance = mapping(message.get("provenance"))
        sender, tool = provenance.get("kind"), string(provenance.get("sourceTool"))
        if text.startswith("[Subagent Context]"):
            self.say("instruction", (text.partition(_TASK_START)[2] or text).removesuffix(_TASK_END))
        elif not text or tool.startswith(("subagent_", "exec")) or text.startswith("[OpenClaw exec"):
            # News of work that the agent started belongs to the task that it was started for.
            self.say("notice", text or whole)
        elif sender == "inter_session" and self.subagent:
            self.say("instruction", text)
        elif sender in ("inter_session", "internal_system") or text.startswith("[OpenClaw "):
            self.say("notice", text, mark=TRIGGER)
        else:
            self.hear(text)

    def _assistant(self, message: Record) -> None:
        # The gateway mirrors what it delivered to a chat; the model did not say it again.
        mirrored = message.get("model") == "delivery-mirror"
        for block in blocks_of(message.get("content")):
            kind = block.get("type")
            if kind in ("toolCall", "tool_use"):
                self._tool_call(block)
            elif kind == "thinking":
                self.say("thinking", string(block.get("thinking")))
            elif kind == "text":
                self.say("notice" if mirrored else "reply", text_of(block))
        if message.get("stopReason") == "aborted":
            self.say("interruption", "Interrupted by the user")
        elif message.get("stopReason") == "error":
            self.api_error(string(message.get("errorMessage")))

    def _tool_call(self, block: Record) -> None:
        """`tool_call` reaches a tool that the model was not shown, and reads as a call of that tool."""
        name, arguments = string(block.get("name")), block.get("arguments", block.get("input"))
        if name == "tool_call" and (inner := string(mapping(arguments).get("id"))):
            name, arguments = inner.rpartition(":")[2], mapping(arguments).get("args")
        self._wrappers[str(block.get("id"))] = self.call(block.get("id"), name, arguments), arguments

    def _nested_call(self, call: Record) -> None:
        """What really ran inside a `tool_call` or a script. It takes the place of that outer call."""
        result, arguments = call["result"], call.get("input")
        if outer := self._wrappers.get(str(call.get("parentToolCallId"))):
            self.dropped.add(outer[0])
            # A long input is left out of this record.
            arguments = outer[1] if type(arguments) is str else arguments
        self.call(_NESTED_CALL, string(call.get("toolName")), arguments)
        self._result(self.awaited(_NESTED_CALL), result, call.get("isError") is True)

    def _result(self, at: int | None, result: Record, failed: bool) -> None:
        """A command that fails is logged as a call that succeeded, with its exit code in `details`."""
        details, output = mapping(result.get("details")), output_of(result.get("content"))
        status, process = details.get("status"), string(details.get("sessionId"))
        failed = failed or bool(details.get("exitCode")) or status in ("failed", "error")
        if at is not None and self.steps[at].tool in ("exec", "bash") and status == "running" and process:
            self._running[process] = at
            return
        if status in ("completed", "failed") and process in self._running:
            # The call that asks after a command has not failed; the command has.
            self.answer(self._running.pop(process), output, failed)
            output, failed = "", False
        self.answer(at, output, failed)
        if at is None:
            return
        step = self.steps[at]
        if key := string(details.get("childSessionKey")):
            self._spawns[at] = key
        elif step.action == "edit" and details.get("changed") is False:
            self.steps[at] = step._replace(files=(), diff="")
        else:
            self.take_diff(at, details.get("patch"))


def _entry_name(entry: Record) -> str:
    """The same for an entry and its copy in another session."""
    id, time = string(entry.get("id")), string(entry.get("timestamp"))
    return f"{id}@{time}".replace(" ", "") if len(id) >= _RANDOM_ID and time else ""


class _Window(NamedTuple):
    """A row of `session_windows`. One conversation, named by `key`, has a series of these sessions."""

    id: str = ""
    key: str = ""
    previous: str = ""
    spawned_by: str = ""  # a key
    created: int = 0
    updated: int = 0


class OpenClawDatabase(DatabaseSource):
    """A session's rows in `transcript_events` are the lines of its log. Other tables are optional."""

    agent = AGENT.name

    def __init__(self, path: str, db: ForeignDatabase) -> None:
        super().__init__(path, db)
        if (version := db.version()) > _NEWEST_VERSION:
            self.notices.append(Problem(path, too_new(version, _NEWEST_VERSION)))
        self._event = "event_json, " + (
            "event_zstd" if "event_zstd" in db.columns("transcript_events") else "NULL"
        )
        columns = "session_key previous_session_id spawned_by created_at transcript_updated_at"
        rows = self._by_session("session_windows", columns)
        windows = (
            _Window(id, string(key), string(previous), string(spawner), _number(created), _number(updated))
            for id, (key, previous, spawner, created, updated) in rows.items()
        )
        self._windows = {window.id: window for window in sorted(windows, key=lambda window: window.created)}
        self._index = self._by_session("session_transcript_index_state", "indexed_seq needs_rebuild")
        self._cold = self._by_session("session_transcript_cold_archives", "archive_name")
        self._next = {window.previous: window.id for window in self._windows.values() if window.previous}
        self._of_key: dict[str, list[_Window]] = {}
        for window in self._windows.values():
            self._of_key.setdefault(window.key, []).append(window)
        self._children: dict[str, dict[str, str]] = {}
        for window in self._windows.values():
            if parent := self._parent(window):
                self._children.setdefault(parent, {}).setdefault(window.key, window.id)

    @staticmethod
    def recognises(db: ForeignDatabase) -> bool:
        return db.columns("transcript_events") >= {"session_id", "seq", "event_json"}

    def sessions(self, only: str = "") -> dict[str, object]:
        generations = self._by_session("transcript_rewrite_watermarks", "generation")
        sizes = "SELECT session_id, count(*), max(seq) FROM transcript_events"
        if only:
            # A rewind changes what was kept of the session that it was made in.
            before = self._windows.get(only, _Window()).previous
            rows = self.db.rows(f"{sizes} WHERE session_id IN (?, ?) GROUP BY 1", (only, before))
        else:
            rows = self.db.rows(f"{sizes} GROUP BY 1")
        found = {id: name for id, name in self._cold.items() if only in ("", id)}
        found |= {row[0]: row[1:] for row in rows if string(row[0])}
        return {
            id: (
                found[id],
                self._windows.get(id),
                generations.get(id),
                (last := self._last_copy(id)),
                self._index.get(last),
                self._children.get(id),
            )
            for id in sorted(found, key=lambda id: self._windows.get(id, _Window()).created)
        }

    def records(self, session: str) -> Iterator[bytes]:
        events = self._events("session_id = ?", (session,))
        if (first := next(events, None)) is None:
            events = self._cold_events(session)
            if (first := next(events, None)) is None:
                return
        window = self._windows.get(session, _Window())
        facts = {
            "type": _SESSION_FACTS,
            "session": session,
            "subagent": bool(window.spawned_by),
            "parent": self._parent(window),
            "rewound": self._rewound(self._last_copy(session)),
        }
        opening = [first, as_json(facts).encode()]
        yield from opening if fields_of(first).get("type") == "session" else reversed(opening)
        yield from events
        for key, child in self._children.get(session, {}).items():
            yield as_json({"type": _CHILD, "id": key, "session": child}).encode()

    def _by_session(self, table: str, columns: str) -> dict[str, tuple[object, ...]]:
        """A column that this version lacks is None."""
        if "session_id" not in (present := self.db.columns(table)):
            return {}
        names = ", ".join(name if name in present else "NULL" for name in columns.split())
        return {row[0]: row[1:] for row in self.db.rows(f"SELECT session_id, {names} FROM {table}")}

    def _events(self, where: str, values: tuple[object, ...]) -> Iterator[bytes]:
        import zstandard

        sql = f"SELECT session_id, seq, {self._event} FROM transcript_events WHERE {where} ORDER BY seq"
        for session, seq, text, packed in self.db.rows(sql, values):
            event = text.encode() if type(text) is str else text
            if event is None:
                with suppress(zstandard.ZstdError, TypeError):
                    if zstandard.frame_content_size(packed) <= MAX_LINE_BYTES:
                        event = zstandard.decompress(packed, MAX_LINE_BYTES)
            if type(event) is bytes:
                yield event
            elif (
                problem := Problem(self.path, f"session {session}: row {seq} is damaged")
            ) not in self.problems:
                self.problems.append(problem)

    def _cold_events(self, session: str) -> Iterator[bytes]:
        """OpenClaw packs an idle session's rows into one value, or into a file."""
        import zstandard

        if session not in self._cold:
            return
        sql = "SELECT archive_name, archive_blob FROM session_transcript_cold_archives WHERE session_id = ?"
        name, packed = next(self.db.rows(sql, (session,)))
        agent = os.path.dirname(os.path.dirname(self.path))
        file = os.path.join(agent, "sessions", "cold", os.path.basename(string(name)))
        try:
            with open(file, "rb") if packed is None else BytesIO(packed) as stream:
                unpacked = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
                for line in BufferedReader(unpacked):
                    if (record := fields_of(line)).get("kind") == "event":
                        yield string(mapping(record.get("row")).get("event_json")).encode()
        except (OSError, TypeError, ValueError, zstandard.ZstdError) as error:
            raise UnusableDatabase(f"its cold archive cannot be read ({error})") from None

    def _parent(self, window: _Window) -> str:
        """The session that the spawning conversation was in at the time."""
        series = self._of_key.get(window.spawned_by, []) if window.spawned_by else []
        earlier = (each.id for each in reversed(series) if each.created <= window.created and each != window)
        return next(earlier, "")

    def _last_copy(self, session: str) -> str:
        """A rewind copies a session into a new one, and only that one knows what was undone."""
        passed = {session}
        while (following := self._next.get(session, session)) not in passed:
            first, copy = (
                list(self._events("session_id = ? AND seq = 1", (id,))) for id in (session, following)
            )
            if not first or first != copy:
                break
            passed.add(session := following)
        return session

    def _rewound(self, session: str) -> list[str] | None:
        """The ids of the messages that are off the active branch, or None if the database cannot say."""
        table = "session_transcript_active_events"
        indexed, stale = self._index.get(session, (None, False))
        if stale or not self.db.columns(table) >= {"session_id", "event_seq"}:
            return None
        active = f"SELECT event_seq FROM {table} WHERE session_id = ?1"
        start, end = next(self.db.rows(f"SELECT min(event_seq), max(event_seq) FROM ({active})", (session,)))
        if indexed is None and end is None:
            return None
        # A reset may start the branch afresh, which undoes nothing.
        if any(
            fields_of(event).get("type") == "reset"
            for event in self._events("session_id = ? AND seq = ?", (session, start))
        ):
            return None
        where = f"session_id = ?1 AND seq <= ?2 AND seq NOT IN ({active})"
        left = map(fields_of, self._events(where, (session, end if indexed is None else indexed)))
        return [
            string(entry.get("id"))
            for entry in left
            if entry.get("type") == "message" and entry.get("appendMode") != "side"
        ]


def _number(value: object) -> int:
    return value if type(value) is int else 0


READER, SOURCE = OpenClawReader, OpenClawDatabase
