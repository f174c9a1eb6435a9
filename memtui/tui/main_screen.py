"""The main screen: the panes, the bars around them, and the keys that work everywhere."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from textual.actions import parse
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from memtui import i18n
from memtui.i18n import localized, tr
from memtui.memory import Memory
from memtui.tui import overlays
from memtui.tui.background import Background
from memtui.tui.context import PANES, AppContext, PaneName, Place
from memtui.tui.drawing import DARK, LIGHT
from memtui.tui.jobs import CHANGES, Jobs, flow, wait_at_most
from memtui.tui.keys import key, key_name
from memtui.tui.panes.pane import Pane
from memtui.tui.views import status
from memtui.tui.widgets.bars import Bar, KeyBar

EMPTY_FRAME_AFTER = 0.3
FIRST_SCREEN_PATIENCE = 2.0


def pane_class(name: PaneName) -> type[Pane]:
    """The table of panes. Each is imported when first shown, which keeps start-up short."""
    match name:
        case "today":
            from memtui.tui.panes.today import TodayPane

            return TodayPane
        case "notes":
            from memtui.tui.panes.notes import NotesPane

            return NotesPane
        case "trajectories":
            from memtui.tui.panes.trajectories import TrajectoriesPane

            return TrajectoriesPane
        case "curate":
            from memtui.tui.panes.curate import CuratePane

            return CuratePane
        case "queue":
            from memtui.tui.panes.queue import QueuePane

            return QueuePane
        case "diary":
            from memtui.tui.panes.diary import DiaryPane

            return DiaryPane


class MainScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "back", "Clear the filter or marks, or go back", show=True),
        key("u,z", "undo", "undo", "Undo the last change", show=True),
        key("s,ctrl+f", "search", "search", "Search notes, episodes and the diary", show=True),
        key("p", "projects", "project", "Switch project", show=True),
        key("colon,ctrl+p", "palette", "commands", "Open the command palette", show=True),
        key("0", "pane('today')", "", "Go to Today"),
        key("1", "pane('notes')", "", "Go to Notes"),
        key("2", "pane('trajectories')", "", "Go to Trajectories"),
        key("3", "pane('curate')", "", "Go to Curate"),
        key("4", "pane('queue')", "", "Go to Queue"),
        key("5", "pane('diary')", "", "Go to Diary"),
        key("right_square_bracket", "turn(1)", "next pane", "Go to the next pane"),
        key("left_square_bracket", "turn(-1)", "previous pane", "Go to the previous pane"),
        key("H,ctrl+l", "history", "history", "Show every change, with its diff"),
        key("ctrl+r", "sync", "sync", "Sync now"),
        key("i", "connect", "connect", "Connect a coding agent"),
        key("M", "choose_model", "model", "Choose and try a model: Claude Code, Codex, an API or a server"),
        key("W", "switch_meaning", "meaning", "Turn matching by meaning on or off"),
        key("O", "schedule", "schedule", "Schedule or stop overnight dreams"),
        key("full_stop", "dismiss_hint", "hide", "Hide the first-run notice or the set-up hint"),
        key(
            "exclamation_mark",
            "notice",
            "your data",
            "Show what memtui copies, and how to keep a project out",
        ),
        key("P", "problems", "problems", "List the files that could not be read"),
        key("T", "theme", "theme", "Switch between the dark and light themes"),
        key("L,f2", "language", "language", "Switch language: English, 한국어"),
        key("ctrl+t", "demo", "demo", "Leave this project and open the demo"),
        key("question_mark,f1", "help", "help", "Show help", show=True),
        key("q", "app.quit", "quit", "Quit", show=True),
    ]

    def __init__(
        self, memory: Memory, jobs: Jobs, demo_tasks: tuple[str, ...], background: bool, opening: PaneName
    ) -> None:
        super().__init__()
        self.jobs, self.demo = jobs, bool(demo_tasks)
        self.context = AppContext(
            memory, jobs, demo_tasks, self, self.reload, self.expect_rows, self.go, self.action_pane
        )
        self.background = Background(self.context, self.draw_bars, self.show_notice, enabled=background)
        self.status: status.Status | None = None
        self.panes: dict[PaneName, Pane] = {}
        self.showing = opening
        self.trail: list[Place] = []  # the places that Esc goes back to
        self.tabs, self.status_bar, self.hint = Bar("tabs", gap=""), Bar("status", gap="   "), Bar("hint")
        self.holder, self.notice = Container(id="panes"), Static(id="notice")

    @property
    def memory(self) -> Memory:
        return self.context.memory

    @property
    def pane(self) -> Pane:
        return self.panes[self.showing]

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.holder, self.notice, self.hint, self.status_bar, KeyBar())

    async def on_mount(self) -> None:
        await self._show(self.showing)
        self.jobs.start(self._start_background, replacing="start")

    async def _start_background(self) -> None:
        """Start background work once the first screen is drawn: threads would compete with it for the GIL."""
        with self.app.batch_update():
            await wait_at_most(self.pane.filled, EMPTY_FRAME_AFTER)
        self.refresh(layout=True)
        await wait_at_most(self.pane.drawn, FIRST_SCREEN_PATIENCE)
        self.load_status()
        self.background.start()

    async def _show(self, name: PaneName) -> None:
        if name not in self.panes:
            self.panes[name] = pane_class(name)(self.context)
            await self.holder.mount(self.panes[name])
        self.showing = name
        for pane in self.panes.values():
            pane.display = pane is self.pane
        self.pane.enter()
        self.draw_bars()

    async def go(self, place: Place) -> None:
        """Open a place, and remember the current one for Esc."""
        self.trail.append(self.pane.place())
        await self._show(place.pane)
        self.pane.go(place)
        self.refresh_bindings()

    async def switch_to(self, memory: Memory) -> None:
        self.context.memory, self.status = memory, None
        self.trail.clear()
        self.context.changed_in.clear()
        old, self.panes = self.panes, {}
        await self._show(self.showing)
        await self.holder.remove_children(list(old.values()))
        self.background.watch()
        self.reload()

    def reload(self) -> None:
        """Something changed: load the pane in sight now, and the others when they are next shown."""
        for pane in self.panes.values():
            pane.stale = True
        self.pane.load_if_stale()
        self.load_status()
        # An undo may have taken back a choice of model, and with it the leave to call that model.
        self.jobs.load("settings", self.memory.reread_settings, lambda _: None)

    def expect_rows(self) -> None:
        self.pane.expect_rows()

    def load_status(self) -> None:
        def show(loaded: status.Status) -> None:
            self.status = loaded
            self.draw_bars()

        self.jobs.load("status", partial(status.gather, self.memory, demo=self.demo), show)

    def draw_bars(self) -> None:
        self.tabs.show(*status.tabs(self.showing, self.status, demo=self.demo))
        self.status_bar.show(
            *status.bar(self.memory, self.status, self.background.doing, len(self.background.problems))
        )
        self.hint.show(*status.hint(self.status))
        # A small screen has room for the hint only in the opening pane, once the notice has gone.
        room = not self.has_class("-narrow") or (
            self.showing == PANES[0] and not self.notice.has_class("shown")
        )
        self.hint.set_class(bool(self.hint.left) and room, "shown")

    def show_notice(self) -> None:
        """Show a banner until the pane changes. A dialog would take keys that were meant for the pane."""
        self.notice.update(
            Content.assemble(
                tr("memtui keeps a private copy of every project's agent logs, on this machine."),
                "\n",
                ("! ", "bold"),
                tr("where, and how to keep a project out"),
                ("   . ", "bold"),
                tr("hide"),
            )
        )
        self.notice.add_class("shown")
        self.draw_bars()
        self.refresh_bindings()

    async def action_pane(self, name: PaneName) -> None:
        self.trail.clear()
        self.notice.remove_class("shown")
        await self._show(name)

    async def action_turn(self, by: int) -> None:
        await self.action_pane(PANES[(PANES.index(self.showing) + by) % len(PANES)])

    async def action_back(self) -> None:
        if self.pane.close():
            return
        if not self.trail:
            self.pane.reset_focus()
            return
        place = self.trail.pop()
        await self._show(place.pane)
        self.pane.come_back(place)
        self.refresh_bindings()

    @flow
    async def action_undo(self) -> None:
        def undo() -> Any:
            changed_in = self.context.changed_in
            change = self.memory.at(changed_in[-1] if changed_in else self.memory.project).history.undo()
            del changed_in[-1:]
            return change

        change = await self.jobs.run(CHANGES, undo)
        self.context.say(tr("Undone: {summary}.", summary=localized(change.summary)))
        self.pane.expect_rows()
        self.reload()

    @flow
    async def action_help(self) -> None:
        await overlays.show_help(self.context, self.pane, self.BINDINGS)

    @flow
    async def action_notice(self) -> None:
        await overlays.show_notice(self.context)

    @flow
    async def action_search(self) -> None:
        from memtui.tui.search import show_search  # kept out of the first screen

        await show_search(self.context)

    @flow
    async def action_history(self) -> None:
        await overlays.show_history(self.context)

    @flow
    async def action_problems(self) -> None:
        in_notes = self.status.problems if self.status else ()
        await overlays.show_problems(self.context, [*self.background.problems, *in_notes])

    @flow
    async def action_projects(self) -> None:
        if memory := await overlays.pick_project(self.context):
            await self.switch_to(memory)

    @flow
    async def action_connect(self) -> None:
        await overlays.show_connect(self.context)

    @flow
    async def action_choose_model(self) -> None:
        from memtui.tui.model_dialog import choose_model  # kept out of the first screen

        await choose_model(self.context)

    @flow
    async def action_switch_meaning(self) -> None:
        from memtui.tui.meaning_switch import switch_meaning  # kept out of the first screen

        if await switch_meaning(self.context):
            self.background.sync()

    @flow
    async def action_schedule(self) -> None:
        await overlays.show_schedule(self.context)
        self.load_status()

    @flow
    async def action_palette(self) -> None:
        """List every action by name. Choosing another pane's action goes to that pane first."""
        here = [(self.showing, binding) for binding in self.pane.actions()]
        everywhere = [(None, binding) for binding in self.BINDINGS if isinstance(binding, Binding)]
        elsewhere = [(name, b) for name in PANES if name != self.showing for b in pane_class(name).actions()]
        if not (chosen := await overlays.pick_command(self.context, [*here, *everywhere, *elsewhere])):
            return
        pane, binding = chosen
        if pane and pane != self.showing:
            await self.action_pane(pane)
            if parse(binding.action)[1] not in self.pane.NEEDS_NO_ROW:
                first_key = key_name(binding.key).split()[0]
                self.context.say(
                    tr("Choose a row, then press {key}: {effect}.", key=first_key, effect=tr(binding.tooltip))
                )
                return
        if not await self.app.run_action(binding.action, self.pane if pane else self):
            self.context.say(tr("“{effect}” does not apply here.", effect=tr(binding.tooltip)), warn=True)

    def action_sync(self) -> None:
        self.background.sync(asked=True)

    @flow
    async def action_dismiss_hint(self) -> None:
        if self.notice.has_class("shown"):
            self.notice.remove_class("shown")
            self.draw_bars()
            return
        await self.jobs.run(CHANGES, status.dismiss_hint, self.memory)
        self.context.say(tr("Hint hidden. The keys i and O still connect an agent and schedule dreams."))
        self.load_status()

    @flow
    async def action_theme(self) -> None:
        self.app.theme = LIGHT.name if self.app.current_theme.dark else DARK.name
        await self.jobs.run(CHANGES, self.memory.set_preference, "theme", self.app.theme)

    @flow
    async def action_language(self) -> None:
        """Build the panes again in the other language, and come back to the same row."""
        i18n.use("ko" if i18n.language() == "en" else "en")
        place, self.background.doing = self.pane.place(), ""
        self.app.clear_notifications()
        await self.switch_to(self.memory)
        self.pane.come_back(place)
        await self.jobs.run(CHANGES, self.memory.set_preference, "language", i18n.language())

    def action_demo(self) -> None:
        self.app.exit("demo")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.showing not in self.panes:
            return False
        if action == "back":
            return bool(self.trail) or self.pane.can_go_back
        if action == "dismiss_hint":
            return self.hint.has_class("shown") or self.notice.has_class("shown")
        if action in ("connect", "choose_model", "switch_meaning", "schedule"):
            return not self.demo and not self.memory.read_only
        if action == "demo":
            return not self.demo
        return action not in ("undo", "sync") or not self.memory.read_only
