"""Did an approved rule work? How often it came up before and since, and whether the agent loads it.

All of it is computed on reading, from the last dream's themes and the files as they are now.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memtui.dream import compare, records
from memtui.dream.types import Lesson, NotePassage, Theme, fingerprint
from memtui.errors import NotFound
from memtui.notes.notebook import Notebook
from memtui.notes.team import TeamNotes
from memtui.queue.audience import Audience, named
from memtui.search.corpus import LoadedText, SearchableNotes
from memtui.store import dreams as rows
from memtui.store import journal
from memtui.store.dreams import Decision
from memtui.store.scope import Scope
from memtui.store.team_notes import PREFIX
from memtui.text.dates import local_day
from memtui.text.sanitize import counted, one_line
from memtui.text.secrets import redact
from memtui.text.sentences import sentences
from memtui.trajectories.library import Library


class ApprovedRule(NamedTuple):
    text: str
    project: str
    approved: date
    before: int  # episodes and log sections in which it came up, through the day of its approval
    since: int
    last: date | None  # when it last came up since
    note: NotePassage | None  # where it is written now
    loaded: bool  # by every agent with which it came up since; if there is none, by any
    loading: str  # the same in words


class FollowUp:
    def __init__(
        self,
        scope: Scope,
        notebook: Notebook,
        notes: SearchableNotes,
        library: Library,
        team_notes: TeamNotes,
    ) -> None:
        self._team_notes = team_notes
        self._scope, self._notebook, self._notes, self._library = scope, notebook, notes, library

    def rules(self) -> list[ApprovedRule]:
        """Each approval that stands. Those that still come up are first, then the newest."""
        db, key = self._scope.db, self._scope.project.key
        approvals: dict[tuple[int, str], list[Decision]] = defaultdict(list)
        for decision in rows.decisions(db, key):
            if decision.kind == "approve":
                approvals[decision.change, decision.detail.partition(" ")[2]].append(decision)
        if not approvals:
            return []
        themes = defaultdict(list)
        for theme in map(records.theme_from, rows.themes(db, key).values()):
            if theme.action != "prune":
                for known in {
                    *(lesson.fingerprint for lesson in theme.lessons if lesson.marked),
                    *theme.akin,
                }:
                    themes[known].append(theme)
        in_team = compare.in_team_notes(self._team_notes.list()).passages
        written = {
            fingerprint(start): passage
            for passage in reversed([*compare.passages(self._notebook), *in_team])
            for start in sentences(passage.text)[:1]
        }
        loaded, found = self._notes.loaded(), {}
        for (change, wording), made in approvals.items():
            entry, note = journal.find(db, key, change), written.get(wording)
            # A prune's decision has no text, nor has one whose session was forgotten.
            if entry and (note or all(decision.text for decision in made)):
                own = list({theme.id: theme for one in made for theme in themes[one.fingerprint]}.values())
                found[wording or change] = self._rule(made, own, local_day(entry.time), note, loaded)
        return sorted(found.values(), key=lambda rule: (rule.since, rule.approved), reverse=True)

    def _rule(
        self,
        made: Sequence[Decision],
        themes: Sequence[Theme],
        approved: date,
        note: NotePassage | None,
        loaded: LoadedText,
    ) -> ApprovedRule:
        # Teammates' agents do not load the user's rules, so what they are told says nothing of them.
        own = (lesson for theme in themes for lesson in theme.lessons if not lesson.author)
        lessons = [lesson for lesson in own if lesson.kind in ("log", "episode")]
        occasions = {(one.day, one.context): one for one in lessons if one.mark not in ("fixed", "resolved")}
        since = [lesson for lesson in occasions.values() if lesson.day > approved]
        text = (
            note.text if note else next((theme.wording for theme in themes if theme.wording), made[-1].text)
        )
        is_loaded, loading = self._loading(note, loaded, since)
        return ApprovedRule(
            text=one_line(redact(text)),
            project=self._scope.project.key,
            approved=approved,
            # The decisions outlive a theme that was said once, or whose logs are gone.
            before=max(len(occasions) - len(since), len(made)),
            since=len(since),
            last=max((lesson.day for lesson in since), default=None),
            note=note,
            loaded=is_loaded,
            loading=loading,
        )

    def _loading(
        self, note: NotePassage | None, loaded: LoadedText, since: Sequence[Lesson]
    ) -> tuple[bool, str]:
        if note is None:
            return False, "no note or rules file has the approved wording any more"
        if note.file.startswith(PREFIX):
            return False, "a team note is not loaded; it is given in payloads and briefs"
        audience = Audience(self._scope, self._library)
        readers = set(audience.seen_by(note.file))
        if not readers:
            return False, f"no agent loads {note.file} by itself"
        if deaf := self._agents(since) - readers:
            return False, f"{note.file} is not loaded by {named(deaf)}, where it came up"
        if loaded.says(note.text):
            return (
                True,
                f"it is loaded in every session of {named(audience.sessions.keys() & readers or readers)}",
            )
        if f"{note.file})" in loaded.index:
            return False, f"only the index line of {note.file} is loaded, and it does not state the rule"
        return False, f"the part of the index that is loaded does not have {note.file}"

    def _agents(self, lessons: Sequence[Lesson]) -> set[str]:
        agents: set[str] = set()
        for trajectory in {lesson.trajectory for lesson in lessons if lesson.trajectory}:
            with suppress(NotFound):
                agents.add(self._library.trajectory(trajectory).agent)
        return agents - {"generic"}


def _counts(rule: ApprovedRule) -> str:
    """`4 times before its approval on 2031-05-04, 2 since, last on 2031-05-09`."""
    since = f"{rule.since:,} since, last on {rule.last}" if rule.since else "not since"
    return f"{counted(rule.before, 'time')} before its approval on {rule.approved}, {since}"


def describe(rules: Sequence[ApprovedRule]) -> str:
    """The rules as plain text."""
    lines = ["Approved rules"]
    for rule in rules:
        lines += [f"  {'!' if rule.since else '-'} {rule.text}", f"    came up {_counts(rule)}"]
        if rule.since or not rule.loaded:
            lines.append(f"    {'still comes up' if rule.since else 'not loaded'}: {rule.loading}")
    return "\n".join(lines)
