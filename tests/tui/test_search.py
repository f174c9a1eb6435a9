from tests.search.test_filters import APRIL, JUNE, MAY, MIDNIGHT, history  # noqa: F401
from tests.tui.driver import driving


def listed(ui):
    return [title for title in (APRIL, MAY, MIDNIGHT, JUNE) if title in ui.text]


async def test_filters_have_their_own_fields(history):  # noqa: F811
    async with driving(history, size=(80, 24)) as ui:
        await ui.press("s")
        await ui.type("walrus")
        assert len(listed(ui)) == 4 and "codex 2031-05-04" in ui.text
        await ui.press("tab")
        await ui.type("soon")
        assert "'soon' is not a date" in ui.text and not listed(ui)
        await ui.press("ctrl+u", *"2031-05", "tab", *"2031-05")
        assert listed(ui) == [MAY, MIDNIGHT] and "2031-05-01 – 2031-05-31" in ui.text
        await ui.press("tab", *"cod", "enter")
        assert ui.screen.showing == "trajectories" and MAY in ui.text


async def test_a_file_alone_lists_its_episodes_and_the_search_is_kept_for_the_next_hit(history):  # noqa: F811
    async with driving(history, size=(80, 24)) as ui:
        await ui.press("s", "shift+tab")
        await ui.type("invoice.py")
        assert listed(ui) == [APRIL, MAY]
        await ui.press("down", "enter")
        assert ui.screen.pane.step.files == ("src/billing/invoice.py",)
        await ui.press("s")
        assert "2 hits" in ui.text
        await ui.press("escape", "s")
        assert "Type to search" in ui.text
