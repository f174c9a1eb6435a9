"""Write a scripted session as Claude Code logs it."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from memtui.demo.script import Event, Session, sides, stable_id, stamp

Record = dict[str, Any]

_REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file"
    " edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)


def claude_logs(session: Session, root: Path, sessions: Mapping[str, Session]) -> dict[str, list[Record]]:
    """The session's log and its subagents', by their paths inside the project's log folder."""
    title = {"type": "ai-title", "aiTitle": session.title, "sessionId": session.id}
    logs = {f"{session.id}.jsonl": [*_Log(session, root, sessions).records, title]}
    for child in (sessions[event.text] for event in session.events if event.kind == "delegate"):
        side = {"sessionId": session.id, "isSidechain": True, "agentId": _agent_id(child)}
        records = [record | side for record in _Log(child, root, sessions).records]
        logs[f"{session.id}/subagents/agent-{_agent_id(child)}.jsonl"] = records
    return logs


def _agent_id(session: Session) -> str:
    return "a" + session.id.replace("-", "")[:16]


class _Log:
    def __init__(self, session: Session, root: Path, sessions: Mapping[str, Session]) -> None:
        self._session = session
        self._root = root
        self._sessions = sessions
        self.records: list[Record] = []
        for event in session.events:
            self._write(event)

    def _write(self, event: Event) -> None:
        match event.kind:
            case "user":
                self._user(event.time, event.text)
            case "agent":
                self._assistant(event.time, {"type": "text", "text": event.text})
            case "interrupt":
                self._user(event.time, [{"type": "text", "text": "[Request interrupted by user]"}])
            case "slash":
                self._user(
                    event.time, f"<command-name>{event.text}</command-name>\n<command-args></command-args>"
                )
            case "outage":
                error = {"status": 529, "message": event.text}
                self._add(event.time, type="system", subtype="api_error", level="error", error=error)
            case "run" | "fail" | "refused":
                self._command(event)
            case "grep":
                self._tool(event, "Grep", {"pattern": event.text, "output_mode": "content"}, event.body)
            case "read" | "edit" | "write":
                self._file(event, str(self._root / event.text))
            case "delegate":
                child = self._sessions[event.text]
                call = {
                    "description": child.title,
                    "prompt": child.events[0].text,
                    "subagent_type": "Explore",
                }
                detail = {"status": "completed", "agentId": _agent_id(child)}
                self._tool(event, "Agent", call, child.events[-1].text, detail)

    def _command(self, event: Event) -> None:
        opening = {"run": "", "fail": "Exit code 1\n", "refused": _REFUSAL}[event.kind]
        self._tool(event, "Bash", {"command": event.text}, opening + event.body)

    def _file(self, event: Event, path: str) -> None:
        if event.kind == "read":
            numbered = (f"{number}\t{line}" for number, line in enumerate(event.before.splitlines(), 1))
            self._tool(event, "Read", {"file_path": path}, "\n".join(numbered))
        elif event.kind == "write":
            call = {"file_path": path, "content": event.body + "\n"}
            self._tool(event, "Write", call, f"File created successfully at: {path}")
        else:
            old, new = sides(event.body)
            line = event.before.count("\n", 0, event.before.index(old)) + 1
            hunk = {
                "oldStart": line,
                "oldLines": old.count("\n") + 1,
                "newStart": line,
                "newLines": new.count("\n") + 1,
                "lines": event.body.split("\n"),
            }
            call = {"file_path": path, "old_string": old, "new_string": new}
            detail = {"filePath": path, "structuredPatch": [hunk]}
            self._tool(event, "Edit", call, f"The file {path} has been updated successfully.", detail)

    def _tool(self, event: Event, name: str, call: Record, output: str, detail: Record | None = None) -> None:
        call_id = f"toolu_{len(self.records):04}"
        self._assistant(event.time, {"type": "tool_use", "id": call_id, "name": name, "input": call})
        failed = event.kind in ("fail", "refused")
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        self._user(event.time + timedelta(seconds=2), [result])
        if detail:
            self.records[-1]["toolUseResult"] = detail

    def _user(self, moment: datetime, content: object) -> None:
        self._add(moment, type="user", message={"role": "user", "content": content})

    def _assistant(self, moment: datetime, block: Record) -> None:
        message = {"id": f"msg_{self._session.id[:8]}{len(self.records):04}", "role": "assistant"}
        self._add(moment, type="assistant", message={**message, "content": [block]})

    def _add(self, moment: datetime, **fields: object) -> None:
        self.records.append(
            {
                "parentUuid": self.records[-1]["uuid"] if self.records else None,
                "isSidechain": False,
                **fields,
                "uuid": stable_id(f"{self._session.name}/{len(self.records)}"),
                "timestamp": stamp(moment),
                "cwd": str(self._root),
                "sessionId": self._session.id,
                "version": "2.1.199",
                "gitBranch": self._session.branch,
            }
        )
