"""Matching by meaning: `meaning requests|eval|speed [HISTORY...]`, with `MEMTUI_TEST_MODEL` set.

`requests` asks for known episodes in Korean and in other English words. `eval` replays real tasks.
"""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

from memtui.config import MeaningSettings
from tests.benchmarks import histories

REQUESTS = json.loads(Path(__file__).with_name("meaning_requests.json").read_bytes())
MODEL = os.environ.get("MEMTUI_TEST_MODEL", "")
TOP = 3


def by_meaning(memory):
    """The same memory with meaning turned on, and everything embedded."""
    if not MODEL:
        sys.exit("This benchmark needs the embedding model; point MEMTUI_TEST_MODEL at its folder.")
    settings = memory.settings._replace(meaning=MeaningSettings(True, MODEL))
    other = memory._over(memory.scope._replace(settings=settings))
    other.meaning.update()
    return other


def requests(names):
    right, asked = Counter(), 0
    for name in names:
        if not (own := [request for request in REQUESTS if request["history"] == name]):
            continue
        asked += len(own)
        with histories.opened(name) as words:
            for how, memory in (("words", words), ("meaning", by_meaning(words))):
                for request in own:
                    for language in ("korean", "english"):
                        sources = memory.retriever.retrieve(request[language], count=TOP).sources
                        hits = memory.search(request[language], TOP)
                        for where, found in (("sources", sources), ("search", hits)):
                            right[language, where, how] += request["episode"] in [one.id for one in found]
    for key, count in sorted(right.items()):
        print(f"{', '.join(key)}: {count} of {asked} in the top {TOP}")


def evaluate(names):
    for name in names:
        with histories.opened(name) as words:
            for how, memory in (("words", words), ("meaning", by_meaning(words))):
                found = memory.learning.evaluate()
                print(name, how, f"{found.tasks} tasks", found.scores[0], flush=True)


def speed(names):
    for name in names:
        with histories.opened(name) as words:
            words.meaning.erase()
            start = time.process_time()
            memory = by_meaning(words)
            print(
                f"{name}: {memory.meaning.status().embedded} episodes in {time.process_time() - start:.0f} s"
            )
            texts = [request[language] for request in REQUESTS[:20] for language in ("korean", "english")]
            for how, one in (("words", words), ("meaning", memory), ("meaning, a new process", None)):
                start = time.process_time()
                for text in texts if one else texts[:4]:
                    (one or memory._over(memory.scope)).search(text)
                print(
                    f"a search by {how}: {(time.process_time() - start) / (40 if one else 4) * 1000:.0f} ms"
                )


if __name__ == "__main__":
    part, *names = sys.argv[1:] or ["requests"]
    {"requests": requests, "eval": evaluate, "speed": speed}[part](histories.named(names or ["report"]))
