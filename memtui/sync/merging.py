"""Archive a session record by record, when comparing bytes will not do because its agent rewrites them."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memtui.store import chunks
from memtui.store.database import Database
from memtui.store.trajectories import Label, TrajectoryRow
from memtui.sync.archive import ArchiveBatch, first_piece
from memtui.sync.logfile import BLOCK_BYTES
from memtui.trajectories import packs, readers, revisions
from memtui.trajectories.lines import archived_lines, lines_of
from memtui.trajectories.readers.records import Record
from memtui.trajectories.readers.sources import fields_of

KeyOf = Callable[[Record], str]


class RecordChanges(NamedTuple):
    added: list[bytes]
    revised: dict[int, bytes]  # by the line that the record has in the archive


def as_lines(records: Iterable[bytes]) -> Iterator[bytes]:
    """In JSON a raw line break is only white space."""
    return (line + b"\n" for record in records if (line := record.strip().replace(b"\n", b" ")))


def changes(archived: Iterable[bytes], present: Sequence[bytes], key_of: KeyOf) -> RecordChanges:
    """What is in `present` and not in the archive. Only records that differ are parsed."""
    unmatched = Counter(present)
    missing: dict[str, deque[int]] = defaultdict(deque)
    for number, held in enumerate(archived, 1):
        if unmatched[line := held.strip() + b"\n"]:
            unmatched[line] -= 1
        elif key := key_of(fields_of(line)):
            missing[key].append(number)
    fresh = []
    for line in reversed(present):
        if unmatched[line]:
            unmatched[line] -= 1
            fresh.append(line)
    found = RecordChanges([], {})
    for line in reversed(fresh):
        if missing and (numbers := missing.get(key_of(fields_of(line)))):
            found.revised[numbers.popleft()] = line
        else:
            found.added.append(line)
    return found


def merge(
    db: Database,
    batch: ArchiveBatch,
    label: Label,
    row: TrajectoryRow,
    lines: Sequence[bytes],
    *,
    leads: bool,
) -> bool:
    """Archive what `lines` add or change. Returns whether the log now reads differently. Raises Damaged.

    Unless this copy of the session `leads`, its forms of known records are kept but not read.
    """
    added, revised = changes(archived_lines(db, row), lines, readers.reader_of(row.agent).key)
    last = chunks.of_file(db, row.key)[-1]
    version = last.piece.version
    if revised and not leads:
        kept = {*revisions.latest(db, row.key, version).values()}
        kept.update(as_lines(lines_of(packs.read_file(db, row.key))))
        revised = {-number: line for number, line in revised.items() if line not in kept}
    if added and not packs.read_chunk(db, last).endswith(b"\n"):
        added[0] = b"\n" + added[0]
    batch.append(label, last.piece, blocks(added))
    held = chunks.of_file(db, row.key, revisions.FILE, version)
    entries = (revisions.entry(*each) for each in revised.items())
    batch.append(label, held[-1].piece if held else first_piece(revisions.FILE, version), blocks(entries))
    return bool(added or (leads and revised))


def blocks(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines, joined into pieces of about a chunk's size."""
    block = bytearray()
    for line in lines:
        block += line
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)
