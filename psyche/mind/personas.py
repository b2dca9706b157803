"""Which persona speaks in an episode. `psyche.clients.client.PersonaClient` describes the operations."""

from dataclasses import replace

from psyche.mind.stores import Stores
from psyche.personas import Persona, PersonaFiles
from psyche.types.messages import DEFAULT_PERSONA


class PersonaResolver:
    def __init__(self, personas: PersonaFiles, stores: Stores, usual: str) -> None:
        self._personas = personas
        self._stores = stores
        self._default_key = usual
        self._loaded: dict[str, Persona] = {}

    async def choices(self) -> list[str]:
        return self._personas.choices()

    async def get(self, name: str | None) -> Persona:
        return self.read(name)

    async def of(self, episode_id: str) -> Persona:
        return self.for_episode(episode_id)

    def read(self, name: str | None) -> Persona:
        """Reads a persona's file afresh. Between calls it is cached, so that its prompt stays the same."""
        persona = self._personas.get(name or self._default_key)
        self._loaded[persona.key] = persona
        return persona

    def for_episode(self, episode_id: str) -> Persona:
        """The episode's persona. If that persona's file is gone, the default persona's voice is used."""
        key = self._stores.of_episode(episode_id).episodes.get(episode_id).persona
        if key not in self._loaded:
            present = key in self._personas.choices()
            self._loaded[key] = replace(self._personas.get(key if present else DEFAULT_PERSONA), key=key)
        return self._loaded[key]
