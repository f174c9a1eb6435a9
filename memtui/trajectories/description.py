"""The plain facts about an agent, which its file in `agents/` states as `AGENT = Description(...)`.

That statement may use only literals and this module's names: it is read without importing the file.

A folder is a tuple of forms, such as `("$COPILOT_HOME", "~/.copilot")`. The first that applies counts.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from memtui.config import Locations, absolute

Forms = tuple[str, ...]


class Place(NamedTuple):
    """Where an agent keeps logs."""

    path: str  # below `base`
    files: tuple[str, ...] = ()  # glob patterns below `path`; without any, every log at any depth
    base: Forms = ()  # the agent's own folder, if empty or if none applies
    variable: str = ""  # names one more file, by its whole path or from `path`
    but: str = ""  # a pattern for the names of files that are no logs


class Resume(NamedTuple):
    """Any text may hold `{session}`. `log` may hold its start as `{time}`, and its folder as `{slug}`."""

    command: tuple[str, ...]  # run in the session's folder
    log: str = ""  # where a deleted log is put back; empty if the agent does not resume from a file
    found: tuple[str, ...] = ()  # glob patterns for where the agent looks for the log, the usual place first
    beside: tuple[str, ...] = ()  # folders that go with the log, under the log's name less its suffix
    last_line: str = ""  # added to a log that is put back, with the time in place of `NOW`


class Description(NamedTuple):
    name: str  # as stored, and in JSON
    title: str  # as people call it
    short: str  # in lists and flags, and the name of its file
    # Raise it when the same log would give other steps, episodes or fixes: sync then reads those logs again.
    version: int
    home: Forms = ()  # its own folder, unless `Locations` has a field for that
    places: tuple[Place, ...] = ()
    resume: Resume | None = None  # its paths start at the first place's base
    subagents: str = ""  # the folder of a session's subagents, from its log's folder; may hold `{session}`
    precedence: int = 0  # when a log's content is tried, the lowest is asked first

    def folder(self, locations: Locations) -> Path:
        """The agent's own folder, whether or not it exists."""
        return resolve(self.home, locations) or Path(getattr(locations, self.short))

    @property
    def variables(self) -> list[str]:
        """The environment variables that move its folders."""
        forms = (*self.home, *(form for place in self.places for form in place.base))
        return list(dict.fromkeys(form.partition("/")[0][1:] for form in forms if form.startswith("$")))

    def base_of(self, place: Place, locations: Locations) -> Path:
        return resolve(place.base, locations) or self.folder(locations)


def resolve(forms: Forms, locations: Locations) -> Path | None:
    """The first form that applies."""
    for form in forms:
        start, _, rest = form.partition("/")
        if start == "~":
            return absolute((locations.user or locations.claude.parent) / rest)
        if moved := variable(start.removeprefix("$"), locations):
            return absolute(os.path.join(moved, rest))
    return None


def variable(name: str, locations: Locations) -> str:
    """Locations that were made by hand, as the demo's are, take nothing from the environment."""
    return os.environ.get(name, "") if locations.user else ""
