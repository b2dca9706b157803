"""The channel to a mind that `psyche serve` offers over MCP, by HTTP or on a child's pipes."""

import asyncio
import json
import logging
import os
import shlex
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from psyche.clients.operations import Json, unpack_error
from psyche.types.errors import ConfigError, LinkError, PsycheError
from psyche.types.messages import new_id

TOOL = "psyche_operation"
"""The MCP tool that carries `Client` operations. It is unlisted, being for Psyche's screen and not agents."""

_CONNECT_SECONDS = 10
_START_SECONDS = 60

Transport = Callable[[], AbstractAsyncContextManager[Any]]

# Without a handler, the SDK's warnings would be drawn over the screen.
logging.getLogger("mcp").addHandler(logging.NullHandler())


def over_http(url: str, key: str, *, on_this_machine: bool) -> Transport:
    address = url.rstrip("/").removesuffix("/v1").removesuffix("/mcp")

    @asynccontextmanager
    async def transport() -> AsyncIterator[Any]:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
        async with httpx2.AsyncClient(
            headers=headers, timeout=timeout, trust_env=not on_this_machine
        ) as http:
            # MCP's own error for a refusal does not say why.
            response = await http.get(f"{address}/v1/models", timeout=_CONNECT_SECONDS)
            if response.status_code == 401:
                raise ConfigError(
                    f"The server at {address} refused the key. Set `server.api_key` to the one that it has."
                )
            if response.status_code != 200:
                raise ConfigError(
                    f"{address} answered with status {response.status_code}. "
                    "Check that it is `psyche serve`, "
                    f"and that its `server.allowed_hosts` has {urlsplit(address).hostname}."
                )
            async with streamable_http_client(
                f"{address}/mcp", http_client=http, max_sse_event_size=None
            ) as streams:
                yield streams

    return transport


def over_pipes(command: str, log: Path) -> Transport:
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        raise ConfigError(
            'Give --mcp-server one command in quotes, such as "ssh host psyche serve --mcp".'
        ) from None

    @asynccontextmanager
    async def transport() -> AsyncIterator[Any]:
        with log.open("a") as errors:
            parameters = mcp.StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
            async with stdio_client(parameters, errors) as streams:
                yield streams

    return transport


class McpChannel:
    def __init__(self, transport: Transport, name: str, advice: str = "Check that it is running.") -> None:
        """The channel reconnects on the first call after a lost connection."""
        self._transport = transport
        self._name = name
        self._advice = advice
        self._id = new_id()
        self._connecting = asyncio.Lock()
        self._connection: tuple[mcp.Client, asyncio.Task[None]] | None = None

    async def open(self) -> mcp.Client:
        async with self._connecting:
            if self._connection is None or self._connection[1].done() or self._connection[1].cancelling():
                opened: asyncio.Future[mcp.Client] = asyncio.get_running_loop().create_future()
                holder = asyncio.create_task(self._hold_session(opened))
                try:
                    self._connection = await asyncio.wait_for(opened, _START_SECONDS), holder
                except BaseException as error:
                    holder.cancel()
                    raise self._unreachable_error() if isinstance(error, TimeoutError) else error from None
            return self._connection[0]

    async def close(self) -> None:
        if self._connection:
            self._connection[1].cancel()
            await asyncio.wait([self._connection[1]])

    async def __call__(self, name: str, arguments: Mapping[str, Json]) -> AsyncGenerator[Json]:
        """Runs an operation on the server, and yields its items.

        Items arrive as MCP progress notifications. The tool's result can overtake them, so it says how many
        to wait for.
        """
        session = await self.open()
        items: asyncio.Queue[str | None] = asyncio.Queue()

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            items.put_nowait(message)

        call = asyncio.create_task(
            session.call_tool(
                TOOL, {"caller": self._id, "name": name, "arguments": arguments}, progress_callback=progress
            )
        )
        call.add_done_callback(lambda _: items.put_nowait(None))
        received, outcome = 0, None
        try:
            while outcome is None or received < outcome["count"]:
                if item := await items.get():
                    received += 1
                    yield json.loads(item)
                else:
                    outcome = self._outcome(call, session)
        finally:
            call.cancel()
            await asyncio.wait([call])
        if outcome["error"]:
            raise unpack_error(outcome["error"])

    def _outcome(self, call: "asyncio.Task[mcp.types.CallToolResult]", session: mcp.Client) -> Json:
        if call.cancelled() or call.exception():
            if self._connection and self._connection[0] is session and not self._connection[1].cancelling():
                self._connection[1].cancel()
            raise self._unreachable_error()
        if call.result().is_error:
            raise ConfigError(f"{self._name} is not a Psyche of this version. Check the address or command.")
        return call.result().structured_content

    async def _hold_session(self, opened: "asyncio.Future[mcp.Client]") -> None:
        """Keeps the MCP session open until cancelled. One task must both enter and leave the SDK's client."""
        try:
            async with mcp.Client(self._transport(), validate_tool_results=False) as session:
                opened.set_result(session)
                await asyncio.Event().wait()
        except Exception as error:
            if not opened.done():
                opened.set_exception(error if isinstance(error, PsycheError) else self._unreachable_error())

    def _unreachable_error(self) -> LinkError:
        return LinkError(f"{self._name} cannot be reached. {self._advice}")
