"""Qwen Code: records that are linked as Claude Code's are, and hold messages in Gemini's form."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import ClassVar

from memtui.trajectories.connection import Connection, Dialect, Files, Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.readers.base import Attachment, ParsedLog, trajectory_id
from memtui.trajectories.readers.branches import START, Branches, random_id
from memtui.trajectories.readers.content import blocks_of
from memtui.trajectories.readers.parts import TOOLS, PartsReader, words_in
from memtui.trajectories.readers.records import (
    Record,
    mapping,
    string,
)
from memtui.trajectories.readers.tools import Like
from memtui.trajectories.types import TRIGGER

AGENT = Description(
    name="qwen",
    title="Qwen Code",
    short="qwen",
    version=1,
    home=("$QWEN_HOME", "~/.qwen"),
    places=(
        Place(
            "projects",
            ("*/chats/*.jsonl", "*/chats/archive/*.jsonl", "*/subagents/*/agent-*.jsonl"),
            base=("$QWEN_RUNTIME_DIR",),
            but="*.*.jsonl",
        ),
    ),
    subagents="../subagents/{session}",
    resume=Resume(
        command=("qwen", "--resume", "{session}"),
        log="projects/{slug}/chats/{session}.jsonl",
        found=("projects/*/chats/{session}.jsonl", "projects/*/chats/archive/{session}.jsonl"),
    ),
)
RULES = Rules(
    project=("QWEN.md", "AGENTS.md"),
    user=("QWEN.md", "AGENTS.md"),
    imports=True,
    setting=("context", "fileName"),
)
CONNECTION = Connection(
    # What `SubagentStart` answers does not reach the subagent.
    events=("UserPromptSubmit", "Stop", "SessionEnd", "SessionStart", "StopFailure", "PostToolUseFailure"),
    user=Files("settings.json", ("settings.json",)),
    project=Files(".qwen/settings.json", (".qwen/settings.json",)),
    matchers={"PostToolUseFailure": "run_shell_command"},
    timeout_unit=1000,  # older versions take milliseconds, and newer ones do from 1000 up
    windows={"shell": "powershell"},
    hooks_off=((("disableAllHooks",), True),),
    comments=True,
    dialect=Dialect(),
)

_ANSWER = re.compile(r"(?m)^\*\*(.+?)\*\*: (.+)")


class QwenReader(PartsReader):
    agent = AGENT.name
    tools: ClassVar = {**TOOLS, "notebook_edit": Like("edit")}
    own_folders = ("/.qwen/tmp/", "/.qwen/projects/", "/.qwen/plans/", "/.qwen/memories/")

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._branches = Branches()
        self._questions: dict[int, object] = {}  # by the call's place

    @staticmethod
    def recognises(record: Record) -> bool:
        """Claude Code's records have the same outer keys, and its versions start at 1."""
        if not {"uuid", "parentUuid", "sessionId"} <= record.keys():
            return False
        message = record.get("message")
        cut_short = message == {} and ("provenance" in record or string(record.get("version"))[:2] == "0.")
        return cut_short or "parts" in mapping(message) or "systemPayload" in record

    @staticmethod
    def key(record: Record) -> str:
        return string(record.get("uuid"))

    def take_header(self, record: Record) -> bool:
        self.begin(record.get("cwd"), record.get("timestamp"))
        if not self.session and (session := string(record.get("sessionId"))):
            self.session, self.subagent = session, string(record.get("agentId"))
            origin = session if self.subagent else string(mapping(record.get("forkedFrom")).get("sessionId"))
            self.parent = origin and trajectory_id(self.agent, origin)
            self.family = "" if self.subagent else random_id(record.get("uuid"))
        return bool(self.session and self.cwd)

    def take(self, record: Record) -> None:
        kind, uuid, parent = record.get("type"), string(record.get("uuid")), record.get("parentUuid", "")
        opens = parent is None and (not self.steps or record.get("subtype") == "rewind")
        self._branches.add(uuid, START if opens else string(parent), self.line, kind != "system")
        self.branch = string(record.get("gitBranch")) or self.branch
        self.move(record.get("cwd"))
        if uuid and self.is_copy(uuid):
            return
        if kind == "user":
            self._user(record, uuid)
        elif kind == "assistant":
            for self.block, part in enumerate(blocks_of(record["message"]["parts"])):
                if "functionCall" in part:
                    with self.part():
                        self._call(part["functionCall"])
                else:
                    self.say("thinking" if part.get("thought") else "reply", string(part.get("text")))
        elif kind == "tool_result":
            for part in blocks_of(record["message"]["parts"]):
                if "functionResponse" in part:
                    self._result(part["functionResponse"], mapping(record.get("toolCallResult")))
        elif kind == "system":
            self._system(string(record.get("subtype")), mapping(record.get("systemPayload")), uuid)

    def finish(self) -> ParsedLog:
        self.rewind(self._branches.abandoned())
        return super().finish()

    def _user(self, record: Record, uuid: str) -> None:
        shown = string(mapping(record.get("systemPayload")).get("displayText"))
        text, subtype = words_in(shown) or words_in(record["message"]["parts"]), record.get("subtype")
        if subtype == "cron":
            self.say("notice", text, mark=TRIGGER)
        elif subtype in ("notification", "goal_runtime") or (
            record.get("provenance", "real_user") != "real_user" and not self.subagent
        ):
            self.say("notice", text)
        elif self.hear(text):
            self._branches.add_prompt(uuid)

    def _call(self, call: Record) -> None:
        """`tool_call` reaches a tool that the model was not shown, and reads as a call of that tool."""
        name, arguments = call["name"], call.get("args")
        if name == "tool_call" and (inner := string(mapping(arguments).get("name"))):
            name, arguments = inner, mapping(arguments).get("arguments")
        at = self.call(call.get("id"), name, arguments)
        if name == "ask_user_question":
            self._questions[at] = mapping(arguments).get("questions")

    def _result(self, response: Record, details: Record) -> None:
        id, shown = response.get("id", details.get("callId")), details.get("resultDisplay")
        at = self.awaited(id)
        self.result(at, mapping(response.get("response")), string(details.get("status")), shown)
        if at is None:
            return
        if kind := string(mapping(shown).get("subagentName")):
            child = trajectory_id(self.agent, self.session, f"{kind}-{id}")
            self.steps[at] = self.steps[at]._replace(subagent=child)
        elif at in self._questions:
            self.answered(self._questions[at], dict(_ANSWER.findall(self.steps[at].output)))

    def _system(self, subtype: str, payload: Record, uuid: str) -> None:
        event = mapping(payload.get("uiEvent"))
        if subtype == "chat_compression":
            self.compacted()
        elif subtype == "custom_title":
            self.title = string(payload.get("customTitle")) or self.title
        elif subtype == "rewind":
            self._branches.add_prompt(uuid)
        elif subtype == "turn_result" and payload.get("state") == "cancelled":
            self.interrupt()
        elif string(event.get("event.name")).endswith(".api_error") and "#" * 8 in string(
            event.get("prompt_id")
        ):
            # The client's side calls, as for a title, have other ids than a turn's.
            cause = string(event.get("error_message")) or string(event.get("error"))
            self.api_error(cause)


READER = QwenReader
