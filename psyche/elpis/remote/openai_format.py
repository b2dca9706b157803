"""Prompts in the shape of OpenAI's chat completions."""

import json
import re
from typing import Any

from psyche.elpis.backend import Prompt
from psyche.types.calls import ToolCall
from psyche.types.completions import Controls, Turn

# A server turns the spelling of a control token into that token, and its vocabulary is not known here.
# So anything of the usual shapes gets a zero-width space, which is taken out again on the way back.
_ZERO_WIDTH_SPACE = "\u200b"
_CONTROL_SHAPE = re.compile(
    r"<(?=[|｜][^\s<>]*>|[^\s<>]*[|｜]>|/?(?:think|tool_call|tool_response|s|start_of_turn|end_of_turn)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS)\])"
)


def prompt_fields(prompt: Prompt) -> dict[str, Any]:
    fields: dict[str, Any] = {"messages": [_message(turn) for turn in prompt.turns]}
    if prompt.tools:
        fields["tools"] = [tool.as_openai() for tool in prompt.tools]
    return fields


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


def stated_window(model: dict[str, Any]) -> int | None:
    """Returns the context window in an entry of /v1/models, as vLLM and llama-server state it."""
    match model:
        case {"max_model_len": int(window)} | {"meta": {"n_ctx": int(window)}}:
            return window
    return None


def _break_control_tokens(text: str) -> str:
    return _CONTROL_SHAPE.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def restore_control_tokens(text: str) -> str:
    return re.sub(rf"(?<=[<\[]){_ZERO_WIDTH_SPACE}", "", text)


def _message(turn: Turn) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": turn.role, "content": _break_control_tokens(turn.content)}
    if turn.role == "tool":
        fields["tool_call_id"] = turn.calls[0].id
    elif turn.calls:
        fields["tool_calls"] = [_call(call) for call in turn.calls]
        if turn.thought:
            fields["reasoning_content"] = _break_control_tokens(turn.thought)
    return fields


def _call(call: ToolCall) -> dict[str, Any]:
    arguments = _break_control_tokens(json.dumps(call.arguments, ensure_ascii=False))
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": _break_control_tokens(call.name), "arguments": arguments},
    }
