"""Where to look: the files that the task may open, voted for by the best episodes and by recent work."""

from __future__ import annotations

import math
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from memtui.errors import NotFound
from memtui.notes.files import RULES_NAMES
from memtui.retrieval.candidates import Candidate, Pool
from memtui.retrieval.types import Lead, Source
from memtui.retrieval.weights import Features, Weights, probability
from memtui.search.corpus import Corpus
from memtui.text.similarity import cosine
from memtui.text.terms import term_set
from memtui.trajectories.paths import is_outside

IDENTIFIER = r"\b[A-Za-z]\w*(?:[a-z][A-Z]|_)\w+"

_VOTERS = 12
_MOST_FILES = 60
_HALF_LIVES = {"recent": 12 * 3600, "just_now": 1800}
# An episode that touched more files than this has a weaker vote for each.
_USUAL_FILES = 6
_ENOUGH_TERMS = 3
# The task's first identifiers are looked for in what the best episodes read and wrote.
_IDENTIFIERS, _EPISODES_READ = 12, 4
_VOTES = ("edited", "read", "recent", "just_now", "with_session", "with_named", "identifiers")


class _Ballots:
    """Each file's votes by kind, and the episodes that cast them, best first."""

    def __init__(self) -> None:
        self.votes: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        self.voters: defaultdict[str, dict[str, Source]] = defaultdict(dict)

    def cast(self, source: Source, kind: str, files: Iterable[str], strength: float) -> None:
        for file in files:
            self.votes[file][kind] += strength
            self.voters[file].setdefault(source.id, source)


def leads(
    corpus: Corpus, pool: Pool, ranked: Sequence[Source], matches: Mapping[str, float], weights: Weights
) -> list[Lead]:
    """The candidate files, likeliest first. `ranked` are the pool's sources, and `matches` some of theirs."""
    scope = corpus.scope
    touching = [c for c in (*pool.latest, *pool.candidates) if _touched(c)]
    own = set(filter(scope.includes, {candidate.source.project for candidate in touching}))
    episodes = {c.source.id: c for c in touching if c.source.project in own}
    holders = Counter(file for candidate in episodes.values() for file in _touched(candidate))
    asked_for = frozenset(file for file in holders if posixpath.basename(file) in pool.text)
    best = [source for source in ranked if source.id in episodes][:_VOTERS]
    ballots = _ballots(pool, episodes, best, matches, asked_for)
    _vote_by_identifiers(corpus, pool.text, best[:_EPISODES_READ], ballots)

    known = pool.session.files | asked_for
    changed = {file for candidate in episodes.values() for file in candidate.files}
    new = [file for file in ballots.votes if file not in known and _is_project_work(file, file in changed)]
    new.sort(key=lambda file: (-sum(ballots.votes[file].values()), file))
    shortlist, root = new[:_MOST_FILES], scope.root_for(scope.project.key)
    # Where none of the files is on disk, the project is elsewhere, and nothing can be said to be gone.
    shortlist = [file for file in shortlist if os.path.isfile(os.path.join(root, file))] or shortlist

    common = {
        "follow_up": float(pool.session.started),
        "session_size": math.log10(1 + len(pool.session.files)),
        "task_size": pool.task.size,
        "names_files": float(bool(asked_for)),
    }
    found = []
    for file, by_path in zip(shortlist, _path_features(pool, shortlist, known), strict=True):
        votes = ballots.votes[file]
        features = {kind: math.sqrt(votes[kind]) for kind in _VOTES} | by_path | common
        features |= {"match": min(votes["match"], 1.0), "popular": holders[file] / (len(episodes) + _VOTERS)}
        voters = tuple(ballots.voters[file].values())
        found.append(Lead(file, voters, features, probability("file", features, weights)))
    return sorted(found, key=lambda lead: -lead.probability)


def _ballots(
    pool: Pool,
    episodes: Mapping[str, Candidate],
    best: Sequence[Source],
    matches: Mapping[str, float],
    asked_for: frozenset[str],
) -> _Ballots:
    ballots = _Ballots()
    for place, source in enumerate(best, 2):
        episode = episodes[source.id]
        ballots.cast(source, "edited", episode.files, _strength(episode) / place)
        ballots.cast(source, "read", episode.files_read - episode.files, _strength(episode) / place)
        ballots.cast(source, "match", _touched(episode), _strength(episode) * matches.get(source.id, 0.0))
    for episode in (candidate for candidate in pool.latest if candidate.source.id in episodes):
        age = max(pool.now - (episode.source.time or 0), 0)
        for kind, half_life in _HALF_LIVES.items():
            ballots.cast(
                episode.source, kind, _touched(episode), _strength(episode) * 0.5 ** (age / half_life) / 2
            )
    # Files that went together before: a vote is shared among the episodes that touched the known files.
    for kind, known in (("with_session", pool.session.files), ("with_named", asked_for)):
        overlaps = [(episode, cosine(_touched(episode), known)) for episode in episodes.values()]
        total = sum(overlap for _, overlap in overlaps) + 0.5
        for episode, overlap in overlaps:
            if overlap:
                ballots.cast(episode.source, kind, _touched(episode), overlap / total)
    return ballots


def _vote_by_identifiers(corpus: Corpus, task: str, sources: Sequence[Source], ballots: _Ballots) -> None:
    """Each identifier in the task has one vote, shared among the files in which it was seen."""
    names = list(dict.fromkeys(re.findall(IDENTIFIER, task)))[:_IDENTIFIERS]
    seen: defaultdict[str, dict[str, Source]] = defaultdict(dict)
    for source in sources if names else ():
        with suppress(NotFound):
            for step in corpus.library.kept_steps(corpus.library.episode(source.id, source.project)):
                if len(step.files) == 1 and step.action in ("read", "edit") and not step.error:
                    for name in (name for name in names if name in step.diff or name in step.output):
                        seen[name].setdefault(step.files[0], source)
    for files in seen.values():
        for file, source in files.items():
            ballots.cast(source, "identifiers", [file], 1 / len(files) / math.sqrt(len(names)))


def _path_features(pool: Pool, files: Sequence[str], known: frozenset[str]) -> list[Features]:
    term_weights = pool.term_weights()
    enough = sum(sorted(term_weights.values())[-_ENOUGH_TERMS:]) or 1.0
    folders, stems = set(map(posixpath.dirname, known)), set(map(_stem, known))

    def in_task(text: str) -> float:
        return min(
            math.fsum(map(term_weights.__getitem__, term_set(text) & term_weights.keys())) / enough, 1.0
        )

    return [
        {
            "name": in_task(_stem(file)),
            "folder": in_task(folder),
            "near_known": float(folder in folders),
            "pairs_with_known": float(_stem(file) in stems and folder in folders),
        }
        for file, folder in zip(files, map(posixpath.dirname, files), strict=True)
    ]


@lru_cache(maxsize=1_024)
def _stem(file: str) -> str:
    """The same for a file and its test."""
    return re.sub(r"^test_|_test$", "", posixpath.basename(file).partition(".")[0])


@lru_cache(maxsize=1_024)
def _is_project_work(file: str, was_edited: bool) -> bool:
    """The client loads its rules by itself, and reads skills and settings from hidden folders unasked."""
    if is_outside(file) or posixpath.basename(file) in RULES_NAMES:
        return False
    return was_edited or not (file.startswith(".") and "/" in file)


def _touched(episode: Candidate) -> frozenset[str]:
    return _union(episode.files, episode.files_read)


@lru_cache(maxsize=256)
def _union(edited: frozenset[str], read: frozenset[str]) -> frozenset[str]:
    return edited | read


def _strength(episode: Candidate) -> float:
    return min(math.sqrt(_USUAL_FILES / len(_touched(episode))), 1.0)
