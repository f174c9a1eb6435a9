"""Any agent's trajectory as one JSON object, with messages in OpenAI's or Anthropic's chat form."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from memtui.text.dates import parse_written_time
from memtui.text.sanitize import one_line
from memtui.text.secrets import redact
from memtui.trajectories.description import Description
from memtui.trajectories.readers.base import LogHeader, LogReader, ParsedLog, title_of, trajectory_id
from memtui.trajectories.readers.content import blocks_of, output_of, text_of, without_payload
from memtui.trajectories.readers.records import Record, Unreadable, as_json, mapping, string

AGENT = Description(name="generic", title="Generic records", short="generic", version=6, precedence=1)

_Value = TypeVar("_Value")

_LONGEST_ID = 200
_LONGEST_NAME = 64
_MOST_WAITING = 256
_MESSAGE_KEYS = ("messages", "traj", "trajectory", "conversation", "conversations")
_TIME_KEYS = ("time", "timestamp", "date", "created_at", "createdat")
_YES = ("true", "yes", "y", "1", "1.0", "success", "succeeded", "successful", "pass", "passed", "ok", "성공")
_NO = ("false", "no", "n", "0", "0.0", "failure", "failed", "fail", "unsuccessful", "실패")
_BLANK = ("", "null", "none", "unknown", "n/a")
_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "model", "gpt", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "environment", "tool_result"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
# Agents without tool calls think and act in plain text, and are answered by their environment.
_THOUGHT = re.compile(r"(?:think|thought|thinking)(?: \d+)?:", re.I)
_ACTION = re.compile(r"^action(?: \d+)?:", re.I | re.M)
_COMMAND = re.compile(r"[a-z][ -~]{0,78}[\w\])]", re.ASCII)
_FEWEST_COMMANDS = 3
_OBSERVATION = re.compile(r"observation(?: \d+)?:", re.I)
_ERROR = re.compile(
    r"""\s*(?:(?:\w*error|exception|fatal)\s*:|traceback \(most|\{\s*"error"\s*:\s*["{t])""", re.I
)


class GenericReader(LogReader):
    agent = AGENT.name

    _id = ""
    _task = ""
    _success: bool | None = None
    _acting = False
    # Calls that wait for a result, with their ids, which people leave out or use twice.
    _waiting: tuple[tuple[object, int], ...] = ()

    @staticmethod
    def recognises(record: Record) -> bool:
        fields = _lowered(record)
        return "messages" in fields or any(type(fields.get(key)) is list for key in _MESSAGE_KEYS)

    def take_header(self, record: Record) -> bool:
        fields = _lowered(record)
        given = fields.get("id")
        if type(given) is float and given.is_integer() and abs(given) < 2**53:
            given = int(given)
        if type(given) in (str, int) and len(str(given)) <= _LONGEST_ID:
            self._id = one_line(str(given))
        elif given is not None:
            self.report(
                f"id must be a whole number or text of up to {_LONGEST_ID} characters; one was made up"
            )
        # Made from the content, so that importing the same record again does not double it.
        self._id = self._id or trajectory_id(self.agent, as_json(record))
        self.time = self._field(fields, _TIME_KEYS, parse_written_time)
        return True

    def identity(self) -> LogHeader:
        return LogHeader(self._id, self._id, "", "", "", "", self.time)

    def take(self, record: Record) -> None:
        fields = _lowered(record)
        messages = next((fields[key] for key in _MESSAGE_KEYS if key in fields), None)
        if type(messages) is not list:
            raise Unreadable('a record needs "messages", a list')
        self.stamp = self.time
        self._success = self._field(fields, ("success",), _boolean)
        if _is_blank(fields.get("success")):
            self._success = self._field(fields, ("reward",), _reward)
        self._task = without_payload(self._field(fields, ("task",), _words) or "").strip()
        self._acting = _answers_as_user(messages)
        if not _opens_with(messages, self._task):
            self.say("prompt", self._task)
        for number, message in enumerate(messages, 1):
            try:
                self._message(_lowered(message))
            except Unreadable as error:
                self.report(f"message {number} {error}; it was skipped")
            except (TypeError, AttributeError, LookupError):
                self.report(f"message {number} is not in OpenAI's or Anthropic's chat form; it was skipped")

    def finish(self) -> ParsedLog:
        if self._id and not self.steps and not self.problems:
            self.report("its messages say nothing; the record was skipped")
        reading = super().finish()
        task = self._task or next((step.text for step in self.steps if step.kind == "prompt"), "")
        return reading._replace(title=title_of(task), task=task, success=self._success)

    def _field(
        self, fields: Record, keys: tuple[str, ...], parse: Callable[[object], _Value]
    ) -> _Value | None:
        key = next((key for key in keys if not _is_blank(fields.get(key))), None)
        try:
            return None if key is None else parse(fields[key])
        except ValueError as error:
            self.report(
                f"{key} {one_line(redact(as_json(fields[key or ''])[:400]), 40)} {error}; it was ignored"
            )
            return None

    def _message(self, message: Record) -> None:
        kind = message.get("type")
        content = message.get("content", message.get("value", message.get("text")))
        if kind == "function_call":
            self._call(message.get("call_id"), message.get("name"), message.get("arguments"))
        elif kind == "function_call_output":
            self._result(message.get("call_id"), message.get("output"), None)
        elif kind == "reasoning":
            self.say("thinking", text_of(message.get("summary")))
        elif (role := _role(message)) == "assistant":
            self._assistant(message, content)
        elif role == "user":
            self._user(content, _speaker(message))
        elif role == "tool":
            self._result(message.get("tool_call_id"), content, message.get("is_error"))
        elif role != "system":
            raise Unreadable("has no known role (user, assistant, tool or system)")

    def _user(self, content: object, speaker: str) -> None:
        blocks = blocks_of(content)
        for block in blocks:
            if block.get("type") == "tool_result":
                self._result(block.get("tool_use_id"), block.get("content"), block.get("is_error"))
        text = text_of([block for block in blocks if block.get("type") != "tool_result"])
        if label := _OBSERVATION.match(text):
            self._result(None, text[label.end() :].strip(), None)
        elif self._acting and self.steps and self.steps[-1].kind in ("reply", "thinking"):
            self._result(None, text, None)
        else:
            self.say("prompt", _spoken(speaker, text))

    def _assistant(self, message: Record, content: object) -> None:
        self.say("thinking", string(message.get("reasoning_content")))
        first = len(self.steps)
        for block in blocks_of(content):
            if block.get("type") == "tool_use":
                self._call(block.get("id"), block.get("name"), block.get("input"))
            elif block.get("type") == "thinking":
                self.say("thinking", string(block.get("thinking")))
            else:
                self._reply(text_of(block).strip(), _speaker(message))
        legacy = message.get("function_call")
        for call in message.get("tool_calls") or ([legacy] if legacy else []):
            function = mapping(call.get("function")) or call
            arguments = function.get("arguments", function.get("args"))
            self._call(call.get("id"), function.get("name"), arguments)
        if not self._waiting or self._waiting[-1][1] < first:
            self._waiting = ()

    def _call(self, call_id: object, tool: object, arguments: object) -> None:
        self._waiting = (
            *self._waiting[-_MOST_WAITING:],
            (call_id, self.call(call_id, string(tool), arguments)),
        )

    def _reply(self, text: str, speaker: str) -> None:
        thought, action = _THOUGHT.match(text), _ACTION.search(text)
        if action and (thought or action.start() == 0):
            self.say("thinking", text[thought.end() if thought else 0 : action.start()])
            self.say("reply", text[action.end() :])
        elif thought:
            self.say("thinking", text[thought.end() :])
        else:
            self.say("reply", _spoken(speaker, text))

    def _result(self, call_id: object, content: object, flag: object) -> None:
        output = output_of(content)
        at = next((place for waiting, place in self._waiting if waiting == call_id), None)
        if at is None and call_id is not None:
            at = self.awaited(call_id)
        if at is None and self._waiting:
            at = self._waiting[0][1]
        self._waiting = tuple(call for call in self._waiting if call[1] != at)
        last = self.steps[-1] if self.steps else None
        if at is None and last and last.kind == "reply":
            at = len(self.steps) - 1
            self.steps[at] = last._replace(kind="tool", action="run")
        elif at is None and last and last.kind == "thinking" and len(output) < 10:
            return  # A bare acknowledgement of a thought.
        self.answer(at, output, bool(_ERROR.match(output[:200])) if flag is None else flag in (True, "true"))


def _lowered(fields: Record) -> Record:
    """Keys in lower case. One that was written so wins over its twins."""
    return {key.strip().lower(): value for key, value in fields.items()} | fields


def _role(message: Record) -> str | None:
    return _ROLES.get(
        string(message.get("role") or message.get("from") or message.get("type")).strip().lower()
    )


def _speaker(message: Record) -> str:
    """OpenAI's `name`, unless it only repeats the role."""
    name = one_line(string(message.get("name")), _LONGEST_NAME)
    return "" if name.lower() in _ROLES else name


def _spoken(speaker: str, text: str) -> str:
    return f"{speaker}: {text}" if speaker and text.strip() and not text.startswith(f"{speaker}:") else text


def _words(value: object) -> str:
    if type(value) is not str:
        raise ValueError("is not text")
    return value


def _answers_as_user(messages: list[object]) -> bool:
    """Whether the user's role is an environment's: bare commands from the agent, answered in sentences."""
    turns = [
        (_role(turn), string(turn.get("content")).strip()) for turn in map(_lowered, map(mapping, messages))
    ]
    exchanges = [
        (act, seen) for (one, act), (two, seen) in pairwise(turns) if (one, two) == ("assistant", "user")
    ]
    commands = sum(
        bool(_COMMAND.fullmatch(act) or _THOUGHT.match(act) or _ACTION.search(act)) and not seen[:1].islower()
        for act, seen in exchanges
    )
    return commands >= max(_FEWEST_COMMANDS, 0.8 * len(exchanges))


def _opens_with(messages: list[object], task: str) -> bool:
    """Whether the first message states the task already, so that it need not be a step twice."""
    for message in (_lowered(mapping(message)) for message in messages):
        if (role := _role(message)) != "system":
            try:
                return role == "user" and task.rstrip(".") in without_payload(text_of(message.get("content")))
            except TypeError:
                return False
    return False


def _is_blank(value: object) -> bool:
    return value is None or (type(value) is str and value.strip().lower() in _BLANK)


def _boolean(value: object) -> bool:
    """Raises ValueError unless the value clearly means success or failure."""
    word = str(value).strip().lower()
    if word not in _YES and word not in _NO:
        raise ValueError("is neither true nor false")
    return word in _YES


def _reward(value: object) -> bool:
    """Only 1, and 0 or less, mean the same on every scale."""
    try:
        number = float(str(value))
    except ValueError:
        return _boolean(value)
    if not (number == 1 or number <= 0):
        raise ValueError("is neither 1 nor 0")
    return number == 1


READER = GenericReader
