"""Compare a theme with the notes, the index and the rules: is it written already, or does it change them?"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from memtui.dream.extract import paragraphs
from memtui.dream.types import NotePassage, Theme
from memtui.errors import MemtuiError
from memtui.language import advice
from memtui.language.advice import words
from memtui.notes.copies import is_dated, twin_id
from memtui.notes.notebook import Notebook
from memtui.notes.team import TeamNote
from memtui.notes.types import Note
from memtui.store.team_notes import PREFIX
from memtui.text.dates import days_in, local_day
from memtui.text.markdown import bare_lines, scan
from memtui.text.sanitize import one_line
from memtui.text.sentences import sentences
from memtui.text.similarity import cosine

LONGEST_STATEMENT = 800
_RELATED = 0.3
_WORDINGS = 5
_CANDIDATES = 20
_FEWEST_CORE_WORDS = 3
_COMMENT = re.compile(r" <!--[^<>\n]*-->")
_POINTER = re.compile(r"\[[^\[\]]*+\]\([^()]*\.md\)|\[\[")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# A ticked box, a tally or a past tense.
_RECORD = re.compile(
    r"^\W{0,3}(?:\[[xX]\]|[✅✔☑])|\d ?(?:→|->) ?\d|\b(?:was|were|had|used to)\b|^[A-Z][a-z]+[^e]ed\b"
    r"|[았었했였됐][다음]|了"
)


class _Statement(NamedTuple):
    passage: NotePassage
    setting: str  # the headings above it, and its paragraph
    sources: str = ""  # its line as written, where a comment may name the days that it was learned on


def passages(notebook: Notebook, id: str | None = None) -> list[NotePassage]:
    """Every statement in the notes, the index and the rules, or only in the one with `id`."""
    if id is None:
        return [statement.passage for statement in _statements(notebook)]
    notes = [note for note in notebook.list() if twin_id(id) in (twin_id(note.id), note.file)]
    found = [statement.passage for note in notes for statement in _of_note(note)]
    if not notes:
        found = [statement.passage for statement in _outside_notes(notebook) if statement.passage.id == id]
    return [*found, *map(content, notes)]


def content(note: Note) -> NotePassage:
    text = one_line(note.body or note.description or note.name, LONGEST_STATEMENT)
    return NotePassage(id=note.id, file=note.file, line=note.line, text=text)


def restated(note: Note, changed: NotePassage, text: str) -> NotePassage | None:
    """The other place, description or body, where the note repeats the fact that `text` replaces."""
    for statement in _of_note(note):
        other = statement.passage
        elsewhere = note.description in (changed.text, other.text) and changed.text not in other.text
        if elsewhere and not _is_history(statement) and _replaceable(other.text, text):
            old_figure = advice.changes_figure(text, changed.text) and advice.restates(
                other.text, changed.text
            )
            if _conflict(text, other.text) or (old_figure and advice.figures(other.text)):
                return other
    return None


def _statements(notebook: Notebook) -> Iterator[_Statement]:
    notes = notebook.list()
    lines = bare_lines(notebook.index().text)
    headings = _headings(lines) if any(note.is_entry for note in notes) else []
    for note in notes:
        for statement in _of_note(note):
            if note.is_entry and note.line <= len(lines):
                above, written = headings[note.line - 1], lines[note.line - 1]
                # OpenClaw dates the heading of its promotions, which are standing facts all the same.
                setting = note.body if note.promoted else f"{above}\n{note.body}"
                yield _Statement(statement.passage, setting, written)
            else:
                yield statement
    yield from _outside_notes(notebook)


def _outside_notes(notebook: Notebook) -> Iterator[_Statement]:
    index = notebook.index()
    if not any(note.is_entry for note in notebook.list()):
        plain = _of_text(index.file, index.file, index.text, 1)
        yield from (one for one in plain if not _POINTER.search(one.setting))
        for entry in index.entries:
            yield from _of_text(index.file, index.file, entry.hook, entry.line)
    for document in notebook.documents():
        if document.kind in ("rules", "user rules", "persona"):
            try:
                yield from _of_text(document.file, document.file, notebook.read(document.file), 1)
            except (OSError, MemtuiError):
                continue  # a file that cannot be read gives the agent nothing either


def _of_note(note: Note) -> Iterator[_Statement]:
    title = "" if note.is_entry else note.file
    for statement in _of_text(note.id, note.file, note.body, note.line):
        yield statement._replace(setting=f"{title}\n{statement.setting}")
    if note.description and not note.is_entry:
        passage = NotePassage(id=note.id, file=note.file, line=1, text=note.description)
        yield _Statement(passage, f"{title}\n{note.description}")


def _of_text(id: str, file: str, text: str, line: int) -> Iterator[_Statement]:
    lines = bare_lines(text)
    headings = _headings(lines)
    for paragraph in paragraphs(_COMMENT.sub("", text), line):
        pieces = list(paragraph.sentences())
        if len(pieces) > 1 and len(paragraph.text) <= LONGEST_STATEMENT // 2:
            pieces.append((paragraph.line, paragraph.text))
        setting = f"{headings[paragraph.line - line]}\n{paragraph.text}"
        for at, piece in pieces:
            said = " ".join(piece.split())
            if len(said) <= LONGEST_STATEMENT and words(said):
                yield _Statement(NotePassage(id=id, file=file, line=at, text=said), setting, lines[at - line])


def _headings(lines: list[str]) -> list[str]:
    """For each line, all the headings that it stands under."""
    above: dict[int, str] = {}
    found = []
    for line in scan(lines, frontmatter=False):
        if line.kind == "heading":
            above = {depth: text for depth, text in above.items() if depth < line.depth}
            above[line.depth] = line.text
        found.append("\n".join(above.values()))
    return found


def _is_history(statement: _Statement) -> bool:
    return is_dated(statement.setting) or bool(_RECORD.search(statement.passage.text))


def _stated_day(statement: _Statement) -> date:
    """The latest day that a statement gives for itself."""
    places = (*statement.setting.split("\n"), *_ISO_DAY.findall(statement.sources))
    ends = re.compile(r"(?i)\b(?:until|through|by) .*")  # a deadline is not when it was written
    return max((day for place in places for day in days_in(ends.sub("", place))[:1]), default=date.min)


def _conflict(new: str, old: str) -> str:
    if advice.opposed(new, old):
        return "contradicts"
    return "changes a figure in" if advice.changes_figure(new, old) else ""


def _replaceable(old: str, new: str) -> bool:
    """Whether `old` is one sentence with no part about something else, which replacing it would lose."""
    parts = [words(part) for part in re.split(r"[;,；，—(]|\band\b", old)]
    return len(sentences(old)) == 1 and all(
        len(part - words(new)) <= len(part & words(new)) for part in parts
    )


class Written:
    """Statements, among which to find the one that says what a theme does."""

    def __init__(self, statements: Iterable[_Statement]) -> None:
        self._written = list(statements)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for at, statement in enumerate(self._written):
            for word in words(statement.passage.text):
                self._holders[word].append(at)

    @property
    def passages(self) -> list[NotePassage]:
        return [statement.passage for statement in self._written]

    def saying(self, theme: Theme) -> NotePassage | None:
        texts = _wordings(theme) if self._written else []
        return _saying(self._related(texts), texts)

    def _related(self, texts: list[str]) -> list[_Statement]:
        """The statements that share most words with any of the wordings, closest first."""
        scores: dict[int, float] = {}
        for mine in map(words, texts):
            shared = Counter(at for word in mine for at in self._holders.get(word, ()))
            for at, count in shared.items():
                if count >= min(2, len(mine) - 1):
                    scores[at] = max(scores.get(at, 0), cosine(mine, words(self._written[at].passage.text)))
        best = sorted((at for at in scores if scores[at] >= _RELATED), key=lambda at: (-scores[at], at))
        return [self._written[at] for at in best[:_CANDIDATES]]


def in_team_notes(notes: Iterable[TeamNote]) -> Written:
    ids = {PREFIX + note.id: note.current.text for note in notes}
    return Written(statement for id, text in ids.items() for statement in _of_text(id, id, text, 1))


def _wordings(theme: Theme) -> list[str]:
    latest = [lesson.text for lesson in reversed(theme.lessons) if lesson.marked]
    return [text for text in dict.fromkeys([theme.wording, *theme.wordings, *latest]) if text][:_WORDINGS]


def _saying(related: list[_Statement], texts: list[str]) -> NotePassage | None:
    passages = (statement.passage for statement in related)
    return next(
        (one for one in passages if _says(one.text, texts) and not _contradicted(one.text, texts)), None
    )


class NoteComparer(Written):
    """Compares themes with every statement in the notes, the index and the rules."""

    def __init__(self, notebook: Notebook) -> None:
        super().__init__(_statements(notebook))
        self._notes = {note.id: note for note in notebook.list()}
        self._index = notebook.index()

    def compared(self, theme: Theme) -> Theme:
        """The theme as known already, as a change to what is written, or with its closest note."""
        texts = _wordings(theme)
        related = self._related(texts)
        if said := _saying(related, texts):
            return theme._replace(note=said, known=True)
        against = [one for one in related if _contradicted(one.passage.text, texts)]
        if against:
            return self._changing(theme, texts, against)
        return theme._replace(note=related[0].passage if related else None)

    def _changing(self, theme: Theme, texts: list[str], against: list[_Statement]) -> Theme:
        """An update if that is safe. Otherwise a promotion that names the conflict, or a held theme."""
        last = max(lesson.day for lesson in theme.lessons if lesson.marked)
        newest = max(against, key=_stated_day)
        if theme.gated and _stated_day(newest) > last:
            place = f"{newest.passage.file}:{newest.passage.line}"
            hold = f"{place} says otherwise, and is later ({_stated_day(newest)})"
            return theme._replace(note=newest.passage, hold=theme.hold or hold)
        standing = [one for one in against if not _is_history(one)]
        # A note comes before its index line, which follows it.
        first = min(standing or against, key=lambda one: one.passage.id not in self._notes)
        passage = first.passage
        how = next(filter(None, (_conflict(text, passage.text) for text in texts)))
        if not standing and how != "contradicts":
            return theme._replace(note=passage)  # a figure of another day is no conflict
        theme = theme._replace(
            note=passage, reason=f"{how} {passage.file}:{passage.line}, which says: {passage.text}"
        )
        places = {one.passage.id for one in standing}
        if passage.id in self._notes:
            places.discard(self._index.file)
        target = self._target(passage) if len(places) == 1 else None
        if target and _replaceable(passage.text, texts[0]) and self._is_later(theme, texts, passage, last):
            return theme._replace(action="update", note=target)
        return theme

    def _target(self, passage: NotePassage) -> NotePassage | None:
        """The passage as an update can find it again. Rules and persona files are never updated."""
        note = self._notes.get(passage.id)
        if note and note.read_only:
            return None
        if note and not note.is_entry:
            return passage if " ".join(note.body.split()).count(passage.text) <= 1 else None
        if note and content(note).text == passage.text:
            return passage
        # An entry's id changes with its words, so one sentence of several is found through the file.
        once = " ".join(self._index.text.split()).count(passage.text) == 1
        return passage._replace(id=passage.file) if once and passage.file == self._index.file else None

    def _is_later(self, theme: Theme, texts: list[str], passage: NotePassage, last: date) -> bool:
        """Whether the evidence came after the passage was written.

        The index changes for many reasons, so its time says little of one line. There, evidence that corrects
        the agent or names the old advice is taken to answer it.
        """
        note = self._notes.get(passage.id)
        if not theme.gated or (note and last >= local_day(max(note.modified, 0))):
            return True
        if note and not note.is_entry:
            return False
        corrects = any(lesson.mark == "correction" or lesson.kind == "episode" for lesson in theme.lessons)
        return corrects or any(advice.rules_out(text, passage.text) for text in texts)


def _contradicted(said: str, texts: list[str]) -> bool:
    """Whether the proposal's wording, or half of all wordings, conflict with `said`, and none repeats it."""
    conflicts = [bool(_conflict(text, said)) for text in texts]
    return (conflicts[0] or sum(conflicts) * 2 >= len(texts)) and not advice.restates(texts[0], said)


def _says(said: str, texts: list[str]) -> bool:
    """Whether `said` restates the proposal or half its wordings, or has all the words that most share."""
    if not advice.compatible(texts[0], said):
        return False
    restating = [advice.restates(text, said) for text in texts]
    if restating[0] or sum(restating) * 2 >= len(texts):
        return True
    counts = Counter(word for text in texts for word in words(text))
    core = {word for word, count in counts.items() if count * 2 > len(texts)}
    return (
        len(texts) > 2
        and len(core) >= _FEWEST_CORE_WORDS
        and core <= words(said)
        and any(cosine(words(text), words(said)) >= 2 * _RELATED for text in texts)
    )
