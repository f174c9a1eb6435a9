"""A project's past prompts in time order, each with what its session had done and what it did next."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memtui.errors import NotFound
from memtui.retrieval.candidates import Moment, latest
from memtui.retrieval.session import files_opened
from memtui.search.corpus import Corpus
from memtui.store.trajectories import key_of
from memtui.trajectories.shell import pipelines
from memtui.trajectories.types import Episode, Step

# `go test ./...` is the same command whatever follows it.
_COMMAND_WORDS = 3
_IGNORED_PROGRAMS = ("cd", "echo", "printf", "export", "sleep", "true", "do", "done", "then", "fi")


class Used(NamedTuple):
    """The files and commands that some work used."""

    files: frozenset[str]
    commands: frozenset[str]

    @property
    def size(self) -> int:
        return len(self.files) + len(self.commands)

    def named_in(self, text: str) -> Used:
        """The part of it that a payload spells out."""
        text = " ".join(text.split())
        return Used(*(frozenset(name for name in names if is_named(name, text)) for names in self))


class ReplayedTask(NamedTuple):
    episode: Episode
    moment: Moment
    used: Used
    steps: Sequence[Step]


def position(moment: Moment) -> tuple[float, int]:
    """The sort key of the replay. Runs without a time keep the order in which they were stored."""
    return moment.before or 0.0, moment.before_key


def replayed_tasks(corpus: Corpus, limit: int) -> list[ReplayedTask]:
    """The last `limit` tasks of a human that used something and had a past to draw on, oldest first."""
    found: list[ReplayedTask] = []
    for episode, steps in own_episodes(corpus):
        key = key_of(corpus.scope.db, episode.project, episode.trajectory) or 0
        moment = Moment(episode.session, episode.time or 0.0, key)
        if episode.task.strip() and (used := used_in(steps)).size and latest(corpus, moment, 1):
            found.append(ReplayedTask(episode, moment, used, steps))
        if len(found) == limit:
            break
    return sorted(found, key=lambda replayed: position(replayed.moment))


def own_episodes(corpus: Corpus) -> Iterator[tuple[Episode, list[Step]]]:
    """The episodes that the user asked for, newest first, with their steps."""
    for episode in corpus.library.episodes(own=True):
        if not episode.delegated and not episode.automated:
            try:
                yield episode, corpus.library.kept_steps(episode)
            except NotFound:  # forgotten since it was listed
                continue


def used_in(steps: list[Step]) -> Used:
    lines = [step.text for step in steps if step.action == "run" and not step.error]
    parts = (part for line in lines for part in pipelines(line.strip().partition("\n")[0]))
    heads = (part.text.partition("|")[0].split()[:_COMMAND_WORDS] for part in parts)
    commands = frozenset(" ".join(head) for head in heads if head and head[0] not in _IGNORED_PROGRAMS)
    return Used(frozenset(files_opened(steps)), commands)


def is_named(name: str, text: str) -> bool:
    """Whole, so that `a.py` is not found in `data.py` or `old/a.py`."""
    return name in text and re.search(rf"(?<![\w/-]){re.escape(name)}(?![\w-])", text) is not None
