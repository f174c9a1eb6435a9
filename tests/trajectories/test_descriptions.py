from importlib import import_module

import pytest

from memtui.trajectories import connection, description
from memtui.trajectories.agents import AGENTS, stated


@pytest.mark.parametrize("short", [agent.short for agent in AGENTS.values()])
def test_a_statement_read_alone_is_what_importing_its_file_gives(short):
    module = import_module(f"memtui.trajectories.agents.{short}")
    for name, types in (("AGENT", description), ("RULES", connection), ("CONNECTION", connection)):
        assert stated(short, name, types) == getattr(module, name, None)
