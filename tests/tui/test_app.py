import random
import threading

import pytest
from rich.cells import cell_len
from textual import events

from memtui import Memory, MemtuiError
from memtui.demo import TASKS
from memtui.notes.notebook import Notebook
from memtui.store.database import Database
from memtui.tui.context import PANES
from memtui.tui.keys import latin_keys
from memtui.tui.main_screen import pane_class
from tests.logs import ClaudeLog
from tests.tui.driver import drawn, driving

HOSTILE = "[/] [red]x[/tmp/y] list[int] <b>kept</b> a[b=c \x1b[31mred\x1b]0;title\x07 \x9b2J end\\"


async def test_an_empty_memory_says_where_it_looked_and_offers_the_demo(memory):
    async with driving(memory, size=(400, 40)) as ui:
        assert str(memory.project.memory_dir) in ui.text
        assert str(memory.locations.codex) in ui.text
        for key, advice in (
            ("2", "No trajectories"),
            ("4", "dream now"),
            ("5", "No dream"),
            ("3", "Type a task"),
        ):
            await ui.press(key)
            assert advice in ui.text
        await ui.quit("ctrl+t")
    assert ui.app.return_value == "demo"


async def test_the_first_run_syncs_and_says_once_what_is_copied(memory, folders):
    ClaudeLog(folders.project).prompt("Tidy the changelog").reply("Done.").write(folders.claude)
    async with driving(memory, size=(200, 40), background=True) as ui:
        await ui.until("synced")
        assert "private copy" in ui.text
        await ui.press("!")
        assert "exclude" in ui.text
        await ui.press("escape", "2", ".")
        assert "Tidy the changelog" in ui.text
        assert "private copy" not in ui.text
    async with driving(memory, size=(200, 40), background=True) as ui:
        await ui.until("synced")
        assert "private copy" not in ui.text


async def test_the_first_run_leaves_room_for_the_advice_on_a_small_terminal(memory):
    async with driving(memory, size=(80, 24), background=True) as ui:
        await ui.until("synced")
        await ui.wait_until_idle()
        assert ui.screen.notice.size.height == 2
        assert "open the demo" in ui.text


async def test_the_hint_connects_schedules_and_can_be_hidden(memory, folders):
    async with driving(memory) as ui:
        await ui.press("i", "enter")
        assert not (folders.claude / "settings.json").exists()
        await ui.press("y")
        assert "hook" in (folders.claude / "settings.json").read_text()
        assert "No agent connected" not in ui.text
        await ui.press("O", "y")
        assert "--all dream" in (folders.user.parent / "bin" / "crontab.txt").read_text()
        assert "No nightly dream" not in ui.text
        await ui.press("O", "y")
        assert "No nightly dream" in ui.text
        await ui.press(".")
    async with driving(memory) as ui:
        assert "No nightly dream" not in ui.text


async def test_users_text_stays_text_in_every_pane(notes):
    (notes.project.memory_dir / "odd.md").write_text(f"---\nname: '{HOSTILE}'\n---\n{HOSTILE}\n", "utf-8")
    notes.record(f"oddity {HOSTILE}", [{"role": "assistant", "content": HOSTILE + "\ud83d"}], success=True)
    notes.queue.propose(f"Always quote {HOSTILE}", by="human")

    def check():
        assert "[/] [red]x[/tmp/y] list[int] <b>kept</b> a[b=c red" in ui.text
        assert not {"\x1b", "\x07", "\x9b"} & set(ui.text)
        assert "0;title" not in ui.text

    async with driving(notes, size=(220, 50)) as ui:
        await ui.choose("[red]")
        check()
        for keys in (["d"], ["escape", "2"], ["4"], ["s", *"oddity"], ["escape", "3", *"oddity [/]"]):
            await ui.press(*keys)
            check()
        assert not ui.errors


@pytest.mark.parametrize(
    ("typed", "keys"), [("ㅓ", "j"), ("ㄲ", "R"), ("어", "dj"), ("왉", "dhkfr"), ("j", ""), ("漢", "")]
)
def test_hangul_maps_to_the_keys_that_typed_it(typed, keys):
    assert latin_keys(typed) == keys


async def test_letter_keys_work_on_the_korean_keyboard_and_hangul_types_in_a_box(notes):
    async with driving(notes) as ui:
        await ui.press("ㅓ")
        assert "Releases wait" in ui.text
        await ui.press("/", "배", "포")
        assert [row.item.name for row in ui.screen.pane.list.rows] == ["korean"]


async def test_help_and_the_palette_list_every_action(notes):
    async with driving(notes, size=(150, 90)) as ui:
        await ui.press("?")
        assert all(binding.tooltip in ui.text for binding in (*ui.screen.pane.actions(), *ui.screen.BINDINGS))
        await ui.press("?", ":")
        listed = "\n".join(map(drawn, ui.app.screen.list.rows))
        assert all(binding.tooltip in listed for name in PANES for binding in pane_class(name).actions())
        await ui.type("diary dream now")
        await ui.press("enter")
        assert ui.screen.showing == "diary"
    assert len(notes.diary.entries()) == 1


async def test_the_footer_shows_only_keys_that_apply(notes):
    async with driving(notes) as ui:
        assert "prune" not in ui.lines[-1]
        await ui.press("j")
        assert "d prune" in ui.lines[-1]


async def test_the_theme_is_remembered(memory):
    async with driving(memory) as ui:
        await ui.press("T")
    async with driving(memory) as ui:
        assert not ui.app.current_theme.dark


async def test_no_color_leaves_the_cursor_and_the_pane_visible(notes, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with driving(notes) as ui:
        assert "[1 Notes]" in ui.text
        assert "▌ MEMORY.md" in ui.text
        strips = ui.app.screen._compositor.render_strips()
        colours = [s.style.color.triplet for strip in strips for s in strip if s.style and s.style.color]
        assert colours
        assert all(colour is None or len(set(colour)) == 1 for colour in colours)


async def test_every_pane_fits_a_small_terminal_with_korean_lined_up(demo):
    async with driving(demo, size=(80, 24), demo_tasks=TASKS) as ui:
        for keys in ("1", "2", "4", "5", "3" + TASKS[3]):
            await ui.type(keys)
            assert {cell_len(line) for line in ui.lines} == {80}
            assert all(line[-1] in "│╮╯" for line in ui.lines[1:-2])
            assert "help" in ui.lines[-1]


async def test_the_mouse_switches_panes_and_picks_rows(notes):
    async with driving(notes) as ui:
        await ui.pilot.click(ui.screen.pane.list, offset=(5, 3))
        await ui.wait_until_idle()
        assert "점심 시간에는" in ui.text
        await ui.pilot.click("#tabs", offset=(ui.lines[0].index("Diary"), 0))
        await ui.wait_until_idle()
        assert ui.screen.showing == "diary"


async def test_a_click_opens_what_was_under_it_though_the_page_grows(notes):
    (notes.project.memory_dir / "MEMORY.md").write_text(
        "- [First](korean.md)\n" + "- [Other](deploys.md)\n" * 30
    )
    async with driving(notes, size=(80, 24)) as ui:
        y = next(at for at, line in enumerate(ui.lines) if "• First" in line)
        for kind in (events.MouseDown, events.MouseUp):
            ui.app.post_message(kind(None, 6, y, 0, 0, 1, False, False, False))
            await ui.wait_until_idle()
        assert ui.screen.pane.list.item.name == "korean"


async def test_the_switcher_shows_counts_and_keeps_projects_apart(memory, folders):
    other = folders.user / "garden"
    other.mkdir()
    ClaudeLog(other).prompt("Water the tomatoes").reply("Done.").write(folders.claude)
    memory.sync()
    async with driving(memory) as ui:
        await ui.press("2")
        assert "tomatoes" not in ui.text
        await ui.press("p")
        assert "1 trajectory" in ui.text
        await ui.type("garden")
        await ui.press("enter")
        assert "tomatoes" in ui.text


async def test_a_failing_worker_is_a_message_and_the_app_goes_on(notes, monkeypatch):
    monkeypatch.setattr(Notebook, "lint", lambda self: 1 / 0)
    async with driving(notes) as ui:
        assert "ZeroDivisionError" in ui.errors[0]
        await ui.press("5")
        assert "No dream yet" in ui.text


KEYS = [
    *"012345jjjkkgGhlaarrdemnwtfxobcyuzspHPTEFR/:?[]+-<>.ㅓ어",
    *("enter", "enter", "escape", "escape", "escape", "tab", "shift+tab", "space", "down", "up"),
    *("pagedown", "pageup", "ctrl+s", "ctrl+r", "backspace", "end"),
]


@pytest.mark.parametrize(("world", "seed"), [("demo", 1), ("demo", 2), ("memory", 1)])
async def test_random_keys_and_resizes_never_crash_or_touch_the_store_on_the_ui_thread(
    world, seed, request, monkeypatch
):
    memory: Memory = request.getfixturevalue(world)
    chance, faults = random.Random(seed), []
    # Asking a model and starting an agent are left out: those actions would leave the machine.
    monkeypatch.setattr(pane_class("curate"), "action_ask_model", lambda self: None)
    monkeypatch.setattr("memtui.programs.attached", lambda *_: 0)
    async with driving(memory, size=(100, 30), opening="today") as ui:
        ui.app.jobs.report = faults.append
        rows = Database.rows

        def watched(db, *args):
            assert threading.current_thread() is not threading.main_thread()
            return rows(db, *args)

        monkeypatch.setattr(Database, "rows", watched)
        for _ in range(90):
            ui.send(*chance.choices(KEYS, k=chance.randint(1, 5)))
            if chance.random() < 0.08:
                await ui.pilot.resize_terminal(chance.randint(8, 200), chance.randint(4, 60))
            await ui.pilot.pause(chance.choice([0, 0.02]))
        await ui.wait_until_idle()
        assert ui.app.is_running
    assert [fault for fault in faults if not isinstance(fault, MemtuiError)] == []
