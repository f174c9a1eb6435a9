"""One file for each agent, with all that is particular to it. Listing this folder finds them.

A file has `AGENT`, its description, and `READER`. It has `SOURCE` too if its sessions are in a database,
and `RULES` and `CONNECTION` if memory can reach it.
"""

from __future__ import annotations

import os
from functools import cache
from types import ModuleType
from typing import Any

from memtui.config import absolute
from memtui.trajectories import description
from memtui.trajectories.description import Description


@cache
def stated(short: str, name: str, types: ModuleType) -> Any:
    """Evaluate one statement of an agent's file, or give None.

    Importing the file would load its reader and compile its patterns, which every hook, search and idle sync
    would then pay for, once for each agent. The statement may use only literals and the names in `types`.
    """
    path = os.path.join(os.path.dirname(__file__), f"{short}.py")
    with open(path, encoding="utf-8") as file:
        statement = file.read().partition(f"\n{name} = ")[2]
    first = statement.partition("\n")[0]
    source = first if first.endswith(")") else statement.partition("\n)\n")[0] + "\n)"
    return eval(compile(source, path, "eval"), vars(types)) if statement else None


def _all() -> dict[str, Description]:
    folder = os.path.dirname(__file__)
    names = (name for name in os.listdir(folder) if name.endswith(".py") and name[0] not in "_.")
    found = (stated(name.removesuffix(".py"), "AGENT", description) for name in names)
    return {agent.name: agent for agent in sorted(found, key=lambda agent: (not agent.places, agent.name))}


# By name, with the generic records last.
AGENTS = _all()


def moved_by_environment() -> dict[str, str]:
    """The variables that move an agent's logs, for a process that will not inherit them."""
    folders = (name for agent in AGENTS.values() for name in agent.variables)
    files = (place.variable for agent in AGENTS.values() for place in agent.places)
    moved = {name: str(absolute(value)) for name in folders if (value := os.environ.get(name))}
    return moved | {name: value for name in files if (value := os.environ.get(name))}


def title_of(agent: str) -> str:
    return AGENTS[agent].title if agent in AGENTS else agent


def short_name(agent: str) -> str:
    return AGENTS[agent].short if agent in AGENTS else agent
