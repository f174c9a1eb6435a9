"""What the Notes and Queue panes share: marking rows, and reviewing what the agent changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from memtui.memory import Memory
from memtui.notes.review import Revision
from memtui.tui.jobs import flow
from memtui.tui.panes.listing import ListPane
from memtui.tui.views.notes import revision_row
from memtui.tui.widgets.rows import Row, heading


def group(title: str, rows: Sequence[Row], memory: Memory, *, named: bool) -> list[Row]:
    """Rows under a heading, which names their project when several are in sight."""
    return [heading(f"{title} · {memory.project.name}" if named else title, len(rows)), *rows] if rows else []


def unreviewed(memory: Memory, *, named: bool) -> list[Row]:
    rows = [revision_row(memory.project.key, revision) for revision in memory.notes.unreviewed()]
    return group("Changed by the agent", rows, memory, named=named)


class ReviewingPane(ListPane):
    def chosen(self, kind: type | tuple[type, ...]) -> list[Any]:
        """The marked rows' items, or the current one's, provided that all are of this kind."""
        items = [row.item for row in self.list.chosen()]
        return items if all(isinstance(item, kind) for item in items) else []

    def by_project(self, rows: Sequence[Row] = ()) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for row in rows or self.list.chosen():
            found.setdefault(row.key[0], []).append(row.item)
        return found

    async def decide(self, decision: Callable[[Memory, list[Any]], Any], rows: Sequence[Row] = ()) -> None:
        """Take the rows away at once, so that the next key acts on the next row without waiting.

        A flow that opens a dialog passes the `rows` that it began with: a reload may have moved the cursor.
        """
        groups, gone = self.by_project(rows), {row.key for row in rows or self.list.chosen()}
        self.hidden |= gone
        self.list.show([row for row in self.list.rows if row.key not in gone])
        try:
            for project, items in groups.items():
                await self.desk.change(project, partial(_with, decision, items))
        finally:
            self.hidden -= gone

    @flow
    async def action_keep(self) -> None:
        await self.decide(lambda memory, revisions: memory.notes.keep(revisions))

    @flow
    async def action_revert(self) -> None:
        await self.decide(lambda memory, revisions: memory.notes.revert(revisions))

    def applies(self, action: str) -> bool:
        return bool(self.chosen(Revision)) if action in ("keep", "revert") else super().applies(action)


def _with(decision: Callable[[Memory, list[Any]], Any], items: list[Any], memory: Memory) -> Any:
    return decision(memory, items)
