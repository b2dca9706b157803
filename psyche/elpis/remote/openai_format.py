"""Prompts in the shape of OpenAI's chat completions."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from psyche.elpis.backend import Prompt
from psyche.elpis.parsing.dialects.prompted import as_plain_turns
from psyche.types.calls import ToolCall, ToolSchema
from psyche.types.completions import Controls, Turn

# A server turns the spelling of a control token into that token, and its vocabulary is not known here.
# So anything of the usual shapes gets a zero-width space, which is taken out again on the way back.
_ZERO_WIDTH_SPACE = "\u200b"
_CONTROL_SHAPE = re.compile(
    r"<(?=[|｜][^\s<>]*>|[^\s<>]*[|｜]>|/?(?:think|tool_call|tool_response|s|start_of_turn|end_of_turn)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS)\])"
)


def prompt_fields(prompt: Prompt, thought_key: str | None = "reasoning_content") -> dict[str, Any]:
    """`thought_key` is where the server expects the thought that led to a call."""
    fields: dict[str, Any] = {"messages": [_message(_defused(turn), thought_key) for turn in prompt.turns]}
    if prompt.tools:
        fields["tools"] = [_defused_tool(tool).as_openai() for tool in prompt.tools]
    return fields


def plain_prompt_fields(prompt: Prompt) -> dict[str, Any]:
    """For a server that takes no tools. They, their calls and their results are all written as text."""
    turns = as_plain_turns([_defused(turn) for turn in prompt.turns], [*map(_defused_tool, prompt.tools)])
    return {"messages": [_message(turn, None) for turn in turns]}


def control_fields(controls: Controls) -> dict[str, Any]:
    fields = controls.sampling
    if controls.stop:
        fields["stop"] = controls.stop
    if controls.schema is not None:
        fields["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": controls.schema},
        }
    if controls.must_call:
        fields["tool_choice"] = "required"
    if controls.one_call:
        fields["parallel_tool_calls"] = False
    return fields


def restore_control_tokens(call: ToolCall) -> ToolCall:
    return _rewritten(call, lambda text: re.sub(rf"(?<=[<\[]){_ZERO_WIDTH_SPACE}", "", text))


def _break_control_tokens(text: str) -> str:
    return _CONTROL_SHAPE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def _defused(turn: Turn) -> Turn:
    calls = tuple(_rewritten(call, _break_control_tokens) for call in turn.calls)
    return Turn(turn.role, _break_control_tokens(turn.content), calls, _break_control_tokens(turn.thought))


def _defused_tool(tool: ToolSchema) -> ToolSchema:
    parameters = json.loads(_break_control_tokens(json.dumps(tool.parameters, ensure_ascii=False)))
    return ToolSchema(tool.name, _break_control_tokens(tool.description), parameters)


def _rewritten(call: ToolCall, rewrite: Callable[[str], str]) -> ToolCall:
    arguments = json.loads(rewrite(json.dumps(call.arguments, ensure_ascii=False)))
    return replace(call, name=rewrite(call.name), arguments=arguments)


def _message(turn: Turn, thought_key: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": turn.role, "content": turn.content}
    if turn.role == "tool":
        fields["tool_call_id"] = turn.calls[0].id
    elif turn.calls:
        fields["tool_calls"] = [_call(call) for call in turn.calls]
        if turn.thought and thought_key:
            fields[thought_key] = turn.thought
    return fields


def _call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function}
