"""memtui: inspect and curate a coding agent's memory."""

from importlib import import_module
from typing import TYPE_CHECKING

from memtui.errors import MemtuiError
from memtui.memory import Memory

if TYPE_CHECKING:
    from memtui.curator.payload import Payload, Source
    from memtui.dream.model import DiaryEntry, Proposal
    from memtui.notes.model import Note
    from memtui.notes.plan import Change
    from memtui.projects import Project
    from memtui.search.finder import Hit
    from memtui.trajectories.model import Episode, Outcome, Step, Trajectory
    from memtui.upkeep.report import SyncReport

__version__ = "0.1.0"

__all__ = [
    "Change",
    "DiaryEntry",
    "Episode",
    "Hit",
    "Memory",
    "MemtuiError",
    "Note",
    "Outcome",
    "Payload",
    "Project",
    "Proposal",
    "Source",
    "Step",
    "SyncReport",
    "Trajectory",
]

# The types are imported on first use, because every hook process imports this package.
_TYPES = {
    "curator.payload": ("Payload", "Source"),
    "dream.model": ("DiaryEntry", "Proposal"),
    "notes.model": ("Note",),
    "notes.plan": ("Change",),
    "projects": ("Project",),
    "search.finder": ("Hit",),
    "trajectories.model": ("Episode", "Outcome", "Step", "Trajectory"),
    "upkeep.report": ("SyncReport",),
}


def __getattr__(name: str) -> object:
    for module, names in _TYPES.items():
        if name in names:
            return getattr(import_module(f"memtui.{module}"), name)
    raise AttributeError(f"module 'memtui' has no attribute {name!r}")
