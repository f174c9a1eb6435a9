"""Copy generic records, each a trajectory of the current project."""

from __future__ import annotations

from contextlib import suppress

from memtui.errors import Problem
from memtui.scope import Scope
from memtui.store import chunks, forgetting, trajectories
from memtui.store.trajectories import Label
from memtui.text.control import well_formed
from memtui.trajectories import readers
from memtui.trajectories.archive import Archive
from memtui.trajectories.lines import encoding_of, lines_of, marked_lines, original
from memtui.trajectories.logfile import LogFile
from memtui.trajectories.packs import Damaged
from memtui.upkeep.batch import Batch, first_piece

_ITEMS_TRIED = 20


def copy_records(scope: Scope, batch: Batch, file: LogFile, *, one_a_line: bool) -> bool:
    """Whether the file held records: as one JSON document, or else `one_a_line` as its start suggests."""
    problems: list[Problem] = []

    def copy(number: int, text: bytes, encoding: str) -> None:
        found = copy_record(scope, batch, text, file.path, encoding)[1]
        problems.extend(problem._replace(line=number) for problem in found)

    items = file.records_of_document()
    if any(readers.detect(b" ".join(text.splitlines())) == "generic" for _, text in items[:_ITEMS_TRIED]):
        for number, text in items:
            copy(number, text, "utf-8")
    elif one_a_line:
        with file.open() as stream:
            for number, line in enumerate(marked_lines(file.blocks(stream), file.encoding), 1):
                copy(number, line, file.encoding)
    else:
        return False
    batch.ledger.add_problems(problems)
    return True


def copy_record(
    scope: Scope, batch: Batch, line: bytes, source: str, encoding: str = "utf-8", *, latest: bool = False
) -> tuple[str, list[Problem]]:
    """Keep one record, as the next version if its id is known. Returns that id, if it is kept.

    One that equals an earlier version, or was forgotten, changes nothing unless it is to be the `latest`.
    """
    db, project = scope.db, scope.project.key
    text = b"".join(lines_of([line]))
    reading = readers.read("generic", [text], name=source)
    id = reading.id
    problems = [p._replace(cause=p.cause.replace("kept but not read", "skipped")) for p in reading.problems]
    if not reading.steps:
        return "", problems
    if latest:
        forgetting.drop_forgotten(db, id, project)
    elif forgetting.is_forgotten(db, id, project):
        batch.ledger.counts["forgotten"] += 1
        return "", []
    batch.before_looking_up(id)
    row = trajectories.find(db, id, project)
    if row is not None and row["agent"] != "generic":
        return "", [Problem(source, f"the id {id} is taken by a session; the record was skipped")]
    versions = [] if row is None else [file["version"] for file in chunks.files(db, row["key"])]
    for version in sorted(versions)[-1 if latest else 0 :]:
        with suppress(Damaged):
            kept = b"".join(Archive(db).blocks(row["key"], "", version))
            if b"".join(lines_of([kept], encoding_of(kept))).strip() == text.strip():
                return id, problems
    label = Label(id, project, "generic", id, False, "", well_formed(source), encoding, id, True, "")
    batch.append(label, first_piece(version=max(versions, default=-1) + 1), [original(line, encoding)])
    batch.ledger.counts["added" if row is None else "updated"] += 1
    return id, problems
