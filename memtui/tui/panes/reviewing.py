"""What the Notes and Queue panes share: one-key decisions, and reviewing what the agent changed.

A stop is a placeholder row on which no key acts. When the cursor's row goes away, the cursor moves to a
stop, so that a quick second key cannot decide a row that the user has not seen.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any

from memtui.i18n import tr
from memtui.memory import Memory
from memtui.notes.review import Revision
from memtui.tui.context import AppContext
from memtui.tui.jobs import flow
from memtui.tui.panes.listing import ListPane, group
from memtui.tui.views import blocks as b
from memtui.tui.views.notes import revision_row
from memtui.tui.widgets.rows import Row, heading

STOP = ("", "")  # the key of every stop


def stop_row(label: str, page: b.DetailPage) -> Row:
    return Row(STOP, page, heading(label).draw)


def _advice_stop(label: str, why: str) -> Row:
    return stop_row(label, b.DetailPage("", b.advice(why, ("j k", tr("go to the next or the previous row")))))


def _end() -> Row:
    return _advice_stop(tr("✓ End of this group"), tr("That was the last of its group."))


def _lost() -> Row:
    return _advice_stop(
        tr("· The list changed here"), tr("The row that was here has gone, so the cursor waits.")
    )


def after_deciding(rows: Sequence[Row], cursor: int, gone: Container[Any]) -> tuple[list[Row], Any]:
    """The rows that are left, and the key for the cursor: the next row under the same heading, or a stop."""
    left = [row for row in rows if row.key not in gone]
    successor = next((row for row in rows[cursor:] if row.key not in gone), None)
    if successor and successor.key is not None:
        return left, successor.key
    return with_stop(rows, cursor, left, _end()), STOP


def with_stop(before: Sequence[Row], cursor: int, rows: Sequence[Row], stop: Row) -> list[Row]:
    """`rows` with a stop after the last of them that was above the cursor."""
    rows = [row for row in rows if row.key != STOP]
    above = {row.key for row in before[:cursor]} - {None}
    at = max((at for at, row in enumerate(rows, 1) if row.key in above), default=0)
    return [*rows[:at], stop, *rows[at:]]


def unreviewed(memory: Memory, *, named: bool) -> list[Row]:
    rows = [revision_row(memory.project.key, revision) for revision in memory.notes.unreviewed()]
    return group(tr("Changed by the agent"), rows, memory, named=named)


class ReviewingPane(ListPane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.hidden: set[Any] = set()  # rows whose change is on its way
        self.expecting = False

    def takes_one_key(self, item: Any) -> bool:
        """Whether a key decides this item with no question asked."""
        return isinstance(item, Revision)

    def expect_rows(self) -> None:
        self.expecting = True

    def show_rows(self, rows: Sequence[Row], *, from_top: bool = False) -> None:
        """Show rows. If a reload removed the cursor's row, put a stop in its place."""
        rows = [row for row in rows if row.key not in self.hidden] if self.hidden else rows
        before, was, expecting = self.list.rows, self.list.current, self.expecting
        self.expecting, wanted = False, None
        if was and was.key == STOP and expecting:
            known = {row.key for row in before}
            wanted = next((row.key for row in rows if row.key and row.key not in known), None)
        elif was and not from_top and self._would_slide(was, rows):
            rows, wanted = (
                with_stop(before, self.list.cursor, rows, was if was.item == _end().item else _lost()),
                STOP,
            )
        super().show_rows(rows, from_top=from_top)
        if wanted:
            self.list.select(wanted)

    def _would_slide(self, was: Row, rows: Sequence[Row]) -> bool:
        """Whether the cursor loses its row, and either that row or the next can be decided with one key."""
        if not rows or any(row.key == was.key for row in rows):
            return False
        successor = next((row for row in rows[self.list.cursor :] if row.key), rows[-1])
        return was.key == STOP or self.takes_one_key(was.item) or self.takes_one_key(successor.item)

    def chosen(self, kind: type | tuple[type, ...]) -> list[Any]:
        """The marked rows' items, or the current one's, provided that all are of this kind."""
        items = [row.item for row in self.list.chosen()]
        return items if all(isinstance(item, kind) for item in items) else []

    def by_project(self, rows: Sequence[Row] = ()) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for row in rows or self.list.chosen():
            found.setdefault(row.key[0], []).append(row.item)
        return found

    async def decide(
        self, decision: Callable[[Memory, list[Any]], Any], rows: Sequence[Row] = (), *, typed: bool = False
    ) -> None:
        """Take the rows away at once, so that the next key acts on the next row without waiting.

        A flow that opens a dialog passes the `rows` that it began with: a reload may have moved the cursor.
        """
        groups, gone = self.by_project(rows), {row.key for row in rows or self.list.chosen()}
        self.hidden |= gone
        self.expecting = False
        left, cursor = after_deciding(self.list.rows, self.list.cursor, gone)
        self.list.show(left)
        self.list.select(cursor)
        if not typed:  # a quit must not overtake words that may yet fail to save
            self.jobs.release_keys()
        try:
            for project, items in groups.items():
                await self.context.change(project, partial(_decide, decision, items))
        finally:
            self.hidden -= gone

    @flow
    async def action_keep(self) -> None:
        await self.decide(lambda memory, revisions: memory.notes.keep(revisions))

    @flow
    async def action_revert(self) -> None:
        await self.decide(lambda memory, revisions: memory.notes.revert(revisions))

    def applies(self, action: str) -> bool:
        if action in ("keep", "revert"):
            return bool(self.chosen(Revision))
        on_stop = self.list.current is not None and self.list.current.key == STOP
        return not (on_stop and action in ("mark", "copy")) and super().applies(action)


def _decide(decision: Callable[[Memory, list[Any]], Any], items: list[Any], memory: Memory) -> Any:
    return decision(memory, items)
