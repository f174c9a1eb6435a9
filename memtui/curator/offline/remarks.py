"""Findings in what was said around the tool calls: the user's corrections and the agent's conclusions."""

from __future__ import annotations

import re

from memtui.curator.focus import Focus
from memtui.curator.layout import Material
from memtui.curator.offline.finding import Finding
from memtui.curator.offline.passages import excerpt, passages, sentences
from memtui.curator.offline.prose import best_first
from memtui.curator.quoting import spoken
from memtui.text.words import terms

_TOKENS = 52
_MOST_CONCLUSIONS = 5
_MOST_CHARACTERS = 40_000
_LEAST_TERMS = 4
_NARRATION = (
    r"(?i)(?:(?:now|next|first|then|ok|so)\b[, ]*)*(?:let me\b|let['’]s\b|i['’](?:ll|m|d)\b|i (?:will|am|need to|can)\b)"
    r"|(?:now )?(?:checking|running|looking|updating|reading|adding|fixing|going to)\b"
)
_EXPLAINS = (
    r"(?i)\bbecause\b|root cause|\bcaused by|\bthe (?:\w+ )?(?:bug|cause|problem|issue|fix|failure|culprit) (?:is|was)\b"
    r"|\bturns out|\bdue to\b|원인|때문|原因|因为"
)


def from_user(material: Material, focus: Focus) -> list[Finding]:
    found = []
    prompts = [(number, step) for number, step in enumerate(material.steps, 1) if step.kind == "prompt"]
    for number, step in prompts[1:]:
        words = excerpt(" ".join(part.text for part in passages(step.text[:3000])), focus, _TOKENS)
        relevance = focus.relevance(words)
        # "No, not that" and "commit it" mean nothing away from their moment.
        size = len(set(terms(words)))
        if step.correction and size >= 2 + (not relevance):
            text = f"User corrected: {spoken(words, _TOKENS + 8)}"
            found.append(Finding((number,), text, 0.5 + 0.7 * relevance))
        elif size >= _LEAST_TERMS and relevance and not words.endswith("?"):
            found.append(Finding((number,), f"User: {spoken(words, _TOKENS + 8)}", 0.05 + 0.5 * relevance))
    return found


def from_agent(material: Material, focus: Focus) -> list[Finding]:
    """What it concluded at the end of a turn, and causes that it found on the way."""
    said: list[tuple[int, str, str, float]] = []
    room = _MOST_CHARACTERS
    ends_turn = is_last = True
    for number, step in reversed(list(enumerate(material.steps, 1))):
        if step.kind in ("prompt", "instruction", "tool"):
            ends_turn = step.kind != "tool"
        if step.kind != "reply" or room < 0 or not (ends_turn or re.search(_EXPLAINS, step.text)):
            continue
        room -= len(step.text)
        for place, part in enumerate(passages(step.text)):
            # A reply opens with its result.
            lead = (0.3 if is_last else 0.1) if ends_turn and place == 0 else 0
            said.append((number, part.text, part.heading, lead))
        is_last = is_last and not ends_turn
    shares = focus.shares_among([focus.hits(text) for _, text, _, _ in said])
    values = [min(share, 1) * 0.9 + lead for share, (*_, lead) in zip(shares, said, strict=True)]
    found = []
    for at in best_first(values, _MOST_CONCLUSIONS * 3):
        number, text, _, lead = said[at]
        words = excerpt(" ".join(filter(_is_statement, sentences(text))), focus, _TOKENS)
        if len(set(terms(words))) >= _LEAST_TERMS:
            explains = bool(re.search(_EXPLAINS, words))
            value = values[at] * (1 if lead or focus.hits(words) else 0) + 0.15 * explains
            who = "Agent, in the failed try" if material.failed else "Agent"
            text = material.flag_gone(f"{who}: {spoken(words, _TOKENS + 8)}")
            found.append(Finding((number,), text, value * (0.4 if material.failed else 1)))
    return sorted(found, key=lambda finding: -finding.value)[:_MOST_CONCLUSIONS]


def _is_statement(sentence: str) -> bool:
    """Not a plan, a question or the lead-in to something that is not quoted."""
    return not re.match(_NARRATION, sentence) and not sentence.endswith(("?", ":"))
