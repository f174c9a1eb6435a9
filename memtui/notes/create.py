"""Plan a new note, OpenClaw entry or rule, in the style that the folder already uses."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memtui.errors import BadInput
from memtui.notes import files, frontmatter, index, parse, rule_files
from memtui.notes.draft import FolderDraft
from memtui.notes.files import MAX_NOTE_BYTES, shown
from memtui.notes.folder import Folder
from memtui.notes.links import Mention, folded, relative_path
from memtui.text.dates import days_in
from memtui.text.encoding import decode
from memtui.text.markdown import bare_lines, composed, newline_of, scan, splice
from memtui.text.sanitize import one_line, plain
from memtui.text.secrets import find_secrets

# Never OpenClaw's heading or marker: when short of space it deletes the entries under those.
OWN_HEADING = "Approved in memtui"
NAME_LENGTH = 120
_DESCRIPTION_LENGTH = 150
_SLUG_BYTES = 60
_SAMPLE = 200
_SLUG_NAME = re.compile(r"[^\WA-Z]+(?:-[^\WA-Z]+)*")
# Names that mean something else to an agent, or to Windows.
_RESERVED = re.compile(r"memory|claude|agents|today|今日|今天|오늘|con|prn|aux|nul|com\d|lpt\d", re.I)


def create(
    draft: FolderDraft,
    name: str,
    body: str,
    description: str,
    type: str,
    origin_session: str,
    provenance: str,
) -> str:
    """Add a note and its index line, or a bullet in an OpenClaw workspace. Returns the summary."""
    body = plain(body).strip("\n").rstrip() or one_line(description) or one_line(name)
    if not body:
        raise BadInput("a note needs a name or some text")
    check_text(draft, body + "\n" + description)
    title = one_line(name, NAME_LENGTH) or one_line(body, NAME_LENGTH // 2)
    if draft.base.is_workspace:
        return _create_entry(draft, body, provenance)
    type = one_line(type)
    fields = {
        "description": one_line(description) or one_line(body.partition("\n\n")[0], _DESCRIPTION_LENGTH),
        "type": type,
        "originSessionId": one_line(origin_session),
        "provenance": one_line(provenance),
    }
    file = add_note(draft, draft.folder, style_of(draft.folder, type), title, fields, body)
    draft.written.append(file)
    return f"Create {file}"


def add_note(
    draft: FolderDraft,
    folder: Folder,
    style: Style,
    title: str,
    fields: dict[str, str],
    body: str,
    beside: Sequence[str] = (),
) -> str:
    """Write a note's file and index line, and return the file. Both go `beside` those notes, if any."""
    subfolder = beside[0][: beside[0].rfind("/") + 1] if beside else ""
    stem = file_stem(shown(title), fields["type"], style, workspace=folder.is_workspace)
    file = free_file(draft, subfolder, stem, style.separator)
    slugged = style.slug_names and style.frontmatter
    name = re.sub("[_ ]", "-", files.stem(file)) if slugged else _free_name(draft, title)
    list_note(draft, folder, file, title, fields["description"], fields["type"], beside)
    # Text that comes from another note gets no summary of itself on top.
    own = {"name": name, **fields} if style.frontmatter or not beside else {"name": name}
    draft.write(file, _note_text(style, own, body))
    return file


def append_rule(draft: FolderDraft, text: str, file: str, provenance: str) -> str:
    check_text(draft, text)
    old, project = draft.rule_text(file), draft.base.project
    if not old and (opening := rule_files.opening(project.root, file)):
        old = opening + newline_of(draft.rule_text("AGENTS.md"))
    new, line = add_bullet(old, _bullet(text, provenance))
    draft.write_rule(file, new)
    if file == "AGENTS.md" and not draft.base.is_workspace:
        draft.warnings += _unread_by_codex(project.root, new, line)
    elif file == "user-AGENTS.md":
        draft.warnings += _overridden(draft.user_rules[file].parent)
    return f"Add a rule to {draft.written[-1]}"


def _overridden(folder: Path) -> list[str]:
    if rule_files.codex_loads_agents_md(folder):
        return []
    return [f"Codex will not load this rule: it reads {rule_files.OVERRIDE} in place of AGENTS.md"]


def _unread_by_codex(root: Path, text: str, line: int) -> list[str]:
    """A warning, if Codex would not load this line of AGENTS.md."""
    if warnings := _overridden(root):
        return warnings
    newline = newline_of(text)
    if len(newline.join(bare_lines(text)[: line + 1]).encode(errors="replace")) > rule_files.CODEX_BYTES:
        return [
            f"Codex will not load this rule: it reads only the first {rule_files.CODEX_BYTES:,} bytes of"
            " AGENTS.md. Shorten the file, or raise project_doc_max_bytes in Codex's config.toml"
        ]
    return []


def add_bullet(text: str, *bullet: str) -> tuple[str, int]:
    """Add a bullet at the end of memtui's own section, made if need be. Also gives its line, from 0."""
    lines = bare_lines(text)
    scanned = scan(lines)
    headings = [at for at, line in enumerate(scanned) if line.kind == "heading"]
    start = next((at for at in reversed(headings) if scanned[at].text == OWN_HEADING), None)
    if start is None:
        end = len(lines)
        new = [*([""] if lines and lines[-1].strip() else []), f"## {OWN_HEADING}", "", *bullet]
    else:
        end = next((at for at in headings if at > start), len(lines))
        while scanned[end - 1].kind in ("blank", "rule") or parse.PROMOTION_MARKER.match(lines[end - 1]):
            end -= 1
        new = [*bullet] if scanned[end - 1].kind == "item" else ["", *bullet]
    return splice(text, end, end, new), end + len(new) - len(bullet)


def list_note(
    draft: FolderDraft,
    folder: Folder,
    file: str,
    title: str,
    hook: str,
    type: str,
    beside: Sequence[str] = (),
) -> None:
    """Give a note its line, if `folder` lists its notes anywhere."""
    if holder := folder.listing_file:
        text = index_with(draft, folder, file, title, hook, type, beside)
        draft.write(holder, text if draft.data(holder) else text.replace("\n", style_of(folder).newline))


def index_with(
    draft: FolderDraft,
    folder: Folder,
    file: str,
    title: str,
    hook: str,
    type: str,
    beside: Sequence[str] = (),
) -> str:
    """The index with a line for `file`, `beside` those notes, or else beside the others of its type."""
    holder = folder.listing_file or folder.index_file
    old = decode(draft.data(holder) or b"")

    def is_alike(mention: Mention) -> bool:
        found = folder.resolver.resolve(holder, mention)
        if beside:
            return any(each in beside for each in found or draft.folder.resolver.resolve(holder, mention))
        return any(folder.notes[each].type == type for each in found if each in folder.notes)

    dash = "—" if old.encoding.startswith("utf") else "-"
    return index.add_line(old.text, relative_path(holder, file), shown(title), shown(hook), is_alike, dash)


def free_file(draft: FolderDraft, subfolder: str, wanted: str, separator: str) -> str:
    """A file name that no file has, and that no link could confuse with another note."""
    for number in range(1, len(draft.folder.pages) + 1000):
        name = wanted if number == 1 else f"{wanted}{separator}{number}"
        file = subfolder + os.fsdecode(f"{name}.md".encode())
        if not draft.folder.resolver.named(name) and not draft.is_taken(file):
            return file
    raise BadInput(f"{draft.root}: found no free name for {wanted}.md")


def check_text(draft: FolderDraft, text: str) -> None:
    if len(text.encode("utf-8", "replace")) > MAX_NOTE_BYTES:
        raise BadInput(f"the text is larger than a note may be, {MAX_NOTE_BYTES:,} bytes")
    if secrets := find_secrets(text):
        draft.warnings.append(
            f"the text seems to hold a secret ({secrets[0].kind}), which the agent would read"
        )


def _create_entry(draft: FolderDraft, body: str, provenance: str) -> str:
    file = draft.index_file
    text, line = add_bullet(draft.text(file), _bullet(body, provenance))
    draft.write(file, text)
    draft.written += [entry.id for entry in parse.find_entries(file, bare_lines(text)) if entry.start == line]
    return f'Add "{one_line(shown(body), 60)}" to {file}'


def _bullet(text: str, provenance: str) -> str:
    # Three backticks at the start would open a block of code.
    said = re.sub(r"^(?:[-*+] +)*", "", re.sub(r"([`~])\1{2,}", r"\1", index.inert(text)))
    if not re.search(r"\w", said):
        raise BadInput("there is no text to add")
    return f"- {said}" + (" " + _comment(one_line(provenance)) if provenance else "")


def _free_name(draft: FolderDraft, title: str) -> str:
    taken = {folded(note.name) for page in draft.folder.pages.values() for note, _ in page.notes}
    names = (title if number == 1 else f"{title} {number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if folded(name) not in taken)


class Style(NamedTuple):
    frontmatter: bool
    nested: bool
    node_type: bool
    quoted: bool
    slug_names: bool
    """Whether `name` is `deploy-rules` and not `Deploy rules`."""
    type_prefix: bool
    separator: str
    newline: str


def style_of(folder: Folder, type: str = "") -> Style:
    """What most of the recent notes do. With none, Claude Code's documented style."""
    readable = (page for page in folder.note_pages.values() if page.data)
    pages = sorted(readable, key=lambda page: -page.found.modified)[:_SAMPLE]
    heads = [page.head for page in pages if page.head.end]
    typed = [(files.stem(p.found.file), p.notes[0][0].type) for p in pages if p.notes[0][0].type]
    alike = [(stem, kind) for stem, kind in typed if kind == type] or typed
    stems = [files.stem(page.found.file) for page in pages]
    prefixed = _majority((stem.startswith((kind + "_", kind + "-")) for stem, kind in alike), not pages)
    if typed:
        stems = [stem for stem, kind in alike if stem.startswith(kind) == prefixed] or stems
    descriptions = [field for head in heads if (field := head.field("description"))]
    texts = [decode(page.data or b"").text[:200] for page in (pages or folder.pages.values())]
    return Style(
        frontmatter=_majority((bool(page.head.end) for page in pages), not folder.is_workspace)
        or folder.project.kind == "claude",
        nested=_majority(head.nests for head in heads),
        node_type=_majority(head.field("node_type") is not None for head in heads),
        quoted=_majority(field.raw.startswith('"') for field in descriptions),
        slug_names=_majority(
            bool(_SLUG_NAME.fullmatch(head.get("name"))) for head in heads if head.get("name")
        ),
        type_prefix=prefixed,
        separator=max(
            "_- " if prefixed else "-_ ", key=lambda separator: sum(separator in stem for stem in stems)
        ),
        newline=newline_of("".join(texts)),
    )


def slug(title: str, separator: str = "-") -> str:
    """Letters and digits of any script, so nothing in it can name another folder."""
    words: list[str] = []
    for word in re.findall(r"[^\W_]+", re.sub("['’]", "", composed(title).lower())):
        if words and len(separator.join([*words, word]).encode()) > _SLUG_BYTES:
            break
        words.append(word[: _SLUG_BYTES // 2])
    return separator.join(words) or "note"


def file_stem(title: str, type: str, style: Style, *, workspace: bool) -> str:
    stem, separator = slug(title, style.separator), style.separator
    if style.type_prefix and type and not (stem + separator).startswith(slug(type, separator) + separator):
        stem = slug(type, separator) + separator + stem
    if workspace and days_in(stem):
        # A date would make it a daily log.
        stem = slug(re.sub(r"\d+", " ", stem), separator)
    return f"note{separator}{stem}" if _RESERVED.fullmatch(stem) or days_in(stem, leading=True) else stem


def _note_text(style: Style, fields: dict[str, str], body: str) -> str:
    """`fields` holds `name` and `description`, then `type` and whatever else there is to record."""
    given = {key: value for key, value in fields.items() if value}
    if not style.frontmatter:
        origin = [given[key] for key in ("provenance", "originSessionId") if key in given]
        about = given.get("description", "")
        title = "" if parse.title_at(bare_lines(body), 0) == given["name"] else f"# {given['name']}"
        parts = [title, "" if about.rstrip("…") in " ".join(body.split()) else about, body]
        parts.append(_comment(", session ".join(origin)) if origin else "")
        return ("\n\n".join(filter(None, parts)) + "\n").replace("\n", style.newline)
    top = [
        f"{key}: {frontmatter.scalar(given.pop(key), quoted=style.quoted and key == 'description')}"
        for key in ("name", "description")
        if key in given
    ]
    rest = ["node_type: memory"] if style.node_type else []
    rest += [f"{key}: {frontmatter.scalar(value)}" for key, value in given.items()]
    if style.nested and rest:
        rest = ["metadata:", *("  " + line for line in rest)]
    return style.newline.join(["---", *top, *rest, "---", "", *body.split("\n"), ""])


def _comment(text: str) -> str:
    return f"<!-- memtui: {re.sub('-{2,}', '-', text)} -->"


def _majority(answers: Iterable[bool], default: bool = False) -> bool:
    votes = list(answers)
    return sum(votes) * 2 > len(votes) if votes else default
