"""The common form: <tool_call>{"name": "f", "arguments": {"n": 3}}</tool_call>"""

import json
from collections.abc import Sequence
from typing import Any

from psyche.elpis.parsing.dialects.dialect import Dialect, argument_shapes
from psyche.elpis.parsing.grammar.builder import GrammarBuilder
from psyche.elpis.parsing.grammar.gbnf import any_of, literal
from psyche.elpis.parsing.grammar.notation import JSON
from psyche.json_values import load_json
from psyche.types.calls import ToolCall, ToolSchema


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
    builder, calls = GrammarBuilder(JSON, for_tools=True), []
    for tool in tools:
        head = literal(f'{{"name": {JSON.write(tool.name)}, "arguments": ')
        calls.append(f"{head} {any_of([builder.shape(s, tool.parameters) for s in argument_shapes(tool)])}")
    return builder.grammar(rf'"\n"? {any_of(calls)} "}}" "\n"? "</tool_call>"')


DIALECT = Dialect("<tool_call>", "</tool_call>", _parse, _grammar)
