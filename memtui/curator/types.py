"""A payload, its lines and citations, and the candidates for those lines."""

from typing import Literal, NamedTuple

from memtui.retrieval.types import Source

CuratorName = Literal["offline", "model", "claude"]  # `claude` is the older name of `model`


class Citation(NamedTuple):
    source: int  # position in `Payload.sources`
    step: int  # the episode's step, from 1, or the file's line
    step_id: str = ""


class PayloadLine(NamedTuple):
    text: str
    citations: tuple[Citation, ...] = ()


class Payload(NamedTuple):
    id: str
    task: str
    text: str
    tokens: int
    budget: int
    curator: CuratorName
    sources: tuple[Source, ...]  # best first
    lines: tuple[PayloadLine, ...]  # `text`, line by line
    confidence: float
    confident: bool
    notice: str = ""  # for the human: no match, a weak match, or why the model was not used
    model_tokens: int = 0  # spent on writing it


class Extract(NamedTuple):
    """A line that the offline curator could put in a payload."""

    steps: tuple[int, ...]  # or the lines of a file
    text: str
    value: float = 0.0  # comparable across kinds: 1 is a sure help, 0.2 barely worth a line
    points: tuple[str, ...] = ()  # keys of what it says, to skip repeats; without any, words are compared
    features: dict[str, float] | None = None  # of a line from a tool run, whose value is then a probability
