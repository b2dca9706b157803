"""How often a model's answer respects a preference, in PrefEval's multiple choice. See docs/benchmarks.md."""

import asyncio
import random
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

from benchmarks import prefeval, table
from benchmarks.homes import pulled
from benchmarks.listener import Listener, Sent, listening
from psyche.core import note
from psyche.elpis.backend import Sampling
from psyche.types.completions import Turn
from psyche.types.events import TextDelta
from psyche.types.messages import EVERYTHING, Excerpt, Memory, Message

LETTERS = "ABCD"
CHAT_MESSAGES, REQUESTS_PER_LIFE = 200, 20
REMINDER = "If any of this bears on the message, let your answer respect it."
OPENING = "The best option for you is "
"""Every answer is made to begin so. With no opening, a small model gives one letter to most requests."""
ONE_LETTER = Sampling(max_tokens=len(OPENING) + 1, temperature=0, grammar=f'root ::= "{OPENING}" [{LETTERS}]')


def note_with(listener: Listener, *memories: Memory) -> str:
    recalled = tuple(Excerpt(memory, 0, len(memory.text)) for memory in memories)
    return note.render(Message("", 0, "user", "", listener.now, "", recalled=recalled), None)


async def respects(listener: Listener, sent: Sent, note_text: str, item: prefeval.Item) -> bool:
    """The options are added only after recall, because their words would give the preference away."""
    options = random.Random(item.question).sample(item.options, len(item.options))
    listed = "\n".join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=True))
    text = f"{note_text}\n\n{item.question}\n\n{listed}\n\nAnswer with the letter of the best option."
    prompt = replace(sent.prompt, turns=(sent.prompt.turns[0], Turn("user", text)))
    async with aclosing(listener.backend.generate(prompt, ONE_LETTER)) as events:
        answer = "".join([event.text async for event in events if isinstance(event, TextDelta)])
    return options[LETTERS.index(answer.removeprefix(OPENING))] == item.options[0]


async def requests(options, *, held_out: bool) -> AsyncIterator[tuple[Listener, prefeval.Item, Sent, Memory]]:
    """Each request, with what Psyche sends for it and the message that has its preference."""
    chance, samples = random.Random(0), options.locomo[5:] if held_out else options.locomo[:5]
    lives = prefeval.lives(options.prefeval, held_out=held_out)
    for items, new in islice(lives, options.requests // REQUESTS_PER_LIFE):
        chat = prefeval.stretch_of_chat(samples, CHAT_MESSAGES, chance)
        lines = [*chat, *prefeval.told(items, chat, chance)]
        with tempfile.TemporaryDirectory() as folder:
            async with listening(Path(folder), lines, pulled(options.model)) as listener:
                by_text = {memory.text: memory for memory in await listener.mind.memory.latest(EVERYTHING)}
                for item in new:
                    yield listener, item, await listener.sent_for(item.question), by_text[item.preference]


async def main() -> None:
    parser = prefeval.arguments(__doc__)
    parser.add_argument("--model", default="small")
    parser.add_argument("--requests", type=int, default=100)
    parser.add_argument("--tuning", action="store_true", help="use the tuning half, not the held-out one")
    options, results = parser.parse_args(), defaultdict(list)
    async for listener, item, sent, preference in requests(options, held_out=not options.tuning):
        notes = {
            "Memory off": note_with(listener),
            "Psyche": sent.note,
            "Psyche, with a reminder to end the note": f"{sent.note.removesuffix(']')}\n{REMINDER}]",
            "The right preference handed over": note_with(listener, preference),
        }
        for name, text in notes.items():
            results[name].append(await respects(listener, sent, text, item))
    table.heading(f"{options.model}, over {len(results['Psyche'])} requests", "respects it")
    for name, outcomes in results.items():
        table.row(name, fmean(outcomes))


if __name__ == "__main__":
    asyncio.run(main())
