"""The host from start to end. It reads its settings on standard input, and answers with one line."""

import asyncio
import os
import signal
import sys
import time
from contextlib import suppress

from psyche.clients.operations import frame, pack_error
from psyche.clients.socket_channel import MAX_FRAME_BYTES
from psyche.config import Settings
from psyche.home import Home
from psyche.host import socket
from psyche.host.host import Host
from psyche.types.errors import HomeInUseError
from psyche.wiring import open_mind

_FIRST_CLIENT_SECONDS = 30
_OTHER_HOST_SECONDS = 120
"""How long another host may hold the home without listening, as it does while it migrates or exits."""

_RETRY_SECONDS = 0.05


async def main() -> None:
    try:
        _ = await _serve_unless_served(
            Home.locate(), Settings.model_validate_json(sys.stdin.buffer.readline())
        )
    except Exception as error:
        _tell_starter(frame(error=pack_error(error)))
    os._exit(0)  # At once, so that the last client's socket closes only when there is no process left.


async def _serve_unless_served(home: Home, settings: Settings) -> Host | None:
    """Clients that start together each start a host. The one that gets the home's lock serves them all."""
    deadline = time.monotonic() + _OTHER_HOST_SECONDS
    while True:
        try:
            return await _serve(home, settings)
        except HomeInUseError:
            if socket.is_listening(home):
                return None
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(_RETRY_SECONDS)


async def _serve(home: Home, settings: Settings) -> Host:
    async with open_mind(home, settings) as mind:
        host = Host(mind, settings)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, host.stop)
        server = await asyncio.start_unix_server(
            host.handle_connection, sock=socket.listen(home), limit=MAX_FRAME_BYTES
        )
        _tell_starter(frame())
        with suppress(TimeoutError):
            await asyncio.wait_for(host.had_client.wait(), _FIRST_CLIENT_SECONDS)
            await host.finished.wait()
        home.socket.unlink(missing_ok=True)
        server.close()
        await host.close()
    return host


def _tell_starter(line: bytes) -> None:
    with suppress(OSError):  # The client that started this host may have gone.
        os.write(sys.stdout.fileno(), line)
