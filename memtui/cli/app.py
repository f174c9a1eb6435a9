"""Open the app, on the user's memory or on the demo."""

from __future__ import annotations

import sys

from memtui.cli.common import command, open_memory
from memtui.cli.output import tell
from memtui.errors import BadInput


def open_app() -> None:
    _require_terminal()
    memory = open_memory()
    from memtui.tui.app import MemtuiApp

    if MemtuiApp(memory).run() == "demo":
        _open_demo()


@command("demo", "memtui demo")
def demo() -> None:
    """Open the app on a throwaway copy of an invented project.

    It reads and writes none of your own files, and the copy is deleted when you quit.
    """
    _require_terminal()
    _open_demo()


def _open_demo() -> None:
    tell("Writing two weeks of an invented project, then syncing and dreaming them…")
    from memtui.demo import TASKS, open_demo
    from memtui.tui.app import MemtuiApp

    with open_demo() as memory:
        MemtuiApp(memory, demo_tasks=TASKS).run()


def _require_terminal() -> None:
    if not sys.stdin.isatty():
        raise BadInput("the app needs a terminal; `memtui --help` lists the commands that work without one")
