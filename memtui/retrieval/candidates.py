"""Gather what might help with a task, and measure each one's signals."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from memtui.retrieval import near, notes
from memtui.retrieval.action_runs import is_action_run, same_kind
from memtui.retrieval.session import SessionSoFar, session_so_far
from memtui.retrieval.task import TaskTerms, closeness, period_of, task_terms
from memtui.retrieval.types import Source
from memtui.search.corpus import Corpus, Excerpt
from memtui.store import search as rows
from memtui.text.dates import local_day
from memtui.text.sanitize import one_line
from memtui.text.similarity import bm25_idf
from memtui.text.terms import terms
from memtui.trajectories.types import Episode

if TYPE_CHECKING:
    from memtui.meaning.space import Sense
    from memtui.search.reader import IndexReader

# Each of these is BM25, as a share of the best candidate's.
TEXT_SIGNALS = ("task", "episode", "passage", "files")

_TERMS_SEARCHED = 32
_FROM_EACH = {"said": 20, "task": 12, "passage": 10, "files": 6}
_LATEST = 8
_LATEST_OF_TEAM = 100
# What a teammate did lately says less of what the user is doing now.
_TEAMMATES_RECENCY = 0.5
_SUCCESSES = 12
_OPENING = 4
_SHORT_TASK = 8
_COMPARED = 300
_TITLE = 200
_REMEMBERED = 1_024  # episodes, which a replay meets again and again
_HALF_LIFE = 3 * 86_400
_OUTCOMES = {"success": 1.0, "unknown": 0.0, "failure": -1.0}


class Moment(NamedTuple):
    """Limits what may be retrieved. A replay sets `before`, and `before_key` to break ties in time."""

    not_session: str = ""
    before: float | None = None
    before_key: int = 0


class Candidate(NamedTuple):
    source: Source  # not yet scored
    signals: dict[str, float]
    topic: frozenset[str]  # the terms of its request or title
    files: frozenset[str] = frozenset()  # that it edited
    number: int = 0  # an episode's, in the index
    passages: tuple[frozenset[str], ...] = ()  # the terms of a note or section
    one_shared_word: bool = False  # with the task
    files_read: frozenset[str] = frozenset()
    cosine: float = 0.0  # with the task, when matching by meaning

    @property
    def is_close(self) -> bool:
        return self.cosine >= near.CLOSE


class Pool(NamedTuple):
    """The candidates for one task, with the document frequencies of its terms."""

    candidates: list[Candidate]
    task: TaskTerms
    frequencies: dict[str, float]  # in how many episodes and files each of the task's terms is
    size: int  # episodes and files in all
    text: str  # of the task
    session: SessionSoFar
    now: float
    latest: Sequence[Candidate] = ()  # the last episodes to end, whether they match or not

    def without(self, ids: Collection[str]) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.source.id not in ids]

    def dropping(self, ids: Collection[str]) -> Pool:
        latest = [candidate for candidate in self.latest if candidate.source.id not in ids]
        return self._replace(candidates=self.without(ids), latest=latest)

    def term_weights(self) -> dict[str, float]:
        return {
            t: weight * bm25_idf(self.size, self.frequencies[t]) for t, weight in self.task.emphasis.items()
        }

    def searched(self) -> dict[str, float]:
        """The terms of highest weight among those that some source contains, and as many related ones."""
        known = [(term, weight) for term, weight in self.term_weights().items() if self.frequencies[term]]
        known.sort(key=lambda item: -item[1])
        own = [item for item in known if item[0] not in self.task.related]
        related = [item for item in known if item[0] in self.task.related]
        return dict(own[:_TERMS_SEARCHED] + related[:_TERMS_SEARCHED])


def gather(
    corpus: Corpus,
    task: str,
    moment: Moment,
    skipped: int = 0,
    *,
    sense: Sense | None = None,
    only: Collection[int] | None = None,
) -> Pool:
    """The candidates for a task. `skipped` more are fetched, for a caller that will drop some.

    With the task's `sense` they are matched by meaning too. `only` limits the episodes to these numbers.
    """
    session = session_so_far(corpus.library, moment.not_session, moment.before)
    asked = task_terms(" ".join([task, *sense.english]) if sense else task).in_context(session.subject)
    if sense:
        asked = asked.with_related(sense.related)
    now = time.time() if moment.before is None else moment.before
    scorer = notes.NoteScorer(corpus, asked, moment.before)
    pool = Pool(
        [], asked, {term: scorer.frequency(term) for term in asked.emphasis}, scorer.size, task, session, now
    )

    def from_index(reader: IndexReader) -> Pool:
        reader = reader.only(only)
        frequencies = {
            t: pool.frequencies[t] + n for t, n in reader.frequencies(list(pool.frequencies)).items()
        }
        counted = pool._replace(frequencies=frequencies, size=pool.size + reader.size)
        last = _latest_own(corpus, reader)
        candidates = _episodes(corpus, reader, counted, last, skipped, sense)
        return counted._replace(
            candidates=candidates, latest=[episode_candidate(*item, {}) for item in last.items()]
        )

    pool = corpus.search_index.read(from_index, **moment._asdict()) or pool
    if sense:
        # A word and its translation count as one, so whichever of them memory lacks is not missed.
        either = {*sense.translated, *terms(" ".join(sense.english)), *asked.related}
        pool = pool._replace(task=asked.without({t for t in either if not pool.frequencies.get(t)}))
    cosines = near.notes(corpus, sense) if sense else {}
    pages = [
        page_candidate(source, page, signals)._replace(
            one_shared_word=len(asked.emphasis.keys() & page.terms) < 2,
            cosine=cosines.get((source.project, source.id), 0.0),
        )
        for source, page, signals in scorer.measure(
            pool.searched(), asked.names, skipped, near.nearest(cosines)
        )
    ]
    found = pool.candidates + pages
    if len(asked.specific) > 2:
        # A source that shares one word of several, outside its request, is kept only if all are like that.
        found = [c for c in found if not c.one_shared_word or c.signals["task"] or c.is_close] or found
    return pool._replace(candidates=_completed(corpus, found, task, now))


def _latest_own(corpus: Corpus, reader: IndexReader) -> dict[int, Episode]:
    """The user's last episodes to end, by number. Teammates' stand in if the user has done nothing lately."""
    last = corpus.library.numbered(reader.latest(_LATEST))
    if not any(episode.author for episode in last.values()):
        return last
    anyones = corpus.library.numbered(reader.latest(_LATEST_OF_TEAM))
    return dict([item for item in anyones.items() if not item[1].author][:_LATEST]) or last


def latest(corpus: Corpus, moment: Moment, limit: int | None = None) -> list[Episode]:
    """The episodes that could be retrieved at that moment, the last to end first."""
    numbers = corpus.search_index.read(lambda r: r.latest(limit or r.size), **moment._asdict())
    return list(corpus.library.numbered(numbers or ()).values())


def page_candidate(source: Source, page: Excerpt, signals: dict[str, float]) -> Candidate:
    passages = tuple(map(frozenset, notes.passages(page)))
    return Candidate(source, signals, frozenset(page.title_terms), passages=passages)


def episode_source(episode: Episode) -> Source:
    return Source(
        kind="episode",
        id=episode.id,
        trajectory=episode.trajectory,
        project=episode.project,
        title=one_line(episode.task, _TITLE),
        time=episode.time,
        outcome=episode.outcome,
        score=0.0,
        why=(),
        tokens=episode.tokens,
        author=episode.author,
    )


def _episodes(
    corpus: Corpus, reader: IndexReader, pool: Pool, last: Iterable[int], skipped: int, sense: Sense | None
) -> list[Candidate]:
    weights, close = pool.searched(), near.episodes(sense, reader) if sense else []
    if not weights and not close:
        return []
    numbers = dict.fromkeys([*last, *close])
    for field, limit in _FROM_EACH.items():
        numbers |= dict.fromkeys(reader.candidates(field, weights, limit + skipped))
    episodes = corpus.library.numbered(numbers)
    action_runs = _action_runs(corpus, episodes)
    if action_runs:
        # Failures may far outnumber successes, and the rarest word need not be the one that says what to do.
        opening = {term: 1 / place for place, term in enumerate(pool.task.emphasis, 1) if place <= _OPENING}
        more = [
            n
            for asked in (weights, opening)
            for n in reader.candidates("task", asked, _SUCCESSES, succeeded=True)
        ]
        successes = corpus.library.numbered([number for number in more if number not in episodes])
        episodes |= successes
        action_runs += _action_runs(corpus, successes)
    scores = {field: reader.scores(field, weights, episodes) for field in _FROM_EACH}
    named = reader.scores("said", {t: w for t, w in weights.items() if t in pool.task.names}, episodes)
    # A long task shares something with everything, so only a short one can match by one stray word.
    shared = reader.shared(weights, episodes) if len(weights) <= _SHORT_TASK else {}
    candidates = {}
    for number, episode in episodes.items():
        if number in close or any(found.get(number) for found in scores.values()):
            signals = {
                "task": scores["task"].get(number, 0.0),
                "episode": scores["said"].get(number, 0.0),
                "passage": scores["passage"].get(number, 0.0),
                "files": scores["files"].get(number, 0.0) + named.get(number, 0.0),
                "edits": 1 - 0.5 ** len(episode.files_edited),
                "outcome": _OUTCOMES[episode.outcome.result],
            }
            candidates[number] = episode_candidate(number, episode, signals)._replace(
                one_shared_word=shared.get(number, 2) < 2,
                cosine=sense.episodes.get(number, 0.0) if sense else 0.0,
            )
    if runs := [candidates[number] for number in action_runs if number in candidates]:
        requests = [(episodes[run.number].task, run.signals["episode"]) for run in runs]
        kinds = same_kind(
            pool.text, requests, lambda term: reader.frequencies([term], "task")[term] / reader.size
        )
        for run, kind in zip(runs, kinds, strict=True):
            run.signals["action_run"] = kind
    return list(candidates.values())


def _action_runs(corpus: Corpus, episodes: Mapping[int, Episode]) -> list[int]:
    """Only a generic record can be one."""
    generic = ((number, episode) for number, episode in episodes.items() if episode.agent == "generic")
    return [number for number, episode in generic if is_action_run(corpus.library.steps(episode))]


def episode_candidate(number: int, episode: Episode, signals: dict[str, float]) -> Candidate:
    source, topic, edited, read = _described(episode)
    return Candidate(source, signals, topic, edited, number, files_read=read)


@lru_cache(maxsize=_REMEMBERED)
def _described(episode: Episode) -> tuple[Source, frozenset[str], frozenset[str], frozenset[str]]:
    topic = frozenset(term for term in terms(episode.task[:_COMPARED]) if not term.isdigit())
    return episode_source(episode), topic, frozenset(episode.files_edited), frozenset(episode.files_read)


def _completed(corpus: Corpus, candidates: list[Candidate], task: str, now: float) -> list[Candidate]:
    """Put text scores on one scale, and add what does not depend on the task."""
    if not candidates:
        return []
    best = _best(candidate.signals for candidate in candidates)
    votes = rows.votes(corpus.scope.db, [(c.source.project, c.source.id) for c in candidates], now)
    period = period_of(task, local_day(now))
    for source, signals, *_ in candidates:
        for name in TEXT_SIGNALS:
            signals[name] = signals[name] / best[name] if best[name] else 0.0
        if "note" in signals:
            # Being a note makes a good match better; it does not make a poor one good.
            signals["note"] *= signals["passage"]
        # A note's time is only when its file was last saved.
        if source.time is not None and source.kind != "note":
            signals["recency"] = 0.5 ** (max(now - source.time, 0) / _HALF_LIFE)
            if source.author:
                signals["recency"] *= _TEAMMATES_RECENCY
            signals["date"] = closeness(period, local_day(source.time)) if period else 0.0
        if vote := votes.get((source.project, source.id)):
            signals["ratings"] = vote / (abs(vote) + 1)
    if (nearest := max(candidate.cosine for candidate in candidates)) > 0:
        for candidate in candidates:
            # Cosines lie close together, and the power spreads them. What is not embedded, such as a daily
            # log or the newest episode, is as near as its words say.
            share = max(candidate.cosine / nearest, 0.0) ** 4
            candidate.signals["meaning"] = share if candidate.cosine else candidate.signals["passage"] ** 2
    return candidates


def _best(measured: Iterable[Mapping[str, float]]) -> dict[str, float]:
    best = dict.fromkeys(TEXT_SIGNALS, 0.0)
    for signals in measured:
        for name in TEXT_SIGNALS:
            best[name] = max(best[name], signals[name])
    return best
