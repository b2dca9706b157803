"""A reply as an OpenAI-compatible server streams it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, ValidationError

from psyche.elpis.parsing.thinking import THINK, Delta, ThoughtSplitter
from psyche.elpis.remote.openai_format import restore_control_tokens
from psyche.json_values import ApiModel, load_json
from psyche.text import well_formed
from psyche.types.calls import ToolCall
from psyche.types.errors import ModelError
from psyche.types.events import FinishReason, ThoughtDelta, ToolRequested, Usage

_Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Function(ApiModel):
    name: str = ""
    arguments: str = ""


class _CallPiece(ApiModel):
    index: int = 0
    function: _Function = _Function()


class _Delta(ApiModel):
    content: str = ""
    reasoning_content: str = ""
    reasoning: str = ""
    tool_calls: list[_CallPiece] = []


class _Choice(ApiModel):
    delta: _Delta = _Delta()
    finish_reason: str = ""


class _Details(ApiModel):
    cached_tokens: _Count = 0


class _Usage(ApiModel):
    prompt_tokens: _Count = 0
    completion_tokens: _Count = 0
    prompt_tokens_details: _Details = _Details()


class _Chunk(ApiModel):
    choices: list[_Choice] = []
    usage: _Usage | None = None


@dataclass
class _PartialCall:
    name: str = ""
    arguments: str = ""

    def as_call(self) -> ToolCall:
        name = well_formed(self.name) or "unreadable"
        try:
            arguments = load_json(restore_control_tokens(self.arguments) or "{}")
        except ValueError as error:
            return ToolCall(name, {}, f"its arguments are not JSON: {error}")
        if not isinstance(arguments, dict):
            return ToolCall(name, {}, "its arguments must be a JSON object")
        return ToolCall(name, arguments)


class ChunkReader:
    def __init__(self) -> None:
        self._thoughts = ThoughtSplitter(THINK, opened=False)  # Some servers leave the tags in the content.
        self._calls: defaultdict[int, _PartialCall] = defaultdict(_PartialCall)
        self.finish_reason: FinishReason | None = None
        self.usage: Usage | None = None
        self.pieces = 0

    def feed(self, fields: object) -> list[Delta]:
        try:
            chunk = _Chunk.model_validate(fields)
        except ValidationError:
            raise ModelError("The server's reply is not in OpenAI's shape. Check `model.url`.") from None
        if usage := chunk.usage:
            cached = usage.prompt_tokens_details.cached_tokens
            self.usage = Usage(usage.prompt_tokens, cached, usage.completion_tokens)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        if choice.finish_reason:
            self.finish_reason = "length" if choice.finish_reason == "length" else "stop"
        delta = choice.delta
        for piece in delta.tool_calls:
            call = self._calls[piece.index]
            call.name = piece.function.name or call.name
            call.arguments += piece.function.arguments
        thought, text = well_formed(delta.reasoning_content or delta.reasoning), well_formed(delta.content)
        if thought or text:
            self.pieces += 1
        deltas: list[Delta] = [ThoughtDelta(thought)] if thought else []
        return deltas + self._thoughts.feed(text)

    def finish(self) -> list[Delta | ToolRequested]:
        return [*self._thoughts.finish(), *(ToolRequested(call.as_call()) for call in self._calls.values())]
