"""Tools, the calls that a model makes to them, and what comes back, as plain values."""

import secrets
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["ok", "failed", "denied", "cancelled"]

SMALLEST_WINDOW_FOR_TOOLS = 2048
"""Below this, describing them would leave no room to use them."""


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema for an object."""

    @property
    def types(self) -> dict[str, object]:
        properties = self.parameters.get("properties", {})
        return {
            name: schema.get("type") if isinstance(schema, dict) else None
            for name, schema in properties.items()
        }

    @property
    def required(self) -> list[str]:
        return list(self.parameters.get("required", ()))

    def as_openai(self) -> dict[str, Any]:
        """The shape that both servers and chat templates expect."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class ToolResult:
    outcome: Outcome
    summary: str
    """One line, for the user."""
    output: str
    """For the model."""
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
class Options:
    """How a caller wants replies made. Both shape the prompt, so a warm prompt needs them too."""

    thinking: bool = False
    tools: tuple[ToolSchema, ...] = ()
