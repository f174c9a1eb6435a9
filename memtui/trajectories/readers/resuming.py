"""How an agent reopens one of its sessions. Each reader that can say so holds one `Resume`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memtui.config import Locations


class Resume(NamedTuple):
    """Any text may hold `{session}`. `log` may hold its start as `{time}`, and its folder as `{slug}`."""

    client: str  # as people call it
    command: tuple[str, ...]  # run in the session's folder
    home: Callable[[Locations], Path]  # the agent's own folder, where the paths below start
    log: str = ""  # where a deleted log is put back; empty if the agent does not resume from a file
    found: tuple[str, ...] = ()  # glob patterns for where the agent looks for the log, the usual place first
    beside: tuple[
        str, ...
    ] = ()  # folders of files that go with the log, under the log's name less its suffix
