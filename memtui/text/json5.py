"""Read JSON5, which is JSON with comments, bare keys, single quotes and trailing commas."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

_SPACE = re.compile(r"(?:[\s\ufeff]+|//[^\n\r\u2028\u2029]*|/\*.*?\*/)*+", re.DOTALL)
_STRING = re.compile(r"""(["'])((?:\\(?:\r\n|.)|(?!\1)[^\\\r\n])*+)\1""", re.DOTALL)
_NAME = re.compile(r"(?!\d)(?:[\w$]|\\u[0-9a-fA-F]{4}|[^\0-\x7f\s])+")
_NUMBER = re.compile(r"[+-]?(?:0[xX][0-9a-fA-F]+|Infinity|NaN|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys(
    ("\n", "\r", "\r\n", "\u2028", "\u2029"), ""
)
_WORDS = {"true": True, "false": False, "null": None}


def loads(text: str) -> Any:
    value, end = value_at(text, skip(text, 0))
    if (end := skip(text, end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def value_under(document: object, keys: Iterable[str]) -> object:
    """The value under these keys, or None."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def skip(text: str, at: int) -> int:
    """Where the space and comments that start at `at` end."""
    space = _SPACE.match(text, at)
    return space.end() if space else at


def value_at(text: str, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends."""
    if text.startswith(("{", "["), at):
        return _container_at(text, at)
    if string := _STRING.match(text, at):
        return _unescaped(string[2]), string.end()
    if number := _NUMBER.match(text, at):
        word = number[0].lower()
        whole = word.lstrip("+-").isdigit()
        return int(word, 16) if "x" in word else int(word) if whole else float(word), number.end()
    if (name := _NAME.match(text, at)) and name[0] in _WORDS:
        return _WORDS[name[0]], name.end()
    raise json.JSONDecodeError("Expecting value", text, at)


def key_at(text: str, at: int) -> tuple[str, int]:
    """The key that starts at `at`, and where its value starts."""
    if not (key := _STRING.match(text, at) or _NAME.match(text, at)):
        raise json.JSONDecodeError("Expecting property name", text, at)
    if not text.startswith(":", colon := skip(text, key.end())):
        raise json.JSONDecodeError("Expecting ':' delimiter", text, colon)
    return _unescaped(key[key.lastindex or 0]), skip(text, colon + 1)


def _container_at(text: str, opening: int) -> tuple[Any, int]:
    closing = "}" if text[opening] == "{" else "]"
    members: dict[str | int, Any] = {}
    at = skip(text, opening + 1)
    while not text.startswith(closing, at):
        key, at = key_at(text, at) if closing == "}" else (len(members), at)
        members[key], at = value_at(text, at)
        if text.startswith(",", at := skip(text, at)):
            at = skip(text, at + 1)
        elif not text.startswith(closing, at):
            raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
    return members if closing == "}" else list(members.values()), at + 1


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 2 else _ESCAPED.get(escape[1], escape[1])

    # The round trip joins surrogate pairs.
    halves = _ESCAPE.sub(character, text).encode("utf-16-le", "surrogatepass")
    return halves.decode("utf-16-le", "surrogatepass")
