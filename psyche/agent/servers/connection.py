"""One session with a server, through the official SDK. Importing this takes a second."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
import mcp
from mcp import types
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from psyche import __version__
from psyche.agent.servers.errors import ServerError, SessionExpiredError
from psyche.agent.servers.transports import SESSION_EXPIRED, HttpTransport, ProgramTransport
from psyche.agent.tool import Arguments
from psyche.config import McpServerSettings

_MOST_TOOLS = 500
_MOST_PAGES = 100
_CLOSE_SECONDS = 2

# The SDK logs what servers send. Without a handler, that would be printed on the terminal.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Connection:
    """It starts to connect when it is made. Its errors may quote the server, secrets and all."""

    def __init__(self, settings: McpServerSettings, folder: Path) -> None:
        self._transport = HttpTransport(settings) if settings.url else ProgramTransport(settings, folder)
        self._client: mcp.Client | None = None
        self._settled = asyncio.Event()
        self._error: Exception | None = None
        self._page: dict[str, Any] = {}
        self._holder = asyncio.create_task(self._hold())

    @property
    def failure(self) -> str:
        """Why the session is of no more use. Empty while it is."""
        return self._explain(self._error) if self._error else self._transport.failure

    async def close(self) -> None:
        if not self._holder.cancelling():  # A second cancellation cuts the SDK's shutdown short.
            self._holder.cancel()
        while not (await asyncio.wait([self._holder], timeout=_CLOSE_SECONDS))[0]:
            self._holder.cancel()  # An HTTP server may never answer the farewell.

    async def list_tools(self) -> list[Any]:
        """The tools as the server wrote them, because the SDK refuses a whole page for one malformed tool."""
        client, cursor = await self._connected(), None
        tools: list[Any] = []
        try:
            for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
                self._page = {}
                with suppress(ValidationError):
                    await client.list_tools(cursor=cursor)
                tools += self._page["tools"]
                if not (cursor := self._page.get("nextCursor")) or len(tools) >= _MOST_TOOLS:
                    break
        except Exception as error:
            raise ServerError(self._explain(error)) from None
        return tools[:_MOST_TOOLS]

    async def call(self, name: str, arguments: Arguments) -> tuple[bool, str]:
        """Whether the call succeeded, and its result as text. The SDK tells the server of a cancellation."""
        client = await self._connected()
        try:
            result = await client.call_tool(name, arguments)
        except Exception as error:
            if self._transport.failure == SESSION_EXPIRED:
                raise SessionExpiredError(SESSION_EXPIRED) from None
            if isinstance(error, ConnectionClosedError):
                self._error = self._error or error
            raise ServerError(self._explain(error)) from None
        parts = [_as_text(block) for block in result.content]
        has_text = any(isinstance(block, types.TextContent) for block in result.content)
        if result.structured_content is not None and not has_text:
            parts.append(json.dumps(result.structured_content, ensure_ascii=False))
        return not result.is_error, "\n".join(parts)

    async def _connected(self) -> mcp.Client:
        await self._settled.wait()
        if self._client is None:
            raise ServerError(self.failure or "was stopped.")
        return self._client

    async def _hold(self) -> None:
        """Keeps the session open until cancelled. One task must both enter and leave the SDK's client."""
        try:
            async with mcp.Client(
                self._transport.open(),
                client_info=types.Implementation(name="psyche", version=__version__),
                middleware=[self._keep_page],
                validate_tool_results=False,
            ) as self._client:
                self._settled.set()
                await asyncio.Event().wait()
        except Exception as error:
            self._error = error
        finally:
            self._client = None
            self._settled.set()

    async def _keep_page(
        self, message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]
    ) -> dict[str, Any]:
        result = await send(message)
        if message.method == "tools/list":
            self._page = result
        return result

    def _explain(self, error: BaseException) -> str:
        """Completes a sentence that begins with the server's name."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if failure := self._transport.failure:
            return failure
        match error:
            case httpx2.ConnectError() | httpx2.ConnectTimeout():
                return f"cannot be reached ({error or 'no answer'}). Check that it is running at its `url`."
            case ConnectionClosedError() | httpx2.RequestError():
                return "closed the connection."
            case MCPError():
                return f"answered with an error: {error.message}"
            case OSError():
                return f"could not start: {error.strerror}."
        return f"gave an answer that Psyche cannot use ({type(error).__name__})."


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.EmbeddedResource():
            return f"[{block.resource.uri} is left out, since it is not text]"
        case types.ResourceLink():
            return f"[a link to {block.name}: {block.uri}]"
    return f"[{block.mime_type} is left out, since it is not text]"
