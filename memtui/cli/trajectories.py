"""`memtui trajectories`, `show`, `export` and `mark`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from textwrap import indent
from typing import Any

import click

from memtui.cli.common import command, json_option, open_memory, widened_to_find
from memtui.cli.output import say, say_json, say_table, tell, warn
from memtui.i18n import tr
from memtui.memory import Memory
from memtui.text.dates import local_minute
from memtui.text.sanitize import counted, one_line
from memtui.trajectories.types import PLAN, SCRIPTED, Episode, Step, Trajectory

_SPEAKERS = {"prompt": "Human", "reply": "Agent", "instruction": "Parent agent"}
_OUTPUT_LINES = 12


@command("trajectories", "memtui trajectories", "memtui --all trajectories --json")
@json_option
def trajectories(as_json: bool) -> None:
    """List the logs that are kept, newest first."""
    memory = open_memory()
    found = memory.trajectories.list()
    if as_json:
        say_json(found)
    elif not found:
        tell(_why_none(memory))
    else:
        headings = ["ID", "WHEN", "AGENT", "AUTHOR", "PROJECT", "PROMPTS", "CALLS", "ERRORS", "TITLE"]
        names = {key: memory.at(key).project.name for key in {each.project for each in found}}
        rows, in_team = [], any(each.author for each in found)
        for t in found:
            project = [names[t.project]] if memory.everything else []
            counts = (t.prompts, t.tool_calls, t.tool_errors)
            rows.append(
                (t.id, local_minute(t.time), t.agent, *[t.author] * in_team, *project, *counts, t.title)
            )
        shown = {"AUTHOR": in_team, "PROJECT": memory.everything}
        say_table([name for name in headings if shown.get(name, True)], rows)


def _why_none(memory: Memory) -> str:
    if others := memory.widened().trajectories.count():
        return f"No trajectories in {memory.project.key}; --all lists the {others:,} of other projects."
    if not memory.importer.has_synced:
        return "No logs have been imported yet; run `memtui sync` first."
    return "No trajectories. Sync looked in " + ", ".join(map(str, memory.importer.looked_in()[1:])) + "."


@command("show", "memtui show 3fa85f64", "memtui show 3fa85f64:12.0 --full")
@click.argument("id")
@click.option("--full", is_flag=True, help="Show all that is stored of each output and diff.")
@json_option
def show(id: str, full: bool, as_json: bool) -> None:
    """Show a trajectory, or one episode, step by step.

    The start of an id will do. Secrets are redacted.
    """
    library = widened_to_find(open_memory(), id).trajectories
    trajectory = library.trajectory(id)
    whole = ":" not in id or trajectory.id.startswith(id)
    episodes = library.episodes(trajectory) if whole else [library.episode(id)]
    if as_json:
        described = [_described(episode, library.steps(episode)) for episode in episodes]
        files = library.files(trajectory.id, trajectory.project)
        say_json({**trajectory._asdict(), "files": files, "episodes": described})
        return
    say(_heading(trajectory))
    for file in library.files(trajectory.id, trajectory.project)[1:]:
        option = f"--file {file.name} " if file.name else ""
        say(f"Also kept: memtui export {trajectory.id} {option}--version {file.version}")
    for episode in episodes:
        say("\n".join(_episode_lines(episode, library.steps(episode), full)))


def _described(episode: Episode, steps: list[Step]) -> dict[str, Any]:
    listed = [{"id": step.id_in(episode.trajectory), **step._asdict()} for step in steps]
    return {**episode._asdict(), "steps": listed}


def _heading(trajectory: Trajectory) -> str:
    facts = [trajectory.id, trajectory.agent, local_minute(trajectory.time), trajectory.project]
    facts.append(f"from {trajectory.parent}" if trajectory.parent else "")
    counts = (
        f"{counted(trajectory.prompts, 'prompt')}, {counted(trajectory.tool_calls, 'tool call')},"
        f" {counted(trajectory.tool_errors, 'error')}"
    )
    source = trajectory.source
    if trajectory.machine:
        source = f"From the team: by {trajectory.author or 'you'}, on machine {trajectory.machine}"
    return "\n".join(filter(None, [trajectory.title, "  ".join(filter(None, facts)), source, counts]))


def _episode_lines(episode: Episode, steps: list[Step], full: bool) -> Iterator[str]:
    yield f"\n== {episode.id}  {one_line(episode.task, 80)}"
    yield f"Outcome: {_outcome(episode)}"
    for verb, files in (("Read", episode.files_read), ("Edited", episode.files_edited)):
        if files:
            yield f"{verb}: {', '.join(files)}"
    for number, step in enumerate(steps, 1):
        who = _SPEAKERS.get(step.kind) or (step.kind == "tool" and step.tool) or step.kind.capitalize()
        if step.kind == "instruction":
            who = {PLAN: "Agent's plan", SCRIPTED: "Script"}.get(step.tool, who)
        elif step.kind == "prompt" and episode.author:
            who = f"Teammate {episode.author}"
        flag = " (rejected)" if step.rejected else " (error)" if step.error else ""
        flag += " (rewound)" if step.rewound else ""
        started = f" -> subagent {step.subagent}" if step.subagent else ""
        yield f"\n{number:>3}. {who}{flag}{started}: " + indent(step.text, " " * 5).lstrip()
        for text in filter(None, (step.diff, step.output)):
            lines = text.rstrip().split("\n")
            if not full and len(lines) > _OUTPUT_LINES + 1:
                hidden = f"… {len(lines) - _OUTPUT_LINES:,} more lines (--full shows them)"
                lines[_OUTPUT_LINES // 2 : -_OUTPUT_LINES // 2] = [hidden]
            yield from (f"     | {line}" for line in lines)


def _outcome(episode: Episode) -> str:
    (result, reason, _), by = episode.outcome, episode.outcome.by_whom
    return f"{result} ({by}: {reason})" if reason else f"{result} ({by})"


@command("export", "memtui export 3fa85f64 > session.jsonl", "memtui export egg-1 --version 1")
@click.argument("id")
@click.option("--file", default="", metavar="NAME", help="A file kept with the log; `show` lists them.")
@click.option("--version", type=click.IntRange(1), help="An earlier version of a record or file.")
@click.option("--partial", is_flag=True, help="Write what is left of a damaged log, and exit 1.")
def export(id: str, file: str, version: int | None, partial: bool) -> int:
    """Write a log's original bytes, secrets included."""
    library = widened_to_find(open_memory(), id).trajectories
    holes: list[str] = []
    blocks = library.export(id, file=file, version=version, on_hole=holes.append if partial else None)
    for block in blocks:
        # A terminal would obey the escape sequences in a tool's output.
        sys.stdout.buffer.write(block.replace(b"\x1b", b"^[") if sys.stdout.isatty() else block)
    sys.stdout.buffer.flush()
    for hole in holes:
        warn(hole)
    return 1 if holes else 0


@command(
    "mark", "memtui mark 3fa85f64:12.0 failure --reason 'broke the build'", "memtui mark 3fa85f64:12.0 clear"
)
@click.argument("episode")
@click.argument(
    "outcome", type=click.Choice(["success", "failure", "unknown", "clear"], case_sensitive=False)
)
@click.option("--reason", default="", help="Why.")
@json_option
def mark(episode: str, outcome: Any, reason: str, as_json: bool) -> None:
    """Set an episode's outcome by hand, over any judge's."""
    library = widened_to_find(open_memory(), episode).trajectories
    marked = library.mark(episode, None if outcome == "clear" else outcome, reason)
    if as_json:
        say_json(marked)
    elif outcome == "clear":
        say(f"{marked.id} is back to {_outcome(marked)}.")
    else:
        say(f"Marked {marked.id} as {outcome}. `memtui mark {marked.id} clear` takes that back.")
    if marked.machine and outcome != "clear":
        tell(tr("It came from the team, so the mark holds on this machine only."))
