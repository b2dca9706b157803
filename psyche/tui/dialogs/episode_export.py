"""An episode as a Markdown file."""

import itertools
import os
import re
from pathlib import Path

from psyche.agent.toolbox import Toolbox
from psyche.text import day, fenced
from psyche.types.calls import CANCELLED
from psyche.types.errors import InputError
from psyche.types.messages import EpisodeListing, Message, MessagePage


def save(episode: EpisodeListing, page: MessagePage, folder: Path, toolbox: Toolbox) -> Path:
    """Writes the episode to a file with an unused name, which only the user can read."""
    slug = "-".join(re.findall(r"[^\W_]+", episode.title.lower()))[:40].strip("-") or "episode"
    sections = [_section(message, toolbox) for message in page.messages]
    text = "\n\n".join([f"# {episode.title}", *sections]) + "\n"
    stem = f"psyche-{episode.active_at.astimezone():%Y-%m-%d}-{slug}"
    for number in itertools.count(1):
        path = folder / (f"{stem}.md" if number == 1 else f"{stem}-{number}.md")
        try:
            with open(
                path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                file.write(text)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(
                f"{path} cannot be written: {error.strerror}. Use another --workspace."
            ) from error
    return path


def _section(message: Message, toolbox: Toolbox) -> str:
    speaker, moment = "You" if message.role == "user" else "Psyche", message.created_at
    parts = [f"## {speaker}, {day(moment)} {moment.astimezone():%H:%M}", message.content]
    for file in message.attachments:
        parts += [f"Attached {file.name}:", fenced(file.text)]
    for call in message.calls:
        result = call.result or CANCELLED
        parts.append(fenced(f"{toolbox.describe(call)} · {result.summary}\n{result.output}"))
    if message.status != "complete":
        parts.append(f"*({message.status})*")
    return "\n\n".join(filter(None, parts))
