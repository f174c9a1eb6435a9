"""The paper's baseline: Okapi BM25 over the tasks of successes, in lower case and split at spaces.

The scores are those of rank-bm25's `BM25Okapi`. That must be built anew whenever an episode comes or goes,
which in a replay is for every task.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import chain

from memtui.retrieval.candidates import episode_source
from memtui.retrieval.task import MAX_TASK
from memtui.retrieval.types import Source
from memtui.trajectories.types import Episode

_K1, _B = 1.5, 0.75
# A word that most tasks have gets this share of the mean IDF.
_FLOOR = 0.25


class PaperRanker:
    """Each call indexes only how its episodes differ from those of the last."""

    def __init__(self) -> None:
        self._lengths: dict[str, int] = {}  # of each task
        self._copies: Counter[str] = Counter()  # how many episodes have each task
        self._times: defaultdict[str, dict[str, int]] = defaultdict(dict)  # of each word, in each task
        self._holders: Counter[str] = Counter()  # how many episodes have each word

    def best(self, task: str, episodes: Sequence[Episode], count: int) -> list[Source]:
        successes = [e for e in episodes if e.outcome.result == "success" and e.task and not e.task.isspace()]
        if not successes:
            return []
        self._hold(Counter(episode.task for episode in successes))
        words = task[:MAX_TASK].lower().split()
        scores = self._scores(words)
        # With few tasks a match scores zero or less, so matching is decided apart from the score.
        shared = Counter(chain.from_iterable(self._times.get(word, ()) for word in set(words)))
        matching = [episode for episode in successes if episode.task in shared]
        best = nlargest(count, matching, lambda episode: (max(scores[episode.task], 0), shared[episode.task]))
        return [
            episode_source(episode)._replace(score=round(scores[episode.task], 4), why=(("task", 1.0),))
            for episode in best
        ]

    def _hold(self, copies: Counter[str]) -> None:
        for task in {task for task, _ in copies.items() ^ self._copies.items()}:
            words = task.lower().split()
            self._lengths[task] = len(words)
            for word, times in Counter(words).items():
                self._holders[word] += copies[task] - self._copies[task]
                if copies[task]:
                    self._times[word][task] = times
                else:
                    del self._times[word][task]
        self._copies = copies

    def _scores(self, words: Sequence[str]) -> dict[str, float]:
        size = self._copies.total()
        average = sum(self._lengths[task] * copies for task, copies in self._copies.items()) / size
        damping = {task: _K1 * (1 - _B + _B * self._lengths[task] / average) for task in self._copies}

        def idf(holders: int) -> float:
            return math.log(size - holders + 0.5) - math.log(holders + 0.5)

        spread = Counter(filter(None, self._holders.values()))
        floor = _FLOOR * math.fsum(idf(holders) * n for holders, n in spread.items()) / spread.total()
        scores = dict.fromkeys(self._copies, 0.0)
        for word, asked in Counter(words).items():
            weight = asked * (own if (own := idf(self._holders[word])) >= 0 else floor) * (_K1 + 1)
            for task, times in self._times.get(word, {}).items():
                scores[task] += weight * times / (times + damping[task])
        return scores
