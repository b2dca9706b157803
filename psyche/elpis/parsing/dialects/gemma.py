"""Gemma 4: <|tool_call>call:f{n:3,q:<|"|>text<|"|>}<tool_call|>"""

import re
from collections.abc import Sequence
from typing import Any

from psyche.elpis.parsing.dialects.dialect import SCALARS, Dialect, literal, members, rule_for, text_through
from psyche.json_values import load_json
from psyche.types.calls import ToolSchema

_QUOTE = '<|"|>'
_CALL = re.compile(r"\s*call:([^{\s]+)(\{.*\})\s*", re.DOTALL)
_BARE_KEY = re.compile(r"(?<=[{,])\s*([\w.-]+)\s*:")
_VALUES = f"""
string ::= {literal(_QUOTE)} text
pair ::= [a-zA-Z0-9_.-]+ ":" value
value ::= string | number | boolean | "null" | "[" (value ("," value)*)? "]" | "{{" (pair ("," pair)*)? "}}"
{text_through("text", _QUOTE)}"""


def _parse(body: str, _: Sequence[ToolSchema]) -> tuple[str, dict[str, Any]]:
    """Parses a call as JSON, except that keys are bare, and strings have their own quote and no escapes."""
    call = _CALL.fullmatch(body)
    if not call:
        raise ValueError("it must be call:NAME{key:value}")
    pieces = call[2].split(_QUOTE)
    rewritten = (
        literal(piece) if n % 2 else _BARE_KEY.sub(r'"\1":', piece) for n, piece in enumerate(pieces)
    )
    return call[1], load_json("".join(rewritten))


def _grammar(tools: Sequence[ToolSchema]) -> str:
    calls = []
    for tool in tools:
        # Keys are sorted, because that is how the template wrote the calls that the model learned from.
        rules = {key: f"{literal(key + ':')} {rule_for(tool.types[key])}" for key in sorted(tool.types)}
        calls.append(f"{literal(f'call:{tool.name}{{')} {members(rules, tool.required, literal(','))}")
    return f'root ::= ({" | ".join(calls)}) "}}<tool_call|>"{_VALUES}{SCALARS}'


DIALECT = Dialect("<|tool_call>", "<tool_call|>", _parse, _grammar)
