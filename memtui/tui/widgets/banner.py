"""A few lines that are written anew for each width."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from memtui.tui.drawing import strip_of, theme_console


class Banner(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._lines: Callable[[int], Sequence[Text]] = lambda width: ()

    def show(self, lines: Callable[[int], Sequence[Text]]) -> None:
        """`lines` is given the width."""
        self._lines = lines
        self.refresh()

    def render_line(self, y: int) -> Strip:
        lines = self._lines(self.size.width)
        line = lines[y] if y < len(lines) else Text()
        return strip_of(theme_console(self.app), line, self.size.width, self.rich_style)
