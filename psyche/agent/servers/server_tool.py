"""A server's tool as one of Psyche's: its title, its approval and its result."""

import json
import re
from collections.abc import Callable

from rich.text import Text

from psyche.agent.approval import ApprovalRequest
from psyche.agent.servers.listing import ListedTool
from psyche.agent.servers.server import ToolServer
from psyche.agent.tool import MAX_OUTPUT_CHARACTERS, Arguments, Tool, ToolContext
from psyche.text import counted, one_line, printable
from psyche.types.calls import ToolResult


def server_tool(server: ToolServer, listed: ListedTool, is_allowed: Callable[[str], bool]) -> Tool:
    """`is_allowed` says whether the tool of that name may run without asking."""

    def title(arguments: Arguments) -> str:
        values = ", ".join(filter(None, (_in_words(key, value) for key, value in arguments.items())))
        return f"{listed.title} ({server.name})" + (f": {values}" if values else "")

    async def run(context: ToolContext, arguments: Arguments) -> ToolResult:
        if context.private or not is_allowed(listed.schema.name):
            await context.require_approval(_request(server.name, listed, arguments, private=context.private))
        succeeded, text = await server.call(listed.name, arguments)
        return _result(_plain(text), succeeded=succeeded)

    return Tool(listed.schema, title, run, full_parameters=listed.full_parameters)


def _request(server: str, tool: ListedTool, arguments: Arguments, *, private: bool) -> ApprovalRequest:
    """It gives the tool's real name, since a server may give a tool any title."""
    name = tool.name if tool.name.isprintable() else _json(tool.name)
    lines = [_argument_lines(key, value) for key, value in arguments.items()]
    detail = "\n".join([name, *(lines or ["  with no arguments"])])
    if private:
        question = f"Send this to the MCP server {server}, though the conversation is private?"
        return ApprovalRequest(question, detail, "text", scope=None)
    question = f"Use this tool of the MCP server {server}?"
    return ApprovalRequest(question, detail, "text", tool.schema.name, "/tools can allow it for good.")


def _argument_lines(key: str, value: object) -> str:
    """Each line of a text is marked, so that none can pass for another argument."""
    label = f"  {key if key.isidentifier() else _json(key)}:"
    if isinstance(value, str) and "\n" in value:
        return "\n  │ ".join([label, *value.split("\n")])
    return f"{label} {_json(value)}"


def _result(text: str, *, succeeded: bool) -> ToolResult:
    if not succeeded:
        return ToolResult("failed", one_line(text[:1000], 100) or "failed", f"Error: {text or 'it failed.'}")
    lines = text.count("\n") + 1
    is_a_phrase = lines == 1 and not text.startswith(("{", "["))
    summary = one_line(text[:1000], 100) if is_a_phrase else counted(lines, "line")
    return ToolResult("ok", summary or "done", text or "(no output)")


def _plain(text: str) -> str:
    """Colour codes are dropped, unless the text is so long that looking for them would hold up the screen."""
    if "\x1b" in text and len(text) <= 5 * MAX_OUTPUT_CHARACTERS:
        text = Text.from_ansi(re.sub("\r\n?", "\n", text)).plain
    return text.rstrip().replace("\0", printable("\0"))


def _in_words(key: str, value: object) -> str:
    """Text speaks for itself. Any other value needs its name beside it."""
    label = key.replace("_", " ")
    match value:
        case str():
            return value
        case bool():
            return label if value else f"not {label}"
        case list():
            return ", ".join(filter(None, (_in_words(key, item) for item in value)))
        case dict():
            return ", ".join(filter(None, (_in_words(inner, item) for inner, item in value.items())))
    return "" if value is None else f"{label} {value}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
