"""What a rules file brings in with `@path`, what a new one starts with, and how much of one Codex loads."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from memtui.notes import files
from memtui.text.encoding import decode
from memtui.text.markdown import bare_lines, scan

CODEX_BYTES = 32 * 1024  # how much of AGENTS.md it loads by default
OVERRIDE = "AGENTS.override.md"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def opening(root: Path, file: str) -> str:
    """Claude Code loads AGENTS.md only for want of a CLAUDE.md, so a first one starts by importing it."""
    is_first = file == "CLAUDE.md" and not any(os.path.exists(root / name) for name in _CLAUDE_FILES)
    return "@AGENTS.md" if is_first and os.path.isfile(root / "AGENTS.md") else ""


def codex_loads_agents_md(root: Path) -> bool:
    return not os.path.isfile(root / OVERRIDE)


def imports(file: Path, text: str | None = None) -> list[Path]:
    """The Markdown files that `file` names after an `@`, outside code. `text` stands for its content."""
    with suppress(OSError):
        lines = scan(bare_lines(decode(files.read_bytes(file)).text if text is None else text))
        prose = " ".join(line.text for line in lines if line.kind != "code")
        return [file.parent / name for name in re.findall(r"(?<!\S)@([\w./-]{1,200}\.md)\b", prose)]
    return []
