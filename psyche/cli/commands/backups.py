"""`psyche backup`, `psyche restore` and `psyche salvage`. They work on files, and start no mind."""

import asyncio
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from psyche.cli import console, options
from psyche.home import Home
from psyche.text import counted, day, listed
from psyche.types.errors import HomeError, InputError
from psyche.types.messages import now

if TYPE_CHECKING:
    from psyche.mnemosyne.recovery.salvage import Salvaged

_WHAT_TABLES_HOLD = {
    "attachments": "attached files",
    "dreams": "dreams",
    "event_times": "the agenda",
    "events": "the agenda",
    "evidence": "facts",
    "facts": "facts",
    "summaries": "summaries",
    "tombstones": "the list of what was forgotten",
}


def backup(
    path: Annotated[str, typer.Argument(help="The file to write, or a folder to put it in.")],
) -> None:
    """Save the memory, settings and personas in one file. Psyche can be running."""
    from psyche.mnemosyne.backups import archive

    home = Home.locate()
    if not home.database.exists():
        raise InputError(
            f"There is nothing to back up, since {home.database} is not there. Check PSYCHE_HOME."
        )
    target = Path(path).resolve()
    if target.is_dir() or path.endswith("/"):
        target /= f"psyche-backup-{now().astimezone():%Y-%m-%d-%H%M%S}.zip"
    if target.exists() and not archive.is_backup(target):
        raise InputError(f"{target} is there already, and is not a backup. Give another name.")
    archive.write(archive.contents_of(home), target)
    console.write(f"Saved and checked {target}")


def restore(
    path: Annotated[Path, typer.Argument(help="A backup, or a copy of psyche.db.")],
    yes: options.YesOption = False,
) -> None:
    """Bring a mind back from a backup. What is there now is set aside."""
    from psyche.mnemosyne.backups import archive
    from psyche.mnemosyne.recovery.restore import restore as restore_into
    from psyche.wiring import locked

    home = _writable_home()
    with locked(home), archive.opened(path, home.data) as contents:
        question = f"Put this backup in place of the mind in {home.data}? That one is set aside."
        if home.database.exists() and not (yes or asyncio.run(console.confirm(question))):
            raise InputError("Nothing was restored.")
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # From here it ends, and says so. A kill is safe too.
        restored = restore_into(contents, home, now())
    settings = ", with the settings and personas" if contents.settings else ""
    console.write(f"Restored {counted(restored.messages, 'message')}{settings}.")
    if restored.set_aside:
        console.write(f"To go back, restore {restored.set_aside}")


def salvage() -> None:
    """Save all that can be read of a damaged memory, and fill the gaps from the last backup."""
    from psyche.mnemosyne.recovery import salvage as salvaging
    from psyche.wiring import locked

    home = _writable_home()
    with locked(home):
        if salvaging.is_needed(home):
            console.write("\n".join(_report(salvaging.salvage(home, now()))))
        elif not home.database.exists():
            raise InputError(f"There is no store or backup in {home.data}. Check PSYCHE_HOME.")
        else:
            console.write("The store is not damaged, so nothing was changed.")


def _writable_home() -> Home:
    home = Home.locate()
    if reason := home.why_unwritable():
        raise HomeError(reason)
    home.create()
    return home


def _report(salvaged: "Salvaged") -> Iterator[str]:
    yield f"Saved {counted(salvaged.messages_read, 'message')} from the damaged store."
    if salvaged.backup:
        made_on = day(salvaged.backup.made_at)
        yield f"Took {salvaged.messages_from_backup:,} more from the backup of {made_on}."
    else:
        yield "There was no automatic backup to fill gaps from."
    since = " since that backup" if salvaged.backup else ""
    if salvaged.lost_times is None:
        yield f"Messages{since} may be lost. The damage hides how many."
    elif salvaged.lost_times:
        days = " to ".join(dict.fromkeys(map(day, (salvaged.lost_times[0], salvaged.lost_times[-1]))))
        yield f"Lost {counted(len(salvaged.lost_times), 'message')}, of {days}."
    else:
        yield "No message was lost."
    if others := sorted(
        {_WHAT_TABLES_HOLD[name] for name in salvaged.broken_tables & _WHAT_TABLES_HOLD.keys()}
    ):
        yield f"The damage also reached {listed(others)}, so some{since} may be missing."
    if salvaged.kept_at:
        yield f"The damaged files are in {salvaged.kept_at}, until you next forget or edit something."
