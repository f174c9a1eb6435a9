"""A plugin of one file that runs the hook, such as OpenCode's. One of its lines holds the command."""

from __future__ import annotations

import json
import re
from pathlib import Path

from memtui.agents import clients
from memtui.agents.clients import CONNECTIONS, Client, HookCommand, Table
from memtui.trajectories import agents

_SETTINGS = re.compile(r"^const HOOK = (\{.*\});\r?$", re.MULTILINE)


def found_hook(text: str) -> HookCommand | None:
    return clients.hook_command(_settings(text))


def written(old: str, client: Client, program: tuple[str, ...], home: str, timeout: int) -> str:
    """This version's plugin, with the other flags and the timeout of the one that it replaces."""
    command, *args = clients.wanted_hook(client, program, home, found_hook(old)).argv
    return _with({"timeout": timeout} | _settings(old) | {"command": command, "args": args}, client)


def is_current(text: str, client: Client) -> bool:
    return text.splitlines() == _with(_settings(text), client).splitlines()


def _settings(text: str) -> Table:
    if line := _SETTINGS.search(text):
        return clients.parse_json(line[1])
    if text.strip():
        raise ValueError("not a plugin that memtui wrote")
    return {}


def _with(settings: Table, client: Client) -> str:
    source = Path(agents.__file__).with_name(CONNECTIONS[client].plugin).read_text("utf-8")
    return _SETTINGS.sub(lambda _: f"const HOOK = {json.dumps(settings)};", source)
