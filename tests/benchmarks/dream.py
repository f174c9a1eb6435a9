"""Do dreams find planted lessons, and how do they scale?

python -m tests.benchmarks.dream [themes] [scale] [--days N]
"""

import argparse
import itertools
import json
import random
import shutil
from datetime import date, timedelta

from memtui import Memory
from memtui.dream import concepts, stance
from tests.benchmarks.harness import real_data, report, seconds, world
from tests.dream import studio
from tests.dream.answers import mark_queue

_ADVICE = (
    "Always check the {} {} before changing the {} {}.",
    "The {} {} fails unless the {} has a {}.",
    "Never share one {} between the {} and the {} {}.",
    "{} {} 바꾸기 전에 {} {} 확인할 것",
)
_WORK = ("Worked on the {} {} and tidied the {} {}.", "Read through {} {} with an eye on {} {}.")
_LESSONS_A_DAY = 8
_OTHER_LINES_A_DAY = 40


def themes():
    with world() as folders:
        planted, workspace = real_data() / "planted-logs", folders.user / "planted"
        shutil.copytree(planted, workspace, copy_function=shutil.copyfile, ignore=lambda *_: ["key.json"])
        key = json.loads((planted / "key.json").read_text(encoding="utf-8"))
        wanted = {t["name"]: set(t["lines"]) for t in key["themes"] if t["expect"] == "propose"}
        unwanted = {t["name"]: set(t["lines"]) for t in key["themes"] if t["expect"] != "propose"}
        _marked("planted logs", workspace, date.fromisoformat(key["today"]), wanted, unwanted, at_least=10)
    with world() as folders:
        _marked("invented studio logs", folders.user / "studio", None, *studio.write(folders.user / "studio"))


def _marked(title, workspace, day, wanted, unwanted, at_least=None):
    with Memory(workspace) as memory:
        memory.dream(day)
        marks = mark_queue(memory.queue.list(), wanted, unwanted)
    missed = f"missed: {', '.join(marks.missed)}" if marks.missed else ""
    report(f"{title}: themes found, of {len(wanted)}", len(marks.found), at_least=at_least, detail=missed)
    report(f"{title}: wrong proposals", len(marks.wrong), at_most=2, detail=" | ".join(marks.wrong))


def write_logs(workspace, days):
    """Words follow Zipf's law, so a few are everywhere. One lesson in four repeats an earlier one."""
    chance = random.Random(1)
    words = [
        "".join(chance.choices("bdfgklmnprstvz", k=2)) + "o" + f"{n:x}".translate(_LETTERS)
        for n in range(6_000)
    ]
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(words))))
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
    for module in (concepts, stance):
        for member in vars(module).values():
            getattr(member, "cache_clear", lambda: None)()
    return seconds(memory.dream)


def scale(days):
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
    parser.add_argument("parts", nargs="*", help="themes, scale or both (the default)")
    parser.add_argument("--days", type=int, default=370)
    given = parser.parse_args()
    if "themes" in given.parts or not given.parts:
        themes()
    if "scale" in given.parts or not given.parts:
        scale(given.days)
