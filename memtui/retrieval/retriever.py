"""Find the few past episodes, notes and log sections that bear on a task."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from memtui.errors import BadInput
from memtui.retrieval.candidates import (
    Candidate,
    Moment,
    Pool,
    episode_candidate,
    gather,
    latest,
    page_candidate,
)
from memtui.retrieval.confidence import match_features
from memtui.retrieval.leads import leads
from memtui.retrieval.notes import find_page
from memtui.retrieval.rank import are_near_copies, choose, score, scored
from memtui.retrieval.types import Match, Retrieval, RetrieverName, Source
from memtui.retrieval.weights import Weights, probability, weights_of
from memtui.search.corpus import Corpus
from memtui.store import search as rows
from memtui.store.trajectories import key_of

_MOST_SKIPPED = 60
_PAST_THE_COPIES = 150


class Retriever:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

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
        by_meaning: bool = True,
    ) -> Retrieval:
        """At most `count` sources, best first, and none when nothing matches.

        `pin` and `drop` are source ids; pinned ones come first, however many. `not_session` leaves out a
        session with its subagents, and `before` whatever had not ended by that time. `by_meaning` has no
        effect unless the user turned that on.
        """
        if method not in ("blend", "paper"):
            raise BadInput(f"the retriever must be blend or paper, not {method!r}")
        moment = Moment(not_session, before)
        sense = self._corpus.sense(task) if by_meaning and method == "blend" else None
        skipped = min(len(drop) + max(count - 3, 0), _MOST_SKIPPED)
        pool = gather(self._corpus, task, moment, skipped, sense=sense)
        weights = weights_of(self._corpus.scope)
        pinned = [self._candidate(pool, id) for id in dict.fromkeys(pin) if id not in drop]
        taken = {*drop, *(candidate.source.id for candidate in pinned)}
        if method == "paper":
            from memtui.retrieval.paper import PaperRanker

            episodes = [episode for episode in latest(self._corpus, moment) if episode.id not in taken]
            found = PaperRanker().best(task, episodes, max(count - len(pinned), 0))
            return self.of_sources(pool, [*(scored(c, weights) for c in pinned), *found])
        chosen = choose(pool.without(taken), weights, count, pinned)
        if len(chosen) < count and are_near_copies(chosen):
            # A task that was run over and over has crowded everything else out.
            pool = gather(self._corpus, task, moment, _PAST_THE_COPIES, sense=sense)
            chosen = choose(pool.without(taken), weights, count, pinned)
        return self.of_chosen(pool.dropping(drop), chosen, weights)

    def of_chosen(self, pool: Pool, chosen: Sequence[Candidate], weights: Weights) -> Retrieval:
        sources = [scored(candidate, weights) for candidate in chosen]
        ranked = sorted(pool.candidates, key=lambda candidate: -score(candidate, weights))
        return self._retrieval(pool, chosen, sources, [c.source for c in ranked], weights)

    def of_sources(self, pool: Pool, sources: Sequence[Source]) -> Retrieval:
        """A retrieval of sources that were ranked some other way. They alone vote for files."""
        chosen = [self._candidate(pool, source.id, source) for source in sources]
        pool = pool._replace(candidates=chosen, latest=())
        return self._retrieval(pool, chosen, sources, sources, weights_of(self._corpus.scope))

    def _retrieval(
        self,
        pool: Pool,
        chosen: Sequence[Candidate],
        sources: Sequence[Source],
        ranked: Sequence[Source],
        weights: Weights,
    ) -> Retrieval:
        measured = match_features(self._corpus, pool, chosen)
        matches = tuple(Match(features, probability("match", features, weights)) for features in measured)
        by_id = {source.id: match.probability for source, match in zip(sources, matches, strict=True)}
        return Retrieval(
            sources=tuple(sources),
            confidence=round(max(by_id.values(), default=0.0), 3),
            term_weights=pool.term_weights(),
            matches=matches,
            leads=tuple(leads(self._corpus, pool, ranked, by_id, weights)) if sources else (),
            task=pool.task,
            session=pool.session,
        )

    def _candidate(self, pool: Pool, id: str, source: Source | None = None) -> Candidate:
        project = source.project if source else None
        for candidate in pool.candidates:
            if candidate.source.id == id and project in (None, candidate.source.project):
                return candidate
        if (source is None or source.kind != "episode") and (found := find_page(self._corpus, id)):
            return page_candidate(*found, {})
        episode = self._corpus.library.episode(id, project)
        number = rows.number_in(
            key_of(self._corpus.scope.db, episode.project, episode.trajectory) or 0, episode.id
        )
        measured = (candidate for candidate in pool.candidates if candidate.number == number)
        return next(measured, episode_candidate(number, episode, {}))
