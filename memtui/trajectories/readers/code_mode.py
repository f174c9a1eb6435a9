"""Codex's code mode, in which the model calls its tools from a script.

A script's calls become steps as they are written. The client's records of what really ran then correct
them. Logs without such records have only what the script printed to go by.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from memtui.trajectories.readers.base import LogReader
from memtui.trajectories.readers.content import blocks_of, output_of, text_of
from memtui.trajectories.readers.javascript import calls_in
from memtui.trajectories.readers.records import Record, embedded, mapping, string
from memtui.trajectories.readers.tools import changes_as_patch
from memtui.trajectories.shell import STILL_RUNNING

_COMMAND, _POLL, _PATCH, _UNREAD = "exec_command", "write_stdin", "apply_patch", "script"
_COMPUTED = "(computed by a script)"
_RUNNING = re.compile(r"Script running with cell ID (\w+)")
_MOST_AWAITED = 64


@dataclass
class _Script:
    prints_output: bool
    places: list[int] = field(default_factory=list)  # of its steps
    polls: dict[int, str] = field(default_factory=dict)
    printed: list[str] = field(default_factory=list)
    recorded: set[str] = field(default_factory=set)  # the tools whose calls the client recorded


class CodeMode:
    """The scripts of one rollout. It adds their steps to `reader`."""

    def __init__(self, reader: LogReader) -> None:
        self._reader = reader
        self._scripts: dict[str, _Script] = {}  # by the call that awaits them
        self._cells: dict[str, _Script] = {}  # those that outlasted their call
        self._unconfirmed: dict[int, _Script] = {}  # steps that no record has shown to have run
        self._running: dict[str, int] = {}

    def start(self, call_id: str, source: str) -> None:
        script = self._scripts[call_id] = _Script(prints_output=".output" in source)
        for tool, arguments in calls_in(source):
            fields = mapping(arguments)
            if tool == _POLL:
                script.polls[len(self._reader.steps)] = str(fields.get("session_id"))
                arguments = string(fields.get("chars")).replace("\x03", "Ctrl+C") or "(wait)"
            elif tool == _COMMAND and not fields.get("cmd"):
                tool, arguments = _UNREAD, _COMPUTED
            script.places.append(self._reader.call(None, tool, _COMPUTED if arguments is None else arguments))
        if not script.places:
            script.places.append(at := self._reader.call(None, _UNREAD, source))
            self._reader.steps[at] = self._reader.steps[at]._replace(action="own")
        self._unconfirmed |= dict.fromkeys(script.places, script)

    def wait(self, call_id: str, cell: str) -> bool:
        """A call that waits for a script. Whether there is such a script."""
        if script := self._cells.pop(cell, None):
            self._scripts[call_id] = script
        return script is not None

    def record(self, kind: str, item: Record) -> None:
        """Take the client's record of a call. Those made outside a script have records of their own."""
        if not string(item.get("id") or item.get("call_id")).startswith("exec-"):
            return
        status = item.get("status")
        failed = status in ("failed", "declined") or item.get("success") is False
        arguments: Any
        if kind in ("CommandExecution", "exec_command_end"):
            folder = unquote(string(item.get("cwd")).removeprefix("file://"))
            folder = folder[1:] if folder[2:3] == ":" else folder
            tool, arguments = _COMMAND, {"command": item["command"], "workdir": folder}
            output, failed = string(item.get("aggregated_output")), failed or bool(item.get("exit_code"))
        elif kind in ("FileChange", "patch_apply_end"):
            tool, arguments = _PATCH, changes_as_patch(item["changes"])
            output = string(item.get("stdout")) + string(item.get("stderr"))
        elif kind in ("McpToolCall", "mcp_tool_call_end"):
            called, result = mapping(item.get("invocation")) or item, mapping(item.get("result"))
            result = mapping(result.get("Ok")) or result
            tool, arguments = f"mcp__{called['server']}__{called['tool']}", called.get("arguments")
            error = string(result.get("Err") or mapping(item.get("error")).get("message"))
            output = error or output_of(result.get("content"))
            failed = failed or bool(error) or result.get("isError") is True
        else:
            return
        at = self._reader.call(None, tool, arguments)
        self._reader.answer(at, output, failed, status == "declined")
        self._confirm(at)

    def _confirm(self, at: int) -> None:
        """Put the step that was just added in the place of the call as it was written, if there is one."""
        steps, ran = self._reader.steps, self._reader.steps[at]
        for script in self._scripts.values():
            script.recorded.add(ran.tool)
        latest = [place for place, _ in zip(reversed(self._unconfirmed), range(_MOST_AWAITED), strict=False)]
        fitting = [
            place
            for place in reversed(latest)
            if (self._is_open(self._unconfirmed[place]) or self._may_be_running(place))
            and _same_tool(steps[place].tool, ran.tool)
            and (ran.tool != _COMMAND or steps[place].text == ran.text)
        ]
        if fitting:
            place = min(fitting, key=lambda place: not self._is_open(self._unconfirmed[place]))
            del self._unconfirmed[place]
            written = steps[place]
            steps[place] = ran._replace(
                line=written.line,
                block=written.block,
                time=written.time,
                result_line=ran.line,
                escalated=written.escalated,
                elsewhere=written.elsewhere or ran.elsewhere,
            )
            self._reader.dropped.add(at)

    def _is_open(self, script: _Script) -> bool:
        return any(script is each for each in (*self._scripts.values(), *self._cells.values()))

    def _may_be_running(self, at: int) -> bool:
        return self._reader.steps[at].tool == _COMMAND

    def end(self, call_id: str, output: Any) -> bool:
        """Take what a script printed. Whether the call was a script's."""
        if (script := self._scripts.pop(call_id, None)) is None:
            return False
        head, *rest = [text_of(block) for block in blocks_of(output)] or [""]
        first = head.partition("Output:\n")[2] if head.startswith("Script ") else head
        script.printed += filter(None, [first, *rest])
        if cell := _RUNNING.match(head):
            self._cells[cell[1]] = script
            return True
        if head.startswith("Script completed"):
            self._share_out(script)
        else:
            self._fail(script, stopped=not head.startswith("Script failed"))
        for at in self._open_places(script):
            tool = self._reader.steps[at].tool
            # The client recorded the script's calls, and this was not among them: its branch was not taken.
            skipped = tool in script.recorded and at not in self._running.values()
            if skipped or (tool == _UNREAD and script.recorded):
                self._reader.dropped.add(at)
                del self._unconfirmed[at]
        return True

    def _open_places(self, script: _Script) -> list[int]:
        return [at for at in script.places if at in self._unconfirmed]

    def _fail(self, script: _Script, stopped: bool) -> None:
        """A patch that does not apply throws, while a failing command does not."""
        places, steps = self._open_places(script), self._reader.steps
        patches = [at for at in places if steps[at].tool == _PATCH]
        for at in patches or ([] if stopped else places[-1:]):
            self._reader.answer(at, "\n".join(script.printed), error=True)

    def _share_out(self, script: _Script) -> None:
        steps = self._reader.steps
        processes = [at for at in script.places if steps[at].tool in (_COMMAND, _POLL)]
        results = [result for text in script.printed if _is_process(result := embedded(text) or {})]
        if processes and len(results) == len(processes):
            for at, result in zip(processes, results, strict=True):
                self._process_result(at, result, script.polls.get(at, ""))
            return
        places = [at for at in script.places if steps[at].tool != _PATCH]
        printed = [text for text in script.printed if text != "{}"]  # which is a patch's result
        if len(printed) != len(places):
            places, printed = (processes or places)[-1:], ["\n".join(printed)]
        for at, text in zip(places, printed, strict=False):
            # Other words than the command's own would be taken for a check that found nothing wrong.
            if text and at in self._unconfirmed and (at not in processes or script.prints_output):
                self._reader.answer(at, text)

    def _process_result(self, at: int, result: Record, polled: str) -> None:
        """What a poll brings back goes to the command that it waited for."""
        output = string(result.get("output"))
        if (command := self._running.pop(polled, None)) is not None:
            self._reader.answer(at, "")
            at, output = command, self._reader.steps[command].output.removesuffix(STILL_RUNNING) + output
        if result.get("exit_code") is None:
            self._running[str(result.get("session_id"))] = at
            output += STILL_RUNNING
        if at in self._unconfirmed:
            self._reader.answer(at, output, bool(result.get("exit_code")))


def _is_process(result: Record) -> bool:
    return "output" in result and ("exit_code" in result or "session_id" in result)


def _same_tool(written: str, ran: str) -> bool:
    """A script's name for a tool has `_` for whatever JavaScript does not allow."""
    return written == re.sub(r"\W", "_", ran)
