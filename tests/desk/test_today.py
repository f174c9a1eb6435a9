import sys
import time
from datetime import UTC, datetime

import pytest

from memtui.desk.today import gather
from memtui.desk.visits import last_visit, record_visit
from memtui.text.bars import bars
from tests.logs import ClaudeLog
from tests.other_logs import GeminiLog


def at(day, clock):
    return datetime.fromisoformat(f"2031-05-{day:02}T{clock}Z").timestamp()


@pytest.fixture
def work(memory, folders):
    def add(task, when, passes=True):
        log = ClaudeLog(folders.project, time=datetime.fromtimestamp(when, UTC).isoformat()).prompt(task)
        log.edit("cart.py").run("pytest", "3 passed" if passes else "1 failed", error=not passes)
        log.reply("That is where it stands.").write(folders.claude)
        memory.sync()

    return add


def new_at(memory, now):
    return [(each.session.title, each.unfinished) for each in gather(memory, now).sessions if each.new]


def test_sessions_stay_new_for_the_whole_of_a_visit(memory, work):
    work("fix the cart total", at(3, "10:00"))
    record_visit(memory, at(3, "17:00"))
    work("add the refund report", at(3, "18:00"), passes=False)
    for look in (at(4, "09:00"), at(4, "09:05"), at(4, "23:50"), at(5, "00:10")):
        assert new_at(memory, look) == [("add the refund report", "failing")]
        record_visit(memory, look)
    later = gather(memory, at(6, "09:00"))
    assert (later.new_sessions, later.since) == (0, at(5, "00:10"))
    assert [each.unfinished for each in later.sessions] == ["failing", ""], "earlier ones stay in reach"


def test_a_first_visit_covers_a_week_and_the_chart_follows_the_work(memory, work):
    work("fix the cart total", at(1, "10:00"))
    work("add the refund report", at(9, "10:00"))
    assert new_at(memory, at(10, "09:00")) == [("add the refund report", "")]
    for now, last_day in ((at(10, "09:00"), 10), (at(10, "09:00") + 90 * 86_400, 9)):
        days = gather(memory, now).days
        assert [(day.date.day, day.succeeded) for day in days if day.episodes] == [(1, 1), (9, 1)]
        assert days[-1].date.day == last_day


def test_only_a_terminal_counts_as_a_visit(memory, work, cli, monkeypatch):
    work("fix the cart total", time.time() - 3600, passes=False)
    next_week = time.time() + 7 * 86_400
    assert "1 session in the last week · 1 unfinished" in cli("today").out
    assert [one["unfinished"] for one in cli("today", "--json").json["sessions"]] == ["failing"]
    assert last_visit(memory, next_week) is None
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("--read-only", "today").code == 0
    assert last_visit(memory, next_week) is None
    cli("today")
    assert last_visit(memory, next_week) == pytest.approx(time.time(), abs=60)


def test_with_nothing_at_all_it_says_so_in_a_line(cli):
    assert cli("today").out == "Nothing new this week.\n"


def test_bars_show_every_value_above_zero():
    assert bars([0, 1, 50, 100], 2) == ["   █", " ▁██"]
    assert bars([0, 0]) == ["  "]


def test_a_subagents_failing_check_leaves_the_session_unfinished(memory, folders):
    parent = GeminiLog(folders.project).prompt("fix the cart total")
    child = GeminiLog(folders.project, parent=parent).prompt("round it").edit("cart.py")
    child.run("pytest", "1 failed", 1).save(folders.user)
    parent.delegate(child, "round it").reply("All good.").save(folders.user)
    memory.sync()
    assert new_at(memory, at(5, "09:00")) == [("fix the cart total", "failing")]


def test_an_error_that_nobody_fixed_is_listed_and_a_missing_file_is_not(memory, folders):
    for task in ("fix the cart total", "add the refund report"):
        log = ClaudeLog(folders.project).prompt(task)
        log.run("ls out/*.csv", "(eval):1: no matches found: out/*.csv", error=True)
        log.run("psql shop", "psql: error: connection refused", error=True).write(folders.claude)
    memory.sync()
    found = [(one.fix.command, one.fix.remedy, one.sessions) for one in gather(memory, at(5, "09:00")).errors]
    assert found == [("psql shop", "", 2)]


def test_a_narrow_terminal_gives_titles_the_room(work, cli, monkeypatch):
    work("fix the cart total of gift orders", at(3, "10:00"))
    assert "BRANCH" in cli("sessions").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    row = cli("sessions").out.splitlines()[1]
    assert row.endswith("  2031-05-03 10:00  success  fix the cart total of gift orders")
