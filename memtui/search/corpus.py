"""What search and retrieval read: the index of episodes, and each project's notes and daily logs.

Notes are listed afresh each time, so no edit can be missed. To stay fast, files are filtered by substring,
and only the few that may be shown are parsed and redacted.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from memtui.errors import BadInput
from memtui.notes import files
from memtui.notes.cache import CachedFile, NoteCache
from memtui.notes.files import FileInfo
from memtui.search.haystacks import haystacks
from memtui.search.index import SearchIndex
from memtui.search.query import haystack
from memtui.store.checkouts import shared_as
from memtui.store.scope import Scope
from memtui.text.markdown import bare_lines
from memtui.text.sanitize import one_line
from memtui.text.terms import spaced_terms, terms
from memtui.trajectories.library import Library

if TYPE_CHECKING:
    from memtui.meaning.space import Sense
    from memtui.search.team_notes import TeamFile

# The usual form of an index line, when nothing is indented under it.
_LISTING = re.compile(r"(?m)^[-*] \[[^\]\n]{1,200}\]\([^)\n]{1,200}\.md\)[^\r\n]*+(?!\r?\n[ \t])")


class Excerpt(NamedTuple):
    """A note, an entry of the index, or a section of a daily log or of the rules. Secrets are redacted."""

    kind: Literal["note", "log"]
    id: str
    file: str
    title: str
    summary: str  # a note's description and file name, which are not in `text`
    text: str
    line: int  # where `text` starts in the file
    time: float | None
    title_terms: list[str]
    terms: list[str]  # of all of it
    points_at: tuple[str, ...] = ()  # the file that an index line opens with a link to
    author: str = ""  # of a team note
    disputed: bool = False  # another version of that note stands too


class SearchableFile:
    """A file with its `haystack`. It is parsed and redacted on first use of `pages`."""

    def __init__(self, cached: CachedFile, hay: bytes) -> None:
        self.kind, self.found, self.day, self.hay = cached.kind, cached.found, cached.day, hay
        self._cached = cached

    @cached_property
    def text(self) -> str:
        """Empty if the file has gone since it was listed."""
        try:
            return self._cached.text
        except (OSError, BadInput):
            return ""

    @cached_property
    def pages(self) -> list[Excerpt]:
        return self._pages_of(self.text)

    @cached_property
    def own_pages(self) -> list[Excerpt]:
        """Without the index's lines that only point at a note, most of which are not even parsed."""
        if self.kind != "index":
            return self.pages
        return [page for page in self._pages_of(_LISTING.sub("", self.text)) if not page.points_at]

    @cached_property
    def gists(self) -> dict[str, str]:
        """What is embedded of each note or entry, by its id. Daily logs are not."""
        from memtui.text.gists import of_note

        pages = [] if self.kind == "log" else self.own_pages
        return {page.id: of_note(page.summary.partition("\n")[0], page.text) or page.title for page in pages}

    def _pages_of(self, raw: str) -> list[Excerpt]:
        from memtui.notes import daily_logs, frontmatter, index, parse

        text, file = files.shown(raw), self.found.file
        if self.kind == "log":
            return [
                self._page(f"{file}:{s.line}", f"{self.day} {s.heading}".strip(), "", s.text, s.line)
                for s in daily_logs.sections(text)
            ]
        if self.kind == "rules":
            return [
                self._page(file, s.heading or file, "", s.text, s.line) for s in daily_logs.sections(text)
            ]
        lines = bare_lines(text)
        if self.kind == "index":
            listed = (parse.entry_note(self.found, lines, e) for e in parse.find_entries(file, lines))
            pages = (self._page(note.id, note.name, note.heading, note.body, note.line) for note in listed)
            return [page._replace(points_at=index.listed_files(page.text)) for page in pages]
        note = parse.file_note(self.found, lines, frontmatter.parse(lines))
        page = self._page(file, note.name, f"{note.description}\n{files.stem(file)}", note.body, note.line)
        return [page._replace(time=note.modified)]

    def _page(self, id: str, title: str, summary: str, text: str, line: int) -> Excerpt:
        time = self.found.modified
        if self.day:
            time = datetime(self.day.year, self.day.month, self.day.day, 12).timestamp()
        head = terms(f"{title} {summary}")
        kind: Literal["note", "log"] = "log" if self.day else "note"
        return Excerpt(
            kind, id, self.found.file, one_line(title), summary, text, line, time, head, head + terms(text)
        )


class LoadedText:
    """What the agent is given at the start of every session: its rules, and the index up to a limit."""

    def __init__(self, scope: Scope, index: str | None, rules: list[str]) -> None:
        """`index` is None for an agent that loads none of it."""
        from memtui.notes.index import claude_budget, openclaw_budget, openclaw_limit

        if index is None:
            budget, index = claude_budget("")._replace(cut=1), ""
        elif scope.project.kind == "openclaw":
            budget = openclaw_budget(index, openclaw_limit(scope.locations.openclaw))
        else:
            budget = claude_budget(index)
        self.loads = budget.loads  # by the index's line number
        self.index = "\n".join(line for number, line in enumerate(bare_lines(index), 1) if self.loads(number))
        self.text = "\n".join([self.index, *rules])

    @cached_property
    def _terms(self) -> str:
        return " " + spaced_terms(self.text)

    def says(self, text: str) -> bool:
        """Whether the terms of `text` are loaded already, in this order."""
        return bool(text.strip()) and " " + spaced_terms(text) in self._terms


class SearchableNotes:
    """One project's files, read through its `NoteCache`. An unreadable one is left to lint to report."""

    def __init__(self, cache: NoteCache) -> None:
        self.project, self._cache = cache.scope.project, cache
        self._searchable: dict[CachedFile, SearchableFile] = {}

    def files(self) -> list[SearchableFile]:
        """Notes, daily logs, the index and team notes."""
        listed, known = self._cache.scan()[0], self._searchable
        if listed != list(known):
            found = haystacks(
                self._cache.scope, listed, lambda f: known[f].hay if f in known else _haystack(f)
            )
            self._searchable = {f: known.get(f) or SearchableFile(f, hay) for f, hay in found.items()}
        return [*self._searchable.values(), *self.team_files()]

    def team_files(self) -> list[TeamFile]:
        """The latest changed first."""
        db = self._cache.scope.db
        if not (remote := shared_as(db, self.project.key)):
            return []
        from memtui.search.team_notes import team_files

        return team_files(db, remote)

    def gists(self) -> dict[str, str]:
        return {id: gist for file in self.files() for id, gist in file.gists.items()}

    def rules(self) -> list[SearchableFile]:
        rules = files.rules(self.project, self._cache.scope.locations)
        listed = [CachedFile("rules", FileInfo(rule.file, str(rule.path), 0, 0.0, "")) for rule in rules]
        return list(self._readable(listed).values())

    def loaded(self, index: str | None = None) -> LoadedText:
        """What the agent has loaded. Pass the text of the index if it has been read already."""
        scope = self._cache.scope
        if scope.receiver and self.project.kind == "claude":
            return LoadedText(scope, None, self._rules_loaded_by(scope.receiver))
        if index is None:
            found = files.scan(self.project, first=0).index
            read = self._readable([CachedFile("index", found)] if found else [])
            index = "".join(file.text for file in read.values())
        return LoadedText(scope, index, [file.text for file in self.rules()])

    def _rules_loaded_by(self, agent: str) -> list[str]:
        """Only the project's files that it always loads. Saying a thing twice is the lesser harm."""
        from memtui.trajectories import connection
        from memtui.trajectories.agents import stated

        loads = stated(agent, "RULES", connection) or connection.Rules(())
        names = set(loads.project).difference(loads.formerly)
        return [file.text for file in self.rules() if file.found.file in names]

    def _readable(self, listed: list[CachedFile]) -> dict[CachedFile, SearchableFile]:
        found = {}
        for cached in listed:
            with suppress(OSError, BadInput):
                found[cached] = self._searchable.get(cached) or SearchableFile(cached, _haystack(cached))
        return found


def _haystack(file: CachedFile) -> bytes:
    return haystack(f"{file.found.file} {file.text}")


class Corpus(NamedTuple):
    scope: Scope
    library: Library
    search_index: SearchIndex
    notes: Callable[[], list[SearchableNotes]]  # one for each project in scope
    sense: Callable[[str], Sense | None]  # of a task or query, if matching by meaning is on
