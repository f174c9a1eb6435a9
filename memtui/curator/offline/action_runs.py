"""Findings in a run of plain actions, each answered by an observation: games, browsers, robots.

An action is read as a verb and the things that it names. The path through a run is the actions that got
something done, and those that led up to them. Nothing here knows any one environment.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from memtui.curator.focus import Focus
from memtui.curator.layout import Material
from memtui.curator.offline.finding import Finding
from memtui.curator.offline.passages import excerpt
from memtui.curator.quoting import code, printed, spoken
from memtui.text.words import terms
from memtui.trajectories.model import Step

_NO_EFFECT = r"(?i)\W*(?:nothing happen|invalid|unknown|error|you can(?:'|no)t|i don't understand|no such)"
_PARTICLES = frozenset(["up", "down", "out", "off", "over", "under", "onto", "near", "back"])
_MOST_ACTIONS = 400
_LEAD_UP = 3


class _Act(NamedTuple):
    step: int
    text: str
    seen: str
    verb: str
    names: tuple[str, ...]  # `box 2`, with its number
    words: frozenset[str]  # terms, without numbers
    failed: bool


def is_one(steps: Sequence[Step]) -> bool:
    calls = [step for step in steps if step.kind == "tool" and step.tool]
    return bool(calls) and all(step.tool == "action" for step in calls)


def findings(material: Material, focus: Focus) -> list[Finding]:
    acts = _acts(material.steps)
    corrections = [
        Finding((number,), f"User corrected: {spoken(step.text, 40)}", 0.7)
        for number, step in enumerate(material.steps, 1)
        if step.correction
    ]
    if material.failed:
        return corrections + _warnings(acts, focus)
    old_task = [term for term in terms(material.source.title) if not term.isdigit()]
    stages = _stages(acts, frozenset(old_task))
    return corrections + [_describe(stage, old_task, focus) for stage in _wanted(stages, old_task, focus)]


def _acts(steps: Sequence[Step]) -> list[_Act]:
    acts = []
    for at, step in enumerate(steps):
        if step.tool != "action":
            continue
        text = step.text.strip().rpartition("\n")[2].lstrip("> ")[:300]
        if words := [term for term in terms(text) if term not in _PARTICLES]:
            names = re.findall(r"[^\W\d]\w*(?: \d+\b)?", " ".join(words[1:]))
            failed = step.error or bool(re.match(_NO_EFFECT, step.output))
            plain_words = frozenset(word for word in words if not word.isdigit())
            acts.append(_Act(at + 1, text, step.output[:1000], words[0], tuple(names), plain_words, failed))
    return acts[-_MOST_ACTIONS:]


def _stages(acts: Sequence[_Act], old_task: frozenset[str]) -> list[list[_Act]]:
    """Each deed, after the actions that led up to it. Searching in vain leads up to nothing."""
    acts = [act for act in acts if not act.failed]
    last_mention = {word: act for act in acts for word in act.words & old_task}
    deeds = {
        act.text: at
        for at, act in enumerate(acts)
        if act is acts[-1]
        or (act.words & old_task and (len(act.names) > 1 or act.verb in old_task))
        or any(last_mention[word] is act for word in act.words & old_task if word not in _done_with(acts, at))
    }
    stages, start = [], 0
    for at in sorted(deeds.values()):
        deed = acts[at]
        lead_up = {
            act.text: act
            for act in acts[start:at]
            if act.text != deed.text and act.names and set(act.names) <= set(deed.names)
        }
        if not lead_up and at > start and len(deed.names) < 2 and deed.words & set(terms(acts[at - 1].seen)):
            lead_up = {"": acts[at - 1]}
        stages.append([*sorted(lead_up.values())[-_LEAD_UP:], deed])
        start = at + 1
    return stages


def _done_with(acts: Sequence[_Act], at: int) -> frozenset[str]:
    """The words of the action before, if that one joined several things: tidying up after it is no deed."""
    return acts[at - 1].words if at and len(acts[at - 1].names) > 1 else frozenset()


def _wanted(stages: list[list[_Act]], old_task: Sequence[str], focus: Focus) -> list[list[_Act]]:
    """The stages without those that served only a part of the old task which the new one lacks."""
    if _qualifies_its_object(focus.task, old_task):
        return stages
    lacking = set(old_task) - focus.terms
    # A wish that no action names, such as an adjective, was met by a deed in the middle of the run.
    unnamed = lacking - {word for stage in stages for act in stage for word in act.words}
    shared_unnamed = (set(old_task) & focus.terms) - {
        w for stage in stages for act in stage for w in act.words
    }
    verbs = Counter(stage[-1].verb for stage in stages)
    kept = []
    for at, stage in enumerate(stages):
        deed = stage[-1]
        in_the_middle = 0 < at < len(stages) - 1 and verbs[deed.verb] == 1
        its_own = deed.verb in lacking or (unnamed and not shared_unnamed and deed.verb not in old_task)
        if not (in_the_middle and its_own and not deed.words & (focus.terms - set(old_task))):
            kept.append(stage)
    return kept


def _qualifies_its_object(task: str, old_task: Sequence[str]) -> bool:
    """Whether the new task asks for more than other things, as `a signed letter` does beside `a letter`.

    The old run's own extra stage is then the nearest thing to that wish.
    """
    words = [terms(word) for word in task.split()[:30]]
    new = [bool(found) and found[0] not in old_task and not _is_count(found[0]) for found in words]
    return next((len(list(run)) > 1 for is_new, run in groupby(new) if is_new), False)


def _is_count(term: str) -> bool:
    return term.isdigit() or term in ("one", "two", "three", "four", "five", "both", "anoth")


def _describe(stage: Sequence[_Act], old_task: Sequence[str], focus: Focus) -> Finding:
    deed = stage[-1]
    hits = frozenset().union(*(focus.hits(act.text) for act in stage))
    text = ", then ".join(code(act.text, 30) for act in stage)
    if hits - {deed.verb} or deed.verb not in old_task:
        text += f" → {printed(excerpt(deed.seen, focus, 20), 22)}" if _tells_more(deed) else ""
    # The same verb in another run is a repeat, unless it is done with something that the new task names.
    gist = " ".join([deed.verb, *sorted(hits - {deed.verb})])
    return Finding(tuple(act.step for act in stage), f"Did {text}", 0.6 + 0.4 * focus.share(hits), gist)


def _tells_more(act: _Act) -> bool:
    """An observation that only echoes its action is not worth its tokens."""
    return len(set(terms(act.seen)) - set(terms(act.text))) > 2


def _warnings(acts: Sequence[_Act], focus: Focus) -> list[Finding]:
    """Of a failed run: what had no effect, and where it ended."""
    tries = Counter(act.text for act in acts if act.failed)
    worked = {act.text for act in acts if not act.failed}
    found = []
    for act in {act.text: act for act in acts if act.failed and act.text not in worked}.values():
        times = f" ({tries[act.text]} tries)" if tries[act.text] > 1 else ""
        text = f"No effect{times}: {code(act.text, 30)} → {printed(act.seen, 16)}"
        value = 0.15 + 0.4 * focus.relevance(act.text) + 0.1 * (len(act.names) > 1) + 0.05 * bool(times)
        found.append(Finding((act.step,), text, value, f"no effect {act.verb}"))
    found = sorted(found, key=lambda finding: -finding.value)[:2]
    if acts and not found:
        text = f"Ended unfinished after {len(acts)} actions, at {code(acts[-1].text, 30)}"
        found.append(Finding((acts[-1].step,), text, 0.2))
    return found
