"""Gather what is worth a look at the start of a day. Nothing here writes, or records a visit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, NamedTuple

from memtui.desk.visits import last_visit
from memtui.memory import Memory
from memtui.text.dates import local_day
from memtui.trajectories.sessions import Session

if TYPE_CHECKING:
    from memtui.curator.fixes import KnownFix
    from memtui.desk.left_off import LeftOff
    from memtui.dream.types import Proposal
    from memtui.notes.review import Revision
    from memtui.store.handovers import Logged

MOST_SESSIONS = 30
GIVEN_DAYS = 7
ERROR_DAYS = 30
CHART_WEEKS = 4
_FIRST_VISIT_DAYS = 7
_FEWEST_SESSIONS = 12
_MOST_ERRORS = 5
_DAY = 86_400


class Worked(NamedTuple):
    session: Session
    new: bool  # it went on after the last visit; on a first visit, in the last week
    left: LeftOff | None = None

    @property
    def unfinished(self) -> str:
        return self.left.unfinished if self.left else ""


class ChangedNote(NamedTuple):
    project: str
    revision: Revision


class Day(NamedTuple):
    date: date
    episodes: int
    succeeded: int
    failed: int


class Today(NamedTuple):
    now: float
    since: float | None  # the last visit
    new_sessions: int  # which may be more than are listed
    sessions: list[Worked]  # the new ones, and earlier ones if those are few
    days: list[Day]  # up to today, or to the last session if that is longer ago than they cover
    whole: bool = False  # whether what follows, and where each session left off, has been gathered
    proposals: Sequence[Proposal] = ()
    changed: Sequence[ChangedNote] = ()
    errors: Sequence[KnownFix] = ()
    given: Sequence[Logged] = ()  # in the last GIVEN_DAYS, newest first

    @property
    def waiting(self) -> int:
        return len(self.proposals) + len(self.changed)

    @property
    def unfinished(self) -> int:
        return sum(each.new and bool(each.unfinished) for each in self.sessions)

    @property
    def tokens(self) -> int:
        return sum(given.tokens for given in self.given)


def glance(memory: Memory, now: float) -> Today:
    """The sessions and the chart, which take a few queries and no slow import."""
    library, since = memory.trajectories, last_visit(memory, now)
    start = now - _FIRST_VISIT_DAYS * _DAY if since is None else since
    new = library.count_sessions(start)
    latest = library.sessions(min(max(new, _FEWEST_SESSIONS), MOST_SESSIONS), own=True)
    worked = [Worked(session, (session.last_time or 0) > start) for session in latest]
    days = _days(memory, local_day(now), local_day(_last_worked(worked, now))) if worked else []
    return Today(now, since, new, worked, days)


def gather(memory: Memory, now: float) -> Today:
    from memtui.desk.left_off import left_off
    from memtui.queue.checkouts import without_repeats
    from memtui.queue.queue import Queue

    found, each, library = glance(memory, now), memory.each(), memory.trajectories
    queues = without_repeats([one.queue for one in each], Queue.waiting)
    since = _last_worked(found.sessions, now) - ERROR_DAYS * _DAY
    errors = memory.fixes.recurring(_MOST_ERRORS, since=since) + memory.fixes.unfixed(_MOST_ERRORS, since)
    return found._replace(
        whole=True,
        sessions=[one._replace(left=left_off(library, one.session, now)) for one in found.sessions],
        proposals=[proposal for queue in queues for proposal in queue],
        changed=[ChangedNote(one.project.key, change) for one in each for change in one.notes.unreviewed()],
        errors=sorted(errors, key=lambda known: -known.sessions)[:_MOST_ERRORS],
        given=memory.handovers.since(now - GIVEN_DAYS * _DAY),
    )


def _last_worked(sessions: Sequence[Worked], now: float) -> float:
    return min(sessions[0].session.last_time or now, now) if sessions else now


def _days(memory: Memory, today: date, last_worked: date) -> list[Day]:
    span = CHART_WEEKS * 7
    end = today if (today - last_worked).days < span else last_worked
    days = [end - timedelta(days=ago) for ago in reversed(range(span))]
    results = memory.trajectories.results_since(datetime.combine(days[0], time()).timestamp())
    ended = Counter((local_day(when), result) for when, result in results)
    counts = ((day, ended[day, "success"], ended[day, "failure"], ended[day, "unknown"]) for day in days)
    return [Day(day, good + bad + rest, good, bad) for day, good, bad, rest in counts]
