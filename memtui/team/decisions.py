"""Sync who approved or rejected what.

A decision leaves with the words of its lessons, which are in shared sessions anyway. The wording that was
approved stays, since it may now be a personal note.
"""

from __future__ import annotations

from typing import Any

from memtui.store import team_citing, team_decisions
from memtui.store.team_decisions import DecidedLesson, TeamDecision
from memtui.team.citing import CitingFeed, Outbound
from memtui.team.link import Link
from memtui.team.outgoing import Outgoing
from memtui.text.sanitize import one_line
from memtui.text.secrets import redact

_MOST_LESSONS = 50
_LONGEST_TEXT = 500


class DecisionFeed(CitingFeed):
    noun = "decision"
    TABLE, LOCAL = "decisions", "team_decisions"
    COLUMNS = ("kind", "time", "reason", "fingerprints", "lessons")

    def outbound(self, me: str) -> list[Outbound]:
        made = team_decisions.own(self._db, self._keys)
        if not made:
            return []
        out, found = Outgoing(self._scope), []
        for kind, time, reason, stands, every in made:
            if any(out.is_personal(text) for text in (reason, *(lesson.text for lesson in every))):
                continue
            lessons = every[-_MOST_LESSONS:]
            # Each lesson's session comes first, in the lessons' order.
            cited = (*lessons, *every[:-_MOST_LESSONS])
            content: dict[str, object] = {
                "kind": kind,
                "time": time,
                "reason": one_line(out.text(reason), _LONGEST_TEXT),
                "fingerprints": [lesson.fingerprint for lesson in lessons],
                "lessons": [one_line(out.text(lesson.text), _LONGEST_TEXT) for lesson in lessons],
            }
            cites = tuple(team_citing.shared_name(self._db, lesson.trajectory, me) for lesson in cited)
            found.append(Outbound(cites, content, stands))
        return found

    def store(self, link: Link, author: str, row: Any, cited: list[tuple[int, str] | None]) -> bool:
        # A lesson of a session that was forgotten on this machine does not come back.
        lessons = tuple(
            DecidedLesson(one_line(fingerprint, 32), _safe(text), session[0])
            for fingerprint, text, session in zip(row.fingerprints, row.lessons, cited, strict=False)
            if session
        )
        here = row.origin == link.origin and row.author == link.me
        made = TeamDecision(author, row.id, row.kind, row.time, _safe(row.reason), here, lessons)
        team_decisions.add(self._db, link.remote, made)
        return bool(lessons) and not here


def _safe(text: str) -> str:
    return one_line(redact(one_line(text)), _LONGEST_TEXT)
