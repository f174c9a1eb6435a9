from memtui import Memory
from tests.dream.test_reviewing import PNPM, store, theme
from tests.support import snapshot, write_config
from tests.tui.conftest import LESSONS
from tests.tui.driver import driving


def index(memory):
    return (memory.project.memory_dir / "MEMORY.md").read_text("utf-8")


async def test_a_key_dreams_and_the_diary_leads_to_the_proposal(workspace):
    before = snapshot(workspace.project.memory_dir)
    async with driving(workspace) as ui:
        await ui.press("5")
        assert "No dream yet" in ui.text
        await ui.press("n")
        assert "3 proposed" in ui.text
        assert "2 of 3 days" in ui.text
        await ui.press("enter", "enter")
        assert ui.screen.showing == "queue"
        assert "Evidence" in ui.text
    assert snapshot(workspace.project.memory_dir) == before


async def test_one_key_a_proposal_however_fast_and_undo_takes_each_back(workspace):
    workspace.dream()
    first, second, third = (proposal.text for proposal in workspace.queue.list())
    before = snapshot(workspace.project.memory_dir)
    async with driving(workspace) as ui:
        await ui.press("4")
        assert f"+ - {first}" in ui.text
        ui.send("a", "r", "a")
        await ui.wait_until_idle()
        assert [text in index(workspace) for text in (first, second, third)] == [True, False, True]
        assert "Nothing is waiting" in ui.text
        ui.send("u", "u", "u")
        await ui.wait_until_idle()
        assert "3 waiting" in ui.text
        assert ui.screen.pane.list.item.status == "waiting"
    assert snapshot(workspace.project.memory_dir) == before


async def test_quitting_waits_for_a_decision(workspace):
    workspace.dream()
    async with driving(workspace) as ui:
        await ui.press("4")
        await ui.quit("a", "q")
    assert workspace.queue.count() == 2


async def test_evidence_opens_at_its_line_and_can_be_dropped(workspace):
    workspace.dream()
    lesson = workspace.queue.list()[0].evidence[0]
    async with driving(workspace) as ui:
        await ui.press("4", "enter")
        while ui.screen.pane.viewer.position != 1:
            await ui.press("j")
        await ui.press("enter")
        assert ui.screen.pane.place()[2:4] == (lesson.source, lesson.line)
        await ui.press("escape", "d")
    assert workspace.queue.count() == 2


async def test_edit_then_approve_to_a_rules_file(workspace):
    workspace.dream()
    async with driving(workspace) as ui:
        await ui.press("4")
        await ui.choose(LESSONS[0][:20])
        await ui.press("t")
        await ui.type("AGENTS")
        await ui.press("enter", "e")
        await ui.type(" Even hotfixes.")
        await ui.press("ctrl+s")
    assert f"{LESSONS[0]} Even hotfixes." in (workspace.project.root / "AGENTS.md").read_text()
    assert LESSONS[0] not in index(workspace)


async def test_reason_snooze_merge_and_early_promotion(workspace):
    workspace.dream()
    async with driving(workspace) as ui:
        await ui.press("4", "R")
        await ui.type("too obvious")
        await ui.press("enter")
        assert "too obvious" in workspace.history.list()[0].summary
        await ui.press("space", "space", "m")
        assert [len(proposal.evidence) for proposal in workspace.queue.list()] == [6]
        await ui.press("g", "w", "enter")
        assert len(workspace.queue.snoozed()) == 1
        await ui.choose("font cache")
        await ui.press("a")
        assert "font cache" not in index(workspace)
        await ui.press("y")
    assert "font cache" in index(workspace)


async def test_an_overflow_is_shown_before_the_write(workspace):
    limit = workspace.notes.index().budget.max_size
    (workspace.project.memory_dir / "MEMORY.md").write_text("- " + "x" * (limit - 20) + "\n")
    workspace.dream()
    before = index(workspace)
    async with driving(workspace) as ui:
        await ui.press("4", "a")
        assert "would overflow" in ui.text
        assert "prune notes first" in ui.text
        await ui.press("escape")
        assert index(workspace) == before
        await ui.press("g", "a", "y")
    assert index(workspace).startswith(before)
    assert workspace.queue.count() == 2


async def test_history_shows_a_diff_and_undoes_it(workspace):
    workspace.dream()
    before = index(workspace)
    workspace.queue.approve([workspace.queue.list()[0].id])
    async with driving(workspace) as ui:
        await ui.press("H", "enter")
        assert "@@ " in ui.text and "MEMORY.md" in ui.text
        await ui.press("u")
    assert index(workspace) == before


async def test_a_missed_night_is_caught_up(workspace):
    async with driving(workspace, background=True) as ui:
        await ui.until("3 waiting")
        assert "missed dream" in ui.said


async def test_keys_too_many_stop_at_the_end_of_the_group(workspace):
    workspace.notes.observe()
    workspace.dream()
    (workspace.project.memory_dir / "MEMORY.md").write_text("# Memory\n\n- The shop opens at ten.\n")
    async with driving(workspace) as ui:
        await ui.press("4")
        ui.send("j", *"rrrrr")
        await ui.wait_until_idle()
        await ui.press("r", "a")
        assert "End of this group" in ui.text
        assert workspace.queue.count() == 1
        assert len(workspace.notes.unreviewed()) == 1
        await ui.press("j")
        ui.send(*"rrr")
        await ui.wait_until_idle()
        assert "nine" in index(workspace)
        assert len(workspace.queue.held()) == 1


async def test_a_reload_keeps_the_cursor_on_its_row_and_never_slides_it_to_another(workspace):
    workspace.dream()
    first, second, third = workspace.queue.list()
    async with driving(workspace) as ui:
        await ui.press("4", "j")
        workspace.queue.reject([first.id])
        ui.screen.reload()
        await ui.wait_until_idle()
        assert ui.screen.pane.list.item.id == second.id
        workspace.queue.reject([second.id])
        ui.screen.reload()
        await ui.wait_until_idle()
        await ui.press("a")
        assert "The list changed here" in ui.text
        assert workspace.queue.count() == 1
        await ui.press("j", "a")
    assert third.text in index(workspace)


async def test_a_key_cycles_the_wordings_and_a_user_level_rule_shows_its_diff_first(folders):
    write_config(folders, "[dream]\nmin_score = 0.0\n")
    folders.claude.mkdir(exist_ok=True)
    rules = folders.claude / "CLAUDE.md"
    with Memory() as memory:
        store(memory, theme("aa", "Keep names out of the logs.", origin="once"), theme("bb", *PNPM))
        async with driving(memory) as ui:
            await ui.press("4")
            assert "Said once" in ui.text and "% that you approve it" in ui.text
            await ui.press("v", "v", "v", "v")
            assert f"{PNPM[1]}  wording 2/3" in ui.text
            await ui.press("t")
            await ui.type("user-CLAUDE")
            await ui.press("enter", "a")
            assert "every project?" in ui.text and f"+ - {PNPM[1]}" in ui.text
            assert not rules.exists()
            await ui.press("y", "a")
            assert PNPM[1] in rules.read_text()
        assert [proposal.id for proposal in memory.queue.list()] == ["aa"]
