"""`memtui notes`, `lint`, `history` and `undo`."""

from __future__ import annotations

from typing import Any

import click

from memtui.cli.common import command, first_with, json_option, open_memory
from memtui.cli.output import say, say_json, say_table, tell, warn
from memtui.errors import BadInput, NotFound
from memtui.memory import Memory
from memtui.notes.plan import Change
from memtui.notes.types import Finding, Note
from memtui.notes.usage import ORDERS, Usage, ordered
from memtui.text.dates import local_day, local_minute
from memtui.text.sanitize import counted


@command("notes", "memtui notes --sort use", "memtui notes deploy-rules", "memtui --dir ~/wiki notes --json")
@click.argument("name", required=False)
@click.option("--others", is_flag=True, help="List rules, daily logs and other files that are not notes.")
@click.option("--versions", is_flag=True, help="Print how NAME changed over time, newest first.")
@click.option(
    "--sort", type=click.Choice(list(ORDERS)), default="name", help="Largest, oldest or longest unused first."
)
@json_option
def notes(name: str | None, others: bool, versions: bool, sort: str, as_json: bool) -> None:
    """List the notes, or print the note or file called NAME."""
    if versions and name is None:
        raise click.UsageError("--versions needs the NAME of a note.")
    memory = open_memory()
    if name is not None:
        owner = first_with(memory, lambda each: _named(each, name))
        (_show_versions if versions else _show)(owner, name, as_json)
    elif others:
        _list_others(memory, as_json)
    else:
        _list_notes(memory, sort, as_json)


@command("lint", "memtui lint", "memtui lint --fix", "memtui --all lint --json")
@click.option("--fix", is_flag=True, help="Make the safe repairs, then report what is left.")
@click.option("--suggested", is_flag=True, help="With --fix, also point dead links at the notes suggested.")
@json_option
@click.pass_context
def lint(ctx: click.Context, fix: bool, suggested: bool, as_json: bool) -> None:
    """Check the memory's health. Exits with 1 when there are findings."""
    if suggested and not fix:
        raise click.UsageError("--suggested needs --fix.")
    memory = open_memory()
    found: list[tuple[Memory, Finding]] = []
    for each in memory.each():
        if fix and (wanted := [f for f in each.notes.lint() if (f.repair if suggested else f.fix)]):
            _fix(each, wanted)
        found += [(each, finding) for finding in each.notes.lint()]
    if as_json:
        say_json([{**finding._asdict(), "project": each.project.key} for each, finding in found])
    else:
        _print_findings(memory, found)
    ctx.exit(1 if found else 0)


def _list_notes(memory: Memory, order: str, as_json: bool) -> None:
    listed: list[tuple[Memory, Note, Usage]] = []
    for each in memory.each():
        usage = each.notes.usage()
        listed += [(each, n, usage.get(n.id, Usage())) for n in ordered(each.notes.list(), usage, order)]
        for problem in each.notes.problems():
            warn(str(problem._replace(file=place(memory, each, problem.file))))
    if as_json:
        say_json(
            [{**_as_json(each, n), "last_read": use.read, "last_given": use.given} for each, n, use in listed]
        )
    elif not listed:
        tell("No notes in any project." if memory.everything else f"No notes in {memory.project.memory_dir}.")
    else:
        rows = [
            (place(memory, each, note.id), _kind(note), *_weight(note, use), note.description or note.name)
            for each, note, use in listed
        ]
        say_table(("NOTE", "TYPE", "BYTES", "CHANGED", "USED", "DESCRIPTION"), rows)
        index = memory.notes.index()
        if index.exists and not memory.everything:
            cut = f"; cut at line {index.budget.cut}" if index.budget.cut else ""
            tell(f"{counted(len(listed), 'note')}. {index.file}: {index.budget}{cut}.")


def _weight(note: Note, usage: Usage) -> tuple[object, ...]:
    used = "always" if usage.loaded else local_day(usage.last) if usage.last else "-"
    return note.size, local_day(note.modified), used


def _list_others(memory: Memory, as_json: bool) -> None:
    found: dict[str, dict[str, str]] = {}
    for each in memory.each():
        files = [(d.file, d.kind, d.path) for d in each.notes.documents()]
        for file, kind, path in (
            *files,
            *((log.file, "daily log", log.path) for log in each.notes.daily_logs()),
        ):
            found.setdefault(str(path), {"file": file, "kind": kind, "path": str(path)})
    if as_json:
        say_json(list(found.values()))
    elif found:
        shown = "path" if memory.everything else "file"
        say_table(("FILE", "KIND"), [(row[shown], row["kind"]) for row in found.values()])
    else:
        tell("No rules, daily logs or other files.")


def _named(memory: Memory, name: str) -> Note | None:
    """Return the note called `name`, or None if that is a file but not a note."""
    try:
        return memory.notes.get(name)
    except BadInput as error:
        try:
            memory.notes.path(name)
        except NotFound:
            raise error from None
    return None


def _show_versions(memory: Memory, name: str, as_json: bool) -> None:
    # A deleted note has versions too.
    found = memory.notes.versions(name)
    if not found and (note := _named(memory, name)):
        found = memory.notes.versions(note.file)
    if as_json:
        say_json(found)
    elif not found:
        tell(f"No version of {name} is kept.")
    else:
        say(
            "\n".join(f"{local_minute(each.time)}  {each.author}\n{each.diff}" for each in found).rstrip("\n")
        )


def _show(memory: Memory, name: str, as_json: bool) -> None:
    note = _named(memory, name)
    file = note.file if note else name
    text = note.body if note and note.is_entry else memory.notes.read(file)
    if as_json:
        say_json({**(_as_json(memory, note) if note else {"file": file}), "text": text})
    else:
        say(text.rstrip("\n"))


def _as_json(memory: Memory, note: Note) -> dict[str, Any]:
    fields = {key: value for key, value in note._asdict().items() if key != "body"}
    return {**fields, "project": memory.project.key}


def _kind(note: Note) -> str:
    return "promoted" if note.promoted else "entry" if note.is_entry else note.type


def place(memory: Memory, each: Memory, file: str) -> str:
    return f"{each.project.name}: {file}" if memory.everything else file


def _fix(memory: Memory, findings: list[Finding]) -> None:
    plan = memory.notes.plan_fixes(findings)
    for warning in plan.warnings:
        warn(warning)
    if plan.edits:
        memory.history.apply(plan)
        tell(f"{plan.summary}: changed {', '.join(plan.files)}. `memtui undo` takes it back.")


def _print_findings(memory: Memory, found: list[tuple[Memory, Finding]]) -> None:
    """Print findings grouped by rule, so that each rule is explained once."""
    for rule in dict.fromkeys(finding.rule for _, finding in found):
        alike = [(each, finding) for each, finding in found if finding.rule == rule]
        say(f"{rule}: {alike[0][1].why}")
        for each, finding in alike:
            fix = f" (fix: {finding.fix})" if finding.fix else ""
            say(f"  {place(memory, each, finding.file)}:{finding.line}: {finding.message}{fix}")
        say()
    fixable = sum(bool(finding.fix) for _, finding in found)
    offer = f"; `memtui lint --fix` repairs {fixable:,}" if fixable else ""
    if suggestions := sum(bool(finding.suggestion) for _, finding in found):
        offer += f"; `memtui lint --fix --suggested` takes {counted(suggestions, 'suggestion')}"
    checked = counted(sum(len(each.notes.list()) for each in memory.each()), "note")
    say(f"{counted(len(found), 'finding') if found else 'No findings'} in {checked}{offer}.")


@command("history", "memtui history", "memtui history 12", "memtui history --diff --limit 3")
@click.argument("change", metavar="[ID]", type=int, required=False)
@click.option("--diff", is_flag=True, help="Print each change's diff. With an ID, it always is.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="Only this many of the latest.")
@json_option
def history(change: int | None, diff: bool, limit: int | None, as_json: bool) -> None:
    """List the changes that memtui made, newest first."""
    memory = open_memory()
    if change is None:
        listed = [(each.project, found) for each in memory.each() for found in each.history.list(limit)]
        listed = sorted(listed, key=lambda pair: -pair[1].id)[:limit]
    else:
        owner = _owner_of_change(memory, change)
        listed = [(owner.project, owner.history.get(change))]
    if as_json:
        say_json([{**change_json(found), "project": project.key} for project, found in listed])
    elif not listed:
        tell("memtui has changed nothing here yet.")
    elif diff or change is not None:
        for _, found in listed:
            say(f"Change {found.id}, {local_minute(found.time)}, {found.state}: {found.summary}")
            say(found.diff)
    else:
        named = memory.everything
        rows = [(c.id, local_minute(c.time), c.state, f"{p.name}: " * named + c.summary) for p, c in listed]
        say_table(("ID", "WHEN", "STATE", "CHANGE"), rows)
        tell(
            "`memtui --all history ID` shows a diff, and `memtui --all undo ID` takes a change back."
            if named
            else "`memtui history ID` shows a diff, and `memtui undo` takes back the latest."
        )


@command("undo", "memtui undo", "memtui undo 12", "memtui undo --merge")
@click.argument("change", metavar="[ID]", type=int, required=False)
@click.option("--merge", is_flag=True, help="Keep later edits to other lines of the same files.")
@json_option
def undo(change: int | None, merge: bool, as_json: bool) -> None:
    """Take back this project's latest change, or change ID. It never overwrites a later edit."""
    memory = open_memory()
    undone = (memory if change is None else _owner_of_change(memory, change)).history.undo(
        change, merge=merge
    )
    if as_json:
        say_json(change_json(undone))
    else:
        restored = f" Back as before: {', '.join(undone.files)}." if undone.files else ""
        say(f"Undid change {undone.id}: {undone.summary}.{restored}")


def _owner_of_change(memory: Memory, change: int) -> Memory:
    return first_with(memory, lambda each: each.history.get(change))


def change_json(change: Change) -> dict[str, Any]:
    fields = {key: value for key, value in change._asdict().items() if key != "edits"}
    return {**fields, "files": change.files, "diff": change.diff}
