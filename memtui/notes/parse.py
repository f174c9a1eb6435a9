"""A file's text as notes. Links are left for the whole folder to resolve."""

from __future__ import annotations

import re

from memtui.errors import BadInput
from memtui.notes import entries, files, front
from memtui.notes.files import MAX_NOTE_BYTES, Found
from memtui.notes.markdown import bare_lines, composed, heading
from memtui.notes.model import Note
from memtui.projects import Project
from memtui.text.control import one_line, plain

_NAME_LENGTH = 80
_DESCRIPTION_LENGTH = 300


def quick_notes(project: Project) -> list[Note]:
    """Every readable note, for a process in a hurry: no links, no YAML check, and NOT redacted."""
    scan = files.scan(project)
    listed = scan.index if project.kind == "openclaw" else None
    notes: list[Note] = []
    for item in [listed, *scan.notes] if listed else scan.notes:
        try:
            lines = bare_lines(files.read_text(item.path, MAX_NOTE_BYTES))
        except (OSError, BadInput):
            continue
        safe = composed(plain("\n".join(lines))).split("\n")
        if item is listed:
            notes += [entry_note(item, safe, entry) for entry in entries.find_entries(item.file, lines)]
        else:
            notes.append(file_note(item, safe, front.parse(safe)))
    return notes


def file_note(item: Found, lines: list[str], head: front.Front) -> Note:
    start = next((at for at in range(head.end, len(lines)) if lines[at].strip()), head.end)
    level, title = (heading(lines[start]) if start < len(lines) else None) or (0, "")
    name = head.get("name") or head.get("title") or (title if level == 1 else "") or files.stem(item.file)
    return Note(
        id=item.file,
        file=item.file,
        name=one_line(name),
        description=one_line(head.get("description")),
        type=one_line(_uncommented(head.get("type"))).lower(),
        body="\n".join(lines[start:]).rstrip(),
        line=start + 1,
        origin_session=one_line(_uncommented(head.get("originSessionId"))),
        modified=item.modified,
        size=item.size,
    )


def entry_note(item: Found, lines: list[str], entry: entries.Entry) -> Note:
    own = lines[entry.start : entry.end]
    said = entries.statement(own)
    first = re.sub(r"^\[[ xX]\] |^> ?|\*\*", "", said.partition("\n")[0])
    return Note(
        id=entry.id,
        file=item.file,
        name=one_line(first, _NAME_LENGTH) or entry.id,
        description=one_line(said, _DESCRIPTION_LENGTH),
        body=said,
        line=entry.start + 1,
        modified=item.modified,
        size=len("\n".join(own).encode("utf-8", "replace")),
        heading=one_line(entry.heading),
        promoted=entry.marker is not None,
    )


def _uncommented(value: str) -> str:
    return value.partition(" #")[0]
