"""Find the few past episodes, notes and log sections that bear on a task."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from memtui.curator.candidates import Candidate, Moment, Pool, episode_source, gather, latest, page_candidate
from memtui.curator.choose import are_near_copies, choose, scored
from memtui.curator.confidence import confidence
from memtui.curator.paper import by_paper
from memtui.curator.payload import Retrieval, RetrieverName, Source
from memtui.curator.weights import Weights, weights_of
from memtui.curator.written import find_page
from memtui.errors import BadInput
from memtui.scope import Scope
from memtui.store import search as rows
from memtui.store.trajectories import key_of
from memtui.trajectories.library import Library

_MOST_SKIPPED = 60
_PAST_THE_COPIES = 150


class Retriever:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def retrieve(
        self,
        task: str,
        *,
        method: RetrieverName = "blend",
        count: int = 3,
        pin: Sequence[str] = (),
        drop: Collection[str] = (),
        not_session: str = "",
        before: float | None = None,
    ) -> Retrieval:
        """At most `count` sources, best first, and none when nothing matches.

        `pin` and `drop` are source ids; pinned ones come first, however many. `not_session` leaves out a
        session with its subagents, and `before` whatever had not ended by that time.
        """
        if method not in ("blend", "paper"):
            raise BadInput(f"the retriever must be blend or paper, not {method!r}")
        moment = Moment(not_session, before)
        pool = gather(self._scope, task, moment, min(len(drop) + max(count - 3, 0), _MOST_SKIPPED))
        weights = weights_of(self._scope)
        pinned = [self._candidate(pool, id) for id in dict.fromkeys(pin) if id not in drop]
        taken = {*drop, *(candidate.source.id for candidate in pinned)}
        if method == "paper":
            episodes = [episode for episode in latest(self._scope, moment) if episode.id not in taken]
            found = by_paper(task, episodes, max(count - len(pinned), 0))
            return self.of_sources(pool, [*(scored(c, weights) for c in pinned), *found])
        chosen = choose(pool.without(taken), weights, count, pinned)
        if len(chosen) < count and are_near_copies(chosen):
            # A task that was run over and over has crowded everything else out.
            pool = gather(self._scope, task, moment, _PAST_THE_COPIES)
            chosen = choose(pool.without(taken), weights, count, pinned)
        return self.of_chosen(pool, chosen, weights)

    def of_chosen(self, pool: Pool, chosen: Sequence[Candidate], weights: Weights) -> Retrieval:
        sources = tuple(scored(candidate, weights) for candidate in chosen)
        return Retrieval(sources, confidence(self._scope, pool, chosen), pool.term_weights())

    def of_sources(self, pool: Pool, sources: Sequence[Source]) -> Retrieval:
        """A retrieval of sources that were ranked some other way."""
        chosen = [self._candidate(pool, source.id, source.project) for source in sources]
        return Retrieval(tuple(sources), confidence(self._scope, pool, chosen), pool.term_weights())

    def _candidate(self, pool: Pool, id: str, project: str | None = None) -> Candidate:
        for candidate in pool.candidates:
            if candidate.source.id == id and project in (None, candidate.source.project):
                return candidate
        if found := find_page(self._scope, id):
            return page_candidate(*found, {})
        episode = self._scope.part(Library).episode(id, project)
        number = rows.number_in(key_of(self._scope.db, episode.project, episode.trajectory) or 0, episode.id)
        measured = (candidate for candidate in pool.candidates if candidate.number == number)
        return next(measured, Candidate(episode_source(episode), {}, frozenset(), number=number))
