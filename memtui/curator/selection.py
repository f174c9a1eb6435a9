"""Choose a payload's lines and files within its budget, and estimate whether it will help."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from memtui.curator import layout
from memtui.curator.inputs import CuratorInput, Material
from memtui.curator.types import Extract, PayloadLine
from memtui.language import reactions
from memtui.retrieval.types import Lead, Retrieval
from memtui.retrieval.weights import Features, probability

# The probability at which a line is worth its tokens.
LEAST_LINE = 0.17
# A file is worth them if it is likely, or if it adds this much to the chance that some named file is right.
_LIKELY_FILE, _LEAST_GAIN = 0.25, 0.03
MOST_LINES, MOST_FILES, _MOST_FILES_ASKED = 4, 5, 10
# The same for lines of notes, conversations and action runs, whose values are no probabilities.
_LEAST_VALUE, _LEAST_FOR_A_BARE_SOURCE = 0.24, 0.08
# The chances that a source is about the task at which it counts at all, is read, and is trusted.
_UNRELATED, _WORTH_READING, _SURE = 0.2, 0.4, 0.8
_SAME_WORDS = 0.75
_LEAST_SHARE_OF_BEST = 0.2
_FEW_WORDS = 3
_SMALLEST_CHANCE = 0.02


class Choice(NamedTuple):
    material: Material
    extract: Extract


class Selection(NamedTuple):
    lines: list[Choice]
    leads: list[Lead]


def is_a_task(prompt: str, found: Retrieval) -> bool:
    """Whether a prompt names some work that the past touches. Recent files alone fit any prompt at all."""
    if not found.task.typed or found.confidence < _UNRELATED:
        return False
    asks_how_it_went = prompt.endswith(("?", "？")) and reactions.length(prompt) <= _FEW_WORDS
    return not (found.session.started and (asks_how_it_went or reactions.is_wrap_up(prompt)))


def options(given: CuratorInput, *, every_source: bool = True) -> list[Choice]:
    """The candidate lines, best first. Without `every_source`, a source that matches poorly is not read."""
    read = [m for m in given.materials if every_source or (m.match and m.match.probability >= _WORTH_READING)]
    if not read:
        return []
    from memtui.curator.extract.sources import extracts_in  # most of the hook's prompts end before this

    found = [Choice(material, extract) for material in read for extract in extracts_in(given, material)]
    return sorted(found, key=lambda choice: (not _is_sure_knowledge(given, choice), -choice.extract.value))


def _is_sure(given: CuratorInput, material: Material) -> bool:
    """The line model has seen no recorded run, so for one the match alone decides."""
    least = given.min_confidence if material.recorded else max(_SURE, given.min_confidence)
    return material.match is not None and material.match.probability >= least


def _is_sure_knowledge(given: CuratorInput, choice: Choice) -> bool:
    """Whether it is a decision, a cause or a fix, from a source that is surely about the task."""
    features = choice.extract.features or {}
    is_knowledge = any(features.get(kind) for kind in ("correction", "cause", "fix"))
    bears_on_it = features.get("turn") == 1 and not features.get("stale")
    return is_knowledge and (bears_on_it or choice.material.recorded) and _is_sure(given, choice.material)


def worth_giving(given: CuratorInput, lines: Sequence[Choice]) -> Selection:
    """The lines and files that are likely enough to help. Beside a good source, a poor one is left out."""
    leads: list[Lead] = []
    for lead in given.retrieval.leads[:MOST_FILES]:
        if lead.probability >= least_file(leads):
            leads.append(lead)

    def passes(choice: Choice) -> bool:
        material, extract = choice
        if extract.features is not None:
            is_first = (choice is lines[0] and not leads) or material.recorded
            return (
                extract.value >= LEAST_LINE
                or _is_sure_knowledge(given, choice)
                or (is_first and _is_sure(given, material))
            )
        is_related = material.match is not None and material.match.probability >= given.min_confidence
        return is_related or material.source.kind == "episode"

    return Selection(list(filter(passes, lines)), leads)


def least_file(named: Sequence[Lead]) -> float:
    """The probability that one more file needs, after these."""
    return min(_LIKELY_FILE, _LEAST_GAIN / _chance_of_none(named))


def _chance_of_none(leads: Sequence[Lead]) -> float:
    return max(math.prod(1 - lead.probability for lead in leads), _SMALLEST_CHANCE)


def best_available(given: CuratorInput, lines: Sequence[Choice]) -> Selection:
    """For someone who asked: these lines however poor, and more files than the hook would name."""
    best, named = given.retrieval.leads[:_MOST_FILES_ASKED], max(len(worth_giving(given, ()).leads), 1)
    more = [lead for lead in best[named:] if lead.probability >= best[0].probability * _LEAST_SHARE_OF_BEST]
    return Selection(list(lines), [*best[:named], *more])


def select(given: CuratorInput, offered: Selection) -> Selection:
    """As much of what is offered as fits the budget, greedily and without repeats."""
    budget, leads = given.budget, list(offered.leads)
    room = budget - layout.cost([layout.opening(budget, confident=False)])
    while leads and (tokens := layout.cost([layout.where_to_look(given, leads)])) > room / 2:
        leads.pop()
    room -= tokens if leads else 0
    chosen: list[Choice] = []
    for choice in offered.lines:
        material, extract = choice
        if not _has_a_place(choice, chosen) or _repeats(extract, chosen):
            continue
        lines = [layout.cited_line(material, extract.steps, extract.text)]
        if all(other.material is not material for other in chosen):
            lines.append(layout.heading(material, budget))
        if (tokens := layout.cost(lines)) <= room:
            room -= tokens
            chosen.append(choice)
    return Selection(chosen, leads)


def _has_a_place(choice: Choice, chosen: Sequence[Choice]) -> bool:
    material, extract = choice
    if extract.features is not None:
        return sum(other.extract.features is not None for other in chosen) < MOST_LINES
    is_bare = all(other.material is not material for other in chosen)
    return not chosen or extract.value >= (_LEAST_FOR_A_BARE_SOURCE if is_bare else _LEAST_VALUE)


def _repeats(extract: Extract, chosen: Sequence[Choice]) -> bool:
    if extract.points:
        return {point for other in chosen for point in other.extract.points}.issuperset(extract.points)
    words = _words(extract.text)
    return any(len(words & _words(other.extract.text)) > _SAME_WORDS * len(words) for other in chosen)


@lru_cache(maxsize=64)
def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def is_estimated(selection: Selection) -> bool:
    """Whether it holds files or lines from tool runs, which the `speak` model judges."""
    return bool(selection.leads) or any(extract.features is not None for _, extract in selection.lines)


def speak_features(given: CuratorInput, selection: Selection) -> Features:
    found = given.retrieval
    lines = [extract.value for _, extract in selection.lines if extract.features is not None]
    none = _chance_of_none(selection.leads)
    return {
        "match": found.confidence,
        "best_line": max(lines, default=0.0),
        "lines": sum(lines) / MOST_LINES,
        "best_file": max((lead.probability for lead in selection.leads), default=0.0),
        "any_file": 1 - none,
        "follow_up": float(found.session.started),
        "continues": float(found.session.started and reactions.is_follow_up(given.focus.task)),
        "few_terms": found.task.few_terms,
        "task_size": found.task.size,
    }


def confidence(given: CuratorInput, selection: Selection) -> float:
    """The estimate that the payload helps.

    Sure knowledge helps if its source is about the task. So does what the `speak` model has never seen: a
    note, a conversation, an action run or another project's work.
    """

    def goes_by_match(choice: Choice) -> bool:
        is_foreign = choice.material.foreign and _is_sure(given, choice.material)
        return choice.extract.features is None or is_foreign or _is_sure_knowledge(given, choice)

    others = [c.material.match.probability for c in selection.lines if c.material.match and goes_by_match(c)]
    if is_estimated(selection) or not others:
        others.append(probability("speak", speak_features(given, selection), given.weights))
    return round(max(others, default=0.0), 3)


def lay_out(
    given: CuratorInput, selection: Selection, confident: bool
) -> tuple[list[PayloadLine], list[Material]]:
    """The payload's lines and sources. A source that only voted for a file comes last, with no heading."""
    lines, used = [layout.opening(given.budget, confident, cites=bool(selection.lines))], list[Material]()
    for material in given.materials:
        if extracts := [extract for owner, extract in selection.lines if owner is material]:
            used.append(material := material._replace(position=len(used)))
            lines.append(layout.heading(material, given.budget))
            lines += [layout.cited_line(material, e.steps, e.text) for e in sorted(extracts, key=_order)]
    if selection.leads:
        citing = _voters(selection.leads, used)
        lines.append(
            layout.where_to_look(given, selection.leads)._replace(citations=tuple(m.cite(1) for m in citing))
        )
    return lines, used


def _order(extract: Extract) -> tuple[int, int]:
    """What the user said, then the cause, then the rest in the order in which it happened."""
    features = extract.features or {}
    return 0 if features.get("user") else 1 if features.get("cause") else 2, extract.steps[0]


def _voters(leads: Sequence[Lead], used: list[Material]) -> list[Material]:
    """Few sources that together touched all the files, by greedy set cover. New ones are added to `used`."""
    citing = [material for material in used if any(_voted(material.source.id, lead) for lead in leads)]
    left = [lead for lead in leads if not any(_voted(material.source.id, lead) for material in citing)]
    while left:
        best = max(left[0].voters, key=lambda source: sum(_voted(source.id, lead) for lead in left))
        used.append(Material(len(used), best, ()))
        citing.append(used[-1])
        left = [lead for lead in left if not _voted(best.id, lead)]
    return citing


def _voted(id: str, lead: Lead) -> bool:
    return any(source.id == id for source in lead.voters)
