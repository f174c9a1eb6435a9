"""Team notes and teammates' decisions in the app."""

from tests.team.test_decisions import TASK, propose
from tests.team.test_notes import RULE, approve, edit, sync, texts
from tests.tui.driver import driving


async def test_a_note_is_edited_settled_pruned_and_brought_back(world):
    ana, bo = world.sharing("ana", "bo")
    approve(ana)
    sync(ana, bo)
    async with driving(bo.memory, (100, 30)) as ui:
        await ui.choose("Run the database")
        assert "ana wrote it" in ui.text
        await ui.press("e")
        edit(ana, "[bold]Migrate[/] on Mondays.")
        sync(ana, bo)
        await ui.type(" Twice.")
        await ui.press("ctrl+s")
        assert "which one stays?" in ui.text
        assert "[bold]Migrate[/] on Mondays." in ui.text
        await ui.press("escape")
        assert texts(bo) == [f"{RULE} Twice.", "[bold]Migrate[/] on Mondays."]
        await ui.press("e", "2")
        assert texts(bo) == ["[bold]Migrate[/] on Mondays."]
        await ui.press("d", "y")
        assert (texts(bo), "Pruned team notes" in ui.text) == ([""], True)
        await ui.press("v")
        await ui.type("Twice")
        await ui.press("enter")
        assert texts(bo) == [f"{RULE} Twice."]
        await ui.press("u")
        assert texts(bo) == [""]
        assert not ui.errors


async def test_the_queue_shows_a_teammates_decision_and_approves_to_the_team(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work(TASK)
    ana.memory.queue.reject([propose(ana, RULE)], "only on [b]old CI")
    sync(ana, bo)
    propose(bo, RULE)
    async with driving(bo.memory, opening="queue") as ui:
        assert "rejected by ana" in ui.text
        assert "only on [b]old CI" in ui.text
        assert "The team's decisions" in ui.text
        await ui.press("t")
        await ui.type("team")
        await ui.press("enter", "a")
        assert texts(bo) == [RULE]
        assert not ui.errors
