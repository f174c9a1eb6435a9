"""One language's `.po` file, loaded into gettext.

Lower layers write English, which also goes into JSON and the store. Entries with the context `core` are
patterns of that English, so that it is translated only when shown. In those, `{n…}` is a number, `{part…}` is
translated in its turn, and any other placeholder is kept as it is.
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
_SEPARATORS = ("\n", " · ", "; ", ", ")


def catalogue_file(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.po")


class Catalogue:
    def __init__(self, language: str) -> None:
        entries = polib.pofile(str(catalogue_file(language)), encoding="utf-8")
        self._translations = gettext.GNUTranslations(io.BytesIO(entries.to_binary()))
        core = [(_literals(e.msgid), e.msgid, e.msgstr) for e in entries if e.msgctxt == CORE and e.msgstr]
        # The pattern with the most words of its own is the one that was meant.
        self._core = sorted(core, key=lambda entry: -sum(map(len, entry[0])))

    def translate(self, message: str, values: Mapping[str, object]) -> str:
        translated = self._translations.gettext(message)
        return _fill(translated, values) if values else translated

    def count(self, one: str, many: str, number: int) -> str:
        return _fill(self._translations.ngettext(one, many, number), {"n": f"{number:,}"})

    def recognize(self, text: str) -> str:
        """Translate by the pattern that fits the whole of `text`, or else each item of a list."""
        if len(text) <= _LONGEST_RECOGNIZED and "\n" not in text:
            for literals, english, translated in self._core:
                if all(part in text for part in literals) and (match := re.fullmatch(_regex(english), text)):
                    values = {
                        name: self.recognize(value) if name.startswith("part") else value
                        for name, value in match.groupdict().items()
                    }
                    return _fill(translated, values)
        for separator in _SEPARATORS:
            if separator in text:
                return separator.join(map(self.recognize, text.split(separator)))
        return text


def _literals(template: str) -> list[str]:
    return [literal for literal, *_ in Formatter().parse(template) if literal]


def _regex(template: str) -> str:
    pattern = ""
    for literal, name, *_ in Formatter().parse(template):
        value = r"-?\d[\d,.]*%?" if re.fullmatch(r"n\d?", name or "") else ".+?"
        pattern += re.escape(literal) + (f"(?P<{name}>{value})" if name else "")
    return pattern


def _fill(template: str, values: Mapping[str, object]) -> str:
    filled = ""
    for literal, name, spec, _ in Formatter().parse(template):
        filled = attach(filled, literal) + (format(values[name], spec or "") if name else "")
    return filled
