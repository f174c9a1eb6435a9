"""Cursor's agent transcripts, which hold prompts, replies and calls, and no results."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from memtui.projects import file_text
from memtui.trajectories.connection import Rules
from memtui.trajectories.description import Description, Place, Resume
from memtui.trajectories.paths import folders_above, paths_in
from memtui.trajectories.readers.base import Attachment, LogHeader, LogReader, trajectory_id
from memtui.trajectories.readers.branches import random_id
from memtui.trajectories.readers.content import blocks_of, text_of
from memtui.trajectories.readers.records import (
    Record,
    embedded,
    mapping,
    string,
)
from memtui.trajectories.readers.tools import Like
from memtui.trajectories.tags import inside, without_tags

AGENT = Description(
    name="cursor",
    title="Cursor",
    short="cursor",
    version=1,
    home=("$CURSOR_CONFIG_DIR", "~/.cursor"),
    places=tuple(
        Place(
            "projects",
            tuple(f"*/agent-transcripts/{below}*.jsonl" for below in ("", "*/", "*/subagents/")),
            base,
        )
        for base in (("$CURSOR_DATA_DIR", "~/.cursor"), ())
    ),
    resume=Resume(("cursor-agent", "--resume", "{session}")),
)
RULES = Rules(project=("AGENTS.md", "CLAUDE.md"))

_STAMP = re.compile(r"(\w+ \d{1,2}, \d{4}, \d{1,2}:\d\d [AP]M) \(UTC(?:([+-])(\d{1,2})(?::(\d\d))?)?\)")
_TRANSCRIPTS = "agent-transcripts"


class CursorReader(LogReader):
    """Calls get no result, so no check passes or fails, and the outcome rests on the human's words."""

    agent = AGENT.name
    tools: ClassVar = {
        "Write": Like("write", {"contents": "content"}),
        "StrReplace": Like("edit"),
        "Delete": Like("edit"),
        "ApplyPatch": Like("apply_patch"),
        "EditNotebook": Like("edit", {"target_notebook": "path"}),
        "Glob": Like("glob", {"glob_pattern": "pattern", "target_directory": "path"}),
        "rg": Like("grep"),
        "SemanticSearch": Like("search"),
        "WebSearch": Like("web_search", {"search_term": "query"}),
        "Subagent": Like("agent"),
    }
    own_folders = ("/.cursor/projects/", "/.cursor/plans/")
    rewrites = unplaced = True

    def __init__(self, name: str, skip: Container[str] = (), attachment: Attachment | None = None) -> None:
        super().__init__(name, skip, attachment)
        self._paths: list[str] = []  # that its calls name
        self._time: str | None = None  # of the last prompt
        self._tagged = False  # whether prompts are marked as such in this log
        *_, parent, folder, _ = ["", "", *re.split(r"[/\\]", name)]
        # Cursor names a transcript by its id. A copy may have any name, and is then known by its opening.
        self._has_id = bool(random_id(self.stem)) or folder in ("subagents", self.stem, _TRANSCRIPTS)
        self._opening = ""
        if folder == "subagents":
            self.subagent, self.parent = self.stem, trajectory_id(self.agent, parent)

    @staticmethod
    def recognises(record: Record) -> bool:
        if "type" in record:
            return record["type"] == "turn_ended" and "status" in record
        return record.get("role") in ("user", "assistant") and type(record.get("message")) is dict

    def take_header(self, record: Record) -> bool:
        for block in blocks_of(mapping(record.get("message")).get("content")):
            if not self.cwd:
                self._paths += paths_in(block.get("input"))
            if self.time is None and record.get("role") == "user":
                self._opening = self._opening or string(block.get("text"))
                self.begin(None, _time_in(string(block.get("text"))))
        return bool(self.cwd and self.time)

    def identity(self) -> LogHeader:
        own = trajectory_id(self.agent, self.stem, "" if self._has_id else self._opening)
        return super().identity()._replace(id=own)

    def locate(self, folders: Callable[[], Iterable[str]]) -> str:
        """The folder that the dashed name stands for. If several could be meant, none is picked."""
        named = list(folders_above(self._paths))
        filed = next((each.parent for each in Path(self.name).parents[:3] if each.name == _TRANSCRIPTS), None)
        if filed is None:
            known = set(folders())
            return next((folder for folder in named if folder in known), "")
        name = _dashed(filed.name)
        trusted = string(mapping(embedded(file_text(filed / ".workspace-trusted"))).get("workspacePath"))
        if stated := trusted or next((folder for folder in named if _dashed(folder) == name), ""):
            return stated
        root, rest = (f"{name[0].upper()}:\\", name[2:]) if os.name == "nt" else ("/", name)
        fitting = set(_on_disk(root, rest))
        fitting = fitting or {each for each in folders() if _dashed(each) == name}
        return fitting.pop() if len(fitting) == 1 else ""

    def take(self, record: Record) -> None:
        role = record.get("role")
        self.stamp = self._time
        if role == "user":
            self._user(text_of(record["message"]["content"]))
        elif role == "assistant":
            for self.block, block in enumerate(blocks_of(record["message"]["content"])):
                if block.get("type") == "tool_use":
                    with self.part():
                        self.call(None, block["name"], block.get("input"))
                elif block.get("type") == "text":
                    self.say("reply", re.sub(r"(?m)^\[REDACTED\]$", "", text_of(block)))
        elif record.get("type") == "turn_ended":
            cause = string(record.get("error"))
            if record.get("status") == "aborted" or cause.startswith("User aborted"):
                self.interrupt()
            elif record.get("status") == "error":
                self.api_error(cause)

    def _user(self, text: str) -> None:
        """Attached files stand before the query, and may hold the same tag."""
        self.stamp = self._time = _time_in(text) or self._time
        if "<user_query>" in text:
            self._tagged = True
            query = without_tags(text, "attached_files").partition("<user_query>")[2]
            self.hear(query.rpartition("</user_query>")[0] or query)
        elif self._tagged:
            self.say("notice", text)
        else:
            self.hear(without_tags(text, "timestamp"))


def _time_in(text: str) -> str | None:
    """From a tag such as `<timestamp>Tuesday, Jun 2, 2026, 6:10 PM (UTC+10)</timestamp>`."""
    if found := _STAMP.search(inside(text, "timestamp")[:100]):
        offset = f"{found[2] or '+'}{int(found[3] or 0):02}{found[4] or '00'}"
        for month in ("%b", "%B"):
            with suppress(ValueError):
                return datetime.strptime(found[1] + offset, f"{month} %d, %Y, %I:%M %p%z").isoformat()
    return None


def _dashed(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _on_disk(folder: str, name: str) -> Iterator[str]:
    """The folders below this one whose path from it gives the dashed name."""
    with suppress(OSError):
        for entry in os.listdir(folder):
            own, path = _dashed(entry), os.path.join(folder, entry)
            if own == name and os.path.isdir(path):
                yield path
            elif own and name.startswith(own + "-"):
                yield from _on_disk(path, name[len(own) + 1 :])


READER = CursorReader
