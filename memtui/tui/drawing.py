"""The two themes, their named styles, and fitting styled text to a width in terminal cells."""

from __future__ import annotations

import io
from functools import lru_cache
from typing import Any

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme as RichTheme
from textual.app import App
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from memtui.text.sanitize import one_line, plain
from memtui.text.truncate import clip

DARK = Theme(
    name="memtui-dark",
    primary="#82aadd",
    secondary="#7cc4bd",
    accent="#c0a5e8",
    success="#93c68b",
    warning="#e2bb72",
    error="#ec8b8b",
    foreground="#d5d9e2",
    background="#171a21",
    surface="#171a21",
    panel="#232834",
    dark=True,
)
LIGHT = Theme(
    name="memtui-light",
    primary="#24599e",
    secondary="#11706a",
    accent="#6f42ad",
    success="#2a6f2f",
    warning="#875a00",
    error="#b42c33",
    foreground="#262b35",
    background="#fbfaf7",
    surface="#fbfaf7",
    panel="#ebe9e2",
    dark=False,
)
_LONGEST_CELL = 400
_LONGEST_PARAGRAPH = 8000
_EMOJI_FORM = "\ufe0f"  # terminals disagree on the width that it gives, which would break the borders


def theme_console(app: App[Any]) -> Console:
    """A console that turns the names below into the current theme's colours."""
    theme = app.current_theme
    own = DARK if theme.dark else LIGHT
    roles = ("primary", "secondary", "accent", "success", "warning", "error", "foreground", "background")
    return _console(*(str(getattr(theme, role) or getattr(own, role)) for role in roles))


@lru_cache(maxsize=4)
def _console(*colours: str) -> Console:
    primary, secondary, accent, good, warn, bad, text, paper = map(Color.parse, colours)

    def tint(colour: Color, share: float) -> str:
        return paper.blend(colour, share).hex6

    styles = {
        "muted": tint(text, 0.62),
        "faint": tint(text, 0.28),
        "heading": f"bold {primary.hex6}",
        "key": f"bold {primary.hex6}",
        "target": primary.hex6,
        "code": secondary.hex6,
        "keyword": accent.hex6,
        "human": f"bold {accent.hex6}",
        "good": good.hex6,
        "warn": warn.hex6,
        "bad": bad.hex6,
        "added": f"bold on {tint(good, 0.25)}",
        "removed": f"bold on {tint(bad, 0.25)}",
        "match": f"bold underline {warn.hex6}",
        "cursor": f"on {tint(primary, 0.22)}",
        "resting": f"on {tint(text, 0.08)}",
        "tab": f"bold {paper.hex6} on {primary.hex6}",
    }
    # Rich cannot combine a theme's name with another word, and would draw such text with no style at all.
    styles |= {f"bold {name}": f"bold {styles[name]}" for name in ("good", "warn", "bad")}
    return Console(theme=RichTheme(styles), file=io.StringIO(), markup=False, emoji=False, highlight=False)


def words(text: str, style: str = "") -> Text:
    """Untrusted text as a paragraph. `Text` never reads brackets as markup."""
    return Text.assemble((clip(plain(text), _LONGEST_PARAGRAPH).replace(_EMOJI_FORM, ""), style))


def cell(text: object, style: str = "") -> Text:
    """Untrusted text as one line."""
    return Text.assemble((one_line(str(text), _LONGEST_CELL).replace(_EMOJI_FORM, ""), style))


def spread(left: Text, right: Text, width: int) -> Text:
    """`left` and `right` at the two ends of a line. The left one is cut first, but keeps half the room."""
    left, right = left.copy(), right.copy()
    if right.cell_len > max(width // 2, width - left.cell_len - 1):
        right.truncate(max(width // 2, width - left.cell_len - 1, 1), overflow="ellipsis")
    room = width - right.cell_len - (1 if right else 0)
    left.truncate(max(room, 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " " if right else "", right)


def strip_of(console: Console, line: Text, width: int, base: Style) -> Strip:
    segments = Text.assemble(line).render(console)
    styled = [Segment(text, base + style) for text, style, _ in segments]
    return Strip(styled).adjust_cell_length(max(width, 0), base)
