"""The host from start to end. It reads its settings on standard input, and answers with one line."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from psyche.clients.operations import frame, pack_error
from psyche.clients.socket_channel import MAX_FRAME_BYTES
from psyche.config import Settings
from psyche.home import Home
from psyche.host.host import Host
from psyche.host.socket import listen
from psyche.wiring import open_mind

_FIRST_CLIENT_SECONDS = 30
_PREDECESSOR_SECONDS = 20


async def _run(home: Home, settings: Settings) -> Host:
    async with open_mind(home, settings, patience=_PREDECESSOR_SECONDS) as mind:
        host = Host(mind, settings)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, host.dismiss)
        server = await asyncio.start_unix_server(host.welcome, sock=listen(home), limit=MAX_FRAME_BYTES)
        _answer(frame())
        with suppress(TimeoutError):
            await asyncio.wait_for(host.greeted.wait(), _FIRST_CLIENT_SECONDS)
            await host.deserted.wait()
        home.socket.unlink(missing_ok=True)
        server.close()
        await host.close()
    return host


def _answer(line: bytes) -> None:
    with suppress(OSError):  # Whoever started it may have gone.
        os.write(sys.stdout.fileno(), line)


async def main() -> None:
    try:
        _ = await _run(Home.locate(), Settings.model_validate_json(sys.stdin.buffer.readline()))
    except Exception as error:
        _answer(frame(error=pack_error(error)))
    os._exit(0)  # At once, so that the last client's socket closes only when there is no process left.
