"""The whole `memtui hook` process, against `python -c pass`.

    python -m tests.benchmarks.hook [--sessions 10000] [--reuse FOLDER]

FOLDER is a world that `tests.benchmarks.generate --sync` wrote. Hand-overs and a session are added to it.
"""

import argparse
import compileall
import itertools
import statistics
import subprocess
import sys
import uuid
from pathlib import Path

from memtui import Memory
from memtui.agents import hook_log
from memtui.agents.clients import HookCommand, own_program
from tests.agents.client import event, injected, solved, write
from tests.benchmarks.generate import queries, synced_world
from tests.benchmarks.harness import report, seconds
from tests.support import ROOT


def measure(folders, runs):
    with Memory() as memory:
        sessions = memory.trajectories.count()
        episodes = memory.trajectories.episodes()
    known = (episode.task for episode in episodes[:: max(len(episodes) // runs, 1)])
    tasks = {"known": itertools.cycle(known), "new": iter(queries(runs))}
    command = HookCommand(own_program(), ("--home", str(folders.home))).argv
    faults, payloads = len(hook_log.faults(folders.home)), dict.fromkeys(tasks, 0)
    log = solved(folders.project)

    def hook(name, session, **fields):
        stdin = event(name, folders.project, session, **fields)
        return injected(subprocess.run(command, input=stdin, capture_output=True))

    def prompt(kind):
        payloads[kind] += bool(hook("UserPromptSubmit", str(uuid.uuid4()), prompt=next(tasks[kind])))

    # Each round times all four, so that a machine that gets busier does not bend the ratios.
    times = {"bare": [], "known": [], "new": [], "turn": []}
    for task in queries(runs, seed=1):
        path = write(folders, log.prompt(task).edit("src/app.py").run("pytest", "9 passed").reply("Done."))
        times["bare"].append(seconds(lambda: subprocess.run([sys.executable, "-c", "pass"])))
        times["known"].append(seconds(lambda: prompt("known")))
        times["new"].append(seconds(lambda: prompt("new")))
        times["turn"].append(seconds(lambda: hook("Stop", log.session, transcript_path=str(path))))  # noqa: B023

    bare, *medians = (statistics.median(each) for each in times.values())
    print(f"{sessions:,} sessions, {len(episodes):,} episodes; medians of {runs} runs")
    report("python -c pass, ms", bare * 1000)
    for name, median, detail in zip(
        ("prompt like a past task", "prompt for a new task", "end of a turn"),
        medians,
        (f"; {payloads['known']} got a payload", f"; {payloads['new']} got a payload", ""),
        strict=True,
    ):
        report(
            f"{name}, times python -c pass",
            median / bare,
            at_most=10,
            detail=f"{median * 1000:.0f} ms{detail}",
        )
    report("faults", len(hook_log.faults(folders.home)) - faults, at_most=0)


def main():
    parser = argparse.ArgumentParser(description="Time the hook.")
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--reuse", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "memtui", quiet=1)
    with synced_world(options.sessions, options.reuse) as folders:
        measure(folders, options.runs)


if __name__ == "__main__":
    main()
