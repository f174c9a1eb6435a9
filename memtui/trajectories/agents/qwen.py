"""Qwen Code: records that are linked as Claude Code's are, and hold messages in Gemini's form."""

from __future__ import annotations

from memtui.trajectories.connection import Connection, Dialect, Files, Rules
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
RULES = Rules(
    project=("QWEN.md", "AGENTS.md"),
    user=("QWEN.md", "AGENTS.md"),
    imports=True,
    setting=("context", "fileName"),
)
CONNECTION = Connection(
    # What `SubagentStart` answers does not reach the subagent.
    events=("UserPromptSubmit", "Stop", "SessionEnd", "SessionStart", "StopFailure", "PostToolUseFailure"),
    user=Files("settings.json", ("settings.json",)),
    project=Files(".qwen/settings.json", (".qwen/settings.json",)),
    matchers={"PostToolUseFailure": "run_shell_command"},
    timeout_unit=1000,  # older versions take milliseconds, and newer ones do from 1000 up
    windows={"shell": "powershell"},
    hooks_off=((("disableAllHooks",), True),),
    comments=True,
    dialect=Dialect(),
)
