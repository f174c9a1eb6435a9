"""Give an episode its outcome, from evidence in its steps."""

from __future__ import annotations

from memtui.trajectories.commands import is_check, is_commit
from memtui.trajectories.model import Outcome, Step


def judge(steps: list[Step], next_words: str = "") -> Outcome:
    for step in reversed(steps):
        if step.action == "edit":
            break
        if step.action == "run" and is_commit(step.text) and not step.error:
            return Outcome("success", "the work was committed")
        if step.action == "run" and is_check(step.text):
            return (
                Outcome("failure", "the last check failed")
                if step.error
                else Outcome("success", "checks passed")
            )
    return Outcome("unknown", "nothing shows how it ended")
