"""A chat completion request, in OpenAI's shape. Unknown fields are ignored."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from psyche.json_values import ApiModel, load_json
from psyche.server import housekeeping, schemas
from psyche.server.api_errors import ApiError
from psyche.server.long_transcripts import latest_turns
from psyche.types.calls import Options, ToolCall, ToolSchema
from psyche.types.completions import Completion, Controls, Turn

MEMORY_MODEL, PLAIN_MODEL = "psyche-local", "psyche-plain"

_NEUTRAL_VALUES: dict[str, object] = {
    "n": 1,
    "logprobs": False,
    "top_logprobs": 0,
    "logit_bias": {},
    "modalities": ["text"],
    "audio": None,
    "web_search_options": None,
    "functions": [],
    "function_call": "none",
}
"""Unsupported fields that would change the reply, each with its one accepted value besides null."""


class _Part(ApiModel):
    type: str
    text: str = ""
    refusal: str = ""


class _Arguments(ApiModel):
    name: str
    arguments: str = ""


class _Call(ApiModel):
    id: str
    function: _Arguments

    def as_call(self) -> ToolCall:
        try:
            arguments = load_json(self.function.arguments or "{}")
        except ValueError:  # Another model wrote broken arguments, but the call is still part of the history.
            arguments = self.function.arguments
        fields = arguments if isinstance(arguments, dict) else {"arguments": arguments}
        return ToolCall(self.function.name, fields, id=self.id)


class ChatMessage(ApiModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] = ""
    reasoning_content: str = ""
    tool_calls: list[_Call] = []
    tool_call_id: str = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        if other := next((part.type for part in self.content if part.type not in ("text", "refusal")), None):
            raise ApiError(
                400,
                f"Psyche reads only text, and a part is of type {other!r:.40}. Leave it out.",
                param="messages",
            )
        return "\n".join(part.text or part.refusal for part in self.content)


class _Parameters(ApiModel):
    model_config = ConfigDict(extra="allow")

    type: str = "object"
    properties: dict[str, Any] = {}
    required: list[str] = []


class _Function(ApiModel):
    name: str = Field(pattern=r"^[\w.:-]{1,128}$")
    description: str = ""
    parameters: _Parameters = _Parameters()


class ChatTool(ApiModel):
    type: Literal["function"] = "function"
    function: _Function

    def as_schema(self) -> ToolSchema:
        return ToolSchema(
            self.function.name, self.function.description, self.function.parameters.model_dump()
        )


class _JsonSchema(ApiModel):
    body: dict[str, Any] = Field(default={}, alias="schema")


class _Format(ApiModel):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _JsonSchema = _JsonSchema()


class _StreamOptions(ApiModel):
    include_usage: bool = False


class _TemplateOptions(ApiModel):
    enable_thinking: bool | None = None


Penalty = Annotated[float | None, Field(ge=-2, le=2)]
Limit = Annotated[int | None, Field(ge=1)]


class ChatRequest(ApiModel):
    model_config = ConfigDict(extra="allow")

    model: str
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    tools: list[ChatTool] = Field(default=[], max_length=256)
    tool_choice: Literal["none", "auto", "required"] | ChatTool = "auto"
    parallel_tool_calls: bool = True
    response_format: _Format = _Format()
    stop: (
        Annotated[str, Field(max_length=1000)]
        | Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=16)]
    ) = []
    seed: int | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_k: int | None = Field(default=None, ge=0, le=10**6)
    presence_penalty: Penalty = None
    frequency_penalty: Penalty = None
    max_tokens: Limit = None
    max_completion_tokens: Limit = None
    reasoning_effort: str | None = None
    chat_template_kwargs: _TemplateOptions = _TemplateOptions()

    def completion(self, origin: str, *, thinking: bool) -> Completion:
        """Converts the request for the mind. `thinking` applies if the request does not set it."""
        if self.model not in (MEMORY_MODEL, PLAIN_MODEL):
            message = f"There is no model {self.model!r:.60}. Use {MEMORY_MODEL} or {PLAIN_MODEL}."
            raise ApiError(404, message, param="model", code="model_not_found")
        for name, value in (self.model_extra or {}).items():
            if _NEUTRAL_VALUES.get(name, value) != value:
                raise ApiError(
                    400, f"`{name}` is not supported. Leave it out.", param=name, code="unsupported_parameter"
                )
        turns, tools, schema = latest_turns(list(_turns(self.messages))), self._tools(), self._schema()
        controls = Controls(
            top_p=self.top_p,
            top_k=self.top_k,
            presence_penalty=self.presence_penalty,
            frequency_penalty=self.frequency_penalty,
            seed=self.seed,
            stop=(self.stop,) if isinstance(self.stop, str) else tuple(self.stop),
            schema=schema,
            must_call=self.tool_choice not in ("none", "auto"),
            one_call=bool(tools) and (not self.parallel_tool_calls or isinstance(self.tool_choice, ChatTool)),
        )
        # A grammar constrains the reply from its first token, so it leaves no room for a thought.
        options = Options(self._thinks(thinking) and schema is None and not controls.must_call, tools)
        return Completion(
            turns=turns,
            origin=origin,
            plain=self.model == PLAIN_MODEL or housekeeping.is_housekeeping(turns),
            options=options,
            max_tokens=self.max_completion_tokens or self.max_tokens,
            temperature=self.temperature,
            controls=controls,
        )

    def _thinks(self, by_default: bool) -> bool:
        if self.reasoning_effort:
            return self.reasoning_effort not in ("none", "minimal")
        asked = self.chat_template_kwargs.enable_thinking
        return by_default if asked is None else asked

    def _tools(self) -> tuple[ToolSchema, ...]:
        choice, tools = self.tool_choice, [tool.as_schema() for tool in self.tools]
        if isinstance(choice, ChatTool):
            tools = [tool for tool in tools if tool.name == choice.function.name]
        if not tools and choice not in ("none", "auto"):
            raise ApiError(
                400, "`tool_choice` asks for a tool that is not in `tools`. Add it.", param="tool_choice"
            )
        return () if choice == "none" else tuple(tools)

    def _schema(self) -> dict[str, Any] | None:
        if self.response_format.type == "text":
            return None
        return dict(schemas.adapt_for_grammar(self.response_format.json_schema.body or {"type": "object"}))


def _turns(messages: Sequence[ChatMessage]) -> Iterator[Turn]:
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if message.role == "assistant":
            made = tuple(call.as_call() for call in message.tool_calls)
            calls |= {call.id: call for call in made}
            yield Turn("assistant", message.text, made, message.reasoning_content if made else "")
        elif message.role != "tool":
            yield Turn("user" if message.role == "user" else "system", message.text)
        elif message.tool_call_id in calls:
            yield Turn("tool", message.text, (calls[message.tool_call_id],))
        else:
            raise ApiError(
                400, "A tool's message answers no earlier call. Check its `tool_call_id`.", param="messages"
            )
