"""Gemini CLI: a session is a file of JSON Lines, or before 0.39 one JSON document."""

from __future__ import annotations

from memtui.trajectories.description import Description, Place, Resume

AGENT = Description(
    name="gemini",
    title="Gemini CLI",
    short="gemini",
    version=1,
    home=("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
    places=(Place("tmp", ("*/chats/*.json", "*/chats/*.jsonl", "*/chats/*/*.json", "*/chats/*/*.jsonl")),),
    resume=Resume(("gemini", "--resume", "{session}")),
)
