"""Run another program in this terminal, and decide what Ctrl+C does meanwhile."""

from __future__ import annotations

import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


def attached(command: Sequence[str], folder: str | None = None) -> int:
    """Run it without a shell, and return its exit code. Ctrl+C is meant for that program alone."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call(command, cwd=folder)
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def noting_interrupt(interrupted: threading.Event) -> Iterator[None]:
    """The first Ctrl+C only sets the event, so that work can stop at a safe point. A second one raises."""

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
