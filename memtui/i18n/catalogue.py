"""One language's `.po` file, loaded into gettext.

Lower layers write English, which also goes into JSON and the store. Entries with the context `core` are
patterns of that English, so that it is translated only when shown. In those, `{n…}` is a number, `{part…}` is
translated in its turn, and any other placeholder is kept as it is. `day(s)` stands for both forms.
"""

from __future__ import annotations

import gettext
import io
import re
from collections.abc import Mapping
from pathlib import Path
from string import Formatter

import polib

from memtui.i18n.particles import attach

CORE = "core"
_LONGEST_RECOGNIZED = 600
_SEPARATORS = ("; ", ". ", ", ")
_PLURAL = "(s)"


def catalogue_file(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.po")


class Catalogue:
    def __init__(self, language: str) -> None:
        entries = polib.pofile(str(catalogue_file(language)), encoding="utf-8")
        self._translations = gettext.GNUTranslations(io.BytesIO(entries.to_binary()))
        core = [(literals(e.msgid), e.msgid, e.msgstr) for e in entries if e.msgctxt == CORE and e.msgstr]
        # The pattern with the most words of its own is the one that was meant.
        self._core = sorted(core, key=lambda entry: -sum(map(len, entry[0])))

    def translate(self, message: str, values: Mapping[str, object]) -> str:
        translated = self._translations.gettext(message)
        return _fill(translated, values) if values else translated

    def count(self, one: str, many: str, number: int) -> str:
        return _fill(self._translations.ngettext(one, many, number), {"n": f"{number:,}"})

    def recognize(self, text: str) -> str:
        """Translate each line that is known, and leave the others as they are."""
        return "\n".join(self._line(line) or line for line in text.split("\n"))

    def _line(self, text: str) -> str | None:
        if not text or len(text) > _LONGEST_RECOGNIZED:
            return None
        if (
            whole := self._by_pattern(text, wordy=True)
            or self._list(text)
            or self._by_pattern(text, wordy=False)
        ):
            return whole
        if text.endswith(".") and text[-2:] != ".." and (sentence := self._line(text[:-1])):
            return f"{sentence}."
        place, colon, cause = text.partition(": ")
        return f"{place}: {known}" if colon and (known := self._line(cause)) else None

    def _by_pattern(self, text: str, *, wordy: bool) -> str | None:
        """`wordy` patterns have separators of their own, so they are tried before `text` is split."""
        for parts, english, translated in self._core:
            if not all(part in text for part in parts) or wordy != any(s in english for s in _SEPARATORS):
                continue
            if match := re.fullmatch(_regex(english), text):
                values = {
                    name: self.recognize(value) if name.startswith("part") else value
                    for name, value in match.groupdict().items()
                }
                return _fill(translated, values)
        return None

    def _list(self, text: str) -> str | None:
        """All items or none: half a sentence in each language reads worse than either."""
        separator = next((separator for separator in _SEPARATORS if separator in text), "")
        items = [self._line(item) for item in text.split(separator)] if separator else []
        return separator.replace(";", ".").join(filter(None, items)) if items and all(items) else None


def literals(template: str) -> list[str]:
    return [part for literal, *_ in Formatter().parse(template) for part in literal.split(_PLURAL) if part]


def _regex(template: str) -> str:
    pattern = ""
    for literal, name, *_ in Formatter().parse(template):
        value = r"-?\d[\d,.]*%?" if re.fullmatch(r"n\d?", name or "") else ".+?"
        pattern += re.escape(literal).replace(re.escape(_PLURAL), "s?") + (
            f"(?P<{name}>{value})" if name else ""
        )
    return pattern


def _fill(template: str, values: Mapping[str, object]) -> str:
    filled = ""
    for literal, name, spec, _ in Formatter().parse(template):
        filled = attach(filled, literal) + (format(values[name], spec or "") if name else "")
    return filled
