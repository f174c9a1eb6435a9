"""Notes, the index, lint findings and the agent's unreviewed changes."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from functools import partial

from rich.cells import cell_len
from rich.text import Text

from memtui.i18n import localized, tr, trn
from memtui.notes.daily_logs import DailyLog
from memtui.notes.plan import Plan
from memtui.notes.review import Revision
from memtui.notes.types import Budget, Document, Finding, Index, Note
from memtui.notes.usage import Usage
from memtui.text.dates import local_day, local_minute
from memtui.text.truncate import clip
from memtui.tui.context import Place
from memtui.tui.drawing import cell, words
from memtui.tui.views import blocks as b
from memtui.tui.views.markdown import markdown
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock

_NEARLY_FULL = 0.85
_COLUMN = 6  # cells, or as many as an age takes in this language
_AROUND = 1  # lines on each side of a finding


def budget_gauge(budget: Budget, width: int) -> Text:
    style = "bad" if budget.over else "warn" if budget.share > _NEARLY_FULL else "good"
    return Text.assemble(
        b.gauge(budget.share, width, style), (f" {budget.share:.0%}" + f" {tr('over')}" * budget.over, style)
    )


def index_row(project: str, index: Index) -> Row:
    return Row(
        (project, index.file),
        index,
        lambda _: (cell(index.file, "bold"), budget_gauge(index.budget, 8)),
        index.file,
    )


def note_row(project: str, note: Note, usage: Usage | None) -> Row:
    """`usage` is None until it has been looked up."""
    words = f"{note.name} {note.file} {note.description} {note.type}"
    return Row((project, note.id), note, partial(_note, usage), words)


def _note(usage: Usage | None, note: Note) -> tuple[Text, Text]:
    name = Text.assemble(("! ", "warn") if note.warning else "", cell(note.name))
    if note.description and not note.is_entry:
        name.append_text(Text.assemble("  ", cell(note.description, "muted")))
    used = "" if usage is None else tr("always") if usage.loaded else _age(usage.last) or "-"
    return name, _columns([_size(note), _age(note.modified), used], ["muted"] * 3)


def columns_row(order: str) -> Row:
    """The headings over the notes. An arrow marks the one that they are sorted by."""
    labels = {"size": tr("size"), "age": tr("age"), "use": tr("used")}
    right = _columns(
        ["↓" * (name == order) + label for name, label in labels.items()],
        ["key" if name == order else "muted" for name in labels],
    )
    return Row(None, None, lambda _: (Text(), right))


def _columns(texts: Sequence[str], styles: Sequence[str]) -> Text:
    age = max(cell_len(tr("{n}mo", n=23)) + 1, _COLUMN)
    cells = zip(texts, styles, (_COLUMN, age, age), strict=True)
    return Text.assemble(
        *((" " * max(width - cell_len(text), 1) + text, style) for text, style, width in cells)
    )


def _size(note: Note) -> str:
    kilobytes = max(note.size / 1000, 0.1)
    return f"{kilobytes:.1f}k" if kilobytes < 99.9 else f"{kilobytes:.0f}k"


def _age(seconds: float | None) -> str:
    if not seconds:
        return ""
    days = (date.today() - local_day(seconds)).days
    if days < 1:
        return tr("today")
    if days < 60:
        return tr("{n}d", n=days)
    return tr("{n}mo", n=days // 30) if days < 730 else tr("{n}y", n=days // 365)


def _use(usage: Usage) -> str:
    if usage.loaded:
        return tr("loaded into every session")
    read = usage.read and tr("read by an agent on {day}", day=local_day(usage.read))
    given = usage.given and tr("given to an agent on {day}", day=local_day(usage.given))
    return b.dotted([read, given]) or tr("no log shows an agent reading it or being given it")


def file_row(project: str, file: Document | DailyLog) -> Row:
    kind = file.kind if isinstance(file, Document) else ""
    return Row(
        (project, file.file), file, lambda _: (cell(file.file), cell(localized(kind), "muted")), file.file
    )


def revision_row(project: str, revision: Revision) -> Row:
    drawn = cell(revision.file), cell(localized(revision.kind), "warn")
    id = f"review {revision.file}"  # not shown
    return Row((project, id), revision, lambda _: drawn, f"{revision.file} {revision.kind}")


def finding_row(project: str, finding: Finding) -> Row:
    words = f"{finding.rule} {finding.file} {finding.message}"
    return Row((project, f"lint {words}:{finding.line}"), finding, _finding, words)  # not shown


def _finding(finding: Finding) -> tuple[Text, Text]:
    what = Text.assemble(cell(localized(finding.rule), "warn"), " ", cell(f"{finding.file}:{finding.line}"))
    return what, cell(
        tr("fixable") if finding.fix else tr("suggestion") if finding.suggestion else "", "muted"
    )


def note_page(project: str, note: Note, usage: Usage | None, origin: Place | None) -> b.DetailPage:
    def link_on(line: int) -> Place | None:
        return next((Place("notes", project, k.file) for k in note.links if k.line == line and k.file), None)

    blocks = [b.paragraph(note.description, "italic")] if note.description else []
    modified = local_minute(note.modified or None).removesuffix(" 00:00")  # A stated day has no time.
    kind = tr("promoted") if note.promoted else localized(note.type)
    blocks.append(b.paragraph(b.dotted([kind, note.heading, trn(note.size, "byte"), modified]), "muted"))
    blocks.append(b.paragraph(_use(usage) if usage else "", "muted"))
    blocks += [b.warning(localized(note.warning))] if note.warning else []
    blocks += [b.BLANK, *markdown(note.body, note.line, link_on)]
    if note.links:
        blocks += b.section(tr("Links"))
        for link in {link.target: link for link in note.links}.values():
            if link.file:
                blocks.append(b.link(link.target, Place("notes", project, link.file), link.file))
            else:
                blocks.append(b.warning(tr("{target}: no such note", target=link.target)))
    if note.backlinks:
        blocks += b.section(tr("Backlinks"))
        blocks += [b.link(id, Place("notes", project, id), arrow="←") for id in note.backlinks]
    if origin:
        blocks += [
            *b.section(tr("Came from")),
            b.link(tr("session {origin_session}", origin_session=note.origin_session), origin),
        ]
    return b.DetailPage(note.name, blocks, note.file, note.body, origin)


def index_page(project: str, index: Index) -> b.DetailPage:
    budget = index.budget
    targets = {entry.line: Place("notes", project, entry.file) for entry in index.entries if entry.file}
    dead = {entry.line for entry in index.entries if not entry.file}
    blocks = [
        TextBlock(Text.assemble(budget_gauge(budget, 20), "  ", cell(localized(budget), "muted"))),
        b.BLANK,
    ]
    for block in markdown(index.text, 1, targets.get):
        if block.at == budget.cut:
            blocks.append(_cut_line(tr("the agent does not load what follows")))
        if block.at == budget.resumes:
            blocks.append(_cut_line(tr("the agent loads again from here")))
        blocks.append(block._replace(lead=words(tr("✗ dead") + " ", "bad")) if block.at in dead else block)
    return b.DetailPage(index.file, blocks, tr("loaded into every session"), index.text)


def _cut_line(label: str) -> TextBlock:
    return TextBlock(cell(f"──── {label} " + "─" * 200, "bold bad"), right=Text())


def file_page(file: str, text: str, subtitle: str = "") -> b.DetailPage:
    return b.DetailPage(file, markdown(text), subtitle, text)


def revision_page(project: str, revision: Revision) -> b.DetailPage:
    there = Place("notes", project, revision.file) if revision.kind != "deleted" else None
    blocks = [
        b.field(tr("File"), revision.file, there),
        b.field(
            tr("Change"),
            b.dotted([localized(revision.label), tr("outside memtui"), local_minute(revision.time)]),
        ),
        b.BLANK,
        *b.diff(revision.diff, tight=True),
    ]
    return b.DetailPage(tr("Changed since your last review"), blocks, revision.file, revision.diff)


def finding_page(project: str, finding: Finding, text: str, fix: Plan | None) -> b.DetailPage:
    """`text` is that of the finding's file, redacted."""
    by_hand = tr("S splits the note") if finding.rule == "long-note" else tr("e edits the file")
    blocks = [
        b.paragraph(localized(finding.message), "bold"),
        *_excerpt(text, finding.line),
        b.BLANK,
        b.field(
            tr("Where"), f"{finding.file}:{finding.line}", Place("notes", project, finding.file, finding.line)
        ),
        b.field(tr("Why"), localized(finding.why)),
        b.field(
            tr("Fix"),
            f"f: {localized(finding.repair)}"
            if fix
            else tr("only you can decide; {by_hand}", by_hand=by_hand),
        ),
    ]
    return b.DetailPage(
        localized(finding.rule), [*blocks, b.BLANK, *b.diff(fix.diff if fix else "")], "", finding.message
    )


def _excerpt(text: str, wanted: int) -> list[TextBlock]:
    first = max(wanted - _AROUND, 1)
    blocks = []
    for number, line in enumerate(
        text.rstrip("\n").split("\n")[first - 1 : wanted + _AROUND] if text else (), first
    ):
        if number == wanted:
            blocks.append(TextBlock(words(clip(line, 400), "warn"), lead=words(f"▸{number:>4} │ ", "warn")))
        elif line.strip():
            blocks.append(
                TextBlock(cell(line, "muted"), lead=words(f" {number:>4} │ ", "muted"), right=Text())
            )
    return blocks


def plan_blocks(plan: Plan) -> list[TextBlock]:
    """What a change would do, for a confirmation."""
    blocks = [b.warning(localized(warning)) for warning in plan.warnings]
    if plan.budget_after and plan.budget_after != plan.budget_before:
        blocks.append(b.field(tr("Index"), tr("then {budget}", budget=localized(plan.budget_after))))
    return [*blocks, b.field(tr("Touches"), trn(len(plan.edits), "file")), b.BLANK, *b.diff(plan.diff)]
