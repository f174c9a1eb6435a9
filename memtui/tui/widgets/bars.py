"""One-line bars: the tabs, the status, the hint and the footer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.binding import ActiveBinding, Binding
from textual.strip import Strip
from textual.widget import Widget

from memtui.i18n import tr
from memtui.tui.drawing import spread, strip_of, theme_console
from memtui.tui.keys import is_text_box, key_name


class BarItem(NamedTuple):
    text: Text
    action: str = ""  # run on the screen when clicked


def key_item(keys: str, label: str, action: str = "") -> BarItem:
    return BarItem(Text.assemble((key_name(keys), "key"), " ", (label, "muted")), action)


class Bar(Widget):
    """Parts from the left for as long as they fit; those on the right always show."""

    def __init__(self, id: str | None = None, gap: str = "  ") -> None:
        super().__init__(id=id)
        self.gap = gap
        self.left: Sequence[BarItem] = ()
        self.right: Sequence[BarItem] = ()

    def show(self, left: Sequence[BarItem], right: Sequence[BarItem] = ()) -> None:
        if (left, right) != (self.left, self.right):
            self.left, self.right = left, right
            self.refresh()

    def _joined(self, parts: Sequence[BarItem]) -> Text:
        return Text(self.gap).join(part.text for part in parts)

    def _fitting(self) -> list[BarItem]:
        room = self.size.width - self._joined(self.right).cell_len - len(self.gap)
        parts = list(self.left)
        while len(parts) > 1 and self._joined(parts).cell_len > room:
            parts.pop()
        return parts

    def render_line(self, y: int) -> Strip:
        line = spread(self._joined(self._fitting()), self._joined(self.right), self.size.width)
        return strip_of(theme_console(self.app), line, self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        ends = ((0, self._fitting()), (self.size.width - self._joined(self.right).cell_len, self.right))
        for start, parts in ends:
            for part in parts:
                if offset and part.action and start <= offset.x < start + part.text.cell_len:
                    self.press(part.action)
                start += part.text.cell_len + len(self.gap)

    def press(self, action: str) -> None:
        self.app.call_next(self.app.run_action, action, self.screen)


class KeyBar(Bar):
    """The keys that apply right now, the focused widget's first."""

    ALWAYS = ("help", "app.quit", "cancel")
    USUAL = ("read", "filter")  # the same in every pane, so they give way to the pane's own

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._list_keys())
        self.call_after_refresh(self._list_keys)

    def _list_keys(self) -> None:
        parts: dict[str, BarItem] = {}
        typing = is_text_box(self.screen.focused)
        actives = self.screen.active_bindings.values()
        for active in sorted(actives, key=self._rank):
            binding = active.binding
            if binding.show and active.enabled and not (typing and binding.key == "slash"):
                parts.setdefault(binding.action, key_item(binding.key, tr(binding.description), binding.key))
        always = [parts.pop(action) for action in self.ALWAYS if action in parts]
        self.show(list(parts.values()), always)

    def _rank(self, active: ActiveBinding) -> tuple[bool, bool, int]:
        """As declared: Textual moves an action up to the first one that shares its key."""
        declared = [b.action for b in type(active.node).BINDINGS if isinstance(b, Binding)]
        action = active.binding.action
        return active.node is self.screen, action in self.USUAL, [*declared, action].index(action)

    def press(self, action: str) -> None:
        """A footer's part names a key, which finds its own way to the focused widget."""
        self.app.simulate_key(action)
