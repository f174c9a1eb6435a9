"""A connection to the team's PostgreSQL server, whose failures are short messages."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import namedtuple_row

from memtui.errors import BadInput, MemtuiError
from memtui.team.address import Address
from memtui.team.errors import Refused, ServerAway
from memtui.text.sanitize import one_line

# Migration N is the file whose name starts with N. Released files never change; add the next one.
SCHEMA_DIR = Path(__file__).with_name("schema")
# Unless the URL says otherwise. A connection whose other end has vanished ends within half a minute.
_DEFAULTS = {
    "fallback_application_name": "memtui",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_CONNECT_SECONDS = "4"
_SETTINGS = "SET search_path = pg_catalog, pg_temp; SET lock_timeout = '30s'; SET jit = off"
# Longer than the wait for a lock. A frozen server's system still answers keepalives.
_SILENT_SECONDS = 45
_STREAMED_AT_ONCE = 500

Values = Sequence[object] | Mapping[str, object] | None


class _Impatient(psycopg.Connection[Any]):
    """Closes itself when the server has neither sent nor taken a byte for `_SILENT_SECONDS`."""

    def wait(self, gen: Generator[Any, Any, Any], *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                # psycopg resumes this several times a second, with what the socket is ready for.
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > _SILENT_SECONDS:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"no answer for {_SILENT_SECONDS} seconds")
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value


class Server:
    """Rows are named tuples. Outside `transaction` and `snapshot`, each statement commits by itself."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self._streams = 0

    def rows(self, sql: str, values: Values = None) -> list[Any]:
        with _plain_errors():
            return self.connection.execute(sql, values, binary=True).fetchall()

    def row(self, sql: str, values: Values = None) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(sql, values)), None)

    def run(self, sql: str, values: Values = None) -> int:
        """Returns how many rows it changed."""
        with _plain_errors():
            return self.connection.execute(sql, values).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object] | Mapping[str, object]]) -> None:
        with _plain_errors():
            self.connection.cursor().executemany(sql, rows)

    def stream(self, sql: str, values: Values = None, at_once: int = _STREAMED_AT_ONCE) -> Iterator[Any]:
        """Rows, of which only `at_once` are in memory. It needs a transaction."""
        self._streams += 1
        with _plain_errors(), self.connection.cursor(f"stream{self._streams}", binary=True) as cursor:
            cursor.execute(sql, values)
            while page := cursor.fetchmany(at_once):
                yield from page

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with _plain_errors(), self.connection.transaction():
            yield

    @contextmanager
    def snapshot(self) -> Iterator[str]:
        """Read as of one moment. Yields the `pg_snapshot` that says which transactions had committed."""
        with self.transaction():
            self.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield self.row("SELECT pg_current_snapshot()::text AS taken").taken

    def version(self) -> int | None:
        """How many migrations the server has had, or None if it has no team. Refuses a newer schema."""
        if not self.row("SELECT oid FROM pg_namespace WHERE nspname = 'memtui'"):
            return None
        try:
            number = int(self.row("SELECT number FROM memtui.version").number)
        except Refused:
            raise not_a_member(self.connection.info.user) from None
        if number > len(migrations()):
            raise BadInput(
                f"the team's server has schema {number} and this memtui knows {len(migrations())};"
                " upgrade memtui to use it"
            )
        return number

    def require_current(self) -> None:
        if (version := self.version()) is None:
            raise BadInput("that database holds no team; its owner runs `memtui team init` first")
        if version < len(migrations()):
            raise BadInput("the team's server has an older schema; its owner runs `memtui team init` again")


def migrations() -> list[Path]:
    return sorted(SCHEMA_DIR.glob("[0-9]*.sql"))


def not_a_member(role: str) -> Refused:
    return Refused(f"{role} is no member of this team; the database's owner adds one with `memtui team init`")


@contextmanager
def connected(address: Address, *, patient: bool = False) -> Iterator[Server]:
    """A `patient` one waits for any statement, as building an index may take long."""
    kind = psycopg.Connection if patient else _Impatient
    given = conninfo_to_dict(address.public)
    defaults = _DEFAULTS | {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)}
    target = make_conninfo("", **(defaults | given | address.secrets | {"client_encoding": "UTF8"}))
    try:
        connection = kind.connect(target, autocommit=True, row_factory=namedtuple_row)
    except (psycopg.Error, UnicodeError) as error:
        raise ServerAway(f"cannot connect to the team's server ({address.public}): {_cause(error)}") from None
    try:
        server = Server(connection)
        server.run(_SETTINGS)
        yield server
    finally:
        connection.close()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.InsufficientPrivilege as error:
        raise Refused(f"the team's server refused: {_cause(error)}") from None
    except psycopg.OperationalError as error:
        raise ServerAway(f"the team's server broke off: {_cause(error)}") from None
    except psycopg.Error as error:
        raise MemtuiError(f"the team's server: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """The end of the first line, without libpq's account of what it tried."""
    cause = re.split(r"failed: |FATAL: ", str(error).partition("\n")[0])[-1]
    if "no password supplied" in cause:
        return "it asks for a password; put it in ~/.pgpass or PGPASSWORD"
    return one_line(cause, 200)
