"""Find what was rewound in a log whose records each name the one before them."""

from __future__ import annotations

from typing import NamedTuple

# The parent of a prompt that opens the conversation, as opposed to one whose parent is not known.
START = "\0"

_RANDOM_ID = 32


def random_id(id: object) -> str:
    """The id, if only a copy of its record would share it. Shorter ones may be counters."""
    return id if type(id) is str and len(id) >= _RANDOM_ID else ""


class _Node(NamedTuple):
    parent: str
    line: int
    spoken: bool  # a message, as opposed to the client's bookkeeping


class Branches:
    """A log is a tree. A prompt that goes on from an earlier message abandons what had followed that one.

    Parallel calls make branches too, but no prompt starts those.
    """

    def __init__(self) -> None:
        self._nodes: dict[str, _Node] = {START: _Node("", 0, True)}
        self._prompted: dict[str, int] = {}  # for a record, the line of the last prompt that went on from it

    def add(self, id: str, parent: str, line: int, spoken: bool) -> None:
        self._nodes.setdefault(id, _Node(parent if parent in self._nodes else "", line, spoken))

    def add_prompt(self, id: str) -> None:
        """Say that the record `id` is a prompt."""
        if not (prompt := self._nodes.get(id)):
            return
        at = prompt.parent
        while at:
            self._prompted[at] = prompt.line
            at = "" if self._nodes[at].spoken else self._nodes[at].parent

    def abandoned(self) -> set[int]:
        """The lines of rewound records. A branch that went on after the prompt is a second terminal's."""
        ends: dict[str, int] = {}
        for id, node in reversed(self._nodes.items()):
            ends[node.parent] = max(ends.get(node.parent, 0), ends.setdefault(id, node.line))
        left: set[str] = set()
        for id, node in self._nodes.items():
            unlinked = node.parent == START and ends[id] == node.line  # Some writers never name a parent.
            if node.parent in left or (ends[id] < self._prompted.get(node.parent, 0) and not unlinked):
                left.add(id)
        return {self._nodes[id].line for id in left}
