"""How sure retrieval is that a source is about the task."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memtui.curator.candidates import Candidate, Pool
from memtui.scope import Scope
from memtui.search.index import SearchIndex

if TYPE_CHECKING:
    from memtui.search.reader import Reader

# A store of three episodes cannot say which words are rare, so rarity is reckoned as if it had more.
_IMAGINED = 30
_TERMS_WEIGHED = 24


class Evidence(NamedTuple):
    """Shares of the task's telling terms, by weight."""

    whole: float
    passage: float
    topic: float
    terms: float  # how many of them stand together


def confidence(scope: Scope, pool: Pool, chosen: Sequence[Candidate]) -> float:
    return round(max(map(_likelihood, evidence(scope, pool, chosen)), default=0.0), 3)


def evidence(scope: Scope, pool: Pool, chosen: Sequence[Candidate]) -> list[Evidence]:
    telling = {
        term: emphasis * math.log(1 + (pool.size + _IMAGINED) / (pool.frequencies[term] + 1))
        for term, emphasis in pool.task.emphasis.items()
        if term not in pool.task.vague
    }
    telling = dict(list(telling.items())[:_TERMS_WEIGHED])
    total = sum(telling.values())
    if not total:
        return []

    def share(terms: frozenset[str]) -> float:
        return sum(weight for term, weight in telling.items() if term in terms) / total

    def in_episodes(reader: Reader) -> list[Evidence]:
        found = []
        for candidate in chosen:
            if candidate.number:
                said, passage = (reader.held(f, list(telling), candidate.number) for f in ("said", "passage"))
                whole = share(said[0]) if said else 0.0
                best = max(passage, key=share, default=frozenset())
                found.append(Evidence(whole, share(best), share(candidate.topic), len(best)))
        return found

    pages = [
        Evidence(share(c.terms), share(c.terms), share(c.topic), len(c.terms.intersection(telling)))
        for c in chosen
        if c.terms
    ]
    return pages + (scope.part(SearchIndex).read(in_episodes) or [])


def _likelihood(found: Evidence) -> float:
    return (found.whole + found.passage) / 2 * min(found.terms / 2, 1) ** 2
