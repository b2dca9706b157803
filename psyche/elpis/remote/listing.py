"""The chat models that a server offers."""

from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

from psyche.config import ModelSettings
from psyche.elpis.remote import served_model
from psyche.elpis.remote.connection import Connection
from psyche.event_bus import EventBus
from psyche.types.status import ModelChoice


def chat_model_names(listed: list[dict[str, Any]]) -> list[str]:
    return [name for name in (str(entry.get("id")) for entry in listed) if "embed" not in name.lower()]


async def models_on_server(url: str, api_key: str) -> list[ModelChoice]:
    """For a server that is not in use yet. It is told nothing but the key."""
    async with aclosing(Connection(ModelSettings(url=url, api_key=api_key), EventBus())) as connection:
        listed = await connection.list_models()
        server = await served_model.kind_of_server(connection, listed[0]) if listed else "other"
    place = f"at {urlsplit(url).netloc}" if server == "other" else f"served by {server}"
    return [
        ModelChoice(name, name, 0, _where(name, place), installed=False, recommended=False)
        for name in chat_model_names(listed)
    ]


def _where(name: str, place: str) -> str:
    """Ollama lists models that it only relays to its makers' servers."""
    return "in Ollama's cloud, not on this machine" if name.endswith((":cloud", "-cloud")) else place
