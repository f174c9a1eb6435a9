"""The weights of the curator's linear models: the shipped ones, and those that `train` adopted.

A bare name weighs a ranking signal. `match.`, `file.`, `line.` and `speak.` start the names of four logistic
regressions, each with a `bias`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from operator import mul
from pathlib import Path
from typing import Literal, NamedTuple

from memtui.store import formats, state
from memtui.store.scope import Scope
from memtui.text.odds import sigmoid

Weights = Mapping[str, float]
Features = dict[str, float]
ModelName = Literal["match", "file", "line", "speak"]

DEFAULTS_FILE = Path(__file__).with_name("weights.json")
DEFAULT_WEIGHTS: Weights = json.loads(DEFAULTS_FILE.read_bytes())
# Earlier releases stored and printed `action_run` under this name.
_OLD_NAME = "routine"


class Trained(NamedTuple):
    weights: Weights
    fitted_until: tuple[float, int]  # the time and trajectory key of the last task that they were fitted to


def probability(model: ModelName, features: Features, weights: Weights) -> float:
    own = map(weights.__getitem__, _names(model, tuple(features)))
    return sigmoid(weights[f"{model}.bias"] + sum(map(mul, own, features.values())))


@cache
def _names(model: ModelName, features: tuple[str, ...]) -> list[str]:
    return [f"{model}.{name}" for name in features]


def weights_of(scope: Scope) -> Weights:
    """What `train` adopted for this project, or else the defaults."""
    found = trained(scope)
    return found.weights if found else DEFAULT_WEIGHTS


def for_display(weights: Weights) -> Weights:
    """The weights under every name that a program may look for."""
    return {**weights, _OLD_NAME: weights["action_run"]}


def trained(scope: Scope) -> Trained | None:
    if (stored := state.get(scope.db, _name(scope))) is None:
        return None
    found = formats.read(formats.TRAINED_WEIGHTS, Trained, stored)
    known = {"action_run" if name == _OLD_NAME else name: value for name, value in found.weights.items()}
    time, key = found.fitted_until
    weights = {name: known.get(name, usual) for name, usual in DEFAULT_WEIGHTS.items()}
    return Trained(weights=weights, fitted_until=(time, key))


def adopt(scope: Scope, found: Trained) -> None:
    state.put(scope.db, _name(scope), formats.write(formats.TRAINED_WEIGHTS, found))


def reset(scope: Scope) -> None:
    state.drop(scope.db, _name(scope))


def _name(scope: Scope) -> str:
    return f"weights.{scope.project.key}"
