"""What a curator reads: the task with its weighted terms, and the sources with their steps."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from memtui.curator.types import Citation
from memtui.retrieval.types import Match, Retrieval, Source
from memtui.retrieval.weights import Weights
from memtui.text.similarity import idf
from memtui.text.terms import term_set, terms
from memtui.trajectories.types import Step

if TYPE_CHECKING:
    from memtui.trajectories.fixes import Fix

GONE = " (no longer exists)"
_FILE = r"`(\.?[\w-]+/(?:[\w.-]+/)*[\w.-]+\.[A-Za-z]\w{0,7})(?::\d+(?:-\d+)?)?`"
_MOST_TERMS = 48
# A passage that has the task's few rarest terms is fully relevant, however long the task is.
_ENOUGH_TERMS = 5


class Focus:
    """The task and its weighted terms, which score how relevant a piece of past text is."""

    def __init__(self, task: str, term_weights: Mapping[str, float]) -> None:
        self.task = task
        self.terms = frozenset(terms(task))
        known = {term: weight for term, weight in term_weights.items() if weight > 0}
        weights = known or dict.fromkeys(sorted(self.terms), 1.0)
        self.weights = dict(sorted(weights.items(), key=lambda pair: -pair[1])[:_MOST_TERMS])
        self._full = sum(list(self.weights.values())[:_ENOUGH_TERMS]) or 1.0
        self._weighted = frozenset(self.weights)

    def hits(self, text: str) -> frozenset[str]:
        """The task's terms in `text`."""
        return self._weighted & term_set(text)

    def share(self, hits: Iterable[str]) -> float:
        """These terms' share of the task's weight, from 0 to 1."""
        return min(sum(sorted(map(self.weights.__getitem__, hits))) / self._full, 1.0)

    def relevance(self, text: str) -> float:
        return self.share(self.hits(text))

    def shares_among(self, hits: Sequence[frozenset[str]]) -> list[float]:
        """`share` for each passage of one source. Terms are also weighted by IDF within that source."""
        spread = Counter(chain.from_iterable(hits))
        rarest = idf(len(hits), 1)
        weight = {t: self.weights[t] * idf(len(hits), n) / rarest for t, n in spread.items()}
        return [sum(sorted(map(weight.__getitem__, found))) / self._full for found in hits]


class Material(NamedTuple):
    """A retrieved source with its steps loaded."""

    position: int
    source: Source
    steps: Sequence[Step]  # of an episode
    foreign: bool = False  # from another project than the task's
    root: str = ""  # where its paths start in the checkout in use, from `Scope.root_for`
    match: Match | None = None  # None for a source that only voted for a file
    recorded: bool = False  # a generic record, as opposed to a coding agent's log
    fixes: Sequence[Fix] = ()

    @property
    def failed(self) -> bool:
        return self.source.outcome.result == "failure"

    @property
    def used_tools(self) -> bool:
        return any(step.kind == "tool" for step in self.steps)

    def cite(self, step: int) -> Citation:
        if not self.steps:
            return Citation(self.position, step)
        return Citation(self.position, step, self.steps[step - 1].id_in(self.source.trajectory or ""))

    def is_gone(self, file: str) -> bool:
        return is_gone(self.root or self.source.project, file)

    def flag_gone(self, text: str) -> str:
        """Mark each path in backticks whose file is missing."""

        def flagged(match: re.Match[str]) -> str:
            # A path in prose often starts from some deeper folder, and then the root says nothing of it.
            file, touched = match[1], {file for step in self.steps for file in step.files}
            anchors = [file.split("/")[0]] + [".git"] * (self.source.kind != "episode")
            is_from_root = file in touched or (
                any(os.path.exists(os.path.join(self.root or self.source.project, name)) for name in anchors)
                and not any(other.endswith(f"/{file}") for other in touched)
            )
            return match[0] + GONE * (is_from_root and self.is_gone(file))

        return re.sub(_FILE, flagged, text) if "/" in text else text


def is_gone(root: str, file: str) -> bool:
    """Whether a file of the project is missing. A project that is not on this machine cannot tell."""
    path = _inside(root, file)
    return bool(path) and not os.path.lexists(path) and os.path.isdir(root)


@lru_cache(maxsize=1_024)
def _inside(root: str, file: str) -> str:
    path = os.path.normpath(os.path.join(root, file))
    return path if os.path.isabs(root) and path.startswith(os.path.join(root, "")) else ""


class CuratorInput(NamedTuple):
    """What either curator writes a payload from."""

    focus: Focus
    materials: list[Material]
    budget: int
    root: str  # of the checkout in use
    retrieval: Retrieval
    weights: Weights
    min_confidence: float

    @property
    def confident(self) -> bool:
        """Whether some source is likely to be about the task."""
        return self.retrieval.confidence >= self.min_confidence
