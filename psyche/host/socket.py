"""The home's socket: where the host listens, and where a client connects.

A socket's path may have only about 100 bytes, so it is named from inside its folder.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import chdir

from psyche.clients.operations import unpack_error
from psyche.clients.socket_channel import MAX_FRAME_BYTES, Streams
from psyche.home import Home
from psyche.host.handshake import Handshake
from psyche.types.errors import HomeError, LinkError

_ATTEMPTS = 5


def listen(home: Home) -> socket.socket:
    """Only the holder of the home's lock may call this."""
    home.socket.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    mask = os.umask(0o177)
    try:
        with chdir(home.data):
            listener.bind(home.socket.name)
    except OSError as error:
        raise HomeError(
            f"Psyche cannot make a socket in {home.data}: {error.strerror}. "
            "Set PSYCHE_HOME to a folder on a local disk."
        ) from error
    finally:
        os.umask(mask)
    return listener


def is_listening(home: Home) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, chdir(home.data):
        return probe.connect_ex(home.socket.name) == 0


async def connect(home: Home, handshake: Handshake, warn: Callable[[str], None]) -> Streams:
    """Starts a host if none is running. It takes no lock, so a client that is suspended holds up no other."""
    for _ in range(_ATTEMPTS):
        if streams := await _try_connect(home, handshake, warn):
            return streams
        await _start_host(home, handshake)
    raise LinkError(f"Psyche's mind would not start. {home.log} may say why.")


async def _try_connect(home: Home, handshake: Handshake, warn: Callable[[str], None]) -> Streams | None:
    """None if no host is running, or it is just exiting."""
    caller = socket.socket(socket.AF_UNIX)
    try:
        if home.socket.lstat().st_uid != os.getuid():  # Possible only in a shared folder, like /tmp.
            raise HomeError(
                f"{home.socket} belongs to another user. Set PSYCHE_HOME to a folder that you own."
            )
        with chdir(home.data):
            caller.connect(home.socket.name)
        reader, writer = await asyncio.open_unix_connection(sock=caller, limit=MAX_FRAME_BYTES)
        writer.write(handshake.model_dump_json().encode() + b"\n")
        answer = json.loads(await reader.readuntil())
    except (OSError, asyncio.IncompleteReadError):
        caller.close()
        return None
    if "error" in answer:
        writer.close()
        raise unpack_error(answer["error"])
    if answer["warning"]:
        warn(answer["warning"])
    return reader, writer


async def _start_host(home: Home, handshake: Handshake) -> None:
    # Not asyncio's subprocess, which is killed with its parent's loop. The host may outlive this client.
    with home.log.open("ab") as errors:
        host = subprocess.Popen(  # noqa: ASYNC220
            [sys.executable, "-P", "-m", "psyche.host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # Closing one terminal must not end the others' mind.
        )
    assert host.stdin is not None
    assert host.stdout is not None
    with host.stdin:
        host.stdin.write(handshake.settings.model_dump_json().encode() + b"\n")
    threading.Thread(target=host.wait, daemon=True).start()
    with host.stdout:
        answer = json.loads(await asyncio.to_thread(host.stdout.readline) or "{}")
    if "error" in answer:
        raise unpack_error(answer["error"])
