"""Which notes already say what a text says."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from memtui.notes.model import Note, Similar
from memtui.text.control import one_line
from memtui.text.words import terms

RELATED = 0.3
COVERS = 0.7
_PASSAGE_LENGTH = 400
_FEWEST_SHARED = 2


class Passages:
    """Every note in pieces, because a long note holds most words somewhere without saying the same thing."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._passages = [(note, passage) for note in notes for passage in _passages(note)]
        self._holding: dict[str, list[int]] = defaultdict(list)
        for at, (_, passage) in enumerate(self._passages):
            for term in set(terms(passage)):
                self._holding[term].append(at)

    def similar(self, text: str, limit: int) -> list[Similar]:
        """Best first. Rare words count for more."""
        weights = {
            term: math.log(1 + (len(self._passages) + 1) / max(len(self._holding.get(term, ())), 1))
            for term in set(terms(text))
        }
        shared: dict[int, list[float]] = defaultdict(list)
        for term, weight in weights.items():
            for at in self._holding.get(term, ()):
                shared[at].append(weight)
        total, best = sum(weights.values()), dict[str, Similar]()
        for at, found in sorted(shared.items(), key=lambda item: (-round(sum(item[1]), 6), item[0])):
            note, passage = self._passages[at]
            score = round(sum(found) / total, 3)
            if score < RELATED or len(best) >= limit:
                break
            if len(found) >= min(_FEWEST_SHARED, len(weights)):
                best.setdefault(note.id, Similar(note, score, one_line(passage), score >= COVERS))
        return list(best.values())


def _passages(note: Note) -> Iterator[str]:
    if not note.is_entry:
        yield f"{note.name}: {note.description}" if note.description else note.name
    for block in re.split(r"\n\s*\n|\n(?=\s*(?:[-*+|]|\d+\.) )", note.body):
        passage = ""
        for sentence in re.split(r"(?<=[.!?])\s+|(?<=[。！？\n])", block):
            if passage and len(passage) + len(sentence) > _PASSAGE_LENGTH:
                yield passage
                passage = ""
            passage += sentence + " "
        if passage.strip():
            yield passage
