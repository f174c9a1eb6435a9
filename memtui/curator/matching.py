"""Find the episode that a hand-over was given for."""

from __future__ import annotations

import re
from collections.abc import Callable

from memtui.store.handovers import Logged
from memtui.text.sanitize import one_line
from memtui.trajectories.library import Library
from memtui.trajectories.readers.base import trajectory_id
from memtui.trajectories.types import Episode, Step

# A client may stamp a prompt a little before or after the hook sees it.
_CLOCK_SLACK = 120.0
# With no session to go by, the same task must be taken up this soon.
_LONGEST_WAIT = 6 * 3600.0
_EPISODES_SEARCHED = 2_000
_COMPARED_CHARACTERS = 160
_CONCURRENT_EPISODES = 12
_TOOLS = {"task": "curate", "failure": "fix"}


class EpisodeMatcher:
    """Finds the episode that followed a hand-over. It caches what it reads, so make one for each batch.

    The link is not stored. So it appears once the log is synced, however late, and it follows a rebuild or
    a corrected outcome.
    """

    def __init__(self, library_of: Callable[[str], Library]) -> None:
        self._library_of = library_of
        self._sessions: dict[tuple[str, str, str], list[Episode]] = {}
        self._projects: dict[str, list[tuple[str, Episode]]] = {}

    def episode_after(self, given: Logged) -> Episode | None:
        # An MCP server is not told its session, or that its client has moved on to a new one.
        if given.via == "mcp" and (found := self._that_asked(given)):
            return found
        if not given.session:
            return self._with_same_task(given) if given.via != "mcp" and given.moment == "task" else None
        if given.moment == "task":
            return self._in_session(given)
        return self._under_way(given) or (self._next(given) if given.moment == "start" else None)

    def _in_session(self, given: Logged) -> Episode | None:
        task = _comparable(given.task)
        episodes = sorted(self._session(given), key=lambda episode: _distance(episode, given))
        for episode in episodes:
            if _comparable(episode.task) == task:
                return episode
        # A follow-up, or a task that the log words differently, belongs to the episode that was under way.
        for episode in episodes[:3]:
            steps = self._steps(given, episode)
            if any(step.kind == "prompt" and _comparable(step.text) == task for step in steps):
                return episode
        return self._under_way(given)

    def _under_way(self, given: Logged) -> Episode | None:
        """The session's episode that had begun by then, and went on afterwards."""
        started = [episode for episode in self._session(given) if (episode.time or 0) <= given.time]
        latest = max(started, key=lambda episode: episode.time or 0, default=None)
        if latest and any((step.time or 0) > given.time for step in self._steps(given, latest)):
            return latest
        return None

    def _next(self, given: Logged) -> Episode | None:
        later = [episode for episode in self._session(given) if (episode.time or 0) > given.time]
        return min(later, key=lambda episode: episode.time or 0, default=None)

    def _with_same_task(self, given: Logged) -> Episode | None:
        task = _comparable(given.task)
        same = [
            episode
            for words, episode in self._project(given)
            if words == task and -_CLOCK_SLACK <= (episode.time or 0) - given.time <= _LONGEST_WAIT
        ]
        drawn_on = {source.id for source in given.sources}
        later = [episode for episode in same if episode.id not in drawn_on]
        return min(later, key=lambda episode: _distance(episode, given), default=None)

    def _that_asked(self, given: Logged) -> Episode | None:
        """The episode whose log shows the tool call. Of several, the one with its words, then the nearest."""
        under_way = [
            episode
            for _, episode in self._project(given)
            if 0 <= given.time - (episode.time or 0) <= _LONGEST_WAIT
        ]
        asked = set(_words(given.task[:_COMPARED_CHARACTERS]))
        calls = [
            (-len(asked.intersection(_words(step.text))), apart, position)
            for position, episode in enumerate(under_way[:_CONCURRENT_EPISODES])
            for step in self._steps(given, episode)
            if _words(step.tool)[-1:] == [_TOOLS.get(given.moment)]
            and (apart := abs((step.time or 0) - given.time)) <= _CLOCK_SLACK
        ]
        return under_way[min(calls)[2]] if calls else None

    def _steps(self, given: Logged, episode: Episode) -> list[Step]:
        return self._library_of(given.project).steps(episode)

    def _session(self, given: Logged) -> list[Episode]:
        """The episodes of the session itself, or of the subagent that received the hand-over."""
        key = (given.project, given.session, given.subagent)
        if key not in self._sessions:
            library = self._library_of(given.project)
            logs = library.of_session(given.session)
            if given.subagent:
                # Claude Code logs a subagent under its parent's session, and Codex as a session of its own.
                logs = [log for log in logs if log.id == trajectory_id(log.agent, *key[1:])]
                logs = logs or library.of_session(given.subagent)
            episodes = (episode for log in logs for episode in library.episodes(log.id))
            # OpenClaw's events name a subagent by its own session alone.
            own = {
                log.id for log in logs if given.subagent or log.id == trajectory_id(log.agent, given.session)
            }
            self._sessions[key] = [one for one in episodes if one.trajectory in own or not one.delegated]
        return self._sessions[key]

    def _project(self, given: Logged) -> list[tuple[str, Episode]]:
        if given.project not in self._projects:
            episodes = self._library_of(given.project).episodes(limit=_EPISODES_SEARCHED, own=True)
            self._projects[given.project] = [(_comparable(e.task), e) for e in episodes if not e.machine]
        return self._projects[given.project]


def _comparable(task: str) -> str:
    return one_line(task, _COMPARED_CHARACTERS)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _distance(episode: Episode, given: Logged) -> float:
    return abs((episode.time or 0) - given.time)
