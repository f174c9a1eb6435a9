import asyncio
import re
import threading
from importlib import import_module

from textual import events

from memtui.demo import TASKS
from memtui.tui.panes.model_preview import ModelPreview
from tests.logs import ClaudeLog
from tests.model_server import serving
from tests.tui.driver import driving


async def test_one_run_gives_different_steps_to_different_tasks_and_logs_nothing(demo):
    given = len(demo.handovers.recent())
    async with driving(demo) as ui:
        ui.send("3", *"put a hot potato in the fridge")
        await ui.wait_until_idle()
        assert "cool egg" in ui.text
        assert f"{ui.screen.pane.payload.tokens} of 500" in ui.text
        await ui.press("ctrl+u")
        await ui.type("put a newspaper on the sofa")
        assert "take egg" in ui.screen.pane.page.text
        assert "cool egg" not in ui.text
    assert len(demo.handovers.recent()) == given


async def test_enter_on_a_citation_opens_that_step(demo):
    async with driving(demo) as ui:
        await ui.press("3")
        await ui.type(TASKS[0])
        await ui.press("enter", "tab", "j")
        cited = ui.screen.pane.viewer.target
        await ui.press("enter")
        assert ui.screen.pane.place()[:4] == cited[:4]
        await ui.press("escape")
        assert ui.screen.pane.box.value == TASKS[0]


async def test_drop_pin_budget_and_copy(demo):
    async with driving(demo) as ui:
        await ui.press("3")
        await ui.type(TASKS[0])
        pane = ui.screen.pane
        best = pane.payload.sources[0].id
        await ui.press("enter", "d")
        assert best not in [source.id for source in pane.payload.sources]
        await ui.press("r", "g", "space", "/", "ctrl+u")
        await ui.type(TASKS[-1])
        assert best in [source.id for source in pane.payload.sources]
        await ui.press("escape", "b")
        await ui.type("120")
        await ui.press("enter", "y")
        assert pane.payload.tokens <= 120
        assert ui.app.clipboard == pane.payload.text


async def test_digits_are_a_task_when_typing_goes_on_and_a_pane_when_alone(memory):
    async with driving(memory) as ui:
        await ui.press("3")
        await ui.type("404 on /api/v2: why? [q]")
        assert ui.screen.pane.box.value == "404 on /api/v2: why? [q]"
        assert "Nothing in memory matches" in ui.text
        await ui.press("ctrl+u", "4")
        assert ui.screen.showing == "queue"


async def test_a_hand_over_is_rated_and_the_same_key_takes_it_back(demo):
    given = next(given for given in demo.handovers.recent() if given.helpful is None)

    def rating():
        return next(one.helpful for one in demo.handovers.recent() if one.id == given.id)

    async with driving(demo) as ui:
        await ui.press("3", "escape")
        await ui.choose(given.task[:20])
        await ui.press("-")
        assert rating() is False
        await ui.press("-")
        assert rating() is None


async def test_the_model_is_asked_only_after_the_request_was_shown(demo, monkeypatch):
    import_module("anthropic")  # several times slower while the driver polls the app
    with serving(monkeypatch) as server:
        server.script("[1#1] The webhook was made safe to run twice.")
        async with driving(demo, size=(190, 50)) as ui:
            await ui.press("3")
            await ui.type(TASKS[0])
            await ui.press("enter", "c")
            assert "Send " in ui.text
            await ui.press("escape")
            assert not server.prompts
            await ui.press("c", "y")
            assert "Payload · offline" in ui.text
            assert "Payload · model" in ui.text
            assert "made safe to run twice" in ui.text
            demo.record(TASKS[0], [{"role": "assistant", "content": f"Done: {TASKS[0]}"}], success=True)
            before = ui.screen.pane.payload.text
            ui.screen.reload()
            await ui.wait_until_idle()
            assert ui.screen.pane.payload.text != before
            assert "made safe to run twice" in ui.text


async def test_quitting_does_not_wait_for_the_model(notes, monkeypatch):
    asked, answer, answered = threading.Event(), threading.Event(), threading.Event()

    def write(*_):
        asked.set()
        answer.wait(120)
        answered.set()

    monkeypatch.setattr(ModelPreview, "_write", write)
    monkeypatch.setattr("memtui.tui.jobs.QUIT_PATIENCE", 0)
    async with driving(notes) as ui:
        await ui.type("3releases on Monday")
        ui.send("enter", "c", "y")
        await ui.until("Asking the model")
        await asyncio.to_thread(asked.wait)
        await ui.quit("q")
    assert not answered.is_set()
    answer.set()


async def test_each_moment_is_previewed_and_keeps_what_was_typed(memory, folders):
    for day in (1, 2):
        log = ClaudeLog(folders.project, time=f"2020-01-0{day}T09:00:00Z").prompt("fix the cart")
        log.run("pytest", "zsh: command not found: pytest", error=True).run("uv run pytest", "3 passed")
        log.write(folders.claude)
    memory.sync()
    async with driving(memory, (80, 24)) as ui:
        await ui.press("3")
        await ui.type("cart")
        assert "ctrl+n moment" in ui.lines[-1]
        await ui.press("ctrl+n")
        assert "[Session start]" in ui.text
        assert "Checks that passed" in ui.text
        assert not any(map(ui.screen.pane.applies, ("drop", "ask_model", "budget", "type")))
        await ui.press("m")
        assert "[Failed command]" in ui.text
        ui.app.post_message(events.Paste("$ pytest\nzsh: command not found: pytest\n"))
        await ui.wait_until_idle()
        assert "`uv run pytest`" in ui.screen.pane.page.text
        await ui.press("ctrl+n")
        assert ui.screen.pane.box.value == "cart"
    assert memory.handovers.recent() == []


async def test_hand_overs_show_their_moment(memory, folders):
    log = ClaudeLog(folders.project, time="2020-01-01T09:00:00Z").prompt("fix the cart").run("make test")
    log.write(folders.claude)
    memory.sync()
    memory.handovers.log(memory.briefs.write(), moment="start")
    async with driving(memory, (80, 24)) as ui:
        await ui.press("3", "enter")
        assert "start · " in ui.text
        assert re.search("Moment +Session start", ui.text)
