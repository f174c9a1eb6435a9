"""Claude Code transcripts, and the files of their subagents."""

from __future__ import annotations

import re
from collections.abc import Container
from contextlib import suppress

from memtui.text.dates import parse_time
from memtui.trajectories.connection import Connection, Files, Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.readers.base import Attachment, LogHeader, LogReader, ParsedLog, trajectory_id
from memtui.trajectories.readers.branches import START, Branches
from memtui.trajectories.readers.content import blocks_of, output_of, text_of, without_payload
from memtui.trajectories.readers.records import Record, as_json, mapping, string
from memtui.trajectories.readers.tools import hunks_diff
from memtui.trajectories.shell import STILL_RUNNING
from memtui.trajectories.speakers import Entry, human_words, is_scripted
from memtui.trajectories.tags import inside, without_tags
from memtui.trajectories.types import SCRIPTED

AGENT = Description(
    name="claude-code",
    title="Claude Code",
    short="claude",
    version=7,
    places=(Place("projects"),),
    resume=Resume(
        command=("claude", "--resume", "{session}"),
        log="projects/{slug}/{session}.jsonl",
        found=("projects/*/{session}.jsonl",),
        beside=("tool-results",),
    ),
    precedence=4,
)
RULES = Rules(
    project=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md", "AGENTS.md"),
    user=("CLAUDE.md",),
    unless={"AGENTS.md": ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")},
    imports=True,
)
CONNECTION = Connection(
    events=(
        "UserPromptSubmit",
        "Stop",
        "SessionEnd",
        "SessionStart",
        "SubagentStart",
        "SubagentStop",
        "StopFailure",
        "PostToolUseFailure",
    ),
    user=Files("settings.json", (".claude.json",)),
    # The command holds this machine's paths, so it belongs in the file that is not committed.
    project=Files(".claude/settings.local.json", (".mcp.json",), (".claude/settings.json",)),
    matchers={"PostToolUseFailure": "Bash|PowerShell"},
    hooks_off=((("disableAllHooks",), True),),
    server={"type": "stdio"},
)

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "permission-mode", "last-prompt", "ai-title")
# Each kind of record that names a session, and its field. The human's choice comes first.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_REJECTIONS = ("The user doesn't want to proceed", "The user doesn't want to take this action")
# Slash commands that work the client and ask nothing of the agent.
_HOUSEKEEPING = """
add-dir agents bashes bug clear color compact config context copy cost doctor effort exit export fast feedback
help hooks ide keybindings login logout mcp memory model output-style permissions plugin plugins quit
release-notes reload-plugins remote-control rename resume rewind sandbox skills stats status tasks
terminal-setup theme todos upgrade usage vim
"""
_HOUSEKEEPING_COMMANDS = frozenset(_HOUSEKEEPING.split())
_ENTRIES: dict[str, Entry] = {"sdk-cli": "headless", "sdk-ts": "library", "sdk-py": "library"}
_ANSWERED = re.compile(r'"([^"\n]{1,500})"="(.{0,4000}?)"(?=, "|\.| user notes|$)', re.S)


class ClaudeReader(LogReader):
    agent = AGENT.name

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._first_uuid = self._opening = self._forked_from = ""
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}  # by the id of the last record that each sums up
        self._seen: set[str] = set()
        # A quick result can be logged before its call: its stand-in's place, its line, and itself.
        self._early: dict[str, tuple[int, int, Record, Record]] = {}
        self._branches = Branches()
        self._linked_line = 0  # the last line that is part of the conversation
        self._command = ("", "")  # the id and time of the last slash command that expands to a template
        self._queued: list[str] = []
        self._absorbed: dict[str, int] = {}  # the places of prompts that only the queue has shown so far
        self._delivered: set[str] = set()
        self._started: float | None = None  # logged only where a hook runs at start-up

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        return (
            "parentUuid" in record
            or "leafUuid" in record
            or kind in _BOOKKEEPING
            or (kind in ("user", "assistant") and "message" in record)
            or (kind in ("system", "attachment", "progress", "mode") and "sessionId" in record)
        )

    def take_header(self, record: Record) -> bool:
        self.session = self.session or string(record.get("sessionId"))
        self.begin(record.get("cwd"), record.get("timestamp"))
        if not self._first_uuid and ("uuid" in record or "message" in record):
            self._first_uuid = string(record.get("uuid"))
            # Logs written by other tools reuse ids such as "u1", so the id alone does not make a copy.
            said = as_json([record.get("timestamp"), mapping(record.get("message")).get("content")])
            self._opening = self._first_uuid and trajectory_id(self.agent, self._first_uuid, said)
            self._forked_from = string(mapping(record.get("forkedFrom")).get("sessionId"))
            if record.get("isSidechain") is True and not self.steps:
                named = self.stem.removeprefix("agent-") if self.stem.startswith("agent-") else ""
                self.subagent = string(record.get("agentId")) or named
        return bool(self.session and self.cwd and self._first_uuid and self.time is not None)

    def identity(self) -> LogHeader:
        # A resumed session's file can open with records that still carry the old session's id.
        by_name = not self.subagent and _UUID.fullmatch(self.stem)
        session = self.stem if by_name else self.session or self.stem
        origin = session if self.subagent else self._forked_from
        parent = trajectory_id(self.agent, origin) if origin else ""
        own = trajectory_id(self.agent, session, self.subagent)
        family = "" if self.subagent else self._opening
        return LogHeader(own, session, self.subagent, parent, self.cwd, family, self.time)

    def take(self, record: Record) -> None:
        kind = record.get("type")
        if uuid := record.get("uuid"):
            self._add_branch(str(uuid), record)
            if self._is_replay(str(uuid)):
                return
        if kind == "file-history-snapshot":
            self._linked_line = self.line
        elif kind == "assistant":
            self._assistant(record)
        elif kind == "user":
            self._user(record)
        elif kind == "attachment":
            queued = record["attachment"]
            if self._started is None and queued.get("hookName") == "SessionStart:startup":
                self._started = parse_time(record.get("timestamp"))
            if queued.get("type") == "queued_command":
                human = queued.get("commandMode", "prompt") == "prompt" and _is_human(queued)
                self._deliver(text := text_of(queued["prompt"]))
                self._words(text, human)
        elif kind == "queue-operation":
            self._queue(record)
        elif kind == "system":
            self._system(record)
        self._take_names(string(kind), record)

    def _take_names(self, kind: str, record: Record) -> None:
        if (branch := record.get("gitBranch")) and branch != "HEAD":
            self.branch = string(branch)
        if kind in _TITLES and (title := string(record.get(_TITLES[kind]))):
            self._titles[kind] = title
        elif kind == "summary":
            self._summaries[string(record.get("leafUuid"))] = string(record.get("summary"))

    def finish(self) -> ParsedLog:
        # A log often opens with the summaries of other sessions.
        own = [text for leaf, text in self._summaries.items() if not leaf or leaf in self._seen]
        self.title = next(filter(None, [*map(self._titles.get, _TITLES), *reversed(own)]), "")
        if self._started is not None and self.steps and (first := self.steps[0]).kind == "prompt":
            waited = (first.time or 0) - self._started
            if is_scripted(self.entry, first.text, waited):
                self.steps[0] = first._replace(kind="instruction", tool=SCRIPTED)
        if left := self._branches.abandoned():
            self.rewind(left)
        return super().finish()

    def _add_branch(self, uuid: str, record: Record) -> None:
        parent, kind = record.get("parentUuid", ""), record.get("type")
        # After a gap in the log, a missing parent may mean only that its writer lost track.
        follows = not self.steps or self._linked_line == self.line - 1
        if parent is None and kind == "user" and follows and record.get("sessionId") == self.session:
            parent = START
        self._branches.add(uuid, string(parent), self.line, kind in ("user", "assistant"))
        self._linked_line = self.line

    def _is_replay(self, uuid: str) -> bool:
        if uuid in self._seen:
            return True
        self._seen.add(uuid)
        return self.is_copy(uuid)

    def _assistant(self, record: Record) -> None:
        message = record["message"]
        self.move(record.get("cwd"))
        if record.get("isApiErrorMessage"):
            self.say("notice", text_of(message["content"]), error=True)
            return
        if message.get("model") == "<synthetic>":  # The client's filler, such as "No response requested."
            return
        for self.block, block in enumerate(blocks_of(message["content"])):
            kind = block.get("type")
            if kind == "tool_use":
                self._call(block)
            elif kind == "text":
                self.say("reply", text_of(block))
            elif kind == "thinking":
                self.say("thinking", string(block.get("thinking")))

    def _call(self, block: Record) -> None:
        at = self.call(block.get("id"), string(block.get("name")), block.get("input"))
        if early := self._early.pop(string(block.get("id")), None):
            stand_in, line, result, details = early
            self.dropped.add(stand_in)
            self._result(self.awaited(block["id"]), result, details)
            self.steps[at] = self.steps[at]._replace(result_line=line)

    def _system(self, record: Record) -> None:
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self.compacted()
        elif subtype == "api_error":
            error = mapping(record.get("error"))
            cause = string(error.get("formatted")) or string(error.get("message"))
            self.api_error(cause)

    def _user(self, record: Record) -> None:
        blocks = blocks_of(record["message"]["content"])
        results = [block for block in blocks if block.get("type") == "tool_result"]
        details = mapping(record.get("toolUseResult")) if len(results) == 1 else {}
        stopped = record.get("toolCallEnded") == "stopped_during_run"
        for block in results:
            call_id, stand_in = string(block.get("tool_use_id")), len(self.steps)
            at = self.awaited(call_id)
            self._result(at, block, details, stopped)
            if at is None:
                self._early[call_id] = (stand_in, self.line, block, details)
            elif stopped:
                self.say("interruption", "Interrupted by the user")
            elif self.steps[at].rejected:
                feedback = output_of(block["content"]).partition("the user said:")[2]
                self._words(feedback.partition("\n\nNote: The user's next")[0], human=True)
            elif self.steps[at].tool == "AskUserQuestion" and not self.steps[at].error:
                self._answers(details, self.steps[at].output)
        # A summary retells earlier steps, and any payload among them without its mark.
        if record.get("isMeta") or record.get("isCompactSummary") or len(results) == len(blocks):
            return
        text = text_of([block for block in blocks if block.get("type") != "tool_result"])
        if record.get("isSidechain") and not text.startswith(("<", "[Request interrupted")):
            self.say("instruction", text)
        elif (record.get("parentUuid"), record.get("timestamp")) == self._command:
            self.say("notice", text)  # The command's template, where the client did not mark it.
        else:
            self.entry = _ENTRIES.get(string(record.get("entrypoint")), self.entry)
            if self.steps and self._absorbed.get(text.strip()) == len(self.steps) - 1:
                self._deliver(text)
            if self._words(text, _is_human(record) and not results):
                self._branches.add_prompt(string(record.get("uuid")))
            if text.startswith("<command-message>"):
                self._command = (string(record.get("uuid")), string(record.get("timestamp")))

    def _answers(self, details: Record, output: str) -> None:
        for question, answer in (mapping(details.get("answers")) or dict(_ANSWERED.findall(output))).items():
            notes = string(mapping(mapping(details.get("annotations")).get(question)).get("notes"))
            chosen = ", ".join(map(str, answer)) if type(answer) is list else string(answer)
            self.decide(question, chosen if notes in chosen else f"{chosen}. {notes}")

    def _words(self, text: str, human: bool) -> bool:
        """Add what was sent in the user's name. `human` is false if the record says that no human sent it."""
        text = without_tags(text, "system-reminder").strip()
        if text.startswith("[Request interrupted by user"):
            self.interrupt()
            return human and self.hear(text.partition("]")[2])
        if text.startswith(("<command-name>", "<command-message>")):
            return inside(text, "command-name").lstrip("/") not in _HOUSEKEEPING_COMMANDS and self.hear(text)
        if text.startswith(("<bash-input>", "<bash-stdout>", "<bash-stderr>")):
            output = f"{inside(text, 'bash-stdout')}\n{inside(text, 'bash-stderr')}".strip()
            self.shell_escape(inside(text, "bash-input"), output)
        elif text.startswith("<task-notification>"):
            summary = inside(text, "summary") or "A background task ended"
            self.say("notice", summary, output=inside(text, "result"))
        elif human:
            return self.hear(text)
        return False

    def _queue(self, record: Record) -> None:
        """A message typed during a turn may be logged nowhere but in the queue's own records."""
        operation, text = record.get("operation"), string(record.get("content"))
        if operation == "enqueue":
            self._queued.append(text)
            self._delivered.discard(text.strip())
        elif operation == "popAll":
            self._queued.clear()
        elif operation in ("dequeue", "remove"):
            text = text or next(iter(self._queued), "")
            if text in self._queued:
                self._queued.remove(text)
            at, absorbed = len(self.steps), record.get("reason") == "absorbed_mid_turn"
            # A fork copies these records too, and they have no id of their own.
            if not absorbed or self._is_replay(f"queued-{record.get('timestamp')}-{len(text)}"):
                return
            if text.strip() not in self._delivered and human_words(text) and self.hear(text):
                self._absorbed[text.strip()] = at

    def _deliver(self, text: str) -> None:
        """The message has a record of its own, which stands for the queue's copy."""
        self._delivered.add(text.strip())
        if (at := self._absorbed.pop(text.strip(), None)) is not None:
            self.dropped.add(at)

    def _result(self, at: int | None, block: Record, details: Record, stopped: bool = False) -> None:
        output = without_tags(output_of(block.get("content")), "system-reminder")
        error = block.get("is_error") is True
        rejected = error and output.startswith(_REJECTIONS)
        if stopped:
            # Esc during a command is worded as a refusal, but the command had been allowed and was running.
            output, error, rejected = f"Stopped by the user\n{STILL_RUNNING}", False, False
        elif rejected:
            output = "Rejected by the user"
        elif output.startswith("<persisted-output>"):
            output = self._offloaded(output)
        elif output.startswith("<tool_use_error>"):
            output = inside(output, "tool_use_error")
        elif details.get("backgroundTaskId") or output.startswith("Command running in background"):
            output += "\n" + STILL_RUNNING
        elif details.get("agentId") and not error:
            output = output_of(details.get("content")) or output  # without the client's boilerplate
        self.answer(at, output, error, rejected)
        if at is not None and details:
            self._detail(at, details)

    def _detail(self, at: int, details: Record) -> None:
        step = self.steps[at]
        if step.action == "agent" and (child := string(details.get("agentId"))):
            session = self.identity().session
            self.steps[at] = step._replace(subagent=trajectory_id(self.agent, session, child))
        elif step.diff and (hunks := details.get("structuredPatch")):
            with suppress(TypeError, LookupError):  # The diff made from the call's arguments will do.
                self.steps[at] = step._replace(diff=without_payload(hunks_diff(step.files[0], hunks)))

    def _offloaded(self, preview: str) -> str:
        path = preview.partition("saved to: ")[2].partition("\n")[0].strip()
        name = path.replace("\\", "/").rpartition("/")[2]
        whole = self.attachment(name) if self.attachment and name.strip(".") else None
        if whole is None:
            return inside(preview, "persisted-output")
        return whole.decode("utf-8", "replace")


def _is_human(record: Record) -> bool:
    return (
        mapping(record.get("origin")).get("kind", "human") == "human"
        and record.get("promptSource") != "system"
    )


READER = ClaudeReader
