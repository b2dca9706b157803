"""Requests to an OpenAI-compatible server, with passing failures retried and the others explained."""

import asyncio
import importlib
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from psyche.config import ModelSettings
from psyche.elpis.remote.failures import BrokenOffError, RefusalError, UnreachableError
from psyche.event_bus import EventBus
from psyche.proxies import check_proxies
from psyche.text import counted
from psyche.types.errors import ModelError
from psyche.types.events import Notice

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Answer = TypeVar("Answer")

RETRY_SECONDS = (1.0, 3.0, 8.0)
"""The pause before each further try, unless the server names one."""
_LONGEST_PAUSE_SECONDS = 60
_CONNECT_SECONDS = 10
_SILENCE_SECONDS = 900


class Connection:
    def __init__(self, settings: ModelSettings, bus: EventBus) -> None:
        self.server = f"The server at {settings.url}"
        self._settings = settings
        self._bus = bus
        self._client: AsyncOpenAI | None = None

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def list_models(self) -> list[dict[str, Any]]:
        client = await self._open()
        listing = await self._retrying(
            lambda: client.get("/models", cast_to=object, options={"timeout": _CONNECT_SECONDS})
        )
        match listing:
            case {"data": list(models)}:
                return [model for model in models if isinstance(model, dict)]
            case {"data": None}:  # Ollama, with no model.
                return []
        raise ModelError(
            f"{self._settings.url} is not an OpenAI-compatible API. `model.url` usually ends in /v1."
        )

    async def ask_own_api(self, path: str, body: dict[str, Any] | None = None) -> object:
        """Asks the API that some servers have beside /v1. The answer is None if this one has not."""
        client = await self._open()
        url = self._settings.url.rstrip("/").removesuffix("/v1") + path
        try:
            with self._explained():
                if body is None:
                    return await client.get(url, cast_to=object, options={"timeout": _CONNECT_SECONDS})
                return await client.post(url, cast_to=object, body=body)
        except ModelError:
            return None

    async def chat(self, fields: dict[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        """Streams a reply's chunks. Closing the stream closes the request, which tells the server to stop."""
        client = await self._open()
        stream = await self._retrying(
            lambda: client.chat.completions.create(
                model=fields["model"], messages=(), stream=True, extra_body=fields
            )
        )
        with self._explained():
            async with stream:
                async for chunk in stream:
                    yield chunk.to_dict(warnings=False)

    async def _retrying(self, request: Callable[[], Awaitable[Answer]]) -> Answer:
        for usual_pause in RETRY_SECONDS:
            try:
                with self._explained():
                    return await request()
            except BrokenOffError:
                pause, trouble = usual_pause, "broke off the connection"
            except RefusalError as refusal:
                pause = refusal.retry_after or usual_pause
                if not refusal.is_passing or pause > _LONGEST_PAUSE_SECONDS:
                    raise
                trouble = "is limiting requests" if refusal.status == 429 else f"failed ({refusal.status})"
            wait = counted(max(1, round(pause)), "second")
            self._bus.publish(Notice(f"{self.server} {trouble}. Trying again in {wait}."))
            await asyncio.sleep(pause)
        with self._explained():
            return await request()

    async def _open(self) -> "AsyncOpenAI":
        if self._client is None:
            # Importing the SDK takes about a second.
            await asyncio.to_thread(importlib.import_module, "openai.resources.chat")
            import openai

            through_proxies = not self._settings.on_this_machine
            if through_proxies:
                check_proxies()
            self._client = openai.AsyncOpenAI(
                base_url=self._settings.url,
                api_key=self._settings.api_key or "none",  # With no key, the SDK would send OPENAI_API_KEY.
                max_retries=0,
                timeout=openai.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS),
                http_client=openai.DefaultAsyncHttpxClient(trust_env=through_proxies),
            )
        return self._client

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import httpx2
        import openai

        try:
            yield
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise ModelError(
                f"{self.server} refused the key. Set `model.api_key` to the one it expects."
            ) from None
        except openai.APITimeoutError:
            raise ModelError(f"{self.server} did not answer in time. Check that it is running.") from None
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            if not isinstance(error.__cause__, httpx2.ConnectError):
                raise BrokenOffError(f"{self.server} broke off the connection. Try again.") from None
            raise UnreachableError(
                f"{self.server} refused the connection or cannot be reached. "
                "Start it, or correct `model.url`."
            ) from None
        except json.JSONDecodeError:
            raise ModelError(f"{self.server} sent something that is not JSON. Check `model.url`.") from None
        except openai.APIStatusError as error:
            pause = error.response.headers.get("Retry-After", "")
            raise RefusalError(self.server, error.status_code, error.body, retry_after=pause) from None
        except openai.APIError as error:  # An error in the middle of a stream has no status.
            raise RefusalError(self.server, None, error.body or error.message) from None
