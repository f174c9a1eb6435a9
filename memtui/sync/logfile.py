"""Read a log where its agent left it, while that agent may still be writing."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, Literal

import zstandard

from memtui.text.encoding import decode, stream_encoding
from memtui.trajectories import readers
from memtui.trajectories.lines import end_of_lines, is_finished, lines_of
from memtui.trajectories.readers.records import (
    MAX_LINE_BYTES,
    Record,
    Unreadable,
    parse_record,
    split_records,
)
from memtui.trajectories.types import Agent

BLOCK_BYTES = 1 << 20
# A half-written last line in a file that has not changed for this long will never be finished.
ABANDONED_SECONDS = 3600
# A JSON array is parsed whole, unlike a file of one record a line.
MAX_DOCUMENT_BYTES = 64 << 20
_ITEMS_TRIED = 20
_HEAD_BYTES = (1 << 16, 1 << 22)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

Comparison = Literal["starts with it", "is a start of it", "differs"]


class LogFile:
    """Gives a `.zst` file's content, so that a log is the same log once its agent compresses it."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as stream:
            self.compressed = stream.read(4) == _ZSTD_MAGIC
            found = os.fstat(stream.fileno())
        self.written = found.st_mtime
        self._abandoned = time.time() - max(found.st_mtime, found.st_ctime) > ABANDONED_SECONDS
        self.head = self._start(_HEAD_BYTES[0])
        self.encoding = stream_encoding(self.head)
        self.waiting = False  # a half-written last line was held back

    @property
    def first_character(self) -> str:
        """After any byte order mark and white space. Empty if there is none yet."""
        return self.head.decode(self.encoding, "ignore").lstrip("\ufeff\0 \t\r\n")[:1]

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with open(self.path, "rb") as stream:
            if not self.compressed:
                yield stream
                return
            try:
                yield zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
            except zstandard.ZstdError as error:
                raise OSError(0, f"not readable as zstd ({error})", self.path) from None

    def _start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def agent(self, likely: Agent = "", *, thorough: bool) -> Agent | None:
        found = readers.detect(self.head, likely)
        if found is None and thorough and len(self.head) == _HEAD_BYTES[0]:
            return readers.detect(self._start(_HEAD_BYTES[1]), likely)
        return found

    def document_agent(self, likely: Agent = "") -> Agent | None:
        """The agent whose session this is, if it is one JSON document and not a file of lines."""
        first = next((line for line in lines_of([self.head], self.encoding) if line.strip()), b"")
        if is_finished(first, "utf-8") and readers.detect(first, likely) != "generic":
            return None
        return readers.detect_document(self.head)

    def document(self) -> tuple[bytes, Record]:
        """The whole file, and the object that it holds. Raises Unreadable."""
        data = self._start(MAX_DOCUMENT_BYTES + 1)
        return data, parse_record(data, MAX_DOCUMENT_BYTES) or {}

    def head_lines(self) -> Iterator[bytes]:
        """Whole lines from the start, read only as far as they are asked for."""
        with self.open() as stream:
            yield from lines_of(self.blocks(stream, _HEAD_BYTES[0]), self.encoding)

    def blocks(self, stream: BinaryIO, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The rest of `stream`, cut after line ends, up to a last line that is still being written."""
        held: list[bytes] = []
        overlong = False
        while block := stream.read(size):
            end = end_of_lines(block, self.encoding)
            overlong = not end and (overlong or len(held) * size > MAX_LINE_BYTES)
            if end or overlong:
                end = end or len(block)
                yield from _at_most(b"".join([*held, block[:end]]), 2 * BLOCK_BYTES)
                held = []
            held.append(block[end:])
        if last := b"".join(held):
            if self._abandoned or is_finished(last, self.encoding):
                yield from _at_most(last, 2 * BLOCK_BYTES)
            else:
                self.waiting = True

    def document_records(self, *, may_be_lines: bool) -> list[tuple[int, bytes]]:
        """The line and UTF-8 text of each generic record in a JSON array or in indented JSON.

        Empty for any other file. Raises Unreadable if it is too large, unless it `may_be_lines` instead.
        """
        if self.first_character not in ("[", "{"):
            return []
        with self.open() as stream:
            blocks = iter(partial(stream.read, _HEAD_BYTES[0]), b"")
            first = next((line for line in lines_of(blocks, self.encoding) if line.strip()), b"")
        if is_finished(first, "utf-8") and len(split_records(first)) == 1:
            return []
        data = self._start(MAX_DOCUMENT_BYTES + 1)
        if len(data) > MAX_DOCUMENT_BYTES:
            start = data[: _HEAD_BYTES[1]].decode(self.encoding, "replace").lstrip("\ufeff[ \t\r\n")
            if (self.first_character == "[" or not may_be_lines) and _is_record(start.encode()):
                raise Unreadable(
                    f"larger than {MAX_DOCUMENT_BYTES >> 20} MiB, the limit for a JSON array or document;"
                    " write one record a line to import it"
                )
            return []
        try:
            items = list(_items(decode(data).text))
        except (ValueError, RecursionError):
            return []
        return items if any(_is_record(text) for _, text in items[:_ITEMS_TRIED]) else []


def compare(stream: BinaryIO, archived: Iterable[bytes], encoding: str | None = None) -> Comparison:
    """Compare a file with the archived bytes. If it starts with them, `stream` is left just after them.

    With an encoding, the file is a log, and a half-written last line does not count against it.
    """
    for block in archived:
        found = stream.read(len(block))
        if found == block:
            continue
        if encoding and len(found) < len(block):
            end = end_of_lines(found, encoding)
            found = found if is_finished(found[end:], encoding) else found[:end]
        return "is a start of it" if block.startswith(found) else "differs"
    return "starts with it"


def _is_record(text: bytes) -> bool:
    return readers.detect(b" ".join(text.splitlines())) == "generic"


def _at_most(data: bytes, size: int) -> Iterator[bytes]:
    return (data[at : at + size] for at in range(0, len(data), size))


def _items(text: str) -> Iterator[tuple[int, bytes]]:
    between = re.compile(r"[\s,]*")
    at = len(text) - len(text.lstrip())
    at += text.startswith("[", at)
    decoder, line, counted_to = json.JSONDecoder(strict=False), 1, 0
    while (gap := between.match(text, at)) and (start := gap.end()) < len(text) and text[start] != "]":
        at = decoder.raw_decode(text, start)[1]
        line, counted_to = line + text.count("\n", counted_to, start), start
        yield line, text[start:at].encode("utf-8", "surrogatepass")
