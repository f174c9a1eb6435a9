"""Team notes: notes that every member of a shared project may change, kept in memtui's own store."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
from hashlib import sha256
from typing import NamedTuple

from memtui.errors import BadInput, Conflict, NotFound
from memtui.notes.diff import merge_text, text_diff
from memtui.notes.files import shown
from memtui.notes.history import History
from memtui.notes.plan import Change, Plan
from memtui.store import checkouts
from memtui.store import team_notes as rows
from memtui.store.scope import Scope
from memtui.store.team_notes import LONGEST_TEXT, PREFIX, SENT, Version
from memtui.text.sanitize import counted, one_line

SHORT_ID = 6
_ID_BYTES = 4


class TeamNote(NamedTuple):
    id: str
    heads: tuple[Version, ...]  # what nothing has replaced, newest first
    last_text: str = ""  # what a pruned one said

    @property
    def sides(self) -> list[Version]:
        """One head for each text. Two people who made the same change do not disagree."""
        return list({head.text: head for head in reversed(self.heads)}.values())[::-1]

    @property
    def disputed(self) -> bool:
        return len(self.sides) > 1

    @property
    def current(self) -> Version:
        """While an edit stands against a prune, the note stays."""
        return next((head for head in self.heads if head.text), self.heads[0])

    @property
    def pruned(self) -> bool:
        return not self.current.text

    @property
    def unsent(self) -> bool:
        return any(head.state != SENT for head in self.heads)


class NoteStep(NamedTuple):
    """A version, with what it did."""

    version: Version
    action: str  # wrote, edited, pruned, restored or settled
    diff: str


class TeamNotes:
    """Wherever an id is taken, a unique start of it will do. Every change waits here for the next sync.

    A change is made to a `TeamNote` as the user saw it. If another has come since, both are kept.
    """

    def __init__(self, scope: Scope, history: History) -> None:
        self._scope, self._db, self._history = scope, scope.db, history

    @property
    def remote(self) -> str:
        """The team's name for this project. Empty unless it is shared."""
        return checkouts.shared_as(self._db, self._scope.project.key)

    def list(self, *, pruned: bool = False) -> builtins.list[TeamNote]:
        """Disputed ones first, then the latest changed, and the pruned ones last."""
        remote = self.remote
        found = [TeamNote(id, tuple(heads)) for id, heads in rows.heads(self._db, remote).items()]
        listed = sorted((note for note in found if not note.pruned), key=lambda note: not note.disputed)
        for note in (note for note in found if pruned and note.pruned):
            said = [old.text for old in rows.versions(self._db, remote, note.id) if old.text]
            listed.append(note._replace(last_text="".join(said[-1:])))
        return listed

    def get(self, id: str) -> TeamNote:
        start = id.strip().lower().removeprefix(PREFIX)
        found = [note for note in self.list(pruned=True) if start and note.id.startswith(start)]
        if not found:
            raise NotFound(f"no team note has the id {one_line(id, 80)!r}; `memtui team notes` lists them")
        if len(found) > 1:
            raise BadInput(f"{id!r} fits {counted(len(found), 'team note')}; give more of it")
        return found[0]

    def steps(self, note: TeamNote) -> builtins.list[NoteStep]:
        """Newest first. Clocks differ, so a version's place follows from what it replaced."""
        known = {version.id: version for version in rows.versions(self._db, self.remote, note.id)}
        order = TopologicalSorter({id: version.parents for id, version in known.items()}).static_order()
        return [_step(known[id], known) for id in order if id in known][::-1]

    def version(self, note: TeamNote, id: str) -> Version:
        known = rows.versions(self._db, self.remote, note.id)
        found = [version for version in known if id and version.id.startswith(id.lower())]
        if len(found) != 1:
            raise NotFound(
                f"team note {note.id} has no one version {one_line(id, 80)!r};"
                f" `memtui team note {note.id}` lists them"
            )
        return found[0]

    def joined(self, note: TeamNote, sides: Sequence[Version]) -> str:
        """The changes of two versions merged, if they touch different lines. Else one text after another."""
        texts = list(dict.fromkeys(side.text for side in sides if side.text))
        known = rows.versions(self._db, self.remote, note.id)
        bases = [old for old in known if old.text and all(old.id in side.parents for side in sides)]
        merged = merge_text(bases[0].text, texts[0], texts[1]) if bases and len(texts) == 2 else None
        return merged or "\n\n".join(texts)

    def creating(self, texts: Iterable[str]) -> Callable[[int], None]:
        """What adds a note for each text, as part of the change whose id it is called with."""
        remote, cleaned = self.require_shared(), [checked(text) for text in dict.fromkeys(texts)]

        def record(change: int) -> None:
            for text in cleaned:
                # Two members who approve the same words at once make one note.
                id = sha256(text.encode()).digest()[:_ID_BYTES].hex()
                if rows.versions(self._db, remote, id):
                    id = os.urandom(_ID_BYTES).hex()
                rows.add(self._db, remote, rows.new_version(id, (), rows.member(self._db), text), change)

        return record

    def edit(self, note: TeamNote, text: str) -> Change:
        return self._change(f"Edit team note {note.id}", [undisputed(note)], checked(text))

    def prune(self, notes: Sequence[TeamNote]) -> Change:
        """Their versions stay, and `keep` brings one back."""
        what = f"team note {notes[0].id}" if len(notes) == 1 else counted(len(notes), "team note")
        return self._change(f"Prune {what}", [undisputed(note) for note in notes], "")

    def keep(self, note: TeamNote, text: str) -> Change:
        """Settle a dispute, or go back to an earlier version. An empty text keeps a prune."""
        verb = "Settle" if note.disputed else "Restore"
        return self._change(f"{verb} team note {note.id}", [note], text and checked(text))

    def require_shared(self) -> str:
        if not (remote := self.remote):
            raise BadInput(f"{self._scope.project.name} is not shared with a team; see `memtui team share`")
        return remote

    def _change(self, summary: str, notes: Sequence[TeamNote], text: str) -> Change:
        remote = self.require_shared()
        for note in notes:
            # Its author may have withdrawn it since it was shown.
            if not rows.versions(self._db, remote, note.id):
                raise NotFound(f"team note {note.id} is no longer shared")
            if [side.text for side in note.sides] == [text]:
                raise BadInput(
                    f"team note {note.id} " + ("says that already" if text else "is pruned already")
                )

        def record(change: int) -> None:
            for note in notes:
                made = rows.new_version(
                    note.id, (head.id for head in note.heads), rows.member(self._db), text
                )
                rows.add(self._db, remote, made, change)

        return self._history.apply(Plan(summary), record)


def checked(text: str) -> str:
    """`text` as it may leave: no secrets and no control characters. Raises BadInput if empty or too long."""
    if len(text) <= LONGEST_TEXT:
        text = shown(text).strip()
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"the text has {len(text):,} characters; a team note may have {LONGEST_TEXT:,}")
    if not any(letter.isalnum() for letter in text):
        raise BadInput("the text is empty")
    return text


def undisputed(note: TeamNote) -> TeamNote:
    if note.disputed:
        raise Conflict(
            f"team note {note.id} has {len(note.sides)} versions that were made at once, so choose first;"
            f" `memtui team note {note.id}` shows them"
        )
    return note


def _step(version: Version, known: dict[str, Version]) -> NoteStep:
    before = list(dict.fromkeys(known[id].text for id in version.parents if id in known))
    if len(before) > 1:
        action = "settled"
    elif not version.text:
        action = "pruned"
    else:
        action = "wrote" if not before else "edited" if before[0] else "restored"
    old = next((text for text in before if text != version.text), "")
    return NoteStep(version, action, text_diff(PREFIX + version.note, old or None, version.text or None))
