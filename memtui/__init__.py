"""memtui: inspect and curate a coding agent's memory."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtui.backup.create import BackupReport
    from memtui.backup.restore import RestoreReport
    from memtui.curator.types import Payload
    from memtui.dream.types import DiaryEntry, Proposal
    from memtui.errors import MemtuiError
    from memtui.memory import Memory
    from memtui.notes.plan import Change
    from memtui.notes.review import Revision
    from memtui.notes.types import Note
    from memtui.projects import Project
    from memtui.retrieval.types import Source
    from memtui.search.filters import Filters
    from memtui.search.finder import Hit
    from memtui.sync.report import SyncReport
    from memtui.trajectories.types import Episode, Outcome, Step, Trajectory

__version__ = "0.1.0"

__all__ = [
    "BackupReport",
    "Change",
    "DiaryEntry",
    "Episode",
    "Filters",
    "Hit",
    "Memory",
    "MemtuiError",
    "Note",
    "Outcome",
    "Payload",
    "Project",
    "Proposal",
    "RestoreReport",
    "Revision",
    "Source",
    "Step",
    "SyncReport",
    "Trajectory",
]

# Imported on first use, because every hook process imports this package.
_TYPES = {
    "memory": ("Memory",),
    "errors": ("MemtuiError",),
    "curator.types": ("Payload",),
    "retrieval.types": ("Source",),
    "dream.types": ("DiaryEntry", "Proposal"),
    "notes.types": ("Note",),
    "notes.plan": ("Change",),
    "notes.review": ("Revision",),
    "projects": ("Project",),
    "search.filters": ("Filters",),
    "search.finder": ("Hit",),
    "trajectories.types": ("Episode", "Outcome", "Step", "Trajectory"),
    "backup.create": ("BackupReport",),
    "backup.restore": ("RestoreReport",),
    "sync.report": ("SyncReport",),
}


def __getattr__(name: str) -> object:
    for module, names in _TYPES.items():
        if name in names:
            return getattr(import_module(f"memtui.{module}"), name)
    raise AttributeError(f"module 'memtui' has no attribute {name!r}")
