"""Check a lesson that a person or an agent wrote, and make a theme of it."""

from __future__ import annotations

import time
from datetime import date

from memtui.dream import compare, extract, records
from memtui.dream.clustering import new_id
from memtui.dream.concepts import Similarity
from memtui.dream.decisions import DecidedLessons
from memtui.dream.types import Lesson, Theme, fingerprint
from memtui.errors import BadInput
from memtui.notes.notebook import Notebook
from memtui.store import dreams as rows
from memtui.store.scope import Scope
from memtui.text.sanitize import one_line, plain
from memtui.text.secrets import redact
from memtui.trajectories.library import Library
from memtui.trajectories.types import PAYLOAD_MARK, Episode, Step

LONGEST_TEXT = 2_000


def lesson_text(text: str) -> str:
    """`text` without control characters. Raises BadInput if it is empty or too long."""
    text = plain(text).strip()
    if not any(letter.isalnum() for letter in text):
        raise BadInput("the text is empty")
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"the text has {len(text):,} characters; a lesson may have {LONGEST_TEXT:,}")
    return text


def proposed_theme(
    scope: Scope,
    notebook: Notebook,
    library: Library,
    text: str,
    by: str,
    episode: Episode | str | None,
    step: Step | int | None,
) -> Theme:
    """A theme that no dream found: an agent's over MCP, or the user's from a step."""
    text, key = redact(lesson_text(text)), scope.project.key
    if PAYLOAD_MARK in text:
        raise BadInput("the text quotes one of memtui's own payloads, which cannot become a lesson")
    by = one_line(by, 40)
    by = "agent" if by in ("", "dream") else by
    lesson = Lesson(
        text=text,
        source=by,
        line=0,
        day=date.today(),
        mark="label",
        context=by,
        fingerprint=fingerprint(text),
        kind="remark",
    )
    if episode is not None:
        lesson = _in_episode(library, lesson, episode, step)
    themes = [records.theme_from(data) for data in rows.themes(scope.db, key).values()]
    own = next(
        (t.id for t in themes if t.by != "dream" and t.lessons[0].fingerprint == lesson.fingerprint), ""
    )
    theme = Theme(
        id=own or new_id(key, f"remark {lesson.fingerprint}", {t.id for t in themes}),
        lessons=(lesson,),
        wording=text,
        by=by,
    )
    similarity = Similarity(lesson.text for known in (*themes, theme) for lesson in known.lessons)
    theme = compare.NoteComparer(notebook).compared(theme)
    if theme.reason:
        theme = theme._replace(reason=f"proposed by {by}; {theme.reason}")
    if by == "human":
        return theme._replace(known=False)  # they can see the closest note, and judge for themselves
    return theme._replace(akin=DecidedLessons(rows.decisions(scope.db, key), similarity).akin(theme))


def _in_episode(library: Library, lesson: Lesson, episode: Episode | str, step: Step | int | None) -> Lesson:
    episode = library.episode(episode) if isinstance(episode, str) else episode
    if not isinstance(step, Step):
        steps, number = library.steps(episode), 1 if step is None else step
        if not 0 < number <= len(steps):
            raise BadInput(f"episode {episode.id} has no step {number}")
        step = steps[number - 1]
    dated = step._replace(time=step.time or episode.time or time.time())
    return extract.lesson_at(episode, dated, lesson.text, "label") or lesson
