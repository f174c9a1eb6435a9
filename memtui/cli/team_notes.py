"""`memtui team notes`, `note`, `edit`, `prune`, `keep` and `decisions`."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import indent

import click

from memtui.cli.common import command, first_with, json_option, open_memory
from memtui.cli.output import quote, say, say_json, say_table, tell
from memtui.errors import BadInput, MemtuiError
from memtui.i18n import localized, tr
from memtui.notes.diff import text_diff
from memtui.notes.plan import Change
from memtui.notes.team import SHORT_ID, TeamNote, TeamNotes, undisputed
from memtui.store.team_notes import PREFIX, SENT, Version
from memtui.text.dates import local_minute
from memtui.text.sanitize import one_line


@command("notes", "memtui team notes", "memtui team notes --pruned --json")
@click.option("--pruned", is_flag=True, help="List the pruned ones too.")
@json_option
def notes(pruned: bool, as_json: bool) -> None:
    """List the team's notes."""
    memory = open_memory()
    if not memory.everything:
        memory.team_notes.require_shared()
    listed = [(one.project, note) for one in memory.each() for note in one.team_notes.list(pruned=pruned)]
    if as_json:
        say_json([{**_note_json(note), "project": project.key} for project, note in listed])
    elif not listed:
        tell("The team has no notes here. `memtui approve ID --to team` makes one.")
    else:
        rows = [
            (
                note.id,
                note.current.author,
                local_minute(note.current.time),
                _state(note),
                f"{project.name}: " * memory.everything + one_line(note.current.text or note.last_text, 200),
            )
            for project, note in listed
        ]
        say_table(("ID", "BY", "WHEN", "STATE", "NOTE"), rows)
        tell("`memtui team note ID` shows one with its versions.")


@command("note", "memtui team note 1a2b3c4d")
@click.argument("id")
@json_option
def note(id: str, as_json: bool) -> None:
    """Show a team note, with who changed what."""
    team, found = _find(id)
    steps = team.steps(found)
    if as_json:
        versions = [{**_version_json(s.version), "action": s.action, "diff": s.diff} for s in steps]
        say_json({**_note_json(found), "versions": versions})
        return
    if found.disputed:
        say(tr("These {n} versions were made at once, and all are kept:", n=len(found.sides)) + "\n")
        for side in found.sides:
            say(f"{_signed(side)}\n{indent(side.text or '(pruned)', '    ')}\n")
    else:
        say(f"{found.current.text or '(pruned)'}\n")
    say(tr("Versions, newest first:"))
    for step in steps:
        say(f"{_signed(step.version)}  {step.action}")
        say(indent(step.diff.split("\n", 2)[2].rstrip("\n"), "    "))
    if found.disputed:
        tell(f"Choose with `memtui team keep {found.id} VERSION`. Name several to keep them all.")


@command("edit", "memtui team edit 1a2b3c4d", "memtui team edit 1a2b3c4d --text 'Migrate before deploying.'")
@click.argument("id")
@click.option("--text", help="The new text. Without it, $VISUAL or $EDITOR opens.")
@json_option
def edit(id: str, text: str | None, as_json: bool) -> None:
    """Write a new version of a team note."""
    team, found = _find(id, writing=True)
    undisputed(found)
    typed = click.edit(found.current.text + "\n", extension=".md") if text is None else text
    if typed is None:
        raise BadInput("nothing was saved in the editor, so nothing was changed")
    try:
        change = team.edit(found, typed)
    except MemtuiError:
        if text is None:
            quote(typed)  # the editor's file is gone
        raise
    _report(team, change, [found], as_json)


@command("prune", "memtui team prune 1a2b3c4d")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def prune(ids: Sequence[str], as_json: bool) -> None:
    """Prune team notes, for every member. Their versions stay."""
    team, _ = _find(ids[0])
    found = list(dict.fromkeys(map(team.get, ids)))
    _report(team, team.prune(found), found, as_json)


@command("keep", "memtui team keep 1a2b3c4d 9f8e7d", "memtui team keep 1a2b3c4d 9f8e7d 5c6b7a")
@click.argument("id")
@click.argument("versions", nargs=-1, required=True, metavar="VERSION...")
@json_option
def keep(id: str, versions: Sequence[str], as_json: bool) -> None:
    """Settle a disputed team note, or bring back an earlier version.

    Several versions are joined into one text.
    """
    team, found = _find(id)
    text = team.joined(found, [team.version(found, version) for version in versions])
    _report(team, team.keep(found, text), [found], as_json)


@command("decisions", "memtui team decisions", "memtui team decisions --limit 200 --json")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, help="Only this many of the latest.")
@json_option
def decisions(limit: int, as_json: bool) -> None:
    """List who approved or rejected what."""
    memory = open_memory()
    if not memory.everything:
        memory.team_notes.require_shared()
    made = [(one.project.key, each) for one in memory.each() for each in one.queue.team_decisions()]
    made = sorted(made, key=lambda pair: -pair[1].time)[:limit]
    if as_json:
        shown = ("author", "kind", "time", "text", "reason")
        say_json([{**{name: getattr(one, name) for name in shown}, "project": key} for key, one in made])
    elif not made:
        tell("The team has shared no decision here yet.")
    else:
        rows = [(local_minute(one.time), one.author, one.verb, one.text, one.reason) for _, one in made]
        say_table(("WHEN", "BY", "DECISION", "LESSON", "REASON"), rows)


COMMANDS = (notes, note, edit, prune, keep, decisions)


def _find(id: str, *, writing: bool = False) -> tuple[TeamNotes, TeamNote]:
    memory = first_with(open_memory(), lambda one: one.team_notes.get(id))
    if writing:
        memory.require_writable()
    memory.team_notes.require_shared()
    return memory.team_notes, memory.team_notes.get(id)


def _report(team: TeamNotes, change: Change, before: Sequence[TeamNote], as_json: bool) -> None:
    after = [team.get(old.id) for old in before]
    if as_json:
        say_json({"summary": change.summary, "notes": [_note_json(new) for new in after]})
        return
    say(localized(change.summary))
    for old, new in zip(before, after, strict=True):
        for side in old.sides:
            if side.text != new.current.text:
                say(tr("In place of {version}", version=_signed(side)))
                diff = text_diff(PREFIX + old.id, side.text or None, new.current.text or None)
                say(indent(diff.split("\n", 2)[2].rstrip("\n"), "    "))
    tell("It goes to the team at the next sync. `memtui undo` takes it back.")


def _state(note: TeamNote) -> str:
    states = {"disputed": note.disputed, "pruned": note.pruned, "not sent": note.unsent}
    return ", ".join(state for state, holds in states.items() if holds)


def _signed(version: Version) -> str:
    unsent = " (not sent)" * (version.state != SENT)
    return f"{version.id[:SHORT_ID]}  {version.author}  {local_minute(version.time)}{unsent}"


def _version_json(version: Version) -> dict[str, object]:
    shown = ("id", "parents", "author", "time", "text")
    return {**{name: getattr(version, name) for name in shown}, "sent": version.state == SENT}


def _note_json(note: TeamNote) -> dict[str, object]:
    return {
        "id": note.id,
        "text": note.current.text,
        "author": note.current.author,
        "time": note.current.time,
        "pruned": note.pruned,
        "sent": not note.unsent,
        "disputed": [_version_json(side) for side in note.sides] if note.disputed else [],
    }
