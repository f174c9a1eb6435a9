"""Proposals with their evidence and diff, and diary entries with their funnel and trend."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from memtui.dream.types import (
    DiaryEntry,
    DiaryTheme,
    EvidenceLocation,
    Gate,
    Preview,
    Proposal,
    Report,
    teammates_in,
)
from memtui.i18n import localized, tr, trn
from memtui.queue import phrases
from memtui.trajectories.agents import title_of
from memtui.tui.context import Place
from memtui.tui.drawing import cell, words
from memtui.tui.views import blocks as b
from memtui.tui.views.markdown import inline
from memtui.tui.views.team_notes import decision_fields, decision_marks
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock

ACTIONS = {"promote": ("+", "good"), "update": ("~", "warn"), "prune": ("-", "bad")}
TREND_NIGHTS = 14
_BAR = 30
_LEVELS = "▁▂▃▄▅▆"  # short of a full cell, so that rows do not run together


def proposal_row(proposal: Proposal, wording: str | None = None) -> Row:
    text = wording or proposal.text
    return Row(
        (proposal.project, proposal.id), proposal, partial(_with_team, text), f"{proposal.action} {text}"
    )


def _with_team(text: str, proposal: Proposal) -> tuple[Text, Text]:
    left, right = _proposal(text, proposal)
    return left, Text.assemble(decision_marks(proposal.team), " ", right) if proposal.team else right


def _proposal(text: str, proposal: Proposal) -> tuple[Text, Text]:
    symbol, style = ACTIONS[proposal.action]
    missed = [gate for gate in proposal.gates if not gate.passed]
    if proposal.status == "waiting":
        return Text.assemble((f"{symbol} ", f"bold {style}"), cell(text)), _aside(proposal)
    why = next((gate for gate in missed if gate.name == "days"), missed[0]) if missed else proposal.status
    scored_low = [gate.name for gate in missed] == ["score"]
    return Text.assemble(("· ", "muted"), cell(text)), cell(
        _likely(proposal) if scored_low else localized(why), "muted"
    )


def _aside(proposal: Proposal) -> Text:
    others = proposal.other_projects
    parts = [
        trn(others + 1, "project") if others else "",
        trn(len(teammates), "teammate") if (teammates := teammates_in(proposal.evidence)) else "",
        localized(proposal.action) if proposal.action != "promote" else "",
        localized(proposal.by) if proposal.by != "dream" else "",
        b.month_and_day(proposal.evidence[-1].day) if proposal.said_once else _likely(proposal),
    ]
    return cell(b.dotted(parts), "muted")


def _likely(proposal: Proposal) -> str:
    return tr("{chance} likely", chance=chance) if (chance := phrases.chance(proposal)) else ""


def preview_page(preview: Preview) -> b.DetailPage:
    """What approving would write comes first, since the evidence can be long."""
    proposal, missed = preview.proposal, preview.missed_by
    file = localized(preview.file) if preview.target == "team" else preview.file
    blocks = [
        *_verdict(proposal, preview.text),
        *([b.field(tr("Not for"), ", ".join(map(title_of, missed)))] if missed else []),
        *(b.warning(localized(warning)) for warning in preview.warnings),
        b.BLANK,
        *b.diff(preview.diff, tight=True),
        *_evidence(proposal, preview.evidence),
        *b.section(tr("Details")),
        b.field(tr("Target"), b.dotted([file, localized(preview.loaded_by)])),
        *([b.field(tr("Index"), localized(preview.budget))] if preview.budget else []),
        *_details(proposal),
        *_wordings(proposal, preview.text),
    ]
    return b.DetailPage(_title(proposal), blocks, proposal.id, preview.text)


def closed_page(proposal: Proposal, why: str) -> b.DetailPage:
    """A proposal that has no diff: it was decided, or cannot be applied as things are."""
    evidence = [EvidenceLocation(lesson, "there", lesson.line) for lesson in proposal.evidence]
    blocks = [*_verdict(proposal, proposal.text), *([b.warning(why)] if why else [])]
    blocks += [*_details(proposal), *_evidence(proposal, evidence)]
    return b.DetailPage(_title(proposal), blocks, proposal.id, proposal.text)


def _title(proposal: Proposal) -> str:
    return b.dotted(
        [localized(proposal.action).title(), tr("said once") * proposal.said_once, localized(proposal.status)]
    )


def _verdict(proposal: Proposal, text: str) -> list[TextBlock]:
    choices = proposal.choices
    several = len(choices) > 1 and text in choices
    place = "  " + tr("wording {n}/{all}", n=choices.index(text) + 1, all=len(choices)) if several else ""
    blocks = [TextBlock(Text.assemble(inline(text, "bold"), (place, "muted")))]
    blocks += [
        b.field(tr("Why"), localized(proposal.reason)),
        *decision_fields(proposal.team),
        *_chance(proposal),
    ]
    return blocks + _related_note(proposal) * (proposal.action != "promote")


def _details(proposal: Proposal) -> list[TextBlock]:
    blocks = []
    if not all(gate.passed for gate in proposal.gates):
        blocks.append(b.field(tr("Gates"), Text("  ").join(map(_gate, proposal.gates))))
    if seen := phrases.elsewhere(proposal):
        blocks.append(
            b.field(tr("Reach"), tr("{seen}; t can make it a rule for every project", seen=localized(seen)))
        )
    return blocks + _related_note(proposal) * (proposal.action == "promote")


def _related_note(proposal: Proposal) -> list[TextBlock]:
    if not (note := proposal.note):
        return []
    name = {"promote": tr("Closest"), "update": tr("Replaces"), "prune": tr("Note")}[proposal.action]
    return [b.field(name, f"{note.file}: {note.text}", Place("notes", proposal.project, note.id, note.line))]


def _gate(gate: Gate) -> Text:
    if not gate.passed:
        return words(f"✗ {localized(gate)}", "warn")
    if gate.name == "score":
        return words(tr("✓ chance {score:.0%}", score=gate.value), "good")
    return words("✓ " + localized(f"{gate.value:g} {gate.unit}"), "good")


def _evidence(proposal: Proposal, evidence: Sequence[EvidenceLocation]) -> list[TextBlock]:
    """A block's `at` is its evidence's number, which is how the pane knows what to drop."""
    blocks = b.section(tr("Evidence"), trn(len(evidence), "statement"))
    for number, (lesson, presence, line) in enumerate(evidence, 1):
        if lesson.trajectory:
            where, place = (
                localized(lesson.mark),
                Place("trajectories", proposal.project, lesson.step or lesson.source, 1),
            )
        elif lesson.kind == "remark":
            where, place = tr("from {by}", by=localized(proposal.by)), None
        else:
            where, place = f"{lesson.source}:{line}", Place("notes", proposal.project, lesson.source, line)
        whose = Text.assemble(b.author(lesson.author), " ") if lesson.author else ""
        gone = (tr(" (gone from the file)"), "warn") if presence == "gone" else ""
        text = Text.assemble(whose, inline(lesson.text), "  ", cell(where, "muted"), gone)
        blocks.append(TextBlock(text, place, words(f"{lesson.day} ", "target"), at=number))
    return blocks


def _chance(proposal: Proposal) -> list[TextBlock]:
    if not (chance := phrases.chance(proposal)):
        return []
    blocks = [
        b.field(
            tr("Chance"),
            Text.assemble(b.gauge(proposal.score), tr(" {chance} that you approve it", chance=chance)),
        )
    ]
    reasons = [
        Text.assemble(
            ("+ ", "good") if part.points > 0 else ("- ", "warn"), cell(localized(part.why), "muted")
        )
        for part in phrases.main_reasons(proposal)
    ]
    return blocks + ([b.field("", Text("  ").join(reasons))] if reasons else [])


def _wordings(proposal: Proposal, text: str) -> list[TextBlock]:
    if len(proposal.choices) < 2:
        return []
    blocks = b.section(tr("Wordings"), tr("v takes the next"))
    for number, choice in enumerate(proposal.choices, 1):
        chosen = choice == text
        lead = words(f"{'●' if chosen else ' '} {number} ", "key" if chosen else "muted")
        blocks.append(TextBlock(inline(choice, "" if chosen else "muted"), lead=lead))
    return blocks


def entry_id(entry: DiaryEntry) -> str:
    return f"{entry.date} {entry.time}"


def entry_row(entry: DiaryEntry) -> Row:
    said = " ".join(theme.text for theme in entry.survivors + entry.near_misses)
    return Row((entry.project, entry_id(entry)), entry, _entry, f"{entry.date} {said}")


def _entry(entry: DiaryEntry) -> tuple[Text, Text]:
    proposed = (tr("{n} proposed", n=entry.proposed), "good" if entry.proposed else "muted")
    return cell(
        f"{entry.date} {tr('Mon Tue Wed Thu Fri Sat Sun').split()[entry.date.weekday()]}"
    ), Text.assemble((tr("{n:,} staged", n=entry.staged) + " · ", "muted"), proposed)


def report_row(project: str, report: Report) -> Row:
    return Row((project, report.file), report, lambda _: (cell(report.title), Text()), report.file)


def entry_page(entry: DiaryEntry, newest_first: Sequence[DiaryEntry], text: str) -> b.DetailPage:
    blocks = [b.field(tr("Read"), b.dotted([trn(entry.episodes, "episode"), trn(entry.logs, "daily log")]))]
    if entry.rejected:
        blocks.append(
            b.field(
                tr("Held"),
                b.dotted(
                    tr("{n:,} {why}", n=count, why=localized(why)) for why, count in entry.rejected.items()
                ),
            )
        )
    if entry.auto_approved:
        blocks.append(
            b.field(tr("Approved"), tr("{auto_approved} unattended", auto_approved=entry.auto_approved))
        )
    if entry.model_tokens:
        blocks.append(b.field(tr("Model"), trn(entry.model_tokens, "token")))
    blocks += [
        *(b.warning(localized(notice)) for notice in entry.notices),
        *b.section(tr("Funnel"), tr("what was left after each gate")),
        *_funnel(entry),
        *_trend(entry, newest_first),
    ]
    if entry.survivors:
        blocks += [*b.section(tr("Survivors")), *(_theme(entry, theme, True) for theme in entry.survivors)]
    if entry.near_misses:
        blocks += [
            *b.section(tr("Near misses")),
            *(_theme(entry, theme, False) for theme in entry.near_misses),
        ]
    return b.DetailPage(tr("Dream of {date}", date=entry.date), blocks, "", text)


def _funnel(entry: DiaryEntry) -> list[TextBlock]:
    most = max(1, *(count for _, count in entry.funnel))
    blocks = []
    for name, count in entry.funnel:
        bar = "■" * max(round(count / most * _BAR), count > 0)
        style = "good" if name == "proposed" else "target"
        ungated = count - entry.gates.get("score", count) if name == "proposed" else 0
        aside = (tr("  with {ungated} that no gate applies to", ungated=ungated) * (ungated > 0), "muted")
        blocks.append(
            b.field(localized(name), Text.assemble(f"{count:>5,} ", (bar, style), aside))._replace(
                right=Text()
            )
        )
    return blocks


def _theme(entry: DiaryEntry, theme: DiaryTheme, survived: bool) -> TextBlock:
    symbol, style = ACTIONS[theme.action] if survived else ("·", "muted")
    text = Text.assemble(
        words(theme.text),
        "  ",
        cell("" if survived else localized(theme.reason.split(", ")[0]), "muted"),
    )
    return TextBlock(text, Place("queue", entry.project, theme.id), words(f"{symbol} ", style))


def _trend(entry: DiaryEntry, newest_first: Sequence[DiaryEntry]) -> list[TextBlock]:
    last_of_day = {past.date: past for past in reversed(newest_first) if past.date <= entry.date}
    nights = [last_of_day[day] for day in sorted(last_of_day)][-TREND_NIGHTS:]
    if len(nights) < 2:
        return []
    blocks = b.section(tr("Trend"), tr("{first} to {last}", first=nights[0].date, last=nights[-1].date))
    for name in ("staged", "themes", "proposed"):
        counts = [getattr(night, name) for night in nights]
        spark = "".join(
            _LEVELS[round(count / max(*counts, 1) * (len(_LEVELS) - 1))] + " " for count in counts
        )
        blocks.append(
            b.field(
                localized(name),
                Text.assemble((spark, "target"), (f"  {counts[0]:,} → {counts[-1]:,}", "muted")),
            )
        )
    return blocks
