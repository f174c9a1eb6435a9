"""Load plus lint must grow in step with the number of notes: `python -m tests.benchmarks.notes [SMALL]`."""

import random
import statistics
import sys
from functools import partial

from memtui import Memory
from tests.benchmarks.harness import report, seconds, world

SYLLABLES = ["ba", "ke", "mi", "no", "ru", "sa", "to", "vi", "lo", "de", "pa", "zu"]


def generate(folder, count):
    """Notes with links and a shared vocabulary, and a fixed share of each fault, so every rule has work."""
    rng = random.Random(count)
    words = ["".join(rng.choices(SYLLABLES, k=rng.randint(1, 4))) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    names = [f"{'-'.join(rng.sample(words, 2))}-{number}" for number in range(count)]
    folder.mkdir()
    index, body = [], ""
    for number, name in enumerate(names):
        about = " ".join(rng.choices(words, weights, k=10)) + (": invalid" if number % 50 == 1 else "")
        if number % 50 != 2:
            links = [rng.choice(names), rng.choice(names)[:-1] + "x" if number % 20 == 0 else names[0]]
            body = " ".join(rng.choices(words, weights, k=150)) + "\n\nSee [[{}]] and [[{}]].".format(*links)
        text = f"---\nname: {name}\ndescription: {about}\nmetadata:\n  type: project\n---\n\n{body}\n"
        if number % 50 != 3:
            (folder / f"{name}.md").write_text(text, encoding="utf-8")
        if number % 50 != 4:
            index.append(f"- [{name}]({name}.md) — {about}\n")
    (folder / "MEMORY.md").write_text("".join(index), encoding="utf-8")


def load_and_lint(folder):
    with Memory(folder) as memory:
        return len(memory.notes.list()), len(memory.notes.lint())


def main(small=500):
    with world() as folders:
        made = {count: folders.user / f"notes-{count}" for count in (small, small * 10)}
        for count, folder in made.items():
            generate(folder, count)
        # The two sizes take turns, so that other work on the machine slows both alike.
        rounds = [[seconds(partial(load_and_lint, folder)) for folder in made.values()] for _ in range(5)]
        times = [statistics.median(column) for column in zip(*rounds, strict=True)]
        for (count, folder), time in zip(made.items(), times, strict=True):
            detail = "{:,} files, {:,} findings".format(*load_and_lint(folder))
            report(f"load and lint of {count:,} notes, s", time, detail=detail)
        report(f"{small * 10:,} notes against {small:,}, times", times[1] / times[0], at_most=15)
        with Memory(folder) as memory:
            memory.notes.list()
            memory.notes.observe()
            report("listing them again, unchanged, s", seconds(memory.notes.list, runs=3))
            report("looking for the agent's changes, with none, s", seconds(memory.notes.observe, runs=3))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
