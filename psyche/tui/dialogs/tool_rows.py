"""The rows of `/tools`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from textual.content import Content

from psyche.agent import tool_index
from psyche.agent.servers.listing import ListedTool
from psyche.agent.servers.server import ToolServer
from psyche.agent.tool_index import Form, tokens_in_full
from psyche.agent.tool_manager import ToolManager, whole_server
from psyche.text import counted, one_line, printable
from psyche.types.calls import SMALLEST_WINDOW_FOR_TOOLS, ToolSchema

_NAME_CELLS = 36
_STATE_COLOURS = {"running": "$success", "starting": "$warning", "failed": "$error"}
_STATE_DETAILS = {
    "not started": "It starts when the model first calls one of its tools.",
    "starting": "It is starting, and then lists its tools.",
    "running": "It is stopped when you quit.",
}


@dataclass(frozen=True)
class Row:
    line: Content
    detail: str
    name: str = ""
    """What stands for the row in `tools.disabled`. Empty if it cannot be turned off."""
    can_be_allowed: bool = False
    server: ToolServer | None = None
    """Set only in a server's own row."""


@dataclass(frozen=True)
class ToolTable:
    summary: str
    rows: list[Row]


def tool_table(manager: ToolManager, window: int, *, enabled: bool, always: Collection[str]) -> ToolTable:
    """`always` has the tools for which the user has answered "always" since the launch."""
    own = [tool.schema for tool in manager.toolbox.tools]
    own_tokens = sum(tokens_in_full(schema) for schema in own if schema.name not in manager.disabled)
    offered = manager.wanted_from_servers()
    form = tool_index.form_for(offered, window)
    rows = [
        *(row for server in manager.servers for row in _server_rows(server, manager, form, always)),
        Row(
            _heading("Psyche's own", own_tokens),
            "The tools of an MCP server are added under [mcp_servers.NAME] in config.toml.",
        ),
        *(_own_row(schema, is_on=schema.name not in manager.disabled) for schema in own),
    ]
    if not enabled:
        return ToolTable("All tools are off. /settings turns them on.", rows)
    if window < SMALLEST_WINDOW_FOR_TOOLS:
        return ToolTable(
            f"All tools are off: the window is under {SMALLEST_WINDOW_FOR_TOOLS:,} tokens.", rows
        )
    summary = f"About {own_tokens + (form.tokens(offered) if form else 0):,} of {window:,} tokens."
    if offered:
        how = f"are given {form.label}" if form else "do not fit"
        summary += f" The servers' tools {how}."
    if failed := [server.name for server in manager.servers if server.state == "failed"]:
        summary += f"\nFailed: {', '.join(failed)}."
    return ToolTable(summary, rows)


def _own_row(schema: ToolSchema, *, is_on: bool) -> Row:
    return Row(_line(schema.name, tokens_in_full(schema), is_on=is_on), schema.description, schema.name)


def _server_rows(
    server: ToolServer, manager: ToolManager, form: Form | None, always: Collection[str]
) -> Iterator[Row]:
    name = whole_server(server.name)
    if not manager.is_on(server):
        yield Row(_heading(server.name, None, "off"), "It is never started.", name, server=server)
        return
    tools = server.tools or ()
    wanted = [tool.schema for tool in tools if not tool.fault and tool.schema.name not in manager.disabled]
    tokens = sum(map(form.tokens_of_entry, wanted)) if form and tools else None
    count = "" if server.tools is None else f"{counted(len(tools), 'tool')}. "
    detail = server.failure if server.state == "failed" else count + _STATE_DETAILS[server.state]
    yield Row(_heading(server.name, tokens, server.state), detail, name, server=server)
    yield from (_server_tool_row(tool, manager, form, always) for tool in tools)


def _server_tool_row(
    tool: ListedTool, manager: ToolManager, form: Form | None, always: Collection[str]
) -> Row:
    schema = tool.schema
    if tool.fault:
        line = Content.assemble(("  ✗ ", "$error"), _name(tool.name, _NAME_CELLS), "   cannot be used")
        return Row(line, f"It is left out, because {tool.fault}.", schema.name)
    tokens, in_full = form.tokens_of_entry(schema) if form else 0, tokens_in_full(schema)
    remark = "allowed for now" if schema.name in always else "asks"
    if schema.name in manager.allowed:
        remark = "allowed"
    line = _line(tool.name, tokens, is_on=schema.name not in manager.disabled, remark=remark)
    cost = "" if tokens == in_full else f", {in_full:,} tokens when looked up"
    return Row(line, f"{schema.name}{cost}\n{schema.description}", schema.name, can_be_allowed=True)


def _heading(name: str, tokens: int | None, state: str = "") -> Content:
    cost = "" if tokens is None else f"{tokens:,} tokens"
    return Content.assemble(
        (_name(name, _NAME_CELLS + 4), "bold"),
        (f"{cost:>13}   ", "bold"),
        (state, _STATE_COLOURS.get(state, "")),
    )


def _line(name: str, tokens: int, *, is_on: bool, remark: str = "") -> Content:
    text = (
        f"  {'●' if is_on else '○'} {_name(name, _NAME_CELLS)}{tokens:>6,}{'':10}{remark if is_on else 'off'}"
    )
    return Content(text) if is_on else Content.styled(text, "dim")


def _name(name: str, cells: int) -> str:
    return Content(printable(one_line(name, 200))).truncate(cells, ellipsis=True, pad=True).plain
