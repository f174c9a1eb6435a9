"""Edit text in the app, or in the user's own editor."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SuspendNotSupported
from textual.binding import BindingType
from textual.widgets import TextArea

from memtui.errors import BadInput
from memtui.text.control import plain
from memtui.text.decode import decode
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
        if short:
            self.area.call_after_refresh(lambda: self.area.move_cursor(self.area.document.end))

    def action_save(self) -> None:
        self.area.call_later(self.app.call_later, self._save)

    def _save(self) -> None:
        self.answer(self.original if self.area.text == self.shown else self.area.text)

    def action_cancel(self) -> None:
        if self.area.text == self.warned_at or (self.area.text == self.shown and not self.unsaved):
            self.answer(None)
        else:
            self.warned_at = self.area.text
            titled(self.box, "Not saved: ctrl+s saves, and esc again throws your changes away")


def fits_in_app(text: str) -> bool:
    """The text area would send control characters to the terminal, and cannot hold damaged bytes."""
    return plain(text) == text.replace("\r\n", "\n").replace("\r", "\n")


def own_editor() -> str:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""


def edit_outside(app: App[Any], name: str, text: str) -> str | None:
    """Edit a private copy, so that the real file is still changed atomically and can be undone."""
    with tempfile.TemporaryDirectory(prefix="memtui-") as folder:
        copy = Path(folder, Path(name).name)
        copy.write_bytes(text.encode("utf-8", "surrogateescape"))
        try:
            with app.suspend():
                failure = _run_editor(copy)
        except SuspendNotSupported:
            failure = _run_editor(copy)
        if failure:
            raise BadInput(f"{own_editor()}: {failure}; {name} was not changed")
        return decode(copy.read_bytes()).text


def _run_editor(file: Path) -> str:
    """What went wrong, if anything. Raising here would leave the app suspended."""
    try:
        code = subprocess.call([*shlex.split(own_editor(), posix=os.name != "nt"), str(file)])
    except (OSError, ValueError) as error:
        return getattr(error, "strerror", None) or str(error)
    return f"exited with code {code}" if code else ""
