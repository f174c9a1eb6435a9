"""Search notes, rules, daily logs, episodes and the diary at once."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from memtui.search.corpus import Corpus, Excerpt, SearchableFile
from memtui.search.filters import NO_FILTERS, Filters
from memtui.search.query import MAX_QUERY, Word, Words, folded_bytes, haystack, parse, with_prefix
from memtui.search.snippets import SNIPPET, Span, excerpt, matches, spans
from memtui.text.dates import local_day, parse_time
from memtui.text.sanitize import one_line, plain
from memtui.text.terms import fold, terms
from memtui.trajectories.rows import LazySteps
from memtui.trajectories.types import Episode, Result, Step, StepKind, conclusion

__all__ = ["Finder", "Hit", "matches"]

HitKind = Literal["note", "log", "episode", "diary"]

_TITLE = 100
# The index holds no stop words or punctuation, so a query of nothing else reads the latest episodes.
_LATEST_READ = 100
# How many that may match are looked at for each hit that is wanted.
_TRIES = 4
_READ_AT_ONCE = 20
_SAID: tuple[StepKind, ...] = ("prompt", "instruction", "reply", "interruption")
_PRINTED: tuple[StepKind, ...] = ("tool", "notice")


class Hit(NamedTuple):
    """Rules and the index count as notes; their `id` is the file."""

    kind: HitKind
    id: str
    title: str
    snippet: str
    project: str = ""
    step: int = 0  # of an episode, from 1
    line: int = 0  # of a file, from 1
    matches: tuple[Span, ...] = ()  # in `snippet`
    date: str = ""  # the local day on which an episode began or a note last changed, if known
    agent: str = ""  # of an episode
    outcome: Result | Literal[""] = ""  # of an episode
    by_meaning: bool = False  # its words alone would not have found it
    author: str = ""  # a teammate; empty for the user's own


class _MatchQuality(NamedTuple):
    words: int
    together: int  # in one step, note or section
    exact: bool
    said: bool = True  # not only in a tool's call or output


class _SearchAttempt(NamedTuple):
    words: Words
    needed: int
    phrase: str

    def at_best(self, stored: dict[int, bytes]) -> list[tuple[int, bool, int]]:
        """For each step's JSON, the most words that it may have, whether perhaps as typed, and its number."""
        typed = json.dumps(self.phrase, ensure_ascii=False)[1:-1].encode()
        folded = ((folded_bytes(line), number) for number, line in stored.items())
        return [(self.words.likely(line.replace(b"_", b"")), typed in line, n) for line, n in folded]

    def quality(self, text: str, held: Sequence[str]) -> _MatchQuality | None:
        found = len(self.words.found_in(set(held)))
        if found < self.needed:
            return None
        exact = self.phrase in fold(text)
        return _MatchQuality(found, found, exact) if found or exact else None


_Ranked = tuple[_MatchQuality, Hit]


class Finder:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def search(
        self, query: str, limit: int = 20, also: Iterable[Hit] = (), filters: Filters = NO_FILTERS
    ) -> list[Hit]:
        """Hits with every word, best first. Failing that, the last word as a prefix; then some words.

        `also` are whole texts, in `snippet`, to rank with the rest; they are read only if one could be a hit.
        Filters without a query list the episodes that pass them, newest first.
        """
        query = plain(query[:MAX_QUERY]).strip()
        if not (query or filters) or limit < 1:
            return []
        filters = filters.placed(self._corpus.scope)
        passing = filters.numbers(self._corpus.scope) if filters else None
        if not query:
            return [_listed(*each, filters) for each in self._with_steps((passing or [])[:limit])]
        files = [] if filters.episodes_only else self._files()
        also = [] if filters.episodes_only else [h for h in also if filters.includes(parse_time(h.date))]
        for wanted in _attempts(query):
            kinds = [
                _in_files([(key, file) for key, file in files if file.kind != "log"], wanted, limit, filters),
                self._in_episodes(wanted, limit, passing),
                _in_files([(key, file) for key, file in files if file.kind == "log"], wanted, limit, filters),
                list(islice(_in_texts(also, wanted), limit)),
            ]
            # Among equals the kinds take turns, so that a thousand notes cannot bury every episode.
            ranked = [
                (quality, -place, hit)
                for kind in kinds
                for place, (quality, hit) in enumerate(sorted(kind, key=lambda found: found[0], reverse=True))
            ]
            if ranked:
                best = sorted(ranked, key=lambda found: found[:2], reverse=True)[:limit]
                return [
                    hit._replace(matches=tuple(spans(hit.snippet, wanted.words, query))) for *_, hit in best
                ]
        return []

    def _files(self) -> list[tuple[str, SearchableFile]]:
        """Each with its project. The user's own rules, or a memory folder, may belong to several."""
        once: dict[str, tuple[str, SearchableFile]] = {}
        for pages in self._corpus.notes():
            for file in pages.files() + pages.rules():
                once.setdefault(file.found.location, (pages.project.key, file))
        return list(once.values())

    def _in_episodes(self, wanted: _SearchAttempt, limit: int, passing: list[int] | None) -> list[_Ranked]:
        numbers = self._corpus.search_index.read(
            lambda reader: (
                reader.only(passing).matching(wanted.words.all, wanted.needed, limit * _TRIES)
                if wanted.words
                else reader.only(passing).latest(_LATEST_READ)
            )
        )
        found = (_in_episode(*each, wanted) for each in self._with_steps(numbers or ()))
        return list(islice(filter(None, found), limit))

    def _with_steps(self, numbers: Sequence[int]) -> Iterator[tuple[Episode, LazySteps]]:
        for start in range(0, len(numbers), _READ_AT_ONCE):
            for episode in self._corpus.library.numbered(numbers[start : start + _READ_AT_ONCE]).values():
                yield episode, self._corpus.library.lazy_steps(episode)


def search_among(
    query: str,
    limit: int,
    fetch: Callable[[Sequence[Word], int], Iterable[tuple[Episode, LazySteps]]],
    also: Sequence[Hit] = (),
) -> list[Hit]:
    """Search episodes that are kept elsewhere. `fetch` gives those that may have so many of the words.

    `also` are whole texts, as in `Finder.search`.
    """
    if not (query := plain(query[:MAX_QUERY]).strip()):
        return [_listed(*each, NO_FILTERS) for each in islice(fetch([], 0), limit)]
    for wanted in _attempts(query):
        found = (_in_episode(*each, wanted) for each in fetch(wanted.words.all, wanted.needed))
        ranked = [*islice(_in_texts(also, wanted), limit), *islice(filter(None, found), limit)]
        if best := sorted(ranked, key=lambda one: one[0], reverse=True)[:limit]:
            return [hit._replace(matches=tuple(spans(hit.snippet, wanted.words, query))) for _, hit in best]
    return []


def _attempts(query: str) -> Iterator[_SearchAttempt]:
    words, phrase = parse(query), " ".join(fold(query).split())
    yield _SearchAttempt(Words(words), len(words), phrase)
    if words and (unfinished := with_prefix(words)) != words:
        yield _SearchAttempt(Words(unfinished), len(words), phrase)
    if len(words) > 1:
        yield _SearchAttempt(Words(words), min(math.ceil(len(words) / 2), 3), phrase)


def _in_files(
    files: list[tuple[str, SearchableFile]], wanted: _SearchAttempt, limit: int, filters: Filters
) -> list[_Ranked]:
    def estimate(file: SearchableFile) -> tuple[int, bool, float]:
        times = sum(file.hay.count(word.needles[0][0]) for word in wanted.words.all)
        return wanted.words.likely(file.hay), phrase in file.hay, times / (times + 1 + len(file.hay) / 2000)

    phrase = haystack(wanted.phrase)
    if wanted.words:
        files = [(key, file) for key, file in files if wanted.words.likely(file.hay) >= wanted.needed]
    else:
        files = [(key, file) for key, file in files if wanted.phrase in fold(file.text)]
    found: list[tuple[_MatchQuality, int, str, Excerpt]] = []
    for project, file in sorted(
        files, key=lambda item: (estimate(item[1]), item[1].found.file), reverse=True
    ):
        for page in file.pages:
            if not filters.includes(page.time or None):
                continue
            if quality := wanted.quality(f"{page.title} {page.summary} {page.text}", page.terms):
                titled = len(wanted.words.found_in(set(page.title_terms)))
                found.append((quality, titled, project, page))
        if len(found) >= limit * _TRIES:
            break
    # An index line says no more than the note that it points at.
    notes = {page.id for *_, page in found}
    found = [item for item in found if not notes.intersection(item[3].points_at)]
    found.sort(key=lambda item: item[:2], reverse=True)
    return [(quality, _page_hit(project, page, wanted)) for quality, _, project, page in found[:limit]]


def _page_hit(project: str, page: Excerpt, wanted: _SearchAttempt) -> Hit:
    body = page.text.rstrip()
    snippet, number = excerpt(f"{body}\n{page.summary}\n{page.title}", wanted.words, wanted.phrase)
    line = page.line + number if number <= body.count("\n") else page.line
    return Hit(
        page.kind, page.id, page.title, snippet, project, line=line, date=_day(page.time), author=page.author
    )


def _in_texts(texts: Sequence[Hit], wanted: _SearchAttempt) -> Iterator[_Ranked]:
    for hit in texts:
        text = f"{hit.snippet}\n{hit.title}"
        if wanted.words.likely(haystack(text)) >= wanted.needed and (
            quality := wanted.quality(text, terms(text))
        ):
            yield quality, hit._replace(snippet=excerpt(text, wanted.words, wanted.phrase)[0])


def _in_episode(episode: Episode, steps: LazySteps, wanted: _SearchAttempt) -> _Ranked | None:
    """The index only says that an episode may match. Its steps say whether it does, and where.

    The snippet is the one that shows most words. Among those, what was said goes before tools' text.
    """
    words = wanted.words
    found: set[Word] = set()
    most = 0, False
    best, best_step, snippet = (-1, False, False), 0, ""
    for said in (True, False):
        if not said and most[0] == len(words) and most[1]:
            break
        if said:
            likely = wanted.at_best(
                steps.stored(_SAID) | {0: json.dumps(episode.task, ensure_ascii=False).encode()}
            )
        else:
            likely = wanted.at_best(steps.stored(_PRINTED))
            # Once a message has every word, only the exact phrase beats it.
            if most[0] == len(words) and not any(exact for _, exact, _ in likely):
                break
        for at_most, exact, number in sorted(likely, key=lambda item: (-item[0], not item[1])):
            # The rest can neither beat the best step, nor be needed to make this a hit.
            if words and at_most < max(most[0], 1) and (not at_most or len(found) >= wanted.needed):
                break
            if len(found) == len(words) and (at_most, exact) <= most and (at_most, said, exact) <= best:
                continue
            text = _text_of(steps[number - 1]) if number else episode.task
            here, exact = words.found_in_text(text), exact and wanted.phrase in fold(text)
            found.update(here)
            most = max(most, (len(here), exact))
            if (here or exact) and (len(here), said, exact) > best:
                line = excerpt(text, words, wanted.phrase)[0]
                if (quality := (len(words.found_in_text(line)), said, exact)) > best:
                    best, best_step, snippet = quality, number or min(len(steps), 1), line
    if len(found) < wanted.needed or not (found or most[1]):
        return None
    return _MatchQuality(len(found), *most, said=best[1]), _episode_hit(episode, snippet, best_step)


def _listed(episode: Episode, steps: LazySteps, filters: Filters) -> Hit:
    """With no words to look for, the snippet is how the episode ended, after any file that was asked for."""
    ending = conclusion([step for _, step in steps.of_kinds(["reply"])]) or episode.outcome.reason
    if not filters.file:
        return _episode_hit(episode, one_line(ending, SNIPPET), min(len(steps), 1))
    first, *others = files = filters.files_among(episode.files_edited, episode.project)
    edits = (
        number
        for number, step in steps.of_kinds(["tool"])
        if step.action != "read" and not step.error and not set(files).isdisjoint(step.files)
    )
    named = f"{first} +{len(others)}" if others else first
    return _episode_hit(episode, one_line(f"{named}: {ending}", SNIPPET), next(edits, 1))


def _episode_hit(episode: Episode, snippet: str, step: int) -> Hit:
    return Hit(
        "episode",
        episode.id,
        one_line(episode.title, _TITLE),
        snippet,
        episode.project,
        step,
        date=_day(episode.time),
        agent=episode.agent,
        outcome=episode.outcome.result,
        author=episode.author,
    )


def near_hit(episode: Episode, steps: Sequence[Step], words: Words) -> Hit:
    """An episode that was found by meaning. The snippet is how it ended, or else its task."""
    snippet = excerpt((conclusion(steps) or episode.task).strip(), words, "")[0]
    return _episode_hit(episode, snippet, 1)._replace(by_meaning=True)


def _day(time: float | None) -> str:
    return str(local_day(time)) if time else ""


def _text_of(step: Step) -> str:
    return "\n".join(filter(None, (step.text, step.output, step.diff)))
