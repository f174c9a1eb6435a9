"""The signals that rank a source, and how much each counts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from memtui.scope import Scope
from memtui.store import state

Weights = Mapping[str, float]

# Each of these is BM25, as a share of the best candidate's.
TEXT_SIGNALS = ("task", "episode", "passage", "files")

DEFAULT_WEIGHTS: Weights = {
    "task": 0.25,  # the request, or a note's name and description
    "episode": 0.7,  # everything that was said and run
    "passage": 0.8,  # the best stretch of that
    "files": 0.3,  # the paths that were touched, and the identifiers that the task names
    "routine": 6.0,  # the same kind of request, where many are worded alike
    "date": 1.0,  # it is from the day or month that the task names
    "recency": 0.3,
    "edits": 0.45,  # files were changed, so there is work to learn from
    "outcome": 0.15,  # 1 for a success, -1 for a failure
    "ratings": 0.6,  # -1 to 1
    "note": 0.4,  # someone thought it worth writing down; most of all when the agent cannot see it
}


class Trained(NamedTuple):
    weights: Weights
    fitted_until: tuple[float, int]  # the time and trajectory key of the last task that they were fitted to


def weights_of(scope: Scope) -> Weights:
    """What `train` adopted for this project, or else the defaults."""
    found = trained(scope)
    return found.weights if found else DEFAULT_WEIGHTS


def trained(scope: Scope) -> Trained | None:
    if (stored := state.get(scope.db, _name(scope))) is None:
        return None
    weights, (time, key) = stored
    return Trained({name: weights.get(name, usual) for name, usual in DEFAULT_WEIGHTS.items()}, (time, key))


def adopt(scope: Scope, found: Trained) -> None:
    state.put(scope.db, _name(scope), found)


def reset(scope: Scope) -> None:
    state.drop(scope.db, _name(scope))


def _name(scope: Scope) -> str:
    return f"weights.{scope.project.key}"
