"""Connect a client to memtui, or disconnect it, by editing the client's settings files."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from memtui.agents import clients, openclaw, plugin_file
from memtui.agents.clients import CONNECTIONS, NAMES, Client, HookCommand, SettingsFiles, Table
from memtui.errors import BadInput, NotFound
from memtui.memory import Memory
from memtui.notes.plan import Change, FileEdit, Plan
from memtui.projects import openclaw_workspace
from memtui.text import json5
from memtui.text.encoding import decode

_CONNECT = "Connect "
_OLD_PLUGIN = "this version's plugin"
_SPARE_SECONDS = 3
_LARGEST_SETTINGS = 100_000_000

Rewrite = Callable[[str], str]


class InstalledHook(NamedTuple):
    file: Path
    command: HookCommand
    events: tuple[str, ...]
    in_project: bool


class ClientConnection(NamedTuple):
    """What one client's settings say, at the user's level and the project's together."""

    client: Client
    hooks: tuple[InstalledHook, ...]
    servers: tuple[Path, ...]  # the files that name the MCP server
    hooks_off: Path | None  # the file in which the client's hooks are turned off
    problems: tuple[str, ...]
    lacks: tuple[str, ...] = ()  # what installing again would add to the hooks


def plan(memory: Memory, client: Client, *, project: bool = False, remove: bool = False) -> Plan:
    """The edits that connect a client, or with `remove` disconnect it. Empty if already done."""
    if client not in NAMES:
        raise BadInput(f"the client must be one of {', '.join(NAMES)}, not {client!r}")
    if client == "openclaw" and not project:
        edits = _plugin_removed(memory) if remove else _plugin_added(memory)
    else:
        files = _files(memory, client, project)
        edits = _hooks_removed(memory, client, files) if remove else _hooks_added(memory, client, files)
    where = f"{NAMES[client]} in {memory.project.name}" if project else NAMES[client]
    changed = tuple(edit for edit in edits if edit.before != edit.after)
    advice = _removal_advice(client, edits[0]) if remove else _advice(memory, client, project, edits[0])
    return Plan(("Disconnect " if remove else _CONNECT) + where, changed, tuple(advice))


def _hooks_added(memory: Memory, client: Client, files: SettingsFiles) -> list[FileEdit]:
    def with_hooks(text: str) -> str:
        write = plugin_file.written if CONNECTIONS[client].plugin else clients.with_hooks
        return write(text, client, clients.own_program(), str(memory.locations.home), _timeout(memory))

    def with_server(text: str) -> str:
        if files.server.suffix == ".toml":
            return clients.with_toml_server(text, _server(memory))
        return clients.with_json_server(text, client, _server(memory))

    if files.hooks == files.server:
        return [addition(files.hooks, lambda text: with_server(with_hooks(text)))]
    return [addition(files.hooks, with_hooks), addition(files.server, with_server)]


def _hooks_removed(memory: Memory, client: Client, files: SettingsFiles) -> list[FileEdit]:
    def without_server(text: str) -> str:
        if files.server.suffix == ".toml":
            return clients.without_toml_server(text)
        return clients.without_json_server(text, client)

    if files.hooks == files.server:
        return [
            _removal(memory, files.hooks, lambda text: without_server(clients.without_hooks(text, client)))
        ]
    if CONNECTIONS[client].plugin:
        with _left_alone(files.hooks):
            plugin_file.found_hook(_text(files.hooks))  # refuses a file that is someone else's
        hooks = _replacement(files.hooks, None)
    else:
        hooks = _removal(memory, files.hooks, lambda text: clients.without_hooks(text, client))
    return [hooks, *(_removal(memory, file, without_server) for file in files.servers)]


def _plugin_added(memory: Memory) -> list[FileEdit]:
    locations, program = memory.locations, clients.own_program()
    server = _server(memory, "--dir", str(openclaw_workspace(locations)))
    settings = addition(
        openclaw.settings_file(locations),
        lambda text: openclaw.with_entries(text, locations, program, server, _timeout(memory)),
    )
    return [settings, *(_replacement(*file) for file in openclaw.plugin_files(locations).items())]


def _plugin_removed(memory: Memory) -> list[FileEdit]:
    settings = _removal(memory, openclaw.settings_file(memory.locations), openclaw.without_entries)
    return [settings, *(_replacement(file, None) for file in openclaw.plugin_files(memory.locations))]


def _server(memory: Memory, *flags: str) -> Table:
    command, *args = clients.own_program()
    environment = clients.server_environment(memory.locations)
    return {"command": command, "args": [*args, "mcp", *flags], "env": environment}


def _timeout(memory: Memory) -> int:
    return math.ceil(memory.settings.hook.deadline) + _SPARE_SECONDS


def apply(memory: Memory, wanted: Plan) -> Change:
    change = memory.history.apply(wanted)
    plugin = Path(os.path.realpath(openclaw.plugin_folder(memory.locations)))
    root = memory.project.root
    for folder in sorted({edit.path.parent for edit in wanted.edits if edit.after is None}, reverse=True):
        # A folder that was made for memtui's files goes with them, if it holds no others.
        with suppress(OSError):
            if folder == plugin or root in folder.parents[:2]:
                folder.rmdir()
            if folder.parent.parent == root:
                folder.parent.rmdir()
    return change


def is_connected(memory: Memory) -> bool:
    """Whether any client would get payloads in this project."""
    return any(found.hooks or found.servers for found in (connection(memory, client) for client in NAMES))


def connection(memory: Memory, client: Client) -> ClientConnection:
    if client == "openclaw":
        return _plugin_connection(memory)
    how, user = CONNECTIONS[client], clients.user_files(client, memory.locations)
    own = clients.project_files(client, memory.project.root)
    hooks: list[InstalledHook] = []
    servers, problems, hooks_off, lacks = [], [], None, []
    for file in dict.fromkeys(
        f for files in (user, own) for f in (files.hooks, *files.servers, *files.others)
    ):
        in_project = file not in (user.hooks, *user.others)
        try:
            with _left_alone(file):
                text = _text(file)
                if how.plugin and file in (user.hooks, own.hooks):
                    if command := plugin_file.found_hook(text):
                        hooks.append(InstalledHook(file, command, how.events, in_project))
                        lacks += [] if plugin_file.is_current(text, client) else [_OLD_PLUGIN]
                    continue
                toml = file.suffix == ".toml"
                document = clients.parse_toml(text) if toml else clients.parse_json(text, how.comments)
                found = list(clients.found_hooks(document))
                if file in (*user.servers, *own.servers) and clients.found_server(document, how.servers):
                    servers.append(file)
        except BadInput as error:
            problems.append(str(error))
            continue
        for command in dict.fromkeys(entry.command for entry in found):
            events = tuple(entry.event for entry in found if entry.command == command)
            hooks.append(InstalledHook(file, command, events, in_project))
        if any(json5.value_under(document, keys) is off for keys, off in how.hooks_off):
            hooks_off = file
    # A project's hooks run beside the user's, so an event that either has is covered.
    covered = {event for installed in hooks for event in installed.events}
    lacks += [event for event in how.events if hooks and event not in covered]
    return ClientConnection(client, tuple(hooks), tuple(servers), hooks_off, tuple(problems), tuple(lacks))


def _plugin_connection(memory: Memory) -> ClientConnection:
    file = openclaw.settings_file(memory.locations)
    try:
        with _left_alone(file):
            document = openclaw.parse(_text(file))
            servers = (file,) if openclaw.found_server(document) else ()
            if not (command := openclaw.found_hook(document)):
                return ClientConnection("openclaw", (), servers, None, ())
            off = file if openclaw.plugin_is_off(document) else None
        plugin = [_replacement(*each) for each in openclaw.plugin_files(memory.locations).items()]
    except BadInput as error:
        return ClientConnection("openclaw", (), (), None, (str(error),))
    hooks = (InstalledHook(file, command, clients.EVENTS["openclaw"], in_project=False),)
    gone = [f"{e.file}: is missing; `memtui install openclaw` puts it back" for e in plugin if not e.before]
    lacks = (_OLD_PLUGIN,) if any(edit.before != edit.after for edit in plugin) else ()
    return ClientConnection("openclaw", hooks, servers, off, tuple(gone), lacks)


def _files(memory: Memory, client: Client, project: bool) -> SettingsFiles:
    if not project:
        return clients.user_files(client, memory.locations)
    root = memory.project.root
    files = clients.project_files(client, root)
    if not root.is_absolute() or not os.path.isdir(root):
        raise NotFound(f"{root}: the project's folder is not on this machine")
    return files


def addition(file: Path, rewrite: Rewrite) -> FileEdit:
    with _left_alone(file):
        before = _read(file)
        return _edit(file, before, _rewritten(before or b"", rewrite))


def _replacement(file: Path, content: bytes | None) -> FileEdit:
    with _left_alone(file):
        return _edit(file, _read(file), content)


def _removal(memory: Memory, file: Path, rewrite: Rewrite) -> FileEdit:
    with _left_alone(file):
        before = _read(file)
        if before is None or _rewritten(before, rewrite) == before:
            return _edit(file, before, before)
        # Only the journal knows whether the file, or an empty table in it, was there before the install.
        original: bytes | None = before
        seen = set()
        while original is not None and original not in seen and _rewritten(original, rewrite) != original:
            seen.add(original)
            original = memory.history.before(_CONNECT, Path(os.path.realpath(file)), original)
        return _edit(file, before, None if original is None else _rewritten(original, rewrite))


def _edit(file: Path, before: bytes | None, after: bytes | None) -> FileEdit:
    # A client may later put credentials in a file that is made here.
    return FileEdit(str(file), Path(os.path.realpath(file)), before, after, 0o600 if before is None else None)


def _rewritten(content: bytes, rewrite: Rewrite) -> bytes:
    decoded = decode(content)
    return decoded.encode(rewrite(decoded.text))


def _text(file: Path) -> str:
    return decode(_read(file) or b"").text


def _read(file: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        if not file.is_file() and file.stat():
            raise ValueError("not a regular file")
        if file.stat().st_size > _LARGEST_SETTINGS:
            raise ValueError(f"larger than {_LARGEST_SETTINGS:,} bytes")
        return file.read_bytes()
    return None


@contextmanager
def _left_alone(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise BadInput(f"{file}: {cause}; it was left alone") from None


def _removal_advice(client: Client, hooks: FileEdit) -> Iterator[str]:
    if client == "codex" and clients.shares_a_group(decode(hooks.before or b"").text):
        yield "A hook of yours shared a group with memtui's and moves up: trust it again in Codex's /hooks."


def _advice(memory: Memory, client: Client, project: bool, hooks: FileEdit) -> Iterator[str]:
    if notice := CONNECTIONS[client].notice:
        yield notice
    if client == "openclaw":
        with _left_alone(hooks.path):
            if openclaw.plugin_is_off(openclaw.parse(decode(hooks.after or b"").text)):
                yield f"{hooks.file} turns the plugin off, under `plugins`; that was left as it is."
    if project:
        root = memory.project.root
        top, slash, _ = clients.project_files(client, root).server.relative_to(root).as_posix().partition("/")
        yield f"{top}{slash} now holds this machine's paths, and is read only once you trust the project."
