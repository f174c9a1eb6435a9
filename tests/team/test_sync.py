"""What reaches whom, and what is erased."""

import pytest

from memtui.errors import BadInput, Conflict
from memtui.team.errors import Refused
from tests.team.world import REMOTE

LIVE = "SELECT count(*) FROM memtui.sessions WHERE erased IS NULL"


def test_a_session_reaches_a_teammate_under_its_authors_name(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the flaky upload test", "The clock is frozen now.")
    assert ana.sync().sent == {"session": 1}
    assert bo.sync().received == {"session": 1}
    (hit,) = bo.memory.search("frozen clock")
    assert (hit.title, hit.author) == ("fix the flaky upload test", "ana")
    assert not ana.sync().summary
    assert not bo.sync().summary


def test_a_sync_with_nothing_new_writes_nothing_to_the_server(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart")
    ana.sync(), bo.sync()
    before = world.sql("owner", "SELECT token FROM memtui.witnesses ORDER BY 1")
    ana.sync(), bo.sync()
    assert world.sql("owner", "SELECT token FROM memtui.witnesses ORDER BY 1") == before


def test_a_growing_session_sends_only_its_new_episodes_and_marks_follow(world):
    ana, bo = world.sharing("ana", "bo")
    log = ana.work("fix the cart total for empty baskets")
    ana.keep(log.prompt("now translate the checkout page into Korean").edit("ko.json").reply("Done."))
    ana.sync()
    first = world.sql("ana", "SELECT xmin::text FROM memtui.episodes WHERE place = 0")
    ana.keep(log.prompt("write a migration for the orders table").edit("orders.sql").reply("Done."))
    ana.memory.trajectories.mark(ana.memory.trajectories.episodes()[0].id, "failure", "it dropped a column")
    ana.sync(), bo.sync()
    assert world.sql("ana", "SELECT xmin::text FROM memtui.episodes WHERE place = 0") == first
    assert len(bo.tasks()) == 3
    assert bo.memory.trajectories.episodes()[0].outcome[:2] == ("failure", "it dropped a column")


def test_only_shared_projects_leave_and_they_are_matched_by_remote(world, tmp_path):
    (ana,), (bo,) = world.sharing("ana"), world.sharing("bo", remote="git.example.com/acme/site")
    other = ana.log("plan the surprise party")
    other.cwd = str(tmp_path / "diary")
    other.records = [record | {"cwd": other.cwd} for record in other.records]
    ana.keep(other), ana.work("fix the cart")
    ana.sync(), bo.sync()
    assert world.sql("owner", LIVE) == [(1,)]
    assert bo.tasks() == []


def test_joining_alone_sends_nothing(world):
    ana = world.person("ana")
    ana.work("fix the cart")
    assert ana.team.sync().projects == ()
    assert world.sql("owner", "SELECT * FROM memtui.projects") == []


def test_a_folder_that_now_holds_another_repository_sends_nothing(world):
    (ana,) = world.sharing("ana")
    ana.set_remote("git.example.com/ana/diary")
    ana.work("plan the surprise party")
    assert "another remote" in ana.sync().notices[0]
    assert world.sql("owner", LIVE) == [(0,)]
    with pytest.raises(Conflict, match="unshare"):
        ana.team.share()


def test_a_project_needs_a_remote(world):
    ana = world.person("ana")
    (ana.folders.project / ".git" / "config").unlink()
    with pytest.raises(BadInput, match="no git remote"):
        ana.team.share()


def test_forget_erases_everywhere_and_leaves_no_content(world):
    ana, bo = world.sharing("ana", "bo")
    log, _ = ana.work("rotate the marmalade key"), ana.work("fix the cart")
    ana.sync(), bo.sync()
    ana.forget(id := ana.id_of(log))
    assert ana.sync().erased_there == 1
    assert bo.sync().erased_here == 1
    assert bo.tasks() == ["fix the cart"]
    assert bo.memory.search("marmalade") == []
    tables = ("sessions", "episodes")
    everything = str([world.sql("owner", f"SELECT t::text FROM memtui.{table} t") for table in tables])
    assert "marmalad" not in everything
    assert id not in everything


def test_forgetting_a_teammates_session_is_local_and_lasts(world):
    ana, bo = world.sharing("ana", "bo")
    log = ana.work("fix the cart")
    ana.sync(), bo.sync()
    bo.forget(f"{log.session}@ana")
    ana.keep(log.prompt("write a migration for the orders table").reply("Done."))
    ana.sync(), bo.sync()
    assert (bo.tasks(), world.sql("owner", LIVE)) == ([], [(1,)])


def test_a_private_session_stays_with_its_subagents_until_it_is_undone(world):
    ana, bo = world.sharing("ana", "bo")
    log = ana.log("draft my resignation letter")
    log.subagent("a1", "find a polite template").reply("Found one.").write(ana.folders.claude)
    ana.keep(log)
    assert ana.sync().sent == {"session": 2}
    bo.sync()
    ana.team.keep_private(log.session[:8])
    log.subagent("a2", "check the spelling").reply("Fine.").write(ana.folders.claude)
    ana.keep(log)
    assert (ana.sync().sent, bo.sync().erased_here) == ({}, 2)
    assert ana.team.plan()[-3:] == ([], 0, 3)
    ana.team.keep_private(log.session, False)
    assert (ana.sync().sent, bo.sync().received) == ({"session": 3}, {"session": 3})


def test_unshare_erases_both_ways_and_can_be_taken_back(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart"), bo.work("tune the index")
    ana.sync(), bo.sync(), ana.sync()
    ana.team.unshare()
    ana.work("write the docs")
    ana.sync(), bo.sync()
    assert (ana.tasks(), bo.tasks()) == (["fix the cart", "write the docs"], ["tune the index"])
    assert world.sql("owner", "SELECT DISTINCT author FROM memtui.episodes") == [("bo",)]
    ana.team.share(), bo.sync()
    assert ana.tasks() == bo.tasks() == ["fix the cart", "tune the index", "write the docs"]


def test_leaving_sends_erasures_and_keeps_the_rest_on_the_server(world):
    ana, bo = world.sharing("ana", "bo")
    log, _ = ana.work("rotate the key"), (ana.work("fix the cart"), bo.work("tune the index"))
    bo.sync(), ana.sync()
    ana.forget(log.session)
    ana.team.leave()
    bo.sync()
    assert (ana.tasks(), bo.tasks()) == (["fix the cart"], ["fix the cart", "tune the index"])
    assert not ana.team.status().joined


def test_what_was_forgotten_while_out_of_the_team_is_erased_on_return(world):
    (ana,) = world.sharing("ana")
    log = ana.work("rotate the key")
    ana.sync(), ana.team.leave(), ana.forget(log.session)
    ana.team.join(world.url("ana")), ana.team.share()
    assert (ana.tasks(), world.sql("owner", LIVE)) == ([], [(0,)])


def test_two_machines_are_one_person_and_a_session_on_both_is_there_once(world):
    desk, laptop, bo = world.sharing("ana", "ana", "bo")
    log = laptop.work("fix the cart")
    desk.work("tune the index")
    longer = desk.log("fix the cart", session=log.session).prompt("write a migration for orders").reply("Ok.")
    desk.keep(longer)
    for person in (desk, laptop, desk, bo):
        person.sync()
    assert bo.tasks() == desk.tasks() == ["fix the cart", "tune the index", "write a migration for orders"]
    assert laptop.tasks() == ["fix the cart", "tune the index"]
    assert {episode.author for episode in laptop.memory.trajectories.episodes()} == {""}


@pytest.mark.parametrize("how", ["forget", "private"])
def test_the_other_machine_never_sends_again_what_one_erased(world, how):
    desk, laptop = world.sharing("ana", "ana")
    log = desk.work("rotate the key")
    desk.sync()
    desk.forget(log.session) if how == "forget" else desk.team.keep_private(log.session)
    desk.sync()
    laptop.keep(
        laptop.log("rotate the key", session=log.session).prompt("and the other key too").reply("Ok.")
    )
    assert laptop.sync().sent == {}
    assert world.sql("owner", LIVE) == [(0,)]


@pytest.mark.parametrize("how", ["forget", "private"])
def test_either_machine_erases_what_the_other_sent(world, how):
    desk, laptop = world.sharing("ana", "ana")
    id = desk.work("rotate the key").session + "@ana"
    desk.sync(), laptop.sync()
    laptop.forget(id) if how == "forget" else laptop.team.keep_private(id)
    laptop.sync()
    assert world.sql("owner", LIVE) == [(0,)]


def test_either_machine_lets_a_private_session_be_shared_again(world):
    desk, laptop = world.sharing("ana", "ana")
    log = desk.work("rotate the key")
    desk.sync(), laptop.sync()
    id = laptop.team.keep_private(log.session)
    laptop.sync(), desk.sync()
    laptop.team.keep_private(id, False)
    laptop.sync(), desk.sync(), desk.sync(), laptop.sync()
    assert laptop.tasks() == ["rotate the key"]


def test_a_session_that_the_server_refuses_holds_up_no_other(world):
    ana, bo = world.sharing("ana", "bo")
    world.sql("owner", "ALTER TABLE memtui.sessions ADD CHECK (name <> 'odd')")
    for id in ("odd", "it's 100% 끝", "a\0b"):
        ana.memory.record(f"fix the {id}", [{"role": "assistant", "content": "Done \0 \ud800."}], id=id)
    report = ana.sync()
    assert (report.sent, len(report.notices)) == ({"session": 2}, 1)
    assert bo.sync().received == {"session": 2}
    assert ana.team.status().shares[0].unsent == 1


def test_unsharing_on_one_machine_stops_the_other(world):
    desk, laptop = world.sharing("ana", "ana")
    laptop.work("fix the cart"), laptop.sync()
    desk.team.unshare()
    laptop.work("tune the index")
    assert laptop.sync().state == "ended"
    assert world.sql("owner", LIVE) == [(0,)]
    laptop.team.share(), desk.sync()
    assert world.sql("owner", LIVE) == [(2,)]


@pytest.mark.parametrize("how", ["limited", "removed"])
def test_whoever_loses_access_loses_their_copy_and_can_still_erase(world, how):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart"), bo.work("tune the index")
    ana.sync(), bo.sync()
    ana.team.limit(["cy"]) if how == "limited" else ana.team.init(world.url("owner"), remove=["bo"])
    log = bo.work("write the docs")
    assert (bo.sync().state, bo.tasks()) == ("lost", ["tune the index", "write the docs"])
    assert world.sql("owner", LIVE) == [(2,)]
    ana.team.limit(None), ana.team.init(world.url("owner"), ["bo"])
    assert (bo.sync().state, len(bo.tasks())) == ("shared", 3)
    ana.team.limit(["cy"]) if how == "limited" else ana.team.init(world.url("owner"), remove=["bo"])
    bo.forget(log.session)
    assert bo.sync().erased_there == 1
    assert bo.team.unshare().projects[0].erased_there == 1
    assert world.sql("owner", "SELECT DISTINCT author FROM memtui.episodes") == [("ana",)]


def test_a_project_can_be_limited_from_the_start(world):
    ana, bo, cy, owner = map(world.person, ("ana", "bo", "cy", "owner"))
    ana.work("fix the cart")
    assert ana.team.plan(["bo"]).readers == ["ana", "bo"]
    ana.team.share(["bo"]), bo.team.share()
    assert bo.tasks() == ["fix the cart"]
    for outsider in (cy, owner):
        assert outsider.team.status().on_server == ()
        with pytest.raises(Refused, match=REMOTE):
            outsider.team.share()
    with pytest.raises(Refused, match="first shared"):
        bo.team.limit(None)
    with pytest.raises(BadInput, match="dee is no member"):
        ana.team.limit(["dee"])


def test_a_damaged_row_is_left_out_and_named(world):
    ana, bo = world.sharing("ana", "bo")
    log, _ = ana.work("fix the cart"), ana.work("tune the index")
    ana.sync()
    world.sql("ana", "UPDATE memtui.sessions SET header = 'junk' WHERE name = %s", (ana.id_of(log),))
    assert ana.id_of(log) in bo.sync().notices[0]
    assert bo.tasks() == ["tune the index"]
