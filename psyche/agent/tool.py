"""What a tool is, and what it works with."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from psyche.agent.approval import ApprovalRequest, Approver
from psyche.agent.workspace import Workspace
from psyche.clients.client import Client
from psyche.types.calls import ToolResult, ToolSchema

MAX_OUTPUT_CHARACTERS = 20_000

Arguments = dict[str, Any]


class ToolError(Exception):
    """Tells the model what was wrong with its call."""


class ToolContext:
    """What a tool may use during one call, and the call's time limit."""

    def __init__(
        self,
        call_id: str,
        client: Client,
        workspace: Workspace,
        approver: Approver,
        timeout_seconds: float,
        offer_to_forget: Callable[[str], Awaitable[None]] | None = None,
        private: bool = False,
    ) -> None:
        self.call_id = call_id
        self.client = client
        self.workspace = workspace
        self.timeout_seconds = timeout_seconds
        self.offer_to_forget = offer_to_forget
        """Has the screen offer to forget some words once the reply has ended. None if there is no screen."""
        self.private = private
        """Whether the call belongs to a private conversation."""
        self.deadline = asyncio.timeout(timeout_seconds)
        self.approval_seconds = 0.0
        self.partial_output: Callable[[], str] = lambda: ""
        """Gives the output to report if the tool is stopped."""
        self._approver = approver

    async def require_approval(self, request: ApprovalRequest) -> None:
        """Raises `DeniedError` if the user refuses. The tool's time limit starts again afterwards."""
        clock = asyncio.get_running_loop().time
        began = clock()
        self.deadline.reschedule(None)
        try:
            await self._approver.require(request)
        finally:
            self.approval_seconds += clock() - began
        self.deadline.reschedule(clock() + self.timeout_seconds)


@dataclass(frozen=True)
class Tool:
    """`title` and `run` are only given arguments that fit the schema."""

    schema: ToolSchema
    title: Callable[[Arguments], str]
    """Says what a call does, for the user."""
    run: Callable[[ToolContext, Arguments], Awaitable[ToolResult]]
    refuses_unknown_arguments: bool = False
    """Acts as `"additionalProperties": false` would, without lengthening the schema in every prompt."""
    full_parameters: dict[str, Any] | None = None
    """The JSON Schema that calls are checked against, if the model is shown a simpler one."""


def builtin_tool(
    name: str,
    description: str,
    *,
    required: Mapping[str, str] = {},
    optional: Mapping[str, str | tuple[str, ...]] = {},
    title: Callable[..., str],
    run: Callable[..., Awaitable[ToolResult]],
) -> Tool:
    """Makes a tool of two functions that take its arguments by keyword. `run` takes a `ToolContext` first.

    `required` and `optional` give the JSON type of each argument, or the strings that it may be.
    """
    types = {**required, **optional}
    parameters = {
        "type": "object",
        "properties": {
            key: {"type": kind} if isinstance(kind, str) else {"type": "string", "enum": list(kind)}
            for key, kind in types.items()
        },
        "required": list(required),
    }

    def keywords(arguments: Arguments) -> Arguments:
        """JSON Schema counts 1.0 as an integer, but Python cannot index with it."""
        return {key: int(value) if types[key] == "integer" else value for key, value in arguments.items()}

    return Tool(
        ToolSchema(name, description, parameters),
        title=lambda arguments: title(**keywords(arguments)),
        run=lambda context, arguments: run(context, **keywords(arguments)),
        refuses_unknown_arguments=True,
    )


def truncate_output(result: ToolResult) -> ToolResult:
    """Cuts the middle out of an output that is too long."""
    text, half = result.output, MAX_OUTPUT_CHARACTERS // 2
    if len(text) <= MAX_OUTPUT_CHARACTERS:
        return result
    output = f"{text[:half]}\n[cut: {len(text) - 2 * half:,} characters are left out]\n{text[-half:]}"
    return replace(result, summary=f"{result.summary}, cut", output=output)
