"""Where each client keeps its settings, and the commands that memtui puts there."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from memtui.config import Locations, absolute

Client = Literal["claude", "codex"]
NAMES: dict[Client, str] = {"claude": "Claude Code", "codex": "Codex"}


class SettingsFiles(NamedTuple):
    hooks: Path
    server: Path
    others: tuple[Path, ...] = ()  # where a hook may have been written by hand


class HookCommand(NamedTuple):
    program: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def argv(self) -> list[str]:
        return [*self.program, "hook", *self.flags]

    def __str__(self) -> str:
        if sys.platform == "win32":
            # The one spelling that cmd.exe and Git Bash both read.
            words = (word.replace("\\", "/") for word in self.argv)
            return " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)
        return shlex.join(self.argv)


def user_files(client: Client, locations: Locations) -> SettingsFiles:
    if client == "codex":
        return _codex_files(locations.codex)
    # This file sits beside the default folder, but inside one that CLAUDE_CONFIG_DIR names.
    moved = os.environ.get("CLAUDE_CONFIG_DIR") or locations.claude != absolute("~/.claude")
    folder = locations.claude if moved else Path.home()
    return SettingsFiles(locations.claude / "settings.json", folder / ".claude.json")


def project_files(client: Client, root: Path) -> SettingsFiles:
    if client == "codex":
        return _codex_files(root / ".codex")
    # The command holds this machine's paths, so it belongs in the file that is not committed.
    folder = root / ".claude"
    return SettingsFiles(folder / "settings.local.json", root / ".mcp.json", (folder / "settings.json",))


def _codex_files(folder: Path) -> SettingsFiles:
    return SettingsFiles(folder / "hooks.json", folder / "config.toml", (folder / "config.toml",))


def own_program() -> tuple[str, ...]:
    """How to start this memtui with no virtual environment active, and whatever PATH is."""
    beside = Path(sys.executable).with_name("memtui.exe" if sys.platform == "win32" else "memtui")
    for script in (beside, Path(os.path.abspath(sys.argv[0]))):
        if script.stem == "memtui" and script.is_file() and os.access(script, os.X_OK):
            return (str(script),)
    # Without -P, a folder named memtui in the user's project would be imported instead.
    return (sys.executable, "-P", "-m", "memtui")


def server_environment(locations: Locations) -> dict[str, str]:
    """Codex passes an MCP server almost none of its own environment."""
    moved = {"CLAUDE_CONFIG_DIR": locations.claude, "OPENCLAW_STATE_DIR": locations.openclaw}
    named = {name: str(folder) for name, folder in moved.items() if os.environ.get(name)}
    return {"MEMTUI_HOME": str(locations.home), **named}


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
    """Nothing, when a shell would do more with it than start one program."""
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
