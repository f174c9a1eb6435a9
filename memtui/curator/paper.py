"""The just-in-time memory paper's retriever, kept as the baseline: BM25 over the task text of successes."""

from __future__ import annotations

from collections.abc import Sequence

from memtui.curator.candidates import episode_source
from memtui.curator.payload import Source
from memtui.curator.task import MAX_TASK
from memtui.trajectories.model import Episode


def by_paper(task: str, episodes: Sequence[Episode], count: int) -> list[Source]:
    """Words are what stands between spaces, in lower case."""
    from rank_bm25 import BM25Okapi

    successes = [e for e in episodes if e.outcome.result == "success" and e.task.strip()]
    if not successes:
        return []
    words, tasks = task[:MAX_TASK].lower().split(), [episode.task.lower().split() for episode in successes]
    # With few tasks BM25Okapi scores a match zero or less, so matching is decided apart from the score.
    wanted = set(words)
    shared = [len(wanted.intersection(own)) for own in tasks]
    merits = zip(BM25Okapi(tasks).get_scores(words).tolist(), shared, successes, strict=True)
    ranked = sorted((m for m in merits if m[1]), key=lambda m: (max(m[0], 0.0), m[1]), reverse=True)
    return [
        episode_source(episode)._replace(score=round(score, 4), why=(("task", 1.0),))
        for score, _, episode in ranked[:count]
    ]
