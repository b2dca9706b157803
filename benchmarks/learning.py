"""What sleep learns from model-labelled conversations, with any model. See docs/benchmarks.md."""

import argparse
import asyncio
import json
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

from psyche.config import load_settings
from psyche.home import Home
from psyche.mind.client import MindClient
from psyche.mnemosyne.forgetting import eraser
from psyche.wiring import open_sole_client

Figures = dict[str, list[float]]


def lines(life: dict) -> Iterator[dict]:
    for number, episode in enumerate(life["episodes"]):
        began = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=5 * number)
        for turn, text in enumerate(episode["turns"]):
            role, at = ("user", "assistant")[turn % 2], began + timedelta(minutes=turn)
            yield {"episode": str(number), "role": role, "content": text, "created_at": at.isoformat()}


def matches(text: str, label: dict) -> bool:
    return all(any(key in text.lower() for key in group) for group in label["keys"])


async def live(client: MindClient, life: dict, file: Path, figures: Figures) -> None:
    await eraser.wipe(client._stores.lasting)  # The mind's own wipe would restart both models for every user.
    file.write_text("".join(json.dumps(line) + "\n" for line in lines(life)))
    async for batch in client.memory.import_file(file):
        assert not batch.problems
    await client.memory.wait_for_index()
    await client.dream()

    report = await client.beliefs.report()
    held = [fact for fact in report.facts if fact.belief.held]
    for fact in held:
        right = any(matches(fact.text, label) for label in life["facts"])
        figures["Fact precision"].append(right)
        figures["Facts that are false"].append(
            not right and any(matches(fact.text, x) for x in life["false"])
        )
        figures["Brier score"].append((fact.belief.confidence - right) ** 2)
    figures["Fact recall"] += [any(matches(fact.text, label) for fact in held) for label in life["facts"]]

    records = [json.loads(line) async for line in client.memory.export()]
    episode_ids = [record["id"] for record in records if record.get("type") == "episode"]
    for episode_id, episode in zip(episode_ids, life["episodes"], strict=True):
        topics = (r["category"] for r in records if r.get("type") == "topic" and r["episode"] == episode_id)
        figures["Topic accuracy"].append(next(topics, "other") in episode["categories"])


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--set", default="lives_held_out", choices=("lives", "lives_held_out"))
    arguments = parser.parse_args()
    text = Path(__file__).with_name("prompts").joinpath(f"{arguments.set}.jsonl").read_text()
    lives, figures, began = (
        [json.loads(line) for line in text.splitlines()],
        defaultdict(list),
        time.monotonic(),
    )
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(Path(folder) / "config.toml", os.environ, arguments.model)
        async with open_sole_client(Home.at(Path(folder)), settings) as client:
            async for _ in client.models.use(arguments.model, keep=False):
                pass
            for life in lives:
                await live(client, life, Path(folder) / "life.jsonl", figures)
    print(f"{arguments.model} on {len(lives)} users, in {time.monotonic() - began:.0f} s")
    for name, values in figures.items():
        print(f"  {name:<24}{fmean(values):>7.3f}  of {len(values)}")


if __name__ == "__main__":
    asyncio.run(main())
