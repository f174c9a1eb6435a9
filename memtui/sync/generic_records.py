"""Bring generic records into the archive, each as a trajectory of the current project."""

from __future__ import annotations

from functools import partial
from io import BytesIO

from memtui.errors import Problem
from memtui.store import chunks, trajectories
from memtui.store.scope import Scope
from memtui.store.trajectories import Label
from memtui.sync import repair
from memtui.sync.archive import ArchiveBatch, first_piece
from memtui.sync.logfile import LogFile
from memtui.text.encoding import stream_encoding
from memtui.text.sanitize import well_formed
from memtui.trajectories import packs, readers
from memtui.trajectories.lines import exact_lines, lines_of, original
from memtui.trajectories.packs import Damaged
from memtui.trajectories.readers.records import Unreadable, split_records


def copy_records(
    scope: Scope, batch: ArchiveBatch, file: LogFile, *, one_a_line: bool, repair_only: bool = False
) -> bool:
    """Copy a JSON document's records, or else, if `one_a_line`, each line. False if it holds no records."""
    problems: list[Problem] = []

    def copy(number: int, text: bytes, encoding: str) -> None:
        found = copy_record(scope, batch, text, file.path, encoding, repair_only=repair_only)[1]
        problems.extend(problem._replace(line=number) for problem in found)

    try:
        items = file.document_records(may_be_lines=one_a_line)
    except Unreadable as error:
        batch.report.problems.append(Problem(file.path, str(error)))
        return True
    if items:
        for number, text in items:
            copy(number, text, "utf-8")
    elif one_a_line:
        with file.open() as stream:
            for number, line in enumerate(exact_lines(file.blocks(stream), file.encoding), 1):
                for text in split_records(line) if file.encoding == "utf-8" else [line]:
                    copy(number, text, file.encoding)
    else:
        return False
    batch.report.add_problems(problems)
    return True


def copy_record(
    scope: Scope,
    batch: ArchiveBatch,
    line: bytes,
    source: str,
    encoding: str = "utf-8",
    *,
    latest: bool = False,
    repair_only: bool = False,
) -> tuple[str, list[Problem]]:
    """Keep one record, as the next version if its id is known. Returns that id, if it is kept.

    A record that equals an earlier version, or was forgotten, is ignored unless `latest` is set.
    """
    db, project = scope.db, scope.project.key
    text = b"".join(lines_of([line]))
    reading = readers.read("generic", [text], name=source)
    id = reading.id
    problems = [p._replace(cause=p.cause.replace("kept but not read", "skipped")) for p in reading.problems]
    if not reading.steps:
        return "", problems
    if latest:
        trajectories.drop_forgotten(db, id, project)
    elif trajectories.is_forgotten(db, id, project):
        batch.report.counts["forgotten"] += 1
        return "", []
    batch.before_looking_up(id)
    row = trajectories.find(db, id, project)
    if row is not None and row.agent != "generic":
        return "", [Problem(source, f"the id {id} is taken by a session; the record was skipped")]
    key = row.key if row else 0
    versions = [file.version for file in chunks.files(db, key)] if row else []
    damaged = []
    for version in sorted(versions)[-1 if latest else 0 :]:
        try:
            kept = b"".join(packs.read_file(db, key, "", version))
        except Damaged:
            damaged.append(chunks.of_file(db, key, "", version))
            continue
        if b"".join(lines_of([kept], stream_encoding(kept))).strip() == text.strip():
            return id, problems
    data = original(line, encoding)
    for held in damaged:
        if row and [chunk.piece.size for chunk in held] == [len(data)]:
            repair.repair_file(db, batch, row.label, held, partial(BytesIO, data))
            return id, problems
    if repair_only:
        return "", []
    label = Label(
        id=id,
        project=project,
        agent="generic",
        session=id,
        source=well_formed(source),
        encoding=encoding,
        claimed=id,
    )
    batch.append(label, first_piece(version=max(versions, default=-1) + 1), [data])
    batch.report.counts["added" if row is None else "updated"] += 1
    return id, problems
