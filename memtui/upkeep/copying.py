"""The first stage of a sync: bring what is new in a file into the archive."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from memtui.errors import Problem
from memtui.scope import Scope
from memtui.store import chunks, forgetting, projects, trajectories
from memtui.store.chunks import Chunk, Piece
from memtui.store.trajectories import Label
from memtui.text.control import well_formed
from memtui.text.digest import digest
from memtui.trajectories import readers
from memtui.trajectories.archive import Archive, ArchiveWriter
from memtui.trajectories.lines import encoding_of, lines_of, marked_lines, original
from memtui.trajectories.logfile import BLOCK_BYTES, LogFile, compare
from memtui.trajectories.model import Agent
from memtui.trajectories.packs import Damaged
from memtui.trajectories.sources import Log
from memtui.upkeep.placing import Placer
from memtui.upkeep.report import Ledger

_HEAD_LINES = 2_000
_ENTRIES_PER_COMMIT = 1_000


class _Entry(NamedTuple):
    label: Label
    chunks: list[Chunk]


class Copier:
    """Appends to the archive at once, and tells the database at `commit`, in one short transaction.

    The hook gives an `allowance`: how many bytes there is still time for. A log that was copied before is
    then compared at its end only, and so is not noted as seen.
    """

    def __init__(
        self,
        scope: Scope,
        writer: ArchiveWriter,
        ledger: Ledger,
        *,
        allowance: Callable[[], int] | None = None,
    ) -> None:
        self._scope, self._db = scope, scope.db
        self._archive, self._writer = Archive(scope.db), writer
        self._ledger = ledger
        self._allowance = allowance
        self._quick = allowance is not None
        self._cut_short = False
        self._placer = Placer(scope)
        self._entries: dict[str, _Entry] = {}  # by the id that the log claims
        self._seen: list[tuple[int, int, bool]] = []
        self.keys: list[int] = []  # of the trajectories that the files turned out to hold

    def copy(self, log: Log) -> bool:
        """False if time ran out. A file that cannot be read is reported, and tried again next time."""
        try:
            file = LogFile(log.path)
            agent = file.agent(thorough=log.expected)
            if agent is None or agent == "generic":
                kept = self._copy_other(log, file, agent)
            else:
                kept = self._copy_session(log, file, agent)
        except OSError as error:
            # Agents clear old logs away at any moment.
            if log.origin == "given" or not isinstance(error, FileNotFoundError):
                self._ledger.problems.append(
                    Problem(error.filename or log.path, error.strerror or str(error))
                )
            return True
        self._ledger.counts["waiting"] += file.waiting
        if file.waiting and log.origin == "given":
            self._ledger.notices.append(Problem(log.path, "its last line is half written, and waits"))
        if kept is not None and not file.waiting and not self._quick:
            self._seen.append((digest(log.path), log.stamp, kept))
        return not self._cut_short

    def commit(self) -> None:
        if not self._entries and not self._seen:
            return
        with self._writer.commit():
            for label, held in self._entries.values():
                projects.add(self._db, label.project)
                self.keys.append(key := trajectories.enter(self._db, label))
                if held:
                    chunks.add(self._db, key, held)
            chunks.see(self._db, self._seen)
        self._entries, self._seen = {}, []

    def _copy_session(self, log: Log, file: LogFile, agent: Agent) -> bool | None:
        """Whether the file is kept, or None if it has no whole line yet."""
        lines = islice(file.head_lines(), _HEAD_LINES)
        if (first := next(lines, None)) is None:
            if b"}\r{" not in file.head:
                return None
            file.waiting = False
            cause = "its lines end in a carriage return alone; turn those into line feeds to import it"
            self._ledger.problems.append(Problem(log.path, cause))
            return False
        who = readers.identify(agent, chain([first], lines), log.path)
        if who.id in self._entries or (who.subagent and who.parent in self._entries):
            self.commit()
        gone = (who.id, who.parent) if who.subagent else (who.id,)
        if any(forgetting.is_forgotten(self._db, id) for id in gone):
            self._ledger.counts["forgotten"] += 1
            return False
        place = self._placer.place(log, agent, who.cwd)
        project = place.project
        # A subagent may run in a worktree that is gone by now.
        if who.subagent and (parent := trajectories.find(self._db, who.parent)):
            project = parent["project"]
        known = trajectories.claiming(self._db, who.id)
        if place.excluded or self._placer.excludes(project, *(row["project"] for row in known)):
            self._ledger.counts["excluded"] += 1
            return False
        label = Label(
            f"{who.id}~{len(known) + 1}" if known else who.id,
            project,
            agent,
            well_formed(who.session),
            bool(who.subagent),
            who.parent,
            well_formed(log.path),
            file.encoding,
            who.id,
            place.settled,
            who.mark,
        )
        self._copy_log(log, file, label, known)
        return True

    def _copy_log(self, log: Log, file: LogFile, label: Label, known: list[Any]) -> None:
        """Extend the trajectory that the file continues. One that continues none is a new one."""
        for row in sorted(known, key=lambda row: (row["source"] != label.source, -row["key"])):
            if self._extend(file, label._replace(id=row["id"]), row):
                self._copy_extras(log, label._replace(id=row["id"]), row["key"])
                return
        with file.open() as stream:
            self._append(label, Piece("", 0, 0, 0, 0), file.blocks(stream))
        self._ledger.counts["added"] += 1
        self._copy_extras(log, label, None)
        if known:
            cause = (
                f"differs from what is archived as {known[0]['id']}, which stays; it is kept as {label.id}"
            )
            self._ledger.notices.append(Problem(log.path, cause))

    def _extend(self, file: LogFile, label: Label, row: Any) -> bool:
        held = chunks.of_file(self._db, row["key"])
        if not held:
            return False
        with file.open() as stream:
            if self._quick and row["source"] == label.source and not file.compressed:
                held = held[-1:] if os.path.getsize(file.path) >= row["size"] else held
                stream.seek(held[0].piece.start)
            try:
                likeness = compare(stream, map(self._archive.read, held), file.encoding)
            except Damaged as error:
                return self._repair(file, label, row, held[-1].piece, error)
            if likeness == "differs":
                return False
            grew = likeness == "starts with it" and self._append(label, held[-1].piece, file.blocks(stream))
        self._ledger.counts["updated"] += grew
        if row["source"] != label.source and not os.path.exists(row["source"]):
            self._entries.setdefault(label.claimed, _Entry(label, []))
        if label.claimed not in self._entries:
            self.keys.append(row["key"])
        return True

    def _repair(self, file: LogFile, label: Label, row: Any, last: Piece, damage: Damaged) -> bool:
        """Copy the original again as the next version, while it is still where it was."""
        if row["source"] != label.source:
            return False
        with file.open() as stream:
            self._append(label, Piece("", last.version + 1, 0, 0, 0), file.blocks(stream))
        self._ledger.counts["updated"] += 1
        self._ledger.notices.append(Problem(file.path, f"copied again, because of {damage}"))
        return True

    def _copy_extras(self, log: Log, label: Label, key: int | None) -> None:
        for given, path in log.extras:
            name = well_formed(given)
            held = [] if key is None else chunks.of_file(self._db, key, name)
            last = held[-1].piece if held else Piece(name, -1, 0, 0, 0)
            if held and self._quick and os.path.getsize(path) == last.start + last.size:
                continue
            with open(path, "rb") as stream:
                likeness = "differs"
                with suppress(Damaged):
                    likeness = compare(stream, map(self._archive.read, held)) if held else likeness
                blocks: Iterable[bytes] = iter(partial(stream.read, BLOCK_BYTES), b"")
                if likeness == "differs":
                    stream.seek(0)
                    last = Piece(name, last.version + 1, 0, 0, 0)
                    blocks = chain([stream.read(BLOCK_BYTES)], blocks)
                self._append(label, last, blocks)

    def _copy_other(self, log: Log, file: LogFile, agent: Agent | None) -> bool | None:
        """Generic records join the current project, so only a file that the user named can hold them."""
        if log.origin == "given":
            if self._placer.excludes(self._scope.project.key):
                self._ledger.counts["excluded"] += agent is not None
                return None
            if self._copy_records(log, file, agent):
                return None
        with file.open() as stream:
            has_lines = any(block.strip() for block in islice(file.blocks(stream), 1))
        if log.expected and (has_lines or log.origin == "given"):
            cause = "not a log of Claude Code, Codex or OpenClaw, nor generic records; it was not copied"
            self._ledger.problems.append(Problem(log.path, cause if file.head.strip() else "empty"))
        file.waiting = file.waiting and log.origin != "given"
        return False

    def _copy_records(self, log: Log, file: LogFile, agent: Agent | None) -> bool:
        problems: list[Problem] = []
        items = file.records_of_document() if agent or log.expected or log.path.endswith(".json") else []
        if any(readers.detect(b" ".join(text.splitlines())) == "generic" for _, text in items[:20]):
            for number, text in items:
                problems += (p._replace(line=number) for p in self.copy_record(text, log.path)[1])
        elif agent is None:
            return False
        else:
            with file.open() as stream:
                for number, line in enumerate(marked_lines(file.blocks(stream), file.encoding), 1):
                    found = self.copy_record(line, log.path, file.encoding)[1]
                    problems += (problem._replace(line=number) for problem in found)
        self._ledger.add_problems(problems)
        return True

    def copy_record(
        self, line: bytes, source: str, encoding: str = "utf-8", *, latest: bool = False
    ) -> tuple[str, list[Problem]]:
        """Keep one generic record, as the next version if its id is known. Returns that id, if it is kept.

        One that equals an earlier version, or was forgotten, changes nothing unless it is to be the `latest`.
        """
        text = b"".join(lines_of([line]))
        reading = readers.read("generic", [text], name=source)
        problems = [
            p._replace(cause=p.cause.replace("was kept but not read", "was skipped"))
            for p in reading.problems
        ]
        project = self._scope.project.key
        if not reading.steps:
            return "", problems
        if latest:
            forgetting.drop_forgotten(self._db, reading.id, project)
        elif forgetting.is_forgotten(self._db, reading.id, project):
            self._ledger.counts["forgotten"] += 1
            return "", []
        if reading.id in self._entries or len(self._entries) >= _ENTRIES_PER_COMMIT:
            self.commit()
        row = trajectories.find(self._db, reading.id, project)
        if row is not None and row["agent"] != "generic":
            return "", [Problem(source, f"the id {reading.id} is taken by a session; the record was skipped")]
        versions = [] if row is None else [file["version"] for file in chunks.files(self._db, row["key"])]
        for version in sorted(versions)[-1 if latest else 0 :]:
            with suppress(Damaged):
                kept = b"".join(self._archive.blocks(row["key"], "", version))
                if b"".join(lines_of([kept], encoding_of(kept))).strip() == text.strip():
                    return reading.id, problems
        name = reading.id
        label = Label(
            name, project, "generic", name, False, "", well_formed(source), encoding, name, True, ""
        )
        self._append(label, Piece("", max(versions, default=-1) + 1, 0, 0, 0), [original(line, encoding)])
        self._ledger.counts["added" if row is None else "updated"] += 1
        return reading.id, problems

    def _append(self, label: Label, after: Piece, blocks: Iterable[bytes]) -> bool:
        """Whether there was anything to append."""
        piece = after
        for block in blocks:
            if piece is not after and self._allowance and self._allowance() < len(block):
                self._cut_short = True
                break
            start, lines = piece.start + piece.size, piece.lines + block.count(b"\n")
            piece = piece._replace(start=start, size=len(block), lines=lines)
            chunk = self._writer.append(label, piece, block)
            self._entries.setdefault(label.claimed, _Entry(label, [])).chunks.append(chunk)
            self._ledger.counts["copied"] += len(block)
        return piece is not after
