"""One project's side of one sync, and what a synced table has to provide."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from memtui.store import team_shares
from memtui.store.scope import Scope
from memtui.store.team_shares import Cursor, Membership, Share

if TYPE_CHECKING:
    from memtui.team.server import Server

Progress = Callable[[int, int], None]

# The last condition leaves out rows that a dump brought from a server whose transaction ids were ahead.
_SINCE = (
    " AND xid >= pg_snapshot_xmin(%(since)s::pg_snapshot)"
    " AND NOT pg_visible_in_snapshot(xid, %(since)s::pg_snapshot)"
    " AND xid < pg_snapshot_xmax(%(now)s::pg_snapshot)"
)


class Link:
    """`scope` is the shared project's. Raising from `progress` stops the sync and keeps what was done."""

    def __init__(
        self,
        server: Server,
        scope: Scope,
        joined: Membership,
        share: Share,
        since: str | None,
        progress: Progress,
    ) -> None:
        self.server, self.scope, self.share, self.progress = server, scope, share, progress
        self.remote, self.me, self.origin = share.remote, joined.role, joined.origin
        self.afresh = since is None
        """Nothing is known of what the server holds: send it all again, and erase nothing for its absence."""
        self.problems: list[str] = []
        self.has_written = self.has_read = False
        self._since, self._now = since, ""

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction on the server. If the sync does not reach its end, the next one starts afresh."""
        if not self.has_written:
            team_shares.set_cursor(self.scope.db, self.remote, Cursor("", ""))
            self.has_written = True
        with self.server.transaction():
            # One person's machines take turns.
            self.server.run(
                "SELECT pg_advisory_xact_lock(hashtext(%s), hashtext(%s))", (self.remote, self.me)
            )
            yield

    @contextmanager
    def reading(self) -> Iterator[str]:
        """Yields the cursor that holds once all that `changed` gives inside has been stored."""
        with self.server.snapshot() as self._now:
            yield self._now

    def changed(self, table: str, columns: str) -> Iterator[Any]:
        """The project's rows written since the cursor, with `author`, `id`, `origin` and `erased`."""
        sql = f"SELECT author, id, origin, erased, {columns} FROM memtui.{table} WHERE project = %(project)s"
        values = {"project": self.remote, "since": self._since, "now": self._now}
        for row in self.server.stream(sql + ("" if self.afresh else _SINCE), values):
            self.has_read = True
            yield row


class Feed(Protocol):
    """One synced table. A sync may be killed anywhere, so each of these has to be safe to repeat."""

    noun: str  # what a report calls one row

    def push(self, link: Link) -> int:
        """Send what is new, inside `link.writing()`. Returns how many rows."""

    def erase(self, link: Link) -> int:
        """Erase from the server what must not be there. It comes first, and also once access is lost."""

    def pull(self, link: Link) -> tuple[int, int]:
        """Store `link.changed(...)`. Returns how many rows were stored, and how many erased here."""

    def withdraw(self, link: Link) -> int:
        """Erase from the server all that this member shared of the project."""

    def drop(self, remote: str) -> int:
        """Erase here all that came from the server for the project."""
