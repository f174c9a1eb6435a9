"""GitHub Copilot CLI: a session is a file of events, which its subagents share."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import ClassVar

from memtui.trajectories.connection import Connection, Dialect, Files, Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.readers.base import Attachment, LogReader, ParsedLog, too_new
from memtui.trajectories.readers.branches import Branches, random_id
from memtui.trajectories.readers.content import output_of, text_of, without_payload
from memtui.trajectories.readers.records import (
    Record,
    mapping,
    string,
)
from memtui.trajectories.readers.tools import Like
from memtui.trajectories.shell import SHELL_TOOLS
from memtui.trajectories.tags import inside
from memtui.trajectories.types import TRIGGER

AGENT = Description(
    name="copilot",
    title="Copilot CLI",
    short="copilot",
    version=1,
    home=("$COPILOT_HOME", "~/.copilot"),
    places=(Place("session-state", ("*.jsonl", "*/events.jsonl")),),
    resume=Resume(
        command=("copilot", "--resume", "{session}"),
        log="session-state/{session}/events.jsonl",
        found=("session-state/{session}/events.jsonl", "session-state/{session}.jsonl"),
    ),
)
RULES = Rules(
    project=(
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
        ".claude/rules/**/*.md",
    ),
    user=("copilot-instructions.md",),
    imports=True,
)
CONNECTION = Connection(
    # Under Claude Code's names for the events, it sends Claude Code's fields.
    events=("UserPromptSubmit", "Stop", "SessionEnd", "SessionStart", "SubagentStart", "PostToolUse"),
    user=Files("hooks/memtui.json", ("mcp-config.json",), ("settings.json",)),
    # Not `.mcp.json`, which it reads too: that entry is Claude Code's to add and remove.
    project=Files(".github/hooks/memtui.json", (".github/mcp.json",)),
    matchers={"PostToolUse": "Bash|bash|powershell"},
    preamble={"version": 1},
    hooks_off=((("disableAllHooks",), True),),
    server={"type": "stdio", "tools": ["*"]},
    comments=True,
    dialect=Dialect(
        names={"": "SubagentStart"},
        output=("tool_result", "text_result_for_llm"),
        failed=r"with exit code -?[1-9]\d*>\s*\Z",
        log="{session}/events.jsonl",
        bare_answer=True,
    ),
)

_NEWEST_VERSION = 1
_EXIT = re.compile(r"<([^<>\n]{0,200})exit code (-?\d{1,12})>\s*$")
_RUNNING = re.compile(
    r"<([^<>\n]{0,200})(?:still running|started in [\w ]{0,20}background)([^<>]{0,600})>\s*$"
)
_SHELL_ID = re.compile(r"(?:shellId|sessionId|\bid): ([\w-]+)")
_HOOK_GUIDANCE = re.compile(r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance from ')
_SPOKEN = ("user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")


class CopilotReader(LogReader):
    """A subagent's calls are steps of its parent's episode, and its words are notices."""

    agent = AGENT.name
    tools: ClassVar = {"create": Like("write"), "rg": Like("grep"), "write_agent": Like("agent")}
    own_folders = ("/.copilot/session-state/",)
    rewrites = True  # A rewind cuts the file short.

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        if self.stem == "events":
            self.stem = ["", *re.split(r"[/\\]", name)][-2]
        self._branches = Branches()
        self._lines: dict[str, int] = {}  # of events, by id
        self._own_commands: set[str] = set()  # the ids of the calls that the human made
        self._running: dict[str, int] = {}  # the places of commands that went on, by their shell
        self._questions: dict[int, str] = {}

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        return type(record.get("data")) is dict and kind in ("session.start", "session.resume", *_SPOKEN)

    @staticmethod
    def key(record: Record) -> str:
        return string(record.get("id"))

    def take_header(self, record: Record) -> bool:
        kind, data = record.get("type"), mapping(record.get("data"))
        context = data if kind == "session.context_changed" else mapping(data.get("context"))
        self.begin(context.get("cwd"), record.get("timestamp"))
        if kind == "session.start":
            self.session = self.session or string(data.get("sessionId"))
        elif kind == "session.info" and data.get("infoType") == "folder_trust":
            # Early versions name their folder nowhere else.
            self.begin(string(data.get("message")).partition("Folder ")[2].partition(" has been added")[0])
        elif kind == "user.message":
            self.family = self.family or random_id(record.get("id"))
        return kind == "user.message" and bool(self.cwd)

    def take(self, record: Record) -> None:
        kind, data, id = record.get("type"), mapping(record.get("data")), string(record.get("id"))
        self._branches.add(id, string(record.get("parentId")), self.line, kind in _SPOKEN)
        self._lines[id] = self.line
        if kind in _SPOKEN and id and self.is_copy(id):
            return
        delegated = bool(record.get("agentId") or data.get("parentToolCallId"))
        if kind == "user.message":
            self._user(data, id, delegated)
        elif kind == "assistant.message":
            self.say("thinking", string(data.get("reasoningText")))
            self.say("notice" if delegated else "reply", text_of(data.get("content")))
        elif kind == "assistant.reasoning":
            self.say("thinking", string(data.get("content")))
        elif kind == "tool.execution_start":
            self._call(data)
        elif kind == "tool.execution_complete":
            self._result(data)
        elif kind == "tool.user_requested":
            self._own_commands.add(str(data.get("toolCallId")))
            self.shell_escape(string(mapping(data.get("arguments")).get("command")), "")
        elif kind == "system.notification":
            text = string(data.get("content"))
            self.say("notice", inside(text, "system_notification") or text)
        elif not delegated:
            self._session_event(string(kind), data)

    def finish(self) -> ParsedLog:
        self.deleted |= self._branches.abandoned()
        self.rewind(self.deleted)
        return super().finish()

    def _session_event(self, kind: str, data: Record) -> None:
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = mapping(data.get("context")) or data
            self.move(context.get("cwd"))
            self.branch = string(context.get("branch")) or self.branch
            if type(version := data.get("version")) is int and version > _NEWEST_VERSION:
                self.report(too_new(version, _NEWEST_VERSION))
        elif kind == "abort":
            self.interrupt()
        elif kind == "session.title_changed":
            self.title = string(data.get("title")) or self.title
        elif kind == "session.task_complete":
            self.say("reply", string(data.get("summary")))
        elif kind == "session.compaction_complete" and data.get("success") is not False:
            self.compacted()
        elif kind == "session.error":
            self.api_error(string(data.get("message")))
        elif kind == "session.snapshot_rewind":
            self.deleted.update(range(self._lines.get(data["upToEventId"], self.line), self.line))

    def _user(self, data: Record, id: str, delegated: bool) -> None:
        text, source = text_of(data["content"]), string(data.get("source"))
        if delegated:
            self.say("notice", text)
        elif source.startswith("schedule"):
            self.say("notice", text, mark=TRIGGER)
        elif source not in ("", "user") or data.get("isAutopilotContinuation"):
            self.say("notice", text)
        elif self.hear(text):
            self._branches.add_prompt(id)

    def _call(self, data: Record) -> None:
        if (id := str(data.get("toolCallId"))) in self._own_commands or id in self._calls:
            return
        at = self.call(id, data["toolName"], data.get("arguments"))
        if data["toolName"] == "ask_user":
            self._questions[at] = string(mapping(data.get("arguments")).get("question"))

    def _result(self, data: Record) -> None:
        result, error = mapping(data.get("result")), mapping(data.get("error"))
        output = output_of(result.get("content")) or string(error.get("message")) or string(data.get("error"))
        output, failed = _HOOK_GUIDANCE.split(output, 1)[0], data.get("success") is False
        if data.get("isUserRequested") or str(data.get("toolCallId")) in self._own_commands:
            self.shell_escape("", output)
        elif (at := self.awaited(data.get("toolCallId"))) is None:
            self.answer(at, output, failed)
        elif failed and (error.get("code") == "rejected" or output.startswith("The user rejected")):
            self.answer(at, "Rejected by the user", True, rejected=True)
            self.hear(output.partition("feedback: ")[2])
        elif self.steps[at].tool.rpartition("_")[2] in SHELL_TOOLS:
            self._command(
                at, without_payload(output), mapping(data.get("shellExecution")).get("exitCode"), failed
            )
        else:
            self.answer(at, output, failed)
            if not failed:
                self.take_diff(at, result.get("detailedContent"))
            if at in self._questions and output.startswith(("User selected: ", "User responded: ")):
                self.decide(self._questions[at], output.partition(": ")[2])

    def _command(self, at: int, output: str, code: object, failed: bool) -> None:
        """A command that fails is logged as a call that succeeded. A slow one is asked after later."""
        start = max(len(output) - 1000, 0)
        if ended := _EXIT.search(output, start):
            shell = _SHELL_ID.search(ended[1])
            if shell and self.steps[at].tool not in SHELL_TOOLS and shell[1] in self._running:
                # The call that asks after a command has not failed; the command has.
                self.answer(at, "")
                at = self._running.pop(shell[1])
            self.exited(at, output[: ended.start()], int(ended[2]), failed)
        elif type(code) is int:
            self.exited(at, output, code, failed)
        elif (going := _RUNNING.search(output, start)) and self.steps[at].tool in SHELL_TOOLS:
            if shell := _SHELL_ID.search(going[0]):
                self._running[shell[1]] = at
            self.exited(at, output[: going.start()], None, failed)
        else:
            self.answer(at, output, failed)


READER = CopilotReader
