"""A scripted stand-in for Anthropic's and OpenAI's APIs on loopback, for the real SDKs to talk to.

with serving(monkeypatch) as server:
    server.script("a reply", Reply(status=429), lambda request: "a reply made from the request")
    ...
    assert "past text" in server.prompts[0]
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "dummy"


class Reply(NamedTuple):
    text: str = ""
    stop: str | None = "end_turn"  # None ends the stream without a last event
    status: int = 200
    input_tokens: int = 100
    output_tokens: int = 20
    cached_tokens: int = 0
    thinking: str = ""
    stall: str = ""  # "before" the headers, "midway" through the stream, or there with "keep-alive" comments
    body: bytes | None = None  # sent in place of the events


class ModelServer(ThreadingHTTPServer):
    """Gives the scripted replies in order, and the last one from then on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        self._replies = [Reply(status=500)]

    def script(self, *replies):
        """Each is a `Reply`, a reply's text, or a function from the request's JSON to either."""
        self._replies = list(replies)

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def reply_to(self, request):
        self.requests.append(request)
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(request) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


@contextmanager
def serving(monkeypatch):
    """A running server, with the environment pointing the SDK at it."""
    with ModelServer() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True)
        thread.start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._begin(200, "application/json")
        self.wfile.write(json.dumps({"data": [{"id": "tiny"}, {"id": "large"}]}).encode())

    def do_POST(self):
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        chat = self.path.endswith("/chat/completions")
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(request)
        with suppress(ConnectionError):
            has_key = self.headers["x-api-key"] == KEY or self.headers["authorization"] == f"Bearer {KEY}"
            if not (has_key or chat):
                self._fail(401)
            elif reply.status != 200:
                self._fail(reply.status)
            elif reply.stall == "before":
                self.server.closing.wait()
            elif chat and reply.body is None:
                self._chat(reply)
            else:
                self._stream(reply, request["model"])

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Location", "/elsewhere/chat/completions")  # for a status that redirects
        self.end_headers()

    def _fail(self, status):
        self._begin(status, "application/json")
        error = {"type": "error", "error": {"type": "api_error", "message": "scripted"}}
        self.wfile.write(json.dumps(error).encode())

    def _stream(self, reply, model):
        self._begin(200, "text/event-stream")
        if reply.body is not None:
            self.wfile.write(reply.body)
            return
        usage = {
            "input_tokens": reply.input_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "output_tokens": 1,
        }
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
        self._event("message_start", message={**message, "usage": usage})
        self._event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for at in range(0, len(reply.text), 16):
            delta = {"type": "text_delta", "text": reply.text[at : at + 16]}
            self._event("content_block_delta", index=0, delta=delta)
        if reply.stall:
            self._stall(reply)
        elif reply.stop is not None:
            self._event("content_block_stop", index=0)
            usage = {"output_tokens": reply.output_tokens}
            self._event("message_delta", delta={"stop_reason": reply.stop}, usage=usage)
            self._event("message_stop")

    def _chat(self, reply):
        """With no input tokens in the reply, it reports no usage."""

        def send(**chunk):
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        self._begin(200, "text/event-stream")
        send(choices=[{"delta": {"reasoning_content": reply.thinking}}])
        for at in range(0, len(reply.text), 4):
            send(choices=[{"delta": {"content": reply.text[at : at + 4]}}])
        if reply.stall:
            self._stall(reply)
        elif reply.stop is not None:
            reason = {"end_turn": "stop", "max_tokens": "length"}.get(reply.stop, reply.stop)
            send(choices=[{"delta": {}, "finish_reason": reason}])
            if reply.input_tokens:
                usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
                send(choices=[], usage=usage)

    def _stall(self, reply):
        while not self.server.closing.wait(0.05):
            self.wfile.write(b": still here\n\n" * (reply.stall == "keep-alive"))

    def _event(self, kind, **fields):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def log_message(self, *_):
        """Keep requests out of the test's stderr."""
