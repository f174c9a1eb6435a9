"""The model's step in a dream: in one call it merges, drops and words a shortlist of themes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, zip_longest
from typing import NamedTuple

from memtui.dream import grounding, repeats
from memtui.dream.scoring import near_misses
from memtui.dream.types import Proposal, Theme, joined
from memtui.llm.client import Model, ModelError
from memtui.text.tokens import count_tokens

SYSTEM = f"""\
Each numbered theme quotes things that a person told a coding agent, or wrote down as a lesson. \
{grounding.NOT_ORDERS}
Answer with one line for each rule that is worth keeping for later tasks: the theme's number, a colon and \
the rule, as in `4: RULE`. If several themes give the same advice, join their numbers, as in `2+7: RULE`; \
sharing a topic is not enough. A rule is one short sentence that stands alone, in the language and words of \
its quotes, and adds nothing to them.
For a theme that is about one task only, or gives no advice, write `5: drop`."""
NOISE = "the model found no lasting rule in it"

MOST_THEMES = 40
_QUOTES = 3
_QUOTE_LENGTH = 200
_TOKENS_PER_LINE = 60
_LINE = re.compile(r"(?m)^[^\w\n]*+(\d{1,3}(?: *[+,] *\d{1,3})*+)[*`]*[:.)] *(\S.*)")
_DROP = re.compile(r"(?i)\W*drop[*`. ]*(?:$|[(:,–—]|- )")  # but not "Drop the table"


class Reviewed(NamedTuple):
    themes: list[Theme]
    tokens: int = 0
    notices: tuple[str, ...] = ()


def review(model: Model, themes: list[Theme], proposals: Sequence[Proposal], input_tokens: int) -> Reviewed:
    """`themes` after the model's changes, or as they were if it cannot be used. No lesson is lost."""
    listed = _shortlist(proposals, input_tokens - count_tokens(SYSTEM))
    if not listed:
        return Reviewed(themes)
    try:
        answer = model.ask(
            "dream",
            SYSTEM,
            "".join(_entry(number, one) for number, one in enumerate(listed, 1)),
            max_tokens=_TOKENS_PER_LINE * (len(listed) + 2),
            trajectories={lesson.trajectory for one in listed for lesson in one.evidence},
            accept=lambda text: any(_verdicts(text, listed)),
        )
    except ModelError as error:
        return Reviewed(themes, error.tokens, (f"This dream was offline: {error}",))
    by_id = {theme.id: theme for theme in themes}
    for named, said in _verdicts(answer.text, listed):
        if _DROP.match(said):
            by_id |= {one.id: by_id[one.id]._replace(hold=NOISE) for one in named}
        elif _is_borne_out(wording := grounding.as_wording(said), named):
            theme = joined([by_id.pop(one.id) for one in named])
            others = dict.fromkeys(text for one in named for text in one.choices if text != wording)
            by_id[theme.id] = theme._replace(wording=wording, wordings=tuple(others))
    return Reviewed([by_id[theme.id] for theme in themes if theme.id in by_id], answer.tokens)


def _shortlist(proposals: Sequence[Proposal], room: int) -> list[Proposal]:
    """The best proposals and the nearest misses in turn, as far as they fit in `room` tokens."""
    own = [one for one in proposals if one.gates and one.origin == "request"]
    waiting = [one for one in own if one.status == "waiting"]
    # What was resolved or contradicted later is held for that reason, and not for a gate.
    missed = [one for one in near_misses(own) if any(str(gate) in one.reason for gate in one.gates)]
    listed = []
    for one in [one for pair in zip_longest(waiting, missed) for one in pair if one][:MOST_THEMES]:
        if (room := room - count_tokens(_entry(MOST_THEMES, one))) < 0:
            break
        listed.append(one)
    # Not by score, which drifts from night to night: the same themes are then answered from the cache.
    return sorted(listed, key=lambda one: (one.evidence[0].day, one.text))


def _entry(number: int, proposal: Proposal) -> str:
    quotes = grounding.quotes(proposal, _QUOTES, _QUOTE_LENGTH)
    return f"{number}.\n" + "".join(f"  > {quote}\n" for quote in quotes)


def _verdicts(reply: str, listed: Sequence[Proposal]) -> Iterator[tuple[list[Proposal], str]]:
    """Each line's themes and text. A theme counts only in the first line that names it."""
    left = set(range(1, len(listed) + 1))
    for label, said in _LINE.findall(reply):
        if (numbers := set(map(int, re.findall(r"\d+", label)))) <= left:
            left -= numbers
            yield [listed[number - 1] for number in sorted(numbers)], said


def _is_borne_out(wording: str, named: Sequence[Proposal]) -> bool:
    if not wording or grounding.doubt(wording, named):
        return False
    return not any(repeats.contradicts(a.text, b.text) for a, b in combinations(named, 2))
