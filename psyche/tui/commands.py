"""The slash commands. This one table also feeds completion, help and the palette."""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content

from psyche.errors import InputError
from psyche.tui import reports

if TYPE_CHECKING:
    from psyche.tui.chat import ChatScreen

_SHAPE = re.compile(r"/([A-Za-z]+)(?: +(.*))?\s*")
_JOURNAL_DREAMS = 10


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    run: Callable[["ChatScreen", str], Awaitable[None]]
    alias: str = ""
    argument: str = ""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".strip()


async def _help(chat: "ChatScreen", _: str) -> None:
    chat.transcript.report(help_text())


async def _new(chat: "ChatScreen", _: str) -> None:
    await chat.empty_screen()
    await chat.open_episode(new=True)


async def _clear(chat: "ChatScreen", _: str) -> None:
    await chat.empty_screen()
    await chat.client.clear_context(chat.episode_id)
    chat.transcript.divider("the context is empty, and memories are kept")


async def _thinking(chat: "ChatScreen", argument: str) -> None:
    choices = {"on": True, "off": False, "": not chat.thinking}
    if argument.lower() not in choices:
        raise InputError("Use /thinking on or /thinking off.")
    await chat.set_thinking(choices[argument.lower()])


async def _dreams(chat: "ChatScreen", _: str) -> None:
    chat.transcript.report(reports.journal(await chat.client.dreams(_JOURNAL_DREAMS), chat.launch.settings))


async def _model(chat: "ChatScreen", argument: str) -> None:
    chat.choose_model(argument)


async def _status(chat: "ChatScreen", _: str) -> None:
    status, holdings = await chat.client.status(), await chat.client.holdings()
    chat.transcript.report(reports.status(status, holdings, chat.launch, thinking=chat.thinking))


async def _quit(chat: "ChatScreen", _: str) -> None:
    chat.app.exit()


COMMANDS = (
    Command("help", "Show commands and keys", _help, alias="h"),
    Command("new", "Start a new episode", _new),
    Command("clear", "Empty the working context, and keep memories", _clear, alias="c"),
    Command("thinking", "Turn reasoning on or off (Ctrl+R)", _thinking, argument="[on|off]"),
    Command("dreams", "Read the dream journal", _dreams),
    Command("model", "Choose another model", _model, argument="[NAME]"),
    Command("status", "Show the model, the context and the memory", _status),
    Command("quit", "Leave", _quit, alias="q"),
)
_BY_NAME = {name: command for command in COMMANDS for name in (command.name, command.alias) if name}


def help_text() -> Content:
    return reports.help_text([(c.usage + (f", /{c.alias}" if c.alias else ""), c.summary) for c in COMMANDS])


def parse(draft: str) -> tuple[Command, str] | None:
    """None for a message, which may still begin with a slash, as a path does."""
    match = _SHAPE.fullmatch(draft)
    if match is None:
        return None
    name, argument = match[1].lower(), (match[2] or "").strip()
    if name not in _BY_NAME:
        close = difflib.get_close_matches(name, _BY_NAME, n=1)
        advice = f"Did you mean /{close[0]}?" if close else "/help lists the commands."
        raise InputError(f"There is no /{name}. {advice} To send it as a message, put a space before it.")
    command = _BY_NAME[name]
    if argument and not command.argument:
        raise InputError(f"/{command.name} takes nothing after it. To send a message, put a space before it.")
    return command, argument


def starting_with(draft: str) -> list[Command]:
    """A command's alias puts it first."""
    if not re.fullmatch(r"/[A-Za-z]*", draft):
        return []
    typed = draft[1:].lower()
    found = [command for command in COMMANDS if command.name.startswith(typed)]
    return sorted(found, key=lambda command: command is not _BY_NAME.get(typed))
