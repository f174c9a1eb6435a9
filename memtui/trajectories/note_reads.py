"""Which of its own notes an agent opened. Readers leave those out of a step's files."""

from __future__ import annotations

import re
from collections.abc import Iterable

from memtui.trajectories.commands import effect_of
from memtui.trajectories.readers.tools import action_of
from memtui.trajectories.shell import SHELL_TOOLS
from memtui.trajectories.types import Step

_FOLDER = re.compile(r"/memor(?:y|ies)/")


def notes_read(steps: Iterable[Step]) -> list[str]:
    """Each relative to its memory folder, which is all that stays the same from one machine to another."""
    files: list[str] = []
    for step in steps:
        if step.action == "own" and not (step.error or step.rejected):
            shell = step.tool.lower() in SHELL_TOOLS
            action, named = effect_of(step.text) if shell else (action_of(step.tool), (step.text,))
            files += named if action == "read" and not step.diff else ()
    return [parts[1] for file in files if len(parts := _FOLDER.split(file, maxsplit=1)) > 1]
