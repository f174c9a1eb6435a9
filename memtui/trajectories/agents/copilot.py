"""GitHub Copilot CLI: a session is a file of events, which its subagents share."""

from __future__ import annotations

from memtui.trajectories.description import Description, Place, Resume

AGENT = Description(
    name="copilot",
    title="Copilot CLI",
    short="copilot",
    version=1,
    home=("$COPILOT_HOME", "~/.copilot"),
    places=(Place("session-state", ("*.jsonl", "*/events.jsonl")),),
    resume=Resume(("copilot", "--resume", "{session}")),
)
