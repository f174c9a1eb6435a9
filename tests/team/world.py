"""A team on a real server, whose members each have a home, a clone and an agent's folder of their own."""

import os
from contextlib import chdir, contextmanager
from unittest import mock

from memtui import Memory
from tests.logs import ClaudeLog
from tests.support import isolated_environment
from tests.team.postgres import PASSWORD_ROLE

REMOTE = "git.example.com/acme/shop"
MEMBERS = ("ana", "bo", "cy")
PASSWORD = "pelican-7-harbour"


def prepare(server):
    """Roles, of which `owner` is no superuser and `dee` no member, and a team's database to copy."""
    from memtui.team.address import read_address
    from memtui.team.server import connected
    from memtui.team.setup import set_up

    for role in ("owner", "dee", *MEMBERS):
        server.sql(f"CREATE ROLE {role} LOGIN")
    server.sql(f"CREATE ROLE {PASSWORD_ROLE} LOGIN PASSWORD '{PASSWORD}'")
    server.sql("CREATE DATABASE prepared OWNER owner")
    if server.has_pgvector():
        server.sql("CREATE EXTENSION vector", database="prepared")
    with connected(read_address(server.url("owner", "prepared"))) as connection:
        set_up(connection, [*MEMBERS, PASSWORD_ROLE], [])


class Person:
    """One machine of one member. `memory` and `team` are theirs, and `active()` makes them the CLI's user."""

    def __init__(self, role, folder, remote):
        self.role = role
        self.folders, self.environment = isolated_environment(folder)
        self.set_remote(remote)
        with self.active():
            self.memory = Memory()
        self.team = self.memory.team

    def set_remote(self, remote):
        (self.folders.project / ".git" / "config").write_text(
            f'[remote "origin"]\nurl = https://{remote}.git\n'
        )

    @contextmanager
    def active(self):
        with mock.patch.dict(os.environ, self.environment), chdir(self.folders.project):
            yield

    def log(self, task, reply="Done.", **more):
        return ClaudeLog(self.folders.project, **more).prompt(task).edit("cart.py").reply(reply)

    def work(self, task, reply="Done.", **more):
        """Write and import a session, and return its log."""
        return self.keep(self.log(task, reply, **more))

    def keep(self, log):
        log.write(self.folders.claude)
        self.memory.sync()
        return log

    def id_of(self, log):
        return self.memory.trajectories.trajectory(log.session).id

    def forget(self, id):
        self.memory.forgetting.forget(self.memory.forgetting.plan([id]))

    def sync(self):
        """The first project's report."""
        return self.team.sync().projects[0]

    def tasks(self):
        return sorted(episode.task for episode in self.memory.trajectories.episodes())


class World:
    def __init__(self, server, database, folder, template="prepared"):
        self.server, self.database, self.folder, self._people = server, database, folder, []
        server.sql(f"CREATE DATABASE {database} OWNER owner TEMPLATE {template}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for person in self._people:
            person.memory.close()
        self.server.sql(f"DROP DATABASE IF EXISTS {self.database} WITH (FORCE)")

    def url(self, role):
        return self.server.url(role, self.database)

    def sql(self, role, statement, values=None):
        return self.server.sql(statement, values, role=role, database=self.database)

    def person(self, role, remote=REMOTE, *, join=True):
        """A new machine, also for a role that has one."""
        self._people.append(made := Person(role, self.folder / f"{role}{len(self._people)}", remote))
        if join:
            made.team.join(self.url(role))
        return made

    def sharing(self, *roles, remote=REMOTE):
        people = [self.person(role, remote) for role in roles]
        for person in people:
            person.team.share()
        return people
