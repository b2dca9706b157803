"""Fitting the tools of MCP servers into their share of the window.

They are described in full while they fit. Past that the model gets an index of them, `find_tools` to look up
a tool's arguments, and `use_tool` to call it. What it looks up arrives as a result, so the prompt only grows.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from psyche.agent.tool import Arguments, Tool, ToolContext, ToolError, builtin_tool
from psyche.text import counted, one_line, sentences
from psyche.types.calls import ExtraTools, ToolCall, ToolResult, ToolSchema

SEPARATOR = "__"
"""Stands between a server's name and its tool's. No name of a server or of a built-in tool has it."""

_WINDOW_PARTS = 6
_MOST_TOKENS = 8000
"""The tools get one of `_WINDOW_PARTS`, up to this. Every token of it is read before the first reply."""
_BYTES_PER_TOKEN = 3.6
_MOST_FOUND = 4
_MOST_FOUND_CHARACTERS = 3000

USE_TOOL = ToolSchema(
    "use_tool",
    "Call a tool from the index in find_tools.",
    {
        "type": "object",
        "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
        "required": ["name", "arguments"],
    },
)


@dataclass(frozen=True)
class Form:
    """One way to describe tools in the prompt."""

    label: str
    """How the tools are described, for the user."""
    entry: Callable[[ToolSchema], str]
    """What one tool adds to the prompt."""
    schemas: Callable[[Sequence[ToolSchema]], tuple[ToolSchema, ...]]

    def tokens(self, tools: Sequence[ToolSchema]) -> int:
        return sum(map(tokens_in_full, self.schemas(tools)))

    def tokens_of_entry(self, tool: ToolSchema) -> int:
        return _estimate(self.entry(tool))


def alternatives(tools: Sequence[ToolSchema]) -> tuple[ExtraTools, ...]:
    """The tools in each form that some window has room for, the fullest first."""
    sizes = [(form, form.tokens(tools)) for form in _FORMS if tools]
    return tuple(
        ExtraTools(size * _WINDOW_PARTS, form.schemas(tools)) for form, size in sizes if size <= _MOST_TOKENS
    )


def form_for(tools: Sequence[ToolSchema], window: int) -> Form | None:
    """The form that the model is given, or None if the window has room for none."""
    room = min(window // _WINDOW_PARTS, _MOST_TOKENS)
    return next((form for form in _FORMS if form.tokens(tools) <= room), None)


def tokens_in_full(tool: ToolSchema) -> int:
    return _estimate(_as_json(tool))


def finder(tools: Sequence[ToolSchema]) -> Tool:
    async def find(_: ToolContext, query: str) -> ToolResult:
        found = _best_matches(query, tools)
        if not found:
            names = one_line(", ".join(tool.name for tool in tools), _MOST_FOUND_CHARACTERS)
            return ToolResult("ok", "none found", f"No tool matches those words. The tools are: {names}")
        shown = [in_full(found[0])]
        for text in map(in_full, found[1:_MOST_FOUND]):
            if sum(map(len, shown)) + len(text) > _MOST_FOUND_CHARACTERS:
                break
            shown.append(text)
        others = one_line(", ".join(tool.name for tool in found[len(shown) :]), 600)
        lines = [*shown, f"Other matches: {others}"] if others else shown
        return ToolResult("ok", counted(len(found), "tool"), "\n".join(lines))

    return builtin_tool(
        "find_tools",
        "Look up further tools, by name or by what they do, to see their arguments. Call one with use_tool.",
        required={"query": "string"},
        title=lambda query: f"Looking up tools: {query}",
        run=find,
    )


def in_full(tool: ToolSchema) -> str:
    described = {"name": tool.name, "description": tool.description, "arguments": tool.parameters}
    return json.dumps(described, ensure_ascii=False)


def unwrapped(call: ToolCall) -> tuple[str, Arguments]:
    """The name and the arguments of the tool that a call to `use_tool` is for."""
    name, arguments = call.arguments.get("name"), call.arguments.get("arguments") or {}
    if (
        isinstance(name, str)
        and isinstance(arguments, dict)
        and call.arguments.keys() <= {"name", "arguments"}
    ):
        return name, arguments
    raise ToolError("use_tool takes only a name, and an object of arguments for the tool of that name.")


def called_name(call: ToolCall) -> str:
    return str(call.arguments.get("name")) if call.name == USE_TOOL.name else call.name


def closest_names(name: str, tools: Sequence[ToolSchema]) -> list[str]:
    return [tool.name for tool in _best_matches(name, tools)[:_MOST_FOUND]]


def _best_matches(query: str, tools: Sequence[ToolSchema]) -> list[ToolSchema]:
    """The tools that the query names, or else those that share its words. A rare word counts for most."""
    names = re.findall(r"[\w-]+", query)
    if named := [tool for tool in tools if tool.name in names]:
        return named
    scores = Counter[int]()
    texts = [(_words(tool.name), _words(tool.description)) for tool in tools]
    for word in sorted(_words(query)):
        weights = {n: 3 if word in name else 1 for n, (name, text) in enumerate(texts) if word in name | text}
        scores.update({n: weight * len(tools) // len(weights) for n, weight in weights.items()})
    return [tools[n] for n, _ in scores.most_common()]


def _words(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]{2,}", spaced.lower())}


def _estimate(text: str) -> int:
    """A fixed rate, since a count that moved with the model's server could change the form unasked."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def _as_json(tool: ToolSchema) -> str:
    return json.dumps(tool.as_openai(), ensure_ascii=False)


def _signature(tool: ToolSchema) -> str:
    return f"{tool.name}({', '.join(tool.required)})"


def _summary(tool: ToolSchema) -> str:
    return f"{_signature(tool)} {one_line(''.join(sentences(tool.description)[:1]), 70)}".strip()


def _with_index(index: str) -> tuple[ToolSchema, ...]:
    find_tools = finder(()).schema
    return replace(find_tools, description=f"{find_tools.description} {index}"), USE_TOOL


def _index(entry: Callable[[ToolSchema], str], tools: Sequence[ToolSchema]) -> tuple[ToolSchema, ...]:
    return _with_index("Index:\n" + "\n".join(map(entry, tools)))


def _servers_only(tools: Sequence[ToolSchema]) -> tuple[ToolSchema, ...]:
    counts = Counter(tool.name.partition(SEPARATOR)[0] for tool in tools)
    return _with_index("Index: " + ", ".join(f"{name} ({counted(n, 'tool')})" for name, n in counts.items()))


def _index_form(label: str, entry: Callable[[ToolSchema], str]) -> Form:
    return Form(label, entry, partial(_index, entry))


_FORMS = (
    Form("in full", _as_json, tuple),
    _index_form("as an index", _summary),
    _index_form("by name and arguments", _signature),
    _index_form("by name", lambda tool: tool.name),
    Form("by server", lambda _: "", _servers_only),
)
