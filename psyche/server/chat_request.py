"""A chat completion request, in OpenAI's shape. Unknown fields are ignored."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from psyche.json_values import ApiModel, load_json
from psyche.server import housekeeping, retrieval_templates, schemas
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

_UNREADABLE_PART = "[An image, recording or file was here. You cannot see it.]"


class _Part(ApiModel):
    type: str
    text: str = ""
    refusal: str = ""

    @property
    def is_text(self) -> bool:
        return self.type in ("text", "refusal")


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
    def unreadable_types(self) -> list[str]:
        return [] if isinstance(self.content, str) else [p.type for p in self.content if not p.is_text]

    @property
    def written_text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text or part.refusal for part in self.content if part.is_text)

    @property
    def text(self) -> str:
        """What the model is given, which tells it if a part is missing."""
        if self.unreadable_types:
            return f"{_UNREADABLE_PART}\n{self.written_text}".rstrip()
        return self.written_text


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


def _negative_is_unset(limit: int) -> int | None:
    if limit == 0:
        raise ValueError("use 1 or more, or -1 to set no limit")
    return limit if limit > 0 else None


Penalty = Annotated[float | None, Field(ge=-2, le=2)]
Limit = Annotated[int | None, AfterValidator(_negative_is_unset)]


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
    top_k: int | None = Field(default=None, le=10**6)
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
        _refuse_unreadable_question(self.messages)
        turns, tools, schema = list(_turns(self.messages)), self._tools(), self._schema()
        controls = Controls(
            top_p=self.top_p,
            top_k=self.top_k and max(self.top_k, 0),  # 0 and -1 both mean every token.
            presence_penalty=self.presence_penalty,
            frequency_penalty=self.frequency_penalty,
            seed=None if self.seed == -1 else self.seed,
            stop=(self.stop,) if isinstance(self.stop, str) else tuple(self.stop),
            schema=schema,
            must_call=self.tool_choice not in ("none", "auto"),
            one_call=bool(tools) and (not self.parallel_tool_calls or isinstance(self.tool_choice, ChatTool)),
        )
        # A grammar constrains the reply from its first token, so it leaves no room for a thought.
        options = Options(self._thinks(thinking) and schema is None and not controls.must_call, tools)
        return Completion(
            turns=latest_turns(_ending_on_a_request(turns)),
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


def _refuse_unreadable_question(messages: Sequence[ChatMessage]) -> None:
    """Only the newest message is refused for an image. A program resends the older ones with every turn."""
    newest = next((m for m in reversed(messages) if m.role not in ("system", "developer")), None)
    if newest and newest.role == "user" and newest.unreadable_types:
        kind = newest.unreadable_types[0]
        message = f"Psyche reads only text, and a part is of type {kind!r:.40}. Leave it out."
        raise ApiError(400, message, param="messages")


def _ending_on_a_request(turns: list[Turn]) -> list[Turn]:
    """If a last system turn is all that there is to answer, it takes the user's place, as no words of theirs.

    Many chat templates refuse a prompt that has no user's turn to reply to.
    """
    speaker = next((turn.role for turn in reversed(turns) if turn.role != "system"), None)
    if turns[-1].role == "system" and speaker in (None, "assistant"):
        return [*turns[:-1], Turn("user", turns[-1].content, own_words="")]
    return turns


def _users_turn(message: ChatMessage) -> Turn:
    words = retrieval_templates.question_in(message.written_text)
    if words is None and message.unreadable_types:
        words = message.written_text
    return Turn("user", message.text, own_words=words)


def _turns(messages: Sequence[ChatMessage]) -> Iterator[Turn]:
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if message.role == "assistant":
            made = tuple(call.as_call() for call in message.tool_calls)
            calls |= {call.id: call for call in made}
            yield Turn("assistant", message.text, made, message.reasoning_content if made else "")
        elif message.role == "user":
            yield _users_turn(message)
        elif message.role != "tool":
            yield Turn("system", message.text)
        elif message.tool_call_id in calls:
            yield Turn("tool", message.text, (calls[message.tool_call_id],))
        else:
            raise ApiError(
                400, "A tool's message answers no earlier call. Check its `tool_call_id`.", param="messages"
            )
