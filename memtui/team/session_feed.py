"""The synced table of sessions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from memtui.errors import MemtuiError, NotFound
from memtui.search.index import SearchIndex
from memtui.store import pulled, team_sent, team_shares
from memtui.store.formats import digest
from memtui.store.scope import Scope
from memtui.team import episode_rows, record, selection
from memtui.team.errors import Refused, ServerAway
from memtui.team.incoming import Arrival, local_id
from memtui.team.link import Link
from memtui.team.selection import Candidate, name_of
from memtui.team.sessions import SharedSessions
from memtui.text.sanitize import one_line

_SENT_AT_ONCE = 25
_RECEIVED_AT_ONCE, _BYTES_AT_ONCE = 200, 2 << 20
_MINE = "project = %(project)s AND author = %(me)s"
# Any other reason for an erasure keeps a session from being sent again.
_UNSHARED = "unshared"


class SessionFeed:
    noun = "session"

    def __init__(self, scope: Scope, index: SearchIndex) -> None:
        self._scope, self._db, self._sessions = scope, scope.db, SharedSessions(scope, index)

    def erase(self, link: Link) -> int:
        share = link.share
        if share.told == share.erasures and not link.afresh:
            return 0
        forgotten, private = team_sent.forgotten(self._db, self._keys), team_sent.private(self._db)
        names = {str(id): {row.name, row.root} for id, row in team_sent.listed(self._db, link.remote).items()}
        # A generic record is forgotten under its checkout, which may have left the project since it was sent.
        if apart := (team_sent.forgotten(self._db, None) - forgotten) & set().union(*names.values()):
            forgotten |= apart - {name_of(row.id) for row in pulled.logged(self._db, self._keys)}
        lifted = team_sent.private(self._db, lifted=True)
        allowed = [*map(str, lifted), *(id for id, own in names.items() if own & lifted)]
        for row in link.server.rows(
            f"SELECT id, name, root, erased FROM memtui.sessions WHERE {_MINE}", _mine(link)
        ):
            if row.erased is None:
                # What came from another of the member's machines is forgotten under the id that it has here.
                ids = [row.name, row.root]
                names[row.id] = {*map(name_of, ids), *(digest(local_id(link.me, id)) for id in ids)}
            elif row.erased != _UNSHARED:
                names.pop(row.id, None)
        reasons = {id: "private" for id, own in names.items() if own & private}
        reasons |= {id: "forgotten" for id, own in names.items() if own & forgotten}
        erased = 0
        if reasons or allowed:
            with link.writing():
                link.server.run(
                    f"UPDATE memtui.sessions SET erased = '{_UNSHARED}'"
                    f" WHERE {_MINE} AND erased = 'private' AND id = ANY (%(ids)s)",
                    _mine(link, ids=allowed),
                )
                erased = _erase(link, reasons)
        team_shares.set_told(self._db, link.remote, share.erasures)
        return erased

    def push(self, link: Link) -> int:
        keys = selection.shared_checkouts(self._scope, link.remote)
        if not keys:
            link.problems.append(
                f"nothing is sent, as {link.share.project} is excluded or has another remote"
            )
        stamp = digest(repr((self._sessions.stamp(), keys, sorted(team_sent.private(self._db)))))
        if stamp == link.share.stamp and not link.afresh:
            return 0
        known = {id: row.made for id, row in team_sent.listed(self._db, link.remote).items()}
        every = selection.candidates(self._scope, self._sessions, keys)[0]
        due = [one for one in every if link.afresh or known.get(one.sent.id) != one.sent.made]
        sent = 0
        for start in range(0, len(due), _SENT_AT_ONCE):
            link.progress(start, len(due))
            sent += self._send(link, due[start : start + _SENT_AT_ONCE], known)
        team_shares.set_stamp(self._db, link.remote, stamp)
        return sent

    def _send(self, link: Link, batch: Sequence[Candidate], known: Mapping[int, int | None]) -> int:
        # Noted first, so that whatever may have reached the server can be erased from it.
        new = [one.sent._replace(made=None) for one in batch if one.sent.id not in known]
        team_sent.put(self._db, link.remote, new)
        sent, failed = 0, set()
        with link.writing():
            ids = [str(id) for one in batch for id in (one.sent.id, one.sent.root)]
            sql = f"SELECT id, origin, erased, made, size FROM memtui.sessions WHERE {_MINE}"
            sql += " AND id = ANY (%(ids)s)"
            held = {int(row.id): row for row in link.server.rows(sql, _mine(link, ids=ids))}
            barred = {id for id, row in held.items() if row.erased not in (None, _UNSHARED)}
            barred |= team_sent.private(self._db)
            for one in batch:
                if barred.isdisjoint((one.sent.id, one.sent.root)):
                    has_changed = known.get(one.sent.id) not in (None, one.sent.made)
                    try:
                        with link.server.transaction():
                            sent += self._send_one(link, one, held.get(one.sent.id), has_changed)
                    except (ServerAway, Refused):
                        raise
                    except MemtuiError as error:  # it must not hold up the others
                        link.problems.append(f"{one_line(one.session.id, 60)}: not sent: {error}")
                        failed.add(one)
        team_sent.put(self._db, link.remote, [one.sent for one in batch if one not in failed])
        return sent

    def _send_one(self, link: Link, one: Candidate, held: Any, has_changed: bool) -> bool:
        if held and held.made == one.sent.made:
            return False
        try:
            exported = self._sessions.export(one.session.key)
        except NotFound:  # forgotten since it was listed
            return False
        is_another_copy = held and held.erased is None and held.origin != link.origin
        if is_another_copy and episode_rows.size_of(exported) + has_changed <= held.size:
            return False
        episode_rows.write(link, one, exported, team_sent.vectors_of(self._db, one.session.key))
        return True

    def pull(self, link: Link) -> tuple[int, int]:
        wanted, gone, allowed = [], set(), []
        for row in link.changed("sessions", "name, digest"):
            if row.erased is not None:
                gone.add((row.author, row.id))
                # Another of the member's machines may have let a private session be shared again.
                allowed += [row.id] * ((row.author, row.erased) == (link.me, _UNSHARED))
            elif (row.author, row.origin) != (link.me, link.origin):
                wanted.append(row)
        team_sent.set_unsent(self._db, link.remote, allowed)
        keys, stored = self._keys, 0
        for start in range(0, len(wanted), _RECEIVED_AT_ONCE):
            link.progress(start, len(wanted))
            batch = wanted[start : start + _RECEIVED_AT_ONCE]
            here = (pulled.find(self._db, keys, local_id(row.author, row.name)) for row in batch)
            due = [
                row for row, held in zip(batch, here, strict=True) if not held or held.digest != row.digest
            ]
            for arrivals in _arrivals(link, due):
                added = self._sessions.add(arrivals)
                stored += added.sessions
                link.problems += map(str, added.problems)
        held = self._sessions.held() if gone else []
        going = [(member, id) for member, id in held if (member, str(digest(id))) in gone]
        erased = self._sessions.erase([*going, *(self._sessions.lost() if link.afresh else ())])
        if link.has_read:
            self._sessions.index()
        return stored, erased

    def withdraw(self, link: Link) -> int:
        held = link.server.rows(f"SELECT id, erased FROM memtui.sessions WHERE {_MINE}", _mine(link))
        ids = {*map(str, team_sent.listed(self._db, link.remote)), *(row.id for row in held)}
        return _erase(link, dict.fromkeys(ids - {row.id for row in held if row.erased}, _UNSHARED))

    def drop(self, remote: str) -> int:
        return self._sessions.erase(self._sessions.held())

    @property
    def _keys(self) -> list[str]:
        return self._scope.checkouts_of(self._scope.project.key)


def _mine(link: Link, **more: object) -> dict[str, object]:
    return {"project": link.remote, "me": link.me, "origin": link.origin, **more}


def _erase(link: Link, reasons: Mapping[str, str]) -> int:
    """Returns how many had content. One that a restored server lacks is marked too, for those who have it."""
    values = _mine(link, ids=list(reasons), reasons=list(reasons.values()))
    given = "unnest(%(ids)s::text[], %(reasons)s::text[]) AS given (key, reason)"
    live = (
        f"SELECT count(*) AS n FROM memtui.sessions WHERE {_MINE} AND erased IS NULL AND id = ANY (%(ids)s)"
    )
    count = int(link.server.row(live, values).n)
    link.server.run(
        f"UPDATE memtui.sessions SET erased = reason FROM {given} WHERE {_MINE} AND id = key", values
    )
    link.server.run(
        "INSERT INTO memtui.sessions (project, id, origin, erased)"
        f" SELECT %(project)s, key, %(origin)s, reason FROM {given}"
        " WHERE %(project)s = ANY ((SELECT memtui.readable())::text[]) ON CONFLICT DO NOTHING",
        values,
    )
    return count


def _arrivals(link: Link, due: Sequence[Any]) -> Iterator[list[Arrival]]:
    """These sessions with their episodes, a few megabytes at a time."""
    if not due:
        return
    sized = link.server.rows(
        "SELECT s.author, s.id, s.origin, s.name, s.header, (SELECT sum(octet_length(record))"
        " FROM memtui.episodes e WHERE (e.project, e.author, e.session) = (s.project, s.author, s.id))"
        " AS bytes FROM unnest(%s::text[], %s::text[]) AS due (author, id)"
        " JOIN memtui.sessions s ON (s.project, s.author, s.id) = (%s, due.author, due.id)",
        ([row.author for row in due], [row.id for row in due], link.remote),
    )
    page, size = [], 0
    for row in sized:
        if row.id != str(digest(row.name)) or not 0 < (row.bytes or 0) <= record.MOST_BYTES:
            link.problems.append(f"{local_id(row.author, row.name)}: left out: it is damaged or too large")
            continue
        page.append(row)
        if (size := size + row.bytes) >= _BYTES_AT_ONCE:
            yield _with_episodes(link, page)
            page, size = [], 0
    if page:
        yield _with_episodes(link, page)


def _with_episodes(link: Link, page: Sequence[Any]) -> list[Arrival]:
    rows = link.server.rows(
        "SELECT due.at, e.record FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY AS due (author, id, at),"
        " LATERAL (SELECT place, record FROM memtui.episodes"
        " WHERE (project, author, session) = (%s, due.author, due.id) OFFSET 0) e ORDER BY due.at, e.place",
        ([row.author for row in page], [row.id for row in page], link.remote),
    )
    records = {at: [row.record for row in own] for at, own in groupby(rows, lambda row: row.at)}
    return [
        Arrival(row.author, row.origin, row.name, [row.header, *records[at]], row.author == link.me)
        for at, row in enumerate(page, 1)
    ]
