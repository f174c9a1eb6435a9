"""What the user said once, on purpose, in the last week: "remember this", "from now on", "never do that"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from memtui.dream.extract import is_document, lesson_at, paragraphs, tidy
from memtui.dream.types import Lesson, Proposal, Theme, fingerprint
from memtui.errors import BadInput, NotFound
from memtui.language.lasting import is_order, lasting, reported, standalone
from memtui.notes import files
from memtui.store.scope import Scope
from memtui.text.dates import local_day
from memtui.text.similarity import cosine
from memtui.text.terms import terms
from memtui.trajectories.library import Library
from memtui.trajectories.types import ANSWER, PAYLOAD_MARK, Episode, Step

DAYS = 7
_LONGEST_RULE = 240
_FEWEST_TERMS = 2
_SAME = 0.7  # cosine of two wordings' terms

Said = tuple[str, Lesson]  # the wording, and its evidence


def themes(
    scope: Scope, library: Library, staged: Sequence[Lesson], recurring: Iterable[Proposal], day: date
) -> list[Theme]:
    """One theme for each rule stated in the week up to `day`, unless one of `recurring` stands for it."""
    first = day - timedelta(DAYS - 1)
    said = [*_in_sessions(library, first, day), *_in_logs(scope, staged, first, day)]
    taken = [one for one in recurring if one.status != "held" and one.action != "prune"]
    found: list[Theme] = []
    for wording, lesson in sorted(said, key=lambda one: (one[1].day, one[1].source, one[1].line)):
        if not first <= lesson.day <= day or any(_holds(one, wording, lesson) for one in taken):
            continue
        at = next((at for at, theme in enumerate(found) if _same(theme.wording, wording)), None)
        if at is None:
            found.append(Theme("", (lesson,), wording=wording, origin="once"))
        else:  # The later wording wins, since it may reverse the earlier.
            found[at] = found[at]._replace(lessons=(*found[at].lessons, lesson), wording=wording)
    return found


def in_prompts(prompts: Sequence[Step]) -> Iterator[tuple[str, Step, str]]:
    """Each lasting rule in one episode's prompts: its wording, its step, and the sentence as typed."""
    earlier: list[tuple[Step, str]] = []
    for step in prompts:
        own = [(step, sentence) for sentence in _typed(step)]
        for at, (_, sentence) in enumerate(own):
            if (kept := lasting(sentence, alone=len(own) == 1)) is None:
                continue
            if kept.words:
                meant = [(kept.words, step, sentence)]
            else:
                if sentence.endswith((":", "：")):
                    near = own[at + 1 : at + 2]
                elif at:
                    near = own[at - 1 : at]
                else:  # After the agent's reply, "this" may as well be what the agent said.
                    near = [one for one in earlier if len(own) == len(earlier) == 1 and is_order(one[1])]
                meant = [(text, where, text) for where, text in near if not lasting(text)]
            yield from ((rule, where, text) for words, where, text in meant if (rule := _worded(words)))
        earlier = own


def _typed(step: Step) -> list[str]:
    text = step.text.partition(PAYLOAD_MARK)[0]
    if step.tool == ANSWER or is_document(text):  # a document's rules are for its own task
        return []
    own = (paragraph for paragraph in paragraphs(text) if not paragraph.text.startswith(">"))
    return [tidy(sentence) for paragraph in own for _, sentence in paragraph.sentences()]


def _worded(words: str) -> str:
    rule = standalone(words)
    return rule if len(rule) <= _LONGEST_RULE and len(set(terms(rule))) >= _FEWEST_TERMS else ""


def _in_sessions(library: Library, first: date, last: date) -> Iterator[Said]:
    for episode in library.episodes(own=True):
        if not _may_hold(episode, first, last):
            continue
        try:
            prompts = [step for step in library.kept_steps(episode) if step.kind == "prompt"]
        except NotFound:
            continue  # forgotten a moment ago
        for wording, step, sentence in in_prompts(prompts):
            if lesson := lesson_at(episode, step, sentence, "correction"):
                yield wording, lesson._replace(fingerprint=fingerprint(wording))


def _may_hold(episode: Episode, first: date, last: date) -> bool:
    """An episode that began the week before may have gone on into this one."""
    if episode.automated or episode.delegated or episode.time is None:
        return False
    return first - timedelta(DAYS) <= local_day(episode.time) <= last


def _in_logs(scope: Scope, staged: Sequence[Lesson], first: date, last: date) -> Iterator[Said]:
    """Only paragraphs that staging read count, which leaves out quoted output and other dreams' reports."""
    recent = [lesson for lesson in staged if lesson.kind == "log" and first <= lesson.day <= last]
    for log, _ in files.scan(scope.project).logs if recent else ():
        if own := [lesson for lesson in recent if lesson.source == log.file]:
            with suppress(OSError, BadInput):  # staging has reported it
                yield from _in_log(files.shown(files.read_text(log.path)), own)


def _in_log(text: str, staged: Sequence[Lesson]) -> Iterator[Said]:
    for paragraph in paragraphs(text):
        lines = range(paragraph.line, paragraph.line + paragraph.text.count("\n") + 1)
        read = [lesson for lesson in staged if lesson.line in lines]
        for _, sentence in paragraph.sentences() if read else ():
            kept = reported(tidy(sentence))
            if kept and (wording := _worded(kept.words)):
                lesson = max(read, key=lambda lesson: _likeness(lesson.text, wording))
                yield wording, lesson._replace(mark="correction")


def _holds(proposal: Proposal, wording: str, said: Lesson) -> bool:
    place = said.source, said.line
    return _same(proposal.text, wording) or any(
        (lesson.source, lesson.line) == place and _same(lesson.text, wording) for lesson in proposal.evidence
    )


def _same(one: str, other: str) -> bool:
    return _likeness(one, other) >= _SAME


def _likeness(one: str, other: str) -> float:
    return cosine(set(terms(one)), set(terms(other)))
