"""OpenCode: sessions in its database, of version 1 or 2, or exported from it."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import ClassVar

from memtui.errors import Problem
from memtui.store.foreign import ForeignDatabase
from memtui.trajectories.connection import Connection, Dialect, Files, Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.readers.base import (
    Attachment,
    LogHeader,
    LogReader,
    ParsedLog,
    too_new,
    trajectory_id,
)
from memtui.trajectories.readers.branches import START, Branches
from memtui.trajectories.readers.content import blocks_of, output_of, without_payload
from memtui.trajectories.readers.records import (
    Record,
    as_json,
    embedded,
    items,
    mapping,
    mappings,
    string,
)
from memtui.trajectories.readers.sources import DatabaseSource
from memtui.trajectories.readers.tools import Like
from memtui.trajectories.shell import SHELL_TOOLS

AGENT = Description(
    name="opencode",
    title="OpenCode",
    short="opencode",
    version=1,
    home=("$XDG_CONFIG_HOME/opencode", "~/.config/opencode"),
    places=(Place("opencode", ("opencode*.db",), ("$XDG_DATA_HOME", "~/.local/share"), "OPENCODE_DB"),),
    resume=Resume(("opencode", "--session", "{session}")),
)
RULES = Rules(
    project=("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
    user=("AGENTS.md", "~/.claude/CLAUDE.md"),
    unless={
        "CLAUDE.md": ("AGENTS.md",),
        "CONTEXT.md": ("AGENTS.md", "CLAUDE.md"),
        "~/.claude/CLAUDE.md": ("AGENTS.md",),
    },
    formerly=("CLAUDE.md", "CONTEXT.md", "~/.claude/CLAUDE.md"),  # OpenCode 1
)
CONNECTION = Connection(
    events=("UserPromptSubmit", "Stop", "SessionStart", "SubagentStart", "PostToolUseFailure"),
    user=Files("plugins/memtui.js", ("opencode.jsonc", "opencode.json")),
    project=Files(".opencode/plugins/memtui.js", (".opencode/opencode.jsonc", ".opencode/opencode.json")),
    plugin="opencode.js",
    servers="mcp",
    server={"type": "local"},
    server_argv=True,
    comments=True,
    dialect=Dialect(log="opencode*.db"),
    notice="OpenCode 1 waits for a download when it first starts with a plugin.",
)

# A log's records: one for the session, and one for each message, which names the message before it.
_SESSION, _MESSAGE = "opencode.session", "opencode.message"
_NEWEST_VERSION = 2
# The rows of this many of the latest sessions are looked at. For the rest, counters and indexes have to do.
_WATCHED = 10
# A prompt's `summary` holds every file that its turn changed, and must not make the prompt too long to read.
_LONGEST_SUMMARY = 4 << 20
_OWN_COMMAND = "The following tool was executed by the user"
_TO_A_SUBAGENT = "You are a subagent spawned by another session.\n"
_REFUSALS = ("The user rejected permission", "The user dismissed this question")
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_EXITED = re.compile(r"(?m)^(?:Command e|E)xited with code -?\d+\.?\Z")
_EXPORTED = re.compile(r'"(?:sessionID|projectID)" ?:|"id" ?: ?"ses_')
_EDIT = Like("edit", {"oldString": "old_string", "newString": "new_string"})
_PATCH = Like("apply_patch", {"patchText": "patch"})


class OpenCodeReader(LogReader):
    """A message of version 1 has `info` and `parts`. One of version 2 is flat, with a `type`."""

    agent = AGENT.name
    tools: ClassVar = {
        "edit": _EDIT,
        "apply_patch": _PATCH,
        "patch": _PATCH,
        "list": Like("ls", {"path": "pattern"}),
        "codesearch": Like("search"),
        "subagent": Like("agent"),
    }
    own_folders = ("/.local/share/opencode/",)
    rewrites = True

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._undone_from = ""
        self._branches = Branches()
        self._lines: dict[str, int] = {}  # of messages, by id
        self._own_command = False  # the next call is one that the human made

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in (_SESSION, _MESSAGE)

    @staticmethod
    def recognises_document(start: Record, head: str) -> bool:
        """Generic records may have `info` and `messages` too."""
        return start.get("info") == {} and bool(_EXPORTED.search(head))

    @staticmethod
    def records_in(document: Record) -> Iterator[Record]:
        info = mapping(document.get("info"))
        folder = info.get("directory") or mapping(info.get("location")).get("directory")
        session = {
            **{key: info.get(key) for key in ("id", "title", "version", "revert")},
            "directory": folder,
            "parent_id": info.get("parentID"),
            "fork_session_id": mapping(info.get("fork")).get("sessionID"),
            "time_created": mapping(info.get("time")).get("created"),
        }
        return _log(session, items(document.get("messages")))

    @staticmethod
    def key(record: Record) -> str:
        return f"{record.get('type')} {record.get('id')}"

    def take_header(self, record: Record) -> bool:
        if record.get("type") == _SESSION:
            self.session = string(record.get("id"))
            self.subagent = self.session if record.get("parent_id") else ""
            origin = string(record.get("parent_id")) or string(record.get("fork_session_id"))
            self.parent = origin and trajectory_id(self.agent, origin)
            self.begin(record.get("directory"), record.get("time_created"))
            return False
        # A fork copies messages under new ids, and keeps their times.
        message = mapping(record.get("message"))
        opening = string(message.get("text")) or _words(mappings(message.get("parts")))
        if not self.subagent and (name := _name(message)):
            self.family = trajectory_id(self.agent, name, self.cwd, opening)
        return True

    def identity(self) -> LogHeader:
        own = trajectory_id(self.agent, self.session or self.stem)
        return super().identity()._replace(id=own)

    def take(self, record: Record) -> None:
        if record.get("type") == _SESSION:
            self._session(record)
        elif record.get("type") == _MESSAGE:
            id, message = record["id"], record["message"]
            self._lines[id] = self.line
            self._branches.add(id, record["after"] or START, self.line, True)
            self._branches.add_prompt(id)
            if (name := _name(message)) and self.is_copy(name):
                return
            info = message.get("info", message)
            self.stamp = mapping(info.get("time")).get("created")
            self._message(info.get("role") or info.get("type"), info, message)

    def finish(self) -> ParsedLog:
        undone = range(self._lines.get(self._undone_from, self.line + 1), self.line + 1)
        self.rewind({*self._branches.abandoned(), *undone})
        return super().finish()

    def report(self, cause: str) -> None:
        """A line's number says little about a database."""
        super().report(f"session {self.session}: {cause}")

    def _session(self, record: Record) -> None:
        title, major = string(record.get("title")), string(record.get("version")).partition(".")[0]
        self.title = "" if title.startswith(("New session - ", "Child session - ")) else title.strip('"')
        self._undone_from = string(mapping(record.get("revert")).get("messageID"))
        if major.isdecimal() and int(major) > _NEWEST_VERSION:
            self.report(too_new(int(major), _NEWEST_VERSION))

    def _message(self, kind: object, info: Record, message: Record) -> None:
        parts = blocks_of(message.get("parts", message.get("content")))
        for row in (info, *parts):
            if "unreadable" in row:
                self.report(f"row {row.get('id')} is damaged; it was kept but not read")
        if kind == "user":
            self._user(info, parts)
        elif kind == "assistant" and info.get("summary") is not True:  # That one retells earlier steps.
            self._assistant(info, parts)
        elif kind == "shell":
            output = info.get("output")
            self.shell_escape(string(info.get("command")), string(mapping(output).get("output") or output))
        elif kind == "compaction" and info.get("status") != "failed":
            self.compacted()
        elif kind == "idle" and info.get("outcome") == "interrupted":
            self.interrupt()
        elif kind == "synthetic":
            self.say("notice", string(info.get("text")))
        elif kind == "location-switched":
            self.move(mapping(info.get("location")).get("directory"))

    def _user(self, info: Record, parts: list[Record]) -> None:
        self._own_command = any(part.get("text") == _OWN_COMMAND for part in parts)
        text = without_payload(string(info.get("text"))).strip() or _words(parts)
        text = text.removeprefix(_TO_A_SUBAGENT)
        # `opencode run` puts quotes around an argument that has a space.
        if " " in text and (quoted := _QUOTED.fullmatch(text)):
            text = quoted[1].replace('\\"', '"')
        if any(part.get("type") == "compaction" for part in parts):
            self.compacted()
        elif subtask := next((part for part in parts if part.get("type") == "subtask" and not text), None):
            self.hear(f"/{string(subtask.get('command'))} {string(subtask.get('description'))}")
        self.hear(text)

    def _assistant(self, info: Record, parts: list[Record]) -> None:
        self.move(mapping(info.get("path")).get("cwd"))
        for self.block, part in enumerate(parts):
            if (kind := part.get("type")) == "tool":
                with self.part():
                    self._tool(part, mapping(part.get("state")))
            elif kind in ("text", "reasoning") and not part.get("synthetic"):
                self.say("reply" if kind == "text" else "thinking", string(part.get("text")))
        self._own_command = False
        if error := mapping(info.get("error")):
            if "abort" in string(error.get("name") or error.get("type")).lower():
                self.interrupt()
            else:
                cause = string(mapping(error.get("data")).get("message")) or string(error.get("message"))
                self.api_error(cause)

    def _tool(self, part: Record, state: Record) -> None:
        name, status = string(part.get("tool") or part.get("name")), state.get("status")
        details, error = mapping(state.get("metadata") or state.get("structured")), state.get("error")
        output = string(mapping(error).get("message") or error)
        output = output or output_of(state.get("output", state.get("content")))
        if self._own_command:
            self.shell_escape(string(mapping(state.get("input")).get("command")), output)
            return
        self.stamp = mapping(state.get("time")).get("start") or self.stamp
        # In version 2 a script calls the MCP tools.
        called = (string(each.get("tool")) for each in mappings(details.get("toolCalls")))
        name = next((each for each in called if each.startswith("memtui.")), name)
        at = self.call(None, name, state.get("input"))
        if child := string(details.get("sessionId") or details.get("sessionID")):
            self.steps[at] = self.steps[at]._replace(subagent=trajectory_id(self.agent, child))
        if status == "error" and output.startswith(_REFUSALS):
            self.answer(at, "Rejected by the user", True, rejected=True)
            self.hear(output.partition("the following feedback: ")[2])
        elif status == "error":
            self.answer(at, output, True)
        elif status == "completed" and name in SHELL_TOOLS:
            self._command(at, output, details)
        elif status == "completed":
            self.answer(at, output, name == "invalid")
            changed = next(iter(mappings(details.get("files"))), {})
            self.take_diff(at, details.get("diff") or changed.get("patch"))
            if name == "question" and type(answers := details.get("answers")) is list:
                for asked, answer in zip(mappings(state["input"].get("questions")), answers, strict=False):
                    self.decide(string(asked.get("question")), ", ".join(answer))

    def _command(self, at: int, output: str, details: Record) -> None:
        """A command that fails is logged as a call that succeeded, with its exit code in `details`."""
        if type(code := details.get("exit")) is int:
            self.exited(at, _EXITED.sub("", output), code)
        elif details.get("timeout") or "exceeding timeout" in output[-500:]:
            self.exited(at, output, None, True)
        elif "exit" in details or details.get("status") == "running":
            self.exited(at, output, None)
        else:
            self.answer(at, output)


def _words(parts: list[Record]) -> str:
    """What the human wrote in a message of version 1."""
    typed = (part for part in parts if part.get("type") == "text" and not part.get("synthetic"))
    texts = (without_payload(string(part.get("text"))) for part in typed if not part.get("ignored"))
    return "\n".join(texts).strip()


def _name(message: Record) -> str:
    """The same for a message and its copy in a fork."""
    info = mapping(message.get("info", message))
    time = mapping(info.get("time")).get("created")
    return f"{string(info.get('role') or info.get('type'))[:1]}{time}" if type(time) is int else ""


def _log(session: Record, messages: Iterable[object]) -> Iterator[Record]:
    """A session's records, which are the same from the database and from an export."""
    yield {"type": _SESSION, **{key: session[key] for key in sorted(session) if session[key]}}
    before = ""
    for number, message in enumerate(messages):
        info = mapping(mapping(message).get("info", message))
        id = string(info.get("id")) or str(number)
        if len(as_json(info.get("summary"))) > _LONGEST_SUMMARY:
            del info["summary"]
        yield {"type": _MESSAGE, "id": id, "after": before, "message": message}
        before = id


class OpenCodeDatabase(DatabaseSource):
    """Reads the tables of sessions and messages. Others hold logins, and a session's row its share link."""

    agent = AGENT.name

    def __init__(self, path: str, db: ForeignDatabase) -> None:
        super().__init__(path, db)
        self._tables = [table for table in ("message", "part", "session_message") if db.columns(table)]
        self._sessions: dict[str, Record] = {}
        self._upgraded: set[str] = set()
        wanted = "id directory parent_id fork_session_id title version revert time_created time_updated"
        # An upgraded database keeps its older tables, which go stale.
        for table in ("session", "session_v2"):
            if names := [name for name in wanted.split() if name in db.columns(table)]:
                for row in db.rows(f"SELECT {', '.join(names)} FROM {table} WHERE typeof(id) = 'text'"):
                    self._sessions[row[0]] = dict(zip(names, row, strict=True))
                    if table == "session_v2":
                        self._upgraded.add(row[0])
        if db.columns(newer := f"session_v{_NEWEST_VERSION + 1}"):
            self.notices.append(
                Problem(path, f"its table {newer} is newer than memtui knows, and was not read")
            )

    @staticmethod
    def recognises(db: ForeignDatabase) -> bool:
        has_sessions = any(db.columns(table) >= {"id", "directory"} for table in ("session", "session_v2"))
        return has_sessions and any(
            db.columns(table) >= {"session_id", "data"} for table in ("part", "session_message")
        )

    def sessions(self, only: str = "") -> dict[str, object]:
        """A session's own row does not change with its messages, but its count of events does."""
        events = {}
        if self.db.columns("event_sequence") >= {"aggregate_id", "seq"}:
            events = dict(self.db.rows("SELECT aggregate_id, seq FROM event_sequence"))
        latest = self._by("time_updated")[-_WATCHED:]
        return {
            id: (self._sessions[id], events.get(id), self._sizes(id, closely=id in latest))
            for id in self._by("time_created")
            if not only or only in (id, self._sessions[id].get("parent_id"))
        }

    def _by(self, column: str) -> list[str]:
        times = {id: row.get(column) for id, row in self._sessions.items()}
        return sorted(times, key=lambda id: time if type(time := times[id]) is int else 0)

    def _sizes(self, session: str, *, closely: bool) -> list[object]:
        what = "count(*), max(rowid)" + ", total(time_updated), total(length(data))" * closely
        queries = (f"SELECT {what} FROM {table} WHERE session_id = ?" for table in self._tables)
        return [next(self.db.rows(sql, (session,))) for sql in queries]

    def records(self, session: str) -> Iterator[bytes]:
        forms = (self._newer, self._older) if session in self._upgraded else (self._older, self._newer)
        for form in forms:
            if first := next(messages := form(session), None):
                row = {**self._sessions[session], "time_updated": None}
                row["revert"] = embedded(string(row.get("revert")))
                return (as_json(record).encode() for record in _log(row, chain([first], messages)))
        return iter(())

    def _older(self, session: str) -> Iterator[Record]:
        if "part" not in self._tables:
            return
        messages = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        for id, data in self.db.rows(messages, (session,)):
            rows = self.db.rows("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", (id,))
            yield {
                "info": _fields(data, id=id, sessionID=session),
                "parts": [_fields(part, id=own, sessionID=session, messageID=id) for own, part in rows],
            }

    def _newer(self, session: str) -> Iterator[Record]:
        if "session_message" in self._tables:
            sql = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"
            for id, kind, data in self.db.rows(sql, (session,)):
                yield _fields(data, id=id, type=kind)


def _fields(data: object, **columns: object) -> Record:
    """A row as an export shows it. A damaged one is kept as text."""
    text = data.decode(errors="replace") if type(data) is bytes else str(data)
    fields = embedded(text)
    return ({"unreadable": text} if fields is None else fields) | {k: str(v) for k, v in columns.items()}


READER, SOURCE = OpenCodeReader, OpenCodeDatabase
