"""Pane 3: see what an agent would be given for a task, at the start of a session, or for an error."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.widget import Widget

from memtui.curator.handovers import Handover
from memtui.curator.types import Payload
from memtui.errors import BadInput
from memtui.i18n import later, tr
from memtui.retrieval.types import Source
from memtui.store.handovers import HandoverMoment
from memtui.tui.context import PANES, AppContext, Place
from memtui.tui.jobs import CHANGES, flow
from memtui.tui.keys import key
from memtui.tui.panes.model_preview import ModelPreview, Question
from memtui.tui.panes.pane import Pane
from memtui.tui.views import blocks as b
from memtui.tui.views.moments import MOMENTS, NO_BRIEF, empty_page, moment_tabs, next_moment
from memtui.tui.views.payloads import handover_page, payload_page, place_of, side_rows, why_ranked
from memtui.tui.widgets.dialogs import Ask, titled
from memtui.tui.widgets.lines_input import LinesInput
from memtui.tui.widgets.rows import RowList
from memtui.tui.widgets.viewer import TextViewer

TYPING_PAUSE = 0.08
# A lone pane key in the empty box goes to that pane, unless more typing follows: "404 on upload" is a task.
LONE_KEY_PAUSE = 0.45
LONE_KEYS = {str(n): f"pane({name!r})" for n, name in enumerate(PANES)} | {
    "?": "help",
    "[": "turn(-1)",
    "]": "turn(1)",
}
BUDGET_STEP = 100
# Only a task's payload has a budget to set, sources to choose and a second curator.
TASK_ACTIONS = ("drop", "pin", "restore", "budget", "nudge", "ask_model", "request")


class CuratePane(Pane):
    NAME = "curate"
    ABOUT = later(
        "Preview what agents get for a task, a new session or an error, and rate what they really got."
    )
    NEEDS_NO_ROW = ("type", "budget", "moment")
    WRITES = ("rate", "ask_model")
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,down", "leave_box", "results", "Move from the task to its sources", show=True),
        key("enter", "open", "open", "Open the source, or try the task", show=True),
        key(
            "ctrl+n,m", "moment", "moment", "Switch moment: task, session start or failed command", show=True
        ),
        key("slash,e", "type", "edit", "Edit the task or the error", show=True),
        key("plus", "rate(True)", "helpful", "Rate the hand-over, or source, as helpful", show=True),
        key("minus", "rate(False)", "not helpful", "Rate the hand-over, or source, as unhelpful", show=True),
        key("d", "drop", "drop", "Drop the source from this preview", show=True),
        key("space", "pin", "pin", "Pin the source, so that it stays while the task changes", show=True),
        key("r", "restore", "restore", "Bring dropped sources back and unpin all", show=True),
        key("b", "budget", "budget", "Set the token budget", show=True),
        key(
            "c", "ask_model", "model", "Ask the model, and show its payload beside the offline one", show=True
        ),
        key("y", "copy", "copy", "Copy the payload", show=True),
        key("w", "request", "what is sent", "Show exactly what would be sent to the model"),
        key("greater_than_sign", "nudge(1)", "more", "Raise the budget"),
        key("less_than_sign", "nudge(-1)", "less", "Lower the budget"),
    ]

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.box = LinesInput(id="task", classes="framed")
        self.moment: HandoverMoment = "task"
        self.typed: dict[HandoverMoment, str] = {}  # what the box held at the other moments
        self.list, self.viewer, self.beside = RowList(), TextViewer(), TextViewer("beside")
        self.budget = context.memory.settings.curator.budget
        self.pinned: set[str] = set()
        self.dropped: set[str] = set()
        self.payload: Payload | None = None
        self.given: list[Handover] = []
        self.page = self.model_page = b.DetailPage("", [])
        self.page_about = ""  # a reload keeps the viewer's place while this stays the same
        self.model = ModelPreview(context)
        self.wanted = ""  # the payload to put the cursor on, once the hand-overs are loaded
        self.asked: Question | None = None  # what the page beside the payload answers

    def compose(self) -> ComposeResult:
        self.list.add_class("side", "framed")
        self.beside.can_focus = False
        self._label_box()
        pages = [viewer.add_class("detail", "framed") for viewer in (self.viewer, self.beside)]
        yield self.box
        yield Container(self.list, Horizontal(*pages, classes="detail column"), classes="split")

    def first_focus(self) -> Widget:
        return self.list if self.box.disabled else self.box

    def _label_box(self) -> None:
        self.box.border_title = moment_tabs(self.moment)
        self.box.placeholder = tr(MOMENTS[self.moment].placeholder)
        self.box.keeps_lines = self.moment == "failure"  # an error is known by one whole line

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused in (self.viewer, self.beside), "reading")
        self._show_page()

    def place(self) -> Place:
        return Place("curate")

    def go(self, place: Place) -> None:
        """A place's id is a payload's, whose hand-over gets the cursor."""
        self.take_focus(self.list)
        if place.id:
            self.wanted = place.id
            self.load()

    @property
    def can_go_back(self) -> bool:
        return self.focused is not self.list

    def close(self) -> bool:
        return False

    def reset_focus(self) -> None:
        self.take_focus(self.list)

    @property
    def question(self) -> Question:
        pin, drop = tuple(sorted(self.pinned)), tuple(sorted(self.dropped))
        return Question(self.box.lines, self.budget, pin, drop, self.moment)

    def load(self) -> None:
        def show(given: list[Handover]) -> None:
            self.given = given
            self._show()
            if wanted := next((one for one in given if one.id == self.wanted), None):
                self.list.select(("given", wanted.id, wanted.time))
            self.wanted = ""

        self.jobs.load("handovers", lambda: self.memory.handovers.recent(), show)
        self._refresh_payload()

    def on_input_changed(self) -> None:
        self._refresh_payload()

    def _refresh_payload(self) -> None:
        self.jobs.start(partial(self._curate, self.question), replacing="curate")

    async def _curate(self, question: Question) -> None:
        task = question.task
        await asyncio.sleep(LONE_KEY_PAUSE if task in LONE_KEYS else TYPING_PAUSE if task else 0)
        if task in LONE_KEYS:
            self.box.value = ""
            self.app.call_next(self.app.run_action, LONE_KEYS[task], self.context.screen)
            return
        before = self.payload
        self.payload = await self.jobs.run("curate", question.offline, self.memory)
        if self.moment == "start":
            # The cursor may be on a hand-over, whose page then stands where this would be said.
            self.box.placeholder = tr(MOMENTS["start"].placeholder if self.payload else NO_BRIEF)
        if question != self.asked:
            self._show_beside(None)
        self._show(from_top=(before and before.task) != (self.payload and self.payload.task))

    def _show(self, from_top: bool = False) -> None:
        tasks = self.context.demo_tasks if self.moment == "task" else ()
        rows = side_rows(self.payload, self.pinned, self.given, tasks, roomy=self.roomy)
        empty = tr("No sources.") if self.moment == "start" else tr("Sources appear here as you type.")
        self.list.show(rows, empty=empty, from_top=from_top)

    @property
    def roomy(self) -> bool:
        return not self.context.screen.has_class("-narrow")

    def on_resize(self) -> None:
        self._show()

    def on_row_list_moved(self) -> None:
        item = self.list.item
        why = why_ranked(item) if isinstance(item, Source) and not self.roomy else ""
        titled(
            self.list,
            tr("Sources"),
            b.dotted([why, len(self.dropped) and tr("{n} dropped", n=len(self.dropped))]),
        )
        self._show_page()
        self.refresh_bindings()

    def _show_page(self) -> None:
        if isinstance(self.list.item, Handover) and self.focused is not self.box:
            page, about = handover_page(self.list.item), self.list.item.id
        else:
            page = (
                payload_page(self.payload, self.moment)
                if self.payload
                else empty_page(self.moment, self.box.lines)
            )
            about = self.payload.task if self.payload else ""
        same, self.page, self.page_about = about == self.page_about, page, about
        titled(self.viewer, page.title, page.subtitle)
        self.viewer.show(page.blocks, keep_place=same)

    def _show_beside(self, page: b.DetailPage | None) -> None:
        if page is None and self.focused is self.beside:
            self.take_focus(self.viewer)
        self.model_page = page or b.DetailPage("", [])
        self.beside.can_focus = page is not None
        self.beside.set_class(page is not None, "shown")
        titled(self.beside, self.model_page.title, self.model_page.subtitle)
        self.beside.show(self.model_page.blocks, keep_place=self.model.writing)

    def applies(self, action: str) -> bool:
        focused, item = self.focused, self.list.item
        if action == "ask_model" and self.model.writing:
            return False
        if (action in TASK_ACTIONS and self.moment != "task") or (action == "type" and self.box.disabled):
            return False
        if focused is self.box:
            return action in ("leave_box", "type", "budget", "moment") or (
                action in ("ask_model", "request") and bool(self.payload)
            )
        return {
            "leave_box": False,
            "open": focused is self.list and item is not None,
            "rate": isinstance(item, Handover),
            "drop": isinstance(item, Source),
            "pin": isinstance(item, Source),
            "restore": bool(self.dropped or self.pinned),
            "ask_model": bool(self.payload and self.payload.sources),
            "request": bool(self.payload and self.payload.sources),
            "copy": bool(self.page.text),
        }.get(action, True)

    def action_leave_box(self) -> None:
        self.take_focus(self.list)

    def action_moment(self) -> None:
        self.typed[self.moment] = self.box.value
        self.moment, self.payload = next_moment(self.moment), None
        self.box.value, self.box.disabled = self.typed.get(self.moment, ""), self.moment == "start"
        self._label_box()
        self.take_focus(self.first_focus())
        self.refresh_bindings()
        self._refresh_payload()

    def action_type(self) -> None:
        self.take_focus(self.box)

    async def action_open(self) -> None:
        item = self.list.item
        if isinstance(item, Source):
            await self.context.go(place_of(item, item.line))
        elif isinstance(item, str):
            self.box.value = item
        else:
            self.take_focus(self.viewer)

    async def on_row_list_chosen(self) -> None:
        await self.action_open()

    def action_drop(self) -> None:
        self.pinned.discard(self.list.item.id)
        self.dropped.add(self.list.item.id)
        self.context.say(tr("Dropped from this preview. Press r to bring it back."))
        self._refresh_payload()

    def action_pin(self) -> None:
        self.pinned ^= {self.list.item.id}
        self._refresh_payload()

    def action_restore(self) -> None:
        self.pinned, self.dropped = set(), set()
        self._refresh_payload()

    def action_nudge(self, direction: int) -> None:
        self.budget = max(self.budget + direction * BUDGET_STEP, BUDGET_STEP)
        self._refresh_payload()

    @flow
    async def action_budget(self) -> None:
        if answer := await Ask(tr("Token budget for previews (now {budget})", budget=self.budget)).ask(
            self.app
        ):
            if not answer.isdecimal() or not 0 < int(answer[:7]) <= 100_000:
                raise BadInput(
                    tr(
                        "the budget must be a whole number from 1 to 100000, not {answer}",
                        answer=repr(answer),
                    )
                )
            self.budget = int(answer)
            self._refresh_payload()

    def action_copy(self) -> None:
        self.copy((self.model_page if self.focused is self.beside else self.page).text, tr("the payload"))

    @flow
    async def action_rate(self, helpful: bool) -> None:
        given = self.list.item
        number = self.viewer.position if self.focused is self.viewer and self.viewer.target else 0
        was = given.sources[number - 1].helpful if number else given.helpful
        rating = None if was == helpful else helpful
        await self.jobs.run(
            CHANGES, self.memory.handovers.rate, given.id, rating, str(number) if number else None
        )
        what = tr("Source {number}", number=number) if number else tr("The payload")
        verdicts = {
            True: tr("{what} is rated helpful. The same key takes that back.", what=what),
            False: tr("{what} is rated not helpful. The same key takes that back.", what=what),
            None: tr("{what} is no longer rated.", what=what),
        }
        self.context.say(verdicts[rating])
        self.load()

    @flow
    async def action_request(self) -> None:
        await self.model.show_request(self.question)

    @flow
    async def action_ask_model(self) -> None:
        question = self.asked = self.question

        def show(page: b.DetailPage | None) -> None:
            if self.question == question and self.is_attached:
                self._show_beside(page)

        await self.model.ask(question, show)
