"""Lay the invented project out on disk, as its agents would have left it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from memtui.config import Locations
from memtui.demo.logs import ScriptSession, claude_logs, codex_logs, read_sessions, stable_id
from memtui.projects import slug

DATA = Path(__file__).with_name("data")


class DemoProject(NamedTuple):
    root: Path
    locations: Locations
    memory_dir: Path
    household_run: Path
    sessions: list[ScriptSession]


def build(base: Path, today: date) -> DemoProject:
    root = base / "stacks"
    locations = Locations(base / "memtui", base / "claude", base / "codex", base / "openclaw")
    log_dir = locations.claude / "projects" / slug(str(root))[-200:]
    files = _texts("project")
    sessions = [
        session
        for script in sorted(DATA.glob("week*.txt"))
        for session in read_sessions(script.read_text(encoding="utf-8"), today, files)
    ]
    project = DemoProject(root, locations, log_dir / "memory", base / "household.jsonl", sessions)

    (root / ".git").mkdir(parents=True)
    _write_all(root, files, _noon(today, 1))
    _write_all(project.memory_dir, _texts("notes"), _noon(today, 13))
    by_name = {session.name: session for session in sessions}
    for session in sessions:
        if session.client == "claude":
            _write_logs(log_dir, claude_logs(session, root, by_name), session)
        elif session.client == "codex":
            _write_logs(locations.codex, codex_logs(session, root), session)
    _write(project.household_run, _json_lines([_household_run(_noon(today, 6))]), _noon(today, 6))
    _pin_locations(project, _noon(today, 14))
    return project


def let_agent_change_a_note(project: DemoProject, today: date) -> None:
    _write_all(project.memory_dir, _texts("changed"), _noon(today, 3))


def _pin_locations(project: DemoProject, modified: datetime) -> None:
    """Name the demo's folders in its settings files, which override the user's environment variables."""
    claude = {"autoMemoryDirectory": str(project.memory_dir)}
    openclaw = {"agents": {"defaults": {"workspace": str(project.locations.openclaw / "workspace")}}}
    _write(project.locations.claude / "settings.json", _json_lines([claude]), modified)
    _write(project.locations.openclaw / "openclaw.json", _json_lines([openclaw]), modified)


def _household_run(moment: datetime) -> dict[str, Any]:
    task, room, *turns = re.findall(r"(?m)^[^#\n].*", (DATA / "household.txt").read_text(encoding="utf-8"))
    messages = [{"role": "user", "content": f"{room}\nYour task is to: {task}"}]
    messages += [{"role": role, "content": text} for role, text in zip(cycle(("assistant", "tool")), turns)]
    when = moment.astimezone().isoformat()
    return {"id": "egg-1", "task": task, "success": True, "time": when, "messages": messages}


def _texts(name: str) -> dict[str, str]:
    folder = DATA / name
    return {
        file.relative_to(folder).as_posix(): re.sub(
            r"\{session (\S+)\}", lambda match: stable_id(match[1]), file.read_text(encoding="utf-8")
        )
        for file in sorted(folder.rglob("*"))
        if file.is_file()
    }


def _write_logs(folder: Path, logs: Mapping[str, list[dict[str, Any]]], session: ScriptSession) -> None:
    _write_all(folder, {name: _json_lines(log) for name, log in logs.items()}, session.events[-1].time)


def _write_all(folder: Path, texts: Mapping[str, str], modified: datetime) -> None:
    for name, text in texts.items():
        _write(folder / name, text, modified)


def _write(file: Path, text: str, modified: datetime) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode("utf-8", "surrogateescape"))
    os.utime(file, (modified.timestamp(), modified.timestamp()))


def _json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)


def _noon(today: date, days_ago: int) -> datetime:
    return datetime.combine(today - timedelta(days=days_ago), time(12))
