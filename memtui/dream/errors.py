"""Lessons from errors: the same failure with the same fix on several days or for several people."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from difflib import SequenceMatcher
from typing import NamedTuple

from memtui.dream.extract import lesson_at
from memtui.dream.types import Lesson, ScorePart, Theme, fingerprint, spread
from memtui.errors import NotFound
from memtui.store.fixes import Fix, Occurrence
from memtui.text.dates import local_day
from memtui.text.sanitize import counted, one_line
from memtui.trajectories.bypasses import is_bypass
from memtui.trajectories.calls import names_in
from memtui.trajectories.library import Library
from memtui.trajectories.shell import STRING

_GAP = "…"
_FIXED_DAYS = 2
_LONGEST_COMMAND = 120
_LONGEST_ERROR = 120
_FRESH_DAYS = 60
_WORD = re.compile(rf"(?:{STRING}|\S)+")
_OF_A_MACHINE = re.compile(
    r"""(?:^|[\s='"(:])(?:/(?!dev/null)\w|~|\$HOME|[A-Z]:\\)|://|\b(?:brew|apt|apt-get|kill|pkill|ssh-add)\b"""
    r"|\s(?:-g|--global)\b"
)
# An id, a quoted message, or a file.
_OF_A_TASK = re.compile(r"""^\#?\d+$|\b(?=[a-f]*\d)[\da-f]{7,}\b|…|^['"].* |/|^[^-].*\.[a-z]{1,5}\W*$""")
_BEFORE_A_PROGRAM = ("", "&&", "cd", "source", ".")


class Change(NamedTuple):
    """What a fix did to a command, without the words that belong to one task."""

    how: str
    kind: str
    removed: frozenset[str]
    added: frozenset[str]


def themes(library: Library, errors: Iterable[Sequence[Occurrence]], day: date | None) -> list[Theme]:
    """`errors` holds the occurrences of each error, newest first. Those after `day` are left out."""
    found = []
    for occurrences in errors:
        past = [one for one in occurrences if one.fix.time and _day(one) <= (day or date.max)]
        if theme := _theme(library, past):
            found.append(theme)
    return found


def score_parts(theme: Theme) -> tuple[ScorePart, ...]:
    """Set by hand, so that an error that is met on three days passes unless it has long stopped."""
    fixes = [lesson for lesson in theme.lessons if lesson.mark == "account"]
    fixed, met = (len({lesson.occasion for lesson in lessons}) for lessons in (fixes, theme.lessons))
    recent = 0.2 * 0.5 ** (max(theme.idle_days - _FRESH_DAYS, 0) / _FRESH_DAYS)
    return (
        ScorePart("same fix", round(min(0.25 * fixed, 0.55), 2), 0.55, f"worked {spread(fixes, 'for')}"),
        ScorePart(
            "repeated", round(min(0.05 * met, 0.25), 2), 0.25, f"failed {spread(theme.lessons, 'for')}"
        ),
        ScorePart("recent", round(recent, 2), 0.2, f"last met {counted(theme.idle_days, 'day')} back"),
    )


def _theme(library: Library, occurrences: Sequence[Occurrence]) -> Theme | None:
    by_change = defaultdict(list)
    for one in occurrences:
        if change := _change(one.fix):
            by_change[change].append(one)
    if not by_change:
        return None
    change, fixed = max(by_change.items(), key=lambda item: len(set(map(_occasion, item[1]))))
    if len(set(map(_occasion, fixed))) < _FIXED_DAYS or not (wording := _wording(change, fixed)):
        return None
    # Every lesson has the error's fingerprint, so that a decision holds when the wording changes.
    key = fingerprint("error", change.kind, fixed[0].fix.signature)
    unfixed = [one for one in occurrences if not one.fix.how and _would_help(change, one.fix)]
    per_episode = {one.episode: one for one in (*unfixed, *fixed)}
    lessons = [
        lesson._replace(fingerprint=key)
        for one in sorted(per_episode.values(), key=lambda one: one.fix.time or 0)
        if (lesson := _lesson(library, one))
    ]
    if not any(lesson.marked for lesson in lessons):
        return None
    return Theme("", tuple(lessons), wording=wording, origin="error")


def _change(fix: Fix) -> Change | None:
    """None for a fix that is no rule. An edit is none: it is made once, to one file."""
    if fix.how not in ("changed", "ran") or is_bypass(fix.remedy) or "`" in fix.command + fix.remedy:
        return None
    before = fix.command if fix.how == "changed" else ""
    if any(word not in before for word in _WORD.findall(fix.remedy) if _OF_A_MACHINE.search(f" {word}")):
        return None
    old, new = (_names(_general(command)) for command in (before, fix.remedy))
    removed, added, named = old - new, new - old, names_in(fix.error) if before else set()
    if any(word.startswith("-") for word in added & named):
        return None  # The error gives this advice itself.
    # When the error names part of the change, the rest of it was the task's.
    if removed & named:
        removed, added = removed & named, frozenset()
    elif added & named:
        removed, added = frozenset(), added & named
    return Change(fix.how, fix.kind, removed, added) if removed or added else None


def _would_help(change: Change, failed: Fix) -> bool:
    words = _names(_general(failed.command))
    has_it = change.how == "changed" and bool(change.added) and change.added <= words
    return failed.kind == change.kind and change.removed <= words and not has_it


def _wording(change: Change, fixed: Sequence[Occurrence]) -> str:
    command = _shared([_general(one.fix.command) for one in fixed])
    remedy = _shared([_general(one.fix.remedy) for one in fixed])
    error = _shared([_without_places(one.fix.error) for one in fixed])
    old, new = (" ".join(words).removesuffix(f" {_GAP}") for words in (command, remedy))
    if _GAP in (command[0], remedy[0]) or max(len(old), len(new)) > _LONGEST_COMMAND:
        return ""
    fails = f"`{old}` fails with {_quoted(' '.join(error))} here"
    if change.how == "ran":
        return f"{fails}; run `{new}` first."
    if _names(remedy) - _names(command):
        return f"{fails}; use `{new}`."
    dropped = ", ".join(f"`{word}`" for word in sorted(change.removed))
    return f"{fails}; leave out {dropped}." if dropped else ""


def _general(command: str) -> list[str]:
    """Its words, with a gap for each that belongs to one task or machine. A program may be a path."""
    words = _WORD.findall(command)
    return [
        _GAP
        if _OF_A_MACHINE.search(word) or (_OF_A_TASK.search(word) and before not in _BEFORE_A_PROGRAM)
        else word
        for before, word in zip(["", *words], words, strict=False)
    ]


def _without_places(error: str) -> list[str]:
    return [_GAP if "/" in word or "\\" in word else word for word in error.split()]


def _shared(texts: Sequence[list[str]]) -> list[str]:
    """The words that all have, in order, with one gap wherever they differ."""
    shared = texts[0]
    for words in texts[1:]:
        steps = SequenceMatcher(None, shared, words, autojunk=False).get_opcodes()
        shared = [word for tag, i, j, _, _ in steps for word in (shared[i:j] if tag == "equal" else [_GAP])]
    kept = [word for before, word in zip(["", *shared], shared, strict=False) if not before == word == _GAP]
    return kept or [_GAP]


def _names(words: Iterable[str]) -> frozenset[str]:
    return frozenset(names_in(" ".join(words)))


def _quoted(error: str) -> str:
    """A tool's output, which must not close its own quotation, or open a comment or an import of a file."""
    text = one_line(error, _LONGEST_ERROR).translate(str.maketrans("«»<`", "‹›‹'"))
    return "«" + re.sub(r"(?<!\w)@", "＠", text) + "»"


def _lesson(library: Library, occurrence: Occurrence) -> Lesson | None:
    fix = occurrence.fix
    try:
        episode = library.episode(occurrence.episode, occurrence.project)
        step = library.lazy_steps(episode)[fix.step - 1]
    except NotFound:
        return None  # forgotten a moment ago
    if episode.automated:
        return None
    text = f"`{one_line(fix.command, _LONGEST_COMMAND)}` failed with {_quoted(fix.error)}"
    if fix.how:
        text += f"; `{one_line(fix.remedy, _LONGEST_COMMAND)}` got past it"
    return lesson_at(episode, step._replace(time=fix.time), text, "account" if fix.how else "plain")


def _occasion(occurrence: Occurrence) -> date | str:
    return occurrence.author or _day(occurrence)


def _day(occurrence: Occurrence) -> date:
    return local_day(occurrence.fix.time or 0)
