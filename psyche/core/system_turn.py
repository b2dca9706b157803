"""The system turn's first part: the persona, and what is known of the user."""

from collections.abc import Sequence

from psyche.mnemosyne.english import manner
from psyche.personas import Persona
from psyche.prompt_files import read_prompt
from psyche.text import quoted
from psyche.types.messages import Memory


def introduction(persona: Persona) -> str:
    return read_prompt(__package__, "persona.txt").format(name=persona.name, voice=persona.voice)


def profile(facts: Sequence[Memory]) -> str:
    lines = ["The user has told you:", *(f"- {quoted(fact.text)}" for fact in facts)]
    return "\n".join([*lines, *manner.directions(fact.text for fact in facts)]) if facts else ""
