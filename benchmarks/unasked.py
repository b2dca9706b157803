"""Whether a preference reaches the note of a later request that it bears on. See docs/benchmarks.md."""

import asyncio
import random
import shutil
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

from benchmarks import prefeval, table
from benchmarks.listener import Listener, listening

FEW, MANY = 200, 5000

Figures = dict[str, list[float]]


async def ask(
    listener: Listener, items: list[prefeval.Item], size: int, figures: Figures, *, typed: bool
) -> None:
    for item in items:
        sent = await listener.sent_for(item.question, typed=typed)
        figures[f"Among {size:,}: the preference is in the note"].append(
            any(memory.text == item.preference for memory in sent.cited)
        )
        figures[f"Among {size:,}: memories in the note"].append(len(sent.recalled))
        figures[f"Among {size:,}: tokens in the note"].append(sent.note_tokens)


async def main() -> None:
    parser = prefeval.arguments(__doc__)
    parser.add_argument("--lives", type=int, help="only this many in each half")
    parser.add_argument("--association-embedder", help="in place of the default")
    parser.add_argument("--typed", action="store_true", help="send a draft after each word, as the chat does")
    options = parser.parse_args()
    memory = {"association_embedder": options.association_embedder} if options.association_embedder else {}
    long_chat, halves = prefeval.chat(options.locomo)[:MANY], (defaultdict(list), defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        indexed, home = Path(scratch, "indexed"), Path(scratch, "home")
        async with listening(indexed, long_chat, **memory):
            pass
        for held_out, figures in enumerate(halves):
            chance, samples = random.Random(0), options.locomo[5:] if held_out else options.locomo[:5]
            for items, new in islice(
                prefeval.lives(options.prefeval, held_out=bool(held_out)), options.lives
            ):
                chat = prefeval.stretch_of_chat(samples, FEW, chance)
                async with listening(
                    home, [*chat, *prefeval.told(items, chat, chance)], **memory
                ) as listener:
                    await ask(listener, new, FEW, figures, typed=options.typed)
                shutil.rmtree(home)
                shutil.copytree(indexed, home)
                async with listening(home, prefeval.told(items, long_chat, chance), **memory) as listener:
                    await ask(listener, new, MANY, figures, typed=options.typed)
                shutil.rmtree(home)
    requests = " and ".join(str(len(next(iter(figures.values())))) for figures in halves)
    table.halves(f"PrefEval, over {requests} requests", *halves)


if __name__ == "__main__":
    asyncio.run(main())
