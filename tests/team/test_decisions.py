"""Decisions and ratings: what is shared, what it changes for the others, and when it is erased."""

import sqlite3
from contextlib import closing

import pytest

from memtui.errors import Conflict
from memtui.store import search, team_decisions
from memtui.store.database import SCHEMA_DIR, Database
from tests.team.test_notes import away, sync
from tests.team.world import REMOTE

RULE = "Always run the database migrations before every deploy."
TASK = "fix the flaky upload test"
DECISIONS = "SELECT author, kind, reason, lessons FROM memtui.decisions WHERE erased IS NULL"
RATINGS = "SELECT author, helpful FROM memtui.ratings WHERE erased IS NULL"


def episode(person, task=TASK):
    return next(one for one in person.memory.trajectories.episodes() if one.task == task)


def propose(person, text=RULE, task=TASK):
    return person.memory.queue.propose(text, by="agent", episode=episode(person, task)).id


def rate(person, helpful, session=""):
    payload = person.memory.curate(f"{TASK} for the secret launch", preview=True)
    person.memory.handovers.log(payload, session)
    person.memory.handovers.rate(payload.id, helpful)
    return payload.id


def votes(person):
    source = (episode(person).project, episode(person).id)
    return search.votes(person.memory.scope.db, [source], None).get(source, 0)


@pytest.fixture
def pair(world):
    """Two members who both have one session of ana's."""
    ana, bo = world.sharing("ana", "bo")
    ana.work(TASK, "The upload test was flaky because the clock was not frozen.")
    sync(ana, bo)
    return ana, bo


@pytest.mark.parametrize("wording", [RULE, "Run database migrations before each deploy, always."])
def test_a_teammates_decision_is_shown_and_decides_nothing(pair, cli, wording):
    ana, bo = pair
    ana.memory.queue.reject([propose(ana)], "only on the old CI")
    own, other = propose(bo, wording), propose(bo, "Never log a customer's address.")
    before = bo.memory.queue.list()
    assert ana.sync().sent == bo.sync().received == {"decision": 1}
    assert [one._replace(team=()) for one in bo.memory.queue.list()] == before
    with bo.active():
        shown = {one["id"]: [made["author"] for made in one["team"]] for one in cli("queue", "--json").json}
        assert shown == {own: ["ana"], other: []}
        assert "rejected by ana: only on the old CI" in cli("queue", own).out
    for person in pair:
        with person.active():
            (listed,) = cli("team", "decisions", "--json").json
        assert (listed["author"], listed["kind"], listed["text"]) == ("ana", "reject", RULE)
    assert not ana.sync().summary


def test_an_undone_decision_is_withdrawn(world, pair):
    ana, bo = pair
    ana.memory.queue.approve([propose(ana)], "My own wording, for my own note.")
    sync(ana, bo)
    assert world.sql("bo", DECISIONS) == [("ana", "approve", "", [RULE])]
    ana.memory.history.undo()
    sync(ana, bo)
    assert (world.sql("bo", DECISIONS), bo.memory.queue.team_decisions()) == ([], [])


def test_decisions_about_personal_notes_or_without_a_session_stay(world, pair):
    ana, _ = pair
    memory = ana.memory
    memory.history.apply(memory.notes.plan_create("Timeout", "The upload timeout is 30 seconds."))
    update = propose(ana, "The upload timeout is 90 seconds.")
    assert memory.queue.get(update).action == "update"
    memory.queue.reject([update], "my note says 30")
    memory.queue.reject([memory.queue.propose(RULE, by="agent").id])
    memory.queue.reject([propose(ana, "Never log a customer's address.")], "see CLAUDE.local.md")
    ana.sync()
    assert world.sql("owner", DECISIONS) == []


@pytest.mark.parametrize("how", ["forget", "private", "unshare"])
def test_everybodys_decisions_and_ratings_go_with_their_session(world, pair, how):
    ana, bo = pair
    (cy,) = world.sharing("cy")
    for person in pair:
        person.memory.queue.reject([propose(person)])
        rate(person, True)
    sync(ana, bo, cy)
    assert len(cy.memory.queue.team_decisions()) == len(world.sql("cy", RATINGS)) == 2
    id = episode(ana).trajectory
    {"forget": ana.forget, "private": ana.team.keep_private, "unshare": lambda _: ana.team.unshare()}[how](id)
    ana.sync()
    assert world.sql("owner", DECISIONS) == world.sql("owner", RATINGS) == []
    sync(ana, bo, cy)
    assert world.sql("owner", DECISIONS) == world.sql("owner", RATINGS) == []
    for person in (ana, bo, cy):
        assert not person.memory.scope.db.rows(
            "SELECT id FROM team_decisions UNION SELECT id FROM team_ratings"
        )


def test_what_concerns_a_private_session_leaves_once_it_is_shared(world):
    (ana,) = world.sharing("ana")
    ana.work(TASK)
    ana.team.keep_private(episode(ana).trajectory)
    ana.memory.queue.reject([propose(ana)])
    ana.sync()
    assert world.sql("owner", "SELECT id FROM memtui.decisions") == []
    ana.team.keep_private(episode(ana).trajectory, False)
    assert ana.sync().sent == {"session": 1, "decision": 1}


def test_a_decision_goes_whole_when_one_of_its_sessions_is_forgotten(world, pair):
    ana, _ = pair
    ana.work("tidy the cart")
    queue = ana.memory.queue
    ids = [propose(ana), propose(ana, "Migrate the schema first.", "tidy the cart")]
    queue.merge(ids)
    queue.reject(ids[:1], "the cart needs no schema")
    assert ana.sync().sent["decision"] == 1
    ana.forget(episode(ana, "tidy the cart").trajectory)
    ana.sync()
    assert world.sql("owner", DECISIONS) == []


@pytest.mark.parametrize("how", ["unshare", "leave"])
def test_a_member_who_goes_takes_their_decisions_and_ratings(world, pair, how):
    ana, bo = pair
    bo.memory.queue.reject([propose(bo)])
    rate(bo, True)
    sync(bo, ana)
    assert (len(ana.memory.queue.team_decisions()), votes(ana)) == (1, 0.5)
    getattr(bo.team, how)()
    ana.sync()
    assert world.sql("owner", DECISIONS) == world.sql("owner", RATINGS) == []
    assert (ana.memory.queue.team_decisions(), votes(ana)) == ([], 0)


def test_leaving_waits_for_the_server_while_a_decision_is_on_it(pair, tmp_path):
    _, bo = pair
    bo.memory.queue.reject([propose(bo)])
    bo.sync()
    with away(bo, tmp_path):
        with pytest.raises(Conflict, match="decisions and ratings"):
            bo.team.leave()
        bo.team.leave(force=True)
        assert bo.team.membership is None


def test_older_decisions_are_shared_without_reasons_unless_they_changed_a_note(tmp_path):
    home = tmp_path / "old"
    home.mkdir()
    with closing(sqlite3.connect(home / "memtui.sqlite")) as old:
        for file in sorted(SCHEMA_DIR.glob("*.sql"))[:16]:
            old.executescript(file.read_text("utf-8"))
        old.executescript("""
            PRAGMA user_version = 16;
            INSERT INTO trajectories (key, id, project) VALUES (1, 't', '/shop');
            INSERT INTO changes VALUES (1, '/shop', 'done', '', 'Reject proposal 1a: too rude', 1, '[]'),
                (2, '/shop', 'done', '', 'Approve proposal 2b: update deploys.md', 2, '[]');
            INSERT INTO decisions VALUES (1, 'reject', 'f1', 'Use tabs.', 'too rude', 1),
                (1, 'reject', 'f2', 'From a daily log.', 'too rude', NULL),
                (2, 'approve', 'f3', 'Deploy on Fridays.', '2031-05-04 f3', 1);
        """)
    with closing(Database(home)) as db:
        assert team_decisions.own(db, ["/shop"]) == [("reject", 1, "", True, (("f1", "Use tabs.", 1),))]


def test_teammates_ratings_count_and_never_outweigh_the_users(world, pair):
    ana, bo = pair
    (cy,) = world.sharing("cy")
    for person in (bo, bo, bo, cy):
        rate(person, True)
    sync(bo, cy, ana)
    assert votes(ana) == pytest.approx(2 / 3)
    assert votes(bo) == 3.5
    assert dict(ana.memory.curate(TASK, preview=True).sources[0].why)["ratings"] > 0
    rate(ana, False)
    assert votes(ana) < 0
    assert "launch" not in str(world.sql("owner", "SELECT * FROM memtui.ratings"))


def test_a_rating_goes_when_taken_back_or_given_in_a_private_session(world, pair):
    ana, bo = pair
    bo.work("plan the launch")
    given = rate(bo, True)
    rate(bo, False, episode(bo, "plan the launch").session)
    assert bo.sync().sent["rating"] == 2
    bo.team.keep_private(episode(bo, "plan the launch").trajectory)
    sync(bo, ana)
    assert (world.sql("owner", RATINGS), votes(ana)) == ([("bo", True)], 0.5)
    bo.memory.handovers.rate(given, None)
    sync(bo, ana)
    assert (world.sql("owner", RATINGS), votes(ana)) == ([], 0)


def test_a_team_notes_rating_is_shared_and_a_personal_notes_is_not(world):
    ana, bo = world.sharing("ana", "bo")
    memory = ana.memory
    memory.queue.approve(
        [memory.queue.propose("The upload test is flaky on CI.", by="human").id], target="team"
    )
    memory.history.apply(
        memory.notes.plan_create(
            "Uploads", "To fix the flaky upload test, freeze time.", description="Clocks"
        )
    )
    assert len(memory.handovers.get(rate(ana, True)).sources) == 2
    sync(ana, bo)
    (source,) = bo.memory.curate(TASK, preview=True).sources
    assert world.sql("owner", "SELECT source FROM memtui.ratings") == [(source.id,)]
    assert dict(source.why)["ratings"] > 0


@pytest.mark.parametrize("table", ["decisions", "ratings"])
def test_rows_are_their_authors_and_closed_outside_a_limited_project(world, pair, table):
    import psycopg

    ana, _ = pair
    ana.memory.queue.reject([propose(ana)])
    rate(ana, True)
    ana.sync()
    add = f"INSERT INTO memtui.{table} (project, author, id, origin, erased) VALUES (%s, %s, 'x', 'sql', 'x')"
    assert len(world.sql("bo", f"SELECT id FROM memtui.{table}")) == 1
    assert world.sql("bo", f"UPDATE memtui.{table} SET time = 1 RETURNING id") == []
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        world.sql("bo", add, (REMOTE, "ana"))
    with pytest.raises(psycopg.errors.CheckViolation):
        world.sql("ana", f"UPDATE memtui.{table} SET cites = ARRAY['no', 'pairs']")
    ana.team.limit(["cy"])
    assert world.sql("bo", f"SELECT id FROM memtui.{table}") == []
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        world.sql("bo", add, (REMOTE, "bo"))
