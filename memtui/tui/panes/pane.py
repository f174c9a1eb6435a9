"""The base class of the five panes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding
from textual.widget import Widget

from memtui.i18n import tr, trn
from memtui.memory import Memory
from memtui.text.sanitize import plain
from memtui.tui.context import AppContext, PaneName, Place
from memtui.tui.widgets.viewer import TextViewer


class Pane(Widget):
    NAME: ClassVar[PaneName]
    ABOUT: ClassVar[str]
    NEEDS_NO_ROW: ClassVar[tuple[str, ...]] = ()  # actions that the palette may run from another pane
    WRITES: ClassVar[tuple[str, ...]] = ()  # actions that --read-only turns off

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self.context, self.jobs = context, context.jobs
        self.stale = True
        self.filled = asyncio.Event()  # set once the first rows are loaded
        self.drawn = asyncio.Event()  # and once they are on screen
        self.last_focus: Widget | None = None

    @classmethod
    def actions(cls) -> list[Binding]:
        """The pane's keys, its own before those that it inherits."""
        declared = (
            b for base in cls.__mro__ if issubclass(base, Pane) for b in vars(base).get("BINDINGS", ())
        )
        return list(dict.fromkeys(b for b in declared if isinstance(b, Binding) and b.tooltip))

    @property
    def memory(self) -> Memory:
        return self.context.memory

    @property
    def focused(self) -> Widget | None:
        return self.context.screen.focused

    def enter(self) -> None:
        self.take_focus(self.last_focus or self.first_focus())
        self.load_if_stale()

    def load_if_stale(self) -> None:
        if self.stale:
            self.stale = False
            self.load()

    def expect_rows(self) -> None:
        """Let the cursor move to the rows that the next load adds, since the user asked for them."""

    def take_focus(self, widget: Widget) -> None:
        """Move the focus now. Textual's `focus` waits for a message, so the next key could miss it."""
        self.last_focus = widget
        if self.display:
            self.context.screen.set_focus(widget, scroll_visible=False)

    def on_descendant_focus(self) -> None:
        if self.focused and self in self.focused.ancestors:
            self.last_focus = self.focused

    async def on_text_viewer_opened(self, event: TextViewer.Opened) -> None:
        if isinstance(event.target, Place):
            await self.context.go(event.target)

    def copy(self, text: str, what: str) -> None:
        self.app.copy_to_clipboard(plain(text))
        self.context.say(
            tr(
                "Copied {what} ({size}), if the terminal allows it.",
                what=what,
                size=trn(len(text), "character"),
            )
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action in self.WRITES and self.memory.read_only) and self.applies(action)

    def applies(self, action: str) -> bool:
        """Whether an action makes sense right now. The footer shows only those that do."""
        raise NotImplementedError

    def first_focus(self) -> Widget:
        raise NotImplementedError

    def load(self) -> None:
        raise NotImplementedError

    def place(self) -> Place:
        raise NotImplementedError

    def go(self, place: Place) -> None:
        raise NotImplementedError

    def come_back(self, place: Place) -> None:
        """Go back to `place`, unless the pane is still there."""
        if self.place()[:3] != place[:3]:
            self.go(place)

    @property
    def can_go_back(self) -> bool:
        raise NotImplementedError

    def close(self) -> bool:
        """Clear a filter, a search or marks, and return whether there was any. Esc tries this first."""
        raise NotImplementedError

    def reset_focus(self) -> None:
        """Focus the part that the pane starts in. Esc does this when it has nothing else to do."""
        self.take_focus(self.first_focus())


def find_matches(text: str, query: str) -> Sequence[tuple[int, int]]:
    """The spans of `text` to highlight for a search."""
    from memtui.search.finder import matches  # kept out of the first screen

    return matches(text, query)
