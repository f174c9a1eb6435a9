"""Check a memory folder for faults, in linear time, and repair those that have one right fix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from memtui.notes import frontmatter, index, wiki
from memtui.notes.create import index_with
from memtui.notes.dead_links import DeadLink, DeadLinks
from memtui.notes.draft import FolderDraft
from memtui.notes.duplicates import duplicates, rewordings
from memtui.notes.files import LONG_NOTE, shown
from memtui.notes.folder import Folder
from memtui.notes.links import Mention, rewrite_links, with_target
from memtui.notes.types import Finding
from memtui.text.markdown import bare_lines, splice
from memtui.text.sanitize import counted, one_line
from memtui.text.similarity import ClosePairs

_FLAGGED_ONE_BY_ONE = 20

WHY = {
    "unreadable": "Nothing in it could be checked, and the agent may not be able to use it either.",
    "secret": "Whatever is in memory is sent to the model, and may be committed or shared with it.",
    "never-loaded": "The agent gets only part of a long index, and does not know what the rest says.",
    "dead-index-line": "It is loaded into every session, and sends the agent to a file that is not there.",
    "duplicate-index-line": "It spends the index's room twice on one note.",
    "long-index-line": "The index is loaded into every session; detail belongs in the note.",
    "unlisted-note": "The agent learns of a note from the index, so it will hardly ever read this one.",
    "dead-link": "The agent follows it and finds nothing.",
    "ambiguous-link": "The agent may follow it to the wrong note.",
    "duplicate": "Copies drift apart, and then the agent believes whichever it reads first.",
    "same-meaning": "Two wordings of one fact drift apart, and may already disagree.",
    "bad-frontmatter": "An agent that cannot parse it may drop the name and description when it saves.",
    "long-note": "A note is read whole, so one fact in it costs the tokens of all the others.",
}


def lint(folder: Folder, close_pairs: ClosePairs | None = None) -> list[Finding]:
    """Findings by file and line, the index first. In Codex's generated files only secrets are a fault."""
    checks = [_secrets, _unreadable, _never_loaded, _index_lines, _unlisted, _links, _duplicates, _notes]
    found = [
        finding for check in (checks[:2] if folder.layout.generated else checks) for finding in check(folder)
    ]
    if folder.layout.generated:
        found = [finding._replace(fix="", suggestion="") for finding in found]
    elif close_pairs:
        found += _rewordings(folder, close_pairs, {one.file for one in found if one.rule == "duplicate"})
    return sorted(found, key=lambda finding: (finding.file != folder.index_file, finding.file, finding.line))


def _finding(rule: str, file: str, line: int, message: str, fix: str = "") -> Finding:
    return Finding(rule, file, line, message, WHY[rule], fix)


def _secrets(folder: Folder) -> Iterator[Finding]:
    for file, page in folder.pages.items():
        for line, kind in dict.fromkeys(page.secrets):
            yield _finding(
                "secret", file, line, f"this looks like a secret ({kind}); remove it and replace it"
            )


def _unreadable(folder: Folder) -> Iterator[Finding]:
    unread = (page.problem for page in folder.pages.values() if page.problem and page.data is None)
    for problem in (*folder.layout.problems, *unread):
        yield _finding("unreadable", problem.file, 1, problem.cause)


def _never_loaded(folder: Folder) -> Iterator[Finding]:
    file, budget = folder.index_file, folder.index.budget
    if budget.cut is None:
        return
    lines = enumerate(folder.pages[file].lines, 1)
    lost = [at for at, line in lines if line.strip() and not budget.loads(at)]
    if len(lost) > _FLAGGED_ONE_BY_ONE:
        message = f"lines {lost[0]} to {lost[-1]} are never loaded: the index has {budget}"
        yield _finding("never-loaded", file, lost[0], message)
        return
    for at in lost:
        yield _finding("never-loaded", file, at, f"line {at} is never loaded: the index has {budget}")


def _index_lines(folder: Folder) -> Iterator[Finding]:
    file = folder.index_file
    if folder.is_workspace or file not in folder.pages:
        return
    lines = folder.pages[file].lines
    leading = {(m.line + 1, m.target) for m in index.pointers(lines) if _lists(lines[m.line], m)}
    first: dict[str, int] = {}
    for entry in folder.index.entries:
        if entry.file and (entry.line, entry.target) in leading:
            earlier = first.setdefault(entry.file, entry.line)
            if earlier != entry.line:
                fix = "remove the repeat" if _repeats(lines, earlier - 1, entry.line - 1) else ""
                message = f"{entry.file} is already listed on line {earlier}"
                yield _finding("duplicate-index-line", file, entry.line, message, fix)
    for at, line in enumerate(lines, 1):
        if len(line) > index.LONG_LINE:
            message = f"the line has {len(line):,} characters; keep it under {index.LONG_LINE}"
            yield _finding("long-index-line", file, at, message)


def _lists(line: str, mention: Mention) -> bool:
    return index.leads(line, mention) and index.is_item(line, mention)


def _repeats(lines: list[str], first: int, second: int) -> bool:
    """Whether the second item is the first again, with no words of its own wrapped or nested under it."""
    alone = index.item_end(lines, second, children=True) == second + 1
    return alone and lines[first].strip() == lines[second].strip()


def _unlisted(folder: Folder) -> Iterator[Finding]:
    page = folder.pages.get(folder.index_file)
    if not folder.keeps_index or (page and page.data is None):
        return
    covered = wiki.covered(folder.notes, folder.wiki_indexes)
    if page is None:
        covered |= {note.file for note in folder.wiki_indexes}
    fix = "" if folder.index.budget.share >= 1 else "add a line for it"
    for note in folder.notes.values():
        if note.index_line is None and note.file not in covered:
            yield _finding("unlisted-note", note.file, 1, f"{folder.index_file} has no line for it", fix)


def _links(folder: Folder) -> Iterator[Finding]:
    yield from dict.fromkeys(finding for finding, _ in _dead_links(folder))
    for note in folder.notes.values():
        for link in note.links:
            if link.candidates:
                message = f"{link.target} could mean {' or '.join(link.candidates[:5])}"
                yield _finding("ambiguous-link", note.file, link.line, message)


def _dead_links(folder: Folder) -> Iterator[tuple[Finding, DeadLink]]:
    links = DeadLinks(folder)
    for link in links.in_index():
        fix = "" if not link.safe else f"point it at {link.meant}" if link.meant else "remove it"
        yield _dead("dead-index-line", link, "{} does not exist", link.meant, fix), link
    for link in links.in_notes():
        name = folder.notes[link.meant].name if link.meant else ""
        yield _dead("dead-link", link, "no note is called {}", name, ""), link


def _dead(rule: str, link: DeadLink, wording: str, meant: str, fix: str) -> Finding:
    message = wording.format(one_line(shown(link.mention.target))) + f"; did you mean {meant}?" * bool(meant)
    finding = _finding(rule, link.source, link.mention.line + 1, message, fix)
    return finding._replace(suggestion="" if fix else link.meant)


def _duplicates(folder: Folder) -> Iterator[Finding]:
    for note, other, how in duplicates(folder.notes.values()):
        place = f"line {other.line}" if other.is_entry and note.is_entry else other.id
        yield _finding("duplicate", note.file, note.line, f"{how} {place}")


def _rewordings(folder: Folder, close_pairs: ClosePairs, reported: set[str]) -> Iterator[Finding]:
    for note, other in rewordings(folder.notes.values(), close_pairs):
        if note.file not in reported:
            reported.add(note.file)
            yield _finding("same-meaning", note.file, note.line, f"may say the same as {other.id}")


def _notes(folder: Folder) -> Iterator[Finding]:
    for file, page in folder.note_pages.items():
        note = page.notes[0][0]
        if page.problem and page.data is not None:
            fix = "quote the value" if _fix_for_frontmatter("\n".join(page.lines)) else ""
            yield _finding("bad-frontmatter", file, page.problem.line or 1, page.problem.cause, fix)
        elif (name := page.head.field("name")) and not name.value:
            yield _finding("bad-frontmatter", file, name.start + 1, "the name is empty")
        if len(note.body) > LONG_NOTE and all(own.file != file for own in folder.wiki_indexes):
            message = (
                f"{counted(len(note.body), 'character')}; `memtui split` makes notes of under {LONG_NOTE:,}"
            )
            yield _finding("long-note", file, note.line, message)


def _fix_for_frontmatter(text: str) -> str | None:
    """`text` with the values that break its YAML quoted, if that is all it takes."""
    fields = [f for f in frontmatter.parse(bare_lines(text)).fields if f.key.lower() != "metadata"]
    for field in sorted(fields, key=lambda field: -field.start):
        if field.raw.partition("\n")[0].strip() and not frontmatter.is_valid(field):
            line = f"{field.indent}{field.key}: {frontmatter.scalar(field.value, quoted=True)}"
            text = splice(text, field.start, field.end, [line])
    lines = bare_lines(text)
    return None if frontmatter.yaml_error(lines, frontmatter.parse(lines)) else text


def fix(draft: FolderDraft, wanted: Sequence[Finding] | None) -> str:
    """Make every safe fix, or else repair the `wanted` findings, taking their suggestions too.

    Lint runs again first, so that a stale finding cannot hit the wrong line.
    """
    folder = draft.folder
    chosen = None if wanted is None else set(wanted)
    found = [f for f in lint(folder) if (f.fix if chosen is None else f.repair and f in chosen)]
    _fix_links(draft, folder, set(found))
    for finding in found:
        if finding.rule == "bad-frontmatter" and (text := _fix_for_frontmatter(draft.text(finding.file))):
            draft.write(finding.file, text)
    left = _list_notes(draft, [finding.file for finding in found if finding.rule == "unlisted-note"])
    if left:
        draft.warnings.append(
            f"{draft.index_file} has no room for {counted(left, 'more note')}; prune it first"
        )
    return f"Fix {counted(len(found) - left, 'finding')}"


def _fix_links(draft: FolderDraft, folder: Folder, found: set[Finding]) -> None:
    dead = [link for finding, link in _dead_links(folder) if finding in found]
    meant = {(link.source, link.mention.line, link.mention.target): link.meant for link in dead}

    def repoint(source: str, mention: Mention, line: str) -> str:
        file = meant[source, mention.line, mention.target]
        by_name = folder.project.kind == "claude" and not folder.vault.is_obsidian
        return with_target(mention, line, folder.resolver.spell(source, mention, file, by_name=by_name))

    for source, links in groupby((link for link in dead if link.meant), lambda link: link.source):
        mentions = [link.mention for link in links]
        draft.write(source, rewrite_links(draft.text(source), mentions, partial(repoint, source)))
    gone = {(link.mention.line, link.mention.target) for link in dead if not link.meant}
    repeats = {finding.line - 1 for finding in found if finding.rule == "duplicate-index-line"}
    if gone or repeats:
        text = draft.text(draft.index_file)
        text = index.remove_links(text, lambda m: m.line in repeats or (m.line, m.target) in gone)
        draft.write(draft.index_file, text)


def _list_notes(draft: FolderDraft, unlisted: list[str]) -> int:
    """Add lines for as long as the agent would load them. Returns how many did not fit."""
    folder = draft.folder
    notes = [folder.notes[file] for file in unlisted if folder.notes[file].index_line is None]
    for done, note in enumerate(notes):
        hook = note.description or note.body.partition("\n\n")[0].lstrip("# ")
        text = index_with(draft, folder, note.file, note.name, "" if hook == note.name else hook, note.type)
        if folder.budget(text).over:
            return len(notes) - done
        draft.write(draft.index_file, text)
    return 0
