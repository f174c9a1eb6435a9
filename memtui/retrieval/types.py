"""What retrieval returns."""

from typing import Literal, NamedTuple

from memtui.retrieval.session import SessionSoFar
from memtui.retrieval.task import TaskTerms
from memtui.trajectories.types import Outcome

SourceKind = Literal["episode", "note", "log"]
RetrieverName = Literal["blend", "paper"]


class Source(NamedTuple):
    """Something retrieved for a task: an episode, a note, or one section of a daily log."""

    kind: SourceKind
    id: str  # an episode's id, a note's file, or `file:line` of a section
    trajectory: str | None
    project: str
    title: str
    time: float | None
    outcome: Outcome
    score: float
    why: tuple[tuple[str, float], ...]  # each signal's share of the score, largest first
    tokens: int  # of the whole source
    text: str = ""  # of a note or section, secrets redacted; an episode's steps are loaded when needed
    line: int = 0  # where `text` starts in its file
    author: str = ""  # a teammate; empty for the user's own
    disputed: bool = False  # a team note of which another version stands too

    @property
    def by_meaning(self) -> bool:
        return any(signal == "meaning" for signal, _ in self.why)


class Match(NamedTuple):
    """The estimate that a source is about the task."""

    features: dict[str, float]
    probability: float


class Lead(NamedTuple):
    """A file, with the estimate that the task will open it."""

    file: str
    voters: tuple[Source, ...]  # episodes that touched it, best first
    features: dict[str, float]
    probability: float


class Retrieval(NamedTuple):
    sources: tuple[Source, ...]  # best first
    confidence: float  # the best of `matches`
    term_weights: dict[str, float]  # how rare each of the task's terms is in this memory
    matches: tuple[Match, ...]  # one for each source
    leads: tuple[Lead, ...]  # likeliest first
    task: TaskTerms
    session: SessionSoFar
