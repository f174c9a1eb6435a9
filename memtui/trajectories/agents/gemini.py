"""Gemini CLI: a session is a file of JSON Lines, or before 0.39 one JSON document."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import ClassVar

from memtui.projects import file_text
from memtui.trajectories.connection import Connection, Dialect, Files, Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.paths import folders_above, paths_in
from memtui.trajectories.readers.base import Attachment, LogHeader, ParsedLog, trajectory_id
from memtui.trajectories.readers.content import blocks_of, text_of
from memtui.trajectories.readers.parts import TOOLS, PartsReader, words_in
from memtui.trajectories.readers.records import (
    Record,
    embedded,
    items,
    mapping,
    mappings,
    string,
)
from memtui.trajectories.readers.tools import Like
from memtui.trajectories.tags import inside

AGENT = Description(
    name="gemini",
    title="Gemini CLI",
    short="gemini",
    version=1,
    home=("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
    places=(
        Place("tmp", ("*/chats/*.json", "*/chats/*.jsonl", "*/chats/*/*.json", "*/chats/*/*.jsonl")),
        # Inside macOS's sandbox.
        Place(".cache/.gemini/tmp", ("*/chats/*.jsonl", "*/chats/*/*.jsonl"), ("$GEMINI_CLI_HOME", "~")),
    ),
    subagents="{session}",
    resume=Resume(
        command=("gemini", "--resume", "{session}"),
        log="tmp/{slug}/chats/session-{time:%Y-%m-%dT%H-%M}-{session:.8}.jsonl",
        found=("tmp/*/chats/session-*-{session:.8}.json*",),
        # Otherwise it is deleted again for its age.
        last_line='{"$set":{"lastUpdated":"NOW"}}',
    ),
)
RULES = Rules(
    project=("GEMINI.md",),
    user=("GEMINI.md",),
    imports=True,
    setting=("context", "fileName"),
    setting_adds=True,
)
CONNECTION = Connection(
    events=("BeforeAgent", "AfterAgent", "SessionEnd", "SessionStart", "AfterTool"),
    user=Files("settings.json", ("settings.json",)),
    project=Files(".gemini/settings.json", (".gemini/settings.json",)),
    matchers={"AfterTool": "run_shell_command"},
    timeout_unit=1000,
    hooks_off=((("hooksConfig", "enabled"), False),),
    comments=True,
    dialect=Dialect(
        names={"BeforeAgent": "UserPromptSubmit", "AfterAgent": "Stop", "AfterTool": "PostToolUse"},
        added=r"\A<hook_context>[^<]*</hook_context>",
        output=("tool_response", "llmContent"),
        failed=r"\nExit Code: -?[1-9]\d*(?:\n(?:Signal|Background|Process Group|</untrusted).*)*\s*\Z",
    ),
    notice="Gemini CLI starts the MCP server only in a folder that you trust.",
)

# The key of a record that memtui adds for a document, which shows a rewind only by what it no longer holds.
_FOLLOWS = "memtui.follows"
_WORKSPACE = re.compile(r"Workspace Directories:\*\*\s+- (.+)|currently working in the directory: (.+)")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_SUMMARY = "</state_snapshot>"
_NUDGES = (
    "System: Please continue.",
    "System: Potential loop detected",
    "You have stopped calling tools",
    "You have exceeded the ",
)
_ENDED = ("success", "error", "cancelled")


class GeminiReader(PartsReader):
    """A message is written again whenever it grows. Each step stays on the line that first held it."""

    agent = AGENT.name
    tools: ClassVar = {**TOOLS, "invoke_agent": Like("agent"), "delegate_to_agent": Like("agent")}
    own_folders = ("/.gemini/tmp/",)
    unplaced = True

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._hash = ""
        self._paths: list[str] = []  # that its calls name, until its folder is known
        self._starts: list[object] = []  # of each file that went into this log
        self._lines: dict[str, int] = {}  # the first of each message, by id
        self._spoken: set[str] = set()
        self._called: dict[str, int] = {}  # the places of calls, by id
        self._messages: dict[int, str] = {}  # the id of the message on each line
        self._left: set[int] = set()  # lines that a record says were rewound
        self._gone: set[int] = set()  # lines from what a document no longer holds
        self._command_at: int | None = None  # the place of the last words that look like a slash command
        self._settled = 0  # how many steps there were at the last patch of the header

    @staticmethod
    def recognises(record: Record) -> bool:
        """By its header, or if that line is broken, by an answer."""
        if record.get("type") == "gemini":
            return {"id", "timestamp", "content"} <= record.keys()
        return "sessionId" in record and "projectHash" in record and "messages" not in record

    @staticmethod
    def recognises_document(start: Record, head: str) -> bool:
        return {"sessionId", "projectHash", "messages"} <= start.keys()

    @staticmethod
    def records_in(document: Record) -> Iterator[object]:
        """The lines that Gemini itself makes of a document when it resumes one."""
        yield {key: value for key, value in document.items() if key != "messages"}
        before = ""
        for message in items(document.get("messages")):
            if mapping(message).get("type") == "user":
                yield {_FOLLOWS: before, "prompt": message.get("id")}
            yield message
            before = string(mapping(message).get("id"))

    def take_header(self, record: Record) -> bool:
        if "projectHash" in record and not self.session:
            self.session, self._hash = string(record.get("sessionId")), string(record["projectHash"])
            self.begin(None, record.get("startTime"))
            if record.get("kind") == "subagent":
                self._as_subagent(record)
        for message in mappings(mapping(record.get("$set")).get("messages"))[:1] or [record]:
            if message.get("type") == "user":
                self.begin(None, message.get("timestamp"))
                context = inside(text_of(message.get("content")), "session_context")
                if stated := _WORKSPACE.search(context):
                    self.begin((stated[1] or stated[2]).strip())
            for call in mappings(message.get("toolCalls")):
                self._paths += paths_in(call.get("args")) + paths_in(call.get("resultDisplay"))
        return bool(self.session and self.cwd)

    def _as_subagent(self, header: Record) -> None:
        """Its file is in a folder named after its parent. Older ones carry their parent's session id."""
        *_, above, folder, _ = ["", "", *re.split(r"[/\\]", self.name)]
        if folder == "chats":
            self.parent = trajectory_id(self.agent, self.session)
            self.session = f"{self.session}-{int((self.time or 0) * 1000)}"
        elif above == "chats":
            self.parent = trajectory_id(self.agent, folder)
        self.subagent = self.session
        if type(folders := header.get("directories")) is list and folders:
            self.begin(folders[0])

    def identity(self) -> LogHeader:
        return super().identity()._replace(id=trajectory_id(self.agent, self.session or self.stem))

    def locate(self, folders: Callable[[], Iterable[str]]) -> str:
        """From the marker beside `chats`, the list of projects, the log's own words, or else its hash."""
        listed: dict[str, object] = {}
        if filed := next((each.parent for each in Path(self.name).parents[:2] if each.name == "chats"), None):
            if marked := file_text(filed / ".project_root").strip():
                # On Windows it is in lower case.
                written = folders_above([self.cwd, *self._paths])
                return next((folder for folder in written if folder.lower() == marked), marked)
            listed = _projects(filed.parent.parent)
            if named := next((folder for folder, name in listed.items() if name == filed.name), ""):
                return named
        if self.cwd:
            return self.cwd
        tried = folders_above([*self._paths, *listed, *folders()])
        return next((folder for folder in tried if _hash_of(folder) == self._hash), "")

    @staticmethod
    def folder_name(cwd: str, home: Path) -> str:
        name = string(_projects(home).get(cwd))
        return name if re.fullmatch(r"[\w-]+", name) else _hash_of(cwd)

    def take(self, record: Record) -> None:
        if "$set" in record:
            self._set(record["$set"])
        elif "$patch" in record:
            self._patch(record["$patch"])
        elif "$rewindTo" in record:
            self._left.update(range(self._lines.get(record["$rewindTo"], self.line), self.line))
        elif _FOLLOWS in record:
            self.deleted.add(self.line)
            self._follow(record[_FOLLOWS], record["prompt"])
        elif "projectHash" in record:
            self._starts.append(record.get("startTime"))
            self.title = string(record.get("summary")) or self.title
        elif "type" in record:
            self._message(record, string(record.get("id")) or f"line {self.line}")

    def finish(self) -> ParsedLog:
        self.deleted.update(line for line, id in self._messages.items() if self._lines[id] in self._gone)
        self.rewind(self._left | self._gone)
        return super().finish()

    def _set(self, fields: Record) -> None:
        """`messages` is the history as the model now gets it. The turns before it were said all the same."""
        self._settled = len(self.steps)
        self.title = string(fields.get("summary")) or self.title
        for message in mappings(fields.get("messages")):
            if (id := string(message.get("id"))) not in self._spoken and _is_summary(message):
                self._spoken.add(id)
                self.stamp = message.get("timestamp")
                self.compacted()

    def _patch(self, patch: Record) -> None:
        """A new history is logged as messages, without the header's patch that follows each real one."""
        if patch.get("removeIds") or patch.get("orderIds"):
            recent = range(self._settled, len(self.steps))
            self.dropped.update(at for at in recent if self.steps[at].kind in ("prompt", "reply"))
        self._settled = len(self.steps)

    def _follow(self, before: str, prompt: str) -> None:
        if prompt in self._lines or before == next(reversed(self._lines), ""):
            return
        if before in self._lines:
            later = (line for line in self._lines.values() if line > self._lines[before])
            self._gone.update(range(min(later, default=self.line), self.line))
        elif not before and self._starts and self._starts[0] == self._starts[-1]:
            self._gone.update(range(self.line))

    def _message(self, message: Record, id: str) -> None:
        kind, is_new = message["type"], id not in self._lines
        self._lines.setdefault(id, self.line)
        self._messages[self.line] = id
        if kind == "gemini":
            self._answer(message, id, is_new)
        elif not is_new:
            return
        elif kind == "user":
            self._user(message, id)
        elif (text := words_in(message.get("content"))) == "Request cancelled.":
            self.interrupt()
        elif kind == "error":
            self.say("notice", text, error=True)
        elif self.steps:
            self.say("notice", text)

    def _user(self, message: Record, id: str) -> None:
        sent = words_in(message["content"])
        if _is_summary(message):
            self._spoken.add(id)
            self.compacted()
        elif any("functionResponse" in part for part in blocks_of(message["content"])):
            return
        elif sent.startswith(_NUDGES):
            self.say("notice", sent)
        elif _SLASH_COMMAND.match(sent):
            self._command_at = len(self.steps)
            self.say("notice", sent)
        else:
            self.hear(words_in(message.get("displayContent")) or sent)

    def _answer(self, message: Record, id: str, is_new: bool) -> None:
        if is_new and self._command_at == len(self.steps) - 1:
            # The client answers its own commands. What the model answers was a request: "/health is down".
            self.steps[-1] = self.steps[-1]._replace(kind="instruction" if self.subagent else "prompt")
        for thought in mappings(message.get("thoughts")) if is_new else ():
            self.say("thinking", f"{string(thought.get('subject'))}\n{string(thought.get('description'))}")
        if id not in self._spoken and self.say("reply", words_in(message.get("content"))):
            self._spoken.add(id)
        for number, call in enumerate(mappings(message.get("toolCalls"))):
            with self.part():
                self._call(call, f"{id} {call.get('id') or number}")

    def _call(self, call: Record, id: str) -> None:
        if id not in self._called:
            self._called[id] = self.call(id, call["name"], call.get("args"))
        status = string(call.get("status"))
        if status not in _ENDED or (at := self.awaited(id)) is None:
            return
        responses = [mapping(part.get("functionResponse")) for part in blocks_of(call.get("result"))]
        # Once output is masked, a call's result holds those of the calls that were made with it too.
        own = [each for each in responses if each.get("id") == call.get("id")] or responses
        response = mapping(own[0].get("response")) if own else {}
        self.stamp = call.get("timestamp") or self.stamp
        self.result(at, response, status, call.get("resultDisplay"))
        if child := string(call.get("agentId")):
            self.steps[at] = self.steps[at]._replace(subagent=trajectory_id(self.agent, child))
        elif call["name"] == "ask_user" and status == "success":
            self.answered(mapping(call.get("args")).get("questions"), self.steps[at].output)


def _is_summary(message: Record) -> bool:
    return message.get("type") == "user" and text_of(message.get("content")).rstrip().endswith(_SUMMARY)


def _projects(home: Path) -> Record:
    """The name of each project's folder of logs, by the project's path."""
    return mapping(mapping(embedded(file_text(home / "projects.json"))).get("projects"))


def _hash_of(folder: str) -> str:
    return sha256(folder.encode("utf-8", "replace")).hexdigest()


READER = GeminiReader
