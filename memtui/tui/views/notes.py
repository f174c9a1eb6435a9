"""Notes, the index, lint findings and the agent's unreviewed changes."""

from __future__ import annotations

from rich.text import Text

from memtui.i18n import localized, tr, trn
from memtui.notes.daily_logs import DailyLog
from memtui.notes.plan import Plan
from memtui.notes.review import Revision
from memtui.notes.types import Budget, Document, Finding, Index, Note
from memtui.text.dates import local_minute
from memtui.tui.context import Place
from memtui.tui.drawing import cell, words
from memtui.tui.views import blocks as b
from memtui.tui.views.markdown import markdown
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock

_NEARLY_FULL = 0.85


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


def note_row(project: str, note: Note) -> Row:
    return Row((project, note.id), note, _note, f"{note.name} {note.file} {note.description} {note.type}")


def _note(note: Note) -> tuple[Text, Text]:
    name = Text.assemble(("! ", "warn") if note.warning else "", cell(note.name))
    if note.description and not note.is_entry:
        name.append_text(Text.assemble("  ", cell(note.description, "muted")))
    return name, cell(tr("promoted") if note.promoted else localized(note.type), "muted")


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
    what = Text.assemble(cell(localized(finding.rule), "warn"), " ", cell(finding.file))
    return what, cell(
        tr("fixable") if finding.fix else tr("suggestion") if finding.suggestion else "", "muted"
    )


def note_page(project: str, note: Note, origin: Place | None) -> b.DetailPage:
    def link_on(line: int) -> Place | None:
        return next((Place("notes", project, k.file) for k in note.links if k.line == line and k.file), None)

    blocks = [b.paragraph(note.description, "italic")] if note.description else []
    modified = local_minute(note.modified or None).removesuffix(" 00:00")  # A stated day has no time.
    blocks.append(b.paragraph(b.dotted([localized(note.type), note.heading, modified]), "muted"))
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
        b.field(
            tr("Decide"),
            tr("a keeps it, r reverts it, e edits it") if there else tr("a keeps it, r reverts it"),
        ),
        b.BLANK,
        *b.diff(revision.diff),
    ]
    return b.DetailPage(tr("Changed since your last review"), blocks, revision.file, revision.diff)


def finding_page(project: str, finding: Finding, fix: Plan | None) -> b.DetailPage:
    by_hand = tr("S splits the note") if finding.rule == "long-note" else tr("e edits the file")
    blocks = [
        b.paragraph(localized(finding.message), "bold"),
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


def plan_blocks(plan: Plan) -> list[TextBlock]:
    """What a change would do, for a confirmation."""
    blocks = [b.warning(localized(warning)) for warning in plan.warnings]
    if plan.budget_after and plan.budget_after != plan.budget_before:
        blocks.append(b.field(tr("Index"), tr("then {budget}", budget=localized(plan.budget_after))))
    return [*blocks, b.field(tr("Touches"), trn(len(plan.edits), "file")), b.BLANK, *b.diff(plan.diff)]
