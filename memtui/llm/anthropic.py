"""The provider for Anthropic's Messages API. Importing its SDK takes seconds, so import this late."""

from __future__ import annotations

import time
from collections.abc import Generator

import anthropic

from memtui.llm.exchange import (
    UNREACHABLE,
    ModelError,
    Question,
    StreamedReply,
    end_at,
    is_timeout,
    refusal,
    timed_out,
)
from memtui.text.tokens import count_tokens


def stream(question: Question, reply: StreamedReply) -> Generator[str, None, None]:
    """Yield each piece of text, while filling in `reply`. Every fault becomes a ModelError."""
    settings = question.settings
    deadline = time.monotonic() + settings.timeout
    try:
        # No retries: the offline form is ready, and a person or an agent is waiting.
        with anthropic.Anthropic(timeout=settings.timeout, max_retries=0) as client:
            if not (client.api_key or client.auth_token or client.credentials):
                raise ModelError(
                    "there is no API key; set ANTHROPIC_API_KEY, or choose another model.provider"
                )
            events = client.messages.create(
                model=settings.name,
                max_tokens=question.max_tokens,
                system=question.system,
                messages=[{"role": "user", "content": question.prompt}],
                stream=True,
            )
            reply.reached = True
            end_at(deadline, events.response, reply)
            for event in events:
                if event.type == "message_start":
                    reply.record(dict(event.message.usage or ()))
                elif event.type == "message_delta":
                    reply.record(dict(event.usage or ()))
                    reply.stop = str(event.delta.stop_reason or "")
                elif event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    reply.thought += count_tokens(event.delta.thinking)
                elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                    reply.received += event.delta.text
                    yield event.delta.text
    except ModelError:
        raise
    # Not only AnthropicError: a stream that breaks raises the HTTP library's errors, or a parser's.
    except Exception as error:
        raise (timed_out(question, reply) if is_timeout(error) else ModelError(_reason(error))) from error


def _reason(error: Exception) -> str:
    if isinstance(error, anthropic.APIConnectionError):
        return UNREACHABLE
    if isinstance(error, anthropic.CredentialsError):
        return "the credentials could not be loaded; set ANTHROPIC_API_KEY"
    if not isinstance(error, anthropic.APIStatusError):
        return f"the reply could not be read ({type(error).__name__})"
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    return refusal(error.status_code, detail.get("type") if isinstance(detail, dict) else "")
