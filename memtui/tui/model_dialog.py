"""The dialog that picks a model's provider, says what would be sent to it, and tries it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import BindingType

from memtui.agents import settings_edit
from memtui.config import PROVIDERS, Settings, settings_in
from memtui.errors import BadInput, MemtuiError, explain
from memtui.i18n import later, localized, tr, trn
from memtui.llm.destination import destination, key_variable
from memtui.text.secrets import redact
from memtui.tui.context import AppContext
from memtui.tui.drawing import cell
from memtui.tui.jobs import CHANGES
from memtui.tui.keys import key
from memtui.tui.views import blocks as b
from memtui.tui.widgets.dialogs import Ask, Dialog
from memtui.tui.widgets.rows import Row, RowList
from memtui.tui.widgets.viewer import TextBlock, TextViewer

_PROVIDERS = {
    "claude-code": (later("Claude Code"), later("your own login; no API key")),
    "codex": (later("Codex"), later("your own login; no API key")),
    "anthropic": (later("Anthropic's API"), later("needs ANTHROPIC_API_KEY")),
    "openai": (later("An OpenAI-compatible server"), later("Ollama, llama.cpp and others")),
}
_FIELDS = {"url": later("Server"), "name": later("Model"), "key_variable": later("Key variable")}
_USES = {
    "curate": later("Write payloads for `curate` and MCP"),
    "judge": later("Judge unknown outcomes after a sync"),
    "dream": later("Merge, drop and word themes in a dream"),
}
_SENT = (
    (later("Payload"), later("the task, matching steps and notes, and payloads you rated")),
    (later("Verdict"), later("steps of an episode whose outcome is unknown")),
    (later("Dream"), later("a shortlist of themes, with a few quotes each")),
    (later("Wording"), later("one proposal and its evidence")),
    (later("Trial"), later("a fixed question, with nothing of yours")),
)
_OLLAMA = "http://localhost:11434/v1"


async def choose_model(context: AppContext) -> None:
    memory, run = context.memory, partial(context.jobs.run, CHANGES)
    await run(memory.reread_settings)
    if (wanted := await ModelDialog(context).ask(context.app)) is None:
        return
    if (plan := await run(settings_edit.plan, memory, wanted)).edits:
        await context.change(memory.project.key, lambda own: own.history.apply(plan))
        await run(memory.reread_settings)


class ModelDialog(Dialog[Settings]):
    """The answer is the settings to save."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,space", "change", "change", "Choose, edit or tick the row", show=True),
        key("t", "try", "try it", "Put a fixed question to the model", show=True),
        key("s,ctrl+s", "save", "save", "Save", show=True),
    ]

    def __init__(self, context: AppContext) -> None:
        self.list, self.viewer = RowList(), TextViewer()
        super().__init__(tr("Model"), self.list, self.viewer, classes="form")
        self.context, self.saved = context, context.memory.settings
        self.model, self.uses = self.saved.model, _uses(self.saved)
        self.result: Sequence[TextBlock] = ()  # of the last trial or edit
        self.list.always_lit = True

    def on_mount(self) -> None:
        self._draw()
        self.list.select(self.model.provider)

    def _draw(self) -> None:
        model, rows = self.model, []
        for name, (label, detail) in _PROVIDERS.items():
            rows.append(_row(name, "(•)" if name == model.provider else "( )", tr(label), tr(detail)))
        unset = tr("not set") if model.provider == "openai" else tr("the client's choice")
        values = {"url": model.url, "name": model.name, "key_variable": key_variable(model) or tr("no key")}
        for name in _FIELDS if model.provider == "openai" else ["name"]:
            rows.append(_row(name, "   ", f"{tr(_FIELDS[name])}: {values[name] or unset}", ""))
        for name, label in _USES.items():
            on = name in self.uses
            rows.append(_row(name, "[✓]" if on else "[ ]", tr(label), tr("without asking") * on))
        self.list.show(rows)
        self.list.styles.height = len(rows)
        self.viewer.show([*self.result, *self._sent()])

    def _sent(self) -> list[TextBlock]:
        title = tr("What would go to {where}, with secrets redacted", where=str(destination(self.model)))
        cap = trn(self.model.daily_tokens, "token")
        return [
            b.paragraph(title, "heading"),
            *(b.field(tr(use), tr(what)) for use, what in _SENT),
            b.paragraph(tr("At most {cap} a day. The hook never calls a model.", cap=cap), "muted"),
        ]

    def on_row_list_chosen(self) -> None:
        self.action_change()

    def action_change(self) -> None:
        name = self.list.item
        if name in _USES:
            self.uses ^= {name}
            self._draw()
        elif name in _FIELDS:
            value = getattr(self.model, name) or (_OLLAMA if name == "url" else "")
            about = tr("The environment variable that holds the key") if name == "key_variable" else ""
            self.app.push_screen(Ask(tr(_FIELDS[name]), value, about), partial(self._edit, name))
        elif name != self.model.provider:
            self._change(**self._own_settings(name))

    def _own_settings(self, provider: str) -> dict[str, Any]:
        """A name, a server and a key belong to one provider. So does a time-out that the user did not set."""
        saved = self.saved.model
        own = saved if provider == saved.provider else PROVIDERS[provider]
        timeout = own.timeout if saved.timeout == PROVIDERS[saved.provider].timeout else saved.timeout
        return {"provider": provider, "timeout": timeout, **{name: getattr(own, name) for name in _FIELDS}}

    def _edit(self, name: str, value: str | None) -> None:
        if value is None or value == getattr(self.model, name):
            return
        try:
            settings_in({"model": {name: value}}, self.context.memory.locations.config_file)
        except BadInput:
            wrong = {
                "url": tr("That is no address. Ollama's is {url}.", url=_OLLAMA),
                "key_variable": tr("Give the name of an environment variable, and not the key itself."),
            }
            self._report(b.warning(wrong[name]))
        else:
            self._change(
                **{name: value}, **({"key_variable": ""} if name == "url" and self.model.url else {})
            )

    def _change(self, **changes: Any) -> None:
        """What the user allowed for one destination does not carry over to another."""
        before, had = destination(self.model), self.uses
        self.model = self.model._replace(**changes)
        if (now := destination(self.model)) != before:
            self.uses = _uses(self.saved) if now == destination(self.saved.model) else set()
        cleared = [b.warning(tr("The ticks were cleared: they were not given for this destination."))]
        self._report(*cleared * bool(had and not self.uses))

    def _report(self, *blocks: TextBlock) -> None:
        self.result = blocks
        self._draw()

    def action_try(self) -> None:
        model, jobs = self.model, self.context.jobs

        async def trial() -> None:
            try:
                answer = await jobs.run("trial", lambda: self.context.memory.model.try_out(model))
                cost = trn(answer.tokens, "token")
                said = tr("✓ It answered, for {cost}: {text}", cost=cost, text=answer.text)
                block = TextBlock(cell(said, "good"), right=Text())
            except MemtuiError as error:
                block = b.paragraph(f"✗ {localized(redact(explain(error)))}", "bad")
            if self.is_attached and model == self.model:
                self._report(block)

        self._report(b.paragraph(tr("Asking the model…"), "muted"))
        jobs.start(trial, replacing="trial")

    def action_save(self) -> None:
        if self.model.provider == "openai" and not (self.model.url and self.model.name):
            self._report(
                b.warning(tr("Set the server and the model first. A trial lists a server's models."))
            )
            return
        model = self.model._replace(judge="judge" in self.uses, dream="dream" in self.uses)
        curator = self.saved.curator
        if curator.uses_model != ("curate" in self.uses):
            curator = curator._replace(default="offline" if curator.uses_model else "model")
        self.answer(self.saved._replace(model=model, curator=curator))


def _uses(settings: Settings) -> set[str]:
    on = {"curate": settings.curator.uses_model, "judge": settings.model.judge, "dream": settings.model.dream}
    return {use for use in on if on[use]}


def _row(name: str, mark: str, label: str, detail: str) -> Row:
    return Row(name, name, lambda _: (Text.assemble(f"{mark} ", cell(label)), cell(detail, "muted")), label)
