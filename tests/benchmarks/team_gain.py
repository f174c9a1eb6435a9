"""What each of three people's `eval` gains from joining a team, on a history that they really shared.

    python -m tests.benchmarks.team_gain [HISTORY]

With `MEMTUI_BENCHMARK_CACHE` set, the three homes stay in that folder afterwards.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from memtui.curator.evaluation import TASKS_REPLAYED, Evaluation
from memtui.retrieval.replay import replayed_tasks
from memtui.team.team import Team
from tests.benchmarks import histories
from tests.team import postgres
from tests.team.world import MEMBERS, World, prepare

_HOME = re.compile(rb"/Users/([\w.-]+)/|rw[-rwx@+]{7,8} +\d+ (\S+) +staff ")
_BRANCH = re.compile(rb'"gitBranch": ?"([\w.-]+)/')


class Answer(NamedTuple):
    named: bool  # the payload named a file that the task went on to use
    spoke: bool  # the hook would have handed it over
    from_teammate: bool


class Measured(NamedTuple):
    evaluation: Evaluation
    answers: dict[str, Answer]
    failed: int  # of the person's own commands, in their replayed tasks
    fixes: int  # those that got an earlier fix
    proposals: int


def split(name):
    """The logs of the three people with most, how many logs there are, and how many name their accounts.

    A log is the person's whose account its paths and folder listings name most often. One that names no
    account goes by its branch, if that starts with the name of one of the three.
    """
    accounts, branches = {}, {}
    for log in sorted(histories.folder(name).rglob("*.jsonl")):
        data = log.read_bytes()
        accounts[log] = _commonest(home or owner for home, owner in _HOME.findall(data))
        branches[log] = _commonest(_BRANCH.findall(data))
    people = [person for person, _ in Counter(filter(None, accounts.values())).most_common(len(MEMBERS))]
    logs = [[log for log in accounts if (accounts[log] or branches[log]) == person] for person in people]
    return logs, len(accounts), sum(bool(accounts[log]) for own in logs for log in own)


def _commonest(names):
    return next((name for name, _ in Counter(names).most_common(1)), None)


def answers(memory, tasks):
    """By episode, for the tasks that used files."""
    found = {}
    for task in (task for task in tasks if task.used.files):
        episode = task.episode
        payload = memory.curator.curate(episode.task, not_session=episode.session, before=episode.time)
        cited = "\n".join(line.text for line in payload.lines if line.citations)
        found[episode.id] = Answer(
            bool(task.used.named_in(cited).files),
            payload.confident,
            any(source.author for source in payload.sources),
        )
    return found


def measure(person, limit):
    with person.active():
        memory = person.memory
        tasks = replayed_tasks(memory.corpus, limit)
        fixes = [
            memory.fixes.for_failure(step.text, step.output, task.episode.session, step.time)
            for task in tasks
            for step in task.steps
            if step.action == "run" and step.error and not step.rejected
        ]
        evaluation, known = memory.learning.evaluate(limit), len(list(filter(None, fixes)))
        return Measured(evaluation, answers(memory, tasks), len(fixes), known, memory.dream().proposed)


def main(name="entire-cli"):
    if reason := postgres.missing():
        sys.exit(f"This benchmark {reason}.")
    logs, total, by_account = split(name)
    print(f"{sum(map(len, logs))} of {total} logs are these three people's, {by_account} by their accounts")
    if kept := histories.CACHE and histories.CACHE / "team-gain":
        shutil.rmtree(kept, ignore_errors=True)
    with nullcontext(kept) if kept else tempfile.TemporaryDirectory() as base, postgres.running() as server:
        prepare(server)
        with World(server, "gain", Path(base).resolve()) as world:
            people = [world.person(role) for role in MEMBERS]
            for person, own in zip(people, logs, strict=True):
                with person.active():
                    histories.sync(person.memory, name, own)
            episodes = [episode for person in people for episode in person.memory.trajectories.episodes()]
            for person in people:
                histories.stand_ins(episodes, person.folders.project)
            # Tasks with no past of their own are not replayed alone, so they are not replayed in the team.
            limits = [len(replayed_tasks(person.memory.corpus, TASKS_REPLAYED)) for person in people]
            alone = list(map(measure, people, limits))
            for step in (Team.share, Team.sync):
                for person in people:
                    with person.active():
                        assert not (notices := step(person.team).notices), notices
            joined = list(map(measure, people, limits))
    for number, (own, before, after) in enumerate(zip(logs, alone, joined, strict=True), 1):
        _report(f"Person {number}, {len(own)} logs", before, after)


def _report(who, before, after):
    (old, was, *_), (new, now, *_) = before, after
    assert was.keys() == now.keys(), "the tasks differ"
    print(f"\n{who}: {old.tasks} tasks, {old.with_files} with files, {old.with_commands} with commands")
    for a, b in zip(old.scores, new.scores, strict=True):
        changes = (f"{field} {getattr(a, field)} -> {getattr(b, field)}" for field in a._fields[1:])
        print(f"  {a.method:7}{', '.join(changes)}")
    pairs = [(was[id], now[id]) for id in was]
    won, lost = (sum(b.named - a.named == change for a, b in pairs) for change in (1, -1))
    print(f"  {won} payloads newly name a file that was used, and {lost} no longer do")
    spoke = ([one.named for one in side if one.spoke] for side in zip(*pairs, strict=True))
    print("  confident, and named a file: " + " -> ".join(f"{sum(one)} of {len(one)}" for one in spoke))
    print(f"  payloads with a teammate's source: {sum(b.from_teammate for _, b in pairs)}")
    print(f"  of {before.failed} failed commands, answered: {before.fixes} -> {after.fixes}")
    print(f"  proposals: {before.proposals} -> {after.proposals}")


if __name__ == "__main__":
    main(*sys.argv[1:])
