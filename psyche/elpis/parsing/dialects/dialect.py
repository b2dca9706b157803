"""What every dialect provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from psyche.elpis.parsing.grammar.shapes import SCHEMA_FAULTS, Schema, shapes
from psyche.types.calls import ToolSchema


@dataclass(frozen=True)
class Dialect:
    open: str
    close: str
    parse: Callable[[str, Sequence[ToolSchema]], tuple[str, dict[str, Any]]]
    """Parses the text between the tags into a tool's name and arguments. Raises ValueError."""
    grammar: Callable[[Sequence[ToolSchema]], str]
    """Builds the GBNF grammar for everything after the opening tag."""
    mend_prompt: Callable[[str], str] = str
    """Corrects what the family's chat template is known to render wrongly."""


def argument_shapes(tool: ToolSchema) -> list[Schema]:
    """The objects that a tool takes as its arguments. With a schema that cannot be read, it takes any."""
    try:
        found = shapes({"properties": {}} | tool.parameters, tool.parameters)
    except SCHEMA_FAULTS:
        found = []
    return [shape for shape in found if _is_object(shape)] or [{"type": "object"}]


def _is_object(shape: Schema) -> bool:
    match shape:
        case {"type": "object", "properties": dict()} if isinstance(keys := shape.get("required", []), list):
            return all(isinstance(key, str) for key in keys)
    return False
