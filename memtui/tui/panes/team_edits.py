"""Changing team notes: each flow acts on the note as it was on screen, and makes one change."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from memtui.errors import BadInput
from memtui.i18n import tr
from memtui.notes.plan import Change
from memtui.notes.team import TeamNote, TeamNotes
from memtui.tui.context import AppContext
from memtui.tui.editors import Editor, edit_outside, own_editor, until_saved
from memtui.tui.jobs import CHANGES
from memtui.tui.views import blocks as b
from memtui.tui.views import team_notes as view
from memtui.tui.widgets.dialogs import Pick, View, confirm, options

_DIGITS = "123456789"


class TeamEdits:
    def __init__(self, context: AppContext, project: str) -> None:
        self.context, self.app, self.project = context, context.app, project

    def _notes(self) -> TeamNotes:
        return self.context.memory.at(self.project).team_notes

    async def _change(self, make: Callable[[TeamNotes], Change]) -> None:
        await self.context.change(self.project, lambda memory: make(memory.team_notes))

    async def edit(self, note: TeamNote, *, outside: bool) -> None:
        if note.disputed:
            await self.settle(note)
            return
        base, text, failure = note.current.text, note.current.text, ""
        if outside and own_editor():
            text, failure = await edit_outside(self.context.jobs, f"{note.id}.md", base + "\n")
            if failure and text.strip() == base:
                raise BadInput(tr("{failure}; {id} was not changed", failure=failure, id=note.id))
        saved = outside and own_editor() and not failure
        await self._write(note, text if saved else await _editor(note, text, bool(failure)).ask(self.app))

    async def _write(self, note: TeamNote, text: str | None) -> None:
        async def save(typed: str) -> None:
            if not note.disputed and typed.strip() == note.current.text:
                self.context.say(tr("Nothing to change."))
                return
            await self._change(
                lambda notes: notes.keep(note, typed) if note.disputed else notes.edit(note, typed)
            )
            now = await self.context.jobs.run(CHANGES, lambda: self._notes().get(note.id))
            if now.disputed:
                await self.settle(now)

        await until_saved(self.context, text, save, partial(_editor, note, unsaved=True))

    async def settle(self, note: TeamNote) -> None:
        """Esc leaves every version standing."""
        sides = dict(zip(_DIGITS, note.sides, strict=False))
        choices = [(digit, tr("keep {author}'s", author=side.author)) for digit, side in sides.items()]
        choices.append(("b", tr("join and edit")))
        choice = await View(tr("Changed at once: which one stays?"), view.sides(note)[1:], choices).ask(
            self.app
        )
        if choice in sides:
            await self._change(lambda notes: notes.keep(note, sides[choice].text))
        elif choice:
            joined = await self.context.jobs.run(CHANGES, lambda: self._notes().joined(note, note.sides))
            await self._write(note, await _editor(note, joined, unsaved=False).ask(self.app))

    async def prune(self, chosen: Sequence[TeamNote]) -> None:
        blocks = [block for note in chosen for block in (*b.verbatim(note.current.text, "bad"), b.BLANK)]
        if await confirm(self.app, tr("Prune this for the whole team?"), blocks, tr("prune")):
            await self._change(lambda notes: notes.prune(chosen))

    async def restore(self, note: TeamNote) -> None:
        steps = await self.context.jobs.run(CHANGES, lambda: self._notes().steps(note))
        written = [step.version for step in steps if step.version.text]
        choices = options((one, one.text, b.dotted([one.author, b.short_day(one.time)])) for one in written)
        if version := await Pick(tr("Bring back a version"), choices).ask(self.app):
            await self._change(lambda notes: notes.keep(note, version.text))


def _editor(note: TeamNote, text: str, unsaved: bool) -> Editor:
    return Editor(tr("Team note {id}", id=note.id), text, short=True, unsaved=unsaved)
