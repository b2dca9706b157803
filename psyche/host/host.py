"""Letting clients in, and knowing when the last has gone."""

import asyncio
from contextlib import suppress

from psyche import __version__
from psyche.clients.operations import frame, pack_error
from psyche.config import Settings
from psyche.elpis.models.model_store import label
from psyche.host.client_connection import ClientConnection
from psyche.host.handshake import Handshake
from psyche.mind.mind import Mind
from psyche.types.errors import ConfigError, PsycheError

_MIND_SECTIONS = ("model", "memory", "mood", "dreams")
_CLIENTS_OWN = ("model.name", "model.thinking")
_QUIT_ALL = "Quit every Psyche on this home first, or set PSYCHE_HOME to another folder for a separate mind."


class Host:
    def __init__(self, mind: Mind, settings: Settings) -> None:
        self._mind = mind
        self._settings = settings
        self._connections: set[ClientConnection] = set()
        self._serving: set[asyncio.Task[None]] = set()
        self.greeted = asyncio.Event()
        self.deserted = asyncio.Event()
        self._last: list[asyncio.StreamWriter] = []
        """Left open until the process ends, which is how the last client knows that it has."""

    def dismiss(self) -> None:
        self.greeted.set()
        self.deserted.set()

    async def close(self) -> None:
        """Stops the work of any clients that are still here, so that it is saved."""
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    async def welcome(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self.deserted.is_set():
            writer.close()
            return
        self._connections.add(connection := ClientConnection(self._mind, self._connections, writer))
        self.greeted.set()
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                try:
                    writer.write(frame(warning=await self._admit(await reader.readuntil(), connection)))
                except PsycheError as error:
                    writer.write(frame(error=pack_error(error)))
                else:
                    self._serving.add(serving := asyncio.create_task(connection.serve(reader)))
                    serving.add_done_callback(self._serving.remove)
                    await asyncio.wait([serving])
        finally:
            self._connections.remove(connection)
            if self._connections:
                writer.close()
            else:
                self._last.append(writer)
                self.deserted.set()

    async def _admit(self, line: bytes, connection: ClientConnection) -> str:
        """Returns a warning, or nothing."""
        try:
            handshake = Handshake.model_validate_json(line)
        except ValueError:
            handshake = None
        if handshake is None or handshake.version != __version__:
            raise ConfigError(f"Another version of Psyche ({__version__}) is running here. {_QUIT_ALL}")
        if (
            handshake.uses_model and handshake.settings.model.url != self._settings.model.url
        ):  # It decides where words go.
            raise ConfigError(f"The mind that is running here has another `model.url`. {_QUIT_ALL}")
        differing = [
            f"{section}.{key}"
            for section in _MIND_SECTIONS
            for key, value in getattr(handshake.settings, section).model_dump(exclude_defaults=True).items()
            if value != getattr(getattr(self._settings, section), key)
            and f"{section}.{key}" not in _CLIENTS_OWN
        ]
        await self._agree_on_model(handshake)
        connection.model_required = handshake.model_required
        names = ", ".join(f"`{key}`" for key in differing)
        return names and f"The mind keeps the {names} that it started with, until every Psyche here has quit."

    async def _agree_on_model(self, handshake: Handshake) -> None:
        wanted, status = handshake.settings.model.name, await self._mind.status()
        if (
            not wanted
            or status.model in (wanted, label(wanted))
            or (status.model and not handshake.model_required)
        ):
            return
        if status.model and (
            status.context_size or any(connection.model_required for connection in self._connections)
        ):
            raise ConfigError(
                f"The mind that is running here uses {status.model}, not {label(wanted)}. "
                "Leave out --model to share it, switch with /model, or quit every Psyche here first."
            )
        await self._mind.models.select(wanted)
