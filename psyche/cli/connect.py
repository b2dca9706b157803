"""Connecting to a mind: the home's own, or one that a server offers."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path

from psyche import log
from psyche.cli.console import inform
from psyche.clients.client import Client
from psyche.clients.proxy import opened
from psyche.clients.socket_channel import SocketChannel
from psyche.config import ModelSettings, Settings
from psyche.home import Home
from psyche.host import socket
from psyche.host.handshake import Handshake
from psyche.types.errors import ConfigError, HomeError


@asynccontextmanager
async def to_home(
    home: Home,
    settings: Settings,
    *,
    model_required: bool,
    uses_model: bool = True,
    warn: Callable[[str], None] = inform,
) -> AsyncIterator[Client]:
    """With memory off, the mind runs in this process instead, so that it can read nothing that is stored."""
    if not settings.memory.enabled:
        from psyche.wiring import open_sole_client

        async with open_sole_client(home, settings) as client:
            yield client
        return
    if (reason := home.why_unwritable()) and not socket.is_listening(home):
        if uses_model:
            raise HomeError(f"{reason} Until then, `psyche memory search`, `export` and `backup` still work.")
        from psyche.wiring import open_reader

        async with open_reader(home, settings, reason) as client:
            yield client
        return
    home.create()
    handshake = Handshake(settings=_anchored(settings), model_required=model_required, uses_model=uses_model)
    with _logged(home):
        async with opened(SocketChannel(partial(socket.connect, home, handshake, warn))) as proxy:
            yield proxy


def to_home_again(home: Home, settings: Settings) -> AbstractAsyncContextManager[Client]:
    """A further connection, for a process that is connected already."""
    return opened(
        SocketChannel(
            partial(socket.connect, home, Handshake(settings=_anchored(settings)), lambda warning: None)
        )
    )


@asynccontextmanager
async def to_server(
    home: Home, settings: Settings, url: str | None, command: str | None
) -> AsyncIterator[Client]:
    from psyche.clients import mcp_channel

    home.create()
    if url:
        try:
            near = ModelSettings(url=url).on_this_machine
        except ValueError:
            raise ConfigError("Give --server an address such as http://localhost:9000.") from None
        # This home's own key is never sent to another machine.
        generated = home.api_key.read_text().strip() if near and home.api_key.exists() else ""
        transport = mcp_channel.over_http(url, settings.server.api_key or generated, on_this_machine=near)
    else:
        transport = mcp_channel.over_pipes(command or "", home.log)
    channel = (
        mcp_channel.McpChannel(transport, url)
        if url
        else mcp_channel.McpChannel(transport, f"`{command}`", f"What it printed is in {home.log}.")
    )
    with _logged(home):
        async with opened(channel) as client:
            yield client


@contextmanager
def _logged(home: Home) -> Iterator[None]:
    handler = log.start(home.log)
    try:
        yield
    finally:
        log.stop(handler)


def _anchored(settings: Settings) -> Settings:
    """Makes the model's path absolute, since the host may have been started in another folder."""
    path = Path(settings.model.name)
    if settings.model.url or path.suffix != ".gguf" or not os.path.isfile(path):  # noqa: PTH113
        return settings
    return settings.model_copy(
        update={"model": settings.model.model_copy(update={"name": str(path.absolute())})}
    )
