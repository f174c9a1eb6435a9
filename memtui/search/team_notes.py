"""Team notes in the form in which search and retrieval read a note's file."""

from __future__ import annotations

from functools import cached_property, lru_cache

from memtui.notes.cache import CachedFile
from memtui.notes.files import FileInfo
from memtui.search.corpus import Excerpt, SearchableFile
from memtui.search.query import haystack
from memtui.store import team_notes as rows
from memtui.store.database import Database
from memtui.store.team_notes import PREFIX, Version
from memtui.text.sanitize import headline
from memtui.text.terms import terms

_REMEMBERED = 10_000


class TeamFile(SearchableFile):
    """`versions` are those that stand and have a text, newest first. Only the first is searched."""

    def __init__(self, versions: tuple[Version, ...], disputed: bool) -> None:
        self.versions, self.disputed, newest = versions, disputed, versions[0]
        found = FileInfo(PREFIX + newest.note, PREFIX + newest.id, len(newest.text), newest.time, "")
        super().__init__(CachedFile("note", found), haystack(newest.text))

    @cached_property
    def text(self) -> str:
        return self.versions[0].text

    @property
    def author(self) -> str:
        return self.versions[0].author

    def _pages_of(self, raw: str) -> list[Excerpt]:
        id, title = self.found.file, headline(raw)
        page = Excerpt("note", id, id, title, "", raw, 1, self.found.modified, terms(title), terms(raw))
        return [page._replace(author=self.author, disputed=self.disputed)]


def team_files(db: Database, remote: str) -> list[TeamFile]:
    """The notes that are not pruned, the latest changed first."""
    return list(filter(None, (_file(tuple(heads)) for heads in rows.heads(db, remote).values())))


@lru_cache(maxsize=_REMEMBERED)
def _file(heads: tuple[Version, ...]) -> TeamFile | None:
    by_text = {head.text: head for head in reversed(heads)}
    written = tuple(head for head in heads if head.text and by_text[head.text] is head)
    return TeamFile(written, len(by_text) > 1) if written else None
