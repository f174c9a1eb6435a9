"""Codex rollouts: flat, in envelopes, and paginated."""

from __future__ import annotations

import re
from collections.abc import Container
from zlib import crc32

from memtui.trajectories.connection import Connection, Files, Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.readers.base import Attachment, LogHeader, LogReader, ParsedLog, trajectory_id
from memtui.trajectories.readers.code_mode import CodeMode
from memtui.trajectories.readers.content import blocks_of, output_of, text_of
from memtui.trajectories.readers.records import Record, embedded, mapping, string
from memtui.trajectories.shell import STILL_RUNNING
from memtui.trajectories.speakers import without_editor_state
from memtui.trajectories.tags import inside
from memtui.trajectories.types import ANSWER, StepKind

AGENT = Description(
    name="codex",
    title="Codex",
    short="codex",
    version=6,
    places=(Place("sessions"), Place("archived_sessions")),
    resume=Resume(
        command=("codex", "resume", "{session}"),
        log="sessions/{time:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{session}.jsonl",
        found=("sessions/*/*/*/rollout-*-{session}.jsonl*", "archived_sessions/rollout-*-{session}.jsonl*"),
    ),
    precedence=2,
)
RULES = Rules(
    project=("AGENTS.override.md", "AGENTS.md"),
    user=("AGENTS.override.md", "AGENTS.md"),
    unless={"AGENTS.md": ("AGENTS.override.md",)},
)
CONNECTION = Connection(
    # It has no event for a failure alone.
    events=(
        "UserPromptSubmit",
        "Stop",
        "SessionEnd",
        "SessionStart",
        "SubagentStart",
        "SubagentStop",
        "PostToolUse",
    ),
    user=Files("hooks.json", ("config.toml",), ("config.toml",)),
    project=Files(".codex/hooks.json", (".codex/config.toml",), (".codex/config.toml",)),
    matchers={"PostToolUse": "Bash"},
    hooks_off=((("features", "hooks"), False),),
    servers="mcp_servers",
    notice="Codex skips a new or changed hook until you trust it: open /hooks in Codex.",
)

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call")
_INJECTED = re.compile(r"# AGENTS\.md instructions|<([a-z_]{4,40})[ >](?s:.*)</\1>\s*$|</?image[ >]")
_FAILURES = (
    "failed in sandbox",
    "apply_patch verification failed",
    "execution error",
    "exec_command failed",
    "write_stdin failed",
    "collab spawn failed",
)
_REJECTIONS = ("patch rejected by user", "exec command rejected by user")
_HEADERS = ("Chunk ID: ", "Command: ", "Wall time: ", "Exit code: ", "Process ")
_STATUS = re.compile(
    r"^(?:Process exited with code |Exit code: )(-?\d+)|^Process running with session ID (\d+)", re.M
)
_TIME_ORDERED = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class CodexReader(LogReader):
    agent = AGENT.name

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._remote = ""
        self._replaying = False
        self._has_turns = False
        self._has_prompt_events = False
        self._unconfirmed: set[int] = set()  # prompts that the model saw and the screen has not shown
        self._unpaired: dict[tuple[StepKind, bool], tuple[str, int]] = {}
        self._running: dict[str, int] = {}  # commands that have not ended, by Codex's number for them
        self._polls: dict[int, str] = {}
        self._scripts = CodeMode(self)
        self._own_from: int | None = None  # the ordinal at which a subagent's copy of its parent ends
        self._spawns: dict[str, int] = {}
        self._questions: dict[int, dict[str, str]] = {}  # of a call to the question tool, by their ids

    @staticmethod
    def recognises(record: Record) -> bool:
        if "type" not in record:
            return "record_type" in record or {"id", "timestamp", "instructions"} <= record.keys()
        flat = (
            record["type"] == "message" and "role" in record and "'input_text'" in str(record.get("content"))
        )
        return flat or (record["type"] in _ENVELOPES and "payload" in record)

    def take_header(self, record: Record) -> bool:
        kind = record.get("type")
        fields = mapping(record.get("payload", record))
        if not self.session and (kind == "session_meta" or (kind is None and "id" in record)):
            self.session = string(fields.get("id"))
            self._remote = string(mapping(fields.get("git")).get("repository_url"))
            self.branch = string(mapping(fields.get("git")).get("branch"))
            source = mapping(fields.get("source")).get("subagent")
            spawn = mapping(mapping(source).get("thread_spawn"))
            forked = string(fields.get("forked_from_id"))
            origin = forked or string(fields.get("parent_thread_id") or spawn.get("parent_thread_id"))
            self.subagent = self.session if source else ""
            # Any subagent that no agent spawned is the client's own: a reviewer, or its memory's upkeep.
            self.automated = bool(source and not spawn)
            if fields.get("source") == "exec":
                self.entry = "library" if "sdk" in string(fields.get("originator")) else "headless"
            self.parent = trajectory_id(self.agent, origin) if origin else ""
            self._replaying = bool(forked)
            if type(start := fields.get("subagent_history_start_ordinal")) is int:
                self._own_from = start
        if kind == "session_meta":
            # A fork repeats its ancestors' headers, so the last one names the whole family.
            self.family = string(fields.get("forked_from_id") or fields.get("id"))
        cwd = fields.get("cwd")
        if fields.get("type") == "message" and fields.get("role") == "user":
            cwd = inside(inside(text_of(fields.get("content")), "environment_context"), "cwd")
        self.begin(cwd, fields.get("timestamp") or record.get("timestamp"))
        return bool(self.session and self.cwd) and kind != "session_meta"

    def identity(self) -> LogHeader:
        # A subagent is a thread of its own, and its parent knows it by that id alone.
        session = self.session or (self.stem[-36:] if self.stem.startswith("rollout-") else self.stem)
        own = trajectory_id(self.agent, session)
        return LogHeader(
            own, session, self.subagent, self.parent, self.cwd, self.family, self.time, self._remote
        )

    def take(self, record: Record) -> None:
        kind = record.get("type")
        if self._own_from is not None and type(ordinal := record.get("ordinal")) is int:
            if ordinal < self._own_from:
                return
            self._replaying = False
        if kind == "event_msg":
            self._event(record["payload"])
        elif kind == "response_item":
            self._item(record["payload"])
        elif kind == "turn_context":
            self.move(record["payload"].get("cwd"))
        elif kind == "compacted":
            if not self._replaying:
                self._compacted(string(mapping(record.get("payload")).get("message")))
        elif "payload" not in record:
            self._item(record)

    def finish(self) -> ParsedLog:
        if self._has_prompt_events:
            self.dropped |= self._unconfirmed
        return super().finish()

    def _event(self, event: Record) -> None:
        kind = event.get("type")
        item = mapping(event.get("item")) if kind == "item_completed" else {}
        if kind in ("task_started", "turn_started"):
            self._turn(string(event.get("turn_id")))
        elif kind == "user_message" or item.get("type") == "UserMessage":
            self._prompt(text_of(item["content"] if item else event["message"]), shown=True)
        elif self._replaying:
            return
        elif kind == "agent_message" or item.get("type") == "AgentMessage":
            self._once("reply", text_of(item["content"] if item else event["message"]), shown=True)
        elif kind == "turn_aborted":
            self.say("interruption", "Interrupted by the user")
        elif kind == "error":
            self.say("notice", string(event.get("message")), error=True)
        elif kind in ("task_complete", "turn_complete"):
            cause = string(mapping(event.get("error")).get("message"))
            if cause and not (self.steps and self.steps[-1].text == cause.strip()):
                self.api_error(cause)
        elif kind == "sub_agent_activity" or item.get("type") == "SubAgentActivity":
            self._link(
                string(item.get("id") or event.get("event_id")), (item or event).get("agent_thread_id")
            )
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))
        elif kind == "thread_name_updated":
            self.title = string(event.get("thread_name"))
        else:
            self._scripts.record(string(item.get("type") or kind), item or event)

    def _link(self, call_id: str, child: object) -> None:
        if (at := self._spawns.get(call_id)) is not None and string(child):
            self.steps[at] = self.steps[at]._replace(subagent=trajectory_id(self.agent, string(child)))

    def _compacted(self, summary: str) -> None:
        """The model's summary may have been logged as a reply, though it was said to nobody."""
        last = self.steps[-1] if self.steps else None
        unshown = self._unpaired.get(("reply", False), ("", -1))[1] == len(self.steps) - 1
        if last and last.kind == "reply" and unshown and summary.rstrip().endswith(last.text):
            self.dropped.add(len(self.steps) - 1)
            summary = last.text
        self.compacted(summary)

    def _between_agents(self, item: Record) -> None:
        """A parent's task for this subagent, or what another agent reports."""
        head, found, words = text_of(item["content"]).partition("Payload:\n")
        sealed = (string(block.get("encrypted_content")) for block in blocks_of(item["content"]))
        words = "\n".join([words if found else head, *filter(_is_legible, sealed)]).strip()
        author, recipient = string(item.get("author")), string(item.get("recipient"))
        if self.subagent and recipient.startswith(author + "/"):
            self.say("instruction", words or ("" if "MESSAGE" in head else _task_named(recipient)))
        elif words:
            self.say("notice", f"Message from the agent {author}", output=words)

    def _roll_back(self, turns: object) -> None:
        """Codex counts a turn for each message of the user's that still stands."""
        left = turns if type(turns) is int else 1
        for at in reversed(range(len(self.steps))):
            step = self.steps[at]
            if left <= 0:
                break
            if not step.rewound:
                self.steps[at] = step._replace(rewound=True)
                unseen = self._has_prompt_events and at in self._unconfirmed
                left -= step.kind in ("prompt", "instruction") and step.tool != ANSWER and not unseen
        self.say("notice", "The user rolled the conversation back")

    def _turn(self, turn: str) -> None:
        """A fork's own part starts at the first turn that its parent lacks."""
        if not turn:
            return
        self._has_turns = True
        self.record_ids.append(turn)
        # Ids that start with their time tell a replay even when the parent's log is gone.
        timed = _TIME_ORDERED.match(turn) and _TIME_ORDERED.match(self.session)
        if turn not in self.skip and not (timed and turn[:13] < self.session[:13]):
            self._replaying = False

    def _prompt(self, text: str, shown: bool) -> None:
        text = without_editor_state(text).strip()
        if not self._has_turns:
            # Older clients give turns no id, so a prompt's words have to stand for one.
            self.record_ids.append(checksum := f"{crc32(text.encode()):08x}")
            self._replaying = self._replaying and checksum in self.skip
        if self._replaying:
            return
        self._has_prompt_events |= shown
        at, added = len(self.steps), self._once("prompt", text, shown)
        if added and not shown:
            self._unconfirmed.add(at)

    def _once(self, kind: StepKind, text: str, shown: bool) -> bool:
        """Messages are logged twice, as the model saw them and as the screen did. The first one counts."""
        twin, at = self._unpaired.get((kind, not shown), (None, 0))
        if twin is not None and twin.replace("[image]", "").strip() == text.replace("[image]", "").strip():
            del self._unpaired[kind, not shown]
            self._unconfirmed.discard(at)
            return False
        self._unpaired[kind, shown] = (text, len(self.steps))
        return self.hear(text) if kind == "prompt" else self.say(kind, text)

    def _item(self, item: Record) -> None:
        kind = string(item.get("type"))
        if kind == "message" and item.get("role") == "user":
            texts = (text_of(block).strip() for block in blocks_of(item["content"]))
            if words := "\n".join(text for text in texts if not _INJECTED.match(text)):
                self._prompt(words, shown=False)
        elif self._replaying:
            return
        elif kind == "agent_message":
            self._between_agents(item)
        elif kind in _CALLS:
            self._call(kind, item)
        elif kind.endswith("_output") and "call_id" in item:
            self._output(item)
        elif kind == "message" and item.get("role") == "assistant":
            self._once("reply", text_of(item["content"]), shown=False)
        elif kind == "reasoning" and item.get("summary"):
            self.say("thinking", text_of(item["summary"]))

    def _call(self, kind: str, item: Record) -> None:
        tool = string(item.get("name")) or kind.removesuffix("_call")
        if (namespace := string(item.get("namespace"))).startswith("mcp"):
            tool = f"{namespace.rstrip('_')}__{tool}"
        arguments = item.get("arguments", item.get("input", item.get("action")))
        call_id = str(item.get("call_id"))
        if tool == "exec" and kind == "custom_tool_call":
            self._scripts.start(call_id, string(arguments))
            return
        if tool not in ("write_stdin", "wait", "spawn_agent", "request_user_input"):
            self.call(call_id, tool, arguments)
            return
        fields = embedded(arguments) or {} if type(arguments) is str else mapping(arguments)
        if tool == "write_stdin":
            typed = string(fields.get("chars")).replace("\x03", "Ctrl+C")
            self._polls[self.call(call_id, tool, {"input": typed or "(wait)"})] = str(
                fields.get("session_id")
            )
        elif tool == "spawn_agent":
            if "task_name" in fields and not _is_legible(string(fields.get("message"))):
                fields["message"] = _task_named(string(fields["task_name"]))
            self._spawns[call_id] = self.call(call_id, tool, fields)
        elif tool == "request_user_input":
            asked = {each["id"]: string(each.get("question")) for each in fields.get("questions", ())}
            self._questions[self.call(call_id, tool, fields)] = asked
        elif not self._scripts.wait(call_id, str(fields.get("cell_id"))):
            self.call(call_id, tool, arguments)

    def _output(self, item: Record) -> None:
        if self._scripts.end(str(item["call_id"]), item.get("output")):
            return
        at = self.awaited(item["call_id"])
        text = output_of(item.get("output"))
        if at is not None and (asked := self._questions.pop(at, None)):
            for name, chosen in mapping((embedded(text) or {}).get("answers")).items():
                self.decide(asked.get(name, name), ", ".join(chosen["answers"]))
        if text.startswith(_HEADERS) and "Output:" in text:
            self._process_output(at, text)
        elif '"metadata"' in text and (wrapped := embedded(text)) and "output" in wrapped:
            self.answer(
                at, output_of(wrapped["output"]), bool(mapping(wrapped.get("metadata")).get("exit_code"))
            )
        else:
            rejected = text.startswith(_REJECTIONS)
            self.answer(at, text, rejected or text.startswith(_FAILURES), rejected)
            if text.startswith("{"):
                self._link(str(item["call_id"]), (embedded(text) or {}).get("agent_id"))

    def _process_output(self, at: int | None, text: str) -> None:
        """What a later poll brings back goes to the command that it waited for, exit code included."""
        header, _, output = text.partition("\nOutput:")
        output = output.removeprefix("\n")
        status = _STATUS.search(header)
        code, process = status.groups() if status else (None, None)
        if at is not None and (command := self._running.pop(self._polls.pop(at, ""), None)) is not None:
            self.answer(at, "")
            at, output = command, self.steps[command].output.removesuffix(STILL_RUNNING) + output
        if process and at is not None:
            self._running[process] = at
            output += STILL_RUNNING
        self.answer(at, output, code not in (None, "0"))


def _is_legible(message: str) -> bool:
    """Some providers encrypt what agents tell each other, which leaves one unbroken word."""
    return " " in message.strip() or not message.isascii()


def _task_named(path: str) -> str:
    return path.rpartition("/")[2].replace("_", " ")


READER = CodexReader
