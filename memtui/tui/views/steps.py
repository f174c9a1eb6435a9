"""An episode's steps: messages in full, and each tool call folded to one line."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from functools import partial
from typing import NamedTuple

from rich.text import Text

from memtui.i18n import later, localized, tr, trn
from memtui.text.dates import local_minute
from memtui.trajectories.sessions import Session
from memtui.trajectories.types import PLAN, SCRIPTED, Episode, Step
from memtui.tui.drawing import cell
from memtui.tui.views import blocks as b
from memtui.tui.views.blocks import highlighted
from memtui.tui.views.markdown import markdown
from memtui.tui.views.sessions import origin_fields, session_field
from memtui.tui.widgets.viewer import TextBlock

FOLDED_LINES = 14
CHAPTER = 200  # steps shown at a time, so that an episode of any length opens at once
_INSTRUCTED_BY = {PLAN: (later("agent's plan"), "key"), SCRIPTED: (later("script"), "key")}
_SPEAKERS = {
    "prompt": (later("you"), "human"),
    "instruction": (later("parent agent"), "human"),
    "reply": (later("agent"), "key"),
}
# It would fill the folded line of every command in a session.
_LEADING_CD = re.compile(r"""\Acd +("[^"]*"|'[^']*'|[^\s;&]+) *(&&|;|\n)""")
_INDENT = Text(" " * 5)
_QUOTE = Text.assemble(("     │ ", "faint"))


class ChapterLink(NamedTuple):
    """Leads to the chapter that holds a step."""

    step: int


def episode_blocks(
    episode: Episode, session: Session, steps: Sequence[Step], unfolded: Container[int], holding: int = 1
) -> list[TextBlock]:
    """The chapter that holds one step. A step's first block has the step's number as its target."""
    start = max(min(holding, len(steps)) - 1, 0) // CHAPTER * CHAPTER
    end = min(start + CHAPTER, len(steps))
    counts = [trn(episode.steps, "step"), episode.errors and trn(episode.errors, "error")]
    blocks = [
        b.field(tr("Outcome"), b.outcome_words(episode.outcome)),
        *origin_fields(episode),
        b.field(tr("When"), b.dotted([local_minute(episode.time), episode.agent, *counts])),
        session_field(session, episode),
    ]
    if episode.files_edited:
        more = len(episode.files_edited) - 6
        blocks.append(
            b.field(
                tr("Edited"), ", ".join(episode.files_edited[:6]) + tr(" and {n} more", n=more) * (more > 0)
            )
        )
    if start:
        blocks += [b.BLANK, b.link(trn(start, "earlier step"), ChapterLink(start), arrow="↑")]
    spoke = True
    for number, step in enumerate(steps[start:end], start + 1):
        speaks = step.kind in _SPEAKERS
        if speaks or spoke:
            blocks.append(b.BLANK)
        draw = partial(_speech, author=episode.author) if speaks else _call if step.kind == "tool" else _aside
        blocks += draw(step, number, number in unfolded)
        spoke = speaks
    if end < len(steps):
        blocks += [b.BLANK, b.link(trn(len(steps) - end, "more step"), ChapterLink(end + 1), arrow="↓")]
    return blocks


def _head(number: int, text: Text, right: Text) -> TextBlock:
    return TextBlock(text, number, Text.assemble((f"{number:>4} ", "muted")), right, number)


def _speech(step: Step, number: int, unfolded: bool, author: str) -> list[TextBlock]:
    name, style = _INSTRUCTED_BY.get(step.tool, _SPEAKERS[step.kind])
    speaker = Text.assemble(
        (author if author and step.kind == "prompt" else tr(name), style),
        ("  ! " + tr("correction"), "bold warn") if step.correction else "",
        ("  " + tr("rewound"), "muted") if step.rewound else "",
    )
    text = step.text.strip()
    lines = text.count("\n") + 1
    shown = lines if unfolded or lines <= FOLDED_LINES + 2 else FOLDED_LINES
    body = [
        block._replace(at=number, lead=Text.assemble(_INDENT, block.lead or ""))
        for block in markdown(text, limit=shown)
    ]
    if hidden := lines - shown:
        body.append(TextBlock(cell(f"▸ {trn(hidden, 'more line')}", "muted"), lead=_INDENT, at=number))
    return [_head(number, speaker, cell(local_minute(step.time)[-5:], "muted")), *body]


def _aside(step: Step, number: int, unfolded: bool) -> list[TextBlock]:
    if step.kind == "interruption":
        return [_head(number, cell(tr("! interrupted"), "bold warn"), Text())]
    head = _head(
        number, cell(f"{'▾' if unfolded else '▸'} {localized(step.kind)}  {step.text}", "muted"), Text()
    )
    return [head, *b.verbatim(step.text, "muted", _QUOTE, number)] if unfolded else [head]


def _call(step: Step, number: int, unfolded: bool) -> list[TextBlock]:
    name = step.action if step.action not in ("", "own", "other") else step.tool
    line = Text.assemble(
        ("▾ " if unfolded else "▸ ", "muted"),
        cell(name, "bold bad" if step.error else "code"),
        " ",
        cell(_LEADING_CD.sub("", step.text[:800]).strip().replace("\n", " ↵ "), "bad" if step.error else ""),
    )
    blocks = [_head(number, line, _result(step))]
    if not unfolded:
        return blocks
    if step.diff:
        blocks += b.diff(step.diff, _QUOTE, number, step.files[0] if step.files else "")
    elif step.text:
        blocks += _code(
            step.text, "bash" if step.action == "run" else "", Text.assemble(("     $ ", "faint")), number
        )
    if step.action == "read" and step.files and not step.error:
        return blocks + _code(step.output, step.files[0], _QUOTE, number)
    return blocks + b.verbatim(
        step.output.rstrip() or tr("(no output)"), "" if step.error else "muted", _QUOTE, number
    )


def _code(text: str, language: str, lead: Text, number: int) -> list[TextBlock]:
    return [
        TextBlock(partial(highlighted, line, language), lead=lead, at=number) for line in text.split("\n")
    ]


def _result(step: Step) -> Text:
    if step.rejected:
        return cell(tr("✗ rejected"), "bold warn")
    if step.error:
        return cell(tr("✗ error"), "bold bad")
    if step.rewound:
        return cell(tr("rewound"), "muted")
    if step.subagent:
        return cell(tr("subagent"), "target")
    if step.diff:
        added = step.diff.count("\n+") - step.diff.count("\n+++") + step.diff.startswith("+")
        removed = step.diff.count("\n-") - step.diff.count("\n---")
        return Text.assemble((f"+{added}", "good"), " ", (f"-{removed}", "bad"))
    return Text()
