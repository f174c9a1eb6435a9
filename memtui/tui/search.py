"""The search dialog: a box for the words, a field for each filter, and the hits."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.containers import Grid
from textual.content import Content
from textual.suggester import SuggestFromList
from textual.widgets import Input, Static

from memtui.errors import BadInput
from memtui.i18n import later, localized, tr, trn
from memtui.search.filters import OUTCOMES, Filters
from memtui.search.finder import Hit, matches
from memtui.trajectories.agents import AGENTS
from memtui.trajectories.types import Outcome
from memtui.tui.context import AppContext, PaneName, Place
from memtui.tui.drawing import cell
from memtui.tui.keys import key
from memtui.tui.views import blocks as b
from memtui.tui.widgets.dialogs import Dialog, titled
from memtui.tui.widgets.rows import Row, RowList

HITS_SHOWN = 40
_PANE_OF_HIT: dict[str, PaneName] = {"episode": "trajectories", "diary": "diary"}
_LEAD_IN = 24
# The arguments of `Filters.read`: a label, examples, and the values to complete.
_FIELDS = (
    (later("From"), later("last month, 30d"), ()),
    (later("Until"), later("yesterday"), ()),
    (later("Agent"), later("any agent"), tuple(AGENTS)),
    (later("Outcome"), later("success, failure"), OUTCOMES),
    (later("File"), later("a file or folder that was changed"), ()),
)


async def show_search(context: AppContext) -> None:
    dialog = SearchDialog(context)
    hit = await dialog.ask(context.app)
    # Whoever opens a hit often comes back for the next. Esc ends the search.
    context.searched = dialog.typed if hit else ()
    if hit:
        at = hit.step if hit.kind == "episode" else hit.line
        await context.go(Place(_PANE_OF_HIT.get(hit.kind, "notes"), hit.project, hit.id, at, dialog.typed[0]))


class SearchDialog(Dialog[Hit]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "submit", "open", "Open the hit", show=True),
        key("tab", "app.focus_next", "filters", "Go to the next field", show=True),
        key("shift+tab", "app.focus_previous", "filters", "Go to the previous field"),
        key("ctrl+l", "clear", "clear", "Empty every field", show=True),
        key("down,ctrl+n", "move(1)", "down", "Move down"),
        key("up,ctrl+p", "move(-1)", "up", "Move up"),
        key("pagedown", "move(10)", "page down", "Move a page down"),
        key("pageup", "move(-10)", "page up", "Move a page up"),
    ]

    def __init__(self, context: AppContext) -> None:
        self.context, self.list = context, RowList()
        self.list.can_focus, self.list.always_lit = False, True
        query, *filters = context.searched or [""] * (1 + len(_FIELDS))
        self.boxes = [Input(query, tr("Words in any note, daily log, episode or diary entry"))]
        fields = Grid(id="filters")
        for value, (label, examples, names) in zip(filters, _FIELDS, strict=True):
            self.boxes.append(Input(value, tr(examples), suggester=SuggestFromList(names)))
            fields.compose_add_child(Static(Content(tr(label))))
            fields.compose_add_child(self.boxes[-1])
        self.listed: tuple[str, ...] = ()  # what was typed for the rows on screen
        super().__init__(tr("Search"), self.boxes[0], fields, self.list, classes="large")

    @property
    def typed(self) -> tuple[str, ...]:
        return tuple(box.value for box in self.boxes)

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self.context.jobs.start(self._catch_up, replacing="search")

    async def _catch_up(self) -> None:
        if (typed := self.typed) == self.listed:
            return
        rows, summary, empty = list[Row](), "", tr("Type to search, or press tab to filter.")
        try:
            filters = Filters.read(*typed[1:])
            if typed[0].strip() or filters:
                rows = await self.context.jobs.run("search", self._find, typed[0], filters)
                summary, empty = _summary(len(rows) // 2, filters), _advice(filters)
        except BadInput as error:
            empty = localized(error)
        except Exception as error:
            self.context.jobs.report(error)
        if typed == self.typed != self.listed:
            self.listed = typed
            self.list.show(rows, empty=empty, from_top=True)
            titled(self.box, tr("Search"), summary)

    def _find(self, query: str, filters: Filters) -> list[Row]:
        rows = []
        for number, hit in enumerate(self.context.memory.search(query, HITS_SHOWN, filters)):
            title, snippet = _with_matches(hit.title, query, ""), _with_matches(hit.snippet, query, "muted")
            if hit.by_meaning:
                title = Text.assemble(("≈ ", "muted"), title)
            rows += [Row(number, hit, partial(_title, title)), Row(None, None, partial(_snippet, snippet))]
        return rows

    async def action_move(self, by: int) -> None:
        """A key typed right after the query is meant for that query's rows."""
        await self._catch_up()
        self.list.action_move(by)

    async def action_submit(self) -> None:
        await self.action_move(0)
        if self.list.current:
            self.answer(self.list.item)

    def action_clear(self) -> None:
        for box in self.boxes:
            box.clear()
        self.set_focus(self.boxes[0])

    def on_row_list_chosen(self) -> None:
        if self.list.current:
            self.app.call_later(self.answer, self.list.item)


def _summary(count: int, filters: Filters) -> str:
    """How many were found, and which days the dates were taken for."""
    found = tr("the first {n} hits", n=count) if count == HITS_SHOWN else trn(count, "hit")
    days = f"{filters.since or '…'} – {filters.until or '…'}" if filters.since or filters.until else ""
    return b.dotted([days, found])


def _advice(filters: Filters) -> str:
    if filters:
        return tr("Nothing matches with these filters.")
    return tr("Nothing matches. Try fewer words, or another project (esc, then p).")


def _with_matches(words: str, query: str, style: str) -> Text:
    text = cell(words, style)
    found = matches(text.plain, query)
    for start, end in found:
        text.stylize("match", start, end)
    if style and found and found[0][0] > _LEAD_IN * 2:
        return Text.assemble(("…", style), text[found[0][0] - _LEAD_IN :])
    return text


def _title(title: Text, hit: Hit) -> tuple[Text, Text]:
    ended = b.outcome_symbol(Outcome(hit.outcome)) if hit.outcome else " "
    whose = cell(hit.agent, "muted") if hit.agent else cell(localized(hit.kind), "target")
    if hit.author:
        whose = Text.assemble(b.author(hit.author), " ", whose)
    return Text.assemble(ended, " ", title), Text.assemble(whose, (f" {hit.date:>10}", "muted"))


def _snippet(snippet: Text, _: None) -> tuple[Text, Text]:
    return Text.assemble("     ", snippet), Text()
