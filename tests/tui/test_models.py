"""The model dialog, consent, and the model's wording in the queue."""

from importlib import import_module

import pytest

from memtui import Memory
from tests.model_server import Reply, serving
from tests.support import write_config
from tests.tui.driver import driving

DRAFT, WORDED = "pnpm not npm here [b]please", "Use pnpm, not npm."


@pytest.fixture
def server(monkeypatch):
    for sdk in ("anthropic", "openai"):
        import_module(sdk)  # several times slower while the driver polls the app
    with serving(monkeypatch) as running:
        yield running


async def test_a_server_is_chosen_tried_saved_and_taken_back(folders, server):
    before = "# mine\n[model]\njudge = true  # nightly\n"
    write_config(folders, before)
    server.script("ready [/]")
    with Memory() as memory:
        async with driving(memory, (80, 24)) as ui:
            await ui.press("M")
            assert "[✓] Judge" in ui.text and "The hook never calls a model" in ui.text
            await ui.press("down", "enter")
            assert "[ ] Judge" in ui.text and "ticks were cleared" in ui.text
            await ui.press("down", "enter", "ctrl+u")
            await ui.type(f"{server.url}/v1")
            await ui.press("enter", "s")
            assert "Set the server and the model first" in ui.text
            await ui.press("t")
            await ui.until("the server has tiny")
            await ui.press("down", "enter", *"tiny", "enter", "t")
            await ui.until("It answered, for 120 tokens: ready [/]")
            assert memory.locations.config_file.read_text() == before
            await ui.press("s")
            added = f'provider = "openai"\nname = "tiny"\nurl = "{server.url}/v1"\n'
            assert memory.locations.config_file.read_text() == before.replace("true", "false") + added
            assert (memory.settings.model.provider, memory.settings.model.judge) == ("openai", False)
            await ui.press("u")
            assert (memory.settings.model.provider, memory.settings.model.judge) == ("anthropic", True)
    assert len(server.requests) == 1


async def test_the_models_wording_is_shown_beside_the_original_and_the_human_chooses(memory, server):
    memory.queue.propose(DRAFT, by="human")
    server.script(Reply(status=429), WORDED)
    async with driving(memory, (80, 24)) as ui:
        await ui.press("4", "c")
        assert f"Draft: {DRAFT}" in ui.text
        await ui.press("n")
        assert server.requests == []
        await ui.press("c", "y")
        await ui.until("rate limit")
        await ui.press("y", "escape", "c")
        await ui.until(WORDED)
        assert any(DRAFT in line and WORDED in line for line in ui.lines)
        await ui.press("n")
        assert WORDED not in ui.text
        await ui.press("c")
        await ui.until(WORDED)
        await ui.press("y", "v")
        assert WORDED not in ui.text and memory.notes.list() == []
        await ui.press("v", "a")
    assert WORDED in memory.notes.read(memory.notes.list()[0].file) and len(server.requests) == 2


async def test_agreeing_to_one_server_is_not_agreeing_to_another(memory, folders, server):
    memory.queue.propose(DRAFT, by="human")
    server.script(WORDED)
    async with driving(memory) as ui:
        await ui.press("4")
        for asked, path in enumerate(("one", "two")):
            write_config(folders, f'[model]\nprovider = "openai"\nname = "m"\nurl = "{server.url}/{path}"')
            await ui.press("c")
            assert "Send " in ui.text and len(server.requests) == asked
            await ui.press("y")
            await ui.until(WORDED)
            await ui.press("n")
