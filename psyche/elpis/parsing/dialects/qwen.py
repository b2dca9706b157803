"""Qwen3.5: <tool_call><function=f><parameter=n>3</parameter></function></tool_call>, on several lines."""

import re
from collections.abc import Sequence
from typing import Any

from psyche.elpis.parsing.dialects.dialect import SCALARS, Dialect, literal, members, text_through
from psyche.json_values import load_json
from psyche.types.calls import ToolSchema

_FUNCTION = re.compile(r"\s*<function=([^>\s]+)>(.*)</function>\s*", re.DOTALL)
_PARAMETER = re.compile(r"\s*<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def _parse(body: str, tools: Sequence[ToolSchema]) -> tuple[str, dict[str, Any]]:
    function = _FUNCTION.fullmatch(body)
    if not function:
        raise ValueError("it must be <function=NAME> ... </function>")
    name, rest = function.groups()
    types = next((tool.types for tool in tools if tool.name == name), {})
    arguments, position = {}, 0
    while parameter := _PARAMETER.match(rest, position):
        key, text = parameter.groups()
        arguments[key] = _typed(text, types.get(key, "string"))
        position = parameter.end()
    if rest[position:].strip():
        raise ValueError("each argument must be <parameter=KEY> value </parameter>")
    return name, arguments


def _typed(text: str, kind: object) -> object:
    """Converts an argument by its schema type, since Qwen writes the number 3 and the text "3" alike."""
    try:
        return text if kind == "string" else load_json(_PYTHON_WORDS.get(text.strip(), text))
    except ValueError:
        return text


def _grammar(tools: Sequence[ToolSchema]) -> str:
    calls = []
    for tool in tools:
        rules = {}
        for key, kind in tool.types.items():
            value = f'{kind} "\\n</parameter>"' if kind in ("integer", "number") else "text"
            rules[key] = " ".join([literal(f"\n<parameter={key}>\n"), value])
        calls.append(f"{literal(f'<function={tool.name}>')} {members(rules, tool.required, '')}")
    root = f'root ::= "\\n"? ({" | ".join(calls)}) "\\n</function>\\n</tool_call>"'
    return f"{root}\n{text_through('text', '</parameter>')}{SCALARS}"


DIALECT = Dialect("<tool_call>", "</tool_call>", _parse, _grammar)
