"""memtui: inspect and curate a coding agent's memory."""

from memtui.curator.payload import Payload, Source
from memtui.errors import MemtuiError
from memtui.memory import Memory
from memtui.projects import Project
from memtui.trajectories.model import Episode, Outcome, Step, Trajectory

__version__ = "0.1.0"

__all__ = [
    "Episode",
    "Memory",
    "MemtuiError",
    "Outcome",
    "Payload",
    "Project",
    "Source",
    "Step",
    "Trajectory",
]
