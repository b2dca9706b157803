"""The parts of the system turn: the persona, the profile and the summaries."""

from collections.abc import Sequence

from psyche.personas import Persona
from psyche.phrases import profile_line
from psyche.prompt_files import read_prompt
from psyche.text import day, quoted
from psyche.types.messages import Memory, Summary


def introduction(persona: Persona) -> str:
    """The persona's instructions to the model.

    They call the note beside a message "background", and do not mention its square brackets: a weak model
    that is told of them opens its own replies with them. They also say what to do rather than what not to,
    since a list of prohibitions has a model answer that it has no access to what it has just been given.
    """
    return read_prompt(__package__, "persona.txt").format(name=persona.name, voice=persona.voice)


def callers_instructions(instructions: str) -> str:
    """A caller's own instructions stand in for the persona, so the notes still have to be explained."""
    return f"{instructions}\n\n{read_prompt(__package__, 'about_notes.txt')}"


def profile(facts: Sequence[Memory]) -> str:
    if not facts:
        return ""
    lines = ["The user has told you:", *map(profile_line, facts)]
    if any(fact.subject == "wishes" for fact in facts):
        lines.append("Reply in the manner that they have asked for.")
    return "\n".join(lines)


def summaries(heading: str, items: Sequence[Summary]) -> str:
    return "\n".join([f"{heading}:", *map(summary_line, items)]) if items else ""


def summary_line(summary: Summary) -> str:
    line = f"- {day(summary.created_at)}: {quoted(summary.text)}"
    return f"{line} Some of that has changed since." if summary.outdated else line
