"""Run another program in this terminal."""

from __future__ import annotations

import signal
import subprocess
from collections.abc import Sequence


def attached(command: Sequence[str], folder: str | None = None) -> int:
    """Run it without a shell, and return its exit code. Ctrl+C is meant for that program alone."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call(command, cwd=folder)
    finally:
        signal.signal(signal.SIGINT, before)
