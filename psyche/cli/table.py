"""The table of commands."""

import sys

import typer

from psyche import log
from psyche.cli.commands import (
    agenda,
    ask,
    backups,
    chat,
    doctor,
    documents,
    dream,
    memory,
    memory_log,
    models,
    mood,
    profile,
    serve,
    transfer,
)
from psyche.cli.console import write_error

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(chat.chat)
app.command()(ask.ask)
app.command()(dream.dream)
memory.app.command()(memory_log.log)
memory.app.command()(memory_log.undo)
app.add_typer(memory.app, name="memory")
app.add_typer(documents.app, name="documents")
app.command()(profile.profile)
app.add_typer(agenda.app, name="agenda")
app.command()(agenda.review)
app.add_typer(mood.app, name="mood")
app.command("import")(transfer.import_file)
app.command()(transfer.export)
app.command()(backups.backup)
app.command()(backups.restore)
app.command()(backups.salvage)
app.add_typer(models.app, name="models")
app.command()(serve.serve)
app.command()(doctor.doctor)


def run(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="psyche")
    except Exception as error:
        write_error(log.explain(error))
        sys.exit(1)
