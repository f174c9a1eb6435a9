"""What the server enforces by itself, tried with plain SQL, and how the team is set up."""

import pytest

from memtui.errors import BadInput
from memtui.team.errors import Refused
from tests.team.world import REMOTE, World

psycopg = pytest.importorskip("psycopg", reason="needs the extra memtui[team]")

SEARCH = "SELECT * FROM memtui.search('cart', 10, NULL, NULL, NULL, NULL, NULL)"
TABLES = "SELECT relname FROM pg_class WHERE relnamespace = 'memtui'::regnamespace AND relkind = 'r'"


@pytest.fixture
def shop(world):
    """ana has shared one session and erased another, and bo shares the project too."""
    ana, _ = world.sharing("ana", "bo")
    log, _ = ana.work("rotate the key"), ana.work("fix the cart")
    ana.sync(), ana.forget(log.session), ana.sync()
    world.sql(
        "ana",
        "INSERT INTO memtui.vectors SELECT project, author, session, place, 1, '{1,0}' FROM memtui.episodes",
    )
    return ana


def everything(world, role):
    tables = [name for (name,) in world.sql("owner", TABLES)]
    return {table: sorted(world.sql(role, f"SELECT t::text FROM memtui.{table} t")) for table in tables}


def changes_nothing(world, role, statement):
    before = everything(world, "owner")
    try:
        assert world.sql(role, statement) == 0, statement
    except psycopg.errors.InsufficientPrivilege:
        assert everything(world, "owner") == before


def test_a_member_changes_nothing_of_anothers(world, shop):
    assert len(world.sql("bo", "SELECT * FROM memtui.sessions WHERE author = 'ana'")) == 2
    for statement in (
        "UPDATE memtui.sessions SET name = 'x'",
        "UPDATE memtui.sessions SET erased = 'forgotten'",
        "UPDATE memtui.sessions SET author = 'bo'",
        "UPDATE memtui.episodes SET outcome = 'failure'",
        "UPDATE memtui.sharers SET ended = true WHERE author = 'ana'",
        "UPDATE memtui.witnesses SET token = '' WHERE author = 'ana'",
        "UPDATE memtui.projects SET members = '{bo}'",
        "UPDATE memtui.projects SET keeper = 'bo'",
        "UPDATE memtui.version SET number = 99",
        "DELETE FROM memtui.sessions",
        "DELETE FROM memtui.episodes",
        "DELETE FROM memtui.vectors",
        "DELETE FROM memtui.projects",
        "DELETE FROM memtui.members",
        "TRUNCATE memtui.vectors",
        "INSERT INTO memtui.members VALUES ('dee')",
        "INSERT INTO memtui.projects VALUES ('x', 'ana')",
        "CALL memtui.create_synced('x', 'y int')",
        "CREATE TABLE memtui.x ()",
        "SET ROLE ana",
    ):
        changes_nothing(world, "bo", statement)


def test_nobody_writes_under_another_name(world, shop):
    forged = "INSERT INTO memtui.sessions (project, author, id, origin, erased)"
    forged += f" VALUES ('{REMOTE}', 'ana', 'x', '', '')"
    for role, statement in (
        ("bo", forged),
        ("owner", forged),
        ("bo", f"INSERT INTO memtui.sharers VALUES ('{REMOTE}', 'cy', 'x')"),
        (
            "bo",
            "INSERT INTO memtui.vectors SELECT project, author, session, 1, model, data FROM memtui.vectors",
        ),
        (
            "bo",
            "INSERT INTO memtui.episodes SELECT project, author, session, 1, digest, time, agent, outcome,"
            " files, asked, said, terms, record FROM memtui.episodes",
        ),
        ("ana", "UPDATE memtui.sessions SET author = 'bo'"),
        ("ana", "UPDATE memtui.sessions SET id = id || 'x'"),
        ("ana", "DELETE FROM memtui.sessions"),
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            world.sql(role, statement)


def test_a_change_cannot_be_hidden_from_the_cursor(world, shop):
    world.sql("ana", "UPDATE memtui.sessions SET xid = '3'")
    assert world.sql("ana", "SELECT DISTINCT xid::xid = xmin FROM memtui.sessions") == [(True,)]


def test_nothing_of_a_limited_project_shows_to_others(world, shop):
    assert world.sql("cy", SEARCH)
    shop.team.limit(["bo"])
    assert world.sql("bo", SEARCH)
    assert world.sql("cy", SEARCH) == []
    assert [table for table, rows in everything(world, "cy").items() if rows] == ["version", "members"]
    world.sql("owner", "ANALYZE")
    assert world.sql("cy", "SELECT * FROM pg_stats WHERE schemaname = 'memtui'") == []
    changes_nothing(world, "cy", "UPDATE memtui.projects SET members = NULL")
    refusals = set()
    for remote in (REMOTE, "no/such/project"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege) as refused:
            world.sql(
                "cy",
                "INSERT INTO memtui.sessions (project, id, origin, erased) VALUES (%s, '', '', '')",
                [remote],
            )
        refusals.add(str(refused.value))
    assert len(refusals) == 1


def test_a_role_that_is_no_member_reads_nothing(world, shop):
    for statement in ("SELECT * FROM memtui.sessions", SEARCH):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            world.sql("dee", statement)
    shop.team.init(world.url("owner"), remove=["cy"])
    assert [table for table, rows in everything(world, "cy").items() if rows] == ["version"]
    assert world.sql("cy", SEARCH) == []
    for role in ("dee", "cy"):
        with pytest.raises(Refused, match=f"{role} is no member"):
            world.person(role)


def test_a_role_that_was_set_is_the_one_that_counts(world, shop):
    shop.team.limit([])
    with world.server.connect(database=world.database) as connection:
        for role, hits in (("ana", 1), ("bo", 0)):
            connection.execute(f"SET ROLE {role}")
            assert len(connection.execute(SEARCH).fetchall()) == hits


def test_every_table_has_row_security_and_no_function_follows_the_callers_search_path(world):
    assert world.sql("owner", TABLES + " AND NOT relrowsecurity") == []
    loose = "SELECT proname FROM pg_proc WHERE pronamespace = 'memtui'::regnamespace AND proconfig IS NULL"
    # A body in standard SQL is bound when it is created.
    assert world.sql("owner", loose + " AND (prosecdef OR prosqlbody IS NULL)") == []


def test_init_is_repeatable_for_an_owner_who_is_no_superuser(postgres, tmp_path, cli):
    odd = 'Mi "Na"; DROP %s 김'
    postgres.sql('CREATE ROLE "Mi ""Na""; DROP %s 김" LOGIN')
    with World(postgres, "empty", tmp_path, template="template0") as world:
        assert "holds no team" in cli("team", "join", world.url("ana")).err
        assert "does not own" in cli("team", "init", world.url("ana")).err
        assert "no role anna" in cli("team", "init", world.url("owner"), "--member", "anna").err
        first = cli("team", "init", world.url("owner"), "--member", "ana", odd, "--json").json
        ana, mina = world.sharing("ana", odd)
        mina.work("fix the cart"), mina.sync()
        again = cli("team", "init", world.url("owner"), "--member", "bo", "--json").json
        assert (first["migrated"], again["migrated"]) == (first["schema"], 0)
        assert set(again["members"]) == {"owner", "ana", "bo", odd}
        assert ana.sync().received == {"session": 1}
        assert "does not own" in cli("team", "init", world.url("ana"), "--member", "dee").err


def test_a_schema_of_another_version_is_refused_clearly(world):
    (ana,) = world.sharing("ana")
    world.sql("owner", "UPDATE memtui.version SET number = number + 1")
    for call in (ana.team.sync, ana.team.search, lambda: ana.team.init(world.url("owner"))):
        with pytest.raises(BadInput, match="upgrade memtui"):
            call()
    world.sql("owner", "UPDATE memtui.version SET number = 1")
    with pytest.raises(BadInput, match="team init` again"):
        ana.team.sync()


def test_init_upgrades_an_older_schema(postgres, tmp_path, monkeypatch, cli):
    from memtui.team import server, setup

    with World(postgres, "older", tmp_path, template="template0") as world:
        with monkeypatch.context() as older:
            older.setattr(setup, "migrations", lambda: server.migrations()[:1])
            assert cli("team", "init", world.url("owner"), "--member", "ana").code == 0
        assert (
            cli("team", "init", world.url("owner"), "--json").json["migrated"] == len(server.migrations()) - 1
        )
        (ana,) = world.sharing("ana")
        ana.work("fix the cart")
        assert ana.sync().sent == {"session": 1}
