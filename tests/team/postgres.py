"""A real PostgreSQL server in a temporary folder. It listens on a private socket, and on no port."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

PASSWORD_ROLE = "guarded"


def _programs():
    """The folder that has `initdb`: MEMTUI_TEST_POSTGRES, else the one on the PATH, else Debian's newest."""
    if given := os.environ.get("MEMTUI_TEST_POSTGRES"):
        return Path(given)
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((file.parent for file in debian), key=lambda folder: float(folder.parent.name), default=None)


# Read on import, before the tests' environment replaces this one.
PROGRAMS = _programs()
REQUIRED = bool(os.environ.get("MEMTUI_TEST_POSTGRES"))


def missing():
    """Why no server can be tested, or an empty string."""
    if find_spec("psycopg") is None:
        return "needs psycopg; install memtui[team]"
    if PROGRAMS is None:
        return "needs PostgreSQL 15 or newer; install it, or point MEMTUI_TEST_POSTGRES at its bin folder"
    return ""


class Postgres:
    """Every role logs in without a password, but `PASSWORD_ROLE`."""

    def __init__(self, folder, settings):
        self.folder, self.data, self.settings, self.process = folder, folder / "data", settings, None
        # The server refuses to run as root.
        self.account = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        self.own(folder)
        self.program("initdb", "-D", self.data, "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
        rules = f"local all {PASSWORD_ROLE} scram-sha-256\nlocal all all trust\n"
        (self.data / "pg_hba.conf").write_text(rules)

    def own(self, folder):
        for path in (folder, *folder.rglob("*")) if self.account else ():
            os.chown(path, self.account["user"], self.account["group"])

    def program(self, name, *arguments, **more):
        command = [PROGRAMS / name, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env={}, check=True, capture_output=True, **self.account, **more
        ).stdout

    def start(self):
        import psycopg

        settings = {"listen_addresses": "", "unix_socket_directories": self.folder, **self.settings}
        command = [PROGRAMS / "postgres", "-D", self.data, *(f"--{k}={v}" for k, v in settings.items())]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env={}, stdout=log, stderr=log, **self.account
            )
        deadline = time.monotonic() + 60
        while True:
            try:
                return self.sql("SELECT 1")
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.03)

    def stop(self, *, crash=False):
        """A crash writes no checkpoint and says goodbye to nobody."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(3 if crash else 2)
            self.process.wait()

    def url(self, role="postgres", database="postgres"):
        from urllib.parse import quote

        return f"postgresql://{quote(role, safe='')}@/{database}?host={self.folder}"

    def connect(self, role="postgres", database="postgres"):
        import psycopg

        return psycopg.connect(self.url(role, database), autocommit=True)

    def sql(self, statement, values=None, *, role="postgres", database="postgres"):
        """The rows, or else how many were changed."""
        with self.connect(role, database) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    def has_pgvector(self):
        return bool(self.sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"))


@contextmanager
def running(**settings):
    # Not under pytest's folders: a socket's path is short, and another user has to reach it.
    with tempfile.TemporaryDirectory(prefix="memtui-pg-", dir="/tmp") as folder:
        server = Postgres(Path(folder), {"fsync": "off"} | settings)
        try:
            server.start()
            yield server
        finally:
            server.stop(crash=True)
