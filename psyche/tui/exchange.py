"""One message and its reply, from the mind's events onto the screen."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import assert_never

from psyche.errors import InputError
from psyche.events import PromptProgress, Recalled, ReplyEnded, ReplyEvent, TextDelta, ThoughtDelta
from psyche.messages import MessageStatus
from psyche.tui.reply import ReplyView
from psyche.tui.thought_panel import ThoughtPanel


async def play(events: AsyncGenerator[ReplyEvent], reply: ReplyView, thoughts: ThoughtPanel) -> None:
    status: MessageStatus = "interrupted"
    try:
        async with aclosing(events):
            async for event in events:
                match event:
                    case Recalled(excerpts):
                        thoughts.begin("thinking")
                        reply.recalled(excerpts)
                    case PromptProgress():
                        pass  # The status line shows it.
                    case ThoughtDelta(text):
                        thoughts.append(text)
                    case TextDelta(text):
                        reply.append(text)
                    case ReplyEnded(finish_reason):
                        status = "cut" if finish_reason == "length" else "complete"
                    case _:
                        assert_never(event)
    except InputError:
        status = "discarded"
        raise
    finally:
        reply.end(status)
