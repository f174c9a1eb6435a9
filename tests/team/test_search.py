"""`search --team`."""

import pytest

from memtui import Memory
from memtui.search.filters import Filters
from tests.meaning.conftest import turn_on, write_model
from tests.team.world import REMOTE

SITE = "git.example.com/acme/site"
FLAKY = "the upload test is flaky"


@pytest.fixture
def cy(world):
    """A member who shares nothing, in a team with two projects."""
    (ana,), (bo,) = world.sharing("ana"), world.sharing("bo", remote=SITE)
    ana.work("fix the flaky uploads", "The retryBudget was never reset.", time="2031-05-04T09:00:00Z")
    ana.work("결제 페이지에서 배포를 고쳐줘", time="2031-05-05T09:00:00Z")
    log = bo.log("speed up the gallery", time="2031-06-01T09:00:00Z").edit("img/100%_thumbs.py")
    bo.keep(log.run("pytest", "flaky upload: ZebraError", error=True).reply("It still fails."))
    ana.sync(), bo.sync()
    return world.person("cy")


def titles(person, query, **filters):
    return [hit.title for hit in person.team.search(query, filters=Filters.read(**filters))]


def test_words_are_matched_as_in_a_local_search(cy):
    uploads, korean, gallery = (
        "fix the flaky uploads",
        "결제 페이지에서 배포를 고쳐줘",
        "speed up the gallery",
    )
    for query, found in {
        "flaky upload": [uploads, gallery],
        "retry budget": [uploads],
        "retryBudget": [uploads],
        "ZebraError": [gallery],
        "galler": [gallery],
        "배포": [korean],
        "결제페이지": [korean],
        "페이지를 배포": [korean],
        "gallery speed giraffe": [gallery],
        "giraffe": [],
        "'giraffe' & !(x:* | \\": [],
        "it still": [gallery],
    }.items():
        assert (query, titles(cy, query)) == (query, found)


def test_filters_apply(cy):
    assert (
        titles(cy, "flaky", since="2031-06") == titles(cy, "", outcome="failure") == ["speed up the gallery"]
    )
    assert titles(cy, "flaky", until="2031-05") == ["fix the flaky uploads"]
    assert titles(cy, "", file="100%_thumbs.py") == titles(cy, "flaky", file="./img") != []
    assert titles(cy, "", file="1%.py") == titles(cy, "flaky", agent="codex") == []
    assert len(cy.team.search("flaky", 1)) == 1


def test_the_command_names_author_and_project(cy, cli):
    with cy.active():
        ran, (hit,) = cli("search", "--team", "ZebraError"), cli("search", "budget", "--team", "--json").json
    assert all(part in ran.out for part in ("by bo", SITE, "flaky upload: ZebraError"))
    assert (hit["author"], hit["project"], hit["matches"]) == ("ana", REMOTE, [[4, 15]])


def test_a_limited_project_is_not_searched(world, cy):
    world.sql("bo", "UPDATE memtui.projects SET members = '{bo}' WHERE remote = %s", (SITE,))
    assert titles(cy, "flaky") == titles(world.person("owner"), "flaky") == ["fix the flaky uploads"]


def test_a_hit_has_the_id_that_show_takes(world):
    ana, bo = world.sharing("ana", "bo")
    ana.work("fix the cart")
    for person in (ana, bo):
        person.sync()
        assert [hit.id for hit in person.team.search("cart")] == [
            hit.id for hit in person.memory.search("cart")
        ]


def test_by_meaning_with_the_same_model_only(world, tmp_path):
    model, other = write_model(tmp_path / "model"), write_model(tmp_path / "other", seed=1)
    ana, bo, cy = world.sharing("ana", "bo", "cy")
    for task in (FLAKY, "invoice rounding loses money"):
        ana.work(task, f"Fixed it: {task}.")
    ana.sync()
    for person, folder in ((ana, model), (bo, model), (cy, other)):
        turn_on(person.folders, folder)
        with person.active():
            person.memory.close()
            person.memory = Memory()
        person.team = person.memory.team
    ana.memory.meaning.update(), ana.sync()
    assert world.sql("bo", "SELECT count(*) FROM memtui.vectors") == [(2,)]
    if not world.server.has_pgvector():
        assert [titles(bo, "unreliable transfer"), titles(bo, "flaky")] == [[], [FLAKY]]
        pytest.skip("the rest needs a server with pgvector")
    assert [(hit.title, hit.by_meaning) for hit in bo.team.search("unreliable transfer")] == [(FLAKY, True)]
    assert titles(bo, "unreliable transfer", agent="codex") == titles(cy, "unreliable transfer") == []
    ana.team.limit(["cy"])
    assert titles(bo, "unreliable transfer") == []
