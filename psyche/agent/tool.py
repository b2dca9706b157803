"""What a tool is, and what it works with."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from psyche.agent.approval import ApprovalRequest, Approver
from psyche.agent.workspace import Workspace
from psyche.clients.client import Client
from psyche.types.calls import ToolResult, ToolSchema

MAX_OUTPUT_CHARACTERS = 20_000


class ToolError(Exception):
    """Tells the model what was wrong with its call."""


class ToolContext:
    """One call's surroundings."""

    def __init__(
        self, call_id: str, client: Client, workspace: Workspace, approver: Approver, seconds: float
    ) -> None:
        self.call_id = call_id
        self.client = client
        self.workspace = workspace
        self.seconds = seconds
        self.deadline = asyncio.timeout(seconds)
        self.waited = 0.0
        self.partial_output: Callable[[], str] = str
        """The output to report if the tool is stopped."""
        self._approver = approver

    async def require_approval(self, request: ApprovalRequest) -> None:
        """Raises DeniedError. The time that the user takes is not the tool's."""
        clock = asyncio.get_running_loop().time
        began = clock()
        self.deadline.reschedule(None)
        try:
            await self._approver.require(request)
        finally:
            self.waited += clock() - began
        self.deadline.reschedule(clock() + self.seconds)


@dataclass(frozen=True)
class Tool:
    schema: ToolSchema
    title: Callable[..., str]
    """Takes the arguments, and says what is being done."""
    run: Callable[..., Awaitable[ToolResult]]
    """Takes a `ToolContext` and the arguments."""


def schema(name: str, description: str, /, *, optional: tuple[str, ...] = (), **types: str) -> ToolSchema:
    parameters: dict[str, Any] = {
        "type": "object",
        "properties": {key: {"type": kind} for key, kind in types.items()},
        "required": [key for key in types if key not in optional],
    }
    return ToolSchema(name, description, parameters)


def bounded(result: ToolResult) -> ToolResult:
    text, half = result.output, MAX_OUTPUT_CHARACTERS // 2
    if len(text) <= MAX_OUTPUT_CHARACTERS:
        return result
    output = f"{text[:half]}\n[cut: {len(text) - 2 * half:,} characters are left out]\n{text[-half:]}"
    return replace(result, summary=f"{result.summary}, cut", output=output)
