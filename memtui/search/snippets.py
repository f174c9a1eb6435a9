"""Find where a query matches a text, and cut a snippet around the best match."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from memtui.search.query import WordPiece, Words, folded_haystack, parse, with_prefix
from memtui.text.sanitize import one_line
from memtui.text.terms import fold, is_cjk, runs, terms

Span = tuple[int, int]

SNIPPET = 160
_LEAD = 40
_CHUNK = re.compile("[\\w\u0300-\u036f]+")


def matches(text: str, query: str) -> list[Span]:
    """The start and end of each stretch of `text` to highlight, in order."""
    words = parse(query)
    return spans(text, Words(words), query) or (
        spans(text, Words(with_prefix(words)), query) if words else []
    )


def spans(text: str, words: Words, phrase: str) -> list[Span]:
    """`phrase` is what counts when there are no words."""
    if not words:
        pattern = r"\s+".join(map(re.escape, phrase.split()))
        return [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)] if pattern else []
    joined: list[Span] = []
    for start, end in _each_match(text, words):
        if joined and start <= joined[-1][1]:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


def excerpt(text: str, words: Words, phrase: str) -> tuple[str, int]:
    """One line of text around the best match, and the line of `text` that it is on, from 0."""
    lines = text.split("\n")
    number = _best_line(lines, words, phrase) if len(lines) > 1 else 0
    line = " ".join(unicodedata.normalize("NFC", lines[number]).split())
    start = 0
    if len(line) > SNIPPET:
        start = min(max(_first_match(line, words, phrase) - _LEAD, 0), len(line) - SNIPPET + 1)
        if start and (space := line.find(" ", start, start + _LEAD // 2)) >= 0:
            start = space + 1
    return one_line(("…" if start else "") + line[start:], SNIPPET), number


def _best_line(lines: list[str], words: Words, phrase: str) -> int:
    best, most = 0, (0, False)
    for number, line in enumerate(lines):
        folded = fold(line)
        at_most, exact = words.likely(folded_haystack(folded)), phrase in folded
        if (words and not at_most) or (at_most, exact) <= most:
            continue
        quality = len(words.found_in_text(line)), exact
        if quality > most:
            best, most = number, quality
        if most == (len(words), True):
            break
    return best


def _first_match(line: str, words: Words, phrase: str) -> int:
    exact = line.lower().find(phrase)
    return exact if exact >= 0 else next(_each_match(line, words), (0, 0))[0]


def _each_match(text: str, words: Words) -> Iterator[Span]:
    wanted = {term for piece in words.pieces for term in piece.parts + piece.alone}
    unfinished = any(piece.prefix for piece in words.pieces)
    for chunk in _CHUNK.finditer(text):
        if not words.may_count(chunk[0].encode()):
            continue
        own = terms(chunk[0])
        if unfinished or not wanted.isdisjoint(own) or not chunk[0].isascii():
            for start, end in sorted(_within(chunk[0], set(own), words.pieces)):
                yield chunk.start() + start, chunk.start() + end


def _within(chunk: str, own: set[str], pieces: list[WordPiece]) -> Iterator[Span]:
    if chunk.isascii():
        if any(piece.found_in(own) for piece in pieces):
            yield 0, len(chunk)
        return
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


def _runs_with(piece: WordPiece, chunk: str, folded: str) -> Iterator[Span]:
    """The word without the Korean particle or Chinese text that touches it."""
    if len(folded) != len(chunk):
        yield 0, len(chunk)
        return
    at = 0
    for run in runs(chunk):
        at = max(folded.find(fold(run), at), at)
        if piece.found_in(set(terms(run))):
            yield at, at + len(run)
        at += len(run)
