"""`memtui install`, `uninstall`, `hook`, `mcp`, `run` and `doctor`."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from memtui import __version__
from memtui.agents import install as installer
from memtui.agents.clients import NAMES, Client
from memtui.agents.doctor import ClientHealth, HealthReport, examine
from memtui.agents.hook import main as hook_main
from memtui.agents.run import run as run_agent
from memtui.cli.common import INTERRUPTED, command, json_option, open_memory, options
from memtui.cli.output import file_size, say, say_json, tell
from memtui.config import CURATORS, find_locations
from memtui.curator.types import CuratorName
from memtui.errors import MemtuiError
from memtui.memory import Memory
from memtui.text.dates import local_minute
from memtui.text.sanitize import counted


def _parameters(function: Callable[..., Any]) -> Callable[..., Any]:
    for parameter in (
        json_option,
        click.option("--dry-run", is_flag=True, help="Print the diff and change nothing."),
        click.option("--project", is_flag=True, help="Change this project's settings, not the user's."),
        click.argument("client", type=click.Choice(list(NAMES), case_sensitive=False)),
    ):
        function = parameter(function)
    return function


@command("install", "memtui install claude", "memtui install codex --project --dry-run")
@_parameters
def install(client: Client, project: bool, dry_run: bool, as_json: bool) -> None:
    """Add the hook and the MCP server to a client's settings.

    The client then gets payloads when a session starts, a task arrives or a command fails, and its logs are
    archived as it works. OpenClaw and OpenCode run the hook through a small plugin. Every other setting
    stays as it is. Run it again after an upgrade, to add what is new.
    """
    _change_settings(client, project, dry_run, as_json, remove=False)


@command("uninstall", "memtui uninstall claude", "memtui uninstall codex --project")
@_parameters
def uninstall(client: Client, project: bool, dry_run: bool, as_json: bool) -> None:
    """Take the hook and the MCP server out again."""
    _change_settings(client, project, dry_run, as_json, remove=True)


def _change_settings(client: Client, project: bool, dry_run: bool, as_json: bool, *, remove: bool) -> None:
    memory = open_memory()
    plan = installer.plan(memory, client, project=project, remove=remove)
    changed = bool(plan.edits) and not dry_run
    if changed:
        installer.apply(memory, plan)
    if as_json:
        edits = {"files": plan.files, "diff": plan.diff, "notices": plan.warnings}
        say_json({"client": client, "changed": changed, **edits})
    elif plan.edits:
        say(plan.diff.rstrip("\n"))

    name, flag = NAMES[client], " --project" * project
    if not plan.edits:
        level = "this project's" if project else "the user's"
        tell(
            f"{name} has {'no' if remove else 'its'} memtui entries in {level} settings; nothing was changed."
        )
    elif dry_run:
        tell("Nothing was changed.")
        return
    elif remove:
        tell(f"Disconnected {name}. Its archived logs are kept. `memtui undo` takes this back.")
    else:
        tell(f"Connected {name}, from its next session on.")
        tell(f"`memtui doctor` checks it; `memtui uninstall {client}{flag}` takes it back.")
        tell(
            f"Its logs will be copied to {memory.locations.home}; to leave a project out, list it under"
            " sync.exclude in config.toml there."
        )
        if not memory.importer.has_synced:
            tell("Run `memtui sync` once to import earlier sessions.")
    for notice in plan.warnings:
        tell(notice)


@command(
    "hook",
    "memtui install claude",
    "memtui hook < event.json",
    context_settings={"ignore_unknown_options": True},
)
@click.option("--home", metavar="PATH", help="Where memtui's data is, instead of MEMTUI_HOME.")
@click.option(
    "--client", metavar="NAME", help="The client that sends the event, as `memtui install` sets it."
)
@click.argument("unknown", metavar="", nargs=-1, type=click.UNPROCESSED)
def hook(home: str | None, client: str | None, unknown: tuple[str, ...]) -> None:
    """Answer a client's hook event on stdin.

    When a session starts, a task arrives or a command fails, it prints a payload if it has one. When a turn
    or session ends it archives that log.
    It always exits 0, and `memtui doctor` shows its faults. MEMTUI_HOOK=off turns it off.
    """
    given = options()
    named = {"home": home, "dir": given.dir, "client": client}
    flags = [f"--{name}={value}" for name, value in named.items() if value]
    hook_main([*flags, *["--all"] * given.all, *["--read-only"] * given.read_only, *unknown])


@command("mcp", "memtui install codex", "memtui --dir ~/.openclaw/workspace mcp")
def mcp() -> None:
    """Serve this project's memory to an agent, as MCP over stdio.

    The tools are curate, fix, search, read_episode, read_note and propose_lesson.
    """
    from memtui.agents.mcp_server import serve  # the SDK is slow to import

    given, cwd = options(), os.environ.get("CLAUDE_PROJECT_DIR")
    serve(lambda: Memory(given.dir, all=given.all, read_only=given.read_only, cwd=cwd, patience=5.0))


@command(
    "run",
    "memtui run 'fix the flaky upload test' --check 'pytest -q' -- claude -p",
    "memtui run 'add a retry to the uploader' -- python my_agent.py",
)
@click.argument("task")
@click.argument("agent", metavar="-- AGENT...", nargs=-1, required=True)
@click.option("--check", metavar="CMD", help="A shell command that exits 0 if the task was done.")
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="At most this many tokens.")
@click.option(
    "--curator", type=click.Choice(CURATORS), help="model, or its older name claude, calls a model."
)
@json_option
def run(
    task: str,
    agent: tuple[str, ...],
    check: str | None,
    budget: int | None,
    curator: CuratorName | None,
    as_json: bool,
) -> int:
    """Run any agent on a task with its payload, and keep the result.

    The agent gets the task and the payload on stdin. Exit 1 means that the check failed or, with no check,
    that the agent did. With --json the agent's output goes to stderr.
    """
    err = io.FileIO(sys.stderr.fileno(), "w", closefd=False)
    out = err if as_json else io.FileIO(sys.stdout.fileno(), "w", closefd=False)
    ran = run_agent(open_memory(), task, agent, out=out, err=err, check=check, budget=budget, curator=curator)
    if as_json:
        say_json({**ran._asdict(), "trajectory": ran.trajectory.id})
    given, outcome = ran.payload, ran.outcome
    gave = f"payload {given.id}, from {counted(len(given.sources), 'source')}" if given else "no payload"
    reason = f" ({outcome.reason})" if outcome.reason else ""
    tell(f"Outcome: {outcome.result}{reason}, with {gave}. `memtui show {ran.trajectory.id}` shows the run.")
    if ran.interrupted:
        return INTERRUPTED
    return int(outcome.result == "failure" or (check is None and ran.exit_code != 0))


@command("doctor", "memtui doctor", "memtui doctor --deep --json")
@click.option("--deep", is_flag=True, help="Also read all of the archive and the database.")
@json_option
def doctor(deep: bool, as_json: bool) -> int:
    """Show every path, what was found, and whether the hook works.

    It also gives disk use, model spend and the hook's latest faults. Exit 1 means a problem was found.
    """
    try:
        with options().open() as memory:
            report = examine(memory, deep=deep)
    except MemtuiError as error:
        _say_broken(str(error), as_json)
        return 1
    if as_json:
        say_json({"version": __version__, **report._asdict()})
    else:
        say(f"memtui {__version__}")
        _say_report(report)
    return 1 if report.problems else 0


def _say_broken(problem: str, as_json: bool) -> None:
    """Print the paths and the problem when the config or the store cannot be opened."""
    paths = find_locations()._asdict()
    if as_json:
        places = [{"name": name, "path": path, "exists": path.exists()} for name, path in paths.items()]
        say_json({"version": __version__, "paths": places, "problems": [problem]})
    else:
        say(f"memtui {__version__}")
        _section("Paths", ((name, str(path)) for name, path in paths.items()))
        _section("Problems", [("", problem)])


def _say_report(report: HealthReport) -> None:
    model = report.model
    _section("Paths", ((p.name, f"{p.path}{'' if p.exists else '  (not there)'}") for p in report.paths))
    _section("Found", ((name.replace("_", " "), f"{count:,}") for name, count in report.found.items()))
    _section("Disk", ((name, file_size(size)) for name, size in report.disk.items()))
    _section(
        "Model",
        [
            ("provider", model.provider),
            (model.name or "model", "on for " + ", ".join(model.used_for) if model.used_for else "off"),
            ("tokens today", f"{model.tokens_today:,} of {model.daily_tokens:,}"),
        ],
    )
    for client in report.clients:
        _section(NAMES[client.client], _client_rows(client, report.hook_off))
    _section("Hook faults", [(local_minute(f.time), f"{f.event}: {f.cause}") for f in report.faults])
    _section("Problems", [("", problem) for problem in report.problems])


def _client_rows(client: ClientHealth, hook_off: str) -> Iterator[tuple[str, str]]:
    how = f"not installed; run `memtui install {client.client}`"
    for hook in client.hooks:
        yield "hook", hook.detail + (f", but {hook_off}" if hook_off and hook.works else "")
        yield "  command", hook.command
        yield "  set in", str(hook.file)
    if client.lacks:
        yield "  lacks", f"{', '.join(client.lacks)}; run `memtui install {client.client}` again"
    if client.hooks:
        why = "; trust the hook in Codex's /hooks" if client.client == "codex" else "; start a new session"
        yield "last prompt", local_minute(client.last_prompt) or f"none seen yet{why}"
    else:
        yield "hook", how
    yield "MCP server", ", ".join(f"set in {file}" for file in client.servers) or how


def _section(heading: str, rows: Iterable[tuple[str, str]]) -> None:
    say(f"\n{heading}")
    for name, value in list(rows) or [("", "none")]:
        say(f"  {name:20} {value}" if name else f"  {value}")
