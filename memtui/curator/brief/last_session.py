"""Where the last session left off: its task, how far it got, and what it said was still to do."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from memtui.curator.layout import attributed, code, spoken
from memtui.errors import NotFound
from memtui.language.remaining import still_to_do
from memtui.text.sanitize import headline
from memtui.trajectories.commands import commits
from memtui.trajectories.evidence import changes_anything, changes_code, proofs, unanswered_check
from memtui.trajectories.library import Library
from memtui.trajectories.paths import is_outside
from memtui.trajectories.shell import simple_commands
from memtui.trajectories.types import Episode, Step

STALE_SECONDS = 4 * 86_400
_MOST_EPISODES = 4
_MOST_STEPS = 150
_RUNNING_SECONDS = 300
_COMMITTED = "committed"
_ADDRESS = ("http://", "https://")

# Why a session counts as unfinished. Empty if it does not.
Unfinished = Literal["", "failing", "stopped", "running", "cut short", "to do"]


class Remark(NamedTuple):
    text: str
    episode: Episode
    number: int
    step: Step


class LastSession(NamedTuple):
    remarks: list[Remark]
    unfinished: Unfinished
    state: tuple[str, ...]  # the same without the session's subject

    @property
    def finished(self) -> bool:
        return not self.unfinished


class _PlacedStep(NamedTuple):
    episode: Episode
    number: int
    step: Step

    def says(self, text: str) -> Remark:
        return Remark(text, *self)


def last_session(
    library: Library, episodes: Iterable[Episode], now: float, stale_after: float = STALE_SECONDS
) -> LastSession | None:
    """Of the newest session in `episodes`, unless it is stale or changed nothing in the project."""
    own = [episode for episode in episodes if not (episode.delegated or episode.automated)]
    latest = [episode for episode in own if episode.trajectory == own[0].trajectory][:_MOST_EPISODES]
    ending: list[_PlacedStep] = []  # newest first
    for episode in latest:
        placed = _with_subagents(library, _last_steps(library, episode))
        ending += [each for each in reversed(placed) if (each.step.time or 0) < now and not each.step.rewound]
        if not ending or now - (ending[0].step.time or episode.time or 0) > stale_after:
            return None
        if edits := [each for each in ending if _edited(each.step)]:
            first = library.episodes(episode.trajectory, limit=1)[0]
            return _told(_PlacedStep(first, 1, library.lazy_steps(first)[0]), ending, edits, now)
    return None


def _last_steps(library: Library, episode: Episode) -> list[_PlacedStep]:
    steps = library.lazy_steps(episode)
    start = max(len(steps) - _MOST_STEPS, 0)
    return [_PlacedStep(episode, number, step) for number, step in enumerate(steps[start:], start + 1)]


def _with_subagents(library: Library, own: list[_PlacedStep]) -> list[_PlacedStep]:
    """With the calls of those subagents that changed files, each where it happened."""
    if not any(each.step.subagent for each in own):
        return own
    from memtui.trajectories.judge import with_delegated  # the hook seldom needs it

    places = {id(each.step): each for each in own}

    def delegated(subagent: str) -> list[Step]:
        found: list[_PlacedStep] = []
        with suppress(NotFound):
            for episode in library.episodes(subagent):
                found += _last_steps(library, episode) if episode.files_edited else []
        places.update((id(each.step), each) for each in found)
        return [each.step for each in found]

    return [places[id(step)] for step in with_delegated([each.step for each in own], delegated)]


def _told(
    opening: _PlacedStep, ending: Sequence[_PlacedStep], edits: Sequence[_PlacedStep], now: float
) -> LastSession | None:
    shown, unfinished, state = _state(ending[: ending.index(edits[0]) + 1], now)
    subject, to_do = _subject(opening.episode.task), _to_do(ending)
    unfinished = unfinished or ("to do" if to_do else "")
    told = (f"After its last edit: {state}.", *(remark.text for remark in to_do))
    if state == _COMMITTED:
        if not to_do and re.fullmatch(r"/\S+", opening.episode.task.strip()):
            return None  # the name of a slash command does not say what was done
        return LastSession([opening.says(f"{subject}: finished and {state}."), *to_do], unfinished, told)
    files = list(dict.fromkeys(file for each in edits for file in _edited(each.step)))
    names = code(files[0], 30) + (f" and {len(files) - 1} more" if files[1:] else "")
    lately = _subject(edits[0].episode.task)
    work = f"Edited {names}" if lately == subject else f"Then, for {lately}, edited {names}"
    return LastSession([opening.says(subject), shown.says(f"{work}; {state}."), *to_do], unfinished, told)


def _subject(task: str) -> str:
    return spoken(_without_addresses(headline(task)), 28)


def _edited(step: Step) -> list[str]:
    changed = step.action in ("edit", "run") and not step.rejected and changes_anything(step)
    return [file for file in step.files if not is_outside(file)] if changed else []


def _state(since_edit: Sequence[_PlacedStep], now: float) -> tuple[_PlacedStep, Unfinished, str]:
    """The step that shows how the work stood, why it is unfinished, and that in words."""
    latest = {proof.name: (each, proof) for each in reversed(since_edit) for proof in proofs(each.step)}
    for each, proof in latest.values():
        if not proof.is_check and proof.passed:
            return each, "", _COMMITTED
    for each, proof in latest.values():
        if proof.is_check and not proof.passed:
            return each, "failing", f"unfinished: {code(proof.name, 12)} was failing"
    acted = [each for each in since_edit if each.step.kind in ("tool", "reply", "interruption")]
    last = next((each for each in acted if not each.episode.delegated), acted[0])
    if (
        any(map(commits, simple_commands(last.step.text)))
        and last.step.action == "run"
        and not last.step.output
    ):
        return last, "", "its log ends as it commits"
    # After another prompt, what was cut short was not the edit.
    if last.step.kind != "reply" and not any(each.step.kind == "prompt" for each in since_edit):
        if last.step.kind == "interruption" or last.step.rejected:
            return last, "stopped", attributed("the user stopped it", last.episode.author)
        if now - (last.step.time or 0) < _RUNNING_SECONDS:
            return last, "running", "it may still be running"
        return last, "cut short", "its log ends mid-task"
    for each, proof in latest.values():
        if proof.is_check:
            return each, "", "checks passed, no commit seen"
    if check := unanswered_check(each.step for each in since_edit):
        return since_edit[-1], "", f"{code(check, 12)} ran, with no result in the log"
    unchecked = changes_code(since_edit[-1].step)
    return since_edit[-1], "", "no check or commit seen" if unchecked else "no commit seen"


def _to_do(ending: Sequence[_PlacedStep]) -> list[Remark]:
    last = next(each for each in ending if each.step.kind in ("tool", "reply") and not each.episode.delegated)
    items = still_to_do(last.step.text) if last.step.kind == "reply" else []
    text = "; ".join(item.replace("**", "").rstrip(".") for item in items if _without_addresses(item) == item)
    return [last.says(f"It left to do: {spoken(text, 45)}")] if text else []


def _without_addresses(text: str) -> str:
    if not any(start in text for start in _ADDRESS):
        return text
    return " ".join("(link)" if any(start in word for start in _ADDRESS) else word for word in text.split())
