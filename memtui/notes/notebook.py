"""`Notebook`: one project's notes. It reads, and plans; `History.apply` is what writes."""

from __future__ import annotations

import builtins
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar, cast

from memtui.errors import BadInput, NotFound, Problem
from memtui.notes import create, daily_logs, edit, files, lint, merge, reshape, split, tracking
from memtui.notes.cache import NoteCache
from memtui.notes.draft import FolderDraft
from memtui.notes.duplicates import PassageIndex
from memtui.notes.folder import Folder, preview
from memtui.notes.history import History
from memtui.notes.plan import Change, Plan
from memtui.notes.review import Backlog, Revision
from memtui.notes.split import Part
from memtui.notes.tracking import Version
from memtui.notes.types import Document, Finding, Index, Note, Similar
from memtui.notes.usage import Usage, usage_of
from memtui.store.scope import Scope
from memtui.text.similarity import ClosePairs

List = builtins.list
Item = TypeVar("Item", bound=Revision | str)
Revisions = Revision | str | Sequence[Revision | str]


class Notebook:
    """Every `plan_` method takes `on`, an earlier plan to build on, so that both make one change."""

    def __init__(
        self, scope: Scope, cache: NoteCache, history: History, close_pairs: Callable[[], ClosePairs | None]
    ) -> None:
        self._close_pairs = close_pairs
        self._scope, self._cache, self._history = scope, cache, history
        self._passages: tuple[Folder, PassageIndex] | None = None

    def list(self) -> List[Note]:
        """The notes as the files are now. The index is not one of them."""
        return [*self._folder().notes.values()]

    def opening(self, count: int) -> tuple[Index, List[Note]]:
        """Enough of the index and the notes for a first screen, quickly however large the folder is."""
        scan = files.scan(self._scope.project, count * 4)
        if len(scan.notes) >= count * 4 and self._scope.project.kind != "openclaw":
            return preview(scan, count)
        folder = self._cache.current()
        return folder.index, [*folder.notes.values()]

    def get(self, id: str) -> Note:
        """A note by its id, its path, its name or its file stem."""
        return self._folder().get(id)

    def usage(self) -> dict[str, Usage]:
        """When an agent last read or was given each note, by its id."""
        return usage_of(self._scope, self.list(), self.index().budget)

    def index(self) -> Index:
        return self._folder().index

    def problems(self) -> List[Problem]:
        return self._folder().problems

    @property
    def read_only(self) -> bool:
        return self._scope.read_only or files.is_generated(
            self._scope.project.memory_dir, self._scope.locations
        )

    def rules(self) -> List[Document]:
        return files.rules(self._scope.project, self._scope.locations)

    def documents(self) -> List[Document]:
        """What there is besides notes and daily logs: rules, persona files, learnings, Codex's memories."""
        return [
            *self.rules(),
            *files.workspace_files(self._scope.project),
            *files.codex_memories(self._scope.locations),
        ]

    def daily_logs(self) -> List[daily_logs.DailyLog]:
        return daily_logs.find_logs(self._scope.project)

    def path(self, file: str) -> Path:
        """Where a note, the index, a daily log or a document is. Nothing else can be named."""
        folder = self._folder()
        if file in folder.pages or file in folder.layout.logs or file == folder.index_file:
            return folder.project.memory_dir / file
        if file in folder.notes:
            return folder.project.memory_dir / folder.notes[file].file
        for document in self.documents():
            if document.file == file:
                return document.path
        raise NotFound(f"{file}: no such file in {folder.project.memory_dir}")

    def read(self, file: str) -> str:
        """A whole file for showing: redacted, with the file's own line numbers."""
        path = self.path(file)
        try:
            return files.shown(files.read_text(path))
        except OSError as error:
            raise BadInput(f"{path}: {files.cause_of(error)}") from None

    def source(self, id: str) -> str:
        """A note, an entry or the index for editing: NOT redacted. Give it to `plan_save` as the base."""
        return edit.source(self._folder(), id)

    def similar(self, text: str, limit: int = 5) -> List[Similar]:
        """The notes that come closest to saying `text`, best first."""
        folder, known = self._folder(), self._passages
        if known is None or known[0] is not folder:
            known = self._passages = folder, PassageIndex(folder.notes.values())
        return known[1].similar(text, limit)

    def lint(self) -> List[Finding]:
        return lint.lint(self._folder(), self._close_pairs())

    def watch(self, stop: threading.Event) -> Iterator[set[str]]:
        """Yield the files that changed, each time some do, until `stop` is set. It blocks in between."""
        return files.watch(self._scope.project, stop)

    def plan_create(
        self,
        name: str,
        body: str,
        *,
        description: str = "",
        type: str = "feedback",
        origin_session: str = "",
        provenance: str = "",
        on: Plan | None = None,
    ) -> Plan:
        """A note in the folder's style, with its index line. In an OpenClaw workspace, a bullet."""
        return self._plan(
            on, lambda d: create.create(d, name, body, description, type, origin_session, provenance)
        )

    def plan_append_rule(
        self, text: str, file: str = "CLAUDE.md", *, provenance: str = "", on: Plan | None = None
    ) -> Plan:
        """A bullet in one of the project's `files.RULES_NAMES`, or in one of `files.user_rules`."""
        return self._plan(on, lambda draft: create.append_rule(draft, text, file, provenance))

    def plan_update(
        self,
        id: str,
        *,
        body: str | None = None,
        description: str | None = None,
        append: str | None = None,
        on: Plan | None = None,
    ) -> Plan:
        """Replace the body or the description, or add a paragraph."""
        return self._plan(on, lambda draft: edit.update(draft, id, body, description, append))

    def plan_replace(self, id: str, old: str, new: str, *, on: Plan | None = None) -> Plan:
        """Swap one passage. Raises Conflict when the note no longer has it."""
        return self._plan(on, lambda draft: edit.replace(draft, id, old, new))

    def plan_save(self, id: str, base: str, text: str, *, on: Plan | None = None) -> Plan:
        """What an editor made of `base`. Raises EditConflict if the note no longer reads as `base`."""
        home = None if self._scope.read_only else self._scope.locations.home

        def save(draft: FolderDraft) -> str:
            summary = edit.save(draft, id, base, text, home)
            self._backlog().count_as_reviewed(draft, draft.written)
            return summary

        return self._plan(on, save)

    def plan_save_copy(self, id: str, text: str, *, on: Plan | None = None) -> Plan:
        """After a conflict: `text` as a note beside the other version, or in its place if that is gone."""
        return self._plan(on, lambda draft: edit.save_copy(draft, id, text))

    def plan_rename(self, id: str, name: str, *, on: Plan | None = None) -> Plan:
        return self._plan(on, lambda draft: reshape.rename(draft, id, name))

    def plan_retype(self, ids: str | Sequence[str], type: str, *, on: Plan | None = None) -> Plan:
        return self._plan(on, lambda draft: edit.retype(draft, _several(ids), type))

    def joint_description(self, ids: Sequence[str]) -> str:
        """The notes' descriptions in one line, which a merge uses unless it is given another."""
        return merge.joint_description(self._folder(), ids)

    def plan_merge(
        self, ids: Sequence[str], *, description: str | None = None, on: Plan | None = None
    ) -> Plan:
        """Fold the other notes into the first. `description` goes in it and in its index line."""
        return self._plan(on, lambda draft: merge.merge(draft, _several(ids), description))

    def parts(self, id: str) -> List[Part]:
        """The sections or blocks into which a note can be split."""
        return split.parts_of(self._folder(), id)

    def plan_split(
        self, id: str, parts: int | str | Sequence[int | str] = (), *, on: Plan | None = None
    ) -> Plan:
        """Make a note of each of these parts, given by number or title, or else of all but the first."""
        wanted = [parts] if isinstance(parts, int | str) else parts
        return self._plan(on, lambda draft: split.split(draft, id, wanted))

    def plan_prune(self, ids: str | Sequence[str], *, on: Plan | None = None) -> Plan:
        return self._plan(on, lambda draft: reshape.prune(draft, _several(ids)))

    def plan_prune_copy(self, id: str, heading: str, *, on: Plan | None = None) -> Plan:
        """Prune an entry as a duplicate. Raises Conflict unless a copy stays that is loaded as well."""
        return self._plan(on, lambda draft: reshape.prune_copy(draft, id, heading))

    def plan_fixes(self, findings: Sequence[Finding] | None = None, *, on: Plan | None = None) -> Plan:
        """Every safe fix, or else the repairs for `findings`, which include their suggestions."""
        return self._plan(on, lambda draft: lint.fix(draft, findings))

    def observe(self) -> int:
        """Keep a version of each file that someone else changed, and return how many there were."""
        return self._history.observe()

    def unreviewed(self) -> List[Revision]:
        """What was added, changed or deleted since the last review, and not through memtui."""
        return [*self._backlog().revisions.values()]

    def revisions(self, names: str | Sequence[str]) -> List[Revision]:
        """The unreviewed changes to these files or notes."""
        return self._backlog().find(_several(names))

    def versions(self, file: str) -> List[Version]:
        return tracking.versions_of(self._scope, file)

    def keep(self, revisions: Revisions) -> Change:
        """Mark revisions, or files by name, as reviewed, each with its index line."""
        backlog = self._backlog()
        return self._history.apply(backlog.keep(backlog.find(_several(revisions))))

    def plan_revert(self, revisions: Revisions, *, on: Plan | None = None) -> Plan:
        backlog = self._backlog()
        return self._plan(on, lambda draft: backlog.revert(draft, backlog.find(_several(revisions))))

    def revert(self, revisions: Revisions) -> Change:
        """Put revisions, or files by name, back as they were last reviewed, each with its index line."""
        return self._history.apply(self.plan_revert(revisions))

    def _backlog(self) -> Backlog:
        folder = self._folder()
        return Backlog(folder, {} if folder.layout.generated else tracking.unreviewed(self._scope))

    def _folder(self) -> Folder:
        self._history.recover()
        return self._cache.current()

    def _plan(self, on: Plan | None, step: Callable[[FolderDraft], str]) -> Plan:
        draft = FolderDraft(self._folder(), self._scope.locations, on)
        return draft.plan(step(draft))


def _several(given: Item | Sequence[Item]) -> List[Item]:
    return [cast("Item", given)] if isinstance(given, str | Revision) else [*given]
