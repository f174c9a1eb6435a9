"""Do dreams find planted lessons and real requests, and how do they scale?

python -m tests.benchmarks.dream [themes] [workspace] [scale] [--days N]
python -m tests.benchmarks.dream [histories] [speed] [--on tune|report|NAME ...] [--show]
"""

import argparse
import itertools
import json
import random
import shutil
from datetime import date, timedelta
from functools import partial

from memtui import Memory
from memtui.dream import concepts, lasting, repeats, wording
from memtui.language import advice
from tests.benchmarks import histories
from tests.benchmarks.harness import real_data, report, seconds, world
from tests.dream import studio
from tests.dream.answers import mark_queue
from tests.logs import ClaudeLog

_ADVICE = (
    "Always check the {} {} before changing the {} {}.",
    "The {} {} fails unless the {} has a {}.",
    "Never share one {} between the {} and the {} {}.",
    "{} {} 바꾸기 전에 {} {} 확인할 것",
)
_WORK = ("Worked on the {} {} and tidied the {} {}.", "Read through {} {} with an eye on {} {}.")
_TASKS = (
    "add a {} {} to the {} {}?",
    "the {} {} fails when the {} is {}.",
    "fix the {} {} in {} {}.",
)
_ASIDES = (
    "use the {} {} for {} {}",
    "don't mock the {} {}",
    "run {} {} before you commit",
    "commit and push",
)
_LESSONS_A_DAY = 8
_OTHER_LINES_A_DAY = 40


def themes():
    with world() as folders:
        planted, workspace = real_data() / "planted-logs", folders.user / "planted"
        shutil.copytree(planted, workspace, copy_function=shutil.copyfile, ignore=lambda *_: ["key.json"])
        key = json.loads((planted / "key.json").read_text(encoding="utf-8"))
        wanted = {t["name"]: set(t["lines"]) for t in key["themes"] if t["expect"] == "propose"}
        unwanted = {t["name"]: set(t["lines"]) for t in key["themes"] if t["expect"] != "propose"}
        _marked("planted logs", workspace, date.fromisoformat(key["today"]), wanted, unwanted, at_least=9)
    with world() as folders:
        _marked("invented studio logs", folders.user / "studio", None, *studio.write(folders.user / "studio"))


def _marked(title, workspace, day, wanted, unwanted, at_least=None):
    with Memory(workspace) as memory:
        memory.dream(day)
        marks = mark_queue(memory.queue.list(), wanted, unwanted)
    missed = f"missed: {', '.join(marks.missed)}" if marks.missed else ""
    report(f"{title}: themes found, of {len(wanted)}", len(marks.found), at_least=at_least, detail=missed)
    report(f"{title}: wrong proposals", len(marks.wrong), at_most=2, detail=" | ".join(marks.wrong))


def real_histories(names, show):
    for name in histories.named(names):
        with histories.opened(name) as memory:
            real_history(name, name, memory, show)


def real_history(title, name, memory, show):
    took = seconds(memory.dream)
    waiting = [one for one in memory.queue.list() if one.gates]
    report(f"{title}: proposals", len(waiting), detail=f"dreamt in {took:.1f} s")
    if (key := real_data() / f"history-labels/{name}.json").exists():
        _recall(title, memory, waiting, json.loads(key.read_text(encoding="utf-8"))["themes"], show)
    for one in waiting[:20] if show else ():
        print(f"  {one.score:.2f} {one.text}")
        for text in list(dict.fromkeys(lesson.text for lesson in one.evidence))[:4]:
            print(f"         {text[:110]}")


def _recall(name, memory, waiting, labelled, show):
    """A labelled theme is found when more than half of some proposal's evidence is its own.

    The labeller saw prompts of 15 to 600 characters, so only those count. The labels are not exhaustive: a
    sentence that the user pastes into many prompts is listed for some. So evidence is a theme's own by
    prompt if its whole prompt is listed, and by clause if a listed prompt has the same clause.
    """
    library = memory.trajectories
    prompts = {
        (f"{episode.session}:{step.line}", step.id_in(episode.trajectory)): step.text
        for episode in library.episodes()
        for step in library.kept_steps(episode)
        if step.kind == "prompt" and 15 <= len(step.text) <= 600
    }
    by_line, by_step = ({key[at]: text for key, text in prompts.items()} for at in (0, 1))
    wanted = {one["gist"]: set(map(by_line.get, one["prompts"])) for one in labelled if one["days"] >= 3}
    cited = {
        one.text: [(by_step[said.step], said.fingerprint) for said in one.evidence if said.step in by_step]
        for one in waiting
    }
    for unit, at in (("prompt", 0), ("clause", 1)):
        found = _matched(cited, wanted, at)
        detail = f"{len(found)} of {len(wanted)}"
        share = len(found) / len(wanted)
        report(f"{name}: labelled themes proposed, by {unit}", share, at_least=0.55, detail=detail)
    for gist in wanted if show else ():
        print(f"  {gist}  <-  {found.get(gist, 'missed')}")


def _matched(cited, wanted, at):
    """Pair themes with proposals one to one, those that share the largest part of their prompts first."""
    pairs = []
    for (text, evidence), (gist, listed) in itertools.product(cited.items(), wanted.items()):
        own = {one[at] for one in evidence if one[0] in listed}
        shared = len(listed & {prompt for prompt, _ in evidence})
        if sum(one[at] in own for one in evidence) * 2 > len(evidence) and shared > 1:
            pairs.append((shared / len(listed), gist, text))
    found = {}
    for _, gist, text in sorted(pairs, reverse=True):
        if gist not in found and text not in found.values():
            found[gist] = text
    return found


def real_workspace():
    """Print what a dream proposes in the real workspace, for a reader to judge."""
    with world() as folders:
        shutil.copytree(real_data() / "openclaw-workspace", folders.user / "w", copy_function=shutil.copyfile)
        with Memory(folders.user / "w") as memory:
            memory.dream()
            waiting = memory.queue.list()
    for action in ("promote", "update", "prune"):
        own = [one for one in waiting if one.action == action]
        report(f"real workspace: {action} proposals", len(own))
        for one in own:
            print(f"  {one.text[:200]}\n      {one.reason[:200]}")


def _zipf_words(chance):
    """Invented words and their cumulative weights, by Zipf's law, so that a few are everywhere."""
    words = [
        "".join(chance.choices("bdfgklmnprstvz", k=2)) + "o" + f"{n:x}".translate(_LETTERS)
        for n in range(6_000)
    ]
    return words, list(itertools.accumulate(1 / (rank + 10) for rank in range(len(words))))


def write_sessions(folders, count):
    """Ten prompts each, of a task and a request. Half of the requests repeat an earlier one's subject."""
    chance = random.Random(1)
    words, weights = _zipf_words(chance)
    subjects = []
    for number in range(count):
        log = ClaudeLog(folders.project, time=f"{date(2031, 1, 1) + timedelta(number // 3)}T09:00:00Z")
        for _ in range(10):
            task, fresh = (chance.choices(words, cum_weights=weights, k=4) for _ in range(2))
            subjects.append(chance.choice(subjects) if subjects and chance.random() < 0.5 else fresh)
            aside = chance.choice(_ASIDES).format(*subjects[-1])
            log.prompt(f"{chance.choice(_TASKS).format(*task)} {aside}").reply("Done.")
        log.write(folders.claude)


def write_logs(workspace, days):
    """One lesson in four repeats an earlier one."""
    chance = random.Random(1)
    words, weights = _zipf_words(chance)
    subjects = []
    (workspace / "memory").mkdir(parents=True)
    for number in range(days):
        lines = ["## Work", "- 09:00 heartbeat OK"]
        for _ in range(_OTHER_LINES_A_DAY):
            lines.append("- " + chance.choice(_WORK).format(*chance.choices(words, cum_weights=weights, k=4)))
        lines.append("## Lessons")
        for _ in range(_LESSONS_A_DAY):
            again = subjects and chance.random() < 0.25
            subjects.append(
                chance.choice(subjects[-200:]) if again else chance.choices(words, cum_weights=weights, k=4)
            )
            lines.append("- " + chance.choice(_ADVICE).format(*subjects[-1]))
        day = date(2031, 1, 1) + timedelta(number)
        (workspace / f"memory/{day}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")


_LETTERS = str.maketrans("0123456789", "ghkmnprtvw")


def first_and_next_dream(days):
    with world() as folders:
        write_logs(folders.user / "logs", days)
        with Memory(folders.user / "logs") as memory:
            return _from_cold(memory), _from_cold(memory), memory.diary.entries()[0].staged


def _from_cold(memory):
    """A nightly dream is a new process, so it gains nothing from the last one's caches."""
    for module in (advice, concepts, lasting, repeats, wording):
        for member in vars(module).values():
            getattr(member, "cache_clear", lambda: None)()
    return seconds(memory.dream)


def _dream_of_sessions(count):
    with world() as folders:
        write_sessions(folders, count)
        with Memory() as memory:
            memory.sync()
            return _from_cold(memory)


def against_sync(names):
    for name in histories.named(names):
        with world(), Memory() as memory:
            synced = seconds(partial(histories.sync, memory, name))
            dreamt, sessions = _from_cold(memory), len(memory.trajectories.list())
        detail = f"{dreamt:.1f} s and {synced:.1f} s, {sessions} logs"
        report(f"{name}: first dream / first sync", dreamt / synced, at_most=3, detail=detail)


def scale(days):
    few, many = sorted(_dream_of_sessions(60) for _ in range(3))[1], _dream_of_sessions(600)
    detail = f"600 to 6,000 prompts, {many:.1f} s"
    report("ten times the prompts: times the time", many / few, at_most=15, detail=detail)
    # The middle of three, because the first pays for imports and a short run is easily disturbed.
    small, _, few = sorted(first_and_next_dream(days // 10) for _ in range(3))[1]
    large, again, many = first_and_next_dream(days // 10 * 10)
    lines = _LESSONS_A_DAY + _OTHER_LINES_A_DAY
    report(
        "ten times the lessons: times the time",
        large / small,
        at_most=15,
        detail=f"{few:,} to {many:,} staged",
    )
    report(f"first dream of {days // 10 * 10} logs of {lines} lines, s", large, at_most=10)
    report("the next dream, nothing changed, s", again)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="by default, themes and scale")
    parser.add_argument("--days", type=int, default=370)
    parser.add_argument("--on", nargs="+", default=["tune"], help="the histories to dream on")
    parser.add_argument("--show", action="store_true", help="print the first 20 proposals")
    given = parser.parse_args()
    if "themes" in given.parts or not given.parts:
        themes()
    if "scale" in given.parts or not given.parts:
        scale(given.days)
    if "workspace" in given.parts:
        real_workspace()
    if "speed" in given.parts:
        against_sync(given.on)
    if "histories" in given.parts:
        real_histories(given.on, given.show)
