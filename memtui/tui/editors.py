"""Edit text in the app or in the user's own editor, and keep it until it is saved."""

from __future__ import annotations

import os
import shlex
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.app import SuspendNotSupported
from textual.binding import BindingType
from textual.widgets import TextArea

from memtui import programs
from memtui.errors import explain
from memtui.i18n import localized, tr
from memtui.text.encoding import decode
from memtui.text.sanitize import plain
from memtui.tui.context import AppContext
from memtui.tui.jobs import CHANGES, Jobs
from memtui.tui.keys import key
from memtui.tui.widgets.dialogs import Dialog, titled


class Editor(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [key("ctrl+s", "save", "save", "Save", show=True)]

    def __init__(self, title: str, text: str, *, short: bool = False, unsaved: bool = False) -> None:
        self.original, self.unsaved = text, unsaved
        self.area = TextArea(
            text if fits_in_app(text) else plain(text), soft_wrap=True, show_line_numbers=not short
        )
        self.shown = self.area.text
        self.warned_at: str | None = None
        super().__init__(title, self.area, classes="medium" if short else "large")
        self.short = short

    def on_mount(self) -> None:
        if self.short:
            self.area.move_cursor(self.area.document.end)

    def action_save(self) -> None:
        self.answer(self.original if self.area.text == self.shown else self.area.text)

    def may_close(self) -> bool:
        if self.area.text == self.warned_at or (self.area.text == self.shown and not self.unsaved):
            return True
        self.warned_at = self.area.text
        titled(self.box, tr("Not saved: ctrl+s saves; the same key again throws your changes away"))
        return False


def fits_in_app(text: str) -> bool:
    """Whether `text` is free of control characters and damaged bytes, which `TextArea` cannot show."""
    return plain(text) == text.replace("\r\n", "\n").replace("\r", "\n")


async def until_saved(
    context: AppContext,
    text: str | None,
    save: Callable[[str], Awaitable[object]],
    reopen: Callable[[str], Dialog[str]],
) -> None:
    """When `save` fails, or returns False because it was declined, the text goes back into a dialog."""
    while text is not None:
        try:
            if await save(text) is not False:
                return
        except Exception as error:
            context.say(localized(explain(error)), warn=True)
        text = await reopen(text).ask(context.app)


class Edited(NamedTuple):
    text: str
    failure: str  # empty if the editor ended well


def own_editor() -> str:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""


async def edit_outside(jobs: Jobs, name: str, text: str) -> Edited:
    """Edit a private copy, so that the real file is still changed atomically and can be undone."""
    folder = await jobs.run(CHANGES, tempfile.TemporaryDirectory, prefix="memtui-")
    try:
        copy = Path(folder.name, Path(name).name)
        await jobs.run(CHANGES, copy.write_bytes, text.encode("utf-8", "surrogateescape"))
        # The UI thread waits here on purpose: it must not draw while the editor has the terminal.
        try:
            with jobs.app.suspend():
                failure = _run_editor(copy)
        except SuspendNotSupported:
            failure = _run_editor(copy)
        return Edited(decode(await jobs.run(CHANGES, copy.read_bytes)).text, failure)
    finally:
        await jobs.run(CHANGES, folder.cleanup)


def _run_editor(file: Path) -> str:
    """Run the editor, and return an error message or "". Raising would leave the app suspended."""
    try:
        code = programs.attached([*shlex.split(own_editor(), posix=os.name != "nt"), str(file)])
    except (OSError, ValueError) as error:
        return f"{own_editor()}: {getattr(error, 'strerror', None) or error}"
    return tr("{editor}: exited with code {code}", editor=own_editor(), code=code) if code else ""
