"""What the Curate pane asks for, and the model's answer to it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from memtui.curator.types import Payload
from memtui.i18n import tr
from memtui.memory import Memory
from memtui.store.handovers import HandoverMoment
from memtui.tui.consent import may_send, request_title
from memtui.tui.context import AppContext
from memtui.tui.jobs import Stopped
from memtui.tui.views import blocks as b
from memtui.tui.views.payloads import payload_page
from memtui.tui.widgets.dialogs import View


class Question(NamedTuple):
    """A task or an error, and the choices that shape its payload."""

    task: str
    budget: int
    pin: tuple[str, ...]
    drop: tuple[str, ...]
    moment: HandoverMoment

    def offline(self, memory: Memory) -> Payload | None:
        if self.moment == "start":
            return memory.briefs.write()
        if not self.task:
            return None
        if self.moment == "failure":
            return memory.fixes.for_failure("", self.task)
        return memory.curator.curate(self.task, self.budget, curator="offline", pin=self.pin, drop=self.drop)

    def request(self, memory: Memory) -> str:
        """The text that would be sent."""
        return memory.curator.request_for(self.task, budget=self.budget, pin=self.pin, drop=self.drop)


class ModelPreview:
    """Shows what would be sent to the model, sends it once the user agrees, and streams the answer."""

    def __init__(self, context: AppContext) -> None:
        self.context, self.jobs, self.memory = context, context.jobs, context.memory
        self.writing = False

    async def show_request(self, question: Question) -> None:
        sent = await self.jobs.run("curate", question.request, self.memory)
        title = request_title(self.memory, sent)
        await View(tr("Not sent: {title}", title=title), b.verbatim(sent)).ask(self.context.app)

    async def ask(self, question: Question, show: Callable[[b.DetailPage | None], None]) -> None:
        if not await may_send(self.context, "curate", partial(question.request, self.memory)):
            return
        self.jobs.release_keys()
        self.writing, page = True, None
        show(b.DetailPage(tr("Asking the model…"), []))
        try:
            loop = asyncio.get_running_loop()
            page = payload_page(await self.jobs.run("model", self._write, question, loop, show))
        finally:
            self.writing = False
            show(page)

    def _write(
        self, question: Question, loop: asyncio.AbstractEventLoop, show: Callable[[b.DetailPage], None]
    ) -> Payload:
        pieces: list[str] = []

        def show_so_far(page: b.DetailPage) -> None:
            if self.writing:
                show(page)

        def on_text(piece: str) -> None:
            if self.jobs.stopping.is_set():
                raise Stopped
            pieces.append(piece)
            page = b.DetailPage(tr("The model is writing…"), b.verbatim("".join(pieces)))
            loop.call_soon_threadsafe(self.context.screen.call_later, show_so_far, page)

        task, budget, pin, drop, _ = question
        return self.memory.curator.curate(task, budget, curator="model", pin=pin, drop=drop, on_text=on_text)
