"""Writing one summary."""

import re
from collections.abc import Sequence
from contextlib import aclosing

from psyche.core.budget import Budget, how_many_fit
from psyche.elpis.backend import Backend, Prompt, Sampling
from psyche.prompt_files import read_prompt
from psyche.text import quoted, sentences
from psyche.types.completions import Turn
from psyche.types.errors import ModelError
from psyche.types.events import ReplyEnded, TextDelta
from psyche.types.messages import Message

_SENTENCES = {"Topics": 1, "Facts": 3, "Decisions": 1, "": 5}
_HEADING = re.compile(r"^[#* -]*(Topics|Facts|Decisions)\**:\**", re.MULTILINE)


async def summarise(messages: Sequence[Message], budget: Budget, backend: Backend) -> tuple[str, int, int]:
    """Summarises as many of the first messages as fit the window, and says how many, for how many tokens."""
    room = budget.window - budget.summary
    lines = [_line(message) for message in messages]
    sizes = [size + 1 for size in await backend.count(lines)]
    count = max(1, how_many_fit(sizes, room - await backend.measure(_prompt(""))))
    transcript = "\n".join(lines[:count])
    while await backend.measure(_prompt(transcript)) > room and transcript:
        transcript = transcript[: len(transcript) * 3 // 4]
    sampling = Sampling(budget.summary, temperature=0.2, grammar=read_prompt(__package__, "summary.gbnf"))
    async with aclosing(backend.generate(_prompt(transcript), sampling)) as events:
        seen = [event async for event in events]
    written = "".join(event.text for event in seen if isinstance(event, TextDelta))
    return tidy(written), count, sum(event.usage.spent for event in seen if isinstance(event, ReplyEnded))


def tidy(written: str) -> str:
    """Keeps to five sentences, and drops one that was cut off if it follows a whole one."""
    parts = []
    sections = _HEADING.split(written)
    # A server that takes no grammar may leave the headings out.
    headed = zip(sections[1::2], sections[2::2], strict=True) if len(sections) > 1 else [("", written)]
    for heading, text in dict(headed).items():
        kept = sentences(text)[: _SENTENCES[heading]]
        if kept and not kept[-1].endswith((".", "!", "?", "。")):
            kept = kept[:-1] or [kept[-1] + "."]
        if kept:
            parts.append(" ".join([f"{heading}:", *kept]).removeprefix(": "))
    if not parts:
        raise ModelError("The model wrote an empty summary. Psyche will try again after the next message.")
    return " ".join(parts)


def _line(message: Message) -> str:
    speaker = "User" if message.role == "user" else "Psyche"
    return f"{speaker}: {quoted(message.content)}"


def _prompt(transcript: str) -> Prompt:
    request = f"{transcript}\n\n{read_prompt(__package__, 'summary.txt')}"
    return Prompt(
        (Turn("system", read_prompt(__package__, "summariser.txt")), Turn("user", request)), lane="aside"
    )
