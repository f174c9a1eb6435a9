"""When an agent last read or was given each note, and the orders that make dead weight stand out."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memtui.notes.types import Budget, Note
from memtui.store import note_use
from memtui.store.scope import Scope


class Usage(NamedTuple):
    read: float | None = None  # as far as the synced logs show
    given: float | None = None  # in one of memtui's payloads
    loaded: bool = False  # it is an entry of the index, which every session loads

    @property
    def last(self) -> float | None:
        return max(filter(None, (self.read, self.given)), default=None)


# Each puts first what is most worth pruning.
ORDERS: dict[str, Callable[[Note, Usage], tuple[float, ...]]] = {
    "name": lambda note, usage: (),
    "size": lambda note, usage: (-note.size,),
    "age": lambda note, usage: (note.modified,),
    "use": lambda note, usage: (usage.loaded, usage.last or 0, -note.size),
}


def usage_of(scope: Scope, notes: Sequence[Note], budget: Budget) -> dict[str, Usage]:
    """By note id."""
    if not notes:
        return {}
    project = scope.project
    own, others = note_use.last_reads(scope.db, scope.keys)
    by_path = {os.path.join(project.key, os.path.expanduser(file)): time for file, time in others.items()}
    by_path = {os.path.normpath(path): time for path, time in by_path.items()}
    given = note_use.last_given(scope.db, project.key)
    return {
        note.id: Usage(
            own.get(note.file) or by_path.get(os.path.normpath(os.path.join(project.memory_dir, note.file))),
            given.get(note.id),
            note.is_entry and budget.loads(note.line),
        )
        for note in notes
    }


def ordered(notes: Sequence[Note], usage: Mapping[str, Usage], order: str) -> list[Note]:
    return sorted(notes, key=lambda note: ORDERS[order](note, usage.get(note.id, Usage())))
