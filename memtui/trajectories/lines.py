"""Cut a log's bytes into lines, in any Unicode encoding and without holding the whole."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from io import BytesIO

from memtui.text.decode import decode

# A longer line is archived but not parsed.
MAX_LINE_BYTES = 32 << 20
# Stands in for such a line, so that the others keep their numbers.
TOO_LONG = b""


def encoding_of(head: bytes) -> str:
    """UTF-8, unless a mark or the zero bytes say UTF-16 or UTF-32."""
    if b"\0" not in head[:8]:
        return "utf-8"
    encoding = decode(head[: min(len(head), 4096) // 4 * 4]).encoding
    return encoding if encoding.startswith("utf-") else "utf-8"


def end_of_lines(block: bytes, encoding: str) -> int:
    """Where the block's last whole line ends, or 0."""
    feed = "\n".encode(encoding)
    at = block.rfind(feed)
    while at > 0 and at % len(feed):
        at = block.rfind(feed, 0, at + len(feed) - 1)
    return 0 if at < 0 else at + len(feed)


def lines_of(blocks: Iterable[bytes], encoding: str = "utf-8") -> Iterator[bytes]:
    """UTF-8 lines with their endings, and without a byte order mark."""
    for line in marked_lines(blocks, encoding):
        yield line.removeprefix(codecs.BOM_UTF8)


def marked_lines(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """UTF-8 lines from which `original` gives the same bytes back."""
    held: list[bytes] = []
    size = 0
    for block in blocks if encoding == "utf-8" else _transcoded(blocks, encoding):
        for part in BytesIO(block):
            size += len(part)
            if size <= MAX_LINE_BYTES:
                held.append(part)
            if part.endswith(b"\n"):
                yield b"".join(held) if size <= MAX_LINE_BYTES else TOO_LONG
                held, size = [], 0
    if size:
        yield b"".join(held) if size <= MAX_LINE_BYTES else TOO_LONG


def original(line: bytes, encoding: str) -> bytes:
    return (
        line
        if encoding == "utf-8"
        else line.decode("utf-8", "surrogatepass").encode(encoding, "surrogatepass")
    )


def _transcoded(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    for block in blocks:
        try:
            text = decoder.decode(block)
        except UnicodeDecodeError:
            text = block.decode(encoding, "replace")
        yield text.encode("utf-8", "surrogatepass")
