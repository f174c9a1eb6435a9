"""A document of any length. Only the blocks on screen are laid out, so size does not slow it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from memtui.tui.drawing import spread, strip_of, theme_console
from memtui.tui.keys import key
from memtui.tui.widgets.rows import MOVES

_MARGINS = 3  # the cursor's edge on the left; a gap and the scroll bar on the right
_WHEEL_LINES = 3


class TextBlock(NamedTuple):
    """A paragraph. The cursor stops at those with a `target`."""

    text: Text | Callable[[], Text]  # a function, when making it is too slow to do for every block
    target: Any = None
    lead: Text | None = None  # stands before the first line; the others hang under it
    right: Text | None = None  # makes the block one line, with this at its right end
    at: int = 0  # the file's line or the episode's step that it shows
    bar: bool = False  # repeat the lead on every line


class TextViewer(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [*MOVES, key("enter", "open", "open", "Open", show=True)]

    class Opened(Message):
        def __init__(self, target: Any) -> None:
            super().__init__()
            self.target = target

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.blocks: Sequence[TextBlock] = ()
        self.selected: int | None = None
        self.highlight: Callable[[str], Sequence[tuple[int, int]]] | None = None
        self.painted = asyncio.Event()  # set once any block has been drawn
        self._top = (0, 0)  # block, and line within it
        self._laid_out: dict[int, list[Text]] = {}
        self._laid_out_for = 0
        self._pressed: Any = None  # the target under the mouse when its button went down
        self._on_screen: list[tuple[int, int]] | None = None

    @property
    def target(self) -> Any:
        return None if self.selected is None else self.blocks[self.selected].target

    @property
    def position(self) -> int:
        """The line or step that the viewer is at."""
        return self.blocks[self._top[0] if self.selected is None else self.selected].at if self.blocks else 0

    def show(self, blocks: Sequence[TextBlock], *, keep_place: bool = False, at: int = 0) -> None:
        self.blocks = blocks
        self._laid_out.clear()
        if not keep_place or not blocks:
            self._top, self.selected = (0, 0), None
        else:
            index = min(self._top[0], len(blocks) - 1)
            self._top = (index, min(self._top[1], len(self._lines(index)) - 1))
            if self.selected is not None and (self.selected >= len(blocks) or self.target is None):
                self.selected = None
        if at:
            self.go_to(at)
        self._moved()

    def go_to(self, at: int) -> None:
        """Select the block that shows line or step `at`, and bring it into view."""
        before = [index for index, block in enumerate(self.blocks) if 0 < block.at <= at]
        if before:
            self.selected = min(before, key=lambda index: (at - self.blocks[index].at, index))
            self._top = (self.selected, 0)
            self._scroll(-3)

    def action_move(self, by: int) -> None:
        """To the next target if it is on screen or just beyond; otherwise scroll towards it."""
        if not self._select_visible(by):
            self._scroll(by)
            self._select_visible(by)
        self._moved()

    def action_page(self, direction: int) -> None:
        self._scroll(direction * max(self.size.height - 2, 1))
        self._moved()

    def action_first(self) -> None:
        self._top, self.selected = (0, 0), None
        self._moved()

    def action_last(self) -> None:
        if self.blocks:
            self._top, self.selected = (
                (len(self.blocks) - 1, len(self._lines(len(self.blocks) - 1)) - 1),
                None,
            )
            self._scroll(0)
            self._select_visible(-1)
            self._moved()

    def action_open(self) -> None:
        self.post_message(self.Opened(self.target))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or self.target is not None

    def on_focus(self) -> None:
        self._moved()

    @property
    def _active(self) -> bool:
        """`has_focus` lags a message behind."""
        return self.is_attached and self.screen.focused is self

    def on_resize(self) -> None:
        self._scroll(0)
        if self.selected is not None and all(index != self.selected for index, _ in self._visible()):
            self._top = (self.selected, 0)
            self._scroll(-1)
        self.refresh()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """By the time of the click, taking the focus may have moved the text from under the pointer."""
        offset, visible, self._pressed = event.get_content_offset(self), self._visible(), None
        if offset and offset.y < len(visible) and self.blocks[visible[offset.y][0]].target is not None:
            self.selected = visible[offset.y][0]
            self._pressed = self.target
            self._moved()

    def on_click(self) -> None:
        if self._pressed is not None:
            self.post_message(self.Opened(self._pressed))

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_WHEEL_LINES)
        self._moved()

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_WHEEL_LINES)
        self._moved()

    def _moved(self) -> None:
        self._on_screen = None
        if self.size.height:
            if self.selected is not None and all(index != self.selected for index, _ in self._visible()):
                self.selected = None
            if self.selected is None and self._active:
                self._select_visible(1)
        self.refresh()
        if self._active:
            self.refresh_bindings()

    def _select_visible(self, direction: int) -> bool:
        targets = [index for index, _ in self._visible() if self.blocks[index].target is not None]
        beyond = [i for i in targets if self.selected is None or (i - self.selected) * direction > 0]
        if beyond:
            self.selected = beyond[0 if direction > 0 else -1]
        return bool(beyond)

    def _scroll(self, by: int) -> None:
        if not self.blocks:
            return
        self._top = (self._top[0], min(self._top[1], len(self._lines(self._top[0])) - 1))
        *_, self._top = islice(self._walk(1 if by >= 0 else -1), abs(by) + 1)
        spare = self.size.height - len(list(islice(self._walk(1), self.size.height)))
        *_, self._top = islice(self._walk(-1), spare + 1)
        self._on_screen = None

    def _walk(self, direction: int) -> Iterator[tuple[int, int]]:
        """Every (block, line) from the top of the screen onwards, or backwards."""
        first, line = self._top
        for index in range(first, len(self.blocks) if direction > 0 else -1, direction):
            last = len(self._lines(index)) - 1
            start = min(line, last) if index == first else 0 if direction > 0 else last
            yield from ((index, at) for at in range(start, last + 1 if direction > 0 else -1, direction))

    def _visible(self) -> list[tuple[int, int]]:
        if self._on_screen is None or self._laid_out_for != self.size.width:
            self._on_screen = list(islice(self._walk(1), self.size.height)) if self.blocks else []
        return self._on_screen

    def _lines(self, index: int) -> list[Text]:
        if self._laid_out_for != self.size.width:
            self._laid_out_for = self.size.width
            self._laid_out.clear()
        if index not in self._laid_out:
            self._laid_out[index] = self._lay_out(self.blocks[index], (self.size.width or 80) - _MARGINS)
        return self._laid_out[index]

    def _lay_out(self, block: TextBlock, width: int) -> list[Text]:
        text = Text.assemble(block.text() if callable(block.text) else block.text)
        for start, end in self.highlight(text.plain) if self.highlight else ():
            text.stylize("match", start, end)
        lead = block.lead or Text()
        room = max(width - lead.cell_len, 4)
        if block.right is not None:
            return [Text.assemble(lead, spread(text, block.right, room))]
        hang = lead if block.bar else " " * lead.cell_len
        wrapped = text.wrap(theme_console(self.app), room, overflow="fold", tab_size=4)
        return [Text.assemble(hang if at else lead, line) for at, line in enumerate(wrapped)] or [lead]

    def render_line(self, y: int) -> Strip:
        console, base, width = theme_console(self.app), self.visual_style.rich_style, self.size.width
        visible = self._visible()
        if y >= len(visible):
            return Strip.blank(width, base)
        self.painted.set()
        index, line = visible[y]
        here = index == self.selected
        lit = base + console.get_style("cursor" if self.has_focus else "resting") if here else base
        body = Text.assemble(("▌" if here else " ", "key"), self._lines(index)[line])
        bar = Text.assemble(("▐" if y in self._thumb(visible) else " ", "faint"))
        return Strip.join([strip_of(console, body, width - 1, lit), strip_of(console, bar, 1, base)])

    def _thumb(self, visible: list[tuple[int, int]]) -> range:
        """The scroll bar's rows. It counts blocks, since lines off screen are not known."""
        (first, first_line), (last, last_line) = visible[0], visible[-1]
        start = (first + first_line / len(self._lines(first))) / len(self.blocks)
        end = (last + (last_line + 1) / len(self._lines(last))) / len(self.blocks)
        if start == 0 and end == 1:
            return range(0)
        top = min(round(start * len(visible)), len(visible) - 1)
        return range(top, max(round(end * len(visible)), top + 1))
