"""`world` is a fresh team on the run's one server: `ana, bo = world.sharing("ana", "bo")`."""

import itertools

import pytest

from tests.team import postgres as servers
from tests.team.world import World, prepare

_numbers = itertools.count()


@pytest.fixture(scope="session")
def can_serve():
    if reason := servers.missing():
        (pytest.fail if servers.REQUIRED else pytest.skip)(reason)


@pytest.fixture(scope="session")
def postgres(can_serve):
    with servers.running() as server:
        prepare(server)
        yield server


@pytest.fixture
def world(postgres, tmp_path):
    with World(postgres, f"team{next(_numbers)}", tmp_path.resolve()) as made:
        yield made
