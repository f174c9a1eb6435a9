"""Describe a tool call from its name and arguments: its action, its files, and an edit's unified diff."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from memtui.trajectories.commands import effect_of
from memtui.trajectories.paths import Paths, is_scratch, joined
from memtui.trajectories.readers.elsewhere import call_goes_elsewhere, command_goes_elsewhere
from memtui.trajectories.readers.records import Record, as_json, embedded, mapping, string
from memtui.trajectories.shell import SHELL_TOOLS, simple_commands, unwrap
from memtui.trajectories.types import Action

_PATCH_START = "*** Begin Patch"

_CONTEXT = 2
_PATCH_HEADER = re.compile(r"\n\*\*\* (?:(Add|Update|Delete) File: |(Move) to: |End of File)([^\n]*)")
_NAMES: dict[Action, str] = {
    "read": "read read_file readfile view view_file open_file notebookread view_image",
    "edit": "edit multiedit write notebookedit edit_file write_file create_file str_replace apply_patch"
    " str_replace_editor str_replace_based_edit_tool",
    "search": "grep glob ls find search list_dir grep_files websearch webfetch web_search web_fetch"
    " memory_search",
    "agent": "task agent spawn_agent send_input followup_task sendmessage sessions_spawn sessions_send",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_PATH_KEYS = ("file_path", "path", "notebook_path", "filePath", "filename", "file")
_OLD_KEYS = ("old_string", "oldText", "old_str", "old_text")
_NEW_KEYS = ("new_string", "newText", "new_str", "new_text", "content", "file_text", "new_source")


class ToolCall(NamedTuple):
    action: Action
    text: str
    files: tuple[str, ...] = ()
    diff: str = ""
    escalated: bool = False
    elsewhere: bool = False


class Like(NamedTuple):
    """Says that an agent's own tool does what a well-known one does."""

    tool: str
    keys: Mapping[str, str] = {}  # the well-known names of its arguments

    def arguments(self, given: Any) -> Any:
        if not self.keys or type(given) is not dict:
            return given
        return {self.keys.get(key, key): value for key, value in given.items()}


def action_of(tool: str) -> Action:
    return _ACTIONS.get(tool.lower(), "other")


def describe(tool: str, arguments: Any, paths: Paths, folder: str) -> ToolCall:
    """`arguments` is an object, JSON in a string, or the bare text that a free-form tool takes."""
    name = tool.lower()
    if type(arguments) is str:
        fields = embedded(arguments)
        if fields is None:
            fields = {"input": arguments}
    elif type(arguments) is dict or arguments is None:
        fields = arguments or {}
    else:
        fields = {"input": as_json(arguments)}
    if name in SHELL_TOOLS and (command := _command(fields)):
        workdir = _first(fields, "workdir", "cwd", "working_directory")
        folder = joined(folder, workdir) if workdir else folder
        return _shell(command, paths, folder)._replace(
            escalated=_leaves_sandbox(fields), elsewhere=command_goes_elsewhere(command, paths, folder)
        )
    call = _other_call(action_of(name), fields, paths, folder)
    elsewhere = call.action != "agent" and call_goes_elsewhere(fields, paths, folder)
    return call._replace(elsewhere=True) if elsewhere else call


def _other_call(action: Action, fields: Record, paths: Paths, folder: str) -> ToolCall:
    if action in ("read", "edit"):
        return _file_call(action, fields, paths, folder)
    if action == "search" and (sought := _first(fields, "pattern", "query", "url")):
        place = _first(fields, "path", "glob")
        return ToolCall(action, f"{sought} in {paths.name(place, folder)}" if place else sought)
    if action == "agent" and (request := _first(fields, "prompt", "message", "task")):
        return ToolCall(action, f"{_first(fields, 'description')}\n{request}".strip())
    return ToolCall(action, _arguments(fields))


def _command(fields: Record) -> str:
    command = fields.get("command") or fields.get("cmd") or fields.get("input")
    if type(command) is list:
        return unwrap([str(word) for word in command])
    return unwrap(string(command))


def _leaves_sandbox(fields: Record) -> bool:
    switches = ("with_escalated_permissions", "dangerouslyDisableSandbox", "elevated")
    return fields.get("sandbox_permissions") == "require_escalated" or True in map(fields.get, switches)


def _shell(command: str, paths: Paths, folder: str) -> ToolCall:
    if _PATCH_START in command and "apply_patch" in command.partition(_PATCH_START)[0]:
        for simple in simple_commands(command.partition(_PATCH_START)[0]):
            if simple.program == "cd" and simple.args:
                folder = joined(folder, simple.args[-1])
        return _patch(command, paths, folder)
    action, files = effect_of(command)
    if not files:
        return ToolCall(action, command)
    named = tuple(dict.fromkeys(name for file in files if not is_scratch(name := paths.name(file, folder))))
    return ToolCall("run" if action == "edit" and not named else action, command, named)


def _patch(text: str, paths: Paths, folder: str) -> ToolCall:
    files, diff = _patch_diff(text, lambda path: paths.name(path, folder))
    return ToolCall("edit", ", ".join(files) or text, files, diff)


def _file_call(action: Action, fields: Record, paths: Paths, folder: str) -> ToolCall:
    if _PATCH_START in (patch := _first(fields, "input", "patch")):
        return _patch(patch, paths, folder)
    if not (path := _first(fields, *_PATH_KEYS)):
        return ToolCall(action, _arguments(fields))
    file = paths.name(path, folder)
    if action == "read" or fields.get("command") == "view":
        return ToolCall("read", file, (file,))
    edits = fields["edits"] if type(fields.get("edits")) is list else [fields]
    replacements = [(_first(edit, *_OLD_KEYS), _first(edit, *_NEW_KEYS)) for edit in map(mapping, edits)]
    return ToolCall("edit", file, (file,), _replacement_diff(file, replacements))


def _first(fields: Record, *keys: str) -> str:
    for key in keys:
        if (value := fields.get(key)) and type(value) is str:
            return value
    return ""


def _arguments(fields: Record) -> str:
    """One `key: value` a line, so that text keeps its line breaks and stays searchable."""
    if len(fields) == 1 and (only := _first(fields, "input", "plan")):
        return only
    return "\n".join(
        f"{key}: {value if type(value) is str else as_json(value)}" for key, value in fields.items()
    )


def asks_memtui(tool: str, text: str) -> bool:
    """Whether the result is memtui's own words, from its MCP server or its command line."""
    name = tool.lower()
    if name in SHELL_TOOLS:
        return "memtui" in text and any(simple.program == "memtui" for simple in simple_commands(text))
    return "memtui" in name


def _replacement_diff(file: str, replacements: Iterable[tuple[str, str]]) -> str:
    """Logs do not say where in the file a replacement was made, so hunks carry no line numbers."""
    return "\n".join([_header(file), *(_hunk(old, new) for old, new in replacements)])


def _hunk(old: str, new: str) -> str:
    """One hunk between the common prefix and suffix. difflib would take quadratic time on large edits."""
    before, after = old.splitlines(), new.splitlines()
    shortest = min(len(before), len(after))
    head = tail = 0
    while head < shortest and before[head] == after[head]:
        head += 1
    while tail < shortest - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    end = len(before) - tail
    parts = (
        (" ", before[max(head - _CONTEXT, 0) : head]),
        ("-", before[head:end]),
        ("+", after[head : len(after) - tail]),
        (" ", before[end : end + _CONTEXT]),
    )
    return "@@" + "".join(f"\n{sign}" + f"\n{sign}".join(lines) for sign, lines in parts if lines)


def hunks_diff(file: str, hunks: list[dict[str, Any]]) -> str:
    """From the hunks that Claude Code records beside an edit's result."""
    lines = [_header(file)]
    for hunk in hunks:
        lines.append(f"@@ -{hunk['oldStart']},{hunk['oldLines']} +{hunk['newStart']},{hunk['newLines']} @@")
        lines += hunk["lines"]
    return "\n".join(lines)


def changes_as_patch(changes: Record) -> str:
    """The `apply_patch` envelope for the changes that Codex records by path."""
    lines = [_PATCH_START]
    for path, change in changes.items():
        kind = string(change.get("type")).capitalize()
        lines.append(f"*** {kind if kind in ('Add', 'Delete') else 'Update'} File: {path}")
        if moved := string(change.get("move_path")):
            lines.append(f"*** Move to: {moved}")
        if kind == "Add":
            lines += ["+" + line for line in string(change.get("content")).splitlines()]
        else:
            lines += string(change.get("unified_diff")).splitlines()
    return "\n".join(lines)


def _patch_diff(text: str, name: Callable[[str], str]) -> tuple[tuple[str, ...], str]:
    """The files and the diff of the `apply_patch` envelope in `text`."""
    files: dict[str, None] = {}

    def header(match: re.Match[str]) -> str:
        if not match[3].strip():
            return ""
        file = name(match[3].strip())
        files[file] = None
        if match[2]:
            return f"\nrename to {file}"
        if match[1] == "Delete":
            return f"\n--- a/{file}\n+++ /dev/null"
        return f"\n--- /dev/null\n+++ b/{file}\n@@" if match[1] == "Add" else "\n" + _header(file)

    body = text.partition(_PATCH_START)[2].partition("\n*** End Patch")[0]
    diff = _PATCH_HEADER.sub(header, body).strip("\n")
    return tuple(files), diff


def _header(file: str) -> str:
    return f"--- a/{file.lstrip('/')}\n+++ b/{file.lstrip('/')}"
