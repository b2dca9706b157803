"""The MCP server: the agents' tools, and one unlisted tool that carries the rest of the `Client`."""

import functools
import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations

from psyche import __version__
from psyche.clients.client import Client
from psyche.clients.mcp_channel import TOOL
from psyche.clients.operations import pack_error, perform
from psyche.config import Settings
from psyche.server.api_errors import ApiError
from psyche.server.mcp_results import Outcome
from psyche.server.mcp_tools import AgentTools
from psyche.server.remote_sessions import RemoteSessions
from psyche.types.errors import InputError

_TOOL_NAMES = (
    "chat",
    "recall_memories",
    "store_memory",
    "list_agenda",
    "add_reminder",
    "get_emotion",
    "update_emotion",
    "get_status",
    "clear_context",
)
_READ_ONLY = ("recall_memories", "list_agenda", "get_emotion", "get_status")


class _ServerWithUnlistedTool(MCPServer):
    async def list_tools(self) -> list[Tool]:
        return [tool for tool in await super().list_tools() if tool.name != TOOL]


def build(client: Client, sessions: RemoteSessions, settings: Settings) -> MCPServer:
    # The SDK's own logging would print callers' text.
    server = _ServerWithUnlistedTool("psyche", version=__version__, log_level=None)
    tools = AgentTools(client, thinking=settings.model.thinking)
    for name in _TOOL_NAMES:
        hints = ToolAnnotations(
            read_only_hint=name in _READ_ONLY, destructive_hint=False, open_world_hint=False
        )
        description = " ".join((inspect.getdoc(tool := getattr(tools, name)) or "").split())
        server.add_tool(_with_tool_errors(tool), description=description, annotations=hints)

    @server.tool(TOOL)
    async def operate(
        caller: str, name: str, arguments: dict[str, Any], context: Context[Any, Any]
    ) -> Outcome:
        count = 0
        try:
            await _refuse_paths_and_urls(client, name, arguments)
            async with (
                sessions.client(caller, watching=name == "watch") as session_client,
                aclosing(perform(session_client, name, arguments)) as items,
            ):
                async for item in items:
                    count += 1
                    await context.report_progress(count, None, json.dumps(item))
        except Exception as error:
            return Outcome(count=count, error=pack_error(error))
        return Outcome(count=count, error=None)

    return server


async def _refuse_paths_and_urls(client: Client, name: str, arguments: dict[str, Any]) -> None:
    """No request may name a path or an address for this machine to open."""
    if name == "memory.import_file":
        raise InputError("A server opens no file for a caller. Run `psyche import` where the mind is.")
    if name == "documents.add":
        raise InputError("A server opens no file for a caller. Run `psyche documents add` where the mind is.")
    if name in ("models.use", "models.needs_download") and arguments.get("name") not in [
        choice.name for choice in await client.models.choices()
    ]:
        raise InputError("A server offers only the models that it lists. Choose one of those.")


def _with_tool_errors(tool: Callable[..., Awaitable[object]]) -> Callable[..., Awaitable[object]]:
    """Wraps a tool so that its failures become ToolErrors, the only errors whose text reaches the caller."""

    @functools.wraps(tool)
    async def wrapper(**arguments: object) -> object:
        try:
            return await tool(**arguments)
        except Exception as error:
            raise ToolError(str(ApiError.of(error))) from None

    return wrapper
