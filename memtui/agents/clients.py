"""Where the clients keep their settings, and how memtui's entries are added or taken out.

Every other character is kept. A ValueError says why a text cannot be changed.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memtui.agents import json_text
from memtui.agents.hook import parse_flags
from memtui.agents.json_text import JsonPath
from memtui.config import Locations, absolute
from memtui.errors import BadInput
from memtui.text import json5
from memtui.trajectories import connection
from memtui.trajectories.agents import AGENTS, moved_by_environment, stated
from memtui.trajectories.connection import Connection, Files

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

Client = str  # an agent's short name
# The agents that have a field in `Locations` come first, as they always have in JSON.
_AGENTS = {agent.short: agent for agent in sorted(AGENTS.values(), key=lambda agent: bool(agent.home))}
CONNECTIONS: dict[Client, Connection] = {
    client: found for client in _AGENTS if (found := stated(client, "CONNECTION", connection))
}
NAMES = {client: _AGENTS[client].title for client in CONNECTIONS}
EVENTS = {client: found.events for client, found in CONNECTIONS.items()}
_LONGEST_SESSION_END = 3  # the most that Codex allows
# PowerShell takes curly quotes for straight ones.
_QUOTE = "['‘’‚‛]"
_BARE_WORD = r"--?[A-Za-z][A-Za-z-]*|[A-Za-z/][A-Za-z0-9_/:.-]*"
_POWERSHELL_WORD = rf" (?:({_BARE_WORD})|'((?:{_QUOTE}{{2}}|(?!{_QUOTE}).)*)')"
SERVER = "memtui"
TOML_SERVERS = "mcp_servers"
_COMMENT_OR_BLANK = re.compile(r"\s*(#|$)")
Table = dict[str, Any]


class SettingsFiles(NamedTuple):
    hooks: Path
    servers: tuple[Path, ...]
    others: tuple[Path, ...] = ()  # where a hook may have been written by hand

    @property
    def server(self) -> Path:
        """The file that the MCP server is added to."""
        return next(filter(os.path.exists, self.servers), self.servers[-1])


class HookCommand(NamedTuple):
    program: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def argv(self) -> list[str]:
        return [*self.program, "hook", *self.flags]

    def __str__(self) -> str:
        if sys.platform != "win32":
            return shlex.join(self.argv)
        words = [word.replace("\\", "/") for word in self.argv]
        quoted = [
            word if re.fullmatch(_BARE_WORD, word) else "'" + re.sub(_QUOTE, r"\g<0>\g<0>", word) + "'"
            for word in words
        ]
        # Bare words run in any shell. PowerShell takes a quoted program for a string unless `&` calls it.
        return " ".join(words if quoted == words else ["&", *quoted])

    def entry(self, client: Client) -> Table:
        """The keys of a hook entry that say what to run."""
        if sys.platform == "win32" and client == "claude":
            # Its shell there is Git Bash or PowerShell, whichever it finds. With `args` it uses neither.
            return {"command": self.argv[0], "args": self.argv[1:]}
        return {"command": str(self), **(CONNECTIONS[client].windows if sys.platform == "win32" else {})}


def own_folder(client: Client, locations: Locations) -> Path:
    return _AGENTS[client].folder(locations)


def user_files(client: Client, locations: Locations) -> SettingsFiles:
    files = _placed(CONNECTIONS[client].user, own_folder(client, locations), client)
    # Claude Code's file sits beside the default folder, but inside one that CLAUDE_CONFIG_DIR names.
    moved = os.environ.get("CLAUDE_CONFIG_DIR") or locations.claude != absolute("~/.claude")
    if client == "claude" and not moved:
        return files._replace(servers=(Path.home() / files.server.name,))
    return files


def project_files(client: Client, root: Path) -> SettingsFiles:
    return _placed(CONNECTIONS[client].project, root, client)


def _placed(files: Files | None, folder: Path, client: Client) -> SettingsFiles:
    if files is None:
        raise BadInput(f"{NAMES[client]} has no settings for one project; leave out --project")
    servers, others = (tuple(folder / name for name in names) for names in (files.server, files.others))
    return SettingsFiles(folder / files.hooks, servers, others)


def own_program() -> tuple[str, ...]:
    """How to start this memtui with no virtual environment active, and whatever PATH is."""
    beside = Path(sys.executable).with_name("memtui.exe" if sys.platform == "win32" else "memtui")
    for script in (beside, Path(os.path.abspath(sys.argv[0]))):
        if script.stem == "memtui" and script.is_file() and os.access(script, os.X_OK):
            return (str(script),)
    # Without -P, a folder named memtui in the user's project would be imported instead.
    return (sys.executable, "-P", "-m", "memtui")


def server_environment(locations: Locations) -> dict[str, str]:
    """The variables to set for the MCP server, since Codex and OpenClaw pass on few of their own."""
    moved = {
        "CLAUDE_CONFIG_DIR": locations.claude,
        "CODEX_HOME": locations.codex,
        "OPENCLAW_STATE_DIR": locations.openclaw,
    }
    named = {name: str(folder) for name, folder in moved.items() if os.environ.get(name)}
    return {"MEMTUI_HOME": str(locations.home), **named, **moved_by_environment()}


def hook_command(handler: object) -> HookCommand | None:
    """The command of a hook entry, if all that it does is run memtui's hook."""
    if not isinstance(handler, dict) or not isinstance(command := handler.get("command"), str):
        return None
    args = handler.get("args")
    words = [command, *map(str, args)] if isinstance(args, list) else _words(command)
    length = _program_length(words)
    rest = words[length:]
    if not length or "hook" not in rest:
        return None
    at = rest.index("hook")
    if at and not rest[0].startswith("-"):
        return None
    return HookCommand(tuple(words[:length]), (*rest[:at], *rest[at + 1 :]))


def _words(command: str) -> list[str]:
    """Split a command into words, or return none if it does more than start one program."""
    if re.fullmatch(f"&(?:{_POWERSHELL_WORD})+", command):
        words = re.findall(_POWERSHELL_WORD, command)
        return [bare or re.sub(f"{_QUOTE}({_QUOTE})", r"\1", quoted) for bare, quoted in words]
    if re.search(r"[;&|<>()`\n]", re.sub(r"""'[^']*'|"[^"`]*\"""", "", command)):
        return []
    try:
        return shlex.split(command)
    except ValueError:
        return []


def _program_length(words: Sequence[str]) -> int:
    if words and re.search(r"(?:^|[/\\])memtui(?:\.exe)?$", words[0]):
        return 1
    return next((at + 2 for at in (1, 2) if list(words[at : at + 2]) == ["-m", "memtui"]), 0)


class FoundHook(NamedTuple):
    event: str
    path: JsonPath
    command: HookCommand


def parse_json(text: str, comments: bool = False) -> Table:
    try:
        document = (json5.loads if comments else json.loads)(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise ValueError("not a JSON object")
    return document


def parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid TOML: {error}") from None


def found_hooks(document: Table) -> Iterator[FoundHook]:
    for event, groups in table_at(document, "hooks").items():
        for group_at, group in enumerate(groups if isinstance(groups, list) else ()):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for at, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if command := hook_command(handler):
                    yield FoundHook(event, ("hooks", event, group_at, "hooks", at), command)


def found_server(document: Table, servers: str) -> Table:
    return table_at(document, servers, SERVER)


def wanted_hook(client: Client, program: tuple[str, ...], home: str, old: HookCommand | None) -> HookCommand:
    named = ("--client", client) if CONNECTIONS[client].dialect else ()
    return HookCommand(program, ("--home", home, *named, *_scope_flags(old.flags if old else ())))


def with_hooks(text: str, client: Client, program: tuple[str, ...], home: str, timeout: int) -> str:
    """Add one hook entry for each event. An existing entry keeps its place, other flags and timeout."""
    how = CONNECTIONS[client]
    text = text if text.strip() else json.dumps(how.preamble, indent=2) + "\n"
    for event in how.events:
        document = parse_json(text, how.comments)
        groups = table_at(document, "hooks").get(event, [])
        if not isinstance(groups, list):
            raise ValueError(f"hooks.{event} is not a list")
        hooks = list(found_hooks(document))
        found = next((hook for hook in hooks if hook.event == event), None)
        # A new event takes its flags from the prompt's entry, so that all draw on the same memory.
        model = found or next((hook for hook in hooks if hook.event == how.events[0]), None)
        wanted = wanted_hook(client, program, home, model.command if model else None)
        if found is None:
            limit = (_LONGEST_SESSION_END if event == "SessionEnd" else timeout) * how.timeout_unit
            matcher = {"matcher": how.matchers[event]} if event in how.matchers else {}
            group = {**matcher, "hooks": [{"type": "command", **wanted.entry(client), "timeout": limit}]}
            at = groups.index({"hooks": []}) if {"hooks": []} in groups else len(groups)
            text = json_text.put(text, ("hooks", event, at), group)
        elif found.command != wanted or sys.platform == "win32":  # there, the same words may be misquoted
            old = _at(document, found.path)
            new = {key: value for key, value in old.items() if key != "args"} | wanted.entry(client)
            text = text if new == old else json_text.put(text, found.path, new)
    return text


def without_hooks(text: str, client: Client) -> str:
    """Codex trusts a hook by its position, so there a group that others follow is emptied and stays."""
    while found := list(found_hooks(document := parse_json(text, CONNECTIONS[client].comments))):
        path = found[-1].path
        group, groups = path[:3], _at(document, path[:2])
        if len(_at(document, path[:-1])) > 1:
            text = json_text.remove(text, path)
        elif client == "codex" and group[-1] != len(groups) - 1:
            text = json_text.put(text, group, {"hooks": []})
        else:
            text = json_text.prune(text, group)
    return text


def shares_a_group(text: str) -> bool:
    """Whether another hook follows one of memtui's inside its group, and so moves up when that is removed."""
    document = parse_json(text)
    return any(not hook_command(_at(document, hook.path[:-1])[-1]) for hook in found_hooks(document))


def with_json_server(text: str, client: Client, server: Table) -> str:
    how = CONNECTIONS[client]
    old = found_server(parse_json(text, how.comments), how.servers)
    if how.server_argv:
        plain = updated_server({"args": old.get("command"), "env": old.get("environment", {})}, server)
        new = {
            **how.server,
            **old,
            "command": [plain["command"], *plain["args"]],
            "environment": plain["env"],
        }
    else:
        new = updated_server({**how.server, **old}, server)
    new |= {"type": how.server["type"]} if "type" in how.server else {}
    if new == old:
        return text
    return json_text.update(text if text.strip() else "{}\n", (how.servers, SERVER), old, new)


def without_json_server(text: str, client: Client) -> str:
    how = CONNECTIONS[client]
    while SERVER in table_at(parse_json(text, how.comments), how.servers):
        text = json_text.prune(text, (how.servers, SERVER))
    return text


def with_toml_server(text: str, server: Table) -> str:
    import tomlkit

    old = found_server(parse_toml(text), TOML_SERVERS)
    new = updated_server(old, server)
    if new == old:
        return text
    document = editable_toml(text)
    servers: Any = document.get(TOML_SERVERS, {})
    if SERVER in servers:
        _update_toml(servers[SERVER], old, new)
    elif isinstance(servers, tomlkit.items.InlineTable):
        servers[SERVER] = _toml_value(new)
    else:
        # At the end of the file, the new table cannot come between a comment and the table that it is about.
        newline = "\r\n" if "\r\n" in text else "\n"
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        table = tomlkit.dumps({TOML_SERVERS: {SERVER: {k: _toml_value(v) for k, v in new.items()}}})
        return _checked(text + gap + table.replace("\n", newline), text, new)
    return _checked(document.as_string(), text, new)


def without_toml_server(text: str) -> str:
    from tomlkit import items, parse

    if SERVER not in table_at(parse_toml(text), TOML_SERVERS):
        return text
    document = editable_toml(text)
    for servers in [item for key, item in document.body if key and key.key == TOML_SERVERS]:
        body = servers.value.body
        for at, (key, table) in enumerate(body):
            if key and key.key == SERVER and isinstance(table, items.Table) and not key.is_dotted():
                # tomlkit counts the comments above the next table as part of this one. NUL marks the cut.
                below = takewhile(_COMMENT_OR_BLANK.match, reversed(table.as_string().splitlines(True)))
                body[at] = None, items.Whitespace("\0" + "".join(reversed(list(below))))
    # The blank line above the table goes with it.
    document = parse(re.sub(r"(?m)(?:^\r?\n)?\0", "", document.as_string()))
    document.get(TOML_SERVERS, {}).pop(SERVER, None)  # an inline table, or dotted keys
    return _checked(document.as_string(), text, None)


def _update_toml(table: Any, old: Table, new: Table) -> None:
    """Set only the values that differ. Replacing a whole sub-table would lose the comments below it."""
    for key, value in new.items():
        if isinstance(value, dict) and key in old:
            _update_toml(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = _toml_value(value)


def _toml_value(value: object) -> Any:
    import tomlkit

    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _toml_value(inner) for key, inner in value.items()})
    return table


def _checked(new: str, old: str, server: Table | None) -> str:
    """Return `new` if it has `server` as memtui's entry, and every other setting of `old`."""
    before, after = parse_toml(old), parse_toml(new)
    had, has = before.pop(TOML_SERVERS, {}), after.pop(TOML_SERVERS, {})
    had.pop(SERVER, None)
    if has.pop(SERVER, None) != server or repr((before, had)) != repr((after, has)):  # repr, as nan != nan
        raise ValueError(f"{TOML_SERVERS} is laid out in a way that memtui cannot change safely")
    return new


def editable_toml(text: str) -> TOMLDocument:
    """Parse with tomlkit, unless it would move lines, as it does for an array of tables that is split up."""
    import tomlkit

    if (document := tomlkit.parse(text)).as_string() != text:
        raise ValueError("it is laid out in a way that memtui cannot change safely")
    return document


def updated_server(old: Table, server: Table) -> Table:
    """Merge `server` into an existing entry, keeping what the user added."""
    words = [str(word) for word in old["args"]] if isinstance(old.get("args"), list) else []
    own = server["args"].index("mcp") + 1
    args = [*server["args"][:own], *_scope_flags([*server["args"][own:], *words])]
    return old | server | {"args": args, "env": table_at(old, "env") | server["env"]}


def _scope_flags(words: Sequence[str]) -> list[str]:
    flags = parse_flags(words)
    folder = ["--dir", flags.dir] if flags.dir else []
    return folder + [word for word in words if word in ("--all", "--read-only")]


def _at(document: Any, path: JsonPath) -> Any:
    for key in path:
        document = document[key]
    return document


def table_at(document: Table, *keys: str) -> Table:
    """The table under these keys, which is empty if one of them is missing."""
    for depth, key in enumerate(keys, 1):
        document = document.get(key, {})
        if not isinstance(document, dict):
            raise ValueError(f"{'.'.join(keys[:depth])} is not a table of settings")
    return document
