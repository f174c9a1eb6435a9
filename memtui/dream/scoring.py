"""A theme's gates and score. They are computed on reading, so they reflect merges and drops.

The score is the chance of approval, by logistic regression on `features`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from statistics import fmean

from memtui.config import DreamSettings
from memtui.dream import lasting
from memtui.dream.concepts import Similarity, common, concepts, is_fragment
from memtui.dream.types import Gate, Lesson, Mark, Proposal, ScorePart, Theme, spread, teammates_in
from memtui.dream.wording import as_rule, is_request, is_typed, leans, wordings
from memtui.language import cues
from memtui.text.odds import sigmoid
from memtui.text.sanitize import counted
from memtui.text.similarity import cosine

# The keys of `Theme.features`.
DECISIONS = "decisions"  # the log odds that the user's own decisions add
TOPIC = "topic"  # see `topic_share`

_CLOSELY = 0.6  # the share of a wording's concepts that a close repeat has
_SURENESS: dict[Mark, float] = {"label": 1, "heading": 1, "correction": 1, "advice": 0.45, "account": 0.45}
_MOST_DAYS = 12
_FRESH_DAYS = 60
# The most that age and a wording that needs its context take away, and that corrections add. These are set
# by hand, because the labels hold too few of each.
_CORRECTED_LOG_ODDS = 1.5
_STALE_LOG_ODDS = 0.5
_LEANING_LOG_ODDS = 2.5


def gates(theme: Theme, score: float, settings: DreamSettings) -> tuple[Gate, ...]:
    """Hand-overs add recalls and contexts but no days, so they cannot make a rule of one remark."""
    contexts = {lesson.context for lesson in theme.lessons} | set(theme.tasks)
    return (
        Gate("recalls", len(theme.lessons) + len(theme.tasks), settings.min_recalls),
        Gate("contexts", len(contexts), settings.min_contexts),
        Gate("days", _days(theme.lessons), settings.min_days, bool(teammates_in(theme.lessons))),
        Gate("score", score, settings.min_score),
    )


def wording(lessons: Sequence[Lesson]) -> str:
    return wordings(lessons)[0]


def features(theme: Theme, text: str) -> dict[str, float]:
    """The model's inputs, for a theme worded as `text`."""
    lessons = theme.lessons
    chances = [lasting.chance(one.text) if one.lasting is None else one.lasting for one in lessons]
    written = _written(lessons) * _says_something(text)
    # A writer who files a line as a lesson is believed, if it says something, whatever its form.
    form = 1 - written
    own = set(concepts(text))
    alike = fmean(cosine(own, set(concepts(one.text))) for one in lessons)
    close = [one for one in lessons if len(own.intersection(concepts(one.text))) >= _CLOSELY * len(own)]
    return {
        "bias": 1.0,
        "evidence": form * fmean(map(lasting.logit, chances)),
        "wording": form * lasting.logit(lasting.chance(text)),
        "specific": form * min(_telling(_core(lessons) - lasting.routine()), 3) / 2,
        "topic": form * dict(theme.features).get(TOPIC, 0.0),
        "agreement": form * (alike - 1),
        "days": form * _log_days(filter(_is_asked, close)) + written * _log_days(lessons),
        "lone wording": form * (_days(close) < 2),
        "written": written,
        # A routine command is the whole prompt, day after day. A preference rides along with other tasks.
        "aside": form * fmean(one.aside for one in lessons),
    }


def topic_share(lessons: Sequence[Lesson], similarity: Similarity) -> float:
    """Of the statements that have the theme's shared words, the share that says something else.

    It is high for what the project is about, and low for a way of working.
    """
    core = _core(lessons)
    others = similarity.having(core) - {one.text for one in lessons} if core else ()
    return round(len(others) / (len(others) + len(lessons) + 1), 2) if core else 1.0


def _core(lessons: Sequence[Lesson]) -> set[str]:
    counts = Counter(concept for one in lessons for concept in concepts(one.text))
    return {concept for concept, count in counts.items() if count * 2 > len(lessons)}


def _log_days(lessons: Iterable[Lesson]) -> float:
    """Zero for three days."""
    return math.log((min(_days(lessons), _MOST_DAYS) + 1) / 4)


def _is_asked(lesson: Lesson) -> bool:
    """Whether it asks for more than a routine step. Every line of a log counts."""
    if not is_typed(lesson):
        return True
    asked = lesson.mark == "correction" or is_request(as_rule(lesson))
    return asked and not lasting.is_routine(lesson.text)


def _telling(found: Iterable[str]) -> float:
    """How many words these concepts stand for, without those that any log has."""
    return sum(0.5 if is_fragment(concept) else 1 for concept in found if concept not in common())


def _written(lessons: Sequence[Lesson]) -> float:
    """How sure it is that these were set down as lessons, by the clearest mark of each day."""
    by_day: dict[date, float] = {}
    for one in lessons:
        if not is_typed(one):
            by_day[one.day] = max(by_day.get(one.day, 0), _SURENESS.get(one.mark, 0))
    return 1 - math.prod(1 - sureness for sureness in sorted(by_day.values())[-3:])


def _says_something(text: str) -> bool:
    """Whether it is more than a title or a platitude."""
    telling = _telling(concepts(text))
    if cues.PLATITUDE.search(text) and not cues.ADVICE.search(text):
        return False
    if cues.states_something(text):
        return telling >= 1 and len(concepts(text)) > 1
    return telling >= 3 and bool(cues.SENTENCE.search(text))


def score_parts(theme: Theme, text: str) -> tuple[ScorePart, ...]:
    """What each reason adds to the chance, or takes from it, after those before it."""
    values, weights = features(theme, text), lasting.weights().theme
    own = dict(theme.features).get(DECISIONS, 0.0)
    age = _STALE_LOG_ODDS * (1 - 0.5 ** (max(theme.idle_days - _FRESH_DAYS, 0) / _FRESH_DAYS))

    corrected = fmean(is_typed(one) and one.mark == "correction" for one in theme.lessons)
    asides = sum(one.aside for one in theme.lessons)

    def odds(*names: str) -> float:
        return lasting.dot(weights, {name: values[name] for name in names})

    form = odds("bias", "evidence", "wording", "specific")
    reasons = (
        ("lasting", form, _form(form, values["written"], text)),
        ("marked", odds("written") + _CORRECTED_LOG_ODDS * corrected, _marked(theme.lessons)),
        (
            "wording",
            -_LEANING_LOG_ODDS * leans(text) * (1 - values["written"]),
            "does not stand alone as a rule",
        ),
        ("repeated", odds("days", "agreement", "lone wording"), _repeated(theme)),
        (TOPIC, odds(TOPIC), "its words also come up in other prompts"),
        ("aside", odds("aside"), f"added to another request {counted(asides, 'time')}"),
        ("recent", -age, f"last stated {counted(theme.idle_days, 'day')} before the latest work"),
        (DECISIONS, own, f"like what you {'approved' if own > 0 else 'rejected'} before"),
    )
    parts, total, before = [], 0.0, 0.0
    for name, log_odds, why in reasons:
        total += log_odds
        chance = min(round(sigmoid(total), 2), 0.99)
        if chance != before or name in ("lasting", "repeated"):
            parts.append(ScorePart(name, round(chance - before, 2), 1.0, why))
        before = chance
    return tuple(parts)


def _form(log_odds: float, written: float, text: str) -> str:
    if written:
        return "says what to do, or why"
    if lasting.is_routine(text) and log_odds < 0:
        return "reads as a routine command"
    return "reads as a way of working" if log_odds > 0 else "may be about one task only"


def _repeated(theme: Theme) -> str:
    why = f"stated {spread(theme.lessons)}"
    return f"{why}, handed over {counted(len(theme.tasks), 'time')}" if theme.tasks else why


def _marked(lessons: Sequence[Lesson]) -> str:
    counts = {
        "written down as a lesson": sum(one.mark in ("label", "heading") for one in lessons),
        "said as a correction": sum(one.mark == "correction" for one in lessons),
        "worded as advice": sum(one.mark in ("advice", "account") for one in lessons),
    }
    return ", ".join(f"{how} {counted(count, 'time')}" for how, count in counts.items() if count)


def _days(lessons: Iterable[Lesson]) -> int:
    return len({lesson.occasion for lesson in lessons})


def near_misses(proposals: Iterable[Proposal]) -> list[Proposal]:
    """The held themes, the nearest to passing first."""

    def shortfall(proposal: Proposal) -> float:
        missed = {gate.name: 1 - gate.value / gate.needed for gate in proposal.gates if not gate.passed}
        # One more statement is a recall, a context and a day at once, so those count as one shortfall.
        return missed.pop("score", 0) + max(missed.values(), default=0)

    held = [proposal for proposal in proposals if proposal.status == "held"]
    return sorted(held, key=lambda proposal: (shortfall(proposal), -proposal.evidence[-1].day.toordinal()))
