"""`Memory`: the entry point of every front end. It builds each part with the other parts that it needs.

Parts are imported on first use, because the hook has a few dozen milliseconds and needs few of them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from memtui.config import Locations, absolute, find_locations, load_settings
from memtui.errors import BadInput, Problem
from memtui.projects import Project
from memtui.store import state
from memtui.store.database import Database
from memtui.store.scope import Scope, current_project

if TYPE_CHECKING:
    from datetime import date

    from memtui.backup.create import BackupReport
    from memtui.backup.restore import RestoreReport
    from memtui.curator.brief.briefs import Briefs
    from memtui.curator.curator import Curator
    from memtui.curator.evaluation import Learning
    from memtui.curator.fixes import Fixes
    from memtui.curator.handovers import Handovers
    from memtui.curator.types import CuratorName, Payload
    from memtui.dream.diary import Diary, DiaryEntry
    from memtui.llm.client import Model
    from memtui.meaning.matching import Meaning
    from memtui.notes.cache import NoteCache
    from memtui.notes.history import History
    from memtui.notes.notebook import Notebook
    from memtui.notes.team import TeamNotes
    from memtui.queue.follow_up import FollowUp
    from memtui.queue.queue import Queue
    from memtui.queue.rewording import Reworder
    from memtui.retrieval.retriever import Retriever
    from memtui.retrieval.types import RetrieverName
    from memtui.search.corpus import Corpus, SearchableNotes
    from memtui.search.filters import Filters
    from memtui.search.finder import Finder, Hit
    from memtui.search.index import SearchIndex
    from memtui.store.vectors import TextKind
    from memtui.sync.forget import Forgetting
    from memtui.sync.importer import Importer
    from memtui.sync.projects import Projects
    from memtui.sync.report import Progress, SyncReport
    from memtui.team.team import Team
    from memtui.text.similarity import ClosePairs
    from memtui.trajectories.library import Library
    from memtui.trajectories.types import Trajectory

PathLike = str | os.PathLike[str]
_ERRORS_DREAMT = 200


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
        self._open(Scope(locations, settings, db, project, all), problems)

    def _open(self, scope: Scope, config_problems: list[Problem]) -> None:
        self.scope, self.config_problems = scope, config_problems
        self.project, self.locations, self.settings = scope.project, scope.locations, scope.settings
        self.everything, self.read_only = scope.everything, scope.read_only
        self._narrowed: dict[Project, Memory] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.scope.db.close()

    def require_writable(self) -> None:
        """Raise `ReadOnly` now, before work is done that could not be kept."""
        self.scope.db.require_writable()

    def reread_settings(self) -> None:
        """Take up what `config.toml` now says about which models are used, and for what."""
        read, had = load_settings(self.locations.config_file)[0], self.settings
        settings = had._replace(model=read.model, curator=had.curator._replace(default=read.curator.default))
        if (settings := settings._replace(meaning=read.meaning)) != had:
            self._open(self.scope._replace(settings=settings), self.config_problems)
            for part in ("model", "reworder", "curator", "meaning"):
                vars(self).pop(part, None)

    def at(self, project: Project | str) -> Memory:
        """The memory of one project alone, given as a project or its key."""
        found = self.scope.project_for(project) if isinstance(project, str) else project
        if found == self.project and not self.everything:
            return self
        return self._narrowed.setdefault(found, self._over(self.scope.at(found)))

    @property
    def here(self) -> Memory:
        """The memory of the current project alone, which is the one that changes go to."""
        return self.at(self.project)

    def each(self) -> list[Memory]:
        """A memory for each project that is read: this one, or all of them."""
        return [*map(self.at, self.scope.known_projects())] if self.everything else [self]

    def widened(self) -> Memory:
        """This memory as `all=True` would have opened it."""
        return self._over(self.scope._replace(everything=True))

    def for_agent(self, short: str) -> Memory:
        """This memory, with payloads that leave out only what that agent has loaded."""
        return self._over(self.scope._replace(receiver=short))

    def _over(self, scope: Scope) -> Memory:
        other = object.__new__(Memory)
        other._open(scope, self.config_problems)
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
        return self.importer.sync([Path(path) for path in given], rebuild=rebuild, progress=progress)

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
        return self.importer.record(task, messages, success, id=id, time=time)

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

    def search(self, query: str = "", limit: int = 20, filters: Filters | None = None) -> list[Hit]:
        """Notes, daily logs, episodes and diary entries that match, best first.

        With `filters` and no query, the episodes that pass them, newest first.
        """
        from memtui.search.diary import searchable
        from memtui.search.filters import NO_FILTERS

        filters = filters or NO_FILTERS
        diary = (
            hit for one in self.each() for hit in searchable(one.scope.db, one.project.key, filters.until)
        )
        hits = self.finder.search(query, limit, diary, filters)
        if self.settings.meaning.enabled:
            from memtui.retrieval.hits import blended

            return blended(self.corpus, query, limit, filters, hits)
        return hits

    def dream(self, day: date | str | None = None) -> DiaryEntry:
        """Dream this project once, as of `day`. It fills the queue and changes no user file."""
        from memtui.dream.dreamer import Dreamer
        from memtui.text.dates import as_day

        here = self.here
        dreamer = Dreamer(
            here.scope,
            here.trajectories,
            here.notes,
            here.queue,
            here.diary,
            here.model,
            lambda: [known.occurrences for known in here.fixes.recurring(_ERRORS_DREAMT)],
            here._close_pairs("lesson"),
        )
        return dreamer.dream(None if day is None else as_day(day))

    def backup(self, path: PathLike, *, waiting: Callable[[], None] | None = None) -> BackupReport:
        """Write every project's logs, decisions and notes to the new file `path`, or into that folder."""
        from memtui.backup.create import create

        return create(self.scope, self.index, self.projects, absolute(path), waiting)

    def restore(
        self,
        path: PathLike,
        moved: Mapping[str, PathLike] | None = None,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
        waiting: Callable[[], None] | None = None,
    ) -> RestoreReport:
        """Add a backup, overwriting nothing. `moved` gives the folder here for a folder in the backup."""
        from memtui.backup.restore import restore

        folders = {os.fspath(old): os.fspath(new) for old, new in (moved or {}).items()}
        return restore(
            self.scope,
            self.index,
            absolute(path),
            folders,
            dry_run=dry_run,
            progress=progress,
            waiting=waiting,
        )

    def recover(self) -> list[str]:
        """Roll back a change to this project's notes that a killed process left half done, and say so."""
        from memtui.store import journal

        interrupted = journal.pending(self.scope.db, absolute(self.project.memory_dir))
        return self.history.recover() if interrupted else []

    def losses(self) -> list[Problem]:
        """What was lost with a damaged database, from its recovery until the next sync."""
        from memtui.store import recovery

        return recovery.notices(self.scope.db)

    def keep_copy(self) -> None:
        """Bring the rolling copy of what cannot be rebuilt up to date, if this process wrote anything."""
        if self.scope.db.has_written:
            from memtui.store import copies

            copies.refresh(self.scope.db)

    def preference(self, name: str, default: Any = None) -> Any:
        """Something that a front end asked to have remembered."""
        return state.get(self.scope.db, f"preference.{name}", default)

    def set_preference(self, name: str, value: object) -> None:
        if not self.read_only:
            state.put(self.scope.db, f"preference.{name}", value)

    @cached_property
    def trajectories(self) -> Library:
        from memtui.trajectories.library import Library

        return Library(self.scope)

    @cached_property
    def index(self) -> SearchIndex:
        from memtui.search.index import SearchIndex

        return SearchIndex(self.scope)

    @cached_property
    def note_cache(self) -> NoteCache:
        from memtui.notes.cache import NoteCache

        return self.here.note_cache if self.everything else NoteCache(self.scope)

    @cached_property
    def history(self) -> History:
        from memtui.notes.history import History

        return self.here.history if self.everything else History(self.scope)

    @cached_property
    def notes(self) -> Notebook:
        from memtui.notes.notebook import Notebook

        if self.everything:
            return self.here.notes
        return Notebook(self.scope, self.note_cache, self.history, lambda: self._close_pairs("note"))

    @cached_property
    def team_notes(self) -> TeamNotes:
        from memtui.notes.team import TeamNotes

        return self.here.team_notes if self.everything else TeamNotes(self.scope, self.history)

    def _close_pairs(self, kind: TextKind) -> ClosePairs | None:
        return partial(self.meaning.close_pairs, kind) if self.settings.meaning.enabled else None

    @cached_property
    def searchable_notes(self) -> SearchableNotes:
        from memtui.search.corpus import SearchableNotes

        return self.here.searchable_notes if self.everything else SearchableNotes(self.note_cache)

    @cached_property
    def corpus(self) -> Corpus:
        from memtui.search.corpus import Corpus

        return Corpus(
            self.scope,
            self.trajectories,
            self.index,
            lambda: [one.searchable_notes for one in self.each()],
            lambda text: self.meaning.sense(text) if self.settings.meaning.enabled else None,
        )

    @cached_property
    def meaning(self) -> Meaning:
        from memtui.meaning.matching import Meaning

        return Meaning(
            self.scope,
            self.trajectories,
            lambda: {each.project.key: list(each.gists().values()) for each in self.corpus.notes()},
        )

    @cached_property
    def finder(self) -> Finder:
        from memtui.search.finder import Finder

        return Finder(self.corpus)

    @cached_property
    def retriever(self) -> Retriever:
        from memtui.retrieval.retriever import Retriever

        return Retriever(self.corpus)

    @cached_property
    def model(self) -> Model:
        from memtui.llm.client import Model

        return Model(self.scope)

    @cached_property
    def reworder(self) -> Reworder:
        from memtui.queue.rewording import Reworder

        return Reworder(self.model, self.settings.model.input_tokens)

    @cached_property
    def handovers(self) -> Handovers:
        from memtui.curator.handovers import Handovers

        return Handovers(self.scope, lambda key: self.at(key).trajectories)

    @cached_property
    def curator(self) -> Curator:
        from memtui.curator.curator import Curator

        return Curator(self.scope, self.retriever, self.trajectories, self.here.handovers, lambda: self.model)

    @cached_property
    def fixes(self) -> Fixes:
        from memtui.curator.fixes import Fixes

        return Fixes(self.scope, self.trajectories)

    @cached_property
    def briefs(self) -> Briefs:
        from memtui.curator.brief.briefs import Briefs

        here = self.here
        return Briefs(here.scope, here.trajectories, here.searchable_notes, here.fixes)

    @cached_property
    def queue(self) -> Queue:
        from memtui.queue.queue import Queue

        return (
            self.here.queue
            if self.everything
            else Queue(self.scope, self.notes, self.history, self.trajectories, self.team_notes)
        )

    @cached_property
    def diary(self) -> Diary:
        from memtui.dream.diary import Diary

        return self.here.diary if self.everything else Diary(self.scope, self.trajectories)

    @cached_property
    def follow_up(self) -> FollowUp:
        from memtui.queue.follow_up import FollowUp

        here = self.here
        return FollowUp(here.scope, here.notes, here.searchable_notes, here.trajectories, here.team_notes)

    @cached_property
    def projects(self) -> Projects:
        from memtui.sync.projects import Projects

        return Projects(self.scope, self.index)

    @cached_property
    def importer(self) -> Importer:
        from memtui.sync.importer import Importer

        return Importer(self.scope, self.index, self.projects, lambda: self.history.observe())

    @cached_property
    def forgetting(self) -> Forgetting:
        from memtui.sync.forget import Forgetting

        return Forgetting(self.scope, self.trajectories, self.index, self.projects)

    @cached_property
    def team(self) -> Team:
        from memtui.team.team import Team

        return Team(self.scope, lambda: self.index, lambda: self.meaning)

    @cached_property
    def learning(self) -> Learning:
        from memtui.curator.evaluation import Learning
        from memtui.curator.train import ProjectCurator
        from memtui.trajectories.snapshot import FixedScope, Snapshot

        def parts(one: Memory) -> ProjectCurator:
            return ProjectCurator(one.corpus, one.retriever, one.curator, one.handovers)

        def snapshot(one: Memory) -> Memory:
            made = one._over(FixedScope(*one.scope))
            made.trajectories = Snapshot(made.scope)
            return made

        return Learning(parts(self.here), lambda: [parts(snapshot(one)) for one in self.each()])


def _working_dir(cwd: PathLike | None) -> Path:
    try:
        return absolute(cwd or os.getcwd())
    except FileNotFoundError:
        raise BadInput("the current folder no longer exists") from None
