"""The short stretches of plain prose that are embedded: a request's opening, a conclusion, a note."""

from __future__ import annotations

import re

from memtui.text.markdown import bare_lines, scan
from memtui.text.terms import is_cjk, parts_of, runs, terms

# Longer stretches cost more, and found no more episodes.
EMBEDDED = 300
# An episode's words are taken from this much of its request, and of its conclusion.
_LISTED = 600
_READ = 4_000
_SHORTEST_WORD, _LONGEST_WORD = 3, 24
_FOLDERS = re.compile(r"(?<!\S)\S*/(?=[^/\s])")
_HASH = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b")
_IDENTIFIER = re.compile(r"\w+", re.ASCII)


def gist(text: str, length: int = EMBEDDED) -> str:
    """The opening prose, without code blocks, tables, folders and hashes, and with identifiers as words."""
    lines = scan(bare_lines(text[:_READ]), frontmatter=False)
    prose = " ".join(line.text for line in lines if line.kind in ("text", "item", "heading", "quote"))
    prose = _IDENTIFIER.sub(_spelt_out, _HASH.sub("", _FOLDERS.sub("", prose or text[:_READ])))
    return " ".join(re.sub("[`*]", "", prose).split())[:length]


def _spelt_out(identifier: re.Match[str]) -> str:
    parts = parts_of(identifier[0])
    return " ".join(parts).lower() if len(parts) > 1 else identifier[0]


def of_note(description: str, body: str) -> str:
    return gist(body if description in body else f"{description}\n\n{body}")


def words_in(*texts: str) -> list[str]:
    """The distinct words near the start of these texts that can be searched for, in lower case."""
    found = (run.lower() for text in texts for run in runs(gist(text, _LISTED)) if not is_cjk(run))
    return [
        word
        for word in dict.fromkeys(found)
        if word.isalpha() and _SHORTEST_WORD <= len(word) <= _LONGEST_WORD and terms(word)
    ]
