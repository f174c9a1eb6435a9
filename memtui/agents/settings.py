"""Add memtui's entries to the text of a client's settings, or take them out, and touch nothing else.

A ValueError says why the text is not fit to be changed.
"""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memtui.agents import json_text
from memtui.agents.clients import HookCommand, hook_command
from memtui.agents.hook import parse_flags
from memtui.agents.json_text import JsonPath

SERVER = "memtui"
JSON_SERVERS = "mcpServers"
TOML_SERVERS = "mcp_servers"

Document = dict[str, Any]


class FoundHook(NamedTuple):
    event: str
    path: JsonPath
    command: HookCommand


def parse_json(text: str) -> Document:
    try:
        document = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise ValueError("not a JSON object")
    return document


def parse_toml(text: str) -> Document:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid TOML: {error}") from None


def found_hooks(document: Document) -> Iterator[FoundHook]:
    for event, groups in _table(document, "hooks").items():
        for group_at, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for at, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if command := hook_command(handler):
                    yield FoundHook(event, ("hooks", event, group_at, "hooks", at), command)


def found_server(document: Document, servers: str) -> Document:
    return _table(_table(document, servers), SERVER)


def with_hooks(text: str, program: tuple[str, ...], home: str, timeouts: Mapping[str, int]) -> str:
    """One entry for each event. One that is there already keeps its other flags and its timeout."""
    text = text if text.strip() else "{}\n"
    for event, timeout in timeouts.items():
        document = parse_json(text)
        groups = _table(document, "hooks").get(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} is not a list")
        found = next((hook for hook in found_hooks(document) if hook.event == event), None)
        wanted = HookCommand(program, ("--home", home, *_scope_flags(found.command.flags if found else ())))
        if found is None:
            handler = {"type": "command", "command": str(wanted), "timeout": timeout}
            text = json_text.put(text, ("hooks", event, len(groups)), {"hooks": [handler]})
        elif found.command != wanted:
            handler = {key: value for key, value in _at(document, found.path).items() if key != "args"}
            text = json_text.put(text, found.path, handler | {"command": str(wanted)})
    return text


def without_hooks(text: str) -> str:
    while found := next(found_hooks(parse_json(text)), None):
        text = _without(text, found.path)
    return text


def with_json_server(text: str, server: Document) -> str:
    old = found_server(parse_json(text), JSON_SERVERS)
    new = _updated(old, {"type": "stdio", **server})
    return (
        text if new == old else json_text.put(text if text.strip() else "{}\n", (JSON_SERVERS, SERVER), new)
    )


def without_json_server(text: str) -> str:
    while SERVER in _table(parse_json(text), JSON_SERVERS):
        text = _without(text, (JSON_SERVERS, SERVER))
    return text


def with_toml_server(text: str, server: Document) -> str:
    import tomlkit

    old = found_server(parse_toml(text), TOML_SERVERS)
    new = _updated(old, server)
    if new == old:
        return text
    if not old:
        # Appending is the one edit that is sure to keep every other line.
        newline = "\r\n" if "\r\n" in text else "\n"
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        lines = [
            f"[{TOML_SERVERS}.{SERVER}]",
            *(f"{k} = {_toml_value(v).as_string()}" for k, v in new.items()),
        ]
        appended = text + gap + newline.join(lines) + newline
        if _holds(appended, text, new):
            return appended
    document: Any = tomlkit.parse(text)
    if not old:
        document[TOML_SERVERS][SERVER] = _toml_value(new)
    for key in (key for key in new if old and new[key] != old.get(key)):
        document[TOML_SERVERS][SERVER][key] = _toml_value(new[key])
    return _checked(tomlkit.dumps(document), text, new)


def without_toml_server(text: str) -> str:
    import tomlkit

    if SERVER not in _table(parse_toml(text), TOML_SERVERS):
        return text
    # tomlkit would also take the comments that stand above the next table.
    table = rf"(?m)(?:^\r?\n)?^\[{TOML_SERVERS}\.{SERVER}(?:\.[\w.-]+)?\].*\n?(?:[^\[#\r\n].*\n?)*"
    if _holds(cut := re.sub(table, "", text), text, None):
        return cut
    document: Any = tomlkit.parse(text)
    del document[TOML_SERVERS][SERVER]
    return _checked(tomlkit.dumps(document), text, None)


def _toml_value(value: object) -> Any:
    import tomlkit

    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _toml_value(inner) for key, inner in value.items()})
    return table


def _holds(new: str, old: str, server: Document | None) -> bool:
    """Whether `new` has `server`, and otherwise says what `old` says."""
    try:
        before, after = parse_toml(old), parse_toml(new)
    except ValueError:
        return False
    had, has = before.pop(TOML_SERVERS, {}), after.pop(TOML_SERVERS, {})
    had.pop(SERVER, None)
    return bool(has.pop(SERVER, None) == server and repr((before, had)) == repr((after, has)))


def _checked(new: str, old: str, server: Document | None) -> str:
    if not _holds(new, old, server):
        raise ValueError(f"{TOML_SERVERS} is laid out in a way that memtui cannot change safely")
    return new


def _updated(old: Document, server: Document) -> Document:
    """What the user added to the entry stays."""
    words = [str(word) for word in old["args"]] if isinstance(old.get("args"), list) else []
    args = [*server["args"], *_scope_flags(words)]
    return old | server | {"args": args, "env": _table(old, "env") | server["env"]}


def _scope_flags(words: Sequence[str]) -> list[str]:
    flags = parse_flags(words)
    folder = ["--dir", flags.dir] if flags.dir else []
    return folder + [word for word in words if word in ("--all", "--read-only")]


def _without(text: str, path: JsonPath) -> str:
    """Remove an entry, and each container that then holds nothing."""
    document = parse_json(text)
    while len(path) > 1:
        holder = _at(document, path[:-1])
        is_group = path[-1] == "hooks"
        if len(holder) > 1 and not is_group:
            break
        path = path[:-1]
    return json_text.remove(text, path)


def _at(document: Any, path: JsonPath) -> Any:
    for key in path:
        document = document[key]
    return document


def _table(document: Document, key: str) -> Document:
    table = document.get(key, {})
    if not isinstance(table, dict):
        raise ValueError(f"{key} is not a table of settings")
    return table
