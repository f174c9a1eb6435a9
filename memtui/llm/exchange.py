"""What passes between the client and a provider: the question, the reply so far, and the faults."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from memtui.config import Locations, ModelSettings
from memtui.errors import MemtuiError
from memtui.text.sanitize import one_line, plain
from memtui.text.secrets import redact
from memtui.text.tokens import count_tokens

CUT_OFF = "the reply was cut off"
BROKE_OFF = "the reply broke off before its end"
UNREACHABLE = "the server could not be reached"
_STATUSES = {
    401: "the API key was rejected",
    402: "the account has no credit",
    403: "the API key is not allowed to do this",
    404: "the server does not know this model; check model.name",
    413: "the request was too large; lower model.input_tokens",
    429: "the rate limit was reached",
    529: "the server is overloaded",
}


class ModelError(MemtuiError):
    """The model gave no usable answer. The message says why, and `tokens` what the attempt cost."""

    tokens = 0


class BadReply(ModelError):
    """The model was reached, but refused, was cut off or wrote nonsense. Another request may do better."""


class Unfinished(BadReply):
    """The reply stopped short, which says nothing about the question. The same request may do better."""


class Question(NamedTuple):
    settings: ModelSettings
    locations: Locations
    system: str
    prompt: str
    max_tokens: int  # for thinking and the answer together


class StreamedReply:
    """The text and usage received so far. They are kept after an error, since a broken call costs too."""

    def __init__(self, estimated_input: int) -> None:
        self.estimated_input = estimated_input
        self.reached = False
        self.received = ""
        self.thought = 0  # an estimate, in tokens
        self.stop = ""  # in the words of Anthropic's API
        self.usage: dict[str, int] = {}

    @property
    def text(self) -> str:
        return redacted(self.received).strip()

    @property
    def tokens(self) -> int:
        """What the provider reported, and an estimate for whatever it did not."""
        if not self.reached:
            return 0
        read = sum(count for name, count in self.usage.items() if name != "output_tokens")
        written = self.usage.get("output_tokens") if self.stop else None
        return (read or self.estimated_input) + (written or count_tokens(self.received) + self.thought)

    def record(self, usage: Mapping[str, object]) -> None:
        """Note counts that have Anthropic's names, where `input_tokens` leaves out the prompt cache."""
        for kind in ("input", "cache_read_input", "cache_creation_input", "output"):
            count = usage.get(f"{kind}_tokens")
            if isinstance(count, int) and 0 < count < 2**31:
                self.usage[f"{kind}_tokens"] = count


def redacted(text: str) -> str:
    return redact(plain(text))


def timed_out(question: Question, reply: StreamedReply) -> ModelError:
    reply.reached = True  # the server may have read, and billed, the whole request
    return ModelError(f"it timed out after {question.settings.timeout:g} s (model.timeout)")


def end_at(deadline: float, response: Any, reply: StreamedReply) -> None:
    """Make an SDK's stream time out. It hides the keep-alives, each of which restarts its own time-out."""
    unchecked = response.iter_bytes

    def checked() -> Iterator[bytes]:
        for data in unchecked():
            yield data
            if not reply.stop and time.monotonic() > deadline:
                raise TimeoutError

    response.iter_bytes = checked


def is_timeout(error: Exception) -> bool:
    """The SDKs and their HTTP library each have time-outs of their own."""
    return isinstance(error, TimeoutError) or "Timeout" in type(error).__name__


def refusal(status: int, kind: object = "") -> str:
    """Why a server said no. Never its message: that may quote the request, and this outlives `forget`."""
    if status in _STATUSES:
        return f"{_STATUSES[status]} (HTTP {status})"
    hint = "; if the request is too long, lower model.input_tokens" if status == 400 else ""
    return f"the server reported an error ({one_line(str(kind or ''), 40) or f'HTTP {status}'}){hint}"
