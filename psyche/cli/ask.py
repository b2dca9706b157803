"""`psyche ask`"""

import sys
from contextlib import aclosing
from dataclasses import asdict
from typing import Annotated

import typer

from psyche.cli import console, session
from psyche.clients.client import Client
from psyche.errors import InputError
from psyche.events import Recalled, ReplyEnded, ReplyEvent, TextDelta, ThoughtDelta
from psyche.messages import MAX_MESSAGE_CHARACTERS


def ask(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="The message, or - to read it from standard input.")],
    new: session.NewOption = False,
    model: session.ModelOption = None,
    as_json: session.JsonOption = False,
) -> None:
    """Send one message and print the reply."""
    home, settings = session.configure(context, model)
    message = _read_input() if text == "-" else text

    async def work() -> None:
        async with session.headless(home, settings) as client:
            await session.fetch_model(client, settings.model.name)
            await client.wait_for_index()
            episode_id = await client.open_episode(new=new or context.find_root().params["new"])
            events = await _converse(client, episode_id, message, settings.model.thinking, stream=not as_json)
        if as_json:
            console.write_json(_result(events))

    session.run(work())


def _read_input() -> str:
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as source:
            return source.read(MAX_MESSAGE_CHARACTERS + 2).removesuffix("\n")
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8 text. Convert it to UTF-8 and send it again.") from None


async def _converse(
    client: Client, episode_id: str, text: str, thinking: bool, stream: bool
) -> list[ReplyEvent]:
    seen: list[ReplyEvent] = []
    try:
        async with aclosing(client.respond(episode_id, text, thinking=thinking, origin="ask")) as events:
            async for event in events:
                seen.append(event)
                if stream and isinstance(event, TextDelta):
                    console.write(event.text, end="")
    finally:
        if stream and any(isinstance(event, TextDelta) for event in seen):
            console.write("")
    if any(isinstance(event, ReplyEnded) and event.finish_reason == "length" for event in seen):
        console.remark("The reply was cut at the token limit (`model.max_reply_tokens`, or the window).")
    return seen


def _result(events: list[ReplyEvent]) -> dict[str, object]:
    ended = next(event for event in events if isinstance(event, ReplyEnded))
    recalled = next(event for event in events if isinstance(event, Recalled))
    return {
        "reply": "".join(event.text for event in events if isinstance(event, TextDelta)),
        "thought": "".join(event.text for event in events if isinstance(event, ThoughtDelta)),
        "finish_reason": ended.finish_reason,
        "recalled": [console.memory_json(excerpt.memory) for excerpt in recalled.excerpts],
        "usage": asdict(ended.usage),
    }
