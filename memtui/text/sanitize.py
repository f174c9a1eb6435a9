"""Make any text safe to draw: no escape sequences, control characters or lone surrogates."""

from __future__ import annotations

import re

from memtui.text.truncate import clip

_UNSAFE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # CSI: colours and cursor moves
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"  # OSC and kin: titles and links
    r"|\x1b[()][0-9A-Z]"  # character sets
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
)
_HARMLESS = b"\t\n" + bytes(range(0x20, 0x7F))


def well_formed(text: str) -> str:
    """Replace lone surrogates, which UTF-8, SQLite and terminals all refuse."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def plain(text: str) -> str:
    """`text` with only line feeds and tabs left of its control characters."""
    # The pattern is slow, so it is first tried on the few characters that it could object to.
    odd = text.encode("utf-8", "surrogatepass").translate(None, _HARMLESS).decode("utf-8", "surrogatepass")
    if not odd or not _UNSAFE.search(odd):
        return well_formed(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNSAFE.sub("", well_formed(text))


def one_line(text: str, limit: int | None = None) -> str:
    """Plain text on a single line, of at most `limit` characters."""
    if limit is None:
        return " ".join(plain(text).split())
    # Only as much is cleaned as can be needed, because the text may be megabytes long.
    window = limit * 8 + 8
    while len(line := one_line(text[:window])) <= limit and window < len(text):
        window *= 8
    return clip(line, limit)


def headline(request: str) -> str:
    """A request on one line. One that comes with a document, such as a plan, takes that document's title."""
    start = request[:1000]
    titles = (line[2:] for line in start.split("\n", 4)[:4] if line.startswith("# "))
    return one_line(without_links(next(titles, start)), 120)


def without_links(text: str) -> str:
    """Each Markdown link becomes its label."""
    return re.sub(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)", r"\1", text) if "](" in text else text


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 note`, `2 notes`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
