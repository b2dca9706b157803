"""What a server says of one of its models. Each kind of server says it in a place of its own."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from psyche.config import LARGEST_AUTO_WINDOW
from psyche.elpis.remote.connection import Connection

ServerKind = Literal["llama-server", "Ollama", "LM Studio", "OpenAI", "other"]

_OLLAMA_SAMPLING = {"temperature": 0.8, "top_p": 0.9}
_LM_STUDIO_WINDOW = 4096


@dataclass(frozen=True)
class ServedModel:
    server: ServerKind
    window: int | None = None
    is_loaded: bool = True
    """False while the window is a guess, because the server loads the model only for the first reply."""
    sampling: dict[str, float] = field(default_factory=dict)
    """What has to be sent for the model to be sampled as it is meant to be."""


async def kind_of_server(connection: Connection, entry: dict[str, Any]) -> ServerKind:
    """`entry` is any model's in /v1/models."""
    match entry:
        case {"owned_by": "llamacpp"}:
            return "llama-server"
        case {"max_model_len": _} | {"context_length": _}:  # vLLM, OpenRouter.
            return "other"
        case {"owned_by": "organization_owner"}:
            return "LM Studio"
        case {"owned_by": "openai" | "system"}:
            return "OpenAI"
    match await connection.ask_own_api("/api/ps"):
        case {"models": list()}:
            return "Ollama"
    return "other"


async def describe(connection: Connection, name: str, entry: dict[str, Any]) -> ServedModel:
    """`entry` is the model's in /v1/models."""
    server = await kind_of_server(connection, entry)
    if server == "Ollama":
        return await _on_ollama(connection, name)
    if server == "LM Studio":
        return await _on_lm_studio(connection, name)
    if server == "OpenAI":
        # It states no window. Its models have far more than this, or refuse and say what they have.
        return ServedModel(server, LARGEST_AUTO_WINDOW)
    match entry:
        case (
            {"meta": {"n_ctx": int(window)}}
            | {"max_model_len": int(window)}
            | {"context_length": int(window)}
        ):
            return ServedModel(server, window)
    return ServedModel(server)


async def _on_ollama(connection: Connection, name: str) -> ServedModel:
    """Ollama chooses a window when it loads a model, which a request with no prompt makes it do."""
    await connection.ask_own_api("/api/generate", {"model": name, "stream": False})
    window = None
    for model in _listed(await connection.ask_own_api("/api/ps"), "models"):
        match model:
            case {"name": loaded, "context_length": int(length)} if loaded in (name, f"{name}:latest"):
                window = length
    # Its /v1 sets these to 1 when they are absent, whatever the model's own file says.
    sampling = dict(_OLLAMA_SAMPLING)
    match await connection.ask_own_api("/api/show", {"model": name}):
        case {"parameters": str(lines)}:
            for key, _, value in (line.partition(" ") for line in lines.splitlines()):
                if key in sampling:
                    with suppress(ValueError):
                        sampling[key] = float(value)
    return ServedModel("Ollama", window, sampling=sampling)


async def _on_lm_studio(connection: Connection, name: str) -> ServedModel:
    for model in _listed(await connection.ask_own_api("/api/v1/models"), "models"):
        for instance in _listed(model, "loaded_instances"):
            match instance:
                case {"id": loaded, "config": {"context_length": int(window)}} if loaded == name:
                    return ServedModel("LM Studio", window)
    for model in _listed(await connection.ask_own_api("/api/v0/models"), "data"):  # Before LM Studio 0.4.
        match model:
            case {"id": loaded, "loaded_context_length": int(window)} if loaded == name:
                return ServedModel("LM Studio", window)
    return ServedModel("LM Studio", _LM_STUDIO_WINDOW, is_loaded=False)


def _listed(answer: object, key: str) -> list[object]:
    items = answer.get(key) if isinstance(answer, dict) else None
    return items if isinstance(items, list) else []
