"""A scope and a library for a replay, which reads the same episodes over and over."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from memtui.store.scope import Scope
from memtui.trajectories.library import Library
from memtui.trajectories.types import Episode

_EPISODES_KEPT = 1_024


class FixedScope(Scope):
    """It asks the store and git for a project's checkouts once."""

    def checkouts_of(self, key: str) -> list[str]:
        known: dict[str, list[str]] = vars(self).setdefault("checkouts", {})
        return known.get(key) or known.setdefault(key, super().checkouts_of(key))


class Snapshot(Library):
    """It gives what it read the first time, so callers must not change that."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._numbered: dict[int, Episode] = {}
        for name in ("episode", "steps", "kept_steps", "fixes", "episodes", "of_session"):
            setattr(self, name, lru_cache(_EPISODES_KEPT)(getattr(self, name)))

    def numbered(self, numbers: Collection[int]) -> dict[int, Episode]:
        known = self._numbered
        if missing := [number for number in numbers if number not in known]:
            known |= super().numbered(missing)
        return {number: known[number] for number in numbers if number in known}
