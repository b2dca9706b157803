"""`psyche profile`"""

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.text import day, one_line, printable

_LINE_CHARACTERS = 1000


def profile(
    context: typer.Context, persona: options.PersonaOption = None, as_json: options.JsonOption = False
) -> None:
    """Print the facts about you that the model always has in view."""

    async def work(client: Client) -> None:
        facts = await client.beliefs.profile(persona or context.find_root().params["persona"])
        if as_json:
            console.write_json([console.memory_json(fact) for fact in facts])
        elif not facts:
            console.inform("The profile is empty. Psyche learns while you leave it alone, or from /remember.")
        else:
            for fact in facts:
                console.write(
                    f"{day(fact.created_at):>11}  {printable(one_line(fact.text, _LINE_CHARACTERS))}"
                )

    running.with_memory(context, work)
