"""`psyche` with no command: the chat."""

import asyncio
import importlib
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from psyche import __version__, scratch
from psyche.agent.workspace import Workspace
from psyche.cli import console, options, running
from psyche.types.errors import InputError

if TYPE_CHECKING:
    from psyche.config import Settings
    from psyche.tui.launch import Restart


def chat(
    context: typer.Context,
    new: options.NewOption = False,
    private: options.PrivateOption = False,
    model: options.ModelOption = None,
    persona: options.PersonaOption = None,
    workspace: options.WorkspaceOption = None,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Use the mind of this `psyche serve`.")
    ] = None,
    mcp_server: Annotated[
        str | None, typer.Option(metavar="CMD", help="Use the mind of this `psyche serve --mcp`.")
    ] = None,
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
    home, settings = options.configure(context)
    if not all(stream.isatty() for stream in (sys.stdin, sys.stderr)):
        raise InputError('The chat needs a terminal. From a script, use `psyche ask "..."`.')

    remote = server or mcp_server
    if remote and (model or (server and mcp_server)):
        raise InputError("Give only one of --server, --mcp-server and --model. A server has its own model.")

    from psyche.cli import connect
    from psyche.config import load_settings

    scratch.remove_abandoned(home.data)  # A chat that was killed may have left an editor's draft.
    folder = Workspace(workspace or ".")

    async def open_chat(
        settings: "Settings", after: "Restart | None", *, model_required: bool
    ) -> "Restart | None":
        warnings: list[str] = []
        connection = (
            connect.to_server(home, settings, server, mcp_server)
            if remote
            else connect.to_home(home, settings, model_required=model_required, warn=warnings.append)
        )
        # The screen's modules load while the mind's process does.
        loading = asyncio.create_task(asyncio.to_thread(importlib.import_module, "psyche.tui.app"))
        async with connection as client:
            await loading
            from psyche.agent.toolbox import builtin_toolbox
            from psyche.elpis.remote.listing import models_on_server
            from psyche.tui.app import PsycheApp
            from psyche.tui.launch import Launch

            # The persona is looked up now, so that a wrong name is reported before the screen opens.
            name = after.persona if after else persona or (None if remote else settings.chat.persona)
            launch = Launch(
                home=home,
                settings=settings,
                workspace=folder,
                toolbox=builtin_toolbox(),
                models_on_server=models_on_server,
                new_episode=new and not after,
                private=after.private if after else private,
                persona=(await client.personas.get(name)).key,
                server=remote,
                warnings=tuple(warnings),
                draft=after.draft if after else "",
            )
            return await PsycheApp(client, launch).run_until_quit()

    async def work() -> None:
        named, restart = model, await open_chat(settings, None, model_required=bool(model))
        while restart:
            named = None if restart.has_new_model else named
            saved = load_settings(home.config, os.environ, named)
            restart = await open_chat(saved, restart, model_required=bool(named))

    running.run(work())
