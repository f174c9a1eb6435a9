"""Narrow a search by day, agent, outcome and changed file."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple, get_args

from memtui.errors import BadInput
from memtui.store import search as rows
from memtui.store.scope import Scope
from memtui.text.dates import days_meant
from memtui.text.sanitize import one_line
from memtui.trajectories.paths import Paths, is_outside, joined
from memtui.trajectories.types import Episode, Result

OUTCOMES: tuple[str, ...] = get_args(Result)
_OTHER_OUTCOME_NAMES = {
    "succeeded": "success",
    "successful": "success",
    "성공": "success",
    "failed": "failure",
    "실패": "failure",
    "알-수-없음": "unknown",
}


class Filters(NamedTuple):
    """What a hit must be. An empty field allows anything. Days are local, and both are included."""

    since: date | None = None
    until: date | None = None
    agent: str = ""
    outcome: str = ""
    file: str = ""  # or folder: the end of a path, `./` and one from the project's root, or an absolute one
    checkouts: tuple[str, ...] = ()  # the folders that hold the same files; `placed` fills it in

    @classmethod
    def read(
        cls,
        since: date | str | None = None,
        until: date | str | None = None,
        agent: str | None = None,
        outcome: str | None = None,
        file: str | os.PathLike[str] | None = None,
    ) -> Filters:
        """From what a person typed. Raises `BadInput`, with what would do, if some of it cannot be read."""
        since, until, agent, outcome, file = (
            str(value or "").strip() for value in (since, until, agent, outcome, file)
        )
        first = days_meant(since, date.today())[0] if since else None
        last = days_meant(until, date.today())[1] if until else None
        if first and last and first > last:
            raise BadInput(f"no day is both since {first} and until {last}")
        return cls(
            first,
            last,
            agent and _agent(agent),
            _one_of("outcome", outcome, OUTCOMES, _OTHER_OUTCOME_NAMES),
            os.path.expanduser(file),
        )

    def __bool__(self) -> bool:
        return bool(self.since or self.until) or self.episodes_only

    @property
    def episodes_only(self) -> bool:
        """Only an episode has an agent, an outcome and changed files."""
        return bool(self.agent or self.outcome or self.file)

    def placed(self, scope: Scope) -> Filters:
        """These filters, with an absolute path in one checkout standing for that file in all of them."""
        if not is_outside(joined("", self.file)):
            return self
        return self._replace(checkouts=(str(scope.project.root), *scope.checkouts_of(scope.project.key)))

    def passes(self, episode: Episode) -> bool:
        return (
            self.includes(episode.time)
            and self.agent in ("", episode.agent)
            and self.outcome in ("", episode.outcome.result)
            and (not self.file or bool(self.files_among(episode.files_edited, episode.project)))
        )

    def includes(self, moment: float | None) -> bool:
        """Whether a time is on one of the days. An unknown one is only when any day will do."""
        start, end = self.times()
        if moment is None:
            return start is None and end is None
        return (start is None or start <= moment) and (end is None or moment <= end)

    def files_among(self, files: Iterable[str], project: str) -> list[str]:
        """Those of an episode's files that `file` means."""
        wanted = self.patterns(project)
        return [file for file in files if any(map(marked_paths([file]).__contains__, wanted))]

    def patterns(self, project: str) -> set[str]:
        """Texts one of which is in `marked_paths` of any files that `file` means."""
        return _patterns(self.file, self.checkouts if project in self.checkouts else (project,))

    def numbers(self, scope: Scope) -> list[int]:
        """The index's number for each episode in scope that `passes`, newest first."""
        found = rows.narrowed(scope.db, scope.keys, *self.times(), self.agent, self.outcome)
        return [
            number
            for number, project, edited in found
            if not self.file or (edited and self.files_among(edited.split("\n"), project))
        ]

    def times(self) -> tuple[float | None, float | None]:
        return (
            datetime.combine(self.since, time.min).timestamp() if self.since else None,
            datetime.combine(self.until, time.max).timestamp() if self.until else None,
        )


NO_FILTERS = Filters()


def _agent(typed: str) -> str:
    from memtui.trajectories.agents import AGENTS  # most searches name none

    return _one_of("agent", typed, tuple(AGENTS), {})


def _one_of(what: str, typed: str, names: tuple[str, ...], others: Mapping[str, str]) -> str:
    """The name that was typed, or the only one that starts so."""
    spelled = "-".join(typed.lower().replace("_", " ").split())
    if not spelled or spelled in names:
        return spelled
    fitting = [others[spelled]] if spelled in others else [name for name in names if name.startswith(spelled)]
    if len(fitting) != 1:
        raise BadInput(f"the {what} is one of {', '.join(names)}, not {one_line(typed, 40)!r}")
    return fitting[0]


@lru_cache(maxsize=256)
def _patterns(file: str, roots: tuple[str, ...]) -> set[str]:
    """What a matching path holds, once it stands between slashes. A line break marks its start."""
    path = joined("", file)
    if is_outside(path):
        # With a name below it, the root itself is inside the root.
        names = {path, *(Paths(root).name(f"{path}/_")[:-2] for root in roots)}
    elif path == "." or file.startswith(("./", ".\\")):
        names = {"" if path == "." else path}
    else:
        return {f"/{_comparable(path)}/"}
    return {f"\n/{_comparable(name)}/" if name else "\n" for name in names}


def marked_paths(files: Iterable[str]) -> str:
    return "".join(f"\n/{_comparable(file)}/" for file in files)


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()
