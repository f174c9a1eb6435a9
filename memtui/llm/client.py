"""The client for every model call: it redacts, caches, logs and enforces the daily cap.

Callers check that the user turned the model on.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import date, datetime
from importlib import import_module
from typing import NamedTuple

from memtui.config import ModelSettings
from memtui.llm.destination import described, destination
from memtui.llm.exchange import (
    BROKE_OFF,
    CUT_OFF,
    BadReply,
    ModelError,
    Question,
    StreamedReply,
    Unfinished,
    redacted,
)
from memtui.store import model_calls as rows
from memtui.store.model_calls import ModelCall
from memtui.store.scope import Scope
from memtui.text.sanitize import one_line, plain
from memtui.text.tokens import count_tokens

__all__ = ["THINKING", "Answer", "BadReply", "Model", "ModelError", "Unfinished", "as_sent"]

THINKING = 4_000  # tokens: thinking counts toward a reply's limit, and comes before the answer
# A server that ignores `max_tokens` must not fill the memory.
_MOST_CHARACTERS_PER_TOKEN = 16
_UNFINISHED = {"max_tokens": CUT_OFF, "model_context_window_exceeded": CUT_OFF, "": BROKE_OFF}
_TRIAL = "You answer a test of the connection.", "Reply with the one word: ready"


class Answer(NamedTuple):
    text: str
    tokens: int  # spent now, input and output; 0 from the cache
    cached: bool


class Model:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def ask(
        self,
        purpose: str,
        system: str,
        prompt: str,
        *,
        max_tokens: int,
        thinking: int = THINKING,
        fresh: bool = False,
        trajectories: Iterable[str] = (),
        on_text: Callable[[str], None] | None = None,
        accept: Callable[[str], bool] | None = None,
    ) -> Answer:
        """One question and its whole answer, or a ModelError.

        `max_tokens` is for the answer, and `thinking` is added to it. `fresh` goes around the cache.
        `trajectories` are the ids of those quoted, so that forgetting one erases this call's texts.
        `on_text` gets each new piece of the reply. A reply that `accept` turns down is not cached.
        """
        from hashlib import sha256  # loads OpenSSL, which the hook does without

        scope, settings = self._scope, self._scope.settings.model
        system, prompt = redacted(system), redacted(prompt)
        request = (*destination(settings), settings.name, max_tokens, system, prompt)
        digest = sha256(repr(request).encode()).hexdigest()
        known = None if fresh else rows.cached_reply(scope.db, digest)
        if known is not None and (accept is None or accept(known)):
            if on_text:
                on_text(known)
            return Answer(known, 0, cached=True)

        number, room = self._reserve(purpose, as_sent(system, prompt), max_tokens, thinking, trajectories)
        question = Question(settings, scope.locations, system, prompt, max_tokens + room)
        reply = StreamedReply(count_tokens(system + prompt))
        fault = "stopped before the end"
        try:
            provider = import_module(f"memtui.llm.{settings.provider.replace('-', '_')}")
            with closing(provider.stream(question, reply)) as pieces:
                for piece in pieces:
                    if len(reply.received) > max_tokens * _MOST_CHARACTERS_PER_TOKEN:
                        raise BadReply("the reply was far longer than asked for")
                    if on_text:
                        on_text(plain(piece))
            if reply.stop == "max_tokens":
                reply.usage.setdefault("output_tokens", question.max_tokens)  # thinking may not be shown
            _check(reply, accept)
            fault = ""
        except ModelError as error:
            fault, error.tokens = str(error), reply.tokens
            raise
        finally:
            rows.finish(scope.db, number, reply.tokens, fault, reply.text, None if fault else digest)
        return Answer(reply.text, reply.tokens, cached=False)

    def try_out(self, settings: ModelSettings) -> Answer:
        """Put a fixed question, which holds nothing of the user's, to a model that need not be saved yet."""
        scope = self._scope._replace(settings=self._scope.settings._replace(model=settings))
        return Model(scope).ask("trial", *_TRIAL, max_tokens=100, fresh=True)

    def spent_today(self) -> int:
        """Tokens since local midnight, in every project."""
        midnight = datetime.combine(date.today(), datetime.min.time())
        return rows.spent_since(self._scope.db, midnight.timestamp())

    def calls(self, limit: int = 20) -> list[ModelCall]:
        """The latest calls, newest first, with what was sent and spent."""
        return rows.latest(self._scope.db, limit)

    def _reserve(
        self, purpose: str, sent: str, max_tokens: int, thinking: int, trajectories: Iterable[str]
    ) -> tuple[int, int]:
        """Book the most that the call can cost, so that calls made at once cannot pass the cap together.

        Returns the call's number, and as much of `thinking` as the cap leaves.
        """
        scope, settings = self._scope, self._scope.settings.model
        if scope.read_only:
            raise ModelError("with --read-only a call could not be counted against the daily cap")
        most = count_tokens(sent) + max_tokens
        with scope.db.transaction():
            if (spent := self.spent_today()) + most > settings.daily_tokens:
                raise ModelError(
                    f"the daily cap of {settings.daily_tokens:,} tokens would be passed: {spent:,} are spent"
                    f" and this call may take {most:,} (model.daily_tokens)"
                )
            room = min(thinking, settings.daily_tokens - spent - most)
            name = settings.name if settings.provider == "anthropic" else described(settings)
            call = ModelCall(time.time(), purpose, name, most + room, "not finished", sent)
            return rows.begin(scope.db, call, scope.project.key, trajectories), room


def as_sent(system: str, prompt: str) -> str:
    """A request's two texts exactly as they leave the machine, for showing and for the log."""
    return f"--- system ---\n{redacted(system)}\n--- user ---\n{redacted(prompt)}"


def _check(reply: StreamedReply, accept: Callable[[str], bool] | None) -> None:
    if reply.stop in _UNFINISHED:
        raise Unfinished(_UNFINISHED[reply.stop])
    if reply.stop == "refusal":
        raise BadReply("the model refused")
    if reply.stop not in ("end_turn", "stop_sequence"):
        raise BadReply(f"the model stopped early ({one_line(reply.stop, 40)})")
    if not reply.text:
        raise BadReply("the reply was empty")
    if accept is not None and not accept(reply.text):
        raise BadReply("the reply was not in the form asked for")
