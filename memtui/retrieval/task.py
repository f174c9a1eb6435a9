"""Read a task: the terms to search for with their weights, and the date that it names."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Container, Mapping
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from memtui.language import korean
from memtui.language.vocabulary import VAGUE_WORDS
from memtui.text.dates import Period, period_in
from memtui.text.terms import is_cjk, pairs, runs, terms, word_terms
from memtui.text.truncate import head_and_tail

MAX_TASK = 6_000
MAX_TERMS = 200

# With this many specific terms, a prompt is understood without its session.
_STANDS_ALONE = 6
_CONTEXT_TERMS, _CONTEXT_SHARE = 16, 0.5
_VAGUE_SHARE = 0.4
_RELATED_SHARE = 0.7
# The parts of an identifier come with the whole, and must not count it three times.
_PART_SHARE = 0.4
# Pairs overlap, and in unspaced text every other one straddles two words.
_PAIR_SHARE = 0.6
# What happened is often talked about in the days that follow.
_AFTERWARDS = timedelta(days=7)


class TaskTerms(NamedTuple):
    emphasis: dict[str, float]  # each term's weight in the task, before IDF
    names: frozenset[str]  # the terms of paths and identifiers
    vague: frozenset[str]  # the terms that any request may hold
    typed: int  # how many of its own terms are not vague
    related: frozenset[str] = frozenset()  # not said, but near in meaning to what was

    @property
    def specific(self) -> list[str]:
        return [term for term in self.emphasis if term not in self.vague and term not in self.related]

    @property
    def few_terms(self) -> float:
        """1 for a task with no specific term, falling toward 0."""
        return 1 / (1 + self.typed / 2)

    @property
    def size(self) -> float:
        """0 to 1, on a logarithmic scale."""
        return math.log(1 + self.typed) / math.log(1 + MAX_TERMS)

    def in_context(self, subject: str) -> TaskTerms:
        """A short follow-up with the terms of what it follows, at a lower weight. Others stay as they are."""
        if self.typed >= _STANDS_ALONE or not subject:
            return self
        context = task_terms(subject)
        added = {term: context.emphasis[term] * _CONTEXT_SHARE for term in context.specific[:_CONTEXT_TERMS]}
        emphasis = self.emphasis | {term: share for term, share in added.items() if term not in self.emphasis}
        return self._replace(emphasis=emphasis, names=self.names | (context.names & added.keys()))

    def with_related(self, shares: Mapping[str, float]) -> TaskTerms:
        added = {t: share * _RELATED_SHARE for t, share in shares.items() if t not in self.emphasis}
        added = {term: share for term, share in added.items() if term not in _vague()}
        return self._replace(emphasis=self.emphasis | added, related=frozenset(added))

    def without(self, dropped: Container[str]) -> TaskTerms:
        return self._replace(emphasis={t: share for t, share in self.emphasis.items() if t not in dropped})


def task_terms(task: str) -> TaskTerms:
    counts: Counter[str] = Counter()
    shares: dict[str, float] = {}
    names: set[str] = set()
    for chunk in head_and_tail(task, MAX_TASK, " ", head=0.75).split():
        is_name = "`" in chunk or any(mark in chunk.strip(".,:;!?()") for mark in "/\\._")
        for position, run in enumerate(runs(chunk)):
            found, is_compound = _terms_of(run, position)
            for term, share in found:
                counts[term] += 1
                shares[term] = max(share, shares.get(term, 0.0))
                if is_name or is_compound:
                    names.add(term)
    kept = list(counts)[:MAX_TERMS]
    vague = frozenset(t for t in kept if t not in names and (t in _vague() or (t.isdigit() and len(t) < 3)))
    emphasis = {
        term: shares[term] * (1 + math.log(counts[term]) / 2) * (_VAGUE_SHARE if term in vague else 1)
        for term in kept
    }
    return TaskTerms(emphasis, frozenset(names.intersection(kept)), vague, len(kept) - len(vague))


def _terms_of(run: str, position: int) -> tuple[list[tuple[str, float]], bool]:
    """A run's terms, each with how much it counts, and whether the run is an identifier."""
    if not is_cjk(run):
        whole, parts = word_terms(run)
        if whole:
            return [(whole, 1.0), *((part, _PART_SHARE) for part in parts)], True
        return [(part, 1.0) for part in parts], False
    if korean.is_suffix(run) and (position or len(run) > 1):
        return [], False
    stem = korean.stem(run)
    return [(pair, 1.0 if len(stem) == 2 else _PAIR_SHARE) for pair in pairs(stem)], False


@cache
def _vague() -> frozenset[str]:
    # Not through `terms`, whose pattern for other scripts is slow to compile.
    wide = [pair for word in VAGUE_WORDS if is_cjk(word) for pair in pairs(word)]
    return frozenset([*terms(" ".join(word for word in VAGUE_WORDS if word.isascii())), *wide])


def period_of(task: str, today: date) -> Period | None:
    """The day or month that a task is about. Pasted logs are full of dates that nobody means, so only the
    first line is read, and timestamps in it are skipped."""
    line = task.lstrip()[:300].partition("\n")[0]
    return period_in(re.sub(r"\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:", "", line) if ":" in line else line, today)


def closeness(period: Period, day: date) -> float:
    """1 within the period, a half in the week after it, else 0."""
    try:
        first = date(period.year or day.year, period.month, period.day or 1)
        last = first if period.day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    except (ValueError, OverflowError):
        return 0.0
    return 1.0 if first <= day <= last else 0.5 if timedelta() < day - last <= _AFTERWARDS else 0.0
