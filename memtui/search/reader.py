"""Query a snapshot of the index for the episodes in scope. An episode is identified by `number_of`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tantivy import FieldType, Index, Occur, Query

from memtui.search.query import Word, WordPiece
from memtui.store.search import number_of
from memtui.text.similarity import bm25_idf
from memtui.text.terms import is_cjk

# Up to this many episodes, a term's frequency is counted within the scope. Beyond, the whole index's serves.
_COUNTED_EXACTLY = 2_000
# Finding candidates reads about this many postings, whatever the index's size.
_POSTINGS = 20_000
_RAREST_ALWAYS = 3
_PASSAGES_SCORED = 400
# A score is a 32-bit float, which keeps this many powers of two apart.
_BITS = 24
# A term set takes as long to prepare as about this many single terms.
_FEW_VALUES = 100


class EpisodeFilter(NamedTuple):
    """Which episodes may be found."""

    projects: Sequence[str] | None = None
    not_trajectories: Sequence[int] = ()
    before: float | None = None  # ended before this time
    before_key: int = 0  # or at that very time, in a trajectory stored before this one
    numbers: Collection[int] | None = None


class SubIndex:
    """The index of whole episodes, or that of passages. `documents` includes removed ones."""

    def __init__(self, folder: Path, documents: int) -> None:
        index = Index.open(str(folder))
        self.schema = index.schema
        self.searcher = index.searcher()
        # tantivy's own BM25 counts removed documents until their segment is merged.
        self._total = max(documents, self.searcher.num_docs)

    def term(self, field: str, term: str) -> Query:
        return Query.term_query(self.schema, field, term, "freq")

    def among(self, field: str, values: Collection[object]) -> Query:
        if 0 < len(values) <= _FEW_VALUES:
            query = _any([Query.term_query(self.schema, field, value, "basic") for value in values])
        else:
            query = Query.term_set_query(self.schema, field, list(values))
        return Query.const_score_query(query, 0.0)

    def weighted(self, field: str, weights: Mapping[str, float]) -> list[Query]:
        """BM25 for each term, with the given weight in place of the whole index's IDF."""
        total = self._total
        queries = []
        for term, weight in weights.items():
            if frequency := min(self.searcher.doc_freq(field, term), total):
                queries.append(Query.boost_query(self.term(field, term), weight / bm25_idf(total, frequency)))
        return queries

    def bits(self, field: str, terms: Sequence[str]) -> Query:
        """Each term that a document holds adds its own power of two to the score."""
        return _any([Query.const_score_query(self.term(field, t), 1 << at) for at, t in enumerate(terms)])

    def conditions(self, within: EpisodeFilter) -> list[tuple[Occur, Query]]:
        conditions = []
        if within.projects is not None:
            each = [Query.term_query(self.schema, "project", key, "basic") for key in within.projects]
            conditions.append((Occur.Must, Query.const_score_query(_any(each), 0.0)))
        if within.numbers is not None:
            conditions.append((Occur.Must, self.among("episode", within.numbers)))
        if within.not_trajectories:
            conditions.append((Occur.MustNot, self.among("trajectory", within.not_trajectories)))
        if within.before is not None:
            earlier = self._below("time", FieldType.Float, float(within.before))
            tied = [
                self._below("time", FieldType.Float, math.nextafter(within.before, math.inf)),
                self._below("episode", FieldType.Integer, number_of(within.before_key)),
            ]
            conditions.append((Occur.Must, Query.const_score_query(_any([earlier, _all(tied)]), 0.0)))
        return conditions

    def best(self, query: Query, limit: int) -> dict[int, float]:
        """Each episode's best score among the top `limit` documents, highest first."""
        hits = self.searcher.search(query, limit, count=False).hits
        numbers = self.searcher.fast_field_values("episode", [address for _, address in hits])
        best: dict[int, float] = {}
        for number, (score, _) in zip(numbers, hits, strict=True):
            best.setdefault(int(number or 0), score)
        return best

    def count(self, query: Query) -> int:
        return int(self.searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def _below(self, field: str, kind: FieldType, bound: float) -> Query:
        return Query.range_query(self.schema, field, kind, None, bound, include_upper=False)


class IndexReader:
    def __init__(self, episodes: SubIndex, passages: SubIndex, within: EpisodeFilter) -> None:
        self._episodes, self._passages = episodes, passages
        self._within = within
        self._stored = episodes.searcher.num_docs
        self._conditions: dict[SubIndex, list[tuple[Occur, Query]]] = {}

    @cached_property
    def size(self) -> int:
        return self._episodes.count(self._scoped(self._episodes, Query.all_query()))

    def frequencies(self, terms: Sequence[str], field: str = "said") -> dict[str, float]:
        """How many episodes in scope hold each term."""
        part, size = self._episodes, self.size
        everywhere = {term: part.searcher.doc_freq(field, term) for term in terms}
        if size >= self._stored or size > _COUNTED_EXACTLY:
            return {term: min(n * size / max(self._stored, 1), size) for term, n in everywhere.items()}
        found: dict[str, float] = dict.fromkeys(terms, 0.0)
        known = [term for term, count in everywhere.items() if count]
        for start in range(0, len(known), _BITS):
            some = known[start : start + _BITS]
            hits = part.searcher.search(
                self._scoped(part, part.bits(field, some)), size or 1, count=False
            ).hits
            # With every episode's mask side by side in one number, a term's bits are counted at once.
            masks = int.from_bytes(b"".join([int(score).to_bytes(3) for score, _ in hits]))
            lowest = int.from_bytes(b"\0\0\1" * len(hits))
            found |= {term: (masks >> at & lowest).bit_count() for at, term in enumerate(some)}
        return found

    def candidates(
        self, field: str, weights: Mapping[str, float], limit: int, *, succeeded: bool = False
    ) -> list[int]:
        """The best episodes by one field. In a large index, only the rarer terms take part.

        `succeeded` goes by the outcome at the time of indexing, so it is only a hint.
        """
        part = self._part(field)
        frequencies = {term: part.searcher.doc_freq(field, term) for term in weights}
        chosen: dict[str, float] = {}
        postings = 0
        for term in sorted(filter(frequencies.get, weights), key=frequencies.__getitem__):
            postings += frequencies[term]
            if postings > _POSTINGS and len(chosen) >= _RAREST_ALWAYS:
                break
            chosen[term] = weights[term]
        query = self._scoped(part, _any(part.weighted(field, chosen)))
        if succeeded:
            query = _all([query, part.among("result", ["success"])])
        return list(part.best(query, limit * 3 if part is self._passages else limit))[:limit]

    def only(self, numbers: Collection[int] | None) -> IndexReader:
        """A reader of these episodes alone. None leaves out none."""
        if numbers is None:
            return self
        if self._within.numbers is not None:
            numbers = set(numbers).intersection(self._within.numbers)
        return IndexReader(self._episodes, self._passages, self._within._replace(numbers=numbers))

    def latest(self, limit: int) -> list[int]:
        searcher = self._episodes.searcher
        query = self._scoped(self._episodes, Query.all_query())
        hits = searcher.search(query, limit or 1, count=False, order_by_field="time").hits
        return [int(n or 0) for n in searcher.fast_field_values("episode", [address for _, address in hits])]

    def scores(self, field: str, weights: Mapping[str, float], numbers: Collection[int]) -> dict[int, float]:
        """BM25 of these episodes by one field. For `passage`, that of each one's best."""
        if not weights:
            return {}
        part = self._part(field)
        limit = _PASSAGES_SCORED if part is self._passages else len(numbers)
        return part.best(_summed(part.among("episode", numbers), part.weighted(field, weights)), limit or 1)

    def shared(self, terms: Iterable[str], numbers: Collection[int]) -> dict[int, float]:
        """How many of the terms each of these episodes says."""
        part = self._episodes
        each = [Query.const_score_query(part.term("said", term), 1.0) for term in terms]
        return part.best(_summed(part.among("episode", numbers), each), len(numbers) or 1)

    def held(self, terms: Sequence[str], numbers: Collection[int]) -> dict[int, list[frozenset[str]]]:
        """Which of up to 24 terms the passages of these episodes hold, for passages that hold any."""
        part = self._passages
        query = _all([part.among("episode", numbers), part.bits("passage", terms)])
        hits = part.searcher.search(query, _PASSAGES_SCORED, count=False).hits
        if len(hits) == _PASSAGES_SCORED and len(numbers) > 1:
            return {number: self.held(terms, [number])[number] for number in numbers}
        owners = part.searcher.fast_field_values("episode", [address for _, address in hits])
        held: dict[int, list[frozenset[str]]] = {number: [] for number in numbers}
        for mask, number in sorted({(int(hit[0]), int(n or 0)) for hit, n in zip(hits, owners, strict=True)}):
            held[number].append(frozenset(_named_by(mask, terms)))
        return held

    def matching(self, words: Sequence[Word], needed: int, limit: int) -> list[int]:
        """Episodes that may hold `needed` of the words: first those that have them in one passage."""
        found: dict[int, float] = {}
        for part, fields in ((self._passages, ["passage"]), (self._episodes, ["said", "output"])):
            each = [_all([_piece_query(part, fields, piece) for piece in word.pieces]) for word in words]
            query = _all(each) if needed == len(each) else _any(each, needed)
            found |= part.best(self._scoped(part, query), limit)
            if len(found) >= limit:
                break
        return list(found)[:limit]

    def _part(self, field: str) -> SubIndex:
        return self._passages if field == "passage" else self._episodes

    def _scoped(self, part: SubIndex, query: Query) -> Query:
        if (conditions := self._conditions.get(part)) is None:
            conditions = self._conditions[part] = part.conditions(self._within)
        return Query.boolean_query([(Occur.Must, query), *conditions]) if conditions else query


def _named_by(mask: int, terms: Sequence[str]) -> Iterator[str]:
    while mask:
        yield terms[at := mask.bit_length() - 1]
        mask ^= 1 << at


def _piece_query(part: SubIndex, fields: list[str], piece: WordPiece) -> Query:
    def anywhere(term: str) -> Query:
        return _any([part.term(field, term) for field in fields])

    def like(pattern: str) -> list[Query]:
        return [Query.regex_query(part.schema, field, pattern) for field in fields]

    ways = [anywhere(term) for term in piece.alone]
    if piece.is_letter:
        ways += like(f".?{piece.text}.?")
    elif is_cjk(piece.text) and len(piece.text) > 2:
        # Pairs across a space are missing, so ask for few. The caller checks the text itself.
        each = [anywhere(term) for term in dict.fromkeys([*piece.parts, *piece.text])]
        ways.append(_any(each, max(len(set(piece.parts)) // 3, 1)))
    elif piece.parts:
        ways.append(_all([anywhere(term) for term in piece.parts]))
    if piece.prefix and piece.text.isalnum():
        ways += like(piece.text + ".*")
    return _any(ways)


def _summed(among: Query, terms: list[Query]) -> Query:
    """Nested, so that tantivy skips to each wanted document. A flat union would score all the others."""
    for term in terms:
        among = Query.boolean_query([(Occur.Must, among), (Occur.Should, term)])
    return among


def _any(queries: list[Query], needed: int = 1) -> Query:
    if len(queries) == 1:
        return queries[0]
    return Query.boolean_query([(Occur.Should, query) for query in queries], needed)


def _all(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Must, q) for q in queries])
