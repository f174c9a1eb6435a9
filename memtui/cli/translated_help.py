"""`--help` in another language. Each sentence that click writes is an entry of the catalogue."""

from __future__ import annotations

import re
from collections.abc import Iterable

import click
from rich.console import Console
from rich.text import Text

from memtui.i18n import tr

_WIDEST_TERM = 30
# What click adds to an option's help, such as `[default: 20]`.
_EXTRA = re.compile(r"(?:^|  )\[[^\[\]]*\]$")


class TranslatingFormatter(click.HelpFormatter):
    """It also wraps by cells, where click counts characters."""

    def translate(self, sentence: str) -> str:
        return tr(sentence)

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        self.write(f"{tr('Usage:')} {prog} {args}\n")

    def write_heading(self, heading: str) -> None:
        super().write_heading(self.translate(heading))

    def write_text(self, text: str) -> None:
        for at, paragraph in enumerate(text.split("\n\n")):
            self.write("\n" * bool(at))
            self._write_wrapped(" " * self.current_indent, self._sentences(paragraph))

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        rows = list(rows)
        widest = min(max((len(term) for term, _ in rows), default=0), _WIDEST_TERM)
        for term, text in rows:
            own = _EXTRA.sub("", text)
            lead = " " * self.current_indent + term.ljust(widest) + " " * col_spacing
            if len(term) > widest:
                self.write(lead.rstrip() + "\n")
                lead = " " * (self.current_indent + widest + col_spacing)
            self._write_wrapped(lead, self._sentences(own) + text[len(own) :])

    def _sentences(self, text: str) -> str:
        sentences = re.split(r"(?<=\.) ", " ".join(text.replace("\b", "").split()))
        return " ".join(map(self.translate, filter(None, sentences)))

    def _write_wrapped(self, lead: str, text: str) -> None:
        for at, line in enumerate(Text(text).wrap(Console(), max(self.width - len(lead), 20))):
            self.write(f"{' ' * len(lead) if at else lead}{line.plain}".rstrip() + "\n")
