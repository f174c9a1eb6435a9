import random

from rank_bm25 import BM25Okapi

from memtui.retrieval.paper import PaperRanker
from memtui.trajectories.types import Episode, Outcome

WORDS = ["the"] * 12 + ["Fix", "fix", "upload", "retry", "배포", "test", "flaky", "a.py", "lint"]


def test_it_scores_as_rank_bm25_does_while_episodes_come_and_go():
    chance, ranker = random.Random(0), PaperRanker()

    def task():
        return " ".join(chance.choices(WORDS, k=chance.randint(1, 6)))

    every = [
        Episode(f"t:{n}.0", "t", "p", "codex", "s", task(), n, Outcome("success"), 1, 0, 1) for n in range(40)
    ]
    for _ in range(100):
        episodes, asked = chance.sample(every, chance.randint(1, 40)), f"{task()} unheard"
        words, tasks = asked.lower().split(), [episode.task.lower().split() for episode in episodes]
        scores = BM25Okapi(tasks).get_scores(words).tolist()
        expected = {
            episode.id: round(score, 4)
            for episode, own, score in zip(episodes, tasks, scores, strict=True)
            if set(own) & set(words)
        }
        found = ranker.best(asked, episodes, 40)
        assert {source.id: source.score for source in found} == expected
        assert [max(s.score, 0) for s in found] == sorted((max(s.score, 0) for s in found), reverse=True)
