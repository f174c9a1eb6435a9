"""Sync one shared project: find where it stands on the server, send, receive, and move the cursor."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from memtui.store import team_shares
from memtui.store.scope import Scope
from memtui.store.team_shares import Cursor, Membership, Share
from memtui.team import projects
from memtui.team.link import Feed, Link, Progress
from memtui.team.reports import ProjectReport
from memtui.team.server import Server

_STANDING = """
SELECT memtui.is_member() AS member, %(remote)s = ANY (memtui.readable()) AS readable, p.members,
       s.token, s.ended,
       CASE WHEN w.xmin = w.xid::xid THEN w.token END AS witness
FROM (SELECT) one
LEFT JOIN memtui.projects p ON p.remote = %(remote)s
LEFT JOIN memtui.sharers s ON (s.project, s.author) = (%(remote)s, memtui.me())
LEFT JOIN memtui.witnesses w ON (w.project, w.author, w.origin) = (%(remote)s, memtui.me(), %(origin)s)
"""


class ProjectSync:
    def __init__(
        self,
        server: Server,
        scope: Scope,
        joined: Membership,
        share: Share,
        feeds: Sequence[Feed],
        progress: Progress,
    ) -> None:
        self._server, self._scope, self._db, self._joined = server, scope, scope.db, joined
        self._share, self._feeds, self._progress = share, feeds, progress
        self._sent, self._received = Counter[str](), Counter[str]()
        self._erased_there = self._erased_here = 0
        self._notices: list[str] = []

    def run(self) -> ProjectReport:
        standing, cursor = self._standing(), team_shares.cursor(self._db, self._share.remote)
        holds = cursor is not None and cursor.witness == standing.witness
        is_on = self._share.state in ("shared", "lost")
        if is_on and standing.ended:
            self._notices.append("it was unshared from another of your machines")
            self._set_state("ending")
        elif is_on and not holds and standing.member:
            standing = self._restored(standing)
            if cursor is not None:
                self._notices.append("the server may have been restored; check its members and limits")
        if self._share.state in ("ending", "ended"):
            self._end(standing, holds)
        elif not standing.readable:
            self._lose()
        else:
            if self._share.state == "lost":
                self._set_state("shared")
            goes_on = cursor and holds and standing.token == self._share.token
            self._exchange(self._link(cursor.snapshot if cursor and goes_on else None))
            team_shares.set_synced(
                self._db, self._share.remote, time.time(), standing.token or "", standing.members
            )
        return ProjectReport(
            self._share.remote,
            self._share.state,
            dict(+self._sent),
            dict(+self._received),
            self._erased_there,
            self._erased_here,
            tuple(self._notices),
        )

    def _standing(self) -> Any:
        return self._server.row(_STANDING, {"remote": self._share.remote, "origin": self._joined.origin})

    def _restored(self, standing: Any) -> Any:
        """A server that went back in time may lack the project, or that this member shares it."""
        share = self._share
        if not standing.readable and share.state == "shared":
            projects.add(self._server, share.remote, share.readers)
        if standing.token is None and self._standing().readable:
            projects.begin_sharing(self._server, share.remote, share.token)
        return self._standing()

    def _exchange(self, link: Link) -> None:
        for feed in self._feeds:
            self._erased_there += feed.erase(link)
        for feed in self._feeds:
            self._sent[feed.noun] += feed.push(link)
        with link.reading() as snapshot:
            for feed in self._feeds:
                stored, erased = feed.pull(link)
                self._received[feed.noun] += stored
                self._erased_here += erased
        self._notices += link.problems
        if link.afresh or link.has_written or link.has_read:
            self._witness(snapshot)

    def _lose(self) -> None:
        if self._share.state != "lost":
            self._notices.append("you may no longer read it, so the others' work was erased here")
            self._set_state("lost")
        link = self._link(None)
        for feed in self._feeds:
            self._erased_here += feed.drop(link.remote)
            self._erased_there += feed.erase(link)

    def _end(self, standing: Any, holds: bool) -> None:
        """Withdraw everything, and again if a restored server brings it back."""
        link, is_news = self._link(None), self._share.state == "ending"
        if is_news:
            self._erased_here += sum(feed.drop(link.remote) for feed in self._feeds)
        # With another token, another of the member's machines has shared it again.
        if is_news or (not holds and standing.token == self._share.token):
            with link.writing():
                projects.end_sharing(self._server, link.remote)
                self._erased_there += sum(feed.withdraw(link) for feed in self._feeds)
        # What another machine still shares must lose what is forgotten on this one.
        elif standing.ended is False and self._share.erasures != self._share.told:
            self._erased_there += sum(feed.erase(link) for feed in self._feeds)
        if is_news:
            team_shares.set_synced(self._db, link.remote, time.time(), standing.token or "", None)
            self._set_state("ended")
        if standing.member and (is_news or link.has_written or not holds):
            self._witness("")

    def _witness(self, snapshot: str) -> None:
        token = os.urandom(12).hex()
        self._server.run(
            "INSERT INTO memtui.witnesses (project, origin, token) VALUES (%s, %s, %s)"
            " ON CONFLICT (project, author, origin) DO UPDATE SET token = excluded.token, xid = excluded.xid",
            (self._share.remote, self._joined.origin, token),
        )
        team_shares.set_cursor(self._db, self._share.remote, Cursor(snapshot, token))

    def _link(self, since: str | None) -> Link:
        return Link(self._server, self._scope, self._joined, self._share, since or None, self._progress)

    def _set_state(self, state: team_shares.ShareState) -> None:
        team_shares.set_state(self._db, self._share.remote, state)
        self._share = self._share._replace(state=state)
