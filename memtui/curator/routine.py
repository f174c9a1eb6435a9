"""Tell requests of one kind, in a project where the same few kinds come again and again.

There, the rare words are only what varies: for "back up the orders table", "back up the users table" is
a better guide than "drop the orders table". BM25 would say the opposite.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

from memtui.text.words import spaced, terms

_OPENING = 12
_COMPARED = 300
# A term that this share of the requests hold is wholly part of a pattern.
_COMMON = 0.08
# A request says first what is to be done.
_FADE = 0.6
# A task is routine when this many earlier requests are worded much like it.
_NEIGHBOURS = 8
_UNLIKE, _ALIKE = 0.1, 0.2


def same_kind(task: str, requests: Sequence[tuple[str, float]], share: Callable[[str], float]) -> list[float]:
    """For each request and its episode's BM25, 0 to 1. `share` is how many of all requests hold a term."""
    wording = _wording(task)
    best = max((score for _, score in requests), default=0.0) or 1.0
    # When one episode stands out by its words, the task is about that one, however it is phrased.
    nearest = sorted(overlap(wording, _wording(text)) * score / best for text, score in requests)[
        -_NEIGHBOURS:
    ]
    routine = min((sum(nearest) / _NEIGHBOURS - _UNLIKE) / (_ALIKE - _UNLIKE), 1.0)
    if routine <= 0:
        return [0.0] * len(requests)
    commonness = cache(lambda term: min(share(term) / _COMMON, 1.0) ** 2)

    def pattern(request: str) -> dict[str, float]:
        opening = list(enumerate(spaced(request[:_COMPARED]).decode().split()[:_OPENING]))
        return {term: commonness(term) * _FADE**at for at, word in opening[::-1] for term in terms(word)}

    own = pattern(task)
    return [routine * _agreement(own, pattern(text)) for text, _ in requests]


def overlap(some: frozenset[object], others: frozenset[object]) -> float:
    shared = len(some & others)
    return shared / (len(some) + len(others) - shared) if shared else 0.0


def _agreement(one: dict[str, float], other: dict[str, float]) -> float:
    weights = {term: max(one.get(term, 0.0), other.get(term, 0.0)) for term in one | other}
    shared = sum(weight for term, weight in weights.items() if term in one and term in other)
    return shared / sum(weights.values()) if shared else 0.0


def _wording(request: str) -> frozenset[object]:
    """Words and pairs of words, the small ones too."""
    words = spaced(request[:_COMPARED].lower()).split()
    return frozenset([*words, *pairwise([b"", *words])])
