"""Where a team's server is: a libpq URL or connection string, with its secrets kept apart."""

from __future__ import annotations

import re
from typing import NamedTuple

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memtui.errors import BadInput

_SECRET = re.compile("password|secret|^scram_")
# It never quotes what was typed, which may hold a password in any place.
_UNREADABLE = (
    "that is no PostgreSQL URL; write postgresql://ROLE@HOST/DATABASE or service=NAME,"
    " and put the password in ~/.pgpass"
)


class Address(NamedTuple):
    public: str  # a connection string that may be stored and shown
    secrets: dict[str, str]

    def __repr__(self) -> str:
        return f"Address({self.public!r})"

    def pinned(self, database: str) -> Address:
        """With the database that it led to, so that a later PGDATABASE cannot lead to another team."""
        if conninfo_to_dict(self.public).keys() & {"dbname", "service"}:
            return self
        return self._replace(public=make_conninfo(self.public, dbname=database))


def read_address(url: str) -> Address:
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url.strip()).items()}
    except (psycopg.Error, UnicodeError):
        raise BadInput(_UNREADABLE) from None
    # A password with a bare @ or / in it, or after an escaped colon, ends up in these.
    spilled = "@" in given.get("host", "") + given.get("dbname", "") or ":" in given.get("user", "")
    if not given or spilled or not re.fullmatch(r"[\d,]*", given.get("port", "")):
        raise BadInput(_UNREADABLE)
    secrets = {name: given.pop(name) for name in list(given) if _SECRET.search(name)}
    return Address(make_conninfo("", **given), secrets)
