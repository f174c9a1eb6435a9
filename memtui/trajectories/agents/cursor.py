"""Cursor's agent transcripts, which hold prompts, replies and calls, and no results."""

from __future__ import annotations

from memtui.trajectories.connection import Rules
from memtui.trajectories.description import Description, Place, Resume

AGENT = Description(
    name="cursor",
    title="Cursor",
    short="cursor",
    version=1,
    home=("$CURSOR_CONFIG_DIR", "~/.cursor"),
    places=(Place("projects", ("*/agent-transcripts/*.jsonl", "*/agent-transcripts/*/*.jsonl")),),
    resume=Resume(("cursor-agent", "--resume", "{session}")),
)
RULES = Rules(project=("AGENTS.md", "CLAUDE.md"))
