"""memtui's entries in OpenClaw's settings, and the files of the plugin that runs the hook.

Every other character of the settings is kept. A ValueError says why they cannot be changed.
"""

from __future__ import annotations

import os
from pathlib import Path

from memtui.agents import clients, json_text
from memtui.agents.clients import SERVER, HookCommand, Table
from memtui.config import Locations, absolute
from memtui.text import json5

_PLUGIN_FILES = ("index.js", "openclaw.plugin.json", "package.json")
_PLUGIN_FOLDER = "memtui-plugin"
_SERVER = ("mcp", "servers", SERVER)
_ENTRY = ("plugins", "entries", SERVER)
_PATHS = ("plugins", "load", "paths")
_ALLOWED = ("plugins", "allow")


def settings_file(locations: Locations) -> Path:
    if moved := os.environ.get("OPENCLAW_CONFIG_PATH"):
        return absolute(moved)
    # A new file under today's name would hide the settings of an install that still has the old one.
    files = [locations.openclaw / name for name in ("openclaw.json", "clawdbot.json")]
    return next(filter(os.path.exists, files), files[0])


def plugin_folder(locations: Locations) -> Path:
    return locations.openclaw / _PLUGIN_FOLDER


def plugin_files(locations: Locations) -> dict[Path, bytes]:
    """Where each file of the plugin is installed, and what it should hold."""
    source = Path(__file__).with_name("openclaw_plugin")
    return {plugin_folder(locations) / name: (source / name).read_bytes() for name in _PLUGIN_FILES}


def parse(text: str) -> Table:
    try:
        document = json5.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON5: {error}") from None
    if not isinstance(document, dict):
        raise ValueError("not a JSON5 object")
    return document


def found_server(document: Table) -> Table:
    return clients.table_at(document, *_SERVER)


def found_hook(document: Table) -> HookCommand | None:
    return clients.hook_command(clients.table_at(document, *_ENTRY, "config"))


def plugin_is_off(document: Table) -> bool:
    entry, hooks = clients.table_at(document, *_ENTRY), clients.table_at(document, *_ENTRY, "hooks")
    return (
        False in (document.get("plugins", {}).get("enabled"), entry.get("enabled"))
        or hooks.get("allowPromptInjection") is False
        or not hooks.get("allowConversationAccess")
        or SERVER in _list_at(document, ("plugins", "deny"))
        or SERVER not in (_list_at(document, _ALLOWED) or [SERVER])
        or not any(map(_is_plugin_folder, _list_at(document, _PATHS)))
    )


def with_entries(
    text: str, locations: Locations, program: tuple[str, ...], server: Table, timeout: int
) -> str:
    """Add the MCP server and the plugin. Existing entries keep their other flags and their timeout."""
    text = text if text.strip() else "{}\n"
    document = parse(text)
    old = found_server(document)
    text = json_text.update(text, _SERVER, old, clients.updated_server(old, server))

    old = clients.table_at(document, *_ENTRY)
    command, *args = clients.wanted_hook("openclaw", program, str(locations.home), found_hook(document)).argv
    config = {"command": command, "args": args, "stateDir": str(locations.openclaw)}
    entry = {
        "enabled": True,
        "hooks": clients.table_at(old, "hooks") | {"allowConversationAccess": True},
        "config": {"timeout": timeout} | clients.table_at(old, "config") | config,
    }
    text = json_text.update(text, _ENTRY, old, old | entry)

    paths, folder = _list_at(document, _PATHS), str(plugin_folder(locations))
    if folder not in paths:
        at = next((at for at, path in enumerate(paths) if _is_plugin_folder(path)), len(paths))
        text = json_text.put(text, (*_PATHS, at), folder)
    # An empty list allows every plugin, and one name in it would shut the others out.
    if (allowed := _list_at(document, _ALLOWED)) and SERVER not in allowed:
        text = json_text.put(text, (*_ALLOWED, len(allowed)), SERVER)
    return text


def without_entries(text: str) -> str:
    while path := _next_entry(parse(text)):
        text = json_text.prune(text, path)
    return text


def _next_entry(document: Table) -> json_text.JsonPath | None:
    for path in (_SERVER, _ENTRY):
        if SERVER in clients.table_at(document, *path[:-1]):
            return path
    # As the only name, it stays: an empty list would allow every plugin.
    if SERVER in (allowed := _list_at(document, _ALLOWED)) and len(allowed) > 1:
        return (*_ALLOWED, allowed.index(SERVER))
    paths = enumerate(_list_at(document, _PATHS))
    return next(((*_PATHS, at) for at, path in paths if _is_plugin_folder(path)), None)


def _is_plugin_folder(path: object) -> bool:
    return isinstance(path, str) and Path(path).name == _PLUGIN_FOLDER


def _list_at(document: Table, path: tuple[str, ...]) -> list[object]:
    found = clients.table_at(document, *path[:-1]).get(path[-1], [])
    if not isinstance(found, list):
        raise ValueError(f"{'.'.join(path)} is not a list")
    return found
