"""`memtui team`, passwords, and the places where a sync happens or must not."""

import io
import json
import re
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest

from memtui import i18n
from memtui.team import team
from memtui.tui.app import MemtuiApp
from tests.logs import ClaudeLog
from tests.support import snapshot
from tests.team.postgres import PASSWORD_ROLE
from tests.team.world import PASSWORD, REMOTE

SESSIONS = "SELECT count(*) FROM memtui.sessions"


def test_share_shows_what_would_leave_and_asks(world, cli, monkeypatch):
    ana = world.person("ana", join=False)
    ana.set_remote(f"ana:hunter2@{REMOTE}")
    ana.log("fix the cart").write(ana.folders.claude)
    private = ana.log("my own affair")
    private.write(ana.folders.claude)
    with ana.active():
        assert cli("team", "join", world.url("ana")).out == "Joined as ana.\n"
        assert cli("team", "private", private.session).code == 0
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n"))
        ran = cli("team", "share")
        assert (ran.code, world.sql("owner", "SELECT * FROM memtui.projects")) == (1, [])
        assert all(part in ran.err for part in (REMOTE, "1 episode in 1 session", "fix the cart", "bo, cy"))
        assert "affair" not in ran.err
        assert cli("team", "share", "--dry-run", "--json").json["private"] == 1
        monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
        assert cli("team", "share").out == f"{REMOTE}: sent 1 session.\n"
        assert world.sql("owner", "SELECT remote FROM memtui.projects") == [(REMOTE,)]
        assert cli("team", "sync").out == "Nothing new.\n"
        assert cli("team", "limit", "bo").out == "This project is read by ana, bo.\n"
        (share,) = cli("team", "status", "--json").json["shares"]
        assert (share["remote"], share["unsent"]) == (REMOTE, 0)
        assert "erased 1 from the server" in cli("team", "unshare").out
        assert cli("team", "leave").code == 0
        assert "in no team" in cli("team").out


@pytest.mark.parametrize("command", ["sync", "dream"])
def test_other_commands_sync_with_the_team(world, cli, command):
    ana, bo = world.sharing("ana", "bo")
    ana.log("fix the cart").write(ana.folders.claude)
    for person in (ana, bo):
        with person.active():
            assert cli(command, "--json").json
    assert bo.tasks() == ["fix the cart"]


async def test_the_open_app_syncs_with_the_team(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart"), ana.sync()
    bo.log("tune the index").write(bo.folders.claude)
    with bo.active():
        async with MemtuiApp(bo.memory).run_test() as pilot:
            while len(bo.tasks()) < 2:
                await pilot.pause(0.05)
    assert world.sql("owner", SESSIONS) == [(2,)]


def test_the_hook_and_its_upkeep_never_connect(world):
    (ana,) = world.sharing("ana")
    log = ana.log("fix the cart")
    event = {"hook_event_name": "Stop", "cwd": log.cwd, "session_id": log.session}
    event["transcript_path"] = str(log.write(ana.folders.claude))
    for module in (["memtui", "hook"], ["memtui.agents.upkeep", ana.folders.home]):
        command = [sys.executable, "-X", "importtime", "-m", *module]
        ran = subprocess.run(
            command, input=json.dumps(event), env=ana.environment, capture_output=True, text=True
        )
        assert "memtui.store" in ran.stderr
        assert "psycopg" not in ran.stderr
    assert (ana.tasks(), world.sql("owner", SESSIONS)) == (["fix the cart"], [(0,)])


def test_read_only_sends_nothing(world, cli):
    (ana,) = world.sharing("ana")
    log = ana.work("fix the cart")
    with ana.active():
        for command in (["sync"], ["share", "--yes"], ["unshare"], ["leave"], ["private", log.session]):
            assert cli("--read-only", "team", *command).code == 3
        assert (
            cli("--read-only", "team", "status").code == cli("--read-only", "search", "--team", "x").code == 0
        )
    assert world.sql("owner", SESSIONS) == [(0,)]


def test_a_password_in_a_url_is_used_once_and_kept_nowhere(world, cli, monkeypatch, tmp_path):
    person = world.person(PASSWORD_ROLE, join=False)
    person.work("fix the cart")
    url = world.url(PASSWORD_ROLE)
    with person.active():
        said = [cli("team", "join", url.replace("@", f":{PASSWORD}x@")), cli("team", "join", url)]
        assert ["authentication failed" in said[0].err, ".pgpass" in said[1].err] == [True, True]
        for given in (url.replace("@", f":{PASSWORD}@"), f"{url}&password={PASSWORD}"):
            said.append(cli("team", "join", given, "--json"))
            assert (said[-1].code, "not stored" in said[-1].err) == (0, True)
        assert ".pgpass" in cli("team", "sync").err
        (person.folders.user / ".pgpass").write_text(f"*:*:*:{PASSWORD_ROLE}:{PASSWORD}\n")
        (person.folders.user / ".pgpass").chmod(0o600)
        said += [cli("team", "share", "--yes"), cli("team", "status", "--json")]
        (person.folders.user / ".pgpass").unlink()
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        said += [cli("team", "sync"), cli("backup", tmp_path / "backup")]
    assert [ran.code for ran in said[2:]] == [0] * 6
    assert PASSWORD not in str(said)
    assert not any(PASSWORD.encode() in data for data in snapshot(person.folders.home).values())


def test_a_service_file_names_the_server(world, cli):
    ana = world.person("ana", join=False)
    service = f"[shop]\nhost={world.server.folder}\ndbname={world.database}\nuser=ana\n"
    (ana.folders.user / ".pg_service.conf").write_text(service)
    with ana.active():
        assert cli("team", "join", "service=shop", "--json").json["server"] == "service=shop"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "db.example.invalid",
        "mysql://ana:hunter2@/shop",
        "postgresql://ana:hunter2%zz@/shop",
        "postgresql://ana:x@hunter2@/shop",
        "postgresql://ana:hunter2/x@/shop",
        "postgresql://ana:12/hunter2@/shop",
        "postgresql://ana:hunter2@[/shop",
        "password=x hunter2",
    ],
)
def test_a_wrong_url_gets_one_line_that_quotes_none_of_it(can_serve, cli, url, monkeypatch, tmp_path):
    monkeypatch.setenv("PGHOST", str(tmp_path))  # never the machine's own server
    for command in ("join", "init"):
        ran = cli("team", command, url)
        assert (ran.code, ran.err.count("\n"), "hunter2" in ran.err) == (2, 1, False)


def test_a_restored_backup_keeps_sessions_private_and_joins_nothing(world, tmp_path):
    (old,), new = world.sharing("ana"), world.person("ana", join=False)
    old.team.keep_private(old.work("my own affair").session), old.work("fix the cart")
    file = old.memory.backup(tmp_path / "backup").file
    new.memory.restore(file, {old.memory.project.key: new.folders.project})
    assert new.team.membership is None
    new.team.join(world.url("ana"))
    assert [session.title for session in new.team.plan().sessions] == ["fix the cart"]


def test_without_the_extra_the_commands_say_what_to_install(cli, monkeypatch):
    monkeypatch.setattr(team, "find_spec", lambda name: None)
    for command in ("join", "init"):
        assert "memtui[team]" in cli("team", command, "service=shop").err
    assert "in no team" in cli("team", "status").out
    assert "team join" in cli("search", "--team", "cart").err


@pytest.mark.parametrize(
    "place", ["team", "team sync", "team limit", "team private", "team note", "sync", ""]
)
def test_a_url_in_the_wrong_place_is_quoted_without_its_password(world, cli, place):
    (ana,) = world.sharing("ana")
    with ana.active():
        for url in (
            f"postgresql://ana:{PASSWORD}@db/memtui",
            f"postgres://a:{PASSWORD * 5}@db",
            f"password={PASSWORD}",
        ):
            ran = cli(*place.split(), url)
            assert ran.code != 0
            assert PASSWORD[:7] not in ran.out + ran.err


def test_a_second_project_with_a_shared_remote_is_told_where_it_is_shared_from(world, cli):
    (ana,) = world.sharing("ana")
    other = second_clone(ana)
    ana.memory.projects.split(str(other))
    with ana.active(), chdir(other):
        ran = cli("team", "share", "--yes")
    assert (ran.code, f"is shared from {ana.folders.project}" in ran.err) == (3, True)


def test_forgetting_a_record_of_a_checkout_that_was_split_off_erases_it(world, cli):
    ana, bo = world.sharing("ana", "bo")
    other = second_clone(ana)
    (other / "run.json").write_text(
        json.dumps(
            {
                "id": "run-1",
                "task": "tune the index",
                "reward": 1,
                "messages": [
                    {"role": "user", "content": "tune the index"},
                    {"role": "assistant", "content": "Done."},
                ],
            }
        )
    )
    with ana.active(), chdir(other):
        assert "sent 2 sessions" in cli("sync", "run.json").err
        bo.sync()
        assert cli("projects", "split", other).code == 0
        assert "erased 2 from the server" in cli("forget", "--project", other, "--yes").err
    bo.sync()
    assert bo.tasks() == []


def second_clone(person):
    other = person.folders.project.with_name("second")
    shutil.copytree(person.folders.project, other)
    person.keep(ClaudeLog(other).prompt("fix the cart").edit("cart.py").reply("Done."))
    return other


@pytest.mark.parametrize("fork_first", [False, True])
def test_a_fork_does_not_carry_a_private_session_out(world, fork_first):
    ana, bo = world.sharing("ana", "bo")
    log = ana.log("my own affair")
    fork = log.fork().prompt("fix the cart").edit("cart.py").reply("Done.")
    for each in (fork, log) if fork_first else (log, fork):
        ana.keep(each)
    ana.team.keep_private(log.session)
    ana.sync(), bo.sync()
    assert "my own affair" not in bo.tasks()
    assert "affair" not in str(bo.memory.trajectories.list())
    ana.forget(log.session)
    ana.keep(fork.prompt("write a report page for monthly sales").edit("total.py").reply("Done."))
    ana.memory.sync(rebuild=True)
    ana.sync(), bo.sync()
    assert bo.tasks() == ["fix the cart", "write a report page for monthly sales"]
    assert "affair" not in str(bo.memory.trajectories.list())


def test_the_commands_speak_korean(world, cli, monkeypatch):
    ana, bo = world.person("ana"), world.person("bo")
    ana.work("장바구니 수정"), bo.work("색인 조정"), bo.team.share()
    monkeypatch.setattr(i18n, "_language", "ko")
    with ana.active():
        ran = [
            cli("team", *words.split())
            for words in ("share --yes", "status", "sync", "unshare", "leave", "sync")
        ]
    said = "".join(one.out + one.err for one in ran)
    assert (
        re.findall(
            r"\b(?:the|is|in|from|sent|received|erased|sessions?)\b", said.replace(str(world.folder), "")
        )
        == []
    )


def test_what_was_left_with_the_team_can_still_be_erased(world, cli):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart"), ana.sync(), bo.sync()
    with ana.active():
        assert "team unshare" in cli("team", "leave").err
        cli("team", "join", world.url("ana"))
        assert "erased 1 from the server" in cli("team", "unshare").out
        assert "is not shared" in cli("team", "unshare").err
    bo.sync()
    assert bo.tasks() == []


def test_a_project_is_unshared_by_its_remote_from_anywhere(world, cli, monkeypatch):
    (ana,) = world.sharing("ana")
    ana.work("fix the cart"), ana.sync()
    with ana.active():
        monkeypatch.chdir(ana.folders.user)
        assert cli("team", "unshare", "example.com/other").code == 2
        assert "erased 1 from the server" in cli("team", "unshare", REMOTE).out


def test_a_limit_sends_nothing_of_a_project_that_nobody_shared(world, cli):
    with world.person("ana").active():
        assert "is not shared" in cli("team", "limit", "bo").err
    assert world.sql("owner", "SELECT * FROM memtui.projects") == []


def test_one_wrong_id_makes_no_session_private(world, cli):
    (ana,) = world.sharing("ana")
    log = ana.work("fix the cart")
    with ana.active():
        assert cli("team", "private", log.session, "nosuch").code == 2
    assert ana.team.plan().private == 0


def test_the_database_that_was_joined_stays_the_one(world, monkeypatch):
    from psycopg.conninfo import conninfo_to_dict, make_conninfo

    ana = world.person("ana", join=False)
    monkeypatch.setenv("PGDATABASE", world.database)
    given = conninfo_to_dict(world.url("ana"))
    ana.team.join(make_conninfo(**{name: value for name, value in given.items() if name != "dbname"}))
    monkeypatch.setenv("PGDATABASE", "prepared")
    ana.team.share()
    assert world.sql("owner", "SELECT remote FROM memtui.projects") == [(REMOTE,)]
