"""Word a theme as a rule that stands alone, using only what one of its lessons says."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from memtui.dream.concepts import common, concepts
from memtui.dream.lasting import asks, bans, chance, is_for_now, is_routine, logit
from memtui.dream.types import Lesson
from memtui.language import advice, cues
from memtui.language.lasting import lasting, standalone
from memtui.language.requests import as_command, capitalised

_FLAGS = re.IGNORECASE
_COMPARED = 30
_OFFERED = 6
_OUTRIGHT = 0.9

# What ties a wording to one occasion.
_OCCASION = re.compile(
    r"\b(?:this|that|these|those|them|here|there|now|above)\b|https?://|\b\d+\b|[:：]$|\S{40}|^\W*@"
    r"|^if (?:not|so)\b|^\(|(?:니까|잖아|했네|겼네)\W*$",
    _FLAGS,
)
# Where a request goes on to its purpose. A condition is never cut off.
_PURPOSE = re.compile(
    rf" (?:to (?={cues.VERB}|see |find |get |understand |figure )|for |so |because |and (?={cues.VERB})"
    r"|since |(?:on|in|with) (?=th(?:is|at|ese|ose)\b|it\b))| \(|, | [-–—]+ ",
    _FLAGS,
)
_CONDITION = re.compile(r"\b(?:only|unless|if|when|before|after|not|instead|rather|until|without)\b", _FLAGS)
_UNFINISHED = re.compile(
    r"\b(?:needs?|wants?|have|has|sure|is|are|be|try|avoid|how|whether|look|check|wait)$", _FLAGS
)


def wordings(lessons: Sequence[Lesson]) -> list[str]:
    """The lessons as rules, best first: complete, free of any one occasion, like the others, and short."""
    marked = [lesson for lesson in lessons if lesson.marked]
    marked = [lesson for lesson in marked if lesson.mark != "insight"] or marked
    said = Counter(as_rule(lesson) for lesson in marked)
    texts = [text for text, _ in said.most_common(_COMPARED)]
    if len(texts) < 2:
        return texts
    # Each day and each teammate has one vote, so that one long session cannot set the wording.
    votes = {(one.occasion, concept) for one in lessons for concept in concepts(one.text)}
    days = Counter(concept for _, concept in votes)
    total = len({one.occasion for one in lessons})
    shared = {concept for concept, count in days.items() if count * 2 > total and count > 1}
    core, latest = shared - common(), as_rule(marked[-1])
    mostly_bans = sum(count for text, count in said.items() if bans(text)) * 3 >= len(marked)
    if all(map(is_typed, marked)):
        heads = [head for text in texts for head in _heads(text) if _keeps(head, text, days)]
        said.update(heads)
        texts += heads

    def rank(text: str) -> tuple[object, ...]:
        own = set(concepts(text))
        typical = len(core & own) / len(core) if core else 1
        merit = 4 * typical + fitness(text) + 0.3 * min(said[text], 3) - _added(own - shared, days)
        return advice.changes_figure(text, latest), bans(text) and not mostly_bans, -merit, text

    return sorted(set(texts), key=rank)[:_OFFERED]


def _added(extra: set[str], days: Counter[str]) -> float:
    """The cost of words that most lessons lack. It is highest for a telling word that only one has."""
    return sum(0.7 if days[concept] < 2 and concept not in common() else 0.35 for concept in extra)


def _keeps(head: str, text: str, days: Counter[str]) -> bool:
    """Whether `head` leaves out only what was said on one day, and still says something."""
    cut = set(concepts(text)) - set(concepts(head)) - common()
    return all(days[concept] < 2 for concept in cut) and not is_routine(head)


def _heads(rule: str) -> Iterator[str]:
    """The rule without its purpose: `Use the profiler` for `Use the profiler to see why it is slow`."""
    for joint in () if rule.endswith("?") else _PURPOSE.finditer(rule):
        head, tail = rule[: joint.start()].rstrip(", "), rule[joint.start() :]
        whole = head.count("(") == head.count(")") and head.count("`") % 2 == head.count('"') % 2 == 0
        if (
            whole
            and " " in head
            and concepts(head)
            and not _CONDITION.search(tail)
            and not _UNFINISHED.search(head)
        ):
            yield head + "."


@lru_cache(maxsize=20_000)
def gist(rule: str) -> str:
    """The shortest start of a rule that names more than a routine step."""
    return next((head for head in _heads(rule) if asks(head) and not is_routine(head)), rule)


def typed_chance(clause: str) -> float:
    """The chance that a typed clause is lasting, as it was put or as a rule."""
    found = max(chance(clause), chance(_rule(clause, typed=True)))
    # The model knows few trades' words, so `always` or `from now on` is believed whatever follows.
    outright = found < _OUTRIGHT and (kept := lasting(clause)) and standalone(kept.words)
    return _OUTRIGHT if outright else found


def fitness(rule: str) -> float:
    """How well it would read as a rule, on the scale of log odds."""
    return min(logit(chance(rule)), 2) / 2 - 2 * leans(rule)


@lru_cache(maxsize=20_000)
def leans(rule: str) -> float:
    """How far it is from standing alone, from 0 to 1."""
    if rule.endswith(("?", "？", ":", "：")) or is_for_now(rule):
        return 1
    needs_more = cues.DEPENDENT.search(rule) or cues.CORRECTED.search(rule) or cues.LEANS.search(rule)
    return min(1, 0.4 * bool(needs_more) + 0.4 * bool(_OCCASION.search(rule)) + 0.6 * (not asks(rule)))


def is_request(rule: str) -> bool:
    """Whether it asks for something, as opposed to asking about it or reporting it."""
    return asks(rule) and not rule.endswith(("?", "？"))


def is_typed(lesson: Lesson) -> bool:
    """Whether these are the human's own words, in a session or in a saved chat."""
    return lesson.mark == "request" or (lesson.kind == "episode" and lesson.lasting is not None)


def as_rule(lesson: Lesson) -> str:
    return _rule(lesson.text, typed=is_typed(lesson))


@lru_cache(maxsize=20_000)
def _rule(text: str, *, typed: bool) -> str:
    return capitalised(as_command(text) if typed else text)
