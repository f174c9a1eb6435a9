"""The name that a dead link most likely meant."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property

from memtui.notes.files import stem
from memtui.notes.links import folded

_NEIGHBOURS = 100
_CLOSE_ENOUGH = 70


class Nearest:
    """A slip leaves a name's start or its end alone, so only its neighbours in those two orders are tried."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {folded(stem(name)): name for name in names}

    @cached_property
    def _orders(self) -> tuple[list[str], list[str]]:
        return sorted(self._names), sorted(name[::-1] for name in self._names)

    def to(self, target: str) -> str | None:
        from rapidfuzz import fuzz, process

        wanted = folded(stem(target))
        forwards, backwards = self._orders
        tried = _around(forwards, wanted) + [name[::-1] for name in _around(backwards, wanted[::-1])]
        best = process.extractOne(wanted, tried, scorer=fuzz.ratio, score_cutoff=_CLOSE_ENOUGH)
        return self._names[best[0]] if best else None


def _around(ordered: list[str], name: str) -> list[str]:
    at = bisect(ordered, name)
    return ordered[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
