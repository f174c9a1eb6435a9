"""The candidate lines of a payload's sources, each with its value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from memtui.curator.extract import actions, prose, remarks
from memtui.curator.inputs import CuratorInput, Focus, Material
from memtui.curator.types import Extract
from memtui.retrieval.action_runs import is_action_run
from memtui.retrieval.weights import Features, probability
from memtui.text.terms import term_set
from memtui.trajectories.types import ANSWER, Step

_RANK_DISCOUNT = 0.9
_LEAST_FIT = 0.6
_TURN_CHARACTERS = 800
_FULL_TERMS = 20
# A line with a smaller share of new terms only repeats the prompt, which was often pasted from it.
_LEAST_NEWS = 0.25


def extracts_in(given: CuratorInput, material: Material) -> list[Extract]:
    focus = given.focus
    if material.source.kind != "episode":
        found = prose.in_file(material, focus)
    elif material.recorded and is_action_run(material.steps) and not material.fixes:
        from memtui.curator.extract import action_runs  # the hook of a coding agent never needs it

        found = action_runs.extracts(material, focus)
    elif material.recorded and not material.used_tools:
        found = prose.in_conversation(material, focus)
    else:
        return _in_tool_run(given, material)
    best = max(other.source.score for other in given.materials)
    fit = max(material.source.score / best, _LEAST_FIT) if best > 0 and material.position else 1
    weight = fit * _RANK_DISCOUNT**material.position
    return [extract._replace(value=extract.value * weight) for extract in found if extract.value > 0]


def _in_tool_run(given: CuratorInput, material: Material) -> list[Extract]:
    focus = given.focus
    closeness = _closeness(material.steps, focus)
    found = []
    for extract in (*remarks.extracts(material, focus, closeness), *actions.extracts(material, focus)):
        features = (extract.features or {}) | _common_features(given, material, extract)
        if features["news"] < _LEAST_NEWS and not material.recorded:
            continue
        features["turn"] = closeness[extract.steps[0] - 1]
        found.append(extract._replace(features=features, value=probability("line", features, given.weights)))
    return found


def _common_features(given: CuratorInput, material: Material, extract: Extract) -> Features:
    focus, task = given.focus, given.retrieval.task
    own = term_set(extract.text)
    hits = focus.hits(extract.text)
    return {
        "match": material.match.probability if material.match else 0.0,
        "relevance": focus.share(hits),
        "names": focus.share(hits & task.names),
        "news": len(own - focus.terms) / max(len(own), 1),
        "size": min(len(own) / _FULL_TERMS, 1.0),
        "code": min(math.sqrt(extract.text.count("`") / 8), 1.0),
        "failed": float(material.failed),
        "task_size": task.size,
        "follow_up": float(given.retrieval.session.started),
    }


def _closeness(steps: Sequence[Step], focus: Focus) -> list[float]:
    """For each step, how near its turn is to the task, with 1 for the nearest turn."""
    # A correction or an answer belongs to the turn that it responds to.
    starts = [
        at
        for at, s in enumerate(steps)
        if at and s.kind == "prompt" and not s.correction and s.tool != ANSWER
    ]
    turns = [steps[start:end] for start, end in pairwise([0, *starts, len(steps)])]
    if len(turns) == 1:
        return [1.0] * len(steps)
    shares = []
    for turn in turns:
        answer = next((step.text for step in reversed(turn) if step.kind == "reply"), "")
        edited = " ".join({file for step in turn if step.action == "edit" for file in step.files})
        shares.append(
            focus.relevance(f"{turn[0].text[:_TURN_CHARACTERS]} {answer[:_TURN_CHARACTERS]} {edited}")
        )
    best = max(shares)
    return [share / best if best else 1.0 for turn, share in zip(turns, shares, strict=True) for _ in turn]
