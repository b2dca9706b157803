"""Reaching a mind: the home's own, or one that a server offers."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from psyche import log
from psyche.cli.console import remark
from psyche.clients.client import Client
from psyche.clients.local import LocalChannel
from psyche.clients.proxy import client_over
from psyche.config import ModelSettings, Settings
from psyche.errors import ConfigError
from psyche.home import Home
from psyche.host import door
from psyche.host.hello import Hello


@asynccontextmanager
async def own(
    home: Home, settings: Settings, *, insists: bool, talks: bool = True, warn: Callable[[str], None] = remark
) -> AsyncIterator[Client]:
    """With memory off there is nothing to share, and nothing of the running mind's may be read."""
    if not settings.memory.enabled:
        from psyche.wiring import open_mind

        async with open_mind(home, settings) as mind:
            yield mind
        return
    home.create()
    channel = LocalChannel(
        partial(door.enter, home, Hello(settings=_anchored(settings), insists=insists, talks=talks), warn)
    )
    async with AsyncExitStack() as stack:
        stack.callback(log.stop, log.start(home.log))
        stack.push_async_callback(channel.close)
        await channel.open()
        yield client_over(channel)


@asynccontextmanager
async def served(
    home: Home, settings: Settings, url: str | None, command: str | None
) -> AsyncIterator[Client]:
    from psyche.clients import distant

    home.create()
    if url:
        try:
            near = ModelSettings(url=url).on_this_machine
        except ValueError:
            raise ConfigError("Give --server an address such as http://localhost:9000.") from None
        # This home's own key is never sent to another machine.
        generated = home.api_key.read_text().strip() if near and home.api_key.exists() else ""
        transport = distant.over_http(url, settings.server.api_key or generated, on_this_machine=near)
    else:
        transport = distant.over_pipes(command or "", home.log)
    channel = distant.DistantChannel(transport, url or f"`{command}`")
    async with AsyncExitStack() as stack:
        stack.callback(log.stop, log.start(home.log))
        stack.push_async_callback(channel.close)
        await channel.open()
        yield client_over(channel)


def _anchored(settings: Settings) -> Settings:
    """The host may have been started in another folder."""
    path = Path(settings.model.name)
    if settings.model.url or path.suffix != ".gguf" or not os.path.isfile(path):  # noqa: PTH113
        return settings
    return settings.model_copy(
        update={"model": settings.model.model_copy(update={"name": str(path.absolute())})}
    )
