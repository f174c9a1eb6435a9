"""Before the first request of a kind goes to a provider or server, the user sees it and agrees."""

from __future__ import annotations

from collections.abc import Callable

from memtui.i18n import tr, trn
from memtui.llm.destination import described, destination
from memtui.memory import Memory
from memtui.text.tokens import count_tokens
from memtui.tui.context import AppContext
from memtui.tui.views import blocks as b
from memtui.tui.widgets.dialogs import View


def request_title(memory: Memory, sent: str) -> str:
    tokens = trn(count_tokens(sent), "token")
    return tr("{tokens} for {model}", tokens=tokens, model=described(memory.settings.model))


async def may_send(context: AppContext, use: str, request: Callable[[], str]) -> bool:
    """`request` gives the text that would be sent. The user may pick another model on the way."""
    memory = context.memory
    while True:
        await context.jobs.run("consent", memory.reread_settings)
        asked = (use, *destination(memory.settings.model))
        if asked in context.agreed or (use == "curate" and memory.settings.curator.uses_model):
            return True
        sent = await context.jobs.run("consent", request)
        choices = [("y,enter", tr("send")), ("n", tr("cancel"))]
        choices += [] if context.demo_tasks else [("M", tr("another model"))]
        title = tr("Send {title}?", title=request_title(memory, sent))
        choice = await View(title, b.verbatim(sent), choices).ask(context.app)
        if choice == "y":
            context.agreed.add(asked)
        elif choice == "M":
            from memtui.tui.model_dialog import choose_model

            await choose_model(context)
        else:
            return False
