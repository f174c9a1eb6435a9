"""The Textual app: themes, and how keys reach the desk."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import ClassVar, Literal

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.widgets import Input, TextArea

from memtui.memory import Memory
from memtui.tui.desk import Desk
from memtui.tui.jobs import Jobs
from memtui.tui.keys import latin_keys
from memtui.tui.themes import DARK, LIGHT
from memtui.tui.widgets.dialogs import Dialog

NARROW_BELOW = 100


class MemtuiApp(App[Literal["demo"]]):
    """Exits with "demo" when the user asks to see the demo instead."""

    TITLE = "memtui"
    CSS_PATH = "styles.tcss"
    ENABLE_COMMAND_PALETTE = False  # the desk has its own, which also shows each action's key
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW_BELOW, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, memory: Memory, *, demo_tasks: tuple[str, ...] = (), background: bool = True) -> None:
        super().__init__()
        self.animation_level = "none"
        self.jobs = Jobs(self)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        remembered = memory.preference("theme")
        self.theme = remembered if remembered in self.available_themes else DARK.name
        self.desk = Desk(memory, self.jobs, demo_tasks, background)

    def get_default_screen(self) -> Desk:
        return self.desk

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            await self._let_dialog_open()
            typing = isinstance(self.focused, Input | TextArea)
            if typing and self.focused and event.is_printable:
                # Textual would let a priority binding take "/" before the text box sees it.
                self.focused.post_message(event)
                return
            if not typing and (letters := latin_keys(event.character or "")):
                for letter in letters:
                    await self.on_event(events.Key(letter, letter))
                return
        await super().on_event(event)

    async def _let_dialog_open(self) -> None:
        """Keys typed ahead of a dialog would be lost before it has a focus."""
        if isinstance(self.screen, Dialog) and not self.screen.ready.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.screen.ready.wait(), 2)

    async def action_quit(self) -> None:
        await self.jobs.finish_changes()
        self.exit()

    def on_unmount(self) -> None:
        self.jobs.close()
