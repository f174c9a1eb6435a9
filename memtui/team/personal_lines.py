"""Recognise the lines of the user's notes and rules files where a reply or an output repeats them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from memtui.errors import BadInput
from memtui.notes import files
from memtui.store.scope import Scope
from memtui.text import markdown

# A shorter line, like a line of code, is as likely to come from anywhere else.
_SHORTEST = 30
_PROSE = ("text", "item", "quote", "table")


class PersonalLines:
    """As the files are now. A line is found by its end, so a number or other words may stand before it."""

    def __init__(self, scope: Scope, keys: Sequence[str]) -> None:
        self._by_end: dict[str, set[str]] = {}
        for line in _lines(scope, keys):
            self._by_end.setdefault(line[-_SHORTEST:], set()).add(line)

    def replaced(self, text: str, by: str) -> str:
        return "\n".join(self._replaced(line, by) for line in text.split("\n")) if self._by_end else text

    def _replaced(self, line: str, by: str) -> str:
        bare = line.rstrip()
        found = [own for own in self._by_end.get(bare[-_SHORTEST:], ()) if bare.endswith(own)]
        return bare.removesuffix(max(found, key=len)) + by if found else line


def _lines(scope: Scope, keys: Sequence[str]) -> Iterator[str]:
    paths = {document.path for document in files.codex_memories(scope.locations)}
    for project in map(scope.project_for, keys):
        found = files.scan(project)
        paths.update(item.path for item in (*found.index_and_notes, *(log for log, _ in found.logs)))
        documents = (*files.rules(project, scope.locations), *files.workspace_files(project))
        paths.update(document.path for document in documents)
    for path in paths:
        with suppress(OSError, BadInput):
            for line in markdown.scan(markdown.bare_lines(files.shown(files.read_text(path)))):
                if line.kind in _PROSE and len(line.text) >= _SHORTEST:
                    yield line.text
