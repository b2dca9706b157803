"""The tools on offer, and checking a call against them."""

from typing import Any

from psyche.agent.tool import Tool, ToolError
from psyche.agent.tools import editing, memory, reading, search, shell
from psyche.text import one_line
from psyche.types.calls import ToolCall

_TOOLS = {
    tool.schema.name: tool
    for tool in (
        reading.READ_FILE,
        editing.WRITE_FILE,
        editing.EDIT_FILE,
        reading.LIST_DIRECTORY,
        search.SEARCH,
        shell.EXECUTE_BASH,
        memory.RECALL_MEMORIES,
        memory.STORE_MEMORY,
    )
}
_PYTHON_TYPES: dict[object, type] = {"string": str, "integer": int}

SCHEMAS = tuple(tool.schema for tool in _TOOLS.values())


def resolve(call: ToolCall) -> tuple[Tool, dict[str, Any]]:
    if call.fault:
        raise ToolError(f"The call could not be read: {call.fault}. Write it again.")
    if call.name not in _TOOLS:
        raise ToolError(f"There is no tool {call.name}. The tools are {', '.join(_TOOLS)}.")
    tool = _TOOLS[call.name]
    types = tool.schema.types
    arguments = {key: value for key, value in call.arguments.items() if value is not None}
    if missing := [key for key in tool.schema.required if key not in arguments]:
        raise ToolError(f"{call.name} needs {' and '.join(missing)}.")
    for key, value in arguments.items():
        if key not in types:
            raise ToolError(f"{call.name} takes no {key}. It takes {', '.join(types)}.")
        if type(value) is not _PYTHON_TYPES[types[key]]:
            raise ToolError(f"{key} must be of type {types[key]}.")
        if isinstance(value, str) and "\0" in value:
            raise ToolError(f"{key} must not hold a NUL character.")
    return tool, arguments


def describe(call: ToolCall) -> str:
    """For the user: what the call does, in a line."""
    try:
        tool, arguments = resolve(call)
    except ToolError:
        return "A tool call that could not be used"
    return one_line(tool.title(**arguments), 200)
