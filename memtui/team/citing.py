"""Sync rows that are about sessions, and that last only while all of those are shared."""

from __future__ import annotations

import json
from collections.abc import Iterable
from hashlib import sha256
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from memtui.store import team_citing
from memtui.store.formats import digest
from memtui.store.scope import Scope
from memtui.team.incoming import local_id, shown_name
from memtui.team.link import Link

Session = tuple[str, str]  # a member, and their id for it
_STORED_AT_ONCE = 500
_MOST_CITED, _LONGEST_NAME = 1_000, 500


class Outbound(NamedTuple):
    cites: tuple[Session, ...]
    content: dict[str, object]  # by column
    stands: bool = True  # otherwise it was taken back

    @property
    def fits(self) -> bool:
        """Whether the server would take it. A row that it refused would stop every sync."""
        return len(self.cites) <= _MOST_CITED and all(len(name) <= _LONGEST_NAME for _, name in self.cites)

    @property
    def id(self) -> str:
        """A row never changes: other content is another row."""
        return sha256(json.dumps([self.cites, self.content]).encode()).hexdigest()[:32]


class CitingFeed:
    """Each sync compares what should be on the server with what is, so a kill leaves nothing to remember.

    The server erases a row together with any session that it cites, whoever's that is.
    """

    noun: str
    TABLE: ClassVar[str]
    LOCAL: ClassVar[team_citing.Table]
    COLUMNS: ClassVar[tuple[str, ...]]

    def __init__(self, scope: Scope) -> None:
        self._scope, self._db = scope, scope.db
        self._keys = scope.checkouts_of(scope.project.key)

    def outbound(self, me: str) -> list[Outbound]:
        raise NotImplementedError

    def store(self, link: Link, author: str, row: Any, cited: list[tuple[int, str] | None]) -> bool:
        """Keep a row, and say whether it is news. `cited` has the key and id of each session that is here."""
        raise NotImplementedError

    def erase(self, link: Link) -> int:
        if not (held := self._held(link)):
            return 0
        stands = {row.id: row.stands for row in self.outbound(link.me)}
        # What this machine never knew is another machine's to erase.
        going = [id for id, origin in held.items() if not stands.get(id, origin != link.origin)]
        if going:
            with link.writing():
                self._erase(link, going)
        return len(going)

    def push(self, link: Link) -> int:
        rows = {row.id: row for row in self.outbound(link.me) if row.stands and row.fits}
        held = self._held(link) if rows else {}
        new = [row for id, row in rows.items() if id not in held]
        shared = _shared(link, {session for row in new for session in row.cites})
        if new := [row for row in new if shared.issuperset(row.cites)]:
            columns = ("origin", "cites", *self.COLUMNS)
            with link.writing():
                link.server.run_many(
                    f"INSERT INTO memtui.{self.TABLE} (project, id, {', '.join(columns)})"
                    f" VALUES (%s, %s{', %s' * len(columns)}) ON CONFLICT (project, author, id) DO UPDATE SET"
                    f" erased = NULL, {', '.join(f'{name} = excluded.{name}' for name in columns)}",
                    [
                        (link.remote, row.id, link.origin, _cites(row), *map(row.content.get, self.COLUMNS))
                        for row in new
                    ],
                )
        return len(new)

    def pull(self, link: Link) -> tuple[int, int]:
        db, keys = self._db, self._keys
        rows, stored, erased = link.changed(self.TABLE, ", ".join(("cites", *self.COLUMNS))), 0, 0
        while page := list(islice(rows, _STORED_AT_ONCE)):
            with db.transaction():
                for row in page:
                    author = shown_name(row.author)
                    was_here = team_citing.delete(db, self.LOCAL, link.remote, author, row.id)
                    if row.erased is not None:
                        erased += was_here and row.origin != link.origin
                        continue
                    cited = [
                        team_citing.trajectory_named(db, keys, local_id(member, id), id)
                        for member, id in row.cites
                    ]
                    stored += self.store(link, author, row, cited) and not was_here
        if erased:
            db.checkpoint()  # the write-ahead log still holds their text
        return stored, erased

    def withdraw(self, link: Link) -> int:
        return self._erase(link, list(self._held(link)))

    def drop(self, remote: str) -> int:
        return team_citing.delete_all(self._db, self.LOCAL, remote)

    def _held(self, link: Link) -> dict[str, str]:
        """The origin of each of this member's rows, by id."""
        sql = f"SELECT id, origin FROM memtui.{self.TABLE} WHERE project = %s AND author = %s"
        return dict(link.server.rows(sql + " AND erased IS NULL", (link.remote, link.me)))

    def _erase(self, link: Link, ids: list[str]) -> int:
        emptied = ", ".join(f"{name} = NULL" for name in ("cites", *self.COLUMNS))
        return link.server.run(
            f"UPDATE memtui.{self.TABLE} SET erased = 'withdrawn', {emptied}"
            " WHERE project = %s AND author = %s AND id = ANY (%s)",
            (link.remote, link.me, ids),
        )


def _shared(link: Link, sessions: Iterable[Session]) -> set[Session]:
    """Those that the server has, which no private or forgotten one is."""
    if not (wanted := list(sessions)):
        return set()
    rows = link.server.rows(
        "SELECT author, name FROM memtui.sessions JOIN unnest(%s::text[], %s::text[]) AS wanted (author, id)"
        " USING (author, id) WHERE project = %s AND erased IS NULL",
        ([member for member, _ in wanted], [str(digest(name)) for _, name in wanted], link.remote),
    )
    return {(row.author, row.name) for row in rows}


def _cites(row: Outbound) -> list[list[str]]:
    return [list(session) for session in row.cites]
