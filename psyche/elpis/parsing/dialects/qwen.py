"""Qwen3.5: <tool_call><function=f><parameter=n>3</parameter></function></tool_call>, on several lines."""

import re
from collections.abc import Sequence
from typing import Any

from psyche.elpis.parsing.dialects.dialect import Dialect, argument_shapes
from psyche.elpis.parsing.grammar.builder import GrammarBuilder, limited_text
from psyche.elpis.parsing.grammar.gbnf import any_of, character_before, literal, text_through
from psyche.elpis.parsing.grammar.notation import JSON
from psyche.elpis.parsing.grammar.shapes import SCHEMA_FAULTS, Schema, shapes
from psyche.json_values import load_json
from psyche.types.calls import ToolSchema

_END = "\n</parameter>"
_FUNCTION = re.compile(r"\s*<function=([^>\s]+)>(.*)</function>\s*", re.DOTALL)
_PARAMETER = re.compile(
    r"\s*<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>(?=\s*(?:<parameter=|\Z))", re.DOTALL
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
"""The template prints arguments with Python's `str`, so the model has learned these spellings too."""
_JSON_TYPES: dict[type, tuple[str, ...]] = {
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
    type(None): ("null",),
}


def _parse(body: str, tools: Sequence[ToolSchema]) -> tuple[str, dict[str, Any]]:
    function = _FUNCTION.fullmatch(body)
    if not function:
        raise ValueError("it must be <function=NAME> ... </function>")
    name, rest = function.groups()
    tool = next((tool for tool in tools if tool.name == name), None)
    arguments, position = {}, 0
    while parameter := _PARAMETER.match(rest, position):
        key, text = parameter.groups()
        arguments[key] = _typed(text, _allowed(tool, key)) if tool else text
        position = parameter.end()
    if rest[position:].strip():
        raise ValueError("each argument must be <parameter=KEY> value </parameter>")
    return name, arguments


def _allowed(tool: ToolSchema, key: str) -> list[Schema]:
    schemas = [
        shape.get("properties", {}).get(key, shape.get("additionalProperties", {}))
        for shape in argument_shapes(tool)
    ]
    try:
        return shapes({"anyOf": schemas}, tool.parameters)
    except SCHEMA_FAULTS:
        return shapes({}, {})


def _typed(text: str, allowed: Sequence[Schema]) -> object:
    """Qwen writes the number 3 and the text "3" alike, so only the schema can say which is meant."""
    try:
        value = load_json(_PYTHON_WORDS.get(text.strip(), text))
    except ValueError:
        return text
    types = [shape.get("type") for shape in allowed]
    constants = [shape["const"] for shape in allowed if "const" in shape]
    may_be_text = "string" in types or text in constants
    fits = any(kind in types for kind in _JSON_TYPES.get(type(value), ())) or value in constants
    return text if isinstance(value, str) or (may_be_text and not fits) else value


def _grammar(tools: Sequence[ToolSchema]) -> str:
    builder = GrammarBuilder(JSON, for_tools=True)
    builder.rules |= {"bare-character": character_before(_END.strip()), **text_through("bare", _END.strip())}
    calls = [_call(builder, tool, shape) for tool in tools for shape in argument_shapes(tool)]
    return builder.grammar(rf'"\n"? {any_of(calls)} "\n</tool_call>"')


def _call(builder: GrammarBuilder, tool: ToolSchema, arguments: Schema) -> str:
    def parameter(key: str | None, schema: Any) -> str:
        name = "[a-zA-Z0-9_.-]+" if key is None else literal(key)
        try:
            value = any_of([_value(builder, tool, shape) for shape in shapes(schema, tool.parameters)])
        except SCHEMA_FAULTS:
            value = "bare"
        return rf'"\n<parameter=" {name} ">\n" {value}'

    members = builder.members(arguments, parameter, separator="", ending=literal("\n</function>"))
    return f"{literal(f'<function={tool.name}>')} {members}"


def _value(builder: GrammarBuilder, tool: ToolSchema, shape: Schema) -> str:
    """An argument and its closing tag. Text stands bare, and everything else is JSON."""
    match shape:
        case {"type": "string"}:
            limited = limited_text(shape, "bare-character", in_json=False)
            return f"{limited} {literal(_END)}" if limited else "bare"
        case {"const": str(text)}:
            return literal(text + _END)
        case {"const": bool() | None as constant}:
            python = f" | {literal(str(constant))}"
        case {"type": "boolean"}:
            python = ' | "True" | "False"'
        case {"type": "null"}:
            python = ' | "None"'
        case _:
            python = ""
    return f"({builder.shape(shape, tool.parameters)}{python}) {literal(_END)}"


DIALECT = Dialect("<tool_call>", "</tool_call>", _parse, _grammar)
