"""`psyche models ...`, which need no mind and so work while one is running."""

from contextlib import aclosing
from dataclasses import asdict
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.text import file_size

app = typer.Typer(help="List, download and check chat models.", rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models(context)


@app.command("list")
def list_models(context: typer.Context, as_json: options.JsonOption = False) -> None:
    """Show the catalogue, and the GGUF files that Psyche can find."""
    from psyche.wiring import open_model_store

    home, settings = options.configure(context)

    async def work() -> None:
        choices = await open_model_store(home, settings).choices()
        if as_json:
            console.write_json([asdict(choice) for choice in choices])
            return
        width = max(len(choice.label) for choice in choices)
        for choice in choices:
            marks = {
                "chosen": choice.name == settings.model.name,
                "installed": choice.installed,
                "suits this machine": choice.recommended,
            }
            details = "; ".join([choice.note, *(mark for mark, applies in marks.items() if applies)])
            console.write(f"{choice.label:<{width}}  {file_size(choice.size):>7}  {details}")

    running.run(work())


@app.command()
def pull(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A catalogue name, or hf:owner/repo/file.gguf.")],
) -> None:
    """Download a model, and print the path of its file."""
    from psyche.wiring import open_model_store

    home, settings = options.configure(context)

    async def work() -> None:
        model_store = open_model_store(home, settings)
        await console.show_download(name, model_store.pull(name))
        console.write(str(model_store.require(name)))

    running.run(work())


@app.command()
def check(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(help="Any value of `model.name`. Default: your model.")
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Try a model in a throwaway home. What it prints holds nothing personal."""
    from psyche.cli.health_checks import Finding, findings_json
    from psyche.cli.model_check import check_model
    from psyche.wiring import open_model_store

    home, settings = options.configure(context, name)
    findings: list[Finding] = []

    async def work() -> None:
        model_store, model = open_model_store(home, settings), settings.model
        if not model.url and model_store.downloadable(model.name):
            await console.show_download(model.name, model_store.pull(model.name))
        async with aclosing(check_model(settings)) as made:
            async for finding in made:
                findings.append(finding)
                if not as_json:
                    console.write(finding.line)

    running.run(work())
    if as_json:
        console.write_json(findings_json(findings))
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
