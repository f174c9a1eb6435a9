"""Score the candidates, and pick the few sources of a payload."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from memtui.retrieval.candidates import TEXT_SIGNALS, Candidate
from memtui.retrieval.types import Source
from memtui.retrieval.weights import Weights
from memtui.text.similarity import jaccard

_RELEVANCE = (*TEXT_SIGNALS, "action_run", "date", "meaning")
_NEAR_COPY = 0.8
# What a source loses when it repeats one that is chosen already, as a share of the best score.
_REPEAT_COST = 0.3
# Shares of the best relevance that a source needs: to be used, to go before a failure, and to warn.
_USEFUL = 0.2
_MAY_LEAD = 0.5
_WARNS = 0.85


def score(candidate: Candidate, weights: Weights) -> float:
    return sum(weights[name] * value for name, value in candidate.signals.items())


def relevance(candidate: Candidate, weights: Weights) -> float:
    """The part of the score that depends on the task."""
    return sum(weights[name] * candidate.signals.get(name, 0) for name in _RELEVANCE)


def scored(candidate: Candidate, weights: Weights) -> Source:
    """The source with its score, and each signal's share of it. A signal that counts against is negative."""
    parts = {name: weights[name] * value for name, value in candidate.signals.items()}
    whole = sum(map(abs, parts.values())) or 1.0
    shares = [(name, round(part / whole, 3)) for name, part in parts.items()]
    why = tuple(sorted((share for share in shares if abs(share[1]) >= 0.005), key=lambda share: -share[1]))
    return candidate.source._replace(score=round(sum(parts.values()), 4), why=why)


def choose(
    candidates: Sequence[Candidate], weights: Weights, count: int, pinned: Sequence[Candidate] = ()
) -> list[Candidate]:
    """The pinned ones, then others by maximal marginal relevance: score less similarity to those chosen."""
    relevances = [relevance(candidate, weights) for candidate in candidates]
    top = max(relevances, default=0.0) or 1.0
    left = [
        (score(candidate, weights), value / top, candidate)
        for candidate, value in zip(candidates, relevances, strict=True)
        if value >= _USEFUL * top
    ]
    # Of equals, the one stored last is the likelier to be still true.
    left.sort(key=lambda item: (item[0], item[2].number), reverse=True)
    cost = _REPEAT_COST * abs(left[0][0]) if left else 0.0
    chosen = list(pinned)
    while len(chosen) < count and (allowed := _allowed(left, chosen, last=len(chosen) == count - 1)):
        best, most = allowed[0], float("-inf")
        for item in allowed:
            if item[0] <= most:
                break
            gain = item[0] - cost * max((_similarity(item[2], other) for other in chosen), default=0.0)
            if gain > most:
                best, most = item, gain
        chosen.append(best[2])
        left = [item for item in left if item is not best]
    return chosen


def are_near_copies(chosen: Sequence[Candidate]) -> bool:
    return len(chosen) > 1 and _is_near_copy(*chosen[:2])


def _allowed(
    left: list[tuple[float, float, Candidate]], chosen: list[Candidate], *, last: bool
) -> list[tuple[float, float, Candidate]]:
    """The candidates that may take the next place, each after its score and its share of the best relevance.

    There are never three near copies. The last place goes to a very relevant failure, if none was chosen
    yet. A failure is not first, nor a second failure chosen, while another source is relevant enough.
    """
    if any(_similarity(*pair) >= _NEAR_COPY / 2 for pair in combinations(chosen, 2)):
        left = [item for item in left if sum(_is_near_copy(item[2], other) for other in chosen) < 2]
    not_failed = [item for item in left if not _failed(item[2])]
    has_warning = any(map(_failed, chosen))
    if last and chosen and not has_warning:
        return [item for item in left if _failed(item[2]) and item[1] >= _WARNS] or left
    if (has_warning or not chosen) and any(share >= _MAY_LEAD for _, share, _ in not_failed):
        return not_failed
    return left


def _failed(candidate: Candidate) -> bool:
    return candidate.source.outcome.result == "failure"


def _similarity(one: Candidate, other: Candidate) -> float:
    """The mean Jaccard similarity of two sources' requests and edited files; 0 if only one failed."""
    if _failed(one) != _failed(other):
        return 0.0
    asked = jaccard(one.topic, other.topic)
    return (asked + jaccard(one.files, other.files)) / 2 if one.files or other.files else asked


def _is_near_copy(one: Candidate, other: Candidate) -> bool:
    return _similarity(one, other) >= _NEAR_COPY
