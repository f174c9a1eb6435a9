"""Team notes with their versions, and the team's decisions."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from memtui.i18n import later, tr, trn
from memtui.notes.team import SHORT_ID, NoteStep, TeamNote
from memtui.store.team_decisions import TeamDecision
from memtui.store.team_notes import PREFIX, SENT, Version
from memtui.text.dates import local_minute
from memtui.text.sanitize import headline
from memtui.tui.drawing import cell, words
from memtui.tui.views import blocks as b
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock

ACTIONS = {
    "wrote": later("{author} wrote it"),
    "edited": later("{author} edited it"),
    "pruned": later("{author} pruned it"),
    "restored": later("{author} restored it"),
    "settled": later("{author} settled it"),
}
_DECIDED = {
    "approve": ("✓", "good", later("approved by {author}")),
    "reject": ("✗", "bad", later("rejected by {author}")),
}
_MOST_SHOWN = 100


def note_row(project: str, note: TeamNote) -> Row:
    said = " ".join(f"{side.author} {side.text}" for side in note.sides)
    return Row((project, PREFIX + note.id), note, _note, f"{note.id} {said}")


def _note(note: TeamNote) -> tuple[Text, Text]:
    if note.pruned:
        return cell(headline(note.last_text) or note.id, "muted"), cell(note.current.author, "muted")
    name = Text.assemble(("! ", "warn") if note.disputed else "", cell(headline(note.current.text)))
    if note.disputed:
        return name, cell(tr("disputed"), "warn")
    return name, cell(tr("not sent") if note.unsent else note.current.author, "muted")


def note_page(note: TeamNote, steps: Sequence[NoteStep]) -> b.DetailPage:
    if note.disputed:
        blocks = [b.warning(tr("These were made at once, and all are kept. Press e to choose."))]
        blocks += sides(note)
    elif note.pruned:
        blocks = [b.paragraph(tr("Pruned. Press v to bring a version back."), "muted")]
    else:
        blocks = [b.paragraph(line) for line in note.current.text.split("\n")]
    blocks += b.section(tr("Versions"), trn(len(steps), "version"))
    for step in steps[:_MOST_SHOWN]:
        what = cell(tr(ACTIONS[step.action], author=step.version.author), "bold")
        blocks.append(TextBlock(Text.assemble(what, "  ", cell(when(step.version), "muted"))))
        blocks += b.diff(step.diff)[1:]
    return b.DetailPage(tr("Team note"), blocks, note.id, note.current.text)


def sides(note: TeamNote) -> list[TextBlock]:
    blocks = []
    for number, side in enumerate(note.sides, 1):
        blocks += b.section(f"{number} {side.author}", when(side))
        blocks += b.verbatim(side.text) if side.text else [b.paragraph(tr("Prune it."), "bad")]
    return blocks


def when(version: Version) -> str:
    unsent = tr("not sent") * (version.state != SENT)
    return b.dotted([local_minute(version.time), version.id[:SHORT_ID], unsent])


def decision_marks(decisions: Sequence[TeamDecision]) -> Text:
    """A short form, for a row."""
    marks = [cell(f"{_DECIDED[one.kind][0]} {one.author}", _DECIDED[one.kind][1]) for one in decisions]
    return Text(" ").join(marks if len(marks) == 1 else [mark[:1] for mark in marks])


def decision_fields(decisions: Sequence[TeamDecision]) -> list[TextBlock]:
    return [b.field("" if at else tr("Team"), _decided(one)) for at, one in enumerate(decisions)]


def _decided(decision: TeamDecision) -> Text:
    symbol, style, phrase = _DECIDED[decision.kind]
    return Text.assemble(
        words(f"{symbol} {tr(phrase, author=decision.author)}", style),
        words(f"  {b.short_day(decision.time)}", "muted"),
        words(f"  “{decision.reason}”" if decision.reason else ""),
    )


def decision_row(project: str, decision: TeamDecision) -> Row:
    id = f"decision {decision.author} {decision.id}"  # not shown
    said = f"{decision.author} {decision.verb} {decision.text} {decision.reason}"
    return Row((project, id), decision, lambda one: (cell(one.text), decision_marks([one])), said)


def decision_page(decision: TeamDecision) -> b.DetailPage:
    blocks = [b.paragraph(decision.text, "bold"), *decision_fields([decision])]
    blocks += b.section(tr("Evidence"), trn(len(decision.lessons), "statement"))
    blocks += [TextBlock(words(one.text), lead=words("· ", "muted")) for one in decision.lessons]
    blocks += [b.BLANK, b.paragraph(tr("A teammate's decision never decides for you."), "muted")]
    return b.DetailPage(tr("The team's decision"), blocks, local_minute(decision.time), decision.text)
