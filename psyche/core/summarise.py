"""Writing one summary of part of an episode."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import aclosing

from psyche.core import tool_results
from psyche.core.budget import Budget, how_many_fit
from psyche.elpis.backend import Backend, Prompt, Sampling
from psyche.prompt_files import read_prompt
from psyche.text import quoted, sentences
from psyche.types.completions import Turn
from psyche.types.errors import ModelError
from psyche.types.events import ReplyEnded, TextDelta
from psyche.types.messages import Message

_SENTENCES = {"Topics": 1, "Facts": 3, "Decisions": 1, "": 5}
"""For each heading, and for a summary with none. A longer summary has a whole multiple of these."""

_TOKENS_PER_MULTIPLE = 200
_CHARACTERS_PER_LINE = 400
_CHARACTERS_PER_TOKEN = 4
_ARGUMENT_CHARACTERS = 200
_IN_WORDS = {1: "one", 2: "two", 3: "three", 5: "five", 6: "six", 9: "nine", 10: "ten", 15: "fifteen"}
_HEADING = re.compile(r"^[#* -]*(Topics|Facts|Decisions)\**:\**", re.MULTILINE)


async def summarise(messages: Sequence[Message], budget: Budget, backend: Backend) -> tuple[str, int, int]:
    """Summarises as many of the first messages as fit the window.

    Returns the summary, how many messages it covers, and the tokens that it cost.
    """
    multiple = max(1, budget.summary // _TOKENS_PER_MULTIPLE)
    request = _request(multiple, with_material=any(m.calls or m.attachments for m in messages))
    room = budget.window - budget.summary
    material_characters = budget.tool_output * _CHARACTERS_PER_TOKEN // 2
    passages = ["\n".join(_lines(message, material_characters)) for message in messages]
    sizes = [size + 1 for size in await backend.count(passages)]
    count = max(1, how_many_fit(sizes, room - await backend.measure(_prompt("", request))))
    transcript = "\n".join(passages[:count])
    while await backend.measure(_prompt(transcript, request)) > room and transcript:
        transcript = transcript[: len(transcript) * 3 // 4]

    grammar = read_prompt(__package__, "summary.gbnf").format(characters=multiple * _CHARACTERS_PER_LINE)
    sampling = Sampling(budget.summary, temperature=0.2, grammar=grammar)
    async with aclosing(backend.generate(_prompt(transcript, request), sampling)) as stream:
        events = [event async for event in stream]
    written = "".join(event.text for event in events if isinstance(event, TextDelta))
    tokens = sum(event.usage.spent for event in events if isinstance(event, ReplyEnded))
    return tidy(written, multiple), count, tokens


def tidy(written: str, multiple: int = 1) -> str:
    """Keeps each line to its number of sentences, and drops a cut-off one that follows a whole one."""
    parts = []
    sections = _HEADING.split(written)
    # A server that takes no grammar may leave the headings out.
    headed = zip(sections[1::2], sections[2::2], strict=True) if len(sections) > 1 else [("", written)]
    for heading, text in dict(headed).items():
        kept = sentences(text)[: multiple * _SENTENCES[heading]]
        if kept and not kept[-1].endswith((".", "!", "?", "。")):
            kept = kept[:-1] or [kept[-1] + "."]
        if kept:
            parts.append(" ".join([f"{heading}:", *kept]).removeprefix(": "))
    if not parts:
        raise ModelError("The model wrote an empty summary. Psyche will try again after the next message.")
    return " ".join(parts)


def _lines(message: Message, characters: int) -> Iterator[str]:
    """A message with its files and tool results, each of which is cut to so many characters."""
    if message.abridgement and message.abridgement.source_id == message.id:
        yield f"User: {quoted(tool_results.cut(message.abridgement.text, characters))}"
        return
    if message.content:
        yield f"{'User' if message.role == 'user' else 'Psyche'}: {quoted(message.content)}"
    for file in message.attachments:
        yield f"The user's file {quoted(file.name)}: {quoted(tool_results.cut(file.text, characters))}"
    for call in message.calls:
        arguments = json.dumps(call.arguments, ensure_ascii=False)[:_ARGUMENT_CHARACTERS]
        output = tool_results.cut(tool_results.output(call), characters)
        yield f"Psyche's tool {quoted(call.name)}, given {arguments}, returned: {quoted(output)}"


def _request(multiple: int, *, with_material: bool) -> str:
    return read_prompt(__package__, "summary.txt").format(
        total=_IN_WORDS[multiple * _SENTENCES[""]],
        topics="one sentence" if multiple == 1 else f"up to {_IN_WORDS[multiple]} sentences",
        facts=_IN_WORDS[multiple * _SENTENCES["Facts"]],
        material=", and on what the files and tools showed" if with_material else "",
    )


def _prompt(transcript: str, request: str) -> Prompt:
    system = Turn("system", read_prompt(__package__, "summariser.txt"))
    return Prompt((system, Turn("user", f"{transcript}\n\n{request}")), lane="background")
