"""Findings about files: which were changed and where, or else which were read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from memtui.curator.focus import Focus
from memtui.curator.layout import GONE, Material
from memtui.curator.offline.finding import Finding
from memtui.curator.quoting import code
from memtui.trajectories.model import Action, Step

_OWN_LINES = 2
_FILES_IN_A_LINE = 5
_EDITS_READ = 4
_SMALL_CHANGE = 90
_DEFINITION = (
    r"(?m)^(?:@@[^\n@]*(?:@@)?|[ +])\s*(?:(?:export|default|pub|public|private|static|async) )*"
    r"(?:func(?: \([^)\n]*\))?|def|class|function|fn|type|interface|struct|enum) ([A-Za-z_]\w+)(?= ?[(:{<\[=]| struct)"
)

_Touches = list[tuple[int, Step]]


def findings(material: Material, focus: Focus) -> list[Finding]:
    edited = _touched(material, ("edit", "run"))
    if not edited:
        return [] if material.failed else _read(material, focus)
    relevance = {
        file: focus.relevance(file) * 0.6
        + focus.relevance(" ".join(step.diff[:1200] for _, step in touches[:_EDITS_READ])) * 0.4
        for file, touches in edited.items()
    }
    ranked = sorted(edited, key=lambda file: -(relevance[file] + min(len(edited[file]), 5) * 0.03))
    if material.failed:
        return [_listing(material, "Tried without success: editing", ranked, edited, 0.3)]
    found = []
    for place, file in enumerate(ranked[:_OWN_LINES]):
        text = f"Edited {named(material, file)}{_what_changed(file, edited[file], focus)}"
        value = (0.5 + 0.5 * relevance[file]) * (0.85**place)
        found.append(Finding((edited[file][0][0],), text, value, f"edited {file}"))
    if rest := ranked[_OWN_LINES:]:
        found.append(_listing(material, "Edited", rest, edited, 0.35 + 0.5 * relevance[rest[0]]))
    return found


def named(material: Material, file: str) -> str:
    return code(file, 50) + (GONE if material.is_gone(file) else "")


def _touched(material: Material, actions: Sequence[Action]) -> dict[str, _Touches]:
    touched: dict[str, _Touches] = {}
    for number, step in enumerate(material.steps, 1):
        if step.action in actions and not step.error and not step.rejected:
            for file in step.files:
                touched.setdefault(file, []).append((number, step))
    return touched


def _read(material: Material, focus: Focus) -> list[Finding]:
    """Where the answer was looked up, when the file's name or its being read again suggests that it mattered."""
    read = _touched(material, ("read",))
    scores = {file: focus.relevance(file) + 0.05 * (min(len(read[file]), 4) - 1) for file in read}
    ranked = sorted((file for file in read if scores[file] or len(read) < 4), key=lambda file: -scores[file])
    return [_listing(material, "Read", ranked[:3], read, 0.2 + 0.4 * scores[ranked[0]])] if ranked else []


def _listing(
    material: Material, verb: str, files: list[str], touches: dict[str, _Touches], value: float
) -> Finding:
    shown = sorted(files[:_FILES_IN_A_LINE], key=lambda file: touches[file][0][0])
    more = f" and {len(files) - len(shown)} more" if len(files) > len(shown) else ""
    text = f"{verb} {', '.join(named(material, file) for file in shown)}{more}"
    return Finding(tuple(dict.fromkeys(touches[file][0][0] for file in shown)), text, value)


def _what_changed(file: str, touches: _Touches, focus: Focus) -> str:
    """The change itself if it was one short line; else the definitions that it was in."""
    diffs = [_part_for(file, step.diff) for _, step in touches[: _EDITS_READ * 2] if step.diff]
    if len(diffs) == 1:
        old, new = (
            re.findall(rf"(?m)^{sign}(?!{sign}{sign} )[ \t]*(\S.*)", diffs[0]) for sign in ("-", r"\+")
        )
        if len(new) == 1 and len(old) <= 1 and max(map(len, old + new)) <= _SMALL_CHANGE:
            return f": {code(old[0], 40)} → {code(new[0], 40)}" if old else f": added {code(new[0], 40)}"
    names = Counter(name for diff in diffs for name in re.findall(_DEFINITION, diff))
    best = sorted(names, key=lambda name: (-focus.relevance(name), -names[name]))[:2]
    return f" (near {', '.join(code(name, 20) for name in best)})" if best else ""


def _part_for(file: str, diff: str) -> str:
    """One patch may change several files."""
    parts = re.split(r"(?m)^(?=--- )", diff)
    return "".join(
        part for part in parts if not part.startswith("--- ") or file in part[: 2 * len(file) + 40]
    )
