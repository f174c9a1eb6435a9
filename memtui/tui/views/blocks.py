"""The building blocks of every view: paragraphs, fields, links, diffs and highlighted code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import lru_cache, partial
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.text import Text

from memtui.i18n import localized, tr
from memtui.text.sanitize import plain
from memtui.trajectories.types import Outcome
from memtui.tui.drawing import cell, words
from memtui.tui.views.diffs import diff_blocks, tightened
from memtui.tui.widgets.viewer import TextBlock

_AUTHOR_CELLS = 14
BLANK = TextBlock(Text())

_OUTCOMES = {"success": ("✓", "good"), "failure": ("✗", "bad"), "unknown": ("·", "muted")}
_CODE_STYLES = {
    "Comment": "muted",
    "Keyword": "keyword",
    "Literal": "code",
    "Name.Function": "target",
}  # not shown
_LONGEST_HIGHLIGHTED = 500


class DetailPage(NamedTuple):
    title: str
    blocks: Sequence[TextBlock]
    subtitle: str = ""
    text: str = ""  # what `y` copies
    data: Any = None  # whatever the pane's actions need of what was loaded


def paragraph(text: str, style: str = "", target: Any = None) -> TextBlock:
    return TextBlock(words(text, style), target)


def section(title: str, detail: str = "") -> list[TextBlock]:
    return [BLANK, TextBlock(Text.assemble(cell(title, "heading"), "  ", cell(detail, "muted")))]


def field(name: str, value: str | Text, target: Any = None) -> TextBlock:
    text = words(value, "target" if target else "") if isinstance(value, str) else value
    return TextBlock(text, target, lead=Text.assemble((name + " " * max(10 - cell_len(name), 1), "muted")))


def warning(text: str, target: Any = None) -> TextBlock:
    return TextBlock(words(text, "warn"), target, lead=Text.assemble(("! ", "warn")))


def link(label: str, target: Any, detail: str = "", arrow: str = "→") -> TextBlock:
    return TextBlock(
        cell(label, "target"), target, Text.assemble((f"{arrow} ", "muted")), cell(detail, "muted")
    )


def verbatim(text: str, style: str = "", lead: Text | None = None, at: int = 0) -> list[TextBlock]:
    """Text line by line, as it is."""
    return [
        TextBlock(partial(words, line, style), lead=lead, at=at, bar=True) for line in plain(text).split("\n")
    ]


def diff(
    text: str, lead: Text | None = None, at: int = 0, language: str = "", *, tight: bool = False
) -> list[TextBlock]:
    """A `tight` one has one line of context, for a page on which room is short."""
    lines = plain(text).rstrip("\n").split("\n") if text else []
    lines = tightened(lines) if tight else lines
    blocks = diff_blocks(lines, lead or Text(), partial(highlighted, language=language))
    return [block._replace(at=at) for block in blocks]


def gauge(share: float, width: int = 10, style: str = "target") -> Text:
    filled = round(max(0.0, min(share, 1.0)) * width)
    return Text.assemble(("━" * filled, style), ("┄" * (width - filled), "faint"))


def author(name: str) -> Text:
    """A teammate's name, in a row."""
    text = cell(name, "target")
    text.truncate(_AUTHOR_CELLS, overflow="ellipsis")
    return text


def outcome_symbol(outcome: Outcome) -> Text:
    return Text.assemble(_OUTCOMES[outcome.result])


def outcome_words(outcome: Outcome) -> Text:
    symbol, style = _OUTCOMES[outcome.result]
    reason = f"  {localized(outcome.reason)}" if outcome.reason else ""
    return Text.assemble(
        (f"{symbol} {tr(outcome.result)}", style), words(f"{reason} ({localized(outcome.by_whom)})", "muted")
    )


def short_day(seconds: float | None) -> str:
    """Month and day for this year, the whole date for another."""
    if seconds is None:
        return ""
    when = datetime.fromtimestamp(seconds)
    return month_and_day(when) if when.year == datetime.now().year else f"{when:%Y-%m-%d}"


def month_and_day(day: date) -> str:
    return tr("{day:%b %d}", day=day)


def advice(headline: str, *steps: str | tuple[str, str]) -> list[TextBlock]:
    """What an empty pane says: why it is empty, and what to do next. A pair is a key and its effect."""
    blocks = [BLANK, paragraph(headline, "bold"), BLANK]
    for step in steps:
        if isinstance(step, str):
            blocks += [*[BLANK] * (blocks[-1] is not BLANK), paragraph(step, "muted"), BLANK]
        else:
            blocks.append(TextBlock(words(step[1]), lead=Text.assemble((f"{step[0]:>7}  ", "key"))))
    return blocks


def looked_in(places: Iterable[object]) -> str:
    return "\n".join([tr("memtui looked in:"), *dict.fromkeys(map(str, places))])


def dotted(parts: Iterable[object]) -> str:
    return " · ".join(str(part) for part in parts if part)


def highlighted(line: str, language: str) -> Text:
    """One line of code. `language` is a name or a file's name; an unknown one leaves the line plain."""
    lexer = (
        _lexer(language.rpartition(".")[2].lower())
        if language and len(line) <= _LONGEST_HIGHLIGHTED
        else None
    )
    text = words(line)
    if lexer is not None:
        for start, kind, value in lexer.get_tokens_unprocessed(text.plain + "\n"):
            name = str(kind).removeprefix("Token.")  # not shown
            if style := next((style for group, style in _CODE_STYLES.items() if name.startswith(group)), ""):
                text.stylize(style, start, start + len(value))
    return text


@lru_cache(maxsize=64)
def _lexer(name: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name({"yml": "yaml", "h": "c", "mjs": "js"}.get(name, name))
    except ClassNotFound:
        return None
