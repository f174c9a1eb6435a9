"""Where everything is, what was found there, and whether the agents are really connected."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memtui.agents import clients, hook, hook_log, install, openclaw
from memtui.agents.clients import NAMES, Client
from memtui.agents.install import InstalledHook
from memtui.errors import MemtuiError, explain
from memtui.memory import Memory
from memtui.projects import is_excluded, openclaw_workspace
from memtui.queue.checkouts import count_waiting
from memtui.store import recovery
from memtui.sync import damage
from memtui.text.sanitize import one_line
from memtui.text.secrets import redact

_SLOW_INDEX = 50
_FAULTS_SHOWN = 10
_PROBE_SECONDS = 15


class PathStatus(NamedTuple):
    name: str
    path: Path
    exists: bool


class HookHealth(NamedTuple):
    file: Path
    command: str
    events: tuple[str, ...]
    works: bool | None  # None when it was not run
    detail: str


class ClientHealth(NamedTuple):
    client: Client
    hooks: list[HookHealth]
    servers: tuple[Path, ...]
    last_prompt: float | None  # when the client last ran the hook
    lacks: tuple[str, ...]  # what installing again would add


class ModelSpend(NamedTuple):
    name: str
    used_for: list[str]
    tokens_today: int
    daily_tokens: int
    provider: str


class HealthReport(NamedTuple):
    project: str
    paths: list[PathStatus]
    found: dict[str, int]
    disk: dict[str, int]  # bytes, by what memtui's folder holds
    model: ModelSpend
    hook_off: str  # why the hook does nothing here, if it does not
    clients: list[ClientHealth]
    faults: list[hook_log.Fault]  # the latest
    problems: list[str]


def examine(memory: Memory, *, deep: bool = False) -> HealthReport:
    """`deep` also reads every page of the database and every chunk of the archive."""
    problems = [str(problem) for problem in memory.config_problems]
    off = _why_off(memory)
    health = []
    for client in NAMES:
        found = install.connection(memory, client)
        hooks = [_hook_health(memory, client, installed) for installed in found.hooks]
        problems += found.problems
        problems += [f"{each.file}: the hook {each.detail}" for each in hooks if each.works is False]
        if found.hooks and found.hooks_off:
            what = "memtui's plugin" if client == "openclaw" else f"all of {NAMES[client]}'s hooks"
            problems.append(f"{found.hooks_off}: turns {what} off")
        last = hook_log.last_called(memory.locations.home, client)
        health.append(ClientHealth(client, hooks, found.servers, last, found.lacks))
    try:
        problems += map(str, recovery.notices(memory.scope.db))
        if deep and (damaged := memory.scope.db.problem()):
            raise MemtuiError(damaged)
        problems += map(str, damage.examine(memory.scope.db, deep=deep))
        counts = _counts(memory)
        problems += [str(problem) for problem in memory.notes.problems()]
        if counts["episodes"] and (problem := memory.index.problem()):
            problems.append(str(problem))
        if (unmerged := memory.index.unmerged()) > _SLOW_INDEX:
            cause = f"{unmerged:,} unmerged commits slow every prompt; `memtui sync` merges them"
            problems.append(f"{memory.index.folder}: {cause}")
    except (MemtuiError, OSError) as error:
        counts = {}
        problems.append(explain(error))
    faults = hook_log.faults(memory.locations.home)[-_FAULTS_SHOWN:]
    disk = memory.projects.disk_use()
    return HealthReport(
        memory.project.key, list(_places(memory)), counts, disk, _spend(memory), off, health, faults, problems
    )


def _places(memory: Memory) -> Iterator[PathStatus]:
    locations = memory.locations
    named = {
        "project": memory.project.root,
        "memory folder": memory.project.memory_dir,
        "memtui's data": locations.home,
        "config": locations.config_file,
        "store": memory.scope.db.file,
        "copies of the store": memory.scope.db.copies,
        "hook faults": hook_log.log_file(locations.home),
        "Claude Code logs": locations.claude / "projects",
        "Codex logs": locations.codex / "sessions",
        "OpenClaw logs": locations.openclaw / "agents",
        "OpenClaw workspace": openclaw_workspace(locations),
    }
    for client, how in clients.CONNECTIONS.items():
        is_here = client in ("claude", "codex") or os.path.isdir(clients.own_folder(client, locations))
        if not how.user or not is_here:
            continue
        files = clients.user_files(client, locations)
        named |= {f"{NAMES[client]} hooks": files.hooks, f"{NAMES[client]} MCP": files.server}
    named["OpenClaw settings"] = openclaw.settings_file(locations)
    named["OpenClaw plugin"] = openclaw.plugin_folder(locations)
    return (PathStatus(name, path, os.path.exists(path)) for name, path in named.items())


def _counts(memory: Memory) -> dict[str, int]:
    each = memory.each()
    return {
        "notes": sum(len(one.notes.list()) for one in each),
        "daily_logs": sum(len(one.notes.daily_logs()) for one in each),
        "trajectories": memory.trajectories.count(),
        "episodes": len(memory.trajectories.episodes()),
        "proposals": count_waiting([one.queue for one in each]),
        "dreams": sum(len(one.diary.entries()) for one in each),
        "handovers": memory.handovers.count(),
        "projects_in_all": len(memory.scope.known_projects()),
        "trajectories_in_all": memory.widened().trajectories.count(),
    }


def _spend(memory: Memory) -> ModelSpend:
    model = memory.settings.model
    uses = {
        "curator": memory.settings.curator.uses_model,
        "judge": model.judge,
        "dreams": model.dream,
    }
    return ModelSpend(
        model.name,
        [use for use in uses if uses[use]],
        memory.model.spent_today(),
        model.daily_tokens,
        model.provider,
    )


def _why_off(memory: Memory) -> str:
    if hook.switched_off():
        return f"{hook.SWITCH} turns it off in this environment"
    if not memory.settings.hook.enabled:
        return "hook.enabled is false in the config"
    if is_excluded(memory.project.key, memory.settings.sync.exclude):
        return "the config excludes this project"
    return ""


def _hook_health(memory: Memory, client: Client, installed: InstalledHook) -> HookHealth:
    works, detail = _try_hook(memory, client, installed)
    if works is False:
        detail += "; `memtui install` repairs an entry"
    return HookHealth(installed.file, redact(str(installed.command)), installed.events, works, detail)


def _try_hook(memory: Memory, client: Client, installed: InstalledHook) -> tuple[bool | None, str]:
    program = installed.command.program
    start = os.path.expanduser(os.path.expandvars(program[0]))
    if (path := shutil.which(start)) is None:
        return False, f"runs {program[0]}, which is missing"
    if installed.in_project and (path, *program[1:]) != clients.own_program():
        # A project's settings come with its code, from whoever wrote that.
        return None, "was not tried, because it runs another memtui than this one"
    if not memory.settings.hook.enabled or memory.read_only:
        return None, "was not tried, because " + ("writing is off" if memory.read_only else "it is off")
    if missing := [event for event in clients.EVENTS[client][:2] if event not in installed.events]:
        return False, f"is not set for {' or '.join(missing)}"
    if installed.in_project and _home_of(installed) not in (None, memory.locations.home):
        return False, f"keeps its data in {_home_of(installed)}, not in {memory.locations.home}"
    return _probe(memory, [path, *installed.command.argv[1:]])


def _home_of(installed: InstalledHook) -> Path | None:
    home = hook.parse_flags(installed.command.flags).home
    return Path(home) if home else None


def _probe(memory: Memory, argv: list[str]) -> tuple[bool, str]:
    """Send the hook a test event. It is silent when it fails, so only an answer shows that it works."""
    event = json.dumps({"hook_event_name": hook.PROBE, "cwd": memory.project.key}).encode()
    environment = {name: value for name, value in os.environ.items() if name != hook.SWITCH}
    began = time.monotonic()
    try:
        ran = subprocess.run(argv, input=event, capture_output=True, env=environment, timeout=_PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, f"cannot be run: {explain(error)}"
    try:
        home = json.loads(ran.stdout)["home"]
    except (ValueError, TypeError, KeyError):
        said = one_line(redact(ran.stderr.decode(errors="replace"))[-300:])
        return False, "gave no answer" + (f": {said}" if said else "")
    if Path(home) != memory.locations.home:
        return False, f"keeps its data in {home}, not in {memory.locations.home}"
    return True, f"works: it answered in {(time.monotonic() - began) * 1000:.0f} ms"
