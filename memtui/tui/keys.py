"""Key bindings, and what the same keys send while the Korean two-set keyboard is on."""

from __future__ import annotations

import unicodedata

from textual.binding import Binding
from textual.widget import Widget

_TWO_SET = dict(
    zip(
        "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡㅃㅉㄸㄲㅆㅒㅖ",
        "qwertyuiopasdfghjklzxcvbnmQWERTOP",
        strict=True,
    )
)
# Two keys that the input method joins into one letter.
_PAIRS = "ㅘhk ㅙho ㅚhl ㅝnj ㅞnp ㅟnl ㅢml ㄳrt ㄵsw ㄶsg ㄺfr ㄻfa ㄼfq ㄽft ㄾfx ㄿfv ㅀfg ㅄqt"
_JOINED = {pair[0]: pair[1:] for pair in _PAIRS.split()}
_BY_NAME = {
    unicodedata.name(letter).rpartition(" ")[2]: keys for letter, keys in (_TWO_SET | _JOINED).items()
}


def latin_keys(character: str) -> str:
    """The keys that typed a Hangul letter or syllable; nothing for any other character."""
    if len(character) != 1 or not unicodedata.name(character, "").startswith("HANGUL"):
        return ""
    letters = unicodedata.normalize("NFD", character)
    return "".join(_BY_NAME.get(unicodedata.name(letter).rpartition(" ")[2], "") for letter in letters)


def is_text_box(widget: Widget | None) -> bool:
    """Whether it is an `Input` or a `TextArea`, which is too slow to import for the first screen."""
    return hasattr(widget, "selected_text")


def key(keys: str, action: str, label: str, explanation: str, *, show: bool = False) -> Binding:
    """One action, as the footer (`label`), the help screen and the palette (`explanation`) show it.

    Both are marked for the catalogue by being here, and are translated when drawn.
    Priority bindings run before the next key is routed, so keys typed ahead reach the right widget.
    """
    return Binding(keys, action, label, show=show, tooltip=explanation, priority=True)


_NAMES = {
    "question_mark": "?",
    "exclamation_mark": "!",
    "slash": "/",
    "colon": ":",
    "full_stop": ".",
    "plus": "+",
    "minus": "-",
    "less_than_sign": "<",
    "greater_than_sign": ">",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key_name(keys: str) -> str:
    """`down,j` as people read it."""
    return " ".join(_NAMES.get(name, name) for name in keys.split(","))
