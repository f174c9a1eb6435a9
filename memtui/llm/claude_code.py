"""The provider that runs the user's own Claude Code, with their login and nothing else of theirs."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing

from memtui.llm.exchange import ModelError, Question, StreamedReply, refusal
from memtui.llm.headless import Event, headless
from memtui.text.tokens import count_tokens

_FLAGS = (
    "--print",
    "--safe-mode",  # no rules, hooks, plugins or MCP servers; `--bare` would skip a subscription's login too
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--verbose",
)
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in a quoted log would send that file, unredacted
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MAX_RETRIES": "1",  # it renews an expired login by trying again
    "DISABLE_AUTOUPDATER": "1",
}
_LOGGED_OUT = "Claude Code is not logged in; run `claude auth login`"


def stream(question: Question, reply: StreamedReply) -> Generator[str, None, None]:
    """Yield each piece of text, while filling in `reply`. Every fault becomes a ModelError."""
    with headless("Claude Code", "claude", question, reply) as client:
        client.environment |= {**_ENVIRONMENT, "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens)}
        arguments = [*_FLAGS, "--system-prompt-file", client.write("system.txt", question.system)]
        arguments += [f"--model={question.settings.name}"] if question.settings.name else []
        with closing(client.events(arguments, question.prompt)) as events:
            for event in events:
                if piece := _read(event, reply):
                    reply.received += piece
                    yield piece
                if reply.stop not in ("", "end_turn"):
                    return  # it would ask the model to go on, past what the cap allowed


def _read(event: Event, reply: StreamedReply) -> str:
    kind = event.get("type")
    if kind == "system" and (event.get("tools") or event.get("mcp_servers")):
        raise ModelError("Claude Code started with tools although it was told not to, so it was stopped")
    if kind == "stream_event":
        return _streamed(event["event"], reply)
    if event.get("error") == "authentication_failed" and kind == "assistant":
        raise ModelError(_LOGGED_OUT)
    if kind != "result":
        return ""
    if event.get("is_error"):
        status = event.get("api_error_status")
        raise ModelError(f"Claude Code failed: {refusal(status) if status else 'it got no answer'}")
    # Without a stream from its server, the whole answer comes here.
    reply.reached, reply.stop = True, event.get("stop_reason") or ""
    reply.record(event.get("usage") or {})
    return "" if reply.received else event.get("result") or ""


def _streamed(event: Event, reply: StreamedReply) -> str:
    reply.reached = True
    delta = event.get("delta") or {}
    reply.record(event.get("message", event).get("usage") or {})
    reply.stop = delta.get("stop_reason") or reply.stop
    reply.thought += count_tokens(delta.get("thinking") or "")
    return delta.get("text") or ""
