"""Candidate lines in what was said around tool calls: the user's decisions and the agent's conclusions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from memtui.curator.extract.prose import excerpt, passages, with_lists_joined
from memtui.curator.inputs import Focus, Material
from memtui.curator.layout import person, spoken
from memtui.curator.types import Extract
from memtui.language import statements
from memtui.text.sentences import sentences
from memtui.text.terms import term_set
from memtui.text.truncate import head_and_tail
from memtui.trajectories.types import ANSWER, Step

_TOKENS = 64
_ANSWER_CHARACTERS = 220
_LEAST_TERMS = 3
# Cutting text up is slow, so this much is read of a source, from the turns nearest to the task.
_MOST_CHARACTERS = 7_000
_MOST_REMARKS = 8
_LONGEST_TYPED = 1_200  # a longer prompt is mostly pasted
_REMEMBERED = 4_096  # texts, which a replay meets again and again
# An address or a commit's hash belongs to that one piece of work.
_OF_THAT_MOMENT = (
    r"https?://\S+/(?:pull|commit|runs|merge_requests)/|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
)


class _Remark(NamedTuple):
    step: int
    text: str
    features: dict[str, float]


def extracts(material: Material, focus: Focus, closeness: Sequence[float]) -> list[Extract]:
    remarks = list(_from_user(material.steps))
    room = _MOST_CHARACTERS
    for reply in sorted(_replies(material.steps), key=lambda remark: -closeness[remark.step - 1]):
        if room > 0:
            remarks += [
                _Remark(reply.step, text, reply.features | own) for text, own in _passages_of(reply.text)
            ]
            room -= len(reply.text)

    shares = focus.shares_among([focus.hits(remark.text) for remark in remarks])
    promise = [share + 0.1 * _stands_out(remark) for share, remark in zip(shares, remarks, strict=True)]
    found: list[Extract] = []
    for at in sorted(range(len(remarks)), key=lambda at: -promise[at]):
        if len(found) == _MOST_REMARKS or not promise[at]:
            break
        if extract := _extract(material, focus, remarks[at], min(shares[at], 1.0)):
            found.append(extract)
    return found


def _stands_out(remark: _Remark) -> bool:
    """Whether it is worth weighing even if it has none of the task's words."""
    features = remark.features
    return bool(features.get("correction") or features.get("opening")) or statements.gives_cause(remark.text)


def _extract(material: Material, focus: Focus, remark: _Remark, share: float) -> Extract | None:
    is_user = "user" in remark.features
    # An answer means nothing without its question, so it is kept whole.
    is_answer = material.steps[remark.step - 1].tool == ANSWER
    words = (
        head_and_tail(remark.text, _ANSWER_CHARACTERS, " … ")
        if is_answer
        else excerpt(_lasting(remark.text, is_user), focus, _TOKENS)
    )
    if len(term_set(words)) < _LEAST_TERMS:
        return None
    features = remark.features | {"rare": share} | _wording(words)
    if is_user:
        who = person(material.source.author) + " corrected" * material.steps[remark.step - 1].correction
    elif material.failed:
        who = "Agent, in the failed try"
    else:
        who = "Agent, before later edits" if features["stale"] else "Agent"
    return Extract(
        (remark.step,), material.flag_gone(f"{who}: {spoken(words, _TOKENS + 8)}"), features=features
    )


@lru_cache(maxsize=_REMEMBERED)
def _lasting(text: str, is_user: bool) -> str:
    return " ".join(part for part in sentences(text) if _lasts(part) and (is_user or _is_statement(part)))


@lru_cache(maxsize=_REMEMBERED)
def _wording(words: str) -> dict[str, float]:
    return {
        "cause": float(statements.gives_cause(words)),
        "rule": float(statements.is_worded_as_rule(words)),
        "question": float(words.endswith(("?", "？"))),
        "dangling": float(statements.refers_back(words)),
        "activity": float(statements.reports_activity(words)),
    }


def _from_user(steps: Sequence[Step]) -> Iterator[_Remark]:
    """The prompts after the first, which the source's heading already quotes."""
    prompts = [
        (number, step) for number, step in enumerate(steps, 1) if step.kind in ("prompt", "instruction")
    ]
    for number, step in prompts[1:]:
        if step.kind == "prompt" and len(step.text) <= _LONGEST_TYPED and step.text[:1] not in "$❯>`{[/":
            text = " ".join(part.text for part in passages(step.text))
            yield _Remark(
                number, text, {"user": 1.0, "correction": float(step.correction or step.tool == ANSWER)}
            )


def _replies(steps: Sequence[Step]) -> Iterator[_Remark]:
    """What the agent concluded at the end of a turn, and causes that it found on the way, latest first."""
    ends_turn, is_last, edited_since, is_overruled = True, True, False, False
    for number, step in zip(range(len(steps), 0, -1), reversed(steps), strict=True):
        if (kind := step.kind) == "tool":
            ends_turn, edited_since = False, edited_since or (step.action == "edit" and not step.error)
        elif kind in ("prompt", "instruction"):
            ends_turn, is_overruled = True, step.correction
        elif kind != "reply" or is_overruled:
            continue
        elif ends_turn:
            # The account of a finished change is not made stale by the next change.
            stale = edited_since and not _turn_edited(steps, number)
            yield _Remark(number, step.text, {"conclusion": float(is_last), "stale": float(stale)})
            is_last = False
        elif statements.gives_cause(step.text[:800]):
            yield _Remark(number, step.text[:800].partition("\n\n")[0], {"stale": float(edited_since)})


@lru_cache(maxsize=_REMEMBERED)
def _passages_of(reply: str) -> list[tuple[str, dict[str, float]]]:
    """Without list items too slight to stand alone. A reply opens with its result."""
    return [
        (part.text, {"opening": float(not place), "item": float(part.is_item or " | " in part.text)})
        for place, part in enumerate(with_lists_joined(passages(reply)))
        if not (part.is_item and part.text[:1].islower() and len(part.text) < 80)
    ]


def _turn_edited(steps: Sequence[Step], number: int) -> bool:
    turn = takewhile(lambda step: step.kind != "prompt", reversed(steps[:number]))
    return any(step.action == "edit" for step in turn)


def _lasts(sentence: str) -> bool:
    return not statements.is_superseded(sentence) and not re.search(_OF_THAT_MOMENT, sentence)


def _is_statement(sentence: str) -> bool:
    """Not a plan, a passing status, a question or the lead-in to something that is not quoted."""
    if sentence.endswith(("?", ":", "？", "：")) or statements.is_narration(sentence):
        return False
    return not statements.is_passing_status(sentence) or statements.gives_cause(sentence)
