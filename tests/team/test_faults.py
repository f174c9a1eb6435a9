"""Commits out of order, kills, and servers that are away, crash or go back in time."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time

import pytest

from memtui.errors import Conflict
from memtui.team.errors import ServerAway
from tests.team import postgres as servers
from tests.team.world import World, prepare

LIVE = "SELECT count(*) FROM memtui.sessions WHERE erased IS NULL"


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def own_server(can_serve):
    with servers.running() as server:
        prepare(server)
        yield server


@pytest.fixture
def fragile(own_server, tmp_path):
    """A world whose server may be stopped."""
    with World(own_server, "fragile", tmp_path.resolve()) as made:
        yield made
        own_server.stop(), own_server.start()


def test_a_transaction_that_commits_late_is_not_missed(world):
    ana, bo, cy = world.sharing("ana", "bo", "cy")
    ana.work("began first", time="2001-01-01T00:00:00Z"), bo.work("began second")
    from memtui.team import episode_rows

    def overtaken(*arguments, write=episode_rows.write):
        write(*arguments)
        patch.undo()
        bo.sync(), cy.sync()
        assert cy.tasks() == ["began second"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(episode_rows, "write", overtaken)
        ana.sync()
    assert cy.sync().received == {"session": 1}
    assert cy.tasks() == ["began first", "began second"]


def test_a_sync_may_be_cut_short_before_any_statement(world):
    """Each round gets one statement further, on the server or in the store, with new work to exchange."""
    from memtui.store.database import Database
    from memtui.team.server import Server

    ana, bo = world.sharing("ana", "bo")
    left = 0

    def counted(method):
        def call(*arguments, **more):
            nonlocal left
            if (left := left - 1) == 0:
                raise Killed
            return method(*arguments, **more)

        return call

    going = [person.work("an early task") for person in (ana, bo)]
    ana.sync(), bo.sync(), ana.sync()
    for point in range(1, 200, 3):
        for at, person in enumerate((ana, bo)):
            person.forget(going[at].session)
            going[at] = person.work(f"task {point} of {person.role}")
        bo.sync()
        with pytest.MonkeyPatch.context() as patch:
            for owner, name in ((Server, "rows"), (Server, "run"), (Server, "run_many"), (Database, "run")):
                patch.setattr(owner, name, counted(getattr(owner, name)))
            left = point
            try:
                ana.sync()
                break
            except Killed:
                pass
        ana.sync(), bo.sync()
        assert ana.tasks() == bo.tasks() == [f"task {point} of ana", f"task {point} of bo"]
        assert len(ana.memory.search("task")) == 2
    assert 20 < point < 190


def test_a_client_killed_in_its_first_pull_goes_on(world):
    ana, bo = world.sharing("ana", "bo")
    for number in range(5):
        ana.log(f"fix part {number} of the cart").write(ana.folders.claude)
    ana.memory.sync(), ana.sync()
    code = (
        "import os; from memtui import Memory; from memtui.team import session_feed as feed;"
        "feed._RECEIVED_AT_ONCE = 2; Memory().team.sync(lambda done, total: done and os.kill(os.getpid(), 9))"
    )
    ended = subprocess.run([sys.executable, "-c", code], env=bo.environment, cwd=bo.folders.project)
    assert (ended.returncode, len(bo.tasks())) == (-signal.SIGKILL, 2)
    assert bo.sync().received == {"session": 3}
    assert len(bo.memory.search("cart")) == 5


def test_a_server_that_crashes_midway_loses_nothing(fragile, monkeypatch):
    from memtui.team import session_feed

    ana, bo = fragile.sharing("ana", "bo")
    for number in range(3):
        ana.work(f"fix part {number} of the cart")
    monkeypatch.setattr(session_feed, "_SENT_AT_ONCE", 2)
    with pytest.raises(ServerAway, match="broke off"):
        ana.team.sync(lambda done, total: done and fragile.server.stop(crash=True))
    fragile.server.start()
    assert (ana.sync().sent, bo.sync().received) == ({"session": 1}, {"session": 3})


def test_everything_else_works_while_the_server_is_away(fragile, cli):
    ana, bo, cy = fragile.sharing("ana", "bo", "cy")
    log, _ = ana.work("rotate the key"), (bo.work("tune the index"), cy.work("write the docs"))
    ana.sync(), cy.sync(), bo.sync(), ana.sync()
    fragile.server.stop()
    ana.log("fix the cart").write(ana.folders.claude)
    with ana.active():
        for command in (["sync"], ["dream"], ["forget", "--yes", log.session]):
            ran = cli(*command)
            assert (ran.code, ran.err.count("not synced with the team")) == (0, 1)
        assert "by bo" in cli("search", "index").out
        assert "to send: 1 session, erasures" in cli("team", "status").out
        for command in (["team", "sync"], ["search", "--team", "cart"]):
            ran = cli(*command)
            assert (ran.code, ran.err.count("\n"), "cannot connect" in ran.err) == (1, 1, True)
    assert "cannot connect" in cy.team.unshare().problem
    with pytest.raises(Conflict, match="--force"):
        cy.team.leave()
    fragile.server.start()
    ana.sync(), cy.team.leave(), bo.sync()
    assert bo.tasks() == ["fix the cart", "tune the index"]


def files_restored(world):
    server, kept = world.server, world.folder / "kept"
    server.stop(), shutil.copytree(server.data, kept), server.start()
    yield
    server.stop(crash=True), shutil.rmtree(server.data), shutil.copytree(kept, server.data)
    server.own(server.data), server.start()
    # The transaction ids pass those in the members' cursors again.
    with server.connect() as connection:
        for _ in range(200):
            connection.execute("SELECT pg_current_xact_id()")


def dump_restored(world):
    server = world.server
    dump = server.program("pg_dump", "-Fc", world.url("postgres"))
    yield
    server.sql(f"DROP DATABASE {world.database}"), server.sql(f"CREATE DATABASE {world.database} OWNER owner")
    server.program("pg_restore", "-d", world.url("postgres"), input=dump)


def replaced(world):
    yield
    world.server.sql(f"DROP DATABASE {world.database}")
    World(world.server, world.database, world.folder)


@pytest.mark.parametrize("setback", [files_restored, dump_restored, replaced])
def test_a_server_that_went_back_in_time_is_brought_up_to_date(fragile, setback):
    ana, bo, cy = fragile.sharing("ana", "bo", "cy")
    old, _ = ana.work("old and forgotten"), (ana.work("old"), cy.work("old and unshared"))
    ana.team.limit(["bo", "cy"])
    ana.sync(), cy.sync(), bo.sync()
    next(steps := setback(fragile))
    new, _ = ana.work("new and forgotten"), ana.work("new")
    ana.sync(), ana.forget(old.session), cy.team.unshare(), bo.sync(), ana.sync()
    ana.forget(new.session), ana.sync()
    before = bo.tasks()
    next(steps, None)
    assert bo.sync().erased_here == 0
    assert set(before) <= set(bo.tasks())
    ana.work("after")
    ana.sync(), cy.sync(), bo.sync(), ana.sync()
    assert bo.tasks() == ana.tasks() == ["after", "new", "old"]
    assert fragile.sql("owner", LIVE) == [(3,)]
    assert fragile.sql("owner", "SELECT members FROM memtui.projects") == [(["ana", "bo", "cy"],)]


def test_a_team_moves_to_a_server_whose_transaction_ids_are_behind(world, own_server):
    with world.server.connect() as connection:
        ahead = own_server.sql("SELECT pg_current_xact_id()::text::int")[0][0] + 500
        while connection.execute("SELECT pg_current_xact_id()::text::int").fetchone()[0] < ahead:
            pass
    ana, bo = world.sharing("ana", "bo")
    ana.work("before the move"), ana.sync(), bo.sync(), ana.sync()
    with World(own_server, "moved", world.folder, template="template0") as new:
        dump = world.server.program("pg_dump", "-Fc", world.url("postgres"))
        own_server.program("pg_restore", "-d", new.url("postgres"), input=dump)
        ana.team.join(new.url("ana")), bo.team.join(new.url("bo"))
        ana.work("after the move"), ana.sync(), bo.sync()
        assert bo.tasks() == ["after the move", "before the move"]
        witnesses = new.sql("bo", "SELECT token FROM memtui.witnesses")
        bo.sync()
        assert new.sql("bo", "SELECT token FROM memtui.witnesses") == witnesses


def test_joining_another_team_does_not_send_it_the_shared_projects(world):
    (ana,) = world.sharing("ana")
    with World(world.server, "another", world.folder) as other, pytest.raises(Conflict, match="team leave"):
        ana.team.join(other.url("ana"))


def test_a_lost_local_database_gets_the_teams_work_again(world, cli):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart"), ana.sync(), bo.sync(), bo.work("tune the index")
    bo.team.keep_private(bo.work("my own affair").session), bo.memory.keep_copy(), bo.memory.close()
    for file in bo.folders.home.glob("memtui.sqlite*"):
        file.unlink()
    with bo.active():
        assert cli("sync").code == 0
    ana.sync()
    assert bo.tasks() == ["fix the cart", "my own affair", "tune the index"]
    assert ana.tasks() == ["fix the cart", "tune the index"]


def test_a_server_that_never_answers_is_given_up_within_seconds(can_serve, cli):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as silent:
        silent.bind(f"{folder}/.s.PGSQL.5432"), silent.listen()
        start = time.monotonic()
        ran = cli("team", "join", f"host={folder}")
    assert (ran.code, ran.err.count("\n"), "timeout" in ran.err) == (1, 1, True)
    assert time.monotonic() - start < 30


@pytest.mark.parametrize("statement", [1, 6, 10, 14, 18, 22, 26, 30])
def test_a_server_that_freezes_is_given_up(world, monkeypatch, statement):
    from memtui.team import server

    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart"), bo.work("tune the index"), bo.sync()
    count, frozen = itertools.count(1), []

    def wait(connection, *arguments, wait=server._Impatient.wait, **options):
        if next(count) == statement:
            frozen.append(connection.info.backend_pid)
            os.kill(frozen[0], signal.SIGSTOP)
            patch.setattr(server, "_SILENT_SECONDS", 0.05)
        return wait(connection, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(server._Impatient, "wait", wait)
        try:
            assert "no answer for" in ana.team.sync_if_joined().problem
        finally:
            for process in frozen:
                os.kill(process, signal.SIGCONT)
    ana.sync(), bo.sync()
    assert ana.tasks() == bo.tasks() == ["fix the cart", "tune the index"]
