"""The diary: one entry for each dream. OpenClaw's own diary and reports are shown beside it."""

from __future__ import annotations

import time
from collections import Counter
from datetime import date, datetime, timedelta
from typing import NamedTuple

from memtui.dream import records
from memtui.dream.types import DiaryEntry, Lesson, Proposal, Report, fingerprint
from memtui.errors import BadInput, NotFound
from memtui.notes import files
from memtui.notes.files import find_learnings
from memtui.store import dreams as rows
from memtui.store.scope import Scope
from memtui.text.dates import days_in
from memtui.text.sanitize import counted, plain
from memtui.text.secrets import redact
from memtui.trajectories.library import Library

__all__ = ["Diary", "DiaryEntry", "DreamResult", "describe"]

_NAMED = 10
_GATES = ("recalls", "contexts", "days", "score")
_NIGHT_ENDS = 3  # o'clock, when the scheduled dream runs
_REASONS = {
    "known": "already in notes",
    "approved": "approved earlier",
    "rejected": "rejected by you",
    "snoozed": "snoozed",
}
_MISSES = {
    "days": "too few days",
    "contexts": "too few contexts",
    "recalls": "too few recalls",
    "score": "low score",
}


class DreamResult(NamedTuple):
    """What one dream read and proposed."""

    day: date
    logs: int
    episodes: int
    lessons: list[Lesson]
    proposals: list[Proposal]
    auto_approved: list[Proposal]
    notices: list[str]


class Diary:
    def __init__(self, scope: Scope, library: Library) -> None:
        self._scope, self._library = scope, library

    def entries(self, limit: int | None = None) -> list[DiaryEntry]:
        """Newest first."""
        key = self._scope.project.key
        return [records.entry_from(stored, key) for stored in rows.diary(self._scope.db, key, limit)]

    def due(self) -> bool:
        """Whether a night has passed without a dream, and there is something to dream about."""
        scope = self._scope
        night = (datetime.now() - timedelta(hours=_NIGHT_ENDS)).date()
        since = {str(night), str(date.today())}
        if scope.read_only or any(rows.diary(scope.db, scope.project.key, 1, day) for day in since):
            return False
        scan = files.scan(scope.project)
        return bool(scan.logs or scan.notes or find_learnings(scope.project) or self._library.count())

    def reports(self) -> list[Report]:
        """OpenClaw's DREAMS.md, then its phase reports, newest first."""
        folder = self._scope.project.memory_dir
        own = [found for found in files.walk(folder, deep=False)[0] if found.file.lower() == "dreams.md"]
        phases = [
            Report(found.file, f"{found.path.parent.name} {files.stem(found.file)}", *days_in(found.file)[:1])
            for found in files.walk(folder, "memory/dreaming/")[0]
        ]
        phases.sort(key=lambda report: report.day or date.min, reverse=True)
        return [*(Report(found.file, found.file) for found in own), *phases]

    def read(self, file: str) -> str:
        """The text of one of `reports`, safe to show."""
        if file not in {report.file for report in self.reports()}:
            raise NotFound(f"{file}: not one of OpenClaw's dream reports")
        try:
            return redact(plain(files.read_text(self._scope.project.memory_dir / file)))
        except OSError as error:
            raise BadInput(f"{file}: {files.cause_of(error)}") from None

    def write(self, result: DreamResult, model_tokens: int) -> DiaryEntry:
        """Add the dream's entry, unless the day's last entry has the same content."""
        from memtui.dream.scoring import near_misses  # it compiles many patterns, which reading needs none of

        db, key, day = self._scope.db, self._scope.project.key, str(result.day)
        entry = _counts(result, key)._replace(model_tokens=model_tokens)
        # Scores are left out, since they also move with the user's decisions.
        left = [f"{one.id} {one.status} {len(one.evidence)} {one.text}" for one in result.proposals]
        digest = fingerprint(str(entry.staged), *entry.notices, *sorted(left))
        with db.transaction():
            if [stored.digest for stored in rows.diary(db, key, 1, day)] != [digest]:
                waiting = [one for one in result.proposals if one.status == "waiting"]
                repeated = [one for one in near_misses(result.proposals) if _recalls(one) > 1]
                named = [
                    records.stored_diary_theme(one, survived=survived)
                    for survived, some in ((True, result.auto_approved + waiting), (False, repeated))
                    for one in some[:_NAMED]
                ]
                rows.add_entry(db, key, day, digest, records.entry_json(entry), named)
            return records.entry_from(rows.diary(db, key, 1, day)[0], key)


def describe(entry: DiaryEntry) -> str:
    """An entry as plain text."""
    lines = [
        f"Dream of {entry.date}: {counted(entry.logs, 'log')}, {counted(entry.episodes, 'episode')}",
        f"  staged {entry.staged:,}, themes {entry.themes:,}, proposed {entry.proposed:,}",
        "  left after each gate: " + ", ".join(f"{name} {left:,}" for name, left in entry.gates.items()),
    ]
    if entry.rejected:
        lines.append("  not proposed: " + ", ".join(f"{why} {n:,}" for why, n in entry.rejected.items()))
    if entry.auto_approved:
        lines.append(f"  approved unattended: {entry.auto_approved:,}")
    if entry.model_tokens:
        lines.append(f"  Model: {counted(entry.model_tokens, 'token')}")
    for title, themes in (("Survivors", entry.survivors), ("Near misses", entry.near_misses)):
        lines += [title] if themes else []
        lines += ["  " + rows.THEME_LINE.format_map(one._asdict()) for one in themes]
    return "\n".join([*lines, *(f"Notice: {notice}" for notice in entry.notices)])


def _counts(result: DreamResult, project: str) -> DiaryEntry:
    themes = [proposal for proposal in result.proposals if proposal.gates]
    gates = {
        name: sum(all(gate.passed for gate in theme.gates[: at + 1]) for theme in themes)
        for at, name in enumerate(_GATES)
    }
    unattended = {proposal.id for proposal in result.auto_approved}
    out = Counter(_why_not(one) for one in themes if one.status != "waiting" and one.id not in unattended)
    supporting = {lesson for theme in themes for lesson in theme.evidence if not lesson.marked}
    return DiaryEntry(
        date=result.day,
        project=project,
        time=time.time(),
        logs=result.logs,
        episodes=result.episodes,
        staged=sum(lesson.marked for lesson in result.lessons) + len(supporting),
        themes=len(themes),
        gates=gates,
        proposed=sum(proposal.status == "waiting" for proposal in result.proposals) + len(unattended),
        rejected=dict(out.most_common()),
        auto_approved=len(unattended),
        notices=tuple(result.notices),
    )


def _why_not(theme: Proposal) -> str:
    if theme.status != "held":
        return _REASONS[theme.status]
    missed = {gate.name for gate in theme.gates if not gate.passed}
    return next((why for name, why in _MISSES.items() if name in missed), "resolved or contradicted")


def _recalls(theme: Proposal) -> float:
    return theme.gates[0].value if theme.gates else 0
