"""One configured server: its tools, its state, and starting it when it is needed."""

import asyncio
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from psyche import log
from psyche.agent.servers.cache import ListingCache
from psyche.agent.servers.errors import ServerError, SessionExpiredError
from psyche.agent.servers.listing import ListedTool, read_listing
from psyche.agent.servers.redaction import Redactor
from psyche.agent.tool import Arguments, ToolError
from psyche.config import McpServerSettings
from psyche.home import Home
from psyche.text import one_line, printable

if TYPE_CHECKING:
    from psyche.agent.servers.connection import Connection

State = Literal["not started", "starting", "running", "failed"]

START_SECONDS = 60
"""Long enough for a launcher such as `npx` to download the server first."""


class ToolServer:
    def __init__(
        self, name: str, settings: McpServerSettings, home: Home, on_started: Callable[["ToolServer"], None]
    ) -> None:
        """`on_started` is called whenever a start has ended, whether it went well or not."""
        self.name = name
        self._home = home
        self._on_started = on_started
        self.configure(settings)
        cached = self._cache.read()
        self.tools: tuple[ListedTool, ...] | None = cached.tools if cached else None
        """None until the server has listed its tools, in this run or an earlier one."""
        self.known_to_be_slow = cached is not None and cached.tools is None
        self._connection: Connection | None = None
        self._starting: asyncio.Task[None] | None = None
        self._start_failure = ""

    def configure(self, settings: McpServerSettings) -> None:
        """For a server that is not running."""
        self._settings = settings
        self._redactor = Redactor(settings)
        self._cache = ListingCache(self._home.tool_lists, self.name, settings)

    @property
    def state(self) -> State:
        if self._starting and not self._starting.done():
            return "starting"
        if self.failure:
            return "failed"
        return "running" if self._connection else "not started"

    @property
    def failure(self) -> str:
        reason = self._start_failure or (self._connection.failure if self._connection else "")
        return reason and self._sentence(reason)

    def start(self) -> asyncio.Task[None]:
        """Starts the server unless it is starting or running, and lists its tools. The task never raises."""
        if self._starting is None or self.state in ("not started", "failed"):
            self._starting = asyncio.create_task(self._start())
        return self._starting

    async def stop(self) -> None:
        if self._starting:
            self._starting.cancel()
            await asyncio.wait([self._starting])
        await self._disconnect()
        self._start_failure = ""

    def remember_as_slow(self) -> None:
        self._cache.write(None)

    async def call(self, tool: str, arguments: Arguments) -> tuple[bool, str]:
        """Whether the call succeeded, and its result. A start goes on even if the call is cancelled."""
        try:
            try:
                succeeded, text = await (await self._connected()).call(tool, arguments)
            except SessionExpiredError:
                succeeded, text = await (await self._connected()).call(tool, arguments)
        except ServerError as error:
            raise ToolError(self._sentence(str(error))) from None
        return succeeded, self._redactor.text(text)

    async def _connected(self) -> "Connection":
        await asyncio.wait([self.start()])
        if self._connection is None or self._start_failure:
            raise ServerError(self._start_failure or "was stopped.")
        return self._connection

    async def _start(self) -> None:
        self._start_failure = ""
        try:
            await self._disconnect()
            self.tools = await self._connect_and_list()
            self._cache.write(self.tools)
        except TimeoutError:
            self._start_failure = f"did not answer within {START_SECONDS} seconds."
        except ServerError as error:
            self._start_failure = str(error)
        except Exception as error:
            self._start_failure = f"could not start. {log.explain(error)}"
        if self._start_failure:
            await self._disconnect()
        asyncio.get_running_loop().call_soon(self._on_started, self)

    async def _connect_and_list(self) -> tuple[ListedTool, ...]:
        await asyncio.to_thread(importlib.import_module, "psyche.agent.servers.connection")
        from psyche.agent.servers.connection import Connection

        self._connection = Connection(self._settings, self._home.config.parent)
        async with asyncio.timeout(START_SECONDS):
            entries = await self._connection.list_tools()
        return await asyncio.to_thread(lambda: read_listing(self.name, self._redactor.json_value(entries)))

    async def _disconnect(self) -> None:
        if connection := self._connection:
            await connection.close()
            if self._connection is connection:
                self._connection = None

    def _sentence(self, reason: str) -> str:
        return printable(one_line(f"The MCP server {self.name} {self._redactor.text(reason)}", 400))
