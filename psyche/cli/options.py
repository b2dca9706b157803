"""The flags that several commands share, and the settings that follow from them."""

import os
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from psyche.home import Home
from psyche.types.errors import ConfigError

if TYPE_CHECKING:
    from psyche.config import Settings

ModelOption = Annotated[
    str | None, typer.Option("--model", help="A catalogue name, a GGUF file, or hf:owner/repo/file.gguf.")
]
NewOption = Annotated[bool, typer.Option("--new", help="Start a new episode.")]
WorkspaceOption = Annotated[
    str | None, typer.Option("--workspace", help="The folder that tools may read freely. Default: this one.")
]
PrivateOption = Annotated[
    bool, typer.Option("--private", help="Recall, but store nothing of this conversation.")
]
PersonaOption = Annotated[str | None, typer.Option("--persona", help="Who Psyche speaks as.")]
SinceOption = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only from this day on.")]
BeforeOption = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only before this day.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Answer yes to every question.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def configure(context: typer.Context, model: str | None = None) -> "tuple[Home, Settings]":
    """The home and its settings. `--model` means the same before a command's name as after it."""
    from psyche.config import load_settings

    home, root_options = Home.locate(), context.find_root().params
    if context.parent and (root_options.get("server") or root_options.get("mcp_server")):
        raise ConfigError(
            "--server and --mcp-server are for the chat alone. Run this command where the mind is."
        )
    return home, load_settings(home.config, os.environ, model or root_options.get("model"))


def model_required(context: typer.Context, model: str | None = None) -> bool:
    """Whether the user named a model with `--model`."""
    return bool(model or context.find_root().params.get("model"))
