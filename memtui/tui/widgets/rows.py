"""A list of any length that draws only the rows on screen."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from memtui.tui.drawing import cell, spread, strip_of, theme_console
from memtui.tui.keys import key

Draw = Callable[[Any], tuple[Text, Text]]

MOVES: list[BindingType] = [
    key("down,j", "move(1)", "down", "Move down"),
    key("up,k", "move(-1)", "up", "Move up"),
    key("pagedown,ctrl+d", "page(1)", "page down", "Move a page down"),
    key("pageup,ctrl+u", "page(-1)", "page up", "Move a page up"),
    key("g,home", "first", "top", "Go to the top"),
    key("G,end", "last", "bottom", "Go to the bottom"),
]


class Row(NamedTuple):
    """`draw(item)` gives the row's left and right ends. A row without a key is a heading."""

    key: Any
    item: Any
    draw: Draw
    words: str = ""  # what a filter looks through


def heading(title: str, detail: object = "") -> Row:
    return Row(None, None, lambda _: (cell(title, "heading"), cell(detail, "muted")))


class RowList(ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = MOVES

    class Moved(Message):
        """The cursor is on another row, or the rows changed."""

    class Chosen(Message):
        """The current row was clicked again."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Row] = ()
        self.count = 0  # without headings, or any other row that has no words
        self.cursor = 0
        self.marked: set[Hashable] = set()
        self.empty = ""
        self._pressed_again = False
        self.always_lit = False  # while a text box above it has the focus

    @property
    def current(self) -> Row | None:
        row = self.rows[self.cursor] if self.cursor < len(self.rows) else None
        return row if row and row.key is not None else None

    @property
    def item(self) -> Any:
        return self.current.item if self.current else None

    def chosen(self) -> list[Row]:
        """The marked rows, or else the current one."""
        marked = [row for row in self.rows if row.key in self.marked] if self.marked else []
        return marked or ([self.current] if self.current else [])

    def show(self, rows: Sequence[Row], *, empty: str = "", from_top: bool = False) -> None:
        """Replace the rows. The cursor stays on its row, or in its place if that row is gone."""
        was = None if from_top or not self.current else self.current.key
        self.rows, self.empty = rows, empty
        self.count = sum(bool(row.words) for row in rows)
        if self.marked:
            self.marked &= {row.key for row in rows}
        self.virtual_size = Size(0, len(rows))
        if was is None or not self.select(was):
            self.move_to(0 if from_top else self.cursor)
        self.refresh()

    def select(self, wanted: Hashable) -> bool:
        at = next((at for at, row in enumerate(self.rows) if row.key == wanted), None)
        if at is not None:
            self.move_to(at)
        return at is not None

    def move_to(self, index: int, direction: int = 1) -> None:
        index = max(0, min(index, len(self.rows) - 1))
        before, self.cursor = self.cursor, index
        for step in (direction, -direction):
            places = range(index, len(self.rows) if step > 0 else -1, step) if self.rows else ()
            if (found := next((at for at in places if self.rows[at].key is not None), None)) is not None:
                self.cursor = found
                break
        self.refresh_line(before)
        self.refresh_line(self.cursor)
        self._reveal()
        self.post_message(self.Moved())

    def toggle_mark(self) -> None:
        if self.current:
            self.marked ^= {self.current.key}
            self.action_move(1)

    def unmark(self) -> None:
        self.marked = set()
        self.refresh()

    def action_move(self, by: int) -> None:
        self.move_to(self.cursor + by, 1 if by > 0 else -1)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(len(self.rows) - 1, -1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """By the time of the click, a folded list may have opened under the pointer."""
        offset = event.get_content_offset(self)
        self._pressed_again = False
        if offset is not None and (index := offset.y + self.scroll_offset.y) < len(self.rows):
            self._pressed_again = index == self.cursor
            self.move_to(index)

    def on_click(self, event: events.Click) -> None:
        if self._pressed_again and event.chain > 1:
            self.post_message(self.Chosen())

    def on_resize(self) -> None:
        self._reveal()

    def _reveal(self) -> None:
        # A row of margin keeps the heading above a group's first row in sight.
        margin = 1 if self.size.height > 2 else 0
        wanted = Region(0, max(self.cursor - margin, 0), 1, 1 + 2 * margin)
        self.scroll_to_region(wanted, animate=False, immediate=True, force=True, x_axis=False)

    def render_line(self, y: int) -> Strip:
        console, base = theme_console(self.app), self.visual_style.rich_style
        width = self.scrollable_content_region.width
        index = y + self.scroll_offset.y
        if not self.rows:
            lines = Text(self.empty, "muted").wrap(console, max(width - 2, 1))
            return strip_of(console, Text.assemble(" ", lines[y] if y < len(lines) else ""), width, base)
        if index >= len(self.rows):
            return Strip.blank(width, base)
        row = self.rows[index]
        here, marked = row.key is not None and index == self.cursor, row.key in self.marked
        if here:
            base += console.get_style("cursor" if self.has_focus or self.always_lit else "resting")
        edge = Text.assemble(("▌" if here else " ", "key"))
        if row.key is not None:
            edge.append("●" if marked else " ", "warn")
        line = Text.assemble(edge, spread(*row.draw(row.item), width - edge.cell_len - 1))
        return strip_of(console, line, width, base)
