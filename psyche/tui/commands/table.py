"""The slash commands. This one table also feeds completion, help and the palette."""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from textual.content import Content

from psyche.text import one_line, printable
from psyche.tui.commands import actions
from psyche.tui.commands.agenda import agenda, remind, review
from psyche.tui.commands.documents import documents
from psyche.tui.commands.memory import browse, forget, me, remember
from psyche.tui.dialogs.context_screen import ContextScreen
from psyche.tui.dialogs.episode_picker import EpisodePicker
from psyche.tui.dialogs.mood_screen import MoodScreen
from psyche.tui.dialogs.setup.settings_screen import SettingsScreen
from psyche.tui.dialogs.tools_screen import ToolsScreen
from psyche.tui.input.suggestions import Suggestion
from psyche.tui.markdown.blocks import code_blocks
from psyche.tui.session.session import Session
from psyche.tui.terminal.themes import THEMES
from psyche.tui.transcript import reports
from psyche.tui.transcript.view import PAGE_MESSAGES
from psyche.types.errors import InputError

_COMMAND_LINE = re.compile(r"/([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)
_JOURNAL_DREAMS = 10


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    run: Callable[[Session, str], Awaitable[None]]
    alias: str = ""
    argument: str = ""

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".strip()


async def _help(session: Session, _: str) -> None:
    session.widgets.transcript.add_report(help_text())


async def _new(session: Session, _: str) -> None:
    await session.start(new=True, private=session.private)


async def _private(session: Session, _: str) -> None:
    await session.start(new=False, private=not session.private)


async def _persona(session: Session, name: str) -> None:
    if name:
        await session.start(new=False, private=session.private, persona=name)
        persona = await session.client.personas.of(session.episode_id)
        session.widgets.transcript.add_divider(f"speaking with {persona.name}")
    else:
        session.widgets.transcript.add_report(
            reports.personas(await session.client.personas.choices(), session.persona, session.launch)
        )


async def _episodes(session: Session, query: str) -> None:
    picker = EpisodePicker(session.client, session.launch, one_line(query, 500))
    session.widgets.app.push_screen(picker, session.resume_episode)


async def _clear(session: Session, _: str) -> None:
    await session.clear_screen()
    await session.client.clear_context(session.episode_id)
    session.widgets.transcript.add_divider("the context is empty, and memories are kept")


async def _retry(session: Session, _: str) -> None:
    await session.retry()


async def _edit(session: Session, _: str) -> None:
    message = await session.client.history.last_user_message(session.episode_id)
    session.widgets.message_box.edit_last(message.content)


async def _undo(session: Session, _: str) -> None:
    await session.discard_last_exchange()
    session.widgets.status_line.flash("The last exchange is taken back")


async def _copy(session: Session, argument: str) -> None:
    if argument.lower() not in ("", "code"):
        raise InputError("Use /copy for the last reply, or /copy code for the last code block.")
    page = await session.client.history.transcript(session.episode_id, PAGE_MESSAGES)
    texts = [message.content for message in page.messages if message.role == "assistant" and message.content]
    if argument:
        # The last line end is dropped, so that pasting the code into a shell does not run it.
        texts = [block.removesuffix("\n") for text in texts for block in code_blocks(text)]
    if not texts:
        raise InputError(f"There is no {'code block' if argument else 'reply'} to copy.")
    actions.copy(session, printable(texts[-1]))


async def _thinking(session: Session, argument: str) -> None:
    choices = {"on": True, "off": False, "": not session.thinking}
    if argument.lower() not in choices:
        raise InputError("Use /thinking on or /thinking off.")
    await actions.set_thinking(session, choices[argument.lower()])


async def _dreams(session: Session, _: str) -> None:
    if session.widgets.thoughts.has_class("dream"):  # The journal repeats the dream that the panel shows.
        session.widgets.thoughts.clear()
    session.widgets.transcript.add_report(
        reports.journal(await session.client.dreams(_JOURNAL_DREAMS), session.launch.settings)
    )


async def _mood(session: Session, _: str) -> None:
    session.widgets.app.push_screen(MoodScreen(await session.client.mood.report(session.episode_id)))


async def _model(session: Session, argument: str) -> None:
    actions.choose_model(session, argument)


async def _settings(session: Session, _: str) -> None:
    async def set_theme(name: object) -> None:
        session.widgets.app.theme = THEMES[str(name)].name

    at_once = {
        "screen.theme": set_theme,
        "model.thinking": lambda thinking: actions.set_thinking(session, bool(thinking)),
    }
    session.widgets.app.push_screen(SettingsScreen(session, at_once))


async def _tools(session: Session, _: str) -> None:
    session.widgets.app.push_screen(
        ToolsScreen(session), lambda _: session.tasks.enqueue(session.apply_tools)
    )


async def _context(session: Session, _: str) -> None:
    if session.reply_queue.busy:
        raise InputError("The context is changing. Ask again when this reply has ended.")

    async def show() -> None:
        session.widgets.app.push_screen(
            ContextScreen(await session.client.context(session.episode_id, session.options))
        )

    # Spawned, not queued: the context may wait for the model to load, and messages should not wait too.
    session.tasks.spawn(show())


async def _status(session: Session, _: str) -> None:
    status, counts = session.widgets.status_line.status, await session.client.memory.counts()
    session.widgets.transcript.add_report(
        reports.status(status, counts, session.launch, thinking=session.thinking)
    )


async def _quit(session: Session, _: str) -> None:
    session.widgets.app.exit()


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
    Command("forget", "Erase this for good", forget, argument="[TEXT]"),
    Command("documents", "Notes to recall", documents, argument="[PATH]"),
    Command("agenda", "What is coming", agenda),
    Command("remind", "Set a reminder", remind, argument="TEXT"),
    Command("review", "Write up a week", review, argument="[WHEN]"),
    Command("private", "Leave no trace", _private),
    Command("model", "Switch model", _model, argument="[NAME]"),
    Command("persona", "Switch voice", _persona, argument="[NAME]"),
    Command("mood", "How Psyche feels", _mood, alias="emotion"),
    Command("dreams", "Read the journal", _dreams),
    Command("context", "The exact prompt", _context),
    Command("status", "Model and memory", _status),
    Command("tools", "Choose the tools", _tools),
    Command("settings", "Change settings", _settings),
    Command("quit", "Leave", _quit, alias="q"),
)
_BY_NAME = {name: command for command in COMMANDS for name in (command.name, command.alias) if name}


def help_text() -> Content:
    return reports.help_text([(_help_label(command), command.summary) for command in COMMANDS])


def _help_label(command: Command) -> str:
    """Only an alias of one letter is listed."""
    return f"{command.usage}, /{command.alias}" if len(command.alias) == 1 else command.usage


def parse(draft: str) -> tuple[Command, str] | None:
    """A draft's command and argument. None for a message, which may begin with a slash, as a path does."""
    match = _COMMAND_LINE.fullmatch(draft)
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


def suggestions(draft: str) -> list[Suggestion]:
    """The commands that the draft could become. One whose name or alias is typed in full comes first."""
    if not re.fullmatch(r"/[A-Za-z]*", draft):
        return []
    typed = draft[1:].lower()
    found = [
        command
        for command in COMMANDS
        if command.name.startswith(typed) or (typed and command.alias.startswith(typed))
    ]
    found.sort(key=lambda command: command is not _BY_NAME.get(typed))
    return [
        Suggestion(
            typed=draft,
            text=f"/{command.name} " if command.argument else f"/{command.name}",
            label=command.usage,
            summary=command.summary,
        )
        for command in found
    ]
