"""Extracts from prose: the turns of a conversation, and the passages of a note or a daily log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from memtui.curator.inputs import Focus, Material
from memtui.curator.layout import attributed, inline, person, spoken
from memtui.curator.types import Extract
from memtui.language.statements import is_pleasantry, refers_back
from memtui.text.markdown import scan
from memtui.text.sentences import sentences
from memtui.text.tokens import count_tokens

ROLES = {"prompt": "User", "instruction": "Parent agent", "reply": "Agent"}
_MOST_EXTRACTS = 14
_MOST_TURNS = 20  # of a very long conversation, each with its neighbours
_TURN_TOKENS = 72
_NOTE_TOKENS = 90
_NAMED = r"([^\W\d][\w.'-]{0,24}(?: [A-Z][\w.'-]{0,24})?): +"
_ASKS_WHEN = r"(?i)\bwhen\b|how long|\b(?:what|which) (?:year|month|day|date|time)|언제|什么时候"
_TELLS_WHEN = (
    r"(?i)\b(?:yesterday|today|tonight|tomorrow|ago|since|recently|(?:19|20)\d\d|(?:last|next|this) \w+day"
    r"|(?:last|next|this|past) (?:night|week|month|year|spring|summer|fall|autumn|winter)\w*"
    r"|(?:days|weeks|months|years))\b|어제|오늘|내일|지난|昨天|今天|明天|上周|去年"
)


_LONGEST_TEXT = 20_000
_LONGEST_LINE = 2_000
_SHORT_CODE_LINES = 3
_FRAGMENT = 110
_BOLD_LINE = r"\*\*[^*]+\*\*:?"  # serves as a heading


class _Utterance(NamedTuple):
    step: int
    speaker: str
    text: str
    heading: str


def in_conversation(material: Material, focus: Focus) -> list[Extract]:
    """The turns that answer the task. An answer often lacks the words of the question just before it."""
    turns = _turns(material, focus)
    named = {speaker: focus.hits(speaker) for speaker in {turn.speaker for turn in turns} - {*ROLES.values()}}
    names = frozenset().union(*named.values())
    shares = focus.shares_among([focus.hits(f"{turn.heading} {turn.text}") - names for turn in turns])
    asks_when = bool(re.search(_ASKS_WHEN, focus.task[:200]))
    values = []
    for at, turn in enumerate(turns):
        value = shares[at] + 0.25 * sum(shares[at + 1 : at + 2]) + 0.15 * sum(shares[max(at - 2, 0) : at - 1])
        if at:
            value += shares[at - 1] * (0.6 if "?" in turns[at - 1].text[-200:] else 0.25)
        value = (value + 0.04 * bool(names)) * min(len(turn.text) / 120, 1) ** 0.5
        if turn.text.endswith("?") and all(s.endswith("?") or is_pleasantry(s) for s in sentences(turn.text)):
            value *= 0.5
        if names and not named.get(turn.speaker):
            value *= 0.4
        if asks_when and re.search(_TELLS_WHEN, turn.text):
            value *= 1.8
        values.append(value * (1.5 if material.steps[turn.step - 1].correction else 1))
    extracts = []
    for at in best_first(values):
        turn = turns[at]
        if words := excerpt(turn.text, focus, _TURN_TOKENS):
            who, author = inline(turn.speaker, 8), material.source.author
            if author and material.steps[turn.step - 1].kind == "prompt":
                who = person(author)  # whatever name the turn gives itself
            text = f"{attributed(who, author)}: {spoken(words, _TURN_TOKENS + 8)}"
            extracts.append(Extract((turn.step,), material.flag_gone(text), 0.08 + 2 * values[at]))
    return extracts


def _turns(material: Material, focus: Focus) -> list[_Utterance]:
    said = [(number, step) for number, step in enumerate(material.steps, 1) if step.kind in ROLES]
    if len(said) > _MOST_TURNS * 3:
        best = best_first([focus.relevance(step.text[:2000]) for _, step in said], _MOST_TURNS)
        said = [
            said[at]
            for at in sorted({near for at in best for near in (at - 1, at, at + 1) if 0 <= near < len(said)})
        ]
    labels = [re.match(_NAMED, step.text) for _, step in said]
    # `Note: …` is no speaker. Names are, when most turns open with one of a few.
    counts = Counter(label[1] for label in labels if label)
    has_names = (
        counts.total() * 3 >= len(said) * 2 and len(said) > 1 and len(counts) <= max(len(said) // 2, 2)
    )
    turns = []
    for (number, step), label in zip(said, labels, strict=True):
        speaker, text = ROLES[step.kind], step.text
        if has_names and label:
            speaker, text = label[1], text[label.end() :]
        parts = with_lists_joined(passages(text))
        if len(text) < 400:
            parts = [parts[0]._replace(text=" ".join(part.text for part in parts))] if parts else []
        turns += [
            _Utterance(number, speaker, part.text, part.heading) for part in parts if part.text[-1:] != ":"
        ]
    return turns


def in_file(material: Material, focus: Focus) -> list[Extract]:
    """The passages of a note or log that match. A note's opening states its fact, so it comes first."""
    source = material.source
    parts = passages(source.text)
    # A bare lead-in says nothing, and a list item is cited by its own line.
    parts = [part for part in parts if not part.text.endswith(":")] or parts
    shares = focus.shares_among([focus.hits(part.text) for part in parts])
    whole = focus.relevance(f"{source.title} {source.text[:4000]}")
    lead = 0.6 if source.kind == "note" else 0.3
    values = [
        share + 0.3 * focus.relevance(part.heading) + whole * lead / (1 + at)
        for at, (part, share) in enumerate(zip(parts, shares, strict=True))
    ]
    if values and source.kind == "note":
        values[0] = max(values) + 0.01  # its reasons mislead without the fact that they are reasons for
    extracts = []
    for at in best_first(values):
        if words := excerpt(parts[at].text, focus, _NOTE_TOKENS):
            text = material.flag_gone(spoken(words, _NOTE_TOKENS + 8))
            extracts.append(Extract(((source.line or 1) + parts[at].line,), text, 0.1 + values[at]))
    return extracts


def best_first(values: list[float], most: int = _MOST_EXTRACTS) -> list[int]:
    return sorted((at for at, value in enumerate(values) if value > 0), key=lambda at: -values[at])[:most]


class QuotablePassage(NamedTuple):
    line: int  # from 0
    text: str
    heading: str = ""  # the nearest one above
    is_item: bool = False


def passages(text: str) -> list[QuotablePassage]:
    """Paragraphs, list items and table rows, with short code joined to its lead-in and long code left out."""
    found: list[QuotablePassage] = []
    heading, joinable = "", False
    scanned = scan([line[:_LONGEST_LINE] for line in text[:_LONGEST_TEXT].split("\n")], frontmatter=False)
    for is_code, group in groupby(enumerate(scanned), key=lambda pair: pair[1].kind == "code"):
        lines = list(group)
        if is_code:
            short = " ⏎ ".join(filter(None, (line.text.strip() for _, line in lines)))
            if short and len(lines) <= _SHORT_CODE_LINES:
                if found and found[-1].text.endswith(":"):
                    found[-1] = found[-1]._replace(text=f"{found[-1].text} `{short}`")
                else:
                    found.append(QuotablePassage(lines[0][0], f"`{short}`", heading))
            continue
        for number, line in lines:
            words = _unmarked(line.text.strip("|") if line.kind == "table" else line.text)
            if line.is_fenced or line.kind == "comment" or not any(map(str.isalnum, words)):
                joinable = False
            elif line.kind == "heading" or (line.kind == "text" and re.fullmatch(_BOLD_LINE, line.text)):
                heading, joinable = words, False
            elif joinable and line.kind in ("text", "quote"):
                found[-1] = found[-1]._replace(text=f"{found[-1].text} {words}")
            else:
                found.append(QuotablePassage(number, words, heading, line.kind == "item"))
                joinable = line.kind != "table"
    return found


def with_lists_joined(parts: Sequence[QuotablePassage]) -> list[QuotablePassage]:
    """A list of fragments means nothing without the words that lead in to it, so they become one passage."""
    joined: list[QuotablePassage] = []
    is_open = False
    for part in parts:
        is_fragment = (
            part.is_item and len(part.text) <= _FRAGMENT and not re.match(r"[A-Z].*[.!?]$", part.text)
        )
        if is_open and is_fragment and len(joined[-1].text) < _FRAGMENT * 3:
            before = joined[-1].text
            joined[-1] = joined[-1]._replace(text=f"{before}{'' if before[-1] == ':' else ';'} {part.text}")
        else:
            joined.append(part)
            is_open = part.text.endswith(":")
    return joined


def _unmarked(line: str) -> str:
    """Without link targets, bold marks and check boxes, which cost tokens and say nothing."""
    if "](" in line:
        line = re.sub(r"\[([^\[\]]{1,200})\]\([^()\s/.#]*+[/.#][^()\s]*+\)", r"\1", line)
    if "**" in line:
        line = re.sub(r"\*\*(?<![\w/*]..)([^\s/*][^*]*)\*\*", r"\1", line)
    if line.startswith(("[ ] ", "[x] ", "[X] ")):
        line = line[4:]
    elif line.startswith(("```", "~~~")) and line.count(line[:3]) == 1:  # a fence that never closes
        line = line.partition(" ")[2]
    return line.strip().lstrip("> ")


def excerpt(text: str, focus: Focus, tokens: int) -> str:
    """`text` without pleasantries; if that is too long, its best sentence and the neighbours that fit."""
    parts, costs = _without_pleasantries(text, tokens)
    if not costs:
        return " ".join(parts)
    scores = [focus.relevance(part) * (0.5 if part.endswith("?") else 1) for part in parts]
    best = scores.index(max(scores))
    kept, room = {best}, tokens - costs[best]
    if best and refers_back(parts[best]):
        scores[best - 1] = 2
    # What follows a sentence tends to explain it, so it comes before what leads up to it.
    for at in sorted(range(len(parts)), key=lambda at: (-scores[at], abs(at - best - 0.25))):
        if at not in kept and costs[at] < room and (scores[at] or {at - 1, at + 1} & kept):
            kept.add(at)
            room -= costs[at] + 1
    if room < 0:
        return _around_best_word(parts[best], focus, tokens)
    return " ".join(
        parts[at] if at - 1 in kept or at == min(kept) else f"… {parts[at]}" for at in sorted(kept)
    )


@lru_cache(maxsize=4_096)
def _without_pleasantries(text: str, tokens: int) -> tuple[list[str], list[int]]:
    """The other sentences, and if together they are over `tokens`, the tokens of each."""
    parts = [part for part in sentences(text) if not is_pleasantry(part)]
    whole = " ".join(parts)
    fits = len(whole) <= tokens * 4 and count_tokens(whole) <= tokens
    return parts, [] if fits else [count_tokens(part) for part in parts]


def _around_best_word(sentence: str, focus: Focus, tokens: int) -> str:
    """An overlong sentence from its start, unless cutting it would then lose what matched."""
    words = sentence.split()
    reach = tokens // 2
    if not focus.hits(sentence) or focus.hits(" ".join(words[:reach])):
        return sentence
    scores = [focus.relevance(word) for word in words]
    start = max(scores.index(max(scores)) - reach // 2, 0)
    return ("…" if start else "") + " ".join(words[start:])
