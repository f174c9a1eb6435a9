"""Lessons, themes, proposals and diary entries."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from memtui.text.sanitize import counted
from memtui.text.terms import fold

if TYPE_CHECKING:
    from memtui.store.team_decisions import TeamDecision

Action = Literal["promote", "update", "prune"]
Target = Literal[
    "note", "CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md", "user-CLAUDE.md", "user-AGENTS.md", "team"
]
TARGETS: tuple[Target, ...] = get_args(Target)
Mark = Literal[
    "label",  # `Lesson:`, or an entry of `.learnings/`
    "heading",  # under `## What I learned` and its kin
    "correction",  # the human corrected the agent, or gave a standing instruction
    "request",  # the human typed it, and it may hold for other tasks
    "advice",  # no marker, but worded as a rule
    "account",  # the agent on an error and its fix
    "insight",  # under a heading for musings, and not worded as a rule
    "plain",  # no marker: it can only support a marked lesson
    "fixed",  # says that something was repaired or replaced
    "resolved",  # says that a problem is over
]
Origin = Literal[
    "request",  # clauses that recur, in prompts or daily logs
    "error",  # the same failure with the same fix
    "once",  # said once, on purpose
]
Status = Literal["waiting", "held", "known", "snoozed", "approved", "rejected"]
Presence = Literal["there", "moved", "gone"]


def fingerprint(*parts: str) -> str:
    """A SHA-256 prefix of the words, ignoring case, spacing and punctuation."""
    from hashlib import sha256  # it loads OpenSSL, which a search of the diary can do without

    words = "\0".join(" ".join(re.findall(r"\w+", fold(part))) for part in parts)
    return sha256(words.encode("utf-8", "replace")).hexdigest()[:16]


class Lesson(NamedTuple):
    """One statement. In a proposal it is a piece of evidence."""

    text: str  # secrets redacted
    source: str  # a file, relative to the memory folder or workspace, or an episode's id
    line: int  # from 1, in that file or in the episode's log
    day: date
    mark: Mark
    context: str
    fingerprint: str
    kind: Literal["log", "episode", "note", "remark"] = "log"
    step: str = ""  # the step's id, in an episode
    trajectory: str = ""
    lasting: float | None = None  # the chance that it holds for other tasks, if that was worked out
    aside: bool = False  # it followed other words in its prompt
    pasted: bool = False  # its prompt was a document: a plan, a template or a log
    author: str = ""  # the teammate who said it

    @property
    def id(self) -> str:
        """What `Queue.drop_evidence` takes. It survives the line moving."""
        return f"{self.fingerprint}@{self.day}" + (self.author and f"@{self.author}")

    @property
    def occasion(self) -> date | str:
        """What the gate on days counts: each day of the user's, and each teammate once."""
        return self.author or self.day

    @property
    def marked(self) -> bool:
        return self.mark not in ("plain", "fixed", "resolved")


def teammates_in(lessons: Iterable[Lesson]) -> set[str]:
    return {lesson.author for lesson in lessons if lesson.author}


def spread(lessons: Sequence[Lesson], by: str = "by") -> str:
    """`on 3 days`, `by 2 teammates`, or `on 1 day and by 2 teammates`."""
    days, others = len({lesson.day for lesson in lessons if not lesson.author}), len(teammates_in(lessons))
    parts = [f"on {counted(days, 'day')}"] * bool(days or not others)
    return " and ".join(parts + [f"{by} {counted(others, 'teammate')}"] * bool(others))


class NotePassage(NamedTuple):
    """One statement of a note or a rules file."""

    id: str  # the note's id, or the rules file's name
    file: str
    line: int
    text: str


class Theme(NamedTuple):
    """A cluster of lessons, or a prune, as stored: before the gates and the user's decisions apply."""

    id: str
    lessons: tuple[Lesson, ...]  # oldest first
    action: Action = "promote"
    wording: str = ""  # if not one of the lessons' own
    reason: str = ""  # for an update or a prune
    hold: str = ""  # why it must wait whatever its score
    note: NotePassage | None = None  # the one to update or prune, or else the closest
    kept: NotePassage | None = None  # the note that makes the pruned one needless
    known: bool = False  # `note` says it already
    tasks: tuple[str, ...] = ()  # fingerprints of the tasks it was handed over for, one a hand-over
    akin: tuple[str, ...] = ()  # fingerprints of decided lessons that it rewords
    idle_days: int = 0  # from its last statement to the project's latest
    by: str = "dream"
    origin: Origin = "request"
    wordings: tuple[str, ...] = ()  # other wordings, best first
    features: tuple[tuple[str, float], ...] = ()  # the score's inputs that its lessons do not give

    @property
    def gated(self) -> bool:
        return self.by == "dream" and self.action != "prune" and self.origin != "once"


def joined(themes: Sequence[Theme]) -> Theme:
    """One theme with the lessons of all. The first gives its id and its wording."""
    lessons = {lesson for theme in themes for lesson in theme.lessons}
    return themes[0]._replace(
        lessons=tuple(sorted(lessons, key=lambda lesson: (lesson.day, lesson.source, lesson.line))),
        tasks=tuple(task for theme in themes for task in theme.tasks),
        idle_days=min(theme.idle_days for theme in themes),
        by=next((theme.by for theme in themes if not theme.gated), "dream"),
    )


class Gate(NamedTuple):
    name: Literal["recalls", "contexts", "days", "score"]
    value: float
    needed: float
    with_teammates: bool = False  # of days: each teammate counts as one

    @property
    def passed(self) -> bool:
        return self.value >= self.needed

    @property
    def unit(self) -> str:
        return "days or teammates" if self.with_teammates else self.name

    def __str__(self) -> str:
        if self.name == "score":
            return f"score {self.value:.2f} (needs {self.needed:.2f})"
        if self.passed:
            return f"{self.value:g} {self.unit} (needs {self.needed:g})"
        return f"{self.value:g} of {self.needed:g} {self.unit}"


class ScorePart(NamedTuple):
    name: str
    points: float
    most: float
    why: str


class Proposal(NamedTuple):
    """A theme as the queue shows it. Prunes, and what an agent or the human proposed, have no gates."""

    id: str
    action: Action
    text: str
    score: float
    reason: str  # why it is proposed, or held
    evidence: tuple[Lesson, ...]
    gates: tuple[Gate, ...]
    parts: tuple[ScorePart, ...]  # they add up to `score`
    status: Status
    note: NotePassage | None  # the one to update or prune, or else the closest
    by: str  # "dream", or who proposed it
    project: str
    overrules: bool = False  # `note` says otherwise
    origin: Origin = "request"
    wordings: tuple[str, ...] = ()  # other wordings, best first
    other_projects: int = 0  # how many have the same rule
    team: tuple[TeamDecision, ...] = ()  # what each member decided about it, on other machines

    @property
    def said_once(self) -> bool:
        return self.origin == "once"

    @property
    def choices(self) -> tuple[str, ...]:
        """Its text, then each other wording."""
        return tuple(dict.fromkeys((self.text, *self.wordings)))


class EvidenceLocation(NamedTuple):
    """Where a piece of evidence is now."""

    lesson: Lesson
    presence: Presence
    line: int


class Preview(NamedTuple):
    """What approving would do."""

    proposal: Proposal
    text: str
    target: Target
    file: str  # the file that gains or loses the text
    loaded_by: str  # which agent loads that file, and when
    diff: str
    budget: str  # the index before and after, in words
    overflows: bool  # the agent could then not load the whole index
    warnings: tuple[str, ...]
    evidence: tuple[EvidenceLocation, ...]
    seen_by: tuple[str, ...] = ()  # every agent that loads the file, by its stored name
    missed_by: tuple[str, ...] = ()  # the project's agents that do not


class DiaryTheme(NamedTuple):
    id: str  # for `Queue.get`
    action: Action
    text: str
    score: float
    reason: str


class DiaryEntry(NamedTuple):
    """One dream. `funnel` gives its counts in order."""

    date: date
    project: str
    time: float
    logs: int  # files read, now or by an earlier dream
    episodes: int
    staged: int
    themes: int
    gates: dict[str, int]  # themes left after each gate in turn
    proposed: int  # left waiting in the queue, or approved unattended
    rejected: dict[str, int]  # themes not proposed, by reason
    survivors: tuple[DiaryTheme, ...] = ()
    near_misses: tuple[DiaryTheme, ...] = ()
    auto_approved: int = 0
    notices: tuple[str, ...] = ()  # unreadable files, or why the model was not used
    model_tokens: int = 0

    @property
    def funnel(self) -> list[tuple[str, int]]:
        return [
            ("staged", self.staged),
            ("themes", self.themes),
            *self.gates.items(),
            ("proposed", self.proposed),
        ]


class Report(NamedTuple):
    """OpenClaw's own diary, or one of its phase reports. `Diary.read` gives the text."""

    file: str
    title: str
    day: date | None = None
