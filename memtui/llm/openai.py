"""The provider for any server with OpenAI's Chat Completions API. Its SDK is slow to import too."""

from __future__ import annotations

import os
import time
from collections.abc import Generator
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletionChunk

from memtui.config import ModelSettings
from memtui.llm.destination import is_local, key_variable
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
from memtui.text.sanitize import one_line
from memtui.text.tokens import count_tokens

_STOPS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
_THINK, _THOUGHT = "<think>", "</think>"


def stream(question: Question, reply: StreamedReply) -> Generator[str, None, None]:
    """Yield each piece of text, while filling in `reply`. Every fault becomes a ModelError."""
    settings = question.settings
    deadline = time.monotonic() + settings.timeout
    try:
        with _client(settings) as client:
            headers = _headers(client, settings)
            if not settings.name:
                names = (one_line(one.id, 60) for one in islice(client.models.list(extra_headers=headers), 5))
                raise ModelError(f"set model.name; the server has {', '.join(names) or 'no model yet'}")
            # OpenAI's own reasoning models refuse the older name, and Ollama ignores the newer one.
            own = urlsplit(settings.url).hostname == "api.openai.com"
            limit: dict[str, Any] = {"max_completion_tokens" if own else "max_tokens": question.max_tokens}
            chunks = client.chat.completions.create(
                model=settings.name,
                messages=[
                    {"role": "system", "content": question.system},
                    {"role": "user", "content": question.prompt},
                ],
                stream=True,
                stream_options={"include_usage": True},
                extra_headers=headers,
                extra_body=limit,
            )
            reply.reached, written = True, ""
            end_at(deadline, chunks.response, reply)
            for chunk in chunks:
                written += (piece := _read(chunk, reply))
                if fresh := _answer_in(written)[len(reply.received) :]:
                    reply.received += fresh
                    yield fresh
                elif piece:
                    reply.thought += count_tokens(piece)
    except ModelError:
        raise
    except Exception as error:
        fault = timed_out(question, reply) if is_timeout(error) else ModelError(_reason(error, settings))
        raise fault from error


def _client(settings: ModelSettings) -> openai.OpenAI:
    if not settings.url:
        raise ModelError("set model.url, such as http://localhost:11434/v1 for Ollama")
    # Neither a redirect nor, for a server on this machine, a proxy may take the request elsewhere.
    http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local(settings.url))
    return openai.OpenAI(
        api_key="unused", base_url=settings.url, timeout=settings.timeout, max_retries=0, http_client=http
    )


def _headers(client: openai.OpenAI, settings: ModelSettings) -> dict[str, Any]:
    """The SDK fills headers from OPENAI_* variables, which were not set with this server in mind."""
    variable = key_variable(settings)
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not key:
        raise ModelError(f"there is no API key; set {variable}")
    kept = ("accept", "content-type", "user-agent")
    dropped = (name for name in client.default_headers if name.lower() not in (*kept, "authorization"))
    return {**dict.fromkeys(dropped, openai.omit), "Authorization": f"Bearer {key}" if key else openai.omit}


def _read(chunk: ChatCompletionChunk, reply: StreamedReply) -> str:
    """Note a chunk's usage, thinking and end, and return its text."""
    if chunk.usage:
        usage = chunk.usage
        reply.record({"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens})
    if not chunk.choices:
        return ""
    choice = chunk.choices[0]
    if choice.finish_reason:
        reply.stop = _STOPS.get(choice.finish_reason, choice.finish_reason)
    delta = dict(choice.delta or ())
    reply.thought += count_tokens(delta.get("reasoning_content") or delta.get("reasoning") or "")
    return delta.get("content") or ""


def _answer_in(written: str) -> str:
    """Some servers leave a model's thinking in its text."""
    start = written.lstrip()
    return start.partition(_THOUGHT)[2] if _THINK.startswith(start[: len(_THINK)]) else written


def _reason(error: Exception, settings: ModelSettings) -> str:
    if isinstance(error, openai.APIConnectionError):
        return f"{UNREACHABLE}; check that it is running, and model.url"
    if not isinstance(error, openai.APIStatusError):
        return f"the reply could not be read ({type(error).__name__})"
    if error.status_code == 401 and not key_variable(settings):
        return "the server wants an API key; name the variable that holds it in model.key_variable"
    hint = ", and that model.url ends as the server wants, usually in /v1" if error.status_code == 404 else ""
    return refusal(error.status_code, error.type) + hint
