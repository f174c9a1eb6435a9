"""Long histories of real projects, each opened as one project in a throwaway world.

`MEMTUI_HISTORIES` names a folder with `NAME/claude` and `NAME/codex` for each. With
`MEMTUI_BENCHMARK_CACHE` set, the synced stores stay in that folder for the next run.
"""

import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from memtui import Memory
from memtui.trajectories.paths import is_outside
from tests.benchmarks.harness import world

# Weights and rules are fitted on the first, and only measured on the second.
TUNE = ("entire-cli", "skill-forge", "cyspbot", "agent-stuff-ko", "cee-zh")
REPORT = ("lightfast", "cc-backend", "agent-swarm")

_FOLDER, CACHE = (
    Path(os.environ[name]).resolve() if os.environ.get(name) else None
    for name in ("MEMTUI_HISTORIES", "MEMTUI_BENCHMARK_CACHE")
)


def named(names):
    """The histories that these names mean. `tune` and `report` stand for their sets."""
    sets = {"tune": TUNE, "report": REPORT}
    return [history for name in names for history in sets.get(name, [name])]


@contextmanager
def opened(name):
    """The history's `Memory`, synced, with an empty stand-in for each file that its logs touch."""
    with world(CACHE / name if CACHE else None) as folders, Memory() as memory:
        if not memory.trajectories.count():
            sync(memory, name)
            stand_ins(memory.trajectories.episodes(), folders.project)
        yield memory


def folder(name):
    if _FOLDER is None or not (_FOLDER / name).is_dir():
        sys.exit(f"This benchmark needs the history {name}; point MEMTUI_HISTORIES at its parent folder.")
    return _FOLDER / name


def sync(memory, name, logs=()):
    """Import the history's logs, or some of them, into the memory's project."""
    memory.sync(logs or folder(name))
    for key in {log.project for log in memory.widened().trajectories.list()} - {memory.project.key}:
        memory.projects.merge(key, memory.project.key)


def stand_ins(episodes, root):
    files = {file for episode in episodes for file in episode.files_read + episode.files_edited}
    # Longest first, so that a folder that was read is not made a file.
    for file in sorted(files, key=len, reverse=True):
        if not is_outside(file) and (root / file).resolve().is_relative_to(root):
            with suppress(OSError):
                (root / file).parent.mkdir(parents=True, exist_ok=True)
                (root / file).touch()
