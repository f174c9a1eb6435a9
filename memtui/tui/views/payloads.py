"""A payload, why its sources ranked, and what agents were given."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from functools import partial

from rich.text import Text

from memtui.curator.handovers import GivenSource, Handover
from memtui.curator.types import Payload
from memtui.i18n import later, localized, tr, trn
from memtui.retrieval.types import Source
from memtui.store.handovers import HandoverMoment
from memtui.text.dates import local_minute
from memtui.tui.context import Place
from memtui.tui.drawing import cell, words
from memtui.tui.views import blocks as b
from memtui.tui.views.moments import MOMENTS
from memtui.tui.widgets.rows import Row, heading
from memtui.tui.widgets.viewer import TextBlock

_CITATION = r"\[\d+(?:#[\d,-]+)?\]"
_RATINGS = {True: later("+ helpful"), False: later("- not helpful"), None: ""}
_WORTH_NAMING = 0.1  # a signal's share of the score
_SIGNALS = {
    "task": later("similar request"),
    "episode": later("same words"),
    "passage": later("same words"),
    "files": later("same files"),
    "meaning": later("meaning"),
    "recency": later("recent"),
    "edits": later("changed files"),
    "outcome": later("succeeded"),
    "action_run": later("same kind of request"),
    "routine": later("same kind of request"),
    "date": later("from that date"),
    "ratings": later("rated helpful"),
    "note": later("matching note"),
}


def place_of(source: Source | GivenSource, at: int = 0) -> Place:
    if source.kind == "episode":
        return Place("trajectories", source.project, source.id, max(at, 1))
    return Place("notes", source.project, source.id, at)


def side_rows(
    payload: Payload | None,
    pinned: Container[str],
    given: Sequence[Handover],
    tasks: Sequence[str],
    *,
    roomy: bool,
) -> list[Row]:
    rows = []
    if payload and payload.sources:
        rows += [heading(tr("Retrieved"))] if roomy else []
        for number, source in enumerate(payload.sources, 1):
            size = b.dotted(
                [source.author, localized(source.kind), b.short_day(source.time), trn(source.tokens, "token")]
            )
            rows.append(Row(("source", source.id), source, partial(_source, number, source.id in pinned)))
            rows += [_under(detail) for detail in (size, why_ranked(source)) if detail] if roomy else []
    if tasks:
        rows += [heading(tr("Tasks to try")), *(Row(("task", task), task, _task) for task in tasks)]
    if given:
        rows += [heading(tr("Given to agents")), *(Row(("given", g.id, g.time), g, _given) for g in given)]
    return rows


def _source(number: int, pinned: bool, source: Source) -> tuple[Text, Text]:
    title = Text.assemble((f"[{number}] ", "key"), b.outcome_symbol(source.outcome), " ", cell(source.title))
    return title, cell(tr("pinned") * pinned, "warn")


def _under(detail: str) -> Row:
    return Row(None, None, lambda _: (Text.assemble(" " * 7, cell(detail, "muted")), Text()))


def _task(task: str) -> tuple[Text, Text]:
    return cell(task), Text()


def _given(given: Handover) -> tuple[Text, Text]:
    mark = b.outcome_symbol(given.episode.outcome) if given.episode else cell("…", "muted")
    detail = b.dotted(
        [tr(_RATINGS[given.helpful]), tr(MOMENTS[given.moment].name).lower(), b.short_day(given.time)]
    )
    return Text.assemble(mark, " ", cell(given.task)), cell(detail, "muted")


def why_ranked(source: Source) -> str:
    shares = source.why
    total = sum(share for _, share in shares if share > 0) or 1
    reasons = (tr(_SIGNALS.get(name, name)) for name, share in shares if share / total >= _WORTH_NAMING)
    return ", ".join(list(dict.fromkeys(reasons))[:3])


def payload_page(payload: Payload, moment: HandoverMoment = "task") -> b.DetailPage:
    raw = sum(source.tokens for source in payload.sources)
    blocks = []
    if payload.sources:
        size = " " + tr("{used} of {budget}", used=payload.tokens, budget=payload.budget)
        size += tr(", picked from {raw:,} in the sources", raw=raw) * (raw > 0)
        sure = " " + (tr("confident enough for the hook to hand over") if payload.confident else tr("weak"))
        if payload.confident and any(source.by_meaning for source in payload.sources):
            sure = " " + tr("confident")
        style = "good" if payload.confident else "warn"
        blocks.append(b.field(tr("Tokens"), Text.assemble(b.gauge(payload.tokens / payload.budget), size)))
        if moment == "task":
            blocks.append(
                b.field(tr("Match"), Text.assemble(b.gauge(payload.confidence, style=style), (sure, style)))
            )
    if payload.model_tokens:
        blocks.append(b.field(tr("Spent"), trn(payload.model_tokens, "model token")))
    if payload.notice:
        blocks.append(b.warning(localized(payload.notice)))
    source = -1
    for number, line in enumerate(payload.lines):
        first = line.citations[0] if line.citations else None
        if number == 0 or (moment == "task" and first and first.source != source):
            blocks.append(b.BLANK)
            source = first.source if first else -1
        blocks.append(_line(line.text, first and place_of(payload.sources[first.source], first.step)))
    title = b.dotted([tr(MOMENTS[moment].title), moment == "task" and localized(payload.curator)])
    return b.DetailPage(title, blocks, trn(payload.tokens, "token"), payload.text)


def _line(line: str, target: Place | None) -> TextBlock:
    cited = re.match(_CITATION + " ", line)
    if not cited:
        return TextBlock(words(line, "" if target else "muted"), target)
    text = words(line[cited.end() :], "" if "#" in cited[0] else "bold")
    text.highlight_regex(r"``.+?``|`[^`]+`", "code")
    return TextBlock(text, target, words(cited[0], "target"))


def handover_page(given: Handover) -> b.DetailPage:
    followed = given.episode
    blocks = [
        b.field(tr("Moment"), tr(MOMENTS[given.moment].name)),
        *(
            [b.field(tr("Task") if given.moment == "task" else tr("Error"), given.task)]
            * (given.moment != "start")
        ),
        b.field(
            tr("Given"), b.dotted([local_minute(given.time), tr("by {via}", via=given.via), given.curator])
        ),
        b.field(
            tr("Then"),
            b.outcome_words(followed.outcome),
            Place("trajectories", followed.project, followed.id),
        )
        if followed
        else b.field(tr("Then"), tr("its log has not been synced yet")),
        b.field(
            tr("Rating"),
            tr(_RATINGS[given.helpful]) or tr("none yet; + or - rates it, or the source under the cursor"),
        ),
        *b.section(tr("Sources")),
        *(
            b.link(source.title, place_of(source), tr(_RATINGS[source.helpful]), f"[{number}]")._replace(
                at=number
            )
            for number, source in enumerate(given.sources, 1)
        ),
        *b.section(tr("Payload")),
    ]
    for line in given.text.split("\n"):
        cited = re.match(r"\[(\d+)(?:#(\d+))?", line)
        source = (
            given.sources[int(cited[1]) - 1] if cited and 0 < int(cited[1]) <= len(given.sources) else None
        )
        target = place_of(source, int(cited[2] or 0)) if cited and source else None
        blocks.append(_line(line, target))
    return b.DetailPage(tr("Hand-over {id}", id=given.id), blocks, trn(given.tokens, "token"), given.text)
