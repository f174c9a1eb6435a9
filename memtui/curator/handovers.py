"""Hand-overs: the payloads that agents really received, what came of them, and how they were rated."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from memtui.errors import BadInput, Busy, NotFound
from memtui.store import handovers as rows
from memtui.store.handovers import GivenSource, HandoverMoment, Logged
from memtui.text.sanitize import one_line, plain, well_formed
from memtui.text.secrets import redact
from memtui.text.truncate import clip

if TYPE_CHECKING:
    from memtui.curator.types import Payload
    from memtui.store.scope import Scope
    from memtui.trajectories.library import Library
    from memtui.trajectories.types import Episode

__all__ = ["GivenSource", "Handover", "Handovers"]

LONGEST_TASK = 2_000


class Handover(NamedTuple):
    id: str  # the payload's
    project: str
    session: str
    via: str  # hook, mcp, run or cli
    time: float
    task: str
    text: str
    tokens: int
    curator: str
    sources: tuple[GivenSource, ...]  # best first
    helpful: bool | None  # None until it is rated
    episode: Episode | None  # the work that followed, with its outcome, once its log is synced
    moment: HandoverMoment = "task"
    subagent: str = ""

    @property
    def logged(self) -> Logged:
        return Logged(**{field: getattr(self, field) for field in Logged._fields})


class Handovers:
    def __init__(self, scope: Scope, library_of: Callable[[str], Library]) -> None:
        self._scope, self._library_of = scope, library_of
        self._db = scope.db

    def log(
        self,
        payload: Payload,
        session: str = "",
        via: str = "cli",
        *,
        at: float | None = None,
        moment: HandoverMoment = "task",
    ) -> None:
        """Record that an agent received `payload`. If the store is busy the record waits in a file."""
        self.keep_pending(payload, session, via, at=at, moment=moment)
        self.flush()

    def keep_pending(
        self,
        payload: Payload,
        session: str,
        via: str,
        *,
        at: float | None = None,
        moment: HandoverMoment = "task",
        subagent: str = "",
    ) -> None:
        """Write the hand-over to a pending file, without waiting for the store. It counts at once."""
        logged = Logged(
            id=payload.id,
            project=self._scope.project.key,
            session=well_formed(session),
            via=via,
            time=_or_present(at),
            task=_as_logged(payload.task),
            text=well_formed(payload.text),
            tokens=payload.tokens,
            curator=payload.curator,
            sources=tuple(_given(payload, position) for position in range(len(payload.sources))),
            moment=moment,
            subagent=well_formed(subagent),
        )
        rows.keep_pending(self._db, logged)

    def flush(self, at_least: int = 1) -> None:
        """Move pending hand-overs into the store, if there are that many and it is not busy."""
        with suppress(Busy):
            rows.flush_pending(self._db, at_least)

    def can_flush(self, seconds: float) -> bool:
        """Whether the store is free, or comes free within about `seconds`."""
        end = time.monotonic() + seconds
        while True:
            with suppress(Busy), self._db.transaction():
                return True
            if time.monotonic() >= end:
                return False

    def count(self) -> int:
        return len(rows.latest(self._db, self._scope.keys, None))

    def get(self, payload_id: str) -> Handover:
        """A payload's latest hand-over. A unique start of its id will do."""
        return self._joined([self._find(payload_id)])[0]

    def recent(self, limit: int | None = 20, moment: HandoverMoment | None = None) -> list[Handover]:
        """Newest first, of one moment or of all."""
        return self._joined(rows.latest(self._db, self._scope.keys, limit, moment))

    def since(self, start: float) -> list[Logged]:
        """Newest first, without the work that followed each."""
        return rows.since(self._db, self._scope.keys, start)

    def in_context(
        self, session: str, subagent: str, moment: HandoverMoment, now: float | None = None
    ) -> list[Logged]:
        """What a session or its subagent has received at one moment since it last compacted."""
        held = rows.in_context(self._db, well_formed(session), well_formed(subagent), _or_present(now))
        return [given for given in held if given.moment == moment]

    def drop_context(
        self, session: str, subagent: str, now: float | None = None, patience: float = 0.0
    ) -> None:
        """Record a compaction, after which anything may be given again. Raises Busy if the store stays so."""
        context = (well_formed(session), well_formed(subagent), _or_present(now))
        if rows.in_context(self._db, *context):
            self.can_flush(patience)
            rows.drop_context(self._db, *context)

    def repeats(
        self, payload: Payload, session: str, subagent: str, moment: HandoverMoment, now: float | None = None
    ) -> bool:
        """Whether a context already holds a brief, this fix, or this task's payload or a source of it."""
        held = self.in_context(session, subagent, moment, now)
        if moment == "start":
            return bool(held)
        if moment == "failure":
            from memtui.trajectories.failures import signature

            # The task of such a payload is the error's line.
            error = signature(_as_logged(payload.task))
            return any(signature(given.task) == error for given in held)
        ids, task = {source.id for source in payload.sources}, _as_logged(payload.task).casefold().split()
        return any(
            given.task.casefold().split() == task or any(source.id in ids for source in given.sources)
            for given in held
        )

    def rate(self, payload_id: str, helpful: bool | None, source: str | None = None) -> Handover:
        """Rate a payload's latest hand-over, or one of its sources. None takes a rating back.

        `source` is a source's id, or its number in the payload.
        """
        self._db.require_writable()
        rows.flush_pending(self._db)
        given = self._find(payload_id)
        rows.rate(self._db, given, helpful, None if source is None else _position(given, source))
        return self.get(given.id)

    def best_rated(self, limit: int = 3) -> list[Handover]:
        """Helpful payloads for tasks, by their rating, their sources' ratings, a later success, then time."""
        rated = rows.rated(self._db, self._scope.keys)
        liked = [given for given in rated if given.moment == "task" and given.helpful is not False]
        best: dict[str, Handover] = {}
        for given in sorted(self._joined(liked), key=_rating_order, reverse=True):
            best.setdefault(given.id, given)
        return list(best.values())[:limit]

    def _find(self, payload_id: str) -> Logged:
        prefix = well_formed(payload_id).strip()
        found = rows.starting_with(self._db, prefix) if prefix else []
        found = [given for given in found if given.id == prefix] or found
        if not found:
            raise NotFound(f"no payload {payload_id!r} was handed over; `memtui rate` lists those that were")
        if len(ids := sorted({given.id for given in found})) > 1:
            raise BadInput(f"{payload_id!r} could be any of {', '.join(ids[:5])}")
        return found[0]

    def _joined(self, logged: Iterable[Logged]) -> list[Handover]:
        from memtui.curator.matching import EpisodeMatcher  # the hook never joins

        matcher = EpisodeMatcher(self._library_of)
        return [Handover(**given._asdict(), episode=matcher.episode_after(given)) for given in logged]


def _or_present(now: float | None) -> float:
    return time.time() if now is None else now


def _as_logged(task: str) -> str:
    # Redact more than is kept, so that the cut cannot leave half a secret unrecognised.
    return clip(redact(plain(task[: LONGEST_TASK * 4])).strip(), LONGEST_TASK)


def _given(payload: Payload, position: int) -> GivenSource:
    source = payload.sources[position]
    cited = [cite for line in payload.lines for cite in line.citations if cite.source == position]
    return GivenSource(
        kind=source.kind,
        id=well_formed(source.id),
        trajectory=source.trajectory,
        project=source.project,
        title=one_line(source.title, 200),
        cited=tuple(sorted({cite.step for cite in cited})),
        step_ids=tuple(dict.fromkeys(cite.step_id for cite in cited if cite.step_id)),
        why=source.why,
    )


def _position(given: Logged, source: str) -> int:
    ids = [known.id for known in given.sources]
    numbers = [str(number) for number in range(1, len(ids) + 1)]
    for names in (ids, numbers):
        if source in names:
            return names.index(source)
    near = [position for position, known in enumerate(ids) if source and known.startswith(source)]
    if len(near) == 1:
        return near[0]
    choices = ", ".join(f"{number} ({known})" for number, known in zip(numbers, ids, strict=True))
    raise NotFound(f"payload {given.id} has no source {source!r}; it has {choices}")


def _rating_order(given: Handover) -> tuple[bool, int, bool, float]:
    votes = sum(1 if source.helpful else -1 for source in given.sources if source.helpful is not None)
    succeeded = given.episode is not None and given.episode.outcome.result == "success"
    return bool(given.helpful), votes, succeeded, given.time
