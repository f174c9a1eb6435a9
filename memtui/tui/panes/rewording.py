"""The queue's dialog that shows the model's wording of a proposal beside the original."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Horizontal

from memtui.dream.types import Proposal
from memtui.errors import MemtuiError, explain
from memtui.i18n import localized, tr, trn
from memtui.llm.destination import described
from memtui.memory import Memory
from memtui.tui.consent import may_send
from memtui.tui.context import AppContext
from memtui.tui.jobs import Stopped
from memtui.tui.keys import key
from memtui.tui.views import blocks as b
from memtui.tui.widgets.dialogs import Dialog, titled
from memtui.tui.widgets.viewer import TextBlock, TextViewer


async def model_wording(context: AppContext, proposal: Proposal, original: str) -> str | None:
    """The model's wording, if the user agrees to ask for one and then takes it."""
    if not await may_send(context, "reword", lambda: context.memory.reworder.request_for(proposal)):
        return None
    return await WordingDialog(context, proposal, original).ask(context.app)


class WordingDialog(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y,enter", "take", "take the model's", "Take the model's wording", show=True),
        key("n", "keep", "keep the original", "Keep the original wording", show=True),
    ]

    def __init__(self, context: AppContext, proposal: Proposal, original: str) -> None:
        self.left, self.right, self.evidence = TextViewer(), TextViewer(), TextViewer("evidence")
        sides = Horizontal(self.left.add_class("framed"), self.right.add_class("framed"), id="sides")
        super().__init__(tr("Which wording?"), sides, self.evidence, classes="form")
        self.context, self.proposal, self.original = context, proposal, original
        self.wording = ""

    def on_mount(self) -> None:
        memory, evidence = self.context.memory, self.proposal.evidence
        different = {lesson.fingerprint: lesson for lesson in evidence}.values()
        titled(self.left, tr("Original"))
        titled(self.right, described(memory.settings.model))
        self.left.show([b.paragraph(self.original, "bold")])
        self.right.show([b.paragraph(tr("Asking the model…"), "muted")])
        self.evidence.show(
            b.section(tr("Evidence"), trn(len(evidence), "statement"))[1:]
            + [b.field(b.month_and_day(lesson.day), lesson.text) for lesson in different]
        )
        self.call_later(self.set_focus, self.evidence)
        self.context.jobs.start(partial(self._ask, memory.at(self.proposal.project)), replacing="reword")

    async def _ask(self, memory: Memory) -> None:
        blocks: list[TextBlock]
        jobs, loop, pieces = self.context.jobs, asyncio.get_running_loop(), []

        def on_text(piece: str) -> None:
            if jobs.stopping.is_set() or not self.is_attached:
                raise Stopped
            pieces.append(piece)
            loop.call_soon_threadsafe(self.right.show, [b.paragraph("".join(pieces), "muted")])

        try:
            worded = await jobs.run("reword", lambda: memory.reworder.reword(self.proposal, on_text))
            blocks = [b.paragraph(worded.text, "bold")]
            blocks += [b.BLANK, b.warning(localized(worded.doubt))] if worded.doubt else []
            self.wording = worded.text
        except Stopped:
            return
        except MemtuiError as error:
            blocks = [b.paragraph(f"✗ {localized(explain(error))}", "bad")]
        if self.is_attached:
            self.right.show(blocks)
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "take" or bool(self.wording)

    def action_keep(self) -> None:
        self.answer(None)

    def action_take(self) -> None:
        self.answer(self.wording)
