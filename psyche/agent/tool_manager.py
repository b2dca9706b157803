"""Which tools the model is given: Psyche's own and the MCP servers', less those that the user turned off."""

import asyncio
from collections.abc import Callable
from typing import Literal, Self

from psyche.agent.servers.server import ToolServer
from psyche.agent.servers.server_tool import server_tool
from psyche.agent.tool_index import SEPARATOR
from psyche.agent.toolbox import Toolbox
from psyche.config import Settings, load_settings
from psyche.config_writer import refuse_if_overridden, save_settings
from psyche.home import Home
from psyche.text import quoted
from psyche.types.calls import ToolSchema

LISTING_WAIT_SECONDS = 10

NameList = Literal["disabled", "allowed"]


def whole_server(name: str) -> str:
    """What stands in `tools.disabled` for a server and all its tools."""
    return f"{name}{SEPARATOR}*"


class ToolManager:
    """The toolbox changes only in `apply`, since a change has the model read its whole prompt again."""

    def __init__(self, toolbox: Toolbox, home: Home, settings: Settings) -> None:
        self.toolbox = toolbox
        self.disabled = set(settings.tools.disabled)
        self.allowed = set(settings.tools.allowed)
        self.on_started: Callable[[ToolServer], None] = lambda _: None
        """Called when a server has listed its tools, or has failed to."""
        self.servers = [
            ToolServer(name, entry, home, lambda server: self.on_started(server))
            for name, entry in sorted(settings.mcp_servers.items())
        ]
        self._config = home.config
        self._enabled = settings.tools.enabled
        self._applied: dict[str, object] = {}
        self.apply()

    async def __aenter__(self) -> Self:
        self.list_new_servers()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self.on_started = lambda _: None
        await asyncio.gather(*(server.stop() for server in self.servers))

    def is_on(self, server: ToolServer) -> bool:
        return self._enabled and whole_server(server.name) not in self.disabled

    def is_applied(self, server: ToolServer) -> bool:
        """Whether the toolbox has the server's tools as they were last listed."""
        return self._applied.get(server.name) == server.tools

    def wanted_from_servers(self) -> list[ToolSchema]:
        """The servers' tools that the model would be given after `apply`."""
        listed = (tool for server in filter(self.is_on, self.servers) for tool in server.tools or ())
        return [tool.schema for tool in listed if not tool.fault and tool.schema.name not in self.disabled]

    def apply(self) -> None:
        servers = list(filter(self.is_on, self.servers))
        tools = [
            server_tool(server, listed, lambda name: name in self.allowed)
            for server in servers
            for listed in server.tools or ()
            if not listed.fault
        ]
        self.toolbox.offer(tools, disabled=self.disabled)
        self._applied = {server.name: server.tools for server in servers}

    def list_new_servers(self) -> None:
        """Starts, in the background, each server whose tools are not known yet."""
        for server in self.servers:
            if self.is_on(server) and server.tools is None:
                server.start()

    async def wait_for_new_servers(self) -> list[str]:
        """For a command that sends one message. Returns a warning for each server that it must do without.

        A server that is waited for in vain is never waited for again, until it has listed its tools.
        """
        new = [server for server in self.servers if self.is_on(server) and server.tools is None]
        awaited = [server for server in new if server.state == "starting" and not server.known_to_be_slow]
        if awaited:
            await asyncio.wait([server.start() for server in awaited], timeout=LISTING_WAIT_SECONDS)
        for server in awaited:
            if server.tools is None and server.state == "starting":
                server.remember_as_slow()
        self.apply()
        return [
            server.failure
            or f"The MCP server {server.name} is slow to list its tools. The chat waits longer."
            for server in new
            if server.tools is None
        ]

    def misnamed(self) -> list[str]:
        """A warning for each name in the settings that is no tool's, and so has no effect."""
        of_servers = {tool.schema.name for server in self.servers for tool in server.tools or ()}
        own = {tool.schema.name for tool in self.toolbox.tools}
        wholes = {whole_server(server.name) for server in self.servers}
        not_listed = tuple(server.name + SEPARATOR for server in self.servers if server.tools is None)
        settings = [
            ("disabled", self.disabled, of_servers | own | wholes, "no tool"),
            ("allowed", self.allowed, of_servers, "no tool of an MCP server"),
        ]
        return [
            f"`tools.{setting}` has {quoted(name)}, which is {what}. Correct it, or take it out."
            for setting, names, known, what in settings
            for name in sorted(names - known)
            if not name.startswith(not_listed)
        ]

    async def restart(self, server: ToolServer) -> None:
        """Starts a server again, as config.toml now describes it."""
        entry = load_settings(self._config, {}).mcp_servers.get(server.name)
        await server.stop()
        if entry:
            server.configure(entry)
        server.start()

    def toggle(self, setting: NameList, name: str) -> None:
        """Adds a name to a list in config.toml or takes it out, and keeps what another window has saved."""
        key, names = f"tools.{setting}", self.disabled if setting == "disabled" else self.allowed
        refuse_if_overridden([key])
        saved = [other for other in getattr(load_settings(self._config, {}).tools, setting) if other != name]
        save_settings(self._config, {key: saved if name in names else [*saved, name]})
        names ^= {name}
