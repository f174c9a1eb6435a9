"""One file for each agent, with all that is particular to it. Listing this folder finds them.

A file has `AGENT`, its description, and `READER`. It has `SOURCE` too if the agent rewrites its records.
"""

from __future__ import annotations

import os

from memtui.trajectories import description
from memtui.trajectories.description import Description


def _described_in(path: str) -> Description:
    """Evaluate `AGENT` alone. Every sync and hook needs all descriptions, and most need no reader."""
    with open(path, encoding="utf-8") as file:
        statement = file.read().partition("\nAGENT = ")[2]
    first = statement.partition("\n")[0]
    source = first if first.endswith(")") else statement.partition("\n)\n")[0] + "\n)"
    found: Description = eval(compile(source, path, "eval"), vars(description))
    return found


def _all() -> dict[str, Description]:
    folder = os.path.dirname(__file__)
    names = (name for name in os.listdir(folder) if name.endswith(".py") and name[0] not in "_.")
    found = (_described_in(os.path.join(folder, name)) for name in names)
    return {agent.name: agent for agent in sorted(found, key=lambda agent: (not agent.places, agent.name))}


# By name, with the generic records last.
AGENTS = _all()


def title_of(agent: str) -> str:
    return AGENTS[agent].title if agent in AGENTS else agent


def short_name(agent: str) -> str:
    return AGENTS[agent].short if agent in AGENTS else agent
