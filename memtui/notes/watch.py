"""Tell a front end when to reload."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator

from memtui.notes import files
from memtui.projects import Project

_POLL_SECONDS = 0.5
_RECHECK_MILLISECONDS = 1000

Stamps = dict[str, str]


def watch(project: Project, stop: threading.Event) -> Iterator[set[str]]:
    """Yield the files that changed, until `stop` is set. The folder may appear, go and come back."""
    known = _stamps(project)
    for _ in _wake_ups(project, stop):
        now = _stamps(project)
        if changed := {file for file in known.keys() | now.keys() if known.get(file) != now.get(file)}:
            yield changed
        known = now


def _wake_ups(project: Project, stop: threading.Event) -> Iterator[None]:
    """Events only say when to look. Looking now and then anyway covers what they miss, such as rules."""
    import watchfiles

    # A workspace can hold whole repositories, so only its memory is watched in depth.
    folder = project.memory_dir / "memory" if project.kind == "openclaw" else project.memory_dir
    while not stop.is_set():
        try:
            identity = os.stat(folder).st_ino
            for _ in watchfiles.watch(
                folder,
                debounce=300,
                stop_event=stop,
                rust_timeout=_RECHECK_MILLISECONDS,
                yield_on_timeout=True,
                raise_interrupt=False,
            ):
                yield
                if os.stat(folder).st_ino != identity:
                    break
        except (OSError, RuntimeError):  # No folder yet, or the system has no watches left.
            if not stop.wait(_POLL_SECONDS):
                yield


def _stamps(project: Project) -> Stamps:
    scan = files.scan(project)
    items = [*scan.notes, *(item for item, _ in scan.logs), *([scan.index] if scan.index else [])]
    items += [item for item in files.walk(project.root, deep=False)[0] if item.file in files.RULES_NAMES]
    return {item.file: f"{item.size}:{item.modified}" for item in items}
