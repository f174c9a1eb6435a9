"""One sync: the archive, then SQLite, then the search index. The caller holds the sync lock.

Each stage records what the next one still has to do, so a sync that was killed is finished by any other.
The modules that read logs are imported only when there is something to read.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memtui.config import absolute
from memtui.errors import BadInput
from memtui.search.index import SearchIndex
from memtui.store import chunks, episodes, pulled, state, trajectories
from memtui.store.formats import digest
from memtui.store.recovery import REREAD
from memtui.store.scope import Scope
from memtui.store.trajectories import TrajectoryRow
from memtui.sync import archive, damage, discovery, indexing, upgrades
from memtui.sync.archive import ArchiveBatch
from memtui.sync.discovery import Log, LogFinder, PendingLog, roots
from memtui.sync.erasing import erase
from memtui.sync.report import Progress, ProgressMeter, ReportBuilder
from memtui.trajectories.agents import AGENTS

if TYPE_CHECKING:
    from memtui.sync.worker import Worker

Item = TypeVar("Item")
# The keys of trajectories to read, and the bytes that they stand for.
_Job = tuple[list[int], int]

# Small enough for a steady progress bar and a short write lock, large enough to share an fsync.
_BATCH_BYTES = 6 << 20
_BATCH_FILES = 200
# What a slow machine copies, and reads and indexes, in a second. The hook starts nothing larger.
_COPY_RATE = 40 << 20
_READ_RATE = 3 << 20
_EXCLUDE = "sync.exclude"


class Sync:
    def __init__(self, scope: Scope, index: SearchIndex) -> None:
        self._scope, self._db, self._index = scope, scope.db, index
        self.report = ReportBuilder()

    def run(self, paths: Sequence[Path] | None, rebuild: bool, progress: Progress | None) -> None:
        """Import `paths`, or if it is empty the agents' folders. With None, only read what is archived."""
        self.recover()
        upgrades.queue_outdated(self._db)
        damage.check(self._db, everything=rebuild)
        damaged = damage.trajectories_with(self._db)
        if rebuild:
            from memtui.sync.pulled import derive_again

            derive_again(self._db)
            with self._db.transaction():
                trajectories.mark_all_unread(self._db)
                episodes.clear_digests(self._db)
                chunks.clear_seen(self._db)
        left = {} if paths is None else discovery.pending_logs(self._scope.locations.home)
        sources = [Path(row.source) for row in damaged if row.agent != "generic"]
        also = [*(each.path for each in left.values()), *sources]
        logs = [] if paths is None else self._changed(paths, also)
        self._repair_records([row for row in damaged if row.agent == "generic"])
        # A log that is both changed and unread counts once in the progress bar.
        changed = {log.path for log in logs}
        unread = [
            (row.key, 0 if row.source in changed else row.size) for row in trajectories.unread(self._db)
        ]
        meter = ProgressMeter(progress, sum(log.size for log in logs) + sum(size for _, size in unread))
        if logs or unread:
            meter.advance(0)
            self._import(self._jobs(logs, unread, meter), meter, rebuild)
        self.report.counts["reindexed"] += indexing.catch_up(self._db, self._index)
        if logs or unread:
            self._db.checkpoint()
            meter.advance(meter.total)
        if meter.stop is not None:
            raise meter.stop
        if (logs or unread) and (copies := pulled.superseded(self._db)):
            trajectories.delete(self._db, copies)
            self.recover()
        damage.finish(self._db, damaged, self.report)
        if state.get(self._db, REREAD):
            state.drop(self._db, REREAD)
        self._index.merge()
        discovery.drop_pending(left)
        self._finish_upgrade()

    def upgrade(self) -> None:
        """Bring what is stored up to date, and look for no new logs."""
        self.recover()
        upgrades.queue_outdated(self._db)
        unread = [(row.key, row.size) for row in trajectories.unread(self._db)]
        meter = ProgressMeter(None, sum(size for _, size in unread))
        self._import(self._jobs([], unread, meter), meter, rebuild=False)
        self._finish_upgrade()

    def _finish_upgrade(self) -> None:
        if upgrades.queue_erasing(self._db):
            self.recover()

    def recover(self) -> None:
        """Finish what a kill cut short, and replace a damaged index."""
        self.report.problems += archive.recover(self._db)
        if trajectories.erasing(self._db) is not None or chunks.spoiled_packs(self._db):
            erase(self._scope, self._index)
        if not self._index.healthy():
            indexing.reset_index(self._db, self._index)
            self.report.counts["reindexed"] = bool(episodes.unindexed(self._db, 1))

    def run_until(self, wanted: PendingLog, deadline: float) -> bool:
        """Import as much of one session as fits before `deadline`. Returns whether that was all of it."""
        from memtui.sync import sources
        from memtui.sync.copying import Copier
        from memtui.sync.parsing import BatchParser, store

        def left() -> float:
            return deadline - time.monotonic()

        archive.recover(self._db)
        upgrades.start_current(self._db)
        with ArchiveBatch(self._db, self.report, allowance=lambda: int(left() * _COPY_RATE)) as batch:
            copier, whole = Copier(self._scope, batch), True
            logs = self._named_by_hook(LogFinder(self._scope.locations.home), wanted)
            for log in logs:
                if left() <= 0:
                    whole = False
                elif chunks.stamp_of(self._db, digest(log.path)) != log.stamp:
                    copier.copy(log)
        parser = BatchParser(self._db)
        # An earlier hook may have archived these logs, and run out of time to read them.
        paths = {log.path for log in logs}
        many = bool(wanted.session) and sources.holds_sessions(str(wanted.path))
        unread = [
            row.key
            for row in trajectories.unread(self._db)
            if row.source in paths and (not many or row.session == wanted.session)
        ]
        for key in dict.fromkeys([*batch.keys, *unread]):
            whole = left() > 0 and parser.parse_end(key, int(left() * _READ_RATE) + 1) and whole
        store(self._db, parser.result(), self.report)
        if not self._index.healthy():
            indexing.reset_index(self._db, self._index)
        indexing.catch_up(self._db, self._index, stopped=lambda: left() <= 0)
        return whole and not batch.cut_short and not episodes.unindexed(self._db, 1)

    def record(self, line: bytes, source: str) -> TrajectoryRow:
        """Import one generic record into the current project."""
        from memtui.sync.generic_records import copy_record
        from memtui.sync.parsing import parse_all, store

        self.recover()
        upgrades.start_current(self._db)
        with ArchiveBatch(self._db, self.report) as batch:
            id, problems = copy_record(self._scope, batch, line, source, latest=True)
        if (key := trajectories.key_of(self._db, self._scope.project.key, id)) is None:
            cause = problems[0].cause if problems else "it has no task or messages"
            raise BadInput(f"nothing was recorded: {cause}")
        store(self._db, parse_all(self._db, [key]), self.report)
        indexing.catch_up(self._db, self._index)
        return trajectories.get(self._db, key)

    def _named_by_hook(self, finder: LogFinder, wanted: PendingLog) -> list[Log]:
        """One log, and those of its subagents."""
        places = roots(self._scope.locations, self._scope.project)
        root = next((each for each in places if wanted.path.is_relative_to(each.folder)), None)
        origin, agent = (root.origin, root.agent) if root else ("claude", "")
        found = list(finder.at(wanted.path, origin))
        if agent and AGENTS[agent].subagents and re.fullmatch(r"[\w-]+", wanted.session):
            folder = absolute(wanted.path.parent / AGENTS[agent].subagents.format(session=wanted.session))
            found += [log for file in sorted(folder.glob("*.jsonl")) for log in finder.at(file, origin)]
        return [log._replace(session=wanted.session, likely=agent) for log in found]

    def _changed(self, paths: Sequence[Path], also: Sequence[Path]) -> list[Log]:
        exclude = list(self._scope.settings.sync.exclude)
        if state.get(self._db, _EXCLUDE, []) != exclude:
            with self._db.transaction():
                chunks.clear_seen(self._db, skipped_only=True)
                state.put(self._db, _EXCLUDE, exclude)
        # A file that the user names is looked at again if it was skipped, so that the reason is given.
        finder = LogFinder(self._scope.locations.home, chunks.stamps(self._db, kept_only=bool(paths)))
        if paths:
            found = [log for path in paths for log in finder.at(path)]
        else:
            found = list(finder.in_roots(roots(self._scope.locations, self._scope.project)))
        self.report.counts["files"] = finder.files
        for path in filter(os.path.exists, dict.fromkeys(also)):
            found += self._named_by_hook(finder, PendingLog(path, ""))
        self.report.problems += finder.problems
        logs: dict[str, Log] = {}
        for log in found:
            logs.setdefault(log.path, log)
        return list(logs.values())

    def _repair_records(self, damaged: Sequence[TrajectoryRow]) -> None:
        """Generic records are imported only on request, so nothing new is taken from their files."""
        for project, source in dict.fromkeys((row.project, row.source) for row in damaged):
            from memtui.sync.generic_records import copy_records
            from memtui.sync.logfile import LogFile

            scope = self._scope.at(self._scope.project_for(project))
            with ArchiveBatch(self._db, ReportBuilder()) as batch, suppress(OSError):
                if os.path.isabs(source) and os.path.isfile(source):
                    copy_records(scope, batch, LogFile(source), one_a_line=True, repair_only=True)

    def _import(self, jobs: Iterator[_Job], meter: ProgressMeter, rebuild: bool) -> None:
        from memtui.sync.worker import Worker

        with closing(Worker(self._db, meter.total)) as worker:
            stored = self._parse_and_store(jobs, worker, meter)
            if not rebuild:
                self.report.counts["reindexed"] += indexing.catch_up(self._db, self._index, stored)
                return
            for _ in stored:
                pass
        # Only now, so that searches have an index for most of the time.
        if meter.stop is None:
            indexing.reset_index(self._db, self._index)
            self.report.counts["reindexed"] = 1

    def _jobs(
        self, logs: Sequence[Log], unread: Sequence[tuple[int, int]], meter: ProgressMeter
    ) -> Iterator[_Job]:
        """Copy a batch of files each time that the next trajectories to read are asked for."""
        for batch, size in _batches([(log, log.size) for log in logs]):
            if meter.stop is not None:
                return
            keys = self._copy(batch)
            if len(keys) <= _BATCH_FILES:
                yield keys, size
                continue
            # One file of generic records can hold any number of trajectories.
            parts = _batches([(key, size // len(keys)) for key in keys])
            yield from takewhile(lambda _: meter.stop is None, parts)
        yield from takewhile(lambda _: meter.stop is None, _batches(unread))

    def _copy(self, logs: Sequence[Log]) -> list[int]:
        from memtui.sync.copying import Copier

        with ArchiveBatch(self._db, self.report) as batch:
            copier = Copier(self._scope, batch)
            for log in logs:
                copier.copy(log)
        return batch.keys

    def _parse_and_store(
        self, jobs: Iterator[_Job], worker: Worker, meter: ProgressMeter
    ) -> Iterator[list[int]]:
        """The keys of each job once its episodes are stored.

        While the worker reads one job, the caller indexes the one before, and the one after is copied.
        """
        from memtui.sync.parsing import store

        if job := next(jobs, None):
            worker.submit(job[0])
        while job:
            following, end = next(jobs, None), meter.done + job[1]
            batch = worker.result(partial(meter.advance, up_to=end))
            store(self._db, batch, self.report)
            if job := following:
                worker.submit(job[0])
            meter.advance(end - meter.done)
            yield [parsed.key for parsed in batch.parsed]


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
