"""The server's projects: who may read each, and who shares it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memtui.errors import BadInput
from memtui.team.errors import Refused
from memtui.text.sanitize import one_line

if TYPE_CHECKING:
    from memtui.team.server import Server


class ServerProject(NamedTuple):
    remote: str
    keeper: str
    members: list[str] | None  # None for everyone
    sharers: list[str]


def readable(server: Server) -> dict[str, ServerProject]:
    # Row-level security does not bind the database's owner, so queries name what they may read as well.
    rows = server.rows(
        "SELECT remote, keeper, members,"
        " ARRAY(SELECT author FROM memtui.sharers WHERE project = remote AND NOT ended ORDER BY 1) AS sharers"
        " FROM memtui.projects WHERE remote = ANY ((SELECT memtui.readable())::text[]) ORDER BY remote"
    )
    return {row.remote: ServerProject(*row) for row in rows}


def members(server: Server) -> list[str]:
    return [row.role for row in server.rows("SELECT role FROM memtui.members ORDER BY role")]


def require_members(server: Server, roles: Sequence[str]) -> None:
    if unknown := sorted(set(roles) - set(members(server))):
        raise BadInput(f"{one_line(unknown[0], 70)} is no member of the team")


def require_readable(server: Server, remote: str, role: str) -> None:
    """Add the project if it is new."""
    require_members(server, [role])
    add(server, remote, None)
    if remote not in readable(server):
        raise Refused(f"{role} may not share {remote} with this team; ask the database's owner")


def add(server: Server, remote: str, readers: Sequence[str] | None) -> None:
    """Unless it is there."""
    values = (remote, None if readers is None else list(readers))
    server.run("INSERT INTO memtui.projects (remote, members) VALUES (%s, %s) ON CONFLICT DO NOTHING", values)


def limit(server: Server, remote: str, readers: Sequence[str] | None) -> None:
    """Let only these members read the project, or everyone."""
    require_members(server, readers or ())
    add(server, remote, readers)
    values = (None if readers is None else list(readers), remote)
    if not server.run("UPDATE memtui.projects SET members = %s WHERE remote = %s", values):
        raise Refused("only the member who first shared a project, or the database's owner, may limit it")


def begin_sharing(server: Server, remote: str, token: str = "") -> str:
    """Returns the token, which is that of the member's other machines if they share it already."""
    return str(
        server.row(
            "INSERT INTO memtui.sharers AS s (project, token) VALUES (%s, %s) ON CONFLICT (project, author)"
            " DO UPDATE SET token = CASE WHEN s.ended THEN excluded.token ELSE s.token END, ended = false"
            " RETURNING token",
            (remote, token or os.urandom(12).hex()),
        ).token
    )


def sharing_token(server: Server, remote: str) -> str:
    """Empty unless the member shares the project."""
    sql = "SELECT token FROM memtui.sharers WHERE project = %s AND author = memtui.me() AND NOT ended"
    return next((str(row.token) for row in server.rows(sql, (remote,))), "")


def end_sharing(server: Server, remote: str) -> None:
    server.run(
        "UPDATE memtui.sharers SET ended = true WHERE project = %s AND author = memtui.me()", (remote,)
    )
