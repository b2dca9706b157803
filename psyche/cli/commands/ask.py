"""`psyche ask`"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from psyche.agent.approval import ApprovalRequest, Approver, Decision
from psyche.agent.workspace import Workspace
from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.types import events
from psyche.types.calls import ToolCall
from psyche.types.errors import PsycheError
from psyche.types.messages import Excerpt


def ask(
    context: typer.Context,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="TEXT",
            help="The message. A - after it attaches standard input, and - alone reads it from there.",
        ),
    ],
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", readable=False, help="Attach a text file or a PDF. It can be repeated."),
    ] = None,
    new: options.NewOption = False,
    private: options.PrivateOption = False,
    model: options.ModelOption = None,
    persona: options.PersonaOption = None,
    workspace: options.WorkspaceOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Allow every tool call without asking.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Send one message and print the reply."""
    from psyche.agent.loop import Agent
    from psyche.agent.tool_manager import ToolManager
    from psyche.agent.toolbox import builtin_toolbox
    from psyche.cli import message_input

    home, settings = options.configure(context, model)
    root_options = context.find_root().params
    folder = Workspace(workspace or root_options["workspace"] or ".")
    persona_name = persona or root_options["persona"] or settings.chat.persona
    message, attachments = message_input.read_message(words, files or ())
    private = private or root_options["private"]
    toolbox = builtin_toolbox()
    printer = _ReplyPrinter(toolbox.describe, stream=not as_json)

    async def approve(request: ApprovalRequest) -> Decision:
        return "once" if yes else await console.approve(request)

    async def work() -> None:
        async with (
            ToolManager(toolbox, home, settings) as tools,
            running.with_model(context, model) as client,
        ):
            await asyncio.gather(running.wait_for_index(client), _load_model(client))
            if private:
                episode_id = await client.open_private(persona_name)
            else:
                episode_id = await client.open_episode(new=new or root_options["new"], persona=persona_name)
            message_id = await client.send(episode_id, message, "ask", attachments)
            if not message_input.reads_input(words) and message_input.input_is_waiting():
                console.inform("Standard input was not read. To attach it, add - after the message.")
            for warning in [*await tools.wait_for_new_servers(), *tools.misnamed()]:
                console.inform(warning)
            agent = Agent(
                client, toolbox, settings.tools, folder, Approver(approve), is_private=lambda: private
            )
            try:
                await agent.run(message_id, printer.add_event, thinking=settings.model.thinking)
            finally:
                printer.end_line()
        if as_json:
            console.write_json(printer.as_json())

    running.run(work())


async def _load_model(client: Client) -> None:
    with suppress(PsycheError):  # The reply reports it, once the message has been stored.
        await client.models.load()


class _ReplyPrinter:
    """Collects the agent's events for `--json`, or prints the reply as it streams."""

    def __init__(self, describe: Callable[[ToolCall], str], *, stream: bool) -> None:
        self._describe = describe
        self._stream = stream
        self._line_open = False
        self._texts = [""]
        self._thought = ""
        self._recalled: tuple[Excerpt, ...] = ()
        self._endings: list[events.ReplyEnded] = []

    def add_event(self, event: events.AgentEvent) -> None:
        match event:
            case events.Recalled(excerpts):
                self._recalled = excerpts
            case events.PartStarted(number, total):
                console.inform(f"Reading part {number} of {total}.")
            case events.ThoughtDelta(text):
                self._thought += text
            case events.TextDelta(text):
                self._texts[-1] += text
                if self._stream:
                    console.write(text, end="")
                    self._line_open = True
            case events.ReplyEnded(finish_reason):
                self.end_line()
                self._texts.append("")
                self._endings.append(event)
                if finish_reason == "length":
                    console.inform(
                        "The reply was cut at the token limit (`model.max_reply_tokens`, or the window)."
                    )
            case events.ToolEnded(call, result):
                console.inform(f"{self._describe(call)} · {result.summary}")
            case events.Notice(text):
                console.inform(text)

    def end_line(self) -> None:
        if self._line_open:
            console.write("")
        self._line_open = False

    def as_json(self) -> dict[str, object]:
        last = self._endings[-1]
        completion_tokens = sum(ending.usage.completion_tokens for ending in self._endings)
        return {
            "reply": "\n".join(filter(None, self._texts)),
            "thought": self._thought,
            "finish_reason": last.finish_reason,
            "recalled": [console.memory_json(excerpt.memory) for excerpt in self._recalled],
            "usage": asdict(last.usage) | {"completion_tokens": completion_tokens},
        }
