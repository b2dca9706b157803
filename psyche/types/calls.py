"""Tools, the calls that a model makes to them, and what comes back, as plain values."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["ok", "failed", "denied", "cancelled"]

SMALLEST_WINDOW_FOR_TOOLS = 2048
"""In a window of fewer tokens, the tools' descriptions would leave no room to use them."""


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of the object that holds the tool's arguments."""

    @property
    def argument_names(self) -> list[str]:
        return list(self.parameters.get("properties", ()))

    @property
    def required(self) -> list[str]:
        return list(self.parameters.get("required", ()))

    def as_openai(self) -> dict[str, Any]:
        """The tool in OpenAI's format, which both servers and chat templates expect."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class ToolResult:
    outcome: Outcome
    summary: str
    """One line about the result, shown to the user."""
    output: str
    """The text that the model is given as the result."""
    seconds: float = 0.0


CANCELLED = ToolResult("cancelled", "cancelled", "This call was cancelled.")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    fault: str = ""
    """Why the call could not be read. It goes back to the model instead of being run."""
    result: ToolResult | None = None
    shown: int | None = None
    """How many characters of the output the model sees, once that is decided."""
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(8)}")


@dataclass(frozen=True)
class ExtraTools:
    """One way to describe further tools, for a window of at least `smallest_window` tokens."""

    smallest_window: int
    tools: tuple[ToolSchema, ...]


@dataclass(frozen=True)
class Options:
    """How a client wants replies made. Every field shapes the prompt, so reading ahead needs them too."""

    thinking: bool = False
    tools: tuple[ToolSchema, ...] = ()
    extra_tools: tuple[ExtraTools, ...] = ()
    """Alternatives, best first. The mind chooses, since no client knows the window until the model loads."""

    def tools_for(self, window: int) -> tuple[ToolSchema, ...]:
        if window < SMALLEST_WINDOW_FOR_TOOLS:
            return ()
        fitting = (extra.tools for extra in self.extra_tools if extra.smallest_window <= window)
        return self.tools + next(fitting, ())
