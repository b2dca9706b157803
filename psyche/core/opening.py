"""The system turn's first part: the persona, and what is known of the user."""

from collections.abc import Sequence
from importlib.resources import files

from psyche.messages import Memory
from psyche.mnemosyne.english import manner
from psyche.personas import Persona
from psyche.text import quoted

_PERSONA = files(__package__).joinpath("prompts/persona.txt").read_text(encoding="utf-8").strip()


def introduction(persona: Persona) -> str:
    return _PERSONA.format(name=persona.name, voice=persona.voice)


def profile(facts: Sequence[Memory]) -> str:
    lines = ["The user has told you:", *(f"- {quoted(fact.text)}" for fact in facts)]
    return "\n".join([*lines, *manner.directions(fact.text for fact in facts)]) if facts else ""
