"""`memtui search --json` on a real history, as a whole process, beside `python -c pass`."""

import argparse
import shutil
from contextlib import contextmanager

from tests.benchmarks import histories
from tests.benchmarks.harness import against

# What the installed `memtui` script runs.
MEMTUI = ("-c", "from memtui.__main__ import main; main()")
QUERIES = 10


def typed_queries(memory):
    """One, two and three words, from tasks spread over the history."""
    tasks = [[word for word in e.task.split()[:30] if word.isalpha()] for e in memory.trajectories.episodes()]
    tasks = [sorted(words, key=len) for words in tasks if len(words) > 5]
    spread = tasks[:: max(len(tasks) // QUERIES, 1)][:QUERIES]
    return [words[-1 - number % 3 :] for number, words in enumerate(spread)]


@contextmanager
def notes_about(memory, queries):
    """Three notes for each query. Showing one means parsing and redacting it."""
    memory.project.memory_dir.mkdir(parents=True)
    try:
        for number, words in enumerate(queries * 3):
            text = f"---\nname: Note {number}\ntype: project\n---\nRemember this: {' '.join(words)}.\n"
            (memory.project.memory_dir / f"note_{number}.md").write_text(text, encoding="utf-8")
        yield
    finally:
        shutil.rmtree(memory.project.memory_dir)


def against_bare_python(measure, commands, runs, at_most=None):
    against(f"{measure} / python -c pass", commands * runs, ("-c", "pass"), at_most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", default="entire-cli")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    search = (*MEMTUI, "search", "--json")
    with histories.opened(options.history) as memory:
        if not memory.diary.entries(1):
            memory.dream()
        queries = typed_queries(memory)
        files = [e.files_edited[0] for e in memory.trajectories.episodes() if e.files_edited][:QUERIES]
        for measure, commands, at_most in (
            ("search", [(*search, *words) for words in queries], 8),
            ("search --since", [(*search, *words, "--since", "2001") for words in queries], 8),
            ("search --file", [(*search, "--file", file) for file in files], 8),
            (
                "only the libraries",
                [("-c", "import click, json, sqlite3, Stemmer, tantivy, zstandard")] * 10,
                None,
            ),
        ):
            against_bare_python(measure, commands, options.runs, at_most)
        with notes_about(memory, queries):
            against_bare_python("search, with matching notes", [(*search, *q) for q in queries], options.runs)


if __name__ == "__main__":
    main()
