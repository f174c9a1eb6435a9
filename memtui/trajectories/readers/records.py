"""Parse a line into a JSON record, within stated limits of size and depth."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import accumulate
from typing import Any

import orjson

from memtui.text.encoding import decode, stream_encoding
from memtui.text.sanitize import well_formed

Record = dict[str, Any]

MAX_LINE_BYTES = 32 * 2**20
MAX_NESTING = 1024  # orjson's own limit
_TOO_DEEP = f"nested more than {MAX_NESTING:,} levels deep"


class Unreadable(ValueError):
    """Why a line was not parsed, in words for the user."""


def parse_record(line: bytes, limit: int = 0) -> Record | None:
    """The object on one line, or None for a blank one."""
    if len(line) > (limit := limit or MAX_LINE_BYTES):
        raise Unreadable(f"longer than {limit // 2**20} MiB")
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise Unreadable(_TOO_DEEP) from None
        # A crash can leave a run of zeros before the next line that was appended.
        text = decode(line.strip(b"\0")).text.strip()
        if not text:
            return None
        value = _parse_leniently(text)
    if type(value) is not dict:
        raise Unreadable("not a JSON object")
    return value


def parse_records(line: bytes) -> list[Record]:
    """The objects on one line. Two writers, or a crash, can leave several with no line feed between them."""
    try:
        return [] if (record := parse_record(line)) is None else [record]
    except Unreadable:
        if len(line) > MAX_LINE_BYTES or len(parts := _objects_in(line)) < 2:
            raise
    return [record for part in parts if (record := parse_record(part)) is not None]


def split_records(line: bytes) -> list[bytes]:
    """Each record's bytes if the line holds several, and otherwise the line."""
    try:
        return _objects_in(line) if len(parse_records(line)) > 1 else [line]
    except Unreadable:
        return [line]


def _objects_in(line: bytes) -> list[bytes]:
    """The line, cut after each outermost closing brace."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(rb'"(?:[^"\\]++|\\.)*+"?|([{}])', line):
        if token[1]:
            depth += 1 if token[1] == b"{" else -1
            if not depth:
                parts.append(line[start : token.end()])
                start = token.end()
    return [*parts, line[start:]] if line[start:].strip() else parts


def _parse_leniently(text: str) -> Any:
    """For what orjson refuses and agents do write: lone surrogates, NaN and raw control characters."""
    # How deep `json` itself goes depends on the version of Python.
    if _is_too_deep(text):
        raise Unreadable(_TOO_DEEP)
    try:
        value = json.loads(text, strict=False)
        return json.loads(well_formed(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise Unreadable("nested too deeply") from None
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        ) from None
    except ValueError:
        raise Unreadable("not valid JSON (a number is too long)") from None


def _is_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    brackets = re.sub(r'(?s)"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]+', "", text)
    return any(depth > MAX_NESTING for depth in accumulate(1 if c in "[{" else -1 for c in brackets))


def embedded(text: str) -> Record | None:
    """The object inside a string, as tool arguments and some results are written."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        return parse_record(text.encode("utf-8", "replace"))
    except Unreadable:
        return None


def as_json(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        # orjson writes neither integers beyond 64 bits nor all the depth that it reads.
        with suppress(RecursionError):
            return json.dumps(value, ensure_ascii=False)
        return "(nested too deeply to show)"


def head_records(head: bytes) -> Iterator[Record]:
    """The records at a file's start. Of a line that was cut short, as much as arrived."""
    for line in BytesIO(_as_utf8(head)):
        try:
            records = parse_records(line)
        except Unreadable:
            records = [_start_of(line)]
        yield from filter(None, records)


def head_document(head: bytes) -> tuple[Record, str]:
    """The outermost keys of the object that a file starts with, over however many lines, and the text."""
    head = _as_utf8(head)
    return _start_of(head), head.decode("utf-8", "replace")


def _as_utf8(head: bytes) -> bytes:
    encoding = stream_encoding(head)
    return head if encoding == "utf-8" else head.decode(encoding, "replace").encode()


def _start_of(line: bytes) -> Record:
    """The outermost keys of an unfinished object, with their values where these are strings."""
    text = line.decode("utf-8", "replace").lstrip("\ufeff \t\r\n")
    record: Record = {}
    if not text.startswith("{"):
        return record
    depth, key = 0, None
    for token in re.finditer(r'"((?:[^"\\]++|\\.)*+)"?(\s*+:)?|[\[\]{}]', text):
        if token[2] and depth == 1:
            key = token[1]
            record[key] = None
            continue
        if key is not None and depth == 1:
            record[key] = {"[": [], "{": {}}.get(token[0], token[1])
        key = None
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            break
    return record


def string(value: object) -> str:
    """A field that is optional, so that a wrong type there need not cost the line."""
    return value if type(value) is str else ""


def items(value: object) -> list[Any]:
    return value if type(value) is list else []


def mappings(value: object) -> list[Record]:
    """The objects in a list that is optional."""
    return [item for item in items(value) if type(item) is dict]


def mapping(value: object) -> Record:
    return value if type(value) is dict else {}
