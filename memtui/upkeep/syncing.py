"""One sync: the archive, then SQLite, then the search index. The caller holds the sync lock.

Each stage records what the next one still has to do, so a sync that was killed is finished by any other.
The modules that read logs are imported only when there is something to read.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from memtui.scope import Scope
from memtui.search.index import SearchIndex
from memtui.store import chunks, episodes, forgetting, state, trajectories
from memtui.text.digest import digest
from memtui.trajectories.archive import Archive
from memtui.trajectories.sources import Log, LogFinder, roots
from memtui.upkeep import indexing, pending
from memtui.upkeep.report import Ledger, Meter, Progress

Item = TypeVar("Item")

# Small enough for a steady progress bar and a short write lock, large enough to share an fsync.
_BATCH_BYTES = 6 << 20
_BATCH_FILES = 200
_INDEX_EVERY_BYTES = 64 << 20
# What a slow machine copies, and reads and indexes, in a second. The hook starts nothing larger.
_COPY_RATE = 40 << 20
_READ_RATE = 3 << 20
_EXCLUDE = "sync.exclude"


class Sync:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._db = scope, scope.db
        self.ledger = Ledger()
        self._meter = Meter()
        self._done = self._indexed = 0
        self._rebuilding = False

    def run(self, paths: Sequence[Path], rebuild: bool, progress: Progress | None) -> None:
        self.mend()
        self._rebuilding = rebuild
        if rebuild:
            with self._db.transaction():
                trajectories.mark_all_unread(self._db)
                episodes.distrust(self._db)
                # Comparing every original again is what repairs a damaged archive.
                chunks.unsee(self._db)
        left = pending.listed(self._scope.locations.home)
        logs, unread = self._changed(paths, left), trajectories.unread(self._db)
        # A log that is both changed and unread counts once.
        changed = {log.path for log in logs}
        rest = [(row["key"], 0 if row["source"] in changed else row["size"]) for row in unread]
        total = sum(log.size for log in logs) + sum(size for _, size in rest)
        self._meter = Meter(progress, total)
        self._meter.reach(0)
        for batch, size in _batches([(log, log.size) for log in logs]):
            if self._meter.stop is None:
                self._derive(self._copy(batch), size)
        for keys, size in _batches(rest):
            if self._meter.stop is None:
                self._derive(keys, size)
        if rebuild and self._meter.stop is None:
            # Only now, so that searches have an index for most of the time.
            indexing.start_again(self._scope)
            self.ledger.counts["reindexed"] = 1
        self._index()
        if self._meter.stop is None:
            pending.drop(left)
            self._meter.reach(total)
        if total:
            chunks.trim_journal(self._db)
        if self._meter.stop is not None:
            raise self._meter.stop

    def mend(self) -> None:
        """Finish what a kill cut short, and replace a damaged index."""
        Archive(self._db).recover()
        if forgetting.erasing(self._db) is not None or chunks.spoiled_packs(self._db):
            from memtui.upkeep.forget import erase

            erase(self._scope)
        if not self._scope.part(SearchIndex).healthy():
            indexing.start_again(self._scope)
            self.ledger.counts["reindexed"] = bool(episodes.unindexed(self._db, 1))

    def run_briefly(self, path: Path, deadline: float) -> bool:
        """As much of one session as fits before `deadline`. Whether that was all of it."""
        from memtui.upkeep.copying import Copier
        from memtui.upkeep.deriving import Deriver

        def left() -> float:
            return deadline - time.monotonic()

        archive = Archive(self._db)
        archive.recover()
        whole = True
        with archive.writer() as writer:
            copier = Copier(self._scope, writer, self.ledger, allowance=lambda: int(left() * _COPY_RATE))
            for log in LogFinder(self._scope.locations.home).at(path, "claude"):
                if chunks.stamp_of(self._db, digest(log.path)) != log.stamp:
                    whole = left() > 0 and copier.copy(log) and whole
            copier.commit()
        deriver = Deriver(self._db, self.ledger)
        for key in copier.keys:
            whole = left() > 0 and deriver.derive_end(key, int(left() * _READ_RATE) + 1) and whole
        deriver.commit()
        if not self._scope.part(SearchIndex).healthy():
            indexing.start_again(self._scope)
        indexing.catch_up(self._scope, lambda: left() <= 0)
        return whole and not episodes.unindexed(self._db, 1)

    def _changed(self, paths: Sequence[Path], left: dict[Path, Path]) -> list[Log]:
        finder = LogFinder(self._scope.locations.home)
        if paths:
            found = [log for path in paths for log in finder.at(path)]
        else:
            found = list(finder.in_roots(roots(self._scope.locations, self._scope.project)))
        found += (log for path in left.values() if path.exists() for log in finder.at(path, "claude"))
        self.ledger.problems += finder.problems
        self.ledger.notices += finder.unread_stores
        logs = {log.path: log for log in reversed(found)}
        self.ledger.counts["files"] = len(logs)
        exclude = list(self._scope.settings.sync.exclude)
        if state.get(self._db, _EXCLUDE, []) != exclude:
            with self._db.transaction():
                chunks.unsee(self._db, skipped_only=True)
                state.put(self._db, _EXCLUDE, exclude)
        # A file that the user names is looked at again if it was skipped, so that the reason is given.
        stamps = chunks.stamps(self._db, kept_only=bool(paths))
        return [log for path, log in reversed(logs.items()) if stamps.get(digest(path)) != log.stamp]

    def _copy(self, logs: Sequence[Log]) -> list[int]:
        from memtui.upkeep.copying import Copier

        with Archive(self._db).writer() as writer:
            copier = Copier(self._scope, writer, self.ledger)
            for log in logs:
                copier.copy(log)
            copier.commit()
        return copier.keys

    def _derive(self, keys: Sequence[int], size: int) -> None:
        from memtui.upkeep.deriving import Deriver

        start, end = self._done, self._done + size

        def tick(count: int) -> None:
            self._done = min(self._done + count, end)
            self._meter.reach(self._done)

        deriver = Deriver(self._db, self.ledger, tick)
        for number, key in enumerate(keys, 1):
            deriver.derive(key)
            # One file of generic records can hold any number of trajectories.
            if number % _BATCH_FILES == 0:
                deriver.commit()
                self._meter.reach(start + size * number // len(keys))
        deriver.commit()
        self._done = end
        if end - self._indexed > _INDEX_EVERY_BYTES and not self._rebuilding:
            self._index()
        self._meter.reach(end)

    def _index(self) -> None:
        self.ledger.counts["reindexed"] += indexing.catch_up(self._scope)
        self._indexed = self._done


def _batches(sized: Sequence[tuple[Item, int]]) -> Iterator[tuple[list[Item], int]]:
    batch: list[Item] = []
    total = 0
    for item, size in sized:
        batch.append(item)
        total += size
        if total >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
            yield batch, total
            batch, total = [], 0
    if batch:
        yield batch, total
