"""Pane 0: what is new since the last visit, each row one key from the thing itself."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from memtui.desk import today
from memtui.desk.today import ChangedNote, Today, Worked
from memtui.desk.visits import record_visit
from memtui.i18n import later, tr
from memtui.memory import Memory
from memtui.trajectories.sessions import Session
from memtui.tui.context import AppContext
from memtui.tui.keys import key
from memtui.tui.panes.resuming import RESUME_KEYS, ResumingPane
from memtui.tui.views import blocks as b
from memtui.tui.views import today as view
from memtui.tui.views.sessions import session_page
from memtui.tui.views.today import Entry, More
from memtui.tui.widgets.banner import Banner
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock


class TodayPane(ResumingPane):
    NAME = "today"
    ABOUT = later(
        "What is new since your last visit, and what waits for you. Enter opens the row's own pane."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "open", "Open the row in its own pane", show=True),
        *RESUME_KEYS,
    ]

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.banner = Banner()
        self.today: Today | None = None
        self.opened: set[str] = set()  # sections that are shown in full

    def compose(self) -> ComposeResult:
        yield self.banner
        yield from super().compose()

    @property
    def heading(self) -> str:
        return b.dotted([tr("Today"), b.short_day(time.time())])

    @property
    def work(self) -> Session | None:
        item = self.list.item
        return item.thing.session if isinstance(item, Entry) and isinstance(item.thing, Worked) else None

    def enter(self) -> None:
        """Only coming here is a visit: a reload at night, with nobody looking, is not."""
        super().enter()
        self.jobs.start(self._visit, replacing="visit")

    async def _visit(self) -> None:
        await self.drawn.wait()
        await self.jobs.run("visit", record_visit, self.memory, time.time())

    def gather_first(self, memory: Memory) -> list[Row]:
        self.today = today.glance(memory, time.time())
        return self._fitted()

    def gather(self, memory: Memory) -> list[Row]:
        self.today = today.gather(memory, time.time())
        return [row for section in self._sections() for row in section.rows]

    def _sections(self) -> list[view.Section]:
        return view.sections(self.today, lambda: self.list.size.width) if self.today else []

    def _fitted(self) -> list[Row]:
        return view.fitted(self._sections(), self.list.size.height or self.app.size.height, self.opened)

    def show_rows(self, rows: Sequence[Row], *, from_top: bool = False) -> None:
        super().show_rows(self._fitted(), from_top=from_top)

    async def _arrive(self) -> None:
        """Come back to a row. One that has gone since, such as a decided proposal, needs no warning."""
        place, self.wanted = self.wanted, None
        self.show_rows(self.rows)
        if place:
            self.list.select(place[1:3])

    def on_resize(self) -> None:
        self.call_after_refresh(lambda: self.show_rows(self.rows) if self.loaded else None)

    def action_to_page(self) -> None:
        if self.viewer.display:
            super().action_to_page()

    def on_row_list_moved(self) -> None:
        if self.today:
            self.banner.show(partial(view.banner, self.today))

    def describe(self, memory: Memory, item: Any) -> b.DetailPage:
        if isinstance(item, More):
            return b.DetailPage("", b.advice(tr("There are more than fit."), ("enter", tr("list them all"))))
        thing, place = item
        if isinstance(thing, Worked):
            return session_page(thing.session, memory.project.name, thing.left)
        if place.pane == "trajectories":
            return view.error_page(thing)
        from memtui.tui.views import dreams, notes, payloads  # kept out of the first screen

        if isinstance(thing, ChangedNote):
            return notes.revision_page(*thing)
        if place.pane == "queue":
            return dreams.preview_page(memory.queue.preview(thing.id))
        return payloads.handover_page(memory.handovers.get(thing.id))

    def when_empty(self, memory: Memory) -> list[TextBlock]:
        return b.advice(
            tr("Nothing new."),
            tr("Sessions, proposals and recurring errors appear here once an agent has done some work."),
            ("1", tr("read the notes")),
            ("p", tr("switch to another project, or to all of them")),
            ("ctrl+t", tr("open the demo")),
            b.looked_in(memory.importer.looked_in()),
        )

    def applies(self, action: str) -> bool:
        if action == "open":
            return self.focused is self.list and self.list.current is not None
        return action not in ("read", "filter") and super().applies(action)

    async def action_open(self) -> None:
        item = self.list.item
        if isinstance(item, More):
            self.opened.add(item.section)
            self.show_rows(self.rows)
        elif item:
            await self.context.go(item.place)

    def on_row_list_chosen(self) -> None:
        self.call_next(self.action_open)
