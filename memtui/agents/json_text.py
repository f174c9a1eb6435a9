"""Change one value in JSON or JSON5 text and leave every other character as it is.

The text must be valid. Removing what was just added gives the old text back, unless its container was empty.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memtui.text import json5

JsonPath = Sequence[str | int]

_SPACE = " \t\r\n"
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_COMMENTS_ON_LINE = re.compile(rf"(?:[ \t]*(?:{_COMMENT.pattern}))*", re.DOTALL)
_LINE_END = re.compile(r"[ \t]*[\r\n]")
_DECODER = json.JSONDecoder()


class _JsonItem(NamedTuple):
    """A member of an object, or an element of an array."""

    key: str | int
    start: int
    value: int  # where the value starts
    end: int
    comma: int | None  # where the comma after it is


def put(text: str, path: JsonPath, value: object) -> str:
    """Set a value. Missing objects are made on the way, and an index past an array's end appends."""
    opening = json5.skip(text, 0)
    for depth, key in enumerate(path):
        item = _find(_items(text, opening), key)
        if item is None:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, opening, key, value)
        opening = item.value
    end = _end(text, opening)
    return text[:opening] + _written(text, value, _margin(text, opening)) + text[end:]


def update(text: str, path: JsonPath, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """Set only the values in which `new` differs from `old`, the object at `path`."""
    if not old:
        return put(text, path, new)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            text = update(text, (*path, key), old[key], value) if value != old[key] else text
        elif key not in old or value != old[key]:
            text = put(text, (*path, key), value)
    return text


def remove(text: str, path: JsonPath) -> str:
    """Take out a value that is there, with its key and its comma. Comments around it stay."""
    opening = _start(text, path[:-1])
    items = _items(text, opening)
    item = _need(items, path[-1])
    previous = items[at - 1].comma if (at := items.index(item)) else None
    before, after = text[: item.start], text[item.end :]
    if item.comma is not None:
        between = text[item.end : item.comma]
        after = (between if between.strip() else "") + text[item.comma + 1 :]
    comments = _COMMENT.findall(text, previous or opening, item.start)
    follows_comment = bool(comments) and comments[-1].startswith("//")  # whose line end has to stay
    if previous is None and len(items) > 1 and not follows_comment:
        after = after.lstrip(_SPACE)
    elif not follows_comment or _LINE_END.match(after):
        before = before.rstrip(_SPACE)
    if item.comma is None and previous is not None:
        before = before[:previous] + before[previous + 1 :]
    if len(before) == opening + 1 and after.lstrip(_SPACE).startswith(("}", "]")):
        after = after.lstrip(_SPACE)
    return before + after


def prune(text: str, path: JsonPath) -> str:
    """Remove a value, and each container that then holds nothing, not even a comment."""
    text = remove(text, path)
    is_empty = len(path) > 1 and text.startswith(("{}", "[]"), _start(text, path[:-1]))
    return prune(text, path[:-1]) if is_empty else text


def _start(text: str, path: JsonPath) -> int:
    at = json5.skip(text, 0)
    for key in path:
        at = _need(_items(text, at), key).value
    return at


def _end(text: str, start: int) -> int:
    if text[start] in "{[":
        with suppress(ValueError):
            return _DECODER.raw_decode(text, start)[1]  # much faster, and settings can run to megabytes
    return json5.value_at(text, start)[1]


def _items(text: str, opening: int) -> list[_JsonItem]:
    items: list[_JsonItem] = []
    start = json5.skip(text, opening + 1)
    while text[start] not in "]}":
        key, value = json5.key_at(text, start) if text[opening] == "{" else (len(items), start)
        after = json5.skip(text, end := _end(text, value))
        items.append(_JsonItem(key, start, value, end, after if text[after] == "," else None))
        start = json5.skip(text, after + 1) if text[after] == "," else after
    return items


def _find(items: list[_JsonItem], key: str | int) -> _JsonItem | None:
    """The last item with this key, which is the one that a parser keeps."""
    return next((item for item in reversed(items) if item.key == key), None)


def _need(items: list[_JsonItem], key: str | int) -> _JsonItem:
    if (item := _find(items, key)) is None:
        raise KeyError(key)
    return item


def _append(text: str, opening: int, key: str | int, value: object) -> str:
    name = "" if isinstance(key, int) else json.dumps(key, ensure_ascii=False) + ": "
    if items := _items(text, opening):
        last = items[-1]
        end = last.end if last.comma is None else last.comma + 1
        comma, trailing = (",", "") if last.comma is None else ("", ",")
        if "\n" not in text[len(text[: last.start].rstrip(_SPACE)) : last.start]:
            return f"{text[:end]}{comma} {name}{json.dumps(value, ensure_ascii=False)}{trailing}{text[end:]}"
        # A comment on the last item's line is about that item.
        comments = found[0] if (found := _COMMENTS_ON_LINE.match(text, end)) else ""
        margin = _margin(text, last.start)
        added = f"{_newline(text)}{margin}{name}{_written(text, value, margin)}{trailing}"
        return text[:end] + comma + comments + added + text[end + len(comments) :]
    outer, closing = _margin(text, opening), json5.skip(text, opening + 1)
    margin, newline = outer + _indent(text), _newline(text)
    body = f"{newline}{margin}{name}{_written(text, value, margin)}{newline}{outer}"
    return text[:closing].rstrip(_SPACE) + body + text[closing:]


def _written(text: str, value: object, margin: str) -> str:
    return json.dumps(value, indent=_indent(text), ensure_ascii=False).replace("\n", _newline(text) + margin)


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent(text: str) -> str:
    first = re.search(r"\n([ \t]+)[^\s*]", text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
