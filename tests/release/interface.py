"""Ways to read the interface of the memtui under test. `interface.json` is the release's answer."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import click
from mcp import Client, StdioServerParameters

from memtui.cli.main import cli as root

MEMTUI = [sys.executable, "-m", "memtui"]

# They run in this order on one copy of the store. Of several commands on a line, the last is read.
REPORTS = [
    "search upload",
    "notes",
    "notes upload_timeout.md",
    "notes MEMORY.md",
    "notes --others",
    "notes gateway_rules.md --versions",
    "lint",
    "prune fonts.md --dry-run",
    "history",
    "history 1",
    "trajectories",
    "show c43954faa8ee",
    "show c43954faa8ee:1.0",
    "projects",
    "forget c43954faa8ee --dry-run",
    "curate 'fix the upload retry on a gateway timeout'",
    "curate 'fix the upload retry on a gateway timeout' --show-request",
    "rate",
    "rate last",
    "eval",
    "train",
    "--all train",
    "diary",
    "queue",
    "queue --held",
    "queue 7b3859",
    "schedule",
    "mark run-1 failure",
    "rate last helpful",
    "train --reset",
    "approve 30e4c9",
    "reject 7b3859",
    "prune fonts.md",
    "undo",
    "lint --fix",
    "sync",
    "sync nowhere.jsonl",
    "run 'fix the upload retry on a gateway timeout' -- cat",
    "install claude",
    "uninstall codex",
    "hook --unheard-of ; doctor",
    "projects merge blog shop",
    "approve 31f504 ; forget c43954faa8ee --yes",
    "dream --date 2025-03-22",
    "--all dream --date 2025-03-22",
]
# Maps whose keys are data. A new dream may also name no theme; `diary` has those keys.
_OPEN = ("weights", "gates", "rejected")
_OF_A_NEW_DREAM = ("survivors", "near_misses")


def commands():
    """Each command's options by flag, and its arguments in order. The empty name is `memtui` itself."""
    context = click.Context(root, **root.context_settings)
    found = {"": root} | {name: root.get_command(context, name) for name in root.list_commands(context)}
    return {name: _parameters(command, context) for name, command in found.items()}


def _parameters(command, context):
    options, arguments = {}, []
    for one in command.get_params(context):
        described = {"required": one.required, "choices": list(getattr(one.type, "choices", ()))}
        if isinstance(one, click.Option):
            options |= dict.fromkeys(one.opts, described | {"values": 0 if one.is_flag else one.nargs})
        else:
            arguments.append(described | {"values": one.nargs})
    # What holds for most is left unsaid.
    return {
        "options": {flag: _said(one) for flag, one in options.items()},
        "arguments": list(map(_said, arguments)),
    }


def _said(described):
    return {key: value for key, value in described.items() if value}


def report(cli, line):
    """The exit code of one of `REPORTS`, and every key of its JSON."""
    *before, last = map(shlex.split, line.split(" ; "))
    for words in before:
        if words[0] == "hook":
            subprocess.run([*MEMTUI, *words], input=b"", check=True)
        else:
            assert cli(*words).code == 0
    end = last.index("--") if "--" in last else len(last)
    ran = cli(*last[:end], "--json", *last[end:])
    closed = _OPEN + _OF_A_NEW_DREAM * ("dream" in last)
    return {"code": ran.code, "keys": sorted(set(_keys(ran.json, "", closed)))}


def _keys(value, path, closed):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]", closed)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in closed or (key == "gates" and isinstance(item, list)):
                yield from _keys(item, f"{path}.{key}", closed)


def mcp_client(command, args, environment):
    return Client(StdioServerParameters(command=command, args=args, env=os.environ | environment, cwd="/"))


async def tools(client):
    def arguments(schema):
        return {
            name: {
                "types": [one["type"] for one in about.get("anyOf", [about])],
                "required": name in schema.get("required", ()),
                "default": about.get("default"),
            }
            for name, about in schema["properties"].items()
        }

    return {tool.name: arguments(tool.input_schema) for tool in (await client.list_tools()).tools}


def crontab(folders):
    """The table of the stand-in that the tests have for `crontab`."""
    return Path(folders.home.parent, "bin", "crontab.txt")
