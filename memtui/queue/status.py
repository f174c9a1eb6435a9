"""Compute a proposal's status from the gates, the user's decisions and the files as they are now.

Decisions are applied on reading and never written into a theme, so undoing one takes effect at once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property

from memtui.config import DreamSettings
from memtui.dream import compare, errors, scoring, staging
from memtui.dream.types import (
    EvidenceLocation,
    Lesson,
    NotePassage,
    Proposal,
    Status,
    Theme,
    fingerprint,
    joined,
    spread,
)
from memtui.errors import BadInput
from memtui.notes.notebook import Notebook
from memtui.notes.team import TeamNotes
from memtui.notes.types import Note
from memtui.queue.elsewhere import covers
from memtui.store.dreams import Decision, Kind
from memtui.store.scope import Scope
from memtui.text.sanitize import counted


class CurrentFiles:
    """Checks a dream's evidence against the files. It reads on demand, and caches for one queue call."""

    def __init__(self, scope: Scope, notebook: Notebook, team_notes: TeamNotes) -> None:
        self._scope, self._notebook, self._team_notes = scope, notebook, team_notes
        self._lessons: dict[str, list[Lesson]] = {}

    def still_written(self, passage: NotePassage) -> bool:
        notebook, note = self._notebook, self._notes.get(passage.id)
        if note and compare.content(note).text == passage.text:
            return True
        return any(now.text == passage.text for now in compare.passages(notebook, passage.id))

    def has_wording(self, wording: str) -> bool:
        """Whether some note or rule has the sentence with this fingerprint."""
        return wording in self._wordings

    def user_rule(self, texts: Sequence[str]) -> NotePassage | None:
        """The user-level rule that says one of `texts`. Another project may have added it since the dream."""
        return next((rule for rule in self._user_rules for text in texts if covers(rule.text, text)), None)

    def locate(self, evidence: Sequence[Lesson]) -> tuple[EvidenceLocation, ...]:
        return tuple(map(self._locate, evidence))

    def _locate(self, lesson: Lesson) -> EvidenceLocation:
        if lesson.kind != "log" or lesson.source in self._unchanged:
            return EvidenceLocation(lesson, "there", lesson.line)
        # The log may have been renamed or archived, which keeps its day.
        sources = [
            source for source in self._logs if source.day == lesson.day or source.name == lesson.source
        ]
        found = [
            now for source in sources for now in self._read(source) if now.fingerprint == lesson.fingerprint
        ]
        if not found:
            return EvidenceLocation(lesson, "gone", lesson.line)
        now = min(found, key=lambda now: (now.source != lesson.source, abs(now.line - lesson.line)))
        moved = lesson._replace(source=now.source, line=now.line)
        return EvidenceLocation(moved, "there" if moved == lesson else "moved", now.line)

    def _read(self, source: staging.LessonSource) -> list[Lesson]:
        if source.name not in self._lessons:
            self._lessons[source.name] = []
            with suppress(OSError, BadInput):
                self._lessons[source.name] = source.read()
        return self._lessons[source.name]

    @cached_property
    def team_notes(self) -> compare.Written:
        return compare.in_team_notes(self._team_notes.list())

    @cached_property
    def _logs(self) -> list[staging.LessonSource]:
        return staging.log_sources(self._scope)[0]

    @cached_property
    def _unchanged(self) -> set[str]:
        return staging.unchanged(self._scope, self._logs)

    @cached_property
    def _notes(self) -> dict[str, Note]:
        return {note.id: note for note in self._notebook.list()}

    @cached_property
    def _user_rules(self) -> list[NotePassage]:
        files = [document.file for document in self._notebook.rules() if document.kind == "user rules"]
        return [passage for file in files for passage in compare.passages(self._notebook, file)]

    @cached_property
    def _wordings(self) -> set[str]:
        return {
            fingerprint(passage.text)
            for passage in (*compare.passages(self._notebook), *self.team_notes.passages)
        }


class StatusResolver:
    def __init__(
        self, decisions: Sequence[Decision], settings: DreamSettings, project: str, current: CurrentFiles
    ) -> None:
        self._settings = settings
        self._project = project
        self._current = current
        self._latest = {(decision.kind, decision.fingerprint): decision for decision in decisions}
        self._dropped = {f"{d.fingerprint}@{d.detail}" for d in decisions if d.kind == "drop"}
        self._merges: dict[int, list[str]] = defaultdict(list)
        for decision in decisions:
            if decision.kind == "merge":
                self._merges[decision.change].append(decision.fingerprint)

    def proposals(self, themes: Iterable[Theme]) -> list[Proposal]:
        """In the order of `_rank`."""
        kept = [theme for theme in map(self._without_dropped, themes) if _fingerprints(theme)]
        for fingerprints in self._merges.values():
            kept = _merged(kept, fingerprints)
        return sorted(map(self._proposal, kept), key=_rank)

    def _without_dropped(self, theme: Theme) -> Theme:
        lessons = tuple(lesson for lesson in theme.lessons if lesson.id not in self._dropped)
        if len(lessons) == len(theme.lessons):
            return theme
        return theme._replace(
            lessons=lessons, wording="" if theme.gated and theme.origin == "request" else theme.wording
        )

    def _decided(self, kind: Kind, theme: Theme) -> Decision | None:
        found = (self._latest.get((kind, key)) for key in (*_fingerprints(theme), *theme.akin))
        return max(filter(None, found), key=lambda decision: decision.change, default=None)

    def _proposal(self, theme: Theme) -> Proposal:
        rejected, approved = self._decided("reject", theme), self._decided("approve", theme)
        if rejected and not (approved and approved.change > rejected.change):
            return self._with(theme, "rejected", "rejected" + (rejected.detail and f": {rejected.detail}"))
        if approved:
            if (again := self._since_approval(theme, approved)) is None:
                return self._with(theme, "approved", "approved already")
            theme = again
        proposal = self._undecided(theme)
        snoozed = self._decided("snooze", theme)
        if snoozed and snoozed.detail > str(date.today()) and proposal.status in ("waiting", "held"):
            return proposal._replace(status="snoozed", reason=f"snoozed until {snoozed.detail}")
        return proposal

    def _since_approval(self, theme: Theme, approved: Decision) -> Theme | None:
        """An approved theme with only its later lessons, if those pass the gates and no note says it."""
        day, _, wording = approved.detail.partition(" ")
        since = tuple(lesson for lesson in theme.lessons if str(lesson.day) > day)
        again = theme._replace(
            lessons=since, tasks=(), wording=theme.wording if theme.origin == "error" else ""
        )
        if not theme.gated or not _fingerprints(again) or self._undecided(again).status != "waiting":
            return None
        # The human may have put it in words that no comparison would recognise.
        return None if not theme.reason and self._current.has_wording(wording) else again

    def _undecided(self, theme: Theme) -> Proposal:
        note = theme.note
        if theme.kept and not self._current.still_written(theme.kept):
            return self._with(theme, "known", f"{theme.kept.file} changed after the dream")
        if note and (theme.known or theme.reason) and not self._current.still_written(note):
            if theme.action == "prune":
                return self._with(theme, "known", f"{note.file} changed after the dream")
            theme = theme._replace(action="promote", note=None, known=False, reason="")
        elif note and theme.known:
            return self._with(theme, "known", f"already in {note.file}:{note.line}")
        is_new = theme.action == "promote" and theme.by != "human"
        # Team notes come and go between dreams, so they are compared here.
        if is_new and (said := self._current.team_notes.saying(theme)):
            return self._with(theme._replace(note=said), "known", f"already in {said.file}:{said.line}")
        proposal = self._with(theme, "waiting", theme.reason)
        if theme.hold:
            return proposal._replace(status="held", reason=theme.hold)
        missed = [gate for gate in proposal.gates if not gate.passed]
        if missed:
            # Days come first: they are what a near miss usually lacks, and the score follows from them.
            missed = sorted(missed, key=lambda gate: gate.name != "days")
            return proposal._replace(status="held", reason=", ".join(map(str, missed)))
        if is_new and (rule := self._current.user_rule((proposal.text, *proposal.wordings))):
            return proposal._replace(status="known", reason=f"already in {rule.file}:{rule.line}", note=rule)
        return proposal._replace(reason=theme.reason or _waiting_reason(proposal))

    def _with(self, theme: Theme, status: Status, reason: str) -> Proposal:
        text = theme.wording or scoring.wording(theme.lessons)
        parts = scoring.score_parts(theme, text) if theme.gated else ()
        if theme.origin == "error" and theme.gated:
            parts = errors.score_parts(theme)
        total = max(0.0, round(sum(part.points for part in parts), 2)) if theme.gated else 1.0
        return Proposal(
            id=theme.id,
            action=theme.action,
            text=text,
            score=total,
            reason=reason,
            evidence=theme.lessons,
            gates=scoring.gates(theme, total, self._settings) if theme.gated else (),
            parts=parts,
            status=status,
            note=theme.note,
            by=theme.by,
            project=self._project,
            overrules=bool(theme.reason) and theme.action != "prune",
            origin=theme.origin,
            wordings=theme.wordings,
        )


def _rank(proposal: Proposal) -> tuple[object, ...]:
    """The user's own proposals, the dream's by score, agents' (which have none), prunes, and said once."""
    return (
        proposal.said_once,
        proposal.action == "prune",
        {"human": 0, "dream": 1}.get(proposal.by, 2),
        -proposal.score,
        -len(proposal.evidence),
        -proposal.evidence[-1].day.toordinal(),
        proposal.id,
    )


def _fingerprints(theme: Theme) -> list[str]:
    """The keys of decisions: marked lessons only, since unmarked ones may move to another theme."""
    return [lesson.fingerprint for lesson in theme.lessons if lesson.marked]


def _merged(themes: list[Theme], fingerprints: list[str]) -> list[Theme]:
    """Merge the themes that have these fingerprints. The one named first keeps its id."""
    rank = {fingerprint: at for at, fingerprint in reversed(list(enumerate(fingerprints)))}
    named = [theme for theme in themes if not rank.keys().isdisjoint(_fingerprints(theme))]
    if len(named) < 2:
        return themes
    named.sort(key=lambda theme: min(rank.get(key, len(fingerprints)) for key in _fingerprints(theme)))
    whole = joined(named)._replace(wording=named[0].wording or scoring.wording(named[0].lessons))
    ids = {theme.id for theme in named}
    return [whole, *(theme for theme in themes if theme.id not in ids)]


def _waiting_reason(proposal: Proposal) -> str:
    if proposal.said_once:
        return f"said once, on {proposal.evidence[-1].day}"
    if not proposal.gates:
        return f"proposed by {proposal.by}"
    recalls, contexts, *_ = (int(gate.value) for gate in proposal.gates)
    return (
        f"{counted(recalls, 'recall')} in {counted(contexts, 'context')} {spread(proposal.evidence, 'from')}"
    )
