"""Swap one passage of a note for another, leaving the rest of its bytes alone."""

from __future__ import annotations

import re
import unicodedata

from memtui.errors import BadInput, Conflict
from memtui.notes import front, index_edits
from memtui.notes.create import check_text
from memtui.notes.draft import Draft
from memtui.notes.markdown import bare_lines, composed, split_lines
from memtui.notes.update import after_edit, replace_entry, source
from memtui.text.control import one_line


def replace(draft: Draft, id: str, old: str, new: str) -> str:
    """The passage may be wrapped over lines, and may stand in the description, the body or both."""
    earlier = draft.folder
    note, new = earlier.get(id), index_edits.inert(new)
    if not old.strip() or not new:
        raise BadInput("both the passage and what replaces it must have some text")
    check_text(draft, new)
    passage, before = _pattern(old), source(earlier, note.id)
    if note.is_entry:
        after = passage.sub(lambda _: new, before, count=1)
        replace_entry(draft, note.id, bare_lines(after))
    else:
        before = draft.text(note.file)
        head, lines = front.parse(bare_lines(before)), split_lines(before)
        after = "".join(lines[: head.end]) + passage.sub(lambda _: new, "".join(lines[head.end :]), count=1)
        if passage.search(description := head.get("description")):
            after = front.set_field(
                after, "description", one_line(passage.sub(lambda _: new, description, count=1))
            )
        draft.write(note.file, after)
        after_edit(draft, earlier, note.file, seen_whole=False)
    if after == before and not passage.search(new):
        raise Conflict(f'{note.id} no longer says "{one_line(old, 80)}"; nothing was changed')
    return f"Update {note.id}"


def _pattern(passage: str) -> re.Pattern[str]:
    """It was read from the text as shown, so Hangul may be in pieces and emphasis may have been dropped."""
    forms = dict.fromkeys((composed(passage), unicodedata.normalize("NFD", passage)))
    spelled = (r"[*_`]*\s+(?:> )?[*_`]*".join(map(re.escape, form.split())) for form in forms)
    return re.compile("|".join(spelled))
