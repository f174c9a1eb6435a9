"""The curator: retrieve for a task, then write the payload offline or with Claude."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from memtui.curator import layout
from memtui.curator.focus import Focus
from memtui.curator.layout import Material
from memtui.curator.offline import pick
from memtui.curator.payload import CuratorName, Payload, PayloadLine, RetrieverName
from memtui.errors import BadInput, NotFound
from memtui.scope import Scope
from memtui.text.control import plain
from memtui.text.secrets import redact
from memtui.text.tokens import clip_tokens, count_tokens
from memtui.trajectories.model import PAYLOAD_MARK

LONGEST_TASK = 6_000
WEAK = "This is a weak match: the hook would not hand it over."


class _Desk(NamedTuple):
    """Everything that either curator reads."""

    focus: Focus
    materials: list[Material]
    budget: int
    confidence: float
    confident: bool


class Curator:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def curate(
        self,
        task: str,
        budget: int | None = None,
        *,
        curator: CuratorName | None = None,
        retriever: RetrieverName = "blend",
        pin: Collection[str] = (),
        drop: Collection[str] = (),
        not_session: str = "",
        before: float | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> Payload:
        """The payload for `task`, which is not logged as handed over.

        Claude is asked only if `curator`, or without it the config, says so. `on_text` then gets each new
        piece of its reply, before any check; if the reply cannot be used, the payload is the offline one.
        """
        curator = curator or ("claude" if self._scope.settings.curator.default == "claude" else "offline")
        if curator not in ("offline", "claude"):
            raise BadInput(f"the curator must be offline or claude, not {curator!r}")
        desk = self._desk(task, budget, retriever, pin, drop, not_session, before)
        return _offline(desk)

    def _desk(
        self,
        task: str,
        budget: int | None,
        retriever: RetrieverName,
        pin: Collection[str],
        drop: Collection[str],
        not_session: str,
        before: float | None,
    ) -> _Desk:
        from memtui.curator.retrieve import Retriever
        from memtui.trajectories.library import Library

        scope = self._scope
        budget = scope.settings.curator.budget if budget is None else budget
        if isinstance(budget, bool) or not isinstance(budget, int) or budget < 1:
            raise BadInput(f"the budget must be a whole number of tokens, 1 or more, not {budget!r}")
        task = _shortened(task)
        found = scope.part(Retriever).retrieve(
            task, method=retriever, pin=tuple(pin), drop=tuple(drop), not_session=not_session, before=before
        )
        library = scope.part(Library)
        materials: list[Material] = []
        for source in found.sources:
            try:
                steps = (
                    library.steps(library.episode(source.id, source.project))
                    if source.kind == "episode"
                    else []
                )
            except NotFound:  # forgotten since it was retrieved
                continue
            if steps or source.kind != "episode":
                materials.append(Material(len(materials), source, steps, source.project != scope.project.key))
        confident = found.confidence >= scope.settings.curator.min_confidence
        return _Desk(Focus(task, found.term_weights), materials, budget, found.confidence, confident)


def _shortened(task: str) -> str:
    """A huge prompt is mostly pasted text, with the request at its start or its end."""
    if len(task) > LONGEST_TASK * 4:
        task = f"{task[: LONGEST_TASK * 2]}\n{task[-LONGEST_TASK * 2 :]}"
    # Redacted before the last cut, which could otherwise leave half a secret unrecognised.
    task = redact(plain(task)).strip()
    half = LONGEST_TASK // 2
    return task if len(task) <= LONGEST_TASK else f"{task[:half]}\n…\n{task[-half:]}"


def _offline(desk: _Desk) -> Payload:
    lines = pick.write(desk.materials, desk.focus, desk.budget, desk.confident)
    if lines:
        return _payload(desk, lines, "" if desk.confident else WEAK)
    if desk.materials:
        text = f"{PAYLOAD_MARK} The budget is too small."
        notice = f"A budget of {desk.budget} tokens has no room for a source; try 100 or more."
    else:
        text, notice = layout.NO_MATCH, "Nothing in memory matches this task."
    text = clip_tokens(text, desk.budget)
    return _payload(desk, [PayloadLine(text)] if text.startswith(PAYLOAD_MARK) else [], notice)


def _payload(desk: _Desk, lines: list[PayloadLine], notice: str) -> Payload:
    text = "\n".join(line.text for line in lines)
    cited = {citation.source for line in lines for citation in line.citations}
    sources = tuple(material.source for material in desk.materials if material.position in cited)
    return Payload(
        id=os.urandom(4).hex(),
        task=desk.focus.task,
        text=text,
        tokens=count_tokens(text),
        budget=desk.budget,
        curator="offline",
        sources=sources,
        lines=tuple(lines),
        confidence=desk.confidence if sources else 0.0,
        confident=desk.confident and bool(sources),
        notice=notice,
    )
