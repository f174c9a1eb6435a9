"""`memtui run`: curate a payload, run any agent with it, check the result and store the trajectory."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import threading
from collections.abc import Sequence
from datetime import datetime
from typing import IO, Any, NamedTuple

from memtui.agents.following import follow, start
from memtui.agents.hook import SWITCH
from memtui.curator.types import CuratorName, Payload
from memtui.errors import BadInput
from memtui.memory import Memory
from memtui.programs import noting_interrupt
from memtui.projects import is_excluded
from memtui.text.sanitize import well_formed
from memtui.trajectories.types import Outcome, Trajectory

Message = dict[str, Any]


class Run(NamedTuple):
    trajectory: Trajectory
    outcome: Outcome
    payload: Payload | None  # None when memory had nothing for the task
    exit_code: int
    check_exit_code: int | None
    interrupted: bool


def run(
    memory: Memory,
    task: str,
    agent: Sequence[str],
    *,
    out: IO[bytes],
    err: IO[bytes],
    check: str | None = None,
    budget: int | None = None,
    curator: CuratorName | None = None,
) -> Run:
    """Run `agent`, with no shell, on the task and its payload. `check` is a shell command: 0 is success.

    The agent's output is passed on to `out` and `err` as it comes, and the check's to `err`. Give
    unbuffered streams: Python aborts if it exits while a thread is writing to a buffered `sys.stdout`.
    """
    task = well_formed(task).strip()
    if not task:
        raise BadInput("the task is empty")
    memory.require_writable()
    if is_excluded(memory.project.key, memory.settings.sync.exclude):
        config = memory.locations.config_file
        raise BadInput(f"{memory.project.key} is excluded in {config}, so the run could not be kept")
    payload = memory.curator.curate(task, budget, curator=curator)
    given = payload if payload.sources else None
    id, started = f"run-{os.urandom(5).hex()}", datetime.now().astimezone()
    interrupt = threading.Event()
    with noting_interrupt(interrupt):
        # An agent that has the hook installed would get its payload twice.
        process = start(list(agent), stdin=subprocess.PIPE, env=os.environ | {SWITCH: "off"})
        if given:
            memory.handovers.keep_pending(given, id, "run")
        ended = follow(process, f"{task}\n\n{given.text}\n" if given else f"{task}\n", out, err, interrupt)

        messages = [{"role": "user", "content": task}, *_messages(_without_payload(given, ended.out))]
        if ended.code or ended.err.strip():
            messages += _command("agent", shlex.join(agent), ended.code, _without_payload(given, ended.err))
        code = None
        if check is not None and not interrupt.is_set():
            checked = follow(start(check, stdin=subprocess.DEVNULL, shell=True), "", err, err, interrupt)
            output = _without_payload(given, checked.out + checked.err)
            messages += _command("check", check, checked.code, output)
            code = None if interrupt.is_set() else checked.code

        success = None if code is None else code == 0
        trajectory = memory.record(task, messages, success, id=id, time=started.isoformat())
        memory.handovers.flush()
    outcome = next((episode.outcome for episode in memory.trajectories.episodes(trajectory.id)), Outcome())
    return Run(trajectory, outcome, given, ended.code, code, interrupt.is_set())


def _without_payload(payload: Payload | None, output: str) -> str:
    """Remove the payload from an agent's output, so that an echo of it is not stored as experience."""
    if payload is None:
        return output
    return output.replace("\r\n", "\n").replace(payload.text, "").replace(json.dumps(payload.text)[1:-1], "")


def _messages(output: str) -> list[Message]:
    """Split output into messages. JSON chat messages are kept, and the text between them is a reply."""
    messages: list[Message] = []
    text: list[str] = []
    for line in (*output.split("\n"), None):
        message = _message(line) if line else None
        if line is not None and message is None:
            text.append(line)
            continue
        if reply := "\n".join(text).strip():
            messages.append({"role": "assistant", "content": reply})
        messages += [message] if message else []
        text = []
    return messages


def _message(line: str) -> Message | None:
    """Parse a line as a chat message. The user's role is refused, since the agent wrote the line."""
    try:
        value = json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and value.get("role") in ("assistant", "tool") else None


def _command(id: str, command: str, code: int, output: str) -> list[Message]:
    call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
    text = f"Exit code {code}\n{output}" if code else output
    result = {"type": "tool_result", "tool_use_id": id, "content": text.strip(), "is_error": code != 0}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
