"""A stand-in for Hugging Face, on loopback."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.refusal = 404
        self.resumed_from = []
        self.stated_size = None
        self.corrupts = False
        self.second_half = threading.Event()
        self.second_half.set()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        data = self.server.files.get(self.path.rpartition("/")[2])
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").partition("-")[0])
        self.send_response(self.server.refusal if data is None else 206 if start else 200)
        self.send_header("X-Repo-Commit", "c" * 40)
        if data is not None:
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
        elif self.server.refusal == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        if start:
            self.server.resumed_from.append(start)
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        rest = (data or b"")[start:]
        self.send_header("Content-Length", str(self.server.stated_size or len(rest)))
        self.end_headers()
        return rest

    def do_GET(self):
        data = self.do_HEAD()
        if self.server.corrupts:
            data = data[::-1]
        with suppress(ConnectionError):
            self.wfile.write(data[: len(data) // 2])
            self.server.second_half.wait()
            self.wfile.write(data[len(data) // 2 :])

    def log_message(self, *_): ...


@contextmanager
def serving(monkeypatch):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        try:
            yield hub
        finally:
            hub.second_half.set()
            hub.shutdown()
