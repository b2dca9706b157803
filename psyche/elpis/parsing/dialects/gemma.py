"""Gemma 4: <|tool_call>call:f{n:3,q:<|"|>text<|"|>}<tool_call|>"""

import re
from collections.abc import Sequence
from typing import Any

from psyche.elpis.parsing.dialects.dialect import Dialect, argument_shapes
from psyche.elpis.parsing.grammar.builder import GrammarBuilder
from psyche.elpis.parsing.grammar.gbnf import any_of, character_before, literal, text_through
from psyche.elpis.parsing.grammar.notation import JSON, Notation
from psyche.json_values import load_json
from psyche.types.calls import ToolSchema

_QUOTE = '<|"|>'
_CALL = re.compile(r"\s*call:([^{\s]+)(\{.*\})\s*", re.DOTALL)
_KEY = re.compile(r"""(?<=[{,])\s*(?:"([^"]*)"|'([^']*)'|([^\s:,{}\[\]][^:,{}]*?))\s*:""")
_NO_TURN_OPEN = re.compile(r"<turn\|>\n(?!<\|turn>)")


def _parse(body: str, _: Sequence[ToolSchema]) -> tuple[str, dict[str, Any]]:
    """Parses a call as JSON in which keys may be bare, and strings have their own quote and no escapes."""
    call = _CALL.fullmatch(body)
    if not call:
        raise ValueError("it must be call:NAME{key:value}")
    pieces = call[2].split(_QUOTE)
    rewritten = (JSON.write(piece) if n % 2 else _KEY.sub(_json_key, piece) for n, piece in enumerate(pieces))
    return call[1], load_json("".join(rewritten))


def _json_key(key: re.Match[str]) -> str:
    return f"{JSON.write(key[1] or key[2] or key[3] or '')}:"


def _write(value: Any) -> str:
    match value:
        case str():
            return f"{_QUOTE}{value}{_QUOTE}"
        case list():
            return f"[{','.join(map(_write, value))}]"
        case dict():
            return f"{{{','.join(f'{_write(key)}:{_write(item)}' for key, item in value.items())}}}"
    return JSON.write(value)


def _key(name: str) -> str:
    """Gemma leaves a plain key bare, as its template does, and may put any kind of quotes around others."""
    if name.isidentifier():
        return literal(name)
    spellings = (name, f'"{name}"', f"'{name}'")
    readable = [text for text in spellings if _KEY.sub(_json_key, f"{{{text}:") == f"{{{JSON.write(name)}:"]
    return any_of([literal(text) for text in (*readable, _write(name))])


_NOTATION = Notation(
    quote=_QUOTE,
    rules={
        "character": character_before(_QUOTE),
        "key": f"[a-zA-Z0-9_.-]+ | {literal(_QUOTE)} text",
        **text_through("text", _QUOTE),
    },
    write=_write,
    key=_key,
)


def _grammar(tools: Sequence[ToolSchema]) -> str:
    builder, calls = GrammarBuilder(_NOTATION, for_tools=True), []
    for tool in tools:
        arguments = any_of([builder.shape(shape, tool.parameters) for shape in argument_shapes(tool)])
        calls.append(f"{literal(f'call:{tool.name}')} {arguments}")
    return builder.grammar(f'{any_of(calls)} "<tool_call|>"')


def _reopen_turns(prompt: str) -> str:
    """The template closes a turn that has both words and a call, and then opens none for what follows."""
    return _NO_TURN_OPEN.sub(r"\g<0><|turn>model\n", prompt)


DIALECT = Dialect("<|tool_call>", "<tool_call|>", _parse, _grammar, _reopen_turns)
