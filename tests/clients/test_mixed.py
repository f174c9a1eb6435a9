"""Several real clients in one project, each installed at the project's level."""

import pytest

from memtui import Memory
from tests.clients import packages, shop
from tests.clients.box import Box
from tests.clients.drivers import DRIVERS
from tests.clients.model import Part

pytestmark = [
    pytest.mark.skipif(
        packages.FOLDER is None,
        reason="downloads and runs the real clients; point MEMTUI_TEST_CLIENTS at a folder for them",
    ),
    pytest.mark.timeout(900),
]

# Claude Code's entries are there because Copilot CLI runs those too.
MIXED = ("claude", "gemini", "qwen", "copilot", "opencode")


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    """Gemini CLI has repaired the shop. No `memtui sync` runs."""
    box = Box(tmp_path_factory.mktemp("mixed").resolve(), packages.node(), packages.FOLDER)
    found = {name: DRIVERS[name](box) for name in MIXED}
    for name, client in found.items():
        client.set_up({box.locations.config_file: "[hook]\ndeadline = 60\n"})
        client.memtui("install", name, "--project")
    gemini = found["gemini"]
    test, edit = gemini.run(shop.TEST), gemini.edit(shop.EDITED, shop.BEFORE, shop.AFTER)
    gemini.session(Part(shop.FIRST_TASK, [*test, *gemini.run(shop.SET_UP), *test, *edit, *test], shop.CAUSE))
    return found


@pytest.mark.parametrize("name", [name for name in MIXED if name != "gemini"])
def test_a_fix_made_in_one_client_reaches_another_once(clients, name):
    client = clients[name]
    shop.write(client.project)
    task = f"{shop.SECOND_TASK}, {name}"
    ran = client.session(Part(task, client.run(shop.TEST), "I will look."))

    with Memory(cwd=client.project, locations=client.box.locations, read_only=True) as memory:
        every = memory.handovers.recent(None)
    given = [one for one in every if one.episode and one.episode.task == task]
    assert sorted(one.moment for one in given) == ["failure", "start", "task"]
    last = [request.text for request in ran.requests if request.task][-1]
    assert [last.count(one.text.strip()) for one in given] == [1, 1, 1]
    assert all(shop.SET_UP in one.text for one in given if one.moment == "failure")
    assert "curate" in last


def test_copilot_has_the_server_without_claude_codes_entry(clients):
    clients["claude"].memtui("uninstall", "claude", "--project")
    assert "memtui" in clients["copilot"].mcp_servers()
