"""Dialogs: read, confirm, ask, pick and edit. Esc closes each one with no answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeVar

from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from memtui.i18n import tr
from memtui.text.sanitize import one_line
from memtui.text.terms import fold
from memtui.tui.drawing import cell
from memtui.tui.keys import key
from memtui.tui.widgets.bars import KeyBar
from memtui.tui.widgets.rows import Row, RowList
from memtui.tui.widgets.viewer import TextBlock, TextViewer

Answer = TypeVar("Answer")

_CLOSE_ENOUGH = 85


def titled(widget: Widget, title: str, subtitle: str = "") -> None:
    """A plain string in a border would be read as markup."""
    widget.border_title = Content(one_line(title, 200))
    widget.border_subtitle = Content(one_line(subtitle, 200))


def matching(rows: Sequence[Row], query: str) -> Sequence[Row]:
    """The rows that hold every word of `query`; if none does, those that nearly do."""
    words = fold(query).split()
    if not words:
        return rows
    folded = [(row, fold(row.words)) for row in rows if row.key is not None]
    if exact := [row for row, text in folded if all(word in text for word in words)]:
        return exact
    from rapidfuzz.fuzz import partial_ratio

    return [r for r, text in folded if all(partial_ratio(w, text, score_cutoff=_CLOSE_ENOUGH) for w in words)]


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "cancel", "close", "Close", show=True)]
    AUTO_FOCUS = ""

    def __init__(self, title: str, *content: Widget, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.content = content
        self.box = Vertical(*content, KeyBar(), id="dialog")
        self.ready = False
        titled(self.box, title)

    def compose(self) -> ComposeResult:
        yield self.box

    def on_mount(self) -> None:
        self.set_focus(self.content[0])
        self.ready = True

    async def ask(self, app: App[Any]) -> Answer | None:
        return await app.push_screen_wait(self)

    def answer(self, value: Answer | None) -> None:
        # A key typed ahead can answer twice.
        if self.is_active:
            self.dismiss(value)

    def may_close(self) -> bool:
        """Asked before Esc or Ctrl+C throws the dialog away."""
        return True

    def action_cancel(self) -> None:
        if self.may_close():
            self.answer(None)


class View(Dialog[Any]):
    """Something to read. The answer is the target that was opened, or the key of a choice."""

    def __init__(
        self,
        title: str,
        blocks: Sequence[TextBlock],
        choices: Iterable[tuple[str, str]] = (),
        closed_by: str = "q",
    ) -> None:
        self.viewer = TextViewer()
        super().__init__(title, self.viewer, classes="large" if len(blocks) > 12 else "medium")
        self.blocks = blocks
        self._bindings.bind(closed_by, "cancel", show=False, priority=True)
        for keys, label in choices:
            self._bindings.bind(keys, f"choose({keys.split(',')[0]!r})", label, priority=True)

    def on_mount(self) -> None:
        self.viewer.show(self.blocks)

    def action_choose(self, choice: str) -> None:
        self.answer(choice)

    def on_text_viewer_opened(self, event: TextViewer.Opened) -> None:
        self.answer(event.target)


async def confirm(app: App[Any], title: str, blocks: Sequence[TextBlock], verb: str) -> bool:
    return await View(title, blocks, [("y,enter", verb), ("n", tr("cancel"))]).ask(app) == "y"


class Ask(Dialog[str]):
    """One line of text."""

    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "submit", "ok", "Accept", show=True)]

    def __init__(self, title: str, value: str = "", placeholder: str = "") -> None:
        self.input = Input(one_line(value), placeholder, select_on_focus=False)
        super().__init__(title, self.input, classes="small")

    def action_submit(self) -> None:
        self.answer(self.input.value.strip())


class Pick(Dialog[Any]):
    """A list that narrows as you type. The answer is the chosen row's item."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "submit", "choose", "Choose", show=True),
        key("down,ctrl+n,tab", "move(1)", "down", "Move down"),
        key("up,ctrl+p,shift+tab", "move(-1)", "up", "Move up"),
        key("pagedown", "move(10)", "page down", "Move a page down"),
        key("pageup", "move(-10)", "page up", "Move a page up"),
    ]

    def __init__(self, title: str, rows: Sequence[Row], placeholder: str = "", size: str = "medium") -> None:
        self.input, self.list, self.rows = (
            Input(placeholder=placeholder or tr("Type to narrow")),
            RowList(),
            rows,
        )
        self.list.can_focus, self.list.always_lit = False, True
        self.listed: str | None = None  # the query that the rows on screen answer
        super().__init__(title, self.input, self.list, classes=size)

    def on_mount(self) -> None:
        self.narrow("")

    def narrow(self, query: str) -> None:
        self.listed = query
        self.list.show(matching(self.rows, query), empty=tr("Nothing matches."), from_top=True)

    async def catch_up(self) -> None:
        """A key typed right after the query is meant for that query's rows."""
        self.narrow(self.input.value)

    def on_input_changed(self) -> None:
        if self.listed != self.input.value:
            self.narrow(self.input.value)

    async def action_move(self, by: int) -> None:
        if self.listed != self.input.value:
            await self.catch_up()
        self.list.action_move(by)

    async def action_submit(self) -> None:
        await self.action_move(0)
        if self.list.current:
            self.answer(self.list.item)

    def on_row_list_chosen(self) -> None:
        if self.list.current:
            self.app.call_later(self.answer, self.list.item)


def options(choices: Iterable[tuple[Any, str, str]]) -> list[Row]:
    """Rows for `Pick` from (answer, label, detail)."""

    def drawn(label: str, detail: str) -> Callable[[Any], Any]:
        return lambda _: (cell(label), cell(detail, "muted"))

    return [
        Row(at, answer, drawn(label, detail), f"{label} {detail}")
        for at, (answer, label, detail) in enumerate(choices)
    ]
