from memtui import Memory
from memtui.meaning import model as model_files
from tests.support import write_config
from tests.tui.driver import driving


async def test_a_key_turns_meaning_on_and_off(folders, history, model):
    write_config(folders, f"[meaning]\nmodel = '{model}'\n")
    with Memory() as memory:
        async with driving(memory, (80, 24)) as ui:
            await ui.press("W")
            assert "3 episodes will be embedded" in ui.text and "downloaded" not in ui.text
            await ui.press("y")
            await ui.until("synced")
            await ui.press("s")
            await ui.type("bill truncation")
            await ui.until("≈ invoice rounding")
            await ui.press("escape", "W", "y")
            assert not memory.settings.meaning.enabled and memory.meaning.status().embedded == 0


async def test_without_the_extra_the_key_says_how_to_get_it(memory, monkeypatch):
    monkeypatch.setattr(model_files, "find_spec", lambda _: None)
    async with driving(memory, (80, 24)) as ui:
        await ui.press("W")
        assert "the extra is not installed" in " ".join(ui.errors)
        ui.app.clear_notifications()
