"""Gather what is worth a look at the start of a day. Nothing here writes, or records a visit."""

from __future__ import annotations

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from memtui.curator.fixes import KnownFix
from memtui.desk.left_off import LeftOff, left_off
from memtui.desk.visits import last_visit
from memtui.dream.types import Proposal
from memtui.memory import Memory
from memtui.queue.checkouts import without_repeats
from memtui.queue.queue import Queue
from memtui.store.handovers import Logged
from memtui.text.dates import local_day
from memtui.trajectories.sessions import Session

MOST_SESSIONS = 30
GIVEN_DAYS = 7
ERROR_DAYS = 30
CHART_WEEKS = 4
_FIRST_VISIT_DAYS = 7
_FEWEST_SESSIONS = 8
_MOST_ERRORS = 5
_DAY = 86_400


class Worked(NamedTuple):
    session: Session
    new: bool  # it went on after the last visit; on a first visit, in the last week
    left: LeftOff


class ChangedNote(NamedTuple):
    project: str
    file: str
    kind: str  # added, changed or deleted


class Day(NamedTuple):
    date: date
    episodes: int
    succeeded: int
    failed: int


class Today(NamedTuple):
    now: float
    since: float | None  # the last visit
    proposals: list[Proposal]
    changed: list[ChangedNote]
    new_sessions: int  # which may be more than are listed
    sessions: list[Worked]  # the new ones, and earlier ones if those are few
    errors: list[KnownFix]
    given: list[Logged]  # in the last GIVEN_DAYS, newest first
    days: list[Day]  # up to today, or to the last session if that is longer ago than they cover

    @property
    def waiting(self) -> int:
        return len(self.proposals) + len(self.changed)

    @property
    def unfinished(self) -> int:
        return sum(each.new and bool(each.left.unfinished) for each in self.sessions)

    @property
    def tokens(self) -> int:
        return sum(given.tokens for given in self.given)


def gather(memory: Memory, now: float) -> Today:
    library, each, since = memory.trajectories, memory.each(), last_visit(memory, now)
    start = now - _FIRST_VISIT_DAYS * _DAY if since is None else since
    new = library.count_sessions(start)
    latest = library.sessions(min(max(new, _FEWEST_SESSIONS), MOST_SESSIONS))
    last_worked = min(latest[0].last_time or now, now) if latest else now
    queues = without_repeats([one.queue for one in each], Queue.waiting)
    return Today(
        now=now,
        since=since,
        proposals=[proposal for queue in queues for proposal in queue],
        changed=[
            ChangedNote(one.project.key, revision.file, revision.kind)
            for one in each
            for revision in one.notes.unreviewed()
        ],
        new_sessions=new,
        sessions=[Worked(one, (one.last_time or 0) > start, left_off(library, one, now)) for one in latest],
        errors=memory.fixes.recurring(_MOST_ERRORS, since=last_worked - ERROR_DAYS * _DAY),
        given=memory.handovers.since(now - GIVEN_DAYS * _DAY),
        days=_days(memory, local_day(now), local_day(last_worked)) if latest else [],
    )


def _days(memory: Memory, today: date, last_worked: date) -> list[Day]:
    span = CHART_WEEKS * 7
    end = today if (today - last_worked).days < span else last_worked
    days = [end - timedelta(days=ago) for ago in reversed(range(span))]
    results = memory.trajectories.results_since(datetime.combine(days[0], time()).timestamp())
    ended = Counter((local_day(when), result) for when, result in results)
    counts = ((day, ended[day, "success"], ended[day, "failure"], ended[day, "unknown"]) for day in days)
    return [Day(day, good + bad + rest, good, bad) for day, good, bad, rest in counts]
