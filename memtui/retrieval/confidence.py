"""The features from which a logistic regression estimates that a source is about the task.

Ranking only compares candidates, so one always comes first. These measure how much of the task it covers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtui.retrieval.candidates import Candidate, Pool
from memtui.retrieval.weights import Features
from memtui.search.corpus import Corpus
from memtui.text.similarity import cosine, coverage, idf

if TYPE_CHECKING:
    from memtui.search.reader import IndexReader

# A store of three episodes cannot say which words are rare, so IDF is computed as if it had this many more.
_SMOOTHING = 30
# The index can tell this many terms apart in one query. A long prompt says what it wants first.
_TERMS_WEIGHED = 24
_ENOUGH_RARE_TERMS = 5.0


def match_features(corpus: Corpus, pool: Pool, chosen: Sequence[Candidate]) -> list[Features]:
    specific = pool.task.specific[:_TERMS_WEIGHED]
    size = pool.size + _SMOOTHING
    weights = {t: pool.task.emphasis[t] * idf(size, pool.frequencies[t] + 1) for t in specific}
    rarest = idf(size, 2)

    def weight(terms: frozenset[str]) -> float:
        return sum(value for term, value in weights.items() if term in terms)

    def features(candidate: Candidate, passages: Sequence[frozenset[str]]) -> Features:
        best = max([*passages, candidate.topic], key=weight)
        whole = best.union(*passages)
        # "fix the linter" is the same request again, though only one of its words is specific.
        again = candidate.topic.intersection(pool.task.emphasis) if weight(candidate.topic) else frozenset()
        shared = max(len(best.intersection(specific)), len(again) if candidate.number else 0)
        return {
            "note": float(candidate.source.kind == "note"),
            "whole": coverage(weights, whole),
            "passage": coverage(weights, best),
            # A note states its one fact at its start, as an episode states its request.
            "request": coverage(weights, candidate.topic.union(*candidate.passages[:1])),
            "topic": min(len(again) / math.sqrt(len(candidate.topic) + 1) / 2, 1.0),
            "amount": min(weight(best) / rarest / _ENOUGH_RARE_TERMS, 1.0),
            "names": min(weight(whole & pool.task.names) / rarest / _ENOUGH_RARE_TERMS, 1.0),
            "one_term": float(shared < 2),
            "few_terms": pool.task.few_terms,
            "recency": candidate.signals.get("recency", 0.0),
            "session_files": cosine(candidate.files | candidate.files_read, pool.session.files),
            "size": math.log10(1 + candidate.source.tokens / 1000) / 3,
        }

    def in_episodes(reader: IndexReader) -> dict[int, list[frozenset[str]]]:
        return reader.held(specific, [c.number for c in chosen if c.number]) if specific else {}

    held = corpus.search_index.read(in_episodes) or {}
    return [features(c, c.passages or held.get(c.number, ())) for c in chosen]
