"""The slash commands. This one table also feeds completion, help and the palette."""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content

from psyche.text import one_line, printable
from psyche.tui.commands.memory import browse, forget, me, remember
from psyche.tui.dialogs.context_screen import ContextScreen
from psyche.tui.dialogs.episode_picker import EpisodePicker
from psyche.tui.dialogs.mood_screen import MoodScreen
from psyche.tui.markdown.blocks import code_blocks
from psyche.tui.transcript import reports
from psyche.tui.transcript.view import PAGE_MESSAGES
from psyche.types.errors import InputError

if TYPE_CHECKING:
    from psyche.tui.chat import ChatScreen

_SHAPE = re.compile(r"/([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)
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
    await chat.session.start(new=True, private=chat.session.private)


async def _private(chat: "ChatScreen", _: str) -> None:
    await chat.session.start(new=False, private=not chat.session.private)


async def _persona(chat: "ChatScreen", name: str) -> None:
    session = chat.session
    if name:
        await session.start(new=False, private=session.private, persona=name)
        chat.transcript.divider(
            f"speaking with {(await session.client.personas.of(session.episode_id)).name}"
        )
    else:
        chat.transcript.report(
            reports.personas(await session.client.personas.choices(), session.persona, chat.launch)
        )


async def _episodes(chat: "ChatScreen", query: str) -> None:
    picker = EpisodePicker(chat.session.client, chat.launch, one_line(query, 500))
    chat.app.push_screen(picker, chat.session.resume)


async def _clear(chat: "ChatScreen", _: str) -> None:
    await chat.session.empty_screen()
    await chat.session.client.clear_context(chat.session.episode_id)
    await chat.session.set_active_episode()
    chat.transcript.divider("the context is empty, and memories are kept")


async def _retry(chat: "ChatScreen", _: str) -> None:
    await chat.session.retry()


async def _edit(chat: "ChatScreen", _: str) -> None:
    chat.message_box.edit_last(
        (await chat.session.client.history.last_user_message(chat.session.episode_id)).content
    )


async def _undo(chat: "ChatScreen", _: str) -> None:
    await chat.session.take_back()
    await chat.session.set_active_episode()
    chat.status_line.flash("The last exchange is taken back")


async def _copy(chat: "ChatScreen", argument: str) -> None:
    if argument.lower() not in ("", "code"):
        raise InputError("Use /copy for the last reply, or /copy code for the last code block.")
    transcript = await chat.session.client.history.transcript(chat.session.episode_id, PAGE_MESSAGES)
    texts = [m.content for m in transcript.messages if m.role == "assistant" and m.content]
    if argument:
        # Without the last line end, so that pasting into a shell does not run it.
        texts = [block.removesuffix("\n") for text in texts for block in code_blocks(text)]
    if not texts:
        raise InputError(f"There is no {'code block' if argument else 'reply'} to copy.")
    chat.copy(printable(texts[-1]))


async def _thinking(chat: "ChatScreen", argument: str) -> None:
    choices = {"on": True, "off": False, "": not chat.session.thinking}
    if argument.lower() not in choices:
        raise InputError("Use /thinking on or /thinking off.")
    await chat.set_thinking(choices[argument.lower()])


async def _dreams(chat: "ChatScreen", _: str) -> None:
    if chat.thoughts.has_class("dream"):  # Else the latest would be on the screen twice.
        chat.thoughts.empty()
    chat.transcript.report(
        reports.journal(await chat.session.client.dreams(_JOURNAL_DREAMS), chat.launch.settings)
    )


async def _mood(chat: "ChatScreen", _: str) -> None:
    chat.app.push_screen(MoodScreen(await chat.session.client.mood.report(chat.session.episode_id)))


async def _model(chat: "ChatScreen", argument: str) -> None:
    chat.choose_model(argument)


async def _context(chat: "ChatScreen", _: str) -> None:
    session = chat.session
    if session.replies.busy:
        raise InputError("The context is changing. Ask again when this reply has ended.")

    async def show() -> None:
        chat.app.push_screen(ContextScreen(await session.client.context(session.episode_id, session.options)))

    chat.tasks.spawn(show())  # It may wait for the model to load, and messages should not wait behind it.


async def _status(chat: "ChatScreen", _: str) -> None:
    status, counts = chat.status_line.status, await chat.session.client.memory.counts()
    chat.transcript.report(reports.status(status, counts, chat.launch, thinking=chat.session.thinking))


async def _quit(chat: "ChatScreen", _: str) -> None:
    chat.app.exit()


COMMANDS = (
    Command("help", "Show this help", _help, alias="h"),
    Command("new", "Start an episode", _new),
    Command("episodes", "Find and resume one", _episodes, argument="[TEXT]"),
    Command("clear", "Empty the context", _clear, alias="c"),
    Command("retry", "Answer again", _retry),
    Command("edit", "Change your message", _edit),
    Command("undo", "Take it back", _undo),
    Command("copy", "Copy the last reply", _copy, argument="[code]"),
    Command("thinking", "Reason first", _thinking, argument="[on|off]"),
    Command("memory", "Browse memories", browse, argument="[TEXT]"),
    Command("me", "What Psyche believes", me),
    Command("remember", "Keep and pin this", remember, argument="TEXT"),
    Command("forget", "Erase this for good", forget, argument="TEXT"),
    Command("private", "Leave no trace", _private),
    Command("model", "Switch model", _model, argument="[NAME]"),
    Command("persona", "Switch voice", _persona, argument="[NAME]"),
    Command("mood", "How Psyche feels", _mood, alias="emotion"),
    Command("dreams", "Read the journal", _dreams),
    Command("context", "The exact prompt", _context),
    Command("status", "Model and memory", _status),
    Command("quit", "Leave", _quit, alias="q"),
)
_BY_NAME = {name: command for command in COMMANDS for name in (command.name, command.alias) if name}


def help_text() -> Content:
    return reports.help_text([(c.usage + f", /{c.alias}" * (len(c.alias) == 1), c.summary) for c in COMMANDS])


def parse(draft: str) -> tuple[Command, str] | None:
    """None for a message, which may still begin with a slash, as a path does."""
    match = _SHAPE.fullmatch(draft)
    if match is None:
        return None
    name, argument = match[1].lower(), (match[2] or "").strip()
    if "\n" in argument and not (name in _BY_NAME and _BY_NAME[name].argument):
        return None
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
    found = [
        command
        for command in COMMANDS
        if command.name.startswith(typed) or (typed and command.alias.startswith(typed))
    ]
    return sorted(found, key=lambda command: command is not _BY_NAME.get(typed))
