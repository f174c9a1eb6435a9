"""OpenCode: sessions in its database, of version 1 or 2, or exported from it."""

from __future__ import annotations

from memtui.trajectories.connection import Connection, Dialect, Files, Rules
from memtui.trajectories.description import Description, Place, Resume

AGENT = Description(
    name="opencode",
    title="OpenCode",
    short="opencode",
    version=1,
    home=("$XDG_CONFIG_HOME/opencode", "~/.config/opencode"),
    places=(Place("opencode", ("opencode*.db",), ("$XDG_DATA_HOME", "~/.local/share"), "OPENCODE_DB"),),
    resume=Resume(("opencode", "--session", "{session}")),
)
RULES = Rules(
    project=("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
    user=("AGENTS.md", "~/.claude/CLAUDE.md"),
    unless={
        "CLAUDE.md": ("AGENTS.md",),
        "CONTEXT.md": ("AGENTS.md", "CLAUDE.md"),
        "~/.claude/CLAUDE.md": ("AGENTS.md",),
    },
)
CONNECTION = Connection(
    events=("UserPromptSubmit", "Stop", "SessionStart", "SubagentStart", "PostToolUseFailure"),
    user=Files("plugins/memtui.js", ("opencode.jsonc", "opencode.json")),
    project=Files(".opencode/plugins/memtui.js", (".opencode/opencode.jsonc", ".opencode/opencode.json")),
    plugin="opencode.js",
    servers="mcp",
    server={"type": "local"},
    server_argv=True,
    comments=True,
    dialect=Dialect(log="opencode*.db"),
    notice="OpenCode downloads a package when it first starts with a plugin. OpenCode 2 gets no hook.",
)
