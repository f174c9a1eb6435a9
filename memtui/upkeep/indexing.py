"""The last stage of a sync: let the search index catch up with the store."""

from __future__ import annotations

from collections.abc import Callable

from memtui.errors import MemtuiError
from memtui.scope import Scope
from memtui.search.index import SearchIndex
from memtui.store import episodes
from memtui.trajectories.rows import episode_from, steps_from

_EPISODES_PER_COMMIT = 3_000


def start_again(scope: Scope) -> None:
    """In this order, so that a kill in between cannot leave an empty index that looks complete."""
    episodes.unindex_all(scope.db)
    scope.part(SearchIndex).clear()


def catch_up(scope: Scope, stopped: Callable[[], bool] = bool) -> bool:
    """Index what is listed as unindexed, until `stopped()`. Returns whether the index had to be rebuilt."""
    index = scope.part(SearchIndex)
    try:
        _feed(scope, stopped)
    except MemtuiError:
        # Some damage shows only when the index is opened.
        if index.healthy():
            raise
        start_again(scope)
        _feed(scope, stopped)
        return True
    return False


def _feed(scope: Scope, stopped: Callable[[], bool]) -> None:
    while not stopped() and (rows := episodes.unindexed(scope.db, _EPISODES_PER_COMMIT)):
        done = []
        with scope.part(SearchIndex).writer() as writer:
            for key, line, block, trajectory in rows:
                # Always, since a kill may have come between the index's commit and the store's.
                writer.remove(key, f"{trajectory}:{line}.{block}")
                if row := episodes.with_steps(scope.db, (key, line, block)):
                    writer.add(key, episode_from(row), steps_from(row["data"]))
                done.append((key, line, block))
                if stopped():
                    break
        episodes.set_indexed(scope.db, done)
