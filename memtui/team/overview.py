"""What sharing would send, and how far each shared project has got."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtui.errors import BadInput
from memtui.search.index import SearchIndex
from memtui.store import pulled, team_notes, team_sent, team_shares
from memtui.store.scope import Scope
from memtui.store.team_shares import Membership, Share
from memtui.team import projects, selection
from memtui.team.reports import SharePlan, ShareStatus, Status
from memtui.team.sessions import SharedSessions
from memtui.trajectories.rows import trajectory_from

if TYPE_CHECKING:
    from memtui.team.server import Server


def plan(
    server: Server, scope: Scope, index: SearchIndex, joined: Membership, remote: str, only: Sequence[str]
) -> SharePlan:
    if not (keys := selection.shared_checkouts(scope, remote)):
        raise BadInput(f"{scope.project.key} is excluded in {scope.locations.config_file}")
    projects.require_members(server, only)
    known = projects.readable(server).get(remote)
    limited = sorted({joined.role, *only}) if only else known.members if known else None
    public, private = selection.candidates(scope, SharedSessions(scope, index), keys)
    going, contents = {one.session.key for one in public}, pulled.contents(scope.db, keys)
    rows = [row for row in pulled.logged(scope.db, keys) if row.key in going]
    return SharePlan(
        remote,
        joined.server,
        projects.members(server) if limited is None else limited,
        limited is not None,
        keys,
        [trajectory_from(row) for row in sorted(rows, key=lambda row: -(row.time or 0))],
        # An episode's entry is its digest alone, and a mark's is longer.
        sum(len(entry) == 1 for key in going for entry in contents.get(key, ())),
        private,
    )


def local_status(scope: Scope, index: SearchIndex, joined: Membership) -> Status:
    shares = [share for share in team_shares.listed(scope.db) if share.state != "ended"]
    each = [_status(scope.at(scope.project_for(share.project)), index, share) for share in shares]
    return Status(
        True, joined.server, joined.role, shares=tuple(each), private=len(team_sent.private(scope.db))
    )


def _status(scope: Scope, index: SearchIndex, share: Share) -> ShareStatus:
    sessions, sent = SharedSessions(scope, index), team_sent.listed(scope.db, share.remote)
    keys = selection.shared_checkouts(scope, share.remote) if share.state == "shared" else []
    return ShareStatus(
        share.remote,
        share.project,
        share.state,
        share.readers,
        share.synced,
        sum(sent.get(one.sent.id) != one.sent for one in selection.candidates(scope, sessions, keys)[0]),
        share.owes_erasures,
        dict(Counter(member for member, _ in sessions.held())),
        team_notes.count_unsent(scope.db, share.remote),
    )
