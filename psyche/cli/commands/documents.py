"""`psyche documents ...`"""

import os
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.phrases import folder_counts
from psyche.types.documents import FollowedFolder

app = typer.Typer(help="Let Psyche recall your notes and PDFs.", no_args_is_help=True, rich_markup_mode=None)


def _absolute(path: str) -> Path:
    if not path.strip():  # An unset variable would otherwise mean the current folder.
        raise typer.BadParameter("it is empty. Write . for the current folder.")
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path raises on an unknown user)


PathArgument = Annotated[
    Path, typer.Argument(parser=_absolute, metavar="PATH", help="A folder, or a Markdown, text or PDF file.")
]


@app.command()
def add(
    context: typer.Context,
    path: PathArgument,
    diary: Annotated[
        bool, typer.Option("--diary", help="Learn from it, as from what you say. Only for your own words.")
    ] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Follow a folder or a file. Psyche never writes to it."""

    async def work(client: Client) -> None:
        await client.documents.add(path, diary=diary)
        await _show_progress(client)
        for folder in await client.documents.folders():
            if folder.path == str(path):
                if as_json:
                    console.write_json(_folder_json(folder))
                else:
                    console.write(f"{folder.path} · {folder_counts(folder)}")
                _name_unreadable(folder)

    running.with_memory(context, work)


@app.command("list")
def list_folders(context: typer.Context, as_json: options.JsonOption = False) -> None:
    """List what is followed, and any files that could not be read."""

    async def work(client: Client) -> None:
        await _show_progress(client, until="Embedding")
        folders = await client.documents.folders()
        if as_json:
            console.write_json([_folder_json(folder) for folder in folders])
        elif not folders:
            console.inform("No documents yet. Add some with `psyche documents add PATH`.")
        for folder in folders:
            if not as_json:
                console.write(f"{folder.path} · {folder_counts(folder)}")
            _name_unreadable(folder)

    running.with_memory(context, work)


@app.command()
def remove(context: typer.Context, path: PathArgument) -> None:
    """Stop following it, and erase Psyche's copy of its text. Your files are untouched."""

    async def work(client: Client) -> None:
        await client.documents.remove(path)
        console.write(f"Removed {path}, and erased Psyche's copy of its text.")

    running.with_memory(context, work)


async def _show_progress(client: Client, until: str = "") -> None:
    """Stops at the step `until`, if one is named."""
    with console.progress_bar(in_bytes=False) as bar:
        task, totals = bar.add_task("", visible=False), dict[str, int]()
        async with aclosing(client.documents.progress()) as events:
            async for event in events:
                if event.step == until:
                    return
                total = totals[event.step] = max(totals.get(event.step, 0), event.left)
                bar.update(
                    task, description=event.step, completed=total - event.left, total=total, visible=total > 0
                )


def _name_unreadable(folder: FollowedFolder) -> None:
    for file in folder.unreadable:
        console.inform(f"Not read: {file.path}. {file.reason}")


def _folder_json(folder: FollowedFolder) -> dict[str, object]:
    return {"path": folder.path, "files": folder.files, "passages": folder.passages}
