"""Pane 1: the index and the notes, with what needs attention, and the other files an agent reads."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, ClassVar

from textual.binding import BindingType

from memtui.i18n import later, tr, trn
from memtui.memory import Memory
from memtui.notes.review import Revision
from memtui.notes.team import TeamNote
from memtui.notes.types import Finding, Index, Note
from memtui.notes.usage import ORDERS, Usage, ordered
from memtui.tui.context import AppContext, Place
from memtui.tui.jobs import flow
from memtui.tui.keys import key
from memtui.tui.panes.listing import group
from memtui.tui.panes.note_edits import NoteEdits
from memtui.tui.panes.reviewing import ReviewingPane, unreviewed
from memtui.tui.panes.team_edits import TeamEdits
from memtui.tui.views import blocks as b
from memtui.tui.views import notes as view
from memtui.tui.views import team_notes as team_view
from memtui.tui.widgets.rows import Row, heading
from memtui.tui.widgets.viewer import TextBlock

FIRST_ROWS = 60
_ON_SEVERAL = ("prune", "merge", "retype")


class NotesPane(ReviewingPane):
    NAME = "notes"
    ABOUT = later(
        "The index is loaded into every session, so keep it lean and true. Every change can be undone."
    )
    NEEDS_NO_ROW = ("new", "fix_all", "sort")
    WRITES = ("keep", "revert", "fix", "fix_all", "new", "edit", "rename", "split", "restore", *_ON_SEVERAL)
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "keep", "keep", "Keep the agent's change", show=True),
        key("r", "revert", "revert", "Revert the agent's change", show=True),
        key("f", "fix", "fix", "Fix the finding, or take its suggestion", show=True),
        key("e", "edit(True)", "edit", "Edit in $VISUAL or $EDITOR, or else in the app", show=True),
        key("n", "new", "new", "Write a new note", show=True),
        key("d,delete", "prune", "prune", "Prune the note and its index line", show=True),
        key("b", "sort", "sort", "Sort the notes by name, size, age or last use", show=True),
        key("space", "mark", "mark", "Mark the row, to act on several", show=True),
        key("r", "rename", "rename", "Rename the note; the index and links follow", show=True),
        key("m", "merge", "merge", "Merge the marked notes, or this one into another", show=True),
        key("S", "split", "split", "Split the note: make notes of its sections", show=True),
        key("o", "origin", "origin", "Open the trajectory that the note came from", show=True),
        key("v", "restore", "versions", "Bring back an earlier version of a team note", show=True),
        key("t", "retype", "type", "Change the note's type"),
        key("E", "edit(False)", "edit here", "Edit in the app"),
        key("x", "next_finding", "findings", "Jump to the next lint finding or unreviewed change"),
        key("F", "fix_all", "fix all", "Make every safe lint fix"),
    ]

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.order = "name"
        self.usage: dict[str, dict[str, Usage]] = {}  # by project

    def gather_first(self, memory: Memory) -> list[Row]:
        return [] if memory.everything else self._notes(memory, *memory.notes.opening(FIRST_ROWS))

    def _notes(self, memory: Memory, index: Index, notes: list[Note], title: str = "") -> list[Row]:
        project = memory.project.key
        usage = self.usage.get(project, {})
        rows = [
            view.note_row(project, note, usage.get(note.id)) for note in ordered(notes, usage, self.order)
        ]
        above = [heading(title)] * bool(title and (rows or index.exists))
        above += [view.index_row(project, index)] * index.exists
        return [*above, view.columns_row(self.order), *rows] if rows else above

    def gather(self, memory: Memory) -> list[Row]:
        rows, named = [], memory.everything
        seen: set[Path] = set()
        for one in memory.each():
            notes, project = one.notes, one.project.key
            # The user's own rules and Codex's memories belong to every project, but are listed once.
            documents = [document for document in notes.documents() if document.path not in seen]
            seen.update(document.path for document in documents)
            self.usage[project] = notes.usage()
            rows += self._notes(one, notes.index(), notes.list(), one.project.name * named)
            team = one.team_notes.list(pruned=True)
            rows += group(
                tr("Team notes"),
                [team_view.note_row(project, n) for n in team if not n.pruned],
                one,
                named=named,
            )
            rows += unreviewed(one, named=named)
            rows += group(tr("Lint"), [view.finding_row(project, f) for f in notes.lint()], one, named=named)
            rows += group(
                tr("Rules and other files"), [view.file_row(project, d) for d in documents], one, named=named
            )
            logs = [view.file_row(project, log) for log in reversed(notes.daily_logs())]
            rows += group(tr("Daily logs"), logs, one, named=named)
            pruned = [team_view.note_row(project, note) for note in team if note.pruned]
            rows += group(tr("Pruned team notes"), pruned, one, named=named)
        return rows

    def locate(self, memory: Memory, place: Place) -> Place:
        """A section of a daily log is named `file:line`, and a link may name a note by its file."""
        if section := re.fullmatch(r"(.+\..+):(\d+)", place.id):
            return place._replace(id=section[1], at=place.at or int(section[2]))
        return place

    def describe(self, memory: Memory, item: Any) -> b.DetailPage:
        project = memory.project.key
        if isinstance(item, Note):
            return view.note_page(project, item, self._usage(memory, item), _origin(memory, item))
        if isinstance(item, TeamNote):
            return team_view.note_page(item, memory.team_notes.steps(item))
        if isinstance(item, Index):
            return view.index_page(project, item)
        if isinstance(item, Revision):
            return view.revision_page(project, item)
        if isinstance(item, Finding):
            fix = memory.notes.plan_fixes([item]) if item.repair else None
            text = "" if item.rule == "unreadable" else memory.notes.read(item.file)
            return view.finding_page(project, item, text, fix)
        return view.file_page(item.file, memory.notes.read(item.file), tr("read-only here"))

    def _usage(self, memory: Memory, note: Note) -> Usage | None:
        return self.usage.get(memory.project.key, {}).get(note.id)

    def when_empty(self, memory: Memory) -> list[TextBlock]:
        logs = memory.trajectories.count()
        places = [memory.project.memory_dir, *(() if logs else memory.importer.looked_in())]
        return b.advice(
            tr("No notes in any project yet.")
            if memory.everything
            else tr("No notes in {name} yet.", name=memory.project.name),
            *([("2", tr("read its {logs}", logs=trn(logs, "trajectory", "trajectories")))] if logs else []),
            ("ctrl+t", tr("open the demo, an invented project (or run: memtui demo)")),
            ("p", tr("switch to another project")),
            ("n", tr("write the first note")),
            b.looked_in(places),
        )

    def takes_one_key(self, item: Any) -> bool:
        return isinstance(item, Finding | Revision)

    def applies(self, action: str) -> bool:
        item = self.list.item
        if action == "restore":
            return isinstance(item, TeamNote) and not item.disputed and len(self.list.chosen()) == 1
        if isinstance(item, TeamNote) and action in ("edit", "mark"):
            return not item.pruned
        if action == "prune" and (team := self.chosen(TeamNote)):
            return len(self.by_project()) == 1 and not any(note.pruned or note.disputed for note in team)
        notes = [note for note in self.chosen(Note) if not note.read_only]
        if action in _ON_SEVERAL:
            return (
                bool(notes) and len(self.by_project()) == 1 and not (action == "retype" and notes[0].is_entry)
            )
        if action == "rename":
            return len(notes) == 1 and not notes[0].is_entry
        if action == "split":
            long = isinstance(item, Finding) and item.rule == "long-note"
            return len(self.list.chosen()) == 1 and (long or (bool(notes) and not notes[0].is_entry))
        if action == "fix":
            return any(finding.repair for finding in self.chosen(Finding))
        if action == "edit":
            gone = isinstance(item, Revision) and item.kind == "deleted"
            editable = isinstance(item, Note | Index | Finding | Revision)
            return editable and not gone and not getattr(item, "read_only", False)
        if action == "origin":
            return isinstance(item, Note) and self.page_is_current and self.page.data is not None
        if action == "sort":
            return any(self.usage.values())
        if action == "mark":
            return isinstance(item, Note | Finding | Revision)
        return super().applies(action)

    async def _edit(self, edit: Callable[[NoteEdits], Awaitable[object]]) -> None:
        """Run a flow, then put the cursor on the note that it made or moved."""
        edits = NoteEdits(self.context, next(iter(self.by_project()), self.project))
        await edit(edits)
        if edits.written and not isinstance(self.list.item, Finding | Revision):
            self.list.unmark()
            self.go(Place("notes", edits.project, edits.written))

    @flow
    async def action_new(self) -> None:
        await self._edit(NoteEdits.create)

    @flow
    async def action_edit(self, outside: bool) -> None:
        item = self.list.item
        if isinstance(item, TeamNote):
            await TeamEdits(self.context, self.project).edit(item, outside=outside)
            return
        await NoteEdits(self.context, self.project).edit(getattr(item, "id", item.file), outside=outside)

    @flow
    async def action_restore(self) -> None:
        await TeamEdits(self.context, self.project).restore(self.list.item)

    @flow
    async def action_rename(self) -> None:
        await self._edit(lambda edits: edits.rename(self.chosen(Note)[0]))

    @flow
    async def action_retype(self) -> None:
        await self._edit(lambda edits: edits.retype([note.id for note in self.chosen(Note)]))

    @flow
    async def action_merge(self) -> None:
        await self._edit(lambda edits: edits.merge(self.chosen(Note)))

    @flow
    async def action_split(self) -> None:
        file = self.chosen((Note, Finding))[0].file
        await self._edit(lambda edits: edits.split(file))

    @flow
    async def action_prune(self) -> None:
        ((project, notes),) = self.by_project().items()
        if self.chosen(TeamNote):
            await TeamEdits(self.context, project).prune(notes)
            return
        await NoteEdits(self.context, project).apply(
            lambda book: book.plan_prune([n.id for n in notes]), tr("prune")
        )

    @flow
    async def action_fix(self) -> None:
        await self.decide(lambda memory, findings: memory.history.apply(memory.notes.plan_fixes(findings)))

    @flow
    async def action_fix_all(self) -> None:
        await NoteEdits(self.context, self.project).apply(lambda notes: notes.plan_fixes(), tr("fix"))

    async def action_origin(self) -> None:
        await self.context.go(self.page.data)

    @flow
    async def action_sort(self) -> None:
        orders = list(ORDERS)
        self.order = orders[(orders.index(self.order) + 1) % len(orders)]
        self.rows = await self.jobs.run("notes-rows", self.gather, self.memory)
        self.narrow(from_top=True)

    def action_next_finding(self) -> None:
        found = [at for at, row in enumerate(self.list.rows) if isinstance(row.item, Finding | Revision)]
        if found:
            self.list.move_to(next((at for at in found if at > self.list.cursor), found[0]))
        else:
            self.context.say(tr("Lint has no findings, and nothing waits for review."))


def _origin(memory: Memory, note: Note) -> Place | None:
    library = memory.trajectories
    for trajectory in library.of_session(note.origin_session) if note.origin_session else ():
        for episode in library.episodes(trajectory, limit=1):
            return Place("trajectories", episode.project, episode.id)
    return None
