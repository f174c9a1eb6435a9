"""The base class of all readers, and its results. It loops over lines and pairs each call with its result."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from memtui.errors import Problem
from memtui.language.reactions import is_correction
from memtui.projects import slug
from memtui.text.dates import parse_time
from memtui.text.sanitize import one_line
from memtui.text.secrets import redact
from memtui.trajectories.paths import Paths, is_agents_own, is_outside
from memtui.trajectories.readers.content import without_payload
from memtui.trajectories.readers.elsewhere import command_goes_elsewhere
from memtui.trajectories.readers.records import Record, Unreadable, parse_records, string
from memtui.trajectories.readers.tools import Like, asks_memtui, describe
from memtui.trajectories.shell import SHELL_TOOLS, STILL_RUNNING
from memtui.trajectories.speakers import Entry, is_programs_session, who_said
from memtui.trajectories.titles import TITLE_CHARS
from memtui.trajectories.types import ANSWER, PLAN, TRIGGER, Agent, Step, StepKind

Attachment = Callable[[str], bytes | None]

MAX_PROBLEMS = 100
_QUESTION_CHARS = 200
_WRONG_SHAPE = (TypeError, AttributeError, LookupError, ValueError, RecursionError)
_ID_DIGITS = 12


class LogHeader(NamedTuple):
    """What a log's first lines say about it."""

    id: str
    session: str
    subagent: str
    parent: str  # a trajectory's id, when the log names one
    cwd: str
    family: str  # the same for a log and its forks, which do not always name it
    time: float | None
    remote: str = ""  # the git remote as logged, which may hold a login


class Circumstances(NamedTuple):
    """What sync found out about a log that does not say so itself. It is archived beside the log."""

    cwd: str = ""
    time: float | None = None
    grown: tuple[tuple[int, float], ...] = ()  # for a log without times: when it grew from each line on

    def dated(self, steps: list[Step]) -> list[Step]:
        def time_of(step: Step) -> float | None:
            return next((time for line, time in reversed(self.grown) if line <= step.line), None)

        return [step._replace(time=step.time or time_of(step)) for step in steps] if self.grown else steps


class ParsedLog(NamedTuple):
    id: str
    agent: Agent
    session: str
    subagent: str  # empty unless another agent started this one
    parent: str
    cwd: str
    title: str
    time: float | None
    steps: list[Step]
    problems: list[Problem]
    record_ids: list[str]  # the record ids that a fork would replay
    task: str = ""  # of a generic record
    success: bool | None = None  # as recorded
    named: bool = False  # the title is the log's own name for the session, and not its first request
    branch: str = ""


def trajectory_id(agent: Agent, *names: str) -> str:
    """A hash, because session ids are too long to type and Codex's all start alike."""
    key = "\0".join([agent, *filter(None, names)])
    return sha256(key.encode("utf-8", "replace")).hexdigest()[:_ID_DIGITS]


class LogReader(ABC):
    """Reads one log. A subclass says what each record means, through `hear`, `say`, `call` and `answer`."""

    agent: ClassVar[Agent]
    tools: ClassVar[Mapping[str, Like]] = {}  # those whose names or arguments `tools.py` does not know
    own_folders: ClassVar[tuple[str, ...]] = ()  # parts of the paths of its plans and scratch files
    unplaced: ClassVar[bool] = False  # its logs need not state their folder, which `locate` then finds
    rewrites: ClassVar[bool] = False  # records may change or go, and so are archived one by one

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        self.name = name
        self.skip = skip
        self.attachment = attachment
        self.stem = name.replace("\\", "/").rpartition("/")[2].partition(".jsonl")[0]
        self.session = self.subagent = self.parent = self.cwd = self.title = self.branch = ""
        self.family = ""  # the same in a session and in the forks that repeat its records
        self.time: float | None = None
        self.entry: Entry = "interactive"
        self.automated = False  # the log says that the client held this session for itself
        self.folder = ""  # where commands run now; `cwd` is where the session began
        self.paths = Paths("")
        self.steps: list[Step] = []
        self.dropped: set[int] = set()  # places of steps that later lines showed to be none
        self.deleted: set[int] = set()  # archived lines that the agent's own file no longer had
        self.problems: list[Problem] = []
        self.record_ids: list[str] = []
        self.line = 0
        self.block = 0  # of the next step on this line
        self.stamp: object = None  # this line's time, parsed only if it makes a step
        self._calls: dict[str, int] = {}
        self._own_calls: set[int] = set()
        self._unreported = 0

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether only this agent writes such a record. Nested values may be missing from it."""

    @abstractmethod
    def take_header(self, record: Record) -> bool:
        """Take the session, folder and parent from a record. Called with each one until it returns True."""

    @abstractmethod
    def take(self, record: Record) -> None:
        """Add a record's steps. May raise on a wrongly typed one, which then costs only its line."""

    @staticmethod
    def key(record: Record) -> str:
        """What stays the same when a record is rewritten. Without it, the new form is a further record."""
        return ""

    @staticmethod
    def recognises_document(start: Record, head: str) -> bool:
        """Whether a JSON document with these outermost keys, and this text first, is this agent's."""
        return False

    @staticmethod
    def records_in(document: Record) -> Iterator[object]:
        """Such a document as the records of a log."""
        return iter(())

    @staticmethod
    def printed(result: str) -> str:
        """What a command printed, without what the agent's shell tool puts around that for the hook too."""
        return result

    def locate(self, folders: Callable[[], Iterable[str]]) -> str:
        """The session's folder, once `identify` has run. It may look at the disk, and try these folders."""
        return self.cwd

    @staticmethod
    def folder_name(cwd: str, home: Path) -> str:
        """The name under which the agent files the logs of a working folder."""
        return slug(cwd)

    def identity(self) -> LogHeader:
        session = self.session or self.stem
        own = trajectory_id(self.agent, session, self.subagent)
        return LogHeader(own, session, self.subagent, self.parent, self.cwd, self.family, self.time)

    def identify(self, lines: Iterable[bytes]) -> LogHeader:
        for line in lines:
            try:
                if any(map(self.take_header, parse_records(line))):
                    break
            except _WRONG_SHAPE:
                continue
        return self.identity()

    def read(self, lines: Iterable[bytes]) -> ParsedLog:
        known = False
        for self.line, line in enumerate(lines, 1):
            self.block = 0
            try:
                for record in parse_records(line):
                    known = known or self.take_header(record)
                    self.stamp = record.get("timestamp")
                    self.take(record)
            except Unreadable as error:
                self.report(f"{error}; the line was kept but not read")
            except _WRONG_SHAPE:
                self.report("a field is missing or has the wrong type; the line was kept but not read")
        return self.finish()

    @contextmanager
    def part(self) -> Iterator[None]:
        """Around the reading of one of a record's many parts, so that a broken one costs only itself."""
        try:
            yield
        except _WRONG_SHAPE:
            self.report("a field is missing or has the wrong type; that part was kept but not read")

    def finish(self) -> ParsedLog:
        if self._unreported:
            self.problems.append(Problem(self.name, f"and {self._unreported:,} more lines with faults"))
        if self.dropped:
            self.steps = [step for at, step in enumerate(self.steps) if at not in self.dropped]
        self._disown_programs_prompts()
        who = self.identity()
        name = without_payload(self.title).strip()
        title = title_of(name or request_in(self.steps))
        return ParsedLog(
            who.id, self.agent, who.session, who.subagent, who.parent, who.cwd, title, who.time,
            self.steps, self.problems, self.record_ids, named=bool(name), branch=self.branch,
        )  # fmt: skip

    def _disown_programs_prompts(self) -> None:
        """In a program's own session, no prompt is a human's."""
        asked = [at for at, step in enumerate(self.steps) if step.kind in ("prompt", "instruction")]
        if not asked:
            return
        actions = {step.action for step in self.steps if step.kind == "tool"}
        opening, worked = self.steps[asked[0]], not actions.isdisjoint(("run", "edit", "agent"))
        if self.automated or (
            opening.kind == "prompt"
            and is_programs_session(self.entry, opening.text, looked=bool(actions), worked=worked)
        ):
            for at in asked:
                mark = TRIGGER if at == asked[0] else ""
                self.steps[at] = self.steps[at]._replace(kind="notice", tool=mark, correction=False)

    def report(self, cause: str) -> None:
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(Problem(self.name, cause, self.line))
        else:
            self._unreported += 1

    def begin(self, cwd: object, time: object = None) -> None:
        """Keep the first folder and the first time that the log gives."""
        if self.time is None:
            self.time = parse_time(time)
        if not self.cwd and (folder := string(cwd)) and "\0" not in folder:
            self.cwd = self.folder = folder
            self.paths = Paths(folder)

    def move(self, cwd: object) -> None:
        """Note the folder that commands run in from here on."""
        if cwd != self.folder and (folder := string(cwd)) and "\0" not in folder:
            self.folder = folder
            self.paths.move(folder)

    def hear(self, message: str) -> bool:
        """Add a message in the user's role, as the words of whoever wrote it. Whether that made a step."""
        speaker, text, pasted = who_said(message)
        if speaker == "human":
            return self.say("prompt", text, output=pasted)
        if speaker == "agent":
            return self.say("instruction", text, mark=PLAN)
        return self.say("notice", text, mark=TRIGGER if speaker == "timer" else "")

    def decide(self, question: str, answer: str) -> None:
        """Add the human's answer to a question tool, in one sentence with what was asked."""
        if answer := answer.replace(" (Recommended)", "").strip():
            asked = one_line(redact(question), _QUESTION_CHARS).rstrip("?？ ")
            asked = re.sub(r"[.?!](?= )|[。？！]", ";", asked)
            self.say("prompt", f"Asked “{asked}”, answered: {answer}", mark=ANSWER)

    def say(
        self, kind: StepKind, text: str, *, output: str = "", error: bool = False, mark: str = ""
    ) -> bool:
        """Add a step, unless `text` is empty. A subagent's prompt becomes an instruction."""
        text = without_payload(text).strip()
        if not text:
            return False
        if kind == "prompt" and self.subagent and not mark:
            kind = "instruction"
        corrects = kind == "prompt" and not mark and self._agent_acted() and is_correction(text)
        self._add(kind, text, tool=mark, output=without_payload(output), error=error, correction=corrects)
        return True

    def _agent_acted(self) -> bool:
        """A session's opening words have nothing to correct, unless it continues another session."""
        return bool(self.skip or self.parent) or any(
            step.kind in ("reply", "tool") for step in self.steps[-20:]
        )

    def call(self, call_id: object, tool: str, arguments: Any) -> int:
        """Add a tool call, and return its place in `steps`."""
        like = self.tools.get(tool)
        known = (like.tool, like.arguments(arguments)) if like else (tool, arguments)
        action, text, files, diff, escalated, elsewhere = describe(*known, self.paths, self.folder)
        at = len(self.steps)
        if asks_memtui(tool, text):
            self._own_calls.add(at)
            action = action if tool.lower() in SHELL_TOOLS else "own"
        elif files:
            files = tuple(file for file in files if not self._is_own(file))
            action = action if files or action == "run" else "own"
        text, diff = without_payload(text), without_payload(diff)
        marks = {"escalated": escalated, "elsewhere": elsewhere}
        self._add("tool", text, tool=tool, action=action, files=files, diff=diff, **marks)
        self._calls[str(call_id)] = at
        return at

    def _is_own(self, file: str) -> bool:
        in_own_folder = is_outside(file) and any(part in file for part in self.own_folders)
        return in_own_folder or is_agents_own(file, self.name)

    def awaited(self, call_id: object) -> int | None:
        """The place of the call that a result belongs to. Each call has one result."""
        return self._calls.pop(str(call_id), None)

    def answer(self, at: int | None, output: str, error: bool = False, rejected: bool = False) -> None:
        """Give the call at this place its result."""
        if at is None:
            self.say("notice", "Result of a call that is not in this log", output=output, error=error)
            return
        step = self.steps[at]
        output = "" if at in self._own_calls else without_payload(output)
        line = 0 if self.line == step.line else self.line
        self.steps[at] = step._replace(output=output, error=error, rejected=rejected, result_line=line)

    def exited(self, at: int | None, output: str, code: int | None, error: bool = False) -> None:
        """Give a command its result. Without a `code` or an `error`, it never ended."""
        output = without_payload(output).rstrip().lstrip("\n")
        if code is None:
            self.answer(at, output if error else f"{output}\n{STILL_RUNNING}".lstrip("\n"), error)
        elif code or not output:
            self.answer(at, f"Exit code {code}\n{output}".rstrip(), error or code != 0)
        else:
            self.answer(at, output, error)

    def take_diff(self, at: int, unified: object) -> None:
        """Use the hunks that the agent recorded for an edit of one file, since they have line numbers."""
        step, hunks = self.steps[at], string(unified).partition("\n@@")[2].rstrip("\n")
        if len(step.files) == 1 and step.diff and hunks:
            diff = step.diff.partition("\n@@")[0] + "\n@@" + hunks
            self.steps[at] = step._replace(diff=without_payload(diff))

    def interrupt(self) -> None:
        if not self.steps or self.steps[-1].kind != "interruption":
            self.say("interruption", "Interrupted by the user")

    def compacted(self, summary: str = "") -> None:
        self.say("notice", "The conversation was compacted", output=summary)

    def api_error(self, cause: str) -> None:
        self.say("notice", f"API error: {cause or 'no cause given'}", error=True)

    def rewind(self, lines: Container[int]) -> None:
        """Mark the steps of these lines as work that the human went back past."""
        self.steps = [step._replace(rewound=True) if step.line in lines else step for step in self.steps]

    def is_copy(self, name: str) -> bool:
        """Note a record that a fork would repeat. Whether it is such a repetition."""
        self.record_ids.append(name)
        return name in self.skip

    def shell_escape(self, command: str, output: str) -> None:
        """A command that the human ran from inside the client. Its output may come on a line of its own."""
        if command and self.say("notice", f"$ {command}"):
            elsewhere = command_goes_elsewhere(command, self.paths, self.folder)
            self.steps[-1] = self.steps[-1]._replace(elsewhere=elsewhere)
        last = self.steps[-1] if self.steps else None
        if last is None or last.kind != "notice" or not last.text.startswith("$ ") or last.output:
            self.say("notice", "Output of a command that the user ran" if output else "", output=output)
        elif output and not asks_memtui("shell", last.text[2:]):
            line = 0 if self.line == last.line else self.line
            self.steps[-1] = last._replace(output=without_payload(output), result_line=line)

    def _add(self, kind: StepKind, text: str, **fields: Any) -> None:
        time = parse_time(self.stamp)
        if self.steps and self.steps[-1].line == self.line:  # The line may hold several records.
            self.block = max(self.block, self.steps[-1].block + 1)
        self.steps.append(Step(line=self.line, block=self.block, kind=kind, text=text, time=time, **fields))
        self.block += 1


def too_new(version: int, newest: int) -> str:
    return f"version {version} is newer than memtui knows ({newest}); it was read as that one"


def request_in(steps: Iterable[Step]) -> str:
    """The words that set the task. Rewound ones count only if there are no others, and a program's last."""
    asked = [step for step in steps if step.kind in ("prompt", "instruction") or step.tool == TRIGGER]
    first = min(asked, key=lambda step: (step.tool in (ANSWER, TRIGGER), step.rewound), default=None)
    return first.text if first else ""


def title_of(text: str) -> str:
    """Redacted before it is cut, since half a key no longer looks like one."""
    return one_line(redact(text[: TITLE_CHARS * 16]), TITLE_CHARS)
