"""The team's notes in a brief. No agent loads them by itself, as it does the index of the user's own."""

from __future__ import annotations

from collections.abc import Sequence

from memtui.curator import layout
from memtui.curator.types import Citation, PayloadLine
from memtui.retrieval.notes import page_source
from memtui.retrieval.types import Source
from memtui.search.corpus import LoadedText, SearchableNotes

_BUDGET = 100
_NOTE_TOKENS = 45
_MOST_TRIED = 20


def latest(notes: SearchableNotes, loaded: LoadedText, now: float) -> list[Source]:
    """The latest changed that fit whole. Half a note could say the opposite of the note."""
    kept: list[Source] = []
    for file in notes.team_files()[:_MOST_TRIED]:
        whole = layout.inline(file.text, _NOTE_TOKENS) == layout.inline(file.text, _NOTE_TOKENS * 2)
        if whole and not file.disputed and file.found.modified <= now and not loaded.says(file.text):
            source = page_source(notes.project, file.pages[0])
            if layout.cost(lines([*kept, source], _MOST_TRIED)) <= _BUDGET:
                kept.append(source)
    return kept


def lines(sources: Sequence[Source], first: int) -> list[PayloadLine]:
    """`first` is the position of the first of them among the payload's sources."""
    quoted = [
        PayloadLine(
            f"[{at + 1}#1] {layout.spoken(source.text, _NOTE_TOKENS)} (team note by {source.author})",
            (Citation(at, 1),),
        )
        for at, source in enumerate(sources, first)
    ]
    return [PayloadLine("The team's latest notes:"), *quoted]
