"""Matching by meaning: `meaning requests|eval|dreams|notes|speed [HISTORY...]`, with `MEMTUI_TEST_MODEL` set.

`requests` asks for known episodes in Korean and in other English words. `eval` replays real tasks.
"""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

from memtui import Memory
from memtui.config import MeaningSettings
from memtui.meaning.encoder import Encoder
from tests.benchmarks import dream, histories
from tests.benchmarks.harness import real_data, world

REQUESTS = json.loads(Path(__file__).with_name("meaning_requests.json").read_bytes())
MODEL = os.environ.get("MEMTUI_TEST_MODEL", "")
TOP = 3
LANGUAGES = ("korean", "english")


def by_meaning(memory):
    """The same memory with meaning turned on, and everything embedded."""
    if not MODEL:
        sys.exit("This benchmark needs the embedding model; point MEMTUI_TEST_MODEL at its folder.")
    settings = memory.settings._replace(meaning=MeaningSettings(True, MODEL))
    other = memory._over(memory.scope._replace(settings=settings))
    other.meaning.update()
    return other


def requests(names):
    right, asked = Counter(), Counter()
    for name in names:
        if not (own := [request for request in REQUESTS if request["history"] == name]):
            continue
        asked.update(language for request in own for language in request.keys() & LANGUAGES)
        with histories.opened(name) as words:
            for how, memory in (("words", words), ("meaning", by_meaning(words))):
                for request in own:
                    for language in request.keys() & LANGUAGES:
                        sources = memory.retriever.retrieve(request[language], count=TOP).sources
                        hits = memory.search(request[language], TOP)
                        for where, found in (("sources", sources), ("search", hits)):
                            right[language, where, how] += request["episode"] in [one.id for one in found]
    for key, count in sorted(right.items()):
        print(f"{', '.join(key)}: {count} of {asked[key[0]]} in the top {TOP}")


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
            texts = [request[language] for request in REQUESTS[:20] for language in LANGUAGES]
            for how, one in (("words", words), ("meaning", memory)):
                start = time.process_time()
                for text in texts:
                    one.search(text)
                print(f"a search by {how}: {(time.process_time() - start) / len(texts) * 1000:.0f} ms")
            start = time.process_time()
            Encoder(Path(MODEL))
            print(f"loading the model, once in each process: {time.process_time() - start:.1f} s")


def dreams(names):
    for name in names:
        with histories.opened(name) as words:
            for how, memory in (("words", words), ("meaning", by_meaning(words))):
                dream.real_history(f"{name} by {how}", name, memory, show=True)


def notes(_):
    """Each line has a note, its rewording, and another fact on its subject."""
    lines = Path(__file__).with_name("reworded_notes.txt").read_text("utf-8").splitlines()
    with world() as folders:
        for number, line in enumerate(lines):
            for kind, text in zip("abc", line.split(" | "), strict=True):
                (folders.project / f"{number}{kind}.md").write_text(text, "utf-8")
        for folder in (folders.project, real_data() / "notes/blog", real_data() / "notes/korean"):
            with Memory(folder) as words:
                for how, memory in (("words", words), ("meaning", by_meaning(words))):
                    found = [one for one in memory.notes.lint() if one.rule in ("duplicate", "same-meaning")]
                    right = [
                        one
                        for one in found
                        if one.message.endswith(f" {one.file[:-4]}a.md") and one.file.endswith("b.md")
                    ]
                    print(
                        f"{folder.name} by {how}: {len(right)} rewordings, {len(found) - len(right)} others"
                    )


if __name__ == "__main__":
    part, *names = sys.argv[1:] or ["requests"]
    {"requests": requests, "eval": evaluate, "dreams": dreams, "notes": notes, "speed": speed}[part](
        histories.named(names or ["report"])
    )
