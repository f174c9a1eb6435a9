"""Swap one passage of a note or the index for another, leaving the rest of its bytes alone."""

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
    earlier, new = draft.folder, index_edits.inert(new)
    if not old.strip() or not new:
        raise BadInput("both the passage and what replaces it must have some text")
    check_text(draft, new)
    passage = _pattern(old)
    note = None if id == draft.index_file else earlier.get(id)
    id = note.id if note else id
    before = source(earlier, id)
    if note and note.is_entry:
        after = passage.sub(lambda _: new, before, count=1)
        replace_entry(draft, id, bare_lines(after))
    else:
        before = draft.text(id)
        after = _replaced(before, passage, new)
        draft.write(id, after)
        after_edit(draft, earlier, id, seen_whole=False)
    if after == before and not passage.search(new):
        raise Conflict(f'{id} no longer says "{one_line(old, 80)}"; nothing was changed')
    return f"Update {id}"


def _replaced(text: str, passage: re.Pattern[str], new: str) -> str:
    head, lines = front.parse(bare_lines(text)), split_lines(text)
    text = "".join(lines[: head.end]) + passage.sub(lambda _: new, "".join(lines[head.end :]), count=1)
    description, found = passage.subn(lambda _: new, head.get("description"), count=1)
    return front.set_field(text, "description", one_line(description)) if found else text


def _pattern(passage: str) -> re.Pattern[str]:
    """It was read from the text as shown, so Hangul may be in pieces and emphasis may have been dropped."""
    forms = dict.fromkeys((composed(passage), unicodedata.normalize("NFD", passage)))
    spelled = (r"[*_`]*\s+(?:> )?[*_`]*".join(map(re.escape, form.split())) for form in forms)
    return re.compile("|".join(spelled))
