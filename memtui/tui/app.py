"""The Textual app: it sets the theme, and delivers keys in the order they were typed."""

from __future__ import annotations

import asyncio
import time
from typing import ClassVar, Literal

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input

from memtui import i18n
from memtui.memory import Memory
from memtui.text.sanitize import plain
from memtui.tui.context import PaneName
from memtui.tui.drawing import DARK, LIGHT
from memtui.tui.jobs import Jobs, wait_at_most
from memtui.tui.keys import is_text_box, latin_keys
from memtui.tui.main_screen import MainScreen
from memtui.tui.widgets.dialogs import Dialog
from memtui.tui.widgets.lines_input import LINE_BREAK, LinesInput

NARROW_BELOW = 100
KEY_PATIENCE = 3.0
_POLL_SECONDS = 0.003


class MemtuiApp(App[Literal["demo"]]):
    """Exits with "demo" when the user asks to see the demo instead."""

    TITLE = "memtui"
    CSS_PATH = "styles.tcss"
    ENABLE_COMMAND_PALETTE = False  # memtui has its own, which also shows each action's key
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW_BELOW, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(
        self,
        memory: Memory,
        *,
        demo_tasks: tuple[str, ...] = (),
        background: bool = True,
        opening: PaneName = "today",
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.jobs = Jobs(self)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        i18n.use(i18n.preferred(memory.preference("language")))
        remembered = memory.preference("theme")
        if remembered in self.available_themes and remembered != DARK.name:
            self.theme = remembered
        else:
            # Textual starts dark too, and assigning a theme would have it parse every stylesheet twice.
            self.set_reactive(MemtuiApp.theme, DARK.name)
            self.stylesheet.set_variables(self.get_css_variables())
        self.main_screen = MainScreen(memory, self.jobs, demo_tasks, background, opening)

    def get_default_screen(self) -> MainScreen:
        return self.main_screen

    async def on_event(self, event: events.Event) -> None:
        """Each key takes effect before the next is read, so a burst does what slow typing would."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        await self._let_dialog_open()
        box = self.focused if is_text_box(self.focused) else None
        if isinstance(event, events.Paste):
            if box:
                text = plain(event.text)
                # An `Input` would keep only the first line.
                gap = LINE_BREAK if isinstance(box, LinesInput) and box.keeps_lines else " "
                text = gap.join(text.splitlines()) if isinstance(box, Input) else text
                box.post_message(events.Paste(text).stop())
        elif box and event.is_printable:
            # Textual would let a priority binding take "/" before the text box sees it.
            box.post_message(event)
        elif letters := latin_keys(event.character or ""):
            for letter in letters:
                await self.on_event(events.Key(letter, letter))
        else:
            await self._press(event, box)

    async def _press(self, event: events.Key, box: Widget | None) -> None:
        if box:
            typed = asyncio.Event()
            box.call_later(typed.set)
            await wait_at_most(typed, KEY_PATIENCE)
        # Textual would run Backspace or Tab only after the keys that are already waiting.
        bound = self.active_bindings.get(event.key) if box or event.key.endswith("tab") else None
        if bound and not bound.binding.priority and event.key != "ctrl+c":
            await self.run_action(bound.binding.action, bound.node)
        else:
            await super().on_event(event)

    async def _let_dialog_open(self) -> None:
        """Wait for a dialog that is about to open, so that keys typed ahead go to it and not to the pane."""
        deadline = time.monotonic() + KEY_PATIENCE
        while self._dialog_is_coming():
            if time.monotonic() > deadline:
                self.jobs.holding_keys.clear()
                return
            await asyncio.sleep(_POLL_SECONDS)

    def _dialog_is_coming(self) -> bool:
        dialogs = self._dialogs()
        return len(self.jobs.holding_keys) > len(dialogs) or not all(dialog.ready for dialog in dialogs)

    def _dialogs(self) -> list[Dialog[object]]:
        return [screen for screen in self.screen_stack if isinstance(screen, Dialog)]

    async def action_quit(self) -> None:
        if all(dialog.may_close() for dialog in self._dialogs()):
            await self.jobs.finish_changes()
            self.exit()

    def on_unmount(self) -> None:
        self.jobs.close()
