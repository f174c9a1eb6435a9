"""`Memory`: the one door to the core.

Parts are imported on first use, because the hook has a few dozen milliseconds and needs few of them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from memtui.config import Locations, Settings, absolute, find_locations, load_settings
from memtui.errors import BadInput, Problem
from memtui.projects import Project
from memtui.scope import Scope, current_project
from memtui.store import state
from memtui.store.database import Database

if TYPE_CHECKING:
    from datetime import date

    from memtui.curator.curator import Curator
    from memtui.curator.handovers import Handovers
    from memtui.curator.learning import Learning
    from memtui.curator.payload import CuratorName, Payload, RetrieverName
    from memtui.dream.diary import Diary, DiaryEntry
    from memtui.dream.queue import Queue
    from memtui.llm import Model
    from memtui.notes.history import History
    from memtui.notes.notebook import Notebook
    from memtui.search.finder import Hit
    from memtui.trajectories.library import Library
    from memtui.trajectories.model import Trajectory
    from memtui.upkeep.upkeep import Progress, SyncReport, Upkeep

PathLike = str | os.PathLike[str]


class Memory:
    """One project's memory, or every project's with `all=True`. Safe to share between threads.

    With no arguments it finds the project as the command line does. `dir` names a memory folder, an
    OpenClaw workspace or any folder of notes instead, and `home` moves memtui's own data.
    """

    def __init__(
        self,
        dir: PathLike | None = None,
        home: PathLike | None = None,
        *,
        all: bool = False,
        read_only: bool = False,
        cwd: PathLike | None = None,
        locations: Locations | None = None,
        patience: float = 30.0,
    ) -> None:
        locations = locations or find_locations(home)
        settings, problems = load_settings(locations.config_file)
        db = Database(locations.home, read_only=read_only, patience=patience)
        folder = absolute(dir) if dir else None
        project = current_project(db, locations, _working_dir(cwd), folder)
        self.config_problems: list[Problem] = problems
        self.scope = Scope(locations, settings, db, project, all)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.scope.db.close()

    @property
    def project(self) -> Project:
        return self.scope.project

    @property
    def locations(self) -> Locations:
        return self.scope.locations

    @property
    def settings(self) -> Settings:
        return self.scope.settings

    @property
    def everything(self) -> bool:
        """Whether every project is read."""
        return self.scope.everything

    @property
    def read_only(self) -> bool:
        return self.scope.read_only

    def require_writable(self) -> None:
        """Raise `ReadOnly` now, before work is done that could not be kept."""
        self.scope.db.require_writable()

    def at(self, project: Project | str) -> Memory:
        """The memory of one project alone, given as a project or its key."""
        found = self.scope.project_for(project) if isinstance(project, str) else project
        return self._over(self.scope.at(found))

    def each(self) -> list[Memory]:
        """A memory for each project that is read: this one, or all of them."""
        return [self._over(scope) for scope in self.scope.each()]

    def widened(self) -> Memory:
        """This memory as `all=True` would have opened it."""
        return self._over(Scope(self.locations, self.settings, self.scope.db, self.project, True))

    def _over(self, scope: Scope) -> Memory:
        other = object.__new__(Memory)
        other.config_problems, other.scope = self.config_problems, scope
        return other

    def sync(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        rebuild: bool = False,
        progress: Progress | None = None,
    ) -> SyncReport:
        """Import what is new, from the agents' folders or from `paths`."""
        # Going through a string's characters would import from "/".
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        return self.upkeep.sync([Path(path) for path in given], rebuild=rebuild, progress=progress)

    def record(
        self,
        task: str,
        messages: Sequence[Mapping[str, Any]],
        success: bool | None = None,
        *,
        id: str | None = None,
        time: str | None = None,
    ) -> Trajectory:
        """Keep one run of any agent. `messages` are in OpenAI's or Anthropic's chat form."""
        return self.upkeep.record(task, messages, success, id=id, time=time)

    def curate(
        self,
        task: str,
        budget: int | None = None,
        *,
        curator: CuratorName | None = None,
        retriever: RetrieverName = "blend",
        preview: bool = False,
        on_text: Callable[[str], None] | None = None,
    ) -> Payload:
        """Write a payload for `task`. Unless it is a preview, it is logged as handed over."""
        payload = self.curator.curate(task, budget, curator=curator, retriever=retriever, on_text=on_text)
        if not preview and payload.sources and not self.read_only:
            self.handovers.log(payload)
        return payload

    def search(self, query: str, limit: int = 20) -> list[Hit]:
        """Notes, daily logs, episodes and diary entries that match, best first."""
        from memtui.search.finder import Finder

        diary = [hit for memory in self.each() for hit in memory.diary.searchable()]
        return self.scope.part(Finder).search(query, limit, also=diary)

    def search_problem(self) -> Problem | None:
        """Why episodes are missing from searches and payloads, if they are."""
        from memtui.search.index import SearchIndex

        return self.scope.part(SearchIndex).problem()

    def dream(self, day: date | str | None = None) -> DiaryEntry:
        """Dream this project once, as of `day`. It fills the queue and changes no user file."""
        from memtui.dream.dreamer import Dreamer
        from memtui.text.days import as_day

        return self.scope.at(self.project).part(Dreamer).dream(None if day is None else as_day(day))

    def recover(self) -> list[str]:
        """Roll back a change to this project's notes that a killed process left half done, and say so."""
        from memtui.store import journal

        return (
            self.history.recover()
            if journal.pending(self.scope.db, absolute(self.project.memory_dir))
            else []
        )

    def preference(self, name: str, default: Any = None) -> Any:
        """Something that a front end asked to have remembered."""
        return state.get(self.scope.db, f"preference.{name}", default)

    def set_preference(self, name: str, value: object) -> None:
        if not self.read_only:
            state.put(self.scope.db, f"preference.{name}", value)

    @property
    def notes(self) -> Notebook:
        from memtui.notes.notebook import Notebook

        return self.scope.at(self.project).part(Notebook)

    @property
    def history(self) -> History:
        from memtui.notes.history import History

        return self.scope.at(self.project).part(History)

    @property
    def queue(self) -> Queue:
        from memtui.dream.queue import Queue

        return self.scope.at(self.project).part(Queue)

    @property
    def diary(self) -> Diary:
        from memtui.dream.diary import Diary

        return self.scope.at(self.project).part(Diary)

    @property
    def trajectories(self) -> Library:
        from memtui.trajectories.library import Library

        return self.scope.part(Library)

    @property
    def upkeep(self) -> Upkeep:
        from memtui.upkeep.upkeep import Upkeep

        return self.scope.part(Upkeep)

    @property
    def curator(self) -> Curator:
        from memtui.curator.curator import Curator

        return self.scope.part(Curator)

    @property
    def handovers(self) -> Handovers:
        from memtui.curator.handovers import Handovers

        return self.scope.part(Handovers)

    @property
    def learning(self) -> Learning:
        from memtui.curator.learning import Learning

        return self.scope.part(Learning)

    @property
    def model(self) -> Model:
        from memtui.llm import Model

        return self.scope.part(Model)


def _working_dir(cwd: PathLike | None) -> Path:
    try:
        return absolute(cwd or os.getcwd())
    except FileNotFoundError:
        raise BadInput("the current folder no longer exists") from None
