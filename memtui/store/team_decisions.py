"""The decisions that a team's members have shared, and those made here that may be."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from memtui.store.database import Database, among

Verdict = Literal["approve", "reject"]
VERBS: dict[Verdict, str] = {"approve": "approved", "reject": "rejected"}


class DecidedLesson(NamedTuple):
    fingerprint: str
    text: str
    trajectory: int


class TeamDecision(NamedTuple):
    author: str
    id: str
    kind: Verdict
    time: float
    reason: str
    here: bool  # made on this machine
    lessons: tuple[DecidedLesson, ...]  # oldest first

    @property
    def text(self) -> str:
        return self.lessons[-1].text

    @property
    def verb(self) -> str:
        return VERBS[self.kind]


class OwnDecision(NamedTuple):
    kind: Verdict
    time: float
    reason: str
    stands: bool  # it was not undone
    lessons: tuple[DecidedLesson, ...]


def listed(db: Database, remote: str) -> list[TeamDecision]:
    """Newest first."""
    rows = db.rows(
        "SELECT author, id, kind, time, reason, here, fingerprint, text, trajectory FROM team_decisions"
        " WHERE remote = ? ORDER BY time DESC, author, id, rowid",
        (remote,),
    )
    return [
        TeamDecision._make([*head, tuple(DecidedLesson(*row[6:]) for row in own)])
        for head, own in groupby(rows, key=lambda row: row[:6])
    ]


def add(db: Database, remote: str, decision: TeamDecision) -> None:
    rows = [(remote, *decision[:-1], *lesson) for lesson in decision.lessons]
    db.run_many("INSERT INTO team_decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def own(db: Database, keys: Sequence[str]) -> list[OwnDecision]:
    """Approvals and rejections that concern no personal note and no forgotten session.

    Lessons that are not from a session, such as those of daily logs, are left out.
    """
    where, values = among("c.project", keys)
    rows = db.rows(
        "SELECT d.change, d.proposal, d.kind, d.detail, d.shareable, c.time, c.state,"
        " d.fingerprint, d.text, d.trajectory FROM decisions d JOIN changes c ON c.id = d.change"
        f" WHERE {where} AND d.kind IN ('approve', 'reject') AND d.shareable AND d.trajectory IS NOT NULL"
        " ORDER BY d.change, d.proposal, d.detail, d.rowid",
        values,
    )
    found = []
    for (_, proposal, kind, detail, count, time, state), same in groupby(rows, key=lambda row: row[:7]):
        lessons = tuple(DecidedLesson(*row[7:]) for row in same)
        if len(lessons) == count:
            reason = detail if kind == "reject" and proposal else ""
            found.append(OwnDecision(kind, time, reason, state == "done", lessons))
    return found
