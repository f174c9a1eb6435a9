"""Write a scripted session as Codex logs it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memtui.demo.script import Event, Session, stable_id, stamp

Record = dict[str, Any]
Entry = tuple[str, Record]


def codex_logs(session: Session, root: Path) -> dict[str, list[Record]]:
    """The session's rollout, by its path inside Codex's folder."""
    header = {
        "id": session.id,
        "timestamp": stamp(session.start),
        "cwd": str(root),
        "originator": "codex-tui",
        "cli_version": "0.130.0",
        "source": "cli",
        "git": {"branch": session.branch},
    }
    title = {"type": "thread_name_updated", "thread_id": session.id, "thread_name": session.title}
    entries: list[tuple[datetime, Entry]] = [(session.start, ("session_meta", header))]
    for number, event in enumerate(session.events):
        entries += [(event.time, entry) for entry in _entries(event, stable_id(f"{session.name}/{number}"))]
    entries.append((session.events[-1].time, ("event_msg", title)))
    name = f"sessions/{session.start:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{session.id}.jsonl"
    return {name: [{"timestamp": stamp(at), "type": kind, "payload": body} for at, (kind, body) in entries]}


def _entries(event: Event, id: str) -> Iterator[Entry]:
    match event.kind:
        case "user":
            yield "event_msg", {"type": "task_started", "turn_id": id}
            yield _message("user", "input_text", event.text)
            yield "event_msg", {"type": "user_message", "message": event.text}
        case "agent":
            yield "event_msg", {"type": "agent_message", "message": event.text}
            yield _message("assistant", "output_text", event.text)
        case "interrupt":
            yield "event_msg", {"type": "turn_aborted", "reason": "interrupted"}
        case "run" | "fail":
            yield from _command(id, event.text, event.body, int(event.kind == "fail"))
        case "grep":
            yield from _command(id, f"rg -n {event.text}", event.body, 0)
        case "read":
            yield from _command(id, f"sed -n '1,200p' {event.text}", event.before, 0)
        case "edit":
            yield from _patch(id, f"*** Update File: {event.text}\n@@\n{event.body}", f"M {event.text}")
        case "write":
            added = "\n".join("+" + line for line in event.body.split("\n"))
            yield from _patch(id, f"*** Add File: {event.text}\n{added}", f"A {event.text}")


def _message(role: str, kind: str, text: str) -> Entry:
    return "response_item", {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}


def _command(id: str, command: str, output: str, code: int) -> Iterator[Entry]:
    call = {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
    result = f"Chunk ID: {id[:6]}\nWall time: 1.2 seconds\nProcess exited with code {code}\nOutput:\n{output}"
    yield "response_item", {"type": "function_call", "call_id": id, **call}
    yield "response_item", {"type": "function_call_output", "call_id": id, "output": result}


def _patch(id: str, change: str, summary: str) -> Iterator[Entry]:
    call = {"name": "apply_patch", "input": f"*** Begin Patch\n{change}\n*** End Patch\n"}
    result = {"output": f"Success. Updated the following files:\n{summary}\n", "metadata": {"exit_code": 0}}
    yield "response_item", {"type": "custom_tool_call", "call_id": id, **call}
    yield "response_item", {"type": "custom_tool_call_output", "call_id": id, "output": json.dumps(result)}
