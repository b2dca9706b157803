"""The OpenAI API's routes, under /v1."""

import asyncio
import base64
import json
import re
import struct
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Request
from pydantic import Field, ValidationError
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from psyche.clients.client import Client
from psyche.config import Settings
from psyche.json_values import ApiModel, load_json
from psyche.server.api_errors import ApiError
from psyche.server.chat_reply import ChatReply
from psyche.server.chat_request import MEMORY_MODEL, PLAIN_MODEL, ChatRequest
from psyche.types.events import CompletionEvent

Body = TypeVar("Body", bound=ApiModel)
Text = Annotated[str, Field(min_length=1, max_length=100_000)]


class _EmbeddingRequest(ApiModel):
    input: Text | Annotated[list[Text], Field(min_length=1, max_length=2048)]
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None


def routes(client: Client, settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/v1")
    models = {
        name: {"id": name, "object": "model", "created": 0, "owned_by": "psyche"}
        for name in (MEMORY_MODEL, PLAIN_MODEL)
    }

    @router.get("/models")
    async def list_models() -> Response:
        return JSONResponse({"object": "list", "data": list(models.values())})

    @router.get("/models/{name}")
    async def get_model(name: str) -> Response:
        if name not in models:
            raise ApiError(
                404, f"There is no such model. Use {MEMORY_MODEL} or {PLAIN_MODEL}.", code="model_not_found"
            )
        return JSONResponse(models[name])

    @router.post("/chat/completions")
    async def complete(request: Request) -> Response:
        # Parsing the largest body takes about a second, for which other clients must not wait.
        chat = await asyncio.to_thread(_parse, await request.body(), ChatRequest)
        completion = await asyncio.to_thread(chat.completion, "api", thinking=settings.model.thinking)
        events = client.complete(completion)
        reply = ChatReply(chat.model)
        if chat.stream:
            return _EventStreamResponse(events, reply, usage=chat.stream_options.include_usage)
        async with aclosing(events):
            async for event in events:
                reply.add_event(event)
        return JSONResponse(reply.body)

    @router.post("/embeddings")
    async def embed(request: Request) -> Response:
        parsed = await asyncio.to_thread(_parse, await request.body(), _EmbeddingRequest)
        embeddings = await client.memory.embed(
            [parsed.input] if isinstance(parsed.input, str) else parsed.input
        )
        if parsed.dimensions not in (None, size := len(embeddings.vectors[0])):
            raise ApiError(
                400, f"The embedder has {size} dimensions. Leave `dimensions` out.", param="dimensions"
            )
        data = [
            {
                "object": "embedding",
                "index": index,
                "embedding": _as_base64(vector) if parsed.encoding_format == "base64" else vector,
            }
            for index, vector in enumerate(embeddings.vectors)
        ]
        usage = {"prompt_tokens": embeddings.tokens, "total_tokens": embeddings.tokens}
        return JSONResponse(
            {"object": "list", "data": data, "model": settings.memory.embedder, "usage": usage}
        )

    return router


class _EventStreamResponse(Response):
    """A streamed reply. The HTTP status is held back until the model has begun, so that a refusal is an
    ordinary error response rather than a broken stream.
    """

    def __init__(self, events: AsyncGenerator[CompletionEvent], reply: ChatReply, *, usage: bool) -> None:
        super().__init__()
        self._events, self._reply, self._usage = events, reply, usage

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._events):
            lines = self._lines([await anext(self._events) for _ in range(2)])
            headers = {"Cache-Control": "no-cache"}
            await StreamingResponse(lines, headers=headers, media_type="text/event-stream").stream_response(
                send
            )

    async def _lines(self, first: list[CompletionEvent]) -> AsyncIterator[str]:
        for opening in filter(None, map(self._reply.add_event, first)):
            yield _server_sent_event(opening)
        try:
            async for event in self._events:
                if chunk := self._reply.add_event(event):
                    yield _server_sent_event(chunk)
        except Exception as error:
            yield _server_sent_event(ApiError.of(error).body)
            return
        if self._usage:
            yield _server_sent_event(self._reply.usage_chunk)
        yield "data: [DONE]\n\n"


def _parse(body: bytes, shape: type[Body]) -> Body:
    try:
        return shape.model_validate(load_json(body.decode("utf-8-sig")))
    except ValidationError as error:
        deepest = max(error.errors(), key=lambda one: len(one["loc"]))
        place = ".".join(str(part) for part in deepest["loc"] if re.fullmatch(r"[a-z_\d]+", str(part)))
        param = str(deepest["loc"][0]) if deepest["loc"] else None
        raise ApiError(400, f"`{place or 'The body'}`: {deepest['msg']}.", param=param) from None
    except ValueError:
        raise ApiError(400, "The body is not JSON in UTF-8. Send one JSON object.") from None


def _server_sent_event(value: object) -> str:
    return f"data: {json.dumps(value)}\n\n"


def _as_base64(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
