"""Letting clients in, and knowing when the last has gone."""

import asyncio
from contextlib import suppress

from psyche import __version__
from psyche.clients.operations import frame, pack_error
from psyche.config import Settings
from psyche.elpis.models.found_files import label
from psyche.host.client_connection import ClientConnection
from psyche.host.handshake import Handshake
from psyche.mind.mind import Mind
from psyche.types.errors import ConfigError, PsycheError

HANDSHAKE_SECONDS = 10
_MIND_SECTIONS = ("model", "memory", "backups", "mood", "dreams")
_CLIENTS_OWN = ("model.name", "model.thinking")
_QUIT_ALL = "Quit every Psyche on this home first, or set PSYCHE_HOME to another folder for a separate mind."


class Host:
    def __init__(self, mind: Mind, settings: Settings) -> None:
        self._mind = mind
        self._settings = settings
        self._clients: set[asyncio.StreamWriter] = set()
        self._requiring_model: set[asyncio.StreamWriter] = set()
        self._serving: set[asyncio.Task[None]] = set()
        self.had_client = asyncio.Event()
        self.finished = asyncio.Event()
        self._last_client: asyncio.StreamWriter | None = None
        """Left open until the process exits, which is how the last client knows that it has."""

    def stop(self) -> None:
        self.had_client.set()
        self.finished.set()

    async def close(self) -> None:
        """Stops the work of any clients that are still here, so that it is saved."""
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    async def handle_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """A connection counts as a client only from its handshake, so a silent one keeps no host alive."""
        line = b""
        with suppress(OSError, asyncio.IncompleteReadError):  # A timeout is an OSError too.
            line = await asyncio.wait_for(reader.readuntil(), HANDSHAKE_SECONDS)
        if not line or self.finished.is_set():
            writer.close()
            return
        self._clients.add(writer)
        self.had_client.set()
        try:
            writer.write(frame(warning=await self._admit(line, writer)))
        except PsycheError as error:
            writer.write(frame(error=pack_error(error)))
        else:
            self._serving.add(
                serving := asyncio.create_task(ClientConnection(self._mind, writer).serve(reader))
            )
            serving.add_done_callback(self._serving.remove)
            await asyncio.wait([serving])
        finally:
            self._clients.remove(writer)
            self._requiring_model.discard(writer)
            if self._clients:
                writer.close()
            else:
                self._last_client = writer
                self.finished.set()

    async def _admit(self, line: bytes, client: asyncio.StreamWriter) -> str:
        """Refuses a client that cannot share this mind. Returns a warning about its settings, or nothing."""
        try:
            handshake = Handshake.model_validate_json(line)
        except ValueError:
            handshake = None
        if handshake is None or handshake.version != __version__:
            raise ConfigError(f"Another version of Psyche ({__version__}) is running here. {_QUIT_ALL}")
        # The URL decides where the user's words go, so a warning is not enough.
        if handshake.uses_model and handshake.settings.model.url != self._settings.model.url:
            raise ConfigError(f"The mind that is running here has another `model.url`. {_QUIT_ALL}")
        differing = [
            f"{section}.{key}"
            for section in _MIND_SECTIONS
            for key, value in getattr(handshake.settings, section).model_dump(exclude_defaults=True).items()
            if value != getattr(getattr(self._settings, section), key)
            and f"{section}.{key}" not in _CLIENTS_OWN
        ]
        await self._agree_on_model(handshake)
        if handshake.model_required:
            self._requiring_model.add(client)
        names = ", ".join(f"`{key}`" for key in differing)
        return names and f"The mind keeps the {names} that it started with, until every Psyche here has quit."

    async def _agree_on_model(self, handshake: Handshake) -> None:
        wanted, status = handshake.settings.model.name, self._mind.bus.status
        if not wanted or status.model in (wanted, label(wanted)):
            return
        if status.model and not handshake.model_required:
            return
        if status.model and (status.context_size or self._requiring_model):
            raise ConfigError(
                f"The mind that is running here uses {status.model}, not {label(wanted)}. "
                "Leave out --model to share it, switch with /model, or quit every Psyche here first."
            )
        await self._mind.models.select(wanted)
