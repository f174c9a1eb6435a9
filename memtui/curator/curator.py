"""The curator: retrieve for a task, then write the payload offline or with a model.

The model's client is imported on first use, since the hook never needs it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from memtui.config import CURATORS
from memtui.curator import layout, selection
from memtui.curator.handovers import Handovers
from memtui.curator.inputs import CuratorInput, Focus, Material
from memtui.curator.types import CuratorName, Payload, PayloadLine
from memtui.errors import BadInput, NotFound
from memtui.retrieval.retriever import Retriever
from memtui.retrieval.types import Retrieval, RetrieverName
from memtui.retrieval.weights import Weights, weights_of
from memtui.store.handovers import Logged
from memtui.store.scope import Scope
from memtui.text.sanitize import counted, plain
from memtui.text.secrets import redact
from memtui.text.tokens import count_tokens
from memtui.text.truncate import head_and_tail
from memtui.trajectories.library import Library
from memtui.trajectories.types import PAYLOAD_MARK

if TYPE_CHECKING:
    from memtui.curator.model import Request
    from memtui.llm.client import Model

LONGEST_TASK = 6_000
# Codex takes about 2,500 tokens and Claude Code 10,000 characters. This many tokens is inside both.
LARGEST_HOOK_BUDGET = 2_400
EXAMPLES = 2
_NOTHING = "Nothing in memory matches this task."
WEAK = "This is a weak match: the hook would not hand it over."


class Curator:
    def __init__(
        self,
        scope: Scope,
        retriever: Retriever,
        library: Library,
        handovers: Handovers,
        model: Callable[[], Model],
    ) -> None:
        self._scope, self._retriever, self._library = scope, retriever, library
        self._handovers = handovers
        self._model = model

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
        only_confident: bool = False,
    ) -> Payload:
        """The payload for `task`, which is not logged as handed over.

        A model is asked only if `curator`, or without it the config, says so. `on_text` then gets each new
        piece of its reply, before any check; if the reply cannot be used, the payload is the offline one.
        With `only_confident`, a weak match counts as none.
        """
        curator = curator or cast(CuratorName, self._scope.settings.curator.default)
        if curator not in CURATORS:
            raise BadInput(f"the curator must be offline or model, not {curator!r}")
        task = _shortened(task)
        found = self._retriever.retrieve(
            task, method=retriever, pin=tuple(pin), drop=drop, not_session=not_session, before=before
        )
        given = self.open(task, found, budget)
        payload = _offline(given)
        if only_confident and not payload.confident:
            return _without_sources(given, layout.NO_MATCH, _NOTHING)
        if curator == "offline" or not payload.sources:
            return payload
        return self._with_model(curator, given, payload, on_text)

    def for_prompt(
        self, prompt: str, session: str, given: Sequence[Logged], now: float | None = None
    ) -> Payload | None:
        """What the hook hands over for a prompt, if anything. `given` is what the session already has."""
        task, settings = _shortened(prompt), self._scope.settings.curator
        had = {source.id for earlier in given for source in earlier.sources}
        found = self._retriever.retrieve(task, drop=had, not_session=session, before=now, by_meaning=False)
        if not selection.is_a_task(task, found):
            return None
        said = " ".join(earlier.text for earlier in given)
        found = found._replace(leads=tuple(lead for lead in found.leads if f"`{lead.file}`" not in said))
        payload = _offline(self.open(task, found, min(settings.budget, LARGEST_HOOK_BUDGET)), asked=False)
        return payload if payload.confident else None

    def write(
        self, task: str, retrieval: Retrieval, weights: Weights | None = None, *, asked: bool = True
    ) -> Payload:
        """The offline payload from sources that were already retrieved. Unless `asked`, it is the hook's."""
        return _offline(self.open(_shortened(task), retrieval, weights=weights), asked=asked)

    def request_for(
        self,
        task: str,
        budget: int | None = None,
        *,
        retriever: RetrieverName = "blend",
        pin: Collection[str] = (),
        drop: Collection[str] = (),
        not_session: str = "",
        before: float | None = None,
    ) -> str:
        """Exactly what `curate` would send to the model; nothing if it would not ask. This sends nothing."""
        from memtui.llm.client import as_sent

        task = _shortened(task)
        found = self._retriever.retrieve(
            task, method=retriever, pin=tuple(pin), drop=drop, not_session=not_session, before=before
        )
        given = self.open(task, found, budget)
        if not _offline(given).sources:
            return ""
        request = self._request(given)
        return as_sent(request.system, request.prompt)

    def judge_unknown(self, limit: int = 20) -> int:
        """If `model.judge` is on, ask about the newest unknown outcomes. Returns how many were decided.

        A ModelError means that the model is out of reach or the cap is spent; earlier verdicts are kept.
        """
        if not self._scope.settings.model.judge or self._scope.read_only:
            return 0
        from memtui.curator.judge import judge_unknown

        return judge_unknown(self._scope, self._library, self._model(), limit)

    def _request(self, given: CuratorInput) -> Request:
        from memtui.curator.model import build_request

        return build_request(
            given, self._scope.settings.model.input_tokens, self._handovers.best_rated(EXAMPLES)
        )

    def _with_model(
        self, name: CuratorName, given: CuratorInput, offline: Payload, on_text: Callable[[str], None] | None
    ) -> Payload:
        from memtui.curator.model import check_reply, lay_out
        from memtui.llm.client import ModelError

        spent = 0
        try:
            request = self._request(given)
            answer = self._model().ask(
                "curate",
                request.system,
                request.prompt,
                max_tokens=request.max_tokens,
                trajectories=request.trajectories,
                on_text=on_text,
                accept=lambda text: check_reply(text, request.shown).usable,
            )
            spent = answer.tokens
            checked = check_reply(answer.text, request.shown)
            lines, used = lay_out(checked.claims, given)
        except ModelError as error:
            notice = f"The model was not used: {error}. This is the offline payload. {offline.notice}"
            return offline._replace(notice=notice.strip(), model_tokens=spent + error.tokens)
        if not lines:
            payload = _without_sources(
                given, layout.NO_MATCH, "The model found nothing in memory that helps."
            )
        else:
            dropped = f"Left out {counted(checked.unsupported, 'line')} with no true citation."
            notice = " ".join([dropped] * bool(checked.unsupported) + [WEAK] * (not given.confident))
            payload = _payload(given, lines, used, notice)
        return payload._replace(curator=name, model_tokens=spent)

    def open(
        self, task: str, found: Retrieval, budget: int | None = None, weights: Weights | None = None
    ) -> CuratorInput:
        """Load the sources' steps."""
        scope = self._scope
        budget = scope.settings.curator.budget if budget is None else budget
        if isinstance(budget, bool) or not isinstance(budget, int) or budget < 1:
            raise BadInput(f"the budget must be a whole number of tokens, 1 or more, not {budget!r}")
        materials: list[Material] = []
        for source, match in zip(found.sources, found.matches, strict=True):
            material = Material(
                len(materials),
                source,
                (),
                not scope.includes(source.project),
                scope.root_for(source.project),
                match,
            )
            # It may have been forgotten since it was retrieved.
            with suppress(NotFound):
                materials.append(self._with_steps(material) if source.kind == "episode" else material)
        return CuratorInput(
            focus=Focus(task, found.term_weights),
            materials=materials,
            budget=budget,
            root=scope.root_for(scope.project.key),
            retrieval=found,
            weights=weights or weights_of(scope),
            min_confidence=scope.settings.curator.min_confidence,
        )

    def _with_steps(self, material: Material) -> Material:
        library = self._library
        episode = library.episode(material.source.id, material.source.project)
        return material._replace(
            steps=library.kept_steps(episode),
            recorded=episode.agent == "generic",
            fixes=library.fixes(episode),
        )


def _shortened(task: str) -> str:
    """A huge prompt is mostly pasted text, with the request at its start or its end."""
    # Redacted before the last cut, which could otherwise leave half a secret unrecognised.
    task = redact(plain(head_and_tail(task, LONGEST_TASK * 4))).strip()
    return head_and_tail(task, LONGEST_TASK, "\n…\n")


def _offline(given: CuratorInput, *, asked: bool = True) -> Payload:
    """Someone who `asked` also gets what the hook would leave out: more files, and lines if it has none."""
    if not given.materials:
        return _without_sources(given, layout.NO_MATCH, _NOTHING)
    options = selection.options(given, every_source=asked)
    chosen = selection.select(given, selection.worth_giving(given, options))
    confidence = selection.confidence(given, chosen)
    confident = confidence >= given.min_confidence and any(chosen)
    notice = "" if confident else WEAK
    if asked:
        unasked = chosen
        offered = chosen.lines if confident and chosen.lines else options
        chosen = selection.select(given, selection.best_available(given, offered))
        if confident and chosen != unasked:
            files = counted(len(unasked.leads), "file")
            notice = f"The hook would give less: {counted(len(unasked.lines), 'line')} and {files}."
        if confident and any(material.source.by_meaning for material in given.materials):
            notice = "The hook matches by words alone, and may give less."
    if any(chosen):
        lines, used = selection.lay_out(given, chosen, confident)
        payload = _payload(given, lines, used, notice)
        return payload._replace(confidence=confidence, confident=confident)
    if not options and not given.retrieval.leads:
        return _without_sources(given, layout.NO_MATCH, _NOTHING)
    notice = f"A budget of {counted(given.budget, 'token')} has no room for a source; try 100 or more."
    return _without_sources(given, f"{PAYLOAD_MARK} The budget is too small.", notice)


def _without_sources(given: CuratorInput, text: str, notice: str) -> Payload:
    return _payload(given, [PayloadLine(text)] if count_tokens(text) <= given.budget else [], [], notice)


def _payload(given: CuratorInput, lines: list[PayloadLine], used: Sequence[Material], notice: str) -> Payload:
    text = "\n".join(line.text for line in lines)
    sources = tuple(material.source for material in used)
    return Payload(
        id=os.urandom(4).hex(),
        task=given.focus.task,
        text=text,
        tokens=count_tokens(text),
        budget=given.budget,
        curator="offline",
        sources=sources,
        lines=tuple(lines),
        confidence=given.retrieval.confidence if sources else 0.0,
        confident=given.confident and bool(sources),
        notice=notice,
    )
