"""The app on a large memory: `python -m tests.benchmarks.app [--sessions N] [--notes N] [--reuse FOLDER]`."""

import argparse
import asyncio
import compileall
import shutil
import statistics
import time
from pathlib import Path

from memtui import Memory
from memtui.demo import open_demo
from memtui.tui.context import Place
from tests.benchmarks import first_screen, notes
from tests.benchmarks.generate import synced_world
from tests.benchmarks.harness import report, world
from tests.logs import ClaudeLog
from tests.support import ROOT
from tests.tui.driver import driving

RUNS = 15
MOVES = 10


async def cost(ui, act):
    """Processor time, of every thread, until the screen has settled. Waiting for timers does not count."""
    start = time.process_time()
    await act()
    await ui.wait_until_idle()
    return time.process_time() - start


async def cursor_moves(memory):
    """The median cost of a move, with its page, in the Notes and Trajectories panes."""
    medians = {}
    async with driving(memory, size=(160, 48)) as ui:
        for key, pane in (("1", "Notes"), ("2", "Trajectories")):
            await ui.press(key, "j")
            costs = [await cost(ui, lambda: ui.press("j")) for _ in range(MOVES)]
            medians[pane] = statistics.median(costs)
    return medians


def long_log(folders, task, size):
    """One task of about `size` bytes, which is the worst case: a long log is usually many tasks."""
    log = ClaudeLog(folders.project).prompt(task)
    for number in range(size // 10_000):
        log.run(f"pytest tests/test_{number}.py", "\n".join(f"case {number}.{n} passed" for n in range(400)))
        log.reply(f"Module {number} is fine.")
    return log.write(folders.claude)


async def opening(memory, tasks):
    episodes = {episode.task: episode for episode in memory.trajectories.episodes()}
    costs = {task: [] for task in tasks}
    async with driving(memory, size=(160, 48)) as ui:
        await ui.press("2")
        for _ in range(RUNS):
            for task in tasks:
                place = Place("trajectories", memory.project.key, episodes[task].id)
                costs[task].append(await cost(ui, lambda place=place: ui.screen.go(place)))
    return [statistics.median(costs[task]) for task in tasks]


def large_memory(count):
    with Memory() as memory:
        folder = memory.project.memory_dir
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        notes.generate(folder, count)
        try:
            memory.sync()
            first_screen.measure(RUNS)
            large = asyncio.run(cursor_moves(memory))
        finally:
            shutil.rmtree(folder)
    with open_demo() as demo:
        small = asyncio.run(cursor_moves(demo))
    for pane in large:
        detail = f"{large[pane] * 1000:.0f} ms, {small[pane] * 1000:.0f} ms"
        report(f"cursor move in {pane} / on the demo", large[pane] / small[pane], at_most=2, detail=detail)


def large_trajectory():
    with world() as folders, Memory() as memory:
        tasks = ("Check every module", "Check a few modules")
        sizes = [
            long_log(folders, *pair).stat().st_size for pair in zip(tasks, (50_000_000, 200_000), strict=True)
        ]
        memory.sync()
        large, small = asyncio.run(opening(memory, tasks))
        detail = f"{large * 1000:.0f} ms, {small * 1000:.0f} ms; {sizes[0]:,} and {sizes[1]:,} bytes"
        report("opening a 50 MB trajectory / a small one", large / small, at_most=2, detail=detail)


def main():
    parser = argparse.ArgumentParser(description="Time the app.")
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--notes", type=int, default=5_000)
    parser.add_argument("--reuse", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "memtui", quiet=1)
    with synced_world(options.sessions, options.reuse):
        large_memory(options.notes)
    large_trajectory()


if __name__ == "__main__":
    main()
