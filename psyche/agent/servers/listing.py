"""What a server says of its tools, checked and named for the model."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from psyche.agent.servers.schemas import Schema, UnusableSchemaError, simplified
from psyche.agent.tool_index import SEPARATOR
from psyche.text import one_line, printable
from psyche.types.calls import ToolSchema

_NAME_CHARACTERS = 64
"""The longest name that OpenAI's API takes for a tool."""
_DESCRIPTION_CHARACTERS = 1000


@dataclass(frozen=True)
class ListedTool:
    name: str
    """The name that the server knows it by."""
    title: str
    schema: ToolSchema
    """What the model is shown. The name in it is also the one in `tools.disabled` and `tools.allowed`."""
    full_parameters: Schema = field(default_factory=dict)
    fault: str = ""
    """Why the tool cannot be used, if it cannot."""


def read_listing(server: str, entries: Sequence[Any]) -> tuple[ListedTool, ...]:
    """In order of name, so that the prompt is the same however the server orders them."""
    named = [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("name"), str)]
    tools = {tool.schema.name: tool for tool in (_read_tool(server, entry) for entry in reversed(named))}
    return tuple(tools[name] for name in sorted(tools))


def _read_tool(server: str, entry: dict[str, Any]) -> ListedTool:
    name, parameters = entry["name"], entry.get("inputSchema")
    description = _plain(entry.get("description"), _DESCRIPTION_CHARACTERS)
    title = _plain(entry.get("title"), 60) or _plain(_in_words(name), 60)
    tool = ListedTool(name, title, ToolSchema(_name_for_model(server, name), description, {}))
    try:
        checked = _valid_schema(parameters)
        schema = replace(tool.schema, parameters=simplified(checked))
    except UnusableSchemaError as error:
        return replace(tool, fault=str(error))
    except (ValueError, TypeError, AttributeError, RecursionError):  # A `$ref` can lead to unchecked parts.
        return replace(tool, fault="its schema is malformed")
    return replace(tool, schema=schema, full_parameters=checked)


def _valid_schema(parameters: object) -> Schema:
    # Imported here because jsonschema takes a tenth of a second to load, which would delay the launch.
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    if not isinstance(parameters, dict):
        raise UnusableSchemaError("it has no schema for its arguments")
    json.dumps(parameters, allow_nan=False)
    try:
        validator_for(parameters, default=Draft202012Validator).check_schema(parameters)
    except SchemaError as error:
        place = _plain("/".join(map(str, error.absolute_path)), 80)
        raise UnusableSchemaError(f"its schema is invalid at {place}") from None
    return parameters


def _name_for_model(server: str, name: str) -> str:
    """It depends on no other tool, so that what the user allowed can never pass to a different one."""
    whole = f"{server}{SEPARATOR}{name}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if plain == whole and len(whole) <= _NAME_CHARACTERS:
        return whole
    mark = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{plain[: _NAME_CHARACTERS - len(mark) - 1]}_{mark}"


def _in_words(name: str) -> str:
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().capitalize()


def _plain(text: object, width: int) -> str:
    return printable(one_line(text, width)) if isinstance(text, str) else ""
