"""Teammates' work in the app."""

from tests.sync.helpers import save, session
from tests.team.mates import log_of, teammate
from tests.tui.driver import driving


async def test_a_teammates_session_is_named_and_can_be_filtered_out(memory, folders):
    save(session(folders), folders)
    memory.sync()
    teammate(memory, folders, "mina", log_of("mina").prompt("Explain the zones").reply("There are four."))
    async with driving(memory) as ui:
        await ui.press("2")
        await ui.choose("zones")
        await ui.press("enter")
        assert "1 mina" in ui.text
        assert "r raw" not in ui.text
        await ui.press("escape", "f")
        await ui.type("mine")
        await ui.press("enter")
        assert "rounding" in ui.text
        assert "zones" not in ui.text
        await ui.press("s")
        await ui.type("zones")
        assert "mina claude-code" in ui.text
