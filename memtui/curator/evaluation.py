"""Measure the curator on a project's own history, and train its weights there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from memtui.curator.train import Example, ProjectCurator, fit, of_handover, of_replayed
from memtui.errors import MemtuiError
from memtui.retrieval import weights as stored
from memtui.retrieval.candidates import episode_source, gather, latest
from memtui.retrieval.paper import PaperRanker
from memtui.retrieval.rank import choose
from memtui.retrieval.replay import ReplayedTask, Used, position, replayed_tasks
from memtui.retrieval.types import Retrieval
from memtui.retrieval.weights import DEFAULT_WEIGHTS, Trained, Weights, for_display
from memtui.text.sanitize import counted

Progress = Callable[[int, int], None]

CAVEAT = "Naming what a task went on to use is a proxy for success, not proof that the payload helped."
METHODS = ("blend", "paper", "latest")
TASKS_REPLAYED = 300
TASKS_NEEDED = 30
_HELD_OUT = 1 / 3
_CLEAR_WIN = 0.02
# In a long history the baseline sees only this many episodes.
_PAPER_SEES = 2_000
_SOURCES = 3


class Score(NamedTuple):
    """Of the tasks that used files, or commands, the share whose payload named one. None if none used any."""

    method: str
    files: float | None
    commands: float | None
    named: float  # the mean share of all that a task used
    tokens: float  # a payload's mean


class Evaluation(NamedTuple):
    tasks: int
    with_files: int
    with_commands: int
    with_trained_weights: int  # tasks later than those that the weights were fitted to
    scores: tuple[Score, ...]
    caveat: str = CAVEAT


class Training(NamedTuple):
    project: str
    adopted: bool
    reason: str
    fitted_on: int
    tested_on: int
    handovers: int  # how many of those were hand-overs with a rating or an outcome
    before: float  # the mean reward on the later, unseen tasks
    after: float
    weights: Weights  # in use now


class _PayloadResult(NamedTuple):
    used: Used
    named: Used
    tokens: int


class Learning:
    """Neither call uses a model or counts as a hand-over."""

    def __init__(self, project: ProjectCurator, each: Callable[[], list[ProjectCurator]]) -> None:
        self._project, self._each, self._scope = project, each, project.corpus.scope

    def evaluate(self, limit: int = TASKS_REPLAYED, progress: Progress | None = None) -> Evaluation:
        """Replay the last `limit` tasks of each project that is read, each project apart."""
        self._require_index()
        tasks = [
            (project, replayed)
            for project in self._each()
            for replayed in replayed_tasks(project.corpus, limit)
        ]
        results: dict[str, list[_PayloadResult]] = {method: [] for method in METHODS}
        with_trained, paper = 0, PaperRanker()
        for done, (project, replayed) in enumerate(tasks, 1):
            trained = stored.trained(project.corpus.scope)
            # Weights that were fitted to this task, or to later ones, have seen its future.
            weights = DEFAULT_WEIGHTS
            if trained and position(replayed.moment) > trained.fitted_until:
                weights, with_trained = trained.weights, with_trained + 1
            retrievals = _retrievals(project, replayed, weights, paper)
            for method, retrieval in zip(METHODS, retrievals, strict=True):
                results[method].append(_result(project, replayed, retrieval, weights))
            if progress:
                progress(done, len(tasks))
        return Evaluation(
            tasks=len(tasks),
            with_files=sum(bool(replayed.used.files) for _, replayed in tasks),
            with_commands=sum(bool(replayed.used.commands) for _, replayed in tasks),
            with_trained_weights=with_trained,
            scores=tuple(_score(method, results[method]) for method in METHODS if tasks),
        )

    def train(self, limit: int = TASKS_REPLAYED, progress: Progress | None = None) -> Training:
        """Fit this project's weights to its earlier tasks, and adopt them only if they win on the later."""
        project, scope = self._project, self._scope
        scope.db.require_writable()
        self._require_index()
        examples, current = _examples(project, limit, progress), stored.weights_of(scope)
        given = sum(example.is_handover for example in examples)
        if len(examples) < TASKS_NEEDED:
            had = counted(len(examples), "task")
            reason = f"too little data: {had} to learn from, and {TASKS_NEEDED} are needed"
            return Training(scope.project.key, False, reason, 0, 0, given, 0.0, 0.0, for_display(current))
        cut = len(examples) - round(len(examples) * _HELD_OUT)
        earlier, later = examples[:cut], examples[cut:]
        fitted = fit(project, earlier, current)
        old, new = (
            [example.reward_with(project, weights) for example in later] for weights in (current, fitted)
        )
        objection = "the fit found nothing better" if fitted == current else _objection(old, new)
        if not objection:
            stored.adopt(scope, Trained(weights=fitted, fitted_until=position(earlier[-1].moment)))
        return Training(
            project=scope.project.key,
            adopted=not objection,
            reason=objection or "the fitted weights won on later tasks that they had not seen",
            fitted_on=len(earlier),
            tested_on=len(later),
            handovers=given,
            before=round(sum(old) / len(old), 4),
            after=round(sum(new) / len(new), 4),
            weights=for_display(current if objection else fitted),
        )

    def reset(self) -> bool:
        """Go back to the default weights. Returns whether this project had others."""
        had = stored.trained(self._scope) is not None
        stored.reset(self._scope)
        return had

    def weights(self) -> Weights:
        return stored.weights_of(self._scope)

    def _require_index(self) -> None:
        if problem := self._project.corpus.search_index.problem():
            raise MemtuiError(str(problem))


def _retrievals(
    project: ProjectCurator, replayed: ReplayedTask, weights: Weights, paper: PaperRanker
) -> list[Retrieval]:
    """One for each of `METHODS`."""
    task, retriever = replayed.episode.task, project.retriever
    pool, past = (
        gather(project.corpus, task, replayed.moment, sense=project.corpus.sense(task)),
        latest(project.corpus, replayed.moment, _PAPER_SEES),
    )
    return [
        retriever.of_chosen(pool, choose(pool.candidates, weights, _SOURCES), weights),
        retriever.of_sources(pool, paper.best(task, past, _SOURCES)),
        retriever.of_sources(pool, [episode_source(episode) for episode in past[:_SOURCES]]),
    ]


def _result(
    project: ProjectCurator, replayed: ReplayedTask, retrieval: Retrieval, weights: Weights
) -> _PayloadResult:
    payload = project.curator.write(replayed.episode.task, retrieval, weights)
    # Only cited lines count: the others are memtui's own words, and may repeat the task.
    text = "\n".join(line.text for line in payload.lines if line.citations)
    return _PayloadResult(replayed.used, replayed.used.named_in(text), payload.tokens)


def _score(method: str, results: Sequence[_PayloadResult]) -> Score:
    def mean(values: Sequence[float]) -> float | None:
        return round(sum(values) / len(values), 3) if values else None

    return Score(
        method,
        files=mean([bool(result.named.files) for result in results if result.used.files]),
        commands=mean([bool(result.named.commands) for result in results if result.used.commands]),
        named=mean([result.named.size / result.used.size for result in results]) or 0.0,
        tokens=mean([result.tokens for result in results]) or 0.0,
    )


def _examples(project: ProjectCurator, limit: int, progress: Progress | None) -> list[Example]:
    """Replayed tasks and hand-overs that have something to teach, oldest first."""
    tasks = replayed_tasks(project.corpus, limit)
    given = project.handovers.recent(limit, "task")
    made = chain((of_replayed(project, task) for task in tasks), (of_handover(project, one) for one in given))
    examples = []
    for done, example in enumerate(made, 1):
        if example and example.pool.candidates:
            examples.append(example)
        if progress:
            progress(done, len(tasks) + len(given))
    return sorted(examples, key=lambda example: position(example.moment))


def _objection(old: Sequence[float], new: Sequence[float]) -> str:
    """Why the new rewards are no clear win, if they are not. One lucky task must not decide it."""
    better = sum(after > before for before, after in zip(old, new, strict=True))
    worse = sum(after < before for before, after in zip(old, new, strict=True))
    if sum(new) - sum(old) > _CLEAR_WIN * abs(sum(old)) and better > worse + 1:
        return ""
    return f"the fitted weights did not clearly win on later tasks (better on {better}, worse on {worse})"
