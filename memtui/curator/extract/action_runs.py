"""Extracts in a run of plain actions, each answered by an observation: games, browsers, robots.

An action is read as a verb and the things that it names. The path through a run is the actions that got
something done, and those that led up to them. Nothing here knows any one environment.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from memtui.curator.extract.prose import excerpt
from memtui.curator.inputs import Focus, Material
from memtui.curator.layout import code, person, printed, spoken
from memtui.curator.types import Extract
from memtui.retrieval.action_runs import is_plain_action
from memtui.text.terms import terms
from memtui.trajectories.types import Step

_NO_EFFECT = r"(?i)\W*(?:nothing happen|invalid|unknown|error|you can(?:'|no)t|i don't understand|no such)"
_PARTICLES = frozenset(["up", "down", "out", "off", "over", "under", "onto", "near", "back"])
_MOST_ACTIONS = 400
_LEAD_UP = 3


class _PlainAction(NamedTuple):
    step: int
    text: str
    seen: str
    verb: str
    names: tuple[str, ...]  # `box 2`, with its number
    words: frozenset[str]  # terms, without numbers
    failed: bool


def extracts(material: Material, focus: Focus) -> list[Extract]:
    acts = _acts(material.steps)
    corrections = [
        Extract((number,), f"{person(material.source.author)} corrected: {spoken(step.text, 40)}", 0.7)
        for number, step in enumerate(material.steps, 1)
        if step.correction
    ]
    if material.failed:
        return corrections + _warnings(acts)
    old_task = [term for term in terms(material.source.title) if not term.isdigit()]
    stages = _stages(acts, frozenset(old_task))
    return corrections + _stage_lines(_wanted(stages, old_task, focus), focus)


def _acts(steps: Sequence[Step]) -> list[_PlainAction]:
    acts = []
    for at, step in enumerate(steps):
        if not is_plain_action(step):
            continue
        text = step.text.strip().rpartition("\n")[2].lstrip("> ")[:300]
        if words := [term for term in terms(text) if term not in _PARTICLES]:
            names = re.findall(r"[^\W\d]\w*(?: \d+\b)?", " ".join(words[1:]))
            failed = step.error or bool(re.match(_NO_EFFECT, step.output))
            plain_words = frozenset(word for word in words if not word.isdigit())
            acts.append(
                _PlainAction(at + 1, text, step.output[:1000], words[0], tuple(names), plain_words, failed)
            )
    return acts[-_MOST_ACTIONS:]


def _stages(acts: Sequence[_PlainAction], old_task: frozenset[str]) -> list[list[_PlainAction]]:
    """Split a run into stages: each is an action that advanced the task, after those that led up to it."""
    acts = [act for act in acts if not act.failed]
    last_mention = {word: act for act in acts for word in act.words & old_task}
    key_actions = {
        act.text: at
        for at, act in enumerate(acts)
        if act is acts[-1]
        or (act.words & old_task and (len(act.names) > 1 or act.verb in old_task))
        or any(last_mention[word] is act for word in act.words & old_task if word not in _done_with(acts, at))
    }
    stages, start = [], 0
    for at in sorted(key_actions.values()):
        key_action = acts[at]
        lead_up = {
            act.text: act
            for act in acts[start:at]
            if act.text != key_action.text and act.names and set(act.names) <= set(key_action.names)
        }
        if (
            not lead_up
            and at > start
            and len(key_action.names) < 2
            and key_action.words & set(terms(acts[at - 1].seen))
        ):
            lead_up = {"": acts[at - 1]}
        stages.append([*sorted(lead_up.values())[-_LEAD_UP:], key_action])
        start = at + 1
    return stages


def _done_with(acts: Sequence[_PlainAction], at: int) -> frozenset[str]:
    """The words of the action before, if it joined several things: tidying up after it is no progress."""
    return acts[at - 1].words if at and len(acts[at - 1].names) > 1 else frozenset()


def _wanted(
    stages: list[list[_PlainAction]], old_task: Sequence[str], focus: Focus
) -> list[list[_PlainAction]]:
    """The stages without those that served only a part of the old task which the new one lacks."""
    if _qualifies_its_object(focus.task, old_task):
        return stages
    lacking = set(old_task) - focus.terms
    # A requirement that no action names, such as an adjective, was met by an action in the middle of the run.
    unnamed = lacking - {word for stage in stages for act in stage for word in act.words}
    shared_unnamed = (set(old_task) & focus.terms) - {
        w for stage in stages for act in stage for w in act.words
    }
    verbs = Counter(stage[-1].verb for stage in stages)
    kept = []
    for at, stage in enumerate(stages):
        key_action = stage[-1]
        in_the_middle = 0 < at < len(stages) - 1 and verbs[key_action.verb] == 1
        its_own = key_action.verb in lacking or (
            unnamed and not shared_unnamed and key_action.verb not in old_task
        )
        if not (in_the_middle and its_own and not key_action.words & (focus.terms - set(old_task))):
            kept.append(stage)
    return kept


def _qualifies_its_object(task: str, old_task: Sequence[str]) -> bool:
    """Whether the new task has two new words in a row, such as an adjective before its object.

    The old run's own extra stage is then the nearest thing to that requirement.
    """
    words = [terms(word) for word in task.split()[:30]]
    new = [bool(found) and found[0] not in old_task and not _is_count(found[0]) for found in words]
    return next((len(list(run)) > 1 for is_new, run in groupby(new) if is_new), False)


def _is_count(term: str) -> bool:
    return term.isdigit() or term in ("one", "two", "three", "four", "five", "both", "anoth")


def _stage_lines(stages: Sequence[Sequence[_PlainAction]], focus: Focus) -> list[Extract]:
    found = []
    done: Counter[str] = Counter()
    for stage in stages:
        key_action = stage[-1]
        done[key_action.verb] += 1
        hits = frozenset().union(*(focus.hits(act.text) for act in stage))
        text = "Did " + ", then ".join(code(act.text, 30) for act in stage)
        if _tells_more(key_action):
            text += f" → {printed(excerpt(key_action.seen, focus, 20), 22)}"
        # The same verb in another run is a repeat, unless it is done with something that the new task names.
        points = (
            f"{key_action.verb} #{done[key_action.verb]}",
            *(f"{key_action.verb} {term}" for term in hits - {key_action.verb}),
        )
        found.append(Extract(tuple(act.step for act in stage), text, 0.8 + 0.08 * focus.share(hits), points))
    return found


def _tells_more(act: _PlainAction) -> bool:
    """An observation that only echoes its action is not worth its tokens."""
    return len(set(terms(act.seen)) - set(terms(act.text))) > 2


def _warnings(acts: Sequence[_PlainAction]) -> list[Extract]:
    """Where a failed run went wrong. The same action may work elsewhere, so what came before it is given."""
    last_worked = {act.text: at for at, act in enumerate(acts) if not act.failed}
    stuck = [at for at, act in enumerate(acts) if act.failed and last_worked.get(act.text, -1) < at]
    if not stuck:
        ending = [f"Ended unfinished after {len(acts)} actions, at {code(act.text, 30)}" for act in acts[-1:]]
        return [Extract((acts[-1].step,), text, 0.3) for text in ending]
    # Later faults tend to follow from the first one that was more than a wrong turn.
    at = next((at for at in stuck if len(acts[at].names) > 1), stuck[0])
    tries = sum(acts[other].text == acts[at].text for other in stuck)
    text = f"{code(acts[at].text, 30)} had no effect" + f" in {tries} tries" * (tries > 1)
    if at:
        text += f", right after {code(acts[at - 1].text, 30)}"
    return [Extract((acts[at].step,), f"{text}: {printed(acts[at].seen, 16)}", 0.5)]
