"""Gemini CLI: a session is a file of JSON Lines, or before 0.39 one JSON document."""

from __future__ import annotations

from memtui.trajectories.connection import Connection, Dialect, Files, Rules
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
RULES = Rules(project=("GEMINI.md",), user=("GEMINI.md",), imports=True, setting=("context", "fileName"))
CONNECTION = Connection(
    events=("BeforeAgent", "AfterAgent", "SessionEnd", "SessionStart", "AfterTool"),
    user=Files("settings.json", ("settings.json",)),
    project=Files(".gemini/settings.json", (".gemini/settings.json",)),
    matchers={"AfterTool": "run_shell_command"},
    timeout_unit=1000,
    hooks_off=((("hooksConfig", "enabled"), False),),
    comments=True,
    dialect=Dialect(
        names={"BeforeAgent": "UserPromptSubmit", "AfterAgent": "Stop", "AfterTool": "PostToolUse"},
        added=r"\A<hook_context>[^<]*</hook_context>",
        output=("tool_response", "llmContent"),
        failed=r"\nExit Code: -?[1-9]\d*(?:\n(?:Signal|Background|Process Group|</untrusted).*)*\s*\Z",
    ),
    notice="Gemini CLI starts the MCP server only in a folder that you trust.",
)
