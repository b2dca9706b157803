"""The baseline: the same model in llama-server, with its prompt cache, and no memory or mood."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import openai

from benchmarks import peers
from psyche.config import ModelSettings
from psyche.core.system_turn import introduction
from psyche.home import Home
from psyche.personas import PersonaFiles


@dataclass(frozen=True)
class Reply:
    first_token_seconds: float
    tokens: int
    writing_seconds: float


class Chat:
    def __init__(self, client: openai.OpenAI) -> None:
        self._client = client
        self.history = [
            {"role": "system", "content": introduction(PersonaFiles(Home.locate().personas).get("psyche"))}
        ]

    def turn(self, text: str, limit: int) -> Reply:
        self.history.append({"role": "user", "content": text})
        began, first, written = time.monotonic(), None, ""
        for chunk in self._client.chat.completions.create(
            model="any",
            messages=self.history,
            max_tokens=limit,
            stream=True,
            extra_body={"chat_template_kwargs": {"enable_thinking": False}},
        ):
            if chunk.choices and chunk.choices[0].delta.content:
                first = first or time.monotonic()
                written += chunk.choices[0].delta.content
        self.history.append({"role": "assistant", "content": written})
        # Its first token comes with the prompt's last, so the time that it reports is for the rest.
        tokens, milliseconds = chunk.timings["predicted_n"] - 1, chunk.timings["predicted_ms"]
        return Reply((first or time.monotonic()) - began, tokens, milliseconds / 1000)


@contextmanager
def serving(model: str, threads: int) -> Iterator[Chat]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {"model": model, "threads": threads, "ctx-size": ModelSettings().expected_window, "port": port}
    options |= {"parallel": 1, "flash-attn": "off", "reasoning-format": "none"}
    command = [
        peers.llama_server(),
        *(str(part) for key, value in options.items() for part in (f"--{key}", value)),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            http = httpx2.Client(trust_env=False, timeout=None)
            client = openai.OpenAI(
                base_url=f"http://127.0.0.1:{port}/v1", api_key="none", max_retries=20, http_client=http
            )
            client.models.list()  # It is tried again until the model has loaded.
            yield Chat(client)
        finally:
            server.terminate()
