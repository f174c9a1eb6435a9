"""GitHub Copilot CLI: a session is a file of events, which its subagents share."""

from __future__ import annotations

from memtui.trajectories.connection import Connection, Dialect, Files, Rules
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
RULES = Rules(
    project=(
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
        ".claude/CLAUDE.md",
        ".claude/rules/**/*.md",
    ),
    user=("copilot-instructions.md",),
    unless={".claude/CLAUDE.md": ("CLAUDE.md",)},
    imports=True,
)
CONNECTION = Connection(
    # Under Claude Code's names for the events, it sends Claude Code's fields.
    events=("UserPromptSubmit", "Stop", "SessionEnd", "SessionStart", "SubagentStart", "PostToolUse"),
    user=Files("hooks/memtui.json", ("mcp-config.json",), ("settings.json",)),
    # Not `.mcp.json`, which it reads too: that entry is Claude Code's to add and remove.
    project=Files(".github/hooks/memtui.json", (".github/mcp.json",)),
    matchers={"PostToolUse": "Bash|bash|powershell"},
    preamble={"version": 1},
    hooks_off=((("disableAllHooks",), True),),
    server={"type": "stdio", "tools": ["*"]},
    comments=True,
    dialect=Dialect(
        names={"": "SubagentStart"},
        output=("tool_result", "text_result_for_llm"),
        failed=r"with exit code -?[1-9]\d*>\s*\Z",
        log="{session}/events.jsonl",
        bare_answer=True,
    ),
)
