"""Pane 5: what each dream did, and why."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import BindingType

from memtui.dream.diary import describe
from memtui.dream.types import DiaryEntry, Report
from memtui.i18n import later, tr
from memtui.memory import Memory
from memtui.queue.follow_up import ApprovedRule
from memtui.tui.context import Place
from memtui.tui.jobs import flow
from memtui.tui.keys import key
from memtui.tui.panes.listing import ListPane, group
from memtui.tui.views import blocks as b
from memtui.tui.views.dreams import entry_id, entry_page, entry_row, report_row
from memtui.tui.views.follow_up import rule_page, rule_row, still_coming_up
from memtui.tui.views.notes import file_page
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock


class DiaryPane(ListPane):
    NAME = "diary"
    ABOUT = later(
        "One entry for each dream: what was staged, what each gate held back, and what reached the queue."
    )
    NEEDS_NO_ROW = ("dream",)
    WRITES = ("dream",)
    BINDINGS: ClassVar[list[BindingType]] = [key("n,d", "dream", "dream now", "Dream now", show=True)]

    def gather(self, memory: Memory) -> list[Row]:
        rows, named = [], memory.everything
        for one in memory.each():
            reports = [report_row(one.project.key, report) for report in one.diary.reports()]
            rows += group(tr("Dreams"), [*map(entry_row, one.diary.entries())], one, named=named)
            rows += group(tr("Approved rules"), [*map(rule_row, one.follow_up.rules())], one, named=named)
            rows += group(tr("OpenClaw's own"), reports, one, named=named)
        return rows

    def locate(self, memory: Memory, place: Place) -> Place:
        """Find the entry for a search hit, which names only the day."""
        of_day = (entry for entry in memory.at(place.project).diary.entries() if str(entry.date) == place.id)
        return place._replace(id=next(map(entry_id, of_day), place.id))

    def describe(self, memory: Memory, item: DiaryEntry | Report | ApprovedRule) -> b.DetailPage:
        if isinstance(item, ApprovedRule):
            return rule_page(item)
        if isinstance(item, Report):
            return file_page(item.file, memory.diary.read(item.file), tr("written by OpenClaw; read-only"))
        entries = [row.item for row in self.rows if isinstance(row.item, DiaryEntry)]
        own = [entry for entry in entries if entry.project == item.project]
        page = entry_page(item, own, describe(item))
        if own and item != own[0]:
            return page
        # After months of dreams, the rules' own rows are far down the list.
        rules = [row.item for row in self.rows if isinstance(row.item, ApprovedRule)]
        flagged = still_coming_up([rule for rule in rules if rule.project == item.project])
        return page._replace(blocks=[*flagged, *page.blocks])

    def when_empty(self, memory: Memory) -> list[TextBlock]:
        return b.advice(
            tr("No dream yet."),
            tr("A dream reads daily logs and your corrections, and proposes the lessons that recur."),
            ("n", tr("dream now")),
            ("O", tr("dream every night")),
        )

    @flow
    async def action_dream(self) -> None:
        self.list.action_first()
        asked_at = self.place()
        await self.dream_now()
        if self.place() == asked_at:
            self.list.show([], from_top=True)  # so that the cursor lands on the new entry
