"""Highlight code in the theme's own few colours."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from rich.text import Text

from memtui.tui.widgets.cells import words

_STYLES = {"Comment": "muted", "Keyword": "keyword", "Literal": "code", "Name.Function": "target"}
_LONGEST = 500


def highlighted(line: str, language: str) -> Text:
    """One line of code. `language` is a name or a file's name; an unknown one leaves the line plain."""
    lexer = _lexer(language.rpartition(".")[2].lower()) if language and len(line) <= _LONGEST else None
    text = words(line)
    if lexer is not None:
        for start, kind, value in lexer.get_tokens_unprocessed(text.plain + "\n"):
            name = str(kind).removeprefix("Token.")
            if style := next((style for group, style in _STYLES.items() if name.startswith(group)), ""):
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
