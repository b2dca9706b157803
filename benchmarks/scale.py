"""Recall's time and memory at 10,000 and 100,000 messages. See docs/benchmarks.md."""

import asyncio
import functools
import random
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil

from benchmarks import locomo
from benchmarks.homes import prompts
from benchmarks.listener import Listener, listening
from psyche.mnemosyne.search.encoders.encoder import unit_rows
from psyche.mnemosyne.search.index_worker.embedder import Embedder
from psyche.text import sentences

SIZES = (10_000, 100_000)
EPISODE_MESSAGES = 20


def history(samples: list[dict], size: int) -> Iterator[dict]:
    """Each episode is made of sentences drawn at random from one conversation."""
    chance = random.Random(0)
    pools = [
        [
            s
            for line in locomo.lines(sample["conversation"])
            for s in re.split(r"(?<=[.!?]) ", line["content"])
        ]
        for sample in samples
    ]
    for number in range(size):
        episode = number // EPISODE_MESSAGES
        yield {
            "id": number,
            "episode": episode,
            "role": "assistant" if number % 2 else "user",
            "content": " ".join(chance.sample(pools[episode % len(pools)], chance.randint(1, 4))),
            "created_at": (datetime(2022, 1, 1, tzinfo=UTC) + number * timedelta(minutes=15)).isoformat(),
        }


async def store_without_embedding(folder: Path, lines: Iterator[dict]) -> None:
    """Gives each passage the mean of its sentences' vectors, since the same few thousand sentences recur."""
    async with Listener(folder) as listener:
        await listener.import_lines(lines)
        embedder, vectors = Embedder(listener.index.embedder), listener.store.vectors
        vector_of = functools.cache(lambda sentence: np.frombuffer(embedder.passages((sentence,))[0], "<f4"))
        last_id = 0
        while batch := vectors.after(last_id, embedder.name, 1000):
            means = {
                passage.id: unit_rows(
                    np.mean(list(map(vector_of, sentences(passage.text))), axis=0)
                ).tobytes()
                for passage in batch
                if not passage.vector
            }
            vectors.save(embedder.name, means)
            last_id = batch[-1].id


async def measure(samples: list[dict], size: int, folder: Path) -> dict[str, float]:
    questions = [
        locomo.in_first_person(question, sample["conversation"])
        for sample in samples
        for question, _ in locomo.questions(sample)
    ]
    pastes = [line["content"] for line in history(samples, 600)]
    async with listening(folder, history(samples, size)) as listener:
        recall = listener.shared.replies.engine.recall

        async def p95(texts: list[str]) -> float:
            seconds = []
            for text in texts:
                began = time.perf_counter()
                await recall.recollect(text)
                seconds.append(time.perf_counter() - began)
            return statistics.quantiles(seconds, n=20)[-1] * 1000

        async def silence(texts: list[str]) -> float:
            found = [await recall.recollect(text) for text in texts]
            return 100 * statistics.mean(not recollection.excerpts for recollection in found)

        return {
            "A question, p95 ms": await p95(random.Random(0).sample(questions, 400)),
            "A message of 150 words, p95 ms": await p95(
                [" ".join(pastes[n : n + 6]) for n in range(0, 600, 6)]
            ),
            "Small talk that recalls nothing, %": await silence(prompts("small_talk_held_out")),
            "Other subjects that recall nothing, %": await silence(prompts("unrelated_held_out")),
            "Questions that recall something, %": 100 - await silence(questions[::8]),
            "Memory with both workers, MB": sum(
                process.memory_info().rss for process in (psutil.Process(), *psutil.Process().children())
            )
            / 1e6,
        }


async def main() -> None:
    parser = locomo.arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the homes, so that a rerun need not embed")
    parser.add_argument("--prefill", action="store_true", help="only fill the kept homes, with rough vectors")
    options = parser.parse_args()
    if options.prefill:  # In a run of its own, so that its embedder does not count towards the memory.
        if not options.keep:
            parser.error("--prefill needs --keep")
        for size in SIZES:
            await store_without_embedding(options.keep / str(size), history(options.locomo, size))
        return
    with tempfile.TemporaryDirectory() as scratch:
        small, large = [
            await measure(options.locomo, n, Path(options.keep or scratch, str(n))) for n in SIZES
        ]
    print("{:<40}{:>10,}{:>10,}{:>8}".format("", *SIZES, "growth"))
    for name in small:
        print(f"{name:<40}{small[name]:>10.0f}{large[name]:>10.0f}{large[name] / small[name]:>8.2f}")


if __name__ == "__main__":
    asyncio.run(main())
