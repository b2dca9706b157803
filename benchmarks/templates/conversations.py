"""Generated conversations with tools, thoughts and interruptions, and a reply to each."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Self

from psyche.agent.toolbox import builtin_toolbox
from psyche.elpis.backend import Prompt
from psyche.types.calls import ToolCall, ToolSchema
from psyche.types.completions import Turn

REQUIRED_ARGUMENT = "text"

_WORDS = ["Let me look.", "3.10", 'say "hi"', "a < b", "{x: [1]}", "Zoë 👍", "one\ntwo", "C:\\new", "null"]
_ARGUMENTS: dict[str, tuple[dict[str, Any], list[Any]]] = {
    "text": ({"type": "string"}, _WORDS),
    "count": ({"type": "integer"}, [0, -7, 90210]),
    "ratio": ({"type": "number"}, [0.5, 2]),
    "urgent": ({"type": "boolean"}, [True, False]),
    "mood": ({"type": "string", "enum": ["👍", "flat"]}, ["👍", "flat"]),
    "tags": ({"type": "array", "items": {"type": "string"}}, [[], ["a, b", "é"]]),
    "place": ({"type": "object", "properties": {"city": {"type": "string"}}}, [{"city": "Oslo: {N}"}]),
}
_PROPERTIES = {key: schema | {"description": f"Its {key}."} for key, (schema, _) in _ARGUMENTS.items()}
_NOTE = ToolSchema(
    "note", "Keeps a note.", {"type": "object", "properties": _PROPERTIES, "required": [REQUIRED_ARGUMENT]}
)


@dataclass(frozen=True)
class Case:
    prompt: Prompt
    reply: Turn
    closes_its_thought: bool
    """Otherwise the reply's first call begins inside its thought."""

    def with_arguments_sorted(self, key: Callable[[str], str | bool]) -> Self:
        calls = tuple(
            replace(call, arguments={name: call.arguments[name] for name in sorted(call.arguments, key=key)})
            for call in self.reply.calls
        )
        return replace(self, reply=replace(self.reply, calls=calls))


def generated(random: Random) -> Case:
    tools = random.choice([(), (_NOTE,), (_NOTE, *builtin_toolbox().schemas)])
    thinking = random.random() < 0.5
    turns = [Turn("system", "Be kind.")]
    exchanges = random.randint(1, 3)
    for number in range(1, exchanges + 1):
        turns.append(Turn("user", _words(random)))
        while (reply := _reply(random, with_tools=bool(tools), thinking=thinking)).calls:
            results = (random.choice([_words(random), "Cancelled."]) for _ in reply.calls)
            turns += [
                reply,
                *(Turn("tool", text, (c,)) for text, c in zip(results, reply.calls, strict=True)),
            ]
        if number < exchanges:
            interrupted = reply.content[: random.randint(1, 5)].strip()
            turns.append(Turn("assistant", random.choice([reply.content, interrupted])))
    reply = _reply(random, with_tools=bool(tools), thinking=thinking)
    closes = bool(reply.content) or not reply.thought or random.random() < 0.5
    return Case(Prompt(tuple(turns), thinking, tools=tools), reply, closes)


def as_qwen_writes(case: Case) -> str:
    def call(call: ToolCall) -> str:
        values = {
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in call.arguments.items()
        }
        body = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
        return f"<tool_call>\n<function={call.name}>\n{body}</function>\n</tool_call>"

    reply = case.reply
    thought = reply.thought and reply.thought + ("\n</think>\n\n" if case.closes_its_thought else "\n")
    return thought + "\n\n".join(filter(None, [reply.content, "\n".join(map(call, reply.calls))]))


def as_gemma_writes(case: Case) -> str:
    """Written apart from Psyche's own Gemma dialect, which it is there to check."""

    def value(given: Any) -> str:
        match given:
            case str():
                return f'<|"|>{given}<|"|>'
            case list():
                return f"[{','.join(map(value, given))}]"
            case dict():
                return f"{{{','.join(f'{key}:{value(item)}' for key, item in given.items())}}}"
        return json.dumps(given)

    reply = case.reply
    thought = reply.thought and reply.thought + ("<channel|>" if case.closes_its_thought else "")
    calls = (f"<|tool_call>call:{call.name}{value(call.arguments)}<tool_call|>" for call in reply.calls)
    return thought + reply.content + "".join(calls)


Writer = Callable[[Case], str]


def _reply(random: Random, *, with_tools: bool, thinking: bool) -> Turn:
    calls = tuple(_call(random) for _ in range(random.choice([0, 0, 1, 2]) if with_tools else 0))
    content = _words(random) if not calls or random.random() < 0.5 else ""
    return Turn("assistant", content, calls, _words(random) if thinking else "")


def _call(random: Random) -> ToolCall:
    keys = list(dict.fromkeys([REQUIRED_ARGUMENT, *random.sample(list(_ARGUMENTS), random.randint(0, 4))]))
    random.shuffle(keys)
    return ToolCall("note", {key: random.choice(_ARGUMENTS[key][1]) for key in keys})


def _words(random: Random) -> str:
    return " ".join(random.choices(_WORDS, k=random.randint(1, 3)))
