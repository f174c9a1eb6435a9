"""Which remote a project is shared under, and which of its sessions may leave the machine."""

from __future__ import annotations

import re
from typing import NamedTuple

from memtui.errors import BadInput, NotFound
from memtui.git import remote_of
from memtui.projects import is_excluded
from memtui.store import checkouts, pulled, team_sent, trajectories
from memtui.store.formats import digest
from memtui.store.scope import Scope
from memtui.store.team_sent import Sent
from memtui.store.trajectories import UNREAD
from memtui.team.sessions import OwnSession, SharedSessions
from memtui.text.sanitize import well_formed
from memtui.trajectories.library import Library
from memtui.trajectories.sessions import root_id


class Candidate(NamedTuple):
    session: OwnSession
    sent: Sent  # what to remember once the server has it


def remotes(scope: Scope) -> dict[str, str]:
    """Each checkout's remote: what git says now, or else what it said last."""
    known = checkouts.listed(scope.db)
    return {
        key: well_formed(remote_of(key)) or (known[key].remote if key in known else "")
        for key in scope.checkouts_of(scope.project.key)
    }


def remote_of_project(scope: Scope) -> str:
    return next(filter(None, remotes(scope).values()), "")


def shared_checkouts(scope: Scope, remote: str) -> list[str]:
    """Never one with another remote, though it was joined by hand or its folder now holds another clone."""
    found = remotes(scope)
    if found[scope.project.key] not in (remote, ""):
        return []
    if is_excluded(scope.project.key, scope.settings.sync.exclude):
        return []
    return sorted(key for key, own in found.items() if own in (remote, ""))


def name_of(id: str) -> int:
    """What a session is forgotten or kept private as. Rewritten copies of a log add `~2` to its id."""
    return digest(re.sub(r"~\d+$", "", id))


def root_of(scope: Scope, id: str, *, may_be_gone: bool = False) -> str:
    """The id under which the session with this trajectory is shared. It has to be the user's own."""
    db = scope.db
    try:
        found = Library(scope._replace(everything=True)).trajectory(id)
    except NotFound:
        if may_be_gone and name_of(id) in team_sent.private(db):
            return id
        raise
    if found.author:
        raise BadInput(f"{found.id} is {found.author}'s; `memtui forget` erases it from this machine")
    row = trajectories.find(db, found.id, found.project)
    root = root_id(row, lambda parent: trajectories.find(db, parent)) if row else found.id
    return root.rpartition("@")[0] if found.machine else root


def candidates(scope: Scope, sessions: SharedSessions, keys: list[str]) -> tuple[list[Candidate], int]:
    """The sessions of these checkouts that may be sent, and how many more are private."""
    if not keys:
        return [], 0
    # One whose log is still being read is sent afterwards.
    allowed = {row.key for row in pulled.logged(scope.db, keys) if row.unread != UNREAD}
    private, embedded = team_sent.private(scope.db), team_sent.embedded(scope.db, keys)
    every = [
        Candidate(
            own,
            Sent(
                digest(own.id),
                name_of(own.id),
                name_of(own.root),
                digest(repr((own.digest, embedded.get(own.key)))),
            ),
        )
        for own in sessions.own()
        if own.key in allowed
    ]
    public = [one for one in every if private.isdisjoint((one.sent.name, one.sent.root))]
    return public, len(every) - len(public)
