"""Every agent's way of writing an edit, as a unified diff."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

PATCH_START = "*** Begin Patch"

_CONTEXT = 2
_PATCH_HEADER = re.compile(r"\n\*\*\* (?:(Add|Update|Delete) File: |(Move) to: |End of File)([^\n]*)")


def replacement_diff(file: str, replacements: Iterable[tuple[str, str]]) -> str:
    """Logs do not say where in the file a replacement was made, so hunks carry no line numbers."""
    return "\n".join([_header(file), *(_hunk(old, new) for old, new in replacements)])


def _hunk(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    shortest = min(len(before), len(after))
    head = tail = 0
    while head < shortest and before[head] == after[head]:
        head += 1
    while tail < shortest - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    end = len(before) - tail
    parts = (
        (" ", before[max(head - _CONTEXT, 0) : head]),
        ("-", before[head:end]),
        ("+", after[head : len(after) - tail]),
        (" ", before[end : end + _CONTEXT]),
    )
    return "@@" + "".join(f"\n{sign}" + f"\n{sign}".join(lines) for sign, lines in parts if lines)


def hunks_diff(file: str, hunks: list[dict[str, Any]]) -> str:
    """From the hunks that Claude Code records beside an edit's result."""
    lines = [_header(file)]
    for hunk in hunks:
        lines.append(f"@@ -{hunk['oldStart']},{hunk['oldLines']} +{hunk['newStart']},{hunk['newLines']} @@")
        lines += hunk["lines"]
    return "\n".join(lines)


def patch_diff(text: str, name: Callable[[str], str]) -> tuple[tuple[str, ...], str]:
    """The files and the diff of the `apply_patch` envelope in `text`."""
    files: dict[str, None] = {}

    def header(match: re.Match[str]) -> str:
        if not match[3].strip():
            return ""
        file = name(match[3].strip())
        files[file] = None
        if match[2]:
            return f"\nrename to {file}"
        if match[1] == "Delete":
            return f"\n--- a/{file}\n+++ /dev/null"
        return f"\n--- /dev/null\n+++ b/{file}\n@@" if match[1] == "Add" else "\n" + _header(file)

    body = text.partition(PATCH_START)[2].partition("\n*** End Patch")[0]
    diff = _PATCH_HEADER.sub(header, body).strip("\n")
    return tuple(files), diff


def _header(file: str) -> str:
    return f"--- a/{file.lstrip('/')}\n+++ b/{file.lstrip('/')}"
