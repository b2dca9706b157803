"""PrefEval's preferences, and lives in which they are hidden among LoCoMo's chat."""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import locomo


@dataclass(frozen=True)
class Item:
    preference: str
    question: str
    options: tuple[str, ...]
    """The first respects the preference."""


def topics(path: str) -> list[list[Item]]:
    """Reads the repository's folder `benchmark_dataset/mcq_options`, or its files joined as JSON Lines."""
    if Path(path).is_dir():
        records = [
            {"topic": file.stem, "options": record["classification_task_options"]} | record
            for file in sorted(Path(path).glob("*.json"))
            for record in json.loads(file.read_bytes())
        ]
    else:
        records = list(map(json.loads, Path(path).read_bytes().splitlines()))
    by_topic = defaultdict(list)
    for record in records:
        by_topic[record["topic"]].append(
            Item(record["preference"], record["question"], tuple(record["options"]))
        )
    return list(by_topic.values())


def arguments(description: str) -> argparse.ArgumentParser:
    parser = locomo.arguments(description)
    parser.add_argument(
        "prefeval", type=topics, help="benchmark_dataset/mcq_options, from github.com/amazon-science/PrefEval"
    )
    return parser


def lives(by_topic: list[list[Item]], *, held_out: bool) -> Iterator[tuple[list[Item], list[Item]]]:
    """Each life's preferences, one on each topic, and those of them that no earlier life has had."""
    halves = [items[held_out::2] for items in by_topic]
    for number in range(max(map(len, halves))):
        yield (
            [items[number % len(items)] for items in halves],
            [items[number] for items in halves if number < len(items)],
        )


def chat(samples: list[dict]) -> list[dict]:
    """The conversations one after another, with one speaker as the user and the other as Psyche."""
    return [
        line | {"episode": f"{sample['sample_id']} {line['episode']}"}
        for sample in samples
        for line in locomo.lines(sample["conversation"], first_person=True)
    ]


def stretch_of_chat(samples: list[dict], size: int, chance: random.Random) -> list[dict]:
    lines = chat([chance.choice(samples)])
    start = chance.randrange(len(lines) - size)
    return lines[start : start + size]


def told(items: list[Item], among: list[dict], chance: random.Random) -> list[dict]:
    """Each preference in an episode of its own, at some time during the chat."""
    return [
        {
            "role": "user",
            "content": item.preference,
            "episode": item.preference,
            "created_at": chance.choice(among)["created_at"],
        }
        for item in items
    ]
