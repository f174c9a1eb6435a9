"""`Team`: what front ends do with a team. Nothing here loads psycopg or connects until it has to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from memtui.errors import BadInput, Busy, Conflict, MemtuiError
from memtui.store import team_notes, team_sent, team_shares
from memtui.store.locks import lock
from memtui.store.scope import Scope
from memtui.store.team_shares import Membership, Share
from memtui.team import projects
from memtui.team.errors import Refused, ServerAway
from memtui.team.link import Feed, Link, Progress
from memtui.team.reports import ProjectReport, SharePlan, Status, TeamReport

if TYPE_CHECKING:
    from memtui.meaning.matching import Meaning
    from memtui.search.filters import Filters
    from memtui.search.finder import Hit
    from memtui.search.index import SearchIndex
    from memtui.team.citing import CitingFeed
    from memtui.team.server import Server
    from memtui.team.setup import Setup

NO_EXTRA = 'a team needs the extra memtui[team]; run `pip install ".[team]"` in the clone'


def feeds(scope: Scope, index: SearchIndex) -> list[Feed]:
    """Every synced table, for one project."""
    from memtui.team.decisions import DecisionFeed
    from memtui.team.notes import NoteFeed
    from memtui.team.ratings import RatingFeed
    from memtui.team.session_feed import SessionFeed

    return [SessionFeed(scope, index), NoteFeed(scope, index), DecisionFeed(scope), RatingFeed(scope)]


class Team:
    """Sharing is of the current project, and a sync is of all shared ones."""

    def __init__(
        self, scope: Scope, index: Callable[[], SearchIndex], meaning: Callable[[], Meaning]
    ) -> None:
        self._meaning = meaning
        self._scope, self._db, self._index = scope.at(scope.project), scope.db, index
        # A password that came in a URL lasts as long as this object.
        self._secrets: dict[str, str] = {}

    @property
    def membership(self) -> Membership | None:
        return team_shares.membership(self._db)

    @property
    def had_password(self) -> bool:
        """Whether the URL given to `join` held one, which was not stored."""
        return bool(self._secrets)

    def init(self, url: str, members: Sequence[str] = (), remove: Sequence[str] = ()) -> Setup:
        """As the database's owner, create or upgrade the team's schema, and add or remove members."""
        self._db.require_writable()
        _require_extra()
        from memtui.team.address import read_address
        from memtui.team.server import connected
        from memtui.team.setup import set_up

        with connected(read_address(url), patient=True) as server:
            return set_up(server, members, remove)

    def join(self, url: str) -> Membership:
        """Nothing is shared yet. Joining again as the same role changes only the server's address."""
        self._db.require_writable()
        _require_extra()
        from memtui.team.address import read_address
        from memtui.team.server import connected, not_a_member

        address = read_address(url)
        with self._alone(), connected(address) as server:
            server.require_current()
            role, is_member = server.row("SELECT memtui.me() AS role, memtui.is_member() AS member")
            if not is_member:
                raise not_a_member(role)
            address = address.pinned(server.row("SELECT current_database() AS name").name)
            if (had := self.membership) and had.role != role:
                raise Conflict(f"this home has joined a team as {had.role}; `memtui team leave` comes first")
            if had and had.server != address.public:
                _require_same_team(server, had, team_shares.listed(self._db))
            joined = Membership(address.public, role, had.origin if had else os.urandom(6).hex())
            team_shares.join(self._db, joined)
        self._secrets = address.secrets
        return joined

    @contextmanager
    def connect(self) -> Iterator[Server]:
        """The server, with a schema that this memtui knows, as the role that joined."""
        joined = self._joined()
        _require_extra()
        from memtui.team.address import Address
        from memtui.team.server import connected

        with connected(Address(joined.server, self._secrets)) as server:
            server.require_current()
            if (role := server.row("SELECT memtui.me() AS role").role) != joined.role:
                raise BadInput(f"this home joined as {joined.role}, but connects as {role}; is PGUSER set?")
            yield server

    def shared(self) -> Share | None:
        """The current project's share, unless it was unshared."""
        shares = (share for share in team_shares.listed(self._db) if share.state in ("shared", "lost"))
        return next((share for share in shares if self._scope.includes(share.project)), None)

    def plan(self, only: Sequence[str] = ()) -> SharePlan:
        """What sharing this project would send, and who could read it."""
        from memtui.team.overview import plan

        joined, remote = self._joined(), self._remote()
        with self.connect() as server:
            return plan(server, self._scope, self._index(), joined, remote, only)

    def share(self, only: Sequence[str] = (), progress: Progress | None = None) -> TeamReport:
        """Share this project, with every member or `only` with these, and sync."""
        joined, remote = self._joined(), self._remote()
        with self._alone(), self.connect() as server:
            if (had := team_shares.get(self._db, remote)) and had.state == "ending":
                self._sync(server, [had], progress)
            with server.transaction():
                if only:
                    projects.limit(server, remote, sorted({joined.role, *only}))
                projects.require_readable(server, remote, joined.role)
                token = projects.begin_sharing(server, remote)
            self._scope.remember_project()
            team_shares.begin(self._db, remote, self._scope.project.key, token)
            return self._sync(server, team_shares.listed(self._db), progress)

    def limit(self, members: Sequence[str] | None) -> list[str] | None:
        """Let only these members and the user read this project, or with None everyone. Returns who may."""
        self._db.require_writable()
        readers = None if members is None else sorted({self._joined().role, *members})
        with self.connect() as server:
            remote = self._remote()
            if self.shared() is None and remote not in projects.readable(server):
                raise BadInput(f"{self._scope.project.key} is not shared")
            projects.limit(server, remote, readers)
        return readers

    def sync(self, progress: Progress | None = None) -> TeamReport:
        """Send and receive what is new in every shared project. `progress` may raise to stop it."""
        with self._alone(), self.connect() as server:
            return self._sync(server, team_shares.listed(self._db), progress)

    def sync_if_joined(self, progress: Progress | None = None) -> TeamReport:
        """`sync`, as a part of other work: a failure is only reported."""
        if self._scope.read_only or not team_shares.listed(self._db):
            return TeamReport()
        try:
            with self._alone(0), self.connect() as server:
                return self._sync(server, team_shares.listed(self._db), progress)
        except MemtuiError as error:
            return TeamReport(problem=str(error))

    def search(self, query: str = "", limit: int = 20, filters: Filters | None = None) -> list[Hit]:
        """Episodes of every project that the user may read, best first. It runs on the server."""
        with self.connect() as server:
            from memtui.search.filters import NO_FILTERS
            from memtui.team.search import ServerSearch

            search = ServerSearch(server, self._scope, self._joined(), filters or NO_FILTERS)
            is_on = query.strip() and self._scope.settings.meaning.enabled and search.can_go_by_meaning()
            sense = self._meaning().sense(query) if is_on else None
            meaning = (self._meaning().files.fingerprint(), sense) if sense else None
            return search.search(query, max(limit, 0), meaning)

    def keep_private(self, id: str, is_private: bool = True) -> str:
        """Keep a session and its subagents from the team. The next sync erases what was sent of them.

        Returns the session's id.
        """
        return self.keep_all_private([id], is_private)[0]

    def keep_all_private(self, ids: Sequence[str], is_private: bool = True) -> list[str]:
        """`keep_private` for each of them, or if one id is wrong for none."""
        from memtui.team.selection import name_of, root_of

        roots = [root_of(self._scope, id, may_be_gone=not is_private) for id in ids]
        for root in roots:
            team_sent.set_private(self._db, name_of(root), is_private)
        return roots

    def unshare(self, remote: str = "") -> TeamReport:
        """Erase all that the user shared of this project, and the others' work from this machine.

        `remote` names another shared project. If the server is away, the report says so, and the next sync
        tells it.
        """
        self._joined()
        with self._alone():
            share = team_shares.get(self._db, remote) if remote else self.shared() or self._left_behind()
            if share is None or share.state not in ("shared", "lost"):
                raise BadInput(f"{remote or self._scope.project.key} is not shared")
            team_shares.set_state(self._db, share.remote, "ending")
            self._drop(share)
        return self.sync_if_joined()

    def _left_behind(self) -> Share | None:
        """The project's share, if only the server knows of it: after `leave`, or on a new machine."""
        from memtui.team.selection import remote_of_project

        remote = remote_of_project(self._scope)
        if not remote or ((known := team_shares.get(self._db, remote)) and known.state != "ended"):
            return None
        with self.connect() as server:
            if token := projects.sharing_token(server, remote):
                team_shares.begin(self._db, remote, self._scope.project.key, token)
        return self.shared()

    def leave(self, *, force: bool = False) -> int:
        """Erase the others' work here, and stop syncing. Returns how much was erased.

        Shared sessions and team notes stay with the team, and the user's decisions and ratings do not.
        Erasures and notes that the server has not heard of are sent first, unless `force` gives them up.
        """
        self._joined()
        try:
            self._send_notes()
        except MemtuiError as error:
            if not force:
                raise Conflict(
                    f"changes to team notes are still to be sent; --force leaves without that: {error}"
                ) from None
        try:
            self._withdraw_opinions()
        except MemtuiError as error:
            if not force and self._has_opinions():
                raise Conflict(
                    f"your decisions and ratings are still to be erased; --force leaves without that: {error}"
                ) from None
        if not force and any(share.owes_erasures for share in team_shares.listed(self._db)):
            try:
                self.sync()
            except (ServerAway, Refused, BadInput) as error:
                raise Conflict(
                    f"erasures are still to be sent; --force leaves without that: {error}"
                ) from None
        with self._alone():
            shares = [share for share in team_shares.listed(self._db) if share.state != "ended"]
            for share in shares:
                team_shares.set_state(self._db, share.remote, share.state)
            erased = sum(map(self._drop, shares))
            team_shares.leave(self._db)
        return erased

    def status(self) -> Status:
        from memtui.team.overview import local_status

        if (joined := self.membership) is None:
            return Status()
        status = local_status(self._scope, self._index(), joined)
        try:
            with self.connect() as server:
                found = tuple(projects.readable(server).values())
                return status._replace(members=tuple(projects.members(server)), on_server=found)
        except MemtuiError as error:
            return status._replace(problem=str(error))

    def _sync(self, server: Server, shares: Sequence[Share], progress: Progress | None) -> TeamReport:
        from memtui.team.sync import ProjectSync

        reports: list[ProjectReport] = []
        for share in shares:
            scope = self._scope_of(share)
            own = feeds(scope, self._index())
            reports.append(ProjectSync(server, scope, self._joined(), share, own, progress or _unseen).run())
        team_sent.drop_lifted(self._db)
        return TeamReport(tuple(reports))

    def _send_notes(self) -> None:
        from memtui.team.notes import NoteFeed

        for share in team_shares.listed(self._db):
            if share.state == "shared" and team_notes.count_unsent(self._db, share.remote):
                with self._alone(), self.connect() as server:
                    NoteFeed(self._scope_of(share), self._index()).push(self._link(server, share))

    def _opinions(self) -> list[tuple[Share, CitingFeed]]:
        """The tables of decisions and ratings, for each project that may have some on the server."""
        from memtui.team.citing import CitingFeed

        shares = [share for share in team_shares.listed(self._db) if share.state != "ended"]
        every = ((share, feed) for share in shares for feed in feeds(self._scope_of(share), self._index()))
        return [(share, feed) for share, feed in every if isinstance(feed, CitingFeed)]

    def _has_opinions(self) -> bool:
        return any(feed.outbound(self._joined().role) for _, feed in self._opinions())

    def _withdraw_opinions(self) -> None:
        if opinions := self._opinions():
            with self._alone(), self.connect() as server:
                for share, feed in opinions:
                    feed.withdraw(self._link(server, share))

    def _link(self, server: Server, share: Share) -> Link:
        """For sending outside a sync."""
        return Link(server, self._scope_of(share), self._joined(), share, None, _unseen)

    def _drop(self, share: Share) -> int:
        return sum(feed.drop(share.remote) for feed in feeds(self._scope_of(share), self._index()))

    def _scope_of(self, share: Share) -> Scope:
        return self._scope.at(self._scope.project_for(share.project))

    def _joined(self) -> Membership:
        if (joined := self.membership) is None:
            raise BadInput("this home is in no team; `memtui team join URL` joins one")
        return joined

    def _remote(self) -> str:
        from memtui.team.selection import remote_of_project

        key = self._scope.project.key
        if not (remote := remote_of_project(self._scope)):
            raise BadInput(f"{key} has no git remote, by which a team's projects are matched")
        if (share := self.shared()) and share.remote != remote:
            raise Conflict(f"{key} is shared as {share.remote}; `memtui team unshare` comes first")
        if not share and (other := team_shares.get(self._db, remote)) and other.state == "shared":
            raise Conflict(
                f"{remote} is shared from {other.project}, which is another project here;"
                " `memtui projects join` makes them one"
            )
        return remote

    @contextmanager
    def _alone(self, patience: float | None = None) -> Iterator[None]:
        self._db.require_writable()
        with ExitStack() as held:
            try:
                held.enter_context(
                    lock(self._db.home, "team", self._db.patience if patience is None else patience)
                )
            except Busy:
                raise Busy("another memtui process is syncing with the team; try again") from None
            yield


def _require_same_team(server: Server, had: Membership, shares: Sequence[Share]) -> None:
    """A server that moved knows this machine. Any other would be sent projects that nobody shared with it."""
    known = "SELECT token FROM memtui.witnesses WHERE author = %s AND origin = %s"
    if any(share.state != "ended" for share in shares) and not server.row(known, (had.role, had.origin)):
        raise Conflict("this home shares projects with another team; `memtui team leave` comes first")


def _require_extra() -> None:
    if find_spec("psycopg") is None:
        raise BadInput(NO_EXTRA)


def _unseen(done: int, total: int) -> None:
    pass
