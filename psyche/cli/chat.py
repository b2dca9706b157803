"""`psyche` with no command: the chat."""

import sys
from typing import Annotated

import typer

from psyche import __version__
from psyche.agent.workspace import Workspace
from psyche.cli import console, session
from psyche.errors import InputError


def chat(
    context: typer.Context,
    new: session.NewOption = False,
    private: session.PrivateOption = False,
    model: session.ModelOption = None,
    persona: session.PersonaOption = None,
    workspace: session.WorkspaceOption = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A companion that runs on your machine, remembers what you tell it, and dreams.

    With no command, opens the chat.
    """
    if version:
        console.write(f"psyche {__version__}")
        raise typer.Exit
    if context.invoked_subcommand:
        return
    home, settings = session.configure(context)
    if not all(stream.isatty() for stream in (sys.stdin, sys.stderr)):
        raise InputError('The chat needs a terminal. From a script, use `psyche ask "..."`.')

    from psyche.personas import Personas
    from psyche.tui.app import PsycheApp
    from psyche.tui.launch import Launch
    from psyche.wiring import open_mind

    Personas(home.personas).get(
        persona or settings.chat.persona
    )  # A mistake is better told before the screen opens.
    launch = Launch(
        home, settings, Workspace(workspace or "."), new_episode=new, private=private, persona=persona
    )

    async def work() -> None:
        async with open_mind(home, settings) as client:
            await PsycheApp(client, launch).converse()

    session.run(work())
