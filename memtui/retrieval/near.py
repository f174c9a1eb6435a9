"""The episodes and notes whose meaning is nearest to a task's, whatever their words."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from memtui.search.corpus import Corpus

if TYPE_CHECKING:
    from memtui.meaning.space import Sense
    from memtui.search.reader import IndexReader

# The cosine from which a source is worth showing though it shares no word.
CLOSE = 0.35
_EPISODES, _NOTES = 12, 4
_TRIED = 2_000


def episodes(sense: Sense, reader: IndexReader) -> list[int]:
    """The nearest of those that the reader may find."""
    close = [number for number, cosine in islice(sense.episodes.items(), _TRIED) if cosine >= CLOSE]
    allowed = set(reader.only(close).latest(len(close))) if close else set()
    return [number for number in close if number in allowed][:_EPISODES]


def notes(corpus: Corpus, sense: Sense) -> dict[tuple[str, str], float]:
    """Each note's cosine, by its project and id, the nearest first."""
    listed = [((each.project.key, id), gist) for each in corpus.notes() for id, gist in each.gists().items()]
    cosines = zip((key for key, _ in listed), sense.notes([gist for _, gist in listed]), strict=True)
    return dict(sorted(cosines, key=lambda item: -item[1]))


def nearest(cosines: dict[tuple[str, str], float]) -> set[tuple[str, str]]:
    return {key for key, cosine in islice(cosines.items(), _NOTES) if cosine >= CLOSE}
