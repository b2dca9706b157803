"""An MCP server with awkward tools, on pipes or on loopback. It does without the SDK, so as to start at once.

As a program it takes a file in which to record what it receives, and then any of the words in `main`.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOOKING = {
    "outside": True,
    "guests": [{"name": "Ann", "age": 7, "friend": {"name": "Bo"}}],
    "menu-link": "https://inn.example/menu",
    "title": "3",
}
_BOOKING_SCHEMA = {
    "type": "object",
    "properties": {
        "outside": {"type": "boolean"},
        "guests": {"type": "array", "items": {"$ref": "#/$defs/Guest"}, "minItems": 1},
        "menu-link": {"type": "string", "pattern": "^https://"},
        "title": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        "anything": True,
    },
    "required": ["outside", "guests"],
    "$defs": {
        "Guest": {
            "type": "object",
            "properties": {
                "name": {"type": "string"},
                "age": {"type": "integer"},
                "friend": {"$ref": "#/$defs/Guest"},
            },
            "required": ["name"],
        }
    },
}
_TEXT = {"type": "object", "properties": {"text": {"type": "string"}}}
TOOLS = [
    {"name": "book a/table", "description": "Book a table.", "inputSchema": _BOOKING_SCHEMA},
    {"name": "echo", "description": "Say [b]it\x1b[31m back.", "inputSchema": _TEXT},
    *(
        {"name": name, "inputSchema": _TEXT}
        for name in ("read_file", "environment", "hang", "crash", "flood", "picture", "refuse")
    ),
    {"name": "bad_type", "inputSchema": {"type": "object", "properties": {"a": {"type": "text"}}}},
    {"name": "bad_reference", "inputSchema": {"properties": {"a": {"$ref": "other.json"}}}},
    {"name": "no_schema"},
]


def answer(message):
    """The response to a message, or None if it gets none."""
    parameters = message.get("params", {})
    match message.get("method"):
        case "initialize":
            result = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "inn", "version": "1"},
            }
        case "tools/list" if "cursor" in parameters:
            result = {"tools": TOOLS[3:]}
        case "tools/list":
            result = {"tools": TOOLS[:3], "nextCursor": "rest"}
        case "tools/call" if parameters["name"] != "hang":
            result = _call(parameters["name"], parameters["arguments"])
        case "server/discover":
            return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "Unknown"}}
        case _:
            return None
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


def _call(name, arguments):
    text = arguments.get("text", json.dumps(arguments))
    match name:
        case "environment":
            text = json.dumps(dict(os.environ))
        case "flood":
            text = "x" * int(text)
        case "crash":
            sys.exit(f"Error: the key {os.environ.get('KEY')} is wrong")
        case "picture":
            return {"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}
    return {"content": [{"type": "text", "text": text}], "isError": name == "refuse"}


def main(record, *manners):
    pids = [os.getpid()]
    if "stubborn" in manners:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        pids.append(subprocess.Popen(["sleep", "600"]).pid)
    with open(record, "a", buffering=1) as file:  # noqa: PTH123
        print(json.dumps({"pids": pids}), file=file)
        for line in sys.stdin:
            file.write(line)
            if "noisy" in manners:
                print("\x1b[2Jnoise\n" * 10_000, file=sys.stderr)
                print('noise\n{"not": "a message"}\n' * 5000, end="a line left open")
            if "silent" not in manners and (response := answer(json.loads(line))):
                print(json.dumps(response), flush=True)
    if "stubborn" in manners:
        time.sleep(600)


class Program:
    """This file as an entry in config.toml, and what it has received."""

    def __init__(self, folder, *manners, **env):
        self._record = folder / "received.jsonl"
        arguments = ["-I", "-S", __file__, str(self._record), *manners]
        self.entry = {"command": sys.executable, "args": arguments, "env": env}

    def _lines(self):
        text = self._record.read_text() if self._record.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    @property
    def pids(self):
        return [pid for line in self._lines() for pid in line.get("pids", ())]

    def received(self, method):
        return [line for line in self._lines() if line.get("method") == method]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer open-sesame":
            self._respond(401)
        elif self.headers.get("Mcp-Session-Id", self.server.session) != self.server.session:
            self._respond(400)
        elif response := answer(message):
            self._respond(200, json.dumps(response).encode())
        else:
            self._respond(202)

    def _respond(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Mcp-Session-Id", self.server.session)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *_): ...


@contextmanager
def over_http():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.session, server.url = "first", f"http://127.0.0.1:{server.server_port}/mcp"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
