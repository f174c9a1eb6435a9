"""What a team's commands report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from memtui.store.team_shares import ShareState
from memtui.team.projects import ServerProject
from memtui.text.sanitize import counted
from memtui.trajectories.types import Trajectory


class ProjectReport(NamedTuple):
    remote: str
    state: ShareState
    sent: dict[str, int]  # by what the rows are, such as "session"
    received: dict[str, int]
    erased_there: int
    erased_here: int
    notices: tuple[str, ...]

    @property
    def summary(self) -> str:
        """Empty if nothing changed."""
        parts = (
            self.sent and f"sent {_counts(self.sent)}",
            self.received and f"received {_counts(self.received)}",
            self.erased_there and f"erased {self.erased_there:,} from the server",
            self.erased_here and f"erased {self.erased_here:,} here",
        )
        done = "; ".join(str(part) for part in parts if part)
        return done and f"{self.remote}: {done}."


class TeamReport(NamedTuple):
    projects: tuple[ProjectReport, ...] = ()
    problem: str = ""  # why `sync_if_joined` stopped

    @property
    def changed_here(self) -> bool:
        return any(one.received or one.erased_here for one in self.projects)

    @property
    def notices(self) -> list[str]:
        return [f"{one.remote}: {notice}" for one in self.projects for notice in one.notices]


class SharePlan(NamedTuple):
    """What would leave this machine."""

    remote: str
    server: str
    readers: list[str]
    limited: bool  # otherwise later members may read it too
    checkouts: list[str]
    sessions: list[Trajectory]  # with their subagents, newest first
    episodes: int
    private: int  # trajectories that stay


class ShareStatus(NamedTuple):
    remote: str
    project: str
    state: ShareState
    readers: list[str] | None  # None for every member
    synced: float | None
    unsent: int
    unsent_erasures: bool
    received: dict[str, int]  # sessions, by author
    unsent_notes: int = 0  # versions


class Status(NamedTuple):
    joined: bool = False
    server: str = ""
    role: str = ""
    problem: str = ""  # why the server could not be asked
    members: tuple[str, ...] = ()
    shares: tuple[ShareStatus, ...] = ()
    on_server: tuple[ServerProject, ...] = ()
    private: int = 0


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(number, noun) for noun, number in counts.items())
