"""Everything that takes a raw log, or the user's own work, for granted."""

import time
import zipfile

import pytest

from memtui import Memory
from memtui.curator.judge import judge_unknown
from memtui.desk.today import gather
from memtui.retrieval.replay import replayed_tasks
from memtui.text import secrets
from memtui.trajectories import versions
from memtui.trajectories.packing import safe_name
from tests.logs import ClaudeLog
from tests.sync.helpers import found, lose_database, only, record, save, session, tasks, traces
from tests.team.mates import arrivals, arrivals_from, log_of, receive, shared, teammate

THEIRS = "fix the zanzibar coupon rounding"


def coupons(member="mina", task=THEIRS, time="2031-05-05T09:00:00Z"):
    log = log_of(member, session=f"{member}-1", time=time).prompt(task).edit("coupon.py")
    return log.run("pytest", "3 passed").reply("Done.")


@pytest.fixture
def theirs(memory, folders):
    """Mina's episode, in a store that has an earlier one of the user's."""
    save(session(folders), folders)
    memory.sync()
    teammate(memory, folders, "mina", coupons())
    return memory.trajectories.episode(only(found(memory, "zanzibar")))


def test_reading_logs_again_leaves_it_alone(memory, theirs, monkeypatch, cli):
    monkeypatch.setitem(versions.VERSIONS, "claude-code", 99)
    assert not memory.sync().problems
    assert not memory.sync(rebuild=True).problems
    assert memory.trajectories.episode(only(found(memory, "zanzibar"))) == theirs
    assert shared(memory).lost() == []
    assert "amage" not in cli("doctor").out


def test_a_rebuild_pulls_damaged_steps_again(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work(THEIRS)
    ana.sync()
    bo.work("tidy the cart")
    bo.sync()
    bo.memory.scope.db.run("UPDATE steps SET data = x'00'")
    assert not bo.memory.sync(rebuild=True).problems
    bo.sync()
    assert len(found(bo.memory, "zanzibar")) == 1


def test_a_redaction_upgrade_reaches_it(memory, theirs, monkeypatch):
    memory.trajectories.mark(theirs.id, "failure")
    redact = secrets.redact
    monkeypatch.setattr(secrets, "redact", lambda *a, **k: redact(*a, **k).replace("zanzibar", "[gone]"))
    monkeypatch.setattr(versions, "REDACTION", versions.REDACTION + 1)
    safe_name.cache_clear()
    memory.sync()
    safe_name.cache_clear()
    assert traces(memory.locations.home, "zanzibar") == []
    assert memory.trajectories.mark(theirs.id, None).outcome.result == "success"


def test_after_a_lost_database_it_is_pulled_again(memory, folders, theirs):
    memory.trajectories.mark(theirs.id, "failure")
    memory.keep_copy()
    lose_database(memory)
    with Memory() as again:
        assert not again.sync().problems
        assert len(shared(again).lost()) == 1
        assert teammate(again, folders, "mina", coupons()).sessions == 1
        assert shared(again).lost() == []
        assert again.trajectories.episode(only(found(again, "zanzibar"))).outcome.result == "failure"


def test_a_backup_has_none_of_it(memory, theirs, tmp_path):
    assert "zanzibar" in memory.curate("zanzibar coupon").text
    report = memory.backup(tmp_path / "b.zip")
    zipfile.ZipFile(report.file).extractall(tmp_path / "b")
    assert report.trajectories == 1
    assert traces(tmp_path / "b", "zanzibar") == traces(tmp_path / "b", "mina") == []
    assert not memory.restore(report.file).problems
    assert found(memory, "zanzibar") == [theirs.id]
    with Memory(home=tmp_path / "other") as other:
        other.restore(report.file)
        assert tasks(other) == ["fix the rounding of cart totals"]


def test_merged_projects_keep_one_copy_that_can_be_erased(memory, folders, theirs):
    (other := folders.project.parent / "other").mkdir()
    receive(memory.at(str(other)), arrivals(folders, "mina", coupons()))
    memory.projects.merge(str(other), str(folders.project))
    memory.sync()
    assert found(memory, "zanzibar") == [theirs.id]
    shared(memory).erase(shared(memory).held())
    assert traces(memory.locations.home, "zanzibar") == []


def test_the_log_itself_replaces_a_pulled_copy(memory, folders):
    log = session(folders)
    teammate(memory, folders, "me", log, own=True)
    save(log, folders)
    memory.sync()
    assert only(memory.trajectories.list()).machine == ""
    assert len(found(memory, "cart")) == 1


@pytest.mark.parametrize("command", ["export", "resume"])
def test_commands_that_need_the_log_say_where_it_is(cli, theirs, command):
    ran = cli(command, theirs.trajectory)
    assert ran.code
    assert "raw log stays where it ran" in ran.err


def test_where_it_left_off_is_not_the_users_request(cli, theirs):
    first, second, *_ = cli("resume", theirs.trajectory, "--left-off").out.split("\n")
    assert "zanzibar" not in first
    assert second.startswith("[memtui] Where teammate mina's")


def test_a_mark_stays_on_this_machine(memory, cli, theirs):
    before = shared(memory).own()
    assert "this machine only" in cli("mark", theirs.id, "failure").err
    assert shared(memory).own() == before


def test_forgetting_is_local_and_lasts(memory, folders, cli, theirs):
    memory.curate("rounding of cart totals", 100)
    assert "this machine only" in cli("forget", theirs.trajectory, "--yes").out
    assert teammate(memory, folders, "mina", coupons()).skipped == 1
    assert traces(memory.locations.home, "zanzibar") == []


def test_a_forgotten_generic_record_stays_forgotten(memory, folders, tmp_path):
    (file := tmp_path / "runs.jsonl").write_text(record(time="2031-01-01T00:00:00Z"))
    with Memory(home=tmp_path / "mina") as mina:
        mina.sync(file)
        sent = arrivals_from(mina, "mina")
    assert receive(memory, sent).sessions == 1
    memory.forgetting.forget(memory.forgetting.plan(["run-1@mina"]))
    assert receive(memory, sent).skipped == 1


def test_erasing_it_keeps_what_the_user_was_given_meanwhile(memory, folders):
    save(session(folders), folders)
    memory.sync()
    memory.handovers.log(memory.curate("rounding of cart totals", preview=True), "", "mcp")
    teammate(memory, folders, "mina", coupons(time="2001-01-01T00:00Z").at("2040-01-01T00:00Z").reply("Ok."))
    shared(memory).erase(shared(memory).held())
    assert len(memory.handovers.recent(5)) == 1


def test_today_and_the_last_session_are_the_users(memory, theirs):
    today = gather(memory, theirs.time + 60)
    assert [each.session.author for each in today.sessions] == [""]
    assert today.new_sessions == sum(day.episodes for day in today.days) == 1
    brief = memory.briefs.write(now=theirs.time + 60).text
    assert "cart totals" in brief
    assert "zanzibar" not in brief


def test_a_newcomers_brief_has_the_teams_checks(memory, folders):
    teammate(memory, folders, "mina", coupons())
    brief = memory.briefs.write(now=only(memory.trajectories.episodes()).time + 60).text
    assert "`pytest` (teammate mina)" in brief
    assert "last session" not in brief


def test_only_the_users_tasks_are_replayed(memory, folders, theirs):
    later = ClaudeLog(folders.project, time="2031-05-06T09:00:00Z").prompt("coupons").edit("coupon.py")
    save(later, folders)
    memory.sync()
    assert [task.episode.task for task in replayed_tasks(memory.corpus, 10)] == ["coupons"]


def test_the_model_judges_nothing_that_was_pulled(memory, folders):
    for member in ("mina", "me"):
        log = log_of(member, time="2020-01-01T00:00:00Z").prompt("look at the cart").read("cart.py")
        teammate(memory, folders, member, log, own=member == "me")
    assert {episode.outcome.result for episode in memory.trajectories.episodes()} == {"unknown"}
    assert all(episode.time < time.time() - 86_400 for episode in memory.trajectories.episodes())
    assert judge_unknown(memory.scope, memory.trajectories, None, 10) == 0  # with no model to ask
