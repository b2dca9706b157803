"""The backend that uses an OpenAI-compatible server, such as llama-server, vLLM or Ollama."""

import asyncio
import importlib
import json
import math
import re
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager
from typing import TYPE_CHECKING, Any

from psyche.config import ModelSettings
from psyche.elpis.backend import ModelEvent, ModelInfo, Prompt, Sampling
from psyche.elpis.remote import openai_format
from psyche.elpis.remote.openai_stream import ChunkReader
from psyche.event_bus import EventBus
from psyche.text import one_line
from psyche.types.errors import ModelError
from psyche.types.events import DownloadProgress, Notice, PromptProgress, ReplyEnded, SteeringTrial, Usage
from psyche.types.status import ModelChoice

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_INITIAL_TOKENS_PER_BYTE = 0.3
"""The estimate of tokens per byte, until the server has reported some usage."""
_CONNECT_SECONDS = 10
_SILENCE_SECONDS = 900
_OVERFLOW = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)
_STATED_WINDOW = re.compile(r"(?:maximum context length is |context size \(|'n_ctx': )(\d+)")


class RemoteBackend:
    """A Backend that is also the ModelSource for its server's models."""

    def __init__(self, settings: ModelSettings, bus: EventBus) -> None:
        self._settings = settings
        self._bus = bus
        self._name = settings.name
        self._client: AsyncOpenAI | None = None
        self._info: ModelInfo | None = None
        self._owner = ""
        self._tokens_per_byte = _INITIAL_TOKENS_PER_BYTE
        bus.update(model=self._name or settings.url)
        bus.set_activity("loading")

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def select(self, name: str) -> str:
        before, self._name = self._name, name
        self._info, self._tokens_per_byte = None, _INITIAL_TOKENS_PER_BYTE
        self._bus.set_activity("loading")
        return before

    async def load(self) -> ModelInfo:
        if self._info is None:
            try:
                served = await self._list_models()
            except ModelError:
                self._bus.set_activity("no model")
                raise
            if not self._name and not served:
                raise ModelError(f"The server at {self._settings.url} lists no model. Set `model.name`.")
            self._name = self._name or str(served[0].get("id"))
            model = next((m for m in served if m.get("id") == self._name), served[0] if served else {})
            self._owner = str(model.get("owned_by"))
            # llama-server answers to any name.
            if served and model.get("id") != self._name and self._owner != "llamacpp":
                advice = "Check `model.name`, or choose one with /model."
                self._bus.publish(Notice(f"The server lists no model {self._name}. {advice}", "warning"))
            self._bus.update(model=self._name)
            self._bus.set_activity("ready")
            self._limit_window(openai_format.stated_window(model))
        assert self._info is not None
        return self._info

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [math.ceil(len(text.encode()) * self._tokens_per_byte) for text in texts]

    async def measure(self, prompt: Prompt) -> int:
        return math.ceil(_prompt_bytes(prompt) * self._tokens_per_byte)

    async def render(self, prompt: Prompt) -> str:
        return json.dumps(openai_format.prompt_fields(prompt), indent=1, ensure_ascii=False)

    async def warm(self, prompt: Prompt) -> AsyncGenerator[PromptProgress]:
        """Does nothing, because the server manages its own cache."""
        yield PromptProgress(0, 0)

    async def generate(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[ModelEvent]:
        window, estimate = (await self.load()).window, await self.measure(prompt)
        limit = max(1, min(sampling.max_tokens, window - estimate))
        reader = ChunkReader()
        began = None
        async with aclosing(self._chunks(prompt, sampling, limit)) as chunks:
            async for chunk in chunks:
                began = began or time.monotonic()
                for event in reader.feed(chunk):
                    yield event
        if reader.finish_reason is None:
            raise ModelError("The server ended the reply without finishing it. Try again.")
        for last in reader.finish():
            yield last
        usage = Usage(estimate, 0, reader.pieces)
        if reader.usage and reader.usage.prompt_tokens:
            usage = reader.usage
            # The estimate has a lower bound, because a server that silently truncates reports too few tokens.
            self._tokens_per_byte = max(
                usage.prompt_tokens / _prompt_bytes(prompt), _INITIAL_TOKENS_PER_BYTE / 2
            )
        yield ReplyEnded(reader.finish_reason, usage, time.monotonic() - (began or 0))

    async def save(self, prompt: Prompt) -> None:
        """Does nothing, because there is no local cache to save."""

    async def keep_only(self, prompt: Prompt | None) -> None:
        """Does nothing, because a server's cache is out of reach."""

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        raise ModelError("Only a local model can be steered. Unset `model.url` to use one.")

    async def choices(self) -> list[ModelChoice]:
        names = [str(model.get("id")) for model in await self._list_models()]
        return [
            ModelChoice(name, name, 0, "on the server", installed=True, recommended=False) for name in names
        ]

    def downloadable(self, name: str) -> bool:
        return False

    async def pull(self, name: str) -> AsyncGenerator[DownloadProgress]:
        yield DownloadProgress("Connecting")
        if name not in (names := [choice.name for choice in await self.choices()]):
            raise ModelError(f"The server has no model {name}. It offers {', '.join(names)}.")

    async def _chunks(self, prompt: Prompt, sampling: Sampling, limit: int) -> AsyncGenerator[dict[str, Any]]:
        """Streams a reply's chunks. Closing the stream closes the request, which tells the server to stop."""
        extra: dict[str, object] = {"chat_template_kwargs": {"enable_thinking": prompt.thinking}}
        if self._owner == "llamacpp" and sampling.grammar:
            extra["grammar"] = sampling.grammar
        if self._owner == "library" and not prompt.thinking:  # Ollama lists its models' owner as "library".
            extra["reasoning_effort"] = "none"
        if sampling.temperature is not None:
            extra["temperature"] = sampling.temperature
        extra |= openai_format.control_fields(sampling.controls)
        client = await self._get_client()
        with self._as_model_errors():
            stream = await client.chat.completions.create(
                model=self._name,
                max_tokens=limit,
                stream=True,
                stream_options={"include_usage": True},
                extra_body=extra,
                **openai_format.prompt_fields(prompt),
            )
            async with stream:
                async for chunk in stream:
                    yield chunk.to_dict(warnings=False)

    async def _list_models(self) -> list[dict[str, Any]]:
        client = await self._get_client()
        with self._as_model_errors():
            listing = await client.get("/models", cast_to=object, options={"timeout": _CONNECT_SECONDS})
        match listing:
            case {"data": list(models)}:
                return [model for model in models if isinstance(model, dict)]
        raise ModelError(
            f"{self._settings.url} is not an OpenAI-compatible API. `model.url` usually ends in /v1."
        )

    async def _get_client(self) -> "AsyncOpenAI":
        if self._client is None:
            # Importing the SDK takes about a second.
            await asyncio.to_thread(importlib.import_module, "openai.resources.chat")
            import openai

            self._client = openai.AsyncOpenAI(
                base_url=self._settings.url,
                api_key=self._settings.api_key or "none",  # With no key, the SDK would send OPENAI_API_KEY.
                max_retries=0,
                timeout=openai.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS),
                http_client=openai.DefaultAsyncHttpxClient(trust_env=not self._settings.on_this_machine),
            )
        return self._client

    def _limit_window(self, window: int | None) -> None:
        self._info = ModelInfo(min(self._settings.context_tokens, window or self._settings.context_tokens))
        self._bus.update(context_size=self._info.window)

    @contextmanager
    def _as_model_errors(self) -> Iterator[None]:
        import httpx2
        import openai

        server = f"The server at {self._settings.url}"
        try:
            yield
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ModelError(
                f"{server} refused the key. Set `model.api_key` to the one it expects."
            ) from None
        except openai.APITimeoutError:
            raise ModelError(f"{server} did not answer in time. Check that it is running.") from None
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            if not isinstance(error.__cause__, httpx2.ConnectError):
                raise ModelError(f"{server} broke off the connection. Try again.") from None
            self._info = None
            self._bus.update(context_size=0)
            self._bus.set_activity("no model")
            raise ModelError(
                f"{server} refused the connection or cannot be reached. Start it, or correct `model.url`."
            ) from None
        except json.JSONDecodeError:
            raise ModelError(f"{server} sent something that is not JSON. Check `model.url`.") from None
        except openai.APIError as error:
            raise self._on_api_error(
                server, error.message, getattr(error, "status_code", None), error.body
            ) from None

    def _on_api_error(self, server: str, message: str, status: int | None, body: object) -> ModelError:
        if _OVERFLOW.search(message):
            stated = _STATED_WINDOW.search(message)
            if stated and self._info and int(stated[1]) < self._info.window:
                self._limit_window(int(stated[1]))
            else:
                self._tokens_per_byte *= 1.25
            size = f" of {stated[1]} tokens" if stated else ""
            return ModelError(
                f"{server} says the prompt overflows its window{size}. "
                "Psyche will send less, so try again. To avoid this, lower `model.context_tokens`."
            )
        advice = "Check `model.name`, and that `model.url` ends in /v1." if status == 404 else "See its log."
        detail = body.get("message", message) if isinstance(body, dict) else message
        error = ModelError(f"{server} failed{f' with status {status}' if status else ''}. {advice}")
        # The server's text is shown but not logged, because it may quote the prompt.
        error.add_note(f"It said: {one_line(str(detail), 300)}")
        return error


def _prompt_bytes(prompt: Prompt) -> int:
    return len(json.dumps(openai_format.prompt_fields(prompt), ensure_ascii=False).encode())
