"""A model that plays a script of tool calls, over the APIs of Anthropic, OpenAI (Responses) and Gemini."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

import zstandard

# Each box has a network of its own, so the port is always free.
ADDRESS = ("127.0.0.1", 8150)
URL = "http://{}:{}".format(*ADDRESS)
GEMINI = "gemini-2.5-pro"
_MOST_TRIES = 20
_HELPERS_SECONDS = 100


class Call(NamedTuple):
    tool: str
    input: dict | str  # free text, for a tool that takes no JSON
    namespace: str = ""
    until: str = ""  # repeat the call until its result holds this text


class Part(NamedTuple):
    """What one agent does: its calls in order, then its answer."""

    task: str
    calls: list[Call]
    answer: str
    needs_tools: bool = True  # otherwise it also answers a request that offers none
    delay: float = 0  # seconds before each reply
    status: int = 200


class Request(NamedTuple):
    task: str  # of the part that answered; empty for a request that a client makes for its own ends
    text: str  # every string in the request's JSON
    body: dict
    credential: str


class _Actor:
    def __init__(self, part: Part):
        self.part = part
        self.ids = []
        self._left = list(part.calls)
        self._tries = 0
        self.answered = threading.Event()

    def is_asked(self, text: str, has_tools: bool) -> bool:
        """A conversation is known by its task, and later by the id of its first call."""
        known = (self.ids[0] if self.ids else self.part.task) in text
        return known and (has_tools or not self.part.needs_tools)

    def act(self, text: str, id: str) -> Call | str:
        if self._tries:
            result = text.rpartition(self.ids[-1])[2]
            if self._left[0].until in result or self._tries == _MOST_TRIES:
                self._left, self._tries = self._left[1:], 0
            else:
                time.sleep(1)
        if not self._left:
            self.answered.set()
            return self.part.answer
        self._tries += 1
        self.ids.append(id)
        return self._left[0]


class ScriptedModel(ThreadingHTTPServer):
    """Plays the first part for the agent, and any others for its subagents."""

    def __init__(self, parts: list[Part]):
        super().__init__(ADDRESS, _Handler)
        self.requests: list[Request] = []
        self._actors = [_Actor(part) for part in parts]
        self._lock = threading.Lock()

    def reply_to(self, body: dict, id: str, credential: str) -> Call | str | int:
        """A call, an answer, or the status of an error."""
        text = "\n".join(_strings(body))
        has_tools = body.get("tools") or "additional_tools" in text
        with self._lock:
            actor = next((actor for actor in self._actors if actor.is_asked(text, has_tools)), None)
            self.requests.append(Request(actor.part.task if actor else "", text, body, credential))
            reply = actor.act(text, id) if actor else "OK"
        if actor:
            time.sleep(actor.part.delay)
            if actor.part.status != 200:
                return actor.part.status
        if actor and actor.answered.is_set():
            # A client may end, and take its subagents with it, as soon as it has its answer.
            for helper in self._actors[self._actors.index(actor) + 1 :]:
                helper.answered.wait(_HELPERS_SECONDS)
        return reply


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        # A result's id goes first, so that what follows the last mention of an id is that call's result.
        for key in sorted(value, key=lambda key: not key.endswith("_id")):
            yield from _strings(value[key])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _message_events(reply, id, model):
    if isinstance(reply, Call):
        opening = {"type": "tool_use", "id": f"toolu_{id}", "name": reply.tool, "input": {}}
        rest, reason = {"type": "input_json_delta", "partial_json": json.dumps(reply.input)}, "tool_use"
    else:
        opening = {"type": "text", "text": ""}
        rest, reason = {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 50, "output_tokens": 10}
    head = {"type": "message", "id": f"msg_{id}", "model": model, "role": "assistant", "usage": usage}
    return [
        {"type": "message_start", "message": {**head, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": rest},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _response_events(reply, id, model):
    if isinstance(reply, Call):
        item = {"call_id": f"call_{id}", "name": reply.tool}
        if reply.namespace:
            item["namespace"] = reply.namespace
        if isinstance(reply.input, str):
            item.update(type="custom_tool_call", input=reply.input)
        else:
            item.update(type="function_call", arguments=json.dumps(reply.input))
    else:
        words = {"type": "output_text", "text": reply}
        item = {"type": "message", "role": "assistant", "id": f"msg_{id}", "content": [words]}
    response = {"id": f"resp_{id}", "model": model}
    usage = {"input_tokens": 50, "output_tokens": 10, "total_tokens": 60}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _gemini_events(reply, id, model):
    if isinstance(reply, Call):
        part = {"functionCall": {"id": f"call_{id}", "name": reply.tool, "args": reply.input}}
    else:
        part = {"text": reply}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 50, "candidatesTokenCount": 10, "totalTokenCount": 60}
    return [{"candidates": [candidate], "usageMetadata": usage, "responseId": id}]


_APIS = {
    "/v1/messages": _message_events,
    "/v1/responses": _response_events,
    f"/v1beta/models/{GEMINI}:streamGenerateContent": _gemini_events,
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Turn down a WebSocket in the way that makes Codex use plain HTTP."""
        self.protocol_version = "HTTP/1.1"
        self.send_error(426 if self.headers["Upgrade"] else 404)

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.headers["Content-Encoding"] == "zstd":
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        events = _APIS.get(urlsplit(self.path).path)
        if events is None:
            self.send_error(404)
            return
        body, id = json.loads(data), uuid.uuid4().hex[:16]
        reply = self.server.reply_to(
            body, id, self.headers["x-api-key"] or self.headers["authorization"] or ""
        )
        if isinstance(reply, int):
            self.send_error(reply)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(reply, id, body.get("model")):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        """Keep requests out of the command's stderr."""
