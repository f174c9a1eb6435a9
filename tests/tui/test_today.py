import time
from datetime import UTC, datetime

import pytest

from memtui.desk.visits import last_visit
from tests.logs import ClaudeLog, CodexLog
from tests.tui.driver import drawn, driving

HEADINGS = ("New sessions", "Waiting for a decision", "Errors that keep coming back", "Given to agents")


@pytest.fixture
def log(memory, folders):
    log = ClaudeLog(folders.project, time=datetime.fromtimestamp(time.time() - 3600, UTC).isoformat())
    log.prompt("fix the [b]rounding[/b] in the cart").edit("cart.py").run("pytest", "3 passed").reply("Done.")
    log.prompt("new task: add refunds to the report").edit("report.py").run("pytest", "1 failed", error=True)
    log.reply("One test fails.").raw({"type": "ai-title", "aiTitle": "Money [b]matters"}).write(
        folders.claude
    )
    memory.sync()
    return log


@pytest.mark.parametrize("size", [(80, 24), (150, 50)])
async def test_every_section_is_in_sight_and_each_row_is_one_key_from_its_thing(demo, size):
    async with driving(demo, size, opening="today") as ui:
        assert all(heading in ui.text for heading in HEADINGS)
        assert "1 unfinished" in ui.text
        assert "5 Diary" in ui.lines[0]
        for words, pane in [
            ("Air rooms", "trajectories"),
            ("Run typecheck", "queue"),
            ("hold queue for a book", "curate"),
        ]:
            await ui.choose(words)
            await ui.press("enter")
            assert ui.screen.showing == pane
            assert words in drawn(ui.screen.pane.list.current)
            await ui.press("escape")
            assert words in drawn(ui.screen.pane.list.current)
        await ui.choose("↻ Error: connect")
        await ui.press("enter")
        assert "ECONNREFUSED" in ui.screen.pane.step.output
        assert not ui.errors


async def test_rows_that_do_not_fit_open_in_place(demo):
    async with driving(demo, (80, 24), opening="today") as ui:
        rows = ui.screen.pane.list
        rows.select(("", "waiting"))
        await ui.press("enter")
        await ui.choose("project_study_rooms.md")
        await ui.press("enter")
        assert ui.screen.pane.list.item.file == "project_study_rooms.md"


async def test_opening_it_is_a_visit_that_hides_nothing(memory, log):
    for _ in range(2):
        async with driving(memory, opening="today") as ui:
            assert "1 session in the last week" in ui.text
            assert "◐ Money [b]matters" in ui.text
    assert last_visit(memory, time.time() + 2 * 86_400) == pytest.approx(time.time(), abs=120)


async def test_with_nothing_it_says_so(memory):
    async with driving(memory, (80, 24), opening="today") as ui:
        await ui.press("enter", "R", "c", "y", "l")
        assert "Nothing new." in ui.text
        assert not ui.errors


async def test_a_filter_matches_titles_and_keeps_the_session_above(memory, log):
    async with driving(memory, opening="trajectories") as ui:
        for words, count in (("matters", 3), ("refunds", 2)):
            await ui.press("/")
            await ui.type(words)
            rows = [*map(drawn, ui.screen.pane.list.rows)]
            assert (len(rows), "Money" in rows[0], "refunds" in rows[-1]) == (count, True, True)
            await ui.press("escape")


async def test_programs_own_sessions_come_last(memory, folders, log):
    reviewer = CodexLog(folders.project, source={"subagent": {"other": "guardian"}})
    reviewer.prompt("Assess this request for approval").reply("Allow.").write(folders.codex)
    memory.sync()
    async with driving(memory, opening="today") as ui:
        assert "Assess" not in ui.text
        await ui.press("2")
        rows = [*map(drawn, ui.screen.pane.list.rows)]
        assert ("Money" in rows[0], "Started by programs" in rows[-2], "Assess" in rows[-1]) == (True,) * 3
        assert ui.screen.pane.list.count == 1


@pytest.mark.parametrize("pane", ["today", "trajectories"])
async def test_the_keys_that_lead_back_to_work(memory, folders, log, monkeypatch, pane):
    monkeypatch.setenv("PATH", str(folders.user))
    (path := folders.claude / log.place()).unlink()
    async with driving(memory, opening=pane) as ui:
        await ui.press("c")
        assert "`pytest` was failing" in ui.app.clipboard
        await ui.press("R")
        assert "Claude Code is not installed" in ui.said
        (folders.user / "claude").write_text(f'#!/bin/sh\necho "$PWD" "$@" > "{folders.user}/ran"\n')
        (folders.user / "claude").chmod(0o755)
        await ui.press("R")
        await ui.until("Money")
    assert (folders.user / "ran").read_text() == f"{folders.project} --resume {log.session}\n"
    assert path.read_bytes() == log.data()


async def test_the_demo_starts_no_agent(demo, monkeypatch):
    monkeypatch.setattr("memtui.programs.attached", pytest.fail)
    async with driving(demo, opening="today", demo_tasks=("a task",)) as ui:
        await ui.press("R")
        assert "claude --resume" in ui.said
