"""Read the demo's sessions from their scripts.

A session opens with `== name | client | 3 days ago 14:12 | branch | title`. Each line after that is
`kind: text`, with its body indented below it:

    user, agent     what was said
    run, fail       a command, and its output
    refused         a command that the user refused, and what they said
    read, grep      a file or a pattern; a grep's body is its matches
    edit, write     a file, and a diff or its whole text
    delegate        the name of a session whose client is `subagent`
    interrupt, slash, outage
    later           minutes that pass
    handover        the last prompt was given a payload; `helpful` rates it
"""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

_SECONDS_BEFORE = {"user": 95, "agent": 9, "handover": 0}
_SECONDS_BEFORE_TOOL = 14


class Event(NamedTuple):
    kind: str
    text: str
    body: str
    time: datetime
    before: str = ""  # the file that is read or changed, as it stood


class Session(NamedTuple):
    name: str
    client: str
    start: datetime
    branch: str
    title: str
    events: list[Event]

    @property
    def id(self) -> str:
        return stable_id(self.name)


def stable_id(name: str) -> str:
    """The same on every run, so that screenshots do not change."""
    return str(uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_URL, name).bytes, version=4))


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_sessions(script: str, today: date, files: dict[str, str]) -> list[Session]:
    """The sessions in order. Their edits are applied to `files`, so that what each one reads is true."""
    sessions = []
    for block in re.split(r"(?m)^== ", script)[1:]:
        heading, _, lines = block.partition("\n")
        name, client, when, branch, title = heading.split(" | ")
        days, *_, clock = when.split()
        start = datetime.combine(today - timedelta(days=int(days)), time.fromisoformat(clock))
        sessions.append(Session(name, client, start, branch, title, list(_events(lines, start, files))))
    return sessions


def sides(diff: str) -> tuple[str, str]:
    """The text that an edit replaces, and what replaces it."""
    lines = diff.split("\n")
    old, new = ("\n".join(line[1:] for line in lines if not line.startswith(other)) for other in "+-")
    return old, new


def _events(lines: str, now: datetime, files: dict[str, str]) -> Iterator[Event]:
    for kind, text, indented in re.findall(r"(?m)^(\w+): ?(.*)\n((?:  .*\n|\n)*)", lines):
        if kind == "later":
            now += timedelta(minutes=int(text))
            continue
        now += timedelta(seconds=_SECONDS_BEFORE.get(kind, _SECONDS_BEFORE_TOOL))
        body = re.sub(r"(?m)^  ", "", indented).rstrip("\n")
        yield Event(kind, text, body, now, files[text] if kind in ("read", "edit") else "")
        if kind == "write":
            files[text] = body + "\n"
        elif kind == "edit":
            old, new = sides(body)
            start = files[text].index(old)
            files[text] = files[text][:start] + new + files[text][start + len(old) :]
