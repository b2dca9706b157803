"""The two ways to reach a server, each with a bound on what it can send and an account of how it failed."""

import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp.client.stdio import StdioServerParameters, get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client

from psyche.agent.servers import supervisor
from psyche.agent.servers.supervisor import MAX_MESSAGE_BYTES
from psyche.config import McpServerSettings, is_loopback

SESSION_EXPIRED = "no longer knows this session."

_CONNECT_SECONDS = 10
_REPORT_BYTES = 65_536


class ProgramTransport:
    def __init__(self, settings: McpServerSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._reports: int | None = None
        self._failure = ""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        environment = get_default_environment() | self._settings.env
        command = map(os.path.expanduser, [self._settings.command, *self._settings.args])
        parameters = StdioServerParameters(
            command=sys.executable,
            args=["-I", "-S", supervisor.__file__, json.dumps(list(environment)), *command],
            env=environment,
            cwd=self._folder,
        )
        self._reports, write_end = os.pipe()
        os.set_blocking(self._reports, False)
        try:
            with os.fdopen(write_end, "w") as errors:
                async with stdio_client(parameters, errors) as streams:
                    yield streams
        finally:
            self._read_report()
            os.close(self._reports)
            self._reports = None

    @property
    def failure(self) -> str:
        """How the program ended, with its most telling last words. Empty while it runs."""
        self._read_report()
        return self._failure

    def _read_report(self) -> None:
        if self._reports is None:
            return
        with suppress(BlockingIOError, ValueError):
            report = json.loads(os.read(self._reports, _REPORT_BYTES))
            lines = [line.strip() for line in report["errors"].splitlines() if line.strip()]
            telling = [line for line in lines if "error" in line.lower()] or lines
            self._failure = report["reason"] + (f", saying: {telling[-1]}" if telling else ".")


class HttpTransport:
    def __init__(self, settings: McpServerSettings) -> None:
        self._settings = settings
        self.failure = ""
        """What was wrong with the latest response, which the SDK's own errors do not say."""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        url = self._settings.url
        headers = httpx2.Headers(self._settings.headers)
        headers["Accept-Encoding"] = "identity"  # A compressed body could be far larger than its count.
        async with (
            httpx2.AsyncClient(
                headers=headers,
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                trust_env=not is_loopback(urlsplit(url).hostname or ""),
                event_hooks={"response": [self._inspect]},
            ) as http,
            streamable_http_client(url, http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES) as streams,
        ):
            yield streams

    async def _inspect(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _BoundedStream(response.stream, self)
        if response.request.method != "POST":
            return
        status = response.status_code
        if status in (400, 404) and "mcp-session-id" in response.request.headers:
            # The protocol asks for 404, but many servers say 400, the reference ones among them.
            self.failure = SESSION_EXPIRED
        elif status in (401, 403):
            self.failure = f"refused the request (status {status}). Check its `headers`."
        elif status in (404, 405) or status >= 500:
            self.failure = f"answered with status {status}. Check that its `url` speaks Streamable HTTP."
        else:
            self.failure = ""


class _BoundedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, transport: HttpTransport) -> None:
        self._stream = stream
        self._transport = transport

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_MESSAGE_BYTES:
                self._transport.failure = f"sent over {MAX_MESSAGE_BYTES // 10**6} MB at once."
                raise httpx2.ReadError(self._transport.failure)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
