"""One project's notes and daily logs as they are now, ready to search.

They are never indexed, so no edit can be missed. To stay fast, files are sifted by substring, and only
the few that may be shown are parsed and redacted.
"""

from __future__ import annotations

from datetime import date, datetime
from functools import cached_property
from typing import Literal, NamedTuple

from memtui.errors import BadInput
from memtui.notes import files
from memtui.notes.files import Found
from memtui.scope import Scope
from memtui.search.query import haystack
from memtui.text.control import one_line
from memtui.text.words import terms

FileKind = Literal["note", "index", "log", "rules"]


class Page(NamedTuple):
    """A note, an entry of the index, or a section of a daily log or of the rules. Secrets are redacted."""

    kind: Literal["note", "log"]
    id: str
    file: str
    title: str
    summary: str  # a note's description and file name, which stand outside `text`
    text: str
    line: int  # where `text` starts in the file
    time: float | None
    title_terms: list[str]
    terms: list[str]  # of all of it
    points_at: tuple[str, ...] = ()  # the file that an index line opens with a link to


class PageFile:
    def __init__(self, kind: FileKind, found: Found, text: str, day: date | None = None) -> None:
        self.kind, self.found, self.text, self.day = kind, found, text, day
        self.hay = haystack(f"{found.file} {text}")

    @cached_property
    def pages(self) -> list[Page]:
        from memtui.notes import daily, entries, front, parse
        from memtui.notes.markdown import bare_lines
        from memtui.notes.shown import shown

        text, file = shown(self.text), self.found.file
        if self.kind == "log":
            return [
                self._page(f"{file}:{s.line}", f"{self.day} {s.heading}".strip(), "", s.text, s.line)
                for s in daily.sections(text)
            ]
        if self.kind == "rules":
            return [self._page(file, s.heading or file, "", s.text, s.line) for s in daily.sections(text)]
        lines = bare_lines(text)
        if self.kind == "index":
            listed = (parse.entry_note(self.found, lines, e) for e in entries.find_entries(file, lines))
            pages = (self._page(note.id, note.name, note.heading, note.body, note.line) for note in listed)
            return [page._replace(points_at=_pointer(page.text)) for page in pages]
        note = parse.file_note(self.found, lines, front.parse(lines))
        return [self._page(file, note.name, f"{note.description}\n{files.stem(file)}", note.body, note.line)]

    def _page(self, id: str, title: str, summary: str, text: str, line: int) -> Page:
        time = self.found.modified
        if self.day:
            time = datetime(self.day.year, self.day.month, self.day.day, 12).timestamp()
        head = terms(f"{title} {summary}")
        kind: Literal["note", "log"] = "log" if self.day else "note"
        return Page(
            kind, id, self.found.file, one_line(title), summary, text, line, time, head, head + terms(text)
        )


class Pages:
    def __init__(self, scope: Scope) -> None:
        self._project, self._locations = scope.project, scope.locations
        self._read: dict[str, PageFile] = {}

    def files(self) -> list[PageFile]:
        """Notes, the index and daily logs. One that cannot be read is left to the notebook to report."""
        scan = files.scan(self._project)
        listed: list[tuple[FileKind, Found, date | None]] = [("note", found, None) for found in scan.notes]
        listed += [("log", found, day) for found, day in scan.logs]
        if scan.index:
            listed.append(("index", scan.index, None))
        current = {}
        for kind, found, day in listed:
            known = self._read.get(found.file)
            if known is None or not found.stamp or known.found != found:
                known = _read(kind, found, day)
            if known:
                current[found.file] = known
        self._read = current
        return list(current.values())

    def rules(self) -> list[PageFile]:
        from memtui.notes.documents import rules

        listed = (Found(d.file, str(d.path), 0, 0.0, "") for d in rules(self._project, self._locations))
        return [file for found in listed if (file := _read("rules", found, None))]


def _pointer(entry: str) -> tuple[str, ...]:
    from memtui.notes.index import leads, pointers

    line = entry.partition("\n")[0]
    targets = [link.target for link in pointers([line]) if leads(line, link)]
    return tuple(name if name.lower().endswith(files.SUFFIXES) else name + ".md" for name in targets)


def _read(kind: FileKind, found: Found, day: date | None) -> PageFile | None:
    try:
        return PageFile(kind, found, files.read_text(found.path), day)
    except (OSError, BadInput):
        return None
