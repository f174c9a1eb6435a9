"""Find near-duplicate notes with MinHash, and the notes that cover a text by IDF-weighted overlap."""

from __future__ import annotations

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from memtui.notes.links import folded
from memtui.notes.types import Note, Similar
from memtui.text.gists import of_note
from memtui.text.markdown import bare_lines, scan
from memtui.text.sanitize import one_line
from memtui.text.sentences import sentences
from memtui.text.similarity import (
    COMPARED_LENGTH,
    SHORTEST_INEXACT,
    ClosePairs,
    idf,
    near_duplicate,
    normalized,
)
from memtui.text.terms import terms

_SHORTEST_ENTRY = 25
_KEYS = 6
_BUCKET = 8
RELATED = 0.3
COVERS = 0.7
_PASSAGE_LENGTH = 400
_FEWEST_SHARED = 2
_SAME_MEANING = 0.65


def duplicates(notes: Iterable[Note]) -> Iterator[tuple[Note, Note, str]]:
    """Each note that repeats an earlier one, with that note and a phrase that says how."""
    texts: dict[str, Note] = {}
    names: dict[tuple[str, str], Note] = {}
    buckets: dict[int, list[str]] = defaultdict(list)
    for note in notes:
        text = normalized(note.body)
        twin = (
            note
            if note.is_entry
            else names.setdefault((note.file.rpartition("/")[0], folded(note.name)), note)
        )
        # Short entries, such as "Status: done", take their meaning from their heading.
        if len(text) < (_SHORTEST_ENTRY if note.is_entry else 1):
            continue
        keys = _min_hashes(text.split()) if len(text) >= SHORTEST_INEXACT else []
        shared = Counter(other for key in keys for other in buckets[key][-_BUCKET:])
        if text in texts:
            yield note, texts[text], "says the same as"
        elif alike := next(
            (other for other, n in shared.items() if n > 1 and near_duplicate(text, other)), None
        ):
            yield note, texts[alike], "says nearly the same as"
        elif twin is not note:
            yield note, twin, "has the same name as"
        texts.setdefault(text, note)
        for key in keys:
            buckets[key].append(text)


def _min_hashes(words: list[str]) -> list[int]:
    """A bottom-k MinHash of word bigrams. Texts that are nearly the same share several hashes."""
    pairs = {f"{first} {second}" for first, second in pairwise(words[:COMPARED_LENGTH])}
    return heapq.nsmallest(_KEYS, (zlib.crc32(pair.encode()) for pair in pairs))


def rewordings(notes: Iterable[Note], close_pairs: ClosePairs) -> Iterator[tuple[Note, Note]]:
    """Each note that seems to mean what an earlier one does, with that note.

    Entries of a MEMORY.md are left out: most of the close ones there are news of one subject.
    """
    files = [note for note in notes if not note.is_entry]
    for earlier, later in close_pairs(
        [of_note(note.description, note.body) for note in files], _SAME_MEANING
    ):
        yield files[later], files[earlier]


class PassageIndex:
    """An inverted index of passages. A whole long note would hold most words without saying the same."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._passages = [(note, passage) for note in notes for passage in _passages(note)]
        self._postings: dict[str, list[int]] = defaultdict(list)
        for at, (_, passage) in enumerate(self._passages):
            for term in set(terms(passage)):
                self._postings[term].append(at)

    def similar(self, text: str, limit: int) -> list[Similar]:
        """Best first. Rare words count for more."""
        weights = {
            term: idf(len(self._passages) + 1, max(len(self._postings.get(term, ())), 1))
            for term in set(terms(text))
        }
        shared: dict[int, list[float]] = defaultdict(list)
        for term, weight in weights.items():
            for at in self._postings.get(term, ()):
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
    lines, passage = bare_lines(note.body), ""
    for line, scanned in zip(lines, scan(lines, frontmatter=False), strict=True):
        if passage and scanned.kind in ("blank", "item", "table"):
            yield passage
            passage = ""
        for sentence in sentences(line):
            if passage and len(passage) + len(sentence) > _PASSAGE_LENGTH:
                yield passage
                passage = ""
            passage += sentence + " "
    if passage:
        yield passage
