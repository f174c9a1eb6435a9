"""How memory reaches an agent, which its file in `agents/` states as `RULES = …` and `CONNECTION = …`.

Like `AGENT`, these statements are read without importing the file, and may use only literals and these names.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Rules(NamedTuple):
    """The files of rules that an agent loads into every session. A name may be a glob pattern."""

    project: tuple[str, ...]  # from the project's root
    user: tuple[str, ...] = ()  # from the agent's own folder, or from `~/`
    unless: Mapping[str, tuple[str, ...]] = {}  # a file is skipped where one of these others exists
    formerly: tuple[str, ...] = ()  # those of the names that only its older versions load
    imports: bool = False  # whether `@path` in a file loads that file too
    setting: tuple[str, ...] = ()  # the key in its settings that names other files in place of `project`
    setting_adds: bool = False  # whether those are loaded as well as `project`


class Files(NamedTuple):
    """The settings files of one level: from the agent's own folder, or from the project's root."""

    hooks: str
    server: tuple[str, ...]  # the first that exists, or else the last
    others: tuple[str, ...] = ()  # where a hook may have been written by hand


class Dialect(NamedTuple):
    """How an agent's hook events, and the answers that it takes, differ from Claude Code's."""

    names: Mapping[str, str] = {}  # Claude Code's name for an event; "" stands for an event with no name
    added: str = ""  # matches what the agent adds to a prompt
    output: tuple[str, ...] = ()  # the keys to a shell command's output
    failed: str = ""  # matches the output of a command that failed
    log: str = (
        ""  # for an event that names none: a glob pattern, which may hold `{session}`, in the first place
    )
    bare_answer: bool = False  # whether `additionalContext` stands at the top of the answer


class Connection(NamedTuple):
    """What `memtui install` writes."""

    events: tuple[str, ...]  # the prompt's comes first, then the end of a turn
    user: Files | None = None  # None for an agent that has an installer of its own
    project: Files | None = None
    matchers: Mapping[str, str] = {}  # by event
    timeout_unit: int = 1  # how many make a second
    preamble: Mapping[str, object] = {}  # what a new file of hooks starts with
    windows: Mapping[str, object] = {}  # more keys of a hook's entry there
    plugin: str = ""  # a file beside the agent's, which is installed as `Files.hooks` and runs the hook
    hooks_off: tuple[tuple[tuple[str, ...], bool], ...] = ()  # the keys and value that turn all hooks off
    servers: str = "mcpServers"
    server: Mapping[str, object] = {}  # more keys of the server's entry
    server_argv: bool = False  # whether `command` holds the arguments too, and `env` is `environment`
    comments: bool = False  # whether its JSON may have comments
    dialect: Dialect | None = None  # with one, the hook is run with `--client`
    notice: str = ""  # what the user should know after an install
