"""The first stage of a sync: bring what is new in a file into the archive."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from io import BytesIO, FileIO
from itertools import chain, islice

from memtui.errors import Problem
from memtui.store import chunks, trajectories
from memtui.store.foreign import ChangedMeanwhile, UnusableDatabase
from memtui.store.formats import digest
from memtui.store.scope import Scope
from memtui.store.trajectories import Label, TrajectoryRow
from memtui.sync import merging, repair, sources
from memtui.sync.archive import ArchiveBatch, first_piece
from memtui.sync.discovery import Log
from memtui.sync.generic_records import copy_records
from memtui.sync.logfile import BLOCK_BYTES, LogFile, compare
from memtui.sync.placement import Placer
from memtui.text.sanitize import well_formed
from memtui.trajectories import circumstances, packs, readers, revisions
from memtui.trajectories.lines import archived_lines, lines_of
from memtui.trajectories.packs import Damaged
from memtui.trajectories.readers import LogHeader
from memtui.trajectories.readers.base import Circumstances
from memtui.trajectories.readers.records import Unreadable, as_json
from memtui.trajectories.readers.sources import SessionSource
from memtui.trajectories.types import Agent

_HEAD_LINES = 2_000
# The name under which a session that is one JSON document is kept, beside the records that it gave.
_DOCUMENT = "document.json"
# Comparing a session's records takes about this many times as long as copying them.
_COMPARING_COST = 2


class Copier:
    """Copies files. With a deadline, a known log is compared at its end only, and not recorded as seen."""

    def __init__(self, scope: Scope, batch: ArchiveBatch) -> None:
        self._scope, self._db = scope, scope.db
        self._batch, self._report = batch, batch.report
        self._placer = Placer(scope)

    def copy(self, log: Log) -> None:
        """A file that cannot be read is reported, and tried again next time."""
        try:
            file = LogFile(log.path)
            if sources.is_database(log, file.head):
                self._copy_source(log, file.head)
                return
            if agent := file.document_agent(log.likely):
                kept = self._copy_document(log, file, agent)
            elif (agent := file.agent(log.likely, thorough=log.expected)) is None or agent == "generic":
                kept = self._copy_other(log, file, agent)
            else:
                kept = self._copy_session(log, file, agent)
        except OSError as error:
            # Agents clear old logs away at any moment.
            if log.origin == "given" or not isinstance(error, FileNotFoundError):
                self._report.problems.append(
                    Problem(error.filename or log.path, error.strerror or str(error))
                )
            return
        self._report.counts["waiting"] += file.waiting
        if file.waiting and log.origin == "given":
            self._report.notices.append(Problem(log.path, "its last line is half written, and waits"))
        if kept is not None and not file.waiting and not self._batch.has_deadline:
            self._batch.see(log, kept)

    def _copy_source(self, log: Log, head: bytes, *, in_use: bool = False) -> None:
        """Copy the sessions that changed in a file that holds many. The file itself is never copied."""
        whole = True
        try:
            with sources.open_source(
                log.path, head, hurried=self._batch.has_deadline, in_use=in_use
            ) as source:
                for name, state in source.sessions(log.session).items():
                    whole = self._copy_if_changed(log, source, name, state) and whole
                self._report.add_problems(source.problems)
                self._report.notices += source.notices
        except ChangedMeanwhile:
            self._copy_source(log, head, in_use=True)
            return
        except UnusableDatabase as error:
            whole = False
            # An empty file is a database that its agent is about to fill.
            if log.expected and (head or log.origin == "given"):
                self._report.problems.append(Problem(log.path, str(error)))
        if self._batch.has_deadline:
            self._batch.cut_short |= not whole
        elif whole:
            # Not as kept, so that it is opened again when it is named, or when the exclusions change.
            self._batch.see(log, False)

    def _copy_if_changed(self, log: Log, source: SessionSource, name: str, state: object) -> bool:
        """Whether the session needs no further try. One that was asked for is compared in any case."""
        own = log._replace(path=f"{log.path}\0{name}", stamp=digest(repr((log.path, name, state))))
        asked = log.origin == "given" or name == log.session
        if not asked and chunks.stamp_of(self._db, digest(own.path)) == own.stamp:
            return True
        try:
            if (lines := self._in_time(source.records(name))) is None:
                return False
        except UnusableDatabase as error:
            source.problems.append(Problem(log.path, f"session {name}: {error}"))
            return False
        if not lines:
            return True
        who = readers.identify(source.agent, islice(lines, _HEAD_LINES), log.path)
        if admitted := self._admit(log, source.agent, who, "utf-8"):
            self._copy_lines(log, *admitted, lines, from_database=True)
        if self._batch.cut_short:
            return False
        self._batch.see(own, bool(admitted))
        return True

    def _copy_document(self, log: Log, file: LogFile, agent: Agent) -> bool | None:
        """Copy a session that its agent writes whole each time, as records. Whether the file is kept."""
        if not self._batch.has_time_for(log.size * _COMPARING_COST):
            self._batch.cut_short = True
            return None
        try:
            data, document = file.document()
        except Unreadable as error:
            self._report.problems.append(Problem(log.path, f"{error}; it was not copied"))
            return False
        records = readers.reader_of(agent).records_in(document)
        lines = list(merging.as_lines(as_json(record).encode() for record in records))
        log, who = self._identify(log._replace(made=((_DOCUMENT, data),)), file, agent, lines)
        if admitted := self._admit(log, agent, who, "utf-8"):
            self._copy_lines(log, *admitted, lines, from_database=False)
        return bool(admitted)

    def _copy_lines(
        self, log: Log, label: Label, known: list[TrajectoryRow], lines: list[bytes], *, from_database: bool
    ) -> None:
        if not self._merge(log, label, known, lines, from_database=from_database):
            self._batch.append(label, first_piece(), merging.blocks(lines))
            self._report.counts["added"] += 1
            self._copy_extras(log, label, None)

    def _identify(
        self, log: Log, file: LogFile, agent: Agent, lines: Iterable[bytes]
    ) -> tuple[Log, LogHeader]:
        """The log's header. What the log does not state, and sync can find, is archived with it."""
        reader = readers.reader_of(agent)(log.path)
        who = reader.identify(islice(lines, _HEAD_LINES))
        if not reader.unplaced:
            return log, who
        self._batch.before_looking_up(who.id)
        known = trajectories.claiming(self._db, who.id)
        before = next(filter(None, (circumstances.of(self._db, row.key) for row in known)), Circumstances())
        cwd = before.cwd or well_formed(reader.locate(self._placer.known_folders))
        found = before._replace(cwd=cwd, time=before.time or who.time or file.written)
        if who.time is None and known and log.size > known[0].size and file.written:
            with suppress(Damaged):
                first_new = 1 + sum(1 for _ in archived_lines(self._db, known[0]))
                found = found._replace(grown=(*found.grown, (first_new, file.written)))
        made = (*log.made, (circumstances.FILE, circumstances.encoded(found)))
        return log._replace(made=made), who._replace(cwd=cwd)

    def _in_time(self, records: Iterable[bytes]) -> list[bytes] | None:
        """The records as lines, or None if there is no time left to compare so many."""
        lines, size = [], 0
        for line in merging.as_lines(records):
            lines.append(line)
            size += len(line)
            if not self._batch.has_time_for(size * _COMPARING_COST):
                return None
        return lines

    def _merge(
        self, log: Log, label: Label, known: list[TrajectoryRow], lines: list[bytes], *, from_database: bool
    ) -> bool:
        """Bring an archived session up to date record by record. False if there is no such session."""
        usable = (row for row in known if row.encoding == "utf-8" and chunks.count(self._db, row.key))
        if (row := max(usable, key=lambda row: (row.source == label.source, row.key), default=None)) is None:
            return False
        # Of two copies of a session only one says what its records are now: a database, else the first.
        leads = row.source == label.source or not (
            sources.holds_sessions(row.source) if from_database else os.path.exists(row.source)
        )
        label = label._replace(id=row.id, source=label.source if leads else row.source, encoding="utf-8")
        try:
            changed = merging.merge(self._db, self._batch, label, row, lines, leads=leads)
        except Damaged:
            if not leads:
                return False
            version = chunks.of_file(self._db, row.key)[-1].piece.version + 1
            changed = self._batch.append(label, first_piece(version=version), merging.blocks(lines))
        self._report.counts["updated"] += changed
        self._copy_extras(log, label, row.key)
        if changed or label.source != row.source:
            self._batch.add_label(label)
        else:
            self._batch.keys.append(row.key)
        return True

    def _copy_session(self, log: Log, file: LogFile, agent: Agent) -> bool | None:
        """Whether the file is kept, or None if it has no whole line yet."""
        lines = file.head_lines()
        if (first := next(lines, None)) is None:
            return None
        log, who = self._identify(log, file, agent, chain([first], lines))
        if admitted := self._admit(log, agent, who, file.encoding):
            self._copy_log(log, file, *admitted)
        return bool(admitted)

    def _admit(
        self, log: Log, agent: Agent, who: LogHeader, encoding: str
    ) -> tuple[Label, list[TrajectoryRow]] | None:
        """A session's label, and what is archived under its id. None if it is forgotten or excluded."""
        own = (who.id, who.parent) if who.subagent else (who.id,)
        self._batch.before_looking_up(*own)
        if any(trajectories.is_forgotten(self._db, id) for id in own):
            self._report.counts["forgotten"] += 1
            return None
        place = self._placer.place(log, agent, who.cwd)
        project = place.project
        # A subagent may run in a worktree that is gone by now.
        if who.subagent and (parent := trajectories.find(self._db, who.parent)):
            project = parent.project
        elif who.subagent and agent == "claude-code":
            project = self._placer.project_of_session(log, who.session) or project
        known = trajectories.claiming(self._db, who.id)
        if place.excluded or self._placer.excludes(project, *(row.project for row in known)):
            self._report.counts["excluded"] += 1
            return None
        if log.origin == "given" and not self._scope.everything and not self._placer.is_current(project, who):
            self._report.counts["elsewhere"] += 1
        label = Label(
            id=f"{who.id}~{len(known) + 1}" if known else who.id,
            project=project,
            agent=agent,
            session=well_formed(who.session),
            subagent=bool(who.subagent),
            parent=who.parent,
            source=well_formed(log.path),
            encoding=encoding,
            claimed=who.id,
            settled=place.certain,
            family=who.family,
        )
        return label, known

    def _copy_log(self, log: Log, file: LogFile, label: Label, known: list[TrajectoryRow]) -> None:
        """Extend the trajectory that the file continues, or else add a new one."""
        for row in sorted(known, key=lambda row: (row.source != label.source, -row.key)):
            if self._extend(file, label._replace(id=row.id), row):
                self._copy_extras(log, label._replace(id=row.id), row.key)
                return
        if known and readers.reader_of(label.agent).rewrites:
            with file.open() as stream:
                lines = self._in_time(lines_of(file.blocks(stream), file.encoding))
            self._batch.cut_short |= lines is None
            if lines is None or self._merge(log, label, known, lines, from_database=False):
                return
        with file.open() as stream:
            self._batch.append(label, first_piece(), file.blocks(stream))
        self._report.counts["added"] += 1
        self._copy_extras(log, label, None)
        if known:
            cause = f"differs from what is archived as {known[0].id}, which stays; it is kept as {label.id}"
            self._report.notices.append(Problem(log.path, cause))

    def _extend(self, file: LogFile, label: Label, row: TrajectoryRow) -> bool:
        held = chunks.of_file(self._db, row.key)
        # Once a record has been rewritten, equal bytes no longer mean an equal log.
        if not held or chunks.of_file(self._db, row.key, revisions.FILE, held[0].piece.version):
            return False
        with file.open() as stream:
            if self._batch.has_deadline and row.source == label.source and not file.compressed:
                held = held[-1:] if os.path.getsize(file.path) >= row.size else held
                stream.seek(held[0].piece.start)
            try:
                comparison = compare(stream, packs.read_chunks(self._db, held), file.encoding)
            except Damaged:
                return self._repair(file, label, row)
            if comparison == "differs":
                return False
            grew = comparison == "starts with it" and self._batch.append(
                label, held[-1].piece, file.blocks(stream)
            )
        self._report.counts["updated"] += grew
        if row.source != label.source and not os.path.exists(row.source):
            self._batch.add_label(label)
        elif not grew:
            self._batch.keys.append(row.key)
        return True

    def _repair(self, file: LogFile, label: Label, row: TrajectoryRow) -> bool:
        """Copy the damaged chunks again, then go on as usual. False if the file does not hold them all."""
        if not self._batch.has_time_for(row.size):
            self._batch.cut_short = True
            return True
        if not repair.repair_file(self._db, self._batch, label, chunks.of_file(self._db, row.key), file.open):
            return False
        return self._extend(file, label, row)

    def _copy_extras(self, log: Log, label: Label, key: int | None) -> None:
        for name, data in log.made:
            held = [] if key is None else chunks.of_file(self._db, key, name)
            with suppress(Damaged):
                if held and b"".join(packs.read_chunks(self._db, held)) == data:
                    continue
            version = held[-1].piece.version + 1 if held else 0
            self._batch.append(
                label, first_piece(name, version), iter(partial(BytesIO(data).read, BLOCK_BYTES), b"")
            )
        for given, path in log.extras:
            name = well_formed(given)
            held = [] if key is None else chunks.of_file(self._db, key, name)
            if key is not None and not self._batch.has_deadline and packs.holes(self._db, held):
                repair.repair_file(self._db, self._batch, label, held, partial(FileIO, path))
                held = chunks.of_file(self._db, key, name)
            last = held[-1].piece if held else first_piece(name, -1)
            if held and self._batch.has_deadline and os.path.getsize(path) == last.start + last.size:
                continue
            with open(path, "rb") as stream:
                comparison = "differs"
                with suppress(Damaged):
                    comparison = compare(stream, packs.read_chunks(self._db, held)) if held else comparison
                blocks: Iterable[bytes] = iter(partial(stream.read, BLOCK_BYTES), b"")
                if comparison == "differs":
                    stream.seek(0)
                    last = first_piece(name, last.version + 1)
                    blocks = chain([stream.read(BLOCK_BYTES)], blocks)
                self._batch.append(label, last, blocks)

    def _copy_other(self, log: Log, file: LogFile, agent: Agent | None) -> bool | None:
        """Generic records join the current project, so only a file that the user named can hold them."""
        if log.origin == "given":
            if self._placer.excludes(self._scope.project.key):
                self._report.counts["excluded"] += agent is not None
                return None
            worth_trying = agent or log.expected or log.path.endswith(".json")
            if worth_trying and copy_records(self._scope, self._batch, file, one_a_line=agent is not None):
                return None
        with file.open() as stream:
            has_lines = any(block.strip() for block in islice(file.blocks(stream), 1))
        # Otherwise it may be a log whose first record is still being written.
        final = log.origin == "given" or file.first_character not in ("", "{")
        if log.expected and (has_lines or final):
            cause = "not a log of an agent that memtui reads, nor generic records; it was not copied"
            self._report.problems.append(Problem(log.path, cause if file.head.strip() else "empty"))
        file.waiting = file.waiting and not final
        return False
