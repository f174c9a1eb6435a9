"""Whether a tool call ran in, or named, a place outside its project. A team is not sent such a call."""

from __future__ import annotations

import re

from memtui.trajectories.paths import Paths, joined, paths_in
from memtui.trajectories.readers.records import Record, string
from memtui.trajectories.shell import simple_commands

# They show nothing of what is in the places that they name.
_BLIND = frozenset(("export", "source", ".", "echo", "printf", "which", "mkdir"))
_HOME = re.compile(r"\A(?:\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)(?=[/\\]|\Z)")
_PLACE = re.compile(r"(?:-[\w-]*=)?((?:[/~]|[A-Za-z]:[/\\]|(?:[^\s=]*[/\\])?\.\.(?:[/\\]|\Z)).*)")


def command_goes_elsewhere(command: str, paths: Paths, folder: str) -> bool:
    """By its folder and its arguments. What a script opens is not seen."""
    if paths.is_elsewhere(".", folder):
        return True
    for simple in simple_commands(command):
        words = [] if simple.program in _BLIND else [_HOME.sub("~", arg) for arg in simple.args]
        if simple.program in ("cd", "pushd") and words != ["-"]:
            folder = joined(folder, words[-1] if words else "~")
            words = [folder]
        places = (found[1] for found in map(_PLACE.fullmatch, (*words, *simple.writes)) if found)
        if any(paths.is_elsewhere(place, folder) for place in places):
            return True
    return False


def call_goes_elsewhere(arguments: Record, paths: Paths, folder: str) -> bool:
    places = (string(arguments.get("path")) or ".", *paths_in(arguments))
    return any(paths.is_elsewhere(place, folder) for place in places)
