"""Changing notes: each flow asks what it must, shows the diff where one helps, and makes one change."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from memtui.errors import BadInput, MemtuiError, explain
from memtui.i18n import localized, tr, trn
from memtui.notes.notebook import Notebook
from memtui.notes.plan import Change, EditConflict, Plan
from memtui.notes.types import NOTE_TYPES, Note
from memtui.tui.context import AppContext
from memtui.tui.editors import Editor, edit_outside, fits_in_app, own_editor, until_saved
from memtui.tui.jobs import CHANGES
from memtui.tui.views import blocks as b
from memtui.tui.views.notes import plan_blocks
from memtui.tui.widgets.dialogs import Ask, Pick, View, confirm, options

Found = TypeVar("Found")
_WORTH_SHOWING = 0.4


class NoteEdits:
    def __init__(self, context: AppContext, project: str) -> None:
        self.context, self.app, self.project = context, context.app, project
        self.written = ""  # the note that the last change made or moved

    async def _ask_notes(self, question: Callable[[Notebook], Found]) -> Found:
        memory = self.context.memory
        return await self.context.jobs.run(CHANGES, lambda: question(memory.at(self.project).notes))

    async def apply(self, make: Callable[[Notebook], Plan], verb: str = "") -> Change | None:
        """Make and apply a plan. With a `verb`, or if the plan has warnings, confirm its diff first."""
        plan = await self._ask_notes(make)
        if not plan.edits:
            self.context.say(tr("Nothing to change."))
            return None
        if (verb or plan.warnings) and not await confirm(
            self.app, f"{localized(plan.summary)}?", plan_blocks(plan), verb or tr("save")
        ):
            return None
        change: Change = await self.context.change(self.project, lambda memory: memory.history.apply(plan))
        self.written = plan.written[-1] if plan.written else ""
        return change

    async def create(self) -> None:
        name = await Ask(tr("New note: its name"), placeholder=tr("A few words")).ask(self.app) or ""

        def editor(body: str) -> Editor:
            return Editor(tr("{name}: one fact", name=name), body, short=True, unsaved=bool(body))

        async def save(body: str) -> bool:
            nonlocal name
            while True:
                try:
                    return not body or await self._save_new(name, body)
                except MemtuiError as error:  # the name may be what is wrong
                    self.context.say(localized(explain(error)), warn=True)
                if not (other := await Ask(tr("New note: its name"), name).ask(self.app)):
                    return False
                name = other

        if name:
            await until_saved(self.context, await editor("").ask(self.app), save, editor)

    async def _save_new(self, name: str, body: str) -> bool:
        similar = await self._ask_notes(lambda notes: notes.similar(f"{name}. {body}"))
        near = [
            (s.note.id, tr("Add it to {name}", name=s.note.name), s.passage)
            for s in similar
            if s.covers or s.score >= _WORTH_SHOWING
        ]
        choice: str | None = ""
        if near:
            choices = options([*near, ("", tr("Save it as a new note"), "")])
            choice = await Pick(tr("These notes may already cover it"), choices).ask(self.app)
        if choice is None:
            return False
        if choice:
            return bool(await self.apply(lambda notes: notes.plan_update(choice, append=body), tr("add")))
        return bool(await self.apply(lambda notes: notes.plan_create(name, body)))

    async def edit(self, id: str, *, outside: bool) -> None:
        base = await self._ask_notes(lambda notes: notes.source(id))

        def reopen(text: str) -> Editor:
            return Editor(tr("{id} (not saved yet)", id=id), text, unsaved=True)

        if outside and own_editor():
            text, failure = await edit_outside(self.context.jobs, id.partition("#")[0], base)
            if failure and text == base:
                raise BadInput(tr("{failure}; {id} was not changed", failure=failure, id=id))
            if failure:
                self.context.say(tr("{failure}. What it had written is here.", failure=failure), warn=True)
            edited = await reopen(text).ask(self.app) if failure else text
        elif fits_in_app(base):
            edited = await Editor(id, base).ask(self.app)
        else:
            raise BadInput(
                tr("{id}: holds control characters or damaged bytes; set $EDITOR and press e", id=id)
            )
        await until_saved(self.context, edited, partial(self._saved, id, base), reopen)

    async def _saved(self, id: str, base: str, text: str) -> bool:
        if text == base:
            self.context.say(tr("Nothing to change."))
            return True
        try:
            return bool(await self.apply(lambda notes: notes.plan_save(id, base, text)))
        except EditConflict as conflict:
            return await self._resolve_conflict(conflict)

    async def _resolve_conflict(self, conflict: EditConflict) -> bool:
        id, theirs = conflict.id, conflict.theirs
        choices = [("b", tr("keep both"))]
        choices += [("m", tr("merge"))] * (conflict.merged is not None)
        choices += [("o", tr("overwrite theirs"))] * (theirs is not None)
        blocks = [b.warning(localized(conflict)), b.BLANK, *b.diff(conflict.diff)]
        choice = await View(tr("It changed while you were editing"), blocks, choices).ask(self.app)
        if choice == "b":
            return bool(await self.apply(lambda notes: notes.plan_save_copy(id, conflict.mine)))
        if choice is None or theirs is None:
            return False
        return await self._saved(id, theirs, conflict.merged or "" if choice == "m" else conflict.mine)

    async def rename(self, note: Note) -> None:
        async def save(name: str) -> None:
            if name and name != note.name:
                await self.apply(lambda notes: notes.plan_rename(note.id, name), tr("rename"))

        ask = partial(Ask, tr("Rename {file}", file=note.file))
        await until_saved(self.context, await ask(note.name).ask(self.app), save, ask)

    async def retype(self, ids: Sequence[str]) -> None:
        if kind := await Pick(tr("Type"), options((kind, localized(kind), "") for kind in NOTE_TYPES)).ask(
            self.app
        ):
            await self.apply(lambda notes: notes.plan_retype(ids, kind))

    async def merge(self, chosen: Sequence[Note]) -> None:
        if len(chosen) > 1:
            title, keepers = tr("Which note keeps its name?"), list(chosen)
        else:
            title, keepers = (
                tr("Merge {name} into", name=chosen[0].name),
                await self._ask_notes(Notebook.list),
            )
            keepers = [note for note in keepers if note.id != chosen[0].id]
        keeper = await Pick(title, options((n.id, n.name, n.description) for n in keepers)).ask(self.app)
        if not keeper:
            return
        ids = [keeper, *(note.id for note in chosen if note.id != keeper)]

        async def save(description: str) -> bool:
            return bool(
                await self.apply(lambda book: book.plan_merge(ids, description=description), tr("merge"))
            )

        if joint := await self._ask_notes(lambda notes: notes.joint_description(ids)):
            ask = partial(
                Editor, tr("Describe the merged note; the agent finds its lessons by this"), short=True
            )
            await until_saved(self.context, await ask(joint).ask(self.app), save, ask)
        else:
            await save("")

    async def split(self, id: str) -> None:
        parts = await self._ask_notes(lambda notes: notes.parts(id))
        wanted: list[int] | None = []
        if len(parts) > 1:  # Otherwise the plan says why it cannot be split.
            choices = [([part.number], part.title, trn(part.size, "character")) for part in parts]
            every = (list[int](), tr("Every part but the first"), trn(len(parts) - 1, "new note"))
            wanted = await Pick(tr("Split {id}: make a note of", id=id), options([every, *choices])).ask(
                self.app
            )
        if wanted is not None:
            await self.apply(lambda notes: notes.plan_split(id, wanted), tr("split"))
