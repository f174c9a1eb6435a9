"""What the database's owner does: create or upgrade the schema, and add or remove members."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from psycopg.sql import Identifier

from memtui.errors import BadInput
from memtui.team.errors import Refused
from memtui.team.projects import members
from memtui.team.server import SCHEMA_DIR, Server, migrations
from memtui.text.sanitize import one_line

_OLDEST_SERVER = 150_000


class Setup(NamedTuple):
    schema: int
    migrated: int  # how many migrations this run applied
    members: tuple[str, ...]
    pgvector: bool


def set_up(server: Server, add: Sequence[str], remove: Sequence[str]) -> Setup:
    """All or nothing, and repeatable. The owner is a member from the first run."""
    _require_usable(server, add)
    with server.transaction():
        server.rows("SELECT pg_advisory_xact_lock(hashtext('memtui'))::text")
        had = _migrate(server)
        for role in (*add, *([] if had else [server.row("SELECT memtui.me() AS me").me])):
            server.run("INSERT INTO memtui.members VALUES (%s) ON CONFLICT DO NOTHING", (role,))
            server.run(f"GRANT USAGE ON SCHEMA memtui TO {Identifier(role).as_string(server.connection)}")
        # They keep the use of the schema, to learn that they were removed and to erase what they shared.
        for role in remove:
            if not server.run("DELETE FROM memtui.members WHERE role = %s", (role,)):
                raise BadInput(f"{one_line(role, 70)} is no member, so nothing was changed")
        return Setup(
            len(migrations()), len(migrations()) - had, tuple(members(server)), _index_vectors(server)
        )


def _require_usable(server: Server, roles: Sequence[str]) -> None:
    info = server.connection.info
    if info.server_version < _OLDEST_SERVER:
        raise BadInput(f"a team needs PostgreSQL 15 or newer, and this is {info.server_version // 10_000}")
    if info.parameter_status("server_encoding") != "UTF8":
        raise BadInput("a team needs a database in UTF8; make one with `createdb -E UTF8 -T template0`")
    may = server.row(
        "SELECT coalesce((SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'memtui'),"
        " has_database_privilege(current_database(), 'CREATE')) AS may"
    ).may
    if not may:
        raise Refused(f"{info.user} does not own this database; members run `memtui team join`")
    for role in roles:
        if not server.row("SELECT oid FROM pg_roles WHERE rolname::text = %s", (role,)):
            raise BadInput(f"the server has no role {one_line(role, 70)}; `createuser --pwprompt` makes one")


def _migrate(server: Server) -> int:
    """Returns the version that the server had."""
    if (had := server.version()) is None:
        server.run("CREATE SCHEMA memtui")
    for file in migrations()[had:]:
        server.run(file.read_text(encoding="utf-8"))
    server.run("UPDATE memtui.version SET number = %s", (len(migrations()),))
    return had or 0


def _index_vectors(server: Server) -> bool:
    """Search by meaning needs pgvector, which usually only a superuser may add to a database."""
    if server.row("SELECT name FROM pg_available_extensions WHERE name = 'vector'"):
        with suppress(Refused), server.transaction():
            server.run("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    found = server.row(
        "SELECT extnamespace::regnamespace::text AS home FROM pg_extension WHERE extname = 'vector'"
    )
    if found:
        server.run((SCHEMA_DIR / "pgvector.sql").read_text(encoding="utf-8").replace("@vector@", found.home))
    return found is not None
