"""A pane with a list on one side and the current row's page on the other."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widget import Widget
from textual.widgets import Input

from memtui.errors import MemtuiError, explain
from memtui.i18n import localized, tr, trn
from memtui.memory import Memory
from memtui.tui.context import PANE_TITLES, AppContext, Place
from memtui.tui.jobs import wait_at_most
from memtui.tui.keys import key
from memtui.tui.panes.pane import Pane, find_matches
from memtui.tui.views.blocks import DetailPage, dotted, warning
from memtui.tui.widgets.dialogs import matching, titled
from memtui.tui.widgets.rows import Row, RowList, heading
from memtui.tui.widgets.viewer import TextBlock, TextViewer

_LONGEST_FRAME = 0.2


class ListPane(Pane):
    """Every row's key is `(project, id)`, which is also how a `Place` names it.

    A row whose item is a `DetailPage` shows that page. Methods that take a `Memory` run off the UI thread.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "read", "read", "Move into the page", show=True),
        key("slash", "filter", "filter", "Filter the list", show=True),
        key("right,l", "to_page", "page", "Move to the page"),
        key("left,h", "to_list", "list", "Move to the list"),
        key("y", "copy", "copy", "Copy the text"),
        key("down", "leave_filter", "", ""),
    ]

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.list, self.viewer = RowList(), TextViewer()
        self.filter = Input(placeholder=tr("Filter"), id="filter", disabled=True)
        self.side = Vertical(self.filter, self.list, classes="side framed")
        self.viewer.add_class("detail", "framed")
        self.rows: Sequence[Row] = ()
        self.page = DetailPage("", [])
        self.page_key: Any = None
        self.wanted: Place | None = None
        self.loaded = False
        self.listed = ""  # the filter that the rows on screen answer

    def gather(self, memory: Memory) -> list[Row]:
        raise NotImplementedError

    def gather_first(self, memory: Memory) -> list[Row]:
        """Rows that are quick to get, to show while the first `gather` is under way."""
        return []

    def describe(self, memory: Memory, item: Any) -> DetailPage:
        """Build the page for a row's item. `memory` is that of the row's own project."""
        raise NotImplementedError

    def when_empty(self, memory: Memory) -> list[TextBlock]:
        raise NotImplementedError

    def locate(self, memory: Memory, place: Place) -> Place:
        """Translate a place's id into the key of one of this pane's rows."""
        return place

    def narrowed(self, rows: Sequence[Row]) -> Sequence[Row]:
        return matching(rows, self.filter.value)

    def widen(self) -> None:
        """Clear every filter."""
        with self.filter.prevent(Input.Changed):
            self.filter.value = self.listed = ""
        self.filter.disabled = True
        self.filter.remove_class("shown")

    @property
    def heading(self) -> str:
        return tr(PANE_TITLES[self.NAME])

    @property
    def project(self) -> str:
        """The project of the current row."""
        return self.place().project or self.memory.project.key

    @property
    def page_is_current(self) -> bool:
        """Whether the page shows the current row. It loads a moment after the cursor moves."""
        return self.list.current is not None and self.page_key == self.list.current.key

    def compose(self) -> ComposeResult:
        yield Container(self.side, self.viewer, classes="split")

    def first_focus(self) -> Widget:
        return self.list

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is self.viewer, "reading")

    def load(self) -> None:
        titled(self.side, self.heading)
        self.list.empty = "" if self.loaded else tr("Loading…")
        self.jobs.start(self._load, replacing=f"{self.NAME}-rows")

    async def _load(self) -> None:
        if not self.rows and not self.wanted:
            self.rows = await self.jobs.run(f"{self.NAME}-rows", self.gather_first, self.memory)
            if self.rows:
                self.list.show(self.rows)
                await self._load_page()
            self.filled.set()
            if self.page.blocks:
                await wait_at_most(self.viewer.painted, _LONGEST_FRAME)
            self.drawn.set()
        self.rows = await self.jobs.run(f"{self.NAME}-rows", self.gather, self.memory)
        self.loaded = True
        self.set_class(not self.rows, "empty")
        if self.wanted:
            await self._arrive()
        else:
            await self._narrow()
        self.load_page()

    async def _narrow(self, from_top: bool = False) -> None:
        query = self.filter.value
        rows = await self.jobs.run(f"{self.NAME}-filter", self.narrowed, self.rows)
        changed, self.listed = query not in (self.listed, ""), query
        self.show_rows(rows, from_top=from_top or changed)

    def show_rows(self, rows: Sequence[Row], *, from_top: bool = False) -> None:
        self.list.show(
            rows, empty=tr("Nothing matches. Esc clears the filter.") * bool(self.rows), from_top=from_top
        )

    def narrow(self, from_top: bool = False) -> None:
        self.jobs.start(partial(self._narrow, from_top), replacing=f"{self.NAME}-filter")

    def on_row_list_moved(self) -> None:
        current = self.list.current
        marked = tr("{n} marked", n=len(self.list.marked)) + " · " if self.list.marked else ""
        count = f"{marked}{self.list.count:,}" * bool(self.list.count)
        # On a narrow screen the list has no bottom border to hold the count.
        narrow = self.context.screen.has_class("-narrow")
        titled(self.side, dotted([self.heading, narrow and count]), count)
        if (current.key if current else None) != self.page_key:
            self.load_page()
        self.refresh_bindings()

    def load_page(self) -> None:
        self.jobs.start(self._load_page, replacing=f"{self.NAME}-page")

    async def _load_page(self) -> None:
        row = self.list.current
        page = await self.jobs.run(f"{self.NAME}-page", self._page, self.memory, row)
        if (row and row.key) == (self.list.current and self.list.current.key):
            self._show_page(row, page)

    def _page(self, memory: Memory, row: Row | None) -> DetailPage:
        try:
            if row is None:
                return DetailPage("", [] if self.rows else self.when_empty(memory))
            if isinstance(row.item, DetailPage):
                return row.item
            return self.describe(memory.at(row.key[0]), row.item)
        except (MemtuiError, OSError) as error:
            return DetailPage("", [warning(localized(explain(error)))])

    def _show_page(self, row: Row | None, page: DetailPage) -> None:
        shown = row.key if row else None
        arrived = self.wanted if self.wanted and self.wanted[1:3] == shown else None
        if shown != self.page_key or arrived:
            self.highlight(arrived.query if arrived else "")
        same, self.page, self.page_key = shown == self.page_key, page, shown
        titled(self.viewer, page.title, page.subtitle)
        self.viewer.show(page.blocks, keep_place=same and not arrived, at=arrived.at if arrived else 0)
        if arrived:
            self.wanted = None
        self.refresh_bindings()

    def highlight(self, query: str) -> None:
        self.viewer.highlight = partial(find_matches, query=query) if query else None

    def place(self) -> Place:
        project, id = self.list.current.key if self.list.current else ("", "")
        return Place(self.NAME, project, id, self.viewer.position if self.last_focus is self.viewer else 0)

    def go(self, place: Place) -> None:
        if place.id:
            self.wanted = place
            self.take_focus(self.viewer if place.at else self.list)
            self.load()

    async def _arrive(self) -> None:
        """Put the cursor on the wanted row; its page then opens at the wanted line."""
        place, self.wanted = self.wanted, None
        self.widen()
        self.list.show(self.rows)
        if place:
            place = await self.jobs.run(f"{self.NAME}-rows", self.locate, self.memory, place)
            if self.list.select(place[1:3]):
                self.wanted = place
            else:
                self.context.say(tr("{id} is no longer here.", id=place.id), warn=True)

    @property
    def can_go_back(self) -> bool:
        return bool(self.list.marked) or not self.filter.disabled or self.focused is self.viewer

    def close(self) -> bool:
        if self.focused is self.viewer:
            return False
        if self.list.marked:
            self.list.unmark()
        elif not self.filter.disabled:
            self.take_focus(self.list)
            self.widen()
            self.narrow()
        else:
            return False
        self.on_row_list_moved()
        return True

    def applies(self, action: str) -> bool:
        focused = self.focused
        if action == "read":
            return focused is self.filter or (focused is self.list and self.list.current is not None)
        if action == "leave_filter":
            return focused is self.filter
        if action in ("to_page", "to_list"):
            return focused is not self.filter
        if action == "filter":
            return bool(self.rows)
        if action == "copy":
            return self.page_is_current
        return action in self.NEEDS_NO_ROW or self.list.current is not None

    async def action_read(self) -> None:
        if self.focused is self.filter:
            await self.action_leave_filter()
        else:
            self.take_focus(self.viewer)

    def on_row_list_chosen(self) -> None:
        self.action_to_page()

    def action_to_page(self) -> None:
        self.take_focus(self.viewer)

    def action_to_list(self) -> None:
        self.take_focus(self.list)

    async def action_leave_filter(self) -> None:
        """Apply the filter before the focus moves, so that the next key acts on a filtered row."""
        if self.listed != self.filter.value:
            await self._narrow()
        self.take_focus(self.list)

    def action_filter(self) -> None:
        self.filter.disabled = False
        self.filter.add_class("shown")
        self.take_focus(self.filter)

    def on_input_changed(self) -> None:
        self.narrow()

    def action_mark(self) -> None:
        self.list.toggle_mark()

    def action_copy(self) -> None:
        self.copy(self.page.text or self.page.title, tr("the text"))

    async def dream_now(self) -> None:
        """Dream on the sync's thread, so that the dream sees whatever a running sync imports."""
        self.context.say(tr("Dreaming…"))
        self.jobs.release_keys()
        memory = self.memory
        entries = await self.jobs.run("sync", lambda: [one.dream() for one in memory.each() or [memory]])
        staged, proposed = sum(e.staged for e in entries), sum(e.proposed for e in entries)
        unattended = sum(entry.auto_approved for entry in entries)
        outcome = (
            tr("{unattended} approved unattended; u undoes each.", unattended=unattended)
            if unattended
            else tr("No file was changed.")
        )
        self.context.say(
            tr(
                "Dreamed: {lessons} staged, {n} proposed. {outcome}",
                lessons=trn(staged, "lesson"),
                n=proposed,
                outcome=outcome,
            )
        )
        self.context.expect_rows()
        self.context.reload()


def group(title: str, rows: Sequence[Row], memory: Memory, *, named: bool) -> list[Row]:
    """Rows under a heading, which names their project when several are in sight."""
    return [heading(f"{title} · {memory.project.name}" if named else title, len(rows)), *rows] if rows else []
