"""Sync the versions of team notes, and read the server's for a search."""

from __future__ import annotations

import time
from itertools import islice
from typing import TYPE_CHECKING, Any

from memtui.notes.files import shown
from memtui.search.filters import Filters
from memtui.search.finder import Hit
from memtui.search.index import SearchIndex
from memtui.search.query import MAX_QUERY, parse, with_prefix
from memtui.store import team_notes as rows
from memtui.store.locks import sync_lock
from memtui.store.scope import Scope
from memtui.store.team_notes import LONGEST_TEXT, PREFIX, Version
from memtui.sync.erasing import erase
from memtui.team.incoming import shown_name
from memtui.team.link import Link
from memtui.text.dates import local_day
from memtui.text.sanitize import headline, one_line, plain
from memtui.text.truncate import clip

if TYPE_CHECKING:
    from memtui.team.server import Server

_STORED_AT_ONCE = 500
# A version that was withdrawn comes back when its author shares again. Any other stays as it is.
_ADD = """
INSERT INTO memtui.note_versions AS old (project, origin, id, note, parents, time, text)
VALUES (%s, %s, %s, %s, %s, %s, %s)
ON CONFLICT (project, id) DO UPDATE
SET erased = NULL, note = excluded.note, parents = excluded.parents,
    time = excluded.time, text = excluded.text
WHERE old.erased IS NOT NULL AND old.author = excluded.author
"""
_STANDING = """
SELECT project, author, id, note, parents, time, text FROM memtui.note_versions old
WHERE project = ANY ((SELECT memtui.readable())::text[]) AND text <> '' AND NOT EXISTS (
    SELECT FROM memtui.note_versions new
    WHERE (new.project, new.note) = (old.project, old.note) AND old.id = ANY (new.parents)
) AND (
    lower(replace(text, '_', '') COLLATE "C") LIKE ANY (%s::text[]) OR text ~ %s
) ORDER BY time DESC, id
"""
# Folding may turn these into other letters, which only memtui can tell.
_MAY_FOLD = "[^\t\n -~\u2010-\u201f\u4e00-\u9fff\uac00-\ud7a3]"


class NoteFeed:
    noun = "note version"

    def __init__(self, scope: Scope, index: SearchIndex) -> None:
        self._scope, self._db, self._index = scope, scope.db, index

    def erase(self, link: Link) -> int:
        return 0

    def push(self, link: Link) -> int:
        db, me = link.scope.db, shown_name(link.me)
        unsent = rows.take_unsent(db, link.remote, me)
        if going := rows.written_by(db, link.remote, me) if link.afresh else unsent:
            with link.writing():
                link.server.run_many(
                    _ADD,
                    [
                        (link.remote, link.origin, v.id, v.note, list(v.parents), v.time, _safe(v.text))
                        for v in going
                    ],
                )
            rows.mark_sent(db, link.remote, unsent)
        return len(unsent)

    def pull(self, link: Link) -> tuple[int, int]:
        db, stored, gone = link.scope.db, 0, []
        touched: set[str] = set()
        changed = link.changed("note_versions", "note, parents, time, text")
        while page := list(islice(changed, _STORED_AT_ONCE)):
            with db.transaction():
                for row in page:
                    if row.erased is not None:
                        gone.append((shown_name(row.author), row.id))
                    elif row.id == rows.sealed(row.id, row.parents):
                        stored += rows.add(db, link.remote, _version(row))
                        touched.add(row.note)
                    else:
                        link.problems.append(f"a malformed note by {shown_name(row.author)} was left out")
        erased = self._wiped(rows.erase(db, link.remote, gone))
        for note in sorted(touched) if stored else ():
            if len({head.text for head in rows.heads(db, link.remote, note).get(note, ())}) > 1:
                link.problems.append(
                    f"a note was changed twice at once; choose with `memtui team note {note}`"
                )
        return stored, erased

    def withdraw(self, link: Link) -> int:
        return int(link.server.row("SELECT memtui.withdraw_notes(%s) AS erased", (link.remote,)).erased)

    def drop(self, remote: str) -> int:
        return self._wiped(rows.keep_own(self._db, remote, shown_name(rows.member(self._db))))

    def _wiped(self, count: int) -> int:
        """Take deleted versions out of the database's file and its copies too."""
        if count:
            with sync_lock(self._db, self._db.patience):
                erase(self._scope, self._index)
        return count


def searchable(server: Server, query: str, filters: Filters) -> list[Hit]:
    """Readable notes that may have a word of `query`, with the whole text as the snippet."""
    words = parse(plain(query[:MAX_QUERY]))
    starts = (
        {start for word in (*words, *with_prefix(words)) for start in word.needles[0]} if words else {b""}
    )
    patterns = [f"%{start.decode(errors='ignore').strip()}%" for start in starts]
    found: dict[tuple[str, str], Hit] = {}
    for row in server.rows(_STANDING, (patterns, _MAY_FOLD)):
        if (row.project, row.note) not in found and filters.includes(row.time):
            version = _version(row)
            found[row.project, row.note] = Hit(
                "note",
                PREFIX + version.note,
                headline(version.text),
                version.text,
                one_line(row.project),
                date=str(local_day(version.time)),
                author=version.author,
            )
    return list(found.values())


def _version(row: Any) -> Version:
    # A note dated in the future would be listed first for good.
    when = min(row.time, time.time())
    return Version(row.id, row.note, tuple(row.parents), shown_name(row.author), when, _safe(row.text))


def _safe(text: str) -> str:
    return clip(shown(text).strip(), LONGEST_TEXT)
