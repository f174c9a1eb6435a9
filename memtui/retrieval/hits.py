"""Add to a search's hits what retrieval finds by meaning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from memtui.errors import NotFound
from memtui.retrieval import near
from memtui.retrieval.candidates import Candidate, Moment, gather, page_candidate
from memtui.retrieval.notes import find_page
from memtui.retrieval.rank import relevance
from memtui.retrieval.weights import DEFAULT_WEIGHTS
from memtui.search.corpus import Corpus
from memtui.search.filters import Filters
from memtui.search.finder import Hit, near_hit
from memtui.search.query import MAX_QUERY, Words, parse
from memtui.search.snippets import excerpt, spans
from memtui.text.dates import local_day
from memtui.text.sanitize import plain

if TYPE_CHECKING:
    from memtui.meaning.space import Sense

_LEAST_SHARE_OF_BEST = 0.6
# The shipped weights foresee which files a task needs. A search asks for what was said.
_WEIGHTS = {**DEFAULT_WEIGHTS, "episode": 1.0, "files": 0.0, "meaning": 1.5}


def blended(corpus: Corpus, query: str, limit: int, filters: Filters, by_words: Sequence[Hit]) -> list[Hit]:
    """The hits that show every word, then the best by words and meaning together, then the other hits."""
    query = plain(query[:MAX_QUERY]).strip()
    words = Words(parse(query))
    first = [hit for hit in by_words if _is_plain_match(hit, words)]
    if not words or len(first) >= limit or (sense := corpus.sense(query)) is None:
        return list(by_words)
    filters = filters.placed(corpus.scope)
    only = filters.numbers(corpus.scope) if filters else None
    pool = gather(corpus, query, Moment(), sense=sense, only=only)
    known = {(hit.project, hit.id): hit for hit in by_words}
    shown = Words(parse(" ".join([query, *sense.english])))
    found = {(hit.project, hit.id): hit for hit in first}
    for candidate in (*_best(pool.candidates), *_near_notes(corpus, sense)):
        if not candidate.number and (filters.episodes_only or not filters.includes(candidate.source.time)):
            continue
        key = candidate.source.project, candidate.source.id
        if len(found) < limit and (key in known or candidate.is_close):
            with suppress(NotFound):  # forgotten since it was found
                found[key] = known.get(key) or _hit(corpus, candidate, shown)
    return list((found | known).values())[:limit]


def _is_plain_match(hit: Hit, words: Words) -> bool:
    return len(words.found_in_text(f"{hit.title} {hit.snippet}")) == len(words)


def _best(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    ranked = sorted(((relevance(c, _WEIGHTS), c) for c in candidates), key=lambda item: -item[0])
    return (candidate for value, candidate in ranked if value >= _LEAST_SHARE_OF_BEST * ranked[0][0])


def _near_notes(corpus: Corpus, sense: Sense) -> Iterator[Candidate]:
    """Retrieval leaves out the notes that an agent has loaded anyway, and a search must not."""
    cosines = near.notes(corpus, sense)
    for key in sorted(near.nearest(cosines), key=lambda key: -cosines[key]):
        if page := find_page(corpus, key[1]):
            yield page_candidate(*page, {})._replace(cosine=cosines[key])


def _hit(corpus: Corpus, candidate: Candidate, words: Words) -> Hit:
    source = candidate.source
    if source.kind == "episode":
        episode = corpus.library.episode(source.id, source.project)
        hit = near_hit(episode, corpus.library.lazy_steps(episode), words)
    else:
        snippet, line = excerpt(source.text.rstrip(), words, "")
        day = str(local_day(source.time)) if source.time else ""
        hit = Hit(
            source.kind,
            source.id,
            source.title,
            snippet,
            source.project,
            line=source.line + line,
            date=day,
            author=source.author,
        )
    return hit._replace(matches=tuple(spans(hit.snippet, words, "")), by_meaning=True)
