"""One dream: light sleep, REM, the comparison with the notes, and the diary entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from typing import Protocol

from memtui.dream import clustering, compare, errors, records, said_once, shortlist, staging
from memtui.dream.clustering import with_ids
from memtui.dream.concepts import Similarity
from memtui.dream.decisions import DecidedLessons
from memtui.dream.diary import Diary, DreamResult
from memtui.dream.prunes import find_prunes
from memtui.dream.types import DiaryEntry, Lesson, Proposal, Theme, fingerprint
from memtui.errors import Busy
from memtui.llm.client import Model
from memtui.notes.notebook import Notebook
from memtui.store import dreams as rows
from memtui.store import handovers
from memtui.store.fixes import Occurrence
from memtui.store.locks import lock
from memtui.store.scope import Scope
from memtui.text.dates import local_day
from memtui.text.similarity import ClosePairs
from memtui.trajectories.library import Library


@contextmanager
def alone(scope: Scope, name: str) -> Iterator[None]:
    """Hold the lock `name` for a dream. Raises Busy if another dream holds it."""
    scope.db.require_writable()
    with ExitStack() as held:
        try:
            held.enter_context(lock(scope.locations.home, name))
        except Busy:
            raise Busy("another dream is running, so this one did not start") from None
        yield


class ProposalQueue(Protocol):
    """What a dream asks of the queue, which is built on the dream's types."""

    def proposals(self, themes: Iterable[Theme]) -> list[Proposal]: ...

    def approve_unattended(self) -> tuple[list[Proposal], list[str]]: ...


class Dreamer:
    def __init__(
        self,
        scope: Scope,
        library: Library,
        notebook: Notebook,
        queue: ProposalQueue,
        diary: Diary,
        model: Model,
        recurring_errors: Callable[[], Iterable[Sequence[Occurrence]]],
        close_pairs: ClosePairs | None = None,
    ) -> None:
        self._scope, self._library, self._notebook = scope, library, notebook
        self._queue, self._diary, self._model = queue, diary, model
        self._recurring_errors, self._close_pairs = recurring_errors, close_pairs

    def dream(self, day: date | None = None) -> DiaryEntry:
        """Fill the queue from everything, or all up to `day`. Raises Busy if a dream is running."""
        with alone(self._scope, f"dream {self._scope.project.key}"):
            return self._dream(day)

    def _dream(self, day: date | None) -> DiaryEntry:
        scope, key = self._scope, self._scope.project.key
        staged = staging.stage(scope, self._library, day)
        themes = self._themes(staged.lessons, day)
        before = [records.theme_from(data) for data in rows.themes(scope.db, key).values()]
        themes = with_ids(themes, before, key)
        queue = self._queue
        reviewed = shortlist.Reviewed(themes)
        if (settings := scope.settings.model).dream:
            reviewed = shortlist.review(self._model, themes, queue.proposals(themes), settings.input_tokens)
            themes = with_ids(reviewed.themes, before, key)
        rows.put_themes(scope.db, key, map(records.stored_theme, themes), dreamt=True)
        if themes:
            scope.remember_project()
        approved, notices = queue.approve_unattended() if scope.settings.dream.auto_approve else ([], [])
        notices += [*map(str, staged.problems), *reviewed.notices]
        result = DreamResult(
            day or date.today(),
            staged.logs,
            staged.episodes,
            staged.lessons,
            queue.proposals(themes),
            approved,
            notices,
        )
        return self._diary.write(result, reviewed.tokens)

    def _themes(self, lessons: list[Lesson], day: date | None) -> list[Theme]:
        scope, notebook = self._scope, self._notebook
        decisions = rows.decisions(scope.db, scope.project.key)
        # Notes are left out of the weights, so that approving a theme cannot regroup the others.
        similarity = Similarity(lesson.text for lesson in lessons)
        written, decided = compare.NoteComparer(notebook), DecidedLessons(decisions, similarity)
        latest = max((lesson.day for lesson in lessons), default=date.min)
        tasks = self._handed_over(day)
        themes = [
            decided.related(written.compared(theme))._replace(
                idle_days=(latest - theme.lessons[-1].day).days,
                tasks=_tasks_of(theme.lessons, tasks),
            )
            for theme in clustering.find_themes(lessons, similarity, self._close_pairs)
            if not _is_one_teammates(theme)
        ]
        today = day or date.today()
        recurring = self._queue.proposals(theme for theme in themes if len(theme.lessons) > 1)
        for theme in said_once.themes(scope, self._library, lessons, recurring, today):
            themes.append(written.compared(theme)._replace(akin=decided.akin(theme)))
        for theme in errors.themes(self._library, self._recurring_errors(), day):
            closest = written.compared(theme)
            idle = max((latest - theme.lessons[-1].day).days, 0)
            themes.append(theme._replace(note=closest.note, known=closest.known, idle_days=idle))
        return themes + find_prunes(notebook, today)

    def _handed_over(self, until: date | None) -> dict[str, set[tuple[str, str]]]:
        """The tasks that each step or `file:line` was quoted for. One task in one session counts once."""
        tasks = defaultdict(set)
        for given in handovers.for_tasks(self._scope.db, self._scope.project.key):
            if given.helpful is False or (until and local_day(given.time) > until):
                continue
            for source in given.sources:
                lines = [f"{source.id.rpartition(':')[0]}:{line}" for line in source.cited]
                for place in lines if source.kind == "log" else source.step_ids:
                    # A note's id means another file in another checkout.
                    own = source.project == self._scope.project.key
                    shared = source.kind == "episode" and self._scope.includes(source.project)
                    if source.helpful is not False and (own or shared):
                        tasks[place].add((fingerprint(given.task), given.session))
        return tasks


def _is_one_teammates(theme: Theme) -> bool:
    """What one teammate alone says, however often, is for their own queue."""
    return {lesson.author for lesson in theme.lessons} == {theme.lessons[0].author} - {""}


def _tasks_of(lessons: Sequence[Lesson], tasks: dict[str, set[tuple[str, str]]]) -> tuple[str, ...]:
    places = (lesson.step or f"{lesson.source}:{lesson.line}" for lesson in lessons)
    return tuple(task for task, _ in sorted({given for place in places for given in tasks.get(place, ())}))
