"""A reply as an OpenAI-compatible server streams it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, ValidationError

from psyche.elpis.parsing.dialects import common
from psyche.elpis.parsing.dialects.splitter import CallSplitter
from psyche.elpis.parsing.thinking import THINK, Delta, ThoughtSplitter
from psyche.elpis.remote.openai_format import restore_control_tokens
from psyche.json_values import ApiModel, load_json
from psyche.text import well_formed
from psyche.types.calls import ToolCall, ToolSchema
from psyche.types.errors import ModelError
from psyche.types.events import FinishReason, TextDelta, ThoughtDelta, ToolRequested, Usage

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
            arguments = load_json(self.arguments or "{}")
        except ValueError as error:
            return ToolCall(name, {}, f"its arguments are not JSON: {error}")
        if not isinstance(arguments, dict):
            return ToolCall(name, {}, "its arguments must be a JSON object")
        return ToolCall(name, arguments)


class ChunkReader:
    def __init__(self, prompted_tools: Sequence[ToolSchema] = ()) -> None:
        """`prompted_tools` are those that the model calls in its text, because the server takes none."""
        self._written_calls = CallSplitter(common.DIALECT, prompted_tools) if prompted_tools else None
        self._thoughts = ThoughtSplitter(THINK, opened=False)  # Some servers leave the tags in the content.
        self._calls: defaultdict[int, _PartialCall] = defaultdict(_PartialCall)
        self.finish_reason: FinishReason | None = None
        self.usage: Usage | None = None
        self.pieces = 0

    @property
    def is_inventing_a_result(self) -> bool:
        return self._written_calls is not None and self._written_calls.finished

    def feed(self, fields: object) -> list[Delta | ToolRequested]:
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
        events = self._with_written_calls(deltas + self._thoughts.feed(text))
        if self.is_inventing_a_result:
            self.finish_reason = "stop"
        return _restored(events)

    def finish(self) -> list[Delta | ToolRequested]:
        events = self._with_written_calls(self._thoughts.finish())
        if self._written_calls:
            events += self._written_calls.finish()
        return _restored([*events, *(ToolRequested(call.as_call()) for call in self._calls.values())])

    def _with_written_calls(self, deltas: Sequence[Delta]) -> list[Delta | ToolRequested]:
        events: list[Delta | ToolRequested] = []
        for delta in deltas:
            if self._written_calls and isinstance(delta, TextDelta):
                events += self._written_calls.feed(delta.text)
            else:
                events.append(delta)
        return events


def _restored(events: Sequence[Delta | ToolRequested]) -> list[Delta | ToolRequested]:
    return [
        ToolRequested(restore_control_tokens(e.call)) if isinstance(e, ToolRequested) else e for e in events
    ]
