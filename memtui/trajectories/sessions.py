"""Group episodes under the session in which they happened."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from memtui.store.episodes import EpisodeRow
from memtui.store.trajectories import TrajectoryRow
from memtui.text.terms import fold
from memtui.trajectories.rows import episode_from
from memtui.trajectories.types import ANSWERED, Agent, Episode, Outcome


class Session(NamedTuple):
    """One conversation with an agent. Its id is its trajectory's."""

    id: str
    project: str
    agent: Agent
    session: str  # the agent's own id for it
    title: str
    branch: str
    time: float | None
    last_time: float | None
    seconds: int  # of work, without breaks
    outcome: Outcome  # the last that is known, of its own episodes
    automated: bool
    episodes: tuple[Episode, ...]  # oldest first, with its subagents'
    author: str = ""  # these two are its trajectory's
    machine: str = ""

    @property
    def asked(self) -> list[Episode]:
        """Its episodes without programs' own, such as a heartbeat or a review of an approval."""
        return [episode for episode in self.episodes if not episode.automated]

    @property
    def own(self) -> list[Episode]:
        """Those without its subagents' too, unless that leaves none."""
        return [episode for episode in self.asked if episode.trajectory == self.id] or list(self.episodes)

    def matches(self, words: Iterable[str]) -> bool:
        """Whether every word is in its title, its branch, its author's name or an episode's title."""
        titles = (episode.title for episode in self.episodes)
        text = fold(" ".join([self.title, self.branch, self.author, *titles]))
        return all(fold(word) in text for word in words)


def grouped(logs: Sequence[TrajectoryRow], rows: Iterable[EpisodeRow]) -> list[Session]:
    """The last one worked in comes first. A subagent whose parent is not in `logs` stands by itself."""
    by_key, by_id = {log.key: log for log in logs}, {log.id: log for log in logs}
    held: dict[int, list[EpisodeRow]] = {}
    for row in rows:
        if log := by_key.get(row.trajectory):
            held.setdefault(topmost(log, by_id.get).key, []).append(row)
    sessions = [_session(by_key[key], held[key]) for key in sorted(held, reverse=True)]
    return sorted(sessions, key=lambda session: -(session.last_time or 0))


def topmost(log: TrajectoryRow, find: Callable[[str], TrajectoryRow | None]) -> TrajectoryRow:
    """The log itself, or for a subagent the highest of its parents that `find` gives by id."""
    passed = set()  # logs may name each other as parents
    while log.subagent and log.key not in passed and (parent := find(log.parent)):
        passed.add(log.key)
        log = parent
    return log


def root_id(log: TrajectoryRow, find: Callable[[str], TrajectoryRow | None]) -> str:
    """The id of the session that a log belongs to, even if that session's own log is gone."""
    top = topmost(log, find)
    return top.parent if top.subagent and top.parent and not find(top.parent) else top.id


def _session(log: TrajectoryRow, rows: list[EpisodeRow]) -> Session:
    rows.sort(key=lambda row: (row.time or 0, row.trajectory != log.key, row.place))
    episodes = tuple(map(episode_from, rows))
    own = [episode for episode in episodes if episode.trajectory == log.id] or list(episodes)
    known = (episode.outcome for episode in reversed(own) if episode.outcome.result != "unknown")
    is_fragment = not log.title or own[0].title.startswith(log.title + ANSWERED)
    return Session(
        id=log.id,
        project=log.project,
        agent=log.agent,
        session=log.session,
        title=own[0].title if is_fragment else log.title,
        branch=log.branch,
        time=log.time,
        last_time=log.last_time or log.time,
        seconds=sum(episode.seconds for episode in own),
        outcome=next(known, own[-1].outcome),
        automated=all(episode.automated for episode in own),
        episodes=episodes,
        author=log.author,
        machine=log.machine,
    )
