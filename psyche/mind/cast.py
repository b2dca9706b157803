"""Which persona speaks in an episode."""

from dataclasses import replace

from psyche.messages import DEFAULT_PERSONA
from psyche.mnemosyne.store import Store
from psyche.personas import Persona, Personas


class Cast:
    def __init__(self, personas: Personas, usual: str) -> None:
        self._personas = personas
        self._usual = usual
        self._read: dict[str, Persona] = {}

    def everyone(self) -> list[str]:
        return self._personas.choices()

    def choose(self, key: str | None) -> Persona:
        """Reads its file afresh. Otherwise a persona stays as it was read, so that its prompt does."""
        persona = self._personas.get(key or self._usual)
        self._read[persona.key] = persona
        return persona

    def of(self, store: Store, episode_id: str) -> Persona:
        """One whose file is gone speaks in the usual voice."""
        key = store.episodes.get(episode_id).persona
        if key not in self._read:
            present = key in self.everyone()
            self._read[key] = replace(self._personas.get(key if present else DEFAULT_PERSONA), key=key)
        return self._read[key]
