"""Light sleep: stage the lessons of every log and episode, reading only what changed."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from memtui.dream import clauses, lasting, records
from memtui.dream.logs import DailyLogReader
from memtui.dream.types import Lesson, fingerprint
from memtui.errors import BadInput, NotFound, Problem, explain
from memtui.notes import files
from memtui.notes.files import find_learnings
from memtui.store import dreams as rows
from memtui.store.scope import Scope
from memtui.text.dates import local_day
from memtui.text.sanitize import well_formed
from memtui.trajectories.library import Library
from memtui.trajectories.types import Episode

_READING_VERSION = "6"  # raise it when reading changes, so that everything is read again
_MOST_OF_TEAMMATES = 3_000  # episodes, the latest first


class StagedLessons(NamedTuple):
    lessons: list[Lesson]
    logs: int
    episodes: int
    problems: list[Problem]


class LessonSource(NamedTuple):
    name: str
    stamp: str  # empty when it cannot be trusted
    day: date | None
    read: Callable[[], list[Lesson]]
    trajectory: str = ""


def stage(scope: Scope, library: Library, until: date | None) -> StagedLessons:
    """Every lesson up to and including `until`."""
    logs, problems = log_sources(scope)
    every = [episode for episode in library.episodes() if not episode.automated]
    theirs = [episode for episode in every if episode.author and not episode.delegated]
    theirs = [one for one in theirs if until is None or local_day(one.time or 0) <= until]
    episodes = [episode for episode in every if not episode.author] + theirs[:_MOST_OF_TEAMMATES]
    spoken_in = [_episode_source(library, episode) for episode in episodes]

    def due(source: LessonSource) -> bool:
        return until is None or source.day is None or source.day <= until

    sources = [*logs, *spoken_in]
    lessons = [
        lesson for lesson in _read(scope, sources, due, problems) if until is None or lesson.day <= until
    ]
    return StagedLessons(_deduplicated(lessons), sum(map(due, logs)), sum(map(due, spoken_in)), problems)


def log_sources(scope: Scope) -> tuple[list[LessonSource], list[Problem]]:
    reader = DailyLogReader(scope.settings.dream)
    scan = files.scan(scope.project)

    def read(found: files.FileInfo, day: date | None) -> list[Lesson]:
        text = files.read_text(found.path)
        return reader.daily(found.file, day, text) if day else reader.learnings(found.file, text)

    dated = [*scan.logs, *((found, None) for found in find_learnings(scope.project))]
    return [LessonSource(f.file, f.stamp, day, partial(read, f, day)) for f, day in dated], list(
        scan.problems
    )


def _episode_source(library: Library, episode: Episode) -> LessonSource:
    def read() -> list[Lesson]:
        return clauses.lessons_of(episode, library.kept_steps(episode))

    stamp = f"{episode.time}:{episode.steps}:{episode.tokens}:{episode.outcome.result}"
    day = None if episode.time is None else local_day(episode.time)
    return LessonSource(episode.id, stamp, day, read, episode.trajectory)


def _read(
    scope: Scope, sources: list[LessonSource], due: Callable[[LessonSource], bool], problems: list[Problem]
) -> Iterator[Lesson]:
    prefix = _settings_stamp(scope)
    kept = rows.staged(scope.db, scope.project.key)
    fresh = []
    for source in sources:
        name, stamp = well_formed(source.name), source.stamp and f"{prefix}:{source.stamp}"
        known = kept.pop(name, None)
        if not due(source):
            continue
        if known and stamp and known.stamp == stamp:
            yield from records.lessons_from(known.lessons)
            continue
        try:
            lessons = source.read()
        except NotFound:
            continue  # forgotten a moment ago
        except (OSError, BadInput) as error:
            problems.append(Problem(source.name, explain(error).rpartition(": ")[2]))
            continue
        fresh.append(rows.Staged(name, stamp, source.trajectory, records.lessons_json(lessons)))
        yield from lessons
    rows.restage(scope.db, scope.project.key, fresh, gone=kept)


def unchanged(scope: Scope, sources: list[LessonSource]) -> set[str]:
    """The names of the sources that have not changed since the last dream."""
    stamps, prefix = rows.log_stamps(scope.db, scope.project.key), _settings_stamp(scope)
    return {one.name for one in sources if one.stamp and stamps.get(one.name) == f"{prefix}:{one.stamp}"}


def _settings_stamp(scope: Scope) -> str:
    """A hash of what reading depends on besides the text: the model, headings, labels and the time zone."""
    settings = scope.settings.dream
    return fingerprint(
        _READING_VERSION,
        lasting.version(),
        repr((settings.headings, settings.labels)),
        str(time.timezone % 86_400),
    )


def _deduplicated(lessons: list[Lesson]) -> list[Lesson]:
    """Count a statement once, even if its log was copied to an archive folder or it was pasted twice."""
    first: dict[tuple[object, ...], Lesson] = {}
    for lesson in lessons:
        name = lesson.source.rpartition("/")[2]
        # Episodes, and the counted repeats of a `.learnings/` entry, are separate occasions.
        occasion = lesson.context if lesson.kind == "episode" or "#" in lesson.context else name
        key = lesson.fingerprint, lesson.day, lesson.mark == "resolved", occasion
        if key not in first or (lesson.marked and not first[key].marked):
            first[key] = lesson
    return list(first.values())
