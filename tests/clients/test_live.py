"""The whole way round with each real client. Four sessions build on each other, and each runs once."""

import json

import pytest

from memtui import Memory
from memtui.agents.clients import SERVER
from memtui.trajectories.types import PAYLOAD_MARK
from tests.clients import expected, packages, shop
from tests.clients.box import Box
from tests.clients.drivers import DRIVERS
from tests.clients.model import Part

pytestmark = [
    pytest.mark.skipif(
        packages.FOLDER is None,
        reason="downloads and runs the real clients; point MEMTUI_TEST_CLIENTS at a folder for them",
    ),
    pytest.mark.timeout(1800),
]


@pytest.fixture(scope="module", params=DRIVERS)
def client(request, tmp_path_factory):
    """A client with memtui installed, in a new home that holds the project."""
    box = Box(
        tmp_path_factory.mktemp(request.param, numbered=False).resolve(), packages.node(), packages.FOLDER
    )
    client = DRIVERS[request.param](box)
    # The tests are not timed, so a busy machine must not make the hook give up.
    client.set_up({box.locations.config_file: "[hook]\ndeadline = 60\n"})
    client.memtui("install", client.name)
    client.trust_hooks()
    return client


@pytest.fixture(scope="module")
def repair(client):
    test, edit = client.run(shop.TEST), client.edit(shop.EDITED, shop.BEFORE, shop.AFTER)
    calls = [*test, *client.run(shop.SET_UP), *test, *edit, *test]
    return client.session(Part(shop.FIRST_TASK, calls, shop.CAUSE))


@pytest.fixture(scope="module")
def relapse(client, repair):
    """The same trouble comes back. No `memtui sync` runs, so only the hook can have kept the repair."""
    shop.write(client.project)
    calls = [
        *client.run(shop.TEST),
        # The server starts in the background, and a scripted model is quicker than a real one.
        *client.mcp("curate", {"task": shop.QUESTION}, until=PAYLOAD_MARK),
        *client.mcp("propose_lesson", {"text": shop.RULE}),
    ]
    return client.session(Part(shop.SECOND_TASK, calls, "I looked it up."))


@pytest.fixture(scope="module")
def delegation(client, relapse):
    return client.session(
        Part(shop.THIRD_TASK, client.delegate(shop.HELPERS_TASK), "The helper has it."),
        Part(shop.HELPERS_TASK, client.create(shop.HELPERS_FILE, "Refunds take 14 days."), "It is written."),
    )


@pytest.fixture
def memory(client):
    with Memory(cwd=client.project, locations=client.box.locations, read_only=True) as opened:
        yield opened


def requests(session, task):
    return [request.text for request in session.requests if request.task == task]


def handover(memory, task, via, moment):
    """The one hand-over of this kind that is joined to the task's episode."""
    episode, every = expected.episode_of(memory, task), memory.handovers.recent(None)
    found = [given for given in every if (given.via, given.moment, given.episode) == (via, moment, episode)]
    assert len(found) == 1, [(one.via, one.moment, one.episode and one.episode.task) for one in every]
    return found[0]


def test_doctor_finds_the_install_working(client):
    client.memtui("doctor")


def test_an_empty_memory_says_nothing(repair):
    assert PAYLOAD_MARK not in requests(repair, shop.FIRST_TASK)[-1]


def test_the_hook_keeps_the_log_and_it_is_read_right(client, repair, memory):
    expected.check_repair(memory, client.name)


def test_the_brief_reaches_the_model(relapse, memory):
    brief = handover(memory, shop.SECOND_TASK, "hook", "start")
    assert shop.TEST in brief.text
    assert requests(relapse, shop.SECOND_TASK)[0].count(brief.text.strip()) == 1


def test_the_tasks_payload_reaches_the_model(relapse, memory):
    payload = handover(memory, shop.SECOND_TASK, "hook", "task")
    assert payload.sources[0].id == expected.episode_of(memory, shop.FIRST_TASK).id
    assert shop.EDITED in payload.text
    assert requests(relapse, shop.SECOND_TASK)[0].count(payload.text.strip()) == 1


def test_the_fix_reaches_the_model_right_after_the_failure(relapse, memory):
    fix = handover(memory, shop.SECOND_TASK, "hook", "failure")
    assert shop.SET_UP in fix.text
    before, after = requests(relapse, shop.SECOND_TASK)[:2]
    assert (before.count(fix.text.strip()), after.count(fix.text.strip())) == (0, 1)


def test_an_mcp_payload_reaches_the_model_and_joins_its_episode(relapse, memory):
    payload = handover(memory, shop.SECOND_TASK, "mcp", "task")
    assert payload.task == shop.QUESTION
    first, *_, last = requests(relapse, shop.SECOND_TASK)
    assert payload.sources[0].id in last.partition(shop.QUESTION)[2]
    assert shop.QUESTION not in first


def test_payloads_are_not_read_back_as_anyones_words(relapse, memory):
    expected.check_payloads_are_nobodys_words(memory)


def test_a_subagent_is_read_with_its_task_and_parent(client, delegation, memory):
    if client.name == "copilot":  # its subagents write to their parent's log
        assert expected.episode_of(memory, shop.THIRD_TASK).files_edited == (shop.HELPERS_FILE,)
    else:
        expected.check_delegation(memory)


def test_a_subagent_gets_the_brief(client, delegation, memory):
    to_subagents = [given for given in memory.handovers.recent(None, "start") if given.subagent]
    if not client.briefs_subagents:
        assert to_subagents == []
        return
    if client.name == "copilot":
        (brief,) = to_subagents
    else:
        brief = handover(memory, shop.HELPERS_TASK, "hook", "start")
    assert shop.TEST in brief.text
    assert brief.text.strip() in requests(delegation, shop.HELPERS_TASK)[0]


def test_the_hook_met_no_fault(client, relapse):
    faults = client.box.locations.home / "hook" / "faults.log"
    lines = faults.read_text("utf-8").splitlines() if faults.exists() else []
    # The clients give that event about a second, whatever the deadline, and `Stop` has done its work.
    assert [line for line in lines if "SessionEnd" not in line] == []


def test_the_client_lists_the_mcp_server(client):
    assert SERVER in client.mcp_servers()


class TestAfterUninstall:
    """These come last, since they end what the others need."""

    @pytest.fixture(scope="class")
    @staticmethod
    def last_request(client, relapse):
        (proposal,) = json.loads(client.memtui("queue", "--json").out)
        client.memtui("approve", proposal["id"])
        client.memtui("uninstall", client.name)
        session = client.session(Part(shop.LAST_TASK, client.run(shop.TEST), "It fails."))
        return requests(session, shop.LAST_TASK)[-1]

    def test_the_client_itself_loads_an_approved_rule(self, last_request):
        assert shop.RULE in last_request

    def test_nothing_is_given_or_kept(self, last_request, memory):
        assert shop.SET_UP_ERROR in last_request
        assert PAYLOAD_MARK not in last_request
        assert shop.LAST_TASK not in [episode.task for episode in memory.trajectories.episodes()]

    def test_the_mcp_server_is_gone(self, client, last_request):
        assert SERVER not in client.mcp_servers()
