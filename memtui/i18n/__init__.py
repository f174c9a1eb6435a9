"""The language of what people read. Only front ends translate, so JSON, stored data and payloads never do.

English costs nothing: the catalogue is loaded when another language is first used.
"""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtui.i18n.catalogue import Catalogue

LANGUAGES = ("en", "ko")


def preferred(remembered: object = None) -> str:
    """`MEMTUI_LANG`, then the language that was last chosen in the app, then the locale."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    wishes = [os.environ.get("MEMTUI_LANG"), remembered, *os.environ.get("LANGUAGE", "").split(":"), locale]
    codes = (str(wish).lower().replace("-", "_").partition(".")[0].partition("_")[0] for wish in wishes)
    return next((code for code in codes if code in LANGUAGES), "en")


_language = preferred()


def use(language: str) -> None:
    global _language
    _language = language


def language() -> str:
    return _language


@cache
def _catalogue(language: str) -> Catalogue:
    from memtui.i18n.catalogue import Catalogue

    return Catalogue(language)


def tr(message: str, /, **values: object) -> str:
    """`message` in the current language, with its `{placeholders}` filled."""
    if _language == "en" or not message:
        return message.format(**values) if values else message
    return _catalogue(_language).translate(message, values)


def trn(number: int, noun: str, plural: str | None = None) -> str:
    """`1 note` or `2 notes` in the current language. Its entry is `{n} note`."""
    one, many = f"{{n}} {noun}", f"{{n}} {plural or noun + 's'}"
    if _language == "en":
        return (one if number == 1 else many).format(n=f"{number:,}")
    return _catalogue(_language).count(one, many, number)


def later(message: str) -> str:
    """Mark a constant for the catalogue. Whatever draws it passes it to `tr`."""
    return message


def localized(text: object) -> str:
    """English that a lower layer wrote, and perhaps stored, in the current language where it is known."""
    return str(text) if _language == "en" else _catalogue(_language).recognize(str(text))
