"""Qwen Code: records that are linked as Claude Code's are, and hold messages in Gemini's form."""

from __future__ import annotations

from memtui.trajectories.description import Description, Place, Resume

AGENT = Description(
    name="qwen",
    title="Qwen Code",
    short="qwen",
    version=1,
    home=("$QWEN_HOME", "~/.qwen"),
    places=(Place("projects", ("*/chats/*.jsonl", "*/chats/archive/*.jsonl"), base=("$QWEN_RUNTIME_DIR",)),),
    resume=Resume(("qwen", "--resume", "{session}")),
)
