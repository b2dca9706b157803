"""The common form: <tool_call>{"name": "f", "arguments": {"n": 3}}</tool_call>"""

import json
from collections.abc import Sequence
from typing import Any

from psyche.elpis.parsing.dialects.dialect import SCALARS, Dialect, literal, members, rule_for
from psyche.json_values import load_json
from psyche.types.calls import ToolCall, ToolSchema

_VALUES = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
pair ::= string ": " value
value ::= string | number | boolean | "null" | "[" (value (", " value)*)? "]" | "{" (pair (", " pair)*)? "}"
"""


def write(call: ToolCall) -> str:
    body = json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)
    return f"{DIALECT.open}\n{body}\n{DIALECT.close}"


def _parse(body: str, _: Sequence[ToolSchema]) -> tuple[str, dict[str, Any]]:
    match load_json(body):
        case {"name": str(name), "arguments": dict(arguments)}:
            return name, arguments
        case {"name": str(name), **rest} if not rest:
            return name, {}
    raise ValueError('it must be an object with a "name" and an object of "arguments"')


def _grammar(tools: Sequence[ToolSchema]) -> str:
    calls = []
    for tool in tools:
        rules = {key: f"{literal(literal(key) + ': ')} {rule_for(kind)}" for key, kind in tool.types.items()}
        head = f'{{"name": {literal(tool.name)}, "arguments": {{'
        calls.append(f"{literal(head)} {members(rules, tool.required, literal(', '))}")
    return f'root ::= "\\n"? ({" | ".join(calls)}) "}}}}" "\\n"? "</tool_call>"{_VALUES}{SCALARS}'


DIALECT = Dialect("<tool_call>", "</tool_call>", _parse, _grammar)
