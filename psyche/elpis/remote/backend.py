"""The backend that uses an OpenAI-compatible server, such as llama-server, vLLM or Ollama."""

import json
import math
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any

from psyche.config import LARGEST_AUTO_WINDOW, USUAL_WINDOW, ModelSettings
from psyche.elpis.backend import ModelEvent, ModelInfo, Prompt, Sampling
from psyche.elpis.remote import openai_format, served_model
from psyche.elpis.remote.connection import Connection
from psyche.elpis.remote.failures import RefusalError, UnreachableError
from psyche.elpis.remote.listing import chat_model_names
from psyche.elpis.remote.openai_stream import ChunkReader
from psyche.elpis.remote.request_form import RequestForm
from psyche.elpis.remote.token_estimate import TokenEstimate
from psyche.event_bus import EventBus
from psyche.types.errors import ModelError
from psyche.types.events import DownloadProgress, Notice, PromptProgress, ReplyEnded, SteeringTrial, Usage
from psyche.types.status import ModelChoice

_TO_WIDEN = {
    "Ollama": "start Ollama with OLLAMA_CONTEXT_LENGTH=16384, or raise the context length in its settings",
    "LM Studio": "load the model in LM Studio with a larger context length",
}


@dataclass
class _Loaded:
    form: RequestForm
    entry: dict[str, Any]
    """The model's entry in the server's list."""
    window: int = field(init=False)


class RemoteBackend:
    """A Backend that is also the ModelSource for its server's models."""

    def __init__(self, settings: ModelSettings, bus: EventBus) -> None:
        self._settings = settings
        self._bus = bus
        self._name = settings.name
        self._connection = Connection(settings, bus)
        self._estimate = TokenEstimate()
        self._loaded: _Loaded | None = None
        bus.update(model=self._name or settings.url)
        bus.set_activity("loading")

    async def close(self) -> None:
        await self._connection.aclose()

    async def select(self, name: str) -> str:
        before, self._name = self._name, name
        self._loaded, self._estimate = None, TokenEstimate()
        self._bus.set_activity("loading")
        return before

    async def load(self) -> ModelInfo:
        return ModelInfo((await self._ready()).window)

    async def count(self, texts: Sequence[str]) -> list[int]:
        return [self._estimate.of_text(text) for text in texts]

    async def measure(self, prompt: Prompt) -> int:
        return self._estimate.of_prompt(self._prompt_fields(prompt))

    async def render(self, prompt: Prompt) -> str:
        return json.dumps(self._prompt_fields(prompt), indent=1, ensure_ascii=False)

    async def warm(self, prompt: Prompt) -> AsyncGenerator[PromptProgress]:
        """Does nothing, because the server manages its own cache."""
        yield PromptProgress(0, 0)

    async def generate(self, prompt: Prompt, sampling: Sampling) -> AsyncGenerator[ModelEvent]:
        loaded, estimate = await self._ready(), await self.measure(prompt)
        sampling = replace(sampling, max_tokens=max(1, min(sampling.max_tokens, loaded.window - estimate)))
        reader, began = None, 0.0
        async with aclosing(self._chunks(loaded, prompt, sampling)) as chunks:
            async for chunk in chunks:
                if reader is None:
                    reader = ChunkReader(prompt.tools if loaded.form.tools_are_prompted else ())
                    began = time.monotonic()
                for event in reader.feed(chunk):
                    yield event
                if reader.is_inventing_a_result:
                    break
        if reader is None or reader.finish_reason is None:
            raise ModelError("The server ended the reply without finishing it. Try again.")
        for last in reader.finish():
            yield last
        seconds = time.monotonic() - began
        usage = Usage(estimate, 0, reader.pieces)
        if not loaded.form.model.is_loaded:
            await self._describe(loaded)
        if reader.usage and reader.usage.prompt_tokens:
            usage = reader.usage
            self._learn_from_count(loaded, prompt, usage.prompt_tokens)
        yield ReplyEnded(reader.finish_reason, usage, seconds)

    async def save(self, prompt: Prompt) -> None:
        """Does nothing, because there is no local cache to save."""

    async def keep_only(self, prompt: Prompt | None) -> None:
        """A server's cache is out of reach. Only the last prompt is held here, to compare counts with."""
        self._estimate.forget_prompt()

    def calibrate(self) -> AsyncGenerator[SteeringTrial]:
        raise ModelError("Only a local model can be steered. Unset `model.url` to use one.")

    async def choices(self) -> list[ModelChoice]:
        return [
            ModelChoice(name, name, 0, "on the server", installed=True, recommended=False)
            for name in chat_model_names(await self._connection.list_models())
        ]

    def downloadable(self, name: str) -> bool:
        return False

    async def pull(self, name: str) -> AsyncGenerator[DownloadProgress]:
        yield DownloadProgress("Connecting")
        listed = await self._connection.list_models()
        if _entry_of(name, listed) is None:
            raise ModelError(
                f"The server has no model {name}. It offers {', '.join(chat_model_names(listed))}."
            )

    async def _ready(self) -> _Loaded:
        if self._loaded is None:
            try:
                loaded = await self._find_model()
            except ModelError:
                self._bus.set_activity("no model")
                raise
            await self._describe(loaded)
            self._loaded = loaded
            self._bus.update(model=self._name)
            self._bus.set_activity("ready")
        return self._loaded

    async def _find_model(self) -> _Loaded:
        listed = await self._connection.list_models()
        self._name = self._name or next(iter(chat_model_names(listed)), "")
        if not self._name:
            raise ModelError(f"{self._connection.server} lists no chat model. Add one, or set `model.name`.")
        entry = _entry_of(self._name, listed)
        if entry is None and listed and listed[0].get("owned_by") == "llamacpp":
            entry = listed[0]  # llama-server answers to any name.
        if entry is None and listed:
            self._warn(f"The server lists no model {self._name}. Check `model.name`, or choose with /model.")
        return _Loaded(RequestForm(self._name, served_model.ServedModel("other")), entry or {})

    async def _describe(self, loaded: _Loaded) -> None:
        model = await served_model.describe(self._connection, self._name, loaded.entry)
        loaded.form = replace(loaded.form, model=model)
        wanted = self._settings.context_tokens
        if wanted == "auto":
            self._set_window(loaded, min(model.window or USUAL_WINDOW, LARGEST_AUTO_WINDOW))
        else:
            self._set_window(loaded, min(model.window or wanted, wanted))
        if model.server in _TO_WIDEN and model.is_loaded and loaded.window < self._settings.expected_window:
            self._bus.publish(
                Notice(
                    f"{model.server} gives this model a window of {loaded.window:,} tokens, so less comes to "
                    f"mind. For more, {_TO_WIDEN[model.server]}."
                )
            )

    async def _chunks(
        self, loaded: _Loaded, prompt: Prompt, sampling: Sampling
    ) -> AsyncGenerator[dict[str, Any]]:
        """Asks again without whatever the server refuses, and remembers the form that it accepts."""
        form, answered = loaded.form, False
        while True:
            fields = form.fields(prompt, sampling)
            try:
                async with aclosing(self._connection.chat(fields)) as chunks:
                    async for chunk in chunks:
                        loaded.form, answered = form, True
                        yield chunk
            except UnreachableError:
                self._loaded = None
                self._bus.update(context_size=0)
                self._bus.set_activity("no model")
                raise
            except RefusalError as refusal:
                if refusal.is_overflow:
                    raise self._overflowed(loaded, refusal.stated_window) from None
                if answered or not (simpler := form.without_what_was_refused(fields, refusal)):
                    raise
                form = simpler
            else:
                return

    def _overflowed(self, loaded: _Loaded, stated: int | None) -> ModelError:
        if stated and stated < loaded.window:
            self._set_window(loaded, stated)
        else:
            self._estimate.was_too_low()
        size = f" of {stated} tokens" if stated else ""
        return ModelError(
            f"{self._connection.server} says the prompt overflows its window{size}. "
            "Psyche will send less, so try again. To avoid this, lower `model.context_tokens`."
        )

    def _learn_from_count(self, loaded: _Loaded, prompt: Prompt, tokens: int) -> None:
        fields = loaded.form.prompt_fields(prompt)
        if not self._estimate.shows_truncation(fields, tokens):
            self._estimate.learn(fields, tokens)
            return
        likely_window = math.ceil(tokens / 1024) * 1024
        if loaded.form.model.window is None and likely_window < loaded.window:
            self._set_window(loaded, likely_window)
        elif tokens > loaded.window / 2:
            self._estimate.was_too_low()
        else:
            return  # Far inside a window that the server stated, the text was only unusually compact.
        self._warn(
            f"{self._connection.server} read only {tokens:,} tokens, and seems to have dropped the rest. "
            "Psyche will send less. To avoid this, set `model.context_tokens` to the server's window."
        )

    def _prompt_fields(self, prompt: Prompt) -> dict[str, Any]:
        return (
            self._loaded.form.prompt_fields(prompt) if self._loaded else openai_format.prompt_fields(prompt)
        )

    def _set_window(self, loaded: _Loaded, window: int) -> None:
        loaded.window = window
        self._bus.update(context_size=window)

    def _warn(self, text: str) -> None:
        self._bus.publish(Notice(text, "warning"))


def _entry_of(name: str, listed: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Ollama lists a name that has no tag with the tag `latest`."""
    return next((entry for entry in listed if entry.get("id") in (name, f"{name}:latest")), None)
