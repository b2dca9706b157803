"""What forgetting one message among 20,000 costs the next reply. See docs/benchmarks.md."""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import locomo, scale, table
from benchmarks.homes import pulled
from benchmarks.listener import Listener
from psyche.types.events import TextDelta

MESSAGES, TRIALS = 20_000, 6


async def first_token(listener: Listener, question: str) -> float:
    began, seconds = time.monotonic(), None
    async for event in await listener.respond(question):
        if isinstance(event, TextDelta):
            seconds = seconds or time.monotonic() - began
    assert await listener.index.nearest(question, 1), "recall by meaning is not working"
    return seconds or time.monotonic() - began


async def main() -> None:
    parser = locomo.arguments(__doc__)
    parser.add_argument("--model", default="tiny")
    options = parser.parse_args()
    sample = options.locomo[0]
    questions = (locomo.in_first_person(text, sample["conversation"]) for text, _ in locomo.questions(sample))
    with tempfile.TemporaryDirectory() as folder:
        await scale.store_without_embedding(Path(folder), scale.history(options.locomo, MESSAGES))
        async with Listener(Path(folder), pulled(options.model)) as listener:
            listener.store.database.run("DELETE FROM statement_backlog")  # Reading them all takes minutes.
            await listener.until_indexed()
            await listener.bus.until(lambda status: status.index == "ready")
            for _ in range(3):
                listener.pass_time(days=1)
                await listener.safekeeper.back_up_if_due()
            await listener.new_episode()
            await first_token(listener, next(questions))
            usual = [await first_token(listener, next(questions)) for _ in range(TRIALS)]
            after, forgetting = [], []
            for _ in range(TRIALS):
                began = time.monotonic()
                await listener.mind.memory.forget([message.id for message in listener.messages[-2:]])
                forgetting.append(time.monotonic() - began)
                after.append(await first_token(listener, next(questions)))
            await listener.backend.close()
    table.heading("", "median", "p95", "ratio")
    table.row("First token, as usual", *table.times(usual), 1)
    table.row("First token, straight after forgetting", *table.times(after), median(after) / median(usual))
    table.row("Forgetting itself, with three backups", *table.times(forgetting))


if __name__ == "__main__":
    asyncio.run(main())
