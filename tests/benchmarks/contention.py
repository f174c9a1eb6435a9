"""Eight clients' hooks, syncs, dreams and approvals, all on one store at once and each in its own process.

    python -m tests.benchmarks.contention [--seconds 60] [--sessions 300]

Afterwards every payload that was printed must be logged, every turn archived, and every approval a note.
"""

import argparse
import compileall
import itertools
import json
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from memtui import Memory
from memtui.agents import hook_log
from tests.agents.client import event, memtui, write
from tests.benchmarks.generate import generate, queries
from tests.benchmarks.harness import report, world
from tests.logs import ClaudeLog, CodexLog
from tests.support import ROOT

CLIENTS = 8


class Contest:
    def __init__(self, folders, tasks, seconds):
        self.folders, self.tasks = folders, tasks
        self.until = time.monotonic() + seconds
        self.hook_times, self.payloads, self.approved, self.logs = [], [], [], []
        self.commands, self.failed_hooks, self.failed_commands = [], [], []

    def rounds(self):
        return itertools.takewhile(lambda _: time.monotonic() < self.until, itertools.count())

    def client(self, number):
        rng = random.Random(number)
        for _ in self.rounds():
            log = (CodexLog if number % 2 else ClaudeLog)(
                self.folders.project, time=datetime.now(UTC).isoformat()
            )
            # The first task comes twice, to tempt the hook into repeating a source.
            for task in rng.choices(self.tasks, k=1) * 2 + rng.choices(self.tasks, k=1):
                if printed := self.hook("UserPromptSubmit", log, prompt=task):
                    self.payloads.append(
                        (log.session, json.loads(printed)["hookSpecificOutput"]["additionalContext"])
                    )
                log.prompt(task).edit("src/app.py").run("pytest", "9 passed").reply("Done.")
                path = write(self.folders, log)
                self.hook("Stop", log, transcript_path=str(path))
            self.logs.append(log)

    def hook(self, name, log, **fields):
        began = time.monotonic()
        ran = memtui("hook", stdin=event(name, log.cwd, log.session, **fields))
        self.hook_times.append(time.monotonic() - began)
        if ran.returncode or ran.stderr:
            self.failed_hooks.append(ran.stderr)
        return ran.stdout

    def repeat(self, *args):
        for _ in self.rounds():
            self.command(*args)

    def approve(self):
        with Memory() as memory:
            for number in self.rounds():
                proposal = memory.queue.propose(queries(1, seed=100 + number)[0], by="human")
                if self.command("approve", proposal.id):
                    self.approved.append(proposal.text)

    def command(self, *args):
        ran = memtui(*args)
        self.commands.append(args[0])
        if ran.returncode:
            self.failed_commands.append(ran.stderr)
        return not ran.returncode


def audit(contest, memory):
    # What was left pending is taken up by the next hook, and not by a sync that would hide a loss.
    for _ in contest.logs:
        if not any((contest.folders.home / "pending").glob("*")):
            break
        contest.hook("Stop", contest.logs[-1], transcript_path=str(write(contest.folders, contest.logs[-1])))
    library, given = memory.trajectories, memory.handovers.recent(None)
    logged, printed = Counter((each.session, each.text) for each in given), Counter(contest.payloads)
    sources = Counter((each.session, source.id) for each in given for source in each.sources)
    archived = {log.session: library.of_session(log.session) for log in contest.logs}
    whole = [
        log
        for log in contest.logs
        for kept in archived[log.session]
        if b"".join(library.export(kept.id)) == log.data() and kept.prompts == 3
    ]
    notes = "\n".join(note.body for note in memory.notes.list())
    faults = Counter(f"{fault.event}: {fault.cause}" for fault in hook_log.faults(contest.folders.home))

    print(f"{len(contest.hook_times):,} hooks, beside {dict(Counter(contest.commands))}")
    report("hook's median time, s", statistics.median(contest.hook_times))
    report("hook's longest time, s", max(contest.hook_times))
    for measure, count, detail in (
        ("failed hooks", len(contest.failed_hooks), contest.failed_hooks[:1]),
        ("faults that hooks logged", faults.total(), dict(faults)),
        ("failed commands", len(contest.failed_commands), contest.failed_commands[:1]),
        (
            "hand-overs lost or invented",
            ((printed - logged) + (logged - printed)).total(),
            f"of {printed.total()}",
        ),
        ("sources repeated in a session", sum(times > 1 for times in sources.values()), f"of {len(sources)}"),
        (
            "hand-overs not joined to an outcome",
            sum(each.episode is None for each in given),
            f"of {len(given)}",
        ),
        ("sessions not archived whole", len(contest.logs) - len(whole), f"of {len(contest.logs)}"),
        (
            "approvals lost",
            sum(text not in notes for text in contest.approved),
            f"of {len(contest.approved)}",
        ),
    ):
        report(measure, count, at_most=0, detail=str(detail or ""))


def main():
    parser = argparse.ArgumentParser(description="Run everything at once on one store.")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--sessions", type=int, default=300)
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "memtui", quiet=1)
    with world() as folders, Memory() as memory:
        generate(folders, options.sessions)
        memory.sync()
        contest = Contest(
            folders, [episode.task for episode in memory.trajectories.episodes()], options.seconds
        )
        with ThreadPoolExecutor(CLIENTS + 3) as pool:
            running = [pool.submit(contest.client, number) for number in range(CLIENTS)]
            running += [pool.submit(contest.repeat, "sync"), pool.submit(contest.repeat, "dream")]
            running.append(pool.submit(contest.approve))
        for each in running:
            each.result()
        audit(contest, memory)


if __name__ == "__main__":
    main()
