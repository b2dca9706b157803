"""An OpenAI-compatible server on loopback that says what it is told to."""

import json
import threading
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ENDLESS, HANG_UP = object(), object()


@dataclass
class Refusal:
    status: int
    message: str
    param: str | None = None
    retry_after: int | None = None


def calls(*pairs):
    """Deltas for these calls, with each one's arguments in two pieces."""
    deltas = []
    for index, (name, arguments) in enumerate(pairs):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        pieces = [{"name": name, "arguments": text[:5]}, {"arguments": text[5:]}]
        deltas += [{"tool_calls": [{"index": index, "function": piece}]} for piece in pieces]
    return deltas


class Server(ThreadingHTTPServer):
    """A script is a Refusal, or a list of texts, deltas, ENDLESS and HANG_UP."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models = [{"id": "first"}, {"id": "second"}]
        self.own_api = {}
        """The answers at paths outside /v1."""
        self.refusal_of = lambda request: None
        self.scripts = deque()
        self.requests = []
        self.key = None
        self.keys_seen = set()
        self.prompt_tokens = 0
        self.client_left = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self._admitted() and not self._answered_outside_v1():
            self._json(200, {"data": self.server.models})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self._admitted() or self._answered_outside_v1():
            return
        self.server.requests.append(request)
        script = self.server.refusal_of(request)
        script = script or (self.server.scripts.popleft() if self.server.scripts else ["Noted."])
        if isinstance(script, Refusal):
            error = {"message": script.message, "param": script.param}
            self._json(script.status, {"error": error}, script.retry_after)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            self._stream(script)
        except ConnectionError:
            self.server.client_left.set()

    def _stream(self, script):
        for step in script:
            while step is ENDLESS and not self.server.client_left.wait(0.02):
                self._event({"choices": [{"delta": {"content": " more"}}]})
            if step is HANG_UP:
                return
            self._event({"choices": [{"delta": {"content": step} if isinstance(step, str) else step}]})
        self._event({"choices": [{"delta": {}, "finish_reason": "stop"}]})
        self._event(
            {"choices": [], "usage": {"prompt_tokens": self.server.prompt_tokens, "completion_tokens": 3}}
        )
        self.wfile.write(b"data: [DONE]\n\n")

    def _answered_outside_v1(self):
        if self.path.startswith("/v1/"):
            return False
        answer = self.server.own_api.get(self.path)
        self._json(200 if answer else 404, answer or {"error": "not found"})
        return True

    def _admitted(self):
        key = self.headers["Authorization"].removeprefix("Bearer ")
        self.server.keys_seen.add(key)
        if self.server.key in (None, key):
            return True
        self._json(401, {"error": {"message": "bad key"}})
        return False

    def _event(self, value):
        self.wfile.write(f"data: {json.dumps(value)}\n\n".encode())

    def _json(self, status, value, retry_after=None):
        self.send_response(status)
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_): ...


@contextmanager
def running():
    with Server() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server
        finally:
            server.client_left.set()
            server.shutdown()
