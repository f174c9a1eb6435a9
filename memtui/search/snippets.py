"""Where in a text a query matches."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence

from memtui.search.query import Piece, Word, haystack, parse, with_prefix
from memtui.text.control import one_line
from memtui.text.words import fold, is_cjk, runs, terms

Span = tuple[int, int]

SNIPPET = 160
_LEAD = 40
_CHUNK = re.compile("[\\w\u0300-\u036f]+")


def matches(text: str, query: str) -> list[Span]:
    """The start and end of each stretch of `text` to highlight, in order."""
    words = parse(query)
    if not words:
        phrase = r"\s+".join(map(re.escape, query.split()))
        return [found.span() for found in re.finditer(phrase, text, re.IGNORECASE)] if phrase else []
    return spans(text, words) or spans(text, with_prefix(words))


def spans(text: str, words: Sequence[Word]) -> list[Span]:
    pieces = [piece for word in words for piece in word.pieces]
    joined: list[Span] = []
    for chunk in _CHUNK.finditer(text):
        for start, end in sorted(_within(chunk[0], pieces)):
            start, end = start + chunk.start(), end + chunk.start()
            if joined and start <= joined[-1][1]:
                start, earlier_end = joined.pop()
                end = max(end, earlier_end)
            joined.append((start, end))
    return joined


def excerpt(text: str, words: Sequence[Word], phrase: str) -> tuple[str, int]:
    """One line of text around the best match, and the line of `text` that it is on, from 0."""
    lines = text.split("\n")
    number = _best_line(lines, words, phrase)
    line = " ".join(unicodedata.normalize("NFC", lines[number]).split())
    start = 0
    if len(line) > SNIPPET:
        start = min(max(_first_match(line, words, phrase) - _LEAD, 0), len(line) - SNIPPET + 1)
        if start and (space := line.find(" ", start, start + _LEAD // 2)) >= 0:
            start = space + 1
    return one_line(("…" if start else "") + line[start:], SNIPPET), number


def _best_line(lines: list[str], words: Sequence[Word], phrase: str) -> int:
    best, most = 0, (0, False)
    for number, line in enumerate(lines):
        hay = haystack(line)
        likely = [word for word in words if word.may_be_in(hay)]
        if words and len(likely) < max(most[0], 1):
            continue
        found = set(terms(line))
        merit = sum(word.found_in(found) for word in likely), phrase in fold(line)
        if merit > most:
            best, most = number, merit
        if most == (len(words), True):
            break
    return best


def _first_match(line: str, words: Sequence[Word], phrase: str) -> int:
    if (exact := line.lower().find(phrase)) >= 0:
        return exact
    pieces = [piece for word in words for piece in word.pieces]
    found = (
        chunk.start() + start for chunk in _CHUNK.finditer(line) for start, _ in _within(chunk[0], pieces)
    )
    return next(found, 0)


def _within(chunk: str, pieces: list[Piece]) -> Iterator[Span]:
    own = set(terms(chunk))
    # Offsets in the folded text are offsets in the chunk, unless folding changed its length.
    folded = fold(chunk)
    for piece in pieces:
        if not is_cjk(piece.text):
            if piece.found_in(own):
                yield from _runs_with(piece, chunk, folded)
            continue
        wanted = [*piece.parts, *(form for form in piece.alone if form in own)]
        found = [found.span() for part in wanted for found in re.finditer(re.escape(part), folded)]
        yield from found if len(folded) == len(chunk) else [(0, len(chunk))] * bool(found)


def _runs_with(piece: Piece, chunk: str, folded: str) -> Iterator[Span]:
    """The word without the Korean particle or Chinese text that touches it."""
    if chunk.isascii() or len(folded) != len(chunk):
        yield 0, len(chunk)
        return
    at = 0
    for run in runs(chunk):
        at = max(folded.find(fold(run), at), at)
        if piece.found_in(set(terms(run))):
            yield at, at + len(run)
        at += len(run)
